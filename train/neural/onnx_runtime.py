"""An exported network, run by ONNX Runtime."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..recipes.recipe import Recipe
from .batches import in_passes
from .settings import Embedding, FastText, Transformer
from .vocabularies import Pieces, Subwords, Tokens, Vocabulary, WholeWords

GRAPH = "network.onnx"
_VOCABULARIES = {Transformer: Pieces, FastText: Subwords, Embedding: WholeWords}
# Passes of so few tokens stay within the processor's cache.
_BUDGET = 512


@dataclass(frozen=True)
class OnnxNetwork:
    """An exported network, with the vocabularies that make its inputs."""

    folder: Path
    session: Any
    vocabularies: Sequence[Vocabulary]
    max_tokens: int

    @classmethod
    def load(cls, folder: Path, recipe: Recipe) -> Self:
        import onnxruntime

        session = onnxruntime.InferenceSession(folder / GRAPH, providers=["CPUExecutionProvider"])
        vocabularies = [
            _VOCABULARIES[type(settings)].load(folder / f"encoder-{number}")
            for number, settings in enumerate(recipe.encoders.values())
        ]
        return cls(folder, session, vocabularies, recipe.max_tokens)

    def read(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        columns = [vocabulary.tokenize(texts, self.max_tokens) for vocabulary in self.vocabularies]
        posts = list(zip(*columns, strict=True))
        return in_passes(lambda part: self.session.run(None, inputs_of(part))[0], posts, _BUDGET)

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)


def inputs_of(batch: Sequence[Sequence[Tokens]]) -> dict[str, np.ndarray]:
    """The graph's inputs, from each post's tokens for each encoder."""
    inputs = {}
    for number, posts in enumerate(zip(*batch, strict=True)):
        lengths = np.array([len(post) for post in posts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        flat = [token for post in posts for token in post]
        if isinstance(flat[0], list):
            depth = max(1, *map(len, flat))
            tokens = np.full((*mask.shape, depth), -1, dtype=np.int64)
            flat = [rows + [-1] * (depth - len(rows)) for rows in flat]
        else:
            tokens = np.zeros(mask.shape, dtype=np.int64)
        tokens[mask] = flat
        inputs |= {f"tokens_{number}": tokens, f"mask_{number}": mask}
    return inputs
