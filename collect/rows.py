"""A post from a row of a table, whichever tool or person wrote it."""

import logging
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ..core.posts import Post
from ..core.tables import Role, Table
from ..core.tables.columns import ID, TEXT, plain
from ..core.text.markup import decode_entities

log = logging.getLogger("saring")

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
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)")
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
        self._file_name, self._warned_of_dates = table.path.name, False
        self._from_x = bool(_X_COLUMNS & named.keys())
        self._escaped = "twarcversion" in named or "referencedtweetsretweetedid" in named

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
        written = clock_time(cells) or post.created_at
        post.created_at = iso_date(written)
        if written and not post.created_at and not self._warned_of_dates:
            self._warned_of_dates = True
            log.warning(
                "%s: dates like %r are left out, because Saring does not guess at their order. "
                "To keep them, write them as 2026-03-31.",
                self._file_name,
                written[:40],
            )
        first_version = _FIRST_ID.search(post.edit_of or "")
        post.edit_of = first_version[0] if first_version and first_version[0] != post.id else None


def clock_time(record: Mapping[str, object]) -> str | None:
    """twint names its zone in words in created_at, but gives the moment again in three parts."""
    zone = record.get("timezone")
    if isinstance(zone, str) and _OFFSET.fullmatch(zone) and "time" in record:
        return f"{record.get('date')}T{record['time']}{zone}"
    return None


def iso_date(written: object) -> str | None:
    """A date in ISO 8601, in UTC if it names a zone. One like 01/02/2024 is not guessed at."""
    if not isinstance(written, str):
        return None
    text = _YEAR_FIRST.sub(r"\1-\2-\3", written).replace(" UTC", "Z")
    # The second reads X's "Wed Nov 05 06:11:16 +0000 2025", and "5 Nov 2025" if it has a time.
    for parse, form in (
        (datetime.fromisoformat, text),
        (parsedate_to_datetime, written if ":" in written else f"{written} 00:00"),
    ):
        try:
            moment = parse(form)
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
    return None if value.lower() in _NO_VALUE or value.startswith("{") else value
