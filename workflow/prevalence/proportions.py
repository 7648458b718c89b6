"""A proportion, a ratio of two, and a difference, from a random sample and some counted posts.

An outcome is an array over the labelled posts of 1, 0, or NaN where people left it undecided. They
are undecided on hard posts, not on random ones, so each end of an interval assumes the worst.
"""

from dataclasses import dataclass

import numpy as np

from ...core.intervals import Estimate, Items, bayesian_bootstrap, difference, estimate
from .prediction_powered import Scored, ppi_share

# The terms of a ratio are the numerator and the denominator: for a post with the option, for one
# with another answer, and for one that the question does not apply to.
_KINDS = np.array([[1, 1], [0, 1], [0, 0]])
_PRIORS = [Items(_KINDS[[kind]], np.ones(1)) for kind in (0, 1)]


@dataclass(frozen=True)
class Design:
    """The places of some posts: `drawn` and `rest` make up a pool, and `counted` lie outside it."""

    drawn: np.ndarray
    counted: np.ndarray
    rest: np.ndarray

    @property
    def pool(self) -> int:
        return len(self.drawn) + len(self.rest)

    @property
    def labelled(self) -> np.ndarray:
        return np.r_[self.drawn, self.counted]

    def total(self, outcome: np.ndarray) -> float:
        """How many posts have it, if each drawn post stands for its part of the pool."""
        weight = self.pool / max(len(self.drawn), 1)
        return float(outcome[self.counted].sum() + weight * outcome[self.drawn].sum())


@dataclass(frozen=True)
class Bounded:
    """A proportion, with what it would be if no undecided post had the outcome, and if all did."""

    value: float
    least: Estimate
    most: Estimate

    @property
    def estimate(self) -> Estimate:
        return estimate(self.value, [self.least.low or 0, self.most.high or 0])

    def minus(self, other: "Bounded") -> Estimate:
        low = difference(self.least, other.most).low or 0
        high = difference(self.most, other.least).high or 0
        return estimate(self.value - other.value, [low, high])


def proportion(
    design: Design,
    outcome: np.ndarray,
    scores: np.ndarray | None = None,
    likely: np.ndarray | None = None,
) -> Bounded | None:
    """The share of all posts. None if no decided post speaks for them.

    `scores` are over all posts. `likely` fills in undecided outcomes, for the value alone.
    """
    others = Scored() if scores is None else Scored.of(scores[design.rest])

    def joined(y: np.ndarray) -> Estimate | None:
        drawn, counted = (part[~np.isnan(y[part])] for part in (design.drawn, design.counted))
        if not len(drawn if design.pool else counted):
            return None
        f = np.zeros(len(drawn)) if scores is None else scores[drawn]
        share = ppi_share(y[drawn], f, others) if design.pool else Estimate(0, 0, 0)
        within = np.array([share.value, share.low, share.high])
        value, *ends = (y[counted].sum() + design.pool * within) / (len(counted) + design.pool)
        return estimate(value, ends)

    best = least = most = joined(outcome if likely is None else likely)
    if np.isnan(outcome[design.labelled]).any():
        least, most = (joined(np.nan_to_num(outcome, nan=end)) for end in (0, 1))
    return Bounded(best.value or 0, least, most) if best and least and most else None


def ratio(design: Design, outcome: np.ndarray, applies: np.ndarray) -> Estimate:
    """The share of the posts that a question `applies` to. No detector of the label helps here.

    With no counted posts, this is the Clopper-Pearson interval of the drawn posts that apply.
    """

    def interval(kinds: np.ndarray) -> np.ndarray:
        drawn, counted = (np.bincount(kinds[part], minlength=3) for part in parts)

        def figure(sums: np.ndarray) -> np.ndarray:
            totals = counted @ _KINDS + sums * design.pool / max(len(design.drawn), 1)
            return totals[:, :1] / totals[:, 1:]

        return bayesian_bootstrap(figure, Items(_KINDS, drawn), _PRIORS)[0]

    parts, undecided = (design.drawn, design.counted), np.isnan(outcome)
    if not (answered := design.total((applies == 1) & ~undecided)):
        return Estimate(reason="the question applies to no labelled post")
    kinds = np.select([outcome == 1, applies == 1], [0, 1], 2)
    low, high = interval(np.where(undecided, 1, kinds))
    if undecided[design.labelled].any():
        _, high = interval(np.where(undecided, 0, kinds))
    return estimate(design.total(outcome == 1) / answered, [low, high])
