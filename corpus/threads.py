"""Keeping each video or thread in one split, and saying so where they are too few for that.

Comments under one video share its topic and its names, so a detector that is tested on the videos
that it learned from looks better than it will on new ones.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core import Project
from ..core.posts.ids import post_of_row
from ..core.store import Database
from . import store
from .splits import SPLITS, Placement, Shares, Unit, by_precedence, place

Rows = Sequence[Mapping[str, Any]]


def place_by_thread(
    units: Sequence[Unit],
    ties: Sequence[tuple[int, int]],
    threads: Sequence[str | None],
    shares: Shares,
    seed: str,
) -> Placement:
    """As `place`, with each new unit in the split of its thread if there are enough `threads`.

    It first tries to keep every post. If near copies join too many threads, or too many hold a post
    that cannot be tested on, it places the threads alone and holds such posts out.
    """
    by_post, sizes = place(units, ties, shares, seed), Counter(threads)
    leaders: dict[str, int] = {}
    # A thread's leader is the post whose split its new posts take.
    leader_of = {
        index: leaders.setdefault(thread, index)
        for index in by_precedence(units)
        if (thread := threads[index]) and sizes[thread] > 1
    }
    thread_ties = [(leader, index) for index, leader in leader_of.items() if not units[index].split]
    if not thread_ties:
        return by_post

    def place_with_leaders(proposal: Placement) -> Placement:
        proposed = list(units)
        for leader, index in thread_ties:
            split = units[leader].split or proposal.splits.get(leader, "train")
            proposed[index] = replace(units[index], split=split, proposed=True)
        return place(proposed, ties, shares, seed)

    labels = [unit.label for unit in units]
    placement = place_with_leaders(place(units, [*ties, *thread_ties], shares, seed))
    if is_balanced(labels, placement.splits, by_post.splits):
        return placement
    testable = [
        replace(unit, untestable=None) if index in leader_of else unit
        for index, unit in enumerate(units)
    ]
    placement = place_with_leaders(place(testable, thread_ties, shares, seed))
    if is_balanced(labels, placement.splits, by_post.splits):
        return placement

    # Threads that only grew, however unevenly, are no reason to spoil a test on unseen threads.
    tested = [index for index, unit in enumerate(units) if unit.split == "test" and threads[index]]
    unseen = all(units[leader_of.get(index, index)].split == "test" for index in tested)
    growth = {index for leader, index in thread_ties if units[leader].split}
    without_growth = [None if index in growth else label for index, label in enumerate(labels)]
    if tested and unseen and is_balanced(without_growth, placement.splits, by_post.splits):
        return placement
    return by_post


def is_balanced(
    labels: Sequence[str | None], splits: Mapping[int, str], by_post: Mapping[int, str]
) -> bool:
    """Whether `splits` can stand in for those made `by_post`, which take no notice of threads.

    Each must be from half to twice the size, and lose no label that leaves it with only one. The
    training split must lose none.
    """
    for name in SPLITS:
        held, usual = (
            Counter(labels[index] for index in given if given[index] == name and labels[index])
            for given in (splits, by_post)
        )
        needed = len(usual) if name == "train" else min(len(usual), 2)
        if len(held) < needed or not usual.total() / 2 <= held.total() <= 2 * usual.total():
            return False
    return True


def find_threads(db: Database, posts: Iterable[str]) -> dict[str, str]:
    """By id, the thread of each of `posts` that has one, and of the posts that they answer.

    A post that names none takes one that is named in its tree of replies. Failing that, a title in
    that tree stands for the thread on its platform, or else the tree's root does.
    """
    rows = store.with_ancestors(db, posts)
    roots = _roots({row["id"]: row["parent"] for row in rows if row["parent"]})
    given = {row["id"]: row["thread"] for row in rows if row["thread"]}
    titles = {row["id"]: f"{row['platform']} {row['title']}" for row in rows if row["title"]}
    by_title = {title: given[post] for post, title in titles.items() if post in given}
    by_root = {root: root for root in roots.values()}
    by_root |= {roots.get(post, post): by_title.get(title, title) for post, title in titles.items()}
    by_root |= {roots.get(post, post): thread for post, thread in given.items()}
    trees = {row["id"]: roots.get(row["id"], row["id"]) for row in rows}
    return {post: by_root[root] for post, root in trees.items() if root in by_root} | given


def _roots(parents: Mapping[str, str]) -> dict[str, str]:
    """By reply, the post at the top of its chain of `parents`. In a cycle, one of its posts."""
    roots: dict[str, str] = {}
    for reply in parents:
        chain, post = set[str](), reply
        while post in parents and post not in roots and post not in chain:
            chain.add(post)
            post = parents[post]
        roots |= dict.fromkeys(chain, roots.get(post, post))
    return roots


def threads_of(project: Project, ids: Sequence[str]) -> dict[str, str]:
    """By the id of a release's row, the thread of its post."""
    with project.read() as db:
        known = find_threads(db, {*ids, *map(post_of_row, ids)})
    return {id_: thread for id_ in ids if (thread := known.get(id_, known.get(post_of_row(id_))))}


def tested_and_seen(rows: Rows) -> tuple[list[str], list[str]]:
    """The ids of a release's test rows, and those of the rest."""
    tested = [row["id"] for row in rows if row["split"] == "test"]
    return tested, [row["id"] for row in rows if row["split"] != "test"]


def in_seen_threads(
    tested: Iterable[str], seen: Iterable[str], threads: Mapping[str, str]
) -> list[str]:
    known = {threads[post] for post in seen if post in threads}
    return [post for post in tested if threads.get(post) in known]


def leakage(
    runs: Sequence[tuple[Sequence[str], Iterable[str]]], threads: Mapping[str, str]
) -> str | None:
    """The statement that goes with test scores, from each run's tested and seen posts."""
    if not (leaked := sum(len(in_seen_threads(*run, threads)) for run in runs)):
        return None
    total = sum(len(tested) for tested, _ in runs)
    over = f" over {len(runs)} runs" if len(runs) > 1 else ""
    return (
        f"{leaked:,} of the {total:,} test posts{over} are from the same videos or threads as "
        "training or validation posts, so scores on new ones may be lower."
    )


def leakage_among(rows: Rows, threads: Mapping[str, str]) -> str | None:
    return leakage([tested_and_seen(rows)], threads)
