"""The researcher's page among 1,000 posts and among 100,000, with the same round. About a minute.

SARING_DATA=... python benchmarks/page_speed.py
"""

import csv
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from common import fill_page, markdown, save, texts_of, write_posts
from openpyxl import load_workbook

from saring import annotate, collect
from saring.core import Project, init_project
from saring.core.serving import LOOPBACK, mounted
from saring.dashboard.server import create_app
from saring.dashboard.site import Dashboard
from saring.dashboard.trust import Secrets

SIZES, LABELLED, REPEATS = (1_000, 100_000), 300, 7
SCREENS = {
    "Home": "home",
    "Posts": "posts",
    "Posts with a word": "posts?q=bodoh",
    "Kept posts": "posts?status=kept",
    "Posts of a month": "posts?month=2025-03",
    "Posts with a label": "posts?label=hate",
    "Add posts": "add",
    "Guideline": "guideline",
    "Rounds": "rounds",
    "A round": "round?name=first",
}


def project_of(folder: Path, size: int, tweets: list[str]) -> Project:
    """Its posts are dated and filtered, and three people have labelled some at random."""
    rng = Random(0)
    write_posts(file := folder / f"{size}.csv", size, tweets, copies=0.1)
    with file.open(encoding="utf-8", newline="") as lines:
        header, *rows = csv.reader(lines)
    dated = ([*row, f"2025-{rng.randint(1, 12):02}-15"] for row in rows)
    with file.open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([[*header, "created_at"], *dated])
    collect.import_posts(project := init_project(folder / str(size)), [file])
    collect.filter_posts(project)
    team = ["ali", "mei", "siva"]
    made = annotate.new_round(project, "first", size=LABELLED, annotators=team, push=True)
    for (path,) in made.places.values():
        book = load_workbook(path)
        for *_, label, _note in book["posts"].iter_rows(min_row=2):
            label.value = rng.choice(project.settings.labels)
        book.save(path)
    annotate.close_round(project, "first")
    return project


class Browser:
    """Asks for screens, with no network between it and the page."""

    def __init__(self, site: Dashboard) -> None:
        self.project, keys = site.project(), Secrets()
        self.dropped = collect.doubtful_rejects(self.project, reason="repeat", limit=1)[0].id
        app = create_app(site, keys)
        app.wsgi_app = mounted(app.wsgi_app)
        self.client, self.base = app.test_client(), f"http://{LOOPBACK}/{keys.path}/"
        self.client.get(f"http://{LOOPBACK}/{keys.link}")

    def seconds_to_show(self, route: str) -> float:
        started = time.perf_counter()
        assert self.client.get(self.base + route).status_code == 200
        return time.perf_counter() - started

    def first_and_repeat(self, route: str) -> tuple[float, float]:
        """After any write, as after an annotator's tap, the page has to count again."""
        for undo in (False, True):
            collect.restore_posts(self.project, self.dropped, undo=undo)
        return self.seconds_to_show(route), self.seconds_to_show(route)


def main() -> None:
    tweets, milliseconds = texts_of("raw/mixed-tweets.csv"), {}
    with TemporaryDirectory() as folder, ExitStack() as sites:
        projects = [project_of(Path(folder), size, tweets) for size in SIZES]
        small, large = (Browser(sites.enter_context(Dashboard(each.root))) for each in projects)
        for name, route in SCREENS.items():
            runs = [
                (*small.first_and_repeat(route), *large.first_and_repeat(route))
                for _ in range(REPEATS)
            ]
            times = [round(1000 * median(column), 1) for column in zip(*runs, strict=True)]
            milliseconds[name] = {"first": times[::2], "repeat": times[1::2]}
    save("page_speed", {"posts": SIZES, "labelled": LABELLED, "milliseconds": milliseconds})
    header = ["Milliseconds", "First view: 1,000 posts", "100,000", "Ratio"]
    header += ["Repeat view: 1,000 posts", "100,000", "Ratio"]
    rows = [
        [name, *_compared(*views["first"]), *_compared(*views["repeat"])]
        for name, views in milliseconds.items()
    ]
    fill_page("page", markdown(header, rows))


def _compared(small: float, large: float) -> list[str]:
    return [f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}"]


if __name__ == "__main__":
    main()
