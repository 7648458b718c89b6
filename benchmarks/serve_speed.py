"""The rate of `train serve` beside that of `train predict` on a file, and its memory in a flood.

    SARING_DATA=... python benchmarks/serve_speed.py WORK_FOLDER

The model is an n-gram student. The two alternate on the same posts, and loading is not timed.
One client sends batches of 100, one after another, and its own work counts against the service.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import requests
from common import save, texts_of, write_posts
from corpora import project_for

from saring import train
from saring.train.data.job import texts_in

POSTS, BATCH, REPEATS = 10_000, 100, 3
CLIENTS, FLOOD = 64, 640


def main(work: Path) -> None:
    project, file = project_for("hatem-strict", work), work / "serve-posts.csv"
    write_posts(file, POSTS, texts_of("raw/mixed-tweets.csv"), copies=0)
    if not (project.models / "student").exists():
        train.fit(project, "ngram", release="1.0.0", name="teacher", replace=True)
        train.distil(project, "teacher", file, name="student", settings={"student.max_posts": 2000})
    folder, texts = project.models / "student", texts_in([file])
    command = [
        sys.executable,
        "-m",
        "saring.cli",
        "train",
        "serve",
        folder,
        "--port",
        "0",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"] + "predict"
            figures = rates(folder, file, texts, url) | flood(
                texts, url, psutil.Process(server.pid)
            )
        finally:
            server.terminate()
    save("serve_speed", figures, "flask", "waitress")


def rates(folder: Path, file: Path, texts: list[str], url: str) -> dict[str, float]:
    seconds, session = Counter(), requests.Session()

    def served() -> None:
        for start in range(0, len(texts), BATCH):
            answer = session.post(url, json={"texts": texts[start : start + BATCH]})
            assert len(answer.json()["predictions"]) == BATCH

    runners = {
        "predict": lambda: train.predict(None, folder, file, output=file.with_suffix(".jsonl")),
        "loading": lambda: train.load_model(None, folder),
        "serve": served,
    }
    runners["loading"]().label(texts[:BATCH])
    for _ in range(REPEATS):
        file.with_suffix(".jsonl").unlink(missing_ok=True)
        for name, run in runners.items():
            started = time.perf_counter()
            run()
            seconds[name] += time.perf_counter() - started
    seconds["predict"] -= seconds.pop("loading")
    figures = {
        f"{name}_posts_a_second": round(REPEATS * POSTS / taken) for name, taken in seconds.items()
    }
    return figures | {"times_predict": round(seconds["predict"] / seconds["serve"], 2)}


def flood(texts: list[str], url: str, server: psutil.Process) -> dict[str, object]:
    body = json.dumps({"texts": texts[:1000]})

    def send(_: int) -> tuple[int, int]:
        return requests.post(url, body).status_code, server.memory_info().rss

    before = server.memory_info().rss
    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses, memory = zip(*clients.map(send, range(FLOOD)), strict=True)
    megabytes = {"before": round(before / 1e6), "most": round(max(memory) / 1e6)}
    return {"flood_statuses": Counter(statuses), "flood_megabytes": megabytes}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
