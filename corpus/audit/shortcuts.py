"""Surface features that give the label away.

A feature is a shortcut to a label when Fisher's exact test rejects chance, allowing for the number
of features and labels tried, and the effect is large: the label is 20 points more common with the
feature than without it, on at least 1% of the posts.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.text import LINK, MENTION, PLACEHOLDER
from .finding import FALSE_ALARM, Corpus, Finding

_LEAST_GAP = 0.2
_LEAST_COVERAGE = 0.01
_FOLDS = 5
_LINK_OR_STUMP = re.compile(  # The lookahead lets the search pass over most characters at once.
    rf"(?=[hwtbyp\[])(?:{LINK.pattern}|\[URL\]|\btco\b|\bhttps?\b)", re.IGNORECASE
)
_MOST_VALUES = 40


class Feature(NamedTuple):
    """A yes-or-no property of posts' surface, which should say little about their label.

    `description` follows "the posts that". Only the strongest of a `family` is reported.
    """

    family: str
    description: str
    present: np.ndarray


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
    for _, feature, label in sorted(strongest.values(), key=lambda entry: entry[0]):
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


def surface_features(corpus: Corpus) -> Iterator[Feature]:
    # A placeholder's capitals and brackets are ours, not the writer's.
    written = [PLACEHOLDER.sub("", text) for text in corpus.texts]
    yield Feature(
        "case", "have a capital letter", _where(written, lambda text: text != text.lower())
    )
    yield Feature("case", "are all in capitals", _where(written, str.isupper))
    yield Feature("links", "have a link", _where(corpus.texts, _LINK_OR_STUMP.search))
    yield Feature("mentions", "have a mention", _where(corpus.texts, MENTION.search))
    yield from _characters(written)
    yield from _lengths(written)
    yield from _values("source", "come from {}", [[row["source"]] for row in corpus.rows])
    dates = [row["date"] or "" for row in corpus.rows]
    periods = [[date[:4], date[:7], date] if date else [] for date in dates]
    yield from _values("date", "are dated {}", periods)
    keywords = [row["keywords"] for row in corpus.rows]
    yield from _values("keywords", "have the keyword “{}”", keywords)


def _characters(texts: list[str]) -> Iterator[Feature]:
    marks = [{mark for mark in set(text) if not mark.isalpha() and mark != " "} for text in texts]
    yield Feature(
        "punctuation", "have a digit", _where(marks, lambda held: any(map(str.isdigit, held)))
    )
    yield Feature(
        "punctuation",
        "have an emoji or foreign sign",
        _where(marks, lambda held: not "".join(held).isascii()),
    )
    yield Feature("punctuation", "have anything but letters and spaces", _where(marks, bool))
    shown = [[repr(mark) for mark in sorted(held)] for held in marks]
    yield from _values("punctuation", "have the character {}", shown)
    # A corpus that was cleaned in part shows in what lies outside its commonest few marks.
    common = sorted(Counter(m for held in marks for m in held).items(), key=lambda e: (-e[1], e[0]))
    for count in range(1, min(4, len(common))):
        usual = {mark for mark, _ in common[:count]}
        named = ", ".join(repr(mark) for mark, _ in common[:count])
        outside = np.array([not held <= usual for held in marks])
        yield Feature("punctuation", f"have anything but letters, spaces and {named}", outside)


def _lengths(texts: list[str]) -> Iterator[Feature]:
    lengths = np.array([len(text) for text in texts])
    for limit in np.unique(np.quantile(lengths, [0.05, 0.2, 0.5]).astype(int)):
        yield Feature("length", f"have {limit} characters or fewer", lengths <= limit)
    for limit in np.unique(np.quantile(lengths, [0.8, 0.95]).astype(int)):
        yield Feature("length", f"have over {limit} characters", lengths > limit)


def _values(family: str, description: str, held: list[list[str]]) -> Iterator[Feature]:
    for value, _ in Counter(value for values in held for value in values).most_common(_MOST_VALUES):
        present = np.array([value in values for values in held])
        yield Feature(family, description.format(value), present)


def _where(things: Iterable[Any], test: Callable[[Any], object]) -> np.ndarray:
    return np.array([bool(test(thing)) for thing in things])
