"""A model's answers, and how they compare with people's votes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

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
class ModelAgreement:
    """Over the `items` on which the model and a person voted. `no_vote` counts the rest by cause.

    `same` is its mean similarity to a person's vote, and `same_among_people` is theirs to each
    other. Only a choice has kappas: with people's majority, and in `pairs` with each person.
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
    return dict(Counter(one.failure for one in answers if one.failure).most_common())


def beside_people(
    name: str, answers: ModelAnswers, votes: Iterable[Vote], similarity: Similarity, *, single: bool
) -> ModelAgreement:
    given = {item: own for item, own in votes_by_item(votes).items() if item in answers}
    said = {item: answers[item].label for item in given if answers[item].label}
    near = {item: [similarity(said[item], x) for x in given[item].values()] for item in said}
    among = [
        fmean(similarity(*pair) for pair in combinations(given[item].values(), 2))
        for item in said
        if len(given[item]) > 1
    ]

    def pairs_with(others: Iterable[Vote]) -> list[Pair]:
        both = [*others, *((item, name, label) for item, label in said.items())]
        found = pairs(VoteMatrix.of(both)) if single and said else []
        return [one for one in found if name in (one.first, one.second)]

    decided = ((item, majority(given[item].values())) for item in said)
    with_majority = pairs_with((item, "", label) for item, label in decided if label)
    return ModelAgreement(
        items=len(said),
        no_vote=failures_in(answers[item] for item in given),
        same=fmean(map(fmean, near.values())) if near else None,
        same_among_people=fmean(among) if among else None,
        cohen_kappa=with_majority[0].cohen_kappa if with_majority else None,
        against_all=[item for item, scores in near.items() if max(scores) < 1],
        pairs=pairs_with((item, *vote) for item in said for vote in given[item].items()),
    )
