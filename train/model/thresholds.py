"""Where to cut between two labels. Only validation posts are given to these."""

from collections.abc import Sequence

import numpy as np

from ...core.labels import harmless_label
from ..metrics import decide, score

# The precision of fewer posts than this is mostly chance.
LEAST_FLAGGED = 10


def best_threshold(truth: Sequence[int], probabilities: np.ndarray) -> float:
    """Find the hundredth with the best macro F1; of equals, the nearest to a half."""
    candidates = sorted(range(1, 100), key=lambda hundredth: abs(hundredth - 50))
    return max(
        (hundredth / 100 for hundredth in candidates),
        key=lambda cut: score(truth, decide(probabilities, cut), "01").macro_f1 or 0,
    )


def flagged_class(labels: Sequence[str]) -> int:
    return 1 - labels.index(harmless_label(labels))


def flagged_from(labels: Sequence[str], threshold: float) -> tuple[str, float]:
    """Give the label to flag, and its probability at `threshold`, which is the second label's."""
    flagged = flagged_class(labels)
    return labels[flagged], threshold if flagged else 1 - threshold


def threshold_for_precision(
    truth: Sequence[int], probabilities: np.ndarray, labels: Sequence[str], wanted: float
) -> tuple[float, float]:
    """Find the threshold that flags most posts at the `wanted` precision, and its precision.

    Where none reaches that, it is the most precise one.
    """
    flagged = flagged_class(labels)
    # Sorted so that the posts to flag come first, and cut only between unequal probabilities.
    order = np.argsort(probabilities[:, 1] * (-1 if flagged else 1), kind="stable")
    values = np.append(probabilities[order, 1], 0 if flagged else 1)
    counts = np.arange(1, len(order) + 1)
    precisions = np.cumsum(np.asarray(truth)[order] == flagged) / counts
    possible = (values[:-1] != values[1:]) & (counts >= LEAST_FLAGGED) | (counts == len(order))
    reach = min(wanted, precisions[possible].max())
    last = np.flatnonzero(possible & (precisions >= reach))[-1]
    return float(values[last : last + 2].mean()), float(precisions[last])
