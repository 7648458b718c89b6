"""Posts, as annotation reads them, and the pools from which random rounds drew them."""

import zlib
from collections.abc import Collection, Iterable

from ...core.posts.store import status_counts
from ...core.questions import LABEL_QUESTION
from ...core.store import Database, remembered
from .rounds import PILOT, Round, all_rounds, among, items_of, rounds_asking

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
# For a query over posts. The view `labelled` alone would go through every one.
IS_LABELLED = """posts.id IN (
    SELECT post FROM decisions UNION SELECT post FROM imported_gold
    UNION SELECT post FROM imported_labels
) AND EXISTS (SELECT 1 FROM labelled WHERE post = posts.id)"""
_UNLABELLED = f"FROM posts JOIN statuses USING (seq) WHERE status = 'kept' AND NOT {_TAKEN}"


def _in_round(db: Database, round_: Round, posts: Collection[str] | None = None) -> str:
    if posts is not None:
        return f"FROM posts WHERE {among(db, 'id', posts)}"
    return f"FROM posts WHERE id IN (SELECT post FROM people_tasks WHERE round = {round_.number:d})"


def unlabelled(db: Database) -> list[str]:
    """The kept posts that nobody has been asked about."""
    return [post for (post,) in db.execute(f"SELECT posts.id {_UNLABELLED} ORDER BY seq")]


def count_unlabelled(db: Database) -> int:
    """All kept posts less the taken ones, which is quicker than asking about each."""
    query = f"""
        SELECT count(*) FROM (
            SELECT post FROM standing_items UNION SELECT id FROM posts WHERE {IS_LABELLED}
        ) WHERE (SELECT status FROM statuses WHERE id = post) = 'kept'
    """
    return status_counts(db).get("kept", 0) - remembered(db, query)[0][0]


def count_labelled(db: Database) -> int:
    return remembered(db, f"SELECT count(*) FROM posts WHERE {IS_LABELLED}")[0][0]


def labelled(db: Database) -> list[str]:
    query = f"SELECT id FROM posts WHERE {IS_LABELLED} ORDER BY seq"
    return [post for (post,) in db.execute(query)]


def is_taken(db: Database, post: str) -> bool:
    """Whether the post has a label, or a round is to give it one."""
    return bool(db.execute(f"SELECT 1 FROM posts WHERE id = ? AND {_TAKEN}", (post,)).fetchone())


def answered_outside_pilots(db: Database, question: str, posts: Collection[str]) -> set[str]:
    """Those of `posts` that have an answer to `question`, or are in a round that is to give one."""
    taken = {post for round_ in rounds_asking(db, question) for post in items_of(db, round_)}
    if question == LABEL_QUESTION:
        query = f"SELECT post FROM labelled WHERE {among(db, 'post', posts)}"
        taken.update(post for (post,) in db.execute(query))
    return taken.intersection(posts)


def in_pilots(db: Database) -> set[str]:
    return {post for pilot in all_rounds(db, PILOT) for post in items_of(db, pilot)}


def left_to_pilots(db: Database) -> set[str]:
    """The posts that a pilot has had, and that have no label and are in no other round."""
    posts = in_pilots(db)
    return posts and posts - answered_outside_pilots(db, LABEL_QUESTION, posts)


def text_of(db: Database, post: str) -> str | None:
    row = db.execute("SELECT text FROM posts WHERE id = ?", (post,)).fetchone()
    return row and row["text"]


def all_texts(db: Database) -> Iterable[tuple[str, str]]:
    return db.execute("SELECT id, text FROM posts ORDER BY seq")


def texts_in(db: Database, round_: Round, posts: Collection[str] | None = None) -> dict[str, str]:
    """The original text of every post that someone in the round is given, or of `posts`."""
    return dict(db.execute(f"SELECT id, text {_in_round(db, round_, posts)}").fetchall())


def contexts_in(
    db: Database, round_: Round, posts: Collection[str] | None = None
) -> dict[str, str]:
    """By post, the original text of the post that it answers or, failing that, its title."""
    query = f"SELECT id, {CONTEXT} {_in_round(db, round_, posts)}"
    rows = db.execute(f"{query} AND coalesce(parent, title) NOT NULL")
    return {post: text for post, text in rows if text}


def shown_with_context(db: Database) -> set[str]:
    """The posts that somebody who voted on them was shown with their context."""
    query = """
        SELECT post FROM people_tasks JOIN rounds ON rounds.number = round
        WHERE with_context AND role != 'gold' AND answered AND discarded_at IS NULL
            AND kind != 'pilot'
    """
    return {post for (post,) in db.execute(query)}


def record_pool(db: Database, round_: Round) -> None:
    """Note the posts that the round could draw. Call this before it has its items."""
    seqs = [seq for (seq,) in db.execute(f"SELECT seq {_UNLABELLED}")]
    waiting = bytearray(max(seqs, default=0) + 1)
    for seq in seqs:
        waiting[seq] = 1
    row = (round_.number, zlib.compress(waiting))
    db.execute("INSERT INTO pools SELECT ?, ?, max(id) FROM imports", row)


def recorded_pool(db: Database, round_: Round) -> set[str] | None:
    """None for a round that is older than the record of pools."""
    if not (row := db.execute("SELECT * FROM pools WHERE round = ?", (round_.number,)).fetchone()):
        return None
    waiting = zlib.decompress(row["posts"])
    query = "SELECT seq, id FROM posts WHERE seq < ? AND import <= ?"
    posts = db.execute(query, (len(waiting), row["last_import"]))
    return {post for seq, post in posts if waiting[seq]}


def likely_pool(db: Database, round_: Round) -> set[str]:
    """By the times of the record, as if the filters had always judged as they do now."""
    query = """
        SELECT posts.id FROM posts JOIN imports ON imports.id = import
        WHERE at <= :created_at AND posts.id NOT IN (
            SELECT post FROM items JOIN rounds ON number = round
            WHERE round < :number AND coalesce(discarded_at > :created_at, 1)
            UNION SELECT post FROM imported_gold WHERE question = 'label' AND at <= :created_at
            UNION SELECT post FROM imported_labels JOIN imports ON imports.id = import
            WHERE at <= :created_at
        ) UNION SELECT post FROM items WHERE round = :number
    """
    return {post for (post,) in db.execute(query, vars(round_))}


def drawn_at_random(db: Database, round_: Round) -> set[str]:
    query = "SELECT post FROM items WHERE round = ? AND drawn = 'random'"
    return {post for (post,) in db.execute(query, (round_.number,))}
