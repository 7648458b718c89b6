"""Closing a round, which turns its votes into final labels, and taking that back."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project, ProjectError, SaringError, Tabular
from ...core.files import remove
from ...core.store import now
from .. import store
from ..decisions import Count, Outcome, count_votes
from ..platforms import Workbooks
from ..questions import Kinds, kinds_of
from ..stats import Method, check_method
from ..store import PILOT, Round
from ..votes import take_held_changes
from .exchange import Pulled, pull_from, pull_round
from .qualification import write_mistakes
from .report import REPORT, REVIEW_LIST, write_report

log = logging.getLogger("saring")


@dataclass(frozen=True)
class OpenPost:
    """A post whose votes leave a question undecided, and why."""

    id: str
    reason: str
    votes: dict[str, int]
    question: str


@dataclass(frozen=True)
class Closed(Tabular):
    """What a round has decided, after it `pulled` what had come in.

    The counts are of its first question, and `answers` counts the posts decided on each further
    one. `mistakes` has, for a training round, each candidate's sheet of mistakes. A `pilot`
    decides nothing, and its `open` posts are those to discuss.
    """

    round: str
    decided: int
    methods: dict[str, int]
    labels: dict[str, int]
    open: list[OpenPost]
    report: Path
    mistakes: list[Path]
    answers: dict[str, int]
    pulled: Pulled | None
    pilot: bool


def close_round(project: Project, name: str, *, method: Method = "majority") -> Closed:
    """Pull what has come in, and record a final label for each post that has one.

    Run it again as open posts are settled.
    """
    check_method(method)
    with project.alone():
        with project.read() as db:
            round_ = store.get_round(db, name)
            kinds, was_sent = kinds_of(project, db, round_), store.people_sent_to(db, round_)
        if round_.kind in ("training", PILOT) and method != "majority":
            raise InputError(
                f"A {round_.kind} round decides no labels: leave out --method {method}."
            )
        pulled = _pull_what_can_be_had(project, round_) if was_sent else None
        with project.write() as db:
            round_ = store.get_round(db, name)
            if not store.has_answers(db, round_):
                cure = "close it when some have come in" if was_sent else "see `saring status`"
                raise ProjectError(f"Round {name} has no votes yet: {cure}.")
            count = count_votes(project, db, round_, weigh=kinds if method == "dawid-skene" else ())
            count.record(db, round_)
            store.update_round(db, round_, closed_at=round_.closed_at or now())
            texts = store.texts_in(db, round_, {outcome.post for outcome in count.open})
        mistakes = write_mistakes(project, round_) if round_.kind == "training" else []
        report = write_report(project, name)
    first, *further = kinds
    if round_.is_pilot:
        count = Count({}, count.open)
    answers = (outcome.answer for outcome in count.on(first) if outcome.answer)
    return Closed(
        round_.name,
        decided=count.methods(first).total(),
        methods=dict(count.methods(first)),
        labels=dict(Counter(label for answer in answers for label in kinds[first].chosen(answer))),
        open=[_open_post(outcome, kinds, texts) for outcome in count.open],
        report=report,
        mistakes=mistakes,
        answers={question: count.methods(question).total() for question in further},
        pulled=pulled,
        pilot=round_.is_pilot,
    )


def _pull_what_can_be_had(project: Project, round_: Round) -> Pulled | None:
    """A stopped server or a stray file must not keep a round from closing."""
    faults = []
    for pull in (
        lambda: pull_round(project, round_.name),
        lambda: pull_from(project, round_.name, [Workbooks(project, round_)]),
    ):
        try:
            return pull()
        except SaringError as error:
            if str(error) not in faults:
                log.warning("%s The round is closed without those answers.", error)
            faults.append(str(error))
    return None


def _open_post(outcome: Outcome, kinds: Kinds, texts: Mapping[str, str]) -> OpenPost:
    typed = Counter[str]()
    for answer, votes in outcome.votes.items():
        typed[kinds[outcome.question].written(answer, texts[outcome.post])] += votes
    return OpenPost(outcome.post, outcome.reason or "", dict(typed), outcome.question)


def reopen_round(project: Project, name: str) -> int:
    """Take corrections again. The next `close` or release decides the corrected posts afresh.

    Changes from the web page that were held back now count. Returns how many those are.
    """
    with project.write() as db:
        round_ = store.get_round(db, name)
        if round_.kind == "training":
            raise InputError(
                f"The candidates have seen the answers to {name}, so it cannot take corrections: "
                "start another phase with `saring annotate qualify new`."
            )
        store.update_round(db, round_, closed_at=None)
        return take_held_changes(db, round_, kinds_of(project, db, round_))


def discard_round(project: Project, name: str) -> None:
    """Set a mistaken round aside. Its votes stay on record, but no longer count for anything."""
    with project.alone(), project.write() as db:
        round_ = store.get_round(db, name, for_models=True)
        store.add_decisions(
            db, round_, [(*key, None, None, "") for key in store.decisions_of(db, round_)]
        )
        store.update_round(db, round_, discarded_at=now())
    remove(*(round_.folder(project) / file for file in (REPORT, REVIEW_LIST)))
