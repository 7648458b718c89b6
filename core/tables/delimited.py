"""Text with commas, tabs or semicolons between its cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..errors import InputError
from .columns import Role
from .content import MAX_BYTES
from .header import HEAD_ROWS, NumberedCells, header_index, is_filled
from .table import Problem

# The csv module would give up inside a long cell, and read the rest of it as rows.
csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))

DELIMITERS = ",\t;|"
_SAMPLED = 500_000  # characters of a line that count in choosing the delimiter
_MOST_LINES = 30_000  # in one row; past that, an open quote is taken for a stray one
_NO_DELIMITER = "\uffff"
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
    whole_head = list(islice(lines, 200))
    head = [line[:_SAMPLED] for line in whole_head]
    delimiter = max(DELIMITERS, key=lambda candidate: _fit(head, candidate, key))
    header = _header(_first_rows(head, delimiter), key)
    # Only a header with a space after every delimiter shows that such spaces are no text.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if len(header) == 1:
        delimiter = _NO_DELIMITER  # In a single column, a comma is part of the text.
    for number, cells in _split(chain(whole_head, lines), delimiter, spaced, problems):
        yield number, list(map(unguard, cells))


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
                if delimiter == "\t" and _are_rows(source.taken, len(cells)):
                    raise csv.Error
                if is_filled(cells):
                    yield number, cells
                number += source.accept()
            return
        except csv.Error:
            # A stray quote must cost one line at most, not swallow the lines after it.
            line = source.rewind_after_first().rstrip("\n")
            if source.has_gone_round_in_circles():
                raise InputError(
                    f"The quotes do not pair up from row {number} on: "
                    'open the file in a spreadsheet and save it as "CSV UTF-8".'
                ) from None
            if line.count('"') % 2 and delimiter != "\t":
                problems.append(Problem(number, "a quote is never closed"))
            else:
                yield number, line.split(delimiter)
            number += 1


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether what reads as one row is several, as in a TSV file that gives quotes no meaning."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)


class _Rewindable:
    """Lines, of which those read for the current row can be put back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.taken: list[str] = []
        self._returned: deque[str] = deque()
        self._longest_return = self._all_returns = 0

    def __iter__(self) -> "_Rewindable":
        return self

    def __next__(self) -> str:
        if len(self.taken) > _MOST_LINES:
            raise csv.Error
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        return line

    def has_gone_round_in_circles(self) -> bool:
        return self._all_returns > 10 * self._longest_return + 2_000_000

    def accept(self) -> int:
        count = len(self.taken)
        self.taken.clear()
        return count

    def rewind_after_first(self) -> str:
        first, *rest = self.taken
        self._returned.extendleft(reversed(rest))
        self._longest_return = max(self._longest_return, len(rest))
        self._all_returns += len(rest)
        self.taken.clear()
        return first
