"""Which posts, rows and details an erasure takes, and which it leaves."""

import json

import openpyxl
import pyarrow.parquet
import pytest

from saring import annotate, collect, corpus, train, workflow

LONG = "kau ni rahsiaunik sangat tak nak cakap dengan aku dah sebab semalam kita gaduh pasal duit"
AMIN = "Amin ya rabbal alamin"


def erase(project, *ids, **options):
    return workflow.forget(project, workflow.plan_forgetting(project, ids, **options))


@pytest.fixture
def bring(project, write_csv):
    """bring(rows) imports posts of (id, text, author), and says how many were added."""
    return lambda rows: (
        collect.import_posts(
            project, [write_csv("posts.csv", ["id", "text", "username"], rows)]
        ).added
    )


@pytest.fixture
def labelled(invent):
    return [
        (f"p{n}", text, "hate" if "bodoh" in text else "non-hate")
        for n, text in enumerate(invent(40))
    ]


@pytest.mark.parametrize("ending", [" ki…", " kita...", " https://t.co/a…"])
def test_a_retweet_that_was_cut_short_goes_and_stays_out(project, bring, ending):
    cut = f"RT @ali: {LONG.partition(' kita')[0]}{ending}"
    other = f"RT @mei: {LONG[:57]} kerana hujan lebat sang…"
    bring(
        [("a", LONG, "ali"), ("b", cut, "abu"), ("c", other, "abu"), ("d", "RT @ali: kau ni…", "")]
    )
    collect.filter_posts(project)
    assert erase(project, "a").posts == ["a", "b", "d"]
    assert bring([("e", cut, "siva")]) == 0


def test_erasing_whoever_retweeted_leaves_the_original(project, bring):
    rows = [("a", LONG, "ali"), ("b", f"RT @ali: {LONG}", "abu"), ("c", f"RT @ali: {LONG}", "mei")]
    bring(rows)
    assert erase(project, authors=["abu"]).posts == ["b"]
    assert bring([*rows, ("d", LONG, "ali")]) == 1


def test_a_strangers_few_words_are_no_copy(project, bring, tmp_path, write, query):
    rows = [("a", AMIN, "ali"), ("b", AMIN, "mei"), ("c", AMIN, "Ali"), ("d", AMIN, "")]
    bring([*rows, ("e", f"RT @ali: {AMIN}", "abu"), ("f", f"RT @mei: {AMIN}", "abu")])
    annotate.new_round(project, "r", annotators=["x", "y", "z"], posts=write("i.csv", "id\nb"))
    (workbook,) = annotate.push_round(project, "r").places["x"]
    file = workflow.backup(project, tmp_path / "backup.zip").file
    assert erase(project, "a").posts == ["a", "c", "d", "e"]
    assert openpyxl.load_workbook(workbook)["posts"]["B2"].value == AMIN
    restored = workflow.restore(file, tmp_path / "restored")
    assert query(restored, "SELECT id FROM posts ORDER BY 1") == [("b",), ("f",)]
    assert bring([*rows, ("g", AMIN, "ali")]) == 0
    assert bring([("h", AMIN, "siva")]) == 1


def test_a_strangers_copy_of_a_longer_post_goes_unless_copies_are_kept(project, bring):
    rows = [("a", LONG, "ali"), ("b", LONG, "mei")]
    bring(rows)
    assert workflow.plan_forgetting(project, ["a"]).posts == ["a", "b"]
    assert erase(project, "a", keep_copies=True).posts == ["a"]
    assert bring(rows) == 0


@pytest.mark.parametrize("keep_copies", [False, True])
def test_a_post_with_all_the_words_is_a_copy(project, bring, tmp_path, query, keep_copies):
    texts = [f"{LONG} 😂", LONG.upper(), f"@kawan {LONG} https://t.co/a", f"{LONG}, betul tak"]
    texts.append(f'Dia kata "{LONG}" teruk betul')
    copies = [(f"c{n}", text, "mei") for n, text in enumerate(texts)]
    others = [("x", LONG.replace("duit", "kerja"), "mei"), ("y", f"{AMIN} 🤲", "mei")]
    bring([("a", LONG, "ali"), ("b", AMIN, "ali"), *copies, *others])
    file = workflow.backup(project, tmp_path / "backup.zip").file
    erase(project, authors=["ali"], keep_copies=keep_copies)
    staying = [row[:1] for row in (copies + others if keep_copies else others)]
    for folder in (project, workflow.restore(file, tmp_path / "restored")):
        assert query(folder, "SELECT id FROM posts ORDER BY 1") == staying
    assert bring([("z", f"Wah {LONG}!", "siva")]) == keep_copies


def test_a_parent_that_is_cut_short_or_has_a_handle_goes(project, write_csv, query):
    def replies(prefix):
        parents = [f"{LONG[:60]}…", "@ali Siti gila", f"{LONG[:44]} kerana hujan le…", "@mei Amin"]
        return [(f"{prefix}{n}", f"betul {prefix}{n}", text) for n, text in enumerate(parents)]

    header = ["id", "text", "parent"]
    posts = [("a", LONG, ""), ("b", "Siti gila", ""), ("c", "Amin", ""), ("d", "Amin", "")]
    collect.import_posts(project, [write_csv("posts.csv", header, posts + replies("r"))])
    erase(project, "a", "b", "c")
    collect.import_posts(project, [write_csv("later.csv", header, replies("s"))])
    blanked = query(project, "SELECT id FROM posts WHERE parent = '[erased]' ORDER BY 1")
    assert blanked == [("r0",), ("r1",), ("s0",), ("s1",)]


def test_a_restore_erases_what_the_erasure_did_and_no_more(project, write_csv, tmp_path, query):
    first, edit, copy, retweet, other = (f"180000000000000012{n}" for n in range(1, 6))
    rows = [
        (first, "teks asal yang pendek", "ali", "", ""),
        (edit, LONG, "ali", first, ""),
        (copy, LONG, "mei", "", ""),
        (retweet, "RT @mei: kau…", "abu", "", copy),
        (other, "teks asal yang pendek", "siti", "", ""),
    ]
    header = ["id", "text", "username", "edit_of", "retweet_of"]
    collect.import_posts(project, [write_csv("posts.csv", header, rows)])
    file = workflow.backup(project, tmp_path / "backup.zip").file
    assert erase(project, first).posts == [first, edit, copy, retweet]
    restored = workflow.restore(file, tmp_path / "restored")
    assert query(restored, "SELECT id FROM posts") == [(other,)]


@pytest.mark.parametrize("author", ["ali", ""])
@pytest.mark.parametrize("text", [LONG, f"{LONG[:57]}…"])
def test_a_kept_copy_keeps_its_retweets(project, bring, author, text):
    retweets = [("c", f"RT @mei: {text}", "abu"), ("d", f"RT @ali: {text}", "abu")]
    bring([("a", LONG, author), ("b", LONG, "mei"), *retweets])
    assert erase(project, "a", keep_copies=True).posts == ["a", "d"]
    assert bring([("e", f"RT @ali: {text}", "siva")]) == 0
    if author:
        assert bring([("f", f"RT @mei: {text}", "siva")]) == 1


def test_a_later_retweet_stays_out_only_if_it_is_of_the_erased_post(project, bring):
    bring([("a", LONG, "ali")])
    erase(project, "a")
    words = LONG.split()
    cut = [(f"c{n}", f"RT @ali: {' '.join(words[:n])} da…", "abu") for n in range(7, len(words))]
    assert bring([*cut, ("w", f"RT @ali: {LONG} https://t.co/a", "abu")]) == 0
    assert bring([("x", f"RT @mei: {' '.join(words[:10])} jom derma darah", "abu")]) == 1
    assert bring([("y", f"RT @mei: {' '.join(words[:8])} jom der…", "abu")]) == 1


@pytest.mark.parametrize("platform", [None, "tiktok"])
def test_an_id_made_from_the_text_stops_no_stranger(project, write_csv, query, platform):
    def added(author):
        file = write_csv(f"{author}.csv", ["text", "username"], [(AMIN, author)])
        return collect.import_posts(project, [file], platform=platform).added

    added("ali")
    erase(project, query(project, "SELECT id FROM posts")[0][0])
    assert (added("ali"), added("siti")) == (0, 1)


def test_a_few_words_by_nobody_known_take_only_their_retweets(project, bring, tmp_path, query):
    rows = [("a", AMIN, ""), ("b", AMIN, ""), ("c", AMIN, "mei")]
    rows += [("d", f"RT @ali: {AMIN}", "abu"), ("e", f"RT @mei: {AMIN}", "abu")]
    bring(rows)
    file = workflow.backup(project, tmp_path / "backup.zip").file
    assert erase(project, "a").posts == ["a", "d"]
    restored = workflow.restore(file, tmp_path / "restored")
    assert query(restored, "SELECT id FROM posts ORDER BY 1") == [("b",), ("c",), ("e",)]
    assert (bring(rows), bring([("f", AMIN, "")])) == (0, 1)


def test_a_post_whose_id_got_a_suffix_stays_out(project, bring, query):
    rows = [("a", AMIN, "")]
    bring([("a", "lain", "")])
    bring(rows)
    erase(project, query(project, "SELECT id FROM posts WHERE id != 'a'")[0][0])
    assert bring(rows) == 0


@pytest.mark.parametrize("text", [LONG, "Selangor"])
@pytest.mark.parametrize("keep_copies", [False, True])
def test_a_later_reply_brings_no_erased_post_back(
    project, bring, write_csv, query, text, keep_copies
):
    bring([("a", text, "ali")])
    erase(project, "a", keep_copies=keep_copies)
    header = ["id", "text", "title", "parent", "quoted_text", "state"]
    file = write_csv("later.csv", header, [("r", "betul tu", text, text, text, "Selangor")])
    collect.import_posts(project, [file])
    ((title, parent, metadata),) = query(project, "SELECT title, parent, metadata FROM posts")
    assert (title, parent) == ("[erased]", "[erased]")
    assert json.loads(metadata) == {"quoted_text": "[erased]", "state": "Selangor"}


def test_a_short_post_leaves_titles_and_quotations_but_no_other_column(
    project, labelled, write_csv, query
):
    details = [("v1", "Selangor", "Selangor"), ("v2", "Selangor", "lain")]
    rows = [(*row, *details[n % 2], "Selangor") for n, row in enumerate(labelled)]
    rows = [(*row[:3], row[3] if n < 2 else f"w{n}", *row[4:]) for n, row in enumerate(rows)]
    rows.append(("v1", "Selangor", "non-hate", "v1", "", "", "Johor"))
    header = ["id", "text", "label", "video_id", "title", "parent_text", "state"]
    corpus.import_corpus(project, write_csv("posts.csv", header, rows))
    corpus.make_release(project, "1.0.0", metadata=["title", "parent_text", "state"])
    erase(project, "v1")
    expected = {
        "p0": {"title": "[erased]", "parent_text": "[erased]", "state": "Selangor"},
        "p1": {"title": "Selangor", "parent_text": "lain", "state": "Selangor"},
    }
    columns = "id, title, json_remove(metadata, '$.video_id')"
    stored = query(project, f"SELECT {columns} FROM posts WHERE id IN ('p0', 'p1')")
    assert {post: {"title": title, **json.loads(rest)} for post, title, rest in stored} == expected
    patch = {row["id"]: row["metadata"] for row in corpus.open_release(project, "1.0.1").records()}
    assert {post: patch[post] for post in expected} == expected


def test_a_parent_given_as_text_goes(project, write_csv, query):
    rows = [("a", "Siti gila", ""), ("b", "betul tu", "Siti gila"), ("c", "tak betul", "b")]
    collect.import_posts(project, [write_csv("posts.csv", ["id", "text", "parent"], rows)])
    erase(project, "a")
    assert query(project, "SELECT parent FROM posts ORDER BY id") == [("[erased]",), ("b",)]


def test_an_id_with_a_number_sign_is_a_post_of_its_own(project, labelled, write_csv):
    ids = [f"t{n // 4}#{n % 4}".removesuffix("#0") for n in range(40)]
    rows = [(post, *row[1:]) for post, row in zip(ids, labelled, strict=True)]
    # As given, the second row of t7 gets a number too.
    file = write_csv("posts.csv", ["id", "text", "label"], [*rows, rows[ids.index("t7")]])
    corpus.import_corpus(project, file)
    corpus.make_release(project, "1.0.0", as_given=True)
    released = {row["id"] for row in corpus.open_release(project, "1.0.0").records()}
    assert released == {*ids, "t7#4"}
    train.fit(project, "ngram", release="1.0.0")
    saved = project.models / "ngram" / "predictions.parquet"
    predicted = {*pyarrow.parquet.read_table(saved)["id"].to_pylist()}
    numbered = min(post for post in predicted if "#" in post and not post.startswith("t7"))
    erase(project, "t7", numbered)
    gone = {"t7", "t7#4", numbered}
    assert {row["id"] for row in corpus.open_release(project, "1.0.1").records()} == released - gone
    assert {*pyarrow.parquet.read_table(saved)["id"].to_pylist()} == predicted - gone


def digests(project):
    return {row.version: row.digest for row in corpus.list_releases(project) if row.digest}


@pytest.mark.parametrize("released_since", [False, True])
def test_a_restored_patch_has_the_number_of_the_same_data(
    project, labelled, write_csv, tmp_path, released_since
):
    corpus.import_corpus(project, write_csv("a.csv", ["id", "text", "label"], labelled[:35]))
    corpus.make_release(project, "1.0.0")
    file = workflow.backup(project, tmp_path / "backup.zip").file
    if released_since:
        corpus.import_corpus(project, write_csv("b.csv", ["id", "text", "label"], labelled[35:]))
        corpus.make_release(project, "1.0.1")
    first, second, third, *_ = corpus.open_release(project, "1.0.0").records("train")
    erase(project, first["id"])
    erase(project, second["id"])
    restored = workflow.restore(file, tmp_path / "restored")
    ((version, digest),) = digests(restored).items()
    assert version == ("1.0.0.2" if released_since else "1.0.2")
    assert digests(project)[version] == digest
    # Nor does a later patch of the restored copy take a number that the original has used.
    erase(restored, third["id"])
    assert not {*digests(restored)} & {row.version for row in corpus.list_releases(project)}


def with_amins(project, labelled, write_csv, labels):
    """Release 1.0.0, in which strangers a, b, ... wrote the same few words. Gives their row."""
    amins = [
        (name, AMIN, label, name, name * 2) for name, label in zip("abc", labels, strict=False)
    ]
    rows = [*amins, *((*row, row[0], "") for row in labelled)]
    header = ["id", "text", "label", "username", "negeri"]
    corpus.import_corpus(project, write_csv("corpus.csv", header, rows))
    corpus.make_release(project, "1.0.0", metadata=["negeri"])
    return amin_in(project, "1.0.0")


def amin_in(project, version):
    rows = corpus.open_release(project, version).records()
    return next((row for row in rows if row["text"] == AMIN), None)


def test_a_strangers_copy_takes_over_the_erased_row(project, labelled, write_csv, tmp_path):
    first = with_amins(project, labelled, write_csv, ["non-hate"] * 3)
    file = workflow.backup(project, tmp_path / "backup.zip").file
    erase(project, "a")
    expected = {"id": "b", "position": first["position"] + 1, "metadata": {"negeri": "bb"}}
    assert first["id"] == "a" and amin_in(project, "1.0.1") == first | expected
    assert corpus.open_release(project, "1.0.1").manifest["left_out"] == {"c": "copy"}
    erase(project, "b")
    assert amin_in(project, "1.0.2")["id"] == "c"
    assert digests(workflow.restore(file, tmp_path / "restored")) == digests(project)
    corpus.make_release(project, "1.1.0")
    assert not any(vars(corpus.diff_releases(project, "1.0.2", "1.1.0")).values())


def test_a_substitute_has_its_own_votes(project, labelled, write_csv):
    votes = [(key, text, *[label] * 3, key) for key, text, label in labelled]
    votes += [("a", AMIN, *["non-hate"] * 3, "ali"), ("b", AMIN, "hate", *["non-hate"] * 2, "mei")]
    collect.import_posts(
        project, [write_csv("p.csv", ["id", "text", "username"], [(*v[:2], v[-1]) for v in votes])]
    )
    header = ["id", "text", "annotator 1", "annotator 2", "annotator 3"]
    annotate.import_votes(project, write_csv("v.csv", header, [vote[:-1] for vote in votes]), "r")
    annotate.close_round(project, "r")
    corpus.make_release(project, "1.0.0")
    assert amin_in(project, "1.0.0")["decided_by"] == "unanimous"
    erase(project, "a")
    row = amin_in(project, "1.0.1")
    assert (row["id"], row["decided_by"]) == ("b", "majority")
    assert sorted(vote["label"] for vote in row["votes"]) == [0, 0, 1]


@pytest.mark.parametrize("cause", ["a tie", "a later label"])
def test_a_copy_that_cannot_take_over_is_counted(project, labelled, write_csv, caplog, cause):
    project = project.with_setting("split.conflicts", "majority")
    labels = ["non-hate", "non-hate", "hate"]
    with_amins(project, labelled, write_csv, labels if cause == "a tie" else labels[:2])
    if cause == "a later label":
        later = write_csv("later.csv", ["id", "text", "label"], [("b", AMIN, "non-hate")])
        annotate.import_gold(project, later)
    erase(project, "a")
    assert amin_in(project, "1.0.1") is None and "lacks b" in caplog.text
    card = (project.releases / "1.0.1" / "README.md").read_text(encoding="utf-8")
    assert "copy of an erased post" in card and "copy of another post" not in card


@pytest.mark.parametrize("in_prose", [False, True])
def test_the_guideline_is_named_only_if_it_will_still_quote_the_post(project, write_csv, in_prose):
    text = "Zulkarnain tinggal di rumah nombor tujuh belakang masjid lama itu"
    collect.import_posts(project, write_csv("posts.csv", ["id", "text"], [("p1", text)]))
    annotate.add_example(project, "p1", "hate")
    if in_prose:
        annotate.save_guideline(project, f"As in: {text}\n{annotate.read_guideline(project).text}")
    plan = workflow.plan_forgetting(project, ["p1"])
    expected = [str(project.guideline)] if in_prose else None
    assert plan.elsewhere.get("other_files") == expected
    assert workflow.forget(project, plan).elsewhere.get("other_files") == expected
    assert (text in annotate.read_guideline(project).text) == in_prose


def cells_of(path):
    book = openpyxl.load_workbook(path)
    return " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)


@pytest.fixture
def workbook(project, bring, invent):
    """Ali's workbook of a round that holds every post, with p0 and p1 as examples."""
    bring([("p0", f"b*bi {LONG}", ""), *((f"p{n + 1}", t, "") for n, t in enumerate(invent(5)))])
    collect.filter_posts(project)
    annotate.add_example(project, "p0", "hate", "Zulkarnainxq dihina")
    annotate.add_example(project, "p1", "hate", "Sebab yang kekal")
    annotate.new_round(project, "r1", size=6, annotators=["ali", "mei", "raj"])
    return annotate.push_round(project, "r1").places["ali"][0]


def test_an_example_goes_with_its_label_and_reason(project, workbook, query):
    assert "Zulkarnainxq" in cells_of(workbook)
    erase(project, "p0")
    [(stored,)] = query(project, "SELECT text FROM guidelines")
    for writing in (stored, annotate.read_guideline(project).text, cells_of(workbook)):
        assert "Zulkarnainxq" not in writing and "rahsiaunik" not in writing
        assert "Sebab yang kekal" in writing and "[erased]" not in writing
    assert b"Zulkarnainxq" not in project.database.read_bytes()


def test_a_late_workbook_with_an_erased_post_needs_no_mending(project, workbook, caplog):
    book = openpyxl.load_workbook(workbook)
    header, *rows = book["posts"].iter_rows()
    for row in rows:
        row[[cell.value for cell in header].index("label")].value = "hate"
    erase(project, "p0")
    book.save(workbook)
    pulled = annotate.pull_round(project, "r1")
    assert (pulled.added, pulled.problems) == (5, [])
    assert "still holds 1 erased post" in caplog.text


def test_a_download_is_named_and_not_the_file_that_the_erasure_deletes(project, bring, tmp_path):
    bring([("a", LONG, "ali")])
    made = project.transfers / "job" / "laporan.html"
    for path in (made, project.cache / "mine.html", tmp_path / "kept.html"):
        workflow.report_project(project, path, with_posts=True)
    plan = workflow.plan_forgetting(project, ["a"])
    assert plan.elsewhere == {
        "exports": [str((tmp_path / "kept.html").resolve())],
        "downloads": ["laporan.html (wherever the browser saved it)"],
    }
    assert workflow.forget(project, plan).elsewhere == plan.elsewhere and not made.exists()
