"""The n-gram model of `core.text.ngrams` as a detector."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from ...core import InputError
from ...core.files import write_text
from ...core.text.ngrams import NgramModel, fit_ngrams
from ..recipe import Recipe
from .contract import WEIGHTS, Epoch, Job

VOCABULARY = "vocabulary.json"


@dataclass(frozen=True)
class NgramDetector:
    model: NgramModel

    @classmethod
    def fit(cls, job: Job) -> tuple[Self, list[Epoch]]:
        texts, labels = [post.text for post in job.train], [post.label for post in job.train]
        model = fit_ngrams(texts, labels, classes=job.classes, settings=job.recipe.ngram)
        if not len(model.idf):
            raise InputError(
                f"No n-gram occurs in {job.recipe.ngram.min_posts} training posts: "
                "label more posts, or lower ngram.min_posts."
            )
        return cls(model), []

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        return self.model.probabilities(texts)

    def save(self, folder: Path) -> None:
        model = self.model
        save_file(
            {"idf": model.idf, "weights": model.weights, "bias": model.bias}, folder / WEIGHTS
        )
        terms = {"words": model.words, "characters": model.characters}
        write_text(folder / VOCABULARY, json.dumps(terms, ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        terms = json.loads((folder / VOCABULARY).read_text(encoding="utf-8"))
        arrays = load_file(folder / WEIGHTS)
        return cls(NgramModel(recipe.ngram, terms["words"], terms["characters"], **arrays))
