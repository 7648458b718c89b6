"""Erasing posts for good.

The database goes last. While it still holds the posts, a killed run can find them again and finish.
"""

from dataclasses import dataclass

from ..annotate import overview, write_report
from ..annotate.report import REPORT
from ..core import Project
from ..core.files import remove
from ..core.posts import tombstones
from ..core.store import connect
from ..corpus.withdrawal import Withdrawn, clear_withdrawn, releases_holding, withdraw
from .erasure import Erasure
from .scrubbing import scrub_files
from .traces import ERASED, Traces

_ABOUT_POSTS = ("tasks", "items", "decisions", "imported_gold", "imported_labels", "splits")
_MAY_QUOTE = {"votes": "note", "imported_gold": "explanation", "guidelines": "text"}


@dataclass(frozen=True)
class Forgotten(Erasure):
    withdrawn: list[Withdrawn]


def forget(project: Project, erasure: Erasure) -> Forgotten:
    """Carry out what `plan_forgetting` found. There is no way back."""
    with project.alone():
        with project.read() as db:
            traces = Traces.of(db, erasure.posts)
        reports = [*project.rounds.glob(f"*/{REPORT}")] if erasure.posts else []
        for report in reports:
            remove(report)
        if erasure.posts:
            scrub_files(project, traces)
        holding, _ = releases_holding(project, traces.ids)
        withdrawn = [withdraw(project, version, traces.ids) for version in holding]
        clear_withdrawn(project)
        _erase(project, erasure)
        for round_ in overview(project).rounds:
            if project.rounds / round_.name / REPORT in reports:
                write_report(project, round_.name)
    return Forgotten(**vars(erasure), withdrawn=withdrawn)


def _erase(project: Project, erasure: Erasure) -> None:
    with connect(project.database) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        db.create_function("unquoted", 1, Traces.of(db, erasure.posts).unquoted)
        gone = db.execute(f"SELECT id, text FROM posts WHERE id {ERASED}").fetchall()
        for post, text in [*gone, *((post, None) for post in erasure.unknown)]:
            db.executemany(
                "INSERT OR IGNORE INTO forgotten VALUES (?)", zip(tombstones(post, text))
            )
        db.execute(
            f"DELETE FROM votes WHERE task IN (SELECT number FROM tasks WHERE post {ERASED})"
        )
        for table in _ABOUT_POSTS:
            db.execute(f"DELETE FROM {table} WHERE post {ERASED}")
        db.execute(f"DELETE FROM posts WHERE id {ERASED}")
        for table, column in _MAY_QUOTE.items():
            db.execute(f"UPDATE {table} SET {column} = unquoted({column}) WHERE {column} != ''")
        db.execute("COMMIT")
        # Pages freed earlier, and the gaps within pages, may hold old copies of the text.
        db.execute("VACUUM")
