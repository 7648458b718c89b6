import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from saring import collect, train, workflow
from saring.core import InputError
from saring.core.tables import read_table, write_table
from saring.train import experiments
from saring.train.inference.service import create_app

POSTS = [
    "Bodoh  KERETA!!\n@ali https://t.co/x ",
    "kopi sedap " * 40,
    "🙂",
    "bola",
    "kopi",
    "rumah </s> sekolah",
    "rumah bola sekolah",
]
MULTI = {"problem_type": "multi_label_classification"}
THREE = ("hate", "normal", "offensive")


@pytest.fixture
def imported(project):
    def load(folder, *harmful, **options):
        train.import_model(project, folder, name="theirs", harmful=harmful, **options)
        return train.load_model(project, "theirs")

    return load


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


@pytest.mark.parametrize(
    "family, config",
    [
        ("bert", {}),
        ("xlm-roberta", {}),
        ("gpt2", {}),
        ("xlm", {"summary_type": "mean", "embed_init_std": 0.3}),
        ("bart", {"decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}),
    ],
)
def test_it_gives_what_the_pipeline_gives(imported, classifier, piped, family, config):
    folder = classifier(family=family, **config)
    expected = piped(folder, POSTS, max_length=20)
    model = imported(folder, "TOXIC")
    shutil.rmtree(folder)
    assert model.info.labels == ("non-toxic", "toxic") and np.ptp(expected["toxic"]) > 0.001
    shares = train.load_model(None, model.info.folder).probabilities([*POSTS, ""])
    assert shares[:-1] == pytest.approx(np.c_[expected["OK"], expected["toxic"]], abs=1e-5)
    assert piped(model.info.folder, POSTS)["toxic"] == pytest.approx(expected["toxic"], abs=1e-5)
    files = model.info.folder.iterdir()
    assert not any(str(folder.parent).encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    "own, config, harmful, labels, merge",
    [
        (THREE, {}, ["hate", "offensive"], ("normal", "harmful"), np.sum),
        (THREE, {}, ["hate"], ("non-hate", "hate"), np.sum),
        (THREE, MULTI, ["hate", "offensive"], ("non-harmful", "harmful"), np.max),
        (THREE, MULTI, THREE, ("non-harmful", "harmful"), np.max),
        (("toxic", "OK"), MULTI, ["toxic"], ("non-toxic", "toxic"), np.max),
        (("toxic",), {}, ["toxic"], ("non-toxic", "toxic"), np.max),
        (("LABEL_0", "LABEL_1"), {}, ["LABEL_0"], ("non-LABEL_0", "LABEL_0"), np.sum),
        (("safe", "not_safe"), {}, ["not_safe"], ("non-harmful", "harmful"), np.sum),
    ],
)
def test_harm_has_one_probability(imported, classifier, piped, own, config, harmful, labels, merge):
    folder = classifier(own, **config)
    scores, model = piped(folder, POSTS, max_length=20), imported(folder, *harmful)
    harm = merge([scores[label] for label in harmful], axis=0)
    assert model.info.labels == labels
    assert model.probabilities(POSTS) == pytest.approx(np.c_[1 - harm, harm], abs=1e-5)


@pytest.mark.parametrize("question, config", [("label", {}), ("kind", {}), ("kinds", MULTI)])
def test_a_question_keeps_every_label(imported, classifier, piped, question, config):
    folder = classifier(THREE, **config)
    scores, model = piped(folder, POSTS, max_length=20), imported(folder, question=question)
    assert (model.info.task.name, model.info.labels) == (question, THREE)
    assert (
        pytest.approx(np.array([*map(scores.get, THREE)]), abs=1e-5) == model.probabilities(POSTS).T
    )


def test_a_config_that_does_not_say_multi_label_can_be_told(imported, classifier, piped, caplog):
    folder = classifier(THREE)
    with pytest.raises(InputError, match=r"would flag them all.*--multi-label"):
        imported(folder, *THREE)
    assert "does not say whether a post can have several labels" in caplog.text
    sigmoids = piped(folder, POSTS, max_length=20, function_to_apply="sigmoid")
    model = imported(folder, "hate", multi_label=True)
    assert model.probabilities(POSTS)[:, 1] == pytest.approx(sigmoids["hate"], abs=1e-5)


def test_flagging_the_harmless_label_is_questioned(imported, classifier, caplog):
    folder = classifier(THREE)
    imported(folder, "hate")
    assert "sounds harmless" not in caplog.text
    imported(folder, "normal", "hate", replace=True)
    assert "and normal sounds harmless" in caplog.text


def test_what_is_no_trained_classifier_is_refused(imported, classifier, tiny, project, tmp_path):
    untokenized = classifier()
    for path in untokenized.glob("tokenizer*"):
        path.unlink()
    for source, harmful, options, said in [
        (tiny("bert"), "LABEL_1", {}, "no trained classifier, since it lacks classifier.bias"),
        (classifier(head="TokenClassification"), "toxic", {}, "does not classify whole texts"),
        (classifier(["toxic"], problem_type="regression"), "toxic", {}, "regression model"),
        (untokenized, "toxic", {}, "has no tokenizer"),
        (classifier(), "hate", {}, "no label 'hate': give --harmful some of toxic, OK"),
        (classifier(), "toxic", {"revision": "v1"}, "leave out --revision"),
        (classifier(), "toxic", {"question": "kind"}, "give only one"),
        (tmp_path / "absent", "toxic", {}, "There is no folder"),
        ("saved/models/absent", "toxic", {}, "There is no folder"),
        ("https://hub.invalid/lab/toxic", "toxic", {}, "only its name, as in OWNER/MODEL"),
        (untokenized / "config.json", "toxic", {}, "no folder with a config.json"),
    ]:
        with pytest.raises(InputError, match=said):
            imported(source, harmful, **options)
    with pytest.raises(InputError, match="has the labels toxic, OK: name those to flag"):
        imported(classifier())
    assert not [*project.models.glob("*")]


@pytest.mark.parametrize("model_type", ["bert", "their-own"])
def test_its_own_code_is_not_run(imported, classifier, tmp_path, model_type):
    folder, mark = classifier(), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()", encoding="utf-8")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    edit_config(folder, auto_map=classes, architectures=["Model"], model_type=model_type)
    with pytest.raises(InputError, match="needs code of its own"):
        imported(folder, "toxic")
    assert not mark.exists()


def test_a_pickle_is_opened_only_for_its_weights(imported, classifier, torch, tmp_path):
    from safetensors.torch import load_file

    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    folder = classifier()
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert "model.safetensors" in imported(folder, "toxic").info.files
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Toucher(), protocol=2))
    with pytest.raises(InputError, match="could run code"):
        imported(folder, "toxic", replace=True)
    assert not (tmp_path / "ran").exists()


def test_nothing_says_that_it_was_trained_or_tested_here(project, classifier, saring, public):
    def run(*arguments):
        return saring("-C", project.root, "train", *arguments)

    folder = classifier()
    assert "non-toxic, toxic" in run("import", folder, "--name", "theirs", "--harmful", "toxic").out
    (listed,) = run("models", "--json").json["models"]
    assert {listed[key] for key in ("test", "validation", "training_posts", "seconds")} == {None}
    assert "unknown data" in run("models").out and "0.000" not in run("models").out
    assert workflow.status(project).models == ["theirs"]
    measured = run("benchmark", "theirs", "--json")
    assert {scores["seen"] for scores in measured.json["sets"].values()} == {None}
    assert measured.json["harmless"] == "non-toxic" and "may have seen these posts" in measured.err
    client = create_app(train.load_model(project, "theirs")).test_client()
    described = client.get("/model").json
    assert (described["test_macro_f1"], described["trained_on"]) == (None, "unknown data")
    assert folder.name in described["imported_from"] and folder.name in client.get("/").text
    assert "no validation posts" in run("serve", "theirs", "--port", 0, "--precision", "0.8").error
    assert "was imported" in run("export", "theirs").error
    assert "same release" in run("ensemble", "theirs", "theirs").error


def test_evaluate_matches_two_labels_by_their_harm(
    imported, classifier, project, write_csv, caplog
):
    flagged = [label == "toxic" for label in imported(classifier(), "toxic").label(POSTS)]
    assert len({*flagged}) == 2

    def evaluate(harmless, harmful, **options):
        rows = zip(POSTS, (harmful if flag else harmless for flag in flagged), strict=True)
        file = write_csv("labelled.csv", ["text", "label"], rows)
        return experiments.evaluate(project, "theirs", file, **options)

    done = evaluate("Non-hate", "hate")
    assert (done.scores.accuracy, done.seen, done.harmless) == (1, None, "non-toxic")
    assert "read Non-hate as non-toxic and hate as toxic" in caplog.text
    assert evaluate("OK", "toxic").scores.accuracy == 1
    assert evaluate("0", "1", mapping={"0": "toxic", "1": "non-toxic"}).scores.accuracy == 0
    for unclear in (("0", "1"), ("normal", "OK")):
        with pytest.raises(InputError, match=r"the model's labels are non-toxic, toxic.*--map"):
            evaluate(*unclear)


def test_it_chooses_posts_teaches_a_student_and_is_backed_up(
    imported, classifier, project, saring, invent, tmp_path
):
    def run(*arguments):
        done = saring("-C", project.root, *arguments)
        assert done.status == 0, done.err
        return done

    model, posts, scores = imported(classifier(), "toxic"), tmp_path / "p.csv", tmp_path / "s.csv"
    write_table(posts, ["text"], ({"text": text} for text in invent(150)))
    collect.import_posts(project, posts)
    run("collect", "filter")
    run("collect", "export", tmp_path / "kept.csv", "--status", "kept")
    run("train", "predict", "theirs", tmp_path / "kept.csv", "--output", scores, "--sort")
    rows = [row.cells for row in read_table(scores).all_rows()]
    draw = ["--draw", "likeliest", "--scores", scores, "--size", 5, "--annotators", "a,b,c"]
    run("annotate", "new", "r", *draw)
    with project.read() as db:
        drawn = {post for (post,) in db.execute("SELECT DISTINCT post FROM tasks")}
    assert drawn == {row["id"] for row in rows[:5]}

    student = train.distil(project, "theirs", posts)
    assert student.release.labelled_by == "theirs" and not student.imported
    assert "Imported from the folder" in (student.folder / "README.md").read_text(encoding="utf-8")
    assert train.load_model(project, student.name).label(["kopi"])[0] in model.info.labels

    run("corpus", "forget", rows[0]["id"], "--yes")
    run("backup", tmp_path / "backup.zip")
    assert saring("restore", tmp_path / "backup.zip", tmp_path / "again").status == 0
    restored = train.load_model(None, tmp_path / "again" / "models" / "theirs")
    assert restored.probabilities(POSTS) == pytest.approx(model.probabilities(POSTS))
