"""A model's record: what it learned from and scored, and the files of its folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from ...core import InputError, Tabular
from ...core.files import remembered_sha256
from ...core.questions import Question
from ...core.tables import ID, read_table
from ..data.public import Learned
from ..data.splits import Origin, label_question
from ..detectors.blend import Blend
from ..detectors.imported import ImportedSettings
from ..metrics import Multiclass, Scores, Threshold, flagged_from, problem_of
from ..neural.schedule import Epoch
from ..recipes.recipe import Recipe

# A model is saved in the oldest format that can hold it: see `ModelInfo.format`.
FORMAT = 3
RECORD = "model.json"
PREDICTIONS = "predictions.parquet"
CARD = "README.md"
REPORT = "report.html"


@dataclass(frozen=True)
class Export:
    """The record of a copy: how it differs from its `original` on `posts` held-out posts."""

    original: str
    int8: bool
    posts: int
    same_labels: float
    largest_gap: float
    to: Literal["onnx", "transformers"] = "onnx"


@dataclass(frozen=True)
class Expectations:
    """What an export needs and transformers does not do: the key "saring" of its config.json."""

    cleaning: tuple[str, ...]
    threshold: Threshold

    @classmethod
    def of(cls, info: "ModelInfo", recipe: Recipe) -> "Expectations":
        masking = ("mask",) if info.release.masked else ()
        return cls((*masking, *recipe.cleaning), info.threshold)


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

    An `imported` model was trained elsewhere. It has None for `training_posts`, `validation`,
    `test` and `seconds`, and its `release` is unknown.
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
    imported: ImportedSettings | None = None

    @property
    def in_transformers(self) -> bool:
        """Whether transformers opens its folder too."""
        return bool(self.imported or (self.export and self.export.to == "transformers"))

    @property
    def format(self) -> int:
        """A Saring from before format 2 would take a question's model for the label's."""
        return 3 if self.in_transformers else 2 if self.question else 1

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
        if self.imported:
            raise InputError(
                f"{self.name} was imported, and has no validation posts: leave out what needs "
                "them, such as --precision, or use a model that was trained here."
            )
        return [row.cells for row in read_table(self.folder / PREDICTIONS, ID).all_rows()]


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


def damaged_files(info: ModelInfo) -> list[str]:
    """Name the files that loading needs, and that are missing or have changed."""
    return [
        name
        for name, digest in info.files.items()
        if not (path := info.folder / name).is_file() or remembered_sha256(path) != digest
    ]
