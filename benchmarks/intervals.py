"""How often the 95% intervals hold the truth, and what they cost: python benchmarks/intervals.py

"Before" is the code of commit 09046ed, read from git. That gave one confusion matrix no interval,
so there it is the percentile bootstrap.
"""

import subprocess
import timeit
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from operator import attrgetter
from statistics import fmean
from typing import Any

import numpy as np
from common import DOCS, RESULTS, fill_page, markdown, save

from saring.annotate.stats import coefficients as agreement
from saring.core.intervals import DRAWS, Estimate
from saring.core.tables import write_table
from saring.train import metrics
from saring.train.experiments.results import mean_of, mean_scores

SAMPLES = 1000
SIZES, SHARES = (30, 100, 1000), (0.02, 0.05, 0.4)
METHODS = ("now", "before")
COEFFICIENTS = {
    "Fleiss' kappa": "fleiss_kappa",
    "Krippendorff's alpha": "krippendorff_alpha",
    "Gwet's AC1": "gwet_ac1",
}
SCORES = ("Macro F1", "Macro precision", "Macro recall", "Precision of hate", "Recall of hate")

Ends = tuple[float | None, float | None]
# For each figure, its interval now and before.
Found = list[tuple[Ends, Ends]]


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
    """`chances` are those of each kind of item, and `methods` takes how many of each were drawn."""

    name: str
    truths: dict[str, float]
    chances: np.ndarray
    methods: Callable[[tuple[int, ...]], Found]


@cache
def released_coefficients() -> Callable[[np.ndarray], Any]:
    command = ["git", "show", "09046ed:annotate/coefficients.py"]
    module: dict[str, Any] = {"__name__": __name__}
    exec(subprocess.check_output(command, cwd=DOCS), module)
    return module["coefficients"]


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


def of_votes(patterns: np.ndarray, drawn: tuple[int, ...]) -> Found:
    counts = np.repeat(patterns, drawn, axis=0)
    now, before = agreement.coefficients(counts), released_coefficients()(counts)
    return [(ends(getattr(now, key)), ends(getattr(before, key))) for key in COEFFICIENTS.values()]


def score_ends(found: metrics.Intervals) -> list[Ends]:
    *_, hate = found.labels.values()
    figures = found.macro_f1, found.precision, found.recall, hate["precision"], hate["recall"]
    return [*map(ends, figures)]


def scores_of(confusion: np.ndarray) -> np.ndarray:
    """`SCORES` (rows) for a stack of matrices (columns), apart from the code that is measured."""
    right, posts, chosen = confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1)
    with np.errstate(invalid="ignore"):
        by_label = np.array([2 * right / (posts + chosen), right / chosen, right / posts])
    macro = np.nansum(by_label, axis=2) / (posts + chosen > 0).sum(axis=1)
    return np.vstack([macro, by_label[1:, :, -1]])


def of_confusion(labels: Sequence[str], drawn: tuple[int, ...]) -> Found:
    now = metrics.intervals_of(np.reshape(drawn, (len(labels), -1)), labels)
    again = np.random.default_rng(0).multinomial(sum(drawn), np.divide(drawn, sum(drawn)), DRAWS)
    defined = [one[np.isfinite(one)] for one in scores_of(again.reshape(DRAWS, len(labels), -1))]
    before = [np.quantile(one, [0.025, 0.975]) if len(one) else (None, None) for one in defined]
    return [*zip(score_ends(now), map(tuple, before), strict=True)]


def of_splits(labels: Sequence[str], drawn: tuple[int, ...]) -> Found:
    """`train compare` on ten stratified splits, for a detector that is the same on each."""
    rng = np.random.default_rng(drawn)
    truth, predicted = np.divmod(np.repeat(range(len(drawn)), drawn), len(labels))
    tests = [np.lexsort((rng.random(len(truth)), truth))[rng.integers(10) :: 10] for _ in range(10)]
    runs = [metrics.score(truth[test], predicted[test], labels) for test in tests]
    figures = [
        (one.macro_f1, one.precision, one.recall, one.labels[-1].precision, one.labels[-1].recall)
        for one in runs
    ]
    now = mean_scores(runs, labels, 1 / 8, len(np.unique(tests)))
    before = (ends(mean_of(one, 1 / 8)) for one in zip(*figures, strict=True))
    return [*zip(score_ends(now), before, strict=True)]


def settings(hate: float) -> Iterator[Setting]:
    for team in TEAMS:
        patterns, chances = vote_patterns(team, hate)
        tables = {"": patterns}
        if patterns.shape[1] > 2:
            against = [patterns[:, -1], patterns[:, :-1].sum(axis=1)]
            tables[", hate against the rest"] = np.column_stack(against)
        for which, table in tables.items():
            (values,) = agreement._figures(1e12 * chances[np.newaxis] @ agreement._terms(table))
            truths = {name + which: one for name, one in zip(COEFFICIENTS, values, strict=True)}
            yield Setting(team, truths, chances, cache(partial(of_votes, table)))
    for detector, answers in DETECTORS.items():
        cells = shares(len(answers), hate)[:, np.newaxis] * answers
        truths = dict(zip(SCORES, scores_of(cells[np.newaxis])[:, 0], strict=True))
        labels = [*map(str, range(len(answers)))]
        yield Setting(detector, truths, cells.ravel(), cache(partial(of_confusion, labels)))
        if detector in ("typical", "three labels"):
            truths = {f"{name}, mean of 10 splits": one for name, one in truths.items()}
            yield Setting(detector, truths, cells.ravel(), partial(of_splits, labels))


def judged(method: str, intervals: Sequence[Ends], truth: float) -> dict[str, Any]:
    """Of the samples that have an interval. The others claim nothing."""
    low, high = np.array([one for one in intervals if one[0] is not None]).T
    return {
        f"intervals_{method}": len(low),
        f"coverage_{method}": round(fmean((low <= truth) & (truth <= high)), 3),
        f"zero_width_{method}": int((high - low < 1e-9).sum()),
        f"width_{method}": round(fmean(high - low), 4),
    }


def simulate() -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(2026)
    for size, hate in product(SIZES, SHARES):
        print(f"{size} items, {hate:.0%} hate", flush=True)
        for setting in settings(hate):
            samples = map(tuple, rng.multinomial(size, setting.chances, SAMPLES).tolist())
            by_figure = zip(*map(setting.methods, samples), strict=True)
            for (figure, truth), found in zip(setting.truths.items(), by_figure, strict=True):
                row = {"figure": figure, "setting": setting.name, "items": size, "hate": hate}
                row["truth"] = round(float(truth), 4)
                for method, intervals in zip(METHODS, zip(*found, strict=True), strict=True):
                    row |= judged(method, intervals, truth)
                yield row


def cost(labels: int, votes: int) -> dict[str, Any]:
    counts = np.random.default_rng(0).multinomial(votes, np.full(labels, 1 / labels), 100_000)
    found: dict[str, Any] = {"labels": labels, "votes": votes}
    for method, work in (("now", agreement.coefficients), ("before", released_coefficients())):
        seconds = min(timeit.repeat(partial(work, counts), number=1, repeat=3))
        tracemalloc.start()
        work(counts)
        found[method] = {"seconds": round(seconds, 4), "bytes": tracemalloc.get_traced_memory()[1]}
        tracemalloc.stop()
    return found


def coverage_table(rows: list[dict[str, Any]]) -> str:
    def line(figure: str) -> Iterator[str]:
        own = [row for row in rows if row["figure"] == figure]
        yield figure
        for size in SIZES:
            now, before = (
                min(row[f"coverage_{method}"] for row in own if row["items"] == size)
                for method in METHODS
            )
            yield f"{now:.1%} ({before:.1%})"
        now, before = (sum(row[f"zero_width_{method}"] for row in own) for method in METHODS)
        yield f"{now:,} ({before:,})"
        large = [row for row in own if (row["items"], row["hate"]) == (1000, 0.4)]
        yield f"{max(row['width_now'] / row['width_before'] for row in large):.2f}"

    header = ["Figure", *(f"{size:,} items" for size in SIZES), "Zero width", "Width ratio"]
    return markdown(header, ([*line(one)] for one in dict.fromkeys(row["figure"] for row in rows)))


def cost_table(costs: list[dict[str, Any]]) -> str:
    def line(one: dict[str, Any]) -> list[object]:
        ratios = (one["now"][key] / one["before"][key] for key in ("seconds", "bytes"))
        return [one["labels"], one["votes"], *(f"{ratio:.2f}" for ratio in ratios)]

    return markdown(["Labels", "Votes an item", "Time ratio", "Memory ratio"], map(line, costs))


if __name__ == "__main__":
    rows, costs = [*simulate()], [cost(2, 3), cost(5, 7), cost(10, 10)]
    save("intervals", {"samples": SAMPLES, "draws": DRAWS, "cost": costs}, "numpy", "scipy")
    write_table(RESULTS / "intervals.csv", [*rows[0]], rows)
    fill_page("coverage", coverage_table(rows))
    fill_page("cost", cost_table(costs))
