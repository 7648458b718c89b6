from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from saring.corpus.splits import Unit, place

USUAL = (0.8, 0.1, 0.1)


@st.composite
def corpora(draw):
    size = draw(st.integers(2, 40))
    units = [
        Unit(
            str(number),
            draw(st.sampled_from("ab")),
            draw(st.sampled_from([None, None, "gold"])),
            draw(st.sampled_from([None, None, "train", "validation", "test"])),
        )
        for number in range(size)
    ]
    index = st.integers(0, size - 1)
    return units, draw(st.lists(st.tuples(index, index), max_size=size))


@given(corpora())
def test_nothing_moves_leaks_or_goes_missing(case):
    units, ties = case
    placed = place(units, ties, USUAL, "seed")
    assert sorted([*placed.splits, *placed.held_out]) == list(range(len(units)))
    for index, split in placed.splits.items():
        assert units[index].split in (None, split)
        assert not (split == "test" and units[index].untestable)
    assert all(units[index].split != "train" for index in placed.held_out)
    for first, second in ties:
        if first in placed.splits and second in placed.splits:
            assert placed.splits[first] == placed.splits[second]


@given(st.integers(10, 200), st.integers(10, 200))
def test_each_label_is_within_one_post_of_its_shares(first, second):
    units = [Unit(str(n), "a" if n < first else "b") for n in range(first + second)]
    counts = Counter((units[i].label, s) for i, s in place(units, [], USUAL, "").splits.items())
    for label, size in (("a", first), ("b", second)):
        for split, share in zip(("train", "validation", "test"), USUAL, strict=True):
            assert abs(counts[label, split] - share * size) <= 1


def grown(units, count, shares):
    units = [*units, *(Unit(str(len(units) + n), "a") for n in range(count))]
    splits = place(units, [], shares, "").splits
    return [Unit(u.id, u.label, None, splits[i], u.shares or shares) for i, u in enumerate(units)]


def test_posts_that_come_one_at_a_time_still_reach_test():
    units = []
    for _ in range(50):
        units = grown(units, 1, USUAL)
    assert Counter(unit.split for unit in units) == {"train": 40, "validation": 5, "test": 5}


def test_new_shares_apply_to_new_posts_only():
    units = grown(grown([], 100, USUAL), 100, (0.5, 0.2, 0.3))
    assert Counter(unit.split for unit in units[100:]) == {
        "train": 50,
        "validation": 20,
        "test": 30,
    }


def test_only_the_post_that_bridges_is_held_out():
    units = [
        Unit("0", "a", split="train"),
        Unit("1", "a", split="test"),
        Unit("2", "a"),
        Unit("3", "a"),
    ]
    placed = place(units, [(0, 2), (1, 2), (1, 3)], USUAL, "")
    assert (placed.held_out, placed.splits[3]) == ({2: "ties-splits"}, "test")
