import csv
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from saring.core.text import mask, masking, personal_data_in
from saring.core.text.spans import masked_spans, original_spans

PERSONAL = {
    "@USER": ["@ali_99", "＠Siti", "@a@b"],
    "[URL]": ["https://t.co/Ab1", "HTTP://x.my/@ali?t=0123456789", "www.a.my", "wa.me/60123456789"],
    "[EMAIL]": ["ali.bin-abu+x@mel.contoh.edu.my"],
    "[PHONE]": [
        "0123456789", "012-345 6789", "011-2345 6789", "+60123456789", "+6012-345 6789",
        "60 12 345 6789", "601123456789", "03-2345 6789", "(03) 2345 6789", "088-123456",
        "012.345.6789",
    ],
    "[IC]": ["900101-14-5678", "900101145678", "020229 10 1234", "601112-10-1234"],
}  # fmt: skip
CASES = [(text, mark) for mark, texts in PERSONAL.items() for text in texts]


@pytest.mark.parametrize(("text", "mark"), CASES)
def test_personal_data_is_masked(text, mark):
    assert mask(f"cari {text} sekarang") == f"cari {mark} sekarang"


@pytest.mark.parametrize(
    "typed",
    ["RT@siti", "pasal@ali_99", "pasal@kamalrosli", "kat＠SitiAminah", "f@kamal88", "la@mat7kl",
     "haha@kamalrosli@aminahj", "b@bi@kamal_r"],
)  # fmt: skip
def test_a_handle_typed_against_a_word(typed):
    word = "b@bi" if typed.startswith("b@") else re.split("[@＠]", typed)[0]
    assert mask(f"{typed}: betul") == mask(f"{word}@USER: betul") == f"{word}@USER: betul"


def test_spans_stay_on_their_words_around_such_a_handle():
    text = "b@ngsat pasal@kamal_rosli kau bodoh"
    spans, shown = [(0, 7), (30, 35)], mask(text)
    moved = masked_spans(text, spans)
    assert [shown[start:end] for start, end in moved] == ["b@ngsat", "bodoh"]
    assert original_spans(text, shown, moved) == spans
    # As it was sent out before such handles were masked.
    earlier = f"@USER {text}"
    assert original_spans(f"@ali {text}", earlier, [(36, 41)]) == [(35, 40)]


def test_no_real_tweet_keeps_a_handle(data):
    with (data / "raw" / "mixed-tweets.csv").open(encoding="utf-8", newline="") as file:
        texts = [cell for row in csv.reader(file) for cell in row]
    assert sum(bool(re.search(r"[A-Za-z]@user\d", text)) for text in texts) >= 47
    assert [text for text in map(mask, texts) if re.search(r"@user\d", text)] == []


@pytest.mark.parametrize(
    "text",
    ["b@bi betul", "RM1,200.50", "03-04-2024 10 pagi", "01.02.2024", "tahun 2019-2020", "jam 0830",
     "makan @ rumah", "1790000000000000011", "b@ngsat", "b@ngs@tnye", "pend@tang", "pel@currrr",
     "kep@ratlah", "y@hudi", "cina@india", "melayu@bumiputera", "dua@RM10", "ret@rded"],
)  # fmt: skip
def test_other_text_is_left(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from([text for text, _ in CASES]) | st.text(max_size=8)))
def test_masked_text_has_nothing_left_to_mask(parts):
    masked = mask(" ".join(parts))
    assert (personal_data_in(masked), mask(masked)) == ([], masked)


PIECES = [*"@＠.-/ –()+aw01369٣", "WWW.", "t.co/", "RT", ".my", "1234", "５６７８"]


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from([text for text, _ in CASES])))
@example(["03", "１２３４５６７"])
@example(["a@-.my"])
def test_the_quick_tests_skip_nothing_that_a_pattern_would_mask(parts):
    text = expected = "".join(parts)
    kinds = []
    for kind, (pattern, placeholder) in masking.PERSONAL.items():
        before, expected = expected, masking.hide(pattern, placeholder, expected)
        kinds += [kind] * (expected != before)
    assert (mask(text), personal_data_in(text)) == (expected, kinds)
