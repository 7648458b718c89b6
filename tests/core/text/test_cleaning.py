import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.core import InputError
from saring.core.text import mask
from saring.core.text.cleaning import STEPS, clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ali Dah 3 KALI, weh!!! https://t.co/Ab3", "dah kali weh"),
        ("@USER tel [PHONE] [URL] [EMAIL] [IC] ok", "tel ok"),
        ("beli sini tco ab def hij tco qrstuvwxyz murah", "beli sini murah"),
        ("tco ab tco cd", ""),
        ("bitcoin naik amp turun &amp; naik", "bitcoin naik turun naik"),
        ("penat 😭".encode().decode("cp1252"), "penat"),
        ("𝐁𝐨𝐬𝐚𝐧 ❤️ be\u200btul", "bosan betul"),
        ("مَرْحَبًا، 你好 வணக்கம் ١٢٣", "مَرْحَبًا 你好 வணக்கம்"),
        ("", ""),
    ],
)
def test_the_default(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("links", "a www.x.my/b [URL] c", "a c"),
        ("mentions", "@ali b@bi", "b@bi"),
        ("retweets", "RT KART", "KART"),
        ("hash-signs", "#raya", "raya"),
        ("digits", "rm50 je", "rm je"),
        ("punctuation", "eh,$ok? 😀", "eh ok 😀"),
        ("a-z-only", "café ok", "caf ok"),
        ("repeats", "هههههه maaf", "ه maaf"),
        ("arabic-only", "hi مرحبا، ١٢!", "مرحبا"),
        ("arabic-forms", "أَإآ مـــدرسة على", "ااا مدرسه علي"),
        ("malay-stop-words", "kucing dan wanita", "kucing"),
        ("english-stop-words", "This is hate", "hate"),
        ("arabic-stop-words", "علي قطه", "قطه"),
        ("disguises", "b@bi B0D0H b*bi b.a.b.i s1al! $ial", "babi bodoh babi babi sial! sial"),
        ("disguises", "RM5 10am 3d mp3 gila!!! budak2 2024", "RM5 10am 3d mp3 gila!!! budak2 2024"),
        ("stretches", "bodohhhh maaaaf gilaaa saat 1000", "bodoh maaf gila saat 1000"),
        ("short-forms", "Yg budak2 x suka, xde", "yang budak-budak tidak suka, tidak ada"),
    ],
)
def test_a_step(step, text, expected):
    assert clean(text, [step]) == expected


def test_an_unknown_step():
    with pytest.raises(InputError, match="did you mean 'links'"):
        clean("", ["link"])


@given(st.text(), st.lists(st.sampled_from(sorted(STEPS)), max_size=4))
def test_any_steps_take_any_text(text, steps):
    cleaned = clean(text, steps)
    assert cleaned == " ".join(cleaned.split())


@given(st.lists(st.sampled_from(["Hai", "@abu", "012-3456789", "a@b.my", "http://x.my/A", "ok!"])))
def test_a_post_cleans_as_its_masked_copy_does(words):
    assert clean(" ".join(words)) == clean(mask(" ".join(words)))


def test_the_shortcut_in_hatem_is_gone(data):
    with (data / "labelled" / "hatem.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["messages"] for row in csv.DictReader(file)]
    telling = re.compile(r"[^a-z, ]|\btco\b")
    assert sum(bool(telling.search(text)) for text in texts) > 1000
    # One post has words in Jawi, which are rightly kept.
    assert sum(bool(telling.search(clean(text))) for text in texts) == 1


@pytest.mark.parametrize("step", ["letters-only", "repeats"])
@given(st.text("aaaAz_1 \n\x1c'") | st.text(st.characters(codec="ascii")))
def test_ascii_text_is_cleaned_as_it_is_beside_other_scripts(step, text):
    assert STEPS[step](f"{text} é").removesuffix("é").split() == STEPS[step](text).split()
