"""Measuring what added training posts do for a recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from ...core import InputError, Project
from ...core.errors import suggest
from ...core.labels import LabelReader, fold
from ...core.tables import LABEL, TEXT, check_format, read_table, write_table
from ...corpus import open_release
from ..catalogue import load_recipe
from ..data import Origin, splits_of
from ..recipe import Recipe
from .additions import Augmentation, Method, Outside, additions
from .comparing import Comparison, Plan, compare_entries

METHODS: tuple[Method, ...] = get_args(Method)


def augment(
    project: Project,
    recipe: str | Path | Recipe,
    *,
    release: str,
    outside: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    threshold: float = 0.8,
    methods: Sequence[str] = (),
    output: str | Path | None = None,
    splits: int | None = None,
    folds: int | None = None,
    grouped: bool = True,
    settings: Mapping[str, Any] | None = None,
    name: str = "augmentation",
    jobs: int = 1,
    scheduler: str | None = None,
) -> Comparison:
    """Compare `recipe` with and without each of `methods`: by default, all that can be done.

    `mapping` translates a label of the `outside` file into one of ours, into several as "a|b", or
    into "" to leave its posts out. An unlabelled post can be any. `output` gets the rows that the
    first method adds to the release's own training split.
    """
    chosen, opened = load_recipe(recipe, settings=settings), open_release(project, release)
    possible = METHODS if outside else METHODS[2:]
    for method in methods:
        if method not in possible:
            cure = "give --outside FILE." if method in METHODS else suggest(method, METHODS)
            raise InputError(f"The method {method!r} cannot be used: {cure}")
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold {threshold} is no probability: give one from 0 to 1.")
    if output:
        check_format(Path(output))
    posts = (
        _read(Path(outside), opened.labels, text_column, label_column, mapping or {})
        if outside
        else []
    )
    posts = [Outside(Origin.of(opened).as_released(one.text), one.classes) for one in posts]
    ways = {
        "borrow": Augmentation("borrow", posts, threshold),
        "add": Augmentation("add", posts),
        "duplicate": Augmentation("duplicate"),
        "shuffle": Augmentation("shuffle"),
    }
    used = [ways[method] for method in methods or possible]
    entries = {chosen.name: (chosen, None)} | {f"+ {way.method}": (chosen, way) for way in used}
    plan = Plan(release, splits, folds, grouped, name, jobs, scheduler)
    comparison = compare_entries(project, entries, plan)
    if output:
        rows = (
            {"text": post.text, "label": opened.labels[post.label], "origin": post.id.split(":")[0]}
            for post in additions(chosen, splits_of(opened), used[0], project.cache)
        )
        write_table(Path(output), ["text", "label", "origin"], rows)
    return comparison


def _read(
    path: Path,
    labels: Sequence[str],
    text_column: str | None,
    label_column: str | None,
    mapping: Mapping[str, str],
) -> list[Outside]:
    reader = LabelReader(labels)
    classes: dict[str, tuple[int, ...]] = {
        fold(label): (place,) for place, label in enumerate(labels)
    }
    classes[""] = tuple(range(len(labels)))
    for old, new in mapping.items():
        names = [reader.read(one) or one for one in new.split("|") if one.strip()]
        if strange := [one for one in names if one not in labels]:
            raise InputError(f"--map {old}={new} names no label: {suggest(strange[0], labels)}")
        classes[fold(old)] = tuple(sorted({labels.index(one) for one in names}))
    table = read_table(path, TEXT.named(text_column))
    text, label = table.column(TEXT.named(text_column)), table.find(LABEL.named(label_column))
    rows = [
        (number, cells[text], cells[label] if label else "") for number, cells in table.all_rows()
    ]
    reader.require(((n, typed) for n, _, typed in rows if fold(typed) not in classes), path.name)
    posts = (Outside(words, classes[fold(typed)]) for _, words, typed in rows if words.strip())
    return [post for post in posts if post.classes]
