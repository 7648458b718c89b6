"""Looking through posts: searching them, and filtering them by what any stage knows of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..collect import known_status, matching_posts
from ..core import InputError, Project, Tabular
from ..core.errors import suggest
from ..core.labels import LabelReader
from ..core.posts.store import field_values
from ..core.store import Database
from ..core.text.queries import Span, phrases_of, spans_of
from ..corpus import labels_by_post
from . import store


@dataclass(frozen=True)
class Hit:
    """A post that a search found, with the `spans` of its text that match.

    One that came only with a labelled corpus has no `status`. Imports that disagree leave several
    `labels`.
    """

    id: str
    text: str
    spans: list[Span]
    status: str | None
    labels: list[str]
    platform: str | None
    created_at: str | None
    title: str | None


@dataclass(frozen=True)
class Hits(Tabular):
    """One page of the `total` posts that a search found, in order of arrival."""

    main_table = "posts"

    total: int
    posts: list[Hit]


def find_posts(
    project: Project,
    words: str | Sequence[str] = (),
    *,
    status: str | None = None,
    label: str | None = None,
    where: Mapping[str, str] | None = None,
    limit: int = 20,
    offset: int = 0,
) -> Hits:
    """Find the posts that have all `words`, as whole words and in any letter case.

    One with spaces is a phrase, and one that ends in * is the start of a word. `where` asks for a
    value of a detail or of metadata, as in {"platform": "youtube", "month": "2025-03"}.
    """
    phrases = phrases_of([words] if isinstance(words, str) else words)
    status, label = status and known_status(status), label and known_label(project, label)
    matching = matching_posts(project, phrases) if phrases else None
    with project.read() as db:
        labels = labels_by_post(project, db)
        posts = _having(db, store.post_ids(db, matching, status), where or {})
        if label:
            posts = [post for post in posts if label in labels.get(post, ())]
        page = store.posts_to_show(db, posts[offset : offset + limit])
    hits = [
        Hit(**row, spans=spans_of(phrases, row["text"]), labels=labels.get(row["id"], []))
        for row in map(dict, page)
    ]
    return Hits(len(posts), hits)


def known_label(project: Project, typed: str) -> str:
    labels = project.settings.labels
    if not (label := LabelReader(labels, answers=True).read(typed)):
        raise InputError(f"This project has no label {typed!r}: {suggest(typed, labels)}")
    return label


def _having(db: Database, posts: list[str], where: Mapping[str, str]) -> list[str]:
    """Each name is looked for among all `posts`, so that their order makes no difference."""
    chosen = posts
    for name, wanted in where.items() if posts else ():
        values = field_values(db, name, posts)
        chosen = [post for post in chosen if _plain(values.get(post, "")) == _plain(wanted)]
    return chosen


def _plain(value: str) -> str:
    return " ".join(value.split()).casefold().removeprefix("@")
