"""Word embeddings that are learned from scratch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from ...core.files import write_text
from ..recipe import Embedding
from .encoder import Encoder, Tokens, commonest_words

_UNKNOWN = 0


class EmbeddingEncoder(Encoder):
    def __init__(self, words: list[str], settings: Embedding) -> None:
        super().__init__()
        self.ids = {word: number for number, word in enumerate(words, start=_UNKNOWN + 1)}
        self.width = settings.dimensions
        self.table = nn.Embedding(len(words) + 1, self.width)
        # As in Keras. torch's wider start drowns what a few epochs can teach a rare word.
        nn.init.uniform_(self.table.weight, -0.05, 0.05)

    @classmethod
    def create(cls, settings: Embedding, texts: Sequence[str]) -> Self:
        return cls(commonest_words(texts)[: settings.max_words], settings)

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        return [
            [self.ids.get(word, _UNKNOWN) for word in text.split()[:max_tokens]] or [_UNKNOWN]
            for text in texts
        ]

    def forward(self, posts: Sequence[Tokens]) -> Tensor:
        return self.table(self.padded(posts))

    def save(self, folder: Path) -> None:
        write_text(folder / "words.json", json.dumps(list(self.ids), ensure_ascii=False))
        save_model(self, str(folder / "vectors.safetensors"))

    @classmethod
    def load(cls, folder: Path, settings: Embedding) -> Self:
        encoder = cls(json.loads((folder / "words.json").read_text(encoding="utf-8")), settings)
        load_model(encoder, folder / "vectors.safetensors")
        return encoder
