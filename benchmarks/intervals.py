"""How often the 95% intervals hold the truth: python benchmarks/intervals.py"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from operator import attrgetter
from statistics import fmean
from typing import Any

import numpy as np
from common import RESULTS, fill_page, markdown, save

from saring.annotate.stats.coefficients import _figures, _terms, coefficients
from saring.core.intervals import DRAWS, Estimate
from saring.core.tables import write_table
from saring.train import metrics
from saring.train.experiments.results import mean_scores

SAMPLES = 1000
SIZES, SHARES = (30, 100, 1000), (0.02, 0.05, 0.4)
COEFFICIENTS = {
    "Fleiss' kappa": "fleiss_kappa",
    "Krippendorff's alpha": "krippendorff_alpha",
    "Gwet's AC1": "gwet_ac1",
}
SCORES = ("Macro F1", "Macro precision", "Macro recall", "Precision of hate", "Recall of hate")

Ends = tuple[float | None, float | None]


def judge(false_alarms: float, recall: float) -> list[list[float]]:
    """The chance of each answer (columns) for each true label (rows). Hate is the last label."""
    return [[1 - false_alarms, false_alarms], [1 - recall, recall]]


THREE_WAY = [[0.9, 0.09, 0.01], [0.15, 0.75, 0.1], [0.05, 0.25, 0.7]]
FIVE_WAY = (0.8 * np.eye(5) + 0.2 * np.array([0.6, 0.1, 0.1, 0.1, 0.1])).tolist()
# The annotators, and the chance that a vote is missing.
TEAMS = {
    "careful": ([judge(0.005, 0.95)] * 3, 0),
    "typical": ([judge(0.03, 0.8)] * 3, 0),
    "careless": ([judge(0.1, 0.7)] * 3, 0),
    "unequal": ([judge(0.005, 0.95), judge(0.01, 0.5), judge(0.15, 0.9)], 0),
    "pair": ([judge(0.02, 0.85)] * 2, 0),
    "missing votes": ([judge(0.03, 0.8)] * 5, 0.4),
    "crowd": ([judge(0.05, 0.75)] * 20, 0),
    "three labels": ([THREE_WAY] * 3, 0),
    "five labels, missing votes": ([FIVE_WAY] * 4, 0.2),
}
DETECTORS = {
    "strong": judge(0.02, 0.9),
    "typical": judge(0.05, 0.7),
    "shy": judge(0.01, 0.4),
    "eager": judge(0.2, 0.9),
    "three labels": THREE_WAY,
}


@dataclass(frozen=True)
class Setting:
    """A team or a detector to simulate.

    `chances` are those of each kind of item, and `intervals` takes how many of each were drawn.
    """

    name: str
    truths: dict[str, float]
    chances: np.ndarray
    intervals: Callable[[tuple[int, ...]], list[Ends]]


ends: Callable[[Estimate], Ends] = attrgetter("low", "high")


def shares(labels: int, hate: float) -> np.ndarray:
    """Each label before hate is half as common as the one before it."""
    others = 0.5 ** np.arange(labels - 1)
    return np.append(others / others.sum() * (1 - hate), hate)


def vote_patterns(team: str, hate: float) -> tuple[np.ndarray, np.ndarray]:
    """Each table of counts that an item with two votes or more can have, and its chance."""
    annotators, missing = TEAMS[team]
    labels = len(annotators[0])
    # A vote for each label, and then none.
    votes = np.eye(labels + bool(missing), labels, dtype=int)
    # Of each pattern together with each true label.
    chances: dict[tuple[int, ...], Any] = {(0,) * labels: shares(labels, hate)}
    for answers in annotators:
        rates = [*np.transpose(answers) * (1 - missing), missing]
        given = zip(votes, rates, strict=False)
        before, chances = chances, defaultdict(float)
        for (pattern, chance), (vote, rate) in product(before.items(), given):
            chances[tuple(pattern + vote)] += chance * rate
    kept = {pattern: chance.sum() for pattern, chance in chances.items() if sum(pattern) >= 2}
    return np.array([*kept]), np.array([*kept.values()]) / sum(kept.values())


def of_votes(patterns: np.ndarray, drawn: tuple[int, ...]) -> list[Ends]:
    measured = coefficients(np.repeat(patterns, drawn, axis=0))
    return [ends(getattr(measured, key)) for key in COEFFICIENTS.values()]


def score_ends(scores: metrics.Intervals) -> list[Ends]:
    *_, hate = scores.labels.values()
    figures = scores.macro_f1, scores.precision, scores.recall, hate["precision"], hate["recall"]
    return [*map(ends, figures)]


def scores_of(confusion: np.ndarray) -> np.ndarray:
    """`SCORES` (rows) for a stack of matrices (columns), apart from the code that is measured."""
    right, posts, chosen = confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1)
    with np.errstate(invalid="ignore"):
        by_label = np.array([2 * right / (posts + chosen), right / chosen, right / posts])
    macro = np.nansum(by_label, axis=2) / (posts + chosen > 0).sum(axis=1)
    return np.vstack([macro, by_label[1:, :, -1]])


def of_confusion(labels: Sequence[str], drawn: tuple[int, ...]) -> list[Ends]:
    return score_ends(metrics.intervals_of(np.reshape(drawn, (len(labels), -1)), labels))


def of_splits(labels: Sequence[str], drawn: tuple[int, ...]) -> list[Ends]:
    """`train compare` on ten stratified splits, for a detector that is the same on each."""
    rng = np.random.default_rng(drawn)
    truth, predicted = np.divmod(np.repeat(range(len(drawn)), drawn), len(labels))
    tests = [np.lexsort((rng.random(len(truth)), truth))[rng.integers(10) :: 10] for _ in range(10)]
    runs = [metrics.score(truth[test], predicted[test], labels) for test in tests]
    return score_ends(mean_scores(runs, labels, 1 / 8, len(np.unique(tests))))


def settings(hate: float) -> Iterator[Setting]:
    for team in TEAMS:
        patterns, chances = vote_patterns(team, hate)
        tables = {"": patterns}
        if patterns.shape[1] > 2:
            against = [patterns[:, -1], patterns[:, :-1].sum(axis=1)]
            tables[", hate against the rest"] = np.column_stack(against)
        for which, table in tables.items():
            (values,) = _figures(1e12 * chances[np.newaxis] @ _terms(table))
            truths = {name + which: value for name, value in zip(COEFFICIENTS, values, strict=True)}
            yield Setting(team, truths, chances, cache(partial(of_votes, table)))
    for detector, answers in DETECTORS.items():
        cells = shares(len(answers), hate)[:, np.newaxis] * answers
        truths = dict(zip(SCORES, scores_of(cells[np.newaxis])[:, 0], strict=True))
        labels = [*map(str, range(len(answers)))]
        yield Setting(detector, truths, cells.ravel(), cache(partial(of_confusion, labels)))
        if detector in ("typical", "three labels"):
            truths = {f"{name}, mean of 10 splits": truth for name, truth in truths.items()}
            yield Setting(detector, truths, cells.ravel(), partial(of_splits, labels))


def coverage(intervals: Sequence[Ends], truth: float) -> dict[str, Any]:
    """Of the samples that have an interval. The others claim nothing."""
    low, high = np.array([pair for pair in intervals if pair[0] is not None]).T
    return {
        "intervals": len(low),
        "coverage": round(fmean((low <= truth) & (truth <= high)), 3),
        "zero_width": int((high - low < 1e-9).sum()),
        "width": round(fmean(high - low), 4),
    }


def simulate() -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(2026)
    for size, hate in product(SIZES, SHARES):
        print(f"{size} items, {hate:.0%} hate", flush=True)
        for setting in settings(hate):
            samples = map(tuple, rng.multinomial(size, setting.chances, SAMPLES).tolist())
            by_figure = zip(*map(setting.intervals, samples), strict=True)
            for (figure, truth), intervals in zip(setting.truths.items(), by_figure, strict=True):
                row = {"figure": figure, "setting": setting.name, "items": size, "hate": hate}
                yield row | {"truth": round(float(truth), 4)} | coverage(intervals, truth)


def family_of(figure: str) -> str:
    if figure.partition(",")[0] in COEFFICIENTS:
        return "Fleiss' kappa, Krippendorff's alpha, Gwet's AC1"
    return "The same, as a mean of 10 splits" if "splits" in figure else "F1, precision, recall"


def coverage_table(rows: list[dict[str, Any]]) -> str:
    lowest: dict[str, dict[int, float]] = defaultdict(lambda: dict.fromkeys(SIZES, 1.0))
    for row in rows:
        by_size = lowest[family_of(row["figure"])]
        by_size[row["items"]] = min(by_size[row["items"]], row["coverage"])
    lines = (
        [family, *(f"{share:.1%}" for share in by_size.values())]
        for family, by_size in lowest.items()
    )
    return markdown(["Figures", *(f"{size:,} items" for size in SIZES)], lines)


if __name__ == "__main__":
    rows = [*simulate()]
    save("intervals", {"samples": SAMPLES, "draws": DRAWS}, "numpy", "scipy")
    write_table(RESULTS / "intervals.csv", [*rows[0]], rows)
    fill_page("coverage", coverage_table(rows))
