import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from saring.core import InputError, extras
from saring.train import load_recipe


@pytest.fixture
def without(monkeypatch):
    def uninstall(module, python):
        monkeypatch.setattr(extras, "find_spec", lambda name: name != module)
        monkeypatch.setattr(extras, "sys", SimpleNamespace(version_info=python))

    return uninstall


@pytest.mark.parametrize(
    ("python", "cure"), [((3, 13, 5), r"install .\.\[neural\]"), ((3, 14, 0), r"use Python 3\.13")]
)
def test_only_training_fasttext_needs_gensim(without, python, cure):
    without("gensim", python)
    for name in ("xlm-roberta", "text-cnn", "best"):
        (recipe := load_recipe(name)).kind.check_installed(recipe)
    with pytest.raises(InputError, match=f"gensim.*{cure}"):
        (recipe := load_recipe("xlcaps")).kind.check_installed(recipe)


def test_onnx_on_a_python_without_its_runtime(without):
    without("onnxruntime", (3, 15, 0))
    with pytest.raises(InputError, match=r"onnxruntime.*use Python 3\.14"):
        extras.require_extra("onnx", "Exporting")


@pytest.mark.parametrize(("extra", "name"), [("neural", "gensim"), ("onnx", "onnxruntime")])
def test_the_extras_end_at_the_python_that_the_message_names(extra, name):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    listed = map(Requirement, project["project"]["optional-dependencies"][extra])
    (marker,) = (need.marker for need in listed if need.name == name)
    _, last = extras._LAST_PYTHON[name]
    assert [marker.evaluate({"python_version": f"3.{n}"}) for n in (last, last + 1)] == [
        True,
        False,
    ]
