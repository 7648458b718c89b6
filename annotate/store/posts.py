"""Posts, as annotation reads them."""

import json
from collections.abc import Collection, Iterable

from ...core.store import Database
from .rounds import Round
from .tasks import among

# For a query over posts.
CONTEXT = """coalesce(
    (SELECT text FROM posts AS other WHERE other.id = posts.platform || ':' || posts.parent),
    (SELECT text FROM posts AS other
     WHERE other.id = posts.parent AND coalesce(other.platform = posts.platform, 1)),
    title
)"""
_TAKEN = """(
    EXISTS (SELECT 1 FROM standing_items WHERE post = posts.id)
    OR EXISTS (SELECT 1 FROM labelled WHERE post = posts.id)
)"""
_UNLABELLED = f"FROM posts JOIN statuses USING (seq) WHERE status = 'kept' AND NOT {_TAKEN}"


def _in_round(db: Database, posts: Collection[str] | None = None) -> str:
    given = f"SELECT post FROM tasks WHERE round = ? AND {among(db, 'post', posts)}"
    return f"FROM posts WHERE id IN ({given})"


def unlabelled(db: Database) -> dict[str, str]:
    """The kept posts that nobody has been asked about, each with its keywords as JSON."""
    return dict(db.execute(f"SELECT posts.id, keywords {_UNLABELLED} ORDER BY seq").fetchall())


def unlabelled_seqs(db: Database) -> list[int]:
    return [seq for (seq,) in db.execute(f"SELECT seq {_UNLABELLED}")]


def labelled_without(db: Database, question: str) -> dict[str, str]:
    """The labelled posts that no round and no file of gold has asked `question` of."""
    query = """
        SELECT id, keywords FROM posts WHERE id IN (SELECT post FROM labelled) AND id NOT IN (
            SELECT post FROM standing_items JOIN rounds ON number = round
            WHERE :name IN (SELECT value FROM json_each(questions))
            UNION SELECT post FROM imported_gold WHERE question = :name
        ) ORDER BY seq
    """
    return dict(db.execute(query, {"name": question}).fetchall())


def count_unlabelled(db: Database) -> int:
    return db.execute(f"SELECT count(*) {_UNLABELLED}").fetchone()[0]


def is_taken(db: Database, post: str) -> bool:
    """Whether the post has a label, or a round is to give it one."""
    return bool(db.execute(f"SELECT 1 FROM posts WHERE id = ? AND {_TAKEN}", (post,)).fetchone())


def text_of(db: Database, post: str) -> str | None:
    found = db.execute("SELECT text FROM posts WHERE id = ?", (post,)).fetchone()
    return found and found["text"]


def all_texts(db: Database) -> Iterable[tuple[str, str]]:
    return db.execute("SELECT id, text FROM posts ORDER BY seq")


def texts_in(db: Database, round_: Round, posts: Collection[str] | None = None) -> dict[str, str]:
    """The original text of every post that someone in the round is given, or of `posts`."""
    return dict(db.execute(f"SELECT id, text {_in_round(db, posts)}", (round_.number,)).fetchall())


def contexts_in(
    db: Database, round_: Round, posts: Collection[str] | None = None
) -> dict[str, str]:
    """By post, the original text of the post that it answers or, failing that, its title."""
    query = f"SELECT id, {CONTEXT} {_in_round(db, posts)} AND coalesce(parent, title) NOT NULL"
    return {post: text for post, text in db.execute(query, (round_.number,)) if text}


def shown_with_context(db: Database) -> set[str]:
    """The posts that somebody who voted on them was shown with their context."""
    query = """
        SELECT post FROM tasks JOIN rounds ON rounds.number = round
        WHERE with_context AND role != 'gold' AND tasks.number NOT IN unanswered
            AND discarded_at IS NULL
    """
    return {post for (post,) in db.execute(query)}


def keywords_in(db: Database, round_: Round) -> dict[str, list[str]]:
    query = f"SELECT id, keywords {_in_round(db)} AND keywords != '[]'"
    rows = db.execute(query, (round_.number,))
    return {post: json.loads(listed) for post, listed in rows}
