"""Training a recipe, and keeping the result as one of the project's models."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..core import InputError, Project, ProjectError
from ..core.files import aside, check_name, remove, write_text
from ..core.tables import write_table
from ..corpus import open_release
from .catalogue import load_recipe
from .data import Splits, splits_of
from .detectors import detector_for
from .hub import hub_splits
from .models import PREDICTIONS, RECIPE, RECORD, ModelInfo, digests_in, write_info
from .recipe import Recipe
from .reporting import write_reports
from .running import Run, run_recipe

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
) -> ModelInfo:
    """Train `recipe` on a `release` of the project, or on a Hub `dataset` at a `revision`.

    The model is kept as models/NAME, by default under the recipe's name. If the same call was
    interrupted before, it goes on from its last checkpoint.
    """
    chosen = load_recipe(recipe, settings=settings)
    folder = project.models / check_name(name or chosen.name, "a model")
    _check_free(folder, replace)
    detector_for(chosen)
    if dataset and not release:
        splits = hub_splits(dataset, revision, text_column=text_column, label_column=label_column)
    elif release and not (dataset or revision or text_column or label_column):
        splits = splits_of(open_release(project, release))
    else:
        raise InputError(
            "Say what to train on: either --release VERSION alone, "
            "or --dataset NAME with its --revision and columns."
        )
    with run_recipe(chosen, splits, project.cache) as run, aside(folder) as draft:
        info = _store(draft, folder, chosen, splits, run)
        _check_free(folder, replace)
        remove(folder)
    if info.collapsed:
        log.warning(
            "%s gives every post the label %r. It failed to train, so it has no scores: try %s.",
            info.name,
            info.collapsed,
            "a lower learning_rate, a warm_up, class_weights=true or more epochs"
            if chosen.detector == "neural"
            else "class_weights=true or more posts",
        )
    return info


def _check_free(folder: Path, replace: bool) -> None:
    if folder.exists() and not (replace and (folder / RECORD).is_file()):
        raise ProjectError(
            f"There is already a {'model' if (folder / RECORD).is_file() else 'folder'} named "
            f"{folder.name}: choose another --name, or train a model anew with --replace."
        )


def _store(draft: Path, folder: Path, recipe: Recipe, splits: Splits, run: Run) -> ModelInfo:
    draft.mkdir()
    run.detector.save(draft)
    write_text(draft / RECIPE, recipe.toml())
    validation, test = run.validation.scores, run.test.scores
    libraries = ["saring", "scikit-learn", *(["torch", "transformers"] if recipe.encoders else [])]
    info = ModelInfo(
        name=folder.name,
        folder=folder,
        recipe=recipe.name,
        release=splits.origin,
        labels=splits.labels,
        training_posts=len(splits.train),
        validation=validation.withheld() if run.collapsed else validation,
        test=test.withheld() if run.collapsed else test,
        collapsed=run.collapsed,
        threshold=run.threshold,
        history=run.history,
        seconds=round(run.seconds, 1),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={library: version(library) for library in libraries},
        files=digests_in(draft),
    )
    write_info(draft, info)
    _write_predictions(draft / PREDICTIONS, run, splits.labels)
    write_reports(draft, info, recipe)
    return info


def _write_predictions(path: Path, run: Run, labels: tuple[str, ...]) -> None:
    rows = (
        {
            "id": post.id,
            "split": split,
            "true_label": labels[post.label],
            "label": labels[predicted],
            "probabilities": dict(zip(labels, probabilities.tolist(), strict=True)),
        }
        for split, judged in (("validation", run.validation), ("test", run.test))
        for post, predicted, probabilities in zip(
            judged.posts, judged.predicted, judged.probabilities, strict=True
        )
    )
    write_table(path, ["id", "split", "true_label", "label", "probabilities"], rows)
