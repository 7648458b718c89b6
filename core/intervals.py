"""95% intervals that hold when a label is rare. docs/results.md has their coverage.

The Bayesian bootstrap (Rubin 1981) gives each item a random weight. Like any resampling, it cannot
draw a kind of item that the sample lacks, such as a hateful post on which all agree. So it is run
twice, with a prior of items that went badly and with one of items that went well, and the interval
spans both. For a plain proportion, a prior of one item would give Clopper and Pearson's interval.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

METHOD = "Bayesian bootstrap"
DRAWS = 2000
_KINDS_AT_ONCE = 250


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. Where there is none, `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined ({self.reason})"
        interval = "" if self.low is None else f" [{self.low:z.3f}, {self.high:z.3f}]"
        return f"{self.value:z.3f}{interval}"


@dataclass(frozen=True)
class Items:
    """A sample, with like items counted together.

    `terms` has a row for each kind of item, and `counts` says how many are of that kind.
    """

    terms: np.ndarray
    counts: np.ndarray


def bayesian_bootstrap(
    figures: Callable[[np.ndarray], np.ndarray],
    sample: Items,
    priors: Sequence[Items],
    seed: int = 0,
) -> np.ndarray:
    """A row of (low, high) for each figure.

    `figures` takes the terms summed over the items, a row a draw, and gives a column a figure.
    """
    rng = np.random.default_rng(seed)
    sums, weight = _drawn(sample, rng)
    bounds = []
    for prior in priors:
        added, added_weight = _drawn(prior, rng)
        drawn = figures((sums + added) * sample.counts.sum() / (weight + added_weight))
        bounds += [*np.quantile(drawn, [0.025, 0.975], axis=0)]
    return np.column_stack([np.min(bounds, axis=0), np.max(bounds, axis=0)])


def balanced_accuracy(counts: Iterable[tuple[int, int]]) -> Estimate:
    """The mean recall over the labels that have items, from each label's (hits, total).

    The interval melds the labels' Clopper-Pearson intervals (Fay, Proschan and Brittain 2015).
    One more hit never lowers either end, so candidates can be ranked by them.
    """
    from scipy.special import betaincinv

    if not (present := sorted((total, hits) for hits, total in counts if total)):
        return Estimate(reason="nothing to count")
    totals, hits = np.transpose(present)
    misses, levels = totals - hits, np.random.default_rng(0).random((DRAWS, len(present)))
    worst = np.where(hits, betaincinv(hits, misses + 1, levels), 0).mean(axis=1)
    best = np.where(misses, betaincinv(hits + 1, misses, levels), 1).mean(axis=1)
    return estimate((hits / totals).mean(), [np.quantile(worst, 0.025), np.quantile(best, 0.975)])


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` less `second`, for figures from independent samples.

    Each end squares and adds the two margins that lead to it (MOVER; Newcombe 1998, Zou and Donner
    2008). So it keeps their skew, and has a width where a group has no case at all.
    """
    figures = np.array([(part.value, part.low, part.high) for part in (first, second)], dtype=float)
    if np.isnan(figures).any():
        return Estimate(reason="one of the two figures has no interval")
    values, lows, highs = figures.T
    gap, below, above = values[0] - values[1], values - lows, highs - values
    return estimate(gap, [gap - np.hypot(below[0], above[1]), gap + np.hypot(above[0], below[1])])


def estimate(value: float, bounds: Sequence[float] | np.ndarray) -> Estimate:
    """The interval reaches each of `bounds`, and `value` too: a skewed figure can lie outside."""
    return Estimate(float(value), float(min(value, *bounds)), float(max(value, *bounds)))


def _drawn(items: Items, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each draw, the weighted sum of the terms, and the sum of the weights."""
    sums, weight = np.zeros((DRAWS, items.terms.shape[1])), np.zeros((DRAWS, 1))
    for start in range(0, len(items.counts), _KINDS_AT_ONCE):
        kinds = slice(start, start + _KINDS_AT_ONCE)
        # The weights of n items of one kind add up to a gamma variate of shape n.
        weights = rng.standard_gamma(items.counts[kinds], (DRAWS, len(items.counts[kinds])))
        sums += weights @ items.terms[kinds]
        weight += weights.sum(axis=1, keepdims=True)
    return sums, weight
