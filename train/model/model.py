"""A trained model: finding it by its name or folder, loading it, and labelling posts with it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core import InputError, Project, TabularList
from ...core.errors import some, suggest
from ...core.files import UNFINISHED
from ...core.progress import track
from ...core.text.cleaning import clean
from ..detectors import Detector, detector_for
from ..detectors.neural import CONFIG
from ..recipes.catalogue import read_recipes
from ..recipes.recipe import RECIPE, Recipe
from .general import general_recipes, is_trained, trained_folder
from .record import RECORD, ModelInfo, damaged_files, read_info

log = logging.getLogger("saring")
_BATCH = 128


@dataclass(frozen=True)
class Model:
    """A loaded model, which labels raw posts."""

    info: ModelInfo
    recipe: Recipe
    detector: Detector

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """Give a row for each raw text, and a column for each of `info.labels`."""
        if isinstance(texts, str):
            raise TypeError("texts is a list of posts: put a single post in brackets")
        if len(texts) == 0:
            return np.zeros((0, len(self.info.labels)))
        if not (self.info.imported and self.info.imported.raw):
            masked = map(self.info.release.as_released, texts)
            texts = [clean(text, self.recipe.cleaning) for text in masked]
        outputs = self.detector.probabilities(texts)
        if self.info.calibration:
            outputs = self.info.calibration.of([outputs])
        return self.info.problem.probabilities(outputs)

    def probabilities_with_progress(self, texts: Sequence[str]) -> np.ndarray:
        starts = track(range(0, len(texts), _BATCH), "Labelling posts")
        return np.vstack([self.probabilities(texts[start : start + _BATCH]) for start in starts])

    def labels_for(self, probabilities: np.ndarray) -> list[str]:
        """Turn probabilities into labels. A multi's are joined by ";", or are "none"."""
        problem = self.info.problem
        return [*map(problem.named, problem.decide(probabilities, self.info.threshold))]

    def label(self, texts: Sequence[str]) -> list[str]:
        """Give each raw text its label."""
        return self.labels_for(self.probabilities(texts))


def list_models(project: Project) -> TabularList[ModelInfo]:
    """List the project's models, oldest first. No weights are read."""
    models = []
    for folder in _folders(project):
        try:
            models.append(read_info(folder))
        except InputError as error:
            log.warning("%s", error)
    return TabularList(sorted(models, key=lambda info: (info.created, info.name)))


def load_model(project: Project | None, model: str | Path) -> Model:
    """Load a model by its name in `project`, or by its folder, for which `project` may be None.

    Failing both, a general detector such as "general-hate" is taken from the user's cache, and is
    trained there at its first use. No code in the folder is run.
    """
    source = _find(project, model)
    info = read_info(trained_folder(source) if isinstance(source, Recipe) else source)
    if damaged := damaged_files(info):
        raise InputError(
            f"{some(damaged)} of the model {info.name} is missing or has changed: "
            "copy the whole folder again, or train it again."
        )
    (recipe,) = read_recipes(info.folder / RECIPE).values()
    if info.collapsed:
        log.warning("%s failed to train: it called every post %r.", info.name, info.collapsed)
    return Model(info, recipe, detector_for(recipe).load(info.folder, recipe, info.problem.classes))


def recipe_to_train(project: Project | None, model: str | Path) -> Recipe | None:
    """Give the recipe that `load_model` would train first. Mistakes are best found before that."""
    source = _find(project, model)
    return source if isinstance(source, Recipe) and not is_trained(source) else None


def _folders(project: Project) -> list[Path]:
    records = project.models.glob(f"*/{RECORD}")
    return sorted(path.parent for path in records if not path.parent.name.startswith(UNFINISHED))


def _find(project: Project | None, model: str | Path) -> Path | Recipe:
    """Give the model's folder or, for a general detector, its recipe."""
    named = {folder.name: folder for folder in _folders(project)} if project else {}
    if isinstance(model, str) and model in named:
        return named[model]
    folder = Path(model).expanduser().resolve()
    if (folder / RECORD).is_file():
        return folder
    general = general_recipes()
    if isinstance(model, str) and model in general:
        return general[model]
    if (folder / CONFIG).is_file() or not folder.parent.exists():
        raise InputError(
            f"There is no model {str(model)!r}: check the path or, for a transformers classifier "
            "in a folder or on the Hub, run `saring train import` first."
        )
    if named:
        cure = suggest(str(model), [*named, *general])
        raise InputError(f"There is no model {str(model)!r}: {cure}")
    other = "train one with `saring train fit`" if project else "its project with `saring -C DIR`"
    raise InputError(
        f"There is no model {str(model)!r}: name {' or '.join(general)}, or a folder with a "
        f"{RECORD} in it, or {other}."
    )
