"""The YouTube Data API, made safe to leave running, and the videos that a user names."""

import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import unquote

import requests

from ....core import InputError, ServerError
from ....core.posts.platforms import YOUTUBE, in_link, platform_of
from ....core.retries import TransientError, network_faults, retry
from .comments import Record, count_at, text_at, value_at

log = logging.getLogger("saring")

KEY, ADDRESS = "YOUTUBE_API_KEY", "SARING_YOUTUBE_URL"
DAILY_UNITS = 10_000
MOST_IDS = 50  # in one request
TIMEOUT_SECONDS = 30.0
_SPENT = {"quotaExceeded", "dailyLimitExceeded"}
FAILING = "processingFailure"
_TRANSIENT = {"rateLimitExceeded", "userRateLimitExceeded"}

Page = dict[str, Any]
_VIDEO = re.compile(r"[\w-]{11}", re.ASCII)
_CHANNEL = re.compile(r"UC[\w-]{22}", re.ASCII)
_CHANNEL_LINK = re.compile(r"\.com/(@|channel/|user/|c/)([^/?#]+)", re.IGNORECASE)


class QuotaSpent(Exception):
    """The end of the day's quota, or of the run's share of it."""


class Refused(ServerError):
    """An answer that trying again has not changed, or would not. `reason` is the API's word."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        self.status, self.reason = status, reason
        cure = (
            f"check that {KEY} holds your key, and that Google's console has YouTube Data API v3 "
            "enabled and allowed for it"
        )
        if reason == FAILING:
            cure = "run this again later"
        super().__init__(f"YouTube refused the request ({status} {reason}: {message}): {cure}.")


class YouTube:
    """A client of the API, which counts the `units` and `searches` used: their quotas differ."""

    def __init__(self, max_units: int | None = None) -> None:
        self._key = os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            raise InputError(
                f"{KEY} holds no key: make a free one for YouTube Data API v3 at "
                "console.cloud.google.com and set it, or bring a file to `saring collect import`."
            )
        self._address = os.environ.get(ADDRESS, "https://www.googleapis.com").rstrip("/")
        self._session, self._max_units = requests.Session(), max_units
        # In a header, so that no URL in an error or a log holds it.
        self._session.headers["X-Goog-Api-Key"] = self._key
        self.units = self.searches = 0
        self.has_answered = False

    def pages(self, resource: str, token: str | None = None, **asked: Any) -> Iterator[Page]:
        """Every page from `token` on. An empty one may stand before more."""
        seen = {token}
        while True:
            yield (page := self.get(resource, pageToken=token, **asked))
            if not (token := text_at(page, "nextPageToken")):
                return
            if token in seen:
                raise ServerError("YouTube keeps pointing to the same page: run this again later.")
            seen.add(token)

    def get(self, resource: str, **asked: Any) -> Page:
        try:
            page = retry(partial(self._request, resource, asked), "YouTube")
        except TransientError as error:
            if isinstance(error.__cause__, Refused):
                raise error.__cause__ from None
            raise ServerError(
                f"YouTube keeps failing ({error}): check the connection and run this again, "
                "which goes on from here."
            ) from None
        self.has_answered = True
        return page

    def _request(self, resource: str, asked: dict[str, Any]) -> Page:
        # Even a failed request costs quota.
        if resource == "search":
            self.searches += 1
        elif self.units == self._max_units:
            raise QuotaSpent
        else:
            self.units += 1
        url = f"{self._address}/youtube/v3/{resource}"
        with network_faults():
            # A redirect would take the key along to wherever it leads.
            response = self._session.get(
                url, params=asked, timeout=TIMEOUT_SECONDS, allow_redirects=False
            )
            body = response.json() if response.status_code < 500 else {}
        match response.status_code, body:
            case 200, {"items": list()}:
                return body
            case 200, {"kind": str()}:
                return body | {"items": []}
            # The end of the day's searches looks like a passing limit, but for its message.
            case 403 | 429, {"error": {"message": str(message)}} if "per day" in message.lower():
                raise QuotaSpent
            case status, {"error": {"errors": [{"reason": str(reason)}, *_], **error}}:
                if reason in _SPENT:
                    raise QuotaSpent
                message = text_at(error, "message").replace(self._key, "…")
                refusal = Refused(status, reason.replace(self._key, "…"), message[:200])
                if reason == FAILING:
                    raise TransientError(reason) from refusal
                if status != 429 and reason not in _TRANSIENT:
                    raise refusal
        raise TransientError(f"status {response.status_code}")


@dataclass(frozen=True)
class Video:
    """A video that can be seen.

    `comments` is YouTube's count, replies included. A video with comments off has none.
    """

    id: str
    about: Record
    comments: int


@dataclass(frozen=True)
class VideoRequest:
    """The videos that a user asks for. `most` limits those of the channel or the search."""

    videos: list[str]
    channel: str | None
    search: str | None
    most: int

    @classmethod
    def of(
        cls, videos: Sequence[str], channel: str | None, search: str | None, most: int
    ) -> "VideoRequest":
        if most < 1 or "" in (words and words.strip() for words in (channel, search)):
            raise InputError("--channel and --search need a word, and --max-videos 1 or more.")
        return cls([*dict.fromkeys(map(video_id, videos))], channel, search, most)

    @property
    def key(self) -> str | None:
        """What identifies the request when it is repeated. None if it names nothing."""
        named = self.videos or self.channel or self.search
        return json.dumps(vars(self)) if named else None

    def find(self, api: YouTube) -> list[str]:
        listed = [*islice(self._listed(api), self.most)] if self.channel or self.search else []
        if len(listed) == self.most:
            log.warning("Only %s videos are taken: --max-videos takes more.", f"{self.most:,}")
        if not (listed or self.videos):
            raise InputError("YouTube finds no video there: try another channel, or other words.")
        return [*dict.fromkeys([*self.videos, *listed])]

    def _listed(self, api: YouTube) -> Iterator[str]:
        channel = _channel(api, self.channel) if self.channel else {}
        if self.search:
            asked = {"q": self.search, "channelId": channel.get("id"), "relevanceLanguage": "ms"}
            for page in api.pages("search", part="id", type="video", maxResults=MOST_IDS, **asked):
                yield from filter(None, (text_at(item, "id", "videoId") for item in page["items"]))
            return
        asked = {"playlistId": text_at(channel, "contentDetails", "relatedPlaylists", "uploads")}
        if not asked["playlistId"]:
            return
        try:
            for page in api.pages("playlistItems", part="contentDetails", maxResults=50, **asked):
                videos = (text_at(item, "contentDetails", "videoId") for item in page["items"])
                yield from filter(None, videos)
        except Refused as refusal:
            if refusal.reason != "playlistNotFound":  # which a channel with no uploads gets
                raise


def video_id(name: str) -> str:
    name = name.strip().strip("<>\"'")
    if _VIDEO.fullmatch(name):
        return name
    if platform_of(name) == YOUTUBE and (linked := in_link(unquote(name), "thread")):
        return linked
    is_channel = name.startswith("@") or _CHANNEL.fullmatch(name) or _CHANNEL_LINK.search(name)
    cure = "give it as --channel" if is_channel else "give its link, in quotes, or its id"
    if "/playlist?" in name:
        cure = "give the link of each video in the playlist"
    raise InputError(f"{name[:100]!r} names no YouTube video: {cure}.")


def describe(api: YouTube, ids: Sequence[str]) -> list[Video]:
    """The videos that can be seen. A private or deleted one is simply not in the answer."""
    videos = {}
    for start in range(0, len(ids), MOST_IDS):
        batch = ",".join(ids[start : start + MOST_IDS])
        for item in api.get("videos", part="snippet,statistics", id=batch)["items"]:
            about = {key: text_at(item, "snippet", key) for key in ("title", "channelTitle")}
            comments = count_at(item, "statistics", "commentCount") or 0
            video = Video(text_at(item, "id"), about, comments)
            videos[video.id] = video
    return [videos[video] for video in ids if video in videos]


def comments_by_id(
    api: YouTube, ids: Sequence[str]
) -> Iterator[tuple[Sequence[str], list[Record]]]:
    """Yields some of `ids` at a time, with those of their comments that can be seen.

    One deleted or hidden comment can have the whole request refused, which is then halved.
    """
    try:
        page = api.get("comments", part="snippet", id=",".join(ids), textFormat="plainText")
    except Refused as refusal:
        if refusal.reason not in ("commentNotFound", "forbidden"):
            raise
        if refusal.reason == "forbidden" and not api.has_answered:
            # A restricted key is "forbidden" too, which must not pass for deleted comments.
            api.get("videos", part="id", id=ids[0][:11])
        if len(ids) == 1:
            yield ids, []
            return
    else:
        items = page["items"]
        if all(text_at(item, "id") for item in items):
            yield ids, items
            return
        if len(ids) == 1:
            yield ids, [{"id": ids[0], "snippet": value_at(items[0], "snippet")}]
            return
    yield from comments_by_id(api, ids[: len(ids) // 2])
    yield from comments_by_id(api, ids[len(ids) // 2 :])


def _channel(api: YouTube, typed: str) -> Record:
    link = _CHANNEL_LINK.search(unquote(typed)) if platform_of(typed.strip()) == YOUTUBE else None
    kind, name = link.groups() if link else ("", typed.strip().lstrip("@"))
    by = "id" if _CHANNEL.fullmatch(name) else "forUsername" if kind == "user/" else "forHandle"
    items = api.get("channels", part="contentDetails", **{by: name})["items"]
    if items and text_at(items[0], "id"):
        return items[0]
    raise InputError(f"YouTube has no channel {typed!r}: give its @handle, its id or its link.")
