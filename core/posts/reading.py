"""Opening a file of posts: what the user said about it, and which scraper's format it has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from ..config import read_toml
from ..errors import InputError, suggest
from ..settings import Format, Settings
from ..tables import ID, TEXT, Content, Role, Table, read_table
from ..tables.columns import plain
from .nested import NestedJson
from .platforms import OTHER, SITES, platform_named

# Where a table has comments, its `post_id` or `id` may be the video's, or a row's number.
COMMENT_ID = Role("id", "commentid idkomen", flag=ID.flag)
# Platforms' own names for the text, best first, for a table that has none of the usual ones.
PLATFORM_TEXTS = "textoriginal textdisplay commentbody commentcontent selftext tekskomen isikomen"


@dataclass(frozen=True)
class Reading:
    """`day_first` is None where the dates must prove their order. `formats` are the project's."""

    text: Role = TEXT
    post_id: Role = ID
    platform: str | None = None
    day_first: bool | None = None
    sheet: str | None = None
    formats: tuple[Format, ...] = ()

    @classmethod
    def of(
        cls,
        settings: Settings,
        text_column: str | None = None,
        id_column: str | None = None,
        platform: str | None = None,
        day_first: bool | None = None,
        sheet: str | None = None,
    ) -> "Reading":
        named = None if platform is None else platform_named(platform)
        text, post_id = TEXT.named(text_column), ID.named(id_column)
        reading = cls(text, post_id, named, day_first, sheet, settings.formats)
        if named not in (None, *reading.platforms):
            raise InputError(
                f"There is no platform {platform!r}: {suggest(named or '', reading.platforms)}"
            )
        return reading

    @property
    def platforms(self) -> list[str]:
        own = (platform_named(one.platform) for one in self.formats if one.platform)
        return [*dict.fromkeys([*SITES, *own, OTHER])]

    def format_of(self, columns: Iterable[str]) -> Format | None:
        names = {*map(plain, columns)}
        return next((one for one in (*self.formats, *_built_in()) if _fits(one, names)), None)

    def scraper_of(self, content: Content) -> Format | None:
        """The format of a JSON file, if it says where the text stands."""
        found = content.kind == "json" and self.format_of(NestedJson(content, self.text).keys)
        return found if found and found.text else None

    def table(self, content: Content, line_wanted: Callable[[str], bool] | None = None) -> Table:
        """`line_wanted` spares the parsing of a dump's other lines."""
        if content.kind == "json" and self.sheet is None:
            nested = NestedJson(content, self.text)
            if nested.has_replies or nested.has_authors or self.scraper_of(content):
                return nested.table(line_wanted)
        own = " ".join(plain(name) for one in self.formats for name in one.sources("text"))
        key = replace(self.text, weaker_names=f"{self.text.weaker_names} {PLATFORM_TEXTS} {own}")
        return read_table(content, key)


def _fits(format_: Format, names: set[str]) -> bool:
    marks = format_.marks or ["|".join(format_.sources(role)) for role in ("text", "id")]
    return all(names.intersection(map(plain, mark.split("|"))) for mark in marks if mark)


@cache
def _built_in() -> list[Format]:
    listed = read_toml(Path(__file__).with_name("formats.toml"))["formats"]
    return msgspec.convert(listed, list[Format])
