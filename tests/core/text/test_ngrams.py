from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from saring.core.text import ngrams
from saring.core.text.ngrams import NgramSettings, fit_ngrams, out_of_fold_probabilities


def words(count, seed=0):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list("abdegiklmnu"), 7)) for _ in range(count)]


def test_matches_the_scikit_learn_pipeline():
    random, vocabulary = np.random.default_rng(1), words(30)
    texts = [" ".join(random.choice(vocabulary, 6)) for _ in range(90)]
    for classes in (2, 3):
        labels = random.integers(classes, size=70).tolist()
        shared = {"sublinear_tf": True, "min_df": 2}
        peer = make_pipeline(
            make_union(
                TfidfVectorizer(ngram_range=(1, 2), **shared),
                TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
            ),
            LogisticRegression(class_weight="balanced", tol=1e-8),
        ).fit(texts[:70], labels)
        ours = fit_ngrams(texts[:70], labels, classes=classes, settings=NgramSettings())
        assert np.allclose(
            ours.probabilities(texts[70:]), peer.predict_proba(texts[70:]), atol=5e-3
        )


@pytest.mark.parametrize("most_learnt", [ngrams.MOST_LEARNT, 300, 190])
def test_a_group_never_helps_to_predict_itself(monkeypatch, most_learnt):
    monkeypatch.setattr(ngrams, "MOST_LEARNT", most_learnt)
    texts = [word for word in words(100) for _ in range(4)]
    labels = [number // 4 % 2 for number in range(400)]

    def accuracy(groups):
        predicted = out_of_fold_probabilities(texts, labels, groups, classes=2)
        return (predicted.argmax(axis=1) == labels).mean()

    assert accuracy(range(400)) > 0.8
    assert accuracy(texts) < 0.65


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "😀", "a b", "b c"]), st.integers(0, 3), st.integers(0, 5)),
        max_size=8,
    )
)
def test_any_tiny_corpus_gets_probabilities(rows):
    texts, labels, groups = ([row[column] for row in rows] for column in range(3))
    predicted = out_of_fold_probabilities(texts, labels, groups, classes=4)
    assert predicted.shape == (len(rows), 4)
    assert np.allclose(predicted.sum(axis=1), 1)


@given(st.lists(st.text("abé ", max_size=9), min_size=4, max_size=12), st.integers(1, 5))
def test_batches_change_no_probability(texts, batch):
    def probabilities():
        labels = [number % 2 for number in range(len(texts))]
        return fit_ngrams(texts, labels, classes=2, settings=NgramSettings()).probabilities(texts)

    whole = probabilities()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_BATCH", batch)
        assert np.allclose(probabilities(), whole)


@given(st.lists(st.integers(0, 3), min_size=1), st.integers(1, 12), st.integers(0, 9))
def test_a_sample_thins_only_the_largest_classes(labels, most, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "MOST_LEARNT", most)
        places = ngrams._sample(np.array(labels), seed).tolist()
    assert len(set(places)) == len(places) == min(most, len(labels))
    kept = Counter(labels[place] for place in places)
    for label, size in Counter(labels).items():
        assert kept[label] >= min(size, max(kept.values()) - 1)
