from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.core.posts import Post, store_posts
from saring.core.store import connect
from saring.core.text import KeywordMatcher
from saring.core.text.markup import decode_entities

X_ID = "1294030472427835393"


def into(db, posts):
    return store_posts(db, posts, kind="labelled", source="a", digest=None)


@pytest.fixture
def db(project):
    with project.write() as connection:
        yield connection


IDS = st.sampled_from([None, "1", "2", "1.29403E+18", "1294030472427830000"])


@given(st.lists(st.builds(Post, st.sampled_from(["a", "b", "c d"]), IDS), max_size=12))
def test_no_text_is_lost_and_a_second_import_adds_nothing(project, posts):
    with connect(project.database) as db:
        db.execute("BEGIN")
        first, second = into(db, posts), into(db, posts)
        held = dict(db.execute("SELECT id, text FROM posts").fetchall())
    assert [held[post_id] for post_id in first.ids] == [post.text for post in posts]
    assert (first.added, first.added + first.known) == (len(held), len(posts))
    assert (second.added, second.ids) == (0, first.ids)


def test_every_row_without_an_id_is_a_post_even_across_batches(db):
    assert into(db, [Post("sama")] * 10_002).added == 10_002


@pytest.mark.parametrize(
    "rounded", ["1294030472427830000", "1.29403E+18", "1,29403E+18", "1.2940304724278354e+18"]
)
def test_rounded_ids_are_warned_of_and_merge_nothing(db, caplog, rounded):
    stored = into(db, [Post("satu", rounded), Post("dua", rounded), Post("dua", rounded)])
    assert (stored.added, stored.rounded) == (3, 3)
    assert "a spreadsheet has rounded 3" in caplog.text
    assert db.execute("SELECT sum(from_x) FROM posts WHERE id LIKE 's-%'").fetchone()[0] == 3


def test_a_true_id_that_ends_in_zeros_is_kept(db, caplog):
    ids = ["1294030472427830000", X_ID, "1294030472427835397"]
    assert into(db, [Post(post_id, post_id) for post_id in ids]).ids == ids
    assert "rounded" not in caplog.text


def test_an_id_that_passed_through_a_float_merges_nothing(db):
    through = str(int(float(X_ID)))
    assert into(db, [Post("satu", through), Post("dua", through)]).added == 2


def test_one_post_from_two_tools_is_one_post(db):
    round_id, text = str(int(float(X_ID))), "kata " * 20
    into(db, [Post("satu, dua", X_ID), Post(f"@ali {text}, lagi", round_id)])
    assert into(db, [Post("satu…", X_ID), Post(f"{text}… https://t.co/a", round_id)]).known == 2


def test_a_forgotten_post_stays_out_in_every_guise(db):
    # These are the tombstones that the first releases stored.
    marks = [sha256(mark.encode()).hexdigest() for mark in (f"id {X_ID}", "text roti & kopi")]
    db.executemany("INSERT INTO forgotten VALUES (?)", zip(marks))
    guises = [
        Post("lain", X_ID),
        Post("roti  &amp; kopi\n"),
        Post("roti & kopi", "4", author="siti"),
        Post("RT @ali: roti & kopi", "5"),
        Post("dipotong", "6", retweet_of=X_ID),
        Post("disunting", "7", edit_of=X_ID),
    ]
    stored = into(db, [*guises, Post("teh", "8")])
    assert (stored.ids, stored.forgotten) == ([None] * 6 + ["8"], 6)


def test_keywords_are_whole_words_outside_links_and_handles():
    matcher = KeywordMatcher(["gila", "Kurang Ajar", "babi", "sial", " ", "c++"])
    text = "#GILA, kurang\najar @babi sosial c++ https://contoh.my/sial"
    assert matcher.find(text) == ["gila", "Kurang Ajar", "c++"]
    assert KeywordMatcher([]).find(text) == []


def test_only_whole_entities_are_decoded():
    assert decode_entities("&lt;3 &#39;a&#x27; ?a&copy=1 &notis; &#xD83D;") == (
        "<3 'a' ?a&copy=1 &notis; \ufffd"
    )
