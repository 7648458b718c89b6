"""Tasks and their votes. annotate/votes.py says what the votes mean."""

import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from sqlite3 import Cursor
from typing import Literal, NamedTuple

from ...core.posts.erased import task_tombstone
from ...core.store import Database
from .rounds import Round, among

TASK_KEY = re.compile(r"k[0-9a-f]{14}\b", re.IGNORECASE)
TaskRole = Literal["vote", "gold", "ruling", "model"]
Assignment = tuple[str, str, TaskRole]  # post, annotator, role


class VoteRecord(NamedTuple):
    """A row of the table of votes, with its delivery's `source`, and the `answer` by today's names.

    core/migrations/6 describes the columns.
    """

    id: int
    task: int
    question: str
    answer: str
    given: str
    relabellings: int
    note: str
    guideline: int | None
    at: str
    delivery: int | None
    source: str | None
    submission: str | None = None
    answered_at: float | None = None
    seconds: float | None = None
    precedes: int | None = None
    held: bool = False
    failure: str | None = None
    served: str | None = None
    unfinished: bool = False


class Owed(NamedTuple):
    """How many awaited tasks a person has in one role, sent to them or not."""

    annotator: str
    role: TaskRole
    sent: bool
    tasks: int


class Queue(NamedTuple):
    """A person's tasks on the web page: their counts, and the key and post of the nearest."""

    total: int
    left: int
    done: list[tuple[str, str]]
    coming: list[tuple[str, str]]


def task_and_vote_rows(
    db: Database, round_: Round, posts: Collection[str] | None, model: str | None
) -> tuple[Cursor, Cursor]:
    """The people's or one `model`'s. A task's votes are in the order in which they arrived."""
    tasks = "people_tasks"
    if model:
        tasks = "(SELECT *, 0 AS excluded FROM tasks WHERE role = 'model' AND annotator = :model)"
    chosen = f"WHERE round = :round AND {among(db, 'post', posts)}"
    # The + keeps SQLite from walking the whole round, to have a few posts in order.
    order = "number" if posts is None else "+number"
    values = {"round": round_.number, "model": model}
    task_rows = f"""
        SELECT number, key, post, annotator, role, batch, pushed_at, withdrawn_at, with_context,
            excluded, starts_at
        FROM {tasks} {chosen} ORDER BY {order}
    """
    vote_rows = f"""
        SELECT votes.id, task, question, answer, answer, relabellings, note, guideline, at,
            delivery, source, submission, answered_at, seconds, precedes, held, failure, served,
            unfinished
        FROM {tasks} CROSS JOIN votes ON task = number
        LEFT JOIN deliveries ON deliveries.id = delivery
        {chosen} ORDER BY {order}, votes.id
    """
    return db.execute(task_rows, values), db.execute(vote_rows, values)


def next_vote_id(db: Database) -> int:
    query = "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'votes'"
    return db.execute(query).fetchone()[0]


def add_delivery(db: Database, source: str) -> int | None:
    return db.execute("INSERT INTO deliveries (source) VALUES (?)", (source,)).lastrowid


def insert_votes(db: Database, votes: Iterable[VoteRecord]) -> None:
    fields = ", ".join(VoteRecord._fields)
    stored = ", ".join(name for name in VoteRecord._fields if name not in ("given", "source"))
    # In one statement, which is several times quicker than one for each vote.
    db.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS news ({fields})")
    db.executemany(f"INSERT INTO news VALUES ({', '.join('?' * len(VoteRecord._fields))})", votes)
    db.execute(f"INSERT INTO votes ({stored}) SELECT {stored} FROM news")
    db.execute("DELETE FROM news")


def vote_given_after(db: Database, task: int, moment: float) -> int | None:
    """The task's first answer that was given after `moment`. None was given after it arrived."""
    query = """
        SELECT min(id) FROM (SELECT *, 0 + strftime('%s', at) AS arrived FROM votes WHERE task = ?)
        WHERE answer != '' AND precedes IS NULL AND NOT held
            AND (submission IS NULL OR seconds NOT NULL)  -- A note alone repeats the answer.
            AND coalesce(min(answered_at, arrived + 1), arrived) > ?
    """
    return db.execute(query, (task, moment)).fetchone()[0]


def posts_with_held_votes(db: Database, round_: Round) -> set[str]:
    query = "SELECT post FROM votes CROSS JOIN tasks ON number = task WHERE held AND round = ?"
    return {post for (post,) in db.execute(query, (round_.number,))}


def answered_on_page_since(db: Database, annotator: str, moment: str) -> int:
    """How many posts a person has answered there, in any round."""
    query = """
        SELECT count(DISTINCT task) FROM votes CROSS JOIN tasks ON number = task
        WHERE submission NOT NULL AND at >= ? AND seconds NOT NULL AND annotator = ?
    """
    return db.execute(query, (moment, annotator)).fetchone()[0]


def has_answers(db: Database, round_: Round) -> bool:
    query = "SELECT 1 FROM people_tasks WHERE round = ? AND answered"
    return db.execute(query, (round_.number,)).fetchone() is not None


def is_unsent(db: Database, round_: Round) -> bool:
    """Whether nothing of the round has reached its annotators."""
    query = "SELECT 1 FROM people_tasks WHERE round = ? AND (answered OR pushed_at NOT NULL)"
    return db.execute(query, (round_.number,)).fetchone() is None


def workloads(db: Database, round_: Round) -> dict[str, int]:
    query = "SELECT annotator, count(*) FROM people_tasks WHERE round = ? GROUP BY 1 ORDER BY 1"
    return dict(db.execute(query, (round_.number,)).fetchall())


def count_hidden_gold(db: Database, round_: Round) -> int:
    query = "SELECT count(DISTINCT post) FROM people_tasks WHERE round = ? AND role = 'gold'"
    return 0 if round_.kind == "training" else db.execute(query, (round_.number,)).fetchone()[0]


def main_voters(db: Database) -> set[str]:
    query = """
        SELECT DISTINCT annotator FROM people_tasks JOIN rounds ON rounds.number = round
        WHERE answered AND kind = 'main' AND discarded_at IS NULL
    """
    return {name for (name,) in db.execute(query)}


def guidelines_voted_under(db: Database) -> list[tuple[str, int]]:
    """Each round's name with each such version."""
    query = """
        SELECT DISTINCT name, votes.guideline
        FROM people_tasks JOIN votes ON task = people_tasks.number
        JOIN rounds ON rounds.number = round
        WHERE role = 'vote'
    """
    return db.execute(query).fetchall()


def passed_over(db: Database, round_: Round) -> list[tuple[str, str, str]]:
    """The key, question and answer of each."""
    query = """
        SELECT key, question, answer FROM passed_over CROSS JOIN tasks ON number = task
        WHERE round = ?
    """
    return db.execute(query, (round_.number,)).fetchall()


def add_passed_over(db: Database, answers: Iterable[tuple[int, str, str]]) -> None:
    db.executemany("INSERT OR IGNORE INTO passed_over VALUES (?, ?, ?)", answers)


def add_tasks(
    db: Database, round_: Round, assignments: Iterable[Assignment], starts_at: str | None = None
) -> int:
    starts_at = None if starts_at == round_.first_question else starts_at
    # The letter keeps a spreadsheet from taking a key for a number.
    return db.executemany(
        "INSERT INTO tasks (key, round, post, annotator, role, starts_at) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (round, post, annotator, role) DO NOTHING",
        ((f"k{secrets.token_hex(7)}", round_.number, *task, starts_at) for task in assignments),
    ).rowcount


def update_tasks(db: Database, numbers: Iterable[int], **columns: object) -> None:
    changes = ", ".join(f"{column} = ?" for column in columns)
    rows = ((*columns.values(), number) for number in numbers)
    db.executemany(f"UPDATE tasks SET {changes} WHERE number = ?", rows)


def move_tasks(db: Database, posts: Mapping[str, str]) -> None:
    """Hand each placeholder's tasks, and so its votes, to the post that came in its place."""
    db.executemany("UPDATE tasks SET post = ?2 WHERE post = ?1", posts.items())


def delete_tasks(db: Database, numbers: Iterable[int]) -> None:
    db.executemany("DELETE FROM tasks WHERE number = ?", zip(numbers))


def owed_in(db: Database, round_: Round) -> list[Owed]:
    query = """
        SELECT annotator, role, pushed_at NOT NULL, count(*) FROM people_tasks
        WHERE round = ? AND NOT answered AND withdrawn_at IS NULL AND NOT excluded
        GROUP BY 1, 2, 3
    """
    return [Owed(*row) for row in db.execute(query, (round_.number,))]


def by_person(owed: Iterable[Owed]) -> dict[str, int]:
    tasks = Counter[str]()
    for debt in owed:
        tasks[debt.annotator] += debt.tasks
    return dict(tasks)


def queue_of(db: Database, round_: Round, annotator: str, done: int, coming: int) -> Queue:
    """With at most so many of the last tasks `done`, and of the first `coming`."""
    queue = """
        FROM tasks INDEXED BY queues
        WHERE annotator = ? AND round = ? AND answered = ?
            AND batch NOT NULL AND withdrawn_at IS NULL
    """

    def rows(query: str, answered: bool) -> list[tuple]:
        return [tuple(row) for row in db.execute(query, (annotator, round_.number, answered))]

    [(answered,)], [(left,)] = (rows(f"SELECT count(*) {queue}", state) for state in (True, False))
    last = rows(f"SELECT key, post {queue} ORDER BY number DESC LIMIT {done:d}", True)
    first = rows(f"SELECT key, post {queue} ORDER BY number LIMIT {coming:d}", False)
    return Queue(answered + left, left, last[::-1], first)


def people_sent_to(db: Database, round_: Round) -> list[str]:
    query = "SELECT DISTINCT annotator FROM people_tasks WHERE round = ? AND batch ORDER BY 1"
    return [name for (name,) in db.execute(query, (round_.number,))]


def times_given(db: Database, posts: Collection[str]) -> Counter[tuple[str, str]]:
    """By (annotator, post), how often each of `posts` has been put before each person."""
    query = f"SELECT annotator, post FROM people_tasks WHERE {among(db, 'post', posts)}"
    return Counter((annotator, post) for annotator, post in db.execute(query))


def post_of_key(db: Database, key: str | None) -> str | None:
    task = db.execute("SELECT post FROM tasks WHERE key = ?", (key,)).fetchone()
    return task and task["post"]


def is_erased_task(db: Database, key: str) -> bool:
    query = "SELECT 1 FROM forgotten WHERE digest = ?"
    return bool(db.execute(query, (task_tombstone(key),)).fetchone())


def main_owner(db: Database, keys: Collection[str]) -> tuple[str, str] | None:
    """The annotator and the round that most of `keys` belong to."""
    query = f"""
        SELECT annotator, name FROM people_tasks JOIN rounds ON rounds.number = round
        WHERE {among(db, "key", keys)} GROUP BY 1, 2 ORDER BY count(*) DESC
    """
    return db.execute(query).fetchone()


def rounds_that_sent(db: Database, posts: Collection[str]) -> list[Round]:
    sent = f"""
        SELECT round FROM people_tasks JOIN posts ON id = post
        WHERE batch AND ({among(db, "post", posts)} OR with_context
            AND (parent IN listed OR platform || ':' || parent IN listed))
    """
    return [Round.of(row) for row in db.execute(f"SELECT * FROM rounds WHERE number IN ({sent})")]


def gold_outside(db: Database, round_: Round) -> set[str]:
    """The posts that anyone has been given as gold, and that the round is not to decide."""
    query = """
        SELECT post FROM people_tasks WHERE role = 'gold'
        EXCEPT SELECT post FROM items WHERE round = ?
    """
    return {post for (post,) in db.execute(query, (round_.number,))}
