import json
import re
from functools import partial

import numpy as np
import pytest

from saring import corpus, train
from saring.core import InputError
from saring.core.labels import harmless_label
from saring.train.experiments import evaluate
from saring.train.experiments.evaluation import calibration_of


@pytest.fixture
def model(noisy):
    return train.fit(noisy, "ngram", release="1.0.0")


def test_calibration_by_hand():
    calibration = calibration_of(
        np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 2), np.array([0, 1, 1, 1])
    )
    assert calibration.error == pytest.approx((0.45 + 0.35) / 2)
    assert calibration.brier == pytest.approx((2 * 0.05**2 + 2 * 0.95**2 + 4 * 0.35**2) / 4)


def test_its_own_test_split_gives_its_own_scores(noisy, model, caplog):
    evaluation = evaluate(noisy, "ngram", by=["keywords"])
    assert (evaluation.scores, evaluation.seen, caplog.text) == (model.test, 0, "")
    assert [part.value for part in evaluation.by["keywords"]] == ["bodoh", "gila"]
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
        (part["value"], part["accuracy"], part["false_alarms"])
        for part in ran.json["by"]["function"]
    ]
    assert slices == [("counter", 0.5, 0.5), ("insult", 1, None)]
    (mistake,) = ran.json["mistakes"]
    assert (mistake["text"], next(iter(mistake["words"]))) == (
        "jangan panggil @USER bodoh",
        "bodoh",
    )
    assert ran.json["seen"] is None and "may have seen" in ran.err


def test_a_file_is_scored_without_the_posts_that_were_learned_from(noisy, write_csv):
    info, release = train.fit(noisy, "ngram", release="1.0.0"), corpus.open_release(noisy, "1.0.0")
    rows = [(row["text"], release.labels[row["label"]]) for row in release.records()]
    done = evaluate(noisy, "ngram", write_csv("all.csv", ["text", "label"], rows))
    assert (done.scores, done.seen) == (info.test, len(rows) - info.test.posts)


def test_validation_posts_count_as_seen_and_blank_labels_are_left_out(noisy, write_csv, caplog):
    info = train.fit(noisy, "ngram", release="1.0.0")
    assert evaluate(noisy, "ngram", split="validation").seen == info.validation.posts
    file = write_csv("part.csv", ["text", "label"], [("bodoh", "hate"), ("baik", " ")])
    assert evaluate(noisy, "ngram", file).scores.posts == 1
    assert "left out 1 rows" in caplog.text


def test_a_mistyped_map_and_posts_of_one_label_are_named(noisy, model, write_csv, caplog):
    file = write_csv("hate.csv", ["text", "label"], [("bodoh", "hate"), ("celaka", "hate")])
    evaluate(noisy, "ngram", file, mapping={"haet": "non-hate"})
    assert "no label 'haet', so that --map did nothing" in caplog.text
    assert "Every scored post is hate" in caplog.text


@pytest.mark.parametrize(
    "labels", [("hate", "not-hate"), ("benci", "Bukan_Benci"), ("toxic", "nontoxic"), ("a", "none")]
)
def test_the_harmless_label_is_known_by_its_name(labels):
    assert harmless_label(labels) == labels[1]


def test_a_wanted_precision_in_a_recipe_or_for_one_file(noisy, saring, write, tmp_path):
    info = train.fit(noisy, "ngram", release="1.0.0", settings={"wanted_precision": 0.6})
    assert info.validation.labels[1].precision >= 0.6 and info.threshold != 0.5
    train.fit(noisy, "ngram", release="1.0.0", name="plain")
    command = ["-C", noisy.root, "train", "predict", "plain", write("posts.txt", "bodoh")]
    command += ["--output", tmp_path / "out.csv", "--precision"]
    cut = saring(*command, 0.6, "--json").json["cut"]
    assert cut["threshold"] == pytest.approx(info.threshold)
    assert (cut["precision"], cut["recall"]) == (
        info.test.labels[1].precision,
        info.test.labels[1].recall,
    )
    assert "lower --precision" in saring(*command, 1).error
    assert "such as 0.8" in saring(*command, 80).error


def test_a_threshold_is_shown_for_the_flagged_label_in_either_order(noisy, saring, tmp_path):
    posts = noisy.root / "corpus.csv"
    for number, labels in enumerate(["bukan-benci,benci", "benci,bukan-benci"]):
        root, output = tmp_path / str(number), tmp_path / f"{number}.jsonl"
        saring("init", root, "--labels", labels)
        run = partial(saring, "-C", root)
        run("corpus", "import", posts, "--map", "hate=benci", "--map", "non-hate=bukan-benci")
        run("corpus", "release", "1.0.0")
        fitted = run("train", "fit", "ngram", "--release", "1.0.0", "--set", "wanted_precision=0.6")
        flags = ["--output", output, "--precision", 0.6, "--json"]
        cut = run("train", "predict", "ngram", posts, *flags).json["cut"]
        least = cut["threshold"]
        assert cut["label"] == "benci" and abs(least - 0.5) > 0.02
        for row in map(json.loads, output.read_text(encoding="utf-8").splitlines()):
            assert (row["label"] == "benci") == (row["probabilities"]["benci"] >= least)
        pages = [root / "models" / "ngram" / name for name in ("README.md", "report.html")]
        for text in (fitted.out, *(page.read_text(encoding="utf-8") for page in pages)):
            assert re.search(rf"A post is “?benci”? from a probability of {least:.3f}", text)


def test_its_scores_come_with_intervals(noisy, model, saring):
    command = ["-C", noisy.root, "train", "evaluate", "ngram"]
    interval = saring(*command, "--json").json["intervals"]["macro_f1"]
    assert interval["low"] < interval["value"] == model.test.macro_f1 <= interval["high"]
    shown = "macro F1 {value:.3f} [{low:.3f}, {high:.3f}]".format(**interval)
    assert shown in saring(*command).out
    assert shown in (model.folder / "README.md").read_text(encoding="utf-8")


def test_rows_without_text_are_not_scored(noisy, model, write_csv, caplog):
    rows = [("", "hate"), (" ", "non-hate"), ("dia tu bodoh", "hate"), ("sedap gila", "non-hate")]
    assert evaluate(noisy, "ngram", write_csv("a.csv", ["text", "label"], rows)).scores.posts == 2
    assert "left out 2 rows that have no text" in caplog.text
    with pytest.raises(InputError, match="--with-text"):
        evaluate(noisy, "ngram", write_csv("b.csv", ["text", "label"], rows[:2]))
