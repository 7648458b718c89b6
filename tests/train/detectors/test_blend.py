import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from saring.train.detectors.blend import fit_calibration, fit_stack
from saring.train.metrics import LEAST_FLAGGED, decide, score, threshold_for_precision


def drawn(classes, posts=4000, seed=0):
    """True logits, and labels drawn from them."""
    chance = np.random.default_rng(seed)
    logits = chance.normal(size=(posts, classes))
    return logits, (logits + chance.gumbel(size=logits.shape)).argmax(axis=1).tolist()


@pytest.mark.parametrize(("classes", "shift"), [(2, [0, 1]), (3, [0, 1, 2])])
def test_calibration_recovers_the_true_probabilities(classes, shift):
    logits, truth = drawn(classes)
    too_sure = softmax(3 * logits + shift, axis=1)
    mended = fit_calibration(too_sure, truth).of([too_sure])
    assert mended == pytest.approx(softmax(logits, axis=1), abs=0.04)


def test_a_stack_leans_on_the_member_that_knows():
    logits, truth = drawn(2)
    members = [softmax(member, axis=1) for member in (drawn(2, seed=1)[0], logits)]
    useless, knowing = fit_stack(members, truth).weights
    assert knowing > 4 * useless > 0


def test_few_posts_leave_the_weights_near_each_other():
    logits, truth = drawn(2, posts=30)
    members = [softmax(member, axis=1) for member in (drawn(2, 30, seed=1)[0], logits)]
    assert np.ptp(fit_stack(members, truth).weights) < 0.1


def test_certain_members_and_an_absent_class_give_finite_answers():
    answers = np.eye(3)[[0, 1, 0, 1]]
    blend = fit_stack([answers, answers], [0, 1, 0, 1])
    assert blend.of([np.eye(3)] * 2).argmax(axis=1).tolist() == [0, 1, 2]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 19), st.integers(0, 1)), min_size=1, max_size=60),
    st.sampled_from([0.3, 0.6, 0.9]),
    st.sampled_from([("non-hate", "hate"), ("benci", "bukan-benci")]),
)
def test_the_threshold_flags_most_posts_at_the_wanted_precision(posts, wanted, labels):
    probabilities = np.array([[1 - twentieths / 20, twentieths / 20] for twentieths, _ in posts])
    truth, flagged = [label for _, label in posts], int(labels[1] == "hate")

    def outcome(cut):
        given = decide(probabilities, cut)
        return (given == flagged).sum(), score(truth, given, labels).labels[flagged].precision

    threshold, reached = threshold_for_precision(truth, probabilities, labels, wanted)
    count, precision = outcome(threshold)
    assert precision == pytest.approx(reached)
    for other, its_precision in map(outcome, np.arange(0.025, 1, 0.05)):
        if other >= LEAST_FLAGGED:
            assert its_precision < wanted or (other <= count and reached >= wanted)
