"""The project's SQLite database: transactions, the format version and migrations.

Each folder under migrations/ holds the scripts that lead to the format of its number. A released
folder never changes.
"""

import json
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from .errors import ProjectError, StorageError

Database = sqlite3.Connection
MIGRATIONS = Path(__file__).with_name("migrations")
WAIT_SECONDS = 30


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@contextmanager
def connect(path: Path | None, *, patient: bool = False) -> Generator[Database]:
    """A connection outside any transaction. Rows can be read by column name.

    Without a `path`, the database is a temporary one, of which even a kill leaves nothing.
    """
    if sqlite3.sqlite_version_info < (3, 35):  # the first with RETURNING
        raise ProjectError(
            f"Saring needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}: "
            "install Saring on a Python from python.org or conda-forge."
        )
    timeout = 3600 if patient else WAIT_SECONDS
    with (
        _explained(path.name if path else "A temporary database"),
        closing(sqlite3.connect(path or "", timeout=timeout, isolation_level=None)) as db,
    ):
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA foreign_keys = ON")
        # Ids and keys come in no order, so large work needs their indexes in memory.
        db.execute("PRAGMA cache_size = -128000")
        yield db


def lock(path: Path, *, shared: bool, busy: str) -> AbstractContextManager[object]:
    """Take a lock that many can share or one can hold alone, the same on every system.

    `path` becomes an empty database, so the lock can be had on a full disk too.
    """
    with _explained(path.name), ExitStack() as opened:
        db = opened.enter_context(closing(sqlite3.connect(path, timeout=WAIT_SECONDS)))
        try:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
            db.execute("SELECT * FROM sqlite_master")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise ProjectError(busy) from None
            raise
        return opened.pop_all()


@contextmanager
def _explained(name: str) -> Generator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").split("_")[0]
        if cause in _STORAGE_CURES:
            raise StorageError(f"{name} {_STORAGE_CURES[cause]}.") from None
        if cause not in _CURES:
            raise
        raise ProjectError(f"{name} {_CURES[cause]}.") from None


_STORAGE_CURES = {
    "FULL": "cannot grow because the disk is full: free some space and run this again",
    "READONLY": "cannot be written: check the permissions of the project's folder",
    "CANTOPEN": "cannot be opened: check the folder's permissions, and that the disk is not full",
    "IOERR": "cannot be read or written: check that the disk is attached and is not full",
}
_CURES = {
    "BUSY": "is in use by another command: run this one again when that has finished",
    "CORRUPT": "is damaged: bring back a backup with `saring restore`",
    "NOTADB": "is not a database: bring back a backup with `saring restore`",
}


@contextmanager
def transaction(path: Path, *, write: bool, patient: bool = False) -> Generator[Database]:
    """One consistent view of the database. A writer waits for the writer before it.

    The view has the newest format, also where `migrate` could not store that.
    """
    with connect(path, patient=patient) as db:
        if not write and _format_of(db) < _newest(MIGRATIONS):
            with connect(None) as copy:
                db.backup(copy)
                _upgrade(copy, MIGRATIONS)
                yield copy
            return
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        _upgrade(db, MIGRATIONS)
        yield db
        db.execute("COMMIT" if write else "ROLLBACK")


class _Answers:
    """The latest queries' rows, for as long as nobody changes the database."""

    _MOST = 64

    def __init__(self, watcher: Database) -> None:
        self._watcher, self._lock = watcher, Lock()
        self._version, self._rows = None, dict[str, list[Any]]()

    def to(self, db: Database, query: str, values: Sequence[object]) -> list[Any]:
        # `db` is reading, so no writer can commit between this look and the query.
        with self._lock:
            try:
                version = self._watcher.execute("PRAGMA data_version").fetchone()
            except sqlite3.OperationalError:  # A writer is waiting for `db`.
                version = None
            if version is None or version != self._version or len(self._rows) > self._MOST:
                self._version, self._rows = version, {}
            known = self._rows
        if (key := f"{query} {values}") not in known:
            known[key] = db.execute(query, values).fetchall()
        return known[key]


_watched: dict[Path, _Answers] = {}


@contextmanager
def remembering(path: Path) -> Generator[None]:
    """For a server: meanwhile, `remembered` asks each query once for each state of the database."""
    with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as watcher:
        _watched[path.resolve()] = _Answers(watcher)
        try:
            yield
        finally:
            _watched.pop(path.resolve(), None)


def remembered(db: Database, query: str, values: Sequence[object] = ()) -> list[Any]:
    """The rows of a query that goes through every post. They are shared: do not change them."""
    answers = _watched.get(Path(db.execute("PRAGMA database_list").fetchone()["file"]).resolve())
    # With a write-ahead log, a reader does not hold writers off.
    if (
        answers
        and not db.total_changes
        and db.execute("PRAGMA journal_mode").fetchone()[0] != "wal"
    ):
        return answers.to(db, query, values)
    return db.execute(query, values).fetchall()


def identity_of(db: Database) -> str:
    """What a project shares with its backups, and with no other project."""
    return db.execute("SELECT id FROM identity").fetchone()[0]


def secret_of(db: Database) -> bytes:
    return db.execute("SELECT key FROM secret").fetchone()[0]


def erasure_count(db: Database) -> int:
    return db.execute("SELECT count(*) FROM erasures").fetchone()[0]


def erased_and_revoked(db: Database) -> Iterator[tuple[str, str]]:
    return db.execute(
        "SELECT 'post', digest FROM forgotten"
        " UNION SELECT 'link', salt FROM web_links WHERE revoked_at NOT NULL"
    )


def migrate(path: Path, migrations: Path = MIGRATIONS, labels: Sequence[str] = ()) -> None:
    """Bring the database to the newest format, wholly or not at all.

    A script can read the project's `labels` as JSON from `labels()`, which is otherwise null.
    """
    newest = _newest(migrations)
    with connect(path) as db:
        if (stored := _format_of(db)) > newest:
            raise ProjectError(
                f"This project has format {stored} and this Saring reads up to {newest}: "
                "upgrade Saring."
            )
        if stored < newest:
            db.execute("BEGIN IMMEDIATE")
            _upgrade(db, migrations, labels)
            db.execute("COMMIT")


def _upgrade(db: Database, migrations: Path, labels: Sequence[str] = ()) -> None:
    db.create_function("labels", 0, lambda: json.dumps(labels) if labels else None)
    for version in range(_format_of(db) + 1, _newest(migrations) + 1):
        for script in sorted((migrations / str(version)).glob("*.sql")):
            for statement in _statements(script):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")


@cache
def _newest(migrations: Path) -> int:
    return max(int(folder.name) for folder in migrations.glob("[0-9]*"))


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
