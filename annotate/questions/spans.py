"""Parts of the text. They are stored as JSON pairs, which count in the post's original text."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar

import msgspec
import numpy as np

from ...core import InputError
from ...core.errors import some
from ...core.questions import NONE
from ...core.text import mask
from ...core.text.spans import Span, masked_spans, merged, original_spans
from ..stats import Estimate, Figure, FigureTable, Vote, kappa_over_parts
from .base import QuestionKind, Texts, Unreadable, by_item, jaccard, says_none, with_majority

_PUNCTUATION = "\"'“”‘’.,!?… "
# A typed "x" or "ya" is no part of a longer word, as "nya" may be.
_TOO_SHORT = re.compile(r"[a-z]{1,2}", re.IGNORECASE)
_OFFSETS = re.compile(r"\[\s*[\[\d]")


@dataclass(frozen=True)
class SpanAgreement(FigureTable):
    """Agreement on spans, in which each of the items' `characters` is marked or not."""

    items: int
    votes: int
    characters: int
    fleiss_kappa: Estimate

    def figures(self) -> list[Figure]:
        return [Figure("Fleiss' kappa over characters", self.items, self.fleiss_kappa)]


class Spans(QuestionKind):
    """A question whose answer is parts of the post."""

    marks_text = True
    nothing = "[]"
    no_part: ClassVar = {"start": 0, "end": 0}
    how = (
        "Salin perkataannya, pisahkan dengan ; dan tulis none jika tiada. / "
        "Copy the words, separate them with ; and write none if there are none."
    )

    def check(self) -> None:
        if self.question.options or self.question.ordered:
            raise InputError(f"{self.name} asks for spans, which have no options: remove those.")

    def read(self, typed: Sequence[str], text: str, shown: str) -> str:
        """Offsets as JSON, or else words, which are marked wherever they stand."""
        if not shown:
            shown = mask(text)
            if shown != text and any(_is_offsets(cell.strip(), shown) for cell in typed):
                raise Unreadable(
                    "its offsets could count in the original text or in the masked one: add a "
                    "text column with the text that they count in, or give the words"
                )
        spans = [span for cell in typed for span in _spans_in(cell.strip(), shown)]
        return stored(original_spans(text, shown, spans))

    def written(self, answer: str, text: str) -> str:
        shown = mask(text)
        words = (shown[start:end] for start, end in masked_spans(text, _spans(answer)))
        return "; ".join(dict.fromkeys(words)) or NONE

    def similarity(self, first: str, second: str) -> float:
        return jaccard({*_marks([first])}, {*_marks([second])})

    @staticmethod
    def decide(votes: Sequence[str], wanted: int) -> str | None:
        most = with_majority(_marks(votes), len(votes), wanted)
        return None if most is None else stored((at, at + 1) for at in most)

    def measure(self, votes: Iterable[Vote], texts: Texts) -> SpanAgreement:
        given, items = by_item(votes), []
        if textless := [item for item in given if not texts.get(item)]:
            raise InputError(
                f"Agreement on spans counts every character, and {some(textless, 3)} has no text: "
                "name its column with --text-column."
            )
        for item, answers in given.items():
            # How many characters were marked by nobody, by one, by two and so on.
            by_marks = np.bincount([*_marks(answers).values()], minlength=len(answers) + 1)
            by_marks[0] = len(texts[item]) - by_marks.sum()
            items.append(by_marks)
        characters = sum(len(texts[item]) for item in given)
        cast = sum(map(len, given.values()))
        return SpanAgreement(len(given), cast, characters, kappa_over_parts(items))

    def as_shown(self, votes: Iterable[Vote], texts: Texts) -> tuple[list[Vote], Texts]:
        """Nobody saw a link's characters, so they are none that all agreed to leave unmarked."""
        shown = [
            (post, annotator, stored(masked_spans(texts[post], _spans(answer))))
            for post, annotator, answer in votes
        ]
        return shown, {post: mask(texts[post]) for post in {post for post, _, _ in shown}}

    def features(self) -> tuple[Any, Any]:
        from datasets import List, Value

        number = Value("int32")
        return List(List(number)), List({"start": number, "end": number, "votes": number})

    def released(self, answer: str, text: str, *, masked: bool) -> list[list[int]]:
        spans = masked_spans(text, _spans(answer)) if masked else _spans(answer)
        return [list(span) for span in spans]

    def part_counts(self, votes: Sequence[str], text: str, *, masked: bool) -> list[dict[str, Any]]:
        """Each stretch whose characters have the same number of votes."""
        marks = _marks(stored(self.released(vote, text, masked=masked)) for vote in votes)
        runs = groupby(enumerate(sorted(marks)), lambda pair: (pair[1] - pair[0], marks[pair[1]]))
        stretches = ((count, [at for _, at in run]) for (_, count), run in runs)
        return [{"start": at[0], "end": at[-1] + 1, "votes": count} for count, at in stretches]


def stored(spans: Iterable[Sequence[int]]) -> str:
    return json.dumps(merged(spans), separators=(",", ":"))


def _spans(answer: str) -> list[Span]:
    return merged(json.loads(answer))


def _marks(answers: Iterable[str]) -> Counter[int]:
    return Counter(
        at for vote in answers for start, end in _spans(vote) for at in range(start, end)
    )


def _spans_in(cell: str, text: str) -> list[Span]:
    if says_none(cell):
        return []
    if _is_offsets(cell, text):
        return _offsets(cell, text)
    # The post itself may have a ";" in it.
    if whole := _places(cell, text):
        return whole
    spans = []
    for phrase in _phrases(cell, r"[;\n]"):
        if not (places := _loosely(phrase, text)):
            raise Unreadable(f"{phrase[:40]!r} is not in the post (separate phrases with ;)")
        spans += places
    return spans


def _phrases(cell: str, separator: str) -> list[str]:
    return [*dict.fromkeys(filter(None, map(str.strip, re.split(separator, cell))))]


def _is_offsets(cell: str, text: str) -> bool:
    return bool(_OFFSETS.match(cell)) and cell not in text


def _offsets(cell: str, text: str) -> list[Span]:
    """Pairs, or single characters as in SemEval's Toxic Spans."""
    try:
        listed = msgspec.json.decode(cell, type=list[tuple[int, int] | int])
    except msgspec.MsgspecError:
        raise Unreadable(f"{cell[:40]!r} is no list of [start, end]") from None
    spans = [(entry, entry + 1) if isinstance(entry, int) else entry for entry in listed]
    if wrong := [span for span in spans if not 0 <= span[0] <= span[1] <= len(text)]:
        raise Unreadable(f"{list(wrong[0])} is not within its text of {len(text)} characters")
    return spans


def _loosely(phrase: str, text: str) -> list[Span]:
    """Allows for punctuation of the annotator's own, and for commas in place of ";"."""
    if spans := _places(phrase, text) or _places(phrase.strip(_PUNCTUATION), text):
        return spans
    parts = [_places(part.strip(_PUNCTUATION), text) for part in _phrases(phrase, ",")]
    return [span for places in parts for span in places] if all(parts) else []


def _places(phrase: str, text: str) -> list[Span]:
    """Where it stands as whole words or, failing that, within words."""
    # A plain search first, since a long pattern is slow to make and to fail.
    if not phrase.strip() or _folded(phrase) not in _folded(text):
        return []
    words = r"\s+".join(map(re.escape, phrase.split()))
    whole = rf"(?<!\w){words}(?!\w)"
    for pattern in [whole] if _TOO_SHORT.fullmatch(phrase) else [whole, words]:
        if spans := [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]:
            return spans
    return []


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
