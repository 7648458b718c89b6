import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from threading import Event

import openpyxl
import pytest
import requests

from saring import annotate, collect, corpus, workflow
from saring.collect import youtube
from saring.core import init_project, open_project
from saring.core.progress import task
from saring.dashboard import actions
from saring.dashboard.actions import ACTIONS, action_for
from saring.dashboard.forms import Action
from saring.dashboard.site import Dashboard
from saring.workflow import backups


def state_of(root):
    project = open_project(root)
    status = workflow.status(project)
    with project.read() as db:
        tasks = db.execute(
            "SELECT round, post, annotator, role, answered FROM tasks ORDER BY 1, 2, 3"
        )
        links = db.execute("SELECT annotator, revoked_at NOT NULL FROM web_links")
        record = [*map(tuple, tasks), *map(tuple, links)]
    return {
        **vars(status),
        "project": None,
        "settings": project.settings,
        "guideline": annotate.read_guideline(project),
        "consent": (annotate.consent_text(project), annotate.list_consent(project)),
        "background": annotate.background_text(project),
        "statement": corpus.unanswered_topics(project),
        "record": record,
        "posts": workflow.find_posts(project, limit=1000),
        "digests": [release.digest for release in corpus.list_releases(project)],
    }


@pytest.mark.slow
def test_each_shown_command_does_what_its_button_does(
    open_tab, saring, invent, write_csv, fill, tmp_path, monkeypatch
):
    """One project is run from the page, and its twin by the commands that the page shows."""
    ours, twin, done = tmp_path / "page" / "corpus", tmp_path / "corpus", set()
    ours.parent.mkdir()
    monkeypatch.chdir(ours.parent)
    tab = open_tab(ours)

    def both(action, /, **fields):
        job = tab.do(action, **fields)
        monkeypatch.chdir(tmp_path)
        program, *words = shlex.split(job.command)
        ran = saring(*([] if action == "init" else ["-C", twin]), *words)
        assert (program, ran.status) == ("saring", 0), ran.err
        assert state_of(ours) == state_of(twin), job.command
        done.add(action)
        return job

    def answer(name, pattern="*"):
        for root in (ours, twin):
            for path in (root / "rounds" / name).glob(f"{pattern}.xlsx"):
                fill(path, lambda text, path=path: "bodoh" in text or "boon" in path.name)

    rows = [(f"-p{number}", text) for number, text in enumerate([*invent(70), "ok"])]
    posts = write_csv("my posts.csv", ["no", "isi saya"], rows)
    both("init", folder="corpus", scheme="binary")
    both("import", files=write_csv("wrong.csv", ["text"], [["salah fail"]]))
    both("undo", number="1")
    both("import", files=posts, text_column="isi saya", id_column="no", platform="other")
    both("filter")
    both("keep", ids="-p70")
    both("keywords", words="kaki botol")
    (tmp_path / "edited.md").write_text("# Ours\n\nIt's short.\n", encoding="utf-8")
    both("guideline", text="# Ours\r\n\r\nIt's short.")
    both("example", post="-p1", label="non-hate", reason='No "group" is meant; $HOME.')
    both("gold", name="gold", experts="aminah, boon", size="6", push="on")
    answer("gold")
    both("close", name="gold")
    both("adjudicate", name="gold", expert="chong")
    answer("gold", "*chong*")
    both("close", name="gold")
    both("phase", annotators="ali,mei,siva,zul", size="4")
    both("push", name="training-1")
    answer("training-1")
    both("close", name="training-1")
    both("choose", top="3")
    both("team", annotators="ali, mei, siva")
    both("consent", text="# Ours\r\n\r\nIt's short.")
    questions = '[[questions]]\nname = "campus"\noptions = ["north", "south"]\n'
    (tmp_path / "edited.toml").write_text(questions, encoding="utf-8")
    both("background", text=questions)
    row = ["ali", "yes", "01/03/2025", "north"]
    signed = write_csv("signed.csv", ["name", "consent", "date", "campus"], [row])
    both("consents", file=signed, day_first="--day-first")
    assert both("withdraw", annotator="ali").result == 1
    assert "ali yes 1 2025-03-01 signed.csv 0" in tab.text("consent")
    both("round", name="trial", size="2", pilot="on", push="on")
    answer("trial")
    assert "Turn it into a pilot" not in tab.text("round?name=trial")
    assert both("adopt", name="trial").result.added == 2
    assert "Apart, in the pilot trial" in tab.text("home")
    both("pilot", name="trial")
    both("round", name="r1", size="60", seed="3", push="on")
    answer("r1")
    (tmp_path / "r1-ali.xlsx").write_bytes((twin / "rounds/r1/r1-ali.xlsx").read_bytes())
    assert both("pull", name="r1", files=ours / "rounds/r1/r1-ali.xlsx").result.added >= 60
    both("close", name="r1")
    both("exclude", annotator="siva", round_name="r1")
    both("exclude", annotator="siva", round_name="r1", undo="on")
    both("reopen", name="r1")
    both("close", name="r1")
    labelled = workflow.find_posts(open_project(ours), label="hate").posts
    both("review", name="again", ids=[hit.id for hit in labelled[:4]], via="web", push="on")
    assert both("links", name="again", renew="mei").page.count("<svg") >= 3
    both("leave", annotator="siva", to="zul")
    both("discard", name="again")
    assert "saring annotate estimate" in tab.text("home")
    estimated = both("estimate", by="platform", output="shares.csv")
    assert f"{estimated.result.shares['hate'].value:.1%}" in estimated.page
    both("release", version="1.0.0")
    assert "saring corpus package 1.0.0 corpus-1.0.0.zip" in tab.text("home")
    assert "16 open questions" in tab.text("home") and "For Word" in tab.text(
        "release?version=1.0.0"
    )
    both("statement", topic="Purpose", answer="To study <b>hate</b>.\r\n=And more.")
    assert (
        ">\nTo study &lt;b&gt;hate&lt;/b&gt;.\n=And more.</textarea>" in tab.get("statement").text
    )
    assert both("statement", topic="Purpose", answer="Old", clear="on").result.answers == {}
    package = both("package", version="1.0.0", out="corpus-1.0.0.zip")
    assert "corpus package" not in (home := tab.text("home")) and "annotate estimate" not in home
    assert "It is as it was made" in both("verify", version="1.0.0").page
    assert "its card says" in both("check", file=tmp_path / "corpus-1.0.0.zip").page
    both("audit", version="1.0.0")
    both("fit", recipe="ngram", release="1.0.0")
    for job in (
        estimated,
        both("export", version="1.0.0", out="corpus.csv", with_text="on"),
        both("predict", model="ngram", file=posts, output="labelled.csv", text_column="isi saya"),
        both("hits", words="bodoh", label="hate", where="platform=other", output="hits.csv"),
        both("report", file="report.html", with_names="on"),
    ):
        made = (tmp_path / job.download.name).read_bytes()
        assert tab.get(f"download?job={job.id}").data == made
    assert tab.get(f"download?job={package.id}").data[:2] == b"PK"
    again = tab.do(
        "predict",
        model="ngram",
        file=tmp_path / "labelled.csv",
        output="labelled.csv",
        text_column="isi saya",
    )
    assert b"isi saya" in tab.get(f"download?job={again.id}").data
    (ours / "notes").symlink_to(tmp_path / "unplugged")
    assert "The backup lacks these links" in both("backup", file="backup.zip").page
    for route in ("home", "rounds", "round?name=training-1", "releases", "models", "add"):
        assert tab.text(route)
    assert "Content warning" in tab.text("release?version=1.0.0")

    tried = tab.do("sentence", model="ngram", text="kau ni bodoh, tak nak dengar")
    echo, piped = (shlex.split(part) for part in tried.command.split(" | "))
    command = [sys.executable, "-m", "saring.cli", "-C", twin, *piped[1:]]
    ran = subprocess.run(command, input=echo[1], capture_output=True, encoding="utf-8", check=True)
    assert json.loads(ran.stdout) == tried.result

    both("extend", options="offensive")
    both("relabel", mapping=["offensive", "rude"])
    both("question", name="target", kind="multi", options="race, faith", when="label=hate,rude")
    assert "race" in tab.text("labels")
    assert both("erase", ids=labelled[-1].id).result.withdrawn
    assert ACTIONS.keys() - done == {"sentence", "youtube", "fetch", "serve", "stop", "reuse"}

    second = open_tab(init_project(tmp_path / "second").root)
    reused = second.do("reuse", file=tmp_path / "corpus-1.0.0.zip")
    assert reused.result.added == package.result.rows and "its card says" in reused.page
    assert reused.command == "saring corpus import corpus-1.0.0.zip"


@pytest.mark.parametrize(
    ("name", "package", "function", "typed"),
    [
        ("youtube", youtube, "collect_youtube", {"videos": ["https://youtu.be/a?b&c"]}),
        ("fetch", corpus, "fetch_corpus", {"name": ["hatem"]}),
        ("serve", annotate, "serve", {"host": ["0.0.0.0"], "port": ["8123"]}),
    ],
)
def test_commands_that_use_the_network_get_the_forms_values(
    project, saring, monkeypatch, name, package, function, typed
):
    given = []

    def called(_project, *arguments, **options):
        given.extend([*arguments, *options.values()])
        raise SystemExit(0)

    monkeypatch.setattr(package, function, called)
    saring("-C", project.root, *shlex.split(ACTIONS[name].command_line(typed))[1:])
    assert all(value in given for value in ACTIONS[name].arguments(typed, Path()).values())


def test_every_field_is_an_option_of_its_command(saring):
    for action in (action for action in ACTIONS.values() if action.command):
        offered = saring(*action.command.split(), "--help").out.split()
        flags = {field.option for field in action.fields if field.option.startswith("--")}
        assert flags <= {*offered}, action.command


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("collect import FILE", ("import", {"files": []})),
        ("annotate new r-1 --annotators A,B,C", ("round", {"name": ["r-1"], "annotators": []})),
        (
            "annotate new p --pilot --size 9",
            ("round", {"name": ["p"], "pilot": ["on"], "size": ["9"]}),
        ),
        ("annotate qualify new --size 9", ("phase", {"size": ["9"]})),
        ("train fit ngram --release 1.0.0", ("fit", {"recipe": ["ngram"], "release": ["1.0.0"]})),
        ("annotate estimate", ("estimate", {})),
        ("annotate estimate --scores OUT.csv", None),
    ],
)
def test_a_step_of_status_becomes_a_filled_form(step, expected):
    assert action_for(f"saring {step}") == expected


def test_a_failed_form_keeps_its_file_and_offers_the_columns(tab, project, write_csv):
    file = write_csv("posts.csv", ["no", "luahan"], [[1, "aku tak nak pergi"]])
    failed = tab.attempt("import", files=file, platform="tiktok", _back="./add")
    assert "has no text column" in failed.page and '<option value="luahan">' in failed.page
    assert '<option value="tiktok" selected>' in failed.page
    assert "choose one with “Column with the text”" in failed.page
    assert "--text-column" not in failed.page
    again = tab.do("import", files="posts.csv", text_column="luahan", _earlier=failed.id)
    assert "Column for the text</dt><dd>luahan" in again.page
    assert collect.funnel(project).collected == 1
    assert not any(path.is_file() for path in project.transfers.rglob("*"))


def test_the_columns_are_read_in_the_chosen_encoding(tab, tmp_path):
    (file := tmp_path / "jawi.csv").write_text("بيل,لواهن\n1,تق نق\n", encoding="cp1256")
    failed = tab.attempt("import", files=file, encoding="cp1256", text_column="missing")
    assert failed.offered("column") == ["بيل", "لواهن"]


@pytest.mark.parametrize(
    ("order", "date"), [("--day-first", "2026-03-01"), ("--month-first", "2026-01-03")]
)
def test_dates_that_fit_both_orders_are_settled_in_the_form(tab, project, write_csv, order, date):
    file = write_csv("posts.csv", ["text", "date"], [["aku tak nak pergi", "01/03/2026"]])
    unsure = tab.do("import", files=file, _back="./add")
    assert "Give “Day first” or “Month first”" in unsure.page and f'"{order}"' in unsure.page
    assert tab.do("import", files=file, day_first=order).command.endswith(f"posts.csv {order}")
    assert [post.created_at[:10] for post in workflow.find_posts(project).posts] == [date]


def test_a_flag_inside_a_command_stays_a_flag():
    message = "Give --sheet or --other, or run `saring collect import --sheet 2`."
    assert ACTIONS["import"].in_own_words(message) == message.replace("--sheet", "“Sheet”", 1)


def test_a_second_page_clears_only_what_a_killed_one_has_left(tab, project, write_csv):
    failed = tab.attempt("import", files=write_csv("posts.csv", ["no", "luahan"], [[1, "tak nak"]]))
    with subprocess.Popen([sys.executable, "-Sc", ""]) as ended:
        (left := project.transfers / f"{ended.pid}-0").mkdir()
    with Dashboard(project.root):
        assert not left.exists()
    again = tab.do("import", files="posts.csv", text_column="luahan", _earlier=failed.id)
    assert again.result.added == 1


def test_a_backup_that_is_written_but_incomplete_can_be_downloaded(tab, monkeypatch):
    monkeypatch.setattr(actions, "in_own_process", lambda function, *given: function(*given))
    monkeypatch.setattr(backups, "pull_from_servers", lambda _: {"r": "Doccano is down."})
    failed = tab.attempt("backup", file="backup.zip")
    assert "Doccano is down" in failed.page and "Download backup.zip" in failed.page
    assert tab.get(f"download?job={failed.id}").data[:2] == b"PK"


def test_long_work_runs_once_shows_progress_and_outlives_its_tab(tab, monkeypatch):
    runs, may_end = [], Event()

    def work(project):
        runs.append(project)
        with task("Sifting", total=10) as advance:
            advance(4)
            may_end.wait(60)
        return collect.funnel(project)

    monkeypatch.setitem(ACTIONS, "filter", Action("collect filter", work, "Filter"))
    first, second = (tab.send("filter", _token="same").location for _ in range(2))
    assert first == second and "Sifting: 4 of 10" in tab.text(first)
    assert "still at work" in tab.text("posts")
    may_end.set()
    assert tab.get(first).status_code == 303
    assert "finished, see the result" in tab.text("posts")
    assert tab.send("filter", _token="same").location == first and len(runs) == 1


def test_a_guideline_that_changed_meanwhile_is_not_overwritten(tab, project):
    digest = annotate.read_guideline(project).digest
    project.guideline.write_text("From an editor\n", encoding="utf-8")
    failed = tab.attempt("guideline", text="From the page", based_on=digest, _back="./guideline")
    assert "has changed since" in failed.error and "From the page</textarea>" in failed.page
    assert project.guideline.read_text(encoding="utf-8") == "From an editor\n"


def test_a_relabelling_warns_of_the_guideline(tab):
    assert (
        "may still use the old names"
        in tab.attempt("relabel", mapping=["hate", "benci"]).warnings[0]
    )


def test_gold_cannot_become_an_example(tab, project, write_csv):
    rows = [("g1", "kau ni bodoh betul", "hate")]
    annotate.import_gold(project, write_csv("gold.csv", ["id", "text", "label"], rows))
    assert "give away the answer" in tab.attempt("example", post="g1", label="hate").error
    assert "bodoh betul" not in annotate.read_guideline(project).text


def test_the_annotators_page_has_its_own_port_and_process(tab, project):
    tab.site.port = 8123
    assert "must not reach" in tab.attempt("serve", host="127.0.0.1", port="8123").error
    url = tab.do("serve", host="127.0.0.1", port="0").result
    assert annotate.is_served(project) and tab.site._server.pid != os.getpid()
    assert "served already" in tab.attempt("serve", host="127.0.0.1", port="0").error
    assert requests.get(f"{url}{tab.keys.path}/posts", timeout=30).status_code == 404
    assert "label.js" in requests.get(url + tab.keys.link, timeout=30).text
    tab.do("stop")
    assert not annotate.is_served(project)


@pytest.mark.parametrize(
    ("action", "fields", "message"),
    [
        ("round", {"name": "r", "size": "ten"}, "whole number"),
        ("round", {"size": "10"}, "is empty"),
        ("review", {"name": "r", "ids": "p9", "annotators": "a,b,c"}, "No post has the id p9"),
        ("keywords", {"words": "bodo", "remove": "on"}, "did you mean 'bodoh'"),
        ("team", {"annotators": "ali, ALI"}, "named twice"),
        ("extend", {"options": "Hate"}, "different ones"),
        ("example", {"post": "p9", "label": "hat"}, "did you mean 'hate'"),
        ("statement", {"topic": "Purpos", "answer": "x"}, "did you mean 'Purpose'"),
        ("statement", {"topic": "Purpose"}, "is empty"),
        ("report", {"file": "saring.toml"}, "name it saring.html"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(tab, project, action, fields, message):
    before = state_of(project.root)
    assert message in tab.attempt(action, **fields).error
    assert state_of(project.root) == before


def test_data_on_a_second_sheet_is_shown_and_its_columns_chosen(tab, project, write_csv, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Data kajian saya"])
    sheet = book.create_sheet("Komen FB")
    sheet.append(["Bila", "Siapa", "Luahan"])
    sheet.append(["2025-03-14", "Siti", "aku tak nak pergi"])
    book.save(file := tmp_path / "komen.xlsx")
    other = write_csv("a.csv", ["text"], [["jom makan"]])
    failed = tab.attempt("import", files=[other, file], _back="./add")
    assert "it also has 'Komen FB'" in failed.error and "aku tak nak pergi" in failed.page
    assert '<option value="Komen FB">' in failed.page and 'value="a.csv" checked' in failed.page
    columns = {"text_column": "Luahan", "date_column": "Bila", "author_column": "Siapa"}
    tab.do("import", files="komen.xlsx", _earlier=failed.id, **columns)
    assert workflow.find_posts(project, where={"author": "siti", "month": "2025-03"}).total == 1
    assert "This erases 1 post" in tab.text("selection?to=erase&authors=@siti")
    assert tab.do("erase", authors="@siti").command.endswith("--author @siti")
    assert "no longer here" in tab.text("selection?to=erase&authors=@siti")
    assert "under “Author”" in tab.text("posts?q=@siti")


def test_commas_part_keywords(tab):
    assert tab.do("keywords", words="orang asing, bodo,").result[-2:] == ["orang asing", "bodo"]


def test_a_wrong_workbook_is_not_kept_and_its_cure_is_a_form(tab, project, stock, invent, tmp_path):
    stock(invent(6))
    annotate.new_round(project, "r2", ids=["p0"], annotators=["a", "b", "c"], push=True)
    assert tab.text("round?name=r2").count("↓ r2-") == 3
    assert "Next step in r2" in tab.text("home")
    failed = tab.attempt("pull", name="r2", files=project.root / "rounds/r/r-siva.xlsx")
    assert "folder" not in failed.error and len([*project.root.rglob("r-siva.xlsx")]) == 1
    assert '<a href="step?command=saring+annotate+pull+r">' in failed.page
    assert "Filled workbooks" in tab.text("step?command=saring+annotate+pull+r")
    assert tab.get("step?command=saring+annotate+discard+r").status_code == 400


def test_home_counts_the_posts_that_the_guideline_quotes(tab, project, stock, invent, fill):
    stock(invent(6))
    annotate.discard_round(project, "r")
    annotate.new_round(project, "r2", size=4, annotators=["a", "b", "c"])
    with project.read() as db:
        (post,) = db.execute("SELECT post FROM standing_items").fetchone()
    annotate.add_example(project, post, "hate")
    annotate.push_round(project, "r2")
    for workbook in (project.rounds / "r2").glob("*.xlsx"):
        fill(workbook)
    annotate.pull_round(project, "r2")
    assert "Left out: 1 post that the guideline quotes" in tab.text("home")
