"""Labels that a detector which never saw the post contradicts.

As in confident learning (Northcutt, Jiang and Chuang 2021), a post is suspect when the detector
prefers another label, and is as sure of it as it is on average for posts that do have that label.
"""

from collections.abc import Iterator

import numpy as np

from .finding import Corpus, Finding

_LEAST_POSTS = 50


def suspect_labels(corpus: Corpus) -> Iterator[Finding]:
    from ...core.text.ngrams import out_of_fold_probabilities

    labels, classes = corpus.labels, len(corpus.names)
    if len(corpus.independent) < _LEAST_POSTS:
        return
    probabilities = out_of_fold_probabilities(
        corpus.texts, labels.tolist(), corpus.groups.tolist(), classes=classes
    )
    # The detector weighs all labels alike. Undo that, or every rare label would accuse the others.
    counts = np.bincount(labels, minlength=classes)
    probabilities = probabilities * counts
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    given = probabilities[np.arange(len(labels)), labels]
    usual = np.bincount(labels, weights=given, minlength=classes) / np.maximum(counts, 1)
    preferred, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    suspect = np.flatnonzero((preferred != labels) & (sureness >= usual[preferred]))
    if len(suspect):
        ranked = suspect[np.argsort((given - sureness)[suspect], kind="stable")]
        yield Finding(
            "suspect-label",
            len(ranked),
            f"Out-of-fold predictions contradict the labels of {len(ranked):,} posts "
            f"({len(ranked) / len(labels):.1%}). Many are only hard: a round can tell which.",
            corpus.ids(ranked),
        )
