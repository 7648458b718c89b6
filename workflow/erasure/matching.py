"""Which posts a request to erase takes, and the tombstones that they leave.

The same tombstones find the copies and are stored, so a restore erases no post that was spared.
"""

from collections.abc import Iterable, Sequence, Set
from sqlite3 import Row

from ...core.posts.erased import holds_copy, marks_of, retweeted, retweeted_words, tombstones
from ...core.posts.ids import typed_id
from ...core.posts.platforms import in_link
from ...core.progress import track
from ...core.store import Database
from ...core.text.words import SHARED_WORDS_TO_DROP, bare, words_of
from .. import store


def post_id(name: str) -> str:
    """The id in the link to a post. Any other name is taken as it is."""
    return in_link(name := typed_id(name), "post") or name


def find_posts(
    db: Database, ids: Set[str], authors: Set[str], keep_copies: bool
) -> tuple[list[str], set[str]]:
    """The posts to erase, and which of the names asked for were found."""
    related, matched = {*ids}, set[str]()
    for post in store.posts_with_authors(db):
        if named := (ids & _names_of(post)) | (authors & _authors_of(post)):
            matched |= named
            related |= _versions(post)
    asked = [post for post in store.posts_with_authors(db) if related & _versions(post)]
    marks = tombstones_of(asked, matched | ids, keep_copies)
    erased = related | {*find_buried(db, marks)}
    originals = _Originals(_sources(asked, matched | ids), keep_copies)
    erased |= _retweets(db, originals, erased)
    return _with_linked(db, erased), matched


def find_buried(db: Database, marks: Set[str]) -> list[str]:
    """The posts that these tombstones stand for."""
    posts = track(store.posts_with_authors(db), "Looking for copies") if marks else ()
    return [
        post["id"]
        for post in posts
        if not marks.isdisjoint(_marks(post)) or holds_copy(post["text"], marks.__contains__)
    ]


def tombstones_of(posts: Sequence[Row], names: Set[str], keep_copies: bool) -> set[str]:
    """What these erased posts leave, where `names` are the ids and authors asked for."""
    sources, marks = {post["id"] for post in _sources(posts, names)}, set[str]()
    for post in posts:
        source = post["id"] in sources
        known_by = post["id"], post["text"], post["platform"], (post["author"], post["author_id"])
        marks.update(tombstones(*known_by, copies=source and not keep_copies, retweets=source))
    return marks


def _sources(posts: Sequence[Row], names: Set[str]) -> list[Row]:
    """The posts that take others with their text along: those asked for, in every version."""
    versions = {*names}
    for post in posts:
        if names & (_names_of(post) | _authors_of(post)):
            versions |= _versions(post)
    return [post for post in posts if versions & _versions(post) and _takes_copies(post, names)]


def _takes_copies(post: Row, names: Set[str]) -> bool:
    # Erasing whoever retweeted a post is no reason to erase the post.
    return bool(names & _names_of(post)) or not (post["retweet_of"] or retweeted(post["text"]))


class _Originals:
    """Posts by their first word, to know those retweets of them that give no id."""

    def __init__(self, posts: Iterable[Row], keep_copies: bool) -> None:
        self._keep_copies = keep_copies
        self._posts: dict[str, list[tuple[list[str], str | None]]] = {}
        for post in posts:
            if words := words_of(bare(post["text"])):
                author = retweeted(post["text"]) or post["author"]
                self._posts.setdefault(words[0], []).append((words, author))

    def retweeted_by(self, text: str) -> bool:
        kept, cut = retweeted_words(text)
        # A few words may be anyone's.
        any_author = len(kept) >= SHARED_WORDS_TO_DROP and not self._keep_copies
        return any(
            (words[: len(kept)] if cut else words) == kept
            and (
                any_author
                or author == retweeted(text)
                or (author is None and (not cut or len(kept) >= SHARED_WORDS_TO_DROP))
            )
            for words, author in (self._posts.get(kept[0], ()) if kept else ())
        )


def _retweets(db: Database, originals: _Originals, erased: Set[str]) -> set[str]:
    """The retweets that give no id, apart from those of a post that stays."""
    retweets = [
        post
        for post in track(store.posts_with_authors(db), "Looking for retweets")
        if not post["retweet_of"] and originals.retweeted_by(post["text"])
    ]
    handles = {retweeted(post["text"]) for post in retweets}
    staying = (
        post
        for post in store.posts_with_authors(db)
        if post["author"] in handles and post["id"] not in erased and not retweeted(post["text"])
    )
    spared = _Originals(staying, keep_copies=True)
    return {post["id"] for post in retweets if not spared.retweeted_by(post["text"])}


def _with_linked(db: Database, erased: Set[str]) -> list[str]:
    """These posts, and all that name one of them as what they retweet or edit."""
    while True:
        posts = [
            post["id"]
            for post in store.posts_with_authors(db)
            if erased & {post["id"], post["retweet_of"], post["edit_of"]}
        ]
        if erased >= {*posts}:
            return posts
        erased = {*erased, *posts}


def _names_of(post: Row) -> set[str]:
    """What a request may call it. A post whose id Saring made may have its true one in its link."""
    key, url = post["id"], post["url"]
    return {*filter(None, (key, post_id(key), url, url and key.startswith("s-") and post_id(url)))}


def _authors_of(post: Row) -> set[str]:
    return {*filter(None, (post["author"], post["author_id"]))}


def _versions(post: Row) -> set[str]:
    return {post["id"], post["edit_of"] or post["id"]}


def _marks(post: Row) -> list[str]:
    marks = marks_of(
        post["id"], post["text"], post["platform"], (post["author"], post["author_id"])
    )
    for original in filter(None, (post["retweet_of"], post["edit_of"])):
        marks += tombstones(original, None)
    return marks
