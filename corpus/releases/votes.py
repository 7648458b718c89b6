"""The votes behind a card's agreement, under pseudonyms: a CSV file for each question.

A row's own `votes` are the latest, on released posts. These are the first, on undecided posts too.
"""

import csv
import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...annotate import first_votes_by_round, kind_of, measure_agreement, pseudonyms, rewind
from ...core import Project
from ...core.questions import LABEL_QUESTION, Question
from ...core.tables import write_table
from .. import store
from ..answers import ANSWER_SHOWN, questions_in
from ..selection import Row
from .release import Release

_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


class FirstVote(NamedTuple):
    """An independent vote. Its `item` is a row's id or, where the post has no row, a number."""

    item: str
    annotator: str
    answer: str
    round: str


Votes = dict[str, list[FirstVote]]  # by question


def votes_file(question: str) -> str:
    return f"votes/{question}.csv"


def votes_on_record(
    project: Project, facts: Mapping[str, Any], rows: Sequence[Row], without: Collection[str] = ()
) -> Votes:
    """The votes as they stood at the snapshot in a release's `facts`, `without` some posts."""
    if not (facts["agreement"] or facts.get("question_agreement")):
        return {}
    questions = [Question(LABEL_QUESTION, options=(*facts["labels"],)), *questions_in(facts)]
    shown = {row["id"]: row["text"] for row in rows}
    with project.read() as db:
        rewind(db, facts["snapshot"], without)
        names = pseudonyms(db)
        texts = {post["id"]: post["text"] for post in store.rows_of(db, shown)}
        first = {kind_of(question): first_votes_by_round(db, question) for question in questions}
    votes: Votes = {}
    # A post that the release lacks is not named, so that erasing it need not touch the release.
    unreleased: dict[str, str] = {}
    for kind, by_round in first.items():
        cast = ((round_, *vote) for round_, given in by_round.items() for vote in given)
        for round_, item, annotator, answer in cast:
            if kind.marks_text:
                if item not in shown:
                    continue
                spans = kind.released(answer, texts[item], masked=shown[item] != texts[item])
                answer = json.dumps(spans, separators=(",", ":"))
            if item not in shown:
                item = unreleased.setdefault(item, f"unreleased-{len(unreleased) + 1}")
            vote = FirstVote(item, names[annotator], answer, round_)
            votes.setdefault(kind.name, []).append(vote)
    return votes


def votes_of(release: Release, rows: Sequence[Row]) -> Votes:
    """A release's votes. One without files of them has the project's record, or else its rows'."""
    files = {name: votes_file(name) for name in (LABEL_QUESTION, *release.questions)}
    if held := {name: file for name, file in files.items() if file in release.manifest["files"]}:
        return {name: _read(release.folder / file) for name, file in held.items()}
    if release.project and release.manifest.get("snapshot"):
        return votes_on_record(release.project, release.manifest, rows)
    on_rows = [
        FirstVote(row["id"], vote["annotator"], release.labels[vote["label"]], row["round"] or "")
        for row in rows
        if row["decided_by"] != "gold" and LABEL_QUESTION not in (row.get(ANSWER_SHOWN) or ())
        for vote in row["votes"]
    ]
    return {LABEL_QUESTION: on_rows} if on_rows else {}


def write_votes(folder: Path, votes: Votes) -> None:
    for question, given in votes.items():
        columns = ["item", "annotator", question, "round"]
        records = (dict(zip(columns, vote, strict=True)) for vote in given)
        write_table(folder / votes_file(question), columns, records)


def _read(path: Path) -> list[FirstVote]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        _header, *lines = csv.reader(file)
    return [FirstVote(*(_FORMULA_GUARD.sub("", cell) for cell in line)) for line in lines]


def kappa_of(votes: Votes, labels: Sequence[str]) -> float | None:
    on_label = [vote[:3] for vote in votes.get(LABEL_QUESTION, ())]
    return measure_agreement(on_label, labels).fleiss_kappa.value if on_label else None


def card_kappa(manifest: Mapping[str, Any]) -> float | None:
    return manifest["agreement"] and manifest["agreement"]["fleiss_kappa"]["value"]


def card_figure(manifest: Mapping[str, Any], question: str) -> float | None:
    """The main figure of agreement on a question after the label."""
    figures = manifest.get("question_agreement", {}).get(question)
    return figures[0][2]["value"] if figures else None


def same_kappa(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, abs_tol=1e-12)
