"""Opening a file of posts: what the user said about it, and which scraper's format it has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from ..config import read_toml
from ..errors import InputError, suggest
from ..settings import Format, Settings
from ..tables import ID, TEXT, Content, Role, Table, plain, read_table
from .nested import NestedJson
from .platforms import OTHER, SITES, platform_named

# Where a table has comments, its `post_id` or `id` may be the video's, or a row's number.
COMMENT_ID = Role("id", "commentid idkomen", flag=ID.flag)
# Platforms' own names for the text, best first, for a table that has none of the usual ones.
PLATFORM_TEXTS = "textoriginal textdisplay commentbody commentcontent selftext tekskomen isikomen"
USUAL = "*"  # In a format, the column with a usual name.


@dataclass(frozen=True)
class Reading:
    """What the user said of a file of posts, and the project's own `formats`.

    `day_first` is None where the dates must prove their order. `details` have their columns
    chosen, such as the date's.
    """

    text: Role = TEXT
    post_id: Role = ID
    platform: str | None = None
    day_first: bool | None = None
    formats: tuple[Format, ...] = ()
    details: tuple[Role, ...] = ()

    @classmethod
    def of(
        cls,
        settings: Settings,
        text_column: str | None = None,
        id_column: str | None = None,
        platform: str | None = None,
        day_first: bool | None = None,
    ) -> "Reading":
        named = None if platform is None else platform_named(platform)
        text, post_id = TEXT.named(text_column), ID.named(id_column)
        reading = cls(text, post_id, named, day_first, settings.formats)
        if named not in (None, *reading.platforms):
            raise InputError(
                f"There is no platform {platform!r}: {suggest(named or '', reading.platforms)}"
            )
        return reading

    def with_columns(self, **columns: str | None) -> "Reading":
        details = (Role(detail, "").named(column) for detail, column in columns.items())
        return replace(self, details=tuple(role for role in details if role.chosen))

    @property
    def platforms(self) -> list[str]:
        added = (platform_named(entry.platform) for entry in self.formats if entry.platform)
        return [*dict.fromkeys([*SITES, *added, OTHER])]

    def format_of(self, columns: Iterable[str]) -> Format | None:
        names = {*map(plain, columns)}
        return next((entry for entry in (*self.formats, *_built_in()) if _fits(entry, names)), None)

    def scraper_of(self, content: Content) -> Format | None:
        """The format of a JSON file, if it says where the text stands."""
        entry = content.kind == "json" and self.format_of(NestedJson(content, self.text).keys)
        return entry if entry and entry.text and USUAL not in entry.sources("text") else None

    def table(
        self,
        content: Content,
        line_wanted: Callable[[str], bool] | None = None,
        *,
        with_authors: bool = True,
    ) -> Table:
        """The file as a table, in which JSON is unnested where posts or their authors need it.

        `line_wanted` spares the parsing of a dump's other lines.
        """
        added = " ".join(plain(name) for entry in self.formats for name in entry.sources("text"))
        key = replace(self.text, weaker_names=f"{self.text.weaker_names} {PLATFORM_TEXTS} {added}")
        if content.kind == "json" and content.options.sheet is None:
            nested = NestedJson(content, self.text)
            paths = [
                role.chosen for role in (self.text, self.post_id) if "." in (role.chosen or "")
            ]
            authors = with_authors and nested.has_authors
            if paths or authors or nested.has_replies or self.scraper_of(content):
                return nested.table(line_wanted)
            # Where no key has a usual name, the message should list the paths to choose from.
            table = read_table(content, key)
            hidden = any("." in name and name not in table.columns for name in nested.keys)
            return nested.table() if hidden and not key.candidates(table.columns) else table
        return read_table(content, key)


def _fits(format_: Format, names: set[str]) -> bool:
    marks = format_.marks or ["|".join(format_.sources(role)) for role in ("text", "id")]
    return all(names.intersection(map(plain, mark.split("|"))) for mark in marks if mark)


@cache
def _built_in() -> list[Format]:
    listed = read_toml(Path(__file__).with_name("formats.toml"))["formats"]
    return msgspec.convert(listed, list[Format])
