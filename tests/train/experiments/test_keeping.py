import shutil
from dataclasses import replace

import pytest

from saring import corpus, train
from saring.core import InputError, ProjectError
from saring.train.data import example_of, splits_of
from saring.train.preparing import unlabelled_texts


def test_an_ensemble_is_a_model_like_any_other(noisy, tmp_path):
    for name, strength in (("weak", 0.05), ("strong", 20)):
        train.fit(noisy, "ngram", release="1.0.0", name=name, settings={"c": strength})
    texts = ["dia tu bodoh", "sedap gila"]
    weak, strong = (train.load_model(noisy, one).probabilities(texts) for one in ("weak", "strong"))
    info = train.ensemble(noisy, ["weak", "strong"], weights=[3, 1])
    assert info.test.macro_f1 > 0.7
    moved = shutil.move(info.folder, tmp_path / "moved")
    shutil.rmtree(noisy.root)
    assert train.load_model(None, moved).probabilities(texts) == pytest.approx(
        (3 * weak + strong) / 4
    )


def test_members_must_share_their_test_posts(noisy):
    corpus.make_release(noisy, "2.0.0", resplit=True)
    for version in ("1.0.0", "2.0.0"):
        train.fit(noisy, "ngram", release=version, name=version)
    with pytest.raises(InputError, match="one and the same release"):
        train.ensemble(noisy, ["1.0.0", "2.0.0"])


def test_a_failed_run_replaces_no_model(noisy):
    good = train.fit(noisy, "ngram", release="1.0.0")
    flat = {"c": 1e-6, "class_weights": False}
    with pytest.raises(ProjectError, match="the old one stays"):
        train.fit(noisy, "ngram", release="1.0.0", settings=flat, replace=True)
    assert train.list_models(noisy) == [good]


def test_raw_posts_are_masked_as_the_training_posts_were(noisy, write_csv, invent):
    rows = [(f"@ali {text}", "hate") for text in invent(30, "handles")]
    corpus.import_corpus(noisy, write_csv("more.csv", ["text", "label"], rows))
    corpus.make_release(noisy, "1.1.0")
    train.fit(noisy, "ngram", release="1.1.0", settings={"cleaning": []})
    raw, masked = train.load_model(noisy, "ngram").probabilities(["@siti apa", "@USER apa"])
    assert raw.tolist() == masked.tolist()


def test_near_copies_of_test_posts_are_no_unlabelled_text(noisy, write_csv):
    splits = splits_of(corpus.open_release(noisy, "1.0.0"))
    texts = [f"@ali {splits.test[0].text} lah https://t.co/x", "ini lain sekali"]
    recipe = train.load_recipe("xlcaps")
    recipe = replace(
        recipe, cleaning=(), unlabelled=(write_csv("u.csv", ["text"], zip(texts)).as_posix(),)
    )
    assert unlabelled_texts(recipe, splits) == texts[1:]


def test_a_ruling_leaves_no_soft_label():
    row = {"id": "1", "text": "", "label": 1, "votes": [{"label": 0}, {"label": 1}]}
    assert example_of(row | {"decided_by": "expert"}).votes == ()
    assert example_of(row | {"decided_by": "dawid-skene"}).votes == (0, 1)


def test_a_changed_recipe_says_what_changed():
    described = train.load_recipe("xlcaps", settings={"epochs": 2, "seed": 5}).description
    assert described.endswith("Changed: training.epochs = 2.")
