"""How far annotators agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core import Tabular
from .coefficients import Coefficients, Estimate, Figure, coefficients
from .cohen import Pair, pairs
from .vote_matrix import Vote, VoteMatrix


@dataclass(frozen=True)
class Agreement(Coefficients, Tabular):
    """Inter-annotator agreement on a choice, over the `items` with two votes or more.

    `by_label` sets each label against the rest. `lone_votes` are left out, because their item has
    no other. Only an ordered choice has `ordinal_alpha`.
    """

    votes: int
    annotators: list[str]
    unanimous: int
    no_majority: int
    by_label: dict[str, Coefficients]
    pairs: list[Pair]
    by_round: dict[str, Coefficients] = field(default_factory=dict)
    lone_votes: int = 0
    ordinal_alpha: Estimate | None = None

    def figures(self) -> list[Figure]:
        named = {
            "Krippendorff's alpha (ordinal)": self.ordinal_alpha,
            "Fleiss' kappa": self.fleiss_kappa,
            "Krippendorff's alpha": self.krippendorff_alpha,
            "Gwet's AC1": self.gwet_ac1,
        }
        return [Figure(name, self.items, value) for name, value in named.items() if value]


def measure_agreement(votes: Iterable[Vote], labels: Sequence[str] = ()) -> Agreement:
    """Agreement among any (item, annotator, label) votes, such as those from `read_vote_file`."""
    matrix = VoteMatrix.of(votes, labels)
    counts = matrix.counts()
    counts = counts[counts.sum(axis=1) >= 2]
    totals, most = counts.sum(axis=1), counts.max(axis=1, initial=0)
    overall, binary = coefficients(counts), len(matrix.labels) == 2
    return Agreement(
        **vars(overall),
        votes=int(totals.sum()),
        annotators=matrix.annotators,
        unanimous=int((most == totals).sum()),
        no_majority=int((most * 2 <= totals).sum()),
        by_label={
            label: overall if binary else coefficients(np.column_stack([given, totals - given]))
            for label, given in zip(matrix.labels, counts.T, strict=True)
        },
        pairs=pairs(matrix) if matrix.items else [],
        lone_votes=len(matrix.items) - len(counts),
    )


def coefficients_of(votes: Iterable[Vote], labels: Sequence[str]) -> Coefficients:
    return coefficients(VoteMatrix.of(votes, labels).counts())
