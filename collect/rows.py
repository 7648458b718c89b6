"""A post from a row of a table, whichever tool or person wrote it."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ..core.posts import Post
from ..core.tables import Role, Table
from ..core.tables.columns import ID, TEXT, plain
from ..core.text.markup import decode_entities

# For each field of a post, the names that tools and people give its column, best first.
_COLUMNS = {
    "created_at": "createdat date datetime timestamp tarikh",
    "author": "authorusername username screenname userscreenname author user handle pengguna",
    "author_id": "authorid useridstr userid",
    "thread": "conversationidstr conversationid thread threadid",
    "retweet_of": "referencedtweetsretweetedid retweetedstatusid retweetid retweetof",
    "edit_of": "edithistorytweetids edithistorypostids editof",
}
_X_COLUMNS = {"idstr", "tweetid", "conversationid", "conversationidstr", "tweeturl"}
_NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}
_FIRST_ID = re.compile(r"\d+")
_OFFSET = re.compile(r"[+-]\d\d:?\d\d")


class RowReader:
    """Makes posts of the rows of one table."""

    def __init__(self, table: Table, text_column: str | None, id_column: str | None) -> None:
        self._text = table.column(TEXT.named(text_column))
        self._id = _id_column(table, ID.named(id_column))
        named = {plain(column): column for column in reversed(table.columns)}
        self._details = {
            detail: named[found[0]]
            for detail, names in _COLUMNS.items()
            if (found := [name for name in names.split() if name in named])
        }
        self._from_x = bool(_X_COLUMNS & named.keys())
        self._escaped = "twarcversion" in named or "referencedtweetsretweetedid" in named
        # twint names its zone in words in created_at, and gives the moment again in three parts.
        self._clock = [named[part] for part in ("date", "time", "timezone") if part in named]

    def post(self, cells: Mapping[str, str]) -> Post:
        text = cells[self._text]
        if self._escaped:
            text = text.replace("\\r", "").replace("\\n", "\n")
        post = Post(decode_entities(text), _value(cells[self._id]) if self._id else None)
        post.from_x = self._from_x
        if self._details:
            self._add_details(post, cells)
        return post

    def _add_details(self, post: Post, cells: Mapping[str, str]) -> None:
        for detail, column in self._details.items():
            setattr(post, detail, _value(cells[column]))
        if len(self._clock) == 3 and _OFFSET.fullmatch(cells[self._clock[2]]):
            post.created_at = "{}T{}{}".format(*(cells[column] for column in self._clock))
        post.created_at = iso_date(post.created_at)
        first_version = _FIRST_ID.search(post.edit_of or "")
        post.edit_of = first_version[0] if first_version and first_version[0] != post.id else None


def iso_date(written: object) -> str | None:
    """A date in ISO 8601, in UTC if it names a zone. One like 01/02/2024 is not guessed at."""
    if not isinstance(written, str):
        return None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(written.removesuffix(" UTC") + "Z" * written.endswith(" UTC"))
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat("T", "seconds")
        except (ValueError, OverflowError):
            continue
    return None


def _id_column(table: Table, role: Role) -> str | None:
    found = role.candidates(table.columns)
    return next((column for column in found if plain(column) == "idstr"), None) or table.find(role)


def _value(cell: str) -> str | None:
    # An apostrophe is how people keep a spreadsheet from rounding an id.
    value = cell.strip().removeprefix("'")
    return None if value.lower() in _NO_VALUE else value
