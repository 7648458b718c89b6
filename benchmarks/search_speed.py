"""`collect find` among 10,000 posts and among a million, for the same hits. About three minutes.

SARING_DATA=... python benchmarks/search_speed.py
"""

import csv
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import fill_page, markdown, run_python, save, texts_of, write_posts

from saring import collect, workflow
from saring.core import Project, init_project

SIZES, HITS, REPEATS = (10_000, 1_000_000), 200, 15
RARE = "cengkerik"
# The second word of the phrase is in a large share of all posts.
SEARCHES = {"A word": [RARE], "A phrase with a common word": [f"{RARE} sakit"]}


def project_of(folder: Path, size: int, tweets: list[str]) -> Project:
    """Its hits are spread evenly among its posts."""
    write_posts(file := folder / f"{size}.csv", size, tweets, copies=0.1)
    with file.open(encoding="utf-8", newline="") as lines:
        header, *rows = csv.reader(lines)
    for row in rows[:: size // HITS]:
        row[1] = f"{RARE} sakit {row[1]}"
    with file.open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([header, *rows])
    collect.import_posts(project := init_project(folder / str(size)), [file])
    return project


def seconds_to_find(project: Project, words: list[str]) -> float:
    started = time.perf_counter()
    assert workflow.find_posts(project, words).total == HITS
    return time.perf_counter() - started


def seconds_of_command(project: Project) -> float:
    return run_python("-m", "saring.cli", "-C", project.root, "collect", "find", RARE).seconds


def main() -> None:
    tweets = [text for text in texts_of("raw/mixed-tweets.csv") if RARE not in text.lower()]
    with TemporaryDirectory() as folder:
        projects = [project_of(Path(folder), size, tweets) for size in SIZES]
        first = [seconds_to_find(project, [RARE]) for project in projects]
        runs = {
            name: [[seconds_to_find(each, words) for each in projects] for _ in range(REPEATS)]
            for name, words in SEARCHES.items()
        }
        runs["The command, start-up included"] = [
            [*map(seconds_of_command, projects)] for _ in range(5)
        ]
    runs["The first search, which builds the index"] = [first]
    milliseconds = {
        name: [round(1000 * median(times), 1) for times in zip(*pairs, strict=True)]
        for name, pairs in runs.items()
    }
    save("search_speed", {"posts": SIZES, "hits": HITS, "milliseconds": milliseconds})
    rows = [
        [name, f"{small:,}", f"{large:,}", f"{large / small:.1f}"]
        for name, (small, large) in milliseconds.items()
    ]
    fill_page("search", markdown(["Milliseconds", "10,000 posts", "A million", "Ratio"], rows))


if __name__ == "__main__":
    main()
