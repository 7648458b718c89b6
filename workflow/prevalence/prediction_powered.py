"""Prediction-powered inference for a share (PPI++, Angelopoulos, Duchi and Zrnic 2023).

From the labels y and scores f of n random posts, and the scores u of the N other posts:

    share = λ mean(u) + mean(y - λf),    λ = cov(y, f) / ((1 + n/N) var(scores)), from 0 to 1

The normal interval fails when the sample holds few of the detector's errors. This one is the
Bayesian bootstrap of y - λf, half of whose draws have a prior of one missed post, and half of one
false alarm. With λ = 0 that is the mid-p interval. Its ends come from its first three moments, so
nothing is drawn. docs/results.md has its coverage.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from ...core.intervals import Estimate, estimate

METHOD = "prediction-powered inference (PPI++), mid-p Bayesian bootstrap"
METHOD_WITHOUT_SCORES = "the labels of a random sample, mid-p Bayesian bootstrap"


@dataclass(frozen=True)
class Scored:
    """What a share needs of the scores of the unlabelled posts."""

    count: float = 0
    mean: float = 0
    variance: float = 0
    least: float = math.inf
    most: float = -math.inf

    @classmethod
    def of(cls, u: np.ndarray) -> "Scored":
        return cls(len(u), u.mean(), u.var(), u.min(), u.max()) if len(u) else cls()


def power_tuning(y: np.ndarray, f: np.ndarray, u: Scored) -> float:
    """λ, the weight of the scores. A useless detector gets 0, which leaves the labels alone."""
    n, total = len(y), len(y) + u.count
    if not u.count or max(u.most, f.max()) == min(u.least, f.min()):
        return 0
    squares = n * f.var() + u.count * (u.variance + n / total * (u.mean - f.mean()) ** 2)
    covariance = ((y - y.mean()) * f).mean()
    return min(max(covariance * u.count / total / (squares / (total - 1)), 0), 1)


def ppi_share(y: np.ndarray, f: np.ndarray, u: Scored, times: float = 1) -> Estimate:
    """`times` gives the interval of a like sample that is so many times as large."""
    n = times * len(y)
    weight = power_tuning(y, f, u) * (1 - (n - len(y)) / u.count) if u.count else 0
    residuals = y - weight * (f - u.mean)
    false_alarm = -weight * (max(u.most, f.max()) - u.mean)
    miss = 1 - weight * (min(u.least, f.min()) - u.mean)
    low, high = (_moments(residuals, n, prior) for prior in (false_alarm, miss))
    mean, variance, third = (low + high) / 2
    apart = (high[0] - low[0]) / 2
    variance += apart**2 + (weight**2 * u.variance / (u.count + len(y) - n) if weight else 0)
    third += 1.5 * apart * (high[1] - low[1])
    value, *ends = np.clip([residuals.mean(), *_pearson_ends(mean, variance, third)], 0, 1)
    return estimate(value, ends)


def labels_to_halve(y: np.ndarray, f: np.ndarray, u: Scored) -> int | None:
    """How many more labels would halve the interval. None if there are not that many posts."""

    def width(more: int) -> float:
        share = ppi_share(y, f, u, 1 + more / len(y))
        return (share.high or 0) - (share.low or 0)

    wanted = width(0) / 2
    more = bisect_left(range(int(u.count)), True, key=lambda more: width(more) <= wanted)
    return more if more < u.count else None


def _moments(residuals: np.ndarray, n: float, prior: float) -> np.ndarray:
    """Mean, variance and third central moment of a Dirichlet-weighted mean of n + 1 items."""
    mean = (n * residuals.mean() + prior) / (n + 1)
    away, prior_away = residuals - mean, prior - mean
    second = (n * (away * away).mean() + prior_away**2) / (n + 1)
    third = (n * (away * away * away).mean() + prior_away**3) / (n + 1)
    return np.array([mean, second / (n + 2), 2 * third / ((n + 2) * (n + 3))])


def _pearson_ends(mean: float, variance: float, third: float) -> np.ndarray:
    """The central 95% of the shifted gamma distribution that has these moments."""
    from scipy.special import gammaincinv

    skew = third / variance**1.5
    skew = math.copysign(max(abs(skew), 1e-3), skew)
    shape = 4 / skew**2
    return mean + math.sqrt(variance) * skew / 2 * (gammaincinv(shape, [0.025, 0.975]) - shape)
