"""Votes as numbers, for the algorithms that work on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core import InputError

Vote = tuple[str, str, str]  # item, annotator, label
MAX_LABELS = 50
MAX_ANNOTATORS = 2000


@dataclass(frozen=True)
class VoteMatrix:
    """Votes as arrays.

    Vote v is `annotators[annotator[v]]` saying `labels[label[v]]` of `items[item[v]]`.
    """

    items: list[str]
    annotators: list[str]
    labels: list[str]
    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray

    @classmethod
    def of(cls, votes: Iterable[Vote], labels: Sequence[str] = ()) -> "VoteMatrix":
        """Each person's first vote on each item. `labels` may name some that nobody used."""
        first: dict[tuple[str, str], str] = {}
        for item, annotator, label in votes:
            first.setdefault((item, annotator), label)
        items = list(dict.fromkeys(item for item, _ in first))
        annotators = sorted({annotator for _, annotator in first})
        names = [*labels, *sorted(set(first.values()) - set(labels))]
        if len(names) > MAX_LABELS or len(annotators) > MAX_ANNOTATORS:
            raise InputError(
                f"These votes have {len(names):,} labels and {len(annotators):,} annotators, past "
                f"the limits of {MAX_LABELS} and {MAX_ANNOTATORS:,}: check which column is which."
            )
        return cls(
            items,
            annotators,
            names,
            _numbered((item for item, _ in first), items),
            _numbered((annotator for _, annotator in first), annotators),
            _numbered(first.values(), names),
        )

    def counts(self) -> np.ndarray:
        """Votes by item and label."""
        counts = np.zeros((len(self.items), len(self.labels)), dtype=np.int64)
        np.add.at(counts, (self.item, self.label), 1)
        return counts


def _numbered(values: Iterable[str], names: list[str]) -> np.ndarray:
    numbers = {name: number for number, name in enumerate(names)}
    return np.fromiter(map(numbers.__getitem__, values), dtype=np.int64)
