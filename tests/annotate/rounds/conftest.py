import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from saring import annotate, collect
from saring.annotate.platforms.llm import endpoint


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.keys.append(self.headers["Authorization"])
            server.headers = self.headers
        post = json.loads(body["messages"][-1]["content"])["post"]
        reply = server.answer(post, body) if self.path == server.route else (404, "")
        if reply is None:
            return
        if isinstance(reply, str):
            reply = {"message": {"content": reply}, "finish_reason": "stop"}
        if isinstance(reply, dict):
            usage = {"usage": {"prompt_tokens": server.count(body)}} if server.count else {}
            reply = 200, json.dumps({"model": "tiny-v2", "choices": [reply]} | usage)
        status, text, *headers = reply
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    """answer(post, body) gives a reply's text, a choice, (status, text, headers...), or None.

    count(body), if set, gives the tokens that were read.
    """

    route, count = "/v1/chat/completions", None

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.requests, self.keys, self.lock = answer, [], [], threading.Lock()

    @property
    def posts(self):
        return [json.loads(request["messages"][-1]["content"])["post"] for request in self.requests]

    def handle_error(self, *_):
        """A client that has gone."""


@pytest.fixture
def server(truth, monkeypatch):
    monkeypatch.setattr(endpoint, "RETRY_SECONDS", (0, 0))
    monkeypatch.delenv(endpoint.KEY, raising=False)
    with ChatServer(lambda post, _: json.dumps({"label": truth(post)})) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def ask(saring, server, project):
    def run(round_name, *options, name="tiny"):
        usual = {"--name": name, "--url": server.url, "--model": "tiny-1"}
        model = [word for pair in usual.items() if pair[0] not in options for word in pair]
        return saring("-C", project.root, "annotate", "model", round_name, *model, *options)

    return run


@pytest.fixture
def texts(invent):
    return {f"p{number}": text for number, text in enumerate(invent(300))}


@pytest.fixture
def voted(project, texts, write_csv, truth):
    """300 posts. Three people have labelled the first 90, and siva errs on every tenth."""
    collect.import_posts(project, [write_csv("posts.csv", ["id", "text"], texts.items())])
    collect.filter_posts(project)
    other = {"hate": "non-hate", "non-hate": "hate"}
    labels = {post: truth(texts[post]) for post in [*texts][:90]}
    rows = [(post, y, y, other[y] if post.endswith("0") else y) for post, y in labels.items()]
    annotate.import_votes(
        project, write_csv("people.csv", ["id", "ali", "mei", "siva"], rows), "round-1"
    )
    annotate.close_round(project, "round-1")
    return project.with_setting("annotation.annotators", ["ali", "mei", "siva"])
