"""The contract of a filter: it gives a reason to drop a post, or none.

Posts are read once, into arrays, and each filter then judges all of them at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from ...core import Settings
from ...core.text.duplicates import key_words
from ...core.text.vocabulary import Words
from ...core.text.words import bare
from . import FILTERS

Mask = NDArray[np.bool_]


class Collected:
    """All collected posts, in order of arrival.

    `characters` and `words` leave out links, mentions and contact details. `retweets` pairs a
    post's seq with the id of the post that it retweets or is. `superseded` gives, by seq, the
    version of an edited post that is kept instead.
    """

    def __init__(
        self,
        rows: Iterable[tuple[int, str]],
        retweets: Sequence[Sequence],
        superseded: Mapping[int, int],
    ) -> None:
        seqs, texts, characters = list[int](), list[str](), list[int]()

        def read() -> Iterator[list[str]]:
            for seq, text in rows:
                written = bare(text)
                seqs.append(seq)
                texts.append(text)
                characters.append(len(" ".join(written.split())))
                yield key_words(text, written)

        self.words = Words.of(read())
        self.seqs, self.characters = np.array(seqs, np.int64), np.array(characters, np.int64)
        self.texts, self.retweets, self.superseded = texts, retweets, superseded
        self.kept = np.ones(len(seqs), bool)  # by the filters so far
        # Evidence that a filter may set, which is stored with the verdict.
        self.malay_scores = np.full(len(seqs), np.nan)
        self.repeats = np.zeros(len(seqs), np.int64)  # the seq of an earlier copy, or 0


class Filter(Protocol):
    """A module that judges posts, by this function."""

    def drops(self, posts: Collected, settings: Settings) -> Mask | list[bool]:
        """For each post, whether to drop it."""
        ...


def judge(posts: Collected, settings: Settings) -> Iterator[tuple[int, str, float, int]]:
    """Each post's seq, its status, and the evidence."""
    statuses = np.array(["kept"], object).repeat(len(posts.seqs))
    for reason, module in FILTERS.items():
        member = cast(Filter, import_module(module, __package__))
        dropped = posts.kept & np.asarray(member.drops(posts, settings), bool)
        statuses[dropped], posts.kept[dropped] = reason, False
    columns = posts.seqs, statuses, posts.malay_scores, posts.repeats
    return zip(*(column.tolist() for column in columns), strict=True)
