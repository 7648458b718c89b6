"""Whether a labelled sample can have been drawn at random. Nothing can prove that it was."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

_LEVEL, _LEVEL_IF_NEARLY_EVEN = 0.001, 0.02
_NEARLY = 0.03
_FEWEST_TO_BALANCE = 20


def not_random(
    scores: Iterable[tuple[np.ndarray, np.ndarray]],
    counts: Sequence[int],
    flagged: Sequence[float | None],
) -> str | None:
    """Why chance is implausible, if it is.

    `scores` has, for each label, those of the sample and of the other posts. `counts` has the
    sample's posts with each label, if somebody may have balanced them, and `flagged` the share of
    the other posts that the detector gave it.
    """
    unevenness = _unevenness([count for count in counts if count])
    if unevenness == 0 or (unevenness <= _NEARLY and _unexpected(counts, flagged)):
        return (
            f"The labels are split about evenly ({', '.join(map(str, counts))}), as when posts are "
            "picked to balance them, and such a sample cannot tell a share: label a new one, drawn "
            "at random from all scored posts. If this one was, add posts drawn in the same way."
        )
    level = _LEVEL_IF_NEARLY_EVEN if unevenness <= _NEARLY else _LEVEL
    if any(_chance(sample, rest) < level for sample, rest in scores):
        return (
            f"The scores of the labelled posts are unlike those of the others (p < {level}), as "
            "when they were chosen by label, score or keyword, or the detector learned from "
            "them: label a new sample, drawn at random from all scored posts."
        )
    return None


def _unevenness(counts: Sequence[int]) -> float:
    """How far the labels' shares are from being equal, or one of them from being half."""
    total = sum(counts)
    if total < _FEWEST_TO_BALANCE or len(counts) < 2:
        return 1
    return min((max(counts) - min(counts)) / total / 2, abs(max(counts) / total - 0.5))


def _unexpected(counts: Sequence[int], flagged: Sequence[float | None]) -> bool:
    """A poor detector's scores hide a balanced sample, but it still flags few posts."""
    from scipy.stats import binomtest

    return any(
        share is not None and binomtest(count, sum(counts), share).pvalue < _LEVEL_IF_NEARLY_EVEN
        for count, share in zip(counts, flagged, strict=True)
        if count
    )


def _chance(sample: np.ndarray, rest: np.ndarray) -> float:
    """The lower p-value of two tests: of the scores' distributions, and of their means."""
    from scipy.stats import ks_2samp

    # The larger variance, since scores are skewed where a label is rare.
    error = math.sqrt(max(sample.var(), rest.var()) * (1 / len(sample) + 1 / len(rest)))
    gap = abs(sample.mean() - rest.mean())
    of_means = math.erfc(gap / error / math.sqrt(2)) if error > 1e-9 else 1
    return min(of_means, ks_2samp(sample, rest, method="asymp")[1])  # type: ignore
