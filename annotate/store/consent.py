"""Consent, the texts that it was given to, and annotators' background."""

import json
import secrets
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...core.store import Database, now


class ConsentText(NamedTuple):
    """A version of the information and consent text, on record since `at`."""

    version: int
    digest: str
    text: str
    at: str


class Consent(NamedTuple):
    """A person's yes or no. core/migrations/6 describes the columns."""

    annotator: str
    agreed: bool
    version: int | None
    given_at: str
    source: str
    receipt: str


_COLUMNS = ", ".join(Consent._fields)


class Background(NamedTuple):
    """A person's answers by question, which are none after they were last `withdrawn_at`."""

    answers: dict[str, str]
    salt: str
    withdrawn_at: float | None


class Cohort(NamedTuple):
    """People who were counted together on a question, with the totals that may be released."""

    question: str
    people: set[str]
    totals: dict[str, int]


def consent_texts(db: Database) -> dict[str, ConsentText]:
    """By digest, oldest first."""
    rows = db.execute("SELECT * FROM consent_texts ORDER BY version")
    return {row["digest"]: ConsentText(*row) for row in rows}


def add_consent_text(db: Database, digest: str, text: str) -> ConsentText:
    query = "INSERT OR IGNORE INTO consent_texts (digest, text, at) VALUES (?, ?, ?)"
    db.execute(query, (digest, text, now()))
    return consent_texts(db)[digest]


def standing_consents(db: Database) -> dict[str, Consent]:
    query = f"SELECT {_COLUMNS} FROM consents ORDER BY substr(given_at, 1, 10), id"
    return {row["annotator"]: Consent(*row) for row in db.execute(query)}


def has_consent_receipt(db: Database, annotator: str, receipt: str) -> bool:
    query = "SELECT 1 FROM consents WHERE annotator = ? AND receipt = ?"
    return db.execute(query, (annotator, receipt)).fetchone() is not None


def add_consent(db: Database, consent: Consent) -> None:
    db.execute(f"INSERT OR IGNORE INTO consents ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", consent)


def backgrounds(db: Database) -> dict[str, Background]:
    rows = db.execute("SELECT * FROM backgrounds")
    return {name: Background(json.loads(answers), *rest) for name, answers, *rest in rows}


def set_background(db: Database, annotator: str, answers: Mapping[str, str]) -> None:
    db.execute("PRAGMA secure_delete = ON")
    db.execute(
        "INSERT INTO backgrounds (annotator, answers, salt) VALUES (?, ?, ?)"
        " ON CONFLICT (annotator) DO UPDATE SET answers = excluded.answers",
        (annotator, json.dumps(answers), secrets.token_hex(16)),
    )


def erase_background(db: Database, annotator: str, at: float) -> None:
    """With the totals of the person's cohorts."""
    db.execute("PRAGMA secure_delete = ON")
    row = (annotator, secrets.token_hex(16), at)
    db.execute("INSERT OR REPLACE INTO backgrounds VALUES (?, '{}', ?, ?)", row)
    db.execute(
        "UPDATE background_cohorts SET totals = '{}'"
        " WHERE ? IN (SELECT value FROM json_each(people))",
        (annotator,),
    )


def cohorts(db: Database) -> list[Cohort]:
    return [
        Cohort(question, {*json.loads(people)}, json.loads(totals))
        for question, people, totals in db.execute("SELECT * FROM background_cohorts")
    ]


def add_cohort(
    db: Database, question: str, people: Iterable[str], totals: Mapping[str, int]
) -> None:
    row = (question, json.dumps(sorted(people)), json.dumps(totals))
    db.execute("INSERT INTO background_cohorts VALUES (?, ?, ?)", row)
