"""Unlike detectors, trained apart on the same posts and blended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.files import write_text
from ..data.job import Job
from ..neural.settings import Channel, Classifier, Stage, Training
from ..recipes.catalogue import read_recipes
from ..recipes.recipe import RECIPE, Recipe
from .base import Detector, named_in
from .blend import Blend, fit_stack
from .classical import Classical
from .lexicon import LexiconDetector
from .neural import ChannelDetector
from .ngram import NgramDetector


@dataclass(frozen=True)
class StackDetector(ChannelDetector):
    """A blend of an n-gram detector, a lexicon detector and one for each channel."""

    sections = {
        **NgramDetector.sections,
        **LexiconDetector.sections,
        **ChannelDetector.sections,
        "classifier": Classifier(),
        "classical": Classical(),
        "training": Training(),
    }

    recipes: Sequence[Recipe]
    members: Sequence[Detector]
    blend: Blend

    @classmethod
    def values(cls, recipe: Recipe) -> dict[str, Any]:
        values = super().values(recipe)
        if not any(map(recipe.is_trained, recipe.channels)):
            del values["classifier"], values["training"]
        return values

    @classmethod
    def values_in_effect(cls, recipe: Recipe) -> dict[str, Any]:
        joined = replace(recipe, channels=recipe.stacked or recipe.channels)
        return super().values_in_effect(joined) | {"channels": recipe.values()["channels"]}

    @classmethod
    def files(cls, recipe: Recipe) -> list[str]:
        return LexiconDetector.files(recipe) + super().files(recipe)

    @classmethod
    def fit(cls, job: Job) -> Self:
        recipes, members = _members_of(job.recipe), []
        for number, recipe in enumerate(recipes):
            checkpoint = job.checkpoint.with_stem(f"member-{number}")
            members.append(named_in(recipe).fit(replace(job, recipe=recipe, checkpoint=checkpoint)))
        texts = [post.text for post in job.validation]
        answers = [member.probabilities(texts, job.cache) for member in members]
        return cls(recipes, members, fit_stack(answers, [post.label for post in job.validation]))

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        return self.blend.of([member.probabilities(texts, cache) for member in self.members])

    def save(self, folder: Path) -> None:
        for number, (recipe, member) in enumerate(zip(self.recipes, self.members, strict=True)):
            write_text(folder / f"member-{number}" / RECIPE, recipe.toml())
            member.save(folder / f"member-{number}")
        self.blend.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        blend = Blend.load(folder)
        places = [folder / f"member-{number}" for number in range(len(blend.weights))]
        recipes = [read_recipes(place / RECIPE)[""] for place in places]
        pairs = zip(recipes, places, strict=True)
        return cls(
            recipes,
            [named_in(member).load(place, member, classes) for member, place in pairs],
            blend,
        )

    def to_onnx(self, folder: Path, recipe: Recipe, int8: bool) -> Self:
        pairs = enumerate(zip(self.members, self.recipes, strict=True))
        members = [
            member.to_onnx(folder / str(number), settings, int8)
            for number, (member, settings) in pairs
        ]
        return replace(self, members=members)


def _members_of(recipe: Recipe) -> list[Recipe]:
    """List the members' recipes: n-grams, the lexicon, and then each channel."""
    at_once = replace(recipe, outside=replace(recipe.outside, first_epochs=0))
    plain = replace(at_once, stage=Stage())

    def member(channel: Channel) -> Recipe:
        stage = recipe.stage if channel.encoder == "transformer" else Stage()
        if stage.task:
            return replace(at_once, detector="task-head", channels=(channel,))
        if recipe.is_trained(channel):
            return replace(recipe, detector="neural", channels=(channel,), stage=stage)
        return replace(at_once, detector="classical", channels=(channel,), stage=stage)

    words = (replace(plain, detector=name) for name in ("ngram", "lexicon"))
    return [*words, *map(member, recipe.stacked)]
