import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from saring.annotate.stats.coefficients import coefficients
from saring.core.intervals import Estimate, balanced_accuracy, difference
from saring.train.metrics import intervals_of


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_balanced_accuracy_of_one_label_has_the_clopper_pearson_interval(hits):
    accuracy = balanced_accuracy([(hits, 20), (0, 0)])
    assert accuracy.value == hits / 20
    assert (accuracy.low, accuracy.high) == pytest.approx(
        binomtest(hits, 20).proportion_ci(), abs=0.02
    )


def test_imbalance_cannot_win_balanced_accuracy():
    never_says_hate = balanced_accuracy([(82, 82), (0, 18)])
    finds_it_all = balanced_accuracy([(62, 82), (18, 18)])
    assert never_says_hate.low < never_says_hate.value == 0.5 < never_says_hate.high
    assert finds_it_all.low > never_says_hate.high
    assert balanced_accuracy([(0, 0)]).value is None


def test_another_hit_raises_the_lower_end_in_any_order_of_labels():
    lows = [balanced_accuracy([(hits, 500), (2, 3)]).low for hits in range(480, 501)]
    assert (np.diff(lows) > 0).all()
    assert balanced_accuracy([(2, 3), (500, 500)]).low == lows[-1]


def coverage(intervals, truth):
    """Over the samples whose figure is defined."""
    defined = [interval for interval in intervals if interval.value is not None]
    assert all(
        interval.low <= interval.value <= interval.high and interval.high - interval.low > 1e-6
        for interval in defined
    )
    return np.mean([interval.low <= truth <= interval.high for interval in defined])


@pytest.mark.parametrize(("items", "hate"), [(30, 0.02), (100, 0.05), (30, 0.4)])
def test_agreement_intervals_hold_the_truth(items, hate):
    rates, shares = np.array([0.02, 0.85]), np.array([1 - hate, hate])
    marginal = shares @ rates
    disagreement, by_chance = 2 * shares @ (rates * (1 - rates)), 2 * marginal * (1 - marginal)
    rng = np.random.default_rng(0)
    samples = rng.binomial(3, rng.choice(rates, (200, items), p=shares))
    results = [coefficients(np.column_stack([3 - votes, votes])) for votes in samples]
    kappa, ac1 = 1 - disagreement / by_chance, 1 - disagreement / (1 - by_chance)
    assert coverage([result.fleiss_kappa for result in results], kappa) >= 0.9
    assert coverage([result.krippendorff_alpha for result in results], kappa) >= 0.9
    assert coverage([result.gwet_ac1 for result in results], ac1) >= 0.9


@pytest.mark.parametrize(("items", "hate"), [(30, 0.02), (100, 0.05), (30, 0.4)])
def test_score_intervals_hold_the_truth(items, hate):
    cells = np.array([[0.95, 0.05], [0.3, 0.7]]) * [[1 - hate], [hate]]
    macro_f1 = np.mean(2 * cells.diagonal() / (cells.sum(axis=0) + cells.sum(axis=1)))
    samples = np.random.default_rng(0).multinomial(items, cells.ravel(), 200)
    results = [intervals_of(matrix.reshape(2, 2), ["no", "hate"]) for matrix in samples]
    assert coverage([result.macro_f1 for result in results], macro_f1) >= 0.9
    for key, truth in {"recall": 0.7, "precision": cells[1, 1] / cells[:, 1].sum()}.items():
        assert coverage([result.labels["hate"][key] for result in results], truth) >= 0.9


def test_perfect_samples_leave_doubt_and_the_order_of_items_does_not_matter():
    counts = np.array([[3, 0]] * 29 + [[0, 3]])
    assert coefficients(counts) == coefficients(counts[::-1])
    assert coefficients(counts).fleiss_kappa.low < 0.5
    assert intervals_of([[29, 0], [0, 1]], "ab").macro_f1.low < 0.7


def test_a_label_out_of_use_does_not_widen_a_large_sample():
    two = intervals_of([[550, 50], [100, 300]], "ab").macro_f1
    three = intervals_of([[550, 50, 0], [100, 300, 0], [0, 0, 0]], "abc").macro_f1
    assert (three.low, three.high) == pytest.approx((two.low, two.high), abs=0.005)


@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (0, 10, 0, 20), (5, 56, 0, 29)])
def test_the_difference_of_wilsons_intervals_is_newcombes(counts):
    first, second = (
        Estimate(hits / total, *proportion_confint(hits, total, method="wilson"))
        for hits, total in (counts[:2], counts[2:])
    )
    gap, peer = difference(first, second), confint_proportions_2indep(*counts, method="newcomb")
    assert (gap.low, gap.high) == pytest.approx(peer)
    assert difference(first, Estimate(0.5)).value is None
