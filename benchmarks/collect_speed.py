"""Importing and filtering, as whole processes, against langdetect alone; and at scale.

python benchmarks/collect_speed.py peer     # about five minutes
python benchmarks/collect_speed.py scale    # about four minutes; not on Windows
"""

import csv
import os
import sys
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

TWEETS = "raw/mixed-tweets.csv"
ROUNDS = 6


def import_and_filter(file: Path, posts: int) -> tuple[float, float]:
    from common import run_python

    from saring.collect import funnel
    from saring.core import init_project

    with TemporaryDirectory() as folder:
        project = init_project(folder)
        steps = [
            run_python("-m", "saring.cli", "-C", folder, "collect", *step)
            for step in (["import", file], ["filter"])
        ]
        counts = funnel(project)
        assert counts.kept + sum(counts.dropped.values()) == posts
    return sum(step.seconds for step in steps), max(step.peak_mb for step in steps)


def detect(text: str) -> None:
    import langdetect

    with suppress(langdetect.LangDetectException):
        langdetect.detect(text)


def langdetect_alone(file: str, part: str, processes: str) -> None:
    with Path(file).open(encoding="utf-8", newline="") as lines:
        texts = [row["text"] for row in csv.DictReader(lines)][int(part) :: ROUNDS]
    if processes == "1":
        list(map(detect, texts))
    else:
        with get_context("spawn").Pool(int(processes)) as pool:
            pool.map(detect, texts, 100)


def peer() -> None:
    """Each round, Saring does the whole file and langdetect the next sixth of it."""
    from common import data_file, run_python, save, texts_of

    posts, file, cores = len(texts_of(TWEETS)), data_file(TWEETS), str(os.cpu_count())
    rates: dict[str, list[float]] = {"saring": [], "langdetect": [], "langdetect_every_core": []}
    for part in range(ROUNDS):
        share = len(range(part, posts, ROUNDS))
        for name, processes in (("langdetect", "1"), ("langdetect_every_core", cores)):
            rates["saring"].append(posts / import_and_filter(file, posts)[0])
            rates[name].append(
                share / run_python(__file__, "langdetect", file, str(part), processes).seconds
            )
    medians = {name: median(measured) for name, measured in rates.items()}
    figures = {
        "posts": posts,
        "posts_a_second": {
            name: {
                "median": round(medians[name]),
                "low": round(min(measured)),
                "high": round(max(measured)),
            }
            for name, measured in rates.items()
        },
        "times_langdetect": round(medians["saring"] / medians["langdetect"], 1),
        "times_langdetect_every_core": round(
            medians["saring"] / medians["langdetect_every_core"], 1
        ),
    }
    save("collect_speed", figures, "langdetect")


def scale() -> None:
    from common import save, texts_of, write_posts

    small, large = 100_000, 1_000_000
    runs: dict[int, list[tuple[float, float]]] = {small: [], large: []}
    with TemporaryDirectory() as folder:
        for count in runs:
            write_posts(Path(folder, f"{count}.csv"), count, texts_of(TWEETS), copies=0.1)
        for count in (small, large, small) * 3:
            runs[count].append(import_and_filter(Path(folder, f"{count}.csv"), count))
    seconds = {count: median(took for took, _ in measured) for count, measured in runs.items()}
    figures = {
        str(count): {
            "median_seconds": round(seconds[count], 1),
            "seconds": [round(took, 1) for took, _ in measured],
            "peak_mb": round(max(peak for _, peak in measured)),
        }
        for count, measured in runs.items()
    }
    save("collect_scale", figures | {"time_ratio": round(seconds[large] / seconds[small], 1)})


if __name__ == "__main__":
    # Saring is imported inside the functions, so that langdetect's processes do not pay for it.
    {"peer": peer, "scale": scale, "langdetect": langdetect_alone}[sys.argv[1]](*sys.argv[2:])
