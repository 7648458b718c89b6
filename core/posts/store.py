"""Adding posts to the store, which every stage does through here, and reading their details."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from rapidfuzz import fuzz

from ..errors import InputError, suggest
from ..store import Database, now, remembered
from ..tables import plain
from ..text import LINK, MENTION, KeywordMatcher, is_x_id
from ..text.markup import RETWEET, decode_entities
from .dates import are_swapped
from .erased import (
    ERASED,
    holds_copy,
    marks_of,
    marks_of_quotation,
    marks_of_retweet,
    plain_text,
    text_digest,
    tombstones,
)
from .ids import may_be_rounded, rounded_ids
from .platforms import YOUTUBE, X, is_id_of, qualified

log = logging.getLogger("saring")

ImportKind = Literal["collected", "labelled", "votes", "gold"]
_WARNINGS = {
    "rounded": "a spreadsheet has rounded {} of the ids, so Saring gave those posts ids of its "
    "own. To keep the true ids, import the file as it was before a spreadsheet saved it.",
    "shared_ids": "{} posts have the id of another text, so each got a suffix. If that column is "
    "not the post's own id, undo the import and name another with --id-column.",
    "differing": "{} posts are here already with a slightly different text, which stays. To use "
    "this file's instead, undo both imports and import this one first.",
    "swapped_dates": "{} posts are here already with day and month the other way round, and keep "
    "those dates. To change them, undo the first import and repeat this one.",
    "like_x": "the ids of {} posts look like X's, so exports will leave out their text. To say "
    "where they are from, import the file again with --platform (x, tiktok, other and so on).",
    "like_youtube": "the ids of {} posts look like YouTube's, whose text should not be shared. If "
    "they are, import the file again with --platform youtube.",
}
_BATCH = 10_000
_DETAILS = [
    "created_at", "author", "author_id", "thread", "retweet_of", "edit_of", "parent", "title",
    "platform", "url",
]  # fmt: skip
_details_of = attrgetter(*_DETAILS)
_REQUIRED = "id, text, import, collected, from_x"
_INSERT_BARE = f"INSERT INTO posts ({_REQUIRED}) VALUES (?, ?, ?, ?, ?)"
# sqlite3 binds None and bool several times slower than a string or an int.
_INSERT = (
    f"INSERT INTO posts ({_REQUIRED}, {', '.join(_DETAILS)}, metadata)"
    " VALUES (?, ?, ?, ?, ?" + ", nullif(?, '')" * (len(_DETAILS) + 1) + ")"
)
_FILL_IN = (
    "UPDATE posts SET "
    + "".join(f"{name} = coalesce({name}, nullif(?, '')), " for name in _DETAILS)
    + "metadata = coalesce(json_patch(nullif(?11, ''), coalesce(metadata, '{}')), metadata),"
    " from_x = coalesce(coalesce(platform, nullif(?9, '')) = 'x', from_x) WHERE id = ?12"
)
_FIELDS = {
    "platform": "platform",
    "thread": "thread",
    "title": "title",
    "url": "url",
    "parent": "parent",
    "author": "author",
    "month": "substr(created_at, 1, 7)",
}


@dataclass(slots=True)
class Post:
    """A post as its source gives it."""

    text: str
    id: str | None = None
    platform: str | None = None
    created_at: str | None = None
    author: str | None = None
    author_id: str | None = None
    thread: str | None = None
    retweet_of: str | None = None
    edit_of: str | None = None
    parent: str | None = None  # the id of the post that it answers
    title: str | None = None  # of the video or thread that it stands under
    url: str | None = None
    metadata: dict[str, str] | None = None
    true_id: bool = False  # surely the platform's, so another text under it is an edit
    numbered: bool = False  # Its id and its parent's are numbers within its thread.
    as_written: str | None = None  # with the HTML that was taken out of `text`

    @property
    def forms(self) -> tuple[str, ...]:
        return (self.text, self.as_written) if self.as_written else (self.text,)


@dataclass
class Stored:
    """What became of the posts of an import.

    `ids` has each post's id in the project, or None if it had been forgotten. It stays empty for
    collected posts, which may be millions. `reused_ids` are those that came with several texts.
    `like_x` have no platform, and an id in the form of X's.
    """

    import_id: int
    ids: list[str | None] = field(default_factory=list)
    added: int = 0
    known: int = 0
    forgotten: int = 0
    rounded: int = 0
    shared_ids: int = 0
    differing: int = 0
    swapped_dates: int = 0
    like_x: int = 0
    like_youtube: int = 0
    reused_ids: list[str] = field(default_factory=list)
    platforms: Counter[str] = field(default_factory=Counter)

    @property
    def given(self) -> int:
        return self.added + self.known + self.forgotten


def store_posts(
    db: Database,
    posts: Iterable[Post],
    *,
    kind: ImportKind,
    source: str,
    digest: str | None,
    check: Callable[[Stored], None] | None = None,
) -> Stored:
    """Record an import, and add those of its posts that the project lacks.

    A post without a usable id is named by its text and by which copy of that text it is in the
    file. So every row is a post of its own, and the same file gives the same ids again.
    `check` may refuse the outcome before anything is said of it.
    """
    writer = _Writer(db, record_import(db, kind, source, digest), kind)
    remaining = iter(posts)
    while batch := list(islice(remaining, _BATCH)):
        writer.add(batch, rounded_ids([post.id for post in batch if post.id]))
    if check:
        check(writer.stored)
    for count, warning in _WARNINGS.items():
        if posts_affected := getattr(writer.stored, count):
            log.warning("%s: %s", source, warning.format(f"{posts_affected:,}"))
    return writer.stored


def record_import(db: Database, kind: ImportKind, source: str, digest: str | None) -> int:
    return db.execute(
        "INSERT INTO imports (kind, source, digest, at) VALUES (?, ?, ?, ?) RETURNING id",
        (kind, source, digest, now()),
    ).fetchone()[0]


def extend_import(db: Database, import_id: int, posts: list[Post]) -> Stored:
    """Add posts that came straight from a service, with its true ids, to a collected import."""
    writer = _Writer(db, import_id, "collected")
    writer.add(posts, set())
    return writer.stored


def add_details(db: Database, known: Iterable[tuple[str, Post]]) -> None:
    """Give each of these ids the details that it lacks, such as the author for a takedown."""
    if _any_forgotten(db):
        known = [(held, _unquoted(db, post)) for held, post in known]
    rows = ((*row, held) for held, post in known if (row := _detail_row(post)))
    db.executemany(_FILL_IN, rows)


def id_from_text(text: str, copy: int = 1) -> str:
    return f"s-{text_digest(plain_text(text))[:16]}-{copy}"


def all_ids(db: Database) -> Iterable[str]:
    return (post for (post,) in db.execute("SELECT id FROM posts"))


def is_forgotten(db: Database, post_id: str, platform: str | None) -> bool:
    return _any_buried(db, tombstones(post_id, None, platform))


def status_counts(db: Database) -> dict[str, int]:
    """How many posts have each status, as in the view `statuses`, without reading every post.

    It counts the verdicts, and then corrects for posts that are restored or were not collected.
    """
    query = """
        WITH dropped AS (
            SELECT status, count(*) AS posts FROM verdicts WHERE status != 'kept' GROUP BY 1
        ), exceptions AS (
            SELECT post FROM restored UNION SELECT seq FROM posts WHERE NOT collected
        )
        SELECT status, sum(posts) AS total FROM (
            SELECT * FROM dropped
            UNION ALL SELECT 'kept', (SELECT count(*) FROM verdicts) - coalesce(sum(posts), 0)
            FROM dropped
            UNION ALL SELECT 'new', (SELECT count(*) FROM posts) - (SELECT count(*) FROM verdicts)
            UNION ALL SELECT coalesce(status, 'new'), -1
            FROM exceptions LEFT JOIN verdicts USING (post)
            UNION ALL SELECT status, 1 FROM statuses WHERE seq IN (SELECT post FROM restored)
        ) GROUP BY 1 HAVING total
    """
    return dict(remembered(db, query))


def field_values(
    db: Database, name: str, posts: Collection[str], also: Collection[str] = ()
) -> dict[str, str]:
    """By post, its value of a detail such as `platform`, or of a column of its metadata.

    Posts without one are left out, and it is an error if all are, which may suggest one of `also`.
    """
    wanted, listed = plain(name), json.dumps([*posts])
    chosen = "WHERE posts.id IN (SELECT value FROM json_each(?))"
    details = db.execute(f"SELECT id, {_FIELDS.get(wanted, 'NULL')} FROM posts {chosen}", [listed])
    values = {post: value for post, value in details if value}
    columns: dict[str, bool] = {}
    spellings: dict[str, str] = {}  # Kedah and kedah are one value.
    query = f"SELECT posts.id, key, atom FROM posts, json_each(metadata) {chosen}"
    for post, column, value in db.execute(query, [listed]):
        if column not in columns:
            columns[column] = plain(column) == wanted
        if columns[column]:
            value = " ".join(value.split())
            values.setdefault(post, spellings.setdefault(value.casefold(), value))
    if not values:
        names = dict.fromkeys((*columns, *also, *_FIELDS))
        others = [other for other in names if plain(other) != wanted]
        raise InputError(f"None of these posts has a {name!r}: {suggest(name, others)}")
    return values


def keywords_of(
    db: Database, posts: Iterable[str], keywords: Sequence[str]
) -> dict[str, list[str]]:
    """By post, which of `keywords` it holds. Posts without one are left out."""
    matcher = KeywordMatcher(keywords)
    query = "SELECT id, text FROM posts WHERE id IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, [json.dumps([*posts])])
    return {post: held for post, text in rows if (held := matcher.find(text))}


def held_as(db: Database, post_id: str, platform: str | None) -> str | None:
    """The project's id for the post that has this id on that platform."""
    row = db.execute(
        "SELECT id FROM posts WHERE id IN (:id, :platform || ':' || :id)"
        " AND coalesce(platform = :platform, 1) ORDER BY length(id) DESC",
        {"id": post_id, "platform": platform},
    ).fetchone()
    return row and row[0]


class _Held(NamedTuple):
    """A post that the project has under some id."""

    text: str
    seq: int | None  # None for a post that this import brought
    platform: str | None
    created_at: str | None = None


class _Writer:
    """The writer of one import, which gives each post its id and leaves out those it has."""

    def __init__(self, db: Database, import_id: int, kind: ImportKind) -> None:
        self.stored = Stored(import_id)
        self._db = db
        self._collected = int(kind == "collected")
        self._can_name_platform = kind in ("collected", "labelled")
        self._copies: dict[str, int] = {}
        self._stored_as: dict[str, str] = {}
        self._prefixes: dict[str | None, str] = {}
        self._any_forgotten = _any_forgotten(db)

    @cached_property
    def _earlier(self) -> dict[str, str]:
        """By the id that its text would give it, each post that this file brought before.

        Those keep their ids, also where another column is read as the id now. Of a file that has
        changed, only the posts that had none count.
        """
        imports = self._db.execute(
            "SELECT other.id, other.digest = this.digest FROM imports AS other, imports AS this"
            " WHERE this.id = ? AND other.id < this.id AND other.digest NOT NULL"
            " AND (other.source = this.source OR other.digest = this.digest)",
            (self.stored.import_id,),
        )
        unchanged, earlier, copies = dict(imports.fetchall()), {}, Counter[str]()
        numbers = ",".join(map(str, unchanged))
        query = f"SELECT id, text, import FROM posts WHERE import IN ({numbers}) AND NOT from_x"
        for post, text, number in self._db.execute(f"{query} ORDER BY seq") if numbers else ():
            if post.startswith("s-"):
                earlier[post] = post
            elif unchanged[number]:
                copies[key := plain_text(text)] += 1
                earlier[id_from_text(text, copies[key])] = post
        return earlier

    def add(self, posts: list[Post], rounded: set[str]) -> None:
        stored = self.stored
        for post in filter(attrgetter("numbered"), posts):
            prefix = self._prefix_of(post.thread)
            post.id = f"{prefix}{post.id}"
            if post.parent and post.parent.isdigit():
                post.parent = f"{prefix}{post.parent}"
        stored.rounded += sum(post.id in rounded for post in posts) if rounded else 0
        ids = [
            post.id if post.id and post.id not in rounded else self._id_from_text(post)
            for post in posts
        ]
        named = zip(posts, ids, strict=True)
        apart = [qualified(post.platform, key) for post, key in named if post.platform]
        held = self._held(ids + apart)
        rows, seen_again, known = [], [], []
        for post, given in zip(posts, ids, strict=True):
            if self._any_forgotten and self._is_forgotten(post, given):
                stored.forgotten += 1
                if not self._collected:
                    stored.ids.append(None)
                continue
            like_x = not post.platform and (post.id in rounded or is_x_id(given))
            from_x, post_id = like_x or post.platform == X, self._place(post, given, held)
            if not self._collected:
                stored.ids.append(post_id)
            if post.platform:
                stored.platforms[post.platform] += 1
            earlier = held.get(post_id)
            if post.id and self._can_name_platform and not (earlier or post).platform:
                stored.like_x += like_x
                stored.like_youtube += not post.platform and is_id_of(YOUTUBE, given)
            if earlier:
                stored.known += 1
                stored.differing += (from_x or post.true_id) and not _has_text(post, earlier.text)
                stored.swapped_dates += are_swapped(post.created_at, earlier.created_at)
                known.append((post_id, post))
                if earlier.seq is not None:
                    seen_again.append((earlier.seq,))
                continue
            held[post_id] = _Held(post.text, None, post.platform)
            row = (post_id, post.text, stored.import_id, self._collected, int(from_x))
            details = _unquoted(self._db, post) if self._any_forgotten else post
            rows.append(row + _detail_row(details))
        stored.added += len(rows)
        for width, alike in groupby(rows, len):
            self._db.executemany(_INSERT if width > len(_DETAILS) else _INSERT_BARE, alike)
        add_details(self._db, known)
        self._db.executemany(
            f"INSERT OR IGNORE INTO sightings VALUES (?, {stored.import_id:d})", seen_again
        )
        if self._collected:
            self._db.executemany(
                "UPDATE posts SET collected = 1 WHERE seq = ? AND NOT collected", seen_again
            )

    def _prefix_of(self, thread: str | None) -> str:
        """Every chat numbers its messages from 1, so only the first to come keeps bare numbers."""
        if thread not in self._prefixes:
            prefix = f"{thread}/"
            first = self._db.execute(
                "SELECT id, thread FROM posts WHERE id > :prefix AND id < :prefix || ':'"
                " OR id BETWEEN '0' AND ':' AND length(id) <= 10 AND id NOT GLOB '*[^0-9]*'"
                " ORDER BY id NOT GLOB '*/*', seq LIMIT 1",
                {"prefix": prefix},
            ).fetchone()
            free = "" not in self._prefixes.values()
            bare = first[0].isdigit() and first[1] == thread if first else free
            self._prefixes[thread] = "" if bare else prefix
        return self._prefixes[thread]

    def _place(self, post: Post, given: str, held: dict[str, _Held]) -> str:
        """The id that the post has here, or will get. `held` gains whatever stands under it."""
        if post.platform:
            apart, other = qualified(post.platform, given), held.get(given)
            if apart in held or (other and other.platform not in (None, post.platform)):
                given = apart
        if not post.id:
            return given
        other = held.get(given)
        if other is None and self._earlier and (old := self._earlier.get(self._id_from_text(post))):
            held |= self._held([old])
            if held[old].platform in (None, post.platform):
                return old
        if post.true_id and (
            other is None or other.platform == post.platform or is_id_of(post.platform, given)
        ):
            return given
        post_id, rounding = given, False
        if other and not (_has_text(post, other.text) or _same_post(given, post.text, other.text)):
            rounding = is_x_id(given) and may_be_rounded(given)
            self.stored.rounded += rounding
            self.stored.shared_ids += is_x_id(given) and not rounding
            post_id = f"{given}~{text_digest(plain_text(post.forms[-1]))[:8]}"
            held |= self._held([post_id])
        if not rounding and self._stored_as.setdefault(given, post_id) != post_id:
            self.stored.reused_ids.append(given)
        return post_id

    def _id_from_text(self, post: Post) -> str:
        first = id_from_text(post.as_written or post.text)
        copy = self._copies[first] = self._copies.get(first, 0) + 1
        return first if copy == 1 else f"{first[:-1]}{copy}"

    def _held(self, ids: list[str]) -> dict[str, _Held]:
        held, ids = {}, sorted(ids)  # The index is quickest to search in order.
        for start in range(0, len(ids), 500):
            batch = ids[start : start + 500]
            for post_id, *known in self._db.execute(
                "SELECT id, text, CASE WHEN import != ? THEN seq END, platform, created_at "
                f"FROM posts WHERE id IN ({','.join('?' * len(batch))})",
                (self.stored.import_id, *batch),
            ):
                held[post_id] = _Held(*known)
        return held

    def _is_forgotten(self, post: Post, post_id: str) -> bool:
        # A table of YouTube's comments may have given the erased one with HTML.
        forms = {*post.forms, post.text.replace("\n", "<br>")}
        authors = post.author, post.author_id
        marks = [mark for text in forms for mark in marks_of(post_id, text, post.platform, authors)]
        marks += marks_of_retweet(post.text)
        for original in filter(None, (post.retweet_of, post.edit_of)):
            marks += tombstones(original, None)
        return _any_buried(self._db, marks) or holds_copy(
            post.text, lambda mark: _any_buried(self._db, [mark])
        )


def _unquoted(db: Database, post: Post) -> Post:
    """The post without the erased posts that are its title, its parent or in its metadata."""

    def kept(name: str, value: str) -> str:
        marks = marks_of_quotation(name, value, post.parent, post.thread)
        return ERASED if marks and _any_buried(db, marks) else value

    return replace(
        post,
        title=post.title and kept("title", post.title),
        parent=post.parent and kept("parent", post.parent),
        metadata={name: kept(name, value) for name, value in (post.metadata or {}).items()},
    )


def _any_forgotten(db: Database) -> bool:
    return db.execute("SELECT 1 FROM forgotten LIMIT 1").fetchone() is not None


def _any_buried(db: Database, marks: list[str]) -> bool:
    query = f"SELECT 1 FROM forgotten WHERE digest IN ({','.join('?' * len(marks))})"
    return db.execute(query, marks).fetchone() is not None


def _detail_row(post: Post) -> tuple[str, ...]:
    if not (any(details := _details_of(post)) or post.metadata):
        return ()
    metadata = json.dumps(post.metadata, ensure_ascii=False) if post.metadata else ""
    return (*(detail or "" for detail in details), metadata)


def _has_text(post: Post, held: str) -> bool:
    return post.text == held or plain_text(held) in map(plain_text, post.forms)


def _same_post(post_id: str, text: str, held: str) -> bool:
    """Whether two unlike texts under one id are one post."""
    if not is_x_id(post_id):
        return False  # Two files may both number their rows from 1.
    # Tools cut posts short and rewrite their links. An id that may be rounded needs more evidence.
    shorter, longer = sorted((_letters(text), _letters(held)), key=len)
    if may_be_rounded(post_id):
        return shorter == longer or (len(shorter) >= 60 and longer.startswith(shorter))
    # A column of long numbers may name the thread, and not the post.
    return not shorter or fuzz.partial_ratio(shorter, longer) >= 80


def _letters(text: str) -> str:
    words = MENTION.sub("", LINK.sub("", RETWEET.sub("", decode_entities(text))))
    return "".join(filter(str.isalnum, words.casefold()))
