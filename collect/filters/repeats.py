"""Posts that repeat another: duplicates, near-duplicates, retweets and edits."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...core import Settings
from ...core.text.duplicates import Indices, copies
from ...core.text.vocabulary import Words
from ...core.text.words import SHARED_WORDS_TO_DROP
from ...guidelines import GROUPS
from .base import Collected, Mask

_ELLIPSES = ("…", "...")
# A text cut short is known by this many opening words.
_OPENING = 10
# In a post of fewer words, one word can be the whole point.
_SHORT = 15


def drops(posts: Collected, settings: Settings) -> Mask:
    key_terms = {*GROUPS, *map(str.lower, settings.keywords)}
    superseded = np.isin(posts.seqs, [*posts.superseded])
    # A post that is dropped anyway must not cost its fuller copy a place.
    earlier = _kept_copies(posts, np.flatnonzero(posts.kept & ~superseded), key_terms)
    posts.repeats = np.where(earlier >= 0, posts.seqs[earlier], 0)
    for post in np.flatnonzero(posts.kept & superseded):
        posts.repeats[post] = posts.superseded[posts.seqs[post]]
    return posts.repeats > 0


def _kept_copies(posts: Collected, among: Indices, key_terms: set[str]) -> Indices:
    """For each post, the first post of `among` that it repeats, or -1.

    Posts rank by arrival, but retweets that were cut short come after all whole texts.
    """
    count = len(posts.seqs)
    cut = np.array([_is_cut_retweet(text) for text in posts.texts], bool)
    ranked = among[np.argsort(cut[among], kind="stable")]
    rank = np.full(count, count)
    rank[ranked] = np.arange(len(ranked))
    first = np.full(count, len(ranked))
    earlier, later = copies(posts.words.take(ranked), SHARED_WORDS_TO_DROP)
    same = ~_differ_in_point(posts.words, ranked[earlier], ranked[later], key_terms)
    np.minimum.at(first, ranked[later[same]], earlier[same])
    for family in (*_families(posts), *_cut_short(posts.words, ranked, cut)):
        members = sorted((post for post in family if rank[post] < count), key=rank.__getitem__)
        if len(members) > 1:
            first[members[1:]] = np.minimum(first[members[1:]], rank[members[0]])
    return np.append(ranked, -1)[first]


def _is_cut_retweet(text: str) -> bool:
    return text.startswith("RT @") and text.rstrip().endswith(_ELLIPSES)


def _differ_in_point(words: Words, firsts: Indices, seconds: Indices, key_terms: set[str]) -> Mask:
    """Which pairs of short near copies swap a keyword or a group's name for another word."""
    marked = {number for number, word in enumerate(words.vocabulary) if word in key_terms}
    differ = np.zeros(len(firsts), bool)
    for pair in np.flatnonzero(words.lengths[firsts] < _SHORT).tolist():
        first, second = (
            set(words.ids[words.starts[post] : words.starts[post + 1]].tolist())
            for post in (firsts[pair], seconds[pair])
        )
        differ[pair] = bool(first - second and second - first and (first ^ second) & marked)
    return differ


def _families(posts: Collected) -> Iterable[list[int]]:
    """Each post with its retweets, as X's ids tell them."""
    families: dict[str, list[int]] = {}
    for seq, origin in posts.retweets:
        families.setdefault(origin, []).append(int(posts.seqs.searchsorted(seq)))
    return families.values()


def _cut_short(words: Words, ranked: Indices, is_cut: Mask) -> Iterator[list[int]]:
    """Each retweet that X cut short, with the first post that has the words which it kept."""
    ids, starts = words.ids, words.starts
    long = ranked[words.lengths[ranked] > _OPENING]
    cut = long[is_cut[long]].tolist()
    if not cut:
        return
    packed, size = ids.tobytes(), ids.itemsize
    spans = (starts * size).tolist()
    opening_with: dict[bytes, list[int]] = {
        packed[spans[post] : spans[post] + _OPENING * size]: [] for post in cut
    }
    for post in long.tolist():
        alike = opening_with.get(packed[spans[post] : spans[post] + _OPENING * size])
        # Bounded, so that thousands of posts with one opening are not all compared.
        if alike is not None and len(alike) < 50:
            alike.append(post)
    for post in cut:
        kept = packed[spans[post] : spans[post + 1] - size]  # the last word may be half a word
        for other in opening_with[kept[: _OPENING * size]]:
            if other != post and packed.startswith(kept, spans[other], spans[other + 1]):
                yield [post, other]
