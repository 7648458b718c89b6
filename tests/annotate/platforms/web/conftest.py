import json
import secrets
import subprocess
import sys
import time

import pytest

from saring import annotate
from saring.annotate.platforms.web.server import create_app
from saring.core import open_project
from saring.core.serving import mounted


class Phone:
    """Makes the requests that the page makes."""

    def __init__(self, client, link):
        self.client, self.headers = client, {"Authorization": f"Bearer {link.split('#')[1]}"}

    def get(self, route="work"):
        return self.client.get(f"/{route}", headers=self.headers)

    def post(self, submissions):
        return self.client.post("/answers", json=submissions, headers=self.headers)

    @property
    def state(self):
        return self.get().json

    @property
    def open(self):
        return [post for post in self.state["posts"] if not post["answers"]]

    def send(self, post, answers, after=None, **more):
        """It is given now, or so many minutes `after`."""
        if after is not None:
            more["at"] = time.time() + 60 * after
        answers = {"label": [answers]} if isinstance(answers, str) else answers
        submission = {"id": secrets.token_hex(8), "key": post["key"], "seconds": 5, **more}
        return self.post([{**submission, "answers": answers}]).json["receipts"][0]

    def label(self, says, most=None, **more):
        receipts = [self.send(post, says(post["text"]), **more) for post in self.open[:most]]
        assert {*receipts} == {"saved"}


@pytest.fixture
def phone(stocked):
    """phone(link) opens a link of the stocked project, with no server between."""
    app = create_app(stocked)
    app.wsgi_app = mounted(app.wsgi_app)
    return lambda link: Phone(app.test_client(), link)


@pytest.fixture
def team(stocked, phone):
    """team(name, ...) makes a round on the page, and gives each person's phone."""

    def make(name="r", size=6, **options):
        project = open_project(stocked.root)
        annotate.new_round(project, name, size=size, via="web", **options)
        return {
            person: phone(link)
            for person, link in annotate.round_links(project, name).links.items()
        }

    return make


@pytest.fixture
def asking(stocked):
    when = {"label": ["hate"]}
    annotate.add_question(stocked, "target", "multi", options=["race", "faith"], when=when)
    annotate.add_question(open_project(stocked.root), "words", "spans", when=when)
    return open_project(stocked.root)


@pytest.fixture
def golden(stocked, write_csv):
    rows = [(f"p{number}", "hate", f"sebab {number}") for number in range(12)]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label", "explanation"], rows))
    return stocked


@pytest.fixture
def exported(tmp_path):
    def rows(project):
        annotate.export_votes(project, path := tmp_path / "votes.jsonl")
        return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    return rows


class Server:
    """`saring annotate serve` in a process of its own, which comes back on the same port."""

    def __init__(self, project, log):
        self.project, self.log, self.port = project, log, 0

    def start(self):
        command = [sys.executable, "-m", "saring.cli", "-C", self.project.root, "annotate", "serve"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port), "--json"], stdout=subprocess.PIPE, stderr=log
            )
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = int(self.url.rpartition(":")[2].strip("/"))

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def server(project, tmp_path):
    running = Server(project, tmp_path / "server.log")
    running.start()
    yield running
    running.kill()
