"""Batches of posts that are alike in length, so that little work is spent on padding."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

# Padded tokens in one pass. With gradients, a base-size encoder holds about 1 MB for each.
TOKEN_BUDGET = 1536
# Batches that are sorted together: enough to match lengths, few enough to differ each epoch.
_POOL = 50


def shuffled_batches(lengths: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """Give one epoch's batches, as indices of `lengths`. All but one have `size` posts."""
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(len(lengths)).tolist()
    batches = []
    for start in range(0, len(order), size * _POOL):
        pool = sorted(order[start : start + size * _POOL], key=lengths.__getitem__)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [batches[place] for place in random.permutation(len(batches))]


def by_length(
    lengths: Sequence[int], places: Iterable[int] | None = None, budget: int | None = None
) -> list[list[int]]:
    """Sort `places` (by default all) by length, into passes that keep within the token budget."""
    passes: list[list[int]] = []
    for place in sorted(range(len(lengths)) if places is None else places, key=lengths.__getitem__):
        if not passes or (len(passes[-1]) + 1) * lengths[place] > (budget or TOKEN_BUDGET):
            passes.append([])
        passes[-1].append(place)
    return passes


def lengths_of(posts: Sequence[Any]) -> list[int]:
    """Each post has its tokens for each encoder, of which the longest count."""
    return [max(map(len, post)) for post in posts]


def in_passes(
    forward: Callable[[Any], np.ndarray], posts: Sequence[Any], budget: int | None = None
) -> np.ndarray:
    """Call `forward` on passes of like length, and give its outputs in the order of `posts`."""
    passes = by_length(lengths_of(posts), budget=budget)
    outputs = np.concatenate([forward([posts[place] for place in places]) for places in passes])
    return outputs[np.argsort(np.concatenate(passes))]
