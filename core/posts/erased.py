"""The digests by which an erased post is known again, in the project and in later imports."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from ..tables import plain
from ..text import is_x_id
from ..text.markup import RETWEET, decode_entities
from ..text.quotations import DISTINCTIVE_LENGTH
from ..text.words import SHARED_WORDS_TO_DROP, bare, words_of
from .platforms import YOUTUBE, X, is_id_of, qualified

ERASED = "[erased]"
# The names of the columns in which a post may be quoted, as against one of states or moods.
_QUOTING = re.compile(
    r"(?:parent|quote|quoted|replyto|replyingto|title|caption|context|text|body|content|message"
    r"|comment|post|tweet|tajuk|induk|konteks|teks|komen|petikan|balas)$"
)
_ELLIPSES = ("…", "...")
# A retweet that was cut short is known by the longest of these openings that it has, in words.
# With a digest for every length, the text could be guessed word by word.
_OPENINGS = (*range(SHARED_WORDS_TO_DROP, 11), 15, 20)
# An import adds this to an id that another text has.
_SUFFIX = re.compile(r"~[0-9a-f]{8}$")

Authors = Sequence[str | None]  # the handle, then the account's id


def tombstones(
    post_id: str,
    text: str | None,
    platform: str | None = None,
    authors: Authors = (),
    *,
    copies: bool = True,
    retweets: bool = True,
) -> list[str]:
    """What an erased post leaves, to stop itself, its `retweets` and its `copies`.

    Strangers write the same few words by chance, so those stop no post of another author.
    """
    if text is None:
        return _id_marks(post_id, platform)
    if post_id.removeprefix(f"{platform}:").startswith("s-"):
        # The id was made from the text, so a stranger's post in another file gets it too.
        writers = _names(authors)
        names = [*writers, ""] if writers else [None]
        marks = [_post_mark(post_id, text, name) for name in names]
    else:
        marks = [*_id_marks(post_id, platform), _post_mark(post_id, text)]
    words = words_of(bare(text))
    any_author = copies and len(words) >= SHARED_WORDS_TO_DROP
    if any_author:
        opening = " ".join(words[:SHARED_WORDS_TO_DROP])
        marks += [_text_mark(text), _mark("copy", " ".join(words))]
        # These two tell `holds_copy` where to look.
        marks += [_mark("opening", opening), _mark("length", f"{len(words)} {opening}")]
    elif copies and (names := _credited(text, authors)):
        marks += [_text_mark(text, name) for name in (*names, "")]
    if retweets and words:
        handle = None if any_author else next(iter(_credited(text, authors[:1])), None)
        marks.append(_mark("retweet", " ".join(words), handle))
        marks += [_mark("opening", opening, handle) for opening in _openings(words)]
    return marks


def task_tombstone(key: str) -> str:
    """What an erased post's task leaves, to be known in a workbook that comes back later."""
    return _mark("task", key)


def marks_of(post_id: str, text: str, platform: str | None, authors: Authors) -> list[str]:
    """The tombstones of which any one shows that this post is erased, or a whole copy of one."""
    ids, writers = {post_id, qualified(platform, post_id)}, _names(authors) or [""]
    return [
        *_id_marks(post_id, platform),
        *(_post_mark(key, text, name) for key in ids for name in (None, *writers)),
        *(_text_mark(text, name) for name in (None, *(_credited(text, authors) or [""]))),
    ]


def holds_copy(text: str, is_tombstone: Callable[[str], bool]) -> bool:
    """Whether `text` has, in a row, all the words of a post that was erased with its copies."""
    words = words_of(bare(text))
    return any(
        is_tombstone(_mark("copy", run))
        for opening in set(_runs(words, SHARED_WORDS_TO_DROP))
        if is_tombstone(_mark("opening", opening))
        for length in range(SHARED_WORDS_TO_DROP, len(words) + 1)
        if is_tombstone(_mark("length", f"{length} {opening}"))
        for run in _runs(words, length)
    )


def marks_of_retweet(text: str) -> list[str]:
    """The tombstones of which any one shows that `text` is a retweet of an erased post."""
    words, cut = retweeted_words(text)
    if not words:
        return []
    handles = None, retweeted(text)
    if cut:
        return [_mark("opening", last, name) for last in _openings(words)[-1:] for name in handles]
    return [_mark("retweet", " ".join(words), name) for name in handles]


def quotation_tombstones(post_id: str, text: str, thread: str | None, *, shared: bool) -> list[str]:
    """What an erased post leaves, to be known in the details of others.

    A text that is `shared` with a post which stays is known only in the replies to this one.
    """
    places = {post_id} if shared else {post_id, thread, None}
    return [_quotation_mark(form, place) for form in quotable_forms(text) for place in places]


def marks_of_quotation(name: str, value: str, parent: str | None, thread: str | None) -> list[str]:
    """The tombstones of which any one shows that a post's detail is an erased post."""
    distinctive = len(value) >= DISTINCTIVE_LENGTH
    if not (distinctive or may_quote(name)) or (name == "parent" and value.isdigit()):
        return []
    forms = quoted_forms(value) if may_quote(name) else {value}
    marks = [_quotation_mark(form, place) for form in forms for place in (parent, thread) if place]
    # Another video may have the same few words for its title.
    if distinctive or not (name == "title" and thread):
        marks += [*(_quotation_mark(form, None) for form in forms), _text_mark(value)]
    return marks


def quotable_forms(text: str) -> set[str]:
    """The forms in which a post may be another's parent or title: whole, or cut short."""
    return _whole_forms(text) | {f"{opening}…" for opening in _openings(words_of(bare(text)))}


def quoted_forms(value: str) -> set[str]:
    """The forms of a parent or title, of which one is among the `quotable_forms` of its post."""
    words, cut = _whole_words(value)
    return _whole_forms(value) | {f"{opening}…" for opening in _openings(words)[-1:] if cut}


@lru_cache(maxsize=1024)
def may_quote(column: str) -> bool:
    return bool(_QUOTING.search(plain(column)))


def retweeted(text: str) -> str | None:
    """The handle of the original's author, if `text` is a retweet."""
    retweet = RETWEET.match(text)
    return retweet[0].rpartition("@")[2].rstrip().rstrip(":").lower() if retweet else None


def retweeted_words(text: str) -> tuple[list[str], bool]:
    """The whole words that a retweet has of its original, and whether it was cut short."""
    return _whole_words(text) if RETWEET.match(text) else ([], False)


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


def _mark(kind: str, content: str, author: str | None = None) -> str:
    """An `author` of None is anyone, and an empty one is that of a post which names none."""
    prefix = "" if author is None else f"by {author}\n"
    return text_digest(f"{prefix}{kind} {content}")


def _post_mark(post_id: str, text: str, author: str | None = None) -> str:
    return _mark("post", f"{_SUFFIX.sub('', post_id)} {plain_text(text)}", author)


def _text_mark(text: str, author: str | None = None) -> str:
    return _mark("text", plain_text(RETWEET.sub("", text) or text), author)


def _quotation_mark(text: str, place: str | None) -> str:
    return _mark("quotation", f"{place or ''}\n{plain_text(text)}")


def _whole_forms(text: str) -> set[str]:
    written = bare(text)
    words = words_of(written)
    if len(words) >= SHARED_WORDS_TO_DROP:
        written = " ".join(words)
    return {plain_text(text), plain_text(written if words else text)}


def _whole_words(text: str) -> tuple[list[str], bool]:
    written = bare(text).rstrip()
    if not text.rstrip().endswith(_ELLIPSES):
        return words_of(written), False
    # The cut may fall in a word, or in a link, which `bare` has taken out.
    return words_of(written)[: -1 if written.endswith(_ELLIPSES) else None], True


def _runs(words: list[str], length: int) -> Iterator[str]:
    return (" ".join(words[start : start + length]) for start in range(len(words) - length + 1))


def _openings(words: list[str]) -> list[str]:
    return [" ".join(words[:length]) for length in _OPENINGS if length <= len(words)]


def _credited(text: str, authors: Authors) -> list[str]:
    """Who wrote the words. Of a retweet, that is whoever it names."""
    return [original] if (original := retweeted(text)) else _names(authors)


def _names(authors: Authors) -> list[str]:
    return [name.lower().lstrip("@") for name in authors if name]
