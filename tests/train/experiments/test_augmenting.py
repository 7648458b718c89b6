from collections import Counter

import pytest

from saring import corpus, train
from saring.core import InputError
from saring.core.tables import read_table
from saring.train.data import splits_of
from saring.train.experiments import augment
from saring.train.experiments.additions import Augmentation, Outside, additions


@pytest.fixture
def splits(noisy):
    return splits_of(corpus.open_release(noisy, "1.0.0"))


def test_borrowed_posts_are_marked_and_never_repeat_a_held_out_one(noisy, splits, invent):
    fresh = invent(12, seed="outside")
    outside = [Outside(text, (0, 1)) for text in fresh] + [Outside("ini lain sekali", (1,))]
    outside += [Outside(f"@ali {post.text} weh", (1,)) for post in splits.test[:3]]
    outside += [Outside(post.text, (0, 1)) for post in splits.validation[:3]]

    def added(method, threshold):
        way = Augmentation(method, outside, threshold)
        found = additions(train.load_recipe("ngram"), splits, way, noisy.cache)
        return {(post.id.split(":")[0], post.text, post.label) for post in found}

    mapped = {("mapped", "ini lain sekali", 1)}
    assert added("borrow", 0.5) == mapped | {("model-labelled", t, "bodoh" in t) for t in fresh}
    assert added("borrow", 1) == added("add", 0) == mapped


def test_shuffling_keeps_the_words_and_adds_to_the_rare_class_only(noisy, splits):
    found = additions(train.load_recipe("ngram"), splits, Augmentation("shuffle"), noisy.cache)
    hateful = [post for post in splits.train if post.label]
    assert [sorted(post.text.split()) for post in found] == [
        sorted(p.text.split()) for p in hateful
    ]
    assert {post.text for post in found}.isdisjoint(post.text for post in hateful)


def test_augment_compares_every_method(noisy, write_csv, invent, tmp_path):
    kinds = ["kasar", "biasa", "", "spam"] * 5
    file = write_csv("outside.csv", ["text", "label"], zip(invent(20, "o"), kinds, strict=True))
    options = {"release": "1.0.0", "outside": file, "splits": 2, "threshold": 0}
    with pytest.raises(InputError, match="unknown label 'kasar'"):
        augment(noisy, "ngram", **options)
    mapping = {"kasar": "hate|non-hate", "biasa": "non-hate", "spam": ""}
    done = augment(noisy, "ngram", **options, mapping=mapping, output=tmp_path / "added.csv")
    added = {one.recipe: one.added for one in done.results}
    assert list(added.items())[:3] == [("ngram", 0), ("+ borrow", 15), ("+ add", 5)]
    assert added["+ duplicate"] == added["+ shuffle"] > 40
    origins = Counter(row.cells["origin"] for row in read_table(tmp_path / "added.csv").rows)
    assert origins == {"mapped": 5, "model-labelled": 10}
