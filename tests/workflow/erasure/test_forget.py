import csv
import gzip
import io
import json
import shutil
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from openpyxl.comments import Comment

from saring import annotate, collect, corpus, train, workflow
from saring.core import InputError, ProjectError, init_project, open_project, store
from saring.core.files import user_home
from saring.train.model import storage

SECRET = "kau ni rahsiaunik sangat tak nak cakap dengan aku dah"
SECRET_ID, RETWEET_ID = "1790000000000000011", "1790000000000000021"


def unpacked(content):
    """The bytes, and those of everything that is packed in them."""
    yield content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))
    elif content.startswith(b"PAR1"):
        yield str(pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()).encode()
    elif content.startswith(b"\x1f\x8b"):
        yield from unpacked(gzip.decompress(content))


def holders(project, needle):
    return sorted(
        path.relative_to(project.root).as_posix()
        for path in project.root.rglob("*")
        if path.is_file() and any(needle.encode() in part for part in unpacked(path.read_bytes()))
    )


@pytest.fixture(scope="module")
def original(tmp_path_factory, invent):
    folder = tmp_path_factory.mktemp("forget")
    project = init_project(folder / "original")
    posts = [{"id_str": f"p{n}", "full_text": text} for n, text in enumerate(invent(59))]
    secret = {"id_str": SECRET_ID, "full_text": SECRET, "user": {"screen_name": "Penulis"}}
    retweet = {"id_str": RETWEET_ID, "full_text": "RT @Penulis: kau…", "retweeted_status": secret}
    (folder / "posts.json").write_text(json.dumps([secret, retweet, *posts]), encoding="utf-8")
    collect.import_posts(project, [folder / "posts.json"])
    collect.filter_posts(project)
    annotate.new_round(project, "r", annotators=["ali", "mei", "siva"], size=60)
    for name, (path,) in annotate.push_round(project, "r").places.items():
        book = openpyxl.load_workbook(path)
        for _, text, label, note in book["posts"].iter_rows(min_row=2):
            dissent = text.value == SECRET and name == "ali"
            label.value = "hate" if dissent or "bodoh" in text.value else "non-hate"
            note.value = SECRET if dissent else None
        book.save(path)
    with (project.rounds / "r" / "siva.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(book["posts"].values)
    annotate.pull_round(project, "r")
    annotate.close_round(project, "r")
    annotate.adjudicate(project, "r", splits=True)
    corpus.make_release(project, "1.0.0")
    corpus.make_release(project, "1.0.1")
    train.fit(project, "ngram", release="1.0.0")
    corpus.export_release(project, "1.0.0", folder / "export.csv")
    workflow.backup(project, folder / "backup.zip")
    return project


@pytest.fixture
def project(original, tmp_path):
    return open_project(shutil.copytree(original.root, tmp_path / "project"))


def test_no_file_keeps_the_text_and_all_else_survives(project, original):
    assert len(holders(project, SECRET)) == 9
    splits = {row["id"]: row["split"] for row in corpus.open_release(project, "1.0.0").records()}
    done = workflow.forget(project, workflow.plan_forgetting(project, [SECRET_ID]))
    assert holders(project, "rahsiaunik") == holders(project, SECRET_ID) == []
    assert (done.posts, done.votes) == ([SECRET_ID, RETWEET_ID], 3)
    assert done.elsewhere["models"] == ["ngram"]
    assert done.elsewhere["exports"] == [str(original.root.parent / "export.csv")]

    listed = [
        (release.version, release.state, release.replaced_by)
        for release in corpus.list_releases(project)
    ]
    assert listed == [
        ("1.0.0", "withdrawn", "1.0.0.1"),
        ("1.0.0.1", "released", None),
        ("1.0.1", "withdrawn", "1.0.2"),
        ("1.0.2", "released", None),
    ]
    assert [path.name for path in (project.releases / "1.0.0").iterdir()] == ["WITHDRAWN.md"]
    with pytest.raises(ProjectError, match="withdrawn"):
        corpus.open_release(project, "1.0.0")
    del splits[SECRET_ID]
    assert {
        row["id"]: row["split"] for row in corpus.open_release(project, "1.0.0.1").records()
    } == splits
    pulled = annotate.pull_round(project, "r")
    assert (pulled.known, pulled.changed, pulled.problems) == (4 * 59, 0, [])
    assert train.load_model(project, "ngram").probabilities(["kau bodoh"]).shape == (1, 2)

    assert collect.import_posts(project, [original.root.parent / "posts.json"]).added == 0
    assert holders(project, "rahsiaunik") == []


def test_by_author_or_compliance_file(project, write):
    assert workflow.plan_forgetting(project, authors=["@penulis"]).posts == [SECRET_ID, RETWEET_ID]
    events = [(SECRET_ID, "deleted"), ("p1", "scrub_geo"), ("1790000000000000999", "suspended")]
    lines = [json.dumps({"id": post, "action": "delete", "reason": why}) for post, why in events]
    plan = workflow.plan_forgetting(project, file=write("compliance.jsonl", "\n".join(lines)))
    assert (plan.posts, plan.unknown) == ([SECRET_ID, RETWEET_ID], ["1790000000000000999"])


def test_the_users_own_files_and_backups_are_named_and_left(project, tmp_path):
    collect.export_posts(project, project.root / "mine.xlsx")
    (project.root / "notes.txt").write_text("nothing of it here\n", encoding="utf-8")
    workflow.backup(project, tmp_path / "backup.zip")
    elsewhere = workflow.plan_forgetting(project, [SECRET_ID]).elsewhere
    assert elsewhere["other_files"] == [str(project.root / "mine.xlsx")]
    assert str(tmp_path / "backup.zip") in elsewhere["backups"]


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_it_asks_first(project, saring, monkeypatch, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    ran = saring("-C", project.root, "corpus", "forget", SECRET_ID)
    assert ran.status == 1 and "This erases 2 posts" in ran.err and "Nothing was erased" in ran.err
    assert len(holders(project, SECRET)) == 9


@pytest.mark.slow
def test_killed_midway_it_finishes_when_run_again(original, killed_at, tmp_path):
    def outcome(project):
        done = workflow.forget(project, workflow.plan_forgetting(project, authors=["penulis"]))
        files = {path.relative_to(project.root) for path in project.root.rglob("*")}
        releases = [
            (release.version, release.replaced_by) for release in corpus.list_releases(project)
        ]
        return done.elsewhere, files, releases, holders(project, "rahsiaunik")

    def copy(name):
        return open_project(shutil.copytree(original.root, tmp_path / name))

    unharmed = outcome(copy("unharmed"))
    assert Path("rounds/r/report.html") in unharmed[1] and not unharmed[3]
    for write in count(1, 6):
        project = copy(f"project-{write}")
        command = ["-C", project.root, "corpus", "forget", "--author", "penulis", "--yes"]
        killed = killed_at(write, *command)
        assert outcome(project) == unharmed
        if not killed:
            break
    assert write > 18


def test_quotations_go_and_files_that_are_not_ours_are_left_whole(project, write):
    project.guideline.write_text("Contoh: " + SECRET.replace(" tak ", "\ntak "), encoding="utf-8")
    annotate.new_round(project, "again", annotators=["a", "b", "c"], posts=write("i.csv", "id\np1"))
    annotate.push_round(project, "again")
    form = project.rounds / "r" / "form.csv"
    form.write_text(f"Timestamp,{SECRET},lain\n2026-01-01,Ya,Tidak\n", encoding="utf-8")
    done = workflow.forget(project, workflow.plan_forgetting(project, [SECRET_ID]))
    assert holders(project, "rahsiaunik") == ["guideline.md", "rounds/r/form.csv"]
    assert done.elsewhere["other_files"] == [str(project.guideline), str(form)]


def test_a_damaged_release_is_named_and_blocks_nothing(project):
    (project.releases / "1.0.1" / "manifest.json").write_text("{}", encoding="utf-8")
    done = workflow.forget(project, workflow.plan_forgetting(project, [SECRET_ID]))
    assert (done.releases, done.elsewhere["damaged_releases"]) == (["1.0.0"], ["1.0.1"])


def test_a_surviving_copy_keeps_the_erased_posts_split(tmp_path, write_csv, invent):
    project = init_project(tmp_path / "copies")
    labels = ["hate", "non-hate"] * 20
    rows = [
        (f"{handle}{n}", f"@{handle} {text}", labels[n])
        for handle in "ab"
        for n, text in enumerate(invent(40))
    ]
    corpus.import_corpus(project, write_csv("copies.csv", ["id", "text", "label"], rows))

    def splits(version):
        corpus.make_release(project, version)
        return {
            row["text"]: row["split"] for row in corpus.open_release(project, version).records()
        }

    before = splits("1.0.0")
    erased = [f"a{n}" for n in range(40)]
    workflow.forget(project, workflow.plan_forgetting(project, erased, keep_copies=True))
    assert splits("1.1.0") == before


@pytest.mark.parametrize(
    "url",
    [
        f"https://x.com/Penulis/status/{SECRET_ID}?s=20&t=abc",
        f"https://mobile.twitter.com/Penulis/status/{SECRET_ID}/photo/1",
        f"x.com/i/web/status/{SECRET_ID}",
    ],
)
def test_by_url(original, url, write_csv):
    listed = write_csv("takedown.csv", ["Link"], [[url]])
    assert workflow.plan_forgetting(original, [url]).posts == [SECRET_ID, RETWEET_ID]
    assert workflow.plan_forgetting(original, file=listed).posts == [SECRET_ID, RETWEET_ID]


def test_it_fails_when_nothing_matches(project, saring, write):
    before = project.database.read_bytes()
    for named in (["404"], ["--author", "nobody"], ["--file", write("ids.csv", "id\n404")]):
        ran = saring("-C", project.root, "corpus", "forget", *named, "--yes")
        assert "No post of this project matches" in ran.error and "not finished" not in ran.err
    with pytest.raises(InputError, match="empty"):
        workflow.plan_forgetting(project, authors=["@"])
    assert project.database.read_bytes() == before


def test_names_without_posts_are_told_from_those_erased_earlier(project, saring):
    command = ["-C", project.root, "corpus", "forget", "--yes", "--json"]
    first = saring(*command, "--author", "https://x.com/Penulis").json
    again = saring(*command, SECRET_ID, "404", "--author", "nobody").json
    assert again["already"] == [SECRET_ID] and again["elsewhere"] == first["elsewhere"]
    assert (again["unknown"], again["unknown_authors"]) == (["404"], ["nobody"])


def test_exported_posts_and_predictions_are_named(project, tmp_path):
    posts, labelled, failed = (tmp_path / name for name in ("a.csv", "b.csv", "a.csv/c.csv"))
    collect.export_posts(project, posts)
    train.predict(project, "ngram", posts, output=labelled)
    with pytest.raises((OSError, InputError)):
        collect.export_posts(project, failed)
    exports = workflow.plan_forgetting(project, [SECRET_ID]).elsewhere["exports"]
    assert [place for place in exports if str(tmp_path) in place] == [str(posts), str(labelled)]


def test_comments_and_added_columns_go_with_their_row(project):
    path = sorted((project.rounds / "r").glob("*ali*.xlsx"))[0]
    book = openpyxl.load_workbook(path)
    for _, text, label, _ in [*book["posts"].iter_rows(min_row=2)]:
        remark = "rahsiaunik lagi" if text.value == SECRET else "biasa"
        label.comment = Comment(f"{remark} {SECRET}", "ali")
        book["posts"].cell(text.row, 7, remark)
    book.save(path)
    workflow.forget(project, workflow.plan_forgetting(project, [SECRET_ID]))
    assert holders(project, "rahsiaunik") == []
    rows = openpyxl.load_workbook(path)["posts"].iter_rows(min_row=2)
    kept = [(row[2].comment.text, row[6].value) for row in rows if row[0].value]
    assert kept == [("biasa [erased]", "biasa")] * 59


def test_it_erases_where_links_lead(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    workbook = sorted((project.rounds / "r").glob("*.xlsx"))[0]
    links = [workbook, project.rounds / "r", project.releases / "1.0.0", project.models]
    for path in links:
        path.symlink_to(path.rename(outside / path.name))
    (project.rounds / "unplugged").symlink_to(tmp_path / "nowhere")
    done = workflow.forget(project, workflow.plan_forgetting(project, [SECRET_ID]))
    assert holders(replace(project, root=tmp_path), "rahsiaunik") == []
    assert all(path.is_symlink() and path.exists() for path in links)
    assert done.elsewhere["unfollowed_links"] == [str(project.rounds / "unplugged")]


def test_it_waits_for_a_training_and_then_names_its_model(project, monkeypatch):
    plan, write = workflow.plan_forgetting(project, [SECRET_ID]), storage.write_reports

    def write_during_forget(*arguments, **options):
        with pytest.raises(ProjectError, match="such as a training"):
            workflow.forget(project, plan)
        return write(*arguments, **options)

    monkeypatch.setattr(store, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(storage, "write_reports", write_during_forget)
    train.fit(project, "ngram", release="1.0.0", name="late")
    assert workflow.forget(project, plan).elsewhere["models"] == ["late", "ngram"]
    assert train.load_model(project, "late").probabilities(["kau bodoh"]).shape == (1, 2)


def test_no_command_starts_while_posts_are_erased(project, saring, monkeypatch):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.1)
    with project.out_of_use():
        assert "being erased" in saring("-C", project.root, "corpus", "release", "2.0.0").error


def erase(project, *ids, **options):
    return workflow.forget(project, workflow.plan_forgetting(project, ids, **options))


def test_a_restore_erases_again_even_when_the_project_is_lost(project, original, tmp_path, caplog):
    erase(project, SECRET_ID)
    splits = [*corpus.open_release(project, "1.0.2").records()]
    shutil.rmtree(project.root)
    restored = workflow.restore(original.root.parent / "backup.zip", tmp_path / "restored")
    assert holders(restored, "rahsiaunik") == holders(restored, SECRET_ID) == []
    assert [*corpus.open_release(restored, "1.0.2").records()] == splits
    assert "stay erased" in caplog.text and "ngram" in caplog.text
    assert collect.import_posts(restored, [original.root.parent / "posts.json"]).added == 0
    assert holders(replace(restored, root=user_home()), "rahsiaunik") == []


def test_an_erasure_reaches_no_other_projects_backup(project, original, tmp_path):
    other = init_project(tmp_path / "other")
    collect.import_posts(other, [original.root.parent / "posts.json"])
    file = workflow.backup(other, tmp_path / "other.zip").file
    erase(project, SECRET_ID)
    assert holders(workflow.restore(file, tmp_path / "restored"), "rahsiaunik") == ["corpus.db"]


def test_an_erasure_outlives_a_backup_of_an_older_format(request, tmp_path, query):
    file = request.config.rootpath / "tests" / "formats" / "3.zip"
    project = workflow.restore(file, tmp_path / "first")
    erase(project, query(project, "SELECT post FROM splits")[0][0])
    restored = workflow.restore(file, tmp_path / "second")
    assert query(restored, "SELECT id FROM posts") == query(project, "SELECT id FROM posts")


@pytest.mark.slow
def test_a_restore_that_is_killed_while_it_erases_finishes(project, original, killed_at, tmp_path):
    erase(project, SECRET_ID)
    file = original.root.parent / "backup.zip"
    for write in count(16, 15):
        if not killed_at(write, "restore", file, tmp_path / f"project-{write}"):
            break
        assert holders(workflow.restore(file, tmp_path / f"project-{write}"), "rahsiaunik") == []
    assert write > 31
