"""JSON and Parquet as tables. Their columns have names, so there is no header to find."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..errors import InputError, some
from .columns import Role
from .content import Content, check_size, check_width
from .records import json_records, too_deep, whole_characters
from .table import Problem, Row, Table
from .workbook import cell_text


def json_table(content: Content, key: Role, problems: list[Problem]) -> Table:
    opening = list(islice(json_records(content, []), 2))
    inner = _table_within(opening[0][1], key) if len(opening) == 1 else None

    def objects(found: list[Problem]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in enumerate(inner, 1) if inner else json_records(content, found):
            if isinstance(record, str | dict):
                yield number, {"text": record} if isinstance(record, str) else record
            else:
                found.append(Problem(number, "neither an object nor a text"))

    def rows() -> Iterator[Row]:
        try:
            yield from (row_of(number, record, columns) for number, record in objects(problems))
        except RecursionError:
            raise too_deep(content) from None

    # A first pass for the keys, since any record may bring a new one.
    passed_over: list[Problem] = []
    columns = list(dict.fromkeys(name for _, record in objects(passed_over) for name in record))
    if not columns:
        seen = f", only {some(passed_over, 3)}" if passed_over else ""
        raise InputError(f"{content.path.name} has no JSON records{seen}: check what was saved.")
    check_width(columns, content)
    return Table(content.path, columns, rows(), problems)


def _table_within(record: object, key: Role) -> list[Any] | None:
    """The rows of a file that is one object: `{"posts": [...]}`, or columns as pandas has them."""
    if not isinstance(record, dict):
        return None
    named = key.candidates(list(record))
    if any(not isinstance(record[name], list | dict) for name in named):
        return None
    listed = [
        value
        for value in record.values()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(listed) == 1 or not named:
        return listed[0] if len(listed) == 1 else None
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells
        for name, cells in record.items()
        if isinstance(cells, list | dict)
    }
    return [{name: cells.get(row) for name, cells in columns.items()} for row in columns[named[0]]]


def parquet_table(content: Content) -> Table:
    import pyarrow
    import pyarrow.parquet

    faults = (pyarrow.ArrowException, OSError, UnicodeDecodeError)
    damaged = InputError(f"{content.path.name} is damaged Parquet: copy it again.")
    try:
        file = pyarrow.parquet.ParquetFile(content.open())
    except faults:
        raise damaged from None
    sizes = [file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)]
    check_size(max(sizes, default=0) if content.stream else sum(sizes), content.path)
    columns = file.schema_arrow.names

    def rows() -> Iterator[Row]:
        try:
            records = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(8192))
            yield from (row_of(number, record, columns) for number, record in enumerate(records, 1))
        except faults:
            raise damaged from None

    return Table(content.path, columns, rows())


def row_of(number: int, record: dict[str, Any], columns: list[str]) -> Row:
    return Row(number, {column: _text(record.get(column)) for column in columns})


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode("utf-8", errors="replace")
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return whole_characters(cell_text(value))
