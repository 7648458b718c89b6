"""From the outcomes of runs to the rows of a comparison, with intervals and paired tests.

Scores on splits that share their training posts are not independent, so the usual variance of their
mean, s^2 / n, is far too small. Nadeau and Bengio (2003) put s^2 (1 / n + test posts / training
posts) in its place.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TypeGuard

import numpy as np

from ...core import Tabular
from ...core.intervals import Estimate, estimate
from ..data.splits import Origin, Splits
from ..detectors.blend import Combination, combine
from ..metrics import Intervals, Scores, decide, intervals_of, score
from .trials import TrialResult

TrialResults = Sequence[TrialResult | str]


@dataclass(frozen=True)
class Result:
    """One recipe's row of a comparison.

    Means over the `runs` that gave a result; `failures` says why each other one did not. Micro F1
    is accuracy. `by_run` has each split's macro F1. Times and `added` are for one run.
    """

    recipe: str
    runs: int
    macro_f1: Estimate
    weighted_f1: Estimate
    micro_f1: Estimate
    labels: dict[str, dict[str, Estimate]]
    training_seconds: float | None
    prediction_seconds: float | None
    added: float | None
    by_run: list[float | None]
    failures: list[str]


@dataclass(frozen=True)
class PairedTest:
    """A paired t-test of two recipes.

    `difference` is first less second, in macro F1. `corrected_p` allows for all the pairs.
    """

    first: str
    second: str
    difference: Estimate
    p: float | None
    corrected_p: float | None


@dataclass(frozen=True)
class Comparison(Tabular):
    """Recipes' scores on the same splits, with paired `tests`. Its tables are in `folder`.

    `results` are in the order asked for. `baseline` always answers with the commonest label.
    `protocol` says in words what `splits`, `folds` and `grouped` do. `notes` say what else a reader
    of the table must know, such as changed settings.
    """

    main_table = "results"

    release: Origin
    protocol: str
    results: list[Result]
    baseline: Result
    tests: list[PairedTest]
    folder: Path
    splits: int | None
    folds: int | None
    grouped: bool
    notes: list[str]
    question: str | None


def result_of(name: str, outcomes: TrialResults, resamples: Sequence[Splits]) -> Result:
    good = {split: outcome for split, outcome in enumerate(outcomes) if succeeded(outcome)}
    scores = {split: scores_of(run, resamples[split], "test") for split, run in good.items()}
    tested = {post.id for n in good for post in resamples[n].test}
    means = mean_scores([*scores.values()], resamples[0].labels, _overlap(resamples), len(tested))

    def per_run(key: str) -> float | None:
        return fmean(getattr(run, key) for run in good.values()) if good else None

    return Result(
        name,
        len(good),
        means.macro_f1,
        means.weighted_f1,
        means.accuracy,
        means.labels,
        per_run("training_seconds"),
        per_run("prediction_seconds"),
        per_run("added"),
        by_run=[scores[n].macro_f1 if n in scores else None for n in range(len(outcomes))],
        failures=[
            failure_of(outcome) for split, outcome in enumerate(outcomes) if split not in good
        ],
    )


def succeeded(outcome: TrialResult | str) -> TypeGuard[TrialResult]:
    return isinstance(outcome, TrialResult) and not outcome.collapsed


def scores_of(outcome: TrialResult, splits: Splits, split: str) -> Scores:
    truth = [post.label for post in getattr(splits, split)]
    return score(truth, decide(np.array(getattr(outcome, split)), outcome.threshold), splits.labels)


def failure_of(outcome: TrialResult | str) -> str:
    return outcome if isinstance(outcome, str) else f"It called every post {outcome.collapsed!r}."


def paired_tests(
    results: Sequence[Result], resamples: Sequence[Splits], *, against_first: bool = False
) -> list[PairedTest]:
    """Test every pair that has runs, or only each later result `against_first`."""
    pairs = (
        [(result, results[0]) for result in results[1:]]
        if against_first
        else combinations(results, 2)
    )
    overlap = _overlap(resamples)
    differences = {
        (first.recipe, second.recipe): [
            a - b
            for a, b in zip(first.by_run, second.by_run, strict=True)
            if a is not None and b is not None
        ]
        for first, second in pairs
        if first.runs and second.runs
    }
    raw = [p_value(values, overlap) for values in differences.values()]
    return [
        PairedTest(*names, mean_of(values, overlap, lowest=-1), p, corrected)
        for (names, values), p, corrected in zip(differences.items(), raw, holm(raw), strict=True)
    ]


def majority_class(splits: Splits) -> TrialResult:
    """Give the outcome of always answering with the commonest training label."""
    ((commonest, _),) = Counter(post.label for post in splits.train).most_common(1)
    answer = np.eye(len(splits.labels))[commonest].tolist()
    return TrialResult([answer] * len(splits.validation), [answer] * len(splits.test))


def combined(
    members: Mapping[str, TrialResults], resamples: Sequence[Splits], method: Combination
) -> list[TrialResult | str]:
    """Combine the members on each split, weighted by their macro F1 on its validation posts."""
    outcomes: list[TrialResult | str] = []
    for splits, *given in zip(resamples, *members.values(), strict=True):
        runs = [outcome for outcome in given if succeeded(outcome)]
        if len(runs) < len(given):
            outcomes.append("One of its members failed.")
            continue
        weights = [scores_of(run, splits, "validation").macro_f1 or 1e-9 for run in runs]
        thresholds = [run.threshold for run in runs]
        validation, test = (
            combine([np.array(getattr(run, part)) for run in runs], thresholds, method, weights)
            for part in ("validation", "test")
        )
        outcomes.append(
            TrialResult(
                validation.tolist(),
                test.tolist(),
                training_seconds=sum(run.training_seconds for run in runs),
                prediction_seconds=sum(run.prediction_seconds for run in runs),
            )
        )
    return outcomes


def _overlap(resamples: Sequence[Splits]) -> float:
    return fmean(len(splits.test) / len(splits.train) for splits in resamples)


def mean_scores(
    runs: Sequence[Scores], labels: Sequence[str], overlap: float, posts: int
) -> Intervals:
    """Average each figure over `runs`, which between them tested `posts` different posts.

    With a rare label, every run tests the same few posts, and the runs agree far more than new
    posts would. So each interval also spans that of the runs' pooled confusion matrix.
    """
    pooled = sum((np.array(run.confusion) for run in runs), np.zeros((len(labels),) * 2))
    least = intervals_of(pooled * posts / max(pooled.sum(), 1), labels)

    def mean(rows: Sequence[object], key: str, floor: Estimate) -> Estimate:
        average = mean_of([getattr(row, key) for row in rows], overlap)
        if average.value is None or len(runs) < 2:
            return average
        ends = (average.low, average.high, floor.low, floor.high)
        return estimate(average.value, [end for end in ends if end is not None])

    return Intervals(
        **{key: mean(runs, key, floor) for key, floor in vars(least).items() if key != "labels"},
        labels={
            label: {
                key: mean([run.labels[place] for run in runs], key, floor)
                for key, floor in least.labels[label].items()
            }
            for place, label in enumerate(labels)
        },
    )


def mean_of(scores: Sequence[float | None], overlap: float, lowest: float = 0) -> Estimate:
    """Give the mean with its 95% interval. `overlap` is test posts over training posts."""
    from scipy.stats import t

    values = np.array([score for score in scores if score is not None])
    if len(values) < 2:
        value = float(values[0]) if len(values) else None
        return Estimate(value, reason="one run gives no interval" if len(values) else "no run")
    if np.ptp(values) == 0:
        return Estimate(float(values[0]), reason="equal runs give no interval")
    reach = t.ppf(0.975, len(values) - 1) * _standard_error(values, overlap)
    mean = values.mean()
    return Estimate(float(mean), float(max(lowest, mean - reach)), float(min(1, mean + reach)))


def p_value(differences: Sequence[float], overlap: float) -> float | None:
    """Test, on both sides, whether the paired differences have a mean of zero."""
    from scipy.stats import t

    values = np.array(differences)
    if len(values) < 2:
        return None
    if (error := _standard_error(values, overlap)) == 0:
        return None if values.any() else 1.0
    return float(2 * t.sf(abs(values.mean()) / error, len(values) - 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Correct the p-values for their number."""
    from statsmodels.stats.multitest import multipletests

    known = [value for value in p_values if value is not None]
    corrected = iter(np.asarray(multipletests(known, method="holm")[1]).tolist() if known else [])
    return [None if value is None else next(corrected) for value in p_values]


def _standard_error(values: np.ndarray, overlap: float) -> float:
    return float(np.sqrt(values.var(ddof=1) * (1 / len(values) + overlap)))
