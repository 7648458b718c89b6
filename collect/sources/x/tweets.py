"""Posts from the JSON of X's APIs, its web client, its archive and the scrapers that copy them.

The shapes differ mostly in names, so each field is a list of the paths at which it may stand.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from ....core import InputError
from ....core.posts import Post
from ....core.posts.dates import clock_time, iso_date
from ....core.posts.platforms import X, link_to
from ....core.tables import ID, TEXT, json_records
from ....core.tables.table import whole_characters
from ....core.text.markup import RETWEET, decode_entities
from ..base import Entries, FileSource, PostSource

Record = Mapping[str, Any]


def _paths(listed: str) -> list[list[str]]:
    return [path.split(".") for path in listed.split()]


_ID = _paths("rest_id id_str id")
_LONG_TEXT = _paths(
    "note_tweet.text note_post.text note_tweet.note_tweet_results.result.text "
    "extended_tweet.full_text"
)
_TEXT = _paths("legacy.full_text full_text fullText rawContent text content tweet")
_DATE = _paths("legacy.created_at created_at createdAt date")
_AUTHOR = _paths(
    "author.username author.userName user.username user.screen_name username "
    "core.user_results.result.core.screen_name core.user_results.result.legacy.screen_name"
)
_AUTHOR_ID = _paths("author_id legacy.user_id_str user.id_str user.id author.id user_id")
_THREAD = _paths("conversation_id conversationId legacy.conversation_id_str conversation_id_str")
_PARENT = _paths(
    "in_reply_to_status_id_str in_reply_to_status_id inReplyToTweetId inReplyToId "
    "legacy.in_reply_to_status_id_str"
)
_RETWEETED = _paths(
    "retweeted_status retweetedTweet retweet retweeted_tweet legacy.retweeted_status_result.result"
)
_REFERENCES = _paths("referenced_tweets referenced_posts")
_VERSIONS = _paths(
    "edit_history_tweet_ids edit_history_post_ids edit_history.edit_tweet_ids "
    "edit_control.edit_tweet_ids edit_control.edit_control_initial.edit_tweet_ids "
    "edit_info.initial.editTweetIds edit_info.edit.editControlInitial.editTweetIds"
)
# Any one of these shows that a record came from X, and is no row of somebody's own table.
_MARKS = {
    "rest_id", "id_str", "conversation_id", "conversationId", "twitterUrl", "__twarc",
    "edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts",
    "note_tweet", "note_post", "extended_tweet", "retweeted_status", "retweetedTweet", "isRetweet",
    "rawContent", "renderedContent", "fullText",
}  # fmt: skip


class TweetPage(PostSource):
    """A page of a search, or a line of the stream."""

    def __init__(self, page: Record) -> None:
        super().__init__()
        self._page = page

    def entries(self) -> Entries:
        return enumerate(posts_in(self._page) if self._page.get("data") else [], start=1)


class TweetFile(FileSource):
    """A file of X's own JSON, or of a scraper that copies it."""

    def recognises(self) -> bool:
        if any(map(is_from_x, self._opening)):
            # Zeeschuimer wraps every platform's posts alike.
            return not self.reading.scraper_of(self.content)
        if any(map(is_about_posts, self._opening)) and self.text_column is None:
            raise InputError(
                f"{self.content.path.name} holds no posts, only X's counts or notices about them: "
                "import the results of a search instead."
            )
        return False

    def honours_columns(self) -> bool:
        """Only those that it would read anyway."""
        text, key, opening = self.text_column, self.id_column, self._opening
        for role, chosen in ((TEXT, text), (ID, key)):
            if chosen is not None and not (
                role.candidates([chosen]) and f'"{chosen}":' in json.dumps(opening)
            ):
                return False
        return not any(
            (text in record and len(TEXT.candidates([*record])) > 1)
            or (
                key in record
                and any(post.id != str(record[key]) for post in posts_in(record) if post)
            )
            for record in opening
        )

    def has_rows(self) -> bool:
        """Whether each record is one post with its text at the top, as in a table."""
        return all(
            len(TEXT.candidates([*record])) == 1 and _text(record) for record in self._opening
        )

    def entries(self) -> Entries:
        for number, record in json_records(self.content, self.problems):
            for post in posts_in(record) if isinstance(record, dict) else [None]:
                yield number, post

    @cached_property
    def _opening(self) -> list[dict]:
        records = json_records(self.content, []) if self.content.kind == "json" else []
        return [record for _, record in islice(records, 20) if isinstance(record, dict)]


def is_from_x(record: object) -> bool:
    """Whether `record` is a post or a page of posts in one of the shapes that `posts_in` reads."""
    if not isinstance(record, dict):
        return False
    if "data" in record and _text(record) is None:
        return any(posts_in(record))
    tweet = _unwrapped(record)
    marked = not _MARKS.isdisjoint(tweet) or tweet is not record
    return "statuses" in record or (marked and _text(tweet) is not None)


def is_about_posts(record: object) -> bool:
    """Whether `record` is a page of counts or a compliance notice, which have no text."""
    if not isinstance(record, dict) or _text(record):
        return False
    totals = (_at(record, ["meta", f"total_{name}_count"]) for name in ("tweet", "post"))
    return record.keys() >= {"action", "reason"} or any(total is not None for total in totals)


def posts_in(record: Record) -> Iterator[Post | None]:
    """The posts of a page, or the one that `record` is. None stands for an entry with no text."""
    if _is_empty_page(record):
        return
    entries = record if _text(record) else record.get("data") or record.get("statuses") or record
    included = record.get("includes")
    included = included if isinstance(included, dict) else {}
    originals = _by_id(included.get("tweets") or included.get("posts"))
    users = _by_id(included.get("users"))
    for entry in entries if isinstance(entries, list) else [entries]:
        yield _post(_unwrapped(entry), originals, users) if isinstance(entry, dict) else None


def _post(tweet: Record, originals: dict[str, Record], users: dict[str, Record]) -> Post | None:
    text = _text(tweet)
    if text is None:
        return None
    original = _retweeted(tweet, originals)
    if whole := _text(original):
        # A retweet's own text is cut short.
        opening = RETWEET.match(text)
        text = (opening[0] if opening else "") + whole
    post_id, author_id = _name(tweet, _ID), _name(tweet, _AUTHOR_ID)
    versions = _first(tweet, _VERSIONS, list)
    first_version = _as_name(versions[0]) if versions else None
    platform = None if _MARKS.isdisjoint(tweet) else X
    return Post(
        text=whole_characters(decode_entities(text)),
        id=post_id,
        platform=platform,
        url=link_to(platform, post_id, None),
        created_at=iso_date(clock_time(tweet) or _first(tweet, _DATE, str)),
        author=_name(tweet, _AUTHOR) or _name(users.get(author_id or "", {}), _AUTHOR),
        author_id=author_id,
        thread=_name(tweet, _THREAD),
        retweet_of=_name(original, _ID),
        edit_of=None if first_version == post_id else first_version,
        parent=_name(tweet, _PARENT) or _name(_referenced(tweet, "replied_to"), _ID),
    )


def _text(tweet: Record) -> str | None:
    # Where a tool gives two texts, either may be the one that is cut short.
    texts = (text for path in _TEXT if isinstance(text := _at(tweet, path), str))
    return _first(tweet, _LONG_TEXT, str) or max(texts, key=len, default=None)


def _retweeted(tweet: Record, originals: dict[str, Record]) -> Record:
    if reference := _referenced(tweet, "retweeted", "reposted"):
        return originals.get(str(reference.get("id")), reference)
    return _unwrapped(_first(tweet, _RETWEETED, dict) or {})


def _referenced(tweet: Record, *kinds: str) -> Record:
    references = _first(tweet, _REFERENCES, list) or []
    records = (reference for reference in references if isinstance(reference, dict))
    return next((reference for reference in records if reference.get("type") in kinds), {})


def _unwrapped(entry: Record) -> Record:
    """The archive wraps every post in "tweet", and the web client those of limited reach."""
    inner = entry.get("tweet")
    return inner if isinstance(inner, dict) else entry


def _is_empty_page(record: Record) -> bool:
    held = record.get("data") or record.get("statuses") or _text(record)
    return not held and not record.keys().isdisjoint(("meta", "errors", "search_metadata"))


def _by_id(entries: object) -> dict[str, Record]:
    listed = entries if isinstance(entries, list) else []
    return {str(entry.get("id")): entry for entry in listed if isinstance(entry, dict)}


def _name(record: Record, paths: list[list[str]]) -> str | None:
    return _as_name(_first(record, paths, str | int | float))


def _as_name(value: object) -> str | None:
    return whole_characters(str(value)) if value else None


def _first(record: Record, paths: list[list[str]], kind: Any) -> Any:
    for path in paths:
        if path[0] in record and (value := _at(record, path)) and isinstance(value, kind):
            return value
    return None


def _at(value: Any, path: list[str]) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
