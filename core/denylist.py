"""What no restore may bring back: erased posts, revoked links and withdrawn background.

A backup knows nothing of what came after it, so each project has a list in the user's data folder.
That also names the backups that it covers, and the versions that a restore's patch must not take.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from .files import user_home
from .store import Database, erased_and_revoked, identity_of


def update_denylist(db: Database) -> None:
    """Add all that `db` has erased or revoked."""
    add_entries(db, erased_and_revoked(db))


def add_entries(db: Database, entries: Iterable[tuple[str, str]]) -> None:
    """Add pairs of a kind and a word."""
    if new := {*map(" ".join, entries)} - _entries(db):
        path = _path(db)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Appended, because several copies of one project may write. A kill may have cut a line.
        with path.open("a", encoding="utf-8") as file:
            file.write("".join(f"\n{entry}" for entry in sorted(new)))
            file.flush()
            os.fsync(file.fileno())


def denied(db: Database, kind: str) -> set[str]:
    """The entries of one `kind`, such as post or link, from this project and every copy of it."""
    return {entry.split()[-1] for entry in _entries(db) if entry.startswith(f"{kind} ")}


def _entries(db: Database) -> set[str]:
    path = _path(db)
    return {*path.read_text(encoding="utf-8").splitlines()} if path.exists() else set()


def _path(db: Database) -> Path:
    identity = identity_of(db)
    return user_home() / "denylists" / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.txt"
