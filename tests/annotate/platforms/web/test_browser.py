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
        page.on(
            "console", lambda message: "Security" in message.text and faults.append(message.text)
        )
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
    assert all(
        decision.label == truth(texts[post])
        for post, decision in annotate.final_labels(stocked).items()
    )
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
    note, given, target, (spans, _) = query(asking, "SELECT answer, note FROM votes")
    assert (note, given, target) == (("", "<b>s 1</b>"), ("hate", "<b>s 1</b>"), ("faith", ""))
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


def notes(project, query):
    return [note for (note,) in query(project, "SELECT note FROM votes")]


def write_note(page, text):
    tap(page, "Note")
    page.get_by_role("textbox").fill(text)
    tap(page, "Done")
    expect(page.locator(".own-note")).to_have_count(int(bool(text)))
    expect(page.locator("#saved")).to_have_text("Saved")


def test_a_note_is_kept_without_an_answer_and_skip_asks_first(stocked, server, visit, query):
    annotate.new_round(stocked, "r", size=3, via="web")
    page = visit(annotate.round_links(stocked, "r").links["ali"])
    skip = page.get_by_role("button", name="Skip")
    place = skip.bounding_box()
    tap(page, "hate")
    write_note(page, "ragu")
    tap(page, "Back")
    assert skip.bounding_box() == place

    page.once("dialog", lambda dialog: dialog.dismiss())
    skip.tap()
    expect(page.locator(".reminder")).to_have_text("Your answer: hate")
    tap(page, "Next")
    page.reload()
    expect(page.locator(".own-note")).to_have_text("Note: ragu")
    write_note(page, "")
    assert notes(stocked, query) == ["", "ragu", ""]
    assert [label for *_, label in annotate.current_votes(stocked)] == ["hate"]


def test_a_second_tap_is_ignored_for_600_ms(stocked, server, visit):
    annotate.new_round(stocked, "r", size=3, via="web")
    page = visit(annotate.round_links(stocked, "r").links["ali"])
    # The page's animations are wound by hand, so that a slow machine cannot stretch the gap.
    taps = """gaps => gaps.map(gap => {
        const { x, y, width, height } = document.querySelector(".option").getBoundingClientRect();
        for (const animation of document.getAnimations()) animation.currentTime = gap;
        document.elementFromPoint(x + width / 2, y + height / 2).click();
        return document.querySelector("#count").textContent;
    })"""
    expect(page.locator(".option").first).to_be_visible()
    assert page.evaluate(taps, [601, 350, 599, 601]) == ["1 / 3", "1 / 3", "1 / 3", "2 / 3"]


@pytest.mark.parametrize("words", [56, 600])
def test_the_answers_stay_in_view_however_long_the_post(asking, server, visit, write_csv, words):
    asking = asking.with_setting("filters.language", "off")
    row = ("x", " ".join(f"kata{number % 10}" for number in range(words)), "Tajuk video " * 40)
    collect.import_posts(asking, [write_csv("more.csv", ["id", "text", "title"], [row])])
    collect.filter_posts(asking)
    annotate.new_round(asking, "r", via="web", posts=write_csv("ids.csv", ["id"], [["x"]]))
    page = visit(annotate.round_links(asking, "r").links["ali"])
    for step in ("hate", "None of these", "No particular words"):
        expect(page.get_by_role("button", name=step).last).to_be_visible()
        expect(page.locator(".post")).to_be_in_viewport()
        for part in page.locator("#question, .answers button, .tools button").all():
            expect(part).to_be_in_viewport(ratio=0.99)
        tap(page, step)
    expect(page.get_by_role("heading", name="All done")).to_be_visible()


def test_the_page_says_what_became_of_a_change_and_promises_nothing(stocked, server, visit):
    stocked = stocked.with_setting("annotation.votes_per_post", 1)
    annotate.new_round(stocked, "r", size=2, annotators=["ali"], via="web")
    page = visit(annotate.round_links(stocked, "r").links["ali"])
    tap(page, "hate")
    expect(page.locator("#count")).to_have_text("1 / 2")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.context.set_offline(True)
    annotate.close_round(stocked, "r")
    tap(page, "Back")
    tap(page, "non-hate")
    expect(page.locator("#notice")).to_contain_text("keep this page open")
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("Not counted")
    expect(page.locator("#notice")).to_contain_text("The round was closed")
    assert annotate.round_state(stocked, "r").held == 1


def test_answers_are_timed_on_the_device_even_if_its_clock_is_wrong(
    stocked, server, visit, exported
):
    annotate.new_round(stocked, "r", size=3, via="web")
    link = annotate.round_links(stocked, "r").links["ali"]
    phone, laptop = visit(link), visit(link)
    phone.clock.install(time="2040-01-01")
    phone.reload()
    expect(phone.locator(".post")).to_be_visible()
    phone.context.set_offline(True)
    tap(phone, "non-hate")
    tap(laptop, "hate")
    expect(laptop.locator("#count")).to_have_text("1 / 3")
    expect(laptop.locator("#saved")).to_have_text("Saved")
    tap(phone, "hate")
    phone.clock.fast_forward("11:00")
    tap(phone, "Back")
    tap(phone, "non-hate")
    phone.context.set_offline(False)
    expect(phone.locator("#notice")).to_contain_text("Later answers from another device stand")
    rows = sorted(exported(stocked), key=lambda row: row["item"] != exported(stocked)[0]["item"])
    assert [(row["role"], row["label"]) for row in rows] == [
        ("slip", "non-hate"),
        ("vote", "hate"),
        ("vote", "hate"),
        ("vote", "non-hate"),
    ]


def test_a_trainee_with_a_post_left_sees_their_mistakes(golden, server, visit):
    annotate.new_phase(golden, annotators=["ali"], size=3, via="web")
    page = visit(annotate.round_links(golden, "training-1").links["ali"])
    tap(page, "hate")
    tap(page, "Skip")
    expect(page.locator("#count")).to_have_text("2 / 3")
    expect(page.locator("#saved")).to_have_text("Saved")
    annotate.close_round(golden, "training-1")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("1 of your 3 posts were right")
    expect(page.locator(".wrong dd")).to_have_text(["skipped", "not answered"])


def test_consent_waits_offline_is_asked_again_and_background_is_withdrawn(
    stocked, server, visit, query
):
    annotate.new_round(stocked, "r", size=3, via="web")
    page = visit(annotate.round_links(stocked, "r").links["ali"], start=False)
    expect(page.locator(".consent")).to_contain_text("a pseudonym stands")
    page.get_by_label("First language").select_option("Tamil")
    tap(page, "BM")
    expect(page.get_by_label("Bahasa ibunda")).to_have_value("Tamil")
    tap(page, "EN")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.context.set_offline(True)
    tap(page, "I understand and agree")
    tap(page, "hate")
    annotate.save_consent(stocked, "New terms")
    page.context.set_offline(False)
    expect(page.locator(".consent")).to_have_text("New terms")
    assert query(stocked, "SELECT answers FROM backgrounds") == [('{"first_language": "Tamil"}',)]
    assert query(stocked, "SELECT answer FROM votes") == [("hate",)]

    tap(page, "I understand and agree")
    tap(page, "Guideline")
    tap(page, "Consent and background")
    page.once("dialog", lambda dialog: dialog.accept())
    tap(page, "Erase my background")
    tap(page, "Done")
    expect(page.locator(".post")).to_be_visible()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert query(stocked, "SELECT version FROM consents") == [(1,), (2,)]
    assert query(stocked, "SELECT answers FROM backgrounds") == [("{}",)]
