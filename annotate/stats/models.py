"""A model's answers, and how they compare with people's votes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from ...core import Tabular
from .aggregation import majority
from .cohen import Pair, pairs
from .vote_matrix import Vote, VoteMatrix

Similarity = Callable[[str, str], float]
OUTSIDE = "outside the options"


class ModelAnswer(NamedTuple):
    """A model's answer in its question's stored form, or the `failure` that makes it no vote.

    `served` is the model that a server says it used.
    """

    label: str = ""
    failure: str | None = None
    served: str | None = None


ModelAnswers = Mapping[str, ModelAnswer]  # by item


@dataclass(frozen=True)
class ModelAgreement(Tabular):
    """A model's agreement with people, over the `items` on which both voted.

    `no_vote` counts the rest by cause. `same` is its mean similarity to a person's vote, and
    `same_among_people` is theirs to each other.
    Only a choice has kappas: with people's majority, and in `pairs` with each person.
    """

    items: int
    no_vote: dict[str, int]
    same: float | None
    same_among_people: float | None
    cohen_kappa: float | None
    against_all: list[str]
    pairs: list[Pair]


def votes_by_item(votes: Iterable[Vote]) -> dict[str, dict[str, str]]:
    """Each person's first."""
    given: dict[str, dict[str, str]] = {}
    for item, annotator, label in votes:
        given.setdefault(item, {}).setdefault(annotator, label)
    return given


def failures_in(answers: Iterable[ModelAnswer]) -> dict[str, int]:
    return dict(Counter(answer.failure for answer in answers if answer.failure).most_common())


def beside_people(
    name: str, answers: ModelAnswers, votes: Iterable[Vote], similarity: Similarity, *, single: bool
) -> ModelAgreement:
    given = {item: cast for item, cast in votes_by_item(votes).items() if item in answers}
    predicted = {item: answers[item].label for item in given if answers[item].label}
    near = {
        item: [similarity(predicted[item], vote) for vote in given[item].values()]
        for item in predicted
    }
    among = [
        fmean(similarity(*pair) for pair in combinations(given[item].values(), 2))
        for item in predicted
        if len(given[item]) > 1
    ]

    def pairs_with(others: Iterable[Vote]) -> list[Pair]:
        both = [*others, *((item, name, label) for item, label in predicted.items())]
        every_pair = pairs(VoteMatrix.of(both)) if single and predicted else []
        return [pair for pair in every_pair if name in (pair.first, pair.second)]

    decided = ((item, majority(given[item].values())) for item in predicted)
    with_majority = pairs_with((item, "", label) for item, label in decided if label)
    return ModelAgreement(
        items=len(predicted),
        no_vote=failures_in(answers[item] for item in given),
        same=fmean(map(fmean, near.values())) if near else None,
        same_among_people=fmean(among) if among else None,
        cohen_kappa=with_majority[0].cohen_kappa if with_majority else None,
        against_all=[item for item, scores in near.items() if max(scores) < 1],
        pairs=pairs_with((item, *vote) for item in predicted for vote in given[item].items()),
    )
