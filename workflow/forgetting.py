"""Erasing posts: the one thing in Saring that deletes a fact.

The database goes last. While it still holds the posts, a killed run can find them again and finish.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from ..annotate import write_report
from ..annotate.report import REPORT
from ..core import InputError, Project
from ..core.files import UNFINISHED, remove
from ..core.posts import tombstones
from ..core.progress import track
from ..core.project import PathLike
from ..core.store import Database, connect
from ..core.tables import ID, Role, read_table
from ..corpus import list_releases
from ..corpus.withdrawal import Withdrawn, clear_withdrawn, releases_holding, withdraw
from ..train import list_models
from .backups import project_files
from .scrubbing import Traces, holds, is_table, scrub_predictions, scrub_round_file

_IN = "IN (SELECT id FROM erased)"


@dataclass(frozen=True)
class Erasure:
    """What forgetting will erase.

    `posts` includes retweets, edits and exact copies of those asked for. `unknown` are ids that the
    project lacks. `elsewhere` names, by kind, what may still hold the posts afterwards.
    """

    posts: list[str]
    unknown: list[str]
    votes: int
    rounds: list[str]
    releases: list[str]
    elsewhere: dict[str, list[str]]


@dataclass(frozen=True)
class Forgotten(Erasure):
    withdrawn: list[Withdrawn] = field(default_factory=list)


def plan_forgetting(
    project: Project,
    ids: Sequence[str] = (),
    *,
    authors: Sequence[str] = (),
    file: PathLike | None = None,
) -> Erasure:
    """Find the posts with these ids, by these authors, or in X's compliance `file`. Erase none."""
    if not (ids or authors or file):
        raise InputError("Nothing is named to forget: give ids, --author or --file.")
    listed = _listed(Path(file)) if file else []
    asked = list(dict.fromkeys([*map(str.strip, ids), *listed]))
    with project.read() as db:
        # X's file on users has their ids where the one on posts has the posts'.
        posts, found = _find(db, {*asked}, {*listed, *(one.lstrip("@").lower() for one in authors)})
        _mark(db, posts)
        (votes,) = db.execute(
            f"SELECT count(*) FROM votes JOIN tasks ON number = task WHERE post {_IN}"
        ).fetchone()
        rounds = db.execute(
            f"SELECT * FROM rounds WHERE number IN (SELECT round FROM tasks WHERE post {_IN})"
        ).fetchall()
        copies = db.execute("SELECT DISTINCT kind, place, version FROM copies").fetchall()
        traces = _traces(db)
    releases = releases_holding(project, {*posts})
    # What a withdrawn release held can no longer be seen.
    doubtful = {
        *releases,
        *(one.version for one in list_releases(project) if one.state == "withdrawn"),
    }
    elsewhere = {
        "models": [one.name for one in list_models(project) if one.release.version in doubtful],
        "backups": [place for kind, place, _ in copies if kind == "backup"],
        "exports": [
            place for kind, place, version in copies if kind == "export" and version in doubtful
        ],
        "Hub repositories": [
            place for kind, place, version in copies if kind == "hub" and version in doubtful
        ],
        "Doccano projects": [
            f"{one['name']} at {one['doccano_url'] or 'the local server'}"
            for one in rounds
            if one["doccano_url"] is not None
        ],
        "workbooks sent out": [
            one["name"] for one in rounds if one["guideline"] and one["via"] == "sheets"
        ],
        "outside caches": ["the Hugging Face cache of whoever loaded a release"] * bool(releases),
        "your own files": [
            str(path) for path in _own_files(project) if posts and holds(path, traces)
        ],
    }
    return Erasure(
        posts,
        [one for one in asked if one not in found],
        votes,
        [one["name"] for one in rounds],
        releases,
        {kind: sorted({*places}) for kind, places in elsewhere.items() if places and posts},
    )


def forget(project: Project, erasure: Erasure) -> Forgotten:
    """Carry out what `plan_forgetting` found. There is no way back."""
    posts = {*erasure.posts}
    with project.alone():
        with project.read() as db:
            _mark(db, erasure.posts)
            traces = _traces(db)
        if posts:
            _scrub_files(project, traces)
        reported = [name for name in erasure.rounds if (project.rounds / name / REPORT).exists()]
        for name in reported:
            remove(project.rounds / name / REPORT)
        withdrawn = [withdraw(project, one, posts) for one in releases_holding(project, posts)]
        clear_withdrawn(project)
        _erase(project, erasure)
        for name in reported:
            write_report(project, name)
    return Forgotten(**vars(erasure), withdrawn=withdrawn)


def _listed(path: Path) -> list[str]:
    table = read_table(path, ID)
    column, reason = table.column(ID), table.find(Role("reason", "reason"))
    # scrub_geo asks only for a post's place to be removed, and Saring keeps no places.
    rows = [cells for _, cells in table.all_rows() if cells.get(reason or "") != "scrub_geo"]
    return [cells[column].strip() for cells in rows if cells[column].strip()]


def _find(db: Database, ids: Set[str], authors: Set[str]) -> tuple[list[str], set[str]]:
    """The posts to erase, and which of the names asked for were found."""
    query = "SELECT id, text, lower(author), author_id, retweet_of, edit_of FROM posts ORDER BY seq"
    related, marks, found = {*ids}, set[str](), set[str]()
    for post, text, author, author_id, _, edit_of in db.execute(query):
        if named := ({post} & ids) | ({author, author_id} & authors):
            found |= named
            related |= {post, edit_of or post}
            marks.update(tombstones(post, text))
    return [
        post
        for post, text, _, _, retweet_of, edit_of in track(db.execute(query), "Looking for copies")
        if related & {post, retweet_of, edit_of} or (marks and marks & {*tombstones(post, text)})
    ], found


def _mark(db: Database, posts: Sequence[str]) -> None:
    db.execute("CREATE TEMPORARY TABLE erased (id TEXT PRIMARY KEY)")
    db.executemany("INSERT INTO erased VALUES (?)", zip(posts))


def _traces(db: Database) -> Traces:
    keys = db.execute(f"SELECT key FROM tasks WHERE post {_IN}")
    texts = dict(db.execute(f"SELECT id, text FROM posts WHERE id {_IN}").fetchall())
    return Traces.of(texts, [row["key"] for row in keys])


def _own_files(project: Project) -> list[Path]:
    ours = (project.releases, project.models)
    return [
        path
        for path in project_files(project)
        if not any(map(path.is_relative_to, ours))
        and not (path.is_relative_to(project.rounds) and (is_table(path) or path.name == REPORT))
    ]


def _scrub_files(project: Project, traces: Traces) -> None:
    remove(project.cache)
    for path in [*project.root.rglob(f"{UNFINISHED}*")]:
        remove(path)
    for path in track([*filter(is_table, project.rounds.rglob("*"))], "Erasing from workbooks"):
        if digests := scrub_round_file(path, traces):
            # Still the same delivery, which must not undo answers that came after it.
            with project.write() as db:
                db.execute(
                    "INSERT OR IGNORE INTO receipts SELECT round, ? FROM receipts WHERE digest = ?",
                    digests[::-1],
                )
    for path in [*project.models.rglob("*.parquet")]:
        scrub_predictions(path, traces)


def _erase(project: Project, erasure: Erasure) -> None:
    with connect(project.database) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        _mark(db, erasure.posts)
        gone = db.execute(f"SELECT id, text FROM posts WHERE id {_IN}").fetchall()
        for post, text in [*gone, *((post, None) for post in erasure.unknown)]:
            db.executemany(
                "INSERT OR IGNORE INTO forgotten VALUES (?)", zip(tombstones(post, text))
            )
        db.execute(f"DELETE FROM votes WHERE task IN (SELECT number FROM tasks WHERE post {_IN})")
        for table in ("tasks", "items", "decisions", "imported_gold", "imported_labels", "splits"):
            db.execute(f"DELETE FROM {table} WHERE post {_IN}")
        db.execute(f"DELETE FROM posts WHERE id {_IN}")
        db.execute("COMMIT")
        # Pages freed earlier, and the gaps within pages, may hold old copies of the text.
        db.execute("VACUUM")
