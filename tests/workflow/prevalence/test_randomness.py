import numpy as np
import pytest
from scipy.special import expit

from saring.workflow.prevalence.randomness import not_random


def refusals(share, strength, harmful=None, size=100):
    """Of 200 samples: random ones, or those picked to have so many `harmful` posts."""
    rng, refused = np.random.default_rng(0), 0
    labels = rng.random(2000) < share
    scores = expit(rng.normal(strength * labels - 1))
    for _ in range(200):
        drawn = rng.permutation(len(labels))
        if harmful:
            drawn = np.r_[drawn[labels[drawn]][:harmful], drawn[~labels[drawn]]]
        drawn = drawn[:size]
        counts = np.bincount(labels[drawn], minlength=2).tolist()
        rest = np.delete(scores, drawn)
        flagged = [(rest <= 0.5).mean(), (rest > 0.5).mean()]
        refused += bool(not_random([(scores[drawn], rest)], counts, flagged))
    return refused


@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
def test_a_random_sample_is_seldom_refused(share):
    assert refusals(share, strength=2) <= 2


@pytest.mark.parametrize("harmful", [48, 50])
def test_a_balanced_sample_is_refused_however_poor_the_detector(harmful):
    assert refusals(0.1, strength=0, harmful=harmful) == 200


def test_an_enriched_sample_is_refused_by_its_scores():
    assert refusals(0.1, strength=2, harmful=40) >= 180


@pytest.mark.parametrize("counts", [(40, 40, 40), (60, 30, 30), (50, 0, 50)])
def test_three_labels_may_be_balanced_too(counts):
    assert "about evenly" in not_random([], counts, [None] * 3)
