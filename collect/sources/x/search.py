"""Searching X without losing a page or buying one twice, and counting what a search would find."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import tweepy

from ....core import InputError, Project, ServerError, Tabular
from ....core.errors import some
from ....core.progress import task, track
from ....core.store import Database
from ... import store
from .connection import FIELDS, Page, ask, connect, describe, pause
from .purchases import Bought, Purchase, purchase_lock
from .queries import (
    ARCHIVE_SEARCH,
    RECENT,
    RECENT_SEARCH,
    SMALLEST_PAGE,
    Order,
    When,
    order_for,
    posted_at,
)

log = logging.getLogger("saring")


@dataclass
class Cursor:
    """Where one query of a search stands.

    X pages from the newest post back to `since_id`, or to the search's start.
    """

    query: str
    since_id: str | None = None
    newest_id: str | None = None
    next_token: str | None = None
    exhausted: bool = False
    read: int = 0

    def save(self, db: Database, purchase: Purchase) -> None:
        store.save_cursor(db, purchase.number, astuple(self))


def _open_search(
    project: Project, order: Order, older: bool, restart: bool
) -> tuple[Purchase, list[Cursor], bool]:
    """The purchase to carry out, its cursors, and whether it is an interrupted one."""
    with project.write() as db:
        latest = store.latest_purchase(db, order.search, order.queries)
        if latest and not latest["finished_at"] and not restart:
            purchase = Purchase(project, order, latest["import"], latest["read"])
            saved = {row[0]: Cursor(*row) for row in store.cursors_of_purchase(db, purchase.number)}
            return purchase, [saved[query] for query in order.queries], True
        if not restart and not latest:
            _check_no_overlap(db, order)
        cursors = [
            Cursor(query) if restart else _following(db, order, query, older or bool(order.until))
            for query in order.queries
        ]
        if older and not any(cursor.next_token or cursor.exhausted for cursor in cursors):
            raise InputError(
                "No earlier search with these keywords and dates has read a post, so --older has "
                "nowhere to go on from: repeat that search's options, or leave out --older."
            )
        purchase = Purchase.begin(db, project, order)
        for cursor in cursors:
            cursor.save(db, purchase)
        return purchase, cursors, False


def _has_more(project: Project, order: Order) -> bool:
    """Whether some run of this search stopped before the end of its stretch."""
    with project.read() as db:
        return not all(
            _following(db, order, query, older=True).exhausted for query in order.queries
        )


def _check_no_overlap(db: Database, order: Order) -> None:
    """Cursors belong to a search's dates, so other dates would buy the same posts again."""
    if again := sorted(store.overlapping_queries(db, order.search) & {*order.queries}):
        raise InputError(
            f"An earlier search for {some(again, 2)} covers some of these dates, and X would "
            "charge for its posts again, unless it sent them today: repeat that search to go on "
            "with it, or add --restart."
        )


def _following(db: Database, order: Order, query: str, older: bool) -> Cursor:
    """A cursor for what earlier runs of `query` have not read: newer posts, or `older` ones."""
    rows = store.cursors_of_query(db, order.search, query)
    # Runs with one since_id read one stretch of time, each from where the one before stopped.
    stretches = list({row["since_id"]: Cursor(*row[:-1]) for row in rows}.values())
    if older and stretches:
        unread = [cursor for cursor in stretches if not cursor.exhausted]
        return (unread or stretches)[-1]
    newest = (cursor.newest_id for cursor in stretches if cursor.newest_id)
    return Cursor(query, since_id=max(newest, key=int, default=None))


@dataclass(frozen=True)
class CostEstimate(Tabular):
    """What a search on X would find, and its price.

    `posts` match, at `price` US dollars. The same search reads at most `would_read`.
    """

    posts: int
    price: float
    by_keyword: dict[str, int]
    would_read: int
    would_cost: float
    price_of_counting: float


def search_x(
    project: Project,
    *,
    archive: bool = False,
    since: When = None,
    until: When = None,
    keywords: Sequence[str] | None = None,
    max_posts: int | None = None,
    per_keyword: int | None = None,
    together: bool = False,
    older: bool = False,
    restart: bool = False,
) -> Bought:
    """Buy up to `max_posts` posts, shared evenly among the keywords unless they go `together`.

    An interrupted search resumes. A finished one, run again, fetches the posts that are newer; or,
    with `older` or `until`, goes on from where its cap stopped it. `restart` forgets all that.
    """
    if older and restart:
        raise InputError("--restart forgets the search that --older goes on with: give only one.")
    route = ARCHIVE_SEARCH if archive else RECENT_SEARCH
    order = order_for(project, route, keywords, max_posts, per_keyword, together, since, until)
    client = connect(tweepy.Client)
    search = client.search_all_tweets if archive else client.search_recent_tweets
    if order.cap < SMALLEST_PAGE * len(order.groups):
        log.warning(
            "X sends %d posts at least, so this cap serves only %d of %d queries: "
            "raise --max-posts.",
            SMALLEST_PAGE,
            order.cap // SMALLEST_PAGE,
            len(order.groups),
        )
    with purchase_lock(project), task("Searching X", order.cap) as advance:
        purchase, cursors, resumed = _open_search(project, order, older, restart)
        advance(purchase.read)
        while wanted := _next_page(order, cursors, purchase.read):
            cursor, size = wanted
            options = _bounds(cursor, order, archive)
            fetch = partial(search, cursor.query, max_results=size, tweet_fields=FIELDS, **options)
            page = _page(fetch, cursor.next_token, route.seconds_apart)
            with project.write(patient=True) as db:
                _, sent = purchase.keep(db, page)
                _advance(cursor, page, sent)
                cursor.save(db, purchase)
            advance(sent)
        read = {
            ", ".join(group): cursor.read
            for group, cursor in zip(order.groups, cursors, strict=True)
        }
        return purchase.finish(read, resumed=resumed, more=_has_more(project, order))


def count_x(
    project: Project,
    *,
    archive: bool = False,
    since: When = None,
    until: When = None,
    keywords: Sequence[str] | None = None,
    max_posts: int | None = None,
    per_keyword: int | None = None,
    together: bool = False,
) -> CostEstimate:
    """Ask X how many posts match, and work out what `search_x` would read and cost."""
    route = ARCHIVE_SEARCH if archive else RECENT_SEARCH
    order = order_for(project, route, keywords, max_posts, per_keyword, together, since, until)
    client = connect(tweepy.Client)
    count = client.get_all_tweets_count if archive else client.get_recent_tweets_count
    dates = {"start_time": order.since, "end_time": order.until}
    counts, requests = {}, 0
    for group in track(order.groups, "Counting"):
        fetch = partial(count, order.query(group), granularity="day", **dates)
        name, token = ", ".join(group), None
        while name not in counts or token:
            page = _page(fetch, token, route.seconds_apart)
            days = (
                day.get("tweet_count", day.get("post_count", 0)) for day in page.get("data", [])
            )
            counts[name] = counts.get(name, 0) + sum(days)
            token, requests = page["meta"].get("next_token"), requests + 1
    prices, posts = project.settings.x, sum(counts.values())
    request_price = prices.archive_count_price if archive else prices.count_price
    within = min(
        order.cap, sum(min(matches, order.quota or matches) for matches in counts.values())
    )
    return CostEstimate(
        posts=posts,
        price=round(posts * prices.post_price, 4),
        by_keyword=counts,
        would_read=within,
        would_cost=round(within * prices.post_price, 4),
        price_of_counting=round(requests * request_price, 4),
    )


def _next_page(order: Order, cursors: list[Cursor], read: int) -> tuple[Cursor, int] | None:
    """The query that has had the fewest posts, and a page size that breaks neither limit."""
    for cursor in sorted(cursors, key=lambda cursor: cursor.read):
        room = min(order.cap - read, (order.quota or order.cap) - cursor.read)
        if room >= SMALLEST_PAGE and not cursor.exhausted:
            fair_share = max(order.cap // len(cursors), SMALLEST_PAGE)
            size = min(room, order.route.largest_page, fair_share)
            # Leave either nothing, or enough for one more page.
            if 0 < room - size < SMALLEST_PAGE:
                size = room if room <= order.route.largest_page else room - SMALLEST_PAGE
            return cursor, size
    return None


def _bounds(cursor: Cursor, order: Order, archive: bool) -> dict[str, Any]:
    # Recent search refuses a since_id that has left its seven days, and then needs none.
    if cursor.since_id and (archive or posted_at(cursor.since_id) > datetime.now(UTC) - RECENT):
        return {"since_id": cursor.since_id}
    return {"start_time": order.since, "end_time": order.until}


def _page(fetch: Callable[..., Any], token: str | None, seconds_apart: float) -> Page:
    if seconds_apart:
        pause(seconds_apart)
    page = ask(partial(fetch, next_token=token) if token else fetch)
    # Errors alone are no empty page: taking them for one would end the search early.
    if "meta" not in page and not page.get("data"):
        explanation = describe(page.get("errors"))
        raise ServerError(
            f"X sent only an error ({explanation}): run this again to go on from here."
        )
    if token and page.get("meta", {}).get("next_token") == token:
        raise ServerError("X keeps pointing to the same page: run this again later.")
    return {"meta": {}} | page


def _advance(cursor: Cursor, page: Page, sent: int) -> None:
    cursor.newest_id = cursor.newest_id or page["meta"].get("newest_id")
    cursor.next_token = page["meta"].get("next_token")
    cursor.exhausted = not cursor.next_token
    cursor.read += sent
