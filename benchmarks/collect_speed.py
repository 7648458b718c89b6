"""Importing and filtering, as whole processes, against langdetect alone; and at scale.

python benchmarks/collect_speed.py peer     # about five minutes
python benchmarks/collect_speed.py scale    # about four minutes; not on Windows
"""

import csv
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

TWEETS = "raw/mixed-tweets.csv"
ROUNDS = 6


def run(*arguments: str | Path) -> tuple[float, float]:
    """The seconds that a Python process takes, and its peak memory in MB where that is known."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    peak = 0.0
    if hasattr(os, "wait4"):
        _, process.returncode, usage = os.wait4(process.pid, 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    if process.wait():
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, peak


def import_and_filter(file: Path, posts: int) -> tuple[float, float]:
    from saring.collect import funnel
    from saring.core import init_project

    with TemporaryDirectory() as folder:
        project = init_project(folder)
        steps = [
            run("-m", "saring.cli", "-C", folder, "collect", *step)
            for step in (["import", file], ["filter"])
        ]
        counts = funnel(project)
        assert counts.kept + sum(counts.dropped.values()) == posts
    return sum(seconds for seconds, _ in steps), max(peak for _, peak in steps)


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
    from common import data_file, save, texts_of

    posts, file, cores = len(texts_of(TWEETS)), data_file(TWEETS), str(os.cpu_count())
    rates: dict[str, list[float]] = {"saring": [], "langdetect": [], "langdetect_every_core": []}
    for part in range(ROUNDS):
        share = len(range(part, posts, ROUNDS))
        for name, processes in (("langdetect", "1"), ("langdetect_every_core", cores)):
            rates["saring"].append(posts / import_and_filter(file, posts)[0])
            rates[name].append(share / run(__file__, "langdetect", file, str(part), processes)[0])
    medians = {name: median(found) for name, found in rates.items()}
    figures = {
        "posts": posts,
        "posts_a_second": {
            name: {
                "median": round(medians[name]),
                "low": round(min(found)),
                "high": round(max(found)),
            }
            for name, found in rates.items()
        },
        "times_langdetect": round(medians["saring"] / medians["langdetect"], 1),
        "times_langdetect_every_core": round(
            medians["saring"] / medians["langdetect_every_core"], 1
        ),
    }
    save("collect_speed", figures, "langdetect")


def write_posts(file: Path, count: int, tweets: list[str]) -> None:
    """Halves of real tweets joined anew, a third with an unseen word, and one in ten a copy."""
    chance = random.Random(0)
    recent = tweets[:1000]
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["id", "text"])
        for post_id in chance.sample(range(10**18, 2 * 10**18), count):
            one, other = (chance.choice(tweets).split() for _ in range(2))
            words = one[: len(one) // 2 + 1] + other[len(other) // 2 :]
            if chance.random() < 1 / 3:
                words.append("".join(chance.choices("aaeiubdghjklmnprst", k=8)))
            text = f"{chance.choice(recent)} lah" if chance.random() < 0.1 else " ".join(words)
            recent[chance.randrange(len(recent))] = text
            writer.writerow([post_id, text])


def scale() -> None:
    from common import save, texts_of

    small, large = 100_000, 1_000_000
    runs: dict[int, list[tuple[float, float]]] = {small: [], large: []}
    with TemporaryDirectory() as folder:
        for count in runs:
            write_posts(Path(folder, f"{count}.csv"), count, texts_of(TWEETS))
        for count in (small, large, small) * 3:
            runs[count].append(import_and_filter(Path(folder, f"{count}.csv"), count))
    seconds = {count: median(one for one, _ in found) for count, found in runs.items()}
    figures = {
        str(count): {
            "median_seconds": round(seconds[count], 1),
            "seconds": [round(one, 1) for one, _ in found],
            "peak_mb": round(max(peak for _, peak in found)),
        }
        for count, found in runs.items()
    }
    save("collect_scale", figures | {"time_ratio": round(seconds[large] / seconds[small], 1)})


if __name__ == "__main__":
    # Saring is imported inside the functions, so that langdetect's processes do not pay for it.
    {"peer": peer, "scale": scale, "langdetect": langdetect_alone}[sys.argv[1]](*sys.argv[2:])
