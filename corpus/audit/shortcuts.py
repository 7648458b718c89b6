"""Surface features that give the label away.

A feature is a shortcut to a label when Fisher's exact test rejects chance, allowing for the number
of features and labels tried, and the effect is large: the label is 20 points more common with the
feature than without it, on at least 1% of the posts.
"""

from collections.abc import Iterator

import numpy as np

from .features import Feature, surface_features
from .finding import FALSE_ALARM, Corpus, Finding

_LEAST_GAP = 0.2
_LEAST_COVERAGE = 0.01
_FOLDS = 5


def shortcuts(corpus: Corpus) -> Iterator[Finding]:
    from scipy.stats import hypergeom

    features = list(surface_features(corpus))
    labels = corpus.labels[corpus.independent]
    total, overall = len(labels), np.bincount(labels)
    alarm = np.log(FALSE_ALARM / (len(features) * len(overall)))
    strongest: dict[str, tuple[float, Feature, int]] = {}
    for feature in features:
        within = np.bincount(labels[feature.present[corpus.independent]], minlength=len(overall))
        size = within.sum()
        if min(size, total - size) < max(1, _LEAST_COVERAGE * total):
            continue
        gaps = within / size - (overall - within) / (total - size)
        for label in np.flatnonzero(gaps >= _LEAST_GAP).tolist():
            chance = float(hypergeom.logsf(within[label] - 1, total, overall[label], size))
            if chance < min(alarm, strongest.get(feature.family, (0,))[0]):
                strongest[feature.family] = chance, feature, label
    for _, feature, label in sorted(strongest.values(), key=lambda found: found[0]):
        yield _finding(corpus, feature, label)


def keyword_macro_f1(corpus: Corpus) -> float | None:
    """Out-of-fold macro F1 of a logistic regression that sees only which keywords a post has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import MultiLabelBinarizer

    keywords = np.asarray(
        MultiLabelBinarizer().fit_transform(row["keywords"] for row in corpus.rows)
    )
    labels = corpus.labels
    fold = np.random.default_rng(0).permutation(len(labels))[corpus.groups] % _FOLDS
    predicted = np.zeros_like(labels)
    for held_out in (fold == number for number in np.unique(fold)):
        if not keywords.size or len(set(labels[~held_out])) < 2:
            return None
        model = LogisticRegression(class_weight="balanced", max_iter=200)
        predicted[held_out] = model.fit(keywords[~held_out], labels[~held_out]).predict(
            keywords[held_out]
        )
    return _macro_f1(labels, predicted)


def _finding(corpus: Corpus, feature: Feature, label: int) -> Finding:
    present, marked = feature.present, corpus.labels == label
    others = corpus.labels[~present & ~marked]
    rule = np.where(present, label, np.bincount(others).argmax())
    return Finding(
        "shortcut",
        int(present.sum()),
        f"{feature.family}: {marked[present].mean():.0%} of the {present.sum():,} posts that "
        f"{feature.description} are labelled {corpus.names[label]}, against "
        f"{marked[~present].mean():.0%} of the rest. That rule alone gives macro F1 "
        f"{_macro_f1(corpus.labels, rule):.3f}.",
        corpus.ids(np.flatnonzero(present & marked)),
    )


def _macro_f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(labels, predicted, average="macro"))
