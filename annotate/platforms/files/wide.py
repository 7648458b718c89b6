"""A table with a row for each item, and its votes side by side.

Either each column is one annotator's, or each has a partner that says whose vote it holds, as in
hate_1, annotator_1, hate_2, annotator_2.
"""

import re
from collections.abc import Iterable, Mapping

from ....core import InputError
from ....core.errors import some
from ....core.labels import fold
from ....core.tables import ANNOTATOR, ITEM, TEXT, Row, Table
from ....core.tables.columns import plain
from ..base import NOTE, AnswerReader
from .base import Columns, FileVote, PostColumns, VoteFile, label_columns

_PERSON = re.compile(r"annotator|anotator|penganotasi|pelabel|rater|coder|worker")
_NUMBERED = re.compile(rf"({_PERSON.pattern})\w+|(a|ann|label|vote)\d+")
_SUMMARY = re.compile(r"gold|final|major|truth|agree|akhir|consensus|total|count")
_DIGITS = re.compile(r"\d+")
_CURE = "name the columns of votes with --annotators"

Series = dict[str, str]  # the columns of one stem, by their number


def wide_votes(table: Table, columns: Columns, reader: AnswerReader | None) -> VoteFile:
    rows, items = table.all_rows(), PostColumns.of(table, columns)
    whose: dict[str, str] = {}
    models = [
        x for name in columns.models or () for x in ANNOTATOR.named(name).candidates(table.columns)
    ]
    if columns.annotators:
        columns.refuse("--annotators names the columns of votes", "label", "annotator")
        people = [table.column(ANNOTATOR.named(name)) for name in columns.annotators]
    elif whose := _partners(table, rows, columns):
        people = list(whose)
    else:
        people = _annotator_columns(table, rows, items, reader, models)
    people = [*dict.fromkeys([*people, *models])]
    votes = [
        FileVote(
            number,
            f"row {number}" if post is None else post,
            post,
            text,
            cells[whose[name]].strip() if name in whose else name,
            cells[name].strip(),
        )
        for (number, cells), (post, text) in zip(rows, items.read(rows), strict=True)
        for name in people
    ]
    taken = items.taken(annotator=[*whose.values()], votes=people)
    return VoteFile(votes, taken, voters_guessed=not (columns.annotators or whose))


def is_series(table: Table, column: str | None) -> bool:
    """Whether `column` is one of several numbered ones, or their stem."""
    return column is not None and _stem(column) in _series(table.columns)


def _series(columns: Iterable[str]) -> dict[str, Series]:
    found: dict[str, Series] = {}
    for column in columns:
        if number := _DIGITS.search(column):
            found.setdefault(_stem(column), {})[number[0]] = column
    return {stem: series for stem, series in found.items() if len(series) > 1}


def _stem(column: str) -> str:
    return _DIGITS.sub("", plain(column))


def _partners(table: Table, rows: list[Row], columns: Columns) -> dict[str, str]:
    """For each column of votes, the column of names beside it. Nobody is twice in one row."""
    series = _series(table.columns)
    names = [
        stem
        for stem, one in series.items()
        if (stem == _stem(columns.annotator) if columns.annotator else _PERSON.search(stem))
        and (columns.annotator or _never_agree(one, rows))
    ]
    votes = [
        stem
        for stem, one in series.items()
        if stem not in names
        and (stem == _stem(columns.label) if columns.label else not _SUMMARY.search(stem))
        and any(one.keys() == series[other].keys() for other in names)
    ]
    if not votes:
        if columns.label or columns.annotator:
            raise InputError(
                f"{table.path.name} has no numbered columns of names beside numbered columns of "
                f"votes: {_CURE}, in place of --label-column and --annotator-column."
            )
        return {}
    for role, stems in (("annotator", names), ("label", votes)):
        if len(stems) > 1:
            raise InputError(
                f"{table.path.name} has several sets of columns that could hold the {role} "
                f"({some(stems)}): choose one with --{role}-column."
            )
    return {column: series[names[0]][number] for number, column in series[votes[0]].items()}


def _never_agree(series: Mapping[str, str], rows: list[Row]) -> bool:
    filled = ([*filter(None, (fold(row.cells[name]) for name in series.values()))] for row in rows)
    return all(len({*cells}) == len(cells) for cells in filled)


def _annotator_columns(
    table: Table,
    rows: list[Row],
    items: PostColumns,
    reader: AnswerReader | None,
    models: list[str],
) -> list[str]:
    taken = {name for role in (ITEM, TEXT, NOTE) for name in role.candidates(table.columns)}
    free = [
        name
        for name in table.columns
        if name not in (*taken, *items) and not _SUMMARY.search(plain(name))
    ]
    people = [name for name in free if _NUMBERED.fullmatch(plain(name)) and name not in models]
    if len(people) < 2:
        named = [name for name in free if not re.search(r"label|class", plain(name))]
        people = [name for name in label_columns(named, rows, reader) if name not in models]
    if len(people) < 2 and models:
        return people
    if len(people) < 2:
        missing = "label" if ANNOTATOR.candidates(table.columns) else "annotator"
        raise InputError(
            f"{table.path.name} has no {missing} column among {some(table.columns, 12)}: for a row "
            "for each vote, give --item-column, --annotator-column and --label-column; for a "
            f"column for each annotator, {_CURE}."
        )
    series = _series(people)
    if len(series) > 1:
        raise InputError(
            f"{table.path.name} has several sets of columns that could be votes ({some(series)}), "
            f"perhaps on different questions: {_CURE}."
        )
    if len(rows) >= 10 and _never_agree(dict(zip(people, people, strict=True)), rows):
        raise InputError(
            f"No two of {some(people)} agree in any row of {table.path.name}, so those are "
            f"hardly votes: {_CURE}."
        )
    return people
