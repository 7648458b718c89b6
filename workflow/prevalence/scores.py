"""A detector's scores on a collection."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...annotate import Scores, open_scores, scored_rows
from ...core import InputError
from ...core.errors import some
from ...core.labels import fold, harmless_label, is_harmless
from ...core.posts.ids import refuse_rounded
from ...core.progress import track
from ...core.tables import Role, TableSource, path_of

log = logging.getLogger("saring")


@dataclass(frozen=True)
class ScoredPosts:
    """The file that `train predict` wrote for a collection.

    `given` is the detector's label for each post, and `cells` has, by column and post, those
    of the `column_for` each grouping.
    """

    path: Path
    scores: Scores
    given: dict[str, str]
    columns: list[str]
    column_for: dict[str, str]
    cells: dict[str, dict[str, str]]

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
    file: TableSource, id_column: str | None, wanted: Mapping[str, Sequence[Role]]
) -> ScoredPosts:
    """Read the scores, and for each grouping the first of its `wanted` columns that there is."""
    path, table = path_of(file), open_scores(file)
    column_for = {
        by: column
        for by, roles in wanted.items()
        if (column := next(filter(None, map(table.first, roles)), None))
    }
    cells = {column: dict[str, str]() for column in column_for.values()}
    scores, given, labels, rows = {}, {}, None, 0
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
        for column, values in cells.items():
            values[post] = row[column].strip()
    refuse_rounded([*scores], path)
    if repeats := rows - len(scores):
        log.warning("%s rows of %s repeat a post, which counts once.", f"{repeats:,}", path.name)
    return ScoredPosts(path, scores, given, table.columns, column_for, cells)
