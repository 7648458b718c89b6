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
EMPTY, OUTSIDE = "empty", "outside the options"
SEEN = "may have learned from it"  # Such a post is no test of a detector.
_UNDECIDED = "no majority"


class ModelAnswer(NamedTuple):
    """A model's answer in its question's stored form, or the `failure` that makes it no vote.

    `served` is the model that a server says it used.
    """

    label: str = ""
    failure: str | None = None
    served: str | None = None


ModelAnswers = Mapping[str, ModelAnswer]  # by item


@dataclass(frozen=True)
class Unanswered:
    """How many of the `items` with one label by the people's majority got `no_vote`."""

    no_vote: int
    items: int


@dataclass(frozen=True)
class ModelAgreement(Tabular):
    """A model's agreement with people, over the `items` that it was asked and they voted on.

    Where it gave `no_vote`, it agrees with nobody. `same` is its mean similarity to a person's
    vote, and `same_among_people` is theirs to each other.
    Only a choice has kappas: with people's majority, and in `pairs` with each person.
    """

    items: int
    no_vote: dict[str, int]
    no_vote_by_label: dict[str, Unanswered]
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


def predictions(answers: ModelAnswers, items: Iterable[str]) -> dict[str, str]:
    """The answers by which a model is judged on `items`. One that is no vote is ""."""
    return {item: answers[item].label for item in items if answers[item].failure != SEEN}


def unanswered_by_label(
    predicted: Mapping[str, str], given: Mapping[str, Mapping[str, str]]
) -> dict[str, Unanswered]:
    labels = {item: majority(given[item].values()) or _UNDECIDED for item in predicted}
    items = Counter(labels.values())
    failed = Counter(labels[item] for item, answer in predicted.items() if not answer)
    return {label: Unanswered(count, items[label]) for label, count in failed.most_common()}


def beside_people(
    name: str, answers: ModelAnswers, votes: Iterable[Vote], similarity: Similarity, *, single: bool
) -> ModelAgreement:
    given = {item: cast for item, cast in votes_by_item(votes).items() if item in answers}
    predicted = predictions(answers, given)
    near = {
        item: [similarity(answer, vote) if answer else 0 for vote in given[item].values()]
        for item, answer in predicted.items()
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
        no_vote_by_label=unanswered_by_label(predicted, given) if single else {},
        same=fmean(map(fmean, near.values())) if near else None,
        same_among_people=fmean(among) if among else None,
        cohen_kappa=with_majority[0].cohen_kappa if with_majority else None,
        against_all=[item for item, scores in near.items() if predicted[item] and max(scores) < 1],
        pairs=pairs_with((item, *vote) for item in predicted for vote in given[item].items()),
    )
