"""How far annotators agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core import Project
from ..core.store import Database
from .coefficients import Coefficients, coefficients
from .cohen import Pair, pairs
from .records import Round, all_rounds, get_round, tasks_of
from .vote_matrix import Vote, VoteMatrix


@dataclass(frozen=True)
class Agreement(Coefficients):
    """Over the `items` with two votes or more. `by_label` sets each label against the rest."""

    votes: int
    annotators: list[str]
    unanimous: int
    no_majority: int
    by_label: dict[str, Coefficients]
    pairs: list[Pair]
    by_round: dict[str, Coefficients] = field(default_factory=dict)


def agreement(project: Project, round_name: str | None = None) -> Agreement:
    """Agreement in one round, or in all main rounds together.

    Only first, independent votes count: no hidden gold, no ruling and no later correction.
    """
    with project.read() as db:
        return agreement_in(db, chosen_rounds(db, round_name), project.settings.labels)


def agreement_in(db: Database, rounds: Sequence[Round], labels: Sequence[str]) -> Agreement:
    votes = {one.name: first_votes(db, one) for one in rounds}
    overall = measure_agreement((vote for given in votes.values() for vote in given), labels)
    by_round = {name: coefficients_of(given, labels) for name, given in votes.items()}
    return replace(overall, by_round=by_round)


def measure_agreement(votes: Iterable[Vote], labels: Sequence[str] = ()) -> Agreement:
    """Agreement among any (item, annotator, label) votes, such as those from `read_votes`."""
    matrix = VoteMatrix.of(votes, labels)
    counts = matrix.counts()
    counts = counts[counts.sum(axis=1) >= 2]
    totals, most = counts.sum(axis=1), counts.max(axis=1, initial=0)
    return Agreement(
        **vars(coefficients(counts)),
        votes=int(totals.sum()),
        annotators=matrix.annotators,
        unanimous=int((most == totals).sum()),
        no_majority=int((most * 2 <= totals).sum()),
        by_label={
            label: coefficients(np.column_stack([given, totals - given]))
            for label, given in zip(matrix.labels, counts.T, strict=True)
        },
        pairs=pairs(matrix) if matrix.items else [],
    )


def coefficients_of(votes: Iterable[Vote], labels: Sequence[str]) -> Coefficients:
    return coefficients(VoteMatrix.of(votes, labels).counts())


def chosen_rounds(db: Database, name: str | None) -> list[Round]:
    return [get_round(db, name)] if name else [one for one in all_rounds(db) if one.kind == "main"]


def first_votes(db: Database, round_: Round) -> list[Vote]:
    # A training round is all gold, so there its agreement is the one thing that can be meant.
    role = "gold" if round_.kind == "training" else "vote"
    return [
        (task.post, task.annotator, task.first)
        for task in tasks_of(db, round_)
        if task.role == role and task.first
    ]
