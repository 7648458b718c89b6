"""Rounds, the posts that they drew, and the guidelines that they went out with."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...core import InputError, Project
from ...core.errors import suggest
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database, now

RoundKind = Literal["main", "review", "gold", "training", "pilot", "models"]
PILOT: RoundKind = "pilot"  # A round of this kind has items and votes, and no decisions.
FOR_MODELS = "models"  # A round of this kind has no items, and is seen only on request.
RoundNames = str | Sequence[str] | None
IMPORTED = "import"  # in place of a platform, for a round whose votes came from a file


@dataclass(frozen=True)
class Round:
    """A set of posts that people are asked `questions` about.

    `offered` has each question's kind and options as they were when the round went out.
    """

    number: int
    name: str
    kind: RoundKind
    via: str
    votes_per_post: int
    token: str
    guideline: int | None
    doccano_url: str | None
    created_at: str
    closed_at: str | None
    discarded_at: str | None
    questions: tuple[str, ...]
    offered: dict[str, dict[str, Any]] = field(hash=False)

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Round":
        questions, offered = json.loads(row["questions"]), json.loads(row["offered"] or "{}")
        return cls(**{**row, "questions": tuple(questions), "offered": offered})

    @property
    def first_question(self) -> str:
        return self.questions[0]

    @property
    def imported(self) -> bool:
        return self.via == IMPORTED

    @property
    def is_pilot(self) -> bool:
        return self.kind == PILOT

    @property
    def for_agreement_only(self) -> bool:
        """Whether its votes came with a package, whose labels stand. It has no items."""
        return not self.votes_per_post and self.kind != FOR_MODELS

    def folder(self, project: Project) -> Path:
        return project.rounds / self.name


def among(db: Database, column: str, values: Iterable[str] | None) -> str:
    """A condition that holds for `values`, until the next call. None stands for any value."""
    if values is None:
        return "1"
    db.execute("CREATE TEMPORARY TABLE IF NOT EXISTS listed (value TEXT PRIMARY KEY)")
    db.execute("DELETE FROM listed")
    db.executemany("INSERT OR IGNORE INTO listed VALUES (?)", zip(values))
    return f"{column} IN listed"


def every_round(db: Database) -> list[Round]:
    """Oldest first, with those that are discarded or for models."""
    return [Round.of(row) for row in db.execute("SELECT * FROM rounds ORDER BY number")]


def all_rounds(db: Database, kind: RoundKind | None = None) -> list[Round]:
    """The people's rounds that count, or those of one `kind`."""
    return [
        round_
        for round_ in every_round(db)
        if not round_.discarded_at and (round_.kind == kind if kind else round_.kind != FOR_MODELS)
    ]


def rounds_asking(db: Database, question: str, kind: RoundKind | None = None) -> list[Round]:
    """Pilots are left out, unless they are the `kind` that is wanted."""
    rounds = (round_ for round_ in all_rounds(db, kind) if kind or not round_.is_pilot)
    return [round_ for round_ in rounds if question in round_.questions]


def chosen_rounds(db: Database, names: RoundNames, question: str = LABEL_QUESTION) -> list[Round]:
    """The rounds of these names, each once and oldest first, or else all main rounds."""
    if not names:
        return rounds_asking(db, question, "main")
    named = {get_round(db, name) for name in ([names] if isinstance(names, str) else names)}
    rounds = sorted(named, key=lambda round_: round_.number)
    for round_ in rounds:
        if question not in round_.questions:
            cure = suggest(question, round_.questions)
            raise InputError(f"Round {round_.name} did not ask {question}: with --question, {cure}")
    return rounds


def find_round(db: Database, name: str) -> Round | None:
    row = db.execute("SELECT * FROM rounds WHERE name = ?", (name,)).fetchone()
    if row and row["discarded_at"]:
        raise InputError(f"Round {name} was discarded, and keeps its name: use another.")
    return Round.of(row) if row else None


def get_round(db: Database, name: str, *, for_models: bool = False) -> Round:
    if round_ := find_round(db, name):
        if round_.kind == FOR_MODELS and not for_models:
            raise InputError(
                f"Round {name} is for models alone, and has no people's votes: name another round, "
                "or release its labels with `saring corpus release --model-labels`."
            )
        return round_
    known = [round_.name for round_ in all_rounds(db)]
    cure = suggest(name, known) if known else "make one with `saring annotate new`."
    raise InputError(f"There is no round {name!r}: {cure}")


def get_pilot(db: Database, name: str) -> Round:
    if not (round_ := get_round(db, name)).is_pilot:
        pilots = [pilot.name for pilot in all_rounds(db, PILOT)]
        cure = suggest(name, pilots) if pilots else "make one with `saring annotate new --pilot`."
        raise InputError(f"Round {name} is no pilot: {cure}")
    return round_


def insert_round(
    db: Database,
    name: str,
    kind: RoundKind,
    via: str,
    votes_per_post: int,
    questions: Sequence[str],
) -> Round:
    inserted = db.execute(
        "INSERT INTO rounds (name, kind, via, votes_per_post, questions, token, created_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *",
        (name, kind, via, votes_per_post, json.dumps(questions), secrets.token_hex(8), now()),
    )
    return Round.of(inserted.fetchone())


def update_round(db: Database, round_: Round, **columns: object) -> Round:
    changes = ", ".join(f"{column} = ?" for column in columns)
    query = f"UPDATE rounds SET {changes} WHERE number = ? RETURNING *"
    return Round.of(db.execute(query, (*columns.values(), round_.number)).fetchone())


def record_offer(db: Database, round_: Round, questions: Iterable[Question]) -> Round:
    """Note that the round asks `questions` with these options, unless it has offered others."""
    offered = {
        question.name: {"kind": question.kind, "options": question.options}
        for question in questions
    }
    names = list(dict.fromkeys([*round_.questions, *offered]))
    return update_round(
        db, round_, questions=json.dumps(names), offered=json.dumps(offered | round_.offered)
    )


def add_items(db: Database, round_: Round, drawn: Mapping[str, str]) -> None:
    rows = ((round_.number, post, how) for post, how in drawn.items())
    db.executemany("INSERT OR IGNORE INTO items VALUES (?, ?, ?)", rows)


def items_of(db: Database, round_: Round) -> list[str]:
    query = "SELECT post FROM items WHERE round = ? ORDER BY rowid"
    return [post for (post,) in db.execute(query, (round_.number,))]


def asked_later(db: Database, round_: Round, question: str) -> set[str]:
    """The posts that the rounds after this one ask `question` of."""
    later = (other for other in rounds_asking(db, question) if other.number > round_.number)
    return {post for other in later for post in items_of(db, other)}


def rounds_sharing_posts(db: Database, round_: Round) -> list[Round]:
    """The other rounds that ask one of its questions about one of its posts."""
    posts = {*items_of(db, round_)}
    return [
        other
        for other in all_rounds(db)
        if other != round_
        and {*other.questions} & {*round_.questions}
        and not posts.isdisjoint(items_of(db, other))
    ]


def count_posts(db: Database, round_: Round) -> int:
    """A training round has no items, only gold, and one from a package only votes."""
    table = "people_tasks" if round_.kind == "training" or round_.for_agreement_only else "items"
    query = f"SELECT count(DISTINCT post) FROM {table} WHERE round = ?"
    return db.execute(query, (round_.number,)).fetchone()[0]


def draws_by_post(db: Database) -> dict[str, tuple[str, ...]]:
    """How each round that counts came by the post, earliest first. No pilot counts."""
    query = "SELECT post, drawn FROM standing_items JOIN rounds ON number = round WHERE kind != ?"
    drawn: dict[str, tuple[str, ...]] = {}
    for post, how in db.execute(f"{query} ORDER BY round", (PILOT,)):
        drawn[post] = (*drawn.get(post, ()), how)
    return drawn


def first_draws(db: Database) -> dict[str, str]:
    """How its first round came by each post, which is `pilot` if that round was one."""
    query = """
        SELECT post, iif(kind = :pilot, kind, drawn) FROM standing_items
        JOIN rounds ON number = round ORDER BY round DESC
    """
    return dict(db.execute(query, {"pilot": PILOT}).fetchall())


def guidelines(db: Database) -> dict[int, str]:
    return dict(db.execute("SELECT version, text FROM guidelines ORDER BY version").fetchall())


def guideline_version(db: Database, text: str) -> int:
    """The version that has this text, which is a new one if none has."""
    known = db.execute("SELECT version FROM guidelines WHERE text = ?", (text,)).fetchone()
    add = "INSERT INTO guidelines (text, at) VALUES (?, ?) RETURNING version"
    return (known or db.execute(add, (text, now())).fetchone())[0]


def doccano_projects(db: Database, round_: Round) -> dict[str, int]:
    query = "SELECT annotator, id FROM doccano_projects WHERE round = ?"
    return dict(db.execute(query, (round_.number,)).fetchall())


def set_doccano_project(db: Database, round_: Round, annotator: str, number: int) -> None:
    row = (round_.number, annotator, number)
    db.execute("INSERT OR REPLACE INTO doccano_projects VALUES (?, ?, ?)", row)


def add_receipt(db: Database, round_: Round, digest: str) -> list[str]:
    """Note an imported file, and return the digests of all that the round has had."""
    db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", (round_.number, digest))
    rows = db.execute("SELECT digest FROM receipts WHERE round = ?", (round_.number,))
    return [digest for (digest,) in rows]
