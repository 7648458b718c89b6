"""Erasing posts: reading the request, planning what it reaches, and carrying the plan out.

Files go before the database: while that still holds the posts, a killed run can find them again.
Reports are written from the database, so they follow it. Its record of the erasure lets a run that
was killed by then be finished too.
"""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from ...annotate import REPORT, copies_sent, overview, read_guideline, write_report
from ...core import InputError, Project, Tabular
from ...core.denylist import denied, update_denylist
from ...core.errors import some
from ...core.files import remove
from ...core.posts.erased import ERASED, quotation_tombstones, task_tombstone, tombstones
from ...core.posts.ids import refuse_rounded
from ...core.posts.platforms import in_link
from ...core.posts.public_ids import posts_known_as
from ...core.store import Database, connect
from ...core.tables import ID, Role, TableSource, read_table
from ...corpus import list_releases
from ...corpus.releases.withdrawal import Withdrawn, clear_withdrawn, releases_holding, withdraw
from ...train import list_models, release_of
from .. import store
from ..contents import project_files, unfollowed_links
from .files import (
    Traces,
    clear_drafts,
    has_readable_statement,
    is_cached,
    scrub_files,
    workbooks_of,
)
from .matching import find_buried, find_posts, post_id, tombstones_of

log = logging.getLogger("saring")

_URL = Role("url", "url link permalink tweeturl posturl")


@dataclass(frozen=True)
class Takedown:
    """A request to erase, as a person or X writes it."""

    ids: list[str]
    authors: list[str]
    listed: list[str]  # in a file, where an id may be a post's or a user's


@dataclass(frozen=True)
class Erasure(Tabular):
    """What forgetting will erase.

    `posts` includes retweets, edits and copies of those asked for. `unknown` are ids that the
    project lacks. `elsewhere` names, by kind, what may still hold the posts afterwards.
    `found` are the ids and authors asked for that have posts, `already` those whose posts were
    erased earlier, and `unknown_authors` those who have none.
    """

    posts: list[str]
    unknown: list[str]
    votes: int
    releases: list[str]
    elsewhere: dict[str, list[str]]
    found: list[str]
    already: list[str]
    unknown_authors: list[str]
    keep_copies: bool


@dataclass(frozen=True)
class Forgotten(Erasure):
    """An erasure that was carried out, with the releases that it withdrew."""

    withdrawn: list[Withdrawn]


def forget(project: Project, erasure: Erasure) -> Forgotten:
    """Carry out what `plan_forgetting` found. There is no way back."""
    if not (erasure.posts or erasure.already):
        asked = some([*erasure.unknown, *erasure.unknown_authors]) or "the file"
        raise InputError(
            f"No post of this project matches {asked}, so nothing was erased: give a post's id "
            "or URL, or a handle with --author (see `saring collect export`)."
        )
    return _carry_out(project, erasure)


def forget_again(project: Project, draft: Path, *, resumed: bool) -> None:
    """In a restored project, erase what has been erased since its backup was made.

    The restore's own `draft` stays, to show that it is unfinished. One that is `resumed` may have
    been killed after the posts went, and before the reports.
    """
    with project.write() as db:
        if not (marks := denied(db, "post")):
            return
        store.add_tombstones(db, marks)
        posts = find_buried(db, marks)
    if not (posts or resumed):
        return
    # The tombstones have found the copies already, where those were to go.
    erasure = Erasure(posts, [], 0, [], {}, [], [], [], keep_copies=True)
    done = _carry_out(project, erasure, spared=draft)
    if posts:
        log.warning("Posts that were erased since stay erased: %s.", some(posts))
    for release in done.withdrawn:
        successor = release.replaced_by or "nothing"
        log.warning("Release %s is withdrawn; %s takes its place.", release.version, successor)
    for kind, places in done.elsewhere.items():
        log.warning("These %s may still hold them: %s.", kind.replace("_", " "), some(places))


def _carry_out(project: Project, erasure: Erasure, spared: Path | None = None) -> Forgotten:
    with project.out_of_use(), project.alone():
        with project.read() as db:
            traces = Traces.of(db, erasure.posts)
            # A model, a release or an export may have been finished since the plan was made.
            releases, elsewhere = _reach_of(project, db, traces)
        erasure = replace(erasure, elsewhere=_merged(erasure.elsewhere, elsewhere))
        clear_drafts(project, spared)
        if erasure.posts:
            scrub_files(project, traces)
        withdrawn = [withdraw(project, version, traces) for version in releases]
        clear_withdrawn(project)
        _erase(project, erasure)
        _renew_reports(project)
        with connect(project.database) as db:
            store.vacuum(db)
    return Forgotten(**vars(erasure), withdrawn=withdrawn)


def _renew_reports(project: Project) -> None:
    rounds = {round_.name for round_ in overview(project).rounds}
    for report in [*project.rounds.glob(f"*/{REPORT}")]:
        if report.parent.name in rounds:
            write_report(project, report.parent.name)
        else:
            remove(report.resolve(), report)


def _erase(project: Project, erasure: Erasure) -> None:
    with project.write() as db:
        traces = Traces.of(db, erasure.posts)
        posts, names = store.marked_posts(db), {*erasure.found, *erasure.unknown}
        store.add_tombstones(db, tombstones_of(posts, names, erasure.keep_copies))
        for post in posts:
            key, text = post["id"].removeprefix(f"{post['platform']}:"), post["text"]
            marks = quotation_tombstones(key, text, post["thread"], shared=traces.is_shared(text))
            store.add_tombstones(db, marks)
        for post in erasure.unknown:
            store.add_tombstones(db, tombstones(post, None))
        update_denylist(db)
        store.add_tombstones(db, [*map(task_tombstone, traces.keys)])
        store.erase_marked(db, traces.unquoted)
        store.blank_details(db, traces.quotations, ERASED)
        if erasure.posts:
            digests = map(_digest_of, {*erasure.found, *erasure.posts})
            store.add_erasure(db, digests, erasure.elsewhere)


def plan_forgetting(
    project: Project,
    ids: Sequence[str] = (),
    *,
    authors: Sequence[str] = (),
    file: TableSource | None = None,
    keep_copies: bool = False,
) -> Erasure:
    """Find the posts with these ids or URLs, by these authors, or in a `file`. Erase none.

    `keep_copies` spares the other posts that have the same text, now and in later imports.
    """
    request = _read_takedown(ids, authors, file)
    asked = list(dict.fromkeys([*request.ids, *request.listed]))
    names = list(dict.fromkeys([*asked, *request.authors]))
    with project.read() as db:
        # Whoever has read a package may know a post only by its public id.
        public = posts_known_as(db, asked)
        # X's file on users has their ids where the one on posts has the posts'.
        people = {*request.listed, *request.authors}
        posts, matched = find_posts(db, {*asked, *public.values()}, people, keep_copies)
        matched |= public.keys()
        already, earlier = _erased_earlier(db, [name for name in names if name not in matched])
        traces = Traces.of(db, posts)
        votes = store.count_marked_votes(db)
        releases, elsewhere = _reach_of(project, db, traces)
    known = {*matched, *already}
    return Erasure(
        posts,
        [name for name in asked if name not in known],
        votes,
        releases,
        _merged(elsewhere, *earlier),
        found=sorted(matched),
        already=already,
        unknown_authors=[name for name in request.authors if name not in known],
        keep_copies=keep_copies,
    )


def _reach_of(
    project: Project, db: Database, traces: Traces
) -> tuple[list[str], dict[str, list[str]]]:
    """The releases that hold the posts and, by kind, the places that they cannot be erased from."""
    if not traces.ids:
        return [], {}
    releases, damaged = releases_holding(project, traces)
    return releases, _elsewhere(project, db, traces, releases, damaged)


def _merged(*reaches: Mapping[str, list[str]]) -> dict[str, list[str]]:
    merged: dict[str, set[str]] = {}
    for reach in reaches:
        for kind, places in reach.items():
            merged.setdefault(kind, set()).update(places)
    return {kind: sorted(places) for kind, places in merged.items() if places}


def _erased_earlier(db: Database, names: list[str]) -> tuple[list[str], list[dict[str, list[str]]]]:
    """Those of `names` that were erased before, and the places that were named then."""
    asked = {_digest_of(name): name for name in names}
    already, places = set[str](), []
    for digests, elsewhere in store.erasures(db):
        if again := asked.keys() & digests:
            already.update(asked[digest] for digest in again)
            places.append(elsewhere)
    return sorted(already), places


def _elsewhere(
    project: Project, db: Database, traces: Traces, releases: list[str], damaged: list[str]
) -> dict[str, list[str]]:
    # What a withdrawn or damaged release held can no longer be seen.
    withdrawn = [
        release.version for release in list_releases(project) if release.state == "withdrawn"
    ]
    versions = {*releases, *damaged, *withdrawn, None}
    copies = [row for row in store.copies(db) if row["version"] in versions]
    paths = {copy["place"]: Path(copy["place"]) for copy in copies if copy["kind"] != "hub"}
    # The page writes a download into the cache, and the browser keeps it elsewhere.
    transfers = project.transfers.resolve()
    downloads = {
        place: path.name for place, path in paths.items() if path.is_relative_to(transfers)
    }
    gone = {*downloads, *(place for place, path in paths.items() if is_cached(project, path))}
    copies = [copy for copy in copies if copy["place"] not in gone]
    loaded_by_others = ["the Hugging Face cache of whoever loaded a release"]
    places = {
        "models": [
            *(
                model.name
                for model in list_models(project)
                if release_of(project, model) in versions
            ),
            # These learned from posts that are in no release.
            *(f"encoders/{folder.name}" for folder in project.encoders.glob("*")),
        ],
        "backups": [copy["place"] for copy in copies if copy["kind"] == "backup"],
        "exports": [copy["place"] for copy in copies if copy["kind"] == "export"],
        "downloads": [f"{name} (wherever the browser saved it)" for name in downloads.values()],
        "hub_repositories": [copy["place"] for copy in copies if copy["kind"] == "hub"],
        **copies_sent(project, db, traces.ids | {post for post, _ in traces.quotations}),
        "outside_caches": loaded_by_others if releases or withdrawn else [],
        "damaged_releases": damaged,
        "other_files": [*map(str, _other_files(project, traces))],
        "unfollowed_links": [*map(str, unfollowed_links(project))],
        # Withdrawing a release deletes the links in it, and not what they lead to.
        "linked_release_files": [
            str(path.resolve())
            for path in project_files(project)
            for folder in (project.releases / version for version in releases)
            if path.is_relative_to(folder) and not path.resolve().is_relative_to(folder.resolve())
        ],
    }
    return _merged(places)


def _other_files(project: Project, traces: Traces) -> list[Path]:
    """The files in the project's folder that may hold the posts, and are the user's to change."""
    ours = {*workbooks_of(project), *project.rounds.glob(f"*/{REPORT}"), project.guideline}
    ours.update(project.experiments.glob("*/table.docx"))  # Only scores.
    if has_readable_statement(project):
        ours.add(project.statement)
    files = [
        path
        for path in project_files(project)
        if path not in ours
        and not any(map(path.is_relative_to, (project.releases, project.models, project.encoders)))
        and traces.in_file(path)
    ]
    if traces.outlast_examples(read_guideline(project).text):
        files.append(project.guideline)
    return files


def _read_takedown(
    ids: Sequence[str], authors: Sequence[str], file: TableSource | None
) -> Takedown:
    if not (ids or authors or file is not None):
        raise InputError("Nothing is named to forget: give ids, URLs, --author or --file.")
    asked = Takedown(
        [*map(post_id, ids)], [*map(_author, authors)], [] if file is None else _listed(file)
    )
    if "" in (*asked.ids, *asked.authors):
        raise InputError("An id or an author is empty, so nothing was erased: check the command.")
    return asked


def _digest_of(name: str) -> str:
    """The hash by which an erased id or author is recognised later."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()


def _author(name: str) -> str:
    name = unquote(in_link(name.strip(), "author") or name.strip())
    return name.lstrip("@").removeprefix("/").removeprefix("u/").lower()


def _listed(file: TableSource) -> list[str]:
    table = read_table(file, ID)
    column = table.find(ID) or table.first(_URL) or table.column(ID)
    reason = table.find(Role("reason", "reason"))
    # scrub_geo asks only for a post's place to be removed, and Saring keeps no places.
    rows = [cells for _, cells in table.all_rows() if cells.get(reason or "") != "scrub_geo"]
    ids = [post for cells in rows if (post := post_id(cells[column]))]
    refuse_rounded(ids, table.path)
    return ids
