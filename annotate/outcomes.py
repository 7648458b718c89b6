"""What the votes on a post come to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..core import Project
from ..core.store import Database
from .records import Round, Task, by_post, tasks_of

OpenReason = Literal["tie", "split", "too-few-votes", "waiting", "with-expert"]
FOR_THE_EXPERT = ("tie", "split", "too-few-votes")


@dataclass(frozen=True)
class Outcome:
    """A `label` with the `method` that reached it, or else the `reason` why the post is open."""

    post: str
    votes: dict[str, int]
    label: str | None = None
    method: str | None = None
    reason: OpenReason | None = None


def majority(votes: Iterable[str], wanted: int = 0) -> str | None:
    """The label with more than half of the votes, and of the `wanted` number of them."""
    counts = Counter(votes)
    label, count = counts.most_common(1)[0] if counts else (None, 0)
    return label if count > max(counts.total(), wanted) / 2 else None


def outcome_of(post: str, tasks: Sequence[Task], wanted: int, *, unanimous: bool) -> Outcome:
    """An expert's ruling stands. Otherwise a majority does, unless it has to be `unanimous`."""
    votes = [task.vote for task in tasks if task.role == "vote" and task.vote]
    counts = dict(Counter(votes).most_common())
    rulings = [task for task in tasks if task.role == "ruling"]
    if ruled := [task.vote for task in rulings if task.vote]:
        return Outcome(post, counts, ruled[-1], "expert")
    if any(task.waiting for task in rulings):
        return Outcome(post, counts, reason="with-expert")
    coming = sum(task.role == "vote" and task.waiting for task in tasks)
    label = majority(votes, max(wanted, len(votes) + coming))
    if coming and (unanimous or label is None):
        return Outcome(post, counts, reason="waiting")
    if label is None:
        return Outcome(post, counts, reason="tie" if len(counts) > 1 else "too-few-votes")
    if len(counts) > 1 and unanimous:
        return Outcome(post, counts, reason="split")
    if len(counts) > 1 or len(votes) < wanted or coming:
        return Outcome(post, counts, label, "majority")
    return Outcome(post, counts, label, "unanimous" if len(votes) > 1 else "single")


def outcomes_of(
    project: Project, db: Database, round_: Round, *, unanimous: bool = False
) -> list[Outcome]:
    """The outcome of each post as the votes now stand, whatever has been decided."""
    unanimous = unanimous or round_.kind == "gold"
    unanimous = unanimous or project.settings.annotation.to_expert == "splits"
    tasks = by_post(tasks_of(db, round_))
    items = db.execute("SELECT post FROM items WHERE round = ? ORDER BY rowid", (round_.number,))
    return [
        outcome_of(post, tasks.get(post, []), round_.votes_per_post, unanimous=unanimous)
        for (post,) in items.fetchall()
    ]


def standing(project: Project, db: Database, round_: Round) -> list[Outcome]:
    """As `outcomes_of`, but what a closed round decided stands until an expert rules on it."""
    decided = decisions_of(db, round_) if round_.closed_at else {}
    return [
        Outcome(one.post, one.votes, *decided[one.post])
        if one.post in decided and one.method != "expert"
        else one
        for one in outcomes_of(project, db, round_)
    ]


def decisions_of(db: Database, round_: Round) -> dict[str, tuple[str, str]]:
    """The recorded label and method by post."""
    rows = db.execute("SELECT * FROM standing_decisions WHERE round = ?", (round_.number,))
    return {row["post"]: (row["label"], row["method"]) for row in rows}
