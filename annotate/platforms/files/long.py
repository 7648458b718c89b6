"""A table with a row for each vote."""

from collections import Counter
from collections.abc import Callable, Sequence

from ....core.labels import fold
from ....core.questions import LABEL_QUESTION, Question, parts_of
from ....core.tables import ANNOTATOR, ITEM, LABEL, Role, Row, Table
from ...questions import KINDS, QuestionKind
from ...questions.asked import Kinds
from ..base import NOTE
from .answers import read_answers, warn_of_empty_cells
from .base import Columns, FileVote, PostColumns, VoteFile

# Of the rows that `annotate export` wrote, those that agreement does not count. A cause is passed
# over where it would leave nothing, as in the export of a training round.
_NOT_INDEPENDENT: dict[str, Callable[[dict[str, str]], bool]] = {
    "in discarded rounds": lambda cells: cells["discarded"].lower() == "true",
    "by excluded annotators": lambda cells: cells.get("excluded", "").lower() == "true",
    "outside main rounds": lambda cells: cells["kind"] != "main",
    "on gold or as rulings": lambda cells: cells["role"] != "vote",
}


def long_votes(table: Table, columns: Columns, question: Question, kinds: Kinds | None) -> VoteFile:
    """A row whose cell is empty says "none of these", where the question has such an answer."""
    items = PostColumns.of(table, columns)
    if not any(items):
        table.column(ITEM)
    annotator = table.column(ANNOTATOR.named(columns.annotator))
    label, note = table.column(LABEL.named(columns.label)), table.first(NOTE)
    rows, left_out = table.all_rows(), Counter[str]()
    if {"kind", "role", "discarded"} <= {*table.columns}:
        rows = _independent(rows, left_out)
        own = [row for row in rows if row.cells.get("question", LABEL_QUESTION) == question.name]
        left_out["on other questions"], rows, nothing = len(rows) - len(own), own, ""
    else:
        nothing = KINDS[question.kind].nothing
        for name, answers in question.when.items():
            if kinds:
                asked = _asked_as_read(table, rows, kinds[name], answers, label)
            else:
                asked = _asked_as_typed(table, rows, name, answers)
            left_out[f"whose {name} is not {' or '.join(answers)}"] = len(rows) - len(asked)
            rows = asked
    if nothing and (empty := sum(not row.cells[label].strip() for row in rows)):
        warn_of_empty_cells(table.path, question.name, empty)
    votes = [
        FileVote(
            number,
            text if post is None else post,
            post,
            text,
            cells[annotator].strip(),
            cells[label].strip() or nothing,
            cells[note].strip() if note else "",
            cells,
        )
        for (number, cells), (post, text) in zip(rows, items.read(rows), strict=True)
    ]
    left_out["with no label"] = sum(not vote.label for vote in votes)
    taken = items.taken(annotator=[annotator], label=[label], note=[note])
    return VoteFile(votes, taken, {**+left_out})


def _asked_as_typed(table: Table, rows: list[Row], name: str, answers: Sequence[str]) -> list[Row]:
    """The rows that have one of `answers` in the column of this `name`."""
    column, wanted = table.column(Role(name, "", chosen=name)), {*map(fold, answers)}
    return [row for row in rows if wanted & {*map(fold, parts_of(row.cells[column]))}]


def _asked_as_read(
    table: Table, rows: list[Row], earlier: QuestionKind, answers: Sequence[str], voted: str
) -> list[Row]:
    """The same in any spelling that the project knows, and all rows if there is no such column."""
    if not (columns := [name for name in earlier.columns_in(table.columns) if name != voted]):
        return rows
    cells = ((row.number, [row.cells[name] for name in columns], "", "") for row in rows)
    given = zip(rows, read_answers(earlier, cells, table.path), strict=True)
    return [row for row, answer in given if {*earlier.chosen(answer)} & {*answers}]


def _independent(rows: list[Row], left_out: Counter[str]) -> list[Row]:
    for cause, applies in _NOT_INDEPENDENT.items():
        kept = [row for row in rows if not applies(row.cells)] or rows
        left_out[cause], rows = len(rows) - len(kept), kept
    return rows
