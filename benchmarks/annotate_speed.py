"""Pushing against one request a post, agreement at two sizes, and Dawid-Skene. Five minutes."""

import json
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from common import data_file, save, texts_of
from doccano_client import DoccanoClient

from saring import annotate, collect
from saring.core import init_project

TEAM = ["a", "b", "c"]
POSTS = 500


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def one_request_a_post(client: DoccanoClient, texts: list[str]) -> None:
    """The peer is spared making accounts, labels and members, and checking what arrived."""
    for name in TEAM:
        project = client.create_project(name, "DocumentClassification", "peer")
        for text in texts:
            client.create_example(project.id, text)


def push(folder: Path) -> dict[str, float]:
    os.environ["SARING_HOME"] = str(folder / "home")
    project = init_project(folder / "project")
    collect.import_posts(project, [data_file("raw/mixed-tweets.csv")])
    collect.filter_posts(project)
    texts = texts_of("raw/mixed-tweets.csv")[:POSTS]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    server = annotate.start_server(port=port)
    try:
        client = DoccanoClient(server.url)
        client.login("admin", json.loads(server.accounts.read_text(encoding="utf-8"))["admin"])
        ours, peers = [], []
        for name in ("r1", "r2", "r3"):
            annotate.new_round(project, name, size=POSTS, annotators=TEAM, via="doccano")
            ours.append(seconds(annotate.push_round, project, name))
            peers.append(seconds(one_request_a_post, client, texts))
    finally:
        annotate.stop_server()
    return compared("push_seconds", ours, "one_request_a_post_seconds", peers)


def agreement() -> dict[str, float]:
    rng = Random(0)
    small, large = (
        [
            (str(item), name, rng.choice("xxyz"))
            for item in range(items)
            for name in rng.sample("abcde", rng.randint(2, 5))
        ]
        for items in (10_000, 100_000)
    )
    annotate.measure_agreement(small)  # Imports are not timed.
    times = [
        [seconds(annotate.measure_agreement, votes) for votes in (small, large)] for _ in range(5)
    ]
    on_small, on_large = map(list, zip(*times, strict=True))
    return compared("seconds_for_10000", on_small, "seconds_for_100000", on_large)


def compared(first: str, some: list[float], second: str, others: list[float]) -> dict[str, float]:
    base, other = median(some), median(others)
    return {first: round(base, 3), second: round(other, 3), "ratio": round(other / base, 1)}


def crowds() -> dict[str, dict[str, float]]:
    """Accuracy on crowds with known answers. An item without a majority counts as half right."""
    figures = {}
    for name in ("rte", "bluebird"):
        votes = annotate.read_vote_file(data_file(f"votes/{name}-long.csv")).votes
        lines = data_file(f"votes/{name}-truth.csv").read_text(encoding="utf-8").split()[1:]
        truth = dict(line.split(",") for line in lines)
        figures[name] = {}
        for method in ("majority", "dawid-skene"):
            labels = annotate.aggregate(votes, method).labels
            right = [
                labels[item] == label if labels[item] else 0.5 for item, label in truth.items()
            ]
            figures[name][method] = round(sum(right) / len(right), 3)
    return figures


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        pushed = push(Path(scratch))
    figures = {"doccano": pushed, "agreement": agreement(), "accuracy": crowds()}
    save("annotate_speed", figures, "doccano-client", "numpy")
