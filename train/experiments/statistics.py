"""Intervals and tests for scores on splits that share their training posts.

Such scores are not independent, so the usual variance of their mean, s^2 / n, is far too small.
Nadeau and Bengio (2003) put s^2 (1 / n + test posts / training posts) in its place.
"""

from collections.abc import Sequence

import numpy as np

from ...annotate import Estimate


def mean_of(scores: Sequence[float | None], overlap: float, lowest: float = 0) -> Estimate:
    """The mean with its 95% interval. `overlap` is test posts over training posts."""
    from scipy.stats import t

    values = np.array([score for score in scores if score is not None])
    if len(values) < 2:
        value = float(values[0]) if len(values) else None
        return Estimate(value, reason="one run gives no interval" if len(values) else "no run")
    if np.ptp(values) == 0:
        return Estimate(float(values[0]), reason="equal runs give no interval")
    reach = t.ppf(0.975, len(values) - 1) * _standard_error(values, overlap)
    mean = values.mean()
    return Estimate(float(mean), float(max(lowest, mean - reach)), float(min(1, mean + reach)))


def p_value(differences: Sequence[float], overlap: float) -> float | None:
    """Two-sided, for the hypothesis that the paired differences have a mean of zero."""
    from scipy.stats import t

    values = np.array(differences)
    if len(values) < 2:
        return None
    if (error := _standard_error(values, overlap)) == 0:
        return None if values.any() else 1.0
    return float(2 * t.sf(abs(values.mean()) / error, len(values) - 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values corrected for their number."""
    from statsmodels.stats.multitest import multipletests

    known = [value for value in p_values if value is not None]
    corrected = iter(np.asarray(multipletests(known, method="holm")[1]).tolist() if known else [])
    return [None if value is None else next(corrected) for value in p_values]


def _standard_error(values: np.ndarray, overlap: float) -> float:
    return float(np.sqrt(values.var(ddof=1) * (1 / len(values) + overlap)))
