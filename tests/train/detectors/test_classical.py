"""The arrays that we store predict as the scikit-learn objects that they came from."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from saring.train.detectors.classical import Classical, fit_estimator, probabilities_from

PEERS = {
    "naive-bayes": GaussianNB(),
    "svm": OneVsRestClassifier(SVC()),
    "decision-tree": DecisionTreeClassifier(random_state=7),
    "random-forest": RandomForestClassifier(10, random_state=7),
}


@pytest.mark.parametrize("present", [[0, 1], [0, 2], [0, 1, 3]])
@pytest.mark.parametrize("method", PEERS)
def test_matches_scikit_learn(method, present):
    random = np.random.default_rng(0)
    labels = random.choice(present, 300)
    features = (random.normal(size=(300, 5)) + labels[:, None] / 3).astype(np.float32)
    train, validation = (features[:200], labels[:200]), (features[200:250], labels[200:250])
    arrays = fit_estimator(Classical(method, trees=10), train, validation, seed=7)
    ours, peer = probabilities_from(method, arrays, features[250:], 4), PEERS[method].fit(*train)
    assert ours.argmax(axis=1).tolist() == peer.predict(features[250:]).tolist()
    assert np.allclose(ours[:, present].sum(axis=1), 1)
    if method != "svm":
        assert np.allclose(ours[:, present], peer.predict_proba(features[250:]), atol=1e-5)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("c", [0.05, 20])
def test_c_is_the_inverse_of_the_penalty(c):
    random = np.random.default_rng(0)
    labels = random.choice(2, 200)
    features = random.normal(size=(200, 1)) + labels[:, None]
    train = ((features - features.mean()) / features.std(), labels)
    arrays = fit_estimator(Classical("logistic", c=c), train, train, seed=0)
    penalty = {"alpha": 1 / c} if "alpha" in LogisticRegression().get_params() else {"C": c}
    peer = LogisticRegression(**penalty).fit(*train)
    assert np.allclose(arrays["slopes"][1], peer.coef_[0], atol=1e-5)


def test_a_standardised_svm_is_not_blinded_by_an_offset_that_all_posts_share():
    random = np.random.default_rng(0)
    labels = (random.random(400) < 0.35).astype(int)
    features = random.normal(size=(400, 8)) + labels[:, None] + random.normal(size=8) * 300
    train, test = (features[:300], labels[:300]), features[300:]
    predicted = {}
    for standardise in (False, True):
        arrays = fit_estimator(Classical(standardise=standardise), train, train, seed=0)
        predicted[standardise] = probabilities_from("svm", arrays, test, 2).argmax(axis=1).tolist()
    assert set(predicted[False]) == {0}
    assert (
        predicted[True] == make_pipeline(StandardScaler(), SVC()).fit(*train).predict(test).tolist()
    )
