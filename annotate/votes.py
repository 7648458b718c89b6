"""Recording answers. A changed answer supersedes the old one, and never overwrites it."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.labels import SKIP, LabelReader, fold
from ..core.store import Database, now
from ..core.tables import Role
from .records import Round, tasks_of

log = logging.getLogger("saring")

NOTE = Role("note", "note notes nota catatan remarks")
_SKIPS = (SKIP, "langkau")


class Answer(NamedTuple):
    key: str
    label: str
    note: str = ""


@dataclass(frozen=True)
class Delivery:
    """Answers that came together. A file has a `digest`, by which it is known if it comes again."""

    answers: Sequence[Answer]
    digest: str | None = None


@dataclass
class Tally:
    """`held_back` counts changes to the decided posts of a closed round, which need a reopening."""

    added: int = 0
    changed: int = 0
    known: int = 0
    skipped: int = 0
    held_back: int = 0
    problems: list[str] = field(default_factory=list)


class AnswerReader(LabelReader):
    """Reads an annotator's answer: a label, or the word for skipping a post."""

    def read(self, typed: str) -> str | None:
        return super().read(typed) or (SKIP if fold(typed) in _SKIPS else None)


def record(
    db: Database, round_: Round, deliveries: Iterable[Delivery], tally: Tally, guideline: int | None
) -> None:
    """Append the answers that are news, and count them all in `tally`."""
    tasks = {task.key: task for task in tasks_of(db, round_)}
    decided = db.execute("SELECT post FROM standing_decisions WHERE round = ?", (round_.number,))
    frozen = {row["post"] for row in decided} if round_.closed_at else set()
    moment = now()
    for delivery in deliveries:
        receipt = (round_.number, delivery.digest)
        old = db.execute(
            "SELECT 1 FROM receipts WHERE round = ? AND digest = ?", receipt
        ).fetchone()
        held_before = tally.held_back
        for key, label, note in delivery.answers:
            task = tasks[key]
            same = label == task.answer
            if task.answer and (old or (same and note in ("", task.note))):
                tally.known += 1
                continue
            if task.answer and not same and task.post in frozen:
                tally.held_back += 1
                continue
            if same:
                tally.known += 1
            elif task.answer:
                tally.changed += 1
            elif label == SKIP:
                tally.skipped += 1
            else:
                tally.added += 1
            db.execute(
                "INSERT INTO votes (task, label, note, guideline, at) VALUES (?, ?, ?, ?, ?)",
                (task.number, label, note, guideline, moment),
            )
            task.answer, task.note = label, note
        if delivery.digest and tally.held_back == held_before:
            db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", receipt)
    if tally.held_back:
        log.warning(
            "%s changed answers were not taken, because round %s is closed: "
            "run `saring annotate reopen %s`, and then this command again.",
            tally.held_back,
            round_.name,
            round_.name,
        )
