"""Any of the options. It is stored as their names, sorted and joined by ";", or as "none"."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...core import InputError
from ...core.errors import some
from ...core.labels import LabelReader
from ...core.questions import NONE, parts_of
from ..stats import Coefficients, Estimate, Figure, FigureTable, Vote, coefficients, jaccard_alpha
from .base import QuestionKind, Texts, Unreadable, by_item, jaccard, says_none, with_majority


@dataclass(frozen=True)
class MultiAgreement(FigureTable):
    """Agreement on a multi: alpha with Jaccard's distance, and each option against its absence."""

    items: int
    votes: int
    krippendorff_alpha: Estimate
    options: dict[str, Coefficients]

    def figures(self) -> list[Figure]:
        kappas = (
            Figure(f"Fleiss' kappa of {name}", option.items, option.fleiss_kappa)
            for name, option in self.options.items()
        )
        return [
            Figure("Krippendorff's alpha (Jaccard)", self.items, self.krippendorff_alpha),
            *kappas,
        ]


class Multi(QuestionKind):
    """A question whose answer is any number of its options."""

    cells = 3
    several = True
    nothing = NONE
    no_part: ClassVar = {"option": NONE}
    how = (
        "Satu bagi setiap lajur, atau pisahkan dengan ; dan pilih none jika tiada. / "
        "One in each column, or separate them with ; and choose none if none applies."
    )

    def check(self) -> None:
        options = self.question.options
        if (
            not options
            or self.question.ordered
            or any(says_none(name) or ";" in name for name in options)
        ):
            raise InputError(
                f"The multi {self.name} needs options, in no order, with no ';' in them and none "
                f"that means {NONE!r}, which is always offered: mend them."
            )

    @property
    def choices(self) -> Sequence[str]:
        return *self.question.options, NONE

    @classmethod
    def options_in(cls, cells: Iterable[str]) -> list[str]:
        return [name for cell in cells for name in parts_of(cell) if not says_none(name)]

    @cached_property
    def reader(self) -> LabelReader:
        return LabelReader(self.question.options, former=self.former)

    def read(self, typed: Sequence[str], text: str, shown: str) -> str:
        names = [name for cell in typed for name in parts_of(cell, self.reader)]
        if all(map(says_none, names)):
            return NONE
        if any(map(says_none, names)):
            raise Unreadable(f"{NONE} contradicts the other options chosen")
        if strange := [name for name in names if self.reader.read(name) is None]:
            raise Unreadable(f"{strange[0][:40]!r} is none of {some(self.choices, 12)}")
        return stored(self.reader.read(name) or "" for name in names)

    def written(self, answer: str, text: str) -> str:
        return answer.replace(";", "; ")

    def chosen(self, answer: str) -> Sequence[str]:
        return _options(answer)

    @staticmethod
    def renamed(answer: str, names: Mapping[str, str]) -> str:
        return stored(names.get(option, option) for option in _options(answer))

    def similarity(self, first: str, second: str) -> float:
        return jaccard({*_options(first)}, {*_options(second)})

    @staticmethod
    def decide(votes: Sequence[str], wanted: int) -> str | None:
        counts = Counter(option for vote in votes for option in _options(vote))
        most = with_majority(counts, len(votes), wanted)
        return None if most is None else stored(most)

    def measure(self, votes: Iterable[Vote], texts: Texts) -> MultiAgreement:
        items = [[frozenset(_options(vote)) for vote in given] for given in by_item(votes).values()]
        used = sorted({option for given in items for vote in given for option in vote})
        totals, options = np.array([*map(len, items)], dtype=int), {}
        for option in dict.fromkeys([*self.question.options, *used]):
            chosen = np.array([sum(option in vote for vote in given) for given in items], dtype=int)
            options[option] = coefficients(np.column_stack([chosen, totals - chosen]))
        return MultiAgreement(len(items), int(totals.sum()), jaccard_alpha(items), options)

    def features(self) -> tuple[Any, Any]:
        from datasets import List, Value

        return List(Value("string")), List({"option": Value("string"), "votes": Value("int32")})

    def released(self, answer: str, text: str, *, masked: bool) -> list[str]:
        return sorted(_options(answer), key=self.question.options.index)

    def named(self, released: list[str]) -> str:
        return ";".join(released) or NONE


def stored(options: Iterable[str]) -> str:
    return ";".join(sorted(set(options))) or NONE


def _options(answer: str) -> list[str]:
    return [] if answer == NONE else answer.split(";")
