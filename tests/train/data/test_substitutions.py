from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.core.config import read_toml
from saring.train.data import word_lists
from saring.train.data.splits import Example
from saring.train.data.substitutions import as_hate_speech, augmented, code_switch, swap_groups
from saring.train.neural.settings import TaskCorpus

GLOSSARY = read_toml(word_lists.GLOSSARY)


@given(st.integers())
def test_a_group_becomes_one_other_group_throughout(seed):
    first, second = swap_groups("Irish people sing; irish people", Random(seed)).split(" sing; ")
    assert first == second and "rish" not in first


def test_other_words_stay():
    text = "a black cat and the gentlemen of the polish factory"
    assert swap_groups(text, Random(0)) == text


class FirstChoice(Random):
    """Switches every word that the glossary has, to its first Malay."""

    def random(self):
        return 0

    def choice(self, choices):
        return choices[0]


@pytest.mark.parametrize(
    ("english", "malay"),
    [
        ("My old cats don’t want to eat", "kucing tua saya tidak mahu makan"),
        ('@USER said: "the schools are clean!" [URL]', '@USER kata: "sekolah bersih!" [URL]'),
        ("it is clean, water too", "ia bersih, air juga"),
        ("Cardiff knows nothingness", "cardiff tahu nothingness"),
    ],
)
def test_words_become_malay_in_its_order_and_punctuation_stays(english, malay):
    assert code_switch(english, FirstChoice()) == malay


@given(st.integers())
def test_a_negation_is_never_lost_or_left_in_english(seed):
    switched = code_switch("rain is not dry", Random(seed))
    assert switched in {f"rain {word} dry" for word in ("bukan", "bukanlah", "tidak", "tak")}


def test_no_english_has_two_entries_and_no_negation_or_slur_is_dropped():
    listed = Counter(
        phrase for entries in GLOSSARY.values() for key in entries for phrase in key.split(", ")
    )
    assert listed.most_common(1)[0][1] == 1
    decisive = ",".join([*GLOSSARY["negation"].values(), *GLOSSARY["slurs"].values()])
    assert all(choice.strip() for choice in decisive.split(","))


def test_each_showing_is_changed_anew_and_together_they_keep_the_weight():
    post = Example("1", "women say that they do not like the rain in this country", 0, weight=2.4)
    corpus = TaskCorpus("dynahate", "hate", 2.4, swap_groups=1, code_switch=1)
    shown = augmented(corpus, [post])
    assert len({post.text for post in shown}) == 3
    assert sum(post.weight for post in shown) == pytest.approx(2.4)


class AlwaysNames(FirstChoice):
    """Gives every post that may have one the name "orang Melayu"."""

    def random(self):
        return 0.9


@pytest.mark.parametrize(
    ("text", "abusive", "expected"),
    [
        ("aku suka kopi dia", 0, ("orang Melayu suka kopi dia", 0)),
        ("sakit kepala lagi", 0, ("orang Melayu sakit kepala lagi", 0)),
        ("aku rasa KAU bodoh", 1, ("aku rasa orang Melayu bodoh", 1)),
        ("kedai Cina itu tutup", 0, ("kedai Cina itu tutup", 0)),
        ("dasar keling tak guna", 1, ("dasar keling tak guna", 1)),
        # The lexicon contradicts these labels.
        ("kau memang bodoh", 0, ("kau memang bodoh", 0)),
        ("kau memang rajin", 1, ("kau memang rajin", 0)),
        ("perempuan itu bodoh", 0, None),
        ("perempuan itu rajin", 1, None),
    ],
)
def test_abuse_is_hate_only_with_a_group(text, abusive, expected):
    post = as_hate_speech(Example("1", text, abusive), AlwaysNames())
    assert (post and (post.text, post.label)) == expected


def test_an_insult_is_shown_as_hate_with_a_group_and_as_none_without():
    post = Example("1", "kau memang bodoh", 1, weight=20)
    shown = augmented(TaskCorpus("soa-ms", "hate", 20, name_groups=True), [post])
    assert {(copy.text == post.text, copy.label) for copy in shown} == {(True, 0), (False, 1)}
