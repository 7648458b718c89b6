"""The layouts of a table of votes: long, a column for each annotator, or a form's responses."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core import InputError
from ..core.errors import some
from ..core.ids import typed_id
from ..core.labels import fold
from ..core.tables import ANNOTATOR, ITEM, LABEL, TEXT, Content, Role, Row, Table, read_table
from ..core.tables.columns import plain
from .vote_matrix import MAX_LABELS
from .votes import NOTE, AnswerReader

log = logging.getLogger("saring")

_TIME = Role("time", "timestamp capmasa capwaktu tandamasa starttime completiontime")
_RESPONDENT = Role(
    "name",
    f"name nama yourname namaanda {ANNOTATOR.names}",
    "emailaddress email username alamatemel emel",
)
_NUMBERED = re.compile(
    r"(annotator|anotator|penganotasi|rater|coder|worker)\w+|(a|ann|label|vote)\d+"
)
_NO_ANNOTATOR = re.compile(r"gold|final|major|truth|label|class|agree|akhir|consensus|total|count")


class FileVote(NamedTuple):
    """`item` tells the file's items apart; `post` is an id that the project may know."""

    row: int
    item: str
    post: str | None
    text: str
    annotator: str
    label: str
    note: str = ""


@dataclass(frozen=True)
class Columns:
    """The user's word on a file's layout. `annotators` names a column for each annotator."""

    item: str | None = None
    text: str | None = None
    annotators: Sequence[str] | None = None


def table_votes(content: Content, columns: Columns, reader: AnswerReader | None) -> list[FileVote]:
    chosen = [columns.item, columns.text, *(columns.annotators or ())]
    known = (ITEM.names, ITEM.weaker_names, ANNOTATOR.names, TEXT.names, _TIME.names)
    header = Role("item", " ".join([*known, *(plain(name) for name in chosen if name)]))
    table = read_table(content, header)
    if not columns.annotators and ANNOTATOR.candidates(table.columns) and table.find(LABEL):
        return list(_long(table, columns))
    if not columns.annotators and _TIME.candidates(table.columns[:2]) and not table.find(TEXT):
        return list(_form(table, reader))
    return list(_wide(table, columns, reader))


def _items(
    table: Table, rows: list[Row], columns: Columns
) -> Iterator[tuple[str, str | None, str]]:
    """For each row: what tells its item apart, its id if it has one, and its text."""
    item, text = table.find(ITEM.named(columns.item)), table.find(TEXT.named(columns.text))
    if item is None and plain(table.columns[0]).endswith("id") and len(table.columns[0]) <= 12:
        item = table.columns[0]
    for _, cells in rows:
        post = typed_id(cells[item]) if item else None
        words = cells[text] if text else ""
        yield words if post is None else post, post, words


def _long(table: Table, columns: Columns) -> Iterator[FileVote]:
    """A row for each vote."""
    if not table.find(TEXT.named(columns.text)):
        table.column(ITEM.named(columns.item))
    annotator, label, note = table.column(ANNOTATOR), table.column(LABEL), table.first(NOTE)
    rows = table.all_rows()
    if {"kind", "role", "discarded"} <= {*table.columns}:
        rows = _independent(rows)
    for (number, cells), item in zip(rows, _items(table, rows, columns), strict=True):
        said = cells[note].strip() if note else ""
        yield FileVote(number, *item, cells[annotator].strip(), cells[label].strip(), said)


def _independent(rows: list[Row]) -> list[Row]:
    """Of the rows that `annotate export` wrote, those that agreement counts."""
    live = [row for row in rows if row.cells["discarded"].lower() != "true"]
    chosen = [row for row in live if row.cells["kind"] == "main"] or live
    return [row for row in chosen if row.cells["role"] == "vote"] or chosen


def _wide(table: Table, columns: Columns, reader: AnswerReader | None) -> Iterator[FileVote]:
    """A row for each item, and a column for each annotator."""
    rows = table.all_rows()
    if columns.annotators:
        people = [table.column(ANNOTATOR.named(name)) for name in columns.annotators]
    else:
        people = _annotator_columns(table, rows, reader)
    for (number, cells), (_, post, text) in zip(rows, _items(table, rows, columns), strict=True):
        item = f"row {number}" if post is None else post
        for name in people:
            yield FileVote(number, item, post, text, name, cells[name].strip())


def _annotator_columns(table: Table, rows: list[Row], reader: AnswerReader | None) -> list[str]:
    people = [column for column in table.columns if _NUMBERED.fullmatch(plain(column))]
    if len(people) >= 2:
        return people
    taken = {name for role in (ITEM, TEXT, NOTE) for name in role.candidates(table.columns)}
    free = [name for name in table.columns if name not in taken]
    people = _label_columns(
        [name for name in free if not _NO_ANNOTATOR.search(plain(name))], rows, reader
    )
    if len(people) < 2:
        missing = "label" if ANNOTATOR.candidates(table.columns) else "annotator"
        raise InputError(
            f"{table.path.name} has no {missing} column among {some(table.columns, 12)}: give it "
            "the columns item, annotator and label, or name a column each with --annotators."
        )
    log.warning(
        "%s: taking the columns %s as annotators; name others with --annotators.",
        table.path.name,
        some(people, 20),
    )
    return people


def _form(table: Table, reader: AnswerReader | None) -> Iterator[FileVote]:
    """A row for each respondent, and a column for each post, headed by its text or id."""
    rows = table.all_rows()
    who = table.first(_RESPONDENT)
    questions = [name for name in table.columns if name != who and not _TIME.candidates([name])]
    posts = _label_columns(questions, rows, reader)
    if others := [name[:40] for name in questions if name not in posts]:
        log.warning(
            "%s: no labels stand under %s, so those are not posts.", table.path.name, some(others)
        )
    texts = _form_texts(posts)
    for place, (number, cells) in enumerate(rows, start=1):
        name = cells[who].strip() if who else f"respondent-{place}"
        for column, text in zip(posts, texts, strict=True):
            yield FileVote(number, text, None, text, name, cells[column].strip())


def _form_texts(headers: list[str]) -> list[str]:
    """The posts in a form's headers, which number them, or bracket them after a grid's question."""
    parts = [header.partition(" [") for header in headers]
    asked = Counter(question for question, _, row in parts if row.endswith("]"))
    texts = [
        row[:-1] if asked[question] > 1 and row.endswith("]") else header
        for header, (question, _, row) in zip(headers, parts, strict=True)
    ]
    return [re.sub(r"^\d{1,4}[.)] +", "", text) for text in texts]


def _label_columns(columns: list[str], rows: list[Row], reader: AnswerReader | None) -> list[str]:
    """Those of `columns` that hold labels: the project's, or else what the others also hold."""
    typed = {name: {cells[name].strip() for _, cells in rows} - {""} for name in columns}
    values = {
        name: set(map(fold, held)) for name, held in typed.items() if len(held) <= 4 * MAX_LABELS
    }
    if reader and (read := [name for name, held in values.items() if any(map(reader.read, held))]):
        return read
    holders = Counter(value for held in values.values() for value in held)
    return [name for name, held in values.items() if any(holders[value] > 1 for value in held)]
