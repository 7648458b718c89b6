"""One run: a recipe on given rows. Fitting and every experiment are built on this."""

import logging
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ..core import InputError, ProjectError
from ..core.errors import some
from ..core.files import remove
from ..core.progress import track
from ..core.tables import TEXT, read_table
from ..core.text.cleaning import clean
from .data import Example, Splits, cleaned, fingerprint
from .detectors import Detector, Epoch, Job, detector_for
from .metrics import Scores, best_threshold, decide, score
from .recipe import Recipe

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Judged:
    """A detector's answers for one split."""

    posts: Sequence[Example]
    probabilities: np.ndarray
    predicted: np.ndarray
    scores: Scores


@dataclass(frozen=True)
class Run:
    """`collapsed` is the one label that the detector gave to every post, if it did."""

    detector: Detector
    history: list[Epoch]
    validation: Judged
    test: Judged
    threshold: float | None
    collapsed: str | None
    seconds: float


@contextmanager
def run_recipe(recipe: Recipe, splits: Splits, cache: Path) -> Generator[Run]:
    """Train and judge. Store what is wanted inside the block: until it ends, a kill can resume."""
    started = time.monotonic()
    kind = detector_for(recipe)
    _check(recipe, splits)
    train, validation = (cleaned(one, recipe.cleaning) for one in (splits.train, splits.validation))
    unlabelled = _unlabelled(recipe, splits)
    key = fingerprint(recipe, splits.labels, train, validation, unlabelled)[:24]
    with _workspace(cache / "runs" / key) as folder:
        job = Job(
            recipe, len(splits.labels), train, validation, unlabelled, cache, folder / "state.pt"
        )
        detector, history = kind.fit(job)
        # After a kill, the epochs remember the time that this process did not see.
        seconds = max(time.monotonic() - started, sum(epoch.seconds for epoch in history))
        yield judged_run(detector, recipe, splits, history, seconds, cache)


def judged_run(
    detector: Detector,
    recipe: Recipe,
    splits: Splits,
    history: list[Epoch],
    seconds: float,
    cache: Path | None = None,
) -> Run:
    """Score a trained detector. Only the validation posts choose its threshold."""
    validation, test = (cleaned(one, recipe.cleaning) for one in (splits.validation, splits.test))

    def judge(posts: list[Example], probabilities: np.ndarray) -> Judged:
        predicted = decide(probabilities, threshold)
        scores = score([post.label for post in posts], predicted, splits.labels)
        return Judged(posts, probabilities, predicted, scores)

    on_validation = detector.probabilities([post.text for post in validation], cache)
    truth = [post.label for post in validation]
    threshold = best_threshold(truth, on_validation) if recipe.tune_threshold else None
    judged = (
        judge(validation, on_validation),
        judge(test, detector.probabilities([post.text for post in test], cache)),
    )
    return Run(detector, history, *judged, threshold, _only_label(judged, splits), seconds)


def _check(recipe: Recipe, splits: Splits) -> None:
    splits.check()
    if recipe.tune_threshold and len(splits.labels) != 2:
        raise InputError("A threshold divides two labels only: set tune_threshold to false.")
    trained = {post.label for post in splits.train}
    if absent := [label for index, label in enumerate(splits.labels) if index not in trained]:
        log.warning("No training post is labelled %s, so that cannot be learned.", some(absent))


def _only_label(judged: Sequence[Judged], splits: Splits) -> str | None:
    given = {int(label) for split in judged for label in split.predicted}
    true = {post.label for split in judged for post in split.posts}
    return splits.labels[min(given)] if len(given) == 1 and true != given else None


def _unlabelled(recipe: Recipe, splits: Splits) -> list[str]:
    """The distinct cleaned posts of the named files, less those that the model is judged on."""
    texts: list[str] = []
    for file in recipe.values().get("unlabelled", ()):
        table = read_table(Path(file).expanduser())
        column = table.column(TEXT)
        texts += (splits.origin.as_released(row.cells[column]) for row in table.rows)
        table.warn_of_problems()
    if not texts:
        return []
    fresh = compress(texts, splits.unrelated(texts))
    cleaned_texts = (clean(text, recipe.cleaning) for text in track(fresh, "Cleaning posts"))
    return list(filter(None, dict.fromkeys(cleaned_texts)))


@contextmanager
def _workspace(folder: Path) -> Generator[Path]:
    """A folder for one process at a time, which is removed only when the run has succeeded."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ProjectError("This same training is running elsewhere: wait for it.") from None
    try:
        yield folder
        remove(folder)
    finally:
        lock.release()
