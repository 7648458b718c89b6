"""Authentication by link, and the limit on wrong links."""

import hmac
import re
import time
from threading import Lock

from ....core.store import Database
from ...store import Link, Round, working_link
from .home import link_key, token_of

WRONG_LINKS_A_MINUTE = 20
_TOKEN = re.compile(r"([0-9]{1,9})-[a-z2-7]{32}")


class WrongLink(Exception):
    """A link that was never made, is cut short or revoked, or whose round was discarded."""


class TooManyTries(Exception):
    """An address that has tried too many wrong links."""


class Authenticator:
    """The check of links. After too many wrong tries at one, an address must wait out the minute.

    Many people may share an address. So each link has a count of its own, all that name no working
    link share one, and a link that has worked still does.
    """

    def __init__(self) -> None:
        self._key, self._lock = link_key(), Lock()
        self._proven: set[str] = set()
        self._wrong: dict[tuple[str, int | None], set[int]] = {}
        self._since = time.monotonic()

    def admit(self, db: Database, token: str, address: str) -> tuple[Link, Round]:
        formed = _TOKEN.fullmatch(token)
        working = working_link(db, int(formed[1])) if formed else None
        tried = address, working[0].id if working else None
        with self._lock:
            if time.monotonic() - self._since > 60:
                self._wrong, self._since = {}, time.monotonic()
            tries = len(self._wrong.get(tried, ()))
            if tries >= WRONG_LINKS_A_MINUTE and token not in self._proven:
                raise TooManyTries
            if working and hmac.compare_digest(token, token_of(working[0], self._key)):
                self._proven.add(token)
                return working
            self._wrong.setdefault(tried, set()).add(hash(token))
        raise WrongLink
