"""Where posts have gone outside the project, so that erasing one can say where else to look."""

from typing import Literal

from .project import Project
from .store import now


def record_copy(
    project: Project,
    kind: Literal["backup", "export", "hub"],
    place: str,
    version: str | None = None,
) -> None:
    with project.write() as db:
        db.execute("INSERT INTO copies VALUES (?, ?, ?, ?)", (kind, place, version, now()))
