"""One run: a recipe on given rows. Fitting and every experiment are built on this."""

import logging
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from ...core import InputError
from ...core.errors import some
from ..data.job import Job, outside_posts, training_posts, unlabelled_texts
from ..data.public import Learned
from ..data.splits import Example, Splits, cleaned, truth_of
from ..detectors import Detector, detector_for
from ..detectors.base import named_in
from ..detectors.blend import Blend, fit_calibration
from ..metrics import Multiclass, Scores, Threshold, best_threshold, threshold_for_precision
from ..recipes.recipe import Recipe
from .checkpoints import workspace
from .shared_stage import shared_stage

log = logging.getLogger("saring")

FEWEST_TO_CALIBRATE = 30


@dataclass(frozen=True)
class ScoredSplit:
    """A detector's predictions for one split, with their scores."""

    posts: Sequence[Example]
    probabilities: np.ndarray
    predicted: np.ndarray
    scores: Scores


@dataclass(frozen=True)
class TrainingRun:
    """A trained and scored detector. `collapsed` is a label that it gave to every post."""

    detector: Detector
    validation: ScoredSplit
    test: ScoredSplit
    threshold: Threshold
    calibration: Blend | None
    collapsed: str | None = None
    seconds: float = 0
    outside_posts: int = 0
    unlabelled_posts: int = 0
    corpora: Sequence[Learned] = ()


@contextmanager
def run_recipe(
    recipe: Recipe, splits: Splits, cache: Path, owner: str = ""
) -> Generator[TrainingRun]:
    """Train and evaluate. Save inside the block: until it ends, a killed run can resume."""
    _check(recipe, splits)
    stage, corpora = shared_stage(recipe, splits)
    started = time.monotonic()
    train, validation = training_posts(recipe, splits), cleaned(splits.validation, recipe.cleaning)
    outside, unlabelled = outside_posts(recipe, splits), unlabelled_texts(recipe, splits)
    posts = train, validation, unlabelled
    with workspace(cache, recipe, splits.labels, *posts, outside, owner=owner) as checkpoint:
        classes, several = splits.problem.classes, splits.problem.several
        job = Job(recipe, classes, *posts, cache, checkpoint, outside, stage, several)
        detector = detector_for(recipe).fit(job)
        # After a kill, the epochs remember the time that this process did not see.
        seconds = max(time.monotonic() - started, sum(epoch.seconds for epoch in detector.history))
        run = evaluate_detector(detector, recipe, splits, seconds, cache)
        counts = {"outside_posts": len(outside), "unlabelled_posts": len(unlabelled)}
        yield replace(run, **counts, corpora=corpora)


def evaluate_detector(
    detector: Detector, recipe: Recipe, splits: Splits, seconds: float, cache: Path | None = None
) -> TrainingRun:
    """Score a detector. Only the validation posts calibrate it and choose its threshold."""
    parts = [cleaned(posts, recipe.cleaning) for posts in (splits.validation, splits.test)]
    outputs = [detector.probabilities([post.text for post in posts], cache) for posts in parts]
    enough, calibration = len(splits.validation) >= FEWEST_TO_CALIBRATE, None
    if enough if recipe.calibrate == "auto" else recipe.calibrate:
        calibration = fit_calibration(outputs[0], truth_of(splits.validation))
        outputs = [calibration.of([shares]) for shares in outputs]
    answers = [*map(splits.problem.probabilities, outputs)]
    threshold = _threshold(recipe, splits, answers[0], calibration)
    validation, test = scored = [
        score_split(posts, probabilities, threshold, splits.problem)
        for posts, probabilities in zip(parts, answers, strict=True)
    ]
    collapsed = _only_label(scored, splits)
    return TrainingRun(detector, validation, test, threshold, calibration, collapsed, seconds)


def score_split(
    posts: Sequence[Example],
    probabilities: np.ndarray,
    threshold: Threshold,
    problem: Multiclass,
) -> ScoredSplit:
    predicted = problem.decide(probabilities, threshold)
    return ScoredSplit(posts, probabilities, predicted, problem.score(truth_of(posts), predicted))


def _threshold(
    recipe: Recipe, splits: Splits, probabilities: np.ndarray, calibration: Blend | None
) -> Threshold:
    truth, labels, problem = (
        [post.label for post in splits.validation],
        splits.labels,
        splits.problem,
    )
    if recipe.tune_threshold:
        return best_threshold(truth, probabilities)
    if wanted := recipe.wanted_precision:
        threshold, reached = threshold_for_precision(truth, probabilities, labels, wanted)
        if reached < wanted:
            log.warning("No threshold has a precision of %s: the best has %.2f.", wanted, reached)
        return threshold
    if not calibration:
        return None
    # The cut moves with the probabilities, so that calibrating changes no label, even at a tie.
    (tie,) = problem.probabilities(calibration.of([np.ones((1, problem.classes))]))
    cuts = tie * (1 + 1e-12 * np.arange(1, len(tie) + 1))
    return float(cuts[1]) if problem.classes == 2 and not problem.several else cuts.tolist()


def _check(recipe: Recipe, splits: Splits) -> None:
    recipe.kind.check_installed(recipe)
    splits.check()
    if recipe.stage.task and not splits.origin.task:
        raise InputError(
            f"{recipe.name} learns from public corpora alone: use `transfer` on your own posts, "
            "or score a trained one on them with `saring train evaluate`."
        )
    if splits.problem.several:
        _check_multilabel(recipe)
    if (recipe.tune_threshold or recipe.wanted_precision) and len(splits.labels) != 2:
        raise InputError(
            "A threshold divides two labels only: unset tune_threshold and wanted_precision."
        )
    trained = {*chain(*map(splits.problem.chosen, {post.answer for post in splits.train}))}
    if absent := [label for label in splits.labels if label not in trained]:
        log.warning("No training post is labelled %s, so that cannot be learned.", some(absent))


def _check_multilabel(recipe: Recipe) -> None:
    if not named_in(recipe).multilabel:
        raise InputError(
            f"{recipe.name} gives each post one label, and a multi may have several: "
            "use `ngram`, or a neural recipe such as `xlm-roberta`."
        )
    for_one_label = {
        "tune_threshold": recipe.tune_threshold,
        "wanted_precision": recipe.wanted_precision,
        "suspect_weight": recipe.suspect_weight < 1,
        "distil": recipe.distil,
        "outside": recipe.outside.files,
        "soft_labels": recipe.training.soft_labels,
    }
    if keys := [key for key, value in for_one_label.items() if value]:
        raise InputError(
            f"A multi may give a post several labels, so it cannot use {some(keys, 7)}: unset that."
        )


def _only_label(scored: Sequence[ScoredSplit], splits: Splits) -> str | None:
    named = splits.problem.named
    given = {named(answer) for split in scored for answer in split.predicted}
    true = {named(post.answer) for split in scored for post in split.posts}
    return min(given) if len(given) == 1 and true != given else None
