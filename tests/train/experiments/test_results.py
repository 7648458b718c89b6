from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t

from saring import corpus, train
from saring.train.data.splits import resamples
from saring.train.executors import each_result
from saring.train.experiments import compare
from saring.train.experiments.results import combined, paired_tests, result_of
from saring.train.experiments.trials import Trial, TrialResult


def answering(splits, wrong_in_test, wrong_in_validation=0):
    """An outcome that gets so many of each part's twelve posts wrong, as many of either label."""

    def answers(posts, wrong):
        return [np.eye(2)[post.label ^ (n < wrong)].tolist() for n, post in enumerate(posts)]

    return TrialResult(
        answers(splits.validation, wrong_in_validation), answers(splits.test, wrong_in_test)
    )


def test_intervals_and_tests_by_hand(toy_splits):
    parts = [toy_splits()] * 3
    wrong = {"a": (0, 2, 4), "b": (4, 4, 8), "c": (0, 2, 6)}
    results = [
        result_of(name, [answering(parts[0], n) for n in wrong[name]], parts) for name in wrong
    ]
    # a has 1, 5/6 and 2/3. There are 12 test posts to 48 training posts.
    error = np.sqrt(1 / 36 * (1 / 3 + 12 / 48))
    assert results[0].macro_f1.low == pytest.approx(5 / 6 - t.ppf(0.975, 2) * error)
    first, *_ = tests = paired_tests(results, parts)
    # a less b is 1/3, 1/6 and 1/3.
    p = 2 * t.sf(5 / 18 / np.sqrt(1 / 108 * (1 / 3 + 12 / 48)), 2)
    assert (first.difference.value, first.p) == pytest.approx((5 / 18, p))
    assert first.p == min(test.p for test in tests) and first.corrected_p == pytest.approx(3 * p)


def test_validation_posts_weigh_the_members(toy_splits):
    splits = toy_splits()
    members = {"lucky": [answering(splits, 0, 6)], "sound": [answering(splits, 12, 0)]}
    (mean,) = combined(members, [splits], "mean")
    assert mean.test[0] == pytest.approx([1 / 3, 2 / 3])


def test_groups_move_between_parts_whole_unless_told_otherwise(noisy):
    release = corpus.open_release(noisy, "1.0.0")
    sizes = Counter(row["group"] for row in release.records())
    pairs = {group for group, size in sizes.items() if size > 1}
    tested = [
        {post.group for post in splits.test}
        for splits in resamples(release, 60, None, grouped=True)
    ]
    assert len(pairs) >= 15 and pairs <= set().union(*tested)
    assert not pairs & set.intersection(*tested)

    def straddling(grouped):
        parts = resamples(release, 5, None, grouped=grouped)
        return any(
            {p.group for p in splits.train} & {p.group for p in splits.test} for splits in parts
        )

    assert straddling(False) and not straddling(True)


def test_a_changed_file_is_another_trial(toy_splits, write):
    lexicon = write("own.toml", 'rude = "bodoh"')
    recipe = train.load_recipe("ngram", settings={"detector": "lexicon", "lexicon.file": lexicon})
    before = Trial(recipe, toy_splits()).key()
    assert Trial(replace(recipe, name="other"), toy_splits()).key() == before
    lexicon.write_text('rude = "bodoh celaka"', encoding="utf-8")
    assert Trial(recipe, toy_splits()).key() != before


def test_every_table_says_what_was_changed_and_what_failed(noisy, variant, caplog):
    recipes = ["ngram", variant("bad", "min_posts = 5000")]
    done = compare(noisy, recipes, release="1.0.0", splits=2, settings={"c": 3})
    for name in ("table.md", "table.tex", "report.html", "comparison.json"):
        text = (done.folder / name).read_text(encoding="utf-8")
        assert "c = 3" in text and "2 of 2 runs of bad failed" in text
    assert done.tests == [] and len(caplog.messages) == 1
    compare(noisy, ["ngram"], release="1.0.0", splits=2)
    assert "--name keeps several" in caplog.messages[-1]


@pytest.mark.slow
def test_a_process_that_dies_loses_only_the_work_under_way():
    # A worker cannot import this module, so the work is a built-in function.
    inputs = {"dies": "__import__('os')._exit(1)"} | {n: str(n) for n in range(6)}
    results = dict(each_result(eval, inputs, 2, None))
    assert isinstance(results.pop("dies"), Exception)
    assert len(results) == 6 and sum(key == value for key, value in results.items()) >= 4
