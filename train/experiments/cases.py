"""Labelled posts to evaluate a model on, under the model's own labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project, Settings
from ...core.errors import suggest
from ...core.labels import LabelReader
from ...core.tables import ID, LABEL, TEXT, Role, read_table
from ...core.text import KeywordMatcher
from ...corpus import SPLITS, Release

log = logging.getLogger("saring")

KEYWORDS = "keywords"
_NO_VALUE = "(none)"


@dataclass(frozen=True)
class Case:
    """`values` has, for each column to break scores down by, what this post counts under."""

    id: str
    text: str
    label: int
    values: dict[str, list[str]]


def cases_in_file(
    project: Project | None,
    path: Path,
    labels: Sequence[str],
    by: Sequence[str],
    text_column: str | None,
    label_column: str | None,
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    table = read_table(path, TEXT.named(text_column))
    text, label = table.column(TEXT.named(text_column)), table.column(LABEL.named(label_column))
    columns = {one: table.column(Role(one, "", chosen=one)) for one in by if one != KEYWORDS}
    post, everything = table.first(ID), table.all_rows()
    if not (rows := [row for row in everything if row.cells[label].strip()]):
        raise InputError(f"No row of {path.name} has a label under {label!r}: fill some in.")
    if unlabelled := len(everything) - len(rows):
        log.warning("%s: left out %s rows that have no label.", path.name, f"{unlabelled:,}")
    reader = LabelReader(labels, mapping)
    reader.require(((number, cells[label]) for number, cells in rows), path.name)
    matcher = KeywordMatcher((project.settings if project else Settings()).keywords)
    return [
        Case(
            cells[post] if post else f"row {number}",
            cells[text],
            labels.index(reader.read(cells[label]) or ""),
            {one: [cells[column].strip() or _NO_VALUE] for one, column in columns.items()}
            | {KEYWORDS: matcher.find(cells[text]) or [_NO_VALUE]},
        )
        for number, cells in rows
    ]


def cases_in_release(
    release: Release,
    split: str,
    labels: Sequence[str],
    by: Sequence[str],
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}: {suggest(split, SPLITS)}")
    rows = [row | {"label": release.labels[row["label"]]} for row in release.records(split)]
    for column in by:
        if column not in rows[0]:
            raise InputError(f"A release has no column {column!r}: {suggest(column, rows[0])}")
    reader = LabelReader(labels, mapping)
    reader.require(enumerate((row["label"] for row in rows), 1), f"Release {release.version}")
    return [
        Case(
            row["id"],
            row["text"],
            labels.index(reader.read(row["label"]) or ""),
            {column: _listed(row[column]) for column in by},
        )
        for row in rows
    ]


def _listed(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [str(one) for one in values if one is not None] or [_NO_VALUE]
