import numpy as np
import pytest

from saring.workflow.prevalence.proportions import Design, proportion, ratio


def sample(yes, no, undecided=0):
    outcome = np.repeat([1, 0, np.nan], [yes, no, undecided])
    design = Design(*np.split(np.arange(10_000), [len(outcome)] * 2))
    return proportion(design, outcome)


def test_groups_without_hate_differ_by_an_interval_with_a_width():
    few, many = sample(0, 20), sample(0, 500)
    gap = few.minus(many)
    assert (gap.value, gap.low, gap.high) == (0, -many.estimate.high, few.estimate.high)
    assert gap.low < 0 < 0.1 < gap.high
    assert many.minus(sample(25, 475)).high < 0


def test_a_difference_allows_any_label_for_the_undecided_posts_of_both_groups():
    gap = sample(20, 160, 20).minus(sample(10, 170, 20))
    assert gap.low == pytest.approx(sample(20, 180).minus(sample(30, 170)).low)
    assert gap.high == pytest.approx(sample(40, 160).minus(sample(10, 190)).high)


def test_a_ratio_weighs_a_drawn_post_by_the_posts_that_it_stands_for():
    """Each of 100 drawn posts stands for ten, and each of 100 counted ones for itself."""
    design = Design(*np.split(np.arange(1100), [100, 200]))
    applies, outcome = np.repeat([1, 0, 1], [10, 90, 100]), np.repeat([0.0, 1], 100)
    share = ratio(design, outcome, applies)
    assert share.low < share.value == pytest.approx(0.5) and 0.6 < share.high < 0.9
    assert ratio(design, outcome * 0, applies * 0).value is None
