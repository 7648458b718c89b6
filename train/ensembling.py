"""Making one model of several."""

from collections.abc import Sequence
from pathlib import Path

from ..core import InputError, Project
from ..core.errors import some
from ..corpus import open_release
from .data import splits_of
from .detectors.ensemble import EnsembleDetector
from .keeping import free_folder, keep
from .models import ModelInfo, load_model, release_of
from .recipe import build_recipe
from .running import judged_run
from .voting import Combination


def ensemble(
    project: Project,
    models: Sequence[str | Path],
    *,
    name: str = "ensemble",
    method: Combination = "mean",
    weights: Sequence[float] | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Combine models that learned from one release, and keep the result as models/NAME.

    The `weights` are by default the members' macro F1 on the validation posts.
    """
    folder = free_folder(project, name, replace)
    members = [load_model(project, model) for model in models]
    infos = [member.info for member in members]
    if len(members) < 2 or len(weights or members) != len(members):
        raise InputError("An ensemble needs two models or more, and a weight for each or for none.")
    if failed := [info.name for info in infos if info.collapsed]:
        raise InputError(f"{some(failed)} failed to train: leave it out of the ensemble.")
    version = release_of(project, infos[0])
    if version is None or len({info.release.digest for info in infos}) > 1:
        raise InputError(
            "An ensemble is tested on posts that no member has seen: "
            "choose models that learned from one and the same release of this project."
        )
    weights = weights or [info.validation.macro_f1 or 1e-9 for info in infos]
    settings = {
        "name": "ensemble",
        "description": f"The {method} of {some((info.name for info in infos), 20)}.",
        "detector": "ensemble",
        "cleaning": [],
        "ensemble": {"method": method, "weights": list(weights)},
    }
    recipe = build_recipe(settings, "The ensemble")
    splits = splits_of(open_release(project, version))
    detector = EnsembleDetector(members, recipe.ensemble)
    run = judged_run(detector, recipe, splits, [], sum(info.seconds for info in infos))
    return keep(folder, recipe, splits, run, replace=replace)
