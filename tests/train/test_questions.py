"""Detectors for the questions after the label."""

import random
import shutil
from collections import Counter
from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from saring import corpus, train
from saring.cli import main
from saring.core import InputError, open_project
from saring.core.tables import read_table, write_table
from saring.core.text.cleaning import clean
from saring.core.text.ngrams import fit_ngrams
from saring.train.experiments import benchmark, evaluate
from saring.train.metrics import score_options
from saring.train.model.provenance import source_splits
from saring.workflow import status

CUES = {"race": "bodoh", "religion": "celaka", "gender": "bising"}
OPTIONS = (*CUES, "royalty")  # No post has the last.
FILLER = ["kereta", "rumah", "sekolah", "hujan", "pasar", "kucing", "jalan", "buku", "kopi", "bola"]


def votes():
    """Two in three posts are hate. A word gives each target away, and another the severity."""
    chance = random.Random(0)
    for number in range(360):
        hate, severe = number % 3 > 0, chance.random() < 0.5
        targets = [option for option in CUES if hate and chance.random() < 0.4]
        words = [*map(CUES.get, targets), *chance.sample(FILLER, 4), *["bangsat"] * severe]
        row = {"item": number, "text": " ".join([*words, "lambat" if hate else "cantik"])}
        row["label"] = "hate" if hate else "non-hate"
        for annotator in "abc":
            answers = {
                "target": ";".join(targets) or "none",
                "severity": "high" if severe else "low",
                "words": "none",
            }
            yield row | {"annotator": annotator} | (answers if hate else dict.fromkeys(answers, ""))


@pytest.fixture(scope="module")
def asked_once(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("asked") / "p", [*votes()]
    write_table(root.with_name("votes.csv"), [*rows[0]], rows)
    add = ["-C", root, "annotate", "question", "add", "--when", "label=hate"]
    for command in (
        ["init", root],
        [*add, "target", "--kind", "multi", "--options", ",".join(OPTIONS)],
        [*add, "severity", "--kind", "choice", "--options", "low,high"],
        [*add, "words", "--kind", "spans"],
        ["-C", root, "annotate", "import", root.with_name("votes.csv"), "--round", "r"],
        ["-C", root, "annotate", "close", "r"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main([*map(str, command)])
    corpus.make_release(project := open_project(root), "1.0.0", as_given=True)
    for question in ("target", "severity"):
        train.fit(project, "ngram", release="1.0.0", question=question)
    return root


@pytest.fixture
def asked(asked_once, tmp_path):
    """Release 1.0.0, with the models ngram-target and ngram-severity."""
    return open_project(shutil.copytree(asked_once, tmp_path / "asked"))


@pytest.fixture
def command(asked, saring):
    return partial(saring, "-C", asked.root, "train")


def answered(project, split, version="1.0.0"):
    rows = corpus.open_release(project, version).records(split)
    return [row for row in rows if row["target"] is not None]


def indicators(answers, options=OPTIONS):
    return np.array([[option in answer for option in options] for answer in answers])


def assert_as_in_scikit_learn(scores, truth, predicted):
    present = np.flatnonzero(truth.any(axis=0))
    figures = partial(metrics.precision_recall_fscore_support, truth, predicted, labels=present)
    macro, weighted = (
        figures(average=average, zero_division=0) for average in ("macro", "weighted")
    )
    assert [scores.precision, scores.recall, scores.macro_f1] == pytest.approx(macro[:3])
    assert scores.weighted_f1 == pytest.approx(weighted[2])
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    ours = [[row.precision, row.recall, row.f1, row.posts] for row in scores.labels if row.posts]
    assert np.allclose(np.array(ours, float).T, figures(zero_division=np.nan), equal_nan=True)
    cells = metrics.multilabel_confusion_matrix(truth, predicted)
    assert scores.confusion == cells.reshape(-1, 4).tolist()


def test_scores_are_scikit_learns_over_the_options_that_occur():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 5)) < [0.5, 0.2, 0.1, 0, 0]
    predicted = (truth ^ (rng.random((200, 5)) < 0.1)) & [True, True, False, True, False]
    scores = score_options(truth, predicted, "abcde")
    assert_as_in_scikit_learn(scores, truth, predicted)
    assert [(row.precision, row.recall, row.f1) for row in scores.labels[3:]] == [(None,) * 3] * 2
    assert scores.intervals().labels["d"]["f1"].value is None
    assert "3 of 5 options" in scores.caveat
    assert f"d (wrongly given to {predicted[:, 3].sum()}), e." in scores.caveat
    assert score_options(truth[:, 3:], predicted[:, 3:], "de").macro_f1 is None


def test_the_interval_is_close_to_a_resampled_one():
    rng = np.random.default_rng(0)
    truth = rng.random((600, 3)) < [0.5, 0.3, 0.2]
    predicted = truth ^ (rng.random((600, 1)) < 0.15)  # Options go wrong together.
    draws = rng.integers(600, size=(1000, 600))
    right, given = (hits[draws].sum(axis=1) for hits in (truth & predicted, truth + 1 * predicted))
    resampled = np.quantile((2 * right / given).mean(axis=1), [0.025, 0.975])
    interval = score_options(truth, predicted, "abc").intervals().macro_f1
    assert [interval.low, interval.high] == pytest.approx(resampled, abs=0.008)


def test_the_intervals_hold_the_truth_with_a_rare_option():
    rng, shares, recall, alarms = np.random.default_rng(0), np.array([0.4, 0.2, 0.05]), 0.7, 0.05
    f1 = 2 * recall * shares / (shares + recall * shares + alarms * (1 - shares))
    held = []
    for _ in range(200):
        truth = rng.random((100, 3)) < shares
        predicted = rng.random((100, 3)) < np.where(truth, recall, alarms)
        if truth.any(axis=0).all():
            intervals = score_options(truth, predicted, "abc").intervals()
            figures = [intervals.macro_f1, *(scores["f1"] for scores in intervals.labels.values())]
            held += [
                [
                    figure.low <= true <= figure.high
                    for figure, true in zip(figures, [f1.mean(), *f1], strict=True)
                ]
            ]
    assert np.mean(held, axis=0).min() > 0.92


def test_a_multi_is_one_model_against_the_rest_for_each_option(asked):
    model, learned = train.load_model(asked, "ngram-target"), answered(asked, "train")
    texts = ["bodoh celaka kereta", "kopi lambat", "bising"]
    assert model.label(texts) == ["race;religion", "none", "gender"]
    shares, cleaned = model.probabilities(texts), [clean(row["text"]) for row in learned]
    for column, chosen in enumerate(indicators(row["target"] for row in learned).T):
        alone = fit_ngrams(cleaned, chosen.astype(int), classes=2, settings=model.recipe.ngram)
        assert shares[:, column] == pytest.approx(alone.probabilities(texts)[:, 1])


def test_fit_says_what_it_answers_and_what_it_left_out(asked, command):
    fit = partial(
        command, "fit", "ngram", "--release", "1.0.0", "--question", "target", "--replace"
    )
    done, info = fit(), fit("--json").json
    assert "Left out 120 posts" in done.out and "3 of 4 options" in done.out
    race = info["test"]["bootstrapped"]["labels"]["race"]["f1"]
    assert race["low"] < 1 and f"1.000 [{race['low']:.3f}, 1.000]" in done.out
    assert "No training post is labelled royalty" in done.err
    assert (info["name"], info["training_posts"]) == ("ngram-target", len(answered(asked, "train")))
    assert info["question"]["when"] == {"label": ["hate"]}
    assert [row["f1"] for row in info["test"]["labels"]] == [1, 1, 1, None]
    for page in ("README.md", "report.html"):
        text = (asked.models / "ngram-target" / page).read_text(encoding="utf-8")
        assert "posts whose label is hate" in text and "3 of 4 options" in text
    assert "target in release 1.0.0" in command("models").out


def test_a_choice_is_learned_from_its_own_answers_and_votes(asked):
    model = train.load_model(asked, "ngram-severity")
    assert model.label(["bangsat kopi lambat", "kopi buku lambat"]) == ["high", "low"]
    assert all(post.votes == (post.label,) * 3 for post in source_splits(asked, model).train)
    done = evaluate(asked, "ngram-severity", by=["target"])
    assert (done.scores, done.seen is None) == (model.info.test, False)
    assert {part.false_alarms for part in done.by["target"]} == {None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ngram --question words", "parts of the text"),
        ("ngram --question targte", "did you mean 'target'"),
        ("ngram --question target --set detector=lexicon", "gives each post one label"),
        ("ngram --question target --set tune_threshold=true", "tune_threshold"),
        ("ngram --question target --set wanted_precision=0.9", "wanted_precision"),
        ("ngram --question target --set tune_threshold=true", "tune_threshold"),
        ("ngram --question target --set suspect_weight=0", "suspect_weight"),
        ("ngram --question target --set distil=true", "distil"),
        ("ngram --question target --set outside=other.csv", "outside"),
    ],
)
def test_what_cannot_be_learned_is_refused(command, arguments, cause):
    assert cause in command("fit", *arguments.split(), "--release", "1.0.0", "--name", "x").error


def test_what_needs_one_label_or_a_harmless_one_is_refused(asked, command, write):
    posts = write("posts.txt", "bodoh\n")
    predict = partial(command, "predict", "ngram-target", posts, "--output", "-")
    assert "leave out --precision" in predict("--precision", "0.5").error
    assert "--sort goes by the harmless label" in predict("--sort").error
    assert "may give several" in command("distil", "ngram-target", posts).error
    assert "may give several" in command("ensemble", "ngram-target", "ngram-target").error
    assert "--release" in command("fit", "ngram", "--dataset", "x", "--question", "target").error
    train.fit(asked, "ngram", release="1.0.0", question="label")
    assert "different questions" in command("ensemble", "ngram", "ngram-severity").error
    with pytest.raises(InputError, match="answers severity"):
        benchmark(asked, "ngram-severity")


def test_a_choices_ensemble_and_student_answer_the_same_question(asked, write):
    posts = write("posts.txt", "\n".join(f"{row['text']} lagi" for row in votes()))
    member = train.load_model(asked, "ngram-severity").info
    for info in (
        train.ensemble(asked, ["ngram-severity"] * 2),
        train.distil(asked, "ngram-severity", posts),
    ):
        assert (info.question, info.labels) == (member.question, ("low", "high"))
        assert (info.test.posts, info.test.accuracy) == (member.test.posts, member.test.accuracy)


def test_recipes_are_compared_on_a_choice(asked, command):
    compare = partial(command, "compare", "ngram", "--release", "1.0.0", "--splits", "2")
    assert "may have several" in compare("--question", "target").error
    assert "parts of the text" in compare("--question", "words").error
    done = compare("--question", "severity", "--json").json
    (result,) = done["results"]
    assert (done["question"], [*result["labels"]]) == ("severity", ["low", "high"])
    assert result["by_run"] == [1, 1]
    table = (asked.experiments / "comparison/table.md").read_text(encoding="utf-8")
    assert "question severity. 120 posts" in table


def test_predictions_join_the_names(command, write, tmp_path):
    posts, out = write("posts.txt", "bodoh celaka\nkopi lambat\n"), tmp_path / "out.csv"
    done = command("predict", "ngram-target", posts, "--output", out, "--json")
    rows = [row.cells for row in read_table(out).rows]
    assert [row["label"] for row in rows] == ["race;religion", "none"]
    assert min(float(rows[0][f"probability_{option}"]) for option in ("race", "religion")) > 0.5
    assert done.json["rows"] == 2 and "label is hate" in done.err
    assert done.json["labels"] == {"race": 1, "religion": 1, "gender": 0, "royalty": 0, "none": 1}


def test_a_multi_is_evaluated_on_its_release_or_a_file(asked, command, write_csv):
    info = train.load_model(asked, "ngram-target").info
    assert evaluate(asked, "ngram-target").scores == info.test
    rows = [
        ["bodoh celaka", "hate", "Religion; race"],
        ["bodoh bising kopi", "hate", "kaum"],
        ["kopi lambat", "hate", "none"],
        ["bola lambat", "hate", "gender"],
        ["cantik", "non-hate", ""],
    ]
    file = write_csv("mine.csv", ["text", "label", "target"], rows)
    assert "'kaum' (row 3)" in command("evaluate", "ngram-target", file).error
    done = evaluate(asked, "ngram-target", file, mapping={"kaum": "race"})
    truth = indicators([("race", "religion"), ("race",), (), ("gender",)])
    predicted = indicators([("race", "religion"), ("race", "gender"), (), ()])
    assert_as_in_scikit_learn(done.scores, truth, predicted)
    wrong = {(mistake.label, mistake.predicted): mistake for mistake in done.mistakes}
    assert wrong.keys() == {("race", "race;gender"), ("gender", "none")}
    assert next(iter(wrong["race", "race;gender"].words)) == "bising"
    shown = command("evaluate", "ngram-target", file, "--map", "kaum=race", "--by", "label")
    assert "3 of 4 options" in shown.out and "left out 1 rows" in shown.err


def test_the_labels_detector_is_scored_by_each_option(asked, command, tmp_path):
    train.fit(asked, "ngram", release="1.0.0")
    rows, hateful = corpus.open_release(asked, "1.0.0").records("test"), answered(asked, "test")
    unasked = {"(not asked or undecided)": len(rows) - len(hateful)}
    targets = {option: sum(option in row["target"] for row in hateful) for option in CUES}
    targets["(no option)"] = sum(row["target"] == [] for row in hateful)
    severe = sum("bangsat" in row["text"] for row in hateful)
    corpus.export_release(asked, "1.0.0", tmp_path / "test.csv", split="test")
    for file in (None, tmp_path / "test.csv"):
        by = evaluate(asked, "ngram", file, by=["target", "severity"]).by
        assert {
            name: {part.value: part.posts for part in slices} for name, slices in by.items()
        } == {
            "target": targets | unasked,
            "severity": {"high": severe, "low": len(hateful) - severe} | unasked,
        }
    assert "parts of the text" in command("evaluate", "ngram", "--by", "words").error


def test_status_does_not_take_it_for_the_labels_detector(asked):
    state = status(asked)
    assert state.next == "saring train fit ngram --release 1.0.0" and len(state.models) == 2
    assert not any("predict" in step.command or "--question" in step.command for step in state.also)


def test_status_offers_the_questions_that_no_detector_has_learned(asked, saring):
    saring("-C", asked.root, "corpus", "forget", answered(asked, "test")[0]["id"], "--yes")
    train.fit(asked, "ngram", release="1.0.1")
    shutil.rmtree(asked.models / "ngram-severity")
    fit = "saring train fit ngram --release 1.0.1 --question"
    assert [step.command for step in status(asked).also] == [
        f"{fit} target --name ngram-target-1.0.1",
        f"{fit} severity",
        "saring corpus statement",
        "saring corpus package 1.0.1 corpus-1.0.1.zip",
    ]


def test_after_a_takedown_it_is_evaluated_on_the_patch(asked, saring):
    erased, *others = answered(asked, "test")
    assert saring("-C", asked.root, "corpus", "forget", erased["id"], "--yes").status == 0
    done, model = evaluate(asked, "ngram-target"), train.load_model(asked, "ngram-target")
    assert (done.release, done.scores.posts, done.scores.macro_f1) == ("1.0.1", len(others), 1)
    assert len(source_splits(asked, model).test) == len(others)
    assert erased["id"] not in {row["id"] for row in model.info.predictions()}


@pytest.mark.slow
def test_one_network_learns_every_option(asked, command, tiny):
    settings = {"encoder": tiny("bert"), "lr": 0.003, "epochs": 15, "class_weights": True}
    settings["layers"] = 1
    fit = partial(train.fit, asked, "xlm-roberta", release="1.0.0", question="target")
    with pytest.raises(InputError, match="soft_labels"):
        fit(settings=settings | {"soft_labels": True})
    info = fit(settings=settings | {"calibrate": True})
    assert info.test.macro_f1 > 0.9
    assert info.validation.macro_f1 == max(epoch.validation_macro_f1 for epoch in info.history)
    assert evaluate(asked, info.name).scores == info.test
    copy = train.export(asked, info.name, transformers=True)
    assert info.calibration and copy.test == info.test
    train.import_model(asked, copy.folder, name="back", question="target")
    original, back = (train.load_model(asked, name) for name in (info.name, "back"))
    posts = ["Bodoh, celaka!", "kopi bising", "bola"]
    assert back.probabilities(posts) == pytest.approx(original.probabilities(posts), abs=2e-5)
    assert (back.info.threshold, back.label(posts)) == (info.threshold, original.label(posts))
    pytest.importorskip("onnxruntime")
    exported = train.export(asked, info.name)
    assert (exported.question, exported.test) == (info.question, info.test)
    assert evaluate(asked, exported.name).scores == info.test


def test_a_network_learns_a_choice(asked, tiny):
    settings = {"encoder": tiny("bert"), "lr": 0.003, "epochs": 5, "soft_labels": True}
    info = train.fit(asked, "xlm-roberta", release="1.0.0", question="severity", settings=settings)
    assert info.labels == ("low", "high") and info.test.macro_f1 > 0.9


@pytest.mark.slow
def test_a_target_detector_learns_from_hatexplain(data, saring, tmp_path):
    file, root = data / "votes/hatexplain-long.csv", tmp_path / "p"
    rows = [row.cells for row in read_table(file).rows]
    groups = sorted({name.strip() for row in rows for name in row["target"].split(";") if name})
    saring("init", root, "--labels", ",".join({row["label"]: 0 for row in rows}))
    run = partial(saring, "-C", root)
    run("annotate", "question", "add", "target", "--kind", "multi", "--options", ",".join(groups))
    run("annotate", "import", file, "--round", "r")
    run("annotate", "close", "r")
    run("corpus", "release", "1.0.0")
    done = run("train", "fit", "ngram", "--release", "1.0.0", "--question", "target")
    assert done.status == 0
    model = train.load_model(project := open_project(root), "ngram-target")
    test, scores = answered(project, "test"), model.info.test
    predicted = (label.split(";") for label in model.label([row["text"] for row in test]))
    truth = indicators((row["target"] for row in test), groups)
    assert_as_in_scikit_learn(scores, truth, indicators(predicted, groups))
    assert (model.info.unanswered_posts, scores.posts) == (0, 192)
    for common in (row for row in scores.labels if row.posts >= 10):
        always_given = 2 * common.posts / (common.posts + scores.posts)
        assert scores.intervals().labels[common.label]["f1"].low > always_given
    assert run("train", "fit", "ngram", "--release", "1.0.0").status == 0
    by = run("train", "evaluate", "ngram", "--by", "target", "--json").json["by"]["target"]
    wanted = Counter(name for row in test for name in row["target"] or ["(no option)"])
    assert {part["value"]: part["posts"] for part in by} == wanted and wanted.total() > len(test)
