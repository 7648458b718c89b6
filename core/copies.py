"""Where posts have gone outside the project, so that erasing one can say where else to look."""

import logging
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from .errors import ProjectError, StorageError
from .files import UNFINISHED, drafts_of, remove
from .project import PathLike, Project
from .store import now

log = logging.getLogger("saring")

Kind = Literal["backup", "export", "hub"]


def record_copy(
    project: Project, kind: Kind, place: PathLike, version: str | None = None
) -> int | None:
    """Note a copy, and give the note's number. A project that cannot be written only warns."""
    where = place if kind == "hub" else Path(place).resolve()
    if isinstance(where, Path) and where.parent.name.startswith(UNFINISHED):
        return None  # A command's own scratch file goes with its draft.
    try:
        with project.write() as db:
            row = (kind, str(where), version, now())
            return db.execute("INSERT INTO copies VALUES (?, ?, ?, ?)", row).lastrowid
    except StorageError:
        log.warning(
            "The project cannot be written, so `corpus forget` will not know of the copy %s.", where
        )
        return None


@contextmanager
def copying(
    project: Project, kind: Kind, path: Path, version: str | None = None
) -> Generator[None]:
    """For the block that writes `path`. It is noted first, so that no kill leaves it unknown."""
    with project.in_use():
        note = record_copy(project, kind, path, version)
        remove(*drafts_of(path))
        try:
            yield
        except Exception:
            if note:
                with suppress(ProjectError), project.write() as db:
                    db.execute("DELETE FROM copies WHERE rowid = ?", (note,))
            raise


def is_deposited(project: Project, version: str) -> bool:
    """Whether a release has been written as a package, or sent to the Hub."""
    query = "SELECT 1 FROM copies WHERE version = ? AND (kind = 'hub' OR place LIKE '%.zip')"
    with project.read() as db:
        return db.execute(query, (version,)).fetchone() is not None


def clear_unfinished_copies(project: Project, *kinds: Kind) -> None:
    """Delete what killed commands left of copies. No such copy may be under way."""
    with project.read() as db:
        copies = db.execute("SELECT DISTINCT kind, place FROM copies").fetchall()
    for place in (place for kind, place in copies if kind in kinds):
        try:
            remove(*drafts_of(Path(place)))
        except OSError as error:
            log.warning("A half-made %s may remain (%s).", place, error.strerror)
