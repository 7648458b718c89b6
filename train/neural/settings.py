"""A network's hyperparameters: the sections of a recipe for its encoders, heads and training."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from ...core import InputError
from ..recipes.recipe import Amount, Count, File, Many, Rate, Recipe, Share, Size

ENCODERS = ("transformer", "fasttext", "embedding")
Precision = Literal["auto", "fastest", "float32", "bfloat16"]
Task = Literal["abuse", "hate"]


@dataclass(frozen=True)
class Transformer:
    """The recipe's [transformer] section."""

    name: File = "FacebookAI/xlm-roberta-base"
    revision: str = "main"
    frozen: bool = False
    layers: Count = 0
    tuned_layers: Count = 0
    trim: bool = False


@dataclass(frozen=True)
class FastText:
    """The recipe's [fasttext] section."""

    file: File = ""
    dimensions: Size = 300
    epochs: Size = 15
    min_count: Many = 2
    max_words: Many = 50_000
    max_subwords: Many = 100_000


@dataclass(frozen=True)
class Embedding:
    """The recipe's [embedding] section."""

    dimensions: Size = 100
    max_words: Many = 10_000


@dataclass(frozen=True)
class Channel:
    """An encoder and a head. Channels that name the same encoder share it."""

    encoder: str = "transformer"
    head: Literal["first", "mean", "cnn", "capsules", "gru"] = "first"
    filters: Size = 64
    widths: Annotated[tuple[Annotated[int, Meta(ge=1, le=64)], ...], Meta(min_length=1)] = (2,)
    pooling: Literal["max", "mean"] = "max"
    primary: bool = True
    capsules: Size = 10
    capsule_size: Size = 16
    routings: Annotated[int, Meta(ge=1, le=20)] = 3
    hidden: Size = 128
    attention: bool = False

    def __post_init__(self) -> None:
        # Any other name is a transformer's, unless it is very like one of ours.
        for kind in get_close_matches(self.encoder.lower(), ENCODERS, 1, 0.85):
            if self.encoder != kind:
                raise InputError(f"There is no encoder {self.encoder!r}: did you mean {kind!r}?")

    @property
    def keys_in_use(self) -> tuple[str, ...]:
        convolution = ("filters", "widths") if self.primary else ()
        by_head = {
            "cnn": ("filters", "widths", "pooling"),
            "capsules": ("primary", *convolution, "capsules", "capsule_size", "routings"),
            "gru": ("hidden", "attention"),
        }
        return "encoder", "head", *by_head.get(self.head, ())


@dataclass(frozen=True)
class Classifier:
    """The recipe's [classifier] section."""

    dense: tuple[Size, ...] = ()
    dropout: Share = 0.0


@dataclass(frozen=True)
class Training:
    """The recipe's [training] section."""

    epochs: Size = 3
    max_steps: Count = 0
    batch_size: Size = 16
    learning_rate: Rate = 2e-5
    weight_decay: Amount = 0.0
    clip: Amount = 0.0
    warm_up: Share = 0.0
    decay: Literal["none", "linear"] = "none"
    class_weights: bool = False
    focal_gamma: Amount = 0.0
    soft_labels: bool = False
    label_smoothing: Share = 0.0
    robust_q: Annotated[float, Meta(ge=0, le=1)] = 0.0
    average: Share = 0.0
    monitor: Literal["macro_f1", "loss"] = "macro_f1"
    keep: Literal["best", "last"] = "best"
    patience: Count = 0
    plateau_patience: Count = 0
    plateau_factor: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Precision = "auto"


@dataclass(frozen=True)
class TaskCorpus:
    """A public corpus in multi-task training. `weight` is how often an epoch shows each post.

    With `columns`, a post is harmful if one of those holds a 1, whatever its label.
    `swap_groups` and `code_switch` are the shares of posts that get those augmentations.
    `name_groups` turns a corpus of abuse into one of hate.
    """

    name: str
    task: Task
    weight: Amount = 1.0
    columns: tuple[str, ...] = ()
    max_words: Count = 0
    swap_groups: Annotated[float, Meta(ge=0, le=1)] = 0.0
    code_switch: Annotated[float, Meta(ge=0, le=1)] = 0.0
    name_groups: bool = False

    def __post_init__(self) -> None:
        if self.name_groups and self.task != "hate":
            raise ValueError('name_groups labels posts for hate, so it needs task = "hate"')


@dataclass(frozen=True)
class Stage:
    """The shared stage: the transformer's multi-task training on public corpora.

    With a `task`, that task's head is the detector, and no release is needed.
    """

    corpora: tuple[TaskCorpus, ...] = ()
    without: tuple[str, ...] = ()
    task: Literal["", "abuse", "hate"] = ""
    seed: Count = 0
    epochs: Size = 1
    max_steps: Count = 0
    batch_size: Size = 32
    learning_rate: Rate = 1e-4
    precision: Precision = "fastest"

    @property
    def training(self) -> Training:
        shared = {key: value for key, value in vars(self).items() if hasattr(Training, key)}
        return Training(
            **shared, weight_decay=0.01, clip=1, warm_up=0.06, decay="linear", keep="last"
        )


def encoder_commits(recipe: Recipe) -> dict[str, str]:
    """Give the commit of each encoder's last download, by its name. A folder has none."""
    from huggingface_hub import try_to_load_from_cache

    commits = {}
    for encoder in recipe.encoders.values():
        if isinstance(encoder, Transformer) and not Path(encoder.name).expanduser().is_dir():
            config = try_to_load_from_cache(encoder.name, "config.json", revision=encoder.revision)
            # The cache names each download's folder after its commit.
            if isinstance(config, str):
                commits[encoder.name] = Path(config).parent.name
    return commits
