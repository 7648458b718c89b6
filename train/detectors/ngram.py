"""The n-gram model of `core.text.ngrams` as a detector, and as another detector's student."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from ...core import InputError
from ...core.files import write_text
from ...core.progress import track
from ...core.text.ngrams import NgramModel, NgramSettings, fit_ngrams_to
from ..data.job import Job
from ..data.splits import fingerprint, truth_of
from ..recipes.recipe import Recipe
from .base import WEIGHTS, Detector, named_in
from .lexicon import LEXICON, Lexicon

VOCABULARY = "vocabulary.json"


@dataclass(frozen=True)
class NgramDetector(Detector):
    """A logistic regression on the TF-IDF of word and character n-grams, and on any lexicon."""

    sections = {"ngram": NgramSettings()}
    multilabel = True

    model: NgramModel
    lexicon: Lexicon | None = None

    @classmethod
    def fit(cls, job: Job) -> Self:
        if job.several:
            return cls._fit_one_against_rest(job)
        posts, classes = job.labelled, np.eye(job.classes)
        targets = np.array([classes[post.label] * post.weight for post in posts])
        return cls.fit_to([post.text for post in posts], targets, job.recipe.ngram)

    @classmethod
    def _fit_one_against_rest(cls, job: Job) -> Self:
        """The options' models come from the same posts, so one vocabulary serves them all."""
        texts, options = [post.text for post in job.train], [*truth_of(job.train).T.astype(int)]
        models = [
            cls.fit_to(texts, np.eye(2)[chosen], job.recipe.ngram).model
            for chosen in track(options, "Fitting each option")
        ]
        weights, bias = (
            np.vstack([model.weights for model in models]),
            np.hstack([model.bias for model in models]),
        )
        return cls(replace(models[0], weights=weights, bias=bias))

    @classmethod
    def fit_to(
        cls,
        texts: Sequence[str],
        targets: np.ndarray,
        settings: NgramSettings,
        lexicon: Lexicon | None = None,
    ) -> Self:
        model = fit_ngrams_to(texts, targets, settings, lexicon and lexicon.counts(texts))
        if not len(model.idf):
            raise InputError(
                f"No n-gram occurs in {settings.min_posts} training posts: "
                "label more posts, or lower min_posts."
            )
        return cls(model, lexicon)

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        return self.model.probabilities(texts, self.lexicon and self.lexicon.counts(texts))

    def save(self, folder: Path) -> None:
        model = self.model
        save_file(
            {"idf": model.idf, "weights": model.weights, "bias": model.bias}, folder / WEIGHTS
        )
        terms = {"words": model.words, "characters": model.characters}
        write_text(folder / VOCABULARY, json.dumps(terms, ensure_ascii=False))
        if self.lexicon:
            self.lexicon.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        terms = json.loads((folder / VOCABULARY).read_text(encoding="utf-8"))
        arrays = load_file(folder / WEIGHTS)
        model = NgramModel(recipe.ngram, terms["words"], terms["characters"], **arrays)
        return cls(model, Lexicon.load(folder) if (folder / LEXICON).is_file() else None)


class DistilledDetector(NgramDetector):
    """An n-gram student that learns a teacher's probabilities (Hinton et al. 2015).

    The teacher is the same recipe without `distil`. Nothing of it is kept.
    """

    @classmethod
    def fit(cls, job: Job) -> Self:
        recipe, settings = replace(job.recipe, distil=False), job.recipe.student
        teacher = named_in(recipe).fit(replace(job, recipe=recipe))
        # Drawn by digest, so that other splits draw the same and find their states in the cache.
        drawn = sorted(job.unlabelled, key=fingerprint)[: settings.max_posts]
        texts = [*(post.text for post in job.labelled), *drawn]
        return cls.fit_to(texts, teacher.probabilities(texts, job.cache), settings)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        return super().load(folder, replace(recipe, ngram=recipe.student), classes)
