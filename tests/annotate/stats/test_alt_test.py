import re
from random import Random

import numpy as np
import pytest
from scipy.stats import ttest_1samp
from statsmodels.stats.multitest import multipletests

from saring.annotate.stats.alt_test import alternative_annotator_test
from saring.annotate.stats.models import ModelAnswer


def simulated(items, error, seed=0, hate=0.4):
    """Three people who err on a tenth of the items, and a model that errs on `error` of them."""
    rng = Random(seed)
    truth = {str(item): rng.random() < hate for item in range(items)}
    votes = [
        (item, name, str(y != (rng.random() < 0.1))) for item, y in truth.items() for name in "abc"
    ]
    return {item: ModelAnswer(str(y != (rng.random() < error))) for item, y in truth.items()}, votes


@pytest.mark.parametrize(
    ("model", "epsilon", "advantage", "rate"),
    [
        ("seallm", 0.1, 0.82, 0),
        ("seallm", 0.15, 0.82, 0),
        ("seallm", 0.2, 0.82, 1),
        ("mistral", 0.2, 0.637, 0),
    ],
)
def test_known_values_on_sghatecheck(data, saring, model, epsilon, advantage, rate):
    file = "--file", data / "votes/sghatecheck-ms-models.csv", "--models", "seallm,mistral"
    result = saring(
        "annotate", "alt-test", *file, "--model", model, "--epsilon", epsilon, "--json"
    ).json
    assert result["advantage_probability"] == pytest.approx(advantage, abs=5e-4)
    assert (result["winning_rate"], result["passed"]) == (rate, bool(rate))


def test_p_values_are_those_of_scipy_and_statsmodels():
    by_model, votes = simulated(120, 0.2)
    people = np.array([label for _, _, label in votes]).reshape(-1, 3)
    model, plain = np.array([answer.label for answer in by_model.values()]), []
    for left_out in range(3):
        rest = np.delete(people, left_out, axis=1)
        theirs, its = (
            (rest == answers[:, None]).mean(axis=1) for answers in (people[:, left_out], model)
        )
        plain.append(
            ttest_1samp(1 * (theirs >= its) - (its >= theirs), 0.15, alternative="less").pvalue
        )
    result = alternative_annotator_test("m", by_model, votes).annotators
    assert [person.p_value for person in result] == pytest.approx(
        multipletests(plain, method="fdr_by")[1]
    )


def test_a_model_at_the_edge_of_the_allowance_seldom_passes():
    # Mean d is (error - 0.1) * (0.9 ** 2 - 0.1 ** 2), which is then exactly epsilon.
    error = 0.1 + 0.15 / 0.8
    tests = [alternative_annotator_test("m", *simulated(60, error, seed)) for seed in range(60)]
    assert sum(test.passed for test in tests) <= 3


def test_it_says_what_more_is_needed():
    few = alternative_annotator_test("m", *simulated(22, 0))
    assert (few.passed, few.winning_rate, few.too_few) == (None, None, dict.fromkeys("abc", 22))
    assert "at least 8 more" in few.needed
    assert "would not make it pass" in alternative_annotator_test("m", *simulated(99, 0.5)).needed

    by_model, votes = simulated(40, 0.2, seed=1)
    near = alternative_annotator_test("m", by_model, votes)
    copies = range(
        -(-int(re.search(r"[\d,]+(?= shared)", near.needed)[0].replace(",", "")) // 40) + 1
    )
    more = {f"{copy} {item}": answer for copy in copies for item, answer in by_model.items()}
    again = [(f"{copy} {item}", *vote) for copy in copies for item, *vote in votes]
    assert not near.passed and alternative_annotator_test("m", more, again).passed


def test_it_says_when_a_model_that_finds_nothing_passes():
    for hate, passes in ((0.03, True), (0.45, False)):
        by_model, votes = simulated(200, 0, hate=hate)
        blind = alternative_annotator_test(
            "m", dict.fromkeys(by_model, ModelAnswer("False")), votes
        )
        assert blind.passed is blind.constant_passes is passes


def test_full_agreement_passes_unless_there_is_no_allowance():
    votes = [(str(item), name, "x") for item in range(30) for name in "abc"]
    by_model = {item: ModelAnswer("x") for item, _, _ in votes}
    assert alternative_annotator_test("m", by_model, votes).passed
    assert alternative_annotator_test("m", by_model, votes, epsilon=0).passed is False


@pytest.mark.parametrize(("refused", "passes"), [(89, False), (10, True)])
def test_refusing_a_rare_label_fails_though_the_allowance_covers_it(refused, passes):
    labels = {str(item): "hate" if item < 126 else "non-hate" for item in range(2000)}
    votes = [(item, name, label) for item, label in labels.items() for name in "abc"]
    answers = {item: ModelAnswer(label) for item, label in labels.items()}
    answers |= dict.fromkeys(map(str, range(refused)), ModelAnswer(failure="refused"))
    test = alternative_annotator_test("m", answers, votes)
    assert (test.winning_rate, test.passed) == (1, passes)
    assert test.advantage_probability == pytest.approx(1 - refused / 2000)
