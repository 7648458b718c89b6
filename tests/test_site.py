"""The built manual, opened from a folder in Chromium."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[1] / "docs"
CUT_OFF = """() => [...document.querySelectorAll("article table")]
    .filter(table => table.offsetWidth > table.closest("article").clientWidth + 1)
    .map(table => table.rows[0].innerText)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The build fails on a broken link, and on a page that the contents lack."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", DOCS, folder]
    built = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture
def page(browser):
    """A laptop's screen with no network. Any request beyond the folder fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    requested = []
    context.on("request", lambda request: requested.append(request.url))
    yield context.new_page()
    context.close()
    assert [url for url in requested if not url.startswith(("file:", "data:"))] == []


def test_no_table_is_cut_off_and_no_page_asks_another_host(site, page):
    tables = 0
    for source in DOCS.rglob("*.md"):
        page.goto((site / source.relative_to(DOCS)).with_suffix(".html").as_uri())
        assert page.evaluate(CUT_OFF) == [], source
        tables += page.locator("article table").count()
    assert tables > 20


def test_search_finds_a_page(site, page):
    page.goto((site / "index.html").as_uri())
    page.fill("input.sidebar-search", "Krippendorff")
    page.press("input.sidebar-search", "Enter")
    page.click("#search-results a[href*='reference/methods.html']")
    page.wait_for_url("**/reference/methods.html*")
    assert "Krippendorff" in page.inner_text("article")
