"""One of the options. The project's label is such a question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...core import InputError
from ...core.errors import some
from ...core.labels import LabelReader
from ..stats import Agreement, Vote, VoteMatrix, majority, measure_agreement, ordinal_alpha
from .base import QuestionKind, Texts, Unreadable


class Choice(QuestionKind):
    """A question whose answer is one of its options."""

    single = True
    how = "Pilih satu. / Choose one."
    decide = staticmethod(majority)

    def check(self) -> None:
        if len(self.question.options) < 2:
            raise InputError(f"The choice {self.name} needs two options or more: name them.")

    @cached_property
    def reader(self) -> LabelReader:
        return LabelReader(self.question.options, answers=True, former=self.former)

    def read(self, typed: Sequence[str], text: str, shown: str) -> str:
        if len(typed) > 1:
            raise Unreadable(f"it takes one answer, and has {some(typed)}")
        if (option := self.reader.read(typed[0])) is None:
            raise Unreadable(f"{typed[0][:40]!r} is none of {some(self.choices, 12)}, skip")
        return option

    def chosen(self, answer: str) -> Sequence[str]:
        return (answer,)

    @staticmethod
    def renamed(answer: str, names: Mapping[str, str]) -> str:
        return names.get(answer, answer)

    def measure(self, votes: Iterable[Vote], texts: Texts) -> Agreement:
        votes, options = list(votes), self.question.options
        measured = measure_agreement(votes, options)
        if not self.question.ordered:
            return measured
        if strange := [*measured.by_label][len(options) :]:
            raise InputError(f"The order of {self.name} lacks {some(strange)}: give that a place.")
        return replace(
            measured, ordinal_alpha=ordinal_alpha(VoteMatrix.of(votes, options).counts())
        )

    def features(self) -> tuple[Any, Any]:
        from datasets import ClassLabel, List, Value

        counts = List({"option": Value("string"), "votes": Value("int32")})
        return ClassLabel(names=list(self.question.options)), counts

    def released(self, answer: str, text: str, *, masked: bool) -> int:
        return self.question.options.index(answer)

    def named(self, released: int) -> str:
        return self.question.options[released]
