"""Finding posts that are copies of one another.

Two posts are *the same* when their words are, whatever their case, punctuation, links and
mentions. They are *near copies* when the words that they share, in order, make up four fifths of
the longer one and are enough in number that no single word carries the meaning.

MinHash with banding (Broder 1997; Indyk and Motwani 1998) proposes pairs, and every pair is then
compared exactly. So the index can miss a copy, but never invents one.
"""

import zlib
from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import rensa
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from .vocabulary import Words
from .words import SHARED_WORDS_TO_GROUP, bare, words_of

_BANDS, _BAND_SIZE = 12, 3
# A post is compared with the first of its bucket and with this many neighbours, so that a
# bucket of thousands of templated posts costs no more than their number.
_NEIGHBOURS = 4
_BATCH = 2_000  # few enough to stay in the processor's cache
_MIX = np.uint64(0x9E3779B97F4A7C15)

Indices = NDArray[np.intp]


def repeat_key(text: str) -> str:
    """The form under which two texts are the same post."""
    return " ".join(key_words(text, bare(text)))


def key_words(text: str, bare_text: str) -> list[str]:
    """A post's words. One that has none is a single word, which only its like can match."""
    return words_of(bare_text) or ["".join(bare_text.split()) or text.strip()]


def near_duplicate_groups(texts: Sequence[str]) -> list[int]:
    """For each text, the index of the first text that a chain of copies joins it to.

    >>> near_duplicate_groups(["Kau bodoh!", "kau pandai", "@ali kau BODOH"])
    [0, 1, 0]
    """
    from scipy.cluster.hierarchy import DisjointSet

    groups, first = DisjointSet(range(len(texts))), {}
    for pair in near_duplicate_pairs(texts):
        groups.merge(*pair)
    return [first.setdefault(groups[post], post) for post in range(len(texts))]


def near_duplicate_pairs(texts: Sequence[str]) -> list[tuple[int, int]]:
    """The indices of texts that belong in one split."""
    words = Words.of(key_words(text, bare(text)) for text in texts)
    earlier, later = copies(words, SHARED_WORDS_TO_GROUP)
    return list(zip(earlier.tolist(), later.tolist(), strict=True))


def copies(words: Words, least_shared: int) -> tuple[Indices, Indices]:
    """Pairs of posts that are the same or near copies: the earlier ones, and the later ones."""
    posts = np.arange(len(words))
    first = _first_with_same_words(words)
    same = first != posts
    distinct = posts[~same & (words.lengths >= least_shared)]
    earlier, later = _near_copies(words, distinct, least_shared)
    return np.concatenate((first[same], earlier)), np.concatenate((posts[same], later))


def _first_with_same_words(words: Words) -> Indices:
    packed, seen = words.ids.tobytes(), {}
    spans = pairwise((words.starts * words.ids.itemsize).tolist())
    firsts = (seen.setdefault(packed[a:b], post) for post, (a, b) in enumerate(spans))
    return np.fromiter(firsts, np.intp, len(words))


def _near_copies(words: Words, posts: Indices, least_shared: int) -> tuple[Indices, Indices]:
    if len(posts) < 2:
        return posts[:0], posts[:0]
    signatures, sketches = _sketch(words, posts)
    lengths = words.lengths[posts]
    proposed = np.empty(0, np.int64)
    for band in range(_BANDS):
        pairs = [proposed]
        for left, right in _bucket_pairs(signatures, band):
            # Each bit that only one sketch has is a word that only that post has.
            only_left = np.bitwise_count(sketches[left] & ~sketches[right])
            only_right = np.bitwise_count(sketches[right] & ~sketches[left])
            at_most = np.minimum(lengths[left] - only_left, lengths[right] - only_right)
            likely = _enough(at_most, lengths[left], lengths[right], least_shared)
            left, right = left[likely], right[likely]
            pairs.append(np.minimum(left, right) * len(posts) + np.maximum(left, right))
        proposed = np.sort(np.concatenate(pairs))
        proposed = proposed[np.diff(proposed, prepend=-1) != 0]
    left, right = np.divmod(proposed, len(posts))
    shared = _shared_words(words, posts[left], posts[right])
    near = _enough(shared, lengths[left], lengths[right], least_shared)
    return posts[left[near]], posts[right[near]]


def _enough(shared: Indices, left: Indices, right: Indices, least: int) -> NDArray[np.bool_]:
    return (shared >= least) & (5 * shared >= 4 * np.maximum(left, right))


def _sketch(words: Words, posts: Indices) -> tuple[NDArray[np.uint32], NDArray[np.uint64]]:
    """The posts' MinHash signatures, a column each, and their words as 64 bits."""
    encoded = (word.encode(errors="replace") for word in words.vocabulary)
    hashes = np.fromiter(map(zlib.crc32, encoded), np.uint64) * _MIX
    bits = np.uint64(1) << (hashes >> np.uint64(58))
    size = _BANDS * _BAND_SIZE
    signatures = np.empty((size, len(posts)), np.uint32)
    sketches = np.empty(len(posts), np.uint64)
    for start in range(0, len(posts), _BATCH):
        part = slice(start, start + _BATCH)
        batch = words.take(posts[part])
        rows = rensa.RMinHash.digest_matrix_from_flat_token_hashes(  # pyright: ignore
            hashes[batch.ids], batch.starts.astype(np.uint64), size, 0
        ).to_rows()
        flat = array("I")  # which takes lists in faster than NumPy does
        for row in rows:
            flat.fromlist(row)
        signatures[:, part] = np.asarray(flat).reshape(-1, size).T
        sketches[part] = np.bitwise_or.reduceat(bits[batch.ids], batch.starts[:-1])
    return signatures, sketches


def _bucket_pairs(signatures: NDArray[np.uint32], band: int) -> Iterator[tuple[Indices, Indices]]:
    """Pairs of posts whose signatures agree throughout `band`."""
    key = np.zeros(signatures.shape[1], np.uint64)
    for row in range(_BAND_SIZE):
        key = (key + signatures[band * _BAND_SIZE + row]) * _MIX
    # The low bits order a bucket by further hashes, which brings its most alike posts together.
    key >>= np.uint64(24)
    for row in range(_BAND_SIZE, _BAND_SIZE + 3):
        further = signatures[(band * _BAND_SIZE + row) % len(signatures)]
        key = key << np.uint64(8) | (further * _MIX) >> np.uint64(56)
    order = np.argsort(key, kind="stable")
    bucket = key[order] >> np.uint64(24)
    for step in range(1, _NEIGHBOURS + 1):
        together = np.flatnonzero(bucket[step:] == bucket[:-step])
        yield order[together], order[together + step]
    starts = np.flatnonzero(np.concatenate(([True], bucket[1:] != bucket[:-1])))
    first = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    yield first[first != order], order[first != order]


def _shared_words(words: Words, left: Indices, right: Indices) -> Indices:
    """The length of each pair's longest common subsequence of words."""
    shared = np.empty(len(left), np.intp)
    for start in range(0, len(left), _BATCH):
        part = slice(start, start + _BATCH)
        sides = (_spelled(words.take(side[part])) for side in (left, right))
        shared[part] = list(map(LCSseq.similarity, *sides))
    return shared


def _spelled(words: Words) -> list[str]:
    """Each post as a string with one character for each word, which RapidFuzz compares fastest."""
    text = (words.ids % 0x100000 + 0x10000).astype("<u4").tobytes().decode("utf-32-le")
    return [text[start:end] for start, end in pairwise(words.starts.tolist())]
