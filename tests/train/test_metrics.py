import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from saring.train.metrics import best_threshold, decide, score


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_scores_are_scikit_learns(pairs):
    truth, predicted = np.array(pairs).T
    ours = score(truth, predicted, "abcd")
    macro = precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
    assert (ours.precision, ours.recall, ours.macro_f1) == pytest.approx(macro[:3])
    assert ours.weighted_f1 == pytest.approx(f1_score(truth, predicted, average="weighted"))
    assert ours.accuracy == pytest.approx(accuracy_score(truth, predicted))


def test_rows_are_true_labels_and_undefined_figures_are_none():
    scores = score([0, 0, 1], np.array([0, 0, 0]), ["a", "b"])
    assert scores.confusion == [[2, 0], [1, 0]]
    assert (scores.labels[1].precision, scores.labels[1].recall) == (None, 0)


def test_the_threshold_that_separates_best():
    hate = np.array([0.05, 0.1, 0.205, 0.3])
    probabilities = np.column_stack([1 - hate, hate])
    assert best_threshold([0, 0, 1, 1], probabilities) == 0.2
    assert decide(probabilities, 0.2).tolist() == [0, 0, 1, 1]
