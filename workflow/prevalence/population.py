"""The shares of a sample's population and of its groups, and the differences between groups."""

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np

from ...core import InputError, Tabular
from ...core.intervals import Estimate
from ...core.questions import LABEL_QUESTION
from .answers import FinalChoices
from .prediction_powered import Scored, labels_to_halve
from .proportions import Bounded, Design, proportion, ratio
from .randomness import not_random
from .samples import Sample
from .scores import ScoredPosts

log = logging.getLogger("saring")

_MOST_UNANSWERED = 0.25
_UNSAMPLED = Estimate(reason="none of its posts is in the sample")


@dataclass(frozen=True)
class OptionShares:
    """How common each answer to a further question is, such as each target of hate.

    It is asked when `condition` holds: of `asked` labelled posts, of which some are `unanswered`.
    `of_all` has the share of all posts that meet the condition and have the option, and `of_asked`
    the share of those that meet it. A multi's shares may add up to more than 1.
    """

    condition: str
    asked: int
    unanswered: int
    of_all: dict[str, Estimate]
    of_asked: dict[str, Estimate]


@dataclass(frozen=True)
class Shares(Tabular):
    """Each label's share of some posts, with a 95% interval, and the same for further `questions`.

    Of the `posts`, `sample` were drawn at random, and `counted` were labelled before that. The
    intervals allow any label for the `undecided` among those. `plain_count` is the share that the
    detector gave the label. `more_labels` would halve the interval, if there are so many posts.
    """

    main_table = "shares"

    posts: int
    sample: int
    counted: int
    undecided: int
    shares: dict[str, Estimate]
    labels_alone: dict[str, Estimate]
    plain_count: dict[str, float | None]
    more_labels: dict[str, int | None]
    questions: dict[str, OptionShares]


@dataclass(frozen=True)
class GroupShares(Shares):
    """A group's shares, and each label's `difference`: its share here less that in `against`."""

    against: str | None
    difference: dict[str, Estimate]


@dataclass(frozen=True)
class _Outcomes:
    """`FinalChoices` as arrays over the posts. Each holds 1, 0, or NaN for not known."""

    condition: str
    applies: np.ndarray
    answered: np.ndarray
    has: dict[str, np.ndarray]
    scores: np.ndarray


class Population:
    """The posts that a sample describes, as arrays in the order of `posts`.

    Without a detector every score is 0, which leaves the labels alone.
    """

    def __init__(self, sample: Sample, scored: ScoredPosts | None) -> None:
        self.posts = posts = [*sample.drawn, *sample.counted, *sample.rest]
        self._drawn, self._labelled = len(sample.drawn), len(posts) - len(sample.rest)
        labels = sample.choices[LABEL_QUESTION].question.options
        self._scores = {
            label: scored.of(label, labels, posts) if scored else np.zeros(len(posts))
            for label in labels
        }
        self._flags = {
            label: np.array([scored.given[post] == name for post in posts])
            for label in labels
            if scored and (name := scored.detector_label(label))
        }
        self._further = {name: self._answers(choices) for name, choices in sample.choices.items()}
        self._label = self._further.pop(LABEL_QUESTION)

    def check_random(self, *, drawn_elsewhere: bool) -> None:
        if self._labelled == len(self.posts):
            log.warning("Every scored post has a label, so the detector adds nothing.")
            return
        drawn, rest = slice(self._drawn), slice(self._labelled, None)
        scores = [(scores[drawn], scores[rest]) for scores in self._scores.values()]
        counts = [int(np.nansum(has[drawn])) for has in self._label.has.values()]
        given = {label: float(flags[rest].mean()) for label, flags in self._flags.items()}
        flagged = [*map(given.get, self._scores)]
        if fault := not_random(scores, counts if drawn_elsewhere else (), flagged):
            raise InputError(fault)

    def shares(self, places: Sequence[int] | None = None) -> Shares:
        at = np.arange(len(self.posts)) if places is None else np.array(places)
        design, shares, alone, more = self._design(at), {}, {}, {}
        for label, has in self._label.has.items():
            scores, decided = self._scores[label], design.drawn[~np.isnan(has[design.drawn])]
            shares[label] = _shown(self._share(design, label, scores))
            alone[label] = _shown(self._share(design, label, None))
            more[label] = (
                labels_to_halve(has[decided], scores[decided], Scored.of(scores[design.rest]))
                if len(decided) and shares[label].value is not None
                else None
            )
        flagged = {label: float(flags[at].mean()) for label, flags in self._flags.items()}
        return Shares(
            posts=len(at),
            sample=len(design.drawn),
            counted=len(design.counted),
            undecided=int((~self._label.answered[design.labelled]).sum()),
            shares=shares,
            labels_alone=alone,
            plain_count=dict.fromkeys(shares) | flagged,
            more_labels=more,
            questions={
                name: _options(design, given, self._label.answered)
                for name, given in self._further.items()
            },
        )

    def group(self, groups: Mapping[str, Sequence[int]], name: str, against: str) -> GroupShares:
        shares = vars(self.shares(groups[name]))
        if name == against:
            return GroupShares(**shares, against=None, difference={})
        designs = [self._design(np.array(groups[group])) for group in (name, against)]
        difference = {}
        for label, scores in self._scores.items():
            first, second = (self._share(design, label, scores) for design in designs)
            if isinstance(first, Bounded) and isinstance(second, Bounded):
                difference[label] = first.minus(second)
            else:
                difference[label] = Estimate(reason="one of the two groups has no share")
        return GroupShares(**shares, against=against, difference=difference)

    def _design(self, at: np.ndarray) -> Design:
        labelled = at < self._labelled
        return Design(at[at < self._drawn], at[labelled & (at >= self._drawn)], at[~labelled])

    def _share(self, design: Design, label: str, scores: np.ndarray | None) -> Bounded | Estimate:
        has, answered = self._label.has[label], self._label.answered
        if design.total(answered & np.isnan(has)) > _MOST_UNANSWERED * design.total(answered):
            return Estimate(reason="it was added after the sample was labelled")
        return proportion(design, has, scores) or _UNSAMPLED

    def _answers(self, choices: FinalChoices) -> _Outcomes:
        def among(posts: Set[str]) -> np.ndarray:
            return np.array([post in posts for post in self.posts[: self._labelled]], dtype=bool)

        def known(yes: np.ndarray, no: np.ndarray) -> np.ndarray:
            return np.select([yes, no], [1.0, 0.0], np.nan)

        answered, ruled_out = among(choices.answered), among(choices.ruled_out)
        has = {}
        for option, posts in choices.given.items():
            offered = ~among(choices.not_offered.get(option, set()))
            has[option] = known(among(posts), ruled_out | (answered & offered))
        # A detector of hate tells which posts can have a target, though not which target.
        leading = choices.question.when.get(LABEL_QUESTION, ())
        scores = sum((self._scores[label] for label in leading), np.zeros(len(self.posts)))
        applies = known(among(choices.applies), ruled_out)
        return _Outcomes(choices.question.condition, applies, answered, has, scores)


def _shown(share: Bounded | Estimate) -> Estimate:
    return share.estimate if isinstance(share, Bounded) else share


def _options(design: Design, answers: _Outcomes, labelled: np.ndarray) -> OptionShares:
    asked, of_all, of_asked = answers.applies == 1, {}, {}
    for option, has in answers.has.items():
        lacking = labelled & np.isnan(has)
        if design.total(lacking) > _MOST_UNANSWERED * design.total(asked | lacking):
            late = lacking[design.labelled] & answers.answered[design.labelled]
            of_all[option] = of_asked[option] = Estimate(
                reason="it was added after the sample was labelled"
                if late.any()
                else "over a quarter of the posts lack an answer: see `saring status`"
            )
            continue
        within = ratio(design, has, answers.applies)
        # To drop the unanswered posts would drop only hateful ones, so they get the usual answer.
        likely = np.where(lacking & asked, within.value or 0, has)
        share = proportion(design, has, answers.scores, likely)
        of_all[option], of_asked[option] = (share.estimate, within) if share else [_UNSAMPLED] * 2
    unanswered = asked & ~answers.answered
    posts, missing = (int(part[design.labelled].sum()) for part in (asked, unanswered))
    return OptionShares(answers.condition, posts, missing, of_all, of_asked)
