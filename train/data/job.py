"""What a recipe learns from, cleaned. No copy of a validation or test post gets in."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from ...core import InputError
from ...core.errors import suggest
from ...core.labels import LabelReader, fold
from ...core.progress import track
from ...core.tables import LABEL, TEXT, Role, TableSource, read_table
from ...core.text.cleaning import clean
from ...core.text.ngrams import suspects_among
from ..recipes.recipe import Recipe
from .splits import Example, Splits, cleaned

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Job:
    """A detector's training data. The test posts are not here, so nothing can be tuned on them.

    `cache` is for what other runs can use too, and `checkpoint` is this run's own file. `stage` is
    the folder of the shared stage, if the recipe has one. With `several`, the posts answer a multi,
    and each option has two of the `classes`: see `Multilabel`.
    """

    recipe: Recipe
    classes: int
    train: Sequence[Example]
    validation: Sequence[Example]
    unlabelled: Sequence[str]
    cache: Path
    checkpoint: Path
    outside: Sequence[Example] = ()
    stage: Path | None = None
    several: bool = False

    @property
    def labelled(self) -> list[Example]:
        return [*self.train, *self.outside]


def training_posts(recipe: Recipe, splits: Splits) -> list[Example]:
    posts = cleaned(splits.train, recipe.cleaning)
    if recipe.suspect_weight < 1:
        texts, labels = [post.text for post in posts], [post.label for post in posts]
        groups = [post.group or post.id for post in posts]
        for place in suspects_among(texts, labels, groups, len(splits.labels)):
            posts[place] = replace(posts[place], weight=recipe.suspect_weight)
    return [post for post in posts if post.weight]


def outside_posts(recipe: Recipe, splits: Splits) -> list[Example]:
    settings, posts = recipe.outside, []
    roles = (
        replace(TEXT.named(settings.text_column or None), flag="--set outside.text_column=C"),
        replace(LABEL.named(settings.label_column or None), flag="--set outside.label_column=C"),
    )
    mapping = {old: new for old, _, new in (pair.partition("=") for pair in settings.map)}
    for path in (Path(file).expanduser() for file in settings.files):
        read = read_outside(path, splits.labels, roles, mapping, "--set outside.map=")
        if not (known := [post for post in read if len(post.classes) == 1]):
            raise InputError(
                f"No row of {path.name} has both a text and a label: name its label column with "
                f"{roles[1].flag}, or give the file as `unlabelled`."
            )
        if unsure := len(read) - len(known):
            log.warning("%s: left out %s posts that have no one label.", path.name, f"{unsure:,}")
        posts += (
            Example("outside", splits.origin.as_released(post.text), post.classes[0])
            for post in known
        )
    fresh = compress(posts, splits.unrelated([post.text for post in posts]) if posts else [])
    return [replace(post, weight=settings.weight) for post in cleaned(fresh, recipe.cleaning)]


def unlabelled_texts(recipe: Recipe, splits: Splits) -> list[str]:
    read = texts_in(recipe.values().get("unlabelled", ()))
    texts = [splits.origin.as_released(text) for text in read]
    if not texts:
        return []
    return distinct_cleaned([*compress(texts, splits.unrelated(texts))], recipe.cleaning)


def texts_in(
    files: Sequence[TableSource], column: str | None = None, flag: str | None = None
) -> list[str]:
    role = replace(TEXT.named(column or None), flag=flag)
    texts: list[str] = []
    for file in files:
        table = read_table(Path(file).expanduser() if isinstance(file, str) else file, role)
        text = table.column(role)
        texts += (row.cells[text] for row in table.rows)
        table.report_problems()
    return texts


def distinct_cleaned(texts: Sequence[str], steps: Sequence[str]) -> list[str]:
    cleaned_texts = (clean(text, steps) for text in track(texts, "Cleaning posts"))
    return list(filter(None, dict.fromkeys(cleaned_texts)))


@dataclass(frozen=True)
class OutsidePost:
    """A post from elsewhere, with the classes of ours that it could be."""

    text: str
    classes: tuple[int, ...]


def read_outside(
    path: Path,
    labels: Sequence[str],
    roles: tuple[Role, Role],
    mapping: Mapping[str, str],
    flag: str,
) -> list[OutsidePost]:
    """Read another corpus, and put its labels into ours.

    `roles` are the text and label columns. `mapping` translates a label into one of ours, into
    several as "a|b", or into "" to leave its posts out, and `flag` is how the user gives it. A post
    without a label could be any.
    """
    reader = LabelReader(labels)
    classes: dict[str, tuple[int, ...]] = {fold(label): (at,) for at, label in enumerate(labels)}
    classes[""] = tuple(range(len(labels)))
    for old, new in mapping.items():
        names = [reader.read(name) or name for name in new.split("|") if name.strip()]
        if strange := [name for name in names if name not in labels]:
            raise InputError(f"{flag}{old}={new} names no label: {suggest(strange[0], labels)}")
        classes[fold(old)] = tuple(sorted({labels.index(name) for name in names}))
    table = read_table(path, roles[0])
    text = table.column(roles[0])
    label = table.column(roles[1]) if mapping else table.find(roles[1])
    rows = [(n, cells[text], cells[label] if label else "") for n, cells in table.all_rows()]
    unknown = ((number, typed) for number, _, typed in rows if fold(typed) not in classes)
    reader.require(unknown, path.name, f"{flag}OLD=NEW")
    posts = (OutsidePost(words, classes[fold(typed)]) for _, words, typed in rows if words.strip())
    return [post for post in posts if post.classes]
