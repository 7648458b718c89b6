"""Running many trials, and keeping each as it finishes so that none is ever done twice."""

import json
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from itertools import compress
from pathlib import Path
from random import Random
from typing import Literal

from ...core import Project, SaringError
from ...core.files import write_text
from ...core.progress import task
from ...core.text.cleaning import clean
from ..data.job import OutsidePost
from ..data.splits import Example, Splits, are_copies, fingerprint
from ..executors import each_result, worker_cache
from ..metrics import Threshold
from ..model.run import run_recipe
from ..neural.settings import encoder_commits
from ..recipes.recipe import Recipe

log = logging.getLogger("saring")

Method = Literal["borrow", "add", "duplicate", "shuffle"]
_TIMED_POSTS = 50


@dataclass(frozen=True)
class Augmentation:
    """A way to add posts to one split's training part: Daouadi et al.'s (2024), or a baseline.

    | method      | adds                                                                         |
    | `borrow`    | outside posts; the detector chooses the class of those that could be several |
    | `add`       | only the outside posts whose label has one counterpart                       |
    | `duplicate` | a copy of each training post that is not of the commonest class              |
    | `shuffle`   | the same, with its words in another order                                    |
    """

    method: Method
    outside: Sequence[OutsidePost] = ()
    threshold: float = 0


def additions(
    recipe: Recipe, splits: Splits, augmentation: Augmentation | None, cache: Path
) -> list[Example]:
    """Give the posts to add. Each one's id starts with how it came by its label.

    None of them repeats a validation or test post, and no outside one a training post.
    """
    if augmentation is None:
        return []
    if augmentation.method in ("duplicate", "shuffle"):
        added = _copies(splits.train, augmentation.method, Random(recipe.seed))
    else:
        added = [
            Example(f"mapped:{number}", post.text, post.classes[0])
            for number, post in enumerate(augmentation.outside)
            if len(post.classes) == 1
        ]
        if augmentation.method == "borrow":
            added += _model_labelled(recipe, splits, augmentation, cache)
        known = are_copies([post.text for post in added], of=[post.text for post in splits.train])
        added = [post for post, copied in zip(added, known, strict=True) if not copied]
    return list(compress(added, splits.unrelated([post.text for post in added])))


def _copies(train: Sequence[Example], method: str, rng: Random) -> list[Example]:
    ((commonest, _),) = Counter(post.label for post in train).most_common(1)
    copies = []
    for post in (post for post in train if post.label != commonest):
        words = post.text.split()
        text = " ".join(rng.sample(words, len(words))) if method == "shuffle" else post.text
        copies.append(replace(post, id=f"{method}:{post.id}", text=text))
    return copies


def _model_labelled(
    recipe: Recipe, splits: Splits, augmentation: Augmentation, cache: Path
) -> list[Example]:
    doubtful = [(n, post) for n, post in enumerate(augmentation.outside) if len(post.classes) > 1]
    if not doubtful:
        return []
    # The teacher learns from this split's training part alone. Its own name gives it its own
    # workspace, since the plain run of the same recipe may be under way beside it.
    with run_recipe(replace(recipe, name=f"{recipe.name}-teacher"), splits, cache) as teacher:
        texts = [clean(post.text, recipe.cleaning) for _, post in doubtful]
        probabilities = teacher.detector.probabilities(texts)
        if teacher.calibration:
            probabilities = teacher.calibration.of([probabilities])
    labelled = []
    for (number, post), shares in zip(doubtful, probabilities, strict=True):
        allowed = shares[list(post.classes)]
        if allowed.max() > 0 and allowed.max() >= augmentation.threshold * allowed.sum():
            label = post.classes[allowed.argmax()]
            labelled.append(Example(f"model-labelled:{number}", post.text, label))
    return labelled


@dataclass(frozen=True)
class Trial:
    """One recipe, with its seed, on one set of splits."""

    recipe: Recipe
    splits: Splits
    augmentation: Augmentation | None = None

    def __post_init__(self) -> None:
        # Calibration changes no label, and published ensembles combine raw probabilities.
        if self.recipe.calibrate == "auto":
            object.__setattr__(self, "recipe", replace(self.recipe, calibrate=False))

    def key(self) -> str:
        """Digest what the result depends on. A recipe's name is no part of that."""
        settings = self.recipe.values() | dict.fromkeys(("name", "description", "paper"))
        digests = self.recipe.file_digests()
        data = (self.splits.labels, self.splits.train, self.splits.validation, self.splits.test)
        return fingerprint(version("saring"), settings, digests, data, self.augmentation)[:32]


@dataclass(frozen=True)
class TrialResult:
    """A finished trial: probabilities in the order of the splits' posts, with no id or text."""

    validation: list[list[float]]
    test: list[list[float]]
    threshold: Threshold = None
    collapsed: str | None = None
    training_seconds: float = 0
    prediction_seconds: float = 0
    added: int = 0
    encoder_commits: dict[str, str] = field(default_factory=dict)


def run_trials(
    project: Project, trials: Sequence[Trial], *, jobs: int = 1, scheduler: str | None = None
) -> list[TrialResult | str]:
    """Give each trial's result or, if it failed, why. A failure is tried again next time."""
    paths = [project.experiments / "runs" / f"{trial.key()}.json" for trial in trials]
    waiting, failures = dict(zip(paths, trials, strict=True)), dict[Path, str]()
    # A run may download a newer encoder, which outdates the runs that were kept.
    while missing := {path: trial for path, trial in waiting.items() if not _is_done(path, trial)}:
        failures |= _run(project, missing, jobs, scheduler)
        waiting = {path: trial for path, trial in waiting.items() if path not in missing}
    return [failures.get(path) or _kept(path) for path in paths]


def _kept(path: Path) -> TrialResult:
    return TrialResult(**json.loads(path.read_bytes()))


def _is_done(path: Path, trial: Trial) -> bool:
    """Whether the trial has a result, from the commits of its encoders that are now here."""
    if not path.exists():
        return False
    then, current = _kept(path).encoder_commits, encoder_commits(trial.recipe)
    return all(current.get(name, commit) == commit for name, commit in then.items())


def _run(
    project: Project, missing: dict[Path, Trial], jobs: int, scheduler: str | None
) -> dict[Path, str]:
    """Keep each trial's result at its path, and give the failures."""
    failures: dict[Path, str] = {}
    # A cluster's workers need not see the project's folder.
    attempt = partial(_attempt, cache=None if scheduler else project.cache)
    with task("Runs", len(missing)) as advance:
        for path, result in each_result(attempt, missing, jobs, scheduler):
            if isinstance(result, TrialResult):
                write_text(path, json.dumps(asdict(result)))
            else:
                why = str(result) if isinstance(result, SaringError) else repr(result)
                if why not in failures.values():
                    log.warning("A run of %s failed: %s", missing[path].recipe.name, why)
                failures[path] = why
            advance(1)
    return failures


def _attempt(trial: Trial, cache: Path | None) -> TrialResult:
    cache = cache or worker_cache()
    started = time.monotonic()
    added = additions(trial.recipe, trial.splits, trial.augmentation, cache)
    adding = time.monotonic() - started
    splits = replace(trial.splits, train=[*trial.splits.train, *added])
    with run_recipe(trial.recipe, splits, cache) as run:
        # Timed apart, since the run itself may have had an encoder's states from the cache.
        timed = run.test.posts[:: math.ceil(len(run.test.posts) / _TIMED_POSTS)]
        started = time.monotonic()
        run.detector.probabilities([post.text for post in timed])
        return TrialResult(
            run.validation.probabilities.round(6).tolist(),
            run.test.probabilities.round(6).tolist(),
            run.threshold,
            run.collapsed,
            training_seconds=adding + run.seconds,
            prediction_seconds=(time.monotonic() - started) * len(run.test.posts) / len(timed),
            added=len(added),
            encoder_commits=encoder_commits(trial.recipe),
        )
