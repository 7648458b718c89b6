import csv
import doctest
from importlib import import_module
from random import Random

import krippendorff
import numpy as np
import pytest
from agreement.metrics import gwets_gamma
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import fleiss_kappa

from saring import annotate
from saring.annotate.stats.coefficients import coefficients

uneven_counts = st.lists(
    st.tuples(*[st.integers(0, 4)] * 3).filter(lambda row: sum(row) >= 2), min_size=2, max_size=30
).map(np.array)


# The package offers functions under these modules' names.
formulas = import_module("saring.annotate.stats.coefficients")


@pytest.mark.parametrize("module", [formulas, import_module("saring.annotate.stats.dawid_skene")])
def test_the_examples_in_the_docstrings(module):
    assert tuple(doctest.testmod(module)) == (0, 1)


@given(uneven_counts)
def test_alpha_and_ac1_equal_independent_implementations(counts):
    assume(np.count_nonzero(counts.sum(axis=0)) > 1)
    ours = coefficients(counts)
    alpha = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert ours.krippendorff_alpha.value == pytest.approx(alpha)
    assert ours.gwet_ac1.value == pytest.approx(gwets_gamma(counts))


@given(st.lists(st.integers(0, 3), min_size=2, max_size=30))
def test_the_general_kappa_is_that_of_statsmodels_for_equal_counts(hateful):
    counts = np.array([[3 - votes, votes] for votes in hateful])
    assume(counts.sum(axis=0).all())
    general = formulas._figures(formulas._terms(counts).sum(axis=0, keepdims=True))[0, 0]
    assert general == pytest.approx(fleiss_kappa(counts))


def test_kappa_with_unequal_votes_by_hand():
    # Observed (1 + 1/3 + 1) / 3 = 7/9. Shares 5/9 and 4/9, so chance is 41/81.
    agreement = coefficients(np.array([[2, 0], [2, 1], [0, 4], [1, 0]]))
    assert agreement.items == 3
    assert agreement.fleiss_kappa.value == pytest.approx((7 / 9 - 41 / 81) / (1 - 41 / 81))


def test_intervals_cover_the_true_kappa_about_95_times_in_100():
    # Half the posts are hate and each vote is right 9 times in 10, so kappa is (0.9 - 0.1)^2.
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        hate = rng.binomial(3, rng.choice([0.1, 0.9], size=150))
        kappa = coefficients(np.column_stack([3 - hate, hate])).fleiss_kappa
        covered += kappa.low <= 0.64 <= kappa.high
    assert 180 <= covered <= 198


def test_pairs_equal_scikit_learn_on_the_items_that_both_labelled():
    rng = Random(0)
    cast = {(str(i), n): rng.choice("xxyz") for i in range(80) for n in rng.sample("abcd", 3)}
    compared = annotate.measure_agreement((*key, label) for key, label in cast.items()).pairs
    assert len(compared) == 6
    for pair in compared:
        both = [i for i, n in cast if n == pair.first and (i, pair.second) in cast]
        sides = [[cast[i, name] for i in both] for name in (pair.first, pair.second)]
        assert (pair.items, pair.cohen_kappa) == (
            len(both),
            pytest.approx(cohen_kappa_score(*sides)),
        )


@pytest.mark.parametrize(
    ("rows", "reason"),
    [("1,a,x\n2,b,y\n", "no item has two votes"), ("1,a,x\n1,b,x\n2,a,x\n2,b,x\n", "never differ")],
)
def test_an_undefined_figure_is_null_with_its_reason(saring, write, rows, reason):
    file = write("votes.csv", f"item,annotator,label\n{rows}")
    agreement = saring("annotate", "agreement", "--file", file, "--json").json
    for name in ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1"):
        assert reason in agreement[name].pop("reason")
        assert agreement[name] == {"value": None, "low": None, "high": None}
    assert reason in saring("annotate", "agreement", "--file", file).out


def test_a_project_with_no_votes_has_no_agreement(project):
    assert annotate.agreement(project).fleiss_kappa.value is None


def test_convabuse_with_two_to_eight_votes(data):
    votes = annotate.read_vote_file(data / "votes" / "convabuse-long.csv").votes
    agreement = annotate.measure_agreement(votes)
    assert agreement.items == 4050
    assert agreement.fleiss_kappa.low < agreement.fleiss_kappa.value < agreement.fleiss_kappa.high


def test_davidson(data):
    with (data / "labelled" / "davidson.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["count"] == "3"]
    counts = [
        [int(row[c]) for c in ("hate_speech", "offensive_language", "neither")] for row in rows
    ]
    assert round(coefficients(np.array(counts)).fleiss_kappa.value, 4) == 0.5495


@pytest.mark.parametrize(("name", "least"), [("rte", 0.92), ("bluebird", 0.88)])
def test_dawid_skene_on_crowds_with_known_answers(data, name, least):
    aggregated = annotate.aggregate(
        annotate.read_vote_file(data / "votes" / f"{name}-long.csv").votes
    )
    with (data / "votes" / f"{name}-truth.csv").open(encoding="utf-8", newline="") as file:
        right = [aggregated.labels[row["item"]] == row["truth"] for row in csv.DictReader(file)]
    assert np.mean(right) >= least


def test_dawid_skene_finds_who_has_the_labels_backwards():
    rng = Random(0)
    truth = {str(item): rng.choice("01") for item in range(300)}
    errors = {"good": 0.05, "fair": 0.15, "fine": 0.15, "backwards": 0.95}
    votes = [
        (item, name, str(int(label) ^ (rng.random() < rate)))
        for item, label in truth.items()
        for name, rate in errors.items()
    ]
    aggregated = annotate.aggregate(votes)
    for name, rate in errors.items():
        assert aggregated.confusion[name]["1"]["0"] == pytest.approx(rate, abs=0.07)
    by_majority = annotate.aggregate(votes, "majority").labels
    assert (
        len(aggregated.labels.items() & truth.items())
        > 290
        > len(by_majority.items() & truth.items())
    )


def test_its_table_has_a_row_for_each_figure():
    rng = Random(0)
    votes = [(str(item), name, rng.choice("xyz")) for item in range(30) for name in "abc"]
    measured = annotate.measure_agreement(votes)
    frame = measured.to_frame().set_index(["part", "measure"])
    assert [*frame.columns] == ["items", "value", "low", "high", "reason"]
    assert len(frame) == 3 + 3 * 3 + 3
    kappa, pair = measured.fleiss_kappa, measured.pairs[0]
    assert [*frame.loc["all", "Fleiss' kappa"]][:4] == [30, kappa.value, kappa.low, kappa.high]
    assert frame.value["label y", "Gwet's AC1"] == measured.by_label["y"].gwet_ac1.value
    assert frame.value[f"pair {pair.first}, {pair.second}", "Cohen's kappa"] == pair.cohen_kappa
    assert len(measured.to_frame("pairs")) == 3
