"""Saving a finished run as one of the project's models. Its card and report quote no post."""

import dataclasses
import json
import shutil
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...core import Project, ProjectError
from ...core.files import aside, check_name, drafts_of, remove, write_json, write_text
from ...core.questions import LABEL_QUESTION
from ...core.reports import data_url, literal, markdown_text, new_plot, render
from ...core.store import now
from ...core.tables import write_table
from ...core.text.cleaning import clean
from ...corpus import file_digests
from ..data.splits import Splits
from ..detectors import Detector
from ..metrics import Multiclass
from ..neural.settings import encoder_commits
from ..recipes.catalogue import without_folders
from ..recipes.recipe import RECIPE, Recipe
from .record import CARD, PREDICTIONS, RECORD, REPORT, Expectations, ModelInfo
from .run import TrainingRun

_TEMPLATES = Path(__file__).parent
_NEURAL = ("torch", "transformers")
_SAMPLE = "RT @ali: Dah 3 KALI aku cakap!!! #penat https://example.com/x"


def free_folder(project: Project, name: str, replace: bool) -> Path:
    folder = project.models / check_name(name, "a model (see --name)")
    _check_free(folder, replace)
    return folder


def save_model(
    folder: Path, recipe: Recipe, splits: Splits, run: TrainingRun, *, replace: bool, **known: Any
) -> ModelInfo:
    """Save a run. `known` are fields of the record that come from the model it was made from."""
    _check_free(folder, replace)
    if run.collapsed and folder.exists():
        raise ProjectError(
            f"The new {folder.name} gives every post the label {run.collapsed!r}, so the old one "
            "stays: change the settings, or keep the failed one under another --name."
        )
    with _saving(folder, recipe, run.detector) as draft:
        return _store(draft, folder, recipe, splits, run, **known)


def save_imported(
    info: ModelInfo, recipe: Recipe, detector: Detector, *, replace: bool
) -> ModelInfo:
    """Save a model that has no run, in `info.folder`."""
    _check_free(info.folder, replace)
    with _saving(info.folder, recipe, detector) as draft:
        info = dataclasses.replace(info, versions=_versions(_NEURAL), files=file_digests(draft))
        _write_record(draft, info)
        _write_card(draft, "imported.md.jinja", info, recipe)
        return info


@contextmanager
def _saving(folder: Path, recipe: Recipe, detector: Detector) -> Generator[Path]:
    """Yield a draft that holds the recipe and the detector, and then put it in `folder`'s place."""
    remove(*drafts_of(folder))
    # The old model steps aside under a name of its own, so that no kill can lose both.
    replaced = folder.with_name(f"{folder.name}~replaced")
    with aside(folder) as draft:
        write_text(draft / RECIPE, recipe.toml())
        detector.save(draft)
        # safetensors makes its files private to their owner, and a model is for sharing.
        for weights in draft.rglob("*.safetensors"):
            shutil.copymode(draft / RECIPE, weights)
        yield draft
        # It was written first, and later writes would make a deleted draft anew without it.
        if not (draft / RECIPE).is_file():
            raise ProjectError(
                f"The files of {folder.name} were deleted while it was saved: run this again."
            )
        if folder.exists():
            remove(replaced)
            folder.rename(replaced)
    remove(replaced)


def _check_free(folder: Path, replace: bool) -> None:
    if folder.exists() and not (replace and (folder / RECORD).is_file()):
        raise ProjectError(
            f"There is already a {'model' if (folder / RECORD).is_file() else 'folder'} named "
            f"{folder.name}: choose another --name, or make it anew with --replace."
        )


def _store(
    draft: Path, folder: Path, recipe: Recipe, splits: Splits, run: TrainingRun, **known: Any
) -> ModelInfo:
    validation, test = run.validation.scores, run.test.scores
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
        history=list(run.detector.history),
        seconds=round(run.seconds, 1),
        created=now(),
        versions=_versions(["scikit-learn", *(_NEURAL if recipe.encoders else ())]),
        files=file_digests(draft),
        calibration=run.calibration,
        outside_posts=run.outside_posts,
        unlabelled_posts=run.unlabelled_posts,
        encoder_commits=encoder_commits(recipe),
        corpora=list(run.corpora),
        question=None if splits.question.name == LABEL_QUESTION else splits.question,
        unanswered_posts=splits.unanswered,
        leakage=splits.leakage,
    )
    info = dataclasses.replace(info, **known)
    _write_record(draft, info)
    _write_predictions(draft / PREDICTIONS, run, splits.problem)
    write_reports(draft, info, recipe)
    return info


def _versions(libraries: Sequence[str]) -> dict[str, str]:
    # A student of an exported model is made without torch.
    return {name: version(name) for name in ("saring", *libraries) if any(distributions(name=name))}


def _write_record(folder: Path, info: ModelInfo) -> None:
    # The name and place are left out, so that the folder can be moved and renamed.
    record = {"format": info.format, **msgspec.to_builtins(info, enc_hook=str)}
    del record["name"], record["folder"]
    write_json(folder / RECORD, record)


def _write_predictions(path: Path, run: TrainingRun, problem: Multiclass) -> None:
    rows = (
        {
            "id": post.id,
            "split": split,
            "true_label": problem.named(post.answer),
            "label": problem.named(predicted),
            "probabilities": dict(zip(problem.labels, probabilities.tolist(), strict=True)),
        }
        for split, predictions in (("validation", run.validation), ("test", run.test))
        for post, predicted, probabilities in zip(
            predictions.posts, predictions.predicted, predictions.probabilities, strict=True
        )
    )
    write_table(path, ["id", "split", "true_label", "label", "probabilities"], rows)


def write_reports(folder: Path, info: ModelInfo, recipe: Recipe) -> None:
    values = {"info": info, "recipe": recipe, "figure": _figure}
    _write_card(folder, "card.md.jinja", info, recipe)
    plots = {
        "confusion": None if info.problem.several else _confusion(info),
        "curves": _curves(info),
    }
    write_text(folder / REPORT, render(_TEMPLATES / "report.html.jinja", **values, **plots))


def _write_card(folder: Path, template: str, info: ModelInfo, recipe: Recipe) -> None:
    raw = info.imported and info.imported.raw
    card = render(
        _TEMPLATES / template,
        info=info,
        recipe=recipe,
        cleaning=None if raw else Expectations.of(info, recipe).cleaning,
        sample=_SAMPLE,
        clean=clean,
        figure=_figure,
        short=without_folders,
        plain=markdown_text,
        quoted=json.dumps,
    )
    write_text(folder / CARD, card)


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _confusion(info: ModelInfo) -> str:
    assert info.test
    counts = np.array(info.test.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(2.2 + 0.5 * len(counts), 12)
    axes = new_plot(side + 0.6, side)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    names = [literal(label) for label in info.labels]
    axes.set_xticks(range(len(names)), names, rotation=30 if len(names) > 3 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="True")
    return data_url(axes)


def _curves(info: ModelInfo) -> list[tuple[str, str]]:
    if not info.history:
        return []
    epochs = [epoch.epoch for epoch in info.history]
    kept = next(epoch.epoch for epoch in info.history if epoch.kept)
    plots = []
    for title, lines in {
        "Loss": {"training": "train_loss", "validation": "validation_loss"},
        "Macro F1": {"validation": "validation_macro_f1"},
    }.items():
        axes = new_plot(3.3, 2.7)
        for name, key in lines.items():
            values = [getattr(epoch, key) for epoch in info.history]
            axes.plot(epochs, values, ".-", label=name, color="C0" if name == "training" else "C1")
        axes.axvline(kept, color="grey", linestyle=":", label="kept")
        axes.set(xlabel="Epoch", ylabel=title, xticks=epochs[:: len(epochs) // 8 + 1])
        axes.legend(frameon=False)
        plots.append((title, data_url(axes)))
    return plots
