"""Take the README's picture of the annotators' page, in light and in dark, from invented posts.

python scripts/screenshot_phone.py
"""

import os
import shutil
from io import BytesIO
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory
from threading import Thread

from PIL import Image
from playwright.sync_api import sync_playwright

from saring import annotate, collect
from saring.core import init_project
from saring.core.config import build
from saring.core.questions import Question
from saring.core.tables import write_table
from saring.guidelines import SCHEMES

PICTURE = Path(__file__).parents[1] / "docs" / "phone.png"
# The group is invented, as in the demo.
POST = "Dah lama aku perasan, puak kelabu ni semua pemalas. Tak payah ambil diorang kerja 😤"
TITLE = "Syarikat susah cari pekerja tahun ini, kata persatuan majikan"
GAP = 40


def link_to_a_round(folder: Path) -> str:
    questions = [
        build(Question, question, "The scheme") for question in SCHEMES["targets"].questions
    ]
    project = init_project(folder / "project", questions=questions)
    others = (f"Hantaran rekaan {number} {number**7:x} {number**11:o}" for number in range(2, 41))
    rows = ({"text": text, "title": TITLE} for text in (POST, *others))
    write_table(folder / "posts.csv", ["text", "title"], rows)
    collect.import_posts(project, [folder / "posts.csv"])
    collect.filter_posts(project := project.with_setting("filters.language", "off"))
    team = ["ali", "mei", "siva"]
    annotate.new_round(project, "round-1", size=40, annotators=team, via="web", seed=2)
    ready = Queue[str]()
    options = {"port": 0, "ready": ready.put}
    Thread(target=annotate.serve, args=[project], kwargs=options, daemon=True).start()
    return annotate.round_links(project, "round-1", base=ready.get(timeout=60)).links["ali"]


def screenshots(link: str) -> list[bytes]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 360, "height": 640}
        page = browser.new_page(
            viewport=size, device_scale_factor=2, is_mobile=True, has_touch=True
        )
        page.goto(link)
        page.get_by_role("button", name="Start").tap()
        while page.locator(".post").inner_text() != POST:
            page.keyboard.press("1")
        page.locator("#saved.saved").wait_for()
        first = page.screenshot(animations="disabled")
        page.emulate_media(color_scheme="dark")
        page.get_by_role("button", name="BM").tap()
        page.get_by_role("button", name="hate (benci)").tap()
        page.get_by_role("checkbox", name="race").tap()
        page.get_by_role("button", name="Teruskan").tap()
        for word in ("puak", "kelabu", "ni", "semua", "pemalas"):
            page.get_by_role("checkbox", name=word, exact=True).tap()
        return [first, page.screenshot(animations="disabled")]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["SARING_HOME"] = folder
        left, right = (
            Image.open(BytesIO(png)) for png in screenshots(link_to_a_round(Path(folder)))
        )
    both = Image.new("RGBA", (2 * left.width + GAP, left.height))
    both.paste(left, (0, 0))
    both.paste(right, (left.width + GAP, 0))
    both.save(PICTURE, optimize=True)
