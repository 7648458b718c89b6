from collections import Counter

import pytest

from saring import corpus, train
from saring.core import InputError
from saring.core.tables import read_table
from saring.train.data.job import OutsidePost
from saring.train.data.splits import splits_of
from saring.train.detectors.ngram import NgramDetector
from saring.train.experiments import augment
from saring.train.experiments.trials import Augmentation, additions
from saring.train.model.run import run_recipe


@pytest.fixture
def splits(noisy):
    return splits_of(corpus.open_release(noisy, "1.0.0"))


def test_borrowed_posts_are_marked_and_never_repeat_a_held_out_one(noisy, splits, invent):
    fresh = invent(12, seed="outside")
    outside = [OutsidePost(text, (0, 1)) for text in fresh] + [OutsidePost("ini lain sekali", (1,))]
    outside += [OutsidePost(f"@ali {post.text} weh", (1,)) for post in splits.test[:3]]
    outside += [OutsidePost(post.text, (0, 1)) for post in splits.validation[:3]]
    outside += [OutsidePost(post.text, (1,)) for post in splits.train[:3]]

    def added(method, threshold):
        way = Augmentation(method, outside, threshold)
        posts = additions(train.load_recipe("ngram"), splits, way, noisy.cache)
        return {(post.id.split(":")[0], post.text, post.label) for post in posts}

    mapped = {("mapped", "ini lain sekali", 1)}
    assert added("borrow", 0.5) == mapped | {("model-labelled", t, "bodoh" in t) for t in fresh}
    assert added("borrow", 1) == added("add", 0) == mapped


def test_shuffling_keeps_the_words_and_adds_to_the_rare_class_only(noisy, splits):
    posts = additions(train.load_recipe("ngram"), splits, Augmentation("shuffle"), noisy.cache)
    hateful = [post for post in splits.train if post.label]
    assert [sorted(post.text.split()) for post in posts] == [
        sorted(p.text.split()) for p in hateful
    ]
    assert {post.text for post in posts}.isdisjoint(post.text for post in hateful)


def test_augment_compares_every_method(noisy, write_csv, invent, tmp_path):
    kinds = ["kasar", "biasa", "", "spam"] * 5
    file = write_csv("outside.csv", ["text", "label"], zip(invent(20, "o"), kinds, strict=True))
    options = {"release": "1.0.0", "outside": file, "splits": 2, "threshold": 0}
    with pytest.raises(InputError, match="unknown label 'kasar'"):
        augment(noisy, "ngram", **options)
    mapping = {"kasar": "hate|non-hate", "biasa": "non-hate", "spam": ""}
    done = augment(noisy, "ngram", **options, mapping=mapping, output=tmp_path / "added.csv")
    added = {result.recipe: result.added for result in done.results}
    assert list(added.items())[:3] == [("ngram", 0), ("+ borrow", 15), ("+ add", 5)]
    assert added["+ duplicate"] == added["+ shuffle"] > 40
    origins = Counter(row.cells["origin"] for row in read_table(tmp_path / "added.csv").rows)
    assert origins == {"mapped": 5, "model-labelled": 10}
    with pytest.raises(InputError, match="must not reach a test split"):
        corpus.import_corpus(noisy, tmp_path / "added.csv")


def test_the_teacher_sees_no_held_out_post(noisy, splits, invent, monkeypatch):
    jobs, fit = [], NgramDetector.fit
    monkeypatch.setattr(NgramDetector, "fit", lambda job: jobs.append(job) or fit(job))
    way = Augmentation("borrow", [OutsidePost(text, (0, 1)) for text in invent(3, "outside")])
    additions(train.load_recipe("ngram"), splits, way, noisy.cache)
    assert [[post.id for post in job.labelled] for job in jobs] == [
        [post.id for post in splits.train]
    ]


def test_the_teacher_can_run_beside_the_plain_recipe(noisy, splits, invent):
    recipe = train.load_recipe("ngram")
    way = Augmentation("borrow", [OutsidePost(text, (0, 1)) for text in invent(3, "outside")])
    with run_recipe(recipe, splits, noisy.cache):
        assert len(additions(recipe, splits, way, noisy.cache)) == 3


def test_a_kept_model_says_what_was_added_and_the_source_is_safe(noisy, write_csv, invent, saring):
    file = write_csv("outside.csv", ["text"], zip(invent(9, "outside")))
    command = ["-C", noisy.root, "train", "augment", "ngram", "--release", "1.0.0", "--splits", 2]
    command += ["--outside", file, "--threshold", 0]
    assert "would replace outside.csv" in saring(*command, "--output", file).error
    done = saring(*command, "--keep", "more", "--json").json
    assert "+ borrow added 9 posts to a run." in done["notes"]
    assert [test["second"] for test in done["tests"]] == ["ngram"] * 4
    assert "Added posts: 9 model-labelled." in train.load_model(noisy, "more").recipe.description
