"""Collecting posts as they are written."""

import json
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import tweepy
from tweepy import StreamingClient, StreamRule

from ....core import InputError, Project, ServerError
from ....core.errors import some
from ....core.progress import Advance, task
from ....core.text import KeywordMatcher
from .connection import FIELDS, Page, Refusal, ask, connect, describe, pause, unreachable
from .purchases import Bought, Purchase, purchase_lock
from .queries import STREAM, order_for

log = logging.getLogger("saring")

# Failures in a row before giving up: about ten minutes of either kind.
NETWORK_FAILURES, HTTP_FAILURES = 70, 7
TAG = "saring"


def stream_x(
    project: Project,
    *,
    keywords: Sequence[str] | None = None,
    max_posts: int | None = None,
    per_keyword: int | None = None,
    together: bool = False,
    minutes: float | None = None,
    replace_rules: bool = False,
) -> Bought:
    """Store posts as they come, until the cap, the quotas, the `minutes` or Ctrl-C end it."""
    if minutes is not None and not minutes > 0:
        raise InputError(f"--minutes {minutes:g} leaves no time to listen: give more than 0.")
    order = order_for(project, STREAM, keywords, max_posts, per_keyword, together)
    rules = Rules()
    with purchase_lock(project), task("Listening to X", order.cap) as advance:
        rules.set(order.queries, replace_others=replace_rules)
        with project.write() as db:
            purchase = Purchase.begin(db, project, order)
        listener = _Listener(purchase, rules, minutes, advance)
        with suppress(KeyboardInterrupt):
            listener.listen()
        bought = purchase.finish(listener.counts, resumed=False, more=False)
        # Rules cost nothing while no one is connected, and the next run replaces them.
        with suppress(ServerError):
            rules.clear()
        return bought


class Rules:
    """The stream's rules, which X keeps for the whole app, between connections too."""

    def __init__(self) -> None:
        self._client = connect(StreamingClient)
        self._queries: dict[str, str] = {}

    def set(self, queries: list[str], *, replace_others: bool = False) -> None:
        """Make `queries` the only rules. Another program's would send posts that cost money."""
        held = self._held()
        others = [rule["value"] for rule in held if rule.get("tag") != TAG]
        if others and not replace_others:
            raise ServerError(
                f"This app's stream has rules that Saring did not make ({some(others, 3)}), and "
                "their posts would be charged too: add --replace-rules to delete them."
            )
        ours = {rule["value"]: rule["id"] for rule in held if rule.get("tag") == TAG}
        # X refuses a second rule with the same value, so those with other tags go first.
        self._delete([rule["id"] for rule in held if rule.get("tag") != TAG])
        added = self._add([StreamRule(query, TAG) for query in queries if query not in ours])
        self._queries |= {rule["id"]: rule["value"] for rule in (*held, *added)}
        self._delete([rule for query, rule in ours.items() if query not in queries])

    def matched_by(self, page: Page) -> list[str | None]:
        """The queries for which X says that it sent `page`."""
        return [self._queries.get(rule.get("id")) for rule in page.get("matching_rules") or []]

    def clear(self) -> None:
        self._delete([rule["id"] for rule in self._held() if rule.get("tag") == TAG])

    def _held(self) -> list[dict[str, str]]:
        return ask(self._client.get_rules).get("data") or []

    def _add(self, rules: list[StreamRule]) -> list[dict[str, str]]:
        answer = ask(partial(self._client.add_rules, rules)) if rules else {}
        if refused := describe(answer.get("errors")):
            raise ServerError(
                f"X refused a rule ({refused}): check the keywords, and `operators` in saring.toml."
            )
        return answer.get("data") or []

    def _delete(self, ids: list[str]) -> None:
        if ids:
            ask(partial(self._client.delete_rules, ids))


class _Connection(tweepy.StreamingClient):
    """One connection. tweepy would reconnect for ever, and keep quiet about what went wrong."""

    failure: Exception | None = None
    take: Callable[[bytes], bool]

    def on_data(self, raw_data: bytes) -> None:
        if not self.take(raw_data):
            self.disconnect()

    def on_keep_alive(self) -> None:
        self.on_data(b"")

    def on_closed(self, response: Any) -> None:
        self.disconnect()

    def on_connection_error(self) -> None:
        self.disconnect()

    def on_exception(self, exception: Exception) -> None:
        self.failure = exception


class _Listener:
    """Stores the stream's posts, reconnects, and drops the rule of a keyword that has its quota."""

    def __init__(
        self, purchase: Purchase, rules: Rules, minutes: float | None, advance: Advance
    ) -> None:
        order = purchase.order
        self.counts = dict.fromkeys(order.keywords, 0)
        self._purchase, self._order, self._rules, self._advance = purchase, order, rules, advance
        self._deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
        self._matcher = KeywordMatcher(order.keywords)
        self._queries = order.queries
        self._network_failures = self._http_failures = 0

    def listen(self) -> None:
        while self._wants_more():
            connection = connect(_Connection)
            connection.take = self._take
            connection.filter(tweet_fields=FIELDS)
            if connection.failure and not isinstance(connection.failure, Refusal):
                raise connection.failure
            if self._wants_more():
                seconds = self._recover(connection.failure)
                left = max(self._deadline - time.monotonic(), 0)
                pause(
                    min(seconds, left), f"The stream broke off ({connection.failure or 'closed'})"
                )

    def _wants_more(self) -> bool:
        in_time = time.monotonic() < self._deadline
        return in_time and self._purchase.read < self._order.cap and bool(self._queries)

    def _recover(self, refusal: Refusal | None) -> float:
        """Mend what can be mended, and return the wait that X asks for before reconnecting."""
        if refusal is None:
            self._network_failures += 1
            if self._network_failures > NETWORK_FAILURES:
                raise unreachable("the stream ends at once or sends no posts")
            return min(0.25 * self._network_failures, 16)
        if refusal.status == 409:  # the rules have gone
            self._rules.set(self._queries)
        else:
            refusal.stop_if_final()
        self._http_failures += 1
        if self._http_failures > HTTP_FAILURES:
            raise unreachable(str(refusal))
        first = 60 if refusal.status == 429 else 5
        return min(first * 2 ** (self._http_failures - 1), 320)

    def _take(self, line: bytes) -> bool:
        """Handle a line of the stream, and say whether to read on."""
        if line.strip():
            try:
                page = json.loads(line)
            except (ValueError, RecursionError):
                page = None
            if not isinstance(page, dict):
                log.warning("X sent a line that is cut off or not JSON; reconnecting.")
                return False
            if not page.get("data"):
                log.warning("X reported: %s", describe(page.get("errors")) or "an empty line")
                return self._wants_more()
            self._store(page)
        self._network_failures = self._http_failures = 0
        return self._wants_more()

    def _store(self, page: dict[str, Any]) -> None:
        with self._purchase.project.write(patient=True) as db:
            posts, sent = self._purchase.keep(db, page)
        self._advance(sent)
        # A rule also matches a post that only quotes its keyword, and that is charged too.
        matched = self._rules.matched_by(page)
        keywords = {word for word in self.counts if self._order.query([word]) in matched}
        keywords.update(*(self._matcher.find(post.text) for post in posts))
        for keyword in keywords:
            self.counts[keyword] += 1
        quota = self._order.quota or math.inf
        groups = (
            [word for word in group if self.counts[word] < quota] for group in self._order.groups
        )
        queries = [self._order.query(group) for group in groups if group]
        if queries != self._queries:
            self._queries = queries
            if self._wants_more():
                self._rules.set(queries)
