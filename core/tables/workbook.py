"""Excel and LibreOffice workbooks."""

import logging
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, some, suggest
from .columns import Role, plain
from .content import Content
from .header import HEAD_ROWS, NumberedCells, header_index, is_filled
from .limits import room_for
from .table import cell_text

log = logging.getLogger("saring")


def workbook_rows(content: Content, key: Role) -> Iterator[NumberedCells]:
    """The filled rows of the chosen sheet, of the first with the `key` column, or of the first."""
    every, sheet = dict(_sheets(content)), content.options.sheet
    if sheet is not None:
        by_number = {str(number): name for number, name in enumerate(every, start=1)}
        name = (by_number | {plain(name): name for name in every}).get(plain(sheet))
        if name is None:
            raise InputError(f"{content.path.name} has no sheet {sheet!r}: {suggest(sheet, every)}")
        return iter(every.get(sheet, every[name]))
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
    return iter(sheets[fitting[0]] if fitting else next(iter(sheets.values()), []))


def _sheets(content: Content) -> Iterator[tuple[str, list[NumberedCells]]]:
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
    for name, grid in pickle.loads(done.stdout).items():
        rows = ((number, list(map(cell_text, values))) for number, values in grid)
        yield name, [(number, cells) for number, cells in rows if is_filled(cells)]
