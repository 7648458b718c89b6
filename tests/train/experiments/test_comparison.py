import csv
import math
from collections import Counter
from dataclasses import replace

import docx
import numpy as np
import pytest
from scipy.stats import t

from saring import corpus
from saring.core import InputError
from saring.train.data.splits import resamples
from saring.train.detectors.blend import combine
from saring.train.experiments import compare, sweep, trials
from saring.train.experiments.results import holm, majority_class, mean_of, p_value


@pytest.mark.parametrize("plan", [(4, None), (None, 5)])
def test_every_resample_is_whole_stratified_and_grouped(noisy, plan):
    release = corpus.open_release(noisy, "1.0.0")
    made = resamples(release, *plan, grouped=True)
    assert len({tuple(post.id for post in splits.test) for splits in made}) == len(made)
    hateful = release.frame().label.mean()
    for splits in made:
        parts = (splits.train, splits.validation, splits.test)
        assert len({post.id for part in parts for post in part}) == sum(map(len, parts)) == 200
        assert max(Counter(g for part in parts for g in {p.group for p in part}).values()) == 1
        assert np.mean([post.label for post in splits.test]) == pytest.approx(hateful, abs=0.06)
    if plan[1]:
        assert len({post.id for splits in made for post in splits.test}) == 200


@pytest.mark.parametrize("plan", [(4, None), (None, 5)])
def test_gold_is_never_tested_on(noisy, plan):
    class WithGold(corpus.Release):
        def records(self, split=None, columns=None):
            return [row | {"testable": row["position"] > 60} for row in super().records(split)]

    release = WithGold(**vars(corpus.open_release(noisy, "1.0.0")))
    gold = {row["id"] for row in release.records() if not row["testable"]}
    for splits in resamples(release, *plan, grouped=True):
        assert gold.isdisjoint(post.id for post in splits.test)


def test_the_correction_for_overlap_by_hand():
    differences, overlap = [0.01, 0.03, 0.02, 0.06], 0.125
    error = math.sqrt(0.0014 / 3 * (1 / 4 + overlap))
    assert p_value(differences, overlap) == pytest.approx(2 * t.sf(0.03 / error, 3))
    assert mean_of(differences, overlap).high == pytest.approx(0.03 + 3.1824 * error, abs=1e-5)
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]


def test_a_vote_counts_heads_and_the_mean_breaks_its_ties():
    sure, unsure = np.array([[0.0, 1.0]]), np.array([[0.6, 0.4]])
    assert combine([sure, unsure, unsure], [None] * 3, "vote", [1] * 3).argmax() == 0
    assert combine([sure, unsure, unsure], [None] * 3, "mean", [1] * 3).argmax() == 1
    assert combine([unsure, sure], [None] * 2, "vote", [1] * 2).argmax() == 1
    assert combine([unsure, sure], [None] * 2, "mean", [9, 1]).argmax() == 0


def test_the_tables_agree_with_the_json(noisy, variant, saring):
    other = variant("two_words", "words = [2, 2]\ncharacters = [9, 9]")
    command = ["compare", "ngram", other, "--release", "1.0.0", "--splits", 3, "--ensembles"]
    compared = saring("-C", noisy.root, "train", *command, "--json").json
    names = ["ngram", "two_words", "majority vote", "weighted mean"]
    assert [(result["recipe"], result["runs"]) for result in compared["results"]] == [
        (n, 3) for n in names
    ]
    first = compared["results"][0]["macro_f1"]
    assert (
        compared["baseline"]["macro_f1"]["value"] < first["low"] < first["value"] <= first["high"]
    )
    assert len(compared["tests"]) == 6
    folder = noisy.experiments / "comparison"
    with (folder / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        assert float(next(csv.DictReader(file))["macro_f1"]) == first["value"]
    for name in ("table.md", "table.tex", "report.html"):
        assert f"{first['value']:.3f}" in (folder / name).read_text(encoding="utf-8")
    scores, tests = docx.Document(folder / "table.docx").tables
    assert [cell.text for cell in scores.columns[0].cells][1:5] == names and len(tests.rows) == 7
    assert scores.cell(1, 2).text.startswith(f"{first['value']:.3f} [")
    assert (folder / "scores.pdf").read_bytes().startswith(b"%PDF")
    assert r"two\_words &" in (folder / "table.tex").read_text(encoding="utf-8")


def test_only_what_is_missing_is_run_and_a_failure_loses_nothing(noisy, variant, monkeypatch):
    attempted = []
    attempt = trials._attempt
    monkeypatch.setattr(
        trials, "_attempt", lambda trial, cache: attempted.append(trial) or attempt(trial, cache)
    )
    before = compare(noisy, ["ngram"], release="1.0.0", splits=2).results[0]
    recipes = [variant("fails", "min_posts = 999"), "ngram"]
    recipes.append(variant("flat", "c = 1e-6\nclass_weights = false"))
    fails, ngram, flat = compare(noisy, recipes, release="1.0.0", splits=3).results
    assert Counter(trial.recipe.name for trial in attempted) == {"ngram": 3, "fails": 3, "flat": 3}
    assert ngram.by_run[:2] == before.by_run
    assert (fails.runs, fails.macro_f1.value, "min_posts" in fails.failures[0]) == (0, None, True)
    assert (flat.runs, flat.failures[0]) == (0, "It called every post 'non-hate'.")


def test_a_collapsed_run_lowers_its_recipes_mean(noisy, monkeypatch):
    attempt = trials._attempt

    def unstable(trial, cache):
        if trial.recipe.seed % 2:
            return replace(majority_class(trial.splits), collapsed="non-hate")
        return attempt(trial, cache)

    monkeypatch.setattr(trials, "_attempt", unstable)
    done = compare(noisy, ["ngram"], release="1.0.0", splits=2)
    (result,) = done.results
    assert result.runs == 2 and min(result.by_run) in done.baseline.by_run
    assert result.macro_f1.value == pytest.approx(sum(result.by_run) / 2)
    assert "1 of 2 runs of ngram gave every post one label" in done.notes[0]


def test_a_newer_encoder_outdates_the_runs_that_were_kept(noisy, monkeypatch):
    downloaded, on_the_hub, used = {}, {"encoder": "old"}, []

    def attempt(trial, cache):
        downloaded.update(on_the_hub)
        used.append(downloaded["encoder"])
        return replace(majority_class(trial.splits), encoder_commits={**downloaded})

    monkeypatch.setattr(trials, "_attempt", attempt)
    monkeypatch.setattr(trials, "encoder_commits", lambda _: downloaded)
    compare(noisy, ["ngram"], release="1.0.0", splits=2)
    on_the_hub["encoder"] = "new"
    for _ in range(2):
        compare(noisy, ["ngram"], release="1.0.0", splits=3)
    assert used == ["old"] * 2 + ["new"] * 3


@pytest.mark.parametrize("plan", [{"splits": 0}, {"folds": 2}, {"splits": 2, "folds": 5}])
def test_an_impossible_plan(noisy, plan):
    with pytest.raises(InputError, match="folds"):
        compare(noisy, ["ngram"], release="1.0.0", **plan)


@pytest.mark.parametrize(("one_at_a_time", "runs"), [(False, 6), (True, 5)])
def test_a_sweep_finds_the_best_without_the_test_posts(noisy, monkeypatch, one_at_a_time, runs):
    def without_test(trial, cache):
        return replace(attempt(trial, cache), test=[])

    attempt = trials._attempt
    monkeypatch.setattr(trials, "_attempt", without_test)
    choices = {"min_posts": [999, 2], "characters": ["[9, 9]", "[2, 5]", "[8, 8]"]}
    ranking = sweep(noisy, "ngram", choices, release="1.0.0", one_at_a_time=one_at_a_time)
    scores = [choice.validation_macro_f1 for choice in ranking.tried]
    assert (len(scores), scores[-1], ranking.best["min_posts"]) == (runs, None, 2)
    assert scores[0] == max(filter(None, scores))
    assert ranking.best["characters"] in ([9, 9], [2, 5], [8, 8])


def test_a_saved_sweep_names_every_value_of_every_run(noisy, saring, tmp_path):
    tries = ["--try", "min_posts=999,3", "--try", "c=7", "--one-at-a-time"]
    output = tmp_path / "ranking.csv"
    command = ["sweep", "ngram", "--release", "1.0.0", "--set", "c=2", *tries, "--output", output]
    tried = saring("-C", noisy.root, "train", *command, "--json").json["tried"]
    with output.open(encoding="utf-8-sig", newline="") as file:
        best, second, failed = csv.DictReader(file)
    assert {(row["min_posts"], float(row["c"])) for row in (best, second)} == {("3", 2), ("3", 7)}
    assert float(best["validation_macro_f1"]) == tried[0]["validation_macro_f1"]
    assert (failed["validation_macro_f1"], failed["failure"]) == ("", tried[2]["failures"][0])


def test_a_sweep_does_not_save_over_its_own_posts(noisy, write):
    posts = write("posts.csv", "text,label\nkau bodoh,hate\n")
    options = {"settings": {"outside.files": [str(posts)]}, "output": posts}
    with pytest.raises(InputError, match=r"replace posts\.csv itself"):
        sweep(noisy, "ngram", {"c": [1]}, release="1.0.0", **options)


def test_a_difference_that_rounds_to_zero_has_no_sign():
    assert str(mean_of([-0.0001, -0.0002], 0, lowest=-1)) == "0.000 [-0.001, 0.000]"


def test_a_sweep_shows_small_values_whole(noisy, saring):
    command = ["sweep", "ngram", "--release", "1.0.0", "--try", "c=0.0004,1"]
    assert "\n0.0004 " in saring("-C", noisy.root, "train", *command).out
