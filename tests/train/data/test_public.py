from random import Random

from hypothesis import given
from hypothesis import strategies as st

from saring.train.data.public import swap_groups


@given(st.integers())
def test_a_group_becomes_one_other_group_throughout(seed):
    first, second = swap_groups("Irish people sing; irish people", Random(seed)).split(" sing; ")
    assert first == second and "rish" not in first


def test_other_words_stay():
    text = "a black cat and the gentlemen of the polish factory"
    assert swap_groups(text, Random(0)) == text
