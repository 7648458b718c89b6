"""What a project's people have answered for the data statement on its cards."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..core import InputError, Project, Tabular
from ..core.statement import read_statement, write_statement
from ..guidelines import STATEMENT

log = logging.getLogger("saring")


@dataclass(frozen=True)
class DataStatement(Tabular):
    """The `answers` in a project's `file`, and the questions that are `unanswered`, by topic."""

    file: Path
    answers: dict[str, str]
    unanswered: dict[str, str]


def data_statement(project: Project) -> DataStatement:
    """Read the project's statement.xlsx. One that has none gets it, with the questions."""
    if not project.statement.exists():
        write_statement(project.statement)
    answers = read_statement(project.statement)
    unanswered = {topic: asked for topic, asked in STATEMENT.items() if topic not in answers}
    return DataStatement(project.statement, answers, unanswered)


def unanswered_topics(project: Project) -> list[str]:
    """The topics of statement.xlsx that have no answer: all, if it is missing or unreadable."""
    answers = {}
    # Excel may have the file locked.
    with suppress(OSError):
        try:
            answers = read_statement(project.statement)
        except InputError as error:
            log.warning("%s", error)
    return [topic for topic in STATEMENT if topic not in answers]
