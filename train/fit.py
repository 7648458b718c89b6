"""Training a recipe, and keeping the result as one of the project's models."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core import InputError, Project
from ..core.errors import some
from ..core.questions import LABEL_QUESTION
from ..corpus import open_release
from .adapt import adapted_for
from .data.hub import hub_splits
from .data.public import general_splits
from .data.splits import Splits, splits_of
from .detectors.base import named_in
from .model.record import ModelInfo
from .model.run import run_recipe
from .model.storage import free_folder, save_model
from .recipes.catalogue import load_recipe
from .recipes.recipe import Recipe

log = logging.getLogger("saring")


def fit(
    project: Project,
    recipe: str | Path | Recipe,
    *,
    release: str | None = None,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    replace: bool = False,
    dataset: str | None = None,
    revision: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    question: str | None = None,
) -> ModelInfo:
    """Train `recipe` on a `release` of the project, or on a Hub `dataset` at a `revision`.

    A general detector takes neither, since it learns from public corpora. The model is kept as
    models/NAME, by default under the recipe's name. If the same call was interrupted before, it
    goes on from its last checkpoint.

    With a `question` of the release, it learns that in place of the label, from the posts that
    have an answer, and its name is by default RECIPE-QUESTION.
    """
    chosen = load_recipe(recipe, settings=settings)
    chosen.kind.check_installed(chosen)
    question = LABEL_QUESTION if question is None else question
    if question != LABEL_QUESTION:
        if not release:
            raise InputError("--question names a question of a release: give --release VERSION.")
        name = name or f"{chosen.name}-{question}"
    folder = free_folder(project, name or chosen.name, replace)
    with project.in_use():
        hub = {"revision": revision, "text_column": text_column, "label_column": label_column}
        splits = _load_splits(project, chosen, release, dataset, question, **hub)
        _advise(chosen, splits)
        with run_recipe(chosen, splits, project.cache, owner=f"models/{folder.name}") as run:
            info = save_model(folder, chosen, splits, run, replace=replace)
    _warn_if_useless(info, chosen)
    return info


def _load_splits(
    project: Project,
    recipe: Recipe,
    release: str | None,
    dataset: str | None,
    question: str,
    **hub: Any,
) -> Splits:
    if recipe.stage.task:
        if release or dataset or any(hub.values()):
            raise InputError(
                f"{recipe.name} learns from public corpora alone, and takes no --release or "
                "--dataset: to add your own labels, use the recipe `transfer`."
            )
        return general_splits(recipe.stage)
    if bool(release) == bool(dataset):
        raise InputError(
            "Say what to train on: either --release VERSION alone (see `saring corpus list`), "
            "or --dataset NAME with its --revision and columns."
        )
    if dataset:
        return hub_splits(dataset, project=project, **hub)
    if given := [f"--{key.replace('_', '-')}" for key, value in hub.items() if value is not None]:
        raise InputError(f"Only --dataset takes {some(given)}: a release needs no such option.")
    return splits_of(open_release(project, str(release)), question)


def _advise(recipe: Recipe, splits: Splits) -> None:
    if recipe.distil and not recipe.unlabelled:
        log.warning(
            "A student learns more from unlabelled posts: write some with `saring collect export "
            "posts.csv --status kept`, and add `--set unlabelled=posts.csv`."
        )
    for folder in recipe.files:
        if (origin := adapted_for(folder)) and origin.digest != splits.origin.digest:
            log.warning(
                "%s was adapted for %s, so it may have read the test posts of %s, unlabelled.",
                folder.name,
                origin,
                splits.origin,
            )


def _warn_if_useless(info: ModelInfo, recipe: Recipe) -> None:
    assert info.validation
    posts, sizes = info.validation.posts, [row.posts for row in info.validation.labels if row.posts]
    # The macro F1 of the best constant answer: the commonest label, or every option of a multi.
    given = sizes if info.problem.several else [max(sizes)]
    constant_f1 = sum(2 * size / (size + posts) / len(sizes) for size in given)
    if info.collapsed:
        log.warning(
            "%s gives every post the label %r. It failed to train, so it has no scores: try %s.",
            info.name,
            info.collapsed,
            named_in(recipe).cure_for_collapse,
        )
    elif (info.validation.macro_f1 or 0) <= constant_f1:
        log.warning("%s is no better on validation than always giving one label.", info.name)
