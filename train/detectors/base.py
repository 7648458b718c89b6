"""The detector contract: declare `sections`, fit, give probabilities, save and load."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self, cast

import numpy as np

from ..data.job import Job
from ..neural.schedule import Epoch
from ..recipes.recipe import DETECTORS, Recipe, SectionOwner

WEIGHTS = "weights.safetensors"


class Detector(SectionOwner, ABC):
    """A kind of model. It works on cleaned texts, and knows nothing of projects or releases."""

    history: Sequence[Epoch] = ()
    # What to tell the user: if it collapses to one label, if it cannot be exported, on its card.
    cure_for_collapse: ClassVar[str] = "class_weights=true or more posts"
    why_not_exported: ClassVar[str] = "already predicts without torch: use it as it is."
    card_rows: ClassVar[Mapping[str, str]] = {}
    # Whether `fit` heeds `job.several`.
    multilabel: ClassVar[bool] = False
    # Whether its probabilities are just the softmax of one network.
    is_one_network: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, job: Job) -> Self: ...

    @abstractmethod
    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """Give a row for each cleaned text, and a column for each class.

        `cache` is given for posts of the corpus, which other runs will meet again.
        """

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self: ...

    def to_onnx(self, folder: Path, recipe: Recipe, int8: bool) -> Self:
        """Give the same detector, with any network written to `folder` and run from there."""
        return self


def register(name: str, kind: type[Detector]) -> None:
    """Let a recipe say `detector = name`."""
    DETECTORS[name] = kind


def named_in(recipe: Recipe) -> type[Detector]:
    return cast(type[Detector], recipe.kind)
