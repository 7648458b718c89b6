"""Labelled posts to evaluate a model on, under the model's own labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...annotate import kind_of, says_none
from ...core import InputError, Project, Settings
from ...core.errors import suggest
from ...core.labels import LabelReader, fold
from ...core.posts.ids import post_of_row
from ...core.posts.store import field_values
from ...core.questions import NONE, Question, parts_of
from ...core.tables import ID, LABEL, TEXT, Role, Row, TableSource, path_of, read_table
from ...core.text import KeywordMatcher
from ...corpus import SPLITS, Release, options_in
from ..data.splits import question_in, questions_of
from ..model.model import ModelInfo

log = logging.getLogger("saring")

KEYWORDS = "keywords"
_NO_VALUE = "(none)"
_NO_OPTION, _NO_ANSWER = "(no option)", "(not asked or undecided)"

Answer = int | tuple[bool, ...]


@dataclass(frozen=True)
class Case:
    """A labelled post to evaluate on. `values` has what it counts under, for each `--by` column."""

    id: str
    text: str
    label: Answer
    values: dict[str, list[str]]


def cases_in_file(
    project: Project | None,
    file: TableSource,
    model: ModelInfo,
    by: Sequence[str],
    text_column: str | None,
    label_column: str | None,
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    path, table = path_of(file), read_table(file, TEXT.named(text_column))
    settings = project.settings if project else Settings()
    role = LABEL.named(label_column or (model.question and model.question.name))
    text, label = table.column(TEXT.named(text_column)), table.column(role)
    columns = {name: table.column(Role(name, "", chosen=name)) for name in by if name != KEYWORDS}
    post, everything = table.first(ID), table.all_rows()
    if not (rows := [row for row in everything if row.cells[label].strip()]):
        raise InputError(f"No row of {path.name} has a label under {label!r}: fill some in.")
    if unlabelled := len(everything) - len(rows):
        hint = f" Write {NONE} where no option applies." if model.problem.several else ""
        log.warning(
            "%s: left out %s rows that have no label.%s", path.name, f"{unlabelled:,}", hint
        )
    rows, reader = _with_text(rows, text, path), LabelReader(model.labels, mapping)
    typed = [(number, _names(cells[label], reader, model.task)) for number, cells in rows]
    matcher = KeywordMatcher(settings.keywords)
    questions = {
        fold(question.name): question
        for question in (*settings.questions, model.question)
        if question
    }
    return [
        Case(
            cells[post] if post else f"row {number}",
            cells[text],
            answer,
            {
                name: _in_cell(cells[column], questions.get(fold(column)))
                for name, column in columns.items()
            }
            | {KEYWORDS: matcher.find(cells[text]) or [_NO_VALUE]},
        )
        for (number, cells), answer in zip(
            rows, _answers(typed, reader, model, path.name), strict=True
        )
    ]


def _with_text(rows: list[Row], column: str, path: Path) -> list[Row]:
    if not (kept := [row for row in rows if row.cells[column].strip()]):
        raise InputError(
            f"No labelled row of {path.name} has a text under {column!r}: name another column with "
            "--text-column or, for posts from X, run `saring corpus export` with --with-text."
        )
    if blank := len(rows) - len(kept):
        log.warning("%s: left out %s rows that have no text.", path.name, f"{blank:,}")
    return kept


def cases_in_release(
    project: Project,
    release: Release,
    split: str,
    model: ModelInfo,
    by: Sequence[str],
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}: {suggest(split, SPLITS)}")
    rows = release.records(split)
    for column in [name for name in by if name not in rows[0]]:
        for row, value in zip(rows, _known_values(project, rows, column), strict=True):
            row[column] = value
    questions = {name: question_in(release, name) for name in by if name in questions_of(release)}
    asked = question_in(release, model.task.name)
    rows = _answered(rows, asked, model.task, f"{split} split of release {release.version}")
    names = [options_in(row, asked) or () for row in rows]
    reader, source = LabelReader(model.labels, mapping), f"Release {release.version}"
    answers = _answers([*enumerate(names, 1)], reader, model, source)
    return [
        Case(
            row["id"],
            row["text"],
            answer,
            {name: _in_row(row, name, questions.get(name)) for name in by},
        )
        for row, answer in zip(rows, answers, strict=True)
    ]


def _known_values(project: Project, rows: list[dict[str, Any]], column: str) -> list[str | None]:
    """Give what the release, or else the project, knows of each row under that name."""
    if column in rows[0].get("metadata", ()):
        return [row["metadata"][column] for row in rows]
    # A release as given numbers the further rows of one post.
    posts = [post_of_row(row["id"]) for row in rows]
    with project.read() as db:
        return [*map(field_values(db, column, posts, [*rows[0]]).get, posts)]


def _answered(
    rows: list[dict[str, Any]], asked: Question, learned: Question, where: str
) -> list[dict[str, Any]]:
    if asked.kind != learned.kind:
        raise InputError(
            f"{asked.name} is a {asked.kind} in the {where}, and the model learned a "
            f"{learned.kind}: choose another --release."
        )
    if not (answered := [row for row in rows if row[asked.name] is not None]):
        raise InputError(f"No post in the {where} has an answer to {asked.name}: choose another.")
    if left_out := len(rows) - len(answered):
        why = f"{asked.name} was not asked or is undecided"
        log.warning("Left out %s posts of the %s, where %s.", f"{left_out:,}", where, why)
    return answered


def _answers(
    typed: Sequence[tuple[int, Sequence[str]]], reader: LabelReader, model: ModelInfo, source: str
) -> list[Answer]:
    """Read each row's answer from its number and the names in it."""
    reader.require(((number, name) for number, names in typed for name in names), source)
    read = [[reader.read(name) or "" for name in names] for _, names in typed]
    if model.problem.several:
        return [tuple(label in names for label in model.labels) for names in read]
    return [model.labels.index(name) for (name,) in read]


def _names(cell: str, reader: LabelReader, question: Question) -> list[str]:
    if not kind_of(question).several:
        return [cell]
    names = parts_of(cell, reader)
    return [] if all(map(says_none, names)) else names


def _in_cell(cell: str, question: Question | None) -> list[str]:
    if not (question and question.options):
        return [cell.strip() or _NO_VALUE]
    if not cell.strip():
        return [_NO_ANSWER]
    reader = LabelReader(question.options)
    names = (reader.read(name) or name for name in _names(cell.strip(), reader, question))
    return [*dict.fromkeys(names)] or [_NO_OPTION]


def _in_row(row: dict[str, Any], column: str, question: Question | None) -> list[str]:
    if question:
        options = options_in(row, question)
        return [_NO_ANSWER] if options is None else [*options] or [_NO_OPTION]
    values = row[column] if isinstance(row[column], list) else [row[column]]
    return [str(value) for value in values if value is not None] or [_NO_VALUE]
