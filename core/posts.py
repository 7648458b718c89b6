"""Adding posts to the store. Every stage that brings posts in comes through here."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .store import Database, now
from .text import KeywordMatcher, is_x_id

MAX_POST_CHARACTERS = 30_000
ImportKind = Literal["collected", "labelled", "votes", "gold"]


@dataclass(slots=True)
class Post:
    text: str
    id: str | None = None
    from_x: bool = False
    created_at: str | None = None
    author: str | None = None
    author_id: str | None = None
    thread: str | None = None
    retweet_of: str | None = None
    edit_of: str | None = None


@dataclass
class Stored:
    """`ids` has, for each post given, its id in the project, or None if it had been forgotten."""

    import_id: int
    ids: list[str | None] = field(default_factory=list)
    added: int = 0
    known: int = 0
    forgotten: int = 0


def store_posts(
    db: Database,
    posts: Iterable[Post],
    *,
    kind: ImportKind,
    source: str,
    digest: str | None,
    keywords: Sequence[str],
) -> Stored:
    """Record an import, and add those of its posts that the project lacks."""
    (import_id,) = db.execute(
        "INSERT INTO imports (kind, source, digest, at) VALUES (?, ?, ?, ?) RETURNING id",
        (kind, source, digest, now()),
    ).fetchone()
    stored = Stored(import_id)
    matcher = KeywordMatcher(keywords)
    forgotten = {row[0] for row in db.execute("SELECT digest FROM forgotten")}
    copies: Counter[str] = Counter()
    for post in posts:
        fingerprint = _digest(post.text)[:16]
        if post.id is None:
            copies[fingerprint] += 1
            post_id = f"s-{fingerprint}-{copies[fingerprint]}"
        else:
            post_id = post.id
        if forgotten & set(tombstones(post_id, post.text)):
            stored.forgotten += 1
            stored.ids.append(None)
            continue
        held = db.execute("SELECT text FROM posts WHERE id = ?", (post_id,)).fetchone()
        if held and held[0] != post.text and not is_x_id(post_id):
            # Two files may both number their rows from 1.
            post_id = f"{post_id}~{fingerprint[:8]}"
        added = db.execute(
            "INSERT OR IGNORE INTO posts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                post_id, post.text, import_id, kind == "collected",
                post.from_x or is_x_id(post_id), post.created_at, post.author, post.author_id,
                post.thread, post.retweet_of, post.edit_of, json.dumps(matcher.find(post.text)),
            ),
        ).rowcount  # fmt: skip
        stored.added += added
        stored.known += 1 - added
        stored.ids.append(post_id)
    return stored


def tombstones(post_id: str, text: str | None) -> list[str]:
    """The digests by which an erased post is known again: its text's, and its id's if X gave it."""
    marks = [_digest(f"id {post_id}")] if is_x_id(post_id) else []
    return marks if text is None else [*marks, _digest(f"text {' '.join(text.split())}")]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
