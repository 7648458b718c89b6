"""Detectors with a network, which runs in torch or, as an export, in ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import msgspec
import numpy as np

from ...core.extras import require_extra
from ..data.job import Job
from ..data.splits import Example
from ..neural.onnx_runtime import GRAPH, OnnxNetwork
from ..neural.schedule import Epoch
from ..neural.settings import (
    ENCODERS,
    Channel,
    Classifier,
    Embedding,
    FastText,
    Stage,
    Training,
    Transformer,
)
from ..recipes.recipe import Recipe, files_in
from .base import Detector

if TYPE_CHECKING:
    from ..neural.classifier import SequenceClassifier
    from ..neural.network import Network

RECORD = "stage.json"
# A folder with this file is in transformers' own form.
CONFIG = "config.json"
_CHANNELS = (Channel(head="mean"),)


class ChannelDetector(Detector):
    """A detector whose recipe has channels, each of an encoder and a head."""

    sections = {
        "transformer": Transformer(),
        "fasttext": FastText(),
        "embedding": Embedding(),
        "channels": (Channel(),),
        "stage": Stage(),
    }

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        if recipe.stage.corpora and "transformer" not in recipe.encoders:
            raise ValueError('stage.corpora train the encoder "transformer", which no channel has')

    @classmethod
    def encoders(cls, recipe: Recipe) -> dict[str, Any]:
        """Give each encoder's settings. Any name but a section's is a further transformer's."""
        return {
            name: getattr(recipe, name)
            if name in ENCODERS
            else replace(recipe.transformer, name=name, revision="main")
            for name in (channel.encoder for channel in recipe.channels)
        }

    @classmethod
    def check_installed(cls, recipe: Recipe) -> None:
        fasttext = "fasttext" in recipe.values_in_effect()
        require_extra("neural", recipe.name, ["gensim"] if fasttext else [])

    @classmethod
    def values(cls, recipe: Recipe) -> dict[str, Any]:
        in_use = {name if name in ENCODERS else "transformer" for name in recipe.encoders}
        unused = {*ENCODERS} - in_use
        if not recipe.stage.corpora:
            unused.add("stage")
        values = {key: value for key, value in super().values(recipe).items() if key not in unused}
        values["channels"] = [
            {key: plain[key] for key in channel.keys_in_use}
            for channel, plain in zip(recipe.channels, values["channels"], strict=True)
        ]
        if "fasttext" in values and recipe.fasttext.file:
            kept = ("file", "max_words", "max_subwords")
            values["fasttext"] = {key: values["fasttext"][key] for key in kept}
        elif "fasttext" in values:
            values["unlabelled"] = list(recipe.unlabelled)
        return values | {"max_tokens": recipe.max_tokens}

    @classmethod
    def values_in_effect(cls, recipe: Recipe) -> dict[str, Any]:
        values = recipe.values()
        if recipe.transformer.frozen and not recipe.stage.corpora:
            values.get("transformer", {}).pop("tuned_layers", None)
        return values

    @classmethod
    def files(cls, recipe: Recipe) -> list[str]:
        return [
            str(name)
            for settings in recipe.encoders.values()
            for name in files_in(settings).values()
        ]


@dataclass(frozen=True)
class NetworkDetector(ChannelDetector):
    """A detector whose channels are one network."""

    network: "Network | OnnxNetwork | SequenceClassifier"

    def save(self, folder: Path) -> None:
        self.network.save(folder)

    def to_onnx(self, folder: Path, recipe: Recipe, int8: bool) -> Self:
        from ..neural.onnx_export import write_network

        write_network(cast("Network", self.network), folder, int8=int8)
        return replace(self, network=OnnxNetwork.load(folder, recipe))


def load_network(
    folder: Path, recipe: Recipe, classes: int | None
) -> "Network | OnnxNetwork | SequenceClassifier":
    if (folder / GRAPH).is_file():
        require_extra("onnx", "An exported model")
        return OnnxNetwork.load(folder, recipe)
    require_extra("neural", recipe.name)
    from ..neural.classifier import SequenceClassifier
    from ..neural.network import Network

    if (folder / CONFIG).is_file():
        return SequenceClassifier.load(folder)
    return Network.load(folder, recipe, classes)


@dataclass(frozen=True)
class NeuralDetector(NetworkDetector):
    """A network that is trained by the loop."""

    sections = {**NetworkDetector.sections, "classifier": Classifier(), "training": Training()}
    cure_for_collapse = "a lower learning_rate, a warm_up, class_weights=true or more epochs"
    is_one_network = True
    multilabel = True

    history: Sequence[Epoch] = ()

    @classmethod
    def fit(cls, job: Job) -> Self:
        from ..neural.loop import Trainer
        from ..neural.network import Network
        from ..neural.objectives import Classification, EachOption

        network = Network.create(job, job.classes, job.recipe.training.device)

        def train(posts: Sequence[Example], recipe: Recipe, checkpoint: Path) -> list[Epoch]:
            objective = (EachOption if job.several else Classification)(network, job, posts)
            with network.prepared(objective.train, objective.validation, job.cache):
                return Trainer(network, objective, recipe, checkpoint).run()

        if not (job.outside and (epochs := job.recipe.outside.first_epochs)):
            return cls(network, train(job.labelled, job.recipe, job.checkpoint))
        first = replace(job.recipe.training, epochs=epochs, keep="last", patience=0)
        # A first stage has nothing beside it to be weighed against.
        outside = [replace(post, weight=1) for post in job.outside]
        train(outside, replace(job.recipe, training=first), job.checkpoint.with_suffix(".first"))
        return cls(network, train(job.train, job.recipe, job.checkpoint))

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        from scipy.special import softmax

        return softmax(self.network.read(texts, cache).astype(float), axis=1)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        return cls(load_network(folder, recipe, classes))


@dataclass(frozen=True)
class StageRecord:
    """The record of a shared stage's training. `tasks` are in the order of their heads."""

    tasks: list[str]
    history: list[Epoch]


@dataclass(frozen=True)
class TaskHeadDetector(NeuralDetector):
    """One head of the shared stage, as a detector. It needs no training of its own."""

    sections = NetworkDetector.sections
    cure_for_collapse = "a lower stage.learning_rate"
    multilabel = False

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        super().check(recipe)
        if not recipe.stage.task or recipe.channels != _CHANNELS:
            raise ValueError(
                'a task-head detector needs stage.task, and one channel, of head "mean"'
            )

    @classmethod
    def fit(cls, job: Job) -> Self:
        import torch

        from ..neural.network import Network

        assert job.stage
        record = msgspec.json.decode((job.stage / RECORD).read_bytes(), type=StageRecord)
        network = Network.load(job.stage, stage_recipe(job.recipe), 2 * len(record.tasks))
        first = 2 * record.tasks.index(job.recipe.stage.task)
        head = cast(torch.nn.Linear, network.classifier[-1])
        head.weight.data, head.bias.data = (
            weights[first : first + 2] for weights in head.parameters()
        )
        return cls(network, record.history)


def stage_recipe(recipe: Recipe) -> Recipe:
    """Give the part of `recipe` that its shared stage depends on, as a network to train."""
    return Recipe(
        "stage",
        cleaning=recipe.cleaning,
        max_tokens=recipe.max_tokens,
        seed=recipe.stage.seed,
        transformer=replace(recipe.transformer, frozen=False),
        channels=_CHANNELS,
        training=recipe.stage.training,
    )
