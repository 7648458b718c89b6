"""Take the README's picture of the researcher's page, from invented posts and simulated votes.

python scripts/screenshot_page.py
"""

import os
import shutil
from pathlib import Path
from queue import Queue
from random import Random
from tempfile import TemporaryDirectory
from threading import Thread

from playwright.sync_api import sync_playwright

from saring import annotate, collect, dashboard
from saring.core import Project, init_project
from saring.core.tables import write_table
from saring.workflow.demo import _invent, _simulate

PICTURE = Path(__file__).parents[1] / "docs" / "page.png"
ERROR_RATES = [0.16, 0.11, 0.07, 0.05]


def campaign(folder: Path) -> Project:
    """Four rounds, in each of which the simulated annotators err less."""
    truth = _invent(rng := Random(0))
    write_table(
        folder / "posts.csv", ["text"], ({"text": text} for text in [*truth, *[*truth][:30]])
    )
    project = init_project(folder / "invented-corpus")
    collect.import_posts(project, [folder / "posts.csv"])
    collect.filter_posts(project)
    team = ["ali", "mei", "siva"]
    for number, error_rate in enumerate(ERROR_RATES, start=1):
        made = annotate.new_round(project, f"round-{number}", size=80, annotators=team, push=True)
        for (workbook,) in made.places.values():
            _simulate(Path(workbook), truth, error_rate, rng)
        annotate.close_round(project, made.round)
    return project


def take_picture(project: Project) -> None:
    ready = Queue[str]()
    Thread(
        target=dashboard.serve, args=[project.root], kwargs={"ready": ready.put}, daemon=True
    ).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 860}, device_scale_factor=1.5)
        page.goto(ready.get(timeout=60))
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["SARING_HOME"] = folder
        take_picture(campaign(Path(folder)))
