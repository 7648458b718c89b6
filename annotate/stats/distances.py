"""Krippendorff's alpha where answers can be near one another: 1 - observed / expected distance.

Observed is the mean distance between two votes on one item, and expected that between any two
votes (Krippendorff 2004).

- Sets are as far apart as Jaccard's distance says, and two empty sets are the same.
- Two ranks are as far apart as the square of the number of votes between them.

>>> round(jaccard_alpha([[frozenset("a"), frozenset("ab")], [frozenset(), frozenset()]]).value, 3)
0.667
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import permutations

import numpy as np

from ...core import InputError
from ...core.intervals import Estimate, Items, bayesian_bootstrap
from .coefficients import bounded, distinct, prior_patterns

MAX_SETS = 2000
Figures = Callable[[np.ndarray], np.ndarray]


def jaccard_alpha(items: Iterable[Sequence[frozenset[str]]]) -> Estimate:
    """Each of `items` is its votes."""
    from scipy.sparse import csr_matrix

    given = [votes for votes in items if len(votes) > 1]
    if not given:
        return Estimate(reason="no item has two votes")
    options = Counter(option for votes in given for vote in votes for option in vote)
    rarest = frozenset(sorted(options, key=lambda option: (options[option], option))[:1])
    sets = sorted({rarest, frozenset(), *(vote for votes in given for vote in votes)}, key=sorted)
    if len(sets) > MAX_SETS:
        raise InputError(
            f"These votes are {len(sets):,} different sets of options, past the limit of "
            f"{MAX_SETS:,}: measure one round at a time, or merge options."
        )
    has = np.array([[option in chosen for option in options] for chosen in sets], dtype=float)
    shared = has @ has.T
    either = has.sum(axis=1) + has.sum(axis=1)[:, None] - shared
    apart = (either - shared) / np.maximum(either, 1)
    place = {chosen: at for at, chosen in enumerate(sets)}

    def kinds(items: Iterable[Sequence[frozenset[str]]], weight: float = 1) -> Items:
        """An item's terms are its summed distance, and its count of each set."""
        counted = Counter(tuple(sorted(map(place.__getitem__, votes))) for votes in items)
        cells = []
        for row, votes in enumerate(sorted(counted)):
            within = sum(apart[pair] for pair in permutations(votes, 2)) / (len(votes) - 1)
            cells += [(within, row, 0), *((1, row, 1 + vote) for vote in votes)]
        values, *at = zip(*cells, strict=True)
        terms = csr_matrix((values, at), shape=(len(counted), 1 + len(sets)))
        return Items(terms, weight * np.array([counted[votes] for votes in sorted(counted)]))  # type: ignore

    def figures(sums: np.ndarray) -> np.ndarray:
        totals = sums[:, 1:]
        return _alpha(sums[:, 0], ((totals @ apart) * totals).sum(axis=1), totals.sum(axis=1))

    votes, pair = int(np.median([*map(len, given)])), (rarest, frozenset[str]())
    disputed = [
        [first] * (votes - votes // 2) + [second] * (votes // 2)
        for first, second in permutations(pair)
    ]
    priors = [kinds(disputed, 0.5), kinds([[chosen] * votes for chosen in pair], 0.5)]
    return _with_interval(figures, kinds(given), priors)


def ordinal_alpha(counts: np.ndarray) -> Estimate:
    """`counts` has votes by item and option, with the options in their order."""
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        return Estimate(reason="no item has two votes")
    options = counts.shape[1]

    def terms(patterns: np.ndarray) -> np.ndarray:
        """Each item's coincidence matrix, as a row."""
        pairs = patterns[:, :, None] * (patterns[:, None, :] - np.eye(options))
        return pairs.reshape(len(patterns), -1) / (patterns.sum(axis=1, keepdims=True) - 1)

    def figures(sums: np.ndarray) -> np.ndarray:
        coincidences = sums.reshape(-1, options, options)
        totals = coincidences.sum(axis=2)
        middles = totals.cumsum(axis=1) - totals / 2
        apart = (middles[:, :, None] - middles[:, None, :]) ** 2
        expected = (totals[:, :, None] * totals[:, None, :] * apart).sum(axis=(1, 2))
        return _alpha((coincidences * apart).sum(axis=(1, 2)), expected, totals.sum(axis=1))

    patterns, weights = distinct(counts)
    priors = [
        Items(terms(prior), np.full(options, 1 / options)) for prior in prior_patterns(counts)
    ]
    return _with_interval(figures, Items(terms(patterns), weights), priors)


def _alpha(observed: np.ndarray, expected: np.ndarray, votes: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return (1 - (votes - 1) * observed / expected)[:, None]


def _with_interval(figures: Figures, sample: Items, priors: Sequence[Items]) -> Estimate:
    ((value,),) = figures(sample.counts[np.newaxis] @ sample.terms)
    return bounded(value, bayesian_bootstrap(figures, sample, priors)[0], sample.counts.sum())
