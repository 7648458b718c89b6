"""One purchase from X, by search, stream or lookup, which the project records as an import."""

import logging
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import tweepy
from filelock import FileLock, Timeout

from ....core import Project, ProjectError, ServerError, Tabular
from ....core.posts import Post, extend_import, record_import
from ....core.store import Database
from ... import store
from .connection import FIELDS, Page, ask, connect, describe
from .queries import LOOKUP, Order
from .tweets import TweetPage

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Bought(Tabular):
    """What a search or a stream on X bought.

    `read` posts were sent since the command started, and `by_keyword` covers an interrupted start
    too. `price`, in US dollars, leaves out posts that were bought earlier in the same UTC day.
    `more` says that a cap or a quota left posts unread. `number` names the import, if any.
    """

    number: int | None
    read: int
    added: int
    known: int
    skipped: int
    price: float
    by_keyword: dict[str, int]
    resumed: bool
    more: bool


@dataclass
class Purchase:
    """A purchase under way. `read` counts all its posts, and `tally` those since it was resumed."""

    project: Project
    order: Order
    number: int
    read: int = 0
    tally: Counter[str] = field(default_factory=Counter)

    @classmethod
    def begin(cls, db: Database, project: Project, order: Order) -> "Purchase":
        number = record_import(db, "collected", order.route.source, None)
        store.add_purchase(db, number, order.search, order.queries)
        return cls(project, order, number)

    def keep(self, db: Database, page: Page) -> tuple[list[Post], int]:
        """Store a page's posts. Returns them, and how many X sent, usable or not."""
        if errors := describe(page.get("errors")):
            log.warning("X reported: %s", errors)
        source = TweetPage(page)
        posts = list(source.posts())
        sent = len(posts) + len(source.problems)
        free = sum(store.bought_today(db, post.id) for post in posts)  # X charges once a day
        stored = extend_import(db, self.number, posts)
        store.add_reads(db, self.number, sent, free)
        self.read += sent
        self.tally.update(read=sent, free=free, added=stored.added, known=stored.known)
        return posts, sent

    def finish(self, by_keyword: dict[str, int], *, resumed: bool, more: bool) -> Bought:
        with self.project.write() as db:
            store.finish_purchase(db, self.number)
        read, added, known = (self.tally[name] for name in ("read", "added", "known"))
        return Bought(
            number=self.number if self.read else None,
            read=read,
            added=added,
            known=known,
            skipped=read - added - known,
            price=round((read - self.tally["free"]) * self.project.settings.x.post_price, 4),
            by_keyword=by_keyword,
            resumed=resumed,
            more=more,
        )


@contextmanager
def purchase_lock(project: Project) -> Generator[None]:
    """Keep two commands from buying the same page, and leave no trace of a run that got nothing."""
    project.cache.mkdir(exist_ok=True)
    try:
        lock = FileLock(project.cache / "x.lock").acquire(timeout=0)
    except Timeout:
        raise ProjectError(
            "Another search or stream is running in this project: wait for it, or stop it."
        ) from None
    with lock:
        try:
            yield
        finally:
            with project.write() as db:
                store.remove_empty_purchases(db)


def look_up(project: Project, ids: Sequence[str]) -> Iterator[tuple[Sequence[str], set[str], int]]:
    """Buy posts by id. Yields the ids asked for, and those found. X charges only for these.

    None counts as edited, since on X an edit has an id of its own.
    """
    client = connect(tweepy.Client)
    with purchase_lock(project):
        with project.write() as db:
            purchase = Purchase.begin(
                db, project, Order(LOOKUP, [], "", len(ids), None, None, None)
            )
        for start in range(0, len(ids), LOOKUP.largest_page):
            batch = ids[start : start + LOOKUP.largest_page]
            page = ask(partial(client.get_tweets, [*batch], tweet_fields=FIELDS))
            # A post that is gone comes as an error with its id. Any other error proves nothing.
            errors = page.pop("errors", [])
            if other := [error for error in errors if "resource_id" not in error]:
                raise ServerError(f"X sent an error ({describe(other)}): run this again.")
            with project.write(patient=True) as db:
                purchase.keep(db, page)
            yield batch, {post["id"] for post in page.get("data", [])}, 0
        purchase.finish({}, resumed=False, more=False)
