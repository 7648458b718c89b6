"""Cohen's kappa (1960) for each pair of annotators, over the items that both labelled.

It is (observed - chance) / (1 - chance), where chance comes from each one's own use of the labels.
"""

from dataclasses import dataclass

import numpy as np

from .vote_matrix import VoteMatrix


@dataclass(frozen=True)
class Pair:
    """Two annotators' agreement.

    `same` is the share of `items` with the same vote. `reason` says why there is no kappa.
    """

    first: str
    second: str
    items: int
    same: float
    cohen_kappa: float | None
    reason: str | None


def pairs(votes: VoteMatrix) -> list[Pair]:
    from scipy.sparse import csr_array

    def marks(chosen: np.ndarray) -> csr_array:
        places = (votes.item[chosen], votes.annotator[chosen])
        return csr_array((np.ones(chosen.sum()), places), (len(votes.items), len(votes.annotators)))

    voted = marks(votes.label >= 0)
    shared = (voted.T @ voted).toarray()
    same, by_chance = np.zeros_like(shared), np.zeros_like(shared)
    for label in range(len(votes.labels)):
        chose = marks(votes.label == label)
        same += (chose.T @ chose).toarray()
        used = (chose.T @ voted).toarray()
        by_chance += used * used.T

    compared = []
    for first, second in zip(*np.nonzero(np.triu(shared, k=1)), strict=True):
        items = int(shared[first, second])
        observed, chance = same[first, second] / items, by_chance[first, second] / items**2
        kappa = float((observed - chance) / (1 - chance)) if chance < 1 else None
        reason = "both used one label only" if kappa is None else None
        names = votes.annotators[first], votes.annotators[second]
        compared.append(Pair(*names, items, float(observed), kappa, reason))
    return compared
