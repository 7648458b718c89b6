"""Chance-corrected agreement, from a table of how many votes each item got for each label.

With r[i, k] votes for label k among the r[i] on item i, each coefficient is
(observed - chance) / (1 - chance):

- Fleiss' kappa (1971), as Gwet (2014) generalises it to unequal r[i]: observed is the mean over
  items of sum_k r[i, k] (r[i, k] - 1) / (r[i] (r[i] - 1)), and chance is sum_k p[k]^2, where p[k]
  is the mean of r[i, k] / r[i].
- Gwet's AC1 (2008): the same observed, with chance sum_k p[k] (1 - p[k]) / (labels - 1).
- Krippendorff's alpha, nominal: items weigh by their votes, and chance is the probability that
  two votes drawn from all of them, without replacement, are the same.

>>> round(coefficients(np.array([[3, 0], [2, 1], [0, 3], [0, 3]])).fleiss_kappa.value, 3)
0.657
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core import Tabular
from ...core.intervals import Estimate, Items, bayesian_bootstrap, estimate

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["Coefficients", "Estimate", "Figure", "FigureTable", "coefficients", "share"]


class Figure(NamedTuple):
    """A named measure of agreement, and the number of items behind it."""

    name: str
    items: int
    estimate: Estimate


class FigureTable(Tabular):
    """A result on agreement, whose table has a row for each figure."""

    def figures(self) -> list[Figure]:
        raise NotImplementedError

    def figures_by_part(self) -> dict[str, list[Figure]]:
        return {"all": self.figures()}

    def to_frame(self, field: str | None = None) -> "DataFrame":
        """A row for each figure, with its interval, or else one field as a table."""
        from pandas import DataFrame

        if field:
            return super().to_frame(field)
        return DataFrame(
            {"part": part, "measure": name, "items": items, **vars(estimate)}
            for part, figures in self.figures_by_part().items()
            for name, items, estimate in figures
        )


@dataclass(frozen=True)
class Coefficients:
    """Three coefficients of inter-annotator agreement, each with its interval."""

    items: int
    fleiss_kappa: Estimate
    krippendorff_alpha: Estimate
    gwet_ac1: Estimate

    def figures(self) -> list[Figure]:
        return [
            Figure("Fleiss' kappa", self.items, self.fleiss_kappa),
            Figure("Krippendorff's alpha", self.items, self.krippendorff_alpha),
            Figure("Gwet's AC1", self.items, self.gwet_ac1),
        ]


def coefficients(counts: np.ndarray, seed: int = 0) -> Coefficients:
    """The three coefficients over the items with two votes or more, with their intervals."""
    counts = counts[counts.sum(axis=1) >= 2]
    items = len(counts)
    if not items:
        return Coefficients(0, *[Estimate(reason="no item has two votes")] * 3)
    # Items with the same counts are interchangeable, so a sample is a weight for each pattern.
    patterns, weights = distinct(counts)
    terms = _terms(patterns)
    (values,) = _figures(weights[np.newaxis] @ terms)
    if np.isfinite(values[0]) and np.ptp(counts.sum(axis=1)) == 0:
        from statsmodels.stats.inter_rater import fleiss_kappa

        values[0] = fleiss_kappa(counts)  # The reference, wherever it can be computed.
    bounds = bayesian_bootstrap(_figures, Items(terms, weights), _priors(counts), seed)
    return Coefficients(
        items, *(bounded(*figure, items) for figure in zip(values, bounds, strict=True))
    )


def distinct(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows and how often each occurs. `np.unique` is far slower on rows."""
    rows = counts[np.lexsort(counts.T)]
    firsts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    return rows[firsts], np.diff(firsts, append=len(rows))


def _terms(patterns: np.ndarray) -> np.ndarray:
    """What an item adds to each of the sums that `_figures` takes."""
    votes = patterns.sum(axis=1, keepdims=True)
    agreeing = (patterns * (patterns - 1)).sum(axis=1, keepdims=True) / (votes * (votes - 1))
    return np.hstack([np.ones_like(votes), agreeing, agreeing * votes, patterns / votes, patterns])


def _figures(sums: np.ndarray) -> np.ndarray:
    """Kappa, alpha and AC1 for each row of summed terms. Undefined is NaN."""
    items, agreeing, agreeing_votes = sums[:, :3].T
    shares, totals = np.split(sums[:, 3:].T, 2)
    shares, total = shares / items, totals.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = [
            (agreeing / items, (shares**2).sum(axis=0)),
            (agreeing_votes / total, (totals * (totals - 1)).sum(axis=0) / (total * (total - 1))),
            (agreeing / items, (shares * (1 - shares)).sum(axis=0) / (len(shares) - 1)),
        ]
        return np.column_stack([(seen - chance) / (1 - chance) for seen, chance in pairs])


def prior_patterns(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each label an item in dispute, and for each a unanimous one."""
    votes, identity = int(np.median(counts.sum(axis=1))), np.eye(counts.shape[1])
    return identity * (votes - votes // 2) + np.roll(identity, 1, axis=1) * (
        votes // 2
    ), identity * votes


def _priors(counts: np.ndarray) -> list[Items]:
    """One item in dispute, and one unanimous. Each is shared out among the labels."""
    return [
        Items(_terms(prior), np.full(len(prior), 1 / len(prior)))
        for prior in prior_patterns(counts)
    ]


def kappa_over_parts(items: Iterable[np.ndarray]) -> Estimate:
    """Fleiss' kappa over parts, such as characters, that each voter has marked or not.

    An item says how many of its parts have 0, 1, 2... marks, up to its number of voters. The parts
    of an item are not independent, so the interval draws whole items.
    """
    counted = Counter(tuple(item) for item in items)
    if not counted:
        return Estimate(reason="no item has two votes")
    kinds = sorted(counted)
    patterns = {n: np.column_stack([range(n), range(n)[::-1]]) for n in set(map(len, kinds))}
    terms = np.array([kind @ _terms(patterns[len(kind)]) for kind in kinds])
    sample = Items(terms, np.array([counted[kind] for kind in kinds]))
    # The priors are as large as the marked part of a usual item.
    size = np.mean([sum(kind[1:]) for kind in kinds if any(kind[1:])] or [1])
    priors = [Items(size * prior.terms, prior.counts) for prior in _priors(patterns[len(kinds[0])])]
    value = _figures(sample.counts[np.newaxis] @ terms)[0, 0]
    return bounded(value, bayesian_bootstrap(_figures, sample, priors)[0], counted.total())


def bounded(value: float, bounds: np.ndarray, items: int) -> Estimate:
    if not np.isfinite(value):
        return Estimate(reason="the votes never differ, so chance alone explains them")
    if items < 2:
        return Estimate(float(value), reason="one item gives no interval")
    return estimate(value, bounds)


def share(successes: int, trials: int) -> Estimate:
    """A proportion with Wilson's interval."""
    if not trials:
        return Estimate(reason="nothing to count")
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(low), float(high))
