"""A post from a row of a table, whichever tool or person wrote it."""

import re
from collections.abc import Mapping

from ..core.dates import DateReader
from ..core.ids import rounded_ids, typed_id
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
        self._dates = DateReader(table.path.name)
        self._from_x = bool(_X_COLUMNS & named.keys())
        self._escaped = "twarcversion" in named or "referencedtweetsretweetedid" in named

    def post(self, cells: Mapping[str, str]) -> Post:
        text = cells[self._text]
        if self._escaped:
            text = text.replace("\\r", "").replace("\\n", "\n")
        post = Post(decode_entities(text), _value(typed_id(cells[self._id])) if self._id else None)
        post.from_x = self._from_x
        if self._details:
            self._add_details(post, cells)
        return post

    def _add_details(self, post: Post, cells: Mapping[str, str]) -> None:
        for detail, column in self._details.items():
            setattr(post, detail, _value(cells[column]))
        post.created_at = self._dates.read(clock_time(cells) or post.created_at)
        post.author_id, post.thread = _reference(post.author_id), _reference(post.thread)
        post.retweet_of = _reference(post.retweet_of)
        first_version = _FIRST_ID.search(_reference(post.edit_of) or "")
        post.edit_of = first_version[0] if first_version and first_version[0] != post.id else None


def clock_time(record: Mapping[str, object]) -> str | None:
    """twint names its zone in words in created_at, but gives the moment again in three parts."""
    zone = record.get("timezone")
    if isinstance(zone, str) and _OFFSET.fullmatch(zone) and "time" in record:
        return f"{record.get('date')}T{record['time']}{zone}"
    return None


def _reference(cell: str | None) -> str | None:
    """An id of something else. A 0 or a rounded one names nothing, and many posts share it."""
    if cell is None or cell.lower() in ("0", "0.0", "-1", "false") or rounded_ids([cell]):
        return None
    return cell


def _id_column(table: Table, role: Role) -> str | None:
    found = role.candidates(table.columns)
    return next((column for column in found if plain(column) == "idstr"), None) or table.find(role)


def _value(cell: str) -> str | None:
    # An apostrophe is how people keep a spreadsheet from rounding an id.
    value = cell.strip().removeprefix("'")
    return None if value.lower() in _NO_VALUE or value.startswith("{") else value
