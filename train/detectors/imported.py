"""A classifier that was trained elsewhere, as a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ...core import InputError
from ...core.extras import require_extra
from ..data.job import Job
from ..recipes.recipe import Recipe
from .base import Detector

if TYPE_CHECKING:
    from ..neural.classifier import SequenceClassifier


@dataclass(frozen=True)
class ImportedSettings:
    """The recipe's [imported] section: a classifier's `source`, and how its answers are read.

    A folder has no `commit`. `labels` are the classifier's own. With `multi_label`, each has a
    sigmoid, and otherwise they share a softmax. If none is `harmful`, the detector has them all.
    A `raw` one reads posts exactly as they are.
    """

    source: str = ""
    commit: str = ""
    labels: tuple[str, ...] = ()
    harmful: tuple[str, ...] = ()
    multi_label: bool = False
    raw: bool = True

    def __str__(self) -> str:
        return f"{self.source} at {self.commit}" if self.commit else f"the folder {self.source}"

    @property
    def reading(self) -> str:
        """How the detector's probabilities follow from the classifier's."""
        if not self.harmful:
            return "Each label has the probability that transformers gives it."
        *others, last = self.harmful
        if not others:
            return f"The probability of harm is the one that transformers gives {last}."
        return (
            f"The probability of harm is the {'highest' if self.multi_label else 'sum'} of those "
            f"that transformers gives {', '.join(others)} and {last}."
        )


@dataclass(frozen=True)
class ImportedDetector(Detector):
    """A classifier from the Hub or a folder. Its files lie where transformers looks for them."""

    sections = {"imported": ImportedSettings()}
    why_not_exported = (
        "was imported, and has no held-out posts to check a copy in ONNX on: for a model that "
        "predicts without torch, use `saring train distil`."
    )

    classifier: "SequenceClassifier"
    settings: ImportedSettings

    @classmethod
    def fit(cls, job: Job) -> Self:
        raise InputError("An imported model was trained elsewhere: use `saring train import`.")

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        from scipy.special import expit, softmax

        logits, settings = self.classifier.read(texts), self.settings
        if not settings.harmful:
            return softmax(logits, axis=1)
        harmful = np.isin(settings.labels, settings.harmful)
        if settings.multi_label:
            # Such labels overlap, as "toxic" and "insult" do, so their probabilities do not add up.
            highest = logits[:, 1::2][:, harmful].max(axis=1)
            return expit(np.c_[-highest, highest])
        return softmax(logits, axis=1) @ np.c_[~harmful, harmful]

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        require_extra("neural", "An imported model")
        from ..neural.classifier import SequenceClassifier

        return cls(SequenceClassifier.load(folder), recipe.imported)
