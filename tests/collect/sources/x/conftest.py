"""A stand-in for X on the loopback address, which the real tweepy talks to."""

import json
import re
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from saring.collect.sources.x import connection
from saring.core import retries

TOKEN = "a-token-for-tests"
LIMITS = {"recent": (512, 100), "all": (1024, 500)}


class FakeX(ThreadingHTTPServer):
    """`script` holds what to do with the next requests for posts; None is to answer properly.

    An entry is (status, body) or (status, body, headers), "stall", "cut", "empty", or for the
    stream a list of lines to send before closing.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.posts, self.script, self.requests, self.sold, self.pauses = [], [], [], [], []
        self.rules, self.rules_added, self.refuse_rules = {}, [], False
        self.closing = threading.Event()

    def publish(self, text, count=1, age=timedelta(hours=1), **fields):
        for _ in range(count):
            moment = datetime.now(UTC) - age
            milliseconds = int(moment.timestamp() * 1000) - 1_288_834_974_657
            post = {
                "id": str((milliseconds << 22) + len(self.posts)),
                "text": f"{text} {len(self.posts)}",
                "created_at": moment.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
                "author_id": "77",
            }
            self.posts.append(post | fields)
        return self.posts[-1]

    def matching(self, query, start_time="", end_time="9", since_id="0", **_):
        terms = {term.strip('"') for term in re.match(r"\((.*?)\)", query)[1].split(" OR ")}
        posts = [
            post
            for post in self.posts
            if terms & set(post["text"].split())
            and start_time <= post["created_at"] < end_time
            and int(post["id"]) > int(since_id)
        ]
        return sorted(posts, key=lambda post: -int(post["id"]))

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body, headers=None, missing=0):
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data) + missing} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        self.close_connection = bool(missing)

    def do_GET(self):
        x, url = self.server, urlsplit(self.path)
        route, asked = url.path.removeprefix("/2/tweets/"), dict(parse_qsl(url.query))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401, {"title": "Unauthorized", "detail": "Unauthorized"})
        if route == "search/stream/rules":
            listed = {"data": list(x.rules.values())} if x.rules else {}
            return self.answer(200, listed | {"meta": {"result_count": len(x.rules)}})
        x.requests.append(asked | {"route": route})
        step = x.script.pop(0) if x.script else None
        step = step() if callable(step) else step
        if isinstance(step, tuple):
            return self.answer(*step)
        if step == "stall":
            return x.closing.wait(5)
        if step == "cut":
            return self.answer(200, '{"data": [{"id": "1', missing=100)
        if route == "search/stream":
            return self.stream(step)
        if route == "/2/tweets":
            return self.look_up(asked["ids"].split(","))
        kind, reach = route.split("/")
        characters, largest = LIMITS[reach]
        if (
            len(asked["query"]) > characters
            or not 10 <= int(asked.get("max_results", 10)) <= largest
        ):
            return self.answer(400, {"type": "https://api.x.com/2/problems/invalid-request"})
        return self.count(asked, reach) if kind == "counts" else self.search(asked, step)

    def search(self, asked, step):
        before = int(asked.get("next_token", 2**63))
        if step == "empty":
            return self.answer(200, {"meta": {"result_count": 0, "next_token": f"0{before}"}})
        left = [post for post in self.server.matching(**asked) if int(post["id"]) < before]
        page = left[: int(asked["max_results"])]
        self.server.sold += [post["id"] for post in page]
        meta = {"result_count": len(page)} | ({"newest_id": page[0]["id"]} if page else {})
        if len(left) > len(page):
            meta["next_token"] = page[-1]["id"]
        return self.answer(200, ({"data": page} if page else {}) | {"meta": meta})

    def look_up(self, ids):
        assert len(ids) <= 100
        posts = [post for post in self.server.posts if post["id"] in ids]
        self.server.sold += [post["id"] for post in posts]
        gone = set(ids) - {post["id"] for post in posts}
        errors = [{"resource_id": post, "title": "Not Found Error"} for post in gone]
        parts = {"data": posts, "errors": errors}
        return self.answer(200, {name: part for name, part in parts.items() if part})

    def count(self, asked, reach):
        total = len(self.server.matching(**asked))
        if reach == "recent":
            return self.answer(200, {"data": [{"tweet_count": total}], "meta": {}})
        if "next_token" in asked:
            return self.answer(200, {"data": [{"post_count": total - total // 2}], "meta": {}})
        return self.answer(200, {"data": [{"post_count": total // 2}], "meta": {"next_token": "2"}})

    def stream(self, lines):
        if not self.server.rules:
            return self.answer(409, {"title": "RuleConfigurationIssue"})
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.close_connection = True
        for line in self.live() if lines is None else lines:
            if line == "stall":
                return self.server.closing.wait(5)
            data = (line if isinstance(line, str) else json.dumps(line) + "\r\n").encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        return self.wfile.write(b"0\r\n\r\n")

    def live(self):
        server = self.server
        for post in server.posts:
            rules = [
                rule
                for rule in list(server.rules.values())
                if post in server.matching(rule["value"])
            ]
            if rules:
                yield {"data": post, "matching_rules": [{"id": rule["id"]} for rule in rules]}
        while not server.closing.wait(0.01):
            yield "\r\n"

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        for rule_id in body.get("delete", {}).get("ids", []):
            del server.rules[rule_id]
        for rule in body.get("add", []):
            held = [held_rule["value"] for held_rule in server.rules.values()]
            if server.refuse_rules or rule["value"] in held or len(rule["value"]) > 1024:
                return self.answer(200, {"errors": [{"title": "Invalid Rule"}], "meta": {}})
            server.rules_added.append(rule["value"])
            server.rules[str(len(server.rules_added))] = rule | {"id": str(len(server.rules_added))}
        if "add" in body:
            return self.answer(201, {"data": list(server.rules.values())[-len(body["add"]) :]})
        return self.answer(200, {"meta": {}})


@pytest.fixture(autouse=True)
def x(monkeypatch):
    """The server, with Saring pointed at it. Pauses are noted in `x.pauses`, and not waited."""
    with FakeX() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("SARING_X_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)
        clock = SimpleNamespace(time=time.time, sleep=server.pauses.append)
        monkeypatch.setattr(connection, "time", clock)
        monkeypatch.setattr(retries, "time", clock)
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 0.5)
