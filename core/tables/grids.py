"""Grids of cells, from delimited text or a workbook, and the table below their titles."""

import csv
import logging
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError, some, suggest
from .content import Content
from .limits import MAX_LINE_CHARACTERS, room_for
from .table import NumberedCells, Problem, Role, Row, Table, cell_text, plain
from .writer import unguarded

log = logging.getLogger("saring")
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))

HEAD_ROWS = 30
DELIMITERS = ",\t;|"
_SAMPLED = 500_000  # characters of a line that count in choosing the delimiter
_NO_DELIMITER = "\uffff"


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def header_index(head: Sequence[NumberedCells], key: Role) -> int:
    """Which of the first filled rows is the header: the one that names the `key` column."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]

    def below_a_gap(index: int) -> bool:
        return head[index][0] > head[index - 1][0] + 1

    def is_data(index: int) -> bool:
        """Whether the cell that looks like a name is a value, as "tweet" in a column of types."""
        cells = head[index][1]
        place = cells.index(key.candidates(cells)[0])
        column = [row[place] for _, row in head if len(row) > max(place, 1)]
        return index > 0 and widths[index - 1] >= widths[index] and column.count(cells[place]) > 1

    # Under rows of data, a cell that says just "post" is a post, and they are no title.
    naming = [
        index
        for index, (_, cells) in enumerate(head)
        if key.candidates(cells)
        and not is_data(index)
        and (
            index <= 2 or max(widths[:index]) < widths[index] or (index <= 8 and below_a_gap(index))
        )
    ]
    if not naming:
        usual = Counter(widths).most_common(1)[0][0]
        return next(index for index, width in enumerate(widths) if width >= usual)
    # A title such as "Tweets" names a column too, but is narrower or has a gap below it.
    best = naming[0]
    for index in naming[1:]:
        if widths[best] == 1 and (widths[index] > 1 or (index == best + 1 and below_a_gap(index))):
            best = index
    return best


def table_under(
    columns: list[str], grid: Iterator[NumberedCells], path: Path, problems: list[Problem]
) -> Table:
    width = len(columns)
    is_list = width == 1 and path.suffix.lower() == ".txt"

    def rows() -> Iterator[Row]:
        short, joined, widths = [], [], set()
        for number, cells in grid:
            if cells == columns and width > 1:
                continue  # The header again, where files were joined.
            if len(cells) > width and "".join(cells[width:]).strip():
                problems.append(Problem(number, f"{len(cells)} cells under {width} columns"))
                continue
            widths.add(len(cells))
            if len(cells) < width:
                short.append(number)
                cells += [""] * (width - len(cells))
            elif is_list and "\n" in cells[0]:
                joined.append(number)
            yield Row(number, dict(zip(columns, cells, strict=False)))
        # Some tools leave the last columns out of every row. A split post makes two short rows.
        if short and (len(widths) > 1 or len(short) <= 2):
            message = "%s: row %s has fewer cells than the header; see that no post is split there."
            log.warning(message, path.name, some(short))
        if joined:
            message = "%s: quotes make one post of several lines at row %s. %s"
            log.warning(message, path.name, some(joined), "If they are not, delete the heading.")

    return Table(path, columns, rows(), problems)


def delimited_rows(
    lines: Iterator[str], key: Role, delimiter: str | None, path: Path, problems: list[Problem]
) -> Iterator[NumberedCells]:
    """The filled rows, split by default where the header names the `key` and most rows fit it."""
    head = list(islice(lines, 200))
    tables = []
    for candidate in delimiter or DELIMITERS:
        rows: list[NumberedCells] = []
        with suppress(InputError):
            sample = (line[:_SAMPLED] for line in head)
            rows += islice(_split(sample, candidate, path, []), HEAD_ROWS)
        header = rows[header_index(rows, key)][1] if rows else []
        fitting = sum(1 < len(cells) <= len(header) for _, cells in rows)
        tables.append(((bool(key.candidates(header)), fitting, len(header)), candidate, header))
    _, chosen, header = max(tables, key=lambda table: table[0])
    # Only a header with a space after every delimiter shows that such spaces are no text.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if len(header) == 1:
        chosen = _NO_DELIMITER  # In a single column, a comma is part of the text.
    return unguarded(_split(chain(head, lines), chosen, path, problems, spaced=spaced), header)


def _split(
    lines: Iterable[str], delimiter: str, path: Path, problems: list[Problem], spaced: bool = False
) -> Iterator[NumberedCells]:
    """Rows as `csv` reads them. TSV and a single column need no quotes, so theirs may be text."""
    row_lines: list[str] = []
    recorded = (row_lines.append(line) or line for line in lines)
    reader = csv.reader(recorded, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    while True:
        number = reader.line_num + 1
        row_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is not None and not (delimiter == "\t" and _are_rows(row_lines, len(cells))):
            if is_filled(cells):
                yield number, cells
        elif delimiter in ("\t", _NO_DELIMITER):
            rows = enumerate((line.rstrip("\r\n").split(delimiter) for line in row_lines), number)
            yield from (row for row in rows if is_filled(row[1]))
        elif len(row_lines) == 1:
            problems.append(Problem(number, "a stray quote"))
        else:
            raise InputError(
                f"A quote in line {number} of {path.name} is never closed, so the rows after it "
                "cannot be told apart: close it, or delete it."
            )


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether what reads as one row is several, as in a TSV file that gives quotes no meaning."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)


def workbook_rows(content: Content, key: Role) -> tuple[Iterator[NumberedCells], list[str]]:
    """The filled rows of the chosen sheet, of the first with the `key` column, or of the first.

    With them come the names of the filled sheets, unless one was chosen.
    """
    every, sheet = dict(_sheets(content)), content.options.sheet
    if sheet is not None:
        by_number = {str(number): name for number, name in enumerate(every, start=1)}
        name = (by_number | {plain(name): name for name in every}).get(plain(sheet))
        if name is None:
            raise InputError(f"{content.path.name} has no sheet {sheet!r}: {suggest(sheet, every)}")
        return iter(every.get(sheet, every[name])), []
    sheets = {name: rows for name, rows in every.items() if rows}
    fitting = [
        name
        for name, rows in sheets.items()
        if key.candidates(rows[header_index(rows[:HEAD_ROWS], key)][1])
    ]
    if len(fitting) > 1:
        log.warning(
            "%s: only the sheet %r is read, and not %s. Choose with --sheet where the "
            "command has it, or save a sheet as a file of its own.",
            content.path.name,
            fitting[0],
            some(map(repr, fitting[1:])),
        )
    return iter(sheets[fitting[0]] if fitting else next(iter(sheets.values()), [])), [*sheets]


def _sheets(content: Content) -> Iterator[tuple[str, list[NumberedCells]]]:
    for name, grid in _read_in_subprocess(content).items():
        rows = ((number, list(map(cell_text, values))) for number, values in grid)
        yield name, [(number, cells) for number, cells in rows if is_filled(cells)]


def _read_in_subprocess(content: Content) -> dict[str, list[tuple[int, list[Any]]]]:
    room = 2 * room_for(len(content.data))  # calamine holds each cell, and Python a copy.
    command = [sys.executable, "-P", Path(__file__).with_name("sheets.py"), str(room)]
    done = subprocess.run(command, input=content.data, capture_output=True, check=False)
    if re.search(rb"MemoryError|memory allocation|Cell limit", done.stderr):
        raise InputError(
            f"{content.path.name} takes too much memory to open: look for a cell far from the "
            "table or a long text in many rows, or save the table as CSV."
        )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("Error: ")[2][-200:]
        raise InputError(
            f"{content.path.name} is not a workbook that opens ({cause}): "
            "save it again as .xlsx with no password, or unpack it if it is an archive."
        )
    return pickle.loads(done.stdout)
