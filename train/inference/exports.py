"""A model's copy in ONNX, which predicts without torch, or in transformers' own form."""

import dataclasses
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import msgspec
import numpy as np

from ...core import InputError, Project, ProjectError
from ...core.extras import require_extra
from ..detectors import detector_for
from ..detectors.neural import NetworkDetector
from ..model.model import Model, load_model, recipe_to_train
from ..model.provenance import source_splits
from ..model.record import Expectations, Export, ModelInfo
from ..model.run import TrainingRun, score_split
from ..model.storage import free_folder, save_imported, save_model
from ..recipes.recipe import Recipe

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
    transformers: bool = False,
    name: str | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Copy `model` to ONNX, or to a folder that `transformers` opens, and keep it as models/NAME.

    That is by default MODEL-onnx, MODEL-int8 or MODEL-transformers. It is scored anew, and compared
    with the original, on the validation and test posts.
    """
    if transformers and int8:
        raise InputError("--int8 is for ONNX, and --transformers needs float32: give only one.")
    if not transformers:
        require_extra("onnx", "Exporting")
    to = "transformers" if transformers else "onnx"
    suffix = "int8" if int8 else to
    if general := recipe_to_train(project, model):
        free_folder(project, name or f"{general.name}-{suffix}", replace)
        if transformers:
            _check_one_encoder(general.name, general)
    original = load_model(project, model)
    info, recipe = original.info, original.recipe
    if info.collapsed:
        raise InputError(f"{info.name} failed to train: export one that did not.")
    if info.export and (transformers or info.in_transformers):
        raise InputError(f"{info.name} is itself an export: export {info.export.original}.")
    if transformers and not info.imported:
        _check_one_encoder(info.name, recipe)
    if not transformers and (info.export or recipe.distil or not recipe.encoders):
        raise InputError(f"{info.name} {original.detector.why_not_exported}")
    folder = free_folder(project, name or f"{info.name}-{suffix}", replace)
    if folder.exists() and folder.samefile(info.folder):
        raise InputError(f"The export would replace {info.name} itself: choose another --name.")
    if info.imported:
        # It has that form already, so there is no conversion to check.
        copy = dataclasses.replace(info, name=folder.name, folder=folder)
        return save_imported(copy, recipe, original.detector, replace=replace)
    if (splits := source_splits(project, original)) is None:
        raise ProjectError(
            f"An export is checked on the posts that {info.name} was tested on, and {info.release} "
            "is not in this project as it was: export it from its own project, or train it again."
        )
    texts = splits.held_out
    before = original.probabilities_with_progress(texts)
    project.cache.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=project.cache, ignore_cleanup_errors=True) as scratch:
        if transformers:
            copy = _in_transformers(original, Path(scratch))
        else:
            detector = original.detector.to_onnx(Path(scratch), recipe, int8)
            copy = dataclasses.replace(original, detector=detector)
        after = copy.probabilities_with_progress(texts)
        same = np.equal(original.labels_for(before), original.labels_for(after)).mean()
        gap = abs(after - before).max()
        check = Export(info.name, int8, len(texts), float(same), float(gap), to)
        _refuse_or_warn(check)
        cut = len(splits.validation)
        validation = score_split(splits.validation, after[:cut], info.threshold, info.problem)
        test = score_split(splits.test, after[cut:], info.threshold, info.problem)
        run = TrainingRun(copy.detector, validation, test, info.threshold, copy.info.calibration)
        inherited = {key: getattr(info, key) for key in _INHERITED}
        return save_model(folder, recipe, splits, run, replace=replace, export=check, **inherited)


def _check_one_encoder(name: str, recipe: Recipe) -> None:
    channel = recipe.channels[0]
    if not detector_for(recipe).is_one_network:
        fault = "is not one fine-tuned encoder"
    elif len(recipe.channels) > 1:
        fault = f"joins {len(recipe.channels)} channels"
    elif channel.encoder in ("fasttext", "embedding"):
        fault = f"has the encoder {channel.encoder}"
    elif channel.head not in ("first", "mean"):
        fault = f"has the head {channel.head}"
    elif recipe.classifier.dense:
        fault = "has layers in classifier.dense"
    else:
        return
    raise InputError(
        f"{name} {fault}, so transformers has no architecture for it: train a recipe "
        "such as `xlm-roberta`, or share this model's own folder, which Saring opens."
    )


def _in_transformers(model: Model, folder: Path) -> Model:
    """Write the copy, and read it back, so that the check is of the files."""
    from ..neural.network import Network
    from ..neural.transformers_export import write_classifier

    info, network = model.info, cast(NetworkDetector, model.detector).network
    assert isinstance(network, Network)
    expected = msgspec.to_builtins(Expectations.of(info, model.recipe))
    write_classifier(network, folder, info.problem, info.calibration, saring=expected)
    detector = model.detector.load(folder, model.recipe, info.problem.classes)
    return Model(dataclasses.replace(info, calibration=None), model.recipe, detector)


def _refuse_or_warn(check: Export) -> None:
    if not check.int8 and not check.largest_gap <= _TOLERANCE:
        raise InputError(
            f"In the export, {check.original}'s probabilities are off by up to "
            f"{check.largest_gap:.2g}, so nothing was kept: use the model as it is."
        )
    if check.int8 and check.same_labels < _LEAST_AGREEMENT:
        log.warning(
            "In int8, %s changes %.1f%% of its labels: if that is too many, export without --int8.",
            check.original,
            100 * (1 - check.same_labels),
        )
