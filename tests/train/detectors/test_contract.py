"""A new detector is one class and one line of registration."""

import ast
import json
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from saring import train
from saring.core import InputError
from saring.train import experiments
from saring.train.detectors import Detector, register
from saring.train.recipes.recipe import DETECTORS, File, Share


@dataclass(frozen=True)
class KeywordSettings:
    file: File = ""
    certainty: Share = 0.9


@dataclass(frozen=True)
class KeywordDetector(Detector):
    sections = {"keyword": KeywordSettings()}  # noqa: RUF012

    words: list[str]
    certainty: float

    @classmethod
    def fit(cls, job):
        settings = job.recipe.keyword
        return cls(Path(settings.file).read_text(encoding="utf-8").split(), settings.certainty)

    def probabilities(self, texts, cache=None):
        matched = np.array([any(word in text for word in self.words) for text in texts])
        return np.where(np.c_[~matched, matched], self.certainty, 1 - self.certainty)

    def save(self, folder):
        (folder / "words.json").write_text(json.dumps(self.words), encoding="utf-8")

    @classmethod
    def load(cls, folder, recipe, classes):
        return cls(json.loads((folder / "words.json").read_bytes()), recipe.keyword.certainty)


@pytest.fixture
def recipe(write):
    write("insults.txt", "bodoh bangsat celaka")
    register("keyword", KeywordDetector)
    yield write("insults.toml", 'detector = "keyword"\n[keyword]\nfile = "insults.txt"\n')
    del DETECTORS["keyword"]


def test_a_registered_detector_is_fitted_saved_and_loaded(recipe, released):
    info = train.fit(released, recipe, release="1.0.0", settings={"certainty": "0.8"})
    assert info.test.macro_f1 == 1
    recipe.with_suffix(".txt").unlink()
    model = train.load_model(None, info.folder)
    assert model.probabilities(["kau bodoh", "sedap"])[:, 1] == pytest.approx([0.8, 0.2])
    assert "keyword" in model.recipe.values() and "ngram" not in model.recipe.values()


def test_its_settings_are_checked_and_its_files_are_known(recipe):
    assert train.load_recipe(recipe).files == [recipe.with_suffix(".txt")]
    with pytest.raises(InputError, match="did you mean 'certainty'"):
        train.load_recipe(recipe, settings={"certainy": 0.5})
    with pytest.raises(InputError, match=r"keyword\.certainty"):
        train.load_recipe(recipe, settings={"certainty": 2})
    with pytest.raises(InputError, match="did you mean 'keyword'"):
        train.load_recipe("ngram", settings={"detector": "keywords"})


def test_it_can_be_compared_and_distilled(recipe, released):
    done = experiments.compare(released, [recipe, "ngram"], release="1.0.0", splits=1)
    assert done.results[0].by_run == [1]
    student = train.fit(released, recipe, release="1.0.0", settings={"distil": True})
    assert student.test.macro_f1 == 1 and "words.json" not in student.files


def test_a_recipe_is_made_and_changed_as_a_dataclass():
    ngram = replace(train.Recipe("any").ngram, c=3)
    recipe = train.Recipe("mine", "Stronger.", detector="ngram", ngram=ngram)
    changed = replace(recipe, seed=1, training=replace(recipe.training, epochs=9))
    assert (changed.ngram.c, changed.seed, changed.training.epochs) == (3, 1, 9)
    assert len({recipe, changed, pickle.loads(pickle.dumps(changed))}) == 2
    with pytest.raises(TypeError, match="ngrams"):
        train.Recipe("mine", ngrams=ngram)


def test_no_code_compares_a_detectors_name():
    for path in Path(train.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare):
                assert not any(
                    getattr(part, "attr", "") == "detector" for part in ast.walk(node)
                ), path


@pytest.mark.parametrize("package", [train, experiments])
def test_no_module_hides_a_public_name(package):
    assert not [name for name in package.__all__ if isinstance(getattr(package, name), ModuleType)]
