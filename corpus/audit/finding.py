"""What the checks look at, and what they report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ...core.text import mask
from ...core.text.duplicates import near_duplicate_groups

# The chance that a check reports anything on a corpus whose labels are random.
FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Finding:
    """One fault of a corpus. `ids` are the posts to look at, the clearest first."""

    kind: str
    rows: int
    message: str
    ids: list[str] = field(default_factory=list)
    examples: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Corpus:
    """A release's rows, in the order in which they arrived, and its manifest."""

    rows: Sequence[Mapping[str, Any]]
    facts: Mapping[str, Any]

    @cached_property
    def names(self) -> list[str]:
        return self.facts["labels"]

    @cached_property
    def texts(self) -> list[str]:
        return [row["text"] for row in self.rows]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([row["label"] for row in self.rows])

    @cached_property
    def groups(self) -> np.ndarray:
        """Near-duplicates, found afresh and not taken from the release's word."""
        return np.array(near_duplicate_groups([mask(text) for text in self.texts]))

    @cached_property
    def independent(self) -> np.ndarray:
        """One row of each group, since a hundred copies are no more evidence than one."""
        return np.unique(self.groups)

    def ids(self, places: Sequence[int] | np.ndarray) -> list[str]:
        return [self.rows[place]["id"] for place in places]
