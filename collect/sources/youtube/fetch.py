"""Fetching every comment of some videos, over as many days as the quota makes it take.

Each page is stored together with the place after it, so a run can stop anywhere.
"""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

from ....core import InputError, Project, Tabular
from ....core.posts import Post, extend_import, record_import
from ....core.posts.platforms import YOUTUBE
from ....core.posts.store import held_as
from ....core.progress import Advance, task
from ....core.store import Database
from . import store
from .api import (
    FAILING,
    MOST_IDS,
    Page,
    QuotaSpent,
    Refused,
    Video,
    VideoRequest,
    YouTube,
    comments_by_id,
    describe,
)
from .comments import CommentPage, Record, count_at, replies_in, text_at, top_comment
from .store import Bookmark
from .versions import as_version, comment_id, is_edited, version_id

log = logging.getLogger("saring")

# Refusals of one video or thread, which must not hold up the rest.
_OUT_OF_REACH = {"forbidden", "videoNotFound", "commentNotFound"}
_PAGE = 100
_INLINE_REPLIES = 5
_AS_TEXT: dict[str, Any] = {"maxResults": _PAGE, "textFormat": "plainText"}


@dataclass(frozen=True)
class QuotaEstimate(Tabular):
    """How much of YouTube's quota a run would use.

    `comments` are to be read. They take about `units`, or `most_units` in long threads.
    """

    videos: int
    comments: int
    units: int
    most_units: int


@dataclass
class FetchedComments(Tabular):
    """What a run on YouTube brought.

    `videos` were read to their end. `waiting` ones, which a run that `stopped` left, are next.
    YouTube had a fault in reading the `failed` ones. `edited` comments gained a new version.

    `units` and `searches` are the quota that was used. `number` names the import, if any.
    """

    added: int = 0
    edited: int = 0
    known: int = 0
    skipped: int = 0
    videos: int = 0
    comments_off: list[str] = field(default_factory=list)
    unavailable: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    waiting: int = 0
    resumed: bool = False
    stopped: bool = False
    units: int = 0
    searches: int = 0
    number: int | None = None
    estimate: QuotaEstimate | None = None


def collect_youtube(
    project: Project,
    videos: str | Sequence[str] = (),
    *,
    channel: str | None = None,
    search: str | None = None,
    max_videos: int = 50,
    max_units: int | None = None,
    refresh: bool = False,
    dry_run: bool = False,
    announce: Callable[[QuotaEstimate], object] | None = None,
) -> FetchedComments:
    """Fetch the comments and replies of videos, of a channel's newest, or of those a search finds.

    The same request goes on where it stopped, and once finished reads everything again for what is
    new or edited. So does one that names nothing, for all earlier videos. With `refresh`, one that
    goes on also reads its finished videos again.
    `announce` gets the estimate before any comment is asked for.
    """
    named = [videos] if isinstance(videos, str) else videos
    request = VideoRequest.of(named, channel, search, max_videos)
    if max_units is not None and max_units < 3:
        raise InputError("A run needs 3 units to get anywhere: raise --max-units.")
    with project.read() as db:
        ids, earlier = store.waiting_videos(db, request.key), store.known_videos(db)
    if not (request.key or ids or earlier):
        raise InputError("No video is named: give a link, --channel or --search.")
    api, run = YouTube(max_units), YouTubeRun(project, "YouTube")
    result = FetchedComments(resumed=bool(ids))
    try:
        if refresh or not ids:
            ids = [*dict.fromkeys([*ids, *(request.find(api) if request.key else earlier)])]
        if not dry_run and (refresh or not result.resumed):
            with project.write() as db:
                store.set_waiting(db, ids, request.key or "all")
        seen = describe(api, ids)
        result.unavailable = sorted({*ids} - {video.id for video in seen})
        with project.read() as db:
            places = [_start(db, video) for video in seen]
        result.estimate = _estimate(seen, places)
        if announce:
            announce(result.estimate)
        if not dry_run:
            with project.write() as db:
                store.give_up(db, result.unavailable)
            with task("Reading comments", result.estimate.comments or None) as advance:
                for video, place in zip(seen, places, strict=True):
                    _VideoReader(api, run, video, advance).read(place, result)
    except QuotaSpent:
        result.stopped = True
    if request.key and ids and len(result.unavailable) == len(ids):
        raise InputError(
            f"YouTube shows no comments of {', '.join(ids[:5])}, which may be private, deleted or "
            "for members: check the link."
        )
    result.added, result.edited, result.known, result.skipped = (
        run.tally[name] for name in ("added", "edited", "known", "skipped")
    )
    result.units, result.searches, result.number = api.units, api.searches, run.number
    with project.read() as db:
        result.waiting = len(store.waiting_videos(db))
    return result


def look_up(project: Project, ids: Sequence[str]) -> Iterator[tuple[Sequence[str], set[str], int]]:
    """Fetch comments by id, while the quota lasts.

    Yields the ids asked for, those found, and how many of these have been edited. A version that
    the project lacks is found only if the comment has that text now.
    """
    api, run = YouTube(), YouTubeRun(project, "YouTube lookup")
    versions: dict[str, list[str]] = {}
    for post in ids:
        versions.setdefault(comment_id(post), []).append(post)
    wanted = [*versions]
    with suppress(QuotaSpent):
        for start in range(0, len(wanted), MOST_IDS):
            for batch, comments in comments_by_id(api, wanted[start : start + MOST_IDS]):
                asked = [post for comment in batch for post in versions[comment]]
                shown = [post for comment in comments for post in versions.get(comment["id"], ())]
                before = run.tally["edited"]
                with project.write(patient=True) as db:
                    run.keep(db, CommentPage(comments), asked)
                    present = {post for post in shown if held_as(db, post, YOUTUBE)}
                yield asked, present, run.tally["edited"] - before


def _start(db: Database, video: Video) -> Bookmark:
    """A finished video is read again in full: no count shows an edit, or a deletion and a reply."""
    place = store.bookmark(db, video.id)
    return Bookmark() if place.complete else place


def _estimate(videos: list[Video], places: list[Bookmark]) -> QuotaEstimate:
    due = [
        max(video.comments - (place.counted or 0), 0)
        for video, place in zip(videos, places, strict=True)
    ]
    units = sum(max(ceil(comments / _PAGE), 1) for comments in due)
    # A thread with more replies than it carries itself takes a request of its own.
    long_threads = sum(comments // (_INLINE_REPLIES + 2) for comments in due)
    return QuotaEstimate(len(videos), sum(due), units, units + long_threads)


class YouTubeRun:
    """One run on YouTube, which the project records as an import if it brings anything."""

    def __init__(self, project: Project, source: str) -> None:
        self.project, self._source = project, source
        self.number: int | None = None
        self.tally = Counter[str]()

    def keep(self, db: Database, page: CommentPage, asked: Collection[str] | None = None) -> None:
        """A lookup adds only edits and the ids `asked` for, and shares in nothing that is held."""
        posts, edits = list[Post](), list[Post]()
        for post in page.posts():
            comment, version = post.id or "", version_id(post)
            first, newest = held_as(db, comment, YOUTUBE), store.newest_version(db, comment)
            if newest and is_edited(post, newest):
                edits.append(as_version(post, first, newest))
            elif asked is None:
                posts.append(replace(post, id=newest["id"]) if newest else post)
            elif version in asked and not held_as(db, version, YOUTUBE):
                posts.append(as_version(post, first, newest))
            elif comment in asked and not newest:
                posts.append(post)
        number = self.number or record_import(db, "collected", self._source, None)
        self.tally["skipped"] += len(page.problems)
        for outcome, batch in (("added", posts), ("edited", edits)):
            stored = extend_import(db, number, batch)
            self.tally.update({outcome: stored.added}, known=stored.known, skipped=stored.forgotten)
        if self.tally["added"] or self.tally["edited"]:
            self.number = number
        else:
            store.drop_import(db, number)


class _VideoReader:
    """Reads one video's threads and replies, from its bookmark on."""

    def __init__(self, api: YouTube, run: YouTubeRun, video: Video, advance: Advance) -> None:
        self._api, self._run, self._video, self._advance = api, run, video, advance
        self._failed = False

    def read(self, place: Bookmark, result: FetchedComments) -> None:
        try:
            self._read_threads(place)
            result.videos += not self._failed
        except Refused as refusal:
            if refusal.reason == "commentsDisabled":
                result.comments_off.append(self._video.id)
            elif refusal.reason in _OUT_OF_REACH:
                result.unavailable.append(self._video.id)
            elif refusal.reason == FAILING:
                self._failed = True
            else:
                raise
        if self._failed:
            result.failed.append(self._video.id)
        with self._run.project.write(patient=True) as db:
            store.set_waiting(db, [self._video.id], None)

    def _read_threads(self, place: Bookmark) -> None:
        video, write = self._video, self._run.project.write
        token, counted = place.page_token, place.counted or 0
        with write(patient=True) as db:
            if not place.held:
                store.drop_threads(db, video.id)
            earlier = store.threads_read(db, video.id)
        asked = {"part": "snippet,replies", "videoId": video.id, "order": "time"}
        for page in self._pages("commentThreads", token, asked):
            threads = [thread for thread in page["items"] if isinstance(thread, dict)]
            long = [thread for thread in threads if _is_long(thread)]
            whole = [
                reply for thread in threads if thread not in long for reply in replies_in(thread)
            ]
            with write(patient=True) as db:
                self._keep(db, [*map(top_comment, threads), *whole])
                store.set_bookmark(db, video.id, Bookmark(token, counted))
            for thread in long:
                replies, goes_on = earlier.get(_id_of(thread), (None, None))
                if goes_on or replies != _replies(thread):
                    self._read_replies(thread, goes_on)
            token = text_at(page, "nextPageToken") or None
            counted += sum(1 + _replies(thread) for thread in threads)
            with write(patient=True) as db:
                store.set_bookmark(db, video.id, Bookmark(token, counted, complete=not token))

    def _read_replies(self, thread: Record, token: str | None) -> None:
        parent, replies = _id_of(thread), _replies(thread)
        try:
            for page in self._pages("comments", token, {"part": "snippet", "parentId": parent}):
                with self._run.project.write(patient=True) as db:
                    self._keep(db, [item for item in page["items"] if isinstance(item, dict)])
                    goes_on = text_at(page, "nextPageToken") or None
                    store.set_thread(db, parent, self._video.id, replies, goes_on)
        except Refused as refusal:
            if refusal.reason == FAILING:
                self._failed = True
            elif refusal.reason in _OUT_OF_REACH:
                log.warning("YouTube withholds the replies to %s (%s).", parent, refusal.reason)
            else:
                raise

    def _pages(self, resource: str, token: str | None, asked: dict[str, Any]) -> Iterator[Page]:
        """From `token`, or from the start if YouTube no longer knows yesterday's."""
        pages = self._api.pages(resource, token, **asked, **_AS_TEXT)
        try:
            yield next(pages)
        except Refused as refusal:
            if not token or refusal.status != 400:
                raise
            pages = self._api.pages(resource, **asked, **_AS_TEXT)
        yield from pages

    def _keep(self, db: Database, comments: list[Record]) -> None:
        self._run.keep(db, CommentPage(comments, self._video.id, self._video.about))
        store.count_held(db, self._video.id)
        self._advance(len(comments))


def _id_of(thread: Record) -> str:
    return text_at(thread, "id") or text_at(top_comment(thread), "id")


def _replies(thread: Record) -> int:
    return count_at(thread, "snippet", "totalReplyCount") or 0


def _is_long(thread: Record) -> bool:
    """Whether it has more replies than it carries, or may have, for lack of their count."""
    total = count_at(thread, "snippet", "totalReplyCount")
    return bool(_id_of(thread)) and (total is None or total > len(replies_in(thread)))
