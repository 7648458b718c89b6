"""Carrying out many runs, and keeping each as it finishes so that none is ever done twice."""

import json
import logging
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ...core import Project, SaringError
from ...core.files import sha256_of, write_text
from ...core.progress import task
from ..data import Splits, fingerprint
from ..executors import executor_for
from ..metrics import decide
from ..recipe import Recipe
from ..running import run_recipe
from .additions import Augmentation, additions

log = logging.getLogger("saring")

_FORMAT = 1


@dataclass(frozen=True)
class Trial:
    """One recipe, with its seed, on one set of splits."""

    recipe: Recipe
    splits: Splits
    augmentation: Augmentation | None = None

    def key(self) -> str:
        """What the result depends on. A recipe's name is no part of that."""
        settings = self.recipe.values() | dict.fromkeys(("name", "description", "paper"))
        files = [Path(name).expanduser() for name in settings.get("unlabelled", ())]
        digests = [sha256_of(file) for file in files if file.is_file()]
        data = (self.splits.labels, self.splits.train, self.splits.validation, self.splits.test)
        return fingerprint(_FORMAT, settings, digests, data, self.augmentation)[:32]


@dataclass(frozen=True)
class Outcome:
    """Probabilities in the order of the splits' posts. It holds no id and no text."""

    validation: list[list[float]]
    test: list[list[float]]
    threshold: float | None = None
    collapsed: str | None = None
    training_seconds: float = 0
    prediction_seconds: float = 0
    added: int = 0

    def predicted(self, split: str) -> np.ndarray:
        return decide(np.array(getattr(self, split)), self.threshold)


def carry_out(
    project: Project, trials: Sequence[Trial], *, jobs: int = 1, scheduler: str | None = None
) -> list[Outcome | str]:
    """Each trial's outcome or, if it failed, why. A failure is tried again next time."""
    paths = [project.experiments / "runs" / f"{trial.key()}.json" for trial in trials]
    missing = {path: one for path, one in zip(paths, trials, strict=True) if not path.exists()}
    failures: dict[Path, str] = {}
    running: dict[Future[Outcome], Path] = {}
    # A cluster's workers need not see the project's folder.
    cache = None if scheduler else project.cache
    with executor_for(jobs, scheduler) as (executor, room), task("Runs", len(missing)) as advance:
        waiting = list(missing)
        while waiting or running:
            while waiting and len(running) < room:
                path = waiting.pop(0)
                running[executor.submit(_attempt, missing[path], cache)] = path
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                path = running.pop(future)
                if (error := future.exception()) is None:
                    write_text(path, json.dumps(asdict(future.result())))
                else:
                    failures[path] = str(error) if isinstance(error, SaringError) else repr(error)
                    log.warning("A run of %s failed: %s", missing[path].recipe.name, failures[path])
                advance(1)
    return [failures.get(path) or Outcome(**json.loads(path.read_bytes())) for path in paths]


def _attempt(trial: Trial, cache: Path | None) -> Outcome:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        cache = cache or Path(scratch)
        started = time.monotonic()
        added = additions(trial.recipe, trial.splits, trial.augmentation, cache)
        adding = time.monotonic() - started
        splits = replace(trial.splits, train=[*trial.splits.train, *added])
        with run_recipe(trial.recipe, splits, cache) as run:
            # Timed apart, since the run itself may have had an encoder's states from the cache.
            started = time.monotonic()
            run.detector.probabilities([post.text for post in run.test.posts])
            return Outcome(
                run.validation.probabilities.round(6).tolist(),
                run.test.probabilities.round(6).tolist(),
                run.threshold,
                run.collapsed,
                training_seconds=adding + run.seconds,
                prediction_seconds=time.monotonic() - started,
                added=len(added),
            )
