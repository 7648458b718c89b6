"""Recording answers. A changed answer supersedes the old one, and never overwrites it."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.errors import some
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
    """Answers that came together from `source`.

    A file has a `digest`, by which it is known if it comes again. `blanks` are the keys that it
    leaves unanswered: if one of those has an answer on record, the file is an older copy.
    """

    source: str
    answers: Sequence[Answer]
    digest: str | None = None
    blanks: Sequence[str] = ()


@dataclass
class Tally:
    """`held_back` counts changes not taken: from an older copy, or to what a round has decided."""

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
    for delivery in deliveries:
        receipt = (round_.number, delivery.digest)
        seen = db.execute(
            "SELECT 1 FROM receipts WHERE round = ? AND digest = ?", receipt
        ).fetchone()
        older = any(tasks[key].answer for key in delivery.blanks)
        changed, held_back = Counter[str](), 0
        for key, label, note in delivery.answers:
            task = tasks[key]
            differs = task.answer not in (None, label)
            if task.answer and (seen or not differs):
                tally.known += 1
                if seen or older or note in ("", task.note):
                    continue
            elif differs and (older or task.post in frozen):
                held_back += 1
                continue
            elif differs:
                changed[task.annotator] += 1
            elif label == SKIP:
                tally.skipped += 1
            else:
                tally.added += 1
            db.execute(
                "INSERT INTO votes (task, label, note, guideline, at) VALUES (?, ?, ?, ?, ?)",
                (task.number, label, note, guideline, now()),
            )
            task.answer, task.note = label, note
        tally.changed += changed.total()
        tally.held_back += held_back
        if delivery.digest and not held_back:
            db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", receipt)
        _warn(round_, delivery.source, changed, held_back, older)


def _warn(round_: Round, source: str, changed: Counter[str], held_back: int, older: bool) -> None:
    if changed:
        whose = some(f"{count} of {name}'s" for name, count in changed.items())
        log.warning("%s changed %s answers. The earlier ones stay on record.", source, whose)
    if held_back:
        cause = (
            "it lacks answers on record, as an older copy does: delete it, or fill those in"
            if older
            else f"the round is closed: run `saring annotate reopen {round_.name}`, then this again"
        )
        log.warning("%s: %s changed answers were not taken, because %s.", source, held_back, cause)
