"""The parts of `best` and `fast`, each of which any recipe can use."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest

from saring import train
from saring.core import InputError
from saring.train.data.job import outside_posts, training_posts
from saring.train.data.splits import Example
from saring.train.detectors.blend import combine
from saring.train.detectors.ngram import NgramDetector
from saring.train.experiments import evaluate

ELSEWHERE = ["zorbak kereta merah", "zorbak rumah biru", "molek kereta hijau", "molek rumah kuning"]


@pytest.fixture
def outside(write):
    rows = [f"{text},{int('zorbak' in text)}" for text in ELSEWHERE]
    path = write("outside.csv", "\n".join(["Tweet,HS", *rows]))
    return {"outside": path, "outside.label_column": "HS", "outside.map": "0=non-hate,1=hate"}


@pytest.fixture
def small(tiny):
    """Settings that put a tiny encoder in place of the two real ones."""
    channels = [{"head": "mean"}, {"encoder": "fasttext", "head": "cnn"}]
    return {"encoder": tiny("bert"), "layers": 1, "trim": False, "channels": channels}


def hate(done, *texts):
    return done.detector.probabilities(list(texts))[:, 1]


def test_outside_posts_count_by_their_weight(run, toy_splits, outside):
    light, heavy = (
        hate(run("ngram", toy_splits(), **outside, weight=weight), "zorbak", "molek") @ [1, -1]
        for weight in (0.1, 1)
    )
    assert heavy > 3 * light > 0


@pytest.mark.parametrize("recipe", ["fasttext-svm", "text-cnn"])
def test_other_detectors_learn_from_outside_posts(run, toy_splits, outside, recipe, torch):
    settings = {"dimensions": 8} | ({"lr": 0.01, "keep": "last"} if recipe == "text-cnn" else {})
    done = run(recipe, toy_splits(), **outside, weight=5, **settings)
    assert hate(done, ELSEWHERE[0]) > 0.5 > hate(done, ELSEWHERE[2])


def test_a_first_stage_teaches_what_the_release_does_not(run, toy_splits, outside, torch):
    done = run(
        "text-cnn", toy_splits(), **outside, first_epochs=20, lr=0.01, dimensions=8, epochs=1
    )
    assert [epoch.epoch for epoch in done.detector.history] == [1]
    assert hate(done, "zorbak") > hate(done, "molek") + 0.3
    with pytest.raises(InputError, match="only a neural detector"):
        run("ngram", toy_splits(), **outside, first_epochs=1)


def test_the_model_says_what_else_it_had(released, outside, write, saring):
    file = write("other, 2019.csv", outside["outside"].read_text(encoding="utf-8") + "\nkosong,")
    settings = [f"--set={key}={value}" for key, value in (outside | {"outside": file}).items()]
    done = saring("-C", released.root, "train", "fit", "ngram", "--release", "1.0.0", *settings)
    assert "also had 4 outside posts" in done.out and "left out 1 posts" in done.err
    card = (released.models / "ngram" / "README.md").read_text(encoding="utf-8")
    assert "| other, 2019.csv" in card and file.parent.name not in card and "epochs" not in card


def test_no_outside_post_repeats_a_test_post(toy_splits, outside):
    splits = toy_splits()
    splits = dataclasses.replace(splits, test=[*splits.test, Example("x", ELSEWHERE[0].upper(), 1)])
    posts = outside_posts(train.load_recipe("ngram", settings=outside), splits)
    assert [(post.text, post.weight) for post in posts] == [(text, 0.3) for text in ELSEWHERE[1:]]


@pytest.mark.parametrize(
    ("left_out", "cure"),
    [
        (["outside.map"], "--set outside.map=OLD=NEW"),
        (["outside.label_column"], "--set outside.label_column=C"),
        (["outside.label_column", "outside.map"], "--set outside.label_column=C"),
    ],
)
def test_an_outside_file_that_is_not_understood_names_the_setting(
    run, toy_splits, outside, left_out, cure
):
    with pytest.raises(InputError, match=cure):
        run("ngram", toy_splits(), **{key: outside[key] for key in outside if key not in left_out})


def test_flipped_labels_are_weighed_down(toy_splits):
    splits = toy_splits(300)
    posts = [
        dataclasses.replace(post, label=post.label ^ (n < 10))
        for n, post in enumerate(splits.train)
    ]
    recipe = train.load_recipe("ngram", settings={"suspect_weight": 0.2})
    weighed = training_posts(recipe, dataclasses.replace(splits, train=posts))
    light = [n for n, post in enumerate(weighed) if post.weight == 0.2]
    assert len(light) >= 4 and max(light) < 10


def test_an_insult_never_seen_counts_as_its_kind_does(run, toy_splits, write):
    done = run("ngram", toy_splits(), detector="lexicon")
    assert hate(done, "kau BANGANGGGG") > 0.5 > hate(done, "orang cina dan india")
    lexicon = write("own.toml", 'rude = "bodoh celaka bangsat zorbak"')
    done = run("ngram", toy_splits(), detector="lexicon", **{"lexicon.file": lexicon})
    assert hate(done, "zorbak") > 0.5 > hate(done, "bangang")


@pytest.mark.parametrize("classes", [2, 3])
def test_calibrating_changes_no_label(run, toy_splits, classes):
    splits = toy_splits(classes=classes)
    plain, calibrated = (run("ngram", splits, calibrate=wanted, c=0.05) for wanted in (False, True))
    assert plain.test.predicted.tolist() == calibrated.test.predicted.tolist()
    assert calibrated.test.probabilities.max(1).mean() > plain.test.probabilities.max(1).mean()


@pytest.mark.parametrize("classes", [2, 3])
def test_best_takes_any_number_of_labels(run, toy_splits, small, classes):
    done = run("best", toy_splits(90, classes), **small)
    assert len(done.detector.members) == 3 and done.test.scores.macro_f1 > 0.9


def test_best_loads_as_it_was_trained(released, small, write):
    posts = write("more.txt", "\n".join(f"{a} {b}" for a in ELSEWHERE for b in "abc"))
    settings = small | {"unlabelled": [str(posts)], "dimensions": 8, "max_subwords": 100}
    info = train.fit(released, "best", release="1.0.0", settings=settings)
    posts.unlink()
    model = train.load_model(None, info.folder)
    assert len(model.detector.members) == 4
    again = evaluate(released, "best")
    assert again.scores == info.test
    assert again.calibration.brier < 0.05


def test_the_student_learns_the_teachers_view_of_unlabelled_posts(run, toy_splits, write):
    posts = write("more.txt", "\n".join(f"bangang nombor {word}" for word in "abcdefghij"))
    settings = {"detector": "lexicon", "distil": True}
    alone, taught = (
        run("ngram", toy_splits(), **settings, unlabelled=files) for files in ([], [str(posts)])
    )
    assert isinstance(taught.detector, NgramDetector)
    assert hate(taught, "bangang nombor") > 0.75 > 0.6 > hate(alone, "nombor")
    assert hate(taught, "nombor") > hate(alone, "nombor") + 0.1


@pytest.mark.slow
def test_fast_predicts_without_torch(released, small):
    info = train.fit(released, "fast", release="1.0.0", settings=small)
    code = (
        "import sys; from saring import train\n"
        "model = train.load_model(None, sys.argv[1])\n"
        "print(*model.label(['bodoh', 'sedap']), 'torch' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code, info.folder], capture_output=True, text=True)
    assert ran.stdout.split() == ["hate", "non-hate", "False"], ran.stderr
    assert not any(name.startswith("member") for name in info.files)


def test_models_can_be_stacked(released, saring):
    for name, settings in {"a": {}, "b": {"detector": "lexicon"}}.items():
        train.fit(released, "ngram", release="1.0.0", name=name, settings=settings)
    done = saring("-C", released.root, "train", "ensemble", "a", "b", "--method", "stack", "--json")
    blend = json.loads((released.models / "ensemble" / "blend.json").read_text(encoding="utf-8"))
    logs = [np.log(train.load_model(released, name).probabilities(["bodoh"])[0]) for name in "ab"]
    odds = np.exp(np.dot(blend["weights"], logs) + blend["bias"])
    shares = train.load_model(None, done.json["folder"]).probabilities(["bodoh"])[0]
    assert shares == pytest.approx(odds / odds.sum())


def test_an_ensemble_keeps_its_members_thresholds():
    answers = np.array([[0.7, 0.3], [0.62, 0.38], [0.58, 0.42]])
    assert combine([answers] * 2, [0.4] * 2, "mean", [1, 1]).argmax(axis=1).tolist() == [0, 0, 1]


def test_a_setting_that_best_has_no_use_for_is_pointed_out(caplog):
    train.load_recipe("best", settings={"unlabelled": "a.csv", "robust_q": 0.7, "trim": False})
    assert not caplog.messages
    train.load_recipe("best", settings={"robust_q": 0.7, "tuned_layers": 2})
    assert "not use training.robust_q, transformer.tuned_layers" in caplog.text
