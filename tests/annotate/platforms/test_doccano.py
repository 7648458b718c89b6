"""Against a real Doccano, which the first test installs if it is not there."""

import csv
import json
import os
import random
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import count, islice
from unittest.mock import patch

import openpyxl
import psutil
import pytest
import requests
from doccano_client import DoccanoClient
from playwright.sync_api import expect
from recount import check_release, exported_votes, fill, first_votes

from saring import annotate, collect, corpus, workflow
from saring.annotate import store
from saring.annotate.platforms import Work
from saring.annotate.platforms.doccano import install
from saring.annotate.platforms.doccano.client import Client
from saring.annotate.platforms.doccano.home import home
from saring.annotate.platforms.doccano.server import _SETTINGS, _environment
from saring.core import InputError, ServerError, init_project, open_project
from saring.core.text import mask

pytestmark = pytest.mark.slow

AWKWARD = ["Sedap 😋🇲🇾 betul", "baris satu\nbaris dua", "pemisah\u2028baris", '"petik" \\ <b>&amp;']

SERVER = "saring.annotate.platforms.doccano.server"
# Doccano hashes a password 600,000 times, and looks for a task once a second. Each look locks the
# queue's database, so a queue that is read more often needs a file of its own.
HURRIED = """
from functools import partialmethod
from celery.result import AsyncResult
from kombu.transport.virtual import Transport
AsyncResult.get = partialmethod(AsyncResult.get, interval=0.05)
Transport.polling_interval = 0.05
CELERY_BROKER_URL = "sqla+sqlite:///queue.sqlite3"
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
]
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start_hurried(**address):
    with patch(f"{SERVER}._SETTINGS", _SETTINGS + HURRIED):
        return annotate.start_server(**address)


@pytest.fixture(scope="module")
def new_database(tmp_path_factory):
    """A copy of Doccano's database as it is set up, before the server or the worker has run."""
    with patch(f"{SERVER}._spawn", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        annotate.start_server(port=free_port())
    return shutil.copy(home() / "db.sqlite3", tmp_path_factory.mktemp("doccano"))


@pytest.fixture(scope="module")
def server(new_database):
    shutil.copy(new_database, home() / "queue.sqlite3")
    yield start_hurried(port=free_port())
    assert not annotate.stop_server().running


def password(server, name):
    return json.loads(server.accounts.read_text(encoding="utf-8"))[name]


def log_in(server, name):
    client = DoccanoClient(server.url)
    client.login(name, password(server, name))
    return client


def project_id(sent, name):
    return int(sent.places[name][0].split("/")[-2])


def examples(client, project):
    page = client._base_repository.get(f"projects/{project}/examples", params={"limit": 1000})
    return page.json()["results"]


def enter(server, sent, name, answer):
    """Log in as `name` and answer each post with answer(text), as the page would.

    That gives a label, or a list of labels to click and of (label, words) to mark.
    """
    client, project = log_in(server, name), project_id(sent, name)
    labels = {
        label_type.text: label_type.id
        for label_type in client.list_label_types(project, "category")
    }
    for example in examples(client, project):
        picked = answer(example["text"]) or []
        for option in [picked] if isinstance(picked, str) else picked:
            if isinstance(option, str):
                client.create_category(project, example["id"], labels[option])
            else:
                start = utf16_length(example["text"].partition(option[1])[0])
                end = start + utf16_length(option[1])
                client.create_span(project, example["id"], start, end, option[0])


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def hateful(*given):
    return lambda text: ["label: hate", *given] if "bodoh" in text else "label: non-hate"


def open_page(server, browser, name, address):
    page = browser.new_page()
    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    page.goto(f"{server.url}/auth")
    page.fill("input[name=username]", name)
    page.fill("input[name=password]", password(server, name))
    page.get_by_role("button", name="Login").last.click()
    page.wait_for_url("**/projects")
    page.goto(address)
    return page


@pytest.fixture
def targets(tmp_path, saring, write_csv, invent):
    """A project of the scheme `targets`. Emoji and things to mask stand before the words."""
    assert saring("init", tmp_path / "targets", "--scheme", "targets").status == 0
    project = open_project(tmp_path / "targets")
    rows = [
        [
            f"p{n}",
            f"😡🇲🇾 @pengguna_{n} https://t.co/abc{n}\n👎  {text} 🐷 ni",
            "Video @aminah" * (n < 1),
        ]
        for n, text in enumerate(invent(30))
    ]
    collect.import_posts(project, [write_csv("posts.csv", ["id", "text", "title"], rows)])
    assert collect.filter_posts(project).kept == 30
    project = project.with_setting("annotation.annotators", ["ali", "mei", "siva"])
    return project.with_setting("annotation.via", "doccano")


def cast(project, query):
    rows = query(
        project,
        "SELECT text, annotator, answer FROM votes"
        " JOIN tasks ON number = task JOIN posts ON posts.id = post",
    )
    return sorted(rows)


def test_it_listens_on_loopback_with_secrets_of_its_own(server):
    state = json.loads((server.folder / "server.json").read_text(encoding="utf-8"))
    web = psutil.Process(state["web"]["pid"])
    assert {
        connection.laddr.ip for connection in web.net_connections() if connection.status == "LISTEN"
    } == {"127.0.0.1"}
    assert len(web.environ()["SECRET_KEY"]) == 50
    assert server.accounts.stat().st_mode & 0o077 == 0
    assert not any(
        password(server, "admin") in log.read_text("utf-8") for log in server.folder.glob("*.log")
    )
    assert start_hurried() == server
    with pytest.raises(InputError, match="already running"):
        annotate.start_server(port=free_port())


def test_what_three_people_enter_is_what_is_pulled(server, data, tmp_path, write_csv, query):
    people = ["annotator_1", "annotator_2", "annotator_3"]
    with (data / "votes" / "sghatecheck-ms-wide.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    labels = sorted({row[name] for row in rows for name in people} - {""})
    distinct = {row["c_testcase"]: {name: row[name] for name in people} for row in rows[::20]}
    votes = dict(islice(distinct.items(), 100))
    votes |= {text: dict(zip(people, [*labels[:2], ""], strict=True)) for text in AWKWARD}
    project = init_project(tmp_path / "sg", labels)
    posts = write_csv("posts.csv", ["id", "text"], enumerate(votes))
    collect.import_posts(project, [posts])
    votes = {text.replace("&amp;", "&"): given for text, given in votes.items()}
    annotate.new_round(project, "r", annotators=people, via="doccano", posts=posts)

    sent = annotate.push_round(project, "r")
    assert (sent.added, annotate.push_round(project, "r").added) == (312, 0)
    for name in people:
        enter(server, sent, name, lambda text, name=name: votes[text][name])
    annotate.pull_round(project, "r")
    assert annotate.pull_round(project, "r").added == 0
    entered = [
        (text, name, label) for text, given in votes.items() for name, label in given.items()
    ]
    assert cast(project, query) == sorted(vote for vote in entered if vote[2])


def test_annotators_are_blind_to_each_other_and_to_gold(server, stocked, write, truth):
    annotate.import_gold(stocked, write("gold.csv", "id,label\np0,hate\np1,non-hate\n"))
    annotate.new_round(stocked, "r", size=10, via="doccano")
    sent = annotate.push_round(stocked, "r")
    enter(server, sent, "mei", truth)
    ali = log_in(server, "ali")
    with pytest.raises(Exception, match="permission"):
        examples(ali, project_id(sent, "mei"))
    assigned = examples(ali, project_id(sent, "ali"))
    assert len(assigned) == 11
    assert {(*example["meta"], example["upload_name"]) for example in assigned} == {
        ("saring_key", "posts.jsonl")
    }
    assert [e["text"] for e in assigned] != [
        e["text"] for e in examples(log_in(server, "mei"), project_id(sent, "mei"))
    ]
    assert "Kes sukar" in ali.find_project_by_id(project_id(sent, "ali")).guideline


def test_a_post_is_labelled_through_the_real_page(server, stocked, browser, query):
    annotate.new_round(stocked, "r", size=1, via="doccano")
    (address,) = annotate.push_round(stocked, "r").places["ali"]
    page = open_page(server, browser, "ali", address)
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.locator(".v-chip", has_text="non-hate").click()
    annotate.pull_round(stocked, "r")
    ((text, name, label),) = cast(stocked, query)
    assert (name, label) == ("ali", "non-hate")
    assert page.get_by_text(text).is_visible()


def test_questions_are_answered_through_the_real_page(server, targets, browser, write, query):
    annotate.new_round(targets, "r", posts=write("one.csv", "id\np0\n"))
    page = open_page(server, browser, "ali", *annotate.push_round(targets, "r").places["ali"])

    def saved():
        return page.expect_response(
            lambda response: response.request.method == "POST" and response.ok
        )

    with saved():
        page.locator(".v-chip", has_text="label: hate").click()
    for key in "3a":
        with saved():
            page.keyboard.press(key)
    # Doccano wraps lines anywhere, so this is a word near the start of one.
    box = page.locator("svg text", has_text="tak nak").first.evaluate(
        """line => {
            const node = [...line.childNodes].find(one => one.nodeType === Node.TEXT_NODE)
            const range = document.createRange(), start = node.data.indexOf("nak")
            range.setStart(node, start)
            range.setEnd(node, start + "nak".length)
            return range.getBoundingClientRect().toJSON()
        }"""
    )
    page.mouse.move(box["left"] + 1, middle := (box["top"] + box["bottom"]) / 2)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=3)
    page.mouse.up()
    with saved():
        page.locator(".v-menu__content .v-list-item__title", has_text="words").first.click()
    assert page.locator("tr", has_text="konteks").get_by_text("Video @USER").is_visible()

    assert annotate.pull_round(targets, "r").problems == []
    stored_answers = dict(query(targets, "SELECT question, answer FROM votes"))
    ((text,),) = query(targets, "SELECT text FROM posts WHERE id = 'p0'")
    assert (stored_answers["label"], stored_answers["target"]) == ("hate", "other;race")
    assert [text[start:end] for start, end in json.loads(stored_answers["words"])] == ["nak"]


def test_a_targets_round_to_a_release(server, targets, saring, tmp_path):
    import datasets

    annotate.new_round(targets, "r")
    sent = annotate.push_round(targets, "r")
    enter(server, sent, "ali", hateful("target: race", "target: gender", ("words", " bodoh 🐷 ")))
    enter(server, sent, "mei", hateful("target: religion", ("words", "bodoh 🐷"), ("words", "ni")))
    enter(server, sent, "siva", hateful("target: skip", "words: none"))
    mei, assigned = log_in(server, "mei"), project_id(sent, "mei")
    noted = next(example for example in examples(mei, assigned) if "bodoh" in example["text"])
    mei.create_comment(assigned, noted["id"], "kurang pasti")
    assert "Select the words with the mouse" in mei.find_project_by_id(assigned).guideline

    pulled = annotate.pull_round(targets, "r")
    assert (pulled.added, pulled.skipped) == (90 + 20 + 30, 10)
    assert (pulled.problems, pulled.unanswered_rows, pulled.waiting) == ([], {}, {})
    again = annotate.pull_round(targets, "r")
    assert (again.added, again.changed, again.held_back, again.notes) == (0, 0, 0, 0)
    assert {left.question for left in annotate.close_round(targets, "r").open} == {"target"}

    (workbook,) = annotate.adjudicate(targets, "r").workbooks
    book = openpyxl.load_workbook(workbook)
    header, *rows = book["posts"].iter_rows()
    column = {cell.value: cell.column - 1 for cell in header}
    assert {row[column["their notes"]].value for row in rows} == {None, "kurang pasti"}
    for row in rows:
        row[column["target"]].value = "race"
    book.save(workbook)
    assert annotate.pull_round(targets, "r").added == 10
    annotate.close_round(targets, "r")

    corpus.make_release(targets, "1.0.0")
    loaded = datasets.load_dataset(str(targets.releases / "1.0.0"), cache_dir=str(tmp_path / "c"))
    rows = [row for split in loaded.values() for row in split]
    assert len(rows) == 30 and [row["id"] for row in rows if row["context_shown"]] == ["p0"]
    for row in rows:
        assert row["text"].startswith("😡🇲🇾 @USER [URL]")
        words = row["words"] and [row["text"][start:end] for start, end in row["words"]]
        expected = (1, ["race"], ["bodoh 🐷"]) if "bodoh" in row["text"] else (0, None, None)
        assert (row["label"], row["target"], words) == expected

    admin = Client(server.url, "admin", password(server, "admin"), local=True)
    (tmp_path / "export.zip").write_bytes(
        admin.fetch_export(assigned, admin.order_export(assigned))
    )
    refused = saring("annotate", "agreement", "--file", tmp_path / "export.zip").error
    assert "answers label, target, words" in refused


def test_slips_are_named_by_their_page_and_can_be_mended(server, targets, query):
    project = targets.with_setting("annotation.votes_per_post", 1)
    annotate.new_round(project, "r", size=6, annotators=["ali"])
    sent = annotate.push_round(project, "r")
    pages = [
        ["label: hate", "label: non-hate", "target: race"],
        ["label: hate", "target: race", "target: none", "words: none", ("words", "nak")],
        ["label: non-hate", "target: race"],
        ["label: hate"],
        ["skip"],
    ]
    enter(server, sent, "ali", lambda _: pages and pages.pop(0))
    pulled = annotate.pull_round(project, "r")
    assert [
        problem.partition(";")[0].removeprefix("ali's Doccano project")
        for problem in pulled.problems
    ] == [
        ", row 1: label: it takes one answer, and has hate, non-hate",
        ", row 2: target: none contradicts the other options chosen",
        ", row 2: words: words are marked, though none or skip is clicked",
        ": 1 answers to target do not count (row 3), because it is asked only when label is hate.",
    ]
    assert (pulled.added, pulled.skipped, pulled.waiting["ali"]) == (3, 1, 2)
    assert pulled.unanswered_rows == {
        "ali's Doccano project": [6],
        "ali's Doccano project (target)": [4],
        "ali's Doccano project (words)": [4],
    }

    ali, assigned = log_in(server, "ali"), project_id(sent, "ali")
    for example in examples(ali, assigned):
        ali.delete_all_categories(assigned, example["id"])
        ali.delete_all_spans(assigned, example["id"])
    enter(server, sent, "ali", lambda _: ["label: hate", "target: other", "words: none"])
    pulled = annotate.pull_round(project, "r")
    assert (pulled.added, pulled.changed, pulled.held_back, pulled.problems) == (14, 2, 0, [])


def test_a_post_that_was_pulled_halfway_counts_as_it_was_finished(server, targets):
    project = targets.with_setting("annotation.votes_per_post", 1)
    annotate.new_round(project, "r", size=3, annotators=["ali"])
    sent = annotate.push_round(project, "r")
    for clicks in (["label: hate", "target: race"], ["target: religion"]):
        pages = [clicks, clicks]
        enter(server, sent, "ali", lambda _, pages=pages: pages and pages.pop())
        annotate.pull_round(project, "r")
    with project.read() as db:
        tasks = Work(project, db, store.get_round(db, "r")).tasks
    corrected, finished, _ = tasks
    assert corrected.first_vote("target") != corrected.vote("target") == finished.vote("target")
    assert finished.first_vote("target") == finished.vote("target")


def test_qualification_scores_each_question(server, targets, write_csv):
    rows = [[f"p{n}", "hate", "race; gender", "bodoh"] for n in (0, 3, 6)]
    annotate.import_gold(targets, write_csv("gold.csv", ["id", "label", "target", "words"], rows))
    annotate.new_phase(targets, name="t", annotators=["ali", "mei"], size=3)
    sent = annotate.push_round(targets, "t")
    enter(server, sent, "ali", hateful("target: race", ("words", "bodoh")))
    enter(server, sent, "mei", hateful("target: race", "target: gender", "words: none"))
    annotate.pull_round(targets, "t")
    annotate.close_round(targets, "t")
    scores = {
        candidate.name: candidate.questions for candidate in annotate.rank_candidates(targets)
    }
    assert scores == {"ali": {"target": 0.5, "words": 1}, "mei": {"target": 1, "words": 0}}


def test_a_round_outlives_relabelling_and_a_later_question_is_asked(server, stocked, truth):
    project = stocked.with_setting("annotation.votes_per_post", 1)
    annotate.new_round(project, "r", annotators=["ali"], via="doccano")
    sent = annotate.push_round(project, "r")
    annotate.relabel(project, {"hate": "benci"})
    options, when = ["race", "ethnicity", "gender"], {"label": ["benci"]}
    annotate.add_question(open_project(project.root), "target", "multi", options=options, when=when)
    project = open_project(project.root)
    annotate.push_round(project, "r")
    offered = log_in(server, "ali").list_label_types(project_id(sent, "ali"), "category")
    assert [(label_type.text, label_type.suffix_key) for label_type in offered] == [
        ("non-hate", "1"),
        ("hate", "2"),
        ("skip", "0"),
    ]
    enter(server, sent, "ali", truth)
    annotate.pull_round(project, "r")
    assert annotate.close_round(project, "r").labels == {"non-hate": 40, "benci": 20}

    annotate.new_round(project, "t", annotators=["ali"], via="doccano", questions=["target"])
    sent = annotate.push_round(project, "t")
    enter(server, sent, "ali", lambda _: [f"target: {option}" for option in options])
    annotate.relabel(project, {"ethnicity": "race"}, question="target")
    project = open_project(project.root)
    assert annotate.pull_round(project, "t").problems == []
    annotate.close_round(project, "t")
    corpus.make_release(project, "1.0.0")
    rows = corpus.open_release(project, "1.0.0").records()
    assert [row["target"] for row in rows if row["label"]] == [["race", "gender"]] * 20


def test_push_and_pull_killed_at_each_write(server, stocked, killed_at, query, truth):
    project = stocked.with_setting("annotation.votes_per_post", 1)
    for write in count(1):
        name = f"k{write}"
        annotate.new_round(project, name, size=2, annotators=[name], via="doccano")
        killed = killed_at(write, "-C", project.root, "annotate", "push", name)
        sent = annotate.push_round(project, name)
        client = log_in(server, name)
        assert [listed.id for listed in client.list_projects()] == [project_id(sent, name)]
        assert len(examples(client, project_id(sent, name))) == 2
        enter(server, sent, name, truth)
        if write <= 3:
            assert killed_at(write, "-C", project.root, "annotate", "pull", name)
        annotate.pull_round(project, name)
        assert len(cast(project, query)) == 2 * write
        if not killed:
            break
    assert write > 10


def test_no_upload_or_export_is_left_to_read_without_a_login(server, stocked):
    annotate.new_round(stocked, "r", size=3, via="doccano")
    media, sent = server.folder / "media", annotate.push_round(stocked, "r")
    exports = {*media.glob("*.zip")}
    annotate.pull_round(stocked, "r")
    assert {*media.glob("*.zip")} == exports
    # As from Doccano's own page, which leaves the file there.
    admin = Client(server.url, "admin", password(server, "admin"), local=False)
    project = project_id(sent, "ali")
    assert admin.fetch_export(project, admin.order_export(project)).startswith(b"PK")
    (export,), upload = {*media.glob("*.zip")} - exports, next(media.glob("*/*"))
    for path in (export, upload):
        address = f"{server.url}/media/{path.relative_to(media).as_posix()}"
        assert requests.get(address, timeout=10).content != path.read_bytes()
    address = f"{server.url}/v1/fp/load/?id={upload.parent.name}"
    assert requests.get(address, timeout=10).status_code in (401, 403)


def test_a_backup_holds_the_answers_in_doccano(
    server, stocked, tmp_path, truth, query, monkeypatch
):
    annotate.new_round(stocked, "r", size=3, via="doccano")
    enter(server, annotate.push_round(stocked, "r"), "ali", truth)
    file = workflow.backup(stocked, tmp_path / "backup.zip").file
    assert len(cast(workflow.restore(file, tmp_path / "restored"), query)) == 3

    monkeypatch.setenv("SARING_HOME", str(tmp_path / "where no server runs"))
    with pytest.raises(ServerError, match=r"lacks the answers to r .* server start"):
        workflow.backup(stocked, tmp_path / "later.zip")
    assert len(cast(workflow.restore(tmp_path / "later.zip", tmp_path / "later"), query)) == 3


def test_twins_from_a_late_upload_are_removed(server, stocked):
    annotate.new_round(stocked, "r", size=3, via="doccano")
    project = project_id(annotate.push_round(stocked, "r"), "ali")
    admin = Client(server.url, "admin", password(server, "admin"), local=True)
    before = examples(admin.api, project)
    admin.wait(
        admin.upload(project, [{"text": e["text"], "label": [], **e["meta"]} for e in before])
    )
    annotate.push_round(stocked, "r")
    assert examples(admin.api, project) == before


def test_an_existing_server_is_named_by_url(server, stocked, monkeypatch, saring, truth):
    url = server.url.replace("127.0.0.1", "localhost")
    push = ("-C", stocked.root, "annotate", "push", "r", "--url", url)
    annotate.new_round(stocked, "r", size=2, via="doccano")
    before = stocked.database.read_bytes()
    assert "set DOCCANO_USERNAME and DOCCANO_PASSWORD" in saring(*push).error
    monkeypatch.setenv("DOCCANO_PASSWORD", "not-the-password")
    refused = saring(*push).error
    assert "refused the password" in refused and "not-the-password" not in refused
    assert stocked.database.read_bytes() == before
    monkeypatch.setenv("DOCCANO_PASSWORD", password(server, "admin"))
    assert saring(*push, "--json").json["added"] == 6
    assert annotate.pull_round(stocked, "r").waiting == {"ali": 2, "mei": 2, "siva": 2}


def test_a_second_superuser_finds_the_same_projects(server, stocked, monkeypatch, truth, caplog):
    account = ["--username", "second", "--password", "rahsia-2", "--email", "second@localhost"]
    command = [install.interpreter(), "-m", "django", "create_admin", "--noinput", *account]
    subprocess.run(command, env=_environment(), check=True, capture_output=True)
    annotate.new_round(stocked, "r", size=2, via="doccano")
    first = annotate.push_round(stocked, "r")
    enter(server, first, "ali", truth)
    log_in(server, "admin").delete_project(project_id(first, "siva"))

    monkeypatch.setenv("DOCCANO_USERNAME", "second")
    monkeypatch.setenv("DOCCANO_PASSWORD", "rahsia-2")
    second = annotate.push_round(stocked, "r")
    assert [name for name in first.places if first.places[name] != second.places[name]] == ["siva"]
    assert second.added == 2 and "that siva had for r was not found" in caplog.text
    pulled = annotate.pull_round(stocked, "r")
    assert (pulled.added, pulled.refused) == (2, [])

    monkeypatch.delenv("DOCCANO_USERNAME")
    monkeypatch.delenv("DOCCANO_PASSWORD")
    assert annotate.push_round(stocked, "r").places == second.places


def test_on_doccano_1_8_5_posts_are_assigned(server, stocked, tmp_path, monkeypatch, truth):
    # Its own code over the libraries of the installed one, which saves a second 700 MB.
    code = tmp_path / "code"
    pip = [install.interpreter(), "-m", "pip", "install", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", code, "doccano==1.8.5"], check=True, capture_output=True)
    path = {"PYTHONPATH": f"{code}{os.pathsep}{code / 'backend'}"}
    monkeypatch.setattr(f"{SERVER}._environment", lambda: _environment() | path)
    monkeypatch.setenv("SARING_HOME", str(tmp_path))
    newer = annotate.start_server(port=free_port())
    try:
        annotate.new_round(stocked, "r", size=3, via="doccano")
        sent = annotate.push_round(stocked, "r")
        annotate.push_round(stocked, "r")
        seen = examples(log_in(newer, "ali"), project_id(sent, "ali"))
        assert [len(example["assignments"]) for example in seen] == [1, 1, 1]
        enter(newer, sent, "ali", truth)
        assert annotate.pull_round(stocked, "r").added == 3
    finally:
        annotate.stop_server()


def test_a_python_is_fetched_for_doccano(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "environment", lambda: tmp_path / "doccano")
    monkeypatch.setattr(install, "PYTHON", "3.12")
    python = install.fetch_python(tmp_path / "setup.log")
    asked = "import ensurepip, sqlite3, ssl, sys; print(*sys.version_info[:2])"
    assert subprocess.check_output([python, "-c", asked]).split() == [b"3", b"12"]


@pytest.mark.parametrize("option", [("--port", "0"), ("--host", "")])
def test_an_address_that_would_be_ignored_is_refused(saring, option):
    assert option[0] in saring("annotate", "server", "start", *option).error


def test_no_worker_then_no_server(server, stocked):
    annotate.new_round(stocked, "r", size=2, via="doccano")
    before = stocked.database.read_bytes()
    state = json.loads((server.folder / "server.json").read_text(encoding="utf-8"))
    psutil.Process(state["worker"]["pid"]).kill()
    with pytest.raises(ServerError, match="no worker"):
        annotate.push_round(stocked, "r")
    assert not annotate.server_status().worker
    annotate.stop_server()
    with pytest.raises(ServerError, match="server start"):
        annotate.push_round(stocked, "r")
    assert stocked.database.read_bytes() == before
    assert start_hurried() == server
    assert annotate.push_round(stocked, "r").added == 6


def test_a_server_that_is_down(stocked, monkeypatch):
    monkeypatch.setenv("DOCCANO_PASSWORD", "anything")
    annotate.new_round(stocked, "r", size=2, via="doccano")
    with pytest.raises(ServerError, match="does not answer: check its address"):
        annotate.push_round(stocked, "r", url=f"http://127.0.0.1:{free_port()}")


def test_the_queue_is_there_before_the_server_and_worker_can_race_to_make_it(new_database):
    with closing(sqlite3.connect(new_database)) as db:
        assert db.execute("SELECT name FROM kombu_queue").fetchall() == [("celery",)]


def test_a_failed_step_quotes_the_error_in_its_log(tmp_path):
    command = [sys.executable, "-c", "import no_such_module"]
    with pytest.raises(ServerError, match=r"Trying failed \(ModuleNotFoundError: .*no_such_module"):
        install.run(command, "Trying", tmp_path / "step.log")


def test_the_tutorials_campaign_on_the_page_in_a_workbook_and_in_doccano(
    server, browser, data, tmp_path, saring, request
):
    """HateM's posts, with simulated annotators who follow its labels nine times in ten."""
    with (data / "labelled" / "hatem.csv").open(encoding="utf-8-sig", newline="") as file:
        hatem = list(csv.reader(file))[1:]
    hate, rng = (
        {" ".join(mask(text).split()) for text, label in hatem if label == "yes"},
        random.Random(0),
    )
    project = init_project(tmp_path / "my-corpus").with_setting("annotation.pause_minutes", 0)
    collect.import_posts(project, [data / "labelled" / "hatem.csv"])
    collect.filter_posts(project)

    def person(accuracy):
        return lambda text: ["non-hate", "hate"][
            (" ".join(text.split()) in hate) == (rng.random() < accuracy)
        ]

    def run(*arguments):
        return saring("-C", project.root, "annotate", *arguments, "--json").json

    def fill_in(made, **accuracy):
        for name, (workbook,) in made["places"].items():
            fill(workbook, person(accuracy[name]))
        return run("close", made["round"])

    gold = run("gold", "new", "gold", "--annotators", "aminah,boon", "--size", 50, "--push")
    assert fill_in(gold, aminah=1, boon=0.9)["open"]
    fill(run("adjudicate", "gold")["workbooks"][0], person(1))
    assert run("close", "gold")["decided"] == 50
    phase = run("qualify", "new", "--annotators", "ali,mei,siva,zul", "--size", 40, "--push")
    fill_in(phase, ali=0.9, mei=0.9, siva=0.9, zul=0.5)
    assert "zul" not in run("qualify", "choose")["annotators"]

    made = run("new", "round-1", "--size", 60, "--via", "doccano", "--push")
    enter(server, annotate.Sent(places=made["places"]), "siva", person(0.9))
    fill(run("push", "round-1", "--workbook", "mei")["places"]["mei"][0], person(0.9))
    command = [sys.executable, "-m", "saring.cli", "-C", project.root, "annotate", "serve"]
    serving = subprocess.Popen([*command, "--port", "0", "--json"], stdout=subprocess.PIPE)
    request.addfinalizer(lambda: (serving.kill(), serving.communicate()))
    serving.stdout.readline()
    links, page = run("links", "round-1"), browser.new_page()
    page.goto(links["links"]["ali"])
    page.get_by_role("button", name="Start").click()
    for number in range(made["tasks"]["ali"]):
        keys = "12" if person(0.9)(page.locator(".post").text_content()) == "non-hate" else "21"
        for key in [keys[1], "Backspace", keys[0]] if number % 10 == 0 else keys[0]:
            page.keyboard.press(key)
    expect(page.get_by_role("heading", name="All done")).to_be_visible(timeout=30_000)
    closed = run("close", "round-1")

    project = open_project(project.root)
    corpus.make_release(project, "1.0.0")
    check_release(project, "1.0.0")
    rows = [row for row in exported_votes(project) if row["round"] == "round-1"]
    assert Counter(row["role"] for row in rows) == {"vote": 180, "gold": 9, "slip": 7}
    assert len({row["source"] for row in rows}) == 3
    unanimous = int((first_votes(rows).max(axis=1) == 3).sum())
    assert closed["methods"] == {"unanimous": unanimous, "majority": 60 - unanimous}
    kappa = corpus.open_release(project, "1.0.0").manifest["agreement"]["fleiss_kappa"]
    assert run("agreement")["fleiss_kappa"] == kappa

    page.goto(links["progress"])
    expect(page.get_by_role("main")).to_contain_text("189 of 189 answers", timeout=30_000)
    progress = page.get_by_role("main").inner_text()
    page.goto(project.rounds.joinpath("round-1", "report.html").as_uri())
    report = page.locator("body").inner_text()
    assert f"{kappa['value']:.2f}" in progress and f"{kappa['value']:.3f}" in report
    assert f"{unanimous} are unanimous" in report
    truth = {post.id: post.label for post in annotate.list_gold(project)}
    right = Counter(
        row["annotator"]
        for row in rows
        if row["role"] == "gold" and row["label"] == truth[row["item"]]
    )
    expected = [str(right[name]) for name in ("ali", "mei", "siva")]
    assert re.findall(r"gold \((\d) of 3\)", progress) == expected
    assert re.findall(r"\] \((\d) of 3\)", report) == expected
