"""Which posts each round took and how, for whoever treats rounds as samples."""

from dataclasses import dataclass

from ...core import Project
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from .. import store
from ..store import Round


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
    """Earliest first, without pilots and the rounds that were discarded."""
    with project.read() as db:
        return [_draw_of(db, round_) for round_ in store.rounds_asking(db, LABEL_QUESTION)]


def _draw_of(db: Database, round_: Round) -> RoundDraw:
    at_random = store.drawn_at_random(db, round_)
    recorded = store.recorded_pool(db, round_) if at_random else set[str]()
    return RoundDraw(
        round_.number,
        round_.name,
        closed=bool(round_.closed_at),
        posts=store.items_of(db, round_),
        at_random=at_random,
        pool=store.likely_pool(db, round_) if recorded is None else recorded,
        pool_inferred=recorded is None,
    )
