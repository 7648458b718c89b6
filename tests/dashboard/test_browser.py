"""docs/browser.md, followed in Chromium."""

import csv
import json
import subprocess
import sys
from itertools import islice

import pytest
from playwright.sync_api import expect

from saring import train
from saring.core import open_project
from saring.core.text import mask

pytestmark = pytest.mark.slow


@pytest.fixture
def link(tmp_path):
    command = [sys.executable, "-m", "saring.cli", "open", "--no-browser", "--json"]
    (tmp_path / "corpus").mkdir()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path / "corpus") as server:
        yield json.loads(server.stdout.readline())["url"]
        server.kill()


def test_from_a_dropped_file_to_a_detector_with_no_other_command(
    data, browser, link, write_csv, fill, tmp_path
):
    with (data / "labelled" / "hatem.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [*islice(csv.DictReader(file), 0, None, 30)]
    hateful = {mask(row["messages"]).strip() for row in rows if row["hate"] == "yes"}
    posts = write_csv("tweets.csv", ["bil", "luahan"], enumerate(row["messages"] for row in rows))
    context = browser.new_context(viewport={"width": 680, "height": 760})
    context.set_default_timeout(120_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))

    def press(button, outcome, within="main"):
        page.locator(within).get_by_role("button", name=button, exact=True).click()
        page.locator(".outcome, .error", has_text=outcome).wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 680

    def go_to(section):
        page.get_by_role("navigation").get_by_role("link", name=section, exact=True).click()

    page.goto(link)
    press("Make the project", "Made a project")
    page.get_by_label("Files of posts").set_input_files(posts)
    expect(page.locator(".next code").first).to_have_text("saring collect import tweets.csv")
    press("Import", "has no text column")
    page.get_by_label("Column with the text").select_option("luahan")
    press("Import", f"{len(rows)} posts added")
    press("Filter the posts", "Kept")

    go_to("Posts")
    page.wait_for_load_state()
    page.keyboard.type("/bodoh\n")
    page.locator(".hit mark").first.wait_for()
    go_to("Guideline")
    page.get_by_label("Guideline, in Markdown").fill("# Ours\n\nA **short** one. <b>x</b>")
    expect(page.locator("#preview")).to_contain_text("A short one. <b>x</b>")
    press("Save the guideline", "Saved")

    go_to("Home")
    assert page.locator(".next").get_by_label("A pilot").first.is_checked()
    (without := page.locator("details", has_text="Or go without a pilot")).get_by_text(
        "Or go"
    ).click()
    without.get_by_label("Annotators").fill("ali, mei, siva")
    without.get_by_role("button", name="Make the round").dblclick()
    page.locator(".outcome", has_text="Made the main round").wait_for()
    filled = []
    for workbook in page.locator(".files a").all():
        with page.expect_download() as download:
            workbook.click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        filled.append(fill(path, lambda text: text.strip() in hateful))
    page.get_by_label("Filled workbooks").set_input_files(filled)
    press("Read the answers", "300 new answers")
    press("Close the round", "Decided 100 posts")

    go_to("Home")
    page.get_by_text("Say how common each label is").click()
    press("Estimate", "with a random sample of 100")
    press("Make the release", "Released 1.0.0")
    page.get_by_role("link", name="data statement", exact=True).click()
    page.get_by_text("Purpose (open)").click()
    page.locator("details[open] textarea").fill("To study hate.")
    press("Save the answer", "has 1 answer", within="details[open]")
    go_to("Releases")
    page.get_by_role("link", name="1.0.0", exact=True).click()
    press("Write the package", "deposit the file")
    expect(page.locator(".dataset img").first).not_to_have_js_property("naturalWidth", 0)
    press("Train", "Trained ngram")
    page.get_by_label("Sentence").fill("Selamat pagi semua")
    press("Try it", "Selamat pagi semua")
    context.close()
    assert faults == []
    (model,) = train.list_models(open_project(tmp_path / "corpus"))
    assert model.training_posts > 70 and all(label.posts for label in model.test.labels)
