"""What a project's people have answered for the data statement on its cards."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..core import InputError, Project, Tabular
from ..core.errors import suggest
from ..core.statement import read_statement, topic_named, write_statement
from ..guidelines import STATEMENT

log = logging.getLogger("saring")

_LONGEST_ANSWER = 30_000  # A cell holds little more.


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


def answer_statement(
    project: Project, topic: str, answer: str = "", *, clear: bool = False
) -> DataStatement:
    """Replace the answer on one topic, or `clear` it. statement.xlsx is written anew."""
    if (known := topic_named(topic)) is None:
        raise InputError(f"The statement has no topic {topic!r}: {suggest(topic, STATEMENT)}")
    if not (clear or answer.strip()):
        raise InputError(f"The answer on {known} is empty: write one, or remove it with --clear.")
    if len(answer) > _LONGEST_ANSWER:
        raise InputError(f"The answer is over {_LONGEST_ANSWER:,} characters: shorten it.")
    with project.alone():
        changed = {known: "" if clear else answer.replace("\r\n", "\n")}
        write_statement(project.statement, read_statement(project.statement) | changed)
    return data_statement(project)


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
