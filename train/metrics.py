"""How good a detector's labels are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LabelScores:
    """Precision is undefined for a label never predicted, and recall for one with no posts."""

    label: str
    posts: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Scores:
    """`precision` and `recall` are macro averages. `confusion` has a row for each true label."""

    posts: int
    confusion: list[list[int]]
    labels: list[LabelScores]
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    macro_f1: float | None = None
    weighted_f1: float | None = None

    def withheld(self) -> "Scores":
        """The counts alone, for a model whose scores would be mistaken for a result."""
        labels = [LabelScores(row.label, row.posts, None, None, None) for row in self.labels]
        return Scores(self.posts, self.confusion, labels)


def score(
    truth: Sequence[int] | np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> Scores:
    """Averages are scikit-learn's: over labels that occur or are predicted, undefined as 0."""
    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(confusion, (np.asarray(truth), predicted), 1)
    rows = [
        LabelScores(
            label,
            int(posts),
            _ratio(right, chosen),
            _ratio(right, posts),
            _ratio(2 * right, posts + chosen),
        )
        for label, right, posts, chosen in zip(
            labels, confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), strict=True
        )
    ]
    seen = [row for row in rows if row.f1 is not None]
    return Scores(
        len(truth),
        confusion.tolist(),
        rows,
        accuracy=_ratio(confusion.trace(), len(truth)),
        precision=_ratio(sum(row.precision or 0 for row in seen), len(seen)),
        recall=_ratio(sum(row.recall or 0 for row in seen), len(seen)),
        macro_f1=_ratio(sum(row.f1 or 0 for row in seen), len(seen)),
        weighted_f1=_ratio(sum((row.f1 or 0) * row.posts for row in seen), len(truth)),
    )


def decide(probabilities: np.ndarray, threshold: float | None = None) -> np.ndarray:
    """The likeliest class or, with a threshold, the second of two where it reaches that."""
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(int)


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
