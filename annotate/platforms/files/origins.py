"""The platform of a row's post, which decides whether its text may be shared."""

from collections.abc import Iterable, Mapping

from ....core.posts.platforms import SITES, in_link, platform_named
from ....core.tables import plain

_NAMES = ("platform", "tweeturl", "posturl", "permalink", "url", "link", "pautan")


def origin_columns(columns: Iterable[str]) -> list[str]:
    """Those that name a platform or link to one, such as `Input.platform`, the surest first."""
    ends = {column: plain(column.rpartition(".")[2]) for column in columns}
    return [column for name in _NAMES for column, end in ends.items() if end == name]


def platform_in(cells: Mapping[str, str], columns: Iterable[str]) -> str | None:
    for cell in (cells.get(column, "") for column in columns):
        # A link to a video or an account may be one that the post only shares.
        if ("/" not in cell or in_link(cell, "post")) and platform_named(cell) in SITES:
            return platform_named(cell)
    return None
