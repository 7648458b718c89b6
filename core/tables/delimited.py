"""Text with commas, tabs or semicolons between its cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .columns import Role
from .header import HEAD_ROWS, NumberedCells, header_index, is_filled
from .table import Problem

_DELIMITERS = ",\t;|"
# Spreadsheets run a cell that starts with one of these. An apostrophe in front keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def delimited_rows(
    lines: Iterator[str], key: Role, problems: list[Problem]
) -> Iterator[NumberedCells]:
    """The filled rows, split at the delimiter that makes the best table of the first lines."""
    head = list(islice(lines, 200))
    delimiter = max(_DELIMITERS, key=lambda candidate: _fit(head, candidate, key))
    header = _header(_first_rows(head, delimiter), key)
    # Only a header with a space after every delimiter shows that such spaces are no text.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    for number, cells in _split(chain(head, lines), delimiter, spaced, problems):
        if len(header) == 1:
            cells = [delimiter.join(cells)]
        yield number, [unguard(cell) for cell in cells]


def _first_rows(head: list[str], delimiter: str) -> list[NumberedCells]:
    return list(islice(_split(head, delimiter, False, []), HEAD_ROWS))


def _header(rows: list[NumberedCells], key: Role) -> list[str]:
    return rows[header_index(rows, key)][1] if rows else []


def _fit(head: list[str], delimiter: str, key: Role) -> tuple[bool, bool, int, int]:
    rows = _first_rows(head, delimiter)
    header = _header(rows, key)
    named = bool(key.candidates(header))
    matching = Counter(len(cells) for _, cells in rows)[len(header)]
    if named and len(header) == 1:
        return True, False, 0, 0
    whole = not any(other in cell for cell in header for other in "\t;")
    return named and whole, len(header) > 1, matching, len(header)


def _split(
    lines: Iterable[str], delimiter: str, spaced: bool, problems: list[Problem]
) -> Iterator[NumberedCells]:
    source = _Rewindable(lines)
    number = 1
    while True:
        try:
            for cells in csv.reader(
                source, delimiter=delimiter, strict=True, skipinitialspace=spaced
            ):
                if is_filled(cells):
                    yield number, cells
                number += source.accept()
            return
        except csv.Error as error:
            # A stray quote must cost one line at most, not swallow the lines after it.
            line = source.rewind_after_first().rstrip("\r\n")
            if len(line) > csv.field_size_limit() and "limit" in str(error):
                problems.append(Problem(number, "a cell is too long"))
            elif line.count('"') % 2 and delimiter != "\t":
                problems.append(Problem(number, "a quote is never closed"))
            else:
                yield number, line.split(delimiter)
            number += 1


class _Rewindable:
    """Lines, of which those read for the current row can be put back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._taken: list[str] = []
        self._returned: deque[str] = deque()

    def __iter__(self) -> "_Rewindable":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._taken.append(line)
        return line

    def accept(self) -> int:
        count = len(self._taken)
        self._taken.clear()
        return count

    def rewind_after_first(self) -> str:
        first, *rest = self._taken
        self._returned.extendleft(reversed(rest))
        self._taken.clear()
        return first
