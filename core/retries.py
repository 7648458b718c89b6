"""Trying a request again after a fault that may pass: one policy for every service."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import requests
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

log = logging.getLogger("saring")

T = TypeVar("T")

BACKOFF_SECONDS = (1, 2, 4)


class TransientError(Exception):
    """A fault that may pass. `retry_after` is the pause that the server asks for, in seconds."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def retry(
    request: Callable[[], T],
    service: str,
    pauses: Sequence[float] = BACKOFF_SECONDS,
    sleep: Callable[[float], None] | None = None,
) -> T:
    """Call `request`, and again after each of `pauses` while it raises `TransientError`."""
    backoff = iter(pauses)

    def wait(state: Any) -> float:
        return max(next(backoff, 0), state.outcome.exception().retry_after)

    def warn(state: Any) -> None:
        message = "%s is not answering (%s): trying again in %.0f s."
        log.warning(message, service, state.outcome.exception(), state.upcoming_sleep)

    return Retrying(
        retry=retry_if_exception_type(TransientError),
        stop=stop_after_attempt(len(pauses) + 1),
        wait=wait,
        before_sleep=warn,
        sleep=sleep or time.sleep,
        reraise=True,
    )(request)


@contextmanager
def network_faults() -> Generator[None]:
    """Turn the errors of `requests` into a `TransientError` that quotes no URL or header."""
    try:
        yield
    except requests.JSONDecodeError:
        reason = "its answer was not JSON, as when a login page stands in the way"
        raise TransientError(reason) from None
    except requests.Timeout:
        raise TransientError("no answer in time") from None
    except requests.RequestException:
        raise TransientError("the connection failed") from None
