"""Closing a round, which turns its votes into final labels, and taking that back."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from ..core import InputError, Project, ProjectError
from ..core.files import remove
from ..core.store import Database, now
from .aggregation import Method, check_method
from .dawid_skene import dawid_skene
from .outcomes import Outcome, decisions_of, standing
from .qualify import write_mistakes
from .records import Round, all_rounds, get_round, tasks_of
from .report import REPORT, write_report


@dataclass(frozen=True)
class OpenPost:
    id: str
    reason: str
    votes: dict[str, int]


@dataclass(frozen=True)
class Closed:
    """`mistakes` has, for a training round, each candidate's sheet of mistakes."""

    round: str
    decided: int
    methods: dict[str, int]
    labels: dict[str, int]
    open: list[OpenPost]
    report: Path
    mistakes: list[Path]


def close_round(project: Project, name: str, *, method: Method = "majority") -> Closed:
    """Record a final label for each post that has one. Run it again as open posts are settled."""
    check_method(method)
    with project.alone():
        with project.write() as db:
            round_ = get_round(db, name)
            if not any(task.answer for task in tasks_of(db, round_)):
                raise ProjectError(
                    f"Round {name} has no votes yet: fetch them with `saring annotate pull {name}`."
                )
            outcomes = standing(project, db, round_)
            if method == "dawid-skene":
                outcomes = _weighed(db, round_, outcomes)
            _record(db, round_, outcomes)
        mistakes = write_mistakes(project, round_) if round_.kind == "training" else []
        report = write_report(project, name)
    return Closed(
        round_.name,
        decided=sum(one.label is not None for one in outcomes),
        methods=dict(Counter(one.method for one in outcomes if one.method)),
        labels=dict(Counter(one.label for one in outcomes if one.label)),
        open=[OpenPost(one.post, one.reason, one.votes) for one in outcomes if one.reason],
        report=report,
        mistakes=mistakes,
    )


def reopen_round(project: Project, name: str) -> None:
    """Take corrections again. The labels stand until the round is next closed."""
    with project.write() as db:
        round_ = get_round(db, name)
        if round_.kind == "training":
            raise InputError(
                f"The candidates have seen the answers to {name}, so it cannot take corrections: "
                "start another phase with `saring annotate qualify new`."
            )
        db.execute("UPDATE rounds SET closed_at = NULL WHERE number = ?", (round_.number,))


def discard_round(project: Project, name: str) -> None:
    """Set a mistaken round aside. Its votes stay on record, but no longer count for anything."""
    with project.write() as db:
        round_ = get_round(db, name)
        _record(db, round_, [Outcome(post, {}) for post in decisions_of(db, round_)])
        db.execute("UPDATE rounds SET discarded_at = ? WHERE number = ?", (now(), round_.number))
    remove(round_.folder(project) / REPORT)


def _record(db: Database, round_: Round, outcomes: list[Outcome]) -> None:
    before = decisions_of(db, round_)
    moment = now()
    db.executemany(
        "INSERT INTO decisions (round, post, label, method, at) VALUES (?, ?, ?, ?, ?)",
        (
            (round_.number, one.post, one.label, one.method, moment)
            for one in outcomes
            if (one.label, one.method) != before.get(one.post, (None, None))
        ),
    )
    db.execute(
        "UPDATE rounds SET closed_at = ? WHERE number = ? AND closed_at IS NULL",
        (moment, round_.number),
    )


def _weighed(db: Database, round_: Round, outcomes: list[Outcome]) -> list[Outcome]:
    """Let Dawid-Skene decide the posts with differing votes, learning from every round."""
    votes = [
        (f"{task.round} {task.post}", task.annotator, task.vote)
        for task in tasks_of(db, *all_rounds(db))
        if task.role == "vote" and task.vote
    ]
    frozen = decisions_of(db, round_) if round_.closed_at else {}
    disputed = {
        one.post
        for one in outcomes
        if len(one.votes) > 1
        and one.post not in frozen
        and (one.method == "majority" or one.reason in ("tie", "split"))
    }
    labels = dawid_skene(votes).labels if disputed else {}
    return [
        replace(one, label=labels[f"{round_.number} {one.post}"], method="dawid-skene", reason=None)
        if one.post in disputed
        else one
        for one in outcomes
    ]
