import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from saring.workflow.prevalence.prediction_powered import (
    Scored,
    labels_to_halve,
    power_tuning,
    ppi_share,
)


def collection(share, posts, seed=0, useless=False):
    """Calibrated scores that correlate 0.8 with the labels."""
    rng = np.random.default_rng(seed)
    scores = rng.beta(0.5625 * share, 0.5625 * (1 - share), posts)
    return (rng.random(posts) < scores) * 1.0, rng.random(posts) if useless else scores


def width(share):
    return share.high - share.low


@pytest.mark.parametrize(
    ("power", "scale", "expected"),
    [(1, 1, 0.5031625), (6, 1, 0.14107263), (6, 0.2, 0.14022752), (6, -1, 0.14)],
)
def test_the_share_is_that_of_ppi_py(power, scale, expected):
    """The values are from `ppi_mean_pointestimate` of ppi-python 0.2.3."""
    scores = (np.arange(1000) * 0.618034 % 1) ** power
    y, scores = (np.arange(150) * 0.414214 % 1 < scores[:150]) * 1.0, 0.5 + scale * (scores - 0.5)
    assert ppi_share(y, scores[:150], Scored.of(scores[150:])).value == pytest.approx(expected)


@pytest.mark.parametrize("hits", [0, 1, 4, 30, 100])
def test_without_scores_it_is_the_mid_p_interval(hits):
    def below(share):
        return stats.binom.cdf(hits, 200, share) - stats.binom.pmf(hits, 200, share) / 2

    ends = [
        optimize.brentq(lambda p, level=level: below(p) - level, 0, 1)
        for level in (0.025, 0.975)[: 1 + bool(hits)]
    ]
    share = ppi_share((np.arange(200) < hits) * 1.0, np.zeros(200), Scored())
    assert [share.high, share.low] == pytest.approx([*ends, 0][:2], abs=0.0005)


@pytest.mark.parametrize("useless", [False, True])
def test_it_holds_at_two_percent_with_200_labels(useless):
    (y, f), rng = collection(0.02, 20_000, useless=useless), np.random.default_rng(1)
    samples = rng.integers(len(y), size=(1000, 200))
    others, truth = Scored.of(f), y.mean()
    shares = [ppi_share(y[drawn], f[drawn], others) for drawn in samples]
    assert np.mean([share.low <= truth <= share.high for share in shares]) >= 0.93


def test_a_good_detector_takes_a_third_off_and_the_halving_is_right():
    y, f = collection(0.15, 100_000)
    others = Scored.of(f)

    def mean(figure, size, u):
        parts = zip(y[: 100 * size].reshape(100, -1), f[: 100 * size].reshape(100, -1), strict=True)
        return np.mean([figure(*part, u) for part in parts])

    def wide(*given):
        return width(ppi_share(*given))

    assert mean(wide, 200, others) <= 2 / 3 * mean(wide, 200, Scored())
    more = round(mean(labels_to_halve, 200, others))
    assert mean(wide, 200 + more, others) / mean(wide, 200, others) == pytest.approx(0.5, abs=0.03)
    assert labels_to_halve(y[:200], f[:200], Scored.of(f[200:400])) is None


shares = st.floats(0, 1)


@given(st.lists(st.tuples(st.booleans(), shares), min_size=1), st.lists(shares))
def test_any_sample_gives_an_interval_that_mirrors_the_other_labels(sample, unlabelled):
    (y, f), u = np.round(np.array(sample, dtype=float).T, 6), np.round(unlabelled, 6)
    share, other = ppi_share(y, f, Scored.of(u)), ppi_share(1 - y, 1 - f, Scored.of(1 - u))
    assert 0 <= power_tuning(y, f, Scored.of(u)) <= 1
    assert 0 <= share.low <= share.value <= share.high <= 1 and width(share) > 0
    assert (other.low, other.high) == pytest.approx((1 - share.high, 1 - share.low), abs=1e-3)
