"""Logistic regression on how many words of each abusive kind a post has.

A corpus of a few thousand posts meets most insults once or never. Counted by kind, they share what
is learned about the common ones.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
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

LEXICON = "lexicon.json"
_METHOD = Classical("logistic", class_weights=True)


@dataclass(frozen=True)
class Lexicon:
    """Words by their kind."""

    kinds: dict[str, set[str]]

    @classmethod
    def read(cls, path: Path) -> Self:
        listed = read_toml(path)
        if not listed or not all(isinstance(words, str | list) for words in listed.values()):
            raise InputError(
                f'{path.name} is no lexicon: write each kind as kind = "word word word".'
            )
        return cls(
            {
                kind: _words(words if isinstance(words, str) else " ".join(map(str, words)))
                for kind, words in listed.items()
            }
        )

    def counts(self, texts: Sequence[str]) -> np.ndarray:
        """Give the counts' square roots, since a second insult says less than the first."""
        kinds = self.kinds.values()
        return np.sqrt([[len(post & words) for words in kinds] for post in map(_words, texts)])

    def save(self, folder: Path) -> None:
        listed = {kind: sorted(words) for kind, words in self.kinds.items()}
        write_text(folder / LEXICON, json.dumps(listed, ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> Self:
        listed = json.loads((folder / LEXICON).read_text(encoding="utf-8"))
        return cls({kind: set(words) for kind, words in listed.items()})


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

    lexicon: Lexicon
    arrays: Arrays
    classes: int

    @classmethod
    def files(cls, recipe: Recipe) -> list[str]:
        return [str(recipe.lexicon.path)]

    @classmethod
    def fit(cls, job: Job) -> Self:
        lexicon = Lexicon.read(job.recipe.lexicon.path)
        return cls(lexicon, fit_to_features(_METHOD, job, lexicon.counts), job.classes)

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        counts = self.lexicon.counts(texts)
        return probabilities_from(_METHOD.method, self.arrays, counts, self.classes)

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        save_file(self.arrays, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        return cls(Lexicon.load(folder), load_file(folder / WEIGHTS), classes)


def _words(text: str) -> set[str]:
    return set(clean(text, ("lower-case", "letters-only", "repeats")).split())
