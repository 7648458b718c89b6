"""A network, trained by the loop, as a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..neural.hardware import choose_device
from ..neural.loop import Trainer
from ..neural.network import Network
from ..recipe import Recipe
from .contract import Epoch, Job


@dataclass(frozen=True)
class NeuralDetector:
    network: Network

    @classmethod
    def fit(cls, job: Job) -> tuple[Self, list[Epoch]]:
        device = choose_device(job.recipe.training.device)
        network = Network.create(job).to(device)
        train = network.tokenize([post.text for post in job.train])
        validation = network.tokenize([post.text for post in job.validation])
        with network.prepared(train, validation, job.cache):
            history = Trainer(network, job, train, validation).run()
        return cls(network), history

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        return self.network.read(texts, cache).double().softmax(dim=1).numpy()

    def save(self, folder: Path) -> None:
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        return cls(Network.load(folder, recipe, classes).to(choose_device()))
