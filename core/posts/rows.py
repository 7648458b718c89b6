"""Posts from the rows of a table, collected or labelled, whichever tool or person wrote it."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from ..errors import InputError, some
from ..settings import Format
from ..tables import TEXT, Role, Row, Table, cell_text, plain
from ..tables.table import objects_in, parsed, whole_characters
from ..text.markup import html_as_text, is_x_id
from .dates import DateReader, clock_time
from .ids import rounded_ids, typed_id
from .nested import DEPTH, holds_posts, suggests_replies
from .platforms import SITES, YOUTUBE, X, in_link, is_id_of, link_to, platform_named, platform_of
from .reading import COMMENT_ID, PLATFORM_TEXTS, USUAL, Reading
from .store import Post, Stored, id_from_text

log = logging.getLogger("saring")

# For each detail of a post, the names that tools and people give its column, best first.
_DETAILS = {
    "date": "createdat publishedat createtimeiso createtime createdutc createdtime "
    "date datetime timestamp tarikh tarikhkomen created published updatedat time",
    "author": "authorusername authoruniqueid userscreenname useruniqueid userusername username "
    "screenname uniqueid author user handle pengguna penulis namapengguna authorname "
    "authordisplayname commentername commenter fromname profilename nickname",
    "author_id": "authorid useridstr userid authorchannelid commenterid fromid",
    "thread": "conversationidstr conversationid thread threadid videoid idvideo threadvideoid "
    "awemeid postid",
    "retweet_of": "referencedtweetsretweetedid retweetedstatusid retweetid retweetof",
    "edit_of": "edithistorytweetids edithistorypostids editof",
    "parent": "parent parentid referencedtweetsrepliedtoid inreplytostatusidstr inreplytostatusid "
    "inreplytotweetid inreplytoid replytoid repliestoid parentcommentid replytocommentid replyto "
    "isreplyto",
    "title": "title videotitle threadtitle posttitle tajuk tajukvideo threadcaption",
    "url": "tweeturl permalink url link pautan posturl videourl videoweburl videolink "
    "facebookurl threadurl threadvideourl threadwebpageurl "
    "threadoriginalurl threadposturl threadlink threadpermalink",
    "platform": "platform",
}
DATE = Role("date", _DETAILS["date"])
# In Saring's own export these are no metadata, which has a column of its own.
_EXPORTED = {"status", "malay_score", "repeat_of", "keywords", "source", "thread"}
_NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}
_ANY_LINK = {"url", "link", "pautan"}
_NO_X_ID_YET = 4 * 10**18  # X's ids count time, and reach this in 2041. TikTok's are past it.
_ID = re.compile(r"\d+")
_IN_BRACES = re.compile(r"\{([^{}]+)\}")
RECORD = "a list or a record in place of a text"
_RECORD = re.compile(r"""\[\]$|\{\}$|[\[{]\s*["'{\[]""")
# In an object that stands for an author, the keys of their name and their id, best first.
_OF_AUTHOR = {
    "author": "uniqueid username screenname handle name nickname displayname",
    "author_id": "uid idstr id pk",
}
_ATTRIBUTES = {"date": "created_at"}

Cells = Mapping[str, str]


class RowReader:
    """The reader of a table's rows as posts. Other columns are metadata, unless they are `in_use`.

    With `bare_ids`, a table that has ids needs no text. With `text_only`, no other role is sought.
    """

    def __init__(
        self,
        table: Table,
        reading: Reading,
        *,
        bare_ids: bool = False,
        text_only: bool = False,
        in_use: Collection[str] = (),
    ) -> None:
        self.format = reading.format_of(table.columns) or Format("", marks=("",))
        self.is_export = {"malay_score", "status"} <= {*table.columns}
        self._name, self._reading = table.path.name, reading
        self._named = {plain(column): column for column in reversed(table.columns)}
        self._sources = self._find_sources(table, bare_ids, text_only)
        self._first = {role: sources[0] for role, sources in self._sources.items()}
        self._used: set[tuple[str, str]] = set()
        self._unfilled = [role for role in self._sources if role != "text"]
        # People name a video's column as their file does, so that one is metadata too.
        roles = (role for role in self._sources if role != "thread")
        taken = {source for role in roles for source in self._sources[role]}
        taken |= {DEPTH, *in_use, *(_EXPORTED if self.is_export else ())}
        # A platform's own JSON has hundreds of keys. In a table, every column may be the user's.
        wanted = {*map(plain, self.format.metadata)} if DEPTH in table.columns else None
        self.metadata = [
            column
            for column in table.columns
            if column not in taken and (not wanted or plain(column) in wanted) and not text_only
        ]
        self._platform = self._stated_platform()
        self._dates = DateReader(self._name, reading.day_first)
        self._has_details = bool(self.metadata or self._sources.keys() - {"text"})
        self._format_has_id = bool(self.format.id) and reading.post_id.chosen is None
        self._id_in_doubt = reading.post_id.chosen is None and not self._format_has_id
        self._text_in_doubt = "text" in self._first and reading.text.chosen is None
        self._of_videos = "video" in plain(self._first.get("thread", ""))
        # Only YouTube's API marks up its text, and its scrapers undo that.
        self._is_plain = self.is_export or self.format.sources("text")[:1] not in ((), (USUAL,))
        self._is_plain |= plain(self._first.get("text", "")) == "textoriginal"
        self._ancestors: list[str] = []
        self._had_html = 0
        text = plain(self._first.get("text", "").rpartition(".")[2])
        self._any_text = Role("text", f"{TEXT.names} {TEXT.weaker_names} {PLATFORM_TEXTS} {text}")
        self._suggestive = {*filter(suggests_replies, self.metadata)}
        self._unread_replies: dict[str, None] = {}

    @property
    def columns(self) -> dict[str, str]:
        """By role, the columns from which the posts so far have got something."""
        used = {
            role: " or ".join(source for source in sources if (role, source) in self._used)
            for role, sources in self._sources.items()
        }
        return {role: names for role, names in used.items() if names and role not in self._unfilled}

    @property
    def text_columns(self) -> list[str]:
        return self._sources.get("text", [])

    def posts(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Post]]:
        rows = iter(rows)
        for row in rows:
            if self._has_details and self._dates.needs_column(self._cell(row.cells, "date")):
                rest = [row, *rows]
                self._dates.learn(self._cell(later.cells, "date") for later in rest)
                yield from ((later, self._post(later.cells)) for later in rest)
            else:
                yield row, self._post(row.cells)
        if self._had_html:
            log.warning("%s: the HTML in %s posts became text.", self._name, f"{self._had_html:,}")
        for column in self._unread_replies:
            log.warning(
                "%s: the records under %r may be replies, and are kept only as metadata. Saring "
                "reads those that stand in JSON under `comments` or `replies`.",
                *(self._name, column),
            )

    def check_columns(self, stored: Stored) -> None:
        """Refuse posts that contradict a column that was taken for its name alone."""
        if self._text_in_doubt and stored.given:
            raise InputError(
                f"The column {self._first['text']!r} of {self._name} was taken for the text, but "
                "holds only numbers: name the text with --text-column, or the ids with --id-column."
            )
        if self._id_in_doubt and stored.reused_ids:
            column, reused = self._first["id"], some(dict.fromkeys(stored.reused_ids), 3)
            raise InputError(
                f"The column {column!r} of {self._name} was taken for the post's id, but gives "
                f"{reused} to different texts: name the right one with --id-column, "
                f'or keep this one with --id-column "{column}", which adds suffixes.'
            )

    def holds_record(self, cells: Cells) -> bool:
        return any(is_record(cells.get(column, "")) for column in self.text_columns)

    def _find_sources(self, table: Table, bare_ids: bool, text_only: bool) -> dict[str, list[str]]:
        """For each role, the columns or templates of which the first that is filled counts."""
        text, post_id, named = self._reading.text, self._reading.post_id, self._named
        texts = [] if text.chosen else self._in_format("text")
        if not texts or USUAL in self.format.sources("text"):
            usual = [table.find(text), *map(named.get, PLATFORM_TEXTS.split())]
            texts = [*filter(None, usual)][:1] + texts
        if text_only:
            return {"text": texts or [table.column(text)]}
        ids = [] if post_id.chosen else self._in_format("id")
        # Beside id_str, X's `id` is the same id as a number, which tools round.
        usual = None if post_id.chosen else named.get("idstr") or table.find(COMMENT_ID)
        ids = ids or [*filter(None, [usual or table.find(post_id)])]
        if not (texts or (ids and bare_ids)):
            texts = [table.column(text)]
        if texts == ids and bare_ids and not text.chosen:
            texts = []  # Its name suggested a text, but the user knows that it holds ids.
        sources = {"text": texts, "id": ids}
        for role, names in _DETAILS.items():
            # Beside `comment_date`, a plain `date` is the video's.
            keys = [prefix + name for prefix in ("comment", "") for name in names.split()]
            usual = [named[key] for key in keys if key in named and [named[key]] != texts]
            usual = [column for column in usual if role != "thread" or column not in ids]
            sources[role] = self._in_format(role) or usual[:1]
        sources |= {role.word: [table.column(role)] for role in self._reading.details}
        return {role: columns for role, columns in sources.items() if columns}

    def _in_format(self, role: str) -> list[str]:
        sources = []
        for source in self.format.sources(role):
            needed = _IN_BRACES.findall(source)
            if source != USUAL and all(plain(name) in self._named for name in needed or [source]):
                sources.append(source if needed else self._named[plain(source)])
        return sources

    def _stated_platform(self) -> str | None:
        given, implied = self._reading.platform, platform_named(self.format.platform) or None
        if given and implied and given != implied:
            log.warning(
                "%s looks like %s, but is taken as %s.", self._name, self.format.name, given
            )
        return given or implied

    def _written(self, cells: Cells, role: str) -> str:
        for source in self._sources.get(role, ()):
            cell = cells.get(source)
            if cell is None:
                parts = {
                    name: cells[self._named[plain(name)]] for name in _IN_BRACES.findall(source)
                }
                cell = _filled(source, parts) if all(parts.values()) else ""
            if cell and cell not in self.format.empty:
                self._used.add((role, source))
                return cell
        return ""

    def _cell(self, cells: Cells, role: str) -> str | None:
        return _value(self._written(cells, role)) if role in self._sources else None

    def _post(self, cells: Cells) -> Post:
        post = Post(self._written(cells, "text"), platform=self._platform)
        if not self.is_export and is_record(post.text):
            post.text = ""
        if self._text_in_doubt and not post.text.strip().isdigit():
            self._text_in_doubt = not post.text.strip() and not self.format.text
        if self._has_details:
            self._add_details(post, cells)
        if post.platform in (None, YOUTUBE) and not self._is_plain:
            text = html_as_text(post.text, certain=post.platform == YOUTUBE)
            if text != post.text:
                self._had_html += "<" in post.text
                post.text, post.as_written = text, post.text
        if DEPTH in cells:
            del self._ancestors[int(cells[DEPTH] or 0) :]
            post.parent = post.parent or next(reversed(self._ancestors), None)
            self._ancestors.append(post.id or id_from_text(post.as_written or post.text))
        return post

    def _add_details(self, post: Post, cells: Cells) -> None:
        detail = {role: self._cell(cells, role) for role in self._sources if role != "text"}.get
        post.metadata = {column: cells[column] for column in self.metadata if cells[column].strip()}
        for column, cell in post.metadata.items():
            may_be = column in self._suggestive or (cell[0] in "[{" and "[{" in cell)
            if may_be and column not in self._unread_replies and self._are_replies(column, cell):
                self._unread_replies[column] = None
        post.url, post.title = detail("url"), detail("title")
        post.author, post.author_id = detail("author"), _reference(detail("author_id"))
        if not post.author and (written := self._written(cells, "author")).startswith("{"):
            _add_author(post, written, self._first["author"])
        post.created_at = self._dates.read(clock_time(cells) or detail("date"))
        if (date := detail("date")) and not post.created_at:
            post.metadata[self._first["date"]] = date
        if (named := platform_named(detail("platform") or "")) in self._reading.platforms:
            post.platform = self._reading.platform or named
        elif named:
            post.metadata[self._first["platform"]] = cells[self._first["platform"]]
        if self.is_export:
            post.platform = self._reading.platform or named or None
        elif post.url and not post.platform and not self._may_only_share(cells, post.url):
            post.platform = platform_of(post.url)
        if exported := post.metadata.pop("metadata", None):
            post.metadata |= exported_metadata(exported)
        if post_id := _value(typed_id(self._written(cells, "id"))):
            post.id = post_id.removeprefix(f"{post.platform}:")
            post.true_id = self._format_has_id or (
                post.platform != X and is_id_of(post.platform, post.id)
            )
        post.thread = _reference(detail("thread"))
        if post.url and not post.thread and platform_of(post.url) == post.platform:
            post.thread = in_link(post.url, "thread")  # A post may also link to another site.
        post.retweet_of = _reference(detail("retweet_of"))
        versions = _reference(detail("edit_of")) or ""
        if is_id_of(YOUTUBE, versions):
            post.edit_of = versions
        elif first := _ID.search(versions):
            post.edit_of = None if first[0] == post.id else first[0]
        post.parent = self._parent(post, _reference(detail("parent")))
        post.url = post.url or link_to(post.platform, post.id, post.thread)
        if post.title == post.text:
            post.title = None
        self._unfilled = [
            role for role in self._unfilled if not getattr(post, _ATTRIBUTES.get(role, role))
        ]

    def _are_replies(self, column: str, cell: str) -> bool:
        """Whether a cell lists records with texts, or has any texts under a name for replies."""
        value, is_named = parsed(cell), column in self._suggestive
        if isinstance(value, str):
            path, _, key = column.rpartition(".")
            return is_named and bool(path and self._any_text.candidates([key]))
        if is_named and isinstance(value, list):
            return any(type(member) is dict or " " in str(member) for member in value)
        return holds_posts(value, self._any_text, listed=is_named)

    def _may_only_share(self, cells: Cells, link: str) -> bool:
        """Whether this may be a post from X, with a link that it shares and not its own."""
        post_id = typed_id(self._written(cells, "id"))
        from_x = is_x_id(post_id) and int(post_id) < _NO_X_ID_YET and platform_of(link) != X
        return from_x and post_id not in link and plain(self._first["url"]) in _ANY_LINK

    def _parent(self, post: Post, given: str | None) -> str | None:
        if post.platform == YOUTUBE and post.true_id and not given:
            return (post.id or "").rpartition(".")[0] or None  # A reply's id begins with it.
        # A top comment may name its video as its parent. On X a thread's start is a post.
        has_videos = self._of_videos or (post.platform in SITES and post.platform != X)
        if not given or given.startswith("[") or (given == post.thread and has_videos):
            return None
        return given.removeprefix(self.format.parent_prefix)


def is_record(text: str) -> bool:
    """Whether a cell holds a list or an object, which is never a post's text."""
    return bool(_RECORD.match(text)) and isinstance(parsed(text), list | dict)


def _add_author(post: Post, cell: str, column: str) -> None:
    """A table that was made from JSON may have the author's whole object in one cell."""
    fields = {
        plain(str(key)): value for record in objects_in(cell) for key, value in record.items()
    }
    for role, keys in _OF_AUTHOR.items():
        values = (cell_text(fields.get(key)) for key in keys.split())
        setattr(post, role, getattr(post, role) or next(filter(None, values), None))
    if not post.author:
        post.metadata = {**(post.metadata or {}), column: cell}


def _filled(template: str, parts: Cells) -> str:
    # People's tables may have the whole link or id, where a platform's own files have its end.
    start, first = template.partition("{")[0], next(iter(parts.values()), "")
    if len(parts) == 1 and len(start) > 2 and first.startswith((start, "https://", "http://")):
        return first
    return _IN_BRACES.sub(lambda name: parts[name[1]], template)


def exported_metadata(cell: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError, RecursionError):
        filled = (pair for pair in json.loads(cell).items() if pair[1] is not None)
        return {whole_characters(key): cell_text(value) for key, value in filled}
    return {"metadata": cell}


def _reference(cell: str | None) -> str | None:
    """An id of something else. A 0 or a rounded one names nothing, and many posts share it."""
    if cell is None or cell.lower() in ("0", "0.0", "-1", "false") or rounded_ids([cell]):
        return None
    return typed_id(cell)


def _value(cell: str) -> str | None:
    # An apostrophe is how people keep a spreadsheet from rounding an id.
    value = cell.strip().removeprefix("'")
    return None if value.lower() in _NO_VALUE or value.startswith("{") else value
