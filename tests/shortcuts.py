"""Work that a user's command does once, and that the tests would repeat thousands of times."""

import sqlite3
from functools import cache

from python_calamine import CalamineError

from saring.core.reports import new_plot, plot_file
from saring.core.tables import sheets
from saring.core.tables.grids import _read_in_subprocess


class UnsyncedConnection(sqlite3.Connection):
    """A connection whose commits do not wait for the disk. They still outlive a killed process."""

    def execute(self, statement, *values):
        if statement == "BEGIN IMMEDIATE":
            super().execute("PRAGMA synchronous = OFF")
        return super().execute(statement, *values)


@cache
def empty_plot():
    return plot_file(new_plot(), "png")


def write_empty_plot(_axes, folder, name):
    """In place of a release's own. tests/corpus/releases/test_tables.py draws those."""
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.png").write_bytes(empty_plot())


def read_workbook_in_process(content):
    """Only a workbook that does not open gets its child process, which words the refusal."""
    try:
        return sheets.filled_rows(content.data)
    except CalamineError:
        return _read_in_subprocess(content)
