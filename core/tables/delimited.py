"""Text with commas, tabs, semicolons or bars between its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from .columns import Role
from .header import HEAD_ROWS, NumberedCells, header_index, is_filled
from .limits import MAX_LINE_CHARACTERS

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))

DELIMITERS = ",\t;|"
_SAMPLED = 500_000  # characters of a line that count in choosing the delimiter
_NO_DELIMITER = "\uffff"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GUARD = re.compile(f"^'(?={_FORMULA.pattern})")
# Every table of texts that Saring writes has one of these.
_OWN_COLUMNS = {"malay_score", "probabilities", "decided_by", "origin", "superseded"}


def delimited_rows(
    lines: Iterator[str], path: Path, key: Role, delimiter: str | None = None
) -> Iterator[NumberedCells]:
    """The filled rows, split by default where that makes the best table of the first lines."""
    head = list(islice(lines, 200))
    sample = [line[:_SAMPLED] for line in head]
    delimiter = delimiter or max(DELIMITERS, key=lambda candidate: _fit(sample, candidate, key))
    header, *_ = _first_rows(sample, delimiter, key)
    # Only a header with a space after every delimiter shows that such spaces are no text.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if len(header) == 1:
        delimiter = _NO_DELIMITER  # In a single column, a comma is part of the text.
    rows = _split(chain(head, lines), path, delimiter, spaced)
    if _OWN_COLUMNS.isdisjoint(header):
        return rows
    return ((number, [_GUARD.sub("", cell) for cell in cells]) for number, cells in rows)


def guard(cell: str) -> str:
    """The cell with the apostrophe that keeps a spreadsheet from running it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _first_rows(sample: list[str], delimiter: str, key: Role) -> list[list[str]]:
    """The header, and some rows under it."""
    rows: list[NumberedCells] = []
    with suppress(InputError):
        rows += islice(_split(sample, Path(), delimiter, spaced=False), HEAD_ROWS)
    return [cells for _, cells in rows[header_index(rows, key) :]] if rows else [[]]


def _fit(sample: list[str], delimiter: str, key: Role) -> tuple[bool, bool, int, int]:
    header, *below = _first_rows(sample, delimiter, key)
    named = bool(key.candidates(header))
    if named and len(header) == 1:
        return True, False, 0, 0
    whole = not any(other in cell for cell in header for other in "\t;")
    fitting = sum(1 < len(cells) <= len(header) for cells in below)
    return named and whole, len(header) > 1, fitting, len(header)


def _split(
    lines: Iterable[str], path: Path, delimiter: str, spaced: bool
) -> Iterator[NumberedCells]:
    """Rows as `csv` reads them. Where quotes are not a spreadsheet's, they are part of the text."""
    row_lines: list[str] = []
    recorded = (row_lines.append(line) or line for line in lines)
    reader = csv.reader(recorded, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    number = 1
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is not None and not (delimiter == "\t" and _are_rows(row_lines, len(cells))):
            if is_filled(cells):
                yield number, cells
        elif len(row_lines) == 1 or delimiter in ("\t", _NO_DELIMITER):
            rows = enumerate((line.rstrip("\r\n").split(delimiter) for line in row_lines), number)
            yield from (row for row in rows if is_filled(row[1]))
        else:
            raise InputError(
                f"A quote in line {number} of {path.name} is never closed, so the rows after it "
                "cannot be told apart: close it, or delete it."
            )
        number += len(row_lines)
        row_lines.clear()


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether what reads as one row is several, as in a TSV file that gives quotes no meaning."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)
