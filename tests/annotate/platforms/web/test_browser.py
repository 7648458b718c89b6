"""Whole rounds in Chromium, on a phone of 360 pixels."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from saring import annotate, collect
from saring.annotate.platforms.web.api import AHEAD

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def visit(browser):
    """visit(link) opens it on a new phone. No page may fail, or ask anything of another site."""
    contexts, faults = [], []

    def open_link(link, start=True, **device):
        contexts.append(browser.new_context(**(device or PHONE)))
        page, (address, token) = contexts[-1].new_page(), link.split("#")

        def check(request):
            told = request.url.partition("#")[0] + request.headers.get("referer", "")
            if not request.url.startswith(address.rpartition("/")[0]) or token in told:
                faults.append(request.url)

        page.on("request", check)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security" in said.text and faults.append(said.text))
        page.goto(link)
        if start:
            expect(page.get_by_role("heading", name="Content warning")).to_be_visible()
            page.get_by_role("button", name="Start").click()
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert faults == []


def tap(page, name, role="button"):
    page.get_by_role(role, name=re.compile(f"^{re.escape(name)}")).first.tap()


def label(page, truth, count):
    for _ in range(count):
        tap(page, truth(page.locator(".post").inner_text()))


def test_a_round_with_a_dropped_connection_and_a_restarted_server(
    stocked, server, visit, truth, query
):
    annotate.new_round(stocked, "r", size=8, via="web")
    links = annotate.round_links(stocked, "r", base=f"{server.url}under/a/path").links
    ali = visit(links["ali"])
    label(ali, truth, 1)
    expect(ali.locator("#saved")).to_have_text("Saved")
    assert "outbox" not in str(ali.evaluate("Object.keys(localStorage)"))

    # The server stores this one, and its receipt is lost.
    ali.route("**/answers", lambda route: (route.fetch(), route.abort()), times=1)
    label(ali, truth, 1)
    expect(ali.locator("#saved")).to_have_text("Saved")

    ali.context.set_offline(True)
    label(ali, truth, 2)
    expect(ali.locator("#saved")).to_have_text("2 not sent")
    ali.context.set_offline(False)
    expect(ali.locator("#saved")).to_have_text("Saved")

    server.kill()
    label(ali, truth, 4)
    expect(ali.get_by_role("heading", name="Nearly done")).to_be_visible()
    ali.goto("about:blank")
    server.start()
    ali.goto(
        annotate.round_links(stocked, "r", renew=["ali"])
        .links["ali"]
        .replace("/#", "/under/a/path/#")
    )
    expect(ali.get_by_role("heading", name="All done")).to_be_visible()
    assert query(stocked, "SELECT count(*) FROM votes") == [(8,)]

    mei = visit(links["mei"], viewport={"width": 1200, "height": 800})
    first = mei.locator(".post").inner_text()
    for key in ("s", "Backspace"):
        mei.keyboard.press(key)
    expect(mei.locator(".post")).to_have_text(first)
    for _ in range(8):
        mei.keyboard.press("2" if truth(mei.locator(".post").inner_text()) == "hate" else "1")
    expect(mei.get_by_role("heading", name="All done")).to_be_visible()

    assert len(annotate.current_votes(stocked)) == 16
    assert annotate.close_round(stocked, "r").decided == 8
    texts = dict(query(stocked, "SELECT id, text FROM posts"))
    assert all(x.label == truth(texts[post]) for post, x in annotate.final_labels(stocked).items())
    expect(visit(links["ali"], start=False).get_by_role("heading")).to_contain_text("not work")
    assert server.log.read_text(encoding="utf-8") == ""


def test_every_kind_of_question_on_a_post_with_markup(asking, server, visit, write_csv, query):
    text = f"👨‍👩‍👧 @kawan <img src=x onerror=alert(1)> کامو b@bi bodoh, {'ha' * 60} bodoh"
    asking = asking.with_setting("filters.language", "off")
    collect.import_posts(asking, [write_csv("more.csv", ["id", "text"], [("x", text)])])
    collect.filter_posts(asking)
    annotate.new_round(asking, "r", via="web", posts=write_csv("ids.csv", ["id"], [["x"]]))
    page = visit(annotate.round_links(asking, "r").links["ali"])
    expect(page.locator(".post")).to_have_text(text.replace("@kawan", "@USER"))
    tap(page, "Note")
    page.get_by_role("textbox").fill("<b>s 1</b>")
    tap(page, "Done")
    tap(page, "hate")
    expect(page.locator("#saved")).to_have_text("Unfinished")
    for option in ("race", "faith", "race"):
        tap(page, option, "checkbox")
    tap(page, "Continue")
    tap(page, "Back")
    expect(page.get_by_role("checkbox", checked=True)).to_have_text(re.compile("faith"))
    tap(page, "Continue")
    for word in ("👨‍👩‍👧", "کامو", "b@bi", "bodoh"):
        tap(page, word, "checkbox")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tap(page, "Continue")
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    note, said, target, (spans, _) = query(asking, "SELECT answer, note FROM votes")
    assert (note, said, target) == (("", "<b>s 1</b>"), ("hate", "<b>s 1</b>"), ("faith", ""))
    assert [text[slice(*span)] for span in json.loads(spans)] == ["👨‍👩‍👧", "کامو b@bi bodoh"]

    tap(page, "Back")
    tap(page, "non-hate")
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert query(asking, "SELECT answer FROM votes")[4:] == [("non-hate",), ("skip",), ("skip",)]


def test_a_break_the_daily_cap_and_malay(stocked, server, visit, truth):
    stocked.with_settings({"annotation.daily_cap": 3, "annotation.pause_minutes": 0.001})
    annotate.new_round(stocked, "r", size=5, via="web")
    made = annotate.round_links(stocked, "r")
    page = visit(made.links["ali"])
    label(page, truth, 2)
    tap(page, "I have had a break")
    tap(page, "BM")
    tap(page, "Panduan")
    expect(page.get_by_role("dialog")).to_contain_text("Apakah ucapan kebencian")
    tap(page, "Tutup")
    tap(page, "hate (benci) Menyerang")
    expect(page.get_by_role("main")).to_contain_text("esok untuk baki 2")
    expect(visit(made.progress, start=False).get_by_role("heading", name="ali")).to_contain_text(
        "3 / 5"
    )


def test_training_warns_of_skips_and_a_double_tap_answers_once(stocked, server, visit, write_csv):
    rows = [(f"p{number}", "hate") for number in range(12)]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], rows))
    annotate.new_phase(stocked, annotators=["ali"], size=3, via="web")
    page = visit(annotate.round_links(stocked, "training-1").links["ali"], start=False)
    expect(page.get_by_role("main")).to_contain_text("a skipped post counts as wrong")
    tap(page, "I understand")
    # Both halves in one turn, so that a slow machine cannot stretch the gap.
    twice = """button => {
        const { x, y, width, height } = button.getBoundingClientRect();
        button.click();
        document.elementFromPoint(x + width / 2, y + height / 2).click();
    }"""
    for done, name in enumerate(("Skip", "non-hate"), start=1):
        page.get_by_role("button", name=re.compile(f"^{name}")).evaluate(twice)
        assert page.locator("#count").inner_text() == f"{done} / 3"
    annotate.leave(stocked, "ali")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Your work has ended")
    expect(page.locator("#count")).to_be_empty()


def test_more_posts_than_the_page_holds_at_once(project, server, visit, invent, write_csv, query):
    collect.import_posts(project, [write_csv("posts.csv", ["text"], zip(invent(AHEAD + 60)))])
    collect.filter_posts(project)
    project, size = project.with_setting("annotation.votes_per_post", 1), AHEAD + 50
    annotate.new_round(project, "r", size=size, annotators=["ali"], via="web")
    page = visit(annotate.round_links(project, "r").links["ali"])
    page.evaluate("() => { setInterval(() => document.querySelector('.option')?.click(), 20) }")
    expect(page.get_by_role("heading", name="All done")).to_be_visible(timeout=180_000)
    stored = query(project, "SELECT count(*), count(DISTINCT task) FROM votes")
    assert stored == [(size, size)]


def test_the_demo_opens_on_the_page(visit, tmp_path):
    command = [sys.executable, "-m", "saring.cli", "demo", tmp_path / "demo", "--web", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            page = visit(json.loads(process.stdout.readline())["links"]["you"])
            tap(page, "non-hate")
            expect(page.locator("#count")).to_have_text("1 / 20")
            expect(page.locator("#saved")).to_have_text("Saved")
        finally:
            process.kill()
