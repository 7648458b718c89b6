"""The contents of saring.toml. A new project's file is written from these classes."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from ..guidelines import KEYWORDS
from .config import build, read_toml
from .labels import check_labels
from .questions import LABEL_QUESTION, Question, check_questions

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[int, Meta(ge=1)]
Price = Annotated[float, Meta(ge=0)]


def setting(default: Any, comment: str) -> Any:
    return field(default=default, metadata={"comment": comment})


@dataclass(frozen=True)
class FilterSettings:
    """The section [filters]."""

    min_characters: Annotated[int, Meta(ge=0)] = setting(10, "Shorter posts are dropped.")
    language: Literal["saring", "langdetect", "off"] = setting(
        "saring", 'How Malay is told: "saring", "langdetect" (passes Indonesian too) or "off".'
    )
    malay_threshold: Share = setting(0.5, "Lower keeps more dialect, and more Indonesian with it.")


@dataclass(frozen=True)
class XSettings:
    """The section [x]."""

    max_posts: Annotated[int, Meta(ge=10)] = setting(1000, "The most that one run may buy.")
    operators: str = setting("", 'Added to every query, such as "-has:links".')
    utc_offset: Annotated[float, Meta(ge=-12, le=14)] = setting(
        8, "Dates typed without a zone are this many hours ahead of UTC. Malaysia is 8."
    )
    post_price: Price = setting(0.005, "US dollars for a post read, and for a counts request.")
    count_price: Price = 0.005
    archive_count_price: Price = setting(0.01, "For a counts request with --archive.")


Sources = str | tuple[str, ...]


@dataclass(frozen=True)
class Format:
    """A scraper's file: the columns that mark it, and where each part of a post stands in it."""

    name: str
    platform: str = ""
    marks: tuple[str, ...] = ()
    text: Sources = ()
    id: Sources = ()
    author: Sources = ()
    author_id: Sources = ()
    date: Sources = ()
    parent: Sources = ()
    thread: Sources = ()
    title: Sources = ()
    url: Sources = ()
    metadata: tuple[str, ...] = ()
    empty: tuple[str, ...] = ()
    parent_prefix: str = ""

    def __post_init__(self) -> None:
        if not (self.marks or self.text):
            raise ValueError(f"the format {self.name!r} needs a text or marks")

    def sources(self, role: str) -> tuple[str, ...]:
        given = getattr(self, role, ())
        return (given,) if isinstance(given, str) else given


@dataclass(frozen=True)
class AnnotationSettings:
    """The section [annotation]."""

    annotators: tuple[str, ...] = setting((), "The team, for rounds made without --annotators.")
    via: str = setting("sheets", 'Where they work, such as "sheets", "web" or "doccano".')
    doccano_url: str = setting("", "An existing Doccano server. Empty: the one that Saring starts.")
    votes_per_post: Positive = setting(3, "How many people label each post.")
    first_round: Positive = setting(100, "Posts in the first main round; each next one doubles.")
    largest_round: Positive = setting(500, "The size at which rounds stop growing.")
    gold_share: Share = setting(0.05, "Hidden gold added to each person's share of a round.")
    training_phases: Positive = setting(3, "Phases of gold that candidates train on.")
    phase_size: Positive = setting(100, "Gold posts in each phase.")
    to_expert: Literal["ties", "splits"] = setting(
        "ties", '"ties": posts with no majority. "splits": every post that is not unanimous.'
    )
    show_context: bool = setting(True, "Show the post that a post answers, or else its title.")
    web_url: str = setting("", "Where phones reach the web page. Empty: the address of `serve`.")
    daily_cap: Annotated[int, Meta(ge=0)] = setting(
        500, "The most posts that the web page gives a person in a day. 0: no limit."
    )
    pause_minutes: Annotated[float, Meta(ge=0, le=1440)] = setting(
        30, "The web page suggests a break after this much work. 0: never."
    )


@dataclass(frozen=True)
class SplitSettings:
    """The section [split]."""

    train: Share = setting(0.8, "Shares for posts that have no split yet. They add up to 1.")
    validation: Share = 0.1
    test: Share = 0.1
    seed: int = 0
    by_thread: bool = setting(True, "Keep each video or thread in one split, if there are enough.")
    by_author: bool = setting(False, "Keep all posts by one author in one split.")
    test_on_model_drawn: bool = setting(False, "Let posts that a detector chose into test.")
    conflicts: Literal["hold-out", "majority"] = setting(
        "hold-out", 'One text under two labels: "hold-out" leaves it out, "majority" counts copies.'
    )
    together: tuple[str, ...] = setting(
        (), 'Keep posts that share one of these in one split, such as "month" or a column.'
    )

    def __post_init__(self) -> None:
        shares = (self.train, self.validation, self.test)
        if min(shares) <= 0 or not math.isclose(sum(shares), 1):
            raise ValueError("train, validation and test must be above 0 and add up to 1")


@dataclass(frozen=True)
class DatasetSettings:
    """The section [dataset]."""

    title: str = setting("", "For the cards of releases. What is empty is left out.")
    authors: tuple[Annotated[str, Meta(pattern=r"\S")], ...] = setting(
        (), 'For CITATION.cff: each a whole name, or "Family name, given names".'
    )
    languages: tuple[str, ...] = setting(("ms",), "ISO 639-1 codes.")
    licence: str = setting("", 'A Hugging Face licence id, such as "cc-by-nc-4.0".')
    citation: str = ""


@dataclass(frozen=True)
class Settings:
    """The whole of saring.toml."""

    labels: tuple[str, ...] = setting(("non-hate", "hate"), "What a post can be labelled.")
    keywords: tuple[str, ...] = setting(KEYWORDS, "Words to collect by, and to report by.")
    filters: FilterSettings = field(default_factory=FilterSettings)
    x: XSettings = field(default_factory=XSettings)
    annotation: AnnotationSettings = field(default_factory=AnnotationSettings)
    split: SplitSettings = field(default_factory=SplitSettings)
    dataset: DatasetSettings = field(default_factory=DatasetSettings)
    questions: tuple[Question, ...] = ()
    formats: tuple[Format, ...] = ()

    def __post_init__(self) -> None:
        check_labels(self.labels)
        check_questions(self.labels, self.questions)

    @property
    def all_questions(self) -> dict[str, Question]:
        """By name, with the label first."""
        label = Question(LABEL_QUESTION, options=self.labels)
        return {question.name: question for question in (label, *self.questions)}


def read_settings(path: Path) -> Settings:
    return build(Settings, read_toml(path), path.name)


def settings_text(settings: Settings) -> str:
    """`settings` as commented TOML."""
    import tomlkit  # Most commands only read settings, and need not wait for it.

    return tomlkit.dumps(_commented(settings))


def _commented(section: Any) -> Mapping[str, Any]:
    import tomlkit

    table = tomlkit.table()
    for entry in dataclasses.fields(section):
        value = getattr(section, entry.name)
        if entry.name in ("questions", "formats"):
            # `questions = []` would keep a user from adding a [[questions]] table.
            table.update({entry.name: [question.values() for question in value]} if value else {})
            continue
        if comment := entry.metadata.get("comment"):
            table.add(tomlkit.comment(comment))
        table.add(entry.name, _commented(value) if dataclasses.is_dataclass(value) else value)
    return table
