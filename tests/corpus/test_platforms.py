"""Where a post is from, from its import to a shared release."""

import json
from collections import Counter
from random import Random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import annotate, collect, corpus, train, workflow
from saring.annotate.rounds.sampling import draw_posts
from saring.core import InputError, ProjectError
from saring.core.posts import Post, store_posts
from saring.core.posts.erased import text_digest
from saring.core.text import mask
from saring.train.experiments import evaluate

LONG = 7508169969612620001
HEADER = ["id", "text", "label", "platform", "video_id", "negeri"]


def held(project, *columns):
    with project.read() as db:
        return [tuple(row) for row in db.execute(f"SELECT {', '.join(columns)} FROM posts")]


@pytest.fixture
def mixed(project, invent, write_csv):
    """200 labelled posts under 40 videos, of which the last 50 are from X."""
    rows = [
        (
            *(LONG + n, text, "hate" if "bodoh" in text else "non-hate"),
            *(
                "TikTok" if n < 150 else "Twitter",
                f"v{n // 5}",
                ["Johor", "Kedah", "kedah ", "KEDAH"][n % 4],
            ),
        )
        for n, text in enumerate(invent(200))
    ]
    return write_csv("mixed.csv", HEADER, rows)


def test_the_same_id_on_two_platforms_is_two_posts(project, write, invent):
    texts = invent(4)
    files = {
        name: write(
            f"{name}.csv", f"id,text,parent\n{LONG},{texts.pop()},\n9,{texts.pop()},{LONG}\n"
        )
        for name in ("x", "tiktok")
    }
    for added in (2, 0):
        for name, path in files.items():
            assert collect.import_posts(project, path, platform=name).added == added
    ids = [str(LONG), "9", f"tiktok:{LONG}", "tiktok:9"]
    texts = dict(held(project, "id", "text"))
    assert sorted(texts) == sorted(ids)
    collect.filter_posts(project)
    annotate.new_round(project, "r", annotators=["a", "b", "c"])
    annotate.push_round(project, "r")
    rows = [
        {*row}
        for row in openpyxl.load_workbook(next(project.rounds.rglob("*.xlsx")))["posts"].values
    ]
    for parent, reply in (ids[:2], ids[2:]):
        assert any({texts[parent], texts[reply]} <= row for row in rows)
    workflow.forget(project, workflow.plan_forgetting(project, [f"https://x.com/a/status/{LONG}"]))
    assert collect.import_posts(project, files["tiktok"], platform="tiktok").known == 2


def test_an_id_like_xs_is_withheld_until_the_platform_is_named(
    project, invent, write_csv, saring, tmp_path
):
    rows = [(LONG + n, text, "hate" if n % 2 else "non-hate") for n, text in enumerate(invent(40))]
    path, at = write_csv("a.csv", HEADER[:3], rows), ["-C", project.root, "corpus"]
    assert "--platform" in saring(*at, "import", path).err
    corpus.make_release(project, "1.0.0")
    assert "40 posts may be from X" in saring(*at, "export", "1.0.0", tmp_path / "o.csv").out
    assert "did you mean 'tiktok'" in saring(*at, "import", path, "--platform", "tiktk").error
    assert saring(*at, "import", path, "--platform", "TikTok").err == ""
    corpus.make_release(project, "1.0.1")
    assert corpus.export_release(project, "1.0.1", tmp_path / "o.csv").without_text == 0
    assert not any(vars(corpus.diff_releases(project, "1.0.0", "1.0.1")).values())


def test_posts_that_were_stored_without_ids_or_erased_stay_so(project, write):
    texts = ["satu<br>dua", "tiga<br>empat"]
    with project.write() as db:
        store_posts(db, [Post(texts[0])], kind="collected", source="a.csv", digest="")
        # This is the tombstone that the first releases stored.
        db.execute("INSERT INTO forgotten VALUES (?)", [text_digest(f"text {texts[1]}")])
    before = held(project, "id", "text")
    path = write("a.csv", f"comment_id,text,date\nc1,{texts[0]},2026-03-01\nc2,{texts[1]},\n")
    done = collect.import_posts(project, path, platform="youtube")
    assert (done.added, done.known, done.skipped) == (0, 1, 1)
    assert held(project, "id", "text") == before
    assert held(project, "platform", "created_at") == [("youtube", "2026-03-01T00:00:00")]


def test_sharing_follows_the_platform(project, mixed, tmp_path):
    corpus.import_corpus(project, mixed)
    corpus.make_release(project, "1.0.0")
    out = tmp_path / "out.jsonl"
    assert corpus.export_release(project, "1.0.0", out).withheld == {"x": 50}
    rows = [*map(json.loads, out.read_text(encoding="utf-8").splitlines())]
    assert {(row["platform"], row["text"] is None) for row in rows} == {
        ("x", True),
        ("tiktok", False),
    }
    assert corpus.export_release(project, "1.0.0", out, ids_only=True).without_text == 200


def test_the_card_gives_the_funnel_and_the_shares_of_each_platform(project, mixed, write_csv):
    collect.import_posts(project, mixed)
    collect.import_posts(project, write_csv("b.csv", ["text"], [["ok"]]), platform="tiktok")
    funnel = collect.filter_posts(project)
    rows = mixed.read_text(encoding="utf-8").splitlines()[1:]
    votes = [(row.split(",")[0], who, row.split(",")[2]) for row in rows for who in "abc"]
    annotate.import_votes(project, write_csv("v.csv", ["item", "annotator", "label"], votes), "r")
    annotate.close_round(project, "r")
    card = (corpus.make_release(project, "1.0.0").folder / "README.md").read_text(encoding="utf-8")
    assert "| Filter funnel | Posts | TikTok | X |" in card
    assert "| collected | 201 | 151 | 50 |" in card and f"| kept | {funnel.kept} |" in card
    assert "| dropped as short | 1 | 1 | 0 |" in card
    assert "| TikTok | 100 (66.7%) | 50 (33.3%) | 150 |" in card


def test_metadata_is_released_only_when_named_and_can_be_evaluated_by(project, mixed):
    corpus.import_corpus(project, mixed)
    corpus.make_release(project, "1.0.0")
    assert "Kedah" not in repr(corpus.open_release(project, "1.0.0").records())
    with pytest.raises(InputError, match="did you mean 'negeri'"):
        corpus.make_release(project, "1.1.0", metadata=["negri"])
    corpus.make_release(project, "1.1.0", metadata=["negeri"])
    test = corpus.open_release(project, "1.1.0").records("test")
    train.fit(project, "ngram", release="1.0.0")
    for release in ("1.0.0", "1.1.0"):
        slices = evaluate(project, "ngram", release=release, by=["negeri", "platform"]).by
        sizes = {part.value.title(): part.posts for part in slices["negeri"]}
        assert sizes == Counter(row["metadata"]["negeri"] for row in test)


def test_a_videos_comments_stay_in_one_split(project, mixed):
    corpus.import_corpus(project, mixed)
    with pytest.raises(ProjectError, match="each platform in one split"):
        corpus.make_release(project.with_setting("split.together", ["platform"]), "1.0.0")
    corpus.make_release(project.with_setting("split.together", ["Video ID"]), "1.0.0")
    rows = corpus.open_release(project, "1.0.0").records()
    assert len({((int(row["id"]) - LONG) // 5, row["split"], row["group"]) for row in rows}) == 40


def test_a_draw_is_stratified(project, mixed):
    collect.import_posts(project := project.with_setting("filters.language", "off"), mixed)
    collect.filter_posts(project)
    annotate.new_round(project, "r", size=40, annotators=["a", "b", "c"], stratify="negeri")
    with project.read() as db:
        drawn = [post for (post,) in db.execute("SELECT post FROM items")]
    assert Counter((int(post) - LONG) % 4 == 0 for post in drawn) == {True: 10, False: 30}


@given(st.lists(st.sampled_from("abcd"), min_size=1), st.integers(1, 30), st.integers(0, 99))
def test_each_stratum_is_within_one_of_its_share(values, size, seed):
    strata = {str(number): value for number, value in enumerate(values)}
    drawn = draw_posts(strata, size, "random", Random(seed), strata=strata)
    size = min(size, len(values))
    assert len({*drawn}) == size
    counts = Counter(map(strata.get, drawn))
    assert all(
        abs(counts[value] - size * n / len(values)) < 1 for value, n in Counter(values).items()
    )


def test_forget_erases_metadata_and_quotations_in_it(project, invent, write_csv):
    texts = [f'"{text}"' for text in invent(40)]
    rows = [
        (n, text, "hate" if n % 2 else "non-hate", f"rahsia-{n}-", texts[0])
        for n, text in enumerate(texts)
    ]
    corpus.import_corpus(project, write_csv("a.csv", [*HEADER[:3], "note", "answers"], rows))
    corpus.make_release(project, "1.0.0", metadata=["answers"])
    workflow.forget(project, workflow.plan_forgetting(project, ["0"]))
    stored = project.database.read_bytes()
    assert b"rahsia-1-" in stored and b"rahsia-0-" not in stored
    assert texts[0].strip('"').encode() not in stored
    patch = corpus.open_release(project, "1.0.1").records()
    assert {row["metadata"]["answers"] for row in patch} == {"[erased]"}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@nama.saya_1 betul.", "@USER betul."),
        ("\u200b@@user-ab1cd9 kau", "\u200b@USER kau"),
        ("@علي dan @小明 tu", "@USER dan @USER tu"),
        ("tanya u/Some-One_9 atau /u/abc.", "tanya @USER atau @USER."),
        ("vt.tiktok.com/ZS1/ ms-my.facebook.com/ali fb.watch/a", "[URL] [URL] [URL]"),
        ("youtube.com/@ali instagram.com/a.b redd.it/x", "[URL] [URL] [URL]"),
        ("kau/aku menu/harga r/malaysia @ rumah", None),
    ],
)
def test_masking_covers_their_handles_and_links(text, masked):
    assert mask(text) == (masked or text)


def test_a_link_that_a_tweet_shares_does_not_make_it_shareable(project, write):
    rows = f"1790000000000000123,satu,facebook.com/a/posts/1\n{LONG},dua,tiktok.com/@a/video/75\n"
    collect.import_posts(project, write("a.csv", f"id,text,url\n{rows}"))
    assert held(project, "platform", "from_x") == [(None, 1), ("tiktok", 0)]


def test_a_file_keeps_its_ids_when_another_column_is_read_as_the_id(project, write):
    path = write("a.csv", "id,comment_id,text\n1,c1,sama\n2,c2,sama\n")
    collect.import_posts(project, path, id_column="id")
    assert collect.import_posts(project, path).known == 2
    assert held(project, "id") == [("1",), ("2",)]


def test_one_comment_is_erased_without_its_copies_and_stays_out_if_edited(project, write):
    path = write("a.csv", f"id,text\n{LONG},Amin\n{LONG + 1},Amin\n")
    collect.import_posts(project, path, platform="facebook")
    workflow.forget(project, workflow.plan_forgetting(project, [str(LONG)], keep_copies=True))
    later = write("b.csv", f"id,text\n{LONG},Amin ya\n{LONG + 2},Amin\n")
    collect.import_posts(project, later, platform="facebook")
    assert held(project, "id") == [(str(LONG + 1),), (str(LONG + 2),)]


def test_a_post_without_its_true_id_is_known_by_its_link(project, invent, write_csv, caplog):
    link = "https://www.youtube.com/watch?v=aaaaaaaaaa1&lc=Ug{:020}".format
    rows = [(text, ("hate", "non-hate")[n % 2], link(n)) for n, text in enumerate(invent(30))]
    corpus.import_corpus(project, path := write_csv("a.csv", ["text", "label", "url"], rows))
    assert len(workflow.plan_forgetting(project, [link(3)]).posts) == 1
    corpus.make_release(project, "1.0.0")
    corpus.export_release(project, "1.0.0", path.with_name("out.csv"))
    assert "30 rows go out with no text and an id that Saring made" in caplog.text


def test_a_chat_goes_out_without_its_text_or_its_name(project, write, write_csv, invent, tmp_path):
    texts = invent(60)
    chat = "".join(f"13/10/2025, 21:05 - Ali: {text}\n" for text in texts)
    collect.import_posts(project, write("WhatsApp Chat with Siti.txt", chat))
    votes = [(text, *["hate" if "bodoh" in text else "non-hate"] * 2) for text in texts]
    annotate.import_votes(project, write_csv("v.csv", ["text", "a1", "a2"], votes), "r")
    annotate.close_round(project, "r")
    corpus.make_release(project, "1.0.0")
    out = tmp_path / "out.jsonl"
    assert corpus.export_release(project, "1.0.0", out).withheld == {"whatsapp": 60}
    assert not any(text in out.read_text(encoding="utf-8") for text in texts)
    assert corpus.export_release(project, "1.0.0", out, with_text=True).without_text == 0
    release = corpus.open_release(project, "1.0.0")
    assert {row["source"] for row in release.records()} == {"WhatsApp"}
    assert not any(b"Siti" in file.read_bytes() for file in release.folder.glob("*.*"))
