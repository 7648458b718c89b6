"""Any file that holds a table, read as rows of text."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from .columns import TEXT, Role
from .content import Content, check_width, open_content
from .delimited import delimited_rows
from .header import HEAD_ROWS, NumberedCells, column_names, header_index
from .structured import json_table, parquet_table
from .table import Problem, Row, Table
from .workbook import workbook_rows

_TABLE_ENDINGS = {".csv", ".tsv", ".tab", ".xls", ".xlsx", ".json", ".jsonl", ".ndjson", ".js"}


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
            return parquet_table(content)
        case "json":
            return json_table(content, key, problems)
        case "workbook":
            grid = workbook_rows(content, key)
        case "text":
            grid = delimited_rows(content.lines(), key, problems)
    head = list(islice(grid, HEAD_ROWS))
    if columns is None:
        start = header_index(head, key) if head else 0
        if _is_plain_text(content, key, head, start):
            return _lines(content)
        if not head:
            raise InputError(f"{content.path.name} has no rows: check what was saved.")
        columns, head = column_names(head[start][1]), head[start + 1 :]
        check_width(columns, content)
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


def _is_plain_text(content: Content, key: Role, head: list[NumberedCells], start: int) -> bool:
    """Whether this is a post a line. Only the ending tells that from a table with odd names."""
    ending = Path(content.path.name.lower().removesuffix(".gz")).suffix
    if content.kind != "text" or key.word != TEXT.word or ending in _TABLE_ENDINGS:
        return False
    if not head or not key.candidates(head[start][1]):
        return key.chosen in (None, "text")
    # A post can be the word "tweet", or begin "Komen, ...". A header has a table under it.
    (number, header), below = head[start], head[start + 1 :]
    if len(header) == 1:
        titled = start == 1 and number > head[0][0] + 1 and bool(below)
        return start > 0 and not titled
    return 2 * sum(len(cells) > 1 for _, cells in below) < len(below)


def _lines(content: Content) -> Table:
    lines = enumerate((line.rstrip("\n") for line in content.lines()), start=1)
    rows = (Row(number, {"text": line}) for number, line in lines if line.strip())
    return Table(content.path, ["text"], rows)
