"""Writing a table in the format that its file's ending names."""

import csv
import json
import logging
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from ..errors import InputError, some
from ..files import aside, scratch_for
from .table import NumberedCells

log = logging.getLogger("saring")

Record = Mapping[str, Any]
EXCEL_ROWS = 1_048_575
EXCEL_CELL_CHARACTERS = 32_767
# Escaped in JSON lines, because many readers take these for line ends.
_SEPARATORS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GUARD = re.compile(f"^'(?={_FORMULA.pattern})")
# The columns that mark Saring's exports of posts, releases, votes and predictions.
_EXPORTED = re.compile(
    "malay_score|votes,decided_by|superseded,discarded|probabilities,probability_"
    "|true_label,label,probabilities"
)


def check_format(path: Path) -> None:
    """Refuse, before any work is done, a file that `write_table` could not write."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Saring cannot write {path.name}: end it in one of {some(_WRITERS, 9)}.")


def check_output(path: Path, *sources: Path | None) -> None:
    """As `check_format`, for a table that is made from `sources` and must not replace one."""
    check_format(path)
    if path.exists():
        for source in sources:
            if source and source.exists() and path.samefile(source):
                raise InputError(
                    f"The output would replace {source.name} itself: name another file."
                )
        log.warning("Replacing %s.", path)


def fits_excel(text: str) -> bool:
    """Whether a cell holds `text` whole. Excel counts UTF-16 units, of which an emoji has two."""
    return len(text.encode("utf-16-le", "surrogatepass")) <= 2 * EXCEL_CELL_CHARACTERS


def check_fits(path: Path, number: int, cells: Iterable[Any]) -> None:
    """Refuse a row that is too long, or too far down, if `path` is a workbook."""
    if path.suffix.lower() == ".xlsx" and (
        number > EXCEL_ROWS or not all(fits_excel(str(cell)) for cell in cells)
    ):
        raise InputError(
            f"Row {number:,} does not fit in a workbook, which holds {EXCEL_ROWS:,} rows and "
            f"{EXCEL_CELL_CHARACTERS:,} characters in a cell (an emoji counts as two): "
            "write a .csv."
        )


def write_table(path: Path, columns: Sequence[str], records: Iterable[Record]) -> int:
    """Write `records` and return their number. In a spreadsheet, lists and dicts become JSON."""
    check_format(path)
    counter = count()
    rows = ([row[column] for column in columns] for row, _ in zip(records, counter, strict=False))
    with aside(path) as draft:
        _WRITERS[path.suffix.lower()](draft, columns, rows)
    return next(counter)


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _guard(cell: str) -> str:
    """The cell with the apostrophe that keeps a spreadsheet from running it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(rows: Iterator[NumberedCells], header: list[str]) -> Iterator[NumberedCells]:
    """The rows without those apostrophes, if the header is that of one of Saring's exports."""
    if not _EXPORTED.search(",".join(header)):
        return rows
    return ((number, [_GUARD.sub("", cell) for cell in cells]) for number, cells in rows)


def _csv(path: Path, columns: Sequence[str], rows: Iterator[list[Any]]) -> None:
    # Excel needs the byte-order mark to show emoji.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(_guard, columns))
        for row in rows:
            writer.writerow(_guard(cell) if isinstance(cell, str) else _flat(cell) for cell in row)


def _jsonl(path: Path, columns: Sequence[str], rows: Iterator[list[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json_line(dict(zip(columns, row, strict=True))) for row in rows)


def json_line(record: Record) -> str:
    line = json.dumps(record, ensure_ascii=False)
    return (line if line.isascii() else line.translate(_SEPARATORS)) + "\n"


def _xlsx(path: Path, columns: Sequence[str], rows: Iterator[list[Any]]) -> None:
    import xlsxwriter

    with (
        scratch_for(path) as scratch,
        xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for place, column in enumerate(columns):
            sheet.set_column(place, place, 80 if column == "text" else 16)
        for number, row in enumerate(chain([columns], rows)):
            cells = [*map(_flat, row)]
            check_fits(path, number, cells)
            for place, cell in enumerate(cells):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(number, place, cell)


def _parquet(path: Path, columns: Sequence[str], rows: Iterator[list[Any]]) -> None:
    import pyarrow
    import pyarrow.ipc
    import pyarrow.parquet

    # A column's type is known only at the end, so the parts wait on disk.
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        schemas = [pyarrow.schema({column: pyarrow.null() for column in columns})]
        while batch := list(islice(rows, 16_384)):
            part = pyarrow.table(list(zip(*batch, strict=True)), names=columns)
            schemas.append(part.schema)
            with pyarrow.ipc.new_stream(spool, part.schema) as stream:
                stream.write_table(part)
        spool.seek(0)
        schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for _ in schemas[1:]:
                writer.write_table(pyarrow.ipc.open_stream(spool).read_all().cast(schema))


_WRITERS = {".csv": _csv, ".tsv": _csv, ".jsonl": _jsonl, ".xlsx": _xlsx, ".parquet": _parquet}
