"""tweepy's clients, made safe to leave running: timeouts, bounded retries, and plain refusals."""

import logging
import os
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies
from tweepy.client import BaseClient

from ....core import InputError, ServerError
from ....core.errors import some
from ....core.retries import TransientError, network_faults, retry

log = logging.getLogger("saring")

TOKEN, ADDRESS = "X_BEARER_TOKEN", "SARING_X_URL"
TWEEPYS_HOST = "https://api.twitter.com"
FIELDS = [
    "author_id",
    "conversation_id",
    "created_at",
    "edit_history_tweet_ids",
    "note_tweet",
    "referenced_tweets",
]
# A stream is silent for 20 seconds at most.
TIMEOUT_SECONDS = 30.0
_PAUSES = (1, 2, 4, 8, 16)
_WINDOW_SECONDS = 15 * 60

Client = TypeVar("Client", bound=BaseClient)
Page = dict[str, Any]


class Refusal(Exception):
    """An answer that is no success. It stands in for tweepy's, which a stream never raises."""

    def __init__(self, response: requests.Response) -> None:
        self.status, self.headers = response.status_code, response.headers
        try:
            body = response.json()
        except ValueError:
            body = {}
        body = body if isinstance(body, dict) else {}
        self.capped = str(body.get("type")).endswith("usage-capped")
        explanation = describe(body.get("errors")) or describe([body])
        super().__init__(f"{self.status} {explanation or response.reason}")

    def stop_if_final(self) -> None:
        """Raise the user's error, unless waiting could help."""
        if self.capped:
            raise ServerError(
                "X says that this account has reached its usage cap: raise the cap in X's "
                "developer console, or wait for the next period, and run this again."
            )
        if self.status != 429 and self.status < 500:
            cure = _CURES.get(self.status, "check that no proxy or login page stands in the way")
            raise ServerError(f"X refused the request ({self}): {cure}.")

    def seconds_to_reset(self) -> float:
        # With requests remaining, it was the archive's limit of one a second.
        if self.headers.get("x-rate-limit-remaining", "0") != "0":
            return 2
        reset = self.headers.get("x-rate-limit-reset", "")
        seconds = int(reset) - time.time() if reset.isdecimal() else 60
        return min(max(seconds, 0), _WINDOW_SECONDS) + 1


_CURES = {
    400: "check the keywords, the dates and `operators` in saring.toml; "
    "a search that was begun days ago may need --restart",
    401: f"check that {TOKEN} holds the bearer token of your app",
    402: "the account's credits are used up, so buy more and run this again",
    403: "check in X's developer console that your app may use this part of the API",
}


def connect(kind: type[Client]) -> Client:
    """A tweepy client that answers with plain dicts."""
    token = os.environ.get(TOKEN, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            f"{TOKEN} holds no bearer token: set it to the one in X's developer console, "
            "or bring posts from a file with `saring collect import`."
        )
    # At debug level tweepy logs every request's headers, with the token.
    logging.getLogger("tweepy.client").addFilter(_above_debug)
    client = kind(token, return_type=dict)  # pyright: ignore[reportArgumentType]
    client.session.mount(TWEEPYS_HOST, _Adapter())
    client.session.hooks["response"].append(_raise_refusal)
    return client


def ask(request: Callable[[], Any]) -> Page:
    """Make a request, waiting out rate limits and trying again after a transient fault."""
    try:
        return retry(partial(_page_from, request), "X", _PAUSES)
    except TransientError as error:
        raise unreachable(str(error)) from None


def _page_from(request: Callable[[], Any]) -> Page:
    try:
        with network_faults():
            page = request()
    except Refusal as refusal:
        refusal.stop_if_final()
        if refusal.status == 429:
            raise TransientError("its rate limit is reached", refusal.seconds_to_reset()) from None
        raise TransientError(str(refusal)) from None
    if not isinstance(page, dict) or page.keys().isdisjoint(("data", "meta", "errors")):
        raise TransientError("its answer was no page of results")
    return page


def pause(seconds: float, why: str | None = None) -> None:
    if why and seconds >= 2:
        log.warning("%s: trying again in %.0f seconds.", why, seconds)
    time.sleep(seconds)


def unreachable(fault: str) -> ServerError:
    return ServerError(
        f"X keeps failing ({fault}): check the connection and run this again, "
        "which keeps all that was fetched so far."
    )


def describe(errors: object) -> str:
    """X's own words for a list of errors."""
    texts = (
        error.get("message") or error.get("detail") or error.get("title")
        for error in (errors if isinstance(errors, list) else [])
        if isinstance(error, dict)
    )
    return some(dict.fromkeys(" ".join(str(text).split())[:200] for text in texts if text), 3)


class _Adapter(HTTPAdapter):
    """The transport for tweepy, which by itself sets no timeout and has a fixed host."""

    def send(self, request: Any, *_: Any, **options: Any) -> requests.Response:  # pyright: ignore
        if address := os.environ.get(ADDRESS):
            request.url = address.rstrip("/") + request.url.removeprefix(TWEEPYS_HOST)
            options["proxies"] = get_environ_proxies(request.url)
        options["timeout"] = TIMEOUT_SECONDS
        return super().send(request, **options)


def _raise_refusal(response: requests.Response, **_: Any) -> None:
    if response.status_code >= 300:
        raise Refusal(response)


def _above_debug(record: logging.LogRecord) -> bool:
    return record.levelno > logging.DEBUG
