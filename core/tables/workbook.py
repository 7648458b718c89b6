"""Excel and LibreOffice workbooks."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date

from python_calamine import CalamineError, CalamineWorkbook

from ..errors import InputError, some
from .columns import Role
from .content import Content, check_size
from .header import HEAD_ROWS, NumberedCells, header_index, is_filled

log = logging.getLogger("saring")

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 50_000_000
# Cells that hold something, far to the right or far down. Cells that are only formatted end in />.
_FAR_COLUMN = re.compile(rb'r="([A-Z]{2,3})\d+"[^<>/]*>')
_FAR_ROW = re.compile(rb'r="[A-Z]+(\d{4,9})"[^<>/]*>')


def workbook_rows(content: Content, key: Role) -> Iterator[NumberedCells]:
    """The filled rows of the first sheet that has the `key` column, or else of the first sheet."""
    try:
        _check_unpacked(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        sheets = {name: rows for name in book.sheet_names if (rows := _rows(book, name))}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{content.path.name} is not a workbook that opens ({error}): "
            "save it again as .xlsx with no password, or unpack it if it is an archive."
        ) from None
    fitting = [
        name
        for name, rows in sheets.items()
        if key.candidates(rows[header_index(rows[:HEAD_ROWS], key)][1])
    ]
    if len(fitting) > 1:
        log.warning(
            "%s: only the sheet %r is read; save %s as files of their own to read them too.",
            content.path.name,
            fitting[0],
            some(map(repr, fitting[1:])),
        )
    return iter(sheets[fitting[0]] if fitting else next(iter(sheets.values()), []))


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # Past 15 digits a number is rounded, and the exponent lets its reader see so.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None or value != value else str(value)


def _rows(book: CalamineWorkbook, name: str) -> list[NumberedCells]:
    grid = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    used = ((n, values) for n, values in enumerate(grid, 1) if values.count("") < len(values))
    rows = ((number, list(map(cell_text, values))) for number, values in used)
    return [(number, cells) for number, cells in rows if is_filled(cells)]


def _check_unpacked(content: Content) -> None:
    if not content.data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        parts = archive.infolist()
        check_size(sum(part.file_size for part in parts), content.path, MAX_UNPACKED_BYTES)
        # A sheet is loaded as a full grid, out to its farthest cell.
        for part in (part for part in parts if "worksheets/" in part.filename):
            width, height = 26, 1000
            with archive.open(part) as file:
                while xml := file.read(1 << 22):
                    width = max([width, *map(_column_number, set(_FAR_COLUMN.findall(xml)))])
                    height = max([height, *map(int, _FAR_ROW.findall(xml))])
            if width * height > MAX_CELLS:
                raise InputError(
                    f"{content.path.name} reaches over {height:,} rows and {width:,} columns, "
                    f"past the limit of {MAX_CELLS:,} cells: copy the table to a new workbook."
                )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
