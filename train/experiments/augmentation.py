"""Data augmentation: measuring what added training posts do for a recipe."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

from ...core import InputError, Project
from ...core.copies import copying
from ...core.errors import some, suggest
from ...core.tables import LABEL, TEXT, write_table
from ...corpus import open_release
from ..data.job import OutsidePost, read_outside
from ..data.splits import Example, Origin, Splits, splits_of
from ..model.run import run_recipe
from ..model.storage import free_folder, save_model
from ..recipes.catalogue import load_recipe
from ..recipes.recipe import Recipe
from .comparison import Plan, changes, compare_entries
from .report import check_destination
from .results import Comparison
from .trials import Augmentation, Method, additions

METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_THRESHOLD = 0.8


def augment(
    project: Project,
    recipe: str | Path | Recipe,
    *,
    release: str,
    outside: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    threshold: float | None = None,
    methods: Sequence[str] = (),
    output: str | Path | None = None,
    keep: str | None = None,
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
    first method adds to the release's own training split, and `keep` names a model that
    learns from them too.
    """
    chosen, opened = load_recipe(recipe, settings=settings), open_release(project, release)
    possible = METHODS if outside else METHODS[2:]
    for method in methods:
        if method not in possible:
            cure = "give --outside FILE." if method in METHODS else suggest(method, METHODS)
            raise InputError(f"The method {method!r} cannot be used: {cure}")
    methods = methods or possible
    describing = {"--text-column": text_column, "--label-column": label_column, "--map": mapping}
    if not outside and (idle := [flag for flag, value in describing.items() if value]):
        raise InputError(f"{some(idle)} describes the --outside file: give one, or leave it out.")
    if outside and not {"borrow", "add"} & {*methods}:
        raise InputError("Only borrow and add read --outside: give such a --method, or no file.")
    if threshold is None:
        threshold = DEFAULT_THRESHOLD
    elif "borrow" not in methods:
        raise InputError("--threshold is for borrowing from an --outside file: leave it out.")
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold {threshold} is no probability: give one from 0 to 1.")
    if output:
        sources = [*chosen.files, *([Path(outside)] if outside else [])]
        check_destination(project, Path(output), sources)
    folder = free_folder(project, keep, False) if keep else None
    roles = TEXT.named(text_column), LABEL.named(label_column)
    read = (
        read_outside(Path(outside), opened.labels, roles, mapping or {}, "--map ")
        if outside
        else []
    )
    posts = [OutsidePost(Origin.of(opened).as_released(post.text), post.classes) for post in read]
    borrowed = {
        "borrow": Augmentation("borrow", posts, threshold),
        "add": Augmentation("add", posts),
    }
    used = [borrowed.get(method) or Augmentation(cast(Method, method)) for method in methods]
    entries = {chosen.name: (chosen, None)} | {
        f"+ {augmentation.method}": (chosen, augmentation) for augmentation in used
    }
    plan = Plan(release, splits, folds, grouped, name, jobs, scheduler)
    borrowing = f"; threshold {threshold}" if "borrow" in methods else ""
    notes = [f"Outside posts: {Path(outside).name}{borrowing}."] if outside else []
    comparison = compare_entries(project, entries, plan, changes(settings) + notes)
    if output or folder:
        released = splits_of(opened)
        added = additions(chosen, released, used[0], project.cache)
        if output:
            with copying(project, "export", Path(output), opened.version):
                _write(Path(output), added, released.labels)
        if folder:
            _keep(project, folder, chosen, released, added)
    return comparison


def _origin(post: Example) -> str:
    return post.id.partition(":")[0]


def _write(path: Path, added: list[Example], labels: Sequence[str]) -> None:
    rows = (
        {"text": post.text, "label": labels[post.label], "origin": _origin(post)} for post in added
    )
    write_table(path, ["text", "label", "origin"], rows)


def _keep(
    project: Project, folder: Path, recipe: Recipe, splits: Splits, added: list[Example]
) -> None:
    counts = ", ".join(f"{n:,} {origin}" for origin, n in Counter(map(_origin, added)).items())
    recipe = replace(recipe, description=f"{recipe.description} Added posts: {counts or 0}.")
    with run_recipe(recipe, replace(splits, train=[*splits.train, *added]), project.cache) as run:
        save_model(folder, recipe, splits, run, replace=False)
