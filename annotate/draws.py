"""Which posts each round took and how, for whoever treats rounds as samples."""

from dataclasses import dataclass

from ..core import Project
from ..core.questions import LABEL_QUESTION
from ..core.store import Database
from .labels import final_labels
from .platforms import warn_of_unpulled
from .store.decisions import imported_labels
from .store.pools import drawn_at_random, likely_pool, recorded_pool
from .store.rounds import Round, items_of, rounds_asking


@dataclass(frozen=True, eq=False)
class RoundDraw:
    """The posts of a round that asked the label.

    Those `at_random` were drawn from `pool`, which for an old round is inferred, not recorded.
    """

    number: int
    name: str
    closed: bool
    posts: list[str]
    at_random: set[str]
    pool: set[str]
    pool_inferred: bool


def round_draws(project: Project) -> list[RoundDraw]:
    """Earliest first, without the rounds that were discarded."""
    with project.read() as db:
        rounds = rounds_asking(db, LABEL_QUESTION)
        warn_of_unpulled(db, rounds)
        return [_draw_of(db, round_) for round_ in rounds]


def known_labels(project: Project) -> dict[str, str]:
    """Each post's final label or, failing that, the label that an imported corpus gave it."""
    decided = {post: final.label for post, final in final_labels(project).items()}
    with project.read() as db:
        return imported_labels(db) | decided


def _draw_of(db: Database, round_: Round) -> RoundDraw:
    at_random = drawn_at_random(db, round_)
    recorded = recorded_pool(db, round_) if at_random else set[str]()
    return RoundDraw(
        round_.number,
        round_.name,
        closed=bool(round_.closed_at),
        posts=items_of(db, round_),
        at_random=at_random,
        pool=likely_pool(db, round_) if recorded is None else recorded,
        pool_inferred=recorded is None,
    )
