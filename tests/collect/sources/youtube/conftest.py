"""A stand-in for the YouTube Data API on the loopback address, after its documentation."""

import html
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from saring.core import retries

KEY = "AIza-a-key-for-tests"
CHANNEL = "UC" + "c" * 22


def refusal(status, reason, message="no"):
    return status, {"error": {"code": status, "message": message, "errors": [{"reason": reason}]}}


class FakeYouTube(ThreadingHTTPServer):
    """`script` says what to do with the next requests for comments; None is to answer properly.

    An entry is (status, body), "stall", "empty", or a function to call first. `missing` is the
    refusal for ids of which one is unknown, and `spoil` may change any answer.
    """

    daemon_threads = True
    key, channel, refusal = KEY, CHANNEL, staticmethod(refusal)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.videos, self.refused, self.script, self.paths = {}, {}, [], []
        self.calls, self.quota, self.made = Counter(), 10_000, 0
        self.missing, self.spoil = None, lambda resource, body: body
        self.closing = threading.Event()

    def video(self, threads=0, texts=()):
        name = f"video{len(self.videos):06}"
        self.videos[name] = []
        for text in [*texts, *[None] * threads]:
            self.comment(name, text)
        return name

    def comment(self, video, text=None, to=None):
        self.made += 1
        comment = {"id": f"Ug{self.made:018}4AaABAg", "text": text or f"komen <{self.made}>"}
        if to:
            comment["id"] = f"{to['id']}.{self.made:022}"
        (to["replies"] if to else self.videos[video]).append(comment := comment | {"replies": []})
        return comment

    def comments(self, *videos):
        threads = [thread for video in videos or self.videos for thread in self.videos[video]]
        return {
            comment["id"]: comment for thread in threads for comment in (thread, *thread["replies"])
        }

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        site, url = self.server, urlsplit(self.path)
        resource, self.asked = url.path.removeprefix("/youtube/v3/"), dict(parse_qsl(url.query))
        site.paths.append(self.path)
        if (key := self.headers["X-Goog-Api-Key"]) != KEY:
            return self.answer(*refusal(400, "badRequest", f"API key {key} not valid."))
        site.calls[resource] += 1
        site.quota -= resource != "search"
        if site.quota < 0:
            return self.answer(*refusal(403, "quotaExceeded"))
        step = site.script.pop(0) if site.script and resource.startswith("comment") else None
        step = step() if callable(step) else step
        if step == "stall":
            return site.closing.wait(5)
        if step == "empty":
            return self.answer(200, {"items": [], "nextPageToken": f"0{self.token}"})
        if not self.token.isdigit():
            return self.answer(*refusal(400, "invalidPageToken"))
        status, body = step or getattr(self, resource)()
        return self.answer(status, site.spoil(resource, body))

    def answer(self, status, body):
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    @property
    def token(self):
        return self.asked.get("pageToken", "0")

    def page(self, items, largest):
        """A token counts from the end, so that new items at the start do not move it."""
        size, start = int(self.asked.get("maxResults", 5)), int(self.token)
        if size > largest:
            return refusal(400, "invalidParameter")
        left = items[-start:] if start else items
        more = {"nextPageToken": str(len(left) - size)} if len(left) > size else {}
        return 200, {"items": left[:size]} | more

    def resource(self, comment):
        plain = self.asked.get("textFormat") == "plainText"
        snippet = {
            "textDisplay": comment["text"] if plain else html.escape(comment["text"]),
            "authorDisplayName": "@penonton",
            "authorChannelId": {"value": "UC" + "p" * 22},
            "likeCount": 2,
            "publishedAt": "2026-03-01T12:00:00Z",
        }
        if parent := comment["id"].rpartition(".")[0]:
            snippet["parentId"] = parent
        return {"kind": "youtube#comment", "id": comment["id"], "snippet": snippet}

    def by_ids(self, known):
        ids = self.asked["id"].split(",")
        assert len(ids) <= 50 and "maxResults" not in self.asked
        return [key for key in ids if key in known]

    def videos(self):
        items = [
            {
                "id": video,
                "snippet": {"title": f"Tajuk {video}", "channelTitle": "Saluran"},
                "statistics": {"commentCount": str(len(self.server.comments(video)))}
                if video not in self.server.refused
                else {},
            }
            for video in self.by_ids(self.server.videos)
        ]
        return 200, {"items": items}

    def commentThreads(self):
        video = self.asked["videoId"]
        if video in self.server.refused:
            return refusal(*self.server.refused[video])
        threads = [
            {
                "id": thread["id"],
                "snippet": {
                    "videoId": video,
                    "topLevelComment": self.resource(thread),
                    "totalReplyCount": len(thread["replies"]),
                },
            }
            | ({"replies": {"comments": few}} if (few := self.replies(thread)[:5]) else {})
            for thread in reversed(self.server.videos[video])
        ]
        return self.page(threads, 100)

    def replies(self, thread):
        return [*map(self.resource, thread["replies"])]

    def comments(self):
        known = self.server.comments()
        if "id" in self.asked:
            if self.server.missing and {*self.asked["id"].split(",")} - known.keys():
                return refusal(*self.server.missing)
            return 200, {"items": [self.resource(known[key]) for key in self.by_ids(known)]}
        return self.page(self.replies(known[self.asked["parentId"]]), 100)

    def channels(self):
        named = {self.asked.get(key) for key in ("id", "forHandle", "forUsername")}
        details = {"relatedPlaylists": {"uploads": "UU"}}
        channel = {"items": [{"id": CHANNEL, "contentDetails": details}]}
        return 200, {"kind": "youtube#channelListResponse"} | (
            channel if named & {CHANNEL, "saluran"} else {}
        )

    def playlistItems(self):
        return self.page(
            [{"contentDetails": {"videoId": video}} for video in self.server.videos], 50
        )

    def search(self):
        assert self.asked["type"] == "video"
        if "search" in self.server.refused:
            return refusal(*self.server.refused["search"])
        matching = [video for video in self.server.videos if self.asked["q"] in video]
        return self.page([{"id": {"videoId": video}} for video in matching], 50)


@pytest.fixture(autouse=True)
def youtube(monkeypatch):
    """The server, with Saring pointed at it. Pauses are not waited."""
    with FakeYouTube() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("SARING_YOUTUBE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("YOUTUBE_API_KEY", KEY)
        monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=lambda seconds: None))
        yield server
        server.closing.set()
        server.shutdown()
