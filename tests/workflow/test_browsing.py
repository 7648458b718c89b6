import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import collect, corpus, workflow
from saring.collect import search
from saring.core import InputError
from saring.core.text.queries import phrases_of, spans_of

POSTS = {
    "p1": "Kau ni BODOH betul, orang asing pun tahu",
    "p2": "kebodohan orang tu memang asing bagi aku",
    "p3": "@bodoh tengok https://example.org/bodoh ni",
    "p4": "𝐁𝐨𝐝𝐨𝐡🐷 macam orang, asing",
    "p5": "bodohlah 中国人 NOT or near",
}


@pytest.fixture
def add(project, write_csv):
    def posts(texts, name="posts.csv"):
        rows = [
            (post, text, "Kedah" if post < "p3" else "Perak", f"2025-0{at % 2 + 1}-15")
            for at, (post, text) in enumerate(texts.items())
        ]
        collect.import_posts(project, [write_csv(name, ["id", "text", "negeri", "date"], rows)])

    return posts


def ids(project, *words, **filters):
    return [hit.id for hit in workflow.find_posts(project, words, **filters).posts]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["bodoh"], {"p1": ["BODOH"], "p4": ["𝐁𝐨𝐝𝐨𝐡"]}),
        (["Bodo*"], {"p1": ["BODOH"], "p4": ["𝐁𝐨𝐝𝐨𝐡"], "p5": ["bodohlah"]}),
        (["orang asing"], {"p1": ["orang asing"], "p4": ["orang, asing"]}),
        (["asing", "aku"], {"p2": ["asing", "aku"]}),
        (["orang asing", "asing pun"], {"p1": ["orang asing pun"]}),
        (["🐷"], {"p4": ["🐷"]}),
        (["中国"], {"p5": ["中国"]}),
        (["NOT", '"or" NEAR('], {"p5": ["NOT", "or near"]}),
    ],
)
def test_whole_words_are_found_and_marked_as_they_were_written(project, add, words, expected):
    add(POSTS)
    hits = workflow.find_posts(project, words)
    marked = {hit.id: [hit.text[start:end] for start, end in hit.spans] for hit in hits.posts}
    assert marked == expected and hits.total == len(expected)


@pytest.fixture
def stocked(project, add):
    add(POSTS)
    return project


@given(st.text(max_size=12))
def test_whatever_is_typed_is_searched_for_or_refused(stocked, typed):
    try:
        hits = workflow.find_posts(stocked, typed)
    except InputError as error:
        assert "has no word" in str(error)
    else:
        assert all(spans_of(phrases_of([typed]), hit.text) for hit in hits.posts)


def test_filters_and_pages(project, add, write_csv):
    add(POSTS)
    assert ids(project, "orang", status="NEW") == ["p1", "p2", "p4"]
    labelled = [("p2", POSTS["p2"], "hate"), ("q1", "orang lain pula", "non-hate")]
    corpus.import_corpus(project, write_csv("labels.csv", ["id", "text", "label"], labelled))
    collect.filter_posts(project)
    collect.restore_posts(project, ["p1", "p2"])
    hits = workflow.find_posts(project, "orang", limit=2, offset=2)
    assert (hits.total, [hit.id for hit in hits.posts]) == (4, ["p4", "q1"])
    assert (hits.posts[1].status, hits.posts[1].labels) == (None, ["non-hate"])
    assert ids(project, label="Hate") == ids(project, "orang", label="hate") == ["p2"]
    assert ids(project, "tengok", status="kept") == []
    assert ids(project, where={"Negeri": "kedah", "month": "2025-02"}) == ["p2"]
    for filters, message in (
        ({"status": "kep"}, "kept"),
        ({"label": "hat"}, "hate"),
        ({"where": {"negri": "Kedah"}}, "negeri"),
    ):
        with pytest.raises(InputError, match=message):
            ids(project, **filters)


def test_the_index_follows_imports_and_their_undoing(project, add, monkeypatch):
    # As if each undo were killed before it could drop the index.
    monkeypatch.setattr("saring.collect.imports.drop_index", lambda project: None)
    monkeypatch.setattr(search, "_BATCH", 2)
    assert ids(project, "kopi") == []
    add({"a": "kopi satu", "b": "teh dua", "c": "kopi tiga"})
    assert ids(project, "kopi") == ["a", "c"]
    add({"d": "kopi empat", "e": "teh lima"}, "second.csv")
    assert ids(project, "kopi") == ["a", "c", "d"]
    # These take the places of the last two, and end with the same post.
    collect.undo_import(project, 2)
    add({"f": "susu enam", "e": "teh lima"}, "third.csv")
    assert (ids(project, "kopi"), ids(project, "susu")) == (["a", "c"], ["f"])
    collect.undo_import(project, 1)
    assert ids(project, "teh") == ["e"]


def test_searches_at_once_share_one_index(project, add, invent, monkeypatch):
    monkeypatch.setattr(search, "_BATCH", 10)
    add({f"p{number}": text for number, text in enumerate(invent(300))})
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(partial(workflow.find_posts, project), ["bodoh"] * 4)
    assert [hits.total for hits in results] == [100] * 4


@pytest.mark.parametrize("linked", [False, True])
def test_forget_reaches_the_index(project, add, tmp_path, linked):
    if linked:
        (tmp_path / "elsewhere").mkdir()
        project.cache.symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    add({"a": "zulkarnain tinggal di sini", "b": "kopi sedap di sini"})

    def holders():
        files = [*project.cache.resolve().rglob("*.db*"), project.database]
        return [file for file in files if b"zulkarnain" in file.read_bytes()]

    assert ids(project, "zulkarnain") == ["a"] and len(holders()) == 2
    workflow.forget(project, workflow.plan_forgetting(project, ["a"]))
    assert not holders()
    assert (ids(project, "zulkarnain"), ids(project, "sini")) == ([], ["b"])


def test_the_command_shows_each_hit_in_its_context(project, add, saring):
    add({"p1": f"{'panjang ' * 40}kau bodoh\x1b[2J betul", "p2": "bodoh lagi"})
    shown = saring("-C", project.root, "collect", "find", "bodoh", "--limit", 1).out
    assert "panjang kau «bodoh» [2J betul" in shown and "2 posts. For the next: --offset 1" in shown
    answer = saring("-C", project.root, "collect", "find", "lagi", "--json").json
    assert (answer["total"], answer["posts"][0]["id"]) == (1, "p2")


def test_real_tweets_are_found_as_a_pattern_finds_them(project, data):
    collect.import_posts(project, [data / "language/dev.csv"])
    every = workflow.find_posts(project, limit=5000).posts
    for word in ("tak", "orang", "bodoh"):
        pattern = re.compile(rf"(?<![a-z0-9@]){word}(?![a-z0-9])", re.IGNORECASE)
        expected = [post.id for post in every if pattern.search(post.text)]
        assert expected and ids(project, word, limit=5000) == expected


def test_the_quick_counts_are_those_of_every_posts_status(project, add, write_csv, invent):
    def check():
        every = workflow.find_posts(project, limit=100).posts
        expected = Counter(post.status for post in every if post.status)
        funnel = collect.funnel(project)
        counted = {"new": funnel.new, "kept": funnel.kept, **funnel.dropped}
        assert Counter(counted) == expected and funnel.collected == expected.total()
        for status in counted:
            hits = workflow.find_posts(project, status=status, limit=100)
            assert hits.total == len(hits.posts) == expected[status]
        months = sorted({post.created_at[:7] for post in every if post.created_at})
        assert workflow.filter_values(project)["month"] == months

    check()
    texts = {f"p{number}": text for number, text in enumerate([*invent(4), "ok", "ya", "tak"])}
    add(texts)
    labelled = [("p0", texts["p0"], "hate"), ("p4", "ok", "hate"), ("q1", "lain pula", "non-hate")]
    corpus.import_corpus(project, write_csv("labels.csv", ["id", "text", "label"], labelled))
    check()
    collect.filter_posts(project)
    add({"late": "baru sampai", "later": "lambat lagi"}, "late.csv")
    collect.restore_posts(project, ["p1", "p4", "p5", "late"])
    check()
    collect.undo_import(project, 1)
    check()


def test_an_undone_import_leaves_no_words_in_the_search_index(project, write_csv):
    def is_indexed():
        return any(b"rahsiaunik" in path.read_bytes() for path in project.cache.rglob("*.db*"))

    collect.import_posts(project, write_csv("a.csv", ["id", "text"], [("a", "kau ni rahsiaunik")]))
    assert workflow.find_posts(project, "rahsiaunik").total == 1 and is_indexed()
    collect.undo_import(project, 1)
    assert not is_indexed()
    assert workflow.find_posts(project, "rahsiaunik").total == 0
