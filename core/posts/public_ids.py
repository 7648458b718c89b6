"""The ids under which posts go out when their text is withheld or masked.

Some ids hold a digest of the text, by which anyone could confirm a guess at what was hidden. Keyed
with the project's secret (HMAC-SHA-256), they confirm nothing, and are the same in every release.
"""

import hmac
import re
from collections.abc import Iterable

from ..store import Database, secret_of
from .ids import post_of_row
from .store import all_ids, held_as

# As in s-DIGEST-1 for a post without an id, m-DIGEST-1 for a chat's, and ID~DIGEST for a version.
_DIGEST = re.compile(r"(?<=\b[sm]-)[0-9a-f]{16}(?=-\d)|(?<=~)[0-9a-f]{8}\b")


class PublicIds:
    """A project's keyed ids and digests."""

    def __init__(self, db: Database) -> None:
        self._key = secret_of(db)

    def of(self, post_id: str) -> str:
        """An id that holds no digest stays as it is, and any other keeps its form."""
        return _DIGEST.sub(lambda found: self.keyed(post_of_row(post_id), len(found[0])), post_id)

    def keyed(self, value: str, length: int | None = None) -> str:
        """So many hexadecimal digits, by default as many as `value` has characters."""
        return hmac.digest(self._key, value.encode(), "sha256").hex()[: length or len(value)]


def holds_digest(post_id: str) -> bool:
    return bool(_DIGEST.search(post_id))


def posts_known_as(db: Database, names: Iterable[str]) -> dict[str, str]:
    """The project's own id for each of `names` that is a post's public one."""
    wanted = {name for name in names if holds_digest(name) and not held_as(db, name, None)}
    if not wanted:
        return {}
    public = PublicIds(db)
    return {name: post for post in all_ids(db) if (name := public.of(post)) in wanted}
