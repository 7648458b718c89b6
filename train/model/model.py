"""A model's folder: what it records, and loading it without the project or the network."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from ...core import InputError, Project, Tabular, TabularList
from ...core.errors import some, suggest
from ...core.files import UNFINISHED, sha256_of
from ...core.progress import track
from ...core.questions import Question
from ...core.tables import ID, read_table
from ...core.text.cleaning import clean
from ..data.public import Learned
from ..data.splits import Origin, label_question
from ..detectors import Detector, detector_for
from ..detectors.blend import Blend
from ..metrics import Multiclass, Scores, Threshold, flagged_from, problem_of
from ..neural.schedule import Epoch
from ..recipes.catalogue import read_recipes
from ..recipes.recipe import RECIPE, Recipe

log = logging.getLogger("saring")
# Format 2 is that of a question's model, which an older Saring would take for the label's.
FORMAT = 2
RECORD = "model.json"
PREDICTIONS = "predictions.parquet"
CARD = "README.md"
REPORT = "report.html"
_BATCH = 128


@dataclass(frozen=True)
class Export:
    """The record of an ONNX copy: how it differs from its `original` on `posts` held-out posts."""

    original: str
    int8: bool
    posts: int
    same_labels: float
    largest_gap: float


@dataclass(frozen=True)
class ModelInfo(Tabular):
    """A trained model's record: its data, its `validation` and `test` scores, and its `folder`.

    `collapsed` names the label if the model gave that one to every validation and test post. Its
    scores are then None. `files` has the digest of each file that loading needs. The counts of
    outside and unlabelled posts are of those that were left to learn from. `threshold` is on the
    probability of the second label (see `flags`), or is one for each. `corpora` are the public ones
    that it, or its teacher or a member, learned from. If it answers a `question` after the label,
    `labels` are the options, and the release's `unanswered_posts` were left out. `leakage` says so
    if the test posts share videos or threads with those that it learned from.

    A model that was trained elsewhere has None for `training_posts`, `validation`, `test` and
    `seconds`, and its `release` is unknown.
    """

    name: str
    folder: Path
    recipe: str
    release: Origin
    labels: tuple[str, ...]
    training_posts: int | None
    validation: Scores | None
    test: Scores | None
    collapsed: str | None
    threshold: Threshold
    history: list[Epoch]
    seconds: float | None
    created: str
    versions: dict[str, str]
    files: dict[str, str]
    calibration: Blend | None = None
    export: Export | None = None
    outside_posts: int = 0
    unlabelled_posts: int = 0
    encoder_commits: dict[str, str] = field(default_factory=dict)
    corpora: list[Learned] = field(default_factory=list)
    question: Question | None = None
    unanswered_posts: int = 0
    leakage: str | None = None

    @property
    def task(self) -> Question:
        """The question that it answers, which may be the label."""
        return self.question or label_question(self.labels)

    @property
    def problem(self) -> Multiclass:
        return problem_of(self.task)

    @property
    def purpose(self) -> str | None:
        """What a question's model answers, and for which posts."""
        if not (question := self.question):
            return None
        meant = f", and is meant only for posts whose {question.condition}" if question.when else ""
        return f"It answers the question {question.name}{meant}."

    @property
    def rule(self) -> str | None:
        """How probabilities become a label, unless the likeliest is given."""
        if flags := self.flags:
            return f"A post is {flags[0]} from a probability of {flags[1]:.3f}."
        if not isinstance(self.threshold, list):
            return None
        cuts = ", ".join(
            f"{label} {cut:.3f}" for label, cut in zip(self.labels, self.threshold, strict=True)
        )
        if self.problem.several:
            return f"A post gets each option whose probability is over its threshold: {cuts}."
        return f"A post gets the label whose probability is highest against its threshold: {cuts}."

    @property
    def flags(self) -> tuple[str, float] | None:
        """With one threshold: the label that is not harmless, and the probability that it needs."""
        return (
            flagged_from(self.labels, self.threshold) if isinstance(self.threshold, float) else None
        )

    def predictions(self) -> list[dict[str, str]]:
        """Read what the model predicted for each validation and test post."""
        if not self.test:
            return []
        return [row.cells for row in read_table(self.folder / PREDICTIONS, ID).all_rows()]


@dataclass(frozen=True)
class Model:
    """A loaded model, which labels raw posts."""

    info: ModelInfo
    recipe: Recipe
    detector: Detector

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """Give a row for each raw text, and a column for each of `info.labels`."""
        if isinstance(texts, str):
            raise TypeError("texts is a list of posts: put a single post in brackets")
        if len(texts) == 0:
            return np.zeros((0, len(self.info.labels)))
        masked = map(self.info.release.as_released, texts)
        outputs = self.detector.probabilities(
            [clean(text, self.recipe.cleaning) for text in masked]
        )
        if self.info.calibration:
            outputs = self.info.calibration.of([outputs])
        return self.info.problem.probabilities(outputs)

    def probabilities_with_progress(self, texts: Sequence[str]) -> np.ndarray:
        starts = track(range(0, len(texts), _BATCH), "Labelling posts")
        return np.vstack([self.probabilities(texts[start : start + _BATCH]) for start in starts])

    def labels_for(self, probabilities: np.ndarray) -> list[str]:
        """Turn probabilities into labels. A multi's are joined by ";", or are "none"."""
        problem = self.info.problem
        return [*map(problem.named, problem.decide(probabilities, self.info.threshold))]

    def label(self, texts: Sequence[str]) -> list[str]:
        """Give each raw text its label."""
        return self.labels_for(self.probabilities(texts))


def list_models(project: Project) -> TabularList[ModelInfo]:
    """List the project's models, oldest first. No weights are read."""
    models = []
    for folder in _folders(project):
        try:
            models.append(read_info(folder))
        except InputError as error:
            log.warning("%s", error)
    return TabularList(sorted(models, key=lambda info: (info.created, info.name)))


def load_model(project: Project | None, model: str | Path) -> Model:
    """Load a model by its name in `project`, or by its folder, for which `project` may be None.

    No code in the folder is run.
    """
    info = read_info(_folder_of(project, model))
    if damaged := [name for name, digest in info.files.items() if not _has(info, name, digest)]:
        raise InputError(
            f"{some(damaged)} of the model {info.name} is missing or has changed: "
            "copy the whole folder again, or train it again."
        )
    (recipe,) = read_recipes(info.folder / RECIPE).values()
    if info.collapsed:
        log.warning("%s failed to train: it called every post %r.", info.name, info.collapsed)
    return Model(info, recipe, detector_for(recipe).load(info.folder, recipe, info.problem.classes))


def read_info(folder: Path) -> ModelInfo:
    try:
        record = msgspec.json.decode((folder / RECORD).read_bytes(), type=dict)
        if record["format"] > FORMAT:
            raise InputError(f"The model {folder.name} is from a newer Saring: upgrade Saring.")
        return msgspec.convert(record | {"name": folder.name, "folder": folder}, ModelInfo)
    except (msgspec.MsgspecError, KeyError, TypeError):
        raise InputError(
            f"The {RECORD} of the model {folder.name} is damaged: copy or train it again."
        ) from None


def _has(info: ModelInfo, name: str, digest: str) -> bool:
    path = info.folder / name
    return path.is_file() and sha256_of(path) == digest


def _folders(project: Project) -> list[Path]:
    records = project.models.glob(f"*/{RECORD}")
    return sorted(path.parent for path in records if not path.parent.name.startswith(UNFINISHED))


def _folder_of(project: Project | None, model: str | Path) -> Path:
    named = {folder.name: folder for folder in _folders(project)} if project else {}
    if isinstance(model, str) and model in named:
        return named[model]
    folder = Path(model).expanduser().resolve()
    if (folder / RECORD).is_file():
        return folder
    if named:
        raise InputError(f"There is no model {str(model)!r}: {suggest(str(model), named)}")
    raise InputError(
        f"There is no model {str(model)!r}: name a folder with a {RECORD} in it, "
        "or train one with `saring train fit`."
    )
