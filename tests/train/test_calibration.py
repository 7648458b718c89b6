import random

import numpy as np
import pytest

from saring import train
from saring.core.questions import Question
from saring.train.data.splits import Example, MultiExample, Origin, Splits, truth_of
from saring.train.experiments.trials import Trial
from saring.train.model.run import run_recipe

FILLER = ["kereta", "rumah", "sekolah", "hujan", "pasar", "kucing", "jalan", "buku", "kopi"]


def rare_labels(kind, options, validation=400):
    """Each label but the first is on a post in twelve, and its word gives only a hint of it."""
    chance = random.Random(0)

    def post(number):
        label = chance.choices(range(len(options)), [10, 1, 1][: len(options)])[0]
        hints = [
            word for word in options if chance.random() < (0.6 if word == options[label] else 0.2)
        ]
        fields = str(number), " ".join(hints + chance.sample(FILLER, 3)), label
        chosen = tuple(option == options[label] for option in options)
        return MultiExample(*fields, chosen=chosen) if kind == "multi" else Example(*fields)

    parts = ([*map(post, range(size))] for size in (600, validation, 600))
    return Splits(Question("label", kind, options), *parts, Origin("1.0.0", "digest"))


def run(splits, cache, **settings):
    with run_recipe(train.load_recipe("ngram", settings=settings), splits, cache) as done:
        return done


@pytest.mark.parametrize(("kind", "count"), [("choice", 2), ("choice", 3), ("multi", 3)])
def test_by_default_a_rare_label_is_as_probable_as_it_is_common(tmp_path, kind, count):
    splits = rare_labels(kind, ("baik", "bodoh", "celaka")[:count])
    raw, calibrated = run(splits, tmp_path, calibrate=False).test, run(splits, tmp_path).test
    truth = truth_of(splits.test)
    shares = (truth if kind == "multi" else np.eye(count)[truth]).mean(axis=0)
    assert raw.probabilities[:, 1].mean() > 2 * shares[1]
    assert calibrated.probabilities.mean(axis=0) == pytest.approx(shares, abs=0.04)
    assert calibrated.predicted.tolist() == raw.predicted.tolist()


def test_few_validation_posts_calibrate_only_if_asked(tmp_path):
    splits = rare_labels("choice", ("baik", "bodoh"), validation=29)
    assert run(splits, tmp_path).calibration is None
    assert run(splits, tmp_path, calibrate="true").calibration


def test_an_experiment_keeps_the_runs_that_were_stored_uncalibrated():
    splits = rare_labels("choice", ("baik", "bodoh"))
    recipes = train.load_recipe("ngram"), train.load_recipe("ngram", settings={"calibrate": False})
    assert len({Trial(recipe, splits).key() for recipe in recipes}) == 1
