"""Looking through posts: searching them, and filtering them by what any stage knows of them."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Any

from ..annotate import Said, history_of, label_votes
from ..collect import Exported, all_statuses, known_status, matching_posts
from ..core import InputError, Project, Tabular
from ..core.copies import copying
from ..core.labels import known_label
from ..core.posts.store import field_values
from ..core.progress import track
from ..core.project import PathLike
from ..core.store import Database
from ..core.tables import check_output, write_table
from ..core.text.queries import Phrase, Span, phrases_of, spans_of
from ..corpus import labels_by_post
from . import store

_EXPORTED = ["id", "text", "status", "labels", "votes", "platform", "created_at", "title"]


@dataclass(frozen=True)
class Hit:
    """A post that a search found, with the `spans` of its text that match.

    One that came only with a labelled corpus has no `status`. Imports that disagree leave several
    `labels`. `votes` counts people's votes on the label, in the latest round that has some.
    """

    id: str
    text: str
    spans: list[Span]
    status: str | None
    labels: list[str]
    platform: str | None
    created_at: str | None
    title: str | None
    votes: dict[str, int]


@dataclass(frozen=True)
class Hits(Tabular):
    """One page of the `total` posts that a search found, in order of arrival."""

    main_table = "posts"

    total: int
    posts: list[Hit]


@dataclass(frozen=True)
class PostRecord:
    """All that the project knows of a post. It came from `source`, `at` that time."""

    post: Hit
    source: str
    at: str
    author: str | None
    url: str | None
    metadata: dict[str, str]
    restored: bool
    repeat_of: str | None
    history: list[Said]


def find_posts(
    project: Project,
    words: str | Sequence[str] = (),
    *,
    status: str | None = None,
    label: str | None = None,
    where: Mapping[str, str] | None = None,
    disputed: bool = False,
    ids: Sequence[str] | None = None,
    limit: int = 20,
    offset: int = 0,
) -> Hits:
    """Find the posts that have all `words`, as whole words and in any letter case.

    One with spaces is a phrase, and one that ends in * is the start of a word. `where` asks for a
    value of a detail or of metadata, as in {"platform": "youtube", "month": "2025-03"}.
    `disputed` posts are those whose `votes` differ. With `ids`, only those are looked at.
    """
    phrases = phrases_of([words] if isinstance(words, str) else words)
    status = status and known_status(status)
    label = label and known_label(label, project.settings.labels)
    matching = matching_posts(project, phrases) if phrases else None
    with project.read() as db:
        search, metadata = store.Search(db), {}
        if matching is not None:
            search.among("seq", matching)
        if ids is not None:
            search.among("id", ids)
        if status:
            search.having("status", status)
        for name, value in (where or {}).items():
            wanted = _plain(value)
            if name.lower() in store.DETAILS:  # These have an index.
                search.having(name.lower(), wanted)
            else:
                metadata[name] = wanted
        if metadata:
            search.among("id", _having(db, search.ids(), metadata))
        if label:
            labels = labels_by_post(project, db)
            search.among("id", (post for post in labels if label in labels[post]))
        if disputed:
            votes = label_votes(project, db)
            search.among("id", (post for post in votes if len(votes[post]) > 1))
        total = search.count()
        return Hits(total, _hits(project, db, search.page(limit, min(offset, total)), phrases))


def export_hits(
    project: Project, output: PathLike, words: str | Sequence[str] = (), **filters: Any
) -> Exported:
    """Write every post that `find_posts` finds with these `words` and `filters`, unmasked."""
    check_output(path := Path(output))
    with copying(project, "export", path):
        hits = find_posts(project, words, **filters, limit=sys.maxsize)
        records = (
            vars(hit)
            | {
                "labels": ", ".join(hit.labels),
                "votes": ", ".join(f"{label} {count}" for label, count in hit.votes.items()),
            }
            for hit in track(hits.posts, "Exporting")
        )
        return Exported(path, write_table(path, _EXPORTED, records))


def show_post(project: Project, post: str) -> PostRecord:
    with project.read() as db:
        if not (details := store.details_of(db, post)):
            raise InputError(f"No post has the id {post}: it may have been erased.")
        (search := store.Search(db)).among("id", [post])
        (hit,) = _hits(project, db, search.page(1, 0), [])
        fields = dict(details, metadata=json.loads(details["metadata"] or "{}"))
        return PostRecord(hit, **fields, history=history_of(project, db, post))


def filter_values(project: Project) -> dict[str, list[str]]:
    """What posts can be filtered by, each with the values that there are."""
    with project.read() as db:
        details = {name: store.values_of(db, name) for name in store.DETAILS}
    return {"status": all_statuses(), "label": [*project.settings.labels], **details}


def _hits(project: Project, db: Database, page: list[Row], phrases: list[Phrase]) -> list[Hit]:
    ids = {row["id"] for row in page}
    labels, votes = labels_by_post(project, db, ids), label_votes(project, db, ids)
    return [
        Hit(
            **row,
            spans=spans_of(phrases, row["text"]),
            labels=labels.get(row["id"], []),
            votes=dict(votes[row["id"]].most_common()) if row["id"] in votes else {},
        )
        for row in map(dict, page)
    ]


def _having(db: Database, posts: list[str], where: Mapping[str, str]) -> list[str]:
    """Each name is looked for among all `posts`, so that their order makes no difference."""
    chosen = posts
    for name, wanted in where.items() if posts else ():
        values = field_values(db, name, posts)
        chosen = [post for post in chosen if _plain(values.get(post, "")) == wanted]
    return chosen


def _plain(value: str) -> str:
    return " ".join(value.split()).casefold().removeprefix("@")
