"""Labels that a detector which never saw the post contradicts.

As in confident learning (Northcutt, Jiang and Chuang 2021), a post is suspect when the detector
prefers another label, and is as sure of it as it is on average for posts that do have that label.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from .ngrams import out_of_fold_probabilities


def suspects_among(
    texts: Sequence[str], labels: Sequence[int], groups: Sequence[Hashable], classes: int
) -> np.ndarray:
    """The places of the suspect posts, most suspect first."""
    probabilities = out_of_fold_probabilities(texts, labels, groups, classes=classes)
    # The detector weighs all labels alike. Undo that, or every rare label would accuse the others.
    counts = np.bincount(labels, minlength=classes)
    probabilities = probabilities * counts
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    given = probabilities[np.arange(len(labels)), labels]
    usual = np.bincount(labels, weights=given, minlength=classes) / np.maximum(counts, 1)
    preferred, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    suspect = np.flatnonzero((preferred != labels) & (sureness >= usual[preferred]))
    return suspect[np.argsort((given - sureness)[suspect], kind="stable")]
