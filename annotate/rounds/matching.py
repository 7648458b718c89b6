"""Finding the posts that a file speaks of, and adding those that the project lacks."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...core import InputError
from ...core.errors import some
from ...core.files import sha256_of
from ...core.posts import MAX_POST_CHARACTERS, ImportKind, Post, add_details, store_posts
from ...core.posts.public_ids import posts_known_as
from ...core.store import Database
from ...core.text import mask
from .. import store

log = logging.getLogger("saring")


class Mention(NamedTuple):
    """What a file says of a post: its id, its text (perhaps masked), or both."""

    row: int
    id: str | None
    text: str
    platform: str | None = None


def match_posts(
    db: Database, mentions: Mapping[str, Mention], path: Path, kind: ImportKind
) -> dict[str, str]:
    """The project's id for each item. Items that were erased from the project are left out."""
    if long := [
        mention.row for mention in mentions.values() if len(mention.text) > MAX_POST_CHARACTERS
    ]:
        raise InputError(
            f"The text in row {some(long)} of {path.name} is over {MAX_POST_CHARACTERS:,} "
            "characters: shorten or delete it."
        )
    matched: dict[str, str] = {}
    own = posts_known_as(db, (mention.id for mention in mentions.values() if mention.id))
    for item, (_, named, text, _) in mentions.items():
        post = named and own.get(named, named)
        # A form may head a column with a post's id in place of its text.
        held = store.text_of(db, post or text)
        if held is not None and (not post or not text.strip() or as_seen(text) == as_seen(held)):
            matched[item] = post or text
    nameless = {
        item: mention
        for item, mention in mentions.items()
        if not mention.id and item not in matched
    }
    matched |= _by_text(db, nameless)
    add_details(
        db, ((matched[item], Post("", platform=mentions[item].platform)) for item in matched)
    )

    new = {item: mention for item, mention in mentions.items() if item not in matched}
    if unknown := [
        f"{mention.id or 'no id'} (row {mention.row})"
        for mention in new.values()
        if not mention.text.strip()
    ]:
        raise InputError(
            f"{path.name} names posts that the project lacks, and has no text for them: "
            f"{some(unknown, 3)}; correct or delete those, or name a --text-column."
        )
    if new:
        stored = store_posts(
            db,
            (Post(mention.text, mention.id, platform=mention.platform) for mention in new.values()),
            kind=kind,
            source=path.name,
            digest=sha256_of(path) if path.is_file() else None,
        )
        matched |= {item: post for item, post in zip(new, stored.ids, strict=True) if post}
        if stored.forgotten:
            log.warning("%s: %s erased posts stay out.", path.name, stored.forgotten)
    return matched


def _by_text(db: Database, mentions: Mapping[str, Mention]) -> dict[str, str]:
    waiting: dict[str, list[str]] = {}
    for item, mention in mentions.items():
        if mention.text.strip():
            waiting.setdefault(as_seen(mention.text), []).append(item)
    matched = {}
    for post, text in store.all_texts(db) if waiting else ():
        if items := waiting.get(as_seen(text)):
            matched[items.pop(0)] = post
    return matched


def as_seen(text: str) -> str:
    """A text as an annotator saw it, whatever became of its spacing."""
    return " ".join(mask(text).split())
