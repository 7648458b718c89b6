"""An edited comment is a post of its own, `ID~HASH`, so that votes stay with the text seen."""

import re
from dataclasses import replace
from sqlite3 import Row

from ....core.posts import Post
from ....core.posts.erased import plain_text, text_digest

_HASH = re.compile(r"~[0-9a-f]{8}$")


def version_id(comment: Post) -> str:
    return f"{comment.id}~{text_digest(plain_text(comment.text))[:8]}"


def comment_id(version: str) -> str:
    """The id that YouTube knows a version by."""
    return _HASH.sub("", version)


def is_edited(comment: Post, earlier: Row) -> bool:
    now, then = plain_text(comment.text), plain_text(earlier["text"])
    if earlier["from_file"]:
        # A file may have had <b>dua</b> where YouTube's plain text has *dua*.
        return [*filter(str.isalnum, now)] != [*filter(str.isalnum, then)]
    return now != then


def as_version(comment: Post, first: str | None, earlier: Row | None) -> Post:
    """`first` is the project's id for the first version, and `earlier` any version that it has."""
    version = replace(comment, id=version_id(comment), edit_of=first or comment.id)
    if earlier is None:
        return version
    # A comment that was asked for by its id comes without its video.
    video = {key: getattr(comment, key) or earlier[key] for key in ("thread", "title", "url")}
    return replace(version, **video)
