"""Any file, pipe or DataFrame that holds a table, read as rows of text."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .content import (
    Content,
    TableOptions,
    TableSource,
    checked_lines,
    has_broken_character,
    lines_of,
    open_content,
    open_zstd,
    text_of,
    unpacker_of,
)
from .grids import DELIMITERS, HEAD_ROWS, delimited_rows, header_index, table_under, workbook_rows
from .limits import MAX_POST_CHARACTERS, ROW_BYTES, check_size, room_for
from .records import is_json_lines, json_table, records_by_line
from .table import TEXT, NumberedCells, Problem, Role, Row, Table, column_names, row_of

log = logging.getLogger("saring")

_TABLE_ENDINGS = {".csv", ".tsv", ".tab", ".xls", ".xlsx", ".json", ".jsonl", ".ndjson", ".js"}
_PIPE = Path("standard input")
_START = 1 << 22  # A stream's format and encoding are judged on this many bytes.
_PATIENCE = 100  # Records in which to find the text, before a pipe is given up.


def read_table(
    source: TableSource | Content,
    key: Role = TEXT,
    *,
    columns: list[str] | None = None,
    keep_line_ends: bool = False,
) -> Table:
    """Open a CSV, TSV, workbook, JSON or Parquet file, compressed or not, or a DataFrame.

    The header is the row that names the `key` column; `columns` stands in for it in a file that
    has none. A JSON list of strings, or a .txt file without that header, is one text column.
    """
    content = source if isinstance(source, Content) else open_content(source)
    path, options, problems = content.path, content.options, list[Problem]()
    if options.sheet is not None and content.kind != "workbook":
        raise InputError(f"{path.name} is no workbook: leave out --sheet.")
    sheets: list[str] = []
    match content.kind:
        case "parquet":
            return _parquet_table(content)
        case "json":
            return json_table(content, key)
        case "workbook":
            grid, sheets = workbook_rows(content, key)
        case "text":
            if columns is None and _is_plain_text(content, key):
                return _table_of_lines(path, content.lines())
            lines = content.lines("" if keep_line_ends else None)
            grid = delimited_rows(lines, key, options.delimiter, path, problems)
    if columns is None:
        if not (head := list(islice(grid, HEAD_ROWS))):
            raise InputError(f"{path.name} has no rows: check what was saved.")
        start = header_index(head, key)
        columns, grid = column_names(head[start][1]), chain(head[start + 1 :], grid)
    return replace(table_under(columns, grid, path, problems), sheets=sheets)


def open_stream(source: TableSource, options: TableOptions | None = None) -> Content:
    """As `open_content`, but only a workbook or a JSON document is held whole."""
    content = open_content(source, options, _START)
    whole = content.kind == "workbook" or (content.kind == "json" and not is_json_lines(content))
    return open_content(source, options) if whole else content


def open_dump(source: TableSource, options: TableOptions | None = None) -> Content:
    """As `open_content`, but JSON lines in Zstandard are streamed, and may have any length."""
    packed = isinstance(source, str | Path) and unpacker_of(Path(source)) is open_zstd
    if packed and (content := open_stream(source, options)).kind == "json":
        return content
    return open_content(source, options)


def without_broken_rows(table: Table, key: Role) -> Table:
    """A stream's table, in which a broken character or too long a text costs only its row."""
    column, problems = table.first(key), table.problems

    def rows() -> Iterator[Row]:
        for row in table.rows:
            if any(map(has_broken_character, row.cells.values())):
                problems.append(Problem(row.number, "a broken character"))
            elif column and len(row.cells[column]) > MAX_POST_CHARACTERS:
                problems.append(Problem(row.number, f"over {MAX_POST_CHARACTERS:,} characters"))
            else:
                yield row

    return replace(table, rows=rows())


def is_named_table(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in _TABLE_ENDINGS


def _is_plain_text(content: Content, key: Role) -> bool:
    """Whether this is a post a line. Only the ending tells that from a table with odd names."""
    if key.word != TEXT.word or is_named_table(content.path) or content.options.delimiter:
        return False
    head: list[NumberedCells] = []
    with suppress(InputError):
        head += islice(delimited_rows(content.lines(), key, None, content.path, []), HEAD_ROWS)
    start = header_index(head, key) if head else 0
    if not head or not key.candidates(head[start][1]):
        return key.chosen in (None, "text")
    # A post can be the word "tweet", or begin "Komen, ...". A header has a table under it.
    (number, header), below = head[start], head[start + 1 :]
    titled = start > 0 and number > head[start - 1][0] + 1
    if len(header) == 1:
        return start > 0 and not (titled and start == 1 and below)
    fitting = sum(len(cells) == len(header) for _, cells in below)
    return 3 * fitting < 2 * len(below) or not (start == 0 or titled or fitting >= 3)


def _table_of_lines(path: Path, lines: Iterable[str]) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            if line.startswith('{"'):
                raise InputError(
                    f"Line {number} of {path.name} is JSON, but the first is not: delete the "
                    "lines that are no whole records."
                )
            if line.strip():
                yield Row(number, {"text": line.rstrip("\n")})

    return Table(path, ["text"], rows())


def _parquet_table(content: Content) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(content.open())
        packed = content.path.stat().st_size if content.stream else len(content.data)
        stored = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
        # The better it is compressed, the longer a single cell may be.
        batch_size = 1 + min(256, 256 * packed // (1 + stored))
        # Parquet holds a repeated text once, so only unpacking tells the size. It finds damage too.
        size, room = ROW_BYTES * file.metadata.num_rows, room_for(packed)
        check_size(stored, content.path, room)
        for batch in file.iter_batches(batch_size):
            for cells in batch.columns:
                coded = pyarrow.types.is_dictionary(cells.type)
                size += (cells.dictionary_decode() if coded else cells).nbytes
            check_size(size, content.path, room)
            batch.validate(full=True)
        columns = file.schema_arrow.names
    except (MemoryError, pyarrow.ArrowCapacityError):
        raise InputError(f"{content.path.name} has a cell of gigabytes: delete it.") from None
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError):
        raise InputError(f"{content.path.name} is damaged Parquet: copy it again.") from None
    records = (record for batch in file.iter_batches(batch_size) for record in batch.to_pylist())
    rows = (row_of(number, record, columns) for number, record in enumerate(records, start=1))
    return Table(content.path, columns, rows)


def read_pipe(source: BinaryIO, key: Role, options: TableOptions) -> Table:
    """A pipe as a table. It may be live, so its first line alone decides what it holds."""
    rest, blank, problems = lines_of(text_of(source, options.encoding or "utf-8")), [], []
    while (first := next(rest, "")).isspace():
        blank.append(first)
    if re.match(r'PK\x03\x04|\x1f|.*\0|\[\s*([{"]|$)', first):
        raise InputError(
            "Standard input takes UTF-8 lines: a post on each, JSON lines, CSV or TSV. "
            "Name any other kind of file by its path."
        )
    lines = checked_lines(chain(blank, [first], rest), _PIPE)
    if re.match(r'\s*\{\s*"', first):
        return _piped_records(lines, key)
    named = key.candidates(re.split(f"[{DELIMITERS}]", first)) or key.chosen not in (None, "text")
    if named or options.delimiter:
        grid = delimited_rows(lines, key, options.delimiter, _PIPE, problems)
        return table_under(column_names(next(grid, (0, []))[1]), grid, _PIPE, problems)
    if re.fullmatch(rf'[\w"]+([{DELIMITERS}][\w"]+)+\s*', first):
        log.warning("Each line is taken as a post: if the first is a header, give %s.", key.flag)
    return _table_of_lines(_PIPE, lines)


def _piped_records(lines: Iterator[str], key: Role) -> Table:
    """The columns are the keys of the first record that has the `key`."""
    problems: list[Problem] = []
    records = records_by_line(lines, problems)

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
