"""A search for words and phrases: the tokens that it is made of, and where they stand in a post."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from ..errors import InputError
from .words import EMOJI, WORD, bare, folded, words_of

Span = tuple[int, int]
MOST_TERMS = 100
_TOKEN = regex.compile(rf"{WORD.pattern}|{EMOJI.pattern}")


def tokens_of(text: str) -> list[str]:
    """The author's words and emoji, in lower case. Links and handles have none."""
    text = bare(text)
    return words_of(text) if text.isascii() else _TOKEN.findall(folded(text))


@dataclass(frozen=True)
class Phrase:
    """Tokens that must follow each other. With `prefix`, the last may go on."""

    tokens: tuple[str, ...]
    prefix: bool

    def places(self, tokens: Sequence[str]) -> list[range]:
        """Where it stands among a post's tokens."""
        *leading, last = self.tokens
        return [
            range(end - len(leading), end + 1)
            for end, token in enumerate(tokens)
            if (token.startswith(last) if self.prefix else token == last)
            and [*tokens[max(0, end - len(leading)) : end]] == leading
        ]


def phrases_of(terms: Sequence[str]) -> list[Phrase]:
    """Read what a user typed. Only a final * has a meaning of its own."""
    if len(terms) > MOST_TERMS:
        raise InputError(f"A search takes up to {MOST_TERMS} words or phrases: give fewer.")
    phrases = [Phrase(tuple(tokens_of(term)), term.rstrip().endswith("*")) for term in terms]
    for term, phrase in zip(terms, phrases, strict=True):
        if not phrase.tokens:
            raise InputError(
                f"{term!r} has no word to search for: punctuation, links, handles and phone "
                "numbers are not searched. For someone's posts, give --where author=NAME."
            )
    return phrases


def spans_of(phrases: Sequence[Phrase], text: str) -> list[Span]:
    """Where the phrases stand in `text` as it was written, in order and without overlaps."""
    written = [*_TOKEN.finditer(text)]
    tokens = [folded(token[0]) for token in written]
    places = (place for phrase in phrases for place in phrase.places(tokens))
    spans: list[Span] = []
    for start, end in sorted((written[at[0]].start(), written[at[-1]].end()) for at in places):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans
