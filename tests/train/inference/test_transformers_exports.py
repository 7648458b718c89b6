import re

import numpy as np
import pytest

from saring import train
from saring.core import InputError
from saring.core.text.cleaning import clean

POSTS = ["BODOH kereta!! @ali", "", "cantik asing " * 40, "kopi sedap rumah 0123456789", "bola"]
SMALL = {"epochs": 6, "lr": 0.003, "max_tokens": 12}


def fit(project, encoder, head="first", **changes):
    settings = SMALL | {"encoder": encoder, "channels": [{"head": head}]} | changes
    train.fit(project, "xlm-roberta", release="1.0.0", settings=settings, name="net")
    return train.load_model(project, "net")


def assert_same_in_pipeline(original, folder, piped, **options):
    texts = [clean(post, original.recipe.cleaning) for post in POSTS]
    expected, scores = original.probabilities(POSTS), piped(folder, texts, **options)
    assert np.ptp(expected[:, 1]) > 0.01
    assert np.transpose([*map(scores.get, original.info.labels)]) == pytest.approx(
        expected, abs=2e-5
    )


@pytest.mark.parametrize(
    "family, head",
    [
        *((family, "first") for family in ("bert", "xlm-roberta", "xlnet", "distilbert", "mpnet")),
        *((family, "mean") for family in ("bert", "roberta", "electra", "modernbert")),
    ],
)
def test_the_pipeline_gives_sarings_probabilities(released, tiny, piped, family, head):
    original = fit(released, tiny(family), head, calibrate=True)
    info = train.export(released, "net", transformers=True)
    assert (info.name, info.export.same_labels) == ("net-transformers", 1)
    assert info.test == original.info.test and info.threshold == original.info.threshold
    assert_same_in_pipeline(original, info.folder, piped)
    assert_same_in_pipeline(original, info.folder, piped, batch_size=len(POSTS))


@pytest.mark.slow
def test_a_task_head_with_a_trimmed_vocabulary(project, small, tiny, piped):
    settings = small | {"detector": "task-head", "encoder": tiny("xlm-roberta"), "trim": True}
    train.fit(project, "general-hate", settings=settings, name="net")
    info = train.export(project, "net", transformers=True)
    assert_same_in_pipeline(train.load_model(project, "net"), info.folder, piped)
    assert info.corpora and info.corpora[0].credit[:10] in card_of(info)


def card_of(info):
    return (info.folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("harmful", ["hate", "non-hate"])
def test_a_round_trip_keeps_cleaning_and_threshold(noisy, tiny, saring, harmful):
    original = fit(noisy, tiny("bert"), cleaning=["punctuation"], wanted_precision=0.5)
    assert original.info.release.masked and original.info.threshold != 0.5
    done = saring("-C", noisy.root, "train", "export", "net", "--transformers", "--json").json
    train.import_model(noisy, done["folder"], name="back", harmful=[harmful])
    back, order = train.load_model(noisy, "back"), 1 if harmful == "hate" else -1
    expected = original.probabilities(POSTS)
    assert back.probabilities(POSTS)[:, ::order] == pytest.approx(expected, abs=2e-5)
    threshold = back.info.threshold if order == 1 else 1 - back.info.threshold
    assert threshold == pytest.approx(original.info.threshold)


def test_the_cards_code_runs_and_it_gives_the_threshold(released, tiny):
    original = fit(released, tiny("bert"), calibrate=True)
    info, names = train.export(released, "net", transformers=True), {}
    (code,) = re.findall(r"```python\n(.*?)```", card_of(info), re.DOTALL)
    code = code.replace("PATH/TO/THIS/FOLDER", info.folder.as_posix())
    exec(code.replace("Jom makan!", POSTS[0]), names)
    scores = {score["label"]: score["score"] for score in names["scores"][0]}
    assert scores["hate"] == pytest.approx(original.probabilities(POSTS)[0, 1], abs=2e-5)
    assert f"{original.info.threshold:.3f}. `pipeline` knows no threshold" in card_of(info)


def test_an_imported_model_is_copied(project, classifier, piped):
    source = classifier(problem_type="multi_label_classification")
    train.import_model(project, source, name="theirs", harmful=["toxic"])
    info = train.export(project, "theirs", transformers=True)
    shares = train.load_model(project, info.name).probabilities(POSTS)
    assert info.test is None and shares[:, 1] == pytest.approx(piped(info.folder, POSTS)["toxic"])


@pytest.mark.parametrize(
    "changes, said",
    [
        ({"detector": "ngram"}, "is not one fine-tuned encoder.*`xlm-roberta`"),
        ({"head": "cnn"}, "has the head cnn"),
        ({"channels": [{"head": "first"}, {"head": "mean"}]}, "joins 2 channels"),
        ({"channels": [{"encoder": "embedding", "head": "mean"}]}, "has the encoder embedding"),
        ({"classifier.dense": [8]}, "has layers in classifier.dense"),
        ({"head": "mean"}, "For a xlnet encoder, transformers has no way to take the mean.*ONNX"),
    ],
)
def test_other_recipes_are_refused(released, tiny, changes, said):
    fit(released, tiny("xlnet"), **changes)
    with pytest.raises(InputError, match=said):
        train.export(released, "net", transformers=True)
    assert [path.name for path in released.models.iterdir()] == ["net"]


def test_a_copy_that_differs_is_not_kept_and_a_copy_is_not_copied(released, tiny, monkeypatch):
    fit(released, tiny("bert"))
    with monkeypatch.context() as patched:
        patched.setattr("saring.train.neural.transformers_export._SMALL", 1.0)
        with pytest.raises(InputError, match="nothing was kept"):
            train.export(released, "net", transformers=True)
    train.export(released, "net", transformers=True)
    with pytest.raises(InputError, match="is itself an export: export net"):
        train.export(released, "net-transformers")
    with pytest.raises(InputError, match="give only one"):
        train.export(released, "net", transformers=True, int8=True)
