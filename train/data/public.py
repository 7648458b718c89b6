"""The public corpora of a recipe's shared stage, as posts that are harmless (0) or harmful (1)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import compress
from operator import or_
from pathlib import Path
from random import Random

from ...core import InputError
from ...core.config import read_toml
from ...core.errors import some, suggest
from ...core.labels import is_harmless
from ...core.text import mask
from ...corpus import PublicPost, known_corpus, public_posts
from ...corpus.public.known import without_noise
from ..neural.settings import Stage, Task, TaskCorpus
from .splits import Example, Origin, Splits, are_copies, fingerprint

TASK_LABELS = {"abuse": ("non-abusive", "abusive"), "hate": ("non-hate", "hate")}
# Of each corpus, in each of validation and test. More would cost minutes and settle little.
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class Learned:
    """A public corpus that a model has learned from, for its card."""

    name: str
    task: Task
    posts: int
    credit: str
    terms: str


@dataclass(frozen=True)
class TaskData:
    """One entry of `stage.corpora`, with its posts."""

    corpus: TaskCorpus
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]

    @property
    def learned(self) -> Learned:
        known, corpus = known_corpus(self.corpus.name), self.corpus
        return Learned(corpus.name, corpus.task, len(self.train), known.credit, known.terms)

    def without(self, texts: set[str]) -> "TaskData":
        train, validation = (
            [post for post in part if post.text not in texts]
            for part in (self.train, self.validation)
        )
        return replace(self, train=train, validation=validation)


def task_data(stage: Stage) -> list[TaskData]:
    """No training post is a copy of a validation or test post of any of these corpora."""
    left_out = {known_corpus(name).sha256 for name in stage.without}
    in_use = (one for one in stage.corpora if known_corpus(one.name).sha256 not in left_out)
    if not (corpora := tuple(one for one in in_use if one.weight)):
        raise InputError("Every corpus of the shared stage is left out: keep one.")
    return _task_data(corpora)


def general_splits(stage: Stage) -> Splits:
    """A general detector's posts: those of its task. It is judged on the Malay ones, if any."""
    if not (own := [one for one in task_data(stage) if one.corpus.task == stage.task]):
        raise InputError(f"No corpus of the shared stage has the task {stage.task}: add one.")
    judges = judges_among(own)
    parts = (
        merged([post for one in own for post in one.train]),
        [post for one in judges for post in one.validation],
        [post for one in judges for post in one.test],
    )
    origin = Origin(None, fingerprint(*parts), masked=True, task=stage.task)
    return Splits(TASK_LABELS[stage.task], *parts, origin)


def are_public_copies(texts: Sequence[str], *, of: Sequence[str]) -> list[bool]:
    """Whether each is a copy as it stands, or once both sides have lost a corpus's noise."""
    blanked = are_copies(without_noise(map(mask, texts)), of=without_noise(map(mask, of)))
    return [*map(or_, are_copies(texts, of=of), blanked)]


def judges_among(data: Sequence[TaskData]) -> Sequence[TaskData]:
    return [one for one in data if known_corpus(one.corpus.name).language == "ms"] or data


def merged(posts: Sequence[Example]) -> list[Example]:
    """One post for each text and label, whose weight is the sum of its copies'."""
    found: dict[tuple[str, int], Example] = {}
    for post in posts:
        same = found.get((post.text, post.label))
        found[post.text, post.label] = (
            replace(same, weight=same.weight + post.weight) if same else post
        )
    return list(found.values())


@lru_cache(1)
def _task_data(corpora: tuple[TaskCorpus, ...]) -> list[TaskData]:
    read = {name: public_posts(name) for name in {one.name: None for one in corpora}}
    posts = [post for corpus in read.values() for post in corpus]
    train = [post.text for post in posts if post.split == "train"]
    held_out = [post.text for post in posts if post.split != "train"]
    leaks = {*compress(train, are_copies(train, of=held_out))}
    data = []
    for corpus in corpora:
        if known_corpus(corpus.name).test_only:
            raise InputError(f"{corpus.name} is a test, which nothing may learn from: remove it.")
        own = read[corpus.name]
        fresh = [post for post in own if post.split == "train" and post.text not in leaks]
        validation, test = (
            sorted((post for post in own if post.split == part), key=lambda x: fingerprint(x.text))
            for part in ("validation", "test")
        )
        data.append(
            TaskData(
                corpus,
                [replace(post, weight=corpus.weight) for post in _examples(corpus, fresh)],
                [*_examples(corpus, validation)][:_MOST_HELD_OUT],
                [*_examples(corpus, test)][:_MOST_HELD_OUT],
            )
        )
    return data


def _examples(corpus: TaskCorpus, posts: Sequence[PublicPost]) -> Iterator[Example]:
    if posts and (absent := [name for name in corpus.columns if name not in posts[0].cells]):
        cure = suggest(absent[0], posts[0].cells)
        raise InputError(f"{corpus.name} has no column {some(absent)}: {cure}")
    for post in posts:
        if not 0 < corpus.max_words < len(post.text.split()):
            marked = any(post.cells[name] == "1" for name in corpus.columns)
            harmful = marked if corpus.columns else not is_harmless(post.label)
            yield Example(post.id, post.text, int(harmful))


def augmented(data: TaskData) -> list[Example]:
    """Its training posts, of which the share `swap_groups` speak of other groups."""
    posts = []
    for post in data.train:
        chance = Random(post.text)
        swapped = chance.random() < data.corpus.swap_groups
        posts.append(replace(post, text=swap_groups(post.text, chance)) if swapped else post)
    return posts


def swap_groups(text: str, chance: Random) -> str:
    """Replace each group that `text` names by another, the same one throughout.

    This is counterfactual augmentation (Dixon et al. 2018). A detector that sees each group in
    hateful and in harmless statements alike cannot take a mention for hate, and it meets groups
    that English corpora never name.
    """
    pattern, groups = _names()
    drawn: dict[str, str] = {}

    def other(name: re.Match[str]) -> str:
        return drawn.setdefault(name[0].lower(), chance.choice(chance.choice(groups)))

    return pattern.sub(other, text)


@cache
def _names() -> tuple[re.Pattern[str], list[list[str]]]:
    listed = read_toml(Path(__file__).with_name("group_names.toml"))
    adjectives, plurals = ("|".join(listed[kind].split()) for kind in ("adjectives", "plurals"))
    whole = rf"(?:{adjectives}) (?:people|folks?|men|women|immigrants|refugees)|{plurals}"
    return re.compile(rf"\b(?:{whole})\b", re.IGNORECASE), listed["groups"]
