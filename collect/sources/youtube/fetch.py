"""Fetching every comment of some videos, over as many days as the quota makes it take.

Each page is stored together with the place after it, so a run can stop anywhere.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from ....core import InputError, Project, Tabular
from ....core.posts import extend_import, record_import
from ....core.posts.platforms import YOUTUBE
from ....core.posts.store import held_as
from ....core.progress import Advance, task
from ....core.store import Database
from . import store
from .api import MOST_IDS, Page, QuotaSpent, Refused, Video, VideoRequest, YouTube, describe
from .comments import CommentPage, Record, replies_in, top_comment
from .store import Bookmark

log = logging.getLogger("saring")

# Refusals of one video or thread, which must not hold up the rest.
_OUT_OF_REACH = {"forbidden", "videoNotFound", "commentNotFound", "processingFailure"}
_PAGE = 100
_INLINE_REPLIES = 5
_AS_TEXT: dict[str, Any] = {"maxResults": _PAGE, "textFormat": "plainText"}


@dataclass(frozen=True)
class QuotaEstimate(Tabular):
    """How much of YouTube's quota a run would use.

    `comments` are not here yet. They take about `units`, or `most_units` in long threads.
    """

    videos: int
    comments: int
    units: int
    most_units: int


@dataclass
class FetchedComments(Tabular):
    """What a run on YouTube brought.

    `videos` were read to their end. `waiting` ones, which a run that `stopped` left, are next.

    `units` and `searches` are the quota that was used. `number` names the import, if any.
    """

    added: int = 0
    known: int = 0
    skipped: int = 0
    videos: int = 0
    comments_off: list[str] = field(default_factory=list)
    unavailable: list[str] = field(default_factory=list)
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

    The same request goes on where it stopped, and once finished fetches only what is new. So does
    one that names nothing, for all earlier videos. `refresh` reads finished videos again.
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
        ids = ids or (request.find(api) if request.key else earlier)
        if not (dry_run or result.resumed):
            with project.write() as db:
                store.set_waiting(db, ids, request.key or "all")
        seen = describe(api, ids)
        result.unavailable = sorted({*ids} - {video.id for video in seen})
        with project.read() as db:
            places = [_start(db, video, refresh) for video in seen]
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
    result.added, result.known, result.skipped = (
        run.tally[name] for name in ("added", "known", "skipped")
    )
    result.units, result.searches, result.number = api.units, api.searches, run.number
    with project.read() as db:
        result.waiting = len(store.waiting_videos(db))
    return result


def look_up(project: Project, ids: Sequence[str]) -> Iterator[tuple[Sequence[str], set[str]]]:
    """Fetch comments by id, while the quota lasts. Yields the ids asked for, and those found."""
    api, run = YouTube(), YouTubeRun(project, "YouTube lookup")
    for start in range(0, len(ids), MOST_IDS):
        batch = ids[start : start + MOST_IDS]
        try:
            page = api.get("comments", part="snippet", id=",".join(batch), textFormat="plainText")
        except QuotaSpent:
            return
        with project.write(patient=True) as db:
            lacking = [item for item in page["items"] if not held_as(db, item["id"], YOUTUBE)]
            run.keep(db, CommentPage(lacking))
        yield batch, {item["id"] for item in page["items"]}


def _start(db: Database, video: Video, refresh: bool) -> Bookmark:
    place = store.bookmark(db, video.id)
    return Bookmark() if refresh and place.complete else place


def _estimate(videos: list[Video], places: list[Bookmark]) -> QuotaEstimate:
    due = [
        max(video.comments - ((place.counted or 0) if place.complete else place.held), 0)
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

    def keep(self, db: Database, page: CommentPage) -> None:
        posts, number = [*page.posts()], self.number
        number = number or record_import(db, "collected", self._source, None)
        stored = extend_import(db, number, posts)
        skipped = len(page.problems) + stored.forgotten
        self.tally.update(added=stored.added, known=stored.known, skipped=skipped)
        if self.tally["added"]:
            self.number = number
        else:
            store.drop_import(db, number)


class _VideoReader:
    """Reads one video's threads and replies, from its bookmark on."""

    def __init__(self, api: YouTube, run: YouTubeRun, video: Video, advance: Advance) -> None:
        self._api, self._run, self._video, self._advance = api, run, video, advance

    def read(self, place: Bookmark, result: FetchedComments) -> None:
        try:
            self._read_threads(place)
            result.videos += 1
        except Refused as refusal:
            if refusal.reason == "commentsDisabled":
                result.comments_off.append(self._video.id)
            elif refusal.reason in _OUT_OF_REACH:
                result.unavailable.append(self._video.id)
            else:
                raise
        with self._run.project.write(patient=True) as db:
            store.set_waiting(db, [self._video.id], None)

    def _read_threads(self, place: Bookmark) -> None:
        """Newest first. A later reading stops at known threads, once it has found as many comments
        as the video has gained. Until then, the rest may be new replies to old threads."""
        video, write, token = self._video, self._run.project.write, place.page_token
        counted = place.counted if token else video.comments
        enough = self._run.tally["added"] + video.comments - (place.counted or 0)
        with write(patient=True) as db:
            if not place.held:
                store.drop_threads(db, video.id)
            earlier = store.threads_read(db, video.id)
        asked = {"part": "snippet,replies", "videoId": video.id, "order": "time"}
        for page in self._pages("commentThreads", token, asked):
            threads = page["items"]
            long = [thread for thread in threads if _replies(thread) > len(replies_in(thread))]
            whole = (
                reply for thread in threads if thread not in long for reply in replies_in(thread)
            )
            with write(patient=True) as db:
                # The last, because a pinned thread stands first however old it is.
                known = bool(threads and held_as(db, threads[-1]["id"], YOUTUBE))
                self._keep(db, [*map(top_comment, threads), *whole])
                store.set_bookmark(db, video.id, Bookmark(token, counted))
            for thread in long:
                replies, goes_on = earlier.get(thread["id"], (0, None))
                if goes_on or replies != _replies(thread):
                    self._read_replies(thread, replies if goes_on else _replies(thread), goes_on)
            caught_up = place.complete and known and self._run.tally["added"] >= enough
            token = None if caught_up else page.get("nextPageToken")
            with write(patient=True) as db:
                store.set_bookmark(db, video.id, Bookmark(token, counted, complete=not token))
            if caught_up:
                return

    def _read_replies(self, thread: Record, replies: int, token: str | None) -> None:
        asked = {"part": "snippet", "parentId": thread["id"]}
        try:
            for page in self._pages("comments", token, asked):
                with self._run.project.write(patient=True) as db:
                    self._keep(db, page["items"])
                    goes_on = page.get("nextPageToken")
                    store.set_thread(db, thread["id"], self._video.id, replies, goes_on)
        except Refused as refusal:
            if refusal.reason not in _OUT_OF_REACH:
                raise
            log.warning(
                "YouTube withholds the replies to %s (%s): --refresh asks for them again.",
                thread["id"],
                refusal.reason,
            )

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
        before = self._run.tally["added"]
        self._run.keep(db, CommentPage(comments, self._video.id, self._video.about))
        store.count_held(db, self._video.id)
        self._advance(self._run.tally["added"] - before)


def _replies(thread: Record) -> int:
    return thread["snippet"].get("totalReplyCount", 0)
