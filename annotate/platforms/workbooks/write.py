"""Writing a person's workbook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....core.files import aside
from ....core.labels import SKIP
from ....core.questions import LABEL_QUESTION
from ...questions import Kinds, QuestionKind
from ...votes import Task
from ..base import Work, instructions
from .read import CONTEXT, SETTLED

if TYPE_CHECKING:
    from xlsxwriter import Workbook

_WIDTHS = {"key": 17, CONTEXT: 40, "text": 80, "their notes": 40, "label": 16, "note": 40}
_LONGEST_HINT = 255
_ABOUT_CONTEXT = f"""
# Konteks / Context

Lajur {CONTEXT} menunjukkan hantaran yang dibalas, atau tajuknya. Gunakannya untuk memahami
hantaran, tetapi nilai lajur text sahaja.

The {CONTEXT} column shows the post that is answered, or the title. Use it to understand the post,
but judge only the text column.
"""


def write_workbook(path: Path, work: Work, tasks: Sequence[Task]) -> None:
    from xlsxwriter import Workbook

    rows = _rows(work, tasks)
    with aside(path) as draft, Workbook(draft, {"in_memory": True}) as book:
        _posts_sheet(book, rows, work.kinds)
        _guideline_sheet(book, work.guideline + (_ABOUT_CONTEXT if CONTEXT in rows[0] else ""))
        choices = book.add_worksheet("labels")
        for column, kind in enumerate(work.kinds.values()):
            for number, choice in enumerate([*kind.choices, SKIP]):
                choices.write_string(number, column, choice)
        choices.hide()


def _rows(work: Work, tasks: Sequence[Task]) -> list[dict[str, str]]:
    with_context = any(map(work.context, tasks))
    rows = []
    for task in tasks:
        row = {"key": task.key} | ({CONTEXT: work.context(task)} if with_context else {})
        row["text"] = work.text(task)
        if task.role == "ruling":
            for name in work.kinds:
                column = "votes" if name == LABEL_QUESTION else f"{name} votes"
                row[column] = ", ".join(f"{answer} ×{n}" for answer, n in work.votes(name, task))
            row["their notes"] = "\n".join(work.notes(task))
        for name, kind in work.kinds.items():
            # An expert may leave this as it is: the votes have settled it.
            settled = "" if name in task.questions else SETTLED
            row |= dict.fromkeys(kind.columns, "") | {name: work.written(name, task) or settled}
        rows.append(row | {"note": task.note()})
    return rows


def _posts_sheet(book: "Workbook", rows: list[dict[str, str]], kinds: Kinds) -> None:
    sheet = book.add_worksheet("posts")
    heading = book.add_format({"bold": True, "bg_color": "#DDE3EC"})
    cell = {"text_wrap": True, "valign": "top", "num_format": "@", "bottom": 4}
    to_fill = book.add_format(cell | {"bg_color": "#FFF8E1"})
    formats = {column: to_fill for kind in kinds.values() for column in kind.columns} | {
        "key": book.add_format(cell | {"font_color": "#888888", "font_size": 9}),
        CONTEXT: book.add_format(
            cell | {"font_color": "#555555", "bg_color": "#F2F2F2", "italic": 1}
        ),
    }
    usual = book.add_format(cell)
    columns = list(rows[0])
    for place, column in enumerate(columns):
        sheet.set_column(place, place, _WIDTHS.get(column, 24))
        sheet.write_string(0, place, column, heading)
        for number, row in enumerate(rows, start=1):
            # Always a string cell, so that a post which starts with "=" is never run.
            write = sheet.write_string if row[column] else sheet.write_blank
            write(number, place, row[column], formats.get(column, usual))
    unasked = book.add_format({"bg_color": "#D9D9D9"})
    for number, kind in enumerate(kinds.values()):
        area = 1, columns.index(kind.columns[0]), len(rows), columns.index(kind.columns[-1])
        sheet.data_validation(*area, _drop_down(kind, number))
        if formula := _not_asked(kind, kinds, columns):
            sheet.conditional_format(
                *area, {"type": "formula", "criteria": formula, "format": unasked}
            )
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    sheet.freeze_panes(1, 0)


def _drop_down(kind: QuestionKind, column: int) -> dict[str, Any]:
    from xlsxwriter.utility import xl_range_abs

    source = f"=labels!{xl_range_abs(0, column, len(kind.choices), column)}"
    listed = {"validate": "list", "source": source} if kind.choices else {"validate": "any"}
    hint = {"input_message": instructions(kind)[:_LONGEST_HINT]}
    return listed | {"show_error": False} | ({} if kind.name == LABEL_QUESTION else hint)


def _not_asked(kind: QuestionKind, kinds: Kinds, columns: list[str]) -> str | None:
    """A formula for the first row, which holds where an earlier choice rules the question out."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    tests = [
        '{}="{}"'.format(
            xl_rowcol_to_cell(1, columns.index(name), col_abs=True), option.replace('"', '""')
        )
        for name, answers in kind.question.when.items()
        if name in kinds and not kinds[name].several
        for option in (*kinds[name].choices, SKIP)
        if option not in answers
    ]
    return f"=OR({','.join(tests)})" if tests else None


def _guideline_sheet(book: "Workbook", guideline: str) -> None:
    sheet = book.add_worksheet("guideline")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 120)
    heading = book.add_format({"bold": True, "font_size": 13})
    body = book.add_format({"text_wrap": True, "valign": "top"})
    # Markdown, as plain paragraphs: wrapped lines are joined, and a table's row is one line.
    joined = re.sub(r"(?<=[^\n|])\n *(?![\n#|]|- |\d+\. | )", " ", guideline)
    lines = [line for line in joined.split("\n") if not re.fullmatch(r"\|[-| :]+", line)]
    for number, line in enumerate(lines):
        plain = line.replace("*", "").strip("#| ").replace(" | ", "  —  ")
        sheet.write_string(number, 0, plain, heading if line.startswith("#") else body)
