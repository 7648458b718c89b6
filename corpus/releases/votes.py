"""The votes behind a card's agreement, under pseudonyms: a CSV file for each question.

A row's own `votes` are the latest, on released posts. These are the first, on undecided posts too.
"""

import csv
import json
import math
import re
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...annotate import export_votes, kind_of, measure_agreement, pseudonyms, rewind
from ...core import Project
from ...core.files import UNFINISHED
from ...core.labels import SKIP
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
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
    questions = (*questions_in(facts),)
    settings = replace(project.settings, labels=(*facts["labels"],), questions=questions)
    answers = _first_answers(_Rewound(project.root, settings, facts["snapshot"], without))
    shown = {row["id"]: row["text"] for row in rows}
    with project.read() as db:
        names, order = pseudonyms(db), store.round_names(db)
        texts = {post["id"]: post["text"] for post in store.rows_of(db, shown)}
    kinds = {name: kind_of(question) for name, question in settings.all_questions.items()}
    votes: Votes = {}
    # A post that the release lacks is not named, so that erasing it need not touch the release.
    unreleased: dict[str, str] = {}
    for answer in sorted(answers, key=lambda answer: order.index(answer["round"])):
        item, given = answer["item"], answer["label"]
        if (kind := kinds.get(answer["question"])) is None:
            continue
        if kind.marks_text:
            if item not in shown:
                continue
            spans = kind.released(given, texts[item], masked=shown[item] != texts[item])
            given = json.dumps(spans, separators=(",", ":"))
        if item not in shown:
            item = unreleased.setdefault(item, f"unreleased-{len(unreleased) + 1}")
        vote = FirstVote(item, names[answer["annotator"]], given, answer["round"])
        votes.setdefault(kind.name, []).append(vote)
    return votes


@dataclass(frozen=True)
class _Rewound(Project):
    """A project that reads as it stood `then`, for a caller who keeps it from being erased."""

    then: Any
    without: Collection[str]

    @contextmanager
    def read(self) -> Generator[Database]:
        with super().read() as db:
            rewind(db, self.then, self.without)
            yield db

    def in_use(self) -> AbstractContextManager[object]:
        return nullcontext()


def _first_answers(project: Project) -> list[dict[str, Any]]:
    """The rows of `annotate export` that count for agreement."""
    project.releases.mkdir(exist_ok=True)
    first: dict[tuple[str, ...], dict[str, Any]] = {}
    with TemporaryDirectory(prefix=UNFINISHED, dir=project.releases) as scratch:
        export_votes(project, path := Path(scratch, "votes.jsonl"))
        with path.open(encoding="utf-8") as lines:
            for answer in map(json.loads, lines):
                answer.setdefault("question", LABEL_QUESTION)
                counts = (answer["kind"], answer["role"]) == ("main", "vote")
                if counts and not answer["excluded"] and answer["label"] not in ("", SKIP):
                    key = (answer[name] for name in ("round", "item", "annotator", "question"))
                    first.setdefault((*key,), answer)
    return [*first.values()]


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


def same_kappa(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, abs_tol=1e-12)
