import subprocess
import sys

import numpy as np
import pytest

from saring import train
from saring.core import InputError, ProjectError
from saring.train.neural.onnx_runtime import OnnxNetwork

pytestmark = pytest.mark.slow

POSTS = ["bodoh kereta", "", "cantikkk asing " * 40, "🙂", "kopi sedap rumah sekolah xyzzy", "bola"]
HEADS = [
    {"head": "first"},
    {"head": "mean"},
    {"head": "cnn", "widths": [1, 3], "pooling": "max"},
    {"head": "cnn", "pooling": "mean"},
    {"head": "capsules", "primary": True},
    {"head": "capsules", "primary": False},
    {"head": "gru", "hidden": 8},
    {"head": "gru", "hidden": 8, "attention": True},
]
SMALL = {
    "layers": 1,
    "epochs": 12,
    "lr": 0.01,
    "fasttext.dimensions": 8,
    "fasttext.max_subwords": 200,
}


def fit(project, channels, encoder):
    settings = SMALL | {"channels": channels, "encoder": encoder}
    train.fit(project, "xlcaps", release="1.0.0", settings=settings, name="net")
    return train.load_model(project, "net")


def test_every_head_and_kind_of_encoder_matches_without_torch(released, tiny, saring, write):
    others = [{"encoder": "fasttext", "head": "gru"}, {"encoder": "embedding", "head": "cnn"}]
    original = fit(released, HEADS + others, tiny("xlm-roberta"))
    done = saring("-C", released.root, "train", "export", "net", "--json").json
    assert done["export"]["same_labels"] == 1
    assert (
        done["test"]
        == saring("-C", released.root, "train", "models", "--json").json["models"][0]["test"]
    )
    exported = train.load_model(released, "net-onnx")
    expected = original.probabilities(POSTS)
    assert np.ptp(expected[:, 1]) > 0.1
    assert exported.probabilities(POSTS) == pytest.approx(expected, abs=1e-4)
    alone = np.vstack([exported.probabilities([post]) for post in POSTS])
    assert alone == pytest.approx(expected, abs=1e-4)
    code = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
        "from saring import train; print(*train.load_model(None, sys.argv[1]).label(['bodoh']))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code, done["folder"]], capture_output=True, text=True
    )
    assert ran.stdout.split() == original.label(["bodoh"]), ran.stderr
    assert sys.prefix.encode() not in (exported.info.folder / "network.onnx").read_bytes()
    with pytest.raises(InputError, match="already predicts without torch"):
        train.export(released, "net-onnx")


@pytest.mark.parametrize("family", ["bert", "roberta", "xlnet"])
def test_each_family_in_int8(released, tiny, family, monkeypatch):
    monkeypatch.setattr("saring.train.neural.onnx_export._LEAST_WEIGHTS", 100)
    original = fit(released, HEADS[:2], tiny(family))
    info = train.export(released, "net", int8=True)
    assert (info.name, info.export.int8, info.export.posts) == ("net-int8", True, 24)
    shares = train.load_model(released, "net-int8").probabilities(POSTS)
    assert 0 < abs(shares - original.probabilities(POSTS)).max() < 0.1


def test_a_stack_keeps_its_calibration_and_its_credits(released, small):
    train.fit(
        released,
        "general-abuse",
        settings=small | {"layers": 1, "tuned_layers": 1, "calibrate": True},
    )
    assert train.export(released, "general-abuse").export.largest_gap < 1e-4
    original, exported = (
        train.load_model(released, info.name) for info in train.list_models(released)
    )
    assert exported.probabilities(POSTS) == pytest.approx(original.probabilities(POSTS), abs=1e-4)
    for key in ("calibration", "threshold", "test", "corpora"):
        assert getattr(exported.info, key) == getattr(original.info, key) is not None


def test_a_model_is_exported_only_beside_its_release(released, project, torch):
    info = train.fit(released, "fasttext-svm", release="1.0.0", settings={"dimensions": 8})
    with pytest.raises(ProjectError, match="not in this project"):
        train.export(project, info.folder)


def test_a_copy_that_differs_is_refused_or_warned_of(released, torch, monkeypatch, caplog):
    train.fit(released, "text-cnn", release="1.0.0", settings={"dimensions": 8, "lr": 0.01})
    with pytest.raises(InputError, match="would replace text-cnn itself"):
        train.export(released, "text-cnn", int8=True, name="text-cnn", replace=True)
    read = OnnxNetwork.read
    monkeypatch.setattr(OnnxNetwork, "read", lambda *arguments: -read(*arguments))
    with pytest.raises(InputError, match="nothing was kept"):
        train.export(released, "text-cnn")
    assert [info.name for info in train.list_models(released)] == ["text-cnn"]
    assert train.export(released, "text-cnn", int8=True).export.same_labels == 0
    assert "changes 100.0% of its labels" in caplog.text
