"""Fitting and predicting as a user does."""

import csv
import dataclasses
import json
import os
import shutil
import subprocess
import sys
import time

import pyarrow.parquet
import pytest

from saring import train
from saring.core import InputError, ProjectError
from saring.core.files import remove
from saring.corpus import import_corpus, make_release, open_release
from saring.train.model import storage
from saring.train.model.storage import write_reports

NEW = "id,Label,tweet\n007,x,kau BODOH @ali\n8,y,\n9,z,😡\n10,w,=kopi sedap\n"


@pytest.fixture
def fit(released, saring):
    return lambda *more: saring("-C", released.root, "train", "fit", *more, "--release", "1.0.0")


@pytest.fixture
def model(released):
    return train.fit(released, "ngram", release="1.0.0")


def test_a_model_records_its_release_and_quotes_no_post(released, fit, saring):
    result = fit("ngram", "--json").json
    release = open_release(released, "1.0.0")
    assert result["test"]["macro_f1"] == result["test"]["accuracy"] == 1
    assert result["release"]["digest"] == release.digest
    (listed,) = train.list_models(released)
    assert (listed.name, listed.recipe, listed.release.version) == ("ngram", "ngram", "1.0.0")
    assert "release 1.0.0" in saring("-C", released.root, "train", "models").out
    saved = pyarrow.parquet.read_table(listed.folder / "predictions.parquet").to_pylist()
    assert [row["id"] for row in saved if row["split"] == "test"] == [
        row["id"] for row in release.records("test")
    ]
    content = b"".join(path.read_bytes() for path in listed.folder.iterdir())
    assert str(released.root).encode() not in content
    posts = [row["text"] for row in release.records() if row["text"].count(" ") > 1]
    assert not [text for text in posts if text.encode() in content]


def test_a_model_is_replaced_only_when_asked(released, model, fit):
    assert "--replace" in fit("ngram", "--set", "c=5").err
    assert train.load_model(released, "ngram").recipe.ngram.c == 1
    assert "macro F1 1.000" in fit("ngram", "--set", "c=5", "--replace").out
    assert train.load_model(released, "ngram").recipe.ngram.c == 5
    assert "cannot name a model" in fit("ngram", "--name", "../up").err


def test_a_moved_folder_labels_a_file_without_a_project(model, saring, write, tmp_path):
    folder = shutil.move(model.folder, tmp_path / "elsewhere")
    (folder / "predictions.parquet").unlink()
    posts, output = write("new.csv", NEW), tmp_path / "out.jsonl"
    assert saring("train", "predict", folder, posts, "--output", output, "--json").json["rows"] == 4
    rows = [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]
    assert [(row["id"], row["given_Label"]) for row in rows] == [
        *zip(["007", "8", "9", "10"], "xyzw", strict=True)
    ]
    assert (rows[0]["label"], rows[3]["label"]) == ("hate", "non-hate")
    assert rows[0]["probabilities"]["hate"] > 0.5
    assert sum(rows[1]["probabilities"].values()) == pytest.approx(1)

    train.predict(None, folder, posts, output=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    assert float(sheet[0]["probability_hate"]) == rows[0]["probabilities"]["hate"]
    assert not sheet[3]["tweet"].startswith("=")


@pytest.mark.parametrize(
    ("name", "content", "output", "message"),
    [
        ("ngam", NEW, "out.csv", "did you mean 'ngram'"),
        ("ngram", "a,b\n1,2\n", "out.csv", "--text-column"),
        ("ngram", "id,text\n", "out.csv", "no posts"),
        ("ngram", NEW, "out.pdf", "cannot write"),
        ("ngram", NEW, "new.csv", "would replace"),
    ],
)
def test_predict_refuses(name, content, output, message, released, model, write, tmp_path):
    with pytest.raises(InputError, match=message):
        train.predict(released, name, write("new.csv", content), output=tmp_path / output)
    assert not (tmp_path / "out.csv").exists()


def test_a_damaged_or_newer_model_is_refused(released, model):
    (model.folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"weights\.safetensors .* copy the whole folder"):
        train.load_model(released, "ngram")
    (model.folder / "model.json").write_text('{"format": 99}', encoding="utf-8")
    with pytest.raises(InputError, match="upgrade"):
        train.load_model(released, "ngram")


def test_a_model_that_predicts_one_class_has_no_scores(project, saring, write):
    rows = [f"nombor {n},{'hate' if n % 4 == 0 else 'non-hate'}" for n in range(80)]
    import_corpus(project, write("same.csv", "\n".join(["text,label", *rows])))
    make_release(project, "1.0.0", as_given=True)
    arguments = ["ngram", "--release", "1.0.0", "--set", "class_weights=false", "--json"]
    outcome = saring("-C", project.root, "train", "fit", *arguments)
    assert "failed to train" in outcome.err
    assert outcome.json["collapsed"] == "non-hate"
    assert outcome.json["test"]["macro_f1"] is outcome.json["test"]["accuracy"] is None
    for page in ("README.md", "report.html"):
        assert "failed to train" in (project.models / "ngram" / page).read_text(encoding="utf-8")


def test_labels_stay_text_in_the_card_and_report(model, tmp_path):
    info = dataclasses.replace(model, labels=("<script>$x", r"$a|\b$"))
    write_reports(tmp_path, info, train.load_recipe("ngram", settings={"description": "<script>"}))
    for page in ("README.md", "report.html"):
        assert "<script>" not in (tmp_path / page).read_text(encoding="utf-8")


def test_a_neural_model_is_complete(released, fit, tiny, tmp_path):
    encoder = shutil.copytree(tiny("xlnet"), tmp_path / "encoder")
    settings = [f"encoder={encoder}", "epochs=3", "lr=0.003", "dimensions=16", "max_subwords=500"]
    result = fit("xlcaps", *(f"--set={setting}" for setting in settings), "--json").json
    assert len(result["history"]) == 3
    assert not list((released.cache / "runs").glob("*/*"))
    folder = shutil.move(result["folder"], tmp_path / "elsewhere")
    shutil.rmtree(encoder)
    shutil.rmtree(released.cache)
    endings = {path.suffix for path in folder.rglob("*.*")}
    assert endings == {".safetensors", ".json", ".toml", ".md", ".html", ".parquet"}
    assert (folder / "report.html").read_text(encoding="utf-8").count("<img") == 3
    texts = [row["text"].upper() for row in open_release(released, "1.0.0").records("test")]
    saved = pyarrow.parquet.read_table(folder / "predictions.parquet").to_pylist()
    expected = [row["probabilities"]["hate"] for row in saved if row["split"] == "test"]
    loaded = train.load_model(None, folder).probabilities(texts)
    assert loaded[:, 1] == pytest.approx(expected, abs=1e-5)


def test_an_encoder_that_cannot_be_had_is_refused_before_any_work(
    released, fit, torch, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    outcome = fit("xlcaps", "--set", "encoder=saring-tests/absent")
    assert outcome.status == 1
    assert "could not be downloaded" in outcome.err and "--set encoder=" in outcome.err
    assert not (released.cache / "fasttext").exists() and not train.list_models(released)


@pytest.mark.slow
def test_ngram_imports_nothing_neural(released):
    script = (
        "import sys; sys.meta_path.insert(0, type('Absent', (), {'find_spec': lambda _, name, *a:"
        " 1 / 0 if name in ('torch', 'transformers', 'gensim') else None})());"
        "from saring.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "-C", released.root, "train", "fit", "ngram"]
    assert subprocess.run([*command, "--release", "1.0.0"], capture_output=True).returncode == 0


def test_a_missing_extra_is_answered_with_the_command(fit, monkeypatch):
    monkeypatch.setattr("saring.core.extras.find_spec", lambda name: None)
    assert 'pip install ".[neural]"' in fit("text-cnn").err


@pytest.mark.slow
def test_a_killed_process_resumes(released, fit, torch):
    recipe = ["text-cnn", "--set=epochs=20", "--set=patience=0", "--set=keep=last", "--json"]
    command = [sys.executable, "-m", "saring.cli", "-C", released.root, "train", "fit", *recipe]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen([*command, "--release", "1.0.0"], env=one_thread) as process:
        while process.poll() is None and not list(released.cache.glob("runs/*/state.pt")):
            time.sleep(0.01)
        process.kill()
    assert not train.list_models(released)
    resumed, whole = fit(*recipe), fit(*recipe, "--name", "whole")
    assert "going on from step" in resumed.err
    assert resumed.json["files"] == whole.json["files"]


@pytest.mark.parametrize("flag", ["--revision", "--text-column", "--label-column"])
def test_a_datasets_options_are_refused_with_a_release(fit, flag):
    assert f"Only --dataset takes {flag}" in fit("ngram", flag, "x").error


def test_a_model_deleted_while_it_is_saved_is_not_kept(released, monkeypatch):
    file_digests = storage.file_digests
    monkeypatch.setattr(storage, "file_digests", lambda draft: remove(draft) or file_digests(draft))
    with pytest.raises(ProjectError, match="deleted while it was saved"):
        train.fit(released, "ngram", release="1.0.0")
    assert not list(released.models.iterdir())
