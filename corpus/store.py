"""This stage's SQL: imported labels and their credits, and the split of each post."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from ..annotate import IS_LABELLED, relabelled_kind
from ..core import Project
from ..core.questions import LABEL_QUESTION
from ..core.store import Database

Given = dict[tuple[str, str], list[str]]
Credit = tuple[str, str, str | None]  # whom to credit, the terms, and the language
_LISTED = "SELECT value FROM json_each(:only)"


class PackageRow(msgspec.Struct, frozen=True):
    """What a package says of a post, as long as its `label` stands.

    `answers` has, by question, the final answer and votes that add up to its counts. They are
    under the names that held after so many `relabellings` of each question.
    """

    label: str
    votes: dict[str, str]
    answers: dict[str, tuple[str | None, list[str]]]
    relabellings: dict[str, int]
    decided_by: str
    round: str | None
    group: str
    testable: bool
    changed_as_suspect: bool


def labelled_rows(db: Database, only: Iterable[str] | None = None) -> Iterable[sqlite3.Row]:
    """The labelled posts, or `only` some, each with its `source`, in the order of arrival."""
    is_listed = f"posts.id IN ({_LISTED}) AND EXISTS (SELECT 1 FROM labelled WHERE post = posts.id)"
    return db.execute(
        "SELECT posts.*, source FROM posts JOIN imports ON imports.id = import"
        f" WHERE {IS_LABELLED if only is None else is_listed} ORDER BY seq",
        {"only": json.dumps([*(only or ())])},
    )


def rows_of(db: Database, posts: Iterable[str]) -> Iterable[sqlite3.Row]:
    """Any `posts`, as `labelled_rows` gives them."""
    return db.execute(
        "SELECT posts.*, source FROM posts JOIN imports ON imports.id = import"
        " WHERE posts.id IN (SELECT value FROM json_each(?)) ORDER BY seq",
        (json.dumps([*posts]),),
    )


def with_ancestors(db: Database, posts: Iterable[str]) -> list[sqlite3.Row]:
    """The `posts` and all that they answer. A `parent` that the project lacks has an id too."""
    parent = """coalesce(
        (SELECT id FROM posts AS other WHERE other.id = posts.platform || ':' || posts.parent),
        (SELECT id FROM posts AS other
         WHERE other.id = posts.parent AND coalesce(other.platform = posts.platform, 1)),
        platform || ':' || parent,
        parent
    )"""
    query = f"""
        WITH RECURSIVE reached (id) AS (
            SELECT value FROM json_each(?) UNION SELECT {parent} FROM reached JOIN posts USING (id)
        )
        SELECT id, platform, thread, title, {parent} AS parent
        FROM reached JOIN posts USING (id) ORDER BY seq
    """
    return db.execute(query, (json.dumps([*posts]),)).fetchall()


def texts_with_platforms(db: Database) -> Iterable[tuple[str, bool, str | None]]:
    return db.execute("SELECT text, from_x, platform FROM posts")


def any_erased(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM forgotten").fetchone())


def package_rows(db: Database, only: Iterable[str] | None = None) -> dict[str, PackageRow]:
    rows = db.execute(
        f"SELECT * FROM package_rows WHERE {'1' if only is None else f'post IN ({_LISTED})'}",
        {"only": json.dumps([*(only or ())])},
    )
    return {post: msgspec.json.decode(facts, type=PackageRow) for post, facts in rows}


def put_package_rows(db: Database, rows: Mapping[str, PackageRow]) -> None:
    encoded = ((post, msgspec.json.encode(facts).decode()) for post, facts in rows.items())
    db.executemany("INSERT OR REPLACE INTO package_rows VALUES (?, ?)", encoded)


def delete_placeholders(db: Database, posts: Iterable[str]) -> None:
    db.executemany("DELETE FROM posts WHERE id = ?", zip(posts))


def round_names(db: Database) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM rounds ORDER BY number")]


def rounds_with_votes_on(db: Database, posts: Iterable[str]) -> set[str]:
    query = (
        "SELECT DISTINCT name FROM rounds JOIN tasks ON round = rounds.number"
        f" WHERE answered AND post IN ({_LISTED})"
    )
    return {name for (name,) in db.execute(query, {"only": json.dumps([*posts])})}


def labels_in_use(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM rounds UNION ALL SELECT 1 FROM labelled").fetchone())


def decided_labels(db: Database, post: str) -> set[str]:
    query = "SELECT answer FROM standing_decisions WHERE post = ? AND question = 'label'"
    return {label for (label,) in db.execute(query, (post,))}


def label_record(db: Database) -> dict[str, int]:
    """How far each append-only table that bears on labels has got."""
    tables = ("decisions", "imported_gold", "imported_labels", "exclusions", "relabellings")
    return {name: db.execute(f"SELECT max(id) FROM {name}").fetchone()[0] or 0 for name in tables}


def labelled_since(db: Database, record: Mapping[str, int], vote: int) -> set[str]:
    """The posts with a vote after this one, or with a label after this `label_record`."""
    later = db.execute("SELECT post FROM tasks JOIN votes ON task = number WHERE id > ?", (vote,))
    posts = {post for (post,) in later}
    for table in ("decisions", "imported_gold", "imported_labels"):
        later = db.execute(f"SELECT post FROM {table} WHERE id > ?", (record[table],))
        posts.update(post for (post,) in later)
    return posts


def labels_by_source(project: Project, db: Database, only: Iterable[str] | None = None) -> Given:
    """By (source, post), the labels that the source's latest word on that post gave it."""
    latest: dict[tuple[str, str], tuple[int, list[str]]] = {}
    kind = relabelled_kind(db, project.settings.all_questions[LABEL_QUESTION])
    for source, post, import_id, label, relabellings in db.execute(
        "SELECT source, post, import, label, relabellings FROM imported_labels"
        " JOIN imports ON imports.id = import"
        f" WHERE {'1' if only is None else f'post IN ({_LISTED})'} ORDER BY imported_labels.id",
        {"only": json.dumps([*(only or ())])},
    ):
        if latest.get((source, post), (None,))[0] != import_id:
            latest[source, post] = import_id, []
        latest[source, post][1].append(kind.today(label, relabellings))
    return {key: labels for key, (_, labels) in latest.items()}


def has_labels_from(db: Database, source: str) -> bool:
    query = "SELECT 1 FROM imported_labels JOIN imports ON imports.id = import WHERE source = ?"
    return bool(db.execute(query, (source,)).fetchone())


def name_import(db: Database, import_id: int, source: str) -> None:
    db.execute("UPDATE imports SET source = ? WHERE id = ?", (source, import_id))


def add_labels(db: Database, import_id: int, post: str, labels: Iterable[str]) -> None:
    db.executemany(
        "INSERT INTO imported_labels (import, post, label, relabellings)"
        " SELECT ?, ?, ?, count(*) FROM relabellings WHERE question = 'label'",
        ((import_id, post, label) for label in labels),
    )


def credits(db: Database) -> dict[str, dict[str, Any]]:
    return {row["source"]: dict(row) for row in db.execute("SELECT * FROM credits")}


def set_credit(db: Database, source: str, credit: Credit) -> None:
    """What is not given stays as it was."""
    db.execute(
        "INSERT INTO credits VALUES (?, ?, ?, ?) ON CONFLICT (source) DO UPDATE SET"
        " credit = coalesce(nullif(excluded.credit, ''), credit),"
        " terms = coalesce(nullif(excluded.terms, ''), terms),"
        " language = coalesce(excluded.language, language)",
        (source, *credit),
    )


def last_era(db: Database) -> int:
    """A full re-split starts a new era. Before the first release there is none, and this is 0."""
    return db.execute("SELECT max(era) FROM eras").fetchone()[0] or 0


def add_era(db: Database, era: int) -> None:
    db.execute("INSERT OR IGNORE INTO eras VALUES (?)", (era,))


def placed_posts(db: Database, era: int) -> Iterable[sqlite3.Row]:
    """The posts that have a split, with the shares that held then, the first placed first."""
    return db.execute(
        "SELECT id, text, coalesce(author_id, lower(author)) AS author, splits.*"
        " FROM splits JOIN posts ON id = post WHERE era = ? ORDER BY splits.rowid",
        (era,),
    )


def add_splits(
    db: Database, era: int, splits: Iterable[tuple[str, str | None]], shares: Sequence[float]
) -> None:
    """A post that has a split in this era keeps it."""
    db.executemany(
        "INSERT OR IGNORE INTO splits VALUES (?, ?, ?, ?, ?, ?)",
        ((era, post, split, *shares) for post, split in splits),
    )


def drop_splits_after(db: Database, era: int) -> None:
    db.execute("DELETE FROM splits WHERE era > ?", (era,))
