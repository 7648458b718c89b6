"""Several trained models as one. It is made of model folders, so it stands above `detectors`."""

import dataclasses
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from ...core import InputError, Project
from ...core.errors import some
from ..data.job import Job
from ..data.splits import splits_of
from ..detectors import Detector, register
from ..detectors.blend import Blend, combine, fit_stack
from ..recipes.recipe import Rate, Recipe, build_recipe
from .model import Model, load_model, recipe_to_train
from .provenance import source_release
from .record import PREDICTIONS, ModelInfo
from .run import evaluate_detector
from .storage import free_folder, save_model


@dataclass(frozen=True)
class Ensemble:
    """The recipe's [ensemble] section."""

    method: Literal["vote", "mean", "stack"] = "mean"
    weights: tuple[Rate, ...] = ()


@dataclass(frozen=True)
class EnsembleDetector(Detector):
    """Several trained models as one. Each keeps its own folder and its own cleaning."""

    sections = {"ensemble": Ensemble()}
    why_not_exported = (
        "is an ensemble: export its members, and combine those with `saring train ensemble`."
    )
    card_rows = {
        "Members": "Each `member-N/README.md` names further sources, whose licences may apply too"
    }

    members: Sequence[Model]
    settings: Ensemble
    blend: Blend | None = None

    @classmethod
    def fit(cls, job: Job) -> Self:
        raise InputError("An ensemble is made of trained models: use `saring train ensemble`.")

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        answers = [member.probabilities(texts) for member in self.members]
        if self.blend:
            return self.blend.of(answers)
        method = "vote" if self.settings.method == "vote" else "mean"
        thresholds = [member.info.threshold for member in self.members]
        return combine(answers, thresholds, method, self.settings.weights)

    def save(self, folder: Path) -> None:
        # Saved predictions change when a post is erased, and loading checks every file here.
        predictions = shutil.ignore_patterns(PREDICTIONS)
        for number, member in enumerate(self.members):
            shutil.copytree(member.info.folder, folder / f"member-{number}", ignore=predictions)
        if self.blend:
            self.blend.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        numbers = range(len(recipe.ensemble.weights))
        members = [load_model(None, folder / f"member-{number}") for number in numbers]
        blend = Blend.load(folder) if recipe.ensemble.method == "stack" else None
        return cls(members, recipe.ensemble, blend)


register("ensemble", EnsembleDetector)


def ensemble(
    project: Project,
    models: Sequence[str | Path],
    *,
    name: str = "ensemble",
    method: Literal["mean", "vote", "stack"] = "mean",
    weights: Sequence[float] | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Combine models that learned from one release, and keep the result as models/NAME.

    The `weights` are by default the members' macro F1 on the validation posts. A "stack"
    learns them there.
    """
    folder = free_folder(project, name, replace)
    if general := [model for model in models if recipe_to_train(project, model)]:
        raise InputError(f"{some(general)} learns from no release: combine `transfer` instead.")
    members = [load_model(project, model) for model in models]
    infos = [member.info for member in members]
    if len(members) < 2:
        raise InputError("An ensemble needs two models or more: see `saring train models`.")
    if len(weights or members) != len(members):
        raise InputError(f"There are {len(members)} models: give a --weight for each, or for none.")
    if failed := [info.name for info in infos if info.collapsed]:
        raise InputError(f"{some(failed)} failed to train: leave it out of the ensemble.")
    if multis := [info.name for info in infos if info.problem.several]:
        raise InputError(
            f"An ensemble gives each post one label, and {some(multis)} may give several: "
            "use the best of them alone."
        )
    if len({info.question for info in infos}) > 1:
        raise InputError("These models answer different questions: combine those of one question.")
    release, *others = (source_release(project, info) for info in infos)
    if release is None or any(not other or other.digest != release.digest for other in others):
        raise InputError(
            "An ensemble is tested on posts that no member has seen: "
            "choose models that learned from one and the same release of this project."
        )
    splits, blend = splits_of(release, infos[0].task.name), None
    if method == "stack":
        if weights:
            raise InputError("A stack learns its own weights: leave out --weight.")
        texts, truth = zip(*((post.text, post.label) for post in splits.validation), strict=True)
        blend = fit_stack([member.probabilities(texts) for member in members], list(truth))
        weights = blend.weights
    weights = weights or [(info.validation and info.validation.macro_f1) or 1e-9 for info in infos]
    settings = {
        "name": "ensemble",
        "description": f"The {method} of {some((info.name for info in infos), 20)}.",
        "detector": "ensemble",
        "cleaning": [],
        "ensemble": {"method": method, "weights": list(weights)},
    }
    recipe = build_recipe(settings, "The ensemble")
    detector = EnsembleDetector(members, recipe.ensemble, blend)
    run = evaluate_detector(detector, recipe, splits, sum(info.seconds or 0 for info in infos))
    # Its card must not name a patch, when a member has learned from the erased posts.
    source = next((info for info in infos if info.release.digest != release.digest), None)
    learned = {"release": source.release, "training_posts": source.training_posts} if source else {}
    corpora = dict.fromkeys(corpus for info in infos for corpus in info.corpora)
    run = dataclasses.replace(run, corpora=list(corpora))
    return save_model(folder, recipe, splits, run, replace=replace, **learned)
