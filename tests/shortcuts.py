"""Work that a user's command does once, and that the tests would repeat thousands of times."""

import sqlite3

from python_calamine import CalamineError

from saring.core.tables import sheets
from saring.core.tables.grids import _read_in_subprocess


class UnsyncedConnection(sqlite3.Connection):
    """A connection whose commits do not wait for the disk. They still outlive a killed process."""

    def execute(self, statement, *values):
        if statement == "BEGIN IMMEDIATE":
            super().execute("PRAGMA synchronous = OFF")
        return super().execute(statement, *values)


def read_workbook_in_process(content):
    """Only a workbook that does not open gets its child process, which words the refusal."""
    try:
        return sheets.filled_rows(content.data)
    except CalamineError:
        return _read_in_subprocess(content)
