"""Posts from the API's pages of comments and of threads."""

from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any

from ....core.posts import Post
from ....core.posts.dates import iso_date
from ....core.posts.platforms import YOUTUBE, link_to
from ....core.tables import json_records
from ....core.tables.table import cell_text
from ....core.text.markup import html_as_text
from ..base import Entries, FileSource, PostSource

Record = Mapping[str, Any]


class CommentPage(PostSource):
    """Comments that were asked for as plain text, with what is known of their video."""

    def __init__(
        self, comments: list[Record], video: str | None = None, about: Record | None = None
    ) -> None:
        super().__init__()
        self._comments, self._video, self._about = comments, video, about or {}

    def entries(self) -> Entries:
        for number, comment in enumerate(self._comments, start=1):
            post = _post(comment, self._video, html=False)
            post.title = cell_text(self._about.get("title")) or None
            if channel := cell_text(self._about.get("channelTitle")):
                post.metadata = {**(post.metadata or {}), "channel": channel}
            yield number, post if post.id else None


class CommentFile(FileSource):
    """A file of the API's pages, or of their items, as somebody's script saved them."""

    def recognises(self) -> bool:
        records = json_records(self.content, []) if self.content.kind == "json" else []
        return any(any(_comments_in(record)) for _, record in islice(records, 20))

    def entries(self) -> Entries:
        self.format, numbers = "the YouTube API's comments", count(1)
        for _, record in json_records(self.content, self.problems):
            for comment, video in _comments_in(record):
                yield next(numbers), _post(comment, video, html=True)


def value_at(record: object, *keys: str) -> object:
    """What stands under these keys, one inside the other. Any field of an item may be missing."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def text_at(record: object, *keys: str) -> str:
    return cell_text(value_at(record, *keys))


def count_at(record: object, *keys: str) -> int | None:
    return int(text) if (text := text_at(record, *keys)).isdecimal() else None


def top_comment(thread: Record) -> Record:
    """It has the id of its thread."""
    comment = _part(_part(thread, "snippet"), "topLevelComment")
    return comment and {"id": thread.get("id"), **comment}


def replies_in(thread: Record) -> list[Record]:
    """The few that a thread carries itself."""
    return _records(value_at(thread, "replies", "comments"))


def _comments_in(record: object) -> Iterator[tuple[Record, str | None]]:
    for item in _records(record.get("items", [record]) if isinstance(record, dict) else record):
        if top := top_comment(item):
            yield from (
                (comment, item["snippet"].get("videoId")) for comment in (top, *replies_in(item))
            )
        elif _part(item, "snippet").keys() & {"textDisplay", "textOriginal"}:
            yield item, None


def _post(comment: Record, video: str | None, *, html: bool) -> Post:
    snippet = _part(comment, "snippet")
    field = {key: cell_text(value) for key, value in snippet.items()}.get
    post_id, shown = cell_text(comment.get("id")) or None, field("textDisplay", "")
    video = cell_text(video) or field("videoId")
    details = {"video_id": video, "like_count": field("likeCount")}
    return Post(
        field("textOriginal") or (html_as_text(shown, certain=True) if html else shown),
        post_id,
        platform=YOUTUBE,
        created_at=iso_date(field("publishedAt")),
        author=field("authorDisplayName"),
        author_id=cell_text(_part(snippet, "authorChannelId").get("value")),
        thread=video,
        parent=field("parentId") or (post_id or "").rpartition(".")[0],
        url=link_to(YOUTUBE, post_id, video),
        metadata={name: value for name, value in details.items() if value},
        true_id=True,
        as_written=shown if html else None,
    )


def _part(record: Record, key: str) -> Record:
    return record[key] if isinstance(record.get(key), dict) else {}


def _records(listed: object) -> list[Record]:
    return (
        [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    )
