"""Parts of a text, as [start, end) in code points, and keeping them on the same words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from .masking import PERSONAL, hide, is_personal, mask

Span = tuple[int, int]
# A stretch of one text, and the stretch that stands for it in another.
Edit = tuple[Span, Span]


def merged(spans: Iterable[Sequence[int]]) -> list[Span]:
    """In order, with those that touch or overlap as one, and no empty one."""
    joined: list[Span] = []
    for start, end in sorted(map(tuple, spans)):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def masked_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """Where they stand in `mask(text)`. One that reaches into a masked part takes it whole."""
    for edits in _masking_edits(text):
        spans = _moved(spans, edits)
    return merged(spans)


def original_spans(text: str, shown: str, spans: Iterable[Span]) -> list[Span]:
    """Where spans of `shown` stand in `text`, of which it is a copy, maybe masked or respaced."""
    if shown == text:
        return merged(spans)
    spans, theirs, ours = masked_spans(shown, spans), mask(shown), mask(text)
    if theirs != ours:
        spans = _moved(spans, list(zip(_gaps(theirs), _gaps(ours), strict=True)))
    for edits in reversed(_masking_edits(text)):
        spans = _moved(spans, [(after, before) for before, after in edits])
    return merged(spans)


def from_utf16(text: str, spans: Iterable[Sequence[int]]) -> list[Span]:
    """A browser counts an emoji as two. A span that cuts one in half takes it whole."""
    astral = [at for at, character in enumerate(text) if ord(character) > 0xFFFF]
    edits = [((at + n, at + n + 2), (at, at + 1)) for n, at in enumerate(astral)]
    return merged(_moved(merged(spans), edits))


def _masking_edits(text: str) -> list[list[Edit]]:
    """For each step of `mask`, what it replaces."""
    steps = []
    for pattern, placeholder in PERSONAL.values():
        edits, shift = [], 0
        for match in filter(is_personal, pattern.finditer(text)):
            start = match.start() + shift
            shift += len(placeholder) - len(match[0])
            if match[0] != placeholder:
                edits.append((match.span(), (start, start + len(placeholder))))
        steps.append(edits)
        text = hide(pattern, placeholder, text)
    return steps


def _gaps(text: str) -> list[Span]:
    """The white space before, between and after its words."""
    edges = [0, *(edge for word in re.finditer(r"\S+", text) for edge in word.span()), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _moved(spans: Iterable[Span], edits: Sequence[Edit]) -> list[Span]:
    starts = [start for (start, _), _ in edits]

    def move(place: int, last_edit: int, side: int) -> int:
        if last_edit < 0:
            return place
        (_, end), after = edits[last_edit]
        return after[side] if place < end else after[1] + place - end

    return [
        (
            move(start, bisect_right(starts, start) - 1, 0),
            move(end, bisect_left(starts, end) - 1, 1),
        )
        for start, end in spans
    ]
