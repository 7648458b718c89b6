"""Sampling the posts of a round: at random, by keyword, or by active learning."""

import json
import logging
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from random import Random
from typing import Literal

from ...core import InputError, ProjectError
from ...core.errors import some, suggest
from ...core.labels import is_harmless
from ...core.posts.ids import typed_id
from ...core.posts.public_ids import posts_known_as
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from ...core.tables import ID, Role, Table, TableSource, read_table
from .. import store
from ..questions import Kinds

log = logging.getLogger("saring")

Draw = Literal["random", "keyword", "uncertain", "likeliest"]
Scores = Mapping[str, Mapping[str, float]]
SUSPECT = "suspect-label"
BY_DETECTOR = ("uncertain", "likeliest")
PROBABILITIES = Role("probabilities", "probabilities")


def draw_posts(
    pool: Collection[str],
    size: int,
    draw: Draw,
    rng: Random,
    scores: Scores | None = None,
    harmless: str = "",
    strata: Mapping[str, str] | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
) -> list[str]:
    """Up to `size` posts of `pool`. `likeliest` wants those least likely to be `harmless`.

    With `strata`, each gets a share in proportion to its size. `keywords` has those of each post.
    """
    if not pool:
        raise ProjectError(
            "No kept post is waiting for a label: bring some in with `saring collect import`, "
            "then run `saring collect filter`."
        )
    posts = list(pool)
    rng.shuffle(posts)
    if draw == "keyword":
        keywords = keywords or {}
        posts = _round_robin(posts, keywords)
        if lacking := sum(not keywords.get(post) for post in posts[:size]):
            log.warning(
                "Too few waiting posts hold a keyword, so %s of those drawn have none.",
                f"{lacking:,}",
            )
    elif draw in BY_DETECTOR:
        posts = _by_score(posts, scores or {}, draw, harmless)
    if len(posts) < size:
        log.warning("Only %s posts could be drawn, not %s.", f"{len(posts):,}", f"{size:,}")
    return _stratified(posts, strata, size, rng) if strata else posts[:size]


def _stratified(posts: list[str], strata: Mapping[str, str], size: int, rng: Random) -> list[str]:
    """The first of each stratum. Systematic rounding gives every post the same chance."""
    members: dict[str | None, list[str]] = {}
    for post in posts:
        members.setdefault(strata.get(post), []).append(post)
    drawn, passed, offset = [], 0, rng.randrange(len(posts))
    for stratum in map(members.__getitem__, sorted(members, key=str)):
        passed += len(stratum)
        drawn += stratum[: (passed * min(size, len(posts)) + offset) // len(posts) - len(drawn)]
    return drawn


def _round_robin(posts: list[str], keywords: Mapping[str, Sequence[str]]) -> list[str]:
    """One post for each keyword in turn; posts with no keyword come last."""
    queues: dict[str, list[str]] = {}
    for post in posts:
        for keyword in keywords.get(post, ()):
            queues.setdefault(keyword, []).append(post)
    cycled = chain.from_iterable(zip_longest(*queues.values()))
    return list(dict.fromkeys(chain(filter(None, cycled), posts)))


def _by_score(posts: list[str], scores: Scores, draw: Draw, harmless: str) -> list[str]:
    def margin(post: str) -> float:
        best, second, *_ = sorted(scores[post].values(), reverse=True)
        return best - second

    scored = [post for post in posts if post in scores]
    if not scored:
        raise InputError(
            "The scores name no post that is waiting for a label: "
            "run `saring train predict` on the file that `saring collect export` writes."
        )
    if draw == "uncertain":
        return sorted(scored, key=margin)
    if harmless not in (labels := scores[scored[0]]):
        # A general detector has labels of its own.
        if not (candidates := [*filter(is_harmless, labels)]):
            raise InputError(f"The scores have no label {harmless!r}: {suggest(harmless, labels)}")
        harmless = candidates[0]
    return sorted(scored, key=lambda post: scores[post].get(harmless, 1))


def read_scores(file: TableSource) -> Scores:
    """The probabilities by post in a file that `train predict` wrote."""
    return {post: shares for _, post, shares, _ in scored_rows(open_scores(file))}


def open_scores(file: TableSource) -> Table:
    return read_table(file, PROBABILITIES)


def scored_rows(
    table: Table, id_column: str | None = None
) -> Iterator[tuple[int, str, dict[str, float], dict[str, str]]]:
    """Each row's number, post, probabilities and cells."""
    post, column = table.column(ID.named(id_column)), table.column(PROBABILITIES)
    for number, cells in table.all_rows():
        try:
            shares = {label: float(p) for label, p in json.loads(cells[column]).items()}
        except (ValueError, TypeError, AttributeError):
            shares = {}
        if len(shares) < 2 or not all(map(math.isfinite, shares.values())):
            raise InputError(
                f"Row {number} of {table.path.name} has no probabilities by label: "
                "give the file as `saring train predict` wrote it."
            )
        yield number, typed_id(cells[post]), shares, cells


def check_scores(scores: Scores, kinds: Kinds, asked: str) -> None:
    """Refuse those of a model that answers neither the label nor the choice to be `asked`."""
    shares = next(iter(scores.values()), {})

    def known(name: str) -> int:
        kind = kinds[name]
        return len(shares.keys() & {*kind.question.options, *chain(*kind.former)})

    # A general detector's labels are no question's, and so count as the label's.
    name = max([LABEL_QUESTION, asked, *kinds], key=known)
    foreign = known(LABEL_QUESTION) < len(shares)
    several = foreign and any(abs(sum(row.values()) - 1) > 0.05 for row in scores.values())
    if several or not kinds[name].single or name not in (LABEL_QUESTION, asked):
        what = "another question" if name == LABEL_QUESTION else name
        raise InputError(
            f"The scores are for {some(shares)}, so their model answers {what}, and cannot rank "
            "these posts: score them with a model of the label, trained without --question."
        )


def named_posts(db: Database, ids: Sequence[str]) -> dict[str, str]:
    if unknown := [post for post in ids if store.text_of(db, post) is None]:
        raise InputError(
            f"No post has the id {some(unknown)}: take ids from `saring collect find`."
        )
    return dict.fromkeys(ids, "listed")


def listed_posts(db: Database, file: TableSource) -> dict[str, str]:
    """The posts that a file lists by id, each as 'listed' or as the audit's suspect."""
    table = read_table(file, ID)
    column, kind = table.column(ID), table.find(Role("kind", "kind"))
    listed: dict[str, str] = {}
    for _, cells in table.all_rows():
        if post := typed_id(cells[column]):
            suspect = kind and cells[kind].strip().lower() == SUSPECT
            listed.setdefault(post, SUSPECT if suspect else "listed")
    own = posts_known_as(db, listed)
    listed = {own.get(post, post): how for post, how in listed.items()}
    unknown = [post for post in listed if store.text_of(db, post) is None]
    if unknown or not listed:
        raise InputError(
            f"{table.path.name} lists ids that the project lacks "
            f"({some(unknown) or 'all are empty'}): take "
            "the ids from `saring collect export` or `saring corpus audit --output`."
        )
    return listed
