"""Working out what forgetting some posts would erase, and what it could not."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from ..annotate.report import REPORT
from ..core import InputError, Project
from ..core.errors import some
from ..core.ids import rounded_ids, typed_id
from ..core.posts import tombstones
from ..core.progress import track
from ..core.project import PathLike
from ..core.store import Database
from ..core.tables import ID, Role, read_table
from ..corpus import list_releases
from ..corpus.withdrawal import releases_holding
from ..train import list_models, release_of
from .backups import project_files
from .scrubbing import workbooks_of
from .traces import ERASED, Traces


@dataclass(frozen=True)
class Erasure:
    """What forgetting will erase.

    `posts` includes retweets, edits and exact copies of those asked for. `unknown` are ids that the
    project lacks. `elsewhere` names, by kind, what may still hold the posts afterwards.
    """

    posts: list[str]
    unknown: list[str]
    votes: int
    releases: list[str]
    elsewhere: dict[str, list[str]]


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
    asked = list(dict.fromkeys([*map(typed_id, ids), *listed]))
    with project.read() as db:
        # X's file on users has their ids where the one on posts has the posts'.
        posts, found = _find(db, {*asked}, {*listed, *(one.lstrip("@").lower() for one in authors)})
        traces = Traces.of(db, posts)
        (votes,) = db.execute(
            f"SELECT count(*) FROM votes JOIN tasks ON number = task WHERE post {ERASED}"
        ).fetchone()
        releases, damaged = releases_holding(project, traces.ids)
        elsewhere = _elsewhere(project, db, traces, releases, damaged) if posts else {}
    return Erasure(posts, [one for one in asked if one not in found], votes, releases, elsewhere)


def _listed(path: Path) -> list[str]:
    table = read_table(path, ID)
    column, reason = table.column(ID), table.find(Role("reason", "reason"))
    # scrub_geo asks only for a post's place to be removed, and Saring keeps no places.
    rows = [cells for _, cells in table.all_rows() if cells.get(reason or "") != "scrub_geo"]
    ids = [post for cells in rows if (post := typed_id(cells[column]))]
    if rounded := rounded_ids(ids):
        raise InputError(
            f"A spreadsheet has rounded the ids in {path.name} ({some(sorted(rounded), 2)}), so "
            "they name no post: give the file as X wrote it."
        )
    return ids


def _find(db: Database, ids: Set[str], authors: Set[str]) -> tuple[list[str], set[str]]:
    """The posts to erase, and which of the names asked for were found."""
    query = "SELECT id, text, lower(author), author_id, retweet_of, edit_of FROM posts ORDER BY seq"
    related, marks, found = {*ids}, set[str](), set[str]()
    for post, text, author, author_id, _, edit_of in db.execute(query):
        if named := ({post} & ids) | ({author, author_id} & authors):
            found |= named
            related |= {post, edit_of or post}
            marks.update(tombstones(post, text))
    posts = [
        post
        for post, text, _, _, retweet_of, edit_of in track(db.execute(query), "Looking for copies")
        if related & {post, retweet_of, edit_of} or (marks and marks & {*tombstones(post, text)})
    ]
    return posts, found


def _elsewhere(
    project: Project, db: Database, traces: Traces, releases: list[str], damaged: list[str]
) -> dict[str, list[str]]:
    # What a withdrawn or damaged release held can no longer be seen.
    withdrawn = [one.version for one in list_releases(project) if one.state == "withdrawn"]
    versions = {*releases, *damaged, *withdrawn, None}
    copies = [row for row in db.execute("SELECT * FROM copies") if row["version"] in versions]
    rounds = db.execute(
        "SELECT * FROM rounds WHERE number IN"
        f" (SELECT round FROM tasks WHERE batch AND post {ERASED})"
    ).fetchall()
    places = {
        "models": [
            *(one.name for one in list_models(project) if release_of(project, one) in versions),
            # These learned from posts that are in no release.
            *(f"encoders/{folder.name}" for folder in project.encoders.glob("*")),
        ],
        "backups": [one["place"] for one in copies if one["kind"] == "backup"],
        "exports": [one["place"] for one in copies if one["kind"] == "export"],
        "hub_repositories": [one["place"] for one in copies if one["kind"] == "hub"],
        "doccano_projects": [
            f"{one['name']} at {one['doccano_url'] or 'the local server'}"
            for one in rounds
            if one["doccano_url"] is not None
        ],
        "sent_workbooks": [one["name"] for one in rounds if one["via"] != "doccano"],
        "outside_caches": ["the Hugging Face cache of whoever loaded a release"] * bool(releases),
        "damaged_releases": damaged,
        "other_files": [str(path) for path in _other_files(project) if traces.in_file(path)],
    }
    return {kind: sorted({*found}) for kind, found in places.items() if found}


def _other_files(project: Project) -> list[Path]:
    """The files in the project's folder that are the user's to delete."""
    ours = {*workbooks_of(project), *project.rounds.glob(f"*/{REPORT}")}
    return [
        path
        for path in project_files(project)
        if path not in ours
        and not any(map(path.is_relative_to, (project.releases, project.models, project.encoders)))
    ]
