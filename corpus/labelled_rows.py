"""The rows of a labelled table, as posts."""

import logging
from typing import NamedTuple

from ..core import InputError
from ..core.dates import DateReader
from ..core.errors import some
from ..core.ids import typed_id
from ..core.labels import LabelReader
from ..core.posts import MAX_POST_CHARACTERS, Post
from ..core.tables import Role, Table
from .releases import SPLITS

log = logging.getLogger("saring")

_AUTHOR = Role("author", "author username screenname penulis")
_DATE = Role("date", "date createdat tarikh")
_SPLIT = Role("split", "split")
_SPLIT_NAMES = {split: split for split in SPLITS} | dict.fromkeys(
    ("dev", "val", "valid"), "validation"
)


class LabelledRow(NamedTuple):
    post: Post
    label: str
    split: str | None


def labelled_rows(
    table: Table, roles: tuple[Role, Role, Role], reader: LabelReader
) -> tuple[list[LabelledRow], int]:
    """The rows as posts, of which some may have only an id, and the number passed over."""
    name = table.path.name
    post_id = table.find(roles[2])
    text = table.find(roles[0]) if post_id else table.column(roles[0])
    label = table.column(roles[1])
    author, date = table.first(_AUTHOR), table.first(_DATE)
    split_column, dates = table.first(_SPLIT), DateReader(name)
    rows = table.all_rows()
    reader.require(((number, cells[label]) for number, cells in rows if cells[label].strip()), name)
    posts, empty = [], []
    for number, cells in rows:
        words, given_id = cells.get(text or "", ""), typed_id(cells.get(post_id or "", ""))
        if len(words) > MAX_POST_CHARACTERS:
            raise InputError(
                f"The text in row {number} of {name} is over {MAX_POST_CHARACTERS:,} characters: "
                "shorten or delete it."
            )
        if (words.strip() or given_id) and (known := reader.read(cells[label])):
            post = Post(words if words.strip() else "", given_id or None)
            post.author = (author and cells[author].strip()) or None
            post.created_at = dates.read(date and cells[date].strip())
            split = _SPLIT_NAMES.get(cells.get(split_column or "", "").strip().lower())
            posts.append(LabelledRow(post, known, split))
        else:
            empty.append(number)
    if not posts:
        raise InputError(f"{name} has no row with both a text and a label: check its columns.")
    if empty:
        log.warning("%s: skipped row %s, for want of a text or a label.", name, some(empty, 10))
    return posts, len(empty)
