"""A recipe: the keys that suit every detector, and the sections that the detectors declare."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, make_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import tomlkit
from msgspec import Meta

from ...core import InputError
from ...core.config import build
from ...core.files import remembered_sha256
from ...core.text.cleaning import DEFAULT_STEPS, check_steps
from ...core.text.ngrams import NgramSettings

Count = Annotated[int, Meta(ge=0, le=10**9)]
Size = Annotated[int, Meta(ge=1, le=8192)]
Many = Annotated[int, Meta(ge=1, le=10**7)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0, le=10**6)]
Rate = Annotated[float, Meta(gt=0, le=10**6)]
# It is looked for beside the recipe's own file, and its content is part of an experiment's key.
File = Annotated[str, "path"]
Files = tuple[File, ...]
RECIPE = "recipe.toml"
# By the name that a recipe's `detector` gives. `detectors.register` fills it.
DETECTORS: dict[str, type["SectionOwner"]] = {}


@dataclass(frozen=True)
class Outside:
    """The recipe's [outside] section: labelled posts from other corpora."""

    files: Files = ()
    text_column: str = ""
    label_column: str = ""
    map: tuple[str, ...] = ()
    weight: Rate = 0.3
    first_epochs: Count = 0

    def __post_init__(self) -> None:
        if not all("=" in pair for pair in self.map):
            raise ValueError("each entry of outside.map is OLD=NEW")


@dataclass(frozen=True)
class Student(NgramSettings):
    """The recipe's [student] section: the n-gram model that a distillation trains."""

    c: Rate = 10.0
    class_weights: bool = False
    max_posts: Count = 10_000


# The sections that suit every detector.
_SHARED = {"outside": Outside(), "student": Student()}


def files_in(section: Any) -> dict[str, str | tuple[str, ...]]:
    """The section's keys that name files, with their values."""
    keys = fields(section) if is_dataclass(section) else ()
    return {key.name: getattr(section, key.name) for key in keys if key.type in (File, Files)}


@dataclass(frozen=True)
class _CommonKeys:
    """The keys of a recipe that suit every detector."""

    name: str
    description: str = ""
    paper: str = ""
    detector: str = "neural"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    cleaning: tuple[str, ...] = DEFAULT_STEPS
    tune_threshold: bool = False
    wanted_precision: Share = 0.0
    calibrate: bool | Literal["auto"] = "auto"
    suspect_weight: Annotated[float, Meta(ge=0, le=1)] = 1.0
    distil: bool = False
    max_tokens: Annotated[int, Meta(ge=4, le=8192)] = 128
    unlabelled: Files = ()


@dataclass(frozen=True, init=False)
class Recipe(_CommonKeys):
    """A description of a detector and its hyperparameters, as a TOML file gives it.

    A section is given and read by its name, as in `recipe.training.epochs`. `sections` holds those
    that differ from their defaults.
    """

    sections: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __init__(self, *values: Any, sections: Mapping[str, Any] = {}, **named: Any) -> None:
        defaults = default_sections()
        given = {
            key: named.pop(key, sections.get(key, default)) for key, default in defaults.items()
        }
        changed = {key: section for key, section in given.items() if section != defaults[key]}
        object.__setattr__(self, "sections", changed)
        super().__init__(*values, **named)
        check_steps(self.cleaning)
        self.kind.check(self)
        if self.tune_threshold and self.wanted_precision:
            raise ValueError("tune_threshold sets the threshold, so wanted_precision must be 0")
        if self.stage.task and "stage" not in self.values():
            raise ValueError("stage.task needs stage.corpora, and a detector with a transformer")
        if self.outside.first_epochs and "training" not in self.kind.sections:
            raise ValueError("only a neural detector has epochs for outside.first_epochs")

    def __getattr__(self, key: str) -> Any:
        if key not in (defaults := default_sections()):
            raise AttributeError(f"A recipe has no key {key!r}")
        return self.sections.get(key, defaults[key])

    @property
    def kind(self) -> type["SectionOwner"]:
        return DETECTORS[self.detector]

    @property
    def files(self) -> list[Path]:
        """What it reads from disk, if that is there: posts, vectors, and encoders' folders."""
        named = [*self.values().get("unlabelled", ()), *self.outside.files, *self.kind.files(self)]
        return [path for name in named if name and (path := Path(name).expanduser()).exists()]

    def file_digests(self) -> list[str]:
        inside = (sorted(path.iterdir()) if path.is_dir() else [path] for path in self.files)
        return [remembered_sha256(file) for files in inside for file in files if file.is_file()]

    @property
    def encoders(self) -> dict[str, Any]:
        """The settings of each distinct encoder, if the detector has any."""
        return self.kind.encoders(self)

    @property
    def stacked(self) -> tuple[Any, ...]:
        """The channels that join a stack. fastText from the training posts alone adds nothing."""
        informed = self.unlabelled or self.fasttext.file
        return tuple(
            channel for channel in self.channels if informed or channel.encoder != "fasttext"
        )

    def is_trained(self, channel: Any) -> bool:
        """Whether a channel has weights to learn, or only gives one fixed vector for a post."""
        fixed = getattr(self.encoders[channel.encoder], "frozen", channel.encoder == "fasttext")
        return not (fixed and channel.head in ("first", "mean"))

    def all_values(self) -> dict[str, Any]:
        """Every setting, in dicts and lists."""
        values = {key: getattr(self, key) for key in (*_COMMON, *default_sections())}
        return json.loads(json.dumps(values, default=asdict))

    def values(self) -> dict[str, Any]:
        """Give every setting that has an effect on this detector, as plain values.

        Their order is part of the key under which an experiment's runs are stored.
        """
        read = self.kind.values(self)
        idle = {"max_tokens", "unlabelled", *_SHARED} - read.keys()
        if self.distil:
            idle -= {"student", "unlabelled"}
        if self.outside.files:
            idle -= {"outside"}
        values = self.all_values() | read
        return {key: values[key] for key in (*_COMMON, *read, *_SHARED) if key not in idle}

    def values_in_effect(self) -> dict[str, Any]:
        """As `values`, less what waits for another setting to be changed."""
        return self.kind.values_in_effect(self)

    def toml(self, *, named: bool = True) -> str:
        """Write it as TOML. Not `named`, it starts a user's recipe, which its file names."""
        values = self.values()
        if not named:
            del values["name"], values["paper"]
            values["description"] = f"Based on {self.name}."
        return tomlkit.dumps(values)


class SectionOwner:
    """A detector as a recipe sees it. Most need only `sections`.

    That has each section's defaults: a frozen dataclass, or a tuple of them for an array of tables.
    """

    sections: ClassVar[Mapping[str, Any]] = {}

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        """Raise a ValueError for settings that do not go together."""

    @classmethod
    def check_installed(cls, recipe: Recipe) -> None:
        """Name the extra to install, if training needs one that is missing."""

    @classmethod
    def values(cls, recipe: Recipe) -> dict[str, Any]:
        """The settings that it reads."""
        values = recipe.all_values()
        return {key: values[key] for key in cls.sections}

    @classmethod
    def values_in_effect(cls, recipe: Recipe) -> dict[str, Any]:
        return recipe.values()

    @classmethod
    def encoders(cls, recipe: Recipe) -> dict[str, Any]:
        return {}

    @classmethod
    def files(cls, recipe: Recipe) -> list[str]:
        values = (
            value for key in cls.sections for value in files_in(getattr(recipe, key)).values()
        )
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]


_COMMON = [key.name for key in fields(_CommonKeys)]


def default_sections() -> dict[str, Any]:
    return {
        key: section for kind in DETECTORS.values() for key, section in kind.sections.items()
    } | _SHARED


def build_recipe(values: dict[str, Any], where: str) -> Recipe:
    """Build the recipe of `values`, or raise an error that names the misspelt key or choice."""
    checked = build(_schema(tuple(DETECTORS), *default_sections().items()), values, where)
    try:
        return Recipe(**vars(checked))
    except ValueError as error:
        raise InputError(f"{where}: {error}; mend that value.") from None


@cache
def _schema(detectors: tuple[str, ...], *sections: tuple[str, Any]) -> type:
    keys: list[Any] = [("detector", Literal[detectors], _CommonKeys.detector)]  # type: ignore
    for key, default in sections:
        shape: Any = type(default)
        if shape is tuple:
            shape = Annotated[tuple[type(default[0]), ...], Meta(min_length=1)]
        keys.append((key, shape, default))
    return make_dataclass("Schema", keys, bases=(_CommonKeys,), frozen=True)
