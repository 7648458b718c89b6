import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from saring import train

STORED = Path(__file__).parents[2] / "formats/models"


@pytest.mark.slow
def test_stored_models_answer_as_they_did(tmp_path, torch):
    shutil.unpack_archive(STORED / "1.zip", tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))
    assert {"best", "best-onnx", "fast", "ensemble"} <= set(expected)
    for name, answers in expected.items():
        shares = train.load_model(None, tmp_path / name).probabilities(list(answers))
        assert shares[:, 1] == pytest.approx(list(answers.values()), abs=1e-4)


def test_stored_models_of_questions_answer_as_they_did(tmp_path):
    shutil.unpack_archive(STORED / "2.zip", tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))
    for question in ("target", "severity"):
        model, answers = train.load_model(None, tmp_path / question), expected[question]
        assert model.info.question.name == question and model.info.test.intervals().macro_f1.low
        assert model.probabilities([*answers]) == pytest.approx(np.array([*answers.values()]))


def test_stored_models_in_transformers_form_answer_as_they_did(tmp_path, torch):
    shutil.unpack_archive(STORED / "3.zip", tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))
    for name in ("imported", "exported"):
        shares = train.load_model(None, tmp_path / name).probabilities([*expected[name]])
        assert shares[:, 1] == pytest.approx([*expected[name].values()], abs=1e-4)
