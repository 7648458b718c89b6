"""Logistic regression on how many words of each abusive kind a post has.

A corpus of a few thousand posts meets most insults once or never. Counted by kind, they share what
is learned about the common ones.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from ...core import InputError
from ...core.config import read_toml
from ...core.files import write_text
from ...core.text.cleaning import clean
from ..data.job import Job
from ..data.word_lists import ABUSE
from ..recipes.recipe import File, Recipe
from .base import WEIGHTS, Detector
from .classical import Arrays, Classical, fit_to_features, probabilities_from

_WORDS = "lexicon.json"
_METHOD = Classical("logistic", class_weights=True)

Kinds = dict[str, set[str]]


@dataclass(frozen=True)
class LexiconSettings:
    """The recipe's [lexicon] section."""

    file: File = ""

    @property
    def path(self) -> Path:
        return Path(self.file or ABUSE).expanduser()


@dataclass(frozen=True)
class LexiconDetector(Detector):
    """A logistic regression on the counts of each kind of word."""

    sections = {"lexicon": LexiconSettings()}

    kinds: Kinds
    arrays: Arrays
    classes: int

    @classmethod
    def files(cls, recipe: Recipe) -> list[str]:
        return [str(recipe.lexicon.path)]

    @classmethod
    def fit(cls, job: Job) -> Self:
        kinds = _read(job.recipe.lexicon.path)
        return cls(kinds, fit_to_features(_METHOD, job, partial(_counts, kinds=kinds)), job.classes)

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        counts = _counts(texts, self.kinds)
        return probabilities_from(_METHOD.method, self.arrays, counts, self.classes)

    def save(self, folder: Path) -> None:
        listed = {kind: sorted(words) for kind, words in self.kinds.items()}
        write_text(folder / _WORDS, json.dumps(listed, ensure_ascii=False))
        save_file(self.arrays, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        listed = json.loads((folder / _WORDS).read_text(encoding="utf-8"))
        kinds = {kind: set(words) for kind, words in listed.items()}
        return cls(kinds, load_file(folder / WEIGHTS), classes)


def _read(path: Path) -> Kinds:
    listed = read_toml(path)
    if not listed or not all(isinstance(words, str | list) for words in listed.values()):
        raise InputError(f'{path.name} is no lexicon: write each kind as kind = "word word word".')
    return {
        kind: _words(words if isinstance(words, str) else " ".join(map(str, words)))
        for kind, words in listed.items()
    }


def _words(text: str) -> set[str]:
    return set(clean(text, ("lower-case", "letters-only", "repeats")).split())


def _counts(texts: Sequence[str], kinds: Kinds) -> np.ndarray:
    """Give the counts' square roots, since a second insult says less than the first."""
    return np.sqrt([[len(post & words) for words in kinds.values()] for post in map(_words, texts)])
