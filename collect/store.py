"""The stage's SQL: verdicts, the search index, imports, and purchases from X."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from sqlite3 import Cursor, Row

from ..core.store import Database, now, remembered

EXPORTED = {
    "id": "posts.id",
    "text": "posts.text",
    "status": "statuses.status",
    "malay_score": "round(malay_score, 4)",
    "repeat_of": "earlier.id",
    "keywords": "NULL",  # They follow the settings, so the export finds them.
    "source": "source",
} | {
    column: f"posts.{column}"
    for column in [
        "created_at",
        "author",
        "author_id",
        "thread",
        "retweet_of",
        "edit_of",
        "parent",
        "title",
        "platform",
        "url",
        "metadata",
    ]
}
_JUDGED = """
    FROM statuses JOIN posts ON posts.seq = statuses.seq
    JOIN imports ON imports.id = posts.import
    LEFT JOIN verdicts ON verdicts.post = posts.seq
    LEFT JOIN posts AS earlier ON earlier.seq = verdicts.repeats
"""

# Verdicts


def collected_texts(db: Database) -> tuple[Iterable[tuple[int, str]], int]:
    """Each collected post's seq and text, and their number."""
    (total,) = db.execute("SELECT count(*) FROM posts WHERE collected").fetchone()
    rows = db.cursor()
    rows.row_factory = None
    return rows.execute("SELECT seq, text FROM posts WHERE collected ORDER BY seq"), total


def retweets(db: Database) -> list[Row]:
    """The seq of each retweet, and of the post that it stems from, with that post's id."""
    return db.execute(
        """
        WITH retweets AS (SELECT seq, retweet_of FROM posts WHERE collected AND retweet_of NOT NULL)
        SELECT seq, retweet_of FROM retweets
        UNION SELECT posts.seq, id FROM retweets JOIN posts ON id = retweets.retweet_of
        WHERE collected
        """
    ).fetchall()


def superseded(db: Database) -> dict[int, int]:
    """By seq, the version to keep in place of each other version of an edited post, or retweet.

    That is one which is in a round or has a label, or else the newest. X's ids grow with time.
    """
    rows = db.execute(
        """
        SELECT posts.seq, first_value(posts.seq) OVER (
            PARTITION BY coalesce(original.edit_of, posts.retweet_of, posts.edit_of, posts.id)
            ORDER BY
                EXISTS (SELECT 1 FROM standing_items WHERE post = posts.id)
                    OR EXISTS (SELECT 1 FROM labelled WHERE post = posts.id) DESC,
                posts.retweet_of NOT NULL,
                posts.edit_of IS NULL,
                iif(posts.from_x, CAST(posts.id AS INTEGER), posts.seq) DESC
        )
        FROM posts LEFT JOIN posts AS original ON original.id = posts.retweet_of
        WHERE coalesce(original.edit_of, posts.retweet_of, posts.edit_of, posts.id)
            IN (SELECT edit_of FROM posts WHERE edit_of NOT NULL)
        """
    )
    return {seq: kept for seq, kept in rows if seq != kept}


def replace_verdicts(db: Database, verdicts: Iterator[tuple[int, str, float, int]]) -> None:
    db.execute("DELETE FROM verdicts")
    # Twice as fast as executemany, for rows in key order.
    while batch := list(islice(verdicts, 500)):
        values = ",".join(["(?, ?, ?, nullif(?, 0))"] * len(batch))
        db.execute(f"INSERT INTO verdicts VALUES {values}", list(chain.from_iterable(batch)))


def status_counts_by_platform(db: Database) -> Cursor:
    return db.execute(
        "SELECT platform, status, count(*) FROM statuses JOIN posts USING (seq) GROUP BY 1, 2"
    )


def restored_count(db: Database) -> int:
    # CROSS makes SQLite start from the small table.
    query = "SELECT count(*) FROM restored CROSS JOIN verdicts USING (post) WHERE status != 'kept'"
    return db.execute(query).fetchone()[0]


def rejects(db: Database, reason: str, limit: int) -> Cursor:
    return db.execute(
        f"SELECT posts.id, posts.text, statuses.status, malay_score, earlier.id {_JUDGED}"
        " WHERE statuses.status = ? ORDER BY malay_score DESC, posts.seq LIMIT ?",
        (reason, limit),
    )


def judged_posts(db: Database, columns: Iterable[str], status: str | None) -> Cursor:
    """These columns of `EXPORTED`, for the posts with `status`, or for all."""
    selected = ", ".join(f"{EXPORTED[name]} AS {name}" for name in columns)
    return db.execute(
        f"SELECT {selected} {_JUDGED}"
        " WHERE :status IS NULL OR statuses.status = :status ORDER BY posts.seq",
        {"status": status},
    )


def seq_of(db: Database, post_id: str) -> int | None:
    row = db.execute("SELECT seq FROM statuses WHERE id = ?", (post_id,)).fetchone()
    return row and row[0]


def set_restored(db: Database, seqs: Iterable[object], restored: bool) -> int:
    """Returns how many posts this changed."""
    if not restored:
        return db.executemany("DELETE FROM restored WHERE post = ?", zip(seqs)).rowcount
    rows = ((seq, now()) for seq in seqs)
    return db.executemany("INSERT OR IGNORE INTO restored VALUES (?, ?)", rows).rowcount


# The search index. It is a database of its own, and `arrival_of` ties it to the project's.


def texts_after(db: Database, seq: int, limit: int) -> list[Row]:
    query = "SELECT seq, text FROM posts WHERE seq > ? ORDER BY seq LIMIT ?"
    return db.execute(query, (seq, limit)).fetchall()


def arrival_of(db: Database, seq: int) -> str | None:
    """What tells the post with this seq from any other that has had it, or will."""
    row = db.execute(
        "SELECT json_array(identity.id, import, at, posts.id)"
        " FROM identity, posts JOIN imports ON imports.id = import WHERE seq = ?",
        (seq,),
    ).fetchone()
    return row and row[0]


def last_indexed(index: Database) -> tuple[int, str | None]:
    """The seq and arrival of the newest post in the index, which is made if it is not there."""
    index.execute(
        "CREATE VIRTUAL TABLE IF NOT EXISTS words"
        " USING fts5(tokens, content = '', columnsize = 0, tokenize = 'ascii')"
    )
    index.execute("CREATE TABLE IF NOT EXISTS last (seq INTEGER, arrival TEXT)")
    seq, arrival = index.execute("SELECT * FROM last").fetchone() or (0, None)
    return seq, arrival


def empty_index(index: Database) -> None:
    index.execute("INSERT INTO words (words) VALUES ('delete-all')")
    index.execute("DELETE FROM last")


def add_to_index(
    index: Database, rows: Iterable[tuple[int, str]], seq: int, arrival: str | None
) -> None:
    index.executemany("INSERT INTO words (rowid, tokens) VALUES (?, ?)", rows)
    index.execute("REPLACE INTO last (rowid, seq, arrival) VALUES (1, ?, ?)", (seq, arrival))


def search_index(index: Database, query: str) -> list[int]:
    return [seq for (seq,) in index.execute("SELECT rowid FROM words(?) ORDER BY rowid", (query,))]


# Imports


def imports(db: Database) -> list[Row]:
    return remembered(
        db,
        "SELECT id, source, at, coalesce(posts, 0), first, last, coalesce(read - free, 0)"
        " FROM imports LEFT JOIN x_runs ON x_runs.import = id LEFT JOIN ("
        "  SELECT import, count(*) AS posts, min(created_at) AS first, max(created_at) AS last"
        "  FROM posts GROUP BY import"
        " ) AS brought ON brought.import = id WHERE kind = 'collected' ORDER BY id",
    )


def earlier_import(db: Database, number: int, digest: str) -> int | None:
    """The latest of the same file."""
    query = "SELECT max(id) FROM imports WHERE kind = 'collected' AND digest = ? AND id < ?"
    return db.execute(query, (digest, number)).fetchone()[0]


def merge_import(db: Database, number: int, digest: str) -> int:
    """Merge an import into the latest earlier one of the same file, if any. Returns which stays."""
    earlier = earlier_import(db, number, digest)
    if earlier is None:
        return number
    db.execute(
        "INSERT OR IGNORE INTO sightings SELECT post, :earlier FROM sightings "
        "JOIN posts ON seq = post WHERE sightings.import = :this AND posts.import != :earlier",
        {"earlier": earlier, "this": number},
    )
    db.execute("DELETE FROM imports WHERE id = ?", (number,))
    return earlier


def remove_import(db: Database, number: int) -> tuple[int, int, list[str]]:
    """Returns how many posts went, how many other imports share, and the ids of those in use."""
    db.execute("CREATE TEMP TABLE touched (seq INTEGER PRIMARY KEY)")
    touched = db.execute(
        "INSERT INTO touched SELECT seq FROM posts WHERE import = :n"
        " UNION SELECT post FROM sightings WHERE import = :n",
        {"n": number},
    ).rowcount
    db.execute("DELETE FROM sightings WHERE import = ?", (number,))
    _hand_over_shared_posts(db, number)
    needed = " OR ".join(_uses(db)) or "0"
    removed = db.execute(
        f"DELETE FROM posts WHERE import = ? AND NOT ({needed})", [number]
    ).rowcount
    in_use = [row[0] for row in db.execute("SELECT id FROM posts WHERE import = ?", (number,))]
    if not in_use:
        db.execute("DELETE FROM imports WHERE id = ?", (number,))
    return removed, touched - removed - len(in_use), in_use


def _hand_over_shared_posts(db: Database, number: int) -> None:
    """Credit each post that another import also brought to the first of those."""
    db.execute(
        "UPDATE posts SET import = (SELECT min(import) FROM sightings WHERE post = seq)"
        " WHERE import = ? AND seq IN (SELECT post FROM sightings)",
        (number,),
    )
    db.execute(
        "DELETE FROM sightings WHERE import = (SELECT import FROM posts WHERE seq = sightings.post)"
    )
    db.execute(
        "UPDATE posts SET collected = EXISTS (SELECT 1 FROM imports WHERE kind = 'collected' AND"
        " (imports.id = posts.import OR imports.id IN"
        "  (SELECT import FROM sightings WHERE post = posts.seq)))"
        " WHERE import != ? AND seq IN touched",
        (number,),
    )


def _uses(db: Database) -> Iterator[str]:
    """For each table that depends on posts, the condition that it holds a given one."""
    for table, column, key in db.execute(
        'SELECT tables.name, link."from", coalesce(link."to", \'seq\')'
        " FROM sqlite_master AS tables, pragma_foreign_key_list(tables.name) AS link"
        " WHERE tables.type = 'table' AND link.\"table\" = 'posts'"
        " AND link.on_delete NOT IN ('CASCADE', 'SET NULL')"
    ).fetchall():
        yield f'posts."{key}" IN (SELECT "{column}" FROM "{table}" WHERE "{column}" IS NOT NULL)'


# Purchases from X. A `search` is a route with its two dates.

Search = Mapping[str, str | None]
_SAME_SEARCH = "route = :route AND since IS :since AND until IS :until"
_CURSOR = "query, since_id, newest_id, next_token, exhausted, x_cursors.read"


def add_purchase(db: Database, number: int, search: Search, queries: list[str]) -> None:
    db.execute(
        "INSERT INTO x_runs (import, route, queries, since, until)"
        " VALUES (:number, :route, :queries, :since, :until)",
        {**search, "number": number, "queries": json.dumps(queries)},
    )


def latest_purchase(db: Database, search: Search, queries: list[str]) -> Row | None:
    return db.execute(
        f"SELECT import, read, finished_at FROM x_runs WHERE {_SAME_SEARCH}"
        " AND queries = :queries ORDER BY import DESC",
        {**search, "queries": json.dumps(queries)},
    ).fetchone()


def add_reads(db: Database, number: int, read: int, free: int) -> None:
    query = "UPDATE x_runs SET read = read + ?, free = free + ? WHERE import = ?"
    db.execute(query, (read, free, number))


def finish_purchase(db: Database, number: int) -> None:
    db.execute("UPDATE x_runs SET finished_at = ? WHERE import = ?", (now(), number))


def remove_empty_purchases(db: Database) -> None:
    db.execute("DELETE FROM imports WHERE id IN (SELECT import FROM x_runs WHERE NOT read)")


def bought_today(db: Database, post_id: str | None) -> bool:
    """Whether a purchase that began in this UTC day brought the post."""
    rows = db.execute(
        """
        SELECT 1 FROM posts, x_runs JOIN imports ON imports.id = x_runs.import
        WHERE posts.id = ? AND date(imports.at) = date('now') AND (
            posts.import = imports.id
            OR imports.id IN (SELECT import FROM sightings WHERE post = posts.seq)
        )
        """,
        (post_id,),
    )
    return rows.fetchone() is not None


def save_cursor(db: Database, number: int, cursor: Sequence[object]) -> None:
    db.execute("INSERT OR REPLACE INTO x_cursors VALUES (?, ?, ?, ?, ?, ?, ?)", (number, *cursor))


def cursors_of_purchase(db: Database, number: int) -> Cursor:
    return db.execute(f"SELECT {_CURSOR} FROM x_cursors WHERE run = ?", (number,))


def cursors_of_query(db: Database, search: Search, query: str) -> Cursor:
    return db.execute(
        f"SELECT {_CURSOR} FROM x_cursors JOIN x_runs ON import = run"
        f" WHERE {_SAME_SEARCH} AND query = :query ORDER BY run",
        {**search, "query": query},
    )


def overlapping_queries(db: Database, search: Search) -> set[str]:
    """The queries for which another search has read posts of these dates."""
    rows = db.execute(
        f"""
        SELECT query FROM x_cursors JOIN x_runs ON import = run JOIN imports ON id = import
        WHERE x_cursors.read AND NOT ({_SAME_SEARCH})
          AND julianday(coalesce(since, datetime(at, '-7 days')))
              < julianday(coalesce(:until, 'now'))
          AND julianday(coalesce(:since, datetime('now', '-7 days')))
              < julianday(coalesce(until, at))
        """,
        search,
    )
    return {query for (query,) in rows}
