"""What the benchmarks share: the real data, what a process costs, and how results are kept."""

import argparse
import csv
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import psutil

from saring.cli.output import show_progress
from saring.core import progress
from saring.core.files import write_text
from saring.core.tables import TEXT, read_table

RESULTS = Path(__file__).with_name("results")
DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "results.md"
TRAINING_LIBRARIES = ("torch", "transformers", "scikit-learn")


def arguments(description: str | None) -> tuple[Path, Callable[[str], bool], int]:
    """The work folder, whether a part is asked for, and the number of processes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    progress.display.set(show_progress)
    return (
        given.work,
        lambda key: any(fnmatch(key, pattern) for pattern in given.patterns),
        given.jobs,
    )


def data_file(name: str) -> Path:
    if not os.environ.get("SARING_DATA"):
        raise SystemExit("Set SARING_DATA to the folder of real data.")
    return Path(os.environ["SARING_DATA"]) / name


def texts_of(name: str, column: str | None = None, *, header: bool = True) -> list[str]:
    role = TEXT.named(column)
    table = read_table(data_file(name), role, columns=None if header else ["text", "label"])
    column = table.column(role)
    return [row.cells[column] for row in table.rows]


def write_posts(file: Path, count: int, tweets: list[str], copies: float) -> None:
    """Halves of real tweets joined anew: a third with an unseen word, and some near copies."""
    rng = Random(0)
    recent = tweets[:1000]
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["id", "text"])
        for post_id in rng.sample(range(10**18, 2 * 10**18), count):
            first, second = (rng.choice(tweets).split() for _ in range(2))
            words = first[: len(first) // 2 + 1] + second[len(second) // 2 :]
            if rng.random() < 1 / 3:
                words.append("".join(rng.choices("aaeiubdghjklmnprst", k=8)))
            text = f"{rng.choice(recent)} lah" if rng.random() < copies else " ".join(words)
            recent[rng.randrange(len(recent))] = text
            writer.writerow([post_id, text])


class Cost(NamedTuple):
    """The time and memory that a process took."""

    seconds: float
    cpu_seconds: float
    peak_mb: int


def run_python(*arguments: str | Path) -> Cost:
    """What a Python process costs. Windows tells only the seconds."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    cpu = peak = 0
    if hasattr(os, "wait4"):
        _, process.returncode, usage = os.wait4(process.pid, 0)
        cpu = usage.ru_utime + usage.ru_stime
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if process.wait():
        raise SystemExit(f"{arguments} failed")
    return Cost(round(time.perf_counter() - started, 2), round(cpu, 2), round(peak / 1e6))


def peak_gigabytes() -> float:
    """The most memory that this process has held. For one run's figure, start it alone."""
    if sys.platform == "win32":
        return round(psutil.Process().memory_info().peak_wset / 1e9, 2)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, 2)


def save(name: str, figures: dict[str, Any], *libraries: str, part: str | None = None) -> None:
    """Keep figures with their machine. A result that takes hours is saved `part` by part."""
    result = figures | {
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "versions": {"python": platform.python_version()}
        | {library: version(library) for library in libraries},
    }
    print(json.dumps(result, indent=2))
    whole = saved(name) | {part: result} if part else result
    write_text(RESULTS / f"{name}.json", json.dumps(whole, indent=2) + "\n")


def saved(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = (header, ["---"] * len(header), *([*row, *[""] * len(header)] for row in rows))
    return "\n".join(f"| {' | '.join(map(str, row[: len(header)]))} |" for row in cells)


def fill_page(mark: str, table: str) -> None:
    """Put `table` on the results page, between <!-- mark --> and <!-- end -->."""
    text = PAGE.read_text(encoding="utf-8")
    slot = rf"(?s)(?<=<!-- {mark} -->\n).*?(?=<!-- end -->)"
    text, filled = re.subn(slot, lambda _: f"\n{table}\n\n", text, count=1)
    if not filled:
        raise SystemExit(f"{PAGE} has no <!-- {mark} --> to fill.")
    write_text(PAGE, text)
