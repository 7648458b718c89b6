"""Unlike detectors, trained apart on the same posts and blended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ..blending import Blend, fit_stack
from ..recipe import Recipe
from . import kind_of
from .contract import Detector, Epoch, Job


@dataclass(frozen=True)
class StackDetector:
    members: Sequence[Detector]
    blend: Blend

    @classmethod
    def fit(cls, job: Job) -> tuple[Self, list[Epoch]]:
        members = []
        for number, recipe in enumerate(members_of(job.recipe)):
            own = replace(
                job, recipe=recipe, checkpoint=job.checkpoint.with_stem(f"member-{number}")
            )
            members.append(kind_of(recipe).fit(own)[0])
        texts = [post.text for post in job.validation]
        answers = [member.probabilities(texts, job.cache) for member in members]
        return cls(members, fit_stack(answers, [post.label for post in job.validation])), []

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        return self.blend.of([member.probabilities(texts, cache) for member in self.members])

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members):
            (folder / f"member-{number}").mkdir()
            member.save(folder / f"member-{number}")
        self.blend.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        members = [
            kind_of(one).load(folder / f"member-{number}", one, classes)
            for number, one in enumerate(members_of(recipe))
        ]
        return cls(members, Blend.load(folder))


def members_of(recipe: Recipe) -> list[Recipe]:
    """The n-gram and lexicon detectors, then one for each channel."""
    members = [replace(recipe, detector="ngram"), replace(recipe, detector="lexicon")]
    for channel in recipe.channels:
        # Vectors from the training posts alone know nothing that the n-grams do not.
        if channel.encoder != "fasttext" or recipe.unlabelled or recipe.fasttext.file:
            kind = "neural" if recipe.is_trained(channel) else "classical"
            members.append(replace(recipe, detector=kind, channels=(channel,)))
    return members
