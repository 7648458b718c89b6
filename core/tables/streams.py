"""Tables of any length, from a file or a pipe. A line that cannot be read costs only itself."""

import gzip
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError
from .columns import Role
from .content import (
    GZIP_FAULTS,
    Content,
    check_exists,
    damaged_gzip,
    has_stray_byte,
    kind_of,
    open_content,
    text_of,
)
from .delimited import DELIMITERS, delimited_rows
from .header import column_names
from .reader import read_table, rows_under, table_of_lines
from .records import has_a_record_a_line, records_by_line
from .structured import row_of
from .table import Problem, Row, Table

log = logging.getLogger("saring")

_PIPE = Path("standard input")
# The format and the encoding are judged on this many bytes.
_START = 1 << 22
# Records in which to find the text, before a pipe is given up.
_PATIENCE = 100


def stream_table(source: Path | BinaryIO, key: Role) -> Table:
    """As `read_table`, in constant memory. Only a workbook or a JSON list is still read whole."""
    table = read_table(_streamed(source), key) if isinstance(source, Path) else _piped(source, key)
    return replace(table, rows=_readable(table))


def _streamed(path: Path) -> Content:
    check_exists(path)
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    stream: Any = partial(gzip.open if packed else open, path, "rb")
    try:
        with stream() as file:
            start = file.read(_START)
            if packed:
                file.seek(0, 2)  # Finds damage now, and not hours into the work.
    except GZIP_FAULTS:
        raise damaged_gzip(path) from None
    kind = kind_of(start, path)
    if len(start) == _START and json.detect_encoding(start[:4]).startswith("utf-8"):
        start = start.rstrip(bytes(range(128, 256)))  # No half of a character.
    whole = kind == "workbook" or (
        kind == "json" and not has_a_record_a_line(Content(path, kind, start))
    )
    return open_content(path) if whole else Content(path, kind, start, stream)


def _piped(source: BinaryIO, key: Role) -> Table:
    """A pipe may be live, so its first line alone decides what it holds."""
    rest = text_of(source, "utf_8_sig")
    blank = 0
    while (first := rest.readline()).isspace():
        blank += 1
    if (
        "\0" in first
        or first.startswith(("PK\x03\x04", "\x1f"))
        or re.match(r'\[\s*([{"]|$)', first)
    ):
        raise InputError(
            "Standard input takes UTF-8 lines: a post on each, JSON lines, CSV or TSV. "
            "Name any other kind of file by its path."
        )
    lines = chain(["\n"] * blank, [first], rest)
    problems: list[Problem] = []
    # Whoever joins a live stream may get the tail of a record first.
    if re.match(r'\s*\{\s*"', first) or re.search(r'["\d\]}el]\}\s*$', first):
        return _json_lines(lines, key, problems)
    if key.candidates(re.split(f"[{DELIMITERS}]", first)) or key.chosen not in (None, "text"):
        grid = delimited_rows(lines, key, problems)
        columns = column_names(next(grid, (0, []))[1])
        return Table(_PIPE, columns, rows_under(columns, grid, problems, _PIPE), problems)
    if re.fullmatch(rf'[\w"]+([{DELIMITERS}][\w"]+)+\s*', first):
        log.warning("Each line is taken as a post: if the first is a header, give %s.", key.flag)
    return table_of_lines(_PIPE, lines)


def _json_lines(lines: Iterator[str], key: Role, problems: list[Problem]) -> Table:
    """The columns are the keys of the first record that has the `key`."""
    records = records_by_line(lines, problems, streamed=True)

    def usable(number: int, record: object) -> bool:
        if isinstance(record, dict) and key.candidates(list(record)):
            return True
        problems.append(Problem(number, f"no {key.word}"))
        return False

    for first in (pair for pair in islice(records, _PATIENCE) if usable(*pair)):
        columns, later = list(first[1]), (pair for pair in records if usable(*pair))
        rows = (row_of(number, record, columns) for number, record in chain([first], later))
        return Table(_PIPE, columns, rows, problems)
    raise InputError(
        f"No JSON line of standard input has a {key.word}: name its key with {key.flag}."
    )


def _readable(table: Table) -> Iterator[Row]:
    for row in table.rows:
        if any(map(has_stray_byte, row.cells.values())):
            table.problems.append(Problem(row.number, "a broken character"))
        else:
            yield row
