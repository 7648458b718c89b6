"""The words of many posts as arrays of numbers, so that NumPy can work on all at once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Words:
    """The words of many posts. Those of post `i` are `ids[starts[i] : starts[i + 1]]`."""

    vocabulary: list[str]
    ids: NDArray[np.uint32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, posts: Iterable[list[str]]) -> "Words":
        numbering: dict[str, int] = defaultdict(count().__next__)
        number = numbering.__getitem__
        ids, starts = array("I"), array("q", [0])
        for words in posts:
            ids.fromlist(list(map(number, words)))
            starts.append(len(ids))
        return cls(list(numbering), np.asarray(ids, np.uint32), np.asarray(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def take(self, posts: NDArray[np.intp]) -> "Words":
        """The words of `posts` alone, over the same vocabulary."""
        lengths = self.starts[posts + 1] - self.starts[posts]
        starts = np.concatenate(([0], np.cumsum(lengths)))
        places = np.repeat(self.starts[posts] - starts[:-1], lengths) + np.arange(starts[-1])
        return Words(self.vocabulary, self.ids[places], starts)
