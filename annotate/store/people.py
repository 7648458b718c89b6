"""People: who is on record, who has left or is excluded, and their links to the web page."""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from ...core import InputError
from ...core.store import Database, now
from .rounds import Round


class Link(NamedTuple):
    """A link to a person's work or, with no `annotator`, to the round's progress."""

    id: int
    round: int
    annotator: str
    salt: str
    revoked_at: str | None


def enrol(db: Database, name: str) -> str:
    """Put a person on record, and return their name as it was first written."""
    db.execute(
        "INSERT OR IGNORE INTO annotators (number, name)"
        " SELECT coalesce(max(number), 0) + 1, ? FROM annotators WHERE number > 0",
        (name,),
    )
    row = db.execute("SELECT name, origin FROM annotators WHERE name = ?", (name,)).fetchone()
    if row["origin"]:
        raise InputError(
            f"{name} is a model, and cannot count as a person: import its votes with "
            f"--models {name}, or ask it with `saring annotate model`."
        )
    return row["name"]


def pseudonyms(db: Database) -> dict[str, str]:
    rows = db.execute("SELECT name, number FROM annotators WHERE number > 0")
    return {name: f"annotator-{number}" for name, number in rows}


def leavers(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM annotators WHERE left_at NOT NULL")}


def set_left(db: Database, names: Iterable[str], at: str | None) -> None:
    rows = ((at, name) for name in names)
    db.executemany("UPDATE annotators SET left_at = ? WHERE name = ?", rows)


def excluded_from(db: Database, round_: Round) -> set[str]:
    query = "SELECT annotator, excluded FROM exclusions WHERE round IS NULL OR round = ?"
    latest = dict(db.execute(f"{query} ORDER BY id", (round_.number,)).fetchall())
    return {name for name, excluded in latest.items() if excluded}


def add_exclusion(db: Database, name: str, round_: Round | None, *, excluded: bool) -> None:
    db.execute(
        "INSERT INTO exclusions (annotator, round, excluded, at) VALUES (?, ?, ?, ?)",
        (name, round_ and round_.number, excluded, now()),
    )


def links_of(db: Database, round_: Round) -> dict[str, Link]:
    """Each person's latest link."""
    rows = db.execute("SELECT * FROM web_links WHERE round = ? ORDER BY id", (round_.number,))
    return {row["annotator"]: Link(*row) for row in rows}


def add_link(db: Database, round_: Round, annotator: str) -> None:
    row = (round_.number, annotator, secrets.token_hex(16))
    db.execute("INSERT INTO web_links (round, annotator, salt) VALUES (?, ?, ?)", row)


def revoke_link(db: Database, round_: Round, annotator: str) -> None:
    db.execute(
        "UPDATE web_links SET revoked_at = coalesce(revoked_at, ?)"
        " WHERE round = ? AND annotator = ?",
        (now(), round_.number, annotator),
    )


def working_link(db: Database, number: int) -> tuple[Link, Round] | None:
    query = "SELECT * FROM web_links WHERE id = ? AND revoked_at IS NULL"
    if (link := db.execute(query, (number,)).fetchone()) is None:
        return None
    query = "SELECT * FROM rounds WHERE number = ? AND discarded_at IS NULL"
    round_ = db.execute(query, (link["round"],)).fetchone()
    return round_ and (Link(*link), Round.of(round_))
