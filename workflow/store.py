"""The SQL that spans the stages: looking through posts, and erasing them."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from ..core.posts.store import status_counts
from ..core.store import Database, now, remembered

_MARKED = "IN (SELECT id FROM erased)"
_STATUS = "(SELECT status FROM statuses WHERE statuses.seq = posts.seq)"
_POSTS = (
    "SELECT id, text, ltrim(lower(author), '@') AS author, lower(author_id) AS author_id,"
    " retweet_of, edit_of, thread, platform, url FROM posts"
)
_ABOUT_POSTS = (
    *("tasks", "items", "decisions", "imported_gold", "imported_labels", "splits"),
    *("model_items", "model_examples"),
)
_MAY_QUOTE = {
    "votes": "note",
    "imported_gold": "explanation",
    "guidelines": "text",
    "consent_texts": "text",
    "posts": "title",
}

Places = dict[str, list[str]]


# Looking through posts. One that came only with a labelled corpus has no status.


_HAS_STATUS = "status = ?"
# Each has an index on the same expression.
DETAILS = {"platform": "lower(platform)", "month": "substr(created_at, 1, 7)"}


class Search:
    """The posts that meet every condition so far, in order of arrival."""

    def __init__(self, db: Database) -> None:
        self._db, self._conditions, self._values = db, list[str](), list[str]()

    def among(self, column: Literal["seq", "id"], values: Iterable[int | str]) -> None:
        self._add(f"{column} IN (SELECT value FROM json_each(?))", json.dumps([*values]))

    def having(self, detail: str, value: str) -> None:
        """`detail` is the status, or one of `DETAILS`."""
        self._add(_HAS_STATUS if detail == "status" else f"{DETAILS[detail]} = ?", value)

    def count(self) -> int:
        if self._conditions == [_HAS_STATUS]:
            return status_counts(self._db).get(self._values[0], 0)
        return remembered(self._db, f"SELECT count(*) {self._chosen}", self._values)[0][0]

    def ids(self) -> list[str]:
        return [post for (post,) in self._db.execute(f"SELECT id {self._chosen}", self._values)]

    def page(self, limit: int, offset: int) -> list[sqlite3.Row]:
        query = f"SELECT seq {self._chosen} ORDER BY seq LIMIT {limit:d} OFFSET {offset:d}"
        seqs = [seq for (seq,) in remembered(self._db, query, self._values)]
        return self._db.execute(
            f"SELECT id, text, {_STATUS} AS status, platform, created_at, title FROM posts"
            " WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq",
            (json.dumps(seqs),),
        ).fetchall()

    @property
    def _chosen(self) -> str:
        tables = (
            "posts JOIN statuses USING (seq, id)" if _HAS_STATUS in self._conditions else "posts"
        )
        where = f" WHERE {' AND '.join(self._conditions)}" if self._conditions else ""
        return f"FROM {tables}{where}"

    def _add(self, condition: str, value: str) -> None:
        self._conditions.append(condition)
        self._values.append(value)


def values_of(db: Database, detail: str) -> list[str]:
    """It steps from each value to the next in the index, where DISTINCT would read it all."""
    query = f"""
        WITH RECURSIVE steps (value) AS (
            VALUES ('') UNION ALL
            SELECT (SELECT {DETAILS[detail]} FROM posts WHERE {DETAILS[detail]} > value ORDER BY 1)
            FROM steps WHERE value NOT NULL
        )
        SELECT value FROM steps WHERE value > ''
    """
    return [value for (value,) in remembered(db, query)]


def details_of(db: Database, post: str) -> sqlite3.Row | None:
    query = """
        SELECT source, at, author, url, metadata, restored.post NOT NULL AS restored,
            (SELECT id FROM posts AS earlier WHERE earlier.seq = repeats) AS repeat_of
        FROM posts JOIN (SELECT id AS import, source, at FROM imports) USING (import)
        LEFT JOIN verdicts ON verdicts.post = seq
        LEFT JOIN (SELECT post FROM restored) AS restored ON restored.post = seq
        WHERE id = ?
    """
    return db.execute(query, (post,)).fetchone()


def texts_to_count(db: Database, status: str | None) -> Iterable[tuple[str, str]]:
    """The id and text of the posts with `status`, or else of all that no filter has dropped."""
    wanted = f"{_STATUS} = :status" if status else f"coalesce({_STATUS}, 'new') IN ('new', 'kept')"
    return db.execute(f"SELECT id, text FROM posts WHERE {wanted} ORDER BY seq", {"status": status})


# Erasing


def posts_with_authors(db: Database) -> Iterable[sqlite3.Row]:
    return db.execute(f"{_POSTS} ORDER BY seq")


def mark(db: Database, posts: Sequence[str]) -> None:
    """Make `posts` the marked ones, for as long as `db` is open."""
    db.execute("CREATE TEMPORARY TABLE erased (id TEXT PRIMARY KEY)")
    db.executemany("INSERT INTO erased VALUES (?)", zip(posts))


def marked_posts(db: Database) -> list[sqlite3.Row]:
    return db.execute(f"{_POSTS} WHERE id {_MARKED}").fetchall()


def unmarked_posts(db: Database) -> Iterable[tuple[str, str]]:
    return db.execute(f"SELECT id, text FROM posts WHERE NOT id {_MARKED}")


def details_of_unmarked(db: Database) -> Iterable[sqlite3.Row]:
    """Each post that has a title, a parent or metadata, and whether its parent `stays`."""
    return db.execute(f"""
        SELECT id, thread, title, parent, metadata, EXISTS (
            SELECT 1 FROM posts AS other WHERE NOT other.id {_MARKED}
                AND other.id IN (posts.parent, posts.platform || ':' || posts.parent)
        ) AS stays
        FROM posts WHERE coalesce(title, parent, metadata) NOT NULL AND NOT id {_MARKED}
    """)


def blank_details(db: Database, details: Iterable[tuple[str, str]], blank: str) -> None:
    """Put `blank` in each (post, name), where the name is title, parent or one in its metadata."""
    for post, name in details:
        if name in ("title", "parent"):
            db.execute(
                f"UPDATE posts SET {name} = ? WHERE id = ? AND {name} NOT NULL", (blank, post)
            )
        db.execute(
            "UPDATE posts SET metadata = (SELECT json_group_object(key, iif(key = ?, ?, atom))"
            " FROM json_each(metadata)) WHERE id = ? AND metadata NOT NULL",
            (name, blank, post),
        )


def add_tombstones(db: Database, tombstones: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", zip(tombstones))


def marked_keys(db: Database) -> list[str]:
    return [key for (key,) in db.execute(f"SELECT key FROM tasks WHERE post {_MARKED}")]


def count_marked_votes(db: Database) -> int:
    query = f"SELECT count(*) FROM votes JOIN people_tasks ON number = task WHERE post {_MARKED}"
    return db.execute(query).fetchone()[0]


def erase_marked(db: Database, unquoted: Callable[[str], str]) -> None:
    """Delete the posts with all that is about them, and put other writing through `unquoted`."""
    db.execute("PRAGMA secure_delete = ON")
    db.create_function("unquoted", 1, unquoted)
    db.execute(f"DELETE FROM votes WHERE task IN (SELECT number FROM tasks WHERE post {_MARKED})")
    for table in _ABOUT_POSTS:
        db.execute(f"DELETE FROM {table} WHERE post {_MARKED}")
    db.execute(f"DELETE FROM posts WHERE id {_MARKED}")
    for table, column in _MAY_QUOTE.items():
        db.execute(f"UPDATE {table} SET {column} = unquoted({column}) WHERE {column} != ''")
    # A reply's columns may hold the text that it answers.
    db.execute(
        "UPDATE posts SET metadata = (SELECT json_group_object(key, unquoted(atom))"
        " FROM json_each(metadata))"
        " WHERE EXISTS (SELECT 1 FROM json_each(metadata) WHERE unquoted(atom) != atom)"
    )


def add_erasure(db: Database, digests: Iterable[str], elsewhere: Places) -> None:
    record = (json.dumps(sorted(digests)), json.dumps(elsewhere), now())
    db.execute("INSERT INTO erasures VALUES (?, ?, ?)", record)


def erasures(db: Database) -> Iterator[tuple[list[str], Places]]:
    for digests, elsewhere in db.execute("SELECT names, elsewhere FROM erasures"):
        yield json.loads(digests), json.loads(elsewhere)


def copies(db: Database) -> Iterable[sqlite3.Row]:
    return db.execute("SELECT * FROM copies")


def vacuum(db: Database) -> None:
    """Pages freed earlier, and the gaps within pages, may hold old copies of a text."""
    db.execute("VACUUM")


def hold_still(db: Database) -> None:
    """Keep writers off the database's file, which is whole, until `db` is closed."""
    # Another program may have set the database to keep its changes in a second file.
    db.execute("PRAGMA wal_checkpoint")
    db.execute("BEGIN")
    db.execute("SELECT count(*) FROM sqlite_master")
