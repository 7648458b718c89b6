import numpy as np
import pytest

from saring import train
from saring.train.experiments import evaluate
from saring.train.experiments.evaluating import calibration_of


@pytest.fixture
def model(noisy):
    return train.fit(noisy, "ngram", release="1.0.0")


def test_calibration_by_hand():
    found = calibration_of(
        np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 2), np.array([0, 1, 1, 1])
    )
    assert found.error == pytest.approx((0.45 + 0.35) / 2)
    assert found.brier == pytest.approx((2 * 0.05**2 + 2 * 0.95**2 + 4 * 0.35**2) / 4)


def test_its_own_test_split_gives_its_own_scores(noisy, model, caplog):
    found = evaluate(noisy, "ngram", by=["keywords"])
    assert (found.scores, found.seen, caplog.text) == (model.test, 0, "")
    assert [one.value for one in found.by["keywords"]] == ["bodoh", "gila"]
    assert evaluate(noisy, "ngram", split="train").seen == model.training_posts
    assert "flatter" in caplog.text


def test_a_file_by_column_with_the_words_behind_each_mistake(model, write_csv, saring):
    rows = [
        ("jangan panggil @ali bodoh", "ok", "counter"),
        ("dia tu bodoh", "bad", "insult"),
        ("sedap gila", "ok", "counter"),
    ]
    file = write_csv("cases.csv", ["text", "label", "Function"], rows)
    flags = ["--by", "function", "--map", "ok=non-hate", "--map", "bad=hate", "--json"]
    ran = saring("train", "evaluate", model.folder, file, *flags)
    slices = [
        (one["value"], one["accuracy"], one["false_alarms"]) for one in ran.json["by"]["function"]
    ]
    assert slices == [("counter", 0.5, 0.5), ("insult", 1, None)]
    (mistake,) = ran.json["mistakes"]
    assert (mistake["text"], next(iter(mistake["words"]))) == (
        "jangan panggil @USER bodoh",
        "bodoh",
    )
    assert ran.json["seen"] is None and "may have seen" in ran.err
