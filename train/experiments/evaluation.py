"""A trained model on labelled posts: where it fails, how sure it is, and on which words."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core import InputError, Project, ProjectError, Tabular
from ...core.errors import some
from ...core.labels import harmless_label
from ...core.tables import TableSource
from ...core.text import mask
from ...corpus import open_release
from ..metrics import Intervals, Multiclass, Scores
from ..model.model import Model, load_model
from ..model.provenance import exposure_of, own_release
from .cases import Case, cases_in_file, cases_in_release

log = logging.getLogger("saring")

_BINS = 10
_WORDS_TRIED, _WORDS_SHOWN = 100, 3


@dataclass(frozen=True)
class Slice:
    """The scores of the posts that have one `value`.

    `false_alarms` is the share of its harmless posts that were given another label.
    """

    value: str
    posts: int
    accuracy: float | None
    macro_f1: float | None
    false_alarms: float | None


@dataclass(frozen=True)
class Bin:
    """The posts whose confidence lies in one tenth of the range."""

    posts: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    """How well confidence matches accuracy. `error` is the expected calibration error."""

    error: float
    brier: float
    bins: list[Bin]


@dataclass(frozen=True)
class Mistake:
    """A post that the model got wrong.

    `words` are those without which the wrong label's probability falls most, and by how much. For a
    multi, `probability` is that of the option about which it is most wrong: given, or missed.
    """

    id: str
    text: str
    label: str
    predicted: str
    probability: float
    words: dict[str, float]


@dataclass(frozen=True)
class Evaluation(Tabular):
    """A model's scores on labelled posts, overall and `by` column, with its worst `mistakes`.

    `seen` counts posts that the model was trained or tuned on; None if that cannot be told.
    `harmless` is the label whose posts `false_alarms` counts. `release` is the version whose posts
    were scored, unless they were a file's. A question's model has no harmless label, and a multi's
    no `calibration`.
    """

    model: str
    scores: Scores
    by: dict[str, list[Slice]]
    calibration: Calibration | None
    mistakes: list[Mistake]
    seen: int | None
    harmless: str | None
    intervals: Intervals | None = None
    release: str | None = None


def evaluate(
    project: Project | None,
    model: str | Path,
    file: TableSource | None = None,
    *,
    release: str | None = None,
    split: str | None = None,
    by: Sequence[str] = (),
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    mistakes: int = 10,
) -> Evaluation:
    """Score `model` on a labelled `file`, or on a release's `split`: by default, its own test.

    `by` names columns to break the scores down by; `keywords` works for any file.
    """
    if file is not None and release:
        raise InputError("A file and a release are two sets of posts: give one of them.")
    if file is not None and split is not None:
        raise InputError("--split names a part of a release, and a file is scored whole: drop one.")
    flags = {"--text-column": text_column, "--label-column": label_column}
    if file is None and (idle := [flag for flag, value in flags.items() if value is not None]):
        raise InputError(f"{some(idle)} names a column of a file: give a FILE, or leave it out.")
    if mistakes < 0:
        raise InputError(f"--mistakes {mistakes} is no count: give 0 or more.")
    loaded = load_model(project, model)
    info, problem, scored = loaded.info, loaded.info.problem, None
    if file is not None:
        cases = cases_in_file(project, file, info, by, text_column, label_column, mapping)
    elif project and (
        scored := open_release(project, release) if release else own_release(project, loaded.info)
    ):
        split = "test" if split is None else split
        cases = cases_in_release(project, scored, split, info, by, mapping)
    else:
        raise ProjectError(
            f"The release that {loaded.info.name} learned from is not here, or it had none: give a "
            "labelled FILE or a project's --release, or run `saring train benchmark`."
        )
    probabilities = loaded.probabilities_with_progress([case.text for case in cases])
    truth = np.array([case.label for case in cases])
    predicted = problem.decide(probabilities, info.threshold)
    confidence = _confidence(problem, probabilities, truth, predicted)
    worst = [
        row
        for row in np.argsort(-confidence, kind="stable")
        if (predicted[row] != truth[row]).any()
    ]
    scores = problem.score(truth, predicted)
    harmless = None if info.question else harmless_label(info.labels)
    return Evaluation(
        loaded.info.name,
        scores,
        {column: _slices(cases, column, truth, predicted, problem, harmless) for column in by},
        None if problem.several else calibration_of(probabilities, truth),
        [
            _mistake(loaded, cases[row], predicted[row], float(confidence[row]))
            for row in worst[:mistakes]
        ],
        _seen(project, loaded, cases),
        harmless,
        scores.intervals(),
        scored.version if scored else None,
    )


def calibration_of(probabilities: np.ndarray, truth: np.ndarray) -> Calibration:
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bin_of = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = [
        Bin(int(within.sum()), float(confidence[within].mean()), float(right[within].mean()))
        for within in (bin_of == number for number in np.unique(bin_of))
    ]
    error = sum(part.posts * abs(part.confidence - part.accuracy) for part in bins) / len(truth)
    misses = probabilities - np.eye(probabilities.shape[1])[truth]
    return Calibration(error, float((misses**2).sum(axis=1).mean()), bins)


def _slices(
    cases: list[Case],
    column: str,
    truth: np.ndarray,
    predicted: np.ndarray,
    problem: Multiclass,
    harmless: str | None,
) -> list[Slice]:
    members: dict[str, list[int]] = {}
    for place, case in enumerate(cases):
        for value in case.values[column]:
            members.setdefault(value, []).append(place)
    slices = []
    for value, places in sorted(members.items()):
        scores = problem.score(truth[places], predicted[places])
        recall = next((row.recall for row in scores.labels if row.label == harmless), None)
        # With one true label, macro F1 would count a class that cannot be got right.
        macro_f1 = scores.macro_f1 if len(np.unique(truth[places], axis=0)) > 1 else None
        alarms = None if recall is None else 1 - recall
        slices.append(Slice(value, len(places), scores.accuracy, macro_f1, alarms))
    return slices


def _confidence(
    problem: Multiclass, probabilities: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> np.ndarray:
    """Give the probability of each row's wrong answer."""
    if problem.several:
        return abs(probabilities - truth).max(axis=1)
    return probabilities[np.arange(len(probabilities)), predicted]


def _mistake(model: Model, case: Case, predicted: np.ndarray, confidence: float) -> Mistake:
    words, problem = case.text.split(), model.info.problem
    tried = list(dict.fromkeys(words))[:_WORDS_TRIED]
    without = model.probabilities(
        [" ".join(other for other in words if other != word) for word in tried]
    )
    left = _confidence(problem, without, np.array(case.label), predicted)
    falls = sorted(zip((confidence - left).tolist(), tried, strict=True))[::-1]
    driving = {mask(word): fall for fall, word in falls[:_WORDS_SHOWN] if fall > 0}
    true, given = problem.named(case.label), problem.named(predicted)
    return Mistake(case.id, mask(case.text), true, given, confidence, driving)


def _seen(project: Project | None, model: Model, cases: list[Case]) -> int | None:
    exposure = exposure_of(project, model)
    if seen := sum(exposure.has_seen([case.text for case in cases])):
        log.warning(
            "%s was trained or tuned on %s of these %s posts or near copies, which flatters it.",
            model.info.name,
            f"{seen:,}",
            f"{len(cases):,}",
        )
    return seen if exposure.whole else None
