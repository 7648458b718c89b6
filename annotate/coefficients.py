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

from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
_CELLS_AT_ONCE = 2_000_000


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
class Coefficients:
    items: int
    fleiss_kappa: Estimate
    krippendorff_alpha: Estimate
    gwet_ac1: Estimate


def coefficients(counts: np.ndarray, seed: int = 0) -> Coefficients:
    """The three coefficients over the items with two votes or more, with bootstrap intervals."""
    counts = counts[counts.sum(axis=1) >= 2]
    items = len(counts)
    if not items:
        return Coefficients(0, *[Estimate(reason="no item has two votes")] * 3)
    # Items with the same counts are interchangeable, so a resample is a weight for each pattern.
    patterns, weights = np.unique(counts, axis=0, return_counts=True)
    values = _weighted(patterns, weights[np.newaxis])[:, 0]
    if np.isfinite(values[0]) and np.ptp(counts.sum(axis=1)) == 0:
        from statsmodels.stats.inter_rater import fleiss_kappa

        values[0] = fleiss_kappa(counts)  # The reference, wherever it can be computed.
    rng = np.random.default_rng(seed)
    step = max(1, min(RESAMPLES, _CELLS_AT_ONCE // len(patterns)))
    resampled = np.hstack(
        [
            _weighted(patterns, rng.multinomial(items, weights / items, size=step))
            for _ in range(0, RESAMPLES, step)
        ]
    )
    return Coefficients(
        items, *(_estimate(*one, items) for one in zip(values, resampled, strict=True))
    )


def _weighted(patterns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Kappa, alpha and AC1 (rows) for each row of `weights` (columns). Undefined is NaN."""
    votes = patterns.sum(axis=1)
    agreeing = (patterns * (patterns - 1)).sum(axis=1) / (votes * (votes - 1))
    weights = weights.astype(float)
    items = weights.sum(axis=1)
    observed = weights @ agreeing / items
    shares = weights @ (patterns / votes[:, np.newaxis]) / items[:, np.newaxis]
    totals = weights @ patterns
    total = totals.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = [
            (observed, (shares**2).sum(axis=1)),
            (
                weights @ (agreeing * votes) / total,
                (totals * (totals - 1)).sum(axis=1) / (total * (total - 1)),
            ),
            (observed, (shares * (1 - shares)).sum(axis=1) / (patterns.shape[1] - 1)),
        ]
        return np.array([(seen - chance) / (1 - chance) for seen, chance in pairs])


def _estimate(value: float, resampled: np.ndarray, items: int) -> Estimate:
    if not np.isfinite(value):
        return Estimate(reason="the votes never differ, so chance alone explains them")
    if items < 2:
        return Estimate(float(value), reason="one item gives no interval")
    low, high = np.quantile(resampled[np.isfinite(resampled)], [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def share(successes: int, trials: int) -> Estimate:
    """A proportion with Wilson's interval."""
    if not trials:
        return Estimate(reason="nothing to count")
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(low), float(high))
