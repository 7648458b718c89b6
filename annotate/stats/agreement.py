"""How far annotators agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from .coefficients import Coefficients, Estimate, Figure, FigureTable, coefficients
from .cohen import Pair, pairs
from .vote_matrix import Vote, VoteMatrix


@dataclass(frozen=True)
class Agreement(Coefficients, FigureTable):
    """Inter-annotator agreement on a choice, over the `items` with two votes or more.

    `by_label` sets each label against the rest. `lone_votes` are left out, because their item has
    no other, and `repeated_votes` because the same person gave one in an earlier round. Only an
    ordered choice has `ordinal_alpha`.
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
    repeated_votes: int = 0

    def figures(self) -> list[Figure]:
        if not self.ordinal_alpha:
            return super().figures()
        ordinal = Figure("Krippendorff's alpha (ordinal)", self.items, self.ordinal_alpha)
        return [ordinal, *super().figures()]

    def parts(self) -> dict[str, Coefficients]:
        """The whole, and each label and round whose figures are not simply the same."""
        parts: dict[str, Coefficients] = {"all": self}
        if len(self.by_label) > 2:
            parts |= {f"label {label}": part for label, part in self.by_label.items()}
        if len(self.by_round) > 1:
            parts |= {f"round {name}": part for name, part in self.by_round.items()}
        return parts

    def figures_by_part(self) -> dict[str, list[Figure]]:
        return {name: part.figures() for name, part in self.parts().items()} | {
            f"pair {pair.first}, {pair.second}": [
                Figure("Cohen's kappa", pair.items, Estimate(pair.cohen_kappa, reason=pair.reason))
            ]
            for pair in self.pairs
        }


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
