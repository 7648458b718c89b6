"""Thresholds and scores, with intervals, for multi-class and multi-label classification."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import isnan
from typing import Any, ClassVar

import numpy as np

from ..annotate import kind_of
from ..core.intervals import Estimate, Items, bayesian_bootstrap, estimate
from ..core.labels import harmless_label
from ..core.questions import NONE, Question

_OVERALL = ("accuracy", "precision", "recall", "macro_f1", "weighted_f1")
_BY_LABEL = ("precision", "recall", "f1")
# A label that so many posts never show is under 1% of them (the rule of three): it is not in use.
_POSTS_TO_RULE_OUT = 300
# The precision of fewer posts than this is mostly chance.
LEAST_FLAGGED = 10


@dataclass(frozen=True)
class LabelScores:
    """One label's scores. With no predictions it has no precision, and with no posts no recall."""

    label: str
    posts: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Scores:
    """A model's scores on one set of posts, overall and for each of its `labels`.

    `precision` and `recall` are macro averages. `confusion` has a row for each true label. For a
    multi, an option's row has its true negatives, false positives, false negatives and true
    positives. Those do not determine the intervals, which are therefore kept as `bootstrapped`.
    """

    posts: int
    confusion: list[list[int]]
    labels: list[LabelScores]
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    macro_f1: float | None = None
    weighted_f1: float | None = None
    bootstrapped: "Intervals | None" = None

    def intervals(self) -> "Intervals":
        """Give each figure with its 95% interval."""
        return self.bootstrapped or intervals_of(self.confusion, [row.label for row in self.labels])

    @property
    def caveat(self) -> str | None:
        """For a multi, which options its averages leave out."""
        rows = zip(self.labels, self.confusion, strict=True) if self.bootstrapped else ()
        if not (lacking := {row.label: cells[1] for row, cells in rows if not row.posts}):
            return None
        named = (
            f"{option} (wrongly given to {wrong:,})" if wrong else option
            for option, wrong in lacking.items()
        )
        return (
            f"The averages are over {len(self.labels) - len(lacking)} of {len(self.labels)} "
            f"options. None of these posts has {', '.join(named)}."
        )

    def withheld(self) -> "Scores":
        """Give the counts alone, for a model whose scores would be mistaken for a result."""
        labels = [LabelScores(row.label, row.posts, None, None, None) for row in self.labels]
        return Scores(self.posts, self.confusion, labels)


@dataclass(frozen=True)
class Intervals:
    """The figures of `Scores`, each with its interval. `labels` has precision, recall and f1."""

    accuracy: Estimate
    precision: Estimate
    recall: Estimate
    macro_f1: Estimate
    weighted_f1: Estimate
    labels: dict[str, dict[str, Estimate]]


def score(
    truth: Sequence[int] | np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> Scores:
    """Score as scikit-learn does.

    Averages are over the labels that occur or are predicted, and an undefined figure counts as 0.
    """
    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(confusion, (np.asarray(truth), predicted), 1)
    return _scores(confusion, labels)


def intervals_of(
    confusion: Sequence[Sequence[float]] | np.ndarray, labels: Sequence[str]
) -> Intervals:
    """Say how far other posts of the same kind could move the scores of one trained model.

    A label that a few posts happen to lack could score anything, which widens the averages.
    """
    counts = np.asarray(confusion)
    scores, cells, classes = _scores(counts, labels), counts.nonzero(), np.arange(len(labels))
    # Half a post for each label: taken for the next label, or got right.
    priors = [
        Items(_terms(classes, predicted, len(labels)), np.full(len(labels), 0.5))
        for predicted in (np.roll(classes, 1), classes)
    ]
    sample = Items(_terms(cells[0], cells[1], len(labels)), counts[cells])
    in_use = [row.f1 is not None or scores.posts < _POSTS_TO_RULE_OUT for row in scores.labels]
    figures = partial(_figures, in_use=np.array(in_use))
    return with_bounds(scores, bayesian_bootstrap(figures, sample, priors))


def with_bounds(scores: Scores, lows_and_highs: np.ndarray) -> Intervals:
    """Join scores to their bounds, which have a row for each figure, as in `scores_from`."""
    bounds = iter(lows_and_highs)

    def estimates(of: Scores | LabelScores, keys: Sequence[str]) -> dict[str, Estimate]:
        figures = ((key, getattr(of, key), next(bounds)) for key in keys)
        return {
            key: Estimate(reason="nothing to count") if value is None else estimate(value, ends)
            for key, value, ends in figures
        }

    return Intervals(
        **estimates(scores, _OVERALL),
        labels={row.label: estimates(row, _BY_LABEL) for row in scores.labels},
    )


# One for the second of two labels, or one for each label.
Threshold = float | list[float] | None


def decide(probabilities: np.ndarray, threshold: Threshold = None) -> np.ndarray:
    """Choose the second of two classes where it reaches the threshold, or else the likeliest.

    With a threshold for each class, that is the one whose probability is its greatest multiple.
    """
    if isinstance(threshold, float | int):
        return (probabilities[:, 1] >= threshold).astype(int)
    return (probabilities / (threshold or 1)).argmax(axis=1)


def _scores(confusion: np.ndarray, labels: Sequence[str]) -> Scores:
    posts, chosen = confusion.sum(axis=1), confusion.sum(axis=0)
    sums = np.hstack([confusion.diagonal(), posts, chosen])[None]
    values = _figures(sums, posts + chosen > 0)[0]
    return scores_from(values, int(confusion.sum()), confusion.tolist(), labels, posts)


def scores_from(
    values: np.ndarray,
    total: int,
    confusion: list[list[int]],
    labels: Sequence[str],
    posts: np.ndarray,
) -> Scores:
    """`values` are `_OVERALL`, then each label's `_BY_LABEL`, with NaN where undefined."""
    figures = (None if isnan(value) else float(value) for value in values)
    overall = [*islice(figures, len(_OVERALL))]
    rows = [
        LabelScores(label, int(count), *islice(figures, len(_BY_LABEL)))
        for label, count in zip(labels, posts, strict=True)
    ]
    return Scores(total, confusion, rows, **dict(zip(_OVERALL, overall, strict=True)))


def _terms(truth: np.ndarray, predicted: np.ndarray, labels: int) -> np.ndarray:
    """What a post adds to each label's counts of right answers, of posts and of predictions."""
    one_hot = np.eye(labels)
    return np.hstack([one_hot[truth] * one_hot[predicted], one_hot[truth], one_hot[predicted]])


def _figures(sums: np.ndarray, in_use: np.ndarray) -> np.ndarray:
    """For each row of `_terms`' sums: `_OVERALL`, then each label's `_BY_LABEL`, or NaN."""
    right, posts, chosen = np.split(sums, 3, axis=1)
    with np.errstate(invalid="ignore"):
        by_label = np.stack([right / chosen, right / posts, 2 * right / (posts + chosen)], axis=2)
        accuracy = right.sum(axis=1) / posts.sum(axis=1)
        weighted = np.nansum(by_label[:, :, 2] * posts, axis=1) / posts.sum(axis=1)
        macro = np.nansum(by_label[:, in_use], axis=1) / in_use.sum()
    return np.column_stack([accuracy, macro, weighted, *by_label.swapaxes(0, 1)])


def score_options(truth: np.ndarray, predicted: np.ndarray, options: Sequence[str]) -> Scores:
    """Score a multi: each option against its absence.

    `truth` and `predicted` have a row for each post and a truth value for each option. An option
    that no post has gets no figures, and the averages are over the others. Accuracy is the share of
    posts whose whole answer is right.
    """
    truth, predicted = np.asarray(truth, dtype=bool), np.asarray(predicted, dtype=bool)
    exact = (truth == predicted).all(axis=1)
    terms = np.column_stack([exact, np.ones(len(truth)), truth & predicted, truth, predicted])
    figures = partial(_option_figures, present=truth.sum(axis=0) > 0)
    values = figures(terms.sum(axis=0)[None])[0]
    cells = 2 * truth + predicted
    confusion = [np.bincount(column, minlength=4).tolist() for column in cells.T]
    scores = scores_from(values, len(truth), confusion, options, truth.sum(axis=0))
    sample = Items(*np.unique(terms, axis=0, return_counts=True))
    bounds = bayesian_bootstrap(figures, sample, _priors(len(options)))
    return replace(scores, bootstrapped=with_bounds(scores, bounds))


def _priors(options: int) -> list[Items]:
    """Half a post for the whole answer, and for each option: missed and wrongly given, or right."""

    def halves(exact: int, *outcomes: tuple[int, int, int]) -> Items:
        by_option = np.kron(outcomes, np.eye(options))
        terms = np.pad(by_option, ((1, 0), (2, 0)))
        terms[0, :2] = exact, 1
        return Items(terms, np.full(len(terms), 0.5))

    return [halves(0, (0, 1, 0), (0, 0, 1)), halves(1, (1, 1, 1))]


def _option_figures(sums: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each row of the terms' sums, the figures in the order of `scores_from`, or NaN."""
    right, posts, chosen = np.split(sums[:, 2:], 3, axis=1)
    with np.errstate(invalid="ignore"):
        by_option = np.stack([right / chosen, right / posts, 2 * right / (posts + chosen)], axis=2)
        by_option[:, ~present] = np.nan
        weighted = np.nansum(by_option[:, :, 2] * posts, axis=1) / posts[:, present].sum(axis=1)
        macro = np.nansum(by_option, axis=1) / present.sum()
    return np.column_stack([sums[:, 0] / sums[:, 1], macro, weighted, *by_option.swapaxes(0, 1)])


@dataclass(frozen=True)
class Multiclass:
    """Classification with one label for each post. An answer is its index."""

    labels: Sequence[str]
    several: ClassVar[bool] = False

    @property
    def classes(self) -> int:
        """How many outputs a detector has."""
        return len(self.labels)

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def decide(self, probabilities: np.ndarray, threshold: Threshold) -> np.ndarray:
        return decide(probabilities, threshold)

    def score(self, truth: np.ndarray, predicted: np.ndarray) -> Scores:
        return score(truth, predicted, self.labels)

    def chosen(self, answer: Any) -> list[str]:
        return [self.labels[int(answer)]]

    def named(self, answer: Any) -> str:
        """Write an answer as a table has it."""
        return ";".join(self.chosen(answer)) or NONE


class Multilabel(Multiclass):
    """Classification with any of the labels for each post. An answer has a truth value for each.

    A detector has two classes for each label, without it and with it. Their ratio is a sigmoid that
    no other label bears on, so a detector predicts, saves and exports as it does for one label.
    """

    several = True

    @property
    def classes(self) -> int:
        return 2 * len(self.labels)

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 1::2] / (outputs[:, ::2] + outputs[:, 1::2])

    def decide(self, probabilities: np.ndarray, threshold: Threshold) -> np.ndarray:
        return probabilities > (threshold or 0.5)

    def score(self, truth: np.ndarray, predicted: np.ndarray) -> Scores:
        return score_options(truth, predicted, self.labels)

    def chosen(self, answer: Any) -> list[str]:
        return [label for label, given in zip(self.labels, answer, strict=True) if given]


def problem_of(question: Question) -> Multiclass:
    return (Multilabel if kind_of(question).several else Multiclass)(question.options)


def best_threshold(truth: Sequence[int], probabilities: np.ndarray) -> float:
    """Find the hundredth with the best macro F1; of equals, the nearest to a half."""
    candidates = sorted(range(1, 100), key=lambda hundredth: abs(hundredth - 50))
    return max(
        (hundredth / 100 for hundredth in candidates),
        key=lambda cut: score(truth, decide(probabilities, cut), "01").macro_f1 or 0,
    )


def flagged_class(labels: Sequence[str]) -> int:
    return 1 - labels.index(harmless_label(labels))


def flagged_from(labels: Sequence[str], threshold: float) -> tuple[str, float]:
    """Give the label to flag, and its probability at `threshold`, which is the second label's."""
    flagged = flagged_class(labels)
    return labels[flagged], threshold if flagged else 1 - threshold


def threshold_for_precision(
    truth: Sequence[int], probabilities: np.ndarray, labels: Sequence[str], wanted: float
) -> tuple[float, float]:
    """Find the threshold that flags most posts at the `wanted` precision, and its precision.

    Where none reaches that, it is the most precise one.
    """
    flagged = flagged_class(labels)
    # Sorted so that the posts to flag come first, and cut only between unequal probabilities.
    order = np.argsort(probabilities[:, 1] * (-1 if flagged else 1), kind="stable")
    values = np.append(probabilities[order, 1], 0 if flagged else 1)
    counts = np.arange(1, len(order) + 1)
    precisions = np.cumsum(np.asarray(truth)[order] == flagged) / counts
    possible = (values[:-1] != values[1:]) & (counts >= LEAST_FLAGGED) | (counts == len(order))
    reach = min(wanted, precisions[possible].max())
    last = np.flatnonzero(possible & (precisions >= reach))[-1]
    return float(values[last : last + 2].mean()), float(precisions[last])
