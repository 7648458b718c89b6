"""Any file that holds a table, read as rows of text."""

import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .columns import TEXT, Role
from .content import Content, check_size, open_content
from .delimited import delimited_rows
from .header import HEAD_ROWS, NumberedCells, column_names, header_index
from .records import json_records, whole_characters
from .table import Problem, Row, Table
from .workbook import cell_text, workbook_rows


def read_table(
    source: Path | Content, key: Role = TEXT, *, columns: list[str] | None = None
) -> Table:
    """Open a CSV, TSV, workbook, JSON or Parquet file, gzipped or not.

    The header is the row that names the `key` column; `columns` stands in for it in a file that
    has none. A JSON list of strings, or a .txt file without that header, is one text column.
    """
    content = source if isinstance(source, Content) else open_content(source)
    problems: list[Problem] = []
    match content.kind:
        case "parquet":
            return _parquet(content)
        case "json":
            return _json(content, problems)
        case "workbook":
            grid = workbook_rows(content, key)
        case "text":
            grid = delimited_rows(content.lines(), key, problems)
    head = list(islice(grid, HEAD_ROWS))
    if columns is None:
        start = header_index(head, key) if head else 0
        if _is_plain_text(content, key, head[start:]):
            return _lines(content)
        if not head:
            raise InputError(f"{content.path.name} has no rows: check what was saved.")
        columns, head = column_names(head[start][1]), head[start + 1 :]
    return Table(content.path, columns, _rows(chain(head, grid), columns, problems), problems)


def _rows(
    grid: Iterator[NumberedCells], columns: list[str], problems: list[Problem]
) -> Iterator[Row]:
    width = len(columns)
    for number, cells in grid:
        if len(cells) > width and "".join(cells[width:]).strip():
            problems.append(Problem(number, f"{len(cells)} cells under {width} columns"))
        else:
            cells += [""] * (width - len(cells))
            yield Row(number, dict(zip(columns, cells, strict=False)))


def _is_plain_text(content: Content, key: Role, from_header: list[NumberedCells]) -> bool:
    """Whether this is a post a line. Only the ending tells that from a table with odd names."""
    endings = [ending.lower() for ending in content.path.suffixes if ending.lower() != ".gz"]
    if content.kind != "text" or key.word != TEXT.word or endings[-1:] in ([".csv"], [".tsv"]):
        return False
    if key.chosen or not from_header:
        return not key.chosen
    number, header = from_header[0]
    # Far down a list of posts, a line that says just "tweet" is a post.
    return not key.candidates(header) or number > 6


def _lines(content: Content) -> Table:
    lines = enumerate((line.rstrip("\r\n") for line in content.lines()), start=1)
    rows = (Row(number, {"text": line}) for number, line in lines if line.strip())
    return Table(content.path, ["text"], rows)


def _json(content: Content, problems: list[Problem]) -> Table:
    def objects(found: list[Problem]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in json_records(content, found):
            if isinstance(record, str | dict):
                yield number, {"text": record} if isinstance(record, str) else record
            else:
                found.append(Problem(number, "neither an object nor a text"))

    # A first pass for the keys, since any record may bring a new one.
    columns = list(dict.fromkeys(name for _, record in objects([]) for name in record))
    if not columns:
        raise InputError(f"{content.path.name} has no JSON records: check what was saved.")
    rows = (_row(number, record, columns) for number, record in objects(problems))
    return Table(content.path, columns, rows, problems)


def _parquet(content: Content) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content.data))
    except (pyarrow.ArrowException, OSError):
        raise InputError(f"{content.path.name} is damaged Parquet: copy it again.") from None
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_size(sum(group.total_byte_size for group in groups), content.path)
    columns = file.schema_arrow.names
    records = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(8192))
    rows = (_row(number, record, columns) for number, record in enumerate(records, start=1))
    return Table(content.path, columns, rows)


def _row(number: int, record: dict[str, Any], columns: list[str]) -> Row:
    return Row(number, {column: _text(record.get(column)) for column in columns})


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return whole_characters(cell_text(value))
