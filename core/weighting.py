"""Weights for posts whose classes are not equally common."""

from collections.abc import Sequence

import numpy as np


def balanced(labels: Sequence[int] | np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights`, scaled so that every class that occurs has an equal share of the same total."""
    totals = np.bincount(labels, weights)
    return weights * totals.sum() / (np.count_nonzero(totals) * totals.take(labels))
