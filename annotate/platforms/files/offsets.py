"""Offsets from elsewhere, made to count the code points of the text as Saring keeps it.

A browser counts an emoji as two, and a file may have gained or lost the "\\r" of its line ends
since its offsets were taken. A span that quotes its words shows which. For bare offsets, the sign
is that they cut words.
"""

import json
import re
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from ....core import InputError
from ....core.errors import some
from ....core.tables.table import parsed
from ....core.text.spans import Span, from_utf16, merged
from .formats import VoteTable

CODE_POINTS, UTF16 = "code-points", "utf-16"
_LINE_END = re.compile(r"\r?\n")


class _Counting(NamedTuple):
    """What offsets count. A `line_end` of None stands for those that the text has."""

    unit: str = CODE_POINTS
    line_end: str | None = None


class _Mark(NamedTuple):
    """A span as the file has it, with the words that it quotes, if any."""

    start: int
    end: int
    words: str | None


_COUNTINGS = [_Counting(*pair) for pair in product((CODE_POINTS, UTF16), (None, "\n", "\r\n"))]


def align_offsets(
    table: VoteTable, columns: Sequence[str], text_column: str | None, unit: str | None
) -> None:
    """Rewrite the offsets in `columns` as pairs, and give a CSV's texts plain line ends."""
    if unit not in (None, CODE_POINTS, UTF16):
        raise InputError(f"--offsets is {CODE_POINTS} or {UTF16}, and not {unit!r}.")
    marked = [
        (row, column, marks, row.cells[text_column] if text_column else "")
        for row, column in product(table.rows, columns)
        if (marks := _marks(row.cells[column]))
    ]
    bare = [
        (row.number, text, mark)
        for row, _, marks, text in marked
        for mark in marks
        if text and mark.words is None
    ]
    counting = _counting_of(bare, unit, table.path.name)
    for row, column, marks, text in marked:
        if not text:
            if unit == UTF16:
                raise InputError("--offsets counts in the file's text: name its --text-column.")
            spans = [mark[:2] for mark in marks]
        else:
            spans = [_checked(text, mark, counting, row.number, table.path.name) for mark in marks]
        if table.is_delimited:
            spans = [[at - text.count("\r\n", 0, at + 1) for at in span] for span in spans]
        row.cells[column] = json.dumps(spans)
    for _, cells in table.rows if table.is_delimited and text_column else ():
        cells[text_column or ""] = re.sub(r"\r\n?", "\n", cells[text_column or ""])


def _marks(cell: str) -> list[_Mark]:
    """Pairs, characters or objects with a start and an end. Anything else gives none."""
    listed: Any = parsed(cell.strip())
    marks = []
    for span in listed if isinstance(listed, list) else ():
        match span:
            case int(start):
                marks.append(_Mark(start, start + 1, None))
            case [int(start), int(end), *_]:
                marks.append(_Mark(start, end, None))
            case {"start": int(start), "end": int(end)}:
                words = span.get("text")
                marks.append(_Mark(start, end, words if isinstance(words, str) else None))
            case _:
                return []
    if marks and all(type(span) is int for span in listed) and marks[0].start >= 0:
        return [_Mark(*span, None) for span in merged(mark[:2] for mark in marks)]
    return marks


def _placed(text: str, mark: _Mark, counting: _Counting) -> Span | None:
    """Where the mark stands in `text`, if it counts in this way and is within it."""
    counted = _LINE_END.sub(counting.line_end, text) if counting.line_end else text
    start, end = mark.start, mark.end
    if counting.unit == UTF16 and 0 <= start < end:
        ((start, end),) = from_utf16(counted, [(start, end)])
    if not 0 <= start <= end <= len(counted):
        return None
    return _moved(start, counted, text), _moved(end, counted, text)


def _moved(place: int, counted: str, text: str) -> int:
    """The same place in a copy that has other line ends."""
    shift = 0
    for theirs, ours in zip(_LINE_END.finditer(counted), _LINE_END.finditer(text), strict=True):
        if theirs.end() <= place:
            shift = ours.end() - theirs.end()
    return place + shift


def _cuts_words(text: str, span: Span | None) -> bool:
    if span is None or text[slice(*span)] != text[slice(*span)].strip():
        return True
    return any(text[at - 1 : at + 1].isalnum() for at in span if 0 < at < len(text))


def _counting_of(marks: list[tuple[int, str, _Mark]], unit: str | None, name: str) -> _Counting:
    """The file's own line ends, unless others put most of the marks that they move on words."""

    def gains(counting: _Counting, other: _Counting) -> list[int]:
        """The rows in which `other` would mend a cut word, if that is most of those it changes."""
        moved, mended = 0, []
        for number, text, mark in marks:
            before, after = _placed(text, mark, counting), _placed(text, mark, other)
            moved += before != after
            if _cuts_words(text, before) and not _cuts_words(text, after):
                mended.append(number)
        return mended if 2 * len(mended) > moved else []

    def best(unit: str) -> _Counting:
        others = (_Counting(unit, line_end) for line_end in ("\n", "\r\n"))
        return next((other for other in others if gains(_Counting(unit), other)), _Counting(unit))

    counting = best(unit or CODE_POINTS)
    if unit is None and (rows := gains(counting, best(UTF16))):
        raise InputError(
            f"The offsets in row {some(dict.fromkeys(rows))} of {name} cut words after emoji, and "
            f"fit if an emoji counts as two, as in a browser: give --offsets {UTF16}, or "
            f"--offsets {CODE_POINTS} to take them as they are."
        )
    return counting


def _checked(text: str, mark: _Mark, counting: _Counting, row: int, name: str) -> Span:
    if mark.words is None:
        return _placed(text, mark, counting) or (mark.start, mark.end)
    # Label Studio trims the words, and writes their line ends as a backslash and an n.
    wanted = (mark.words.split(), mark.words.replace("\\n", " ").split())
    for other in (counting, *_COUNTINGS):
        if (span := _placed(text, mark, other)) and text[slice(*span)].split() in wanted:
            return span
    if mark.words and text.count(mark.words) == 1:
        return text.index(mark.words), text.index(mark.words) + len(mark.words)
    raise InputError(
        f"In row {row} of {name}, the text does not have {mark.words[:40]!r} at {mark.start}: "
        "name the text that was marked with --text-column, or mend the span."
    )
