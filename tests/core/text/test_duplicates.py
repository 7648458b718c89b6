import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.core.tables import read_table
from saring.core.text import mask
from saring.core.text.duplicates import near_duplicate_groups, repeat_key
from saring.core.text.words import words_of

TWELVE = "satu dua tiga empat lima enam tujuh lapan sembilan sepuluh sebelas belas"
PIECES = [
    *TWELVE.split(), "😂", "!", "@ali", "https://t.co/a", "WWW.kedai.my", "ali@contoh.my",
    "012-345 6789", "900101-14-5678", "+6012 3456789", "&amp;",
]  # fmt: skip
POSTS = st.lists(st.sampled_from(PIECES), max_size=12).map(" , ".join)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Kau bodoh!", "RT @ali: kau   BODOH https://t.co/a"),
        ("roti & kopi", "roti &amp; kopi"),
        ("café ｂｅｓｔ", "cafe\u0301 be\u200bst"),
        ("😂😂 @ali", "😂 😂"),
        (TWELVE, TWELVE + " 😂"),
    ],
)
def test_the_same_post(first, second):
    assert repeat_key(first) == repeat_key(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("kau bodoh", "kau pandai"),
        ("kau ni memang bodoh", "kau ni memang tak bodoh"),
        ("kau 🐷", "kau 🌹"),
        ("😂", "😭"),
        ("https://t.co/a", "https://t.co/b"),
        ("கடை", "குடை"),
        (TWELVE, " ".join(reversed(TWELVE.split()))),
    ],
)
def test_different_posts(first, second):
    assert near_duplicate_groups([first, second]) == [0, 1]


def test_groups_are_transitive_and_named_by_their_first_post():
    words = [f"kata{n}" for n in range(30)]
    chain = [" ".join(words[start : start + 20]) for start in (0, 6, 2, 4)]
    assert near_duplicate_groups(chain[:2]) == [0, 1]
    assert near_duplicate_groups(["lain", *chain]) == [0, 1, 1, 1, 1]
    assert near_duplicate_groups([]) == []


@given(POSTS)
def test_masking_does_not_change_a_post_that_has_words(post):
    assert repeat_key(mask(f"kata {post}")) == repeat_key(f"kata {post}")


@given(st.text(st.characters(max_codepoint=127)))
def test_the_quick_way_with_ascii_gives_the_same_words(text):
    assert words_of(text) == words_of(text + "\u00a0")


@given(st.lists(POSTS | st.text(max_size=5), max_size=12))
def test_a_group_starts_at_its_first_member_and_holds_every_exact_copy(posts):
    groups = near_duplicate_groups(posts + posts)
    assert groups[: len(posts)] == groups[len(posts) :]
    assert all(groups[first] == first <= post for post, first in enumerate(groups))


def test_copies_with_two_words_changed_are_found_among_thousands():
    chance = random.Random(0)
    posts = [[f"k{chance.randrange(3000)}" for _ in range(14)] for _ in range(2000)]
    copies = [["lain", *post[1:7], "tukar", *post[8:]] for post in posts]
    groups = near_duplicate_groups([" ".join(post) for post in posts + copies])
    assert groups[:2000] == list(range(2000))
    assert sum(groups[2000 + post] == post for post in range(2000)) >= 1990


def test_thousands_of_templated_posts_are_one_group():
    assert set(near_duplicate_groups([f"{TWELVE} {n}" for n in range(5000)] * 2)) == {0}


@pytest.mark.slow
def test_groups_are_the_same_in_every_process(data):
    texts = [row.cells["messages"] for row in read_table(data / "labelled/hatem.csv").rows]
    script = (
        "import sys; from saring.core.text.duplicates import near_duplicate_groups as groups\n"
        "print(groups(sys.stdin.buffer.read().decode().split('\\0')))"
    )
    for seed in "12":
        printed = subprocess.check_output(
            [sys.executable, "-c", script],
            input="\0".join(texts).encode(),
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        assert printed.decode().strip() == str(near_duplicate_groups(texts))
