from hypothesis import given
from hypothesis import strategies as st

from saring.core.labels import LabelReader


@given(st.sampled_from(["non-hate", "hate"]), st.data())
def test_case_spacing_and_a_final_stop_do_not_matter(label, choose):
    typed = "".join(choose.draw(st.sampled_from([letter, letter.upper()])) for letter in label)
    typed = typed.replace("-", choose.draw(st.sampled_from("-_ –")))
    padded = choose.draw(st.sampled_from([" {}", "{}\u00a0", "{}.", "{}\n"])).format(typed)
    assert LabelReader(["non-hate", "hate"]).read(padded) == label


def test_yes_counts_only_where_one_label_negates_the_other():
    assert LabelReader(["hate", "non-hate"], answers=True).read("Ya") == "hate"
    assert LabelReader(["hate", "non-hate"]).read("Ya") is None
    assert LabelReader(["left", "right"], answers=True).read("Ya") is None


def test_numbers_as_a_spreadsheet_writes_them():
    reader = LabelReader(["-1", "0", "1"])
    assert [reader.read(typed) for typed in ("1.0", "-1", "0,0", "10")] == ["1", "-1", "0", None]
