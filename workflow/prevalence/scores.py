"""A detector's scores on a collection, and the groups that its posts fall into."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...annotate import Scores, open_scores, scored_rows
from ...collect import kept_keywords
from ...core import InputError, Project
from ...core.errors import some, suggest
from ...core.labels import fold, harmless_label, is_harmless
from ...core.posts.dates import iso_date
from ...core.posts.ids import refuse_rounded
from ...core.posts.rows import DATE, exported_metadata
from ...core.posts.store import field_values
from ...core.progress import track
from ...core.questions import parts_of
from ...core.tables import Role, TableSource, path_of, plain

log = logging.getLogger("saring")
NO_VALUE = "(none)"
MAX_GROUPS = 200
_KEYWORDS = ("keyword", "keywords")
_METADATA = "metadata"


@dataclass(frozen=True)
class ScoredPosts:
    """The file that `train predict` wrote for a collection.

    `given` is the detector's label for each post, and `cells` are those of one `column`.
    """

    path: Path
    scores: Scores
    given: dict[str, str]
    columns: list[str]
    column: str | None
    cells: dict[str, str]

    @property
    def labels(self) -> list[str]:
        return [*next(iter(self.scores.values()))]

    def detector_label(self, label: str) -> str | None:
        """The detector's spelling of one of people's labels, if it has that label."""
        return next((name for name in self.labels if fold(name) == fold(label)), None)

    def of(self, label: str, among: Sequence[str], posts: Sequence[str]) -> np.ndarray:
        """Each post's score for one of people's labels. Any score is valid, if not as useful."""
        column = self.detector_label(label) or next(filter(is_harmless, self.labels), None)
        if column is None:
            raise InputError(
                f"The scores are for {some(self.labels)}, and people's labels are {some(among)}: "
                "score the posts with a detector of those labels."
            )
        scores = np.array([self.scores[post][column] for post in posts])
        # A general detector has labels of its own, and tells at least harm from none.
        return (
            scores if self.detector_label(label) or label == harmless_label(among) else 1 - scores
        )


def read_scored(
    file: TableSource, id_column: str | None, wanted: Sequence[Role] = ()
) -> ScoredPosts:
    """Read the scores, with the cells of the first of the `wanted` columns that the file has."""
    path, table = path_of(file), open_scores(file)
    column = next(filter(None, map(table.first, wanted)), None)
    scores, given, cells, labels, rows = {}, {}, {}, None, 0
    for number, post, shares, row in track(scored_rows(table, id_column), "Reading scores"):
        labels, rows = labels or shares.keys(), rows + 1
        if not post or shares.keys() != labels or not all(0 <= p <= 1 for p in shares.values()):
            raise InputError(
                f"Row {number} of {path.name} has no id, other labels than the first row, or a "
                "probability outside 0 to 1: give the file as `saring train predict` wrote it."
            )
        if scores.setdefault(post, shares) != shares:
            raise InputError(
                f"Row {number} of {path.name} repeats the id {post} with other scores: give each "
                "post an id of its own, as `saring collect export` does, and score them again."
            )
        # The detector's label may rest on a threshold of its own.
        written = row.get("label", "")
        given[post] = written if written in labels else max(labels, key=shares.__getitem__)
        if column:
            cells[post] = row[column].strip()
    refuse_rounded([*scores], path)
    if repeats := rows - len(scores):
        log.warning("%s rows of %s repeat a post, which counts once.", f"{repeats:,}", path.name)
    return ScoredPosts(path, scores, given, table.columns, column, cells)


def columns_for(by: str, project: Project | None) -> list[Role]:
    """The columns of the scores that can give the groups, best first."""
    named = Role("--by", "").named(by)
    if plain(by) in _KEYWORDS:
        return [named, Role("keywords", " ".join(_KEYWORDS))]
    if project:
        return [named]
    return [named, DATE if plain(by) == "month" else Role(_METADATA, _METADATA)]


def groups_of(
    by: str, posts: Sequence[str], scored: ScoredPosts, project: Project | None
) -> dict[str, list[int]]:
    """Each group's places in `posts`. A post is in the group of each of its keywords."""
    values, groups = _values(by, posts, scored, project), dict[str, list[int]]()
    listed, spellings = plain(by) in _KEYWORDS, dict[str, str]()
    for place, post in enumerate(posts):
        value = " ".join(values.get(post, "").split())
        value = spellings.setdefault(value.casefold(), value)
        for name in {*filter(None, parts_of(value) if listed else [value])} or [NO_VALUE]:
            groups.setdefault(name, []).append(place)
    if len(groups) > MAX_GROUPS or [*groups] == [NO_VALUE]:
        raise InputError(
            f"The posts have {len(groups.keys() - {NO_VALUE}):,} values of {by!r}: "
            f"give --by a column that has from 1 to {MAX_GROUPS}."
        )
    return {name: groups[name] for name in sorted(groups, key=_order)}


def _values(
    by: str, posts: Sequence[str], scored: ScoredPosts, project: Project | None
) -> Mapping[str, str]:
    if plain(scored.column or "") == _METADATA != plain(by):
        return _in_metadata(by, scored)
    if scored.column:
        dated = plain(by) == "month" and plain(scored.column) != "month"
        return _months(scored) if dated else scored.cells
    if not project:
        raise InputError(f"{scored.path.name} has no column {by!r}: {suggest(by, scored.columns)}")
    if plain(by) in _KEYWORDS:
        return kept_keywords(project)
    with project.read() as db:
        return field_values(db, by, posts, also=["keyword", *scored.columns])


def _in_metadata(by: str, scored: ScoredPosts) -> dict[str, str]:
    """`collect export` packs the user's own columns into one."""
    unpacked = {post: exported_metadata(cell) for post, cell in scored.cells.items() if cell}
    names = sorted(set[str]().union(*unpacked.values()))
    if not (named := {name for name in names if plain(name) == plain(by)}):
        cure = suggest(by, [*names, *scored.columns])
        raise InputError(f"{scored.path.name} has no column {by!r}: {cure}")
    return {
        post: fields[name] for post, fields in unpacked.items() for name in named & fields.keys()
    }


def _months(scored: ScoredPosts) -> dict[str, str]:
    """Dates like 01/03/2026 are read in the one order in which the whole column makes sense."""
    written = {*scored.cells.values()} - {""}
    readings = [
        {date: (iso_date(date, order) or "")[:7] for date in written} for order in (True, False)
    ]
    whole = [reading for reading in readings if all(reading.values())]
    if not whole or whole[0] != whole[-1]:
        unclear = min(date for date in written if not iso_date(date) or not readings[0][date])
        raise InputError(
            f"Saring does not guess at dates like {unclear[:40]!r}, in the column "
            f"{scored.column!r} of {scored.path.name}: write them as 2026-03-31."
        )
    log.warning("The months are those of the column %r.", scored.column)
    return {post: whole[0].get(cell, "") for post, cell in scored.cells.items()}


def _order(name: str) -> tuple[bool, int, str]:
    return name == NO_VALUE, len(name) if name.isdecimal() else 0, name.casefold()
