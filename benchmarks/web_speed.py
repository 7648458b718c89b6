"""Fifty people at once on the web page, and an answer's cost in a large project. Ten minutes."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import requests
from common import fill_page, markdown, save, texts_of, write_posts

from saring import annotate, collect
from saring.core import Project, init_project

PEOPLE, EACH = 50, 100
SIZES, ANSWERS, ANSWERS_A_FETCH = (1_000, 100_000), 600, 40


class Server:
    def __init__(self, project: Project, port: int = 0) -> None:
        command = [sys.executable, "-m", "saring.cli", "-C", project.root, "annotate", "serve"]
        self.process = subprocess.Popen(
            [*command, "--port", str(port), "--json"], stdout=subprocess.PIPE
        )
        assert self.process.stdout
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = int(self.url.rpartition(":")[2].strip("/"))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Person:
    """Makes the page's requests, and repeats one until it is answered."""

    def __init__(self, link: str) -> None:
        self.url, token = link.split("#")
        self.session, self.retries = requests.Session(), 0
        self.session.headers["Authorization"] = f"Bearer {token}"
        self.session.trust_env = False

    def ask(self, route: str, body: object = None) -> dict:
        for _ in range(300):
            try:
                method = "POST" if body else "GET"
                response = self.session.request(method, self.url + route, json=body, timeout=20)
                response.raise_for_status()
                return response.json()
            except requests.RequestException:
                self.retries += 1
                time.sleep(1)
        raise SystemExit("The server does not answer.")

    def open_keys(self) -> list[str]:
        return [post["key"] for post in self.ask("work")["posts"] if not post["answers"]]

    def answer(self, key: str) -> str:
        label = secrets.choice(["hate", "non-hate"])
        submission = {"id": secrets.token_hex(8), "key": key, "answers": {"label": [label]}}
        if self.ask("answers", [submission | {"seconds": 1}])["receipts"] != ["saved"]:
            raise SystemExit("An answer was refused.")
        return label


def with_round(folder: Path, posts: int, people: int, votes: int) -> Project:
    settings = {"annotation.votes_per_post": votes, "annotation.daily_cap": 10**6}
    project = init_project(folder).with_settings({"filters.language": "off", **settings})
    # Some are dropped as repeats.
    write_posts(folder / "posts.csv", posts * 11 // 10, texts_of("raw/mixed-tweets.csv"), 0)
    collect.import_posts(project, [folder / "posts.csv"])
    collect.filter_posts(project)
    team = [f"person-{number}" for number in range(people)]
    if annotate.new_round(project, "r", size=posts, annotators=team, via="web").posts != posts:
        raise SystemExit("Too many posts were dropped.")
    return project


def crowd(folder: Path) -> dict[str, float]:
    project = with_round(folder / "crowd", EACH * PEOPLE // 5, PEOPLE, 5)
    server, acknowledged = Server(project), dict[str, str]()

    def work(person: Person) -> None:
        for key in person.open_keys():
            acknowledged[key] = person.answer(key)

    try:
        people = [*map(Person, annotate.round_links(project, "r").links.values())]
        started = time.perf_counter()
        with ThreadPoolExecutor(PEOPLE) as pool:
            working = [pool.submit(work, person) for person in people]
            while len(acknowledged) < PEOPLE * EACH / 2 and not any(
                future.done() for future in working
            ):
                time.sleep(0.05)
            rate = len(acknowledged) / (time.perf_counter() - started)
            server.kill()
            server = Server(project, server.port)
            for future in working:
                future.result()
    finally:
        server.kill()
    with project.read() as db:
        votes = [
            *map(tuple, db.execute("SELECT key, answer FROM votes JOIN tasks ON number = task"))
        ]
    stored = Counter(key for key, _ in votes)
    return {
        "acknowledged": len(acknowledged),
        "lost": len(acknowledged.items() - {*votes}),
        "doubled": sum(count > 1 for count in stored.values()),
        "retries": sum(person.retries for person in people),
        "answers_a_second": round(rate),
    }


def scale(folder: Path) -> dict[str, dict[str, float]]:
    projects = [with_round(folder / str(size), size, 3, 3) for size in SIZES]
    servers = [*map(Server, projects)]
    try:
        people = [
            Person(annotate.round_links(project, "r").links["person-0"]) for project in projects
        ]
        times = [{"answer": [], "fetch": []} for _ in people]

        def timed(side: int, what: str, step: Callable[..., Any], *arguments: str) -> Any:
            started = time.perf_counter()
            result = step(*arguments)
            times[side][what].append(1000 * (time.perf_counter() - started))
            return result

        for person in people:
            person.open_keys()  # Imports are not timed.
        for _ in range(ANSWERS // ANSWERS_A_FETCH):
            keys = [timed(side, "fetch", person.open_keys) for side, person in enumerate(people)]
            for at in range(ANSWERS_A_FETCH):
                for side, person in enumerate(people):
                    timed(side, "answer", person.answer, keys[side][at])
    finally:
        for server in servers:
            server.kill()
    measures = {
        "An answer, median": [median(side["answer"]) for side in times],
        "Asking for more posts, median": [median(side["fetch"]) for side in times],
        "An answer with its share of that, mean": [
            (sum(side["answer"]) + sum(side["fetch"])) / ANSWERS for side in times
        ],
    }
    return {
        name: {"small_ms": round(a, 1), "large_ms": round(b, 1), "ratio": round(b / a, 2)}
        for name, (a, b) in measures.items()
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["SARING_HOME"] = scratch
        together, sizes = crowd(Path(scratch)), scale(Path(scratch))
    save("web_speed", {"crowd": together, "scale": sizes}, "flask", "waitress")
    counts = ["People at once", "Answers", "Lost", "Doubled", "Requests resent", "Answers a second"]
    tables = (
        markdown(counts, [[PEOPLE, *(f"{count:,}" for count in together.values())]]),
        markdown(
            ["Milliseconds", *(f"{size:,} posts" for size in SIZES), "Ratio"],
            ([name, *row.values()] for name, row in sizes.items()),
        ),
    )
    fill_page("web", "\n\n".join(tables))
