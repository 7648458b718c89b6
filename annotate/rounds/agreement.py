"""Inter-annotator agreement in a project's rounds, and its models beside its people."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from ...core import InputError, Project
from ...core.errors import some, suggest
from ...core.labels import fold
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from .. import store
from ..figures import (
    count_quoted,
    earliest_votes,
    independent_votes,
    marked_texts,
    measure,
    offered_options,
)
from ..questions import Measured, QuestionKind, question_named, relabelled_kind
from ..stats import (
    EPSILON,
    Agreement,
    AltTest,
    ModelAgreement,
    Vote,
    alternative_annotator_test,
    beside_people,
    coefficients_of,
)
from ..store import PILOT, Round, RoundNames
from ..votes import latest_votes, read_tasks
from .assignments import person_named
from .models import answers_by_model, model_named

log = logging.getLogger("saring")


def agreement(
    project: Project,
    round_name: RoundNames = None,
    *,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Agreement:
    """Agreement on the label in one round, in several together, or in all main rounds.

    Only first, independent votes count: no hidden gold, no ruling and no later correction. Where
    someone had a post in several of the rounds, the whole counts their earliest vote on it.
    `annotators` keeps those people's votes alone, and `mapping` merges or renames labels.
    """
    options = {"annotators": annotators, "mapping": mapping}
    return cast(Agreement, agreement_on(project, LABEL_QUESTION, round_name, **options))


def agreement_on(
    project: Project,
    question: str,
    round_name: RoundNames = None,
    *,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Measured:
    """As `agreement`, on any question, among those who were asked it and answered."""
    with project.read() as db:
        kind, rounds = _asked_in(project, db, question, round_name)
        by_round = {round_: independent_votes(db, kind, [round_]) for round_ in rounds}
        texts = marked_texts(db, [kind], rounds)
    if 0 < len(pilots := [round_.name for round_ in rounds if round_.is_pilot]) < len(rounds):
        log.warning(
            "The whole pools a pilot (%s) with other rounds, which no release does. For the figure "
            "to report, name no round.",
            some(pilots),
        )
    votes = earliest_votes(vote for cast_there in by_round.values() for vote in cast_there)
    view = _View(kind, votes, annotators, mapping)
    measured = measure(kind, rounds, view.of(votes), texts, view.options(rounds, votes))
    if not isinstance(measured, Agreement):
        return measured
    parts = {
        round_.name: coefficients_of(view.of(given), view.options([round_], given))
        for round_, given in by_round.items()
    }
    repeated = sum(len(view.of(given)) for given in by_round.values()) - len(view.of(votes))
    return replace(measured, by_round=parts, repeated_votes=repeated)


def pilot_agreement(project: Project, question: str = LABEL_QUESTION) -> dict[str, Measured]:
    """Agreement in each pilot by itself, oldest first."""
    with project.read() as db:
        pilots = store.rounds_asking(db, question, PILOT)
    return {pilot.name: agreement_on(project, question, pilot.name) for pilot in pilots}


def quoted_items(
    project: Project, round_name: RoundNames = None, *, question: str = LABEL_QUESTION
) -> int:
    """How many posts `agreement` leaves out, because their round's guideline quotes them."""
    with project.read() as db:
        kind, rounds = _asked_in(project, db, question, round_name)
        return count_quoted(db, kind.name, rounds)


def current_votes(
    project: Project,
    round_name: RoundNames = None,
    *,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
) -> list[Vote]:
    """The votes on the label in one round, or in all main rounds, with corrections applied.

    `annotators` keeps those people's votes alone, and `mapping` merges or renames labels.
    """
    with project.read() as db:
        kind, rounds = _asked_in(project, db, LABEL_QUESTION, round_name)
        tasks = (task for round_ in rounds for task in read_tasks(db, round_, {kind.name: kind}))
        votes = latest_votes(tasks, kind.name)
    return _View(kind, votes, annotators, mapping).of(votes)


def model_agreement(
    project: Project,
    round_name: RoundNames = None,
    *,
    question: str = LABEL_QUESTION,
    models: Sequence[str] | None = None,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
) -> dict[str, ModelAgreement]:
    """Each of `models` beside the people of one round, or of all main rounds.

    By default they are all that have answered about those posts.
    """
    with project.read() as db:
        kind, rounds = _asked_in(project, db, question, round_name)
        names = [model_named(db, name) for name in models or ()]
        if not (by_model := answers_by_model(db, kind, rounds)):
            return {}
        votes = independent_votes(db, kind, rounds)
    view = _View(kind, votes, annotators, mapping)
    votes, compared = view.of(votes), {}
    posts = {post for post, _, _ in votes}
    for name in names or [name for name in by_model if not posts.isdisjoint(by_model[name])]:
        answers = {
            post: answer._replace(label=answer.label and kind.renamed(answer.label, view.names))
            for post, answer in by_model[name].items()
        }
        compared[name] = beside_people(name, answers, votes, kind.similarity, single=kind.single)
    return compared


def alt_test(
    project: Project,
    model: str,
    round_name: RoundNames = None,
    *,
    question: str = LABEL_QUESTION,
    epsilon: float = EPSILON,
) -> AltTest:
    """Whether `model` may stand in for a person, judged on one round or on all main rounds."""
    with project.read() as db:
        kind, rounds = _asked_in(project, db, question, round_name)
        return tested_on(db, model_named(db, model), kind, rounds, epsilon)


def tested_on(
    db: Database, model: str, kind: QuestionKind, rounds: Sequence[Round], epsilon: float
) -> AltTest:
    answers, votes = answers_by_model(db, kind, rounds)[model], independent_votes(db, kind, rounds)
    return alternative_annotator_test(model, answers, votes, kind.similarity, epsilon)


def _asked_in(
    project: Project, db: Database, question: str, round_name: RoundNames
) -> tuple[QuestionKind, list[Round]]:
    kind = relabelled_kind(db, question_named(project, question))
    return kind, store.chosen_rounds(db, round_name, question)


class _View:
    """A view of votes that keeps those of some `annotators`, under the names of a `mapping`."""

    def __init__(
        self,
        kind: QuestionKind,
        votes: Sequence[Vote],
        annotators: Sequence[str] | None,
        mapping: Mapping[str, str] | None,
    ) -> None:
        voters = sorted({name for _, name, _ in votes})
        named = (
            person_named(name, voters, "has no vote that counts here") for name in annotators or ()
        )
        self._kind, self._people, self.names = kind, {*named} or {*voters}, dict[str, str]()
        known = {fold(option): option for option in kind.question.options}
        for old, new in (mapping or {}).items():
            if fold(old) not in known:
                raise InputError(
                    f"--map {old}={new} names no label: {suggest(old, known.values())}"
                )
            self.names[known[fold(old)]] = known.get(fold(new), new)

    def of(self, votes: Sequence[Vote]) -> list[Vote]:
        return [
            (item, name, self._kind.renamed(answer, self.names))
            for item, name, answer in votes
            if name in self._people
        ]

    def options(self, rounds: Sequence[Round], votes: Sequence[Vote]) -> tuple[str, ...]:
        offered = offered_options(self._kind, rounds, votes)
        return tuple(dict.fromkeys(self.names.get(option, option) for option in offered))
