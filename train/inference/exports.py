"""A model's copy in ONNX, which predicts without torch."""

import dataclasses
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core import InputError, Project, ProjectError
from ...core.extras import require_extra
from ..model.model import Export, ModelInfo, load_model
from ..model.provenance import source_splits
from ..model.run import TrainingRun, score_split
from ..model.storage import free_folder, save_model

log = logging.getLogger("saring")

_TOLERANCE = 1e-4
_LEAST_AGREEMENT = 0.98
_INHERITED = (
    *("release", "training_posts", "outside_posts", "unlabelled_posts", "unanswered_posts"),
    *("history", "seconds", "encoder_commits", "corpora"),
)


def export(
    project: Project,
    model: str | Path,
    *,
    int8: bool = False,
    name: str | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Copy `model` to ONNX, and keep it as models/NAME, by default MODEL-onnx or MODEL-int8.

    It is scored anew, and compared with the original, on the validation and test posts.
    """
    require_extra("onnx", "Exporting")
    original = load_model(project, model)
    info, recipe = original.info, original.recipe
    if info.collapsed:
        raise InputError(f"{info.name} failed to train: export one that did not.")
    if info.export or recipe.distil or not recipe.encoders:
        raise InputError(f"{info.name} {original.detector.why_not_exported}")
    name = name or f"{info.name}-{'int8' if int8 else 'onnx'}"
    folder = free_folder(project, name, replace)
    if folder.exists() and folder.samefile(info.folder):
        raise InputError(f"The export would replace {info.name} itself: choose another --name.")
    if (splits := source_splits(project, original)) is None:
        raise ProjectError(
            f"An export is checked on the posts that {info.name} was tested on, and {info.release} "
            "is not in this project as it was: export it from its own project, or train it again."
        )
    texts = splits.held_out
    before = original.probabilities_with_progress(texts)
    project.cache.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=project.cache, ignore_cleanup_errors=True) as scratch:
        detector = original.detector.to_onnx(Path(scratch), recipe, int8)
        after = dataclasses.replace(original, detector=detector).probabilities_with_progress(texts)
        same = np.equal(original.labels_for(before), original.labels_for(after)).mean()
        check = Export(info.name, int8, len(texts), float(same), float(abs(after - before).max()))
        _refuse_or_warn(check)
        cut = len(splits.validation)
        validation = score_split(splits.validation, after[:cut], info.threshold, info.problem)
        test = score_split(splits.test, after[cut:], info.threshold, info.problem)
        run = TrainingRun(detector, validation, test, info.threshold, info.calibration)
        inherited = {key: getattr(info, key) for key in _INHERITED}
        return save_model(folder, recipe, splits, run, replace=replace, export=check, **inherited)


def _refuse_or_warn(check: Export) -> None:
    if not check.int8 and not check.largest_gap <= _TOLERANCE:
        raise InputError(
            f"In ONNX, {check.original}'s probabilities are off by up to {check.largest_gap:.2g}, "
            "so nothing was kept: use the model as it is."
        )
    if check.same_labels < _LEAST_AGREEMENT:
        log.warning(
            "In int8, %s changes %.1f%% of its labels: if that is too many, export without --int8.",
            check.original,
            100 * (1 - check.same_labels),
        )
