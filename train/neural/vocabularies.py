"""From cleaned texts to an encoder's tokens. An exported model uses these without torch."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from ...core.files import write_text

# One post's token ids or, for fastText, each word's rows. Never empty, so that every post gets a
# prediction.
Tokens = Sequence[Any]

_WORDS = "words.json"
_UNKNOWN = 0
_LONGEST_WORD = 100


class WholeWords:
    """A vocabulary with an id for each known word, and one for all others."""

    def __init__(self, words: list[str]) -> None:
        self.ids = {word: number for number, word in enumerate(words, start=_UNKNOWN + 1)}

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        return [
            [self.ids.get(word, _UNKNOWN) for word in text.split()[:max_tokens]] or [_UNKNOWN]
            for text in texts
        ]

    def save(self, folder: Path) -> None:
        write_text(folder / _WORDS, json.dumps(list(self.ids), ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / _WORDS).read_text(encoding="utf-8")))


class Subwords:
    """A fastText vocabulary: a row for each of `words`, then one for each of `subwords`."""

    def __init__(self, words: list[str], subwords: list[str], lengths: Sequence[int]) -> None:
        self.words = {word: row for row, word in enumerate(words)}
        self.subwords = {subword: row for row, subword in enumerate(subwords, start=len(words))}
        self.lengths = lengths

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        return [[*map(self._rows, text.split()[:max_tokens])] or [[]] for text in texts]

    def _rows(self, word: str) -> list[int]:
        """The rows whose mean is the word's vector. With none, that is zero."""
        if word in self.words:
            return [self.words[word]]
        rows = map(self.subwords.get, subwords_of(word, self.lengths))
        return [row for row in rows if row is not None]

    def save(self, folder: Path) -> None:
        names = {"words": [*self.words], "subwords": [*self.subwords], "lengths": self.lengths}
        write_text(folder / _WORDS, json.dumps(names, ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _WORDS).read_text(encoding="utf-8")))


class Pieces:
    """A transformer's tokenizer, which already knows where to cut a long post."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        starts = starts_of(texts, self.tokenizer.truncation["max_length"])
        return [post.ids or [0] for post in self.tokenizer.encode_batch_fast(starts)]

    def save(self, folder: Path) -> None:
        write_text(folder / "tokenizer.json", self.tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path) -> Self:
        from tokenizers import Tokenizer

        return cls(Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8")))


Vocabulary = WholeWords | Subwords | Pieces


def starts_of(texts: Sequence[str], tokens: int) -> list[str]:
    """Cut each text short. No token is this long, and a tokenizer would read all of a huge post."""
    return [text[: 100 * tokens] for text in texts]


def subwords_of(word: str, lengths: Sequence[int]) -> Iterator[str]:
    marked = f"<{word[:_LONGEST_WORD]}>"
    for length in range(max(lengths[0], 1), lengths[1] + 1):
        for start in range(len(marked) - length + 1):
            yield marked[start : start + length]
