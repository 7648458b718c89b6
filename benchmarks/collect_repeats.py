"""The repeat filter's index, against comparing every pair of posts.

python benchmarks/collect_repeats.py
"""

import time

import numpy as np
from common import save, texts_of
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import CountVectorizer

from saring.core.text.duplicates import copies, repeat_key
from saring.core.text.vocabulary import Words
from saring.core.text.words import SHARED_WORDS_TO_DROP


def by_index(posts: list[list[str]]) -> set[int]:
    return set(copies(Words.of(posts), SHARED_WORDS_TO_DROP)[1].tolist())


def by_every_pair(posts: list[list[str]]) -> set[int]:
    """The posts that are the same as, or a near copy of, an earlier one."""
    letters: dict[str, str] = {}
    spelled = [
        "".join(letters.setdefault(word, chr(0x10000 + len(letters))) for word in post)
        for post in posts
    ]
    lengths, repeats = np.array(list(map(len, posts))), set()
    for start in range(0, len(posts), 500):
        end = min(start + 500, len(posts))
        shared = cdist(spelled[start:end], spelled[:end], scorer=LCSseq.similarity, dtype=np.int32)
        longer = np.maximum.outer(lengths[start:end], lengths[:end])
        copy = (shared == longer) | (shared >= SHARED_WORDS_TO_DROP) & (5 * shared >= 4 * longer)
        repeats.update(start + np.flatnonzero(np.tril(copy, start - 1).any(axis=1)))
    return repeats


def by_jaccard(posts: list[list[str]]) -> set[int]:
    """Another definition, as a check on ours: sets of words with a Jaccard index of 0.8 or more."""
    words = CountVectorizer(analyzer=list, binary=True).fit_transform(posts)
    sizes, repeats = words.getnnz(axis=1), set()
    for start in range(0, len(posts), 500):
        pairs = (words[start : start + 500] @ words.T).tocoo()
        later = pairs.row + start
        near = 5 * pairs.data >= 4 * (sizes[later] + sizes[pairs.col] - pairs.data)
        repeats.update(later[near & (pairs.col < later)])
    return repeats


def measure(texts: list[str]) -> dict[str, object]:
    posts = [repeat_key(text).split(" ") for text in texts]
    figures: dict[str, object] = {"posts": len(posts)}
    indexed = by_index(posts)
    for method in (by_index, by_every_pair, by_jaccard):
        started = time.perf_counter()
        repeats = method(posts)
        cost = {"repeats": len(repeats), "seconds": round(time.perf_counter() - started, 2)}
        agreement = {
            "index_precision": round(len(indexed & repeats) / len(indexed), 4),
            "index_recall": round(len(indexed & repeats) / len(repeats), 4),
        }
        figures[method.__name__] = cost if method is by_index else cost | agreement
    return figures


if __name__ == "__main__":
    files = ("labelled/hatem.csv", "raw/mixed-tweets.csv")
    save("collect_repeats", {name: measure(texts_of(name)) for name in files}, "rensa", "rapidfuzz")
