"""The contract of a kind of question: read an answer, measure agreement, decide, and release.

An answer is stored as one string, which is the same for any two answers that mean the same.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Protocol

from ...core import InputError
from ...core.labels import SKIP, fold
from ...core.questions import NONE, Question
from ..stats import Figure, Vote, votes_by_item

Texts = Mapping[str, str]
_NONES = (NONE, "tiada", "none of these", "-", "[]")


class Unreadable(InputError):
    """An answer that cannot be read. Its message says why, as the middle of a sentence."""


class Measured(Protocol):
    """Inter-annotator agreement on a question of any kind."""

    @property
    def items(self) -> int: ...

    def figures(self) -> list[Figure]:
        """For a report or a card, the main one first."""
        ...


class QuestionKind(ABC):
    """A question of this kind.

    `former` has, for each of its relabellings, today's names for the options that it found.
    """

    # How many cells of a workbook's row it gets, and what to do in them.
    cells: ClassVar[int] = 1
    how: ClassVar[str]
    # Whether an answer is exactly one option, may be several, or is parts of the text instead.
    single: ClassVar[bool] = False
    several: ClassVar[bool] = False
    marks_text: ClassVar[bool] = False
    # The answer "none of these", if it has one, and how a release's vote counts name that.
    nothing: ClassVar[str] = ""
    no_part: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, question: Question, former: Sequence[Mapping[str, str]] = ()) -> None:
        self.question, self.name, self.former = question, question.name, former
        self.check()

    @abstractmethod
    def check(self) -> None:
        """Refuse a question that this kind cannot ask."""

    @property
    def choices(self) -> Sequence[str]:
        """What an annotator picks from."""
        return self.question.options

    @classmethod
    def options_in(cls, cells: Iterable[str]) -> list[str]:
        """The names that these cells use, for a file that comes with no list of options."""
        return []

    @property
    def columns(self) -> list[str]:
        """The headers of its cells."""
        return [self.name, *(f"{self.name} {number}" for number in range(2, self.cells + 1))]

    def columns_in(self, columns: Iterable[str]) -> list[str]:
        ours = {*map(fold, self.columns)}
        return [column for column in columns if fold(column) in ours]

    @abstractmethod
    def read(self, typed: Sequence[str], text: str, shown: str) -> str:
        """The answer in these filled cells, or `Unreadable`.

        `shown` is the post's `text` as the person had it, or empty if that is not known.
        """

    def written(self, answer: str, text: str) -> str:
        """As a person would type it, with nothing of `text` unmasked."""
        return answer

    def chosen(self, answer: str) -> Sequence[str]:
        """The options in it."""
        return ()

    @staticmethod
    def renamed(answer: str, names: Mapping[str, str]) -> str:
        return answer

    def today(self, answer: str, relabellings: int | None = None) -> str:
        """A stored answer by today's names. It was given after so many `relabellings`."""
        if not self.former or answer in ("", SKIP):
            return answer
        if relabellings is not None and relabellings < len(self.former):
            answer = self.renamed(answer, self.former[relabellings])
        # An answer that was on its way during a relabelling can still have an old name.
        return self.renamed(answer, self._retired)

    @cached_property
    def _retired(self) -> dict[str, str]:
        names = {old: new for renamed in self.former for old, new in renamed.items()}
        return {old: new for old, new in names.items() if old not in self.question.options}

    @property
    def was_merged(self) -> bool:
        return any(len({*renamed.values()}) < len(renamed) for renamed in self.former)

    def similarity(self, first: str, second: str) -> float:
        """From 0 to 1, for scoring an answer against gold."""
        return float(first == second)

    @staticmethod
    @abstractmethod
    def decide(votes: Sequence[str], wanted: int) -> str | None:
        """What more than half of the votes, and of the `wanted` number of them, come to."""

    @abstractmethod
    def measure(self, votes: Iterable[Vote], texts: Texts) -> Measured:
        """Agreement among (item, annotator, answer) votes."""

    def as_shown(self, votes: Iterable[Vote], texts: Texts) -> tuple[list[Vote], Texts]:
        """A project's votes and original texts, as annotators saw them and a release has them."""
        return [*votes], texts

    @abstractmethod
    def features(self) -> tuple[Any, Any]:
        """The `datasets` types of its release column, and of the column of its vote counts."""

    @abstractmethod
    def released(self, answer: str, text: str, *, masked: bool) -> Any:
        """Its value in the release column, beside `text`."""

    def counts(self, votes: Sequence[str], text: str, *, masked: bool) -> list[dict[str, Any]]:
        """The votes for each part of an answer, and last those for "none of these"."""
        counts = self.part_counts(votes, text, masked=masked)
        if self.nothing in votes:
            counts.append({**self.no_part, "votes": votes.count(self.nothing)})
        return counts

    def votes_for_nothing(self, counts: Iterable[Mapping[str, Any]]) -> int:
        nones = (part for part in counts if self.nothing and self.no_part.items() <= part.items())
        return sum(part["votes"] for part in nones)

    def part_counts(self, votes: Sequence[str], text: str, *, masked: bool) -> list[dict[str, Any]]:
        chosen = [option for vote in votes for option in self.chosen(vote)]
        used = (option for option in self.question.options if option in chosen)
        return [{"option": option, "votes": chosen.count(option)} for option in used]

    def named(self, released: Any) -> Any:
        """A value of its release column, for a table or a diff."""
        return released


def says_none(typed: str) -> bool:
    return fold(typed) in _NONES


def by_item(votes: Iterable[Vote]) -> dict[str, list[str]]:
    """Each person's first answer, on the items that have two or more."""
    given = votes_by_item(votes)
    return {item: [*answers.values()] for item, answers in given.items() if len(answers) > 1}


def with_majority(counts: Mapping[Any, int], votes: int, wanted: int) -> list[Any] | None:
    """The parts of an answer that most have chosen.

    None if too few voted, or if nothing has a majority and only a tie stands in its way: that is
    not "none of these".
    """
    half = max(votes, wanted) / 2
    most = [part for part, count in counts.items() if count > half]
    against = votes - max(counts.values(), default=0)
    return most if most or against > half else None


def jaccard(first: set[Any], second: set[Any]) -> float:
    return len(first & second) / len(first | second) if first or second else 1
