"""Decisions, gold from files and relabellings, and the record as it stood at an earlier moment."""

import json
from collections.abc import Collection, Iterable, Mapping
from sqlite3 import Cursor
from typing import NamedTuple, NotRequired, TypedDict

from ...core.questions import Question
from ...core.store import Database, now
from .rounds import PILOT, Round, all_rounds, among, items_of


class Decision(NamedTuple):
    """A post's answer to a question. `basis` counts the votes that it rests on, if known."""

    answer: str
    method: str
    basis: str | None


Decisions = Mapping[tuple[str, str], Decision]  # by post and question


class Relabelling(NamedTuple):
    """A renaming or merging of options. `renamed` has the new name of each that there was."""

    question: str
    renamed: dict[str, str]


class Snapshot(TypedDict):
    """A moment of the record: its last vote, exclusion and relabelling, and its rounds."""

    vote: int
    exclusion: int
    rounds: list[int]
    relabelling: NotRequired[int]
    pilots: NotRequired[list[int]]


def decisions_of(db: Database, round_: Round, posts: Collection[str] | None = None) -> Decisions:
    query = f"""
        SELECT post, question, answer, method, basis FROM standing_decisions
        WHERE round = ? AND {among(db, "post", posts)} ORDER BY id
    """
    rows = db.execute(query, (round_.number,))
    return {(post, question): Decision(*decision) for post, question, *decision in rows}


def add_decisions(
    db: Database, round_: Round, decisions: Iterable[tuple[str, str, str | None, str | None, str]]
) -> None:
    """Each is a post, question, answer, method and basis. The round's others must still hold."""
    shared, latest = (round_.number, now()), snapshot(db)
    db.executemany(
        "INSERT INTO decisions (post, question, answer, method, basis, round, at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (decision + shared for decision in decisions),
    )
    closing = (round_.number, latest["vote"], latest["exclusion"])
    db.execute("INSERT OR REPLACE INTO closings VALUES (?, ?, ?)", closing)


def last_vote_at_closing(db: Database, round_: Round) -> int | None:
    closing = db.execute("SELECT vote FROM closings WHERE round = ?", (round_.number,)).fetchone()
    return closing and closing["vote"]


def is_released(db: Database, round_: Round) -> bool:
    """Whether a post that the round has ever decided has been given a split."""
    query = "SELECT 1 FROM decisions JOIN splits USING (post) WHERE round = ?"
    return db.execute(query, (round_.number,)).fetchone() is not None


def posts_in_doubt(db: Database, round_: Round) -> list[str] | None:
    """The items that lack a decision, or whose votes may have changed. None before any closing."""
    closing = db.execute("SELECT * FROM closings WHERE round = ?", (round_.number,)).fetchone()
    if closing is None:
        return items_of(db, round_) if round_.closed_at else None
    query = """
        SELECT post FROM items WHERE round = :round AND (
            :exclusion < (SELECT max(id) FROM exclusions WHERE coalesce(round, :round) = :round)
            OR :questions > (
                SELECT count(*) FROM standing_decisions WHERE post = items.post AND round = :round
            )
            OR :vote < (SELECT max(id) FROM votes) AND EXISTS (
                SELECT 1 FROM people_tasks JOIN votes ON task = number
                WHERE round = :round AND post = items.post AND id > :vote
            )
        )
    """
    return [post for (post,) in db.execute(query, {**closing, "questions": len(round_.questions)})]


def weighed_questions(db: Database, round_: Round) -> set[str]:
    query = "SELECT question FROM standing_decisions WHERE round = ? AND method = 'dawid-skene'"
    return {question for (question,) in db.execute(query, (round_.number,))}


def imported_gold(db: Database, question: str) -> Cursor:
    query = "SELECT post, answer, relabellings, explanation FROM imported_gold WHERE question = ?"
    return db.execute(f"{query} ORDER BY id", (question,))


def add_gold(
    db: Database, question: str, relabellings: int, gold: Mapping[str, tuple[str, str]]
) -> None:
    """`gold` has an answer and an explanation by post."""
    db.executemany(
        "INSERT INTO imported_gold (post, answer, explanation, question, relabellings, at)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        ((post, *answer, question, relabellings, now()) for post, answer in gold.items()),
    )


def imported_labels(db: Database) -> Cursor:
    return db.execute("SELECT post, label, relabellings FROM imported_labels ORDER BY id")


def answered_in_packages(db: Database, question: str) -> Cursor:
    """Each post of which a package has answers to `question`, and the label that they rest on."""
    query = """
        SELECT post, json_extract(facts, '$.label'), json_extract(facts, '$.relabellings.label')
        FROM package_rows, json_each(facts, '$.answers') WHERE key = ?
    """
    return db.execute(query, (question,))


def relabellings(db: Database) -> list[Relabelling]:
    rows = db.execute("SELECT question, renamed FROM relabellings ORDER BY id")
    return [Relabelling(question, json.loads(renamed)) for question, renamed in rows]


def add_relabelling(db: Database, question: Question, renamed: Mapping[str, str]) -> None:
    db.execute(
        "INSERT INTO relabellings (question, kind, renamed, at) VALUES (?, ?, ?, ?)",
        (question.name, question.kind, json.dumps(renamed), now()),
    )


def snapshot(db: Database) -> Snapshot:
    vote, exclusion, relabelling = (
        db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]
        for table in ("votes", "exclusions", "relabellings")
    )
    return {
        "vote": vote,
        "exclusion": exclusion,
        "rounds": [round_.number for round_ in all_rounds(db)],
        "relabelling": relabelling,
        "pilots": [pilot.number for pilot in all_rounds(db, PILOT)],
    }


def rewind(db: Database, then: Snapshot, without: Iterable[str]) -> None:
    """Make this connection see the votes as they were `then`, `without` some posts.

    The record is only appended, so temporary views that hide the later rows are enough.
    """
    db.execute("CREATE TEMPORARY TABLE hidden (post TEXT PRIMARY KEY)")
    db.executemany("INSERT INTO hidden VALUES (?)", zip(without))
    columns = (row["name"] for row in db.execute("PRAGMA table_info(rounds)").fetchall())
    numbers, pilots = (
        ", ".join(f"{number:d}" for number in listed)
        for listed in (then["rounds"], then.get("pilots", ()))
    )
    changeable = {
        "discarded_at": "NULL",
        "kind": f"iif(number IN ({pilots}), 'pilot', iif(kind = 'pilot', 'main', kind))",
    }
    as_it_was = ", ".join(f"{changeable.get(name, name)} AS {name}" for name in columns)
    views = {
        "votes": f"* FROM main.votes WHERE id <= {then['vote']:d}",
        "exclusions": f"* FROM main.exclusions WHERE id <= {then['exclusion']:d}",
        "relabellings": f"* FROM main.relabellings WHERE id <= {then.get('relabelling', 0):d}",
        "rounds": f"{as_it_was} FROM main.rounds WHERE number IN ({numbers})",
        "tasks": "* FROM main.tasks WHERE post NOT IN hidden",
    }
    for name, rows in views.items():
        db.execute(f"CREATE TEMPORARY VIEW {name} AS SELECT {rows}")
    # A stored view sees only stored tables, so this one is made again over the views.
    (people,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'people_tasks'").fetchone()
    db.execute(people.replace("CREATE VIEW", "CREATE TEMPORARY VIEW"))
