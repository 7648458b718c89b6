"""The digests by which an erased post is known again, in the project and in later imports."""

import hashlib
import unicodedata
from collections.abc import Iterable

from ..text import is_x_id
from ..text.markup import RETWEET, decode_entities
from ..text.words import SHARED_WORDS_TO_DROP, bare, words_of
from .platforms import YOUTUBE, X, is_id_of, qualified

_ELLIPSES = ("…", "...")
# A later import's retweet that was cut short is known by this many opening words.
_OPENING = 10

Authors = Iterable[str | None]


def tombstones(
    post_id: str,
    text: str | None,
    platform: str | None = None,
    authors: Authors = (),
    *,
    copies: bool = True,
) -> list[str]:
    """What an erased post leaves, to stop itself and, with `copies`, others that have its text.

    Strangers write the same few words by chance, so those stop no post of another author.
    """
    marks = _id_marks(post_id, platform)
    if text is None:
        return marks
    marks.append(_own_mark(post_id, text))
    if not copies:
        return marks
    words, names = words_of(bare(text)), _names(text, authors)
    if len(words) < SHARED_WORDS_TO_DROP and names:
        return [*marks, *(_text_mark(text, name) for name in (*names, ""))]
    return [*marks, _text_mark(text), *_opening_marks(words)]


def marks_of(post_id: str, text: str, platform: str | None, authors: Authors) -> list[str]:
    """The tombstones of which any one shows that this post is erased, or a whole copy of one."""
    by_author = (_text_mark(text, name) for name in _names(text, authors) or [""])
    return [*_id_marks(post_id, platform), _own_mark(post_id, text), _text_mark(text), *by_author]


def marks_of_retweet(text: str) -> list[str]:
    """The tombstone of the post that a retweet opens as, if `text` is a retweet."""
    return _opening_marks(retweeted_words(text)[0])


def retweeted(text: str) -> str | None:
    """The handle of the original's author, if `text` is a retweet."""
    retweet = RETWEET.match(text)
    return retweet[0].rpartition("@")[2].rstrip().rstrip(":").lower() if retweet else None


def retweeted_words(text: str) -> tuple[list[str], bool]:
    """The whole words that a retweet has of its original, and whether it was cut short."""
    if not RETWEET.match(text):
        return [], False
    written = bare(text).rstrip()
    if not text.rstrip().endswith(_ELLIPSES):
        return words_of(written), False
    # The cut may fall in a word, or in a link, which `bare` has taken out.
    return words_of(written)[: -1 if written.endswith(_ELLIPSES) else None], True


def plain_text(text: str) -> str:
    """`text` without the differences that passing through a file makes."""
    return " ".join(unicodedata.normalize("NFC", decode_entities(text)).split())


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _id_marks(post_id: str, platform: str | None) -> list[str]:
    bare_id = post_id.removeprefix(f"{platform}:")
    if (platform in (None, X) and is_x_id(bare_id)) or is_id_of(YOUTUBE, bare_id):
        return [text_digest(f"id {bare_id}")]
    # A short number may be a row's, which the next file has too.
    telling = platform and (len(bare_id) > 14 or not bare_id.isdigit())
    return [text_digest(f"id {qualified(platform, bare_id)}")] if telling else []


def _own_mark(post_id: str, text: str) -> str:
    return text_digest(f"post {post_id} {plain_text(text)}")


def _text_mark(text: str, author: str | None = None) -> str:
    prefix = "" if author is None else f"by {author}\n"
    return text_digest(f"{prefix}text {plain_text(RETWEET.sub('', text) or text)}")


def _opening_marks(words: list[str]) -> list[str]:
    return [text_digest(f"opening {' '.join(words[:_OPENING])}")] if len(words) >= _OPENING else []


def _names(text: str, authors: Authors) -> list[str]:
    """Who wrote the words. Of a retweet, that is whoever it names."""
    names = [original] if (original := retweeted(text)) else authors
    return [name.lower().lstrip("@") for name in names if name]
