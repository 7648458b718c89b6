"""The places where annotators work. base.py has the contract."""

from collections.abc import Collection, Mapping

from ...core import Project
from ...core.errors import some
from ...core.store import Database
from .. import store
from ..store import Round
from .base import (
    BLANKS,
    NOTE,
    Answer,
    AnswerReader,
    Delivery,
    Platform,
    Returned,
    Sent,
    Work,
)
from .doccano import Doccano
from .reconcile import Reconciler, Tally
from .web import WebPage, is_served
from .workbooks import Workbooks

PLATFORMS: dict[str, type[Platform]] = {
    "sheets": Workbooks,
    "doccano": Doccano,
    "web": WebPage,
}


def platform_of(round_: Round) -> type[Platform]:
    """A round of imported votes sends out nothing but its experts' workbooks."""
    return Workbooks if round_.imported else PLATFORMS[round_.via]


def is_on_page(round_: Round) -> bool:
    return platform_of(round_) is WebPage


def is_on_server(round_: Round) -> bool:
    """Whether its answers are outside the project's folder until they are pulled."""
    return platform_of(round_) is Doccano


def places_to_pull(round_: Round) -> list[type[Platform]]:
    """Any round may have workbooks in its folder, such as an expert's."""
    return list(dict.fromkeys([Workbooks, platform_of(round_)]))


def platform_step(
    project: Project, db: Database, round_: Round, waiting: Mapping[str, int]
) -> tuple[str, str] | None:
    """A command that the platform needs before those who are `waiting` can work, and why."""
    if not (waiting and is_on_page(round_)):
        return None
    links = store.links_of(db, round_)
    revoked = [name for name in waiting if name in links and links[name].revoked_at]
    if len(revoked) == len(waiting):
        why = f"{revoked[0]} has posts left and a revoked link: hand those on, or `links --renew`"
        return f"leave {revoked[0]}", why
    if not is_served(project):
        people = (f"{name} (revoked)" if name in revoked else name for name in waiting)
        return "serve", f"waiting for {some(people)}, and the web page is not being served"
    if without := sorted(waiting.keys() - links.keys()):
        return f"links {round_.name}", f"there is no link yet for {some(without)}"
    return None


def copies_sent(project: Project, db: Database, posts: Collection[str]) -> dict[str, list[str]]:
    """By kind, the places outside the project to which `posts` were sent."""
    places: dict[str, list[str]] = {}
    for round_ in store.rounds_that_sent(db, posts):
        used: dict[type[Platform], object] = {
            Workbooks: any(round_.folder(project).glob("*.xlsx")),
            WebPage: store.links_of(db, round_),
        }
        used[platform_of(round_)] = True
        for platform in filter(used.get, used):
            for kind, place in platform.copies(round_).items():
                places.setdefault(kind, []).append(place)
    if endpoints := store.endpoints_that_got(db, posts):
        places["model_endpoints"] = endpoints
    return places
