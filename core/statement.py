"""statement.xlsx, which asks for the parts of a data statement that Saring cannot know."""

import io
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from ..guidelines import STATEMENT
from .errors import InputError, suggest
from .files import aside
from .tables import Role, plain, read_table

_TOPIC, _ANSWER = Role("topic", "topic"), Role("answer", "answer")


def topic_named(typed: str) -> str | None:
    return {plain(topic): topic for topic in STATEMENT}.get(plain(typed))


def write_statement(path: Path, answers: Mapping[str, str] | None = None) -> None:
    with aside(path) as draft:
        draft.write_bytes(_workbook(answers) if answers else _blank())


def read_statement(path: Path) -> dict[str, str]:
    """The answers by topic, with a line for each paragraph. An empty cell is no answer."""
    if not path.is_file() or (content := path.read_bytes()) == _blank():
        return {}
    return {**_answers(path, content)}


# The researcher's page asks on every visit, and a workbook takes a process to read.
@lru_cache(1)
def _answers(path: Path, _content: bytes) -> dict[str, str]:
    table = read_table(path, _TOPIC, keep_line_ends=True)
    topics, answers = table.find(_TOPIC), table.find(_ANSWER)
    if not (topics and answers):
        raise InputError(
            f"{path.name} has lost its heading `topic` or `answer`: put that back, or move the "
            "file away and run `saring corpus statement` for a new one."
        )
    paragraphs: dict[str, list[str]] = {topic: [] for topic in STATEMENT}
    for number, cells in table.all_rows():
        if not cells[answers].strip():
            continue
        if (topic := topic_named(cells[topics])) is None:
            raise InputError(
                f"Row {number} of {path.name} has an answer under no known topic: "
                + suggest(cells[topics], STATEMENT)
            )
        lines = cells[answers].replace(STATEMENT[topic], "").splitlines()
        paragraphs[topic] += (" ".join(line.split()) for line in lines if line.strip())
    return {topic: "\n".join(lines) for topic, lines in paragraphs.items() if lines}


@cache
def _blank() -> bytes:
    return _workbook({})


def _workbook(answers: Mapping[str, str]) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        sheet, wrapped = book.add_worksheet("data statement"), {"text_wrap": True, "valign": "top"}
        bold, asked = book.add_format(wrapped | {"bold": True}), book.add_format(wrapped)
        # As text, or Excel takes an answer that starts with a hyphen for a formula.
        typed = book.add_format(wrapped | {"num_format": "@", "bg_color": "#FFF9E5", "border": 4})
        for column, width in enumerate((22, 50, 90)):
            sheet.set_column(column, column, width)
        sheet.write_row(0, 0, ["topic", "question", "answer"], bold)
        sheet.freeze_panes(1, 0)
        for row, (topic, question) in enumerate(STATEMENT.items(), start=1):
            sheet.set_row(row, 64)
            sheet.write_string(row, 0, topic, bold)
            sheet.write_string(row, 1, question, asked)
            sheet.write_string(row, 2, answers.get(topic, ""), typed)
    return buffer.getvalue()
