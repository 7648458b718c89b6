"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a model stand in?

Each person is left out in turn. On each item, they and the model are scored by their mean
similarity to the remaining people, and d = [person >= model] - [model >= person]. A one-sided
t-test asks whether mean d < epsilon, the allowance for a model's being cheaper. With Benjamini and
Yekutieli's correction, the model passes if that holds for at least half of the people.

Where the model gave no valid answer, it agrees with nobody. Hate may be rarer than epsilon, so
Saring adds one condition: on no label may it leave significantly more than epsilon unanswered.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import eq
from statistics import fmean

import numpy as np

from ...core import InputError, Tabular
from .models import (
    ModelAnswers,
    Similarity,
    Unanswered,
    failures_in,
    predictions,
    unanswered_by_label,
    votes_by_item,
)
from .vote_matrix import Vote

EPSILON = 0.15
LEAST_ITEMS = 30
_FALSE_DISCOVERY_RATE = 0.05

Differences = dict[str, np.ndarray]  # by person, d on each of their items


@dataclass(frozen=True)
class LeftOut:
    """The model against one person. `p_value` is corrected."""

    annotator: str
    items: int
    advantage_probability: float
    p_value: float
    won: bool


@dataclass(frozen=True)
class AltTest(Tabular):
    """The outcome of the alternative annotator test for one model.

    The figures are None if nobody shares enough items with the model and with another person.

    `too_few` counts the shared items of those who do not, and `no_vote` the model's failures by
    cause. `constant_passes` says whether giving every item the commonest answer passes too.
    `needed` says what it would take to pass or to tell.
    """

    model: str
    epsilon: float
    items: int
    no_vote: dict[str, int]
    no_vote_by_label: dict[str, Unanswered]
    winning_rate: float | None
    advantage_probability: float | None
    passed: bool | None
    constant_passes: bool | None
    annotators: list[LeftOut]
    too_few: dict[str, int]
    needed: str | None


def alternative_annotator_test(
    model: str,
    answers: ModelAnswers,
    votes: Iterable[Vote],
    similarity: Similarity = eq,
    epsilon: float = EPSILON,
) -> AltTest:
    if not 0 <= epsilon < 1:
        raise InputError(
            f"--epsilon {epsilon} is not from 0 to below 1: the paper uses 0.1 to 0.2."
        )
    people = votes_by_item(votes)
    given = {item: cast for item, cast in people.items() if len(cast) > 1 and item in answers}
    predicted = predictions(answers, given)
    shared = Counter(name for item in predicted for name in given[item])
    everyone = sorted({name for cast in people.values() for name in cast})
    too_few = {name: shared[name] for name in everyone if shared[name] < LEAST_ITEMS}
    failures = failures_in(answers[item] for item in given)
    unanswered = unanswered_by_label(predicted, given)
    about = model, epsilon, len(predicted), failures, unanswered
    if not (tested := _differences(predicted, given, similarity, too_few)):
        return AltTest(*about, None, None, None, None, [], too_few, _lacking(shared))

    p_values = _p_values(tested, epsilon)
    left_out = [
        LeftOut(name, len(d), float((d <= 0).mean()), p, p <= _FALSE_DISCOVERY_RATE)
        for (name, d), p in zip(tested.items(), p_values.tolist(), strict=True)
    ]
    ((commonest, _),) = Counter(
        vote for item in predicted for vote in given[item].values()
    ).most_common(1)
    constant = _differences(dict.fromkeys(predicted, commonest), given, similarity, too_few)
    needed = _refusing(unanswered, epsilon)
    if not (needed or _passes(p_values)):
        needed = _to_pass(tested, epsilon, len(predicted))
    return AltTest(
        *about,
        winning_rate=fmean(person.won for person in left_out),
        advantage_probability=fmean(person.advantage_probability for person in left_out),
        passed=not needed,
        constant_passes=_passes(_p_values(constant, epsilon)),
        annotators=left_out,
        too_few=too_few,
        needed=needed,
    )


def _differences(
    predicted: Mapping[str, str],
    given: Mapping[str, Mapping[str, str]],
    similarity: Similarity,
    too_few: Mapping[str, int],
) -> Differences:
    gaps: dict[str, list[float]] = {}
    for item, answer in predicted.items():
        for name in given[item].keys() - too_few.keys():
            others = [vote for who, vote in given[item].items() if who != name]
            person = sum(similarity(given[item][name], other) for other in others)
            model = sum(similarity(answer, other) for other in others) if answer else 0
            gaps.setdefault(name, []).append(person - model)
    # Rounded, so that equal sums of fractions tie.
    return {name: np.sign(np.round(gaps[name], 9)) for name in sorted(gaps)}


def _p_values(tested: Differences, epsilon: float, times: float = 1) -> np.ndarray:
    """Corrected, and as they would be with `times` as many items like these."""
    from scipy.stats import false_discovery_control, t

    items, mean, spread = np.transpose(
        [(len(d) * times, d.mean(), d.std(ddof=1)) for d in tested.values()]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = t.cdf((mean - epsilon) / spread * np.sqrt(items), items - 1)
    return np.atleast_1d(false_discovery_control(np.nan_to_num(plain, nan=1), method="by"))


def _passes(p_values: np.ndarray) -> bool:
    return bool((p_values <= _FALSE_DISCOVERY_RATE).mean() >= 0.5)


def _refusing(unanswered: Mapping[str, Unanswered], epsilon: float) -> str | None:
    from scipy.stats import binom

    for label, counts in unanswered.items():
        if binom.sf(counts.no_vote - 1, counts.items, epsilon) <= _FALSE_DISCOVERY_RATE:
            return (
                f"It leaves too many {label} posts unanswered to pass, whatever its winning rate: "
                "try another model or prompt."
            )
    return None


def _lacking(shared: Counter[str]) -> str:
    most = max(shared.values(), default=0)
    return (
        f"A person must share {LEAST_ITEMS} posts with the model and with another person, and the "
        f"most is {most}: have the model and three people label at least {LEAST_ITEMS - most} more."
    )


def _to_pass(tested: Differences, epsilon: float, items: int) -> str:
    for times in np.geomspace(1.1, 100, 48).tolist():
        if _passes(_p_values(tested, epsilon, times)):
            return (
                "If the votes went on like these, passing would take about "
                f"{math.ceil(items * times):,} shared posts. Choose the size first, and test once."
            )
    return "More posts like these would not make it pass: try another model or prompt."
