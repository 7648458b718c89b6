"""The project's SQLite database: transactions, the format version and migrations.

Each folder under migrations/ holds the scripts that lead to the format of its number. A released
folder never changes.
"""

import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from .errors import ProjectError

Database = sqlite3.Connection
MIGRATIONS = Path(__file__).with_name("migrations")
WAIT_SECONDS = 30


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@contextmanager
def connect(path: Path, *, patient: bool = False) -> Generator[Database]:
    """A connection outside any transaction. Rows can be read by column name."""
    try:
        timeout = 3600 if patient else WAIT_SECONDS
        with closing(sqlite3.connect(path, timeout=timeout, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA foreign_keys = ON")
            yield db
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").split("_")[0]
        if cause not in _CURES:
            raise
        raise ProjectError(f"{path.name} {_CURES[cause]}.") from None


_CURES = {
    "BUSY": "is in use by another command: run this one again when that has finished",
    "FULL": "cannot grow because the disk is full: free some space and run this again",
    "READONLY": "cannot be written: check the permissions of the project's folder",
    "CORRUPT": "is damaged: bring back a backup with `saring restore`",
    "NOTADB": "is not a database: bring back a backup with `saring restore`",
}


@contextmanager
def transaction(path: Path, *, write: bool, patient: bool = False) -> Generator[Database]:
    """One consistent view of the database. A writer waits for the writer before it."""
    with connect(path, patient=patient) as db:
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.execute("COMMIT" if write else "ROLLBACK")


def migrate(path: Path, migrations: Path = MIGRATIONS) -> None:
    """Bring the database to the newest format, wholly or not at all."""
    newest = max(int(folder.name) for folder in migrations.glob("[0-9]*"))
    with transaction(path, write=False) as db:
        found = _format_of(db)
    if found > newest:
        raise ProjectError(
            f"This project has format {found} and this Saring reads up to {newest}: upgrade Saring."
        )
    if found < newest:
        with transaction(path, write=True) as db:
            for version in range(_format_of(db) + 1, newest + 1):
                for script in sorted((migrations / str(version)).glob("*.sql")):
                    for statement in _statements(script):
                        db.execute(statement)
            db.execute(f"PRAGMA user_version = {newest}")


def _format_of(db: Database) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _statements(script: Path) -> Iterator[str]:
    # executescript() would commit the transaction that makes a migration all or nothing.
    pending = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
    yield pending
