"""Pilots: rounds that are there to improve the guideline.

A pilot records no decision. Its posts have been discussed, so no later vote on them is independent:
they get a label only as gold, which no release puts in its test split.
"""

from dataclasses import dataclass

from ...core import InputError, Project, Tabular
from ...core.errors import some
from ...core.store import Database
from .. import store
from ..decisions import count_votes, explanation_of, gold_answers
from ..questions import kinds_of
from ..store import PILOT, Round
from ..votes import by_post, read_tasks
from .closing import close_round
from .report import REPORT, write_report

_SETTLED = ("unanimous", "expert")


@dataclass(frozen=True)
class Piloted(Tabular):
    """A round's new `kind`, and how many `decisions` of an earlier closing were taken back."""

    round: str
    kind: str
    posts: int
    decisions: int


@dataclass(frozen=True)
class Adopted(Tabular):
    """How many of a pilot's posts were `added` to gold, and why the others were not.

    They were `known` as gold, are `unsettled`, or are labelled `elsewhere`.
    """

    round: str
    added: int
    known: int
    unsettled: int
    elsewhere: int


def make_pilot(project: Project, name: str, *, undo: bool = False) -> Piloted:
    """Turn an open main round into a pilot or, with `undo`, a pilot into a main round."""
    kind, decisions = "main" if undo else PILOT, {}
    with project.alone():
        with project.write() as db:
            round_ = store.get_round(db, name)
            if round_.kind != kind:
                _check_convertible(db, round_)
                if decisions := store.decisions_of(db, round_):
                    store.add_decisions(db, round_, [(*key, None, None, "") for key in decisions])
                store.update_round(db, round_, kind=kind)
            posts = store.count_posts(db, round_)
        if (round_.folder(project) / REPORT).exists():
            write_report(project, name)
    return Piloted(round_.name, kind, posts, len(decisions))


def _check_convertible(db: Database, round_: Round) -> None:
    name = round_.name
    if round_.kind not in ("main", PILOT):
        raise InputError(
            f"{name} is a {round_.kind} round, which counts in no headline agreement as it is: "
            "name a main round, or make a pilot with `saring annotate new NAME --pilot`."
        )
    if store.is_released(db, round_):
        raise InputError(
            f"Labels of round {name} are in a release, so it was no pilot. To keep them out of "
            f"later releases, run `saring annotate discard {name}`."
        )
    if round_.closed_at and not round_.is_pilot:
        raise InputError(
            f"Round {name} is closed, and has decided labels. To take those back, run "
            f"`saring annotate reopen {name}`, and then this again."
        )
    others = store.rounds_sharing_posts(db, round_)
    if not round_.is_pilot:
        others = [other for other in others if other.number > round_.number and not other.is_pilot]
    if others:
        raise InputError(
            f"Posts of {name} are also in {some(other.name for other in others)}, and the same "
            "votes cannot be both a trial and independent: discard that, or leave this as it is."
        )


def adopt_gold(project: Project, name: str) -> Adopted:
    """Close a pilot, and make gold of the posts on which all agree or an expert has ruled.

    The notes of those who gave that answer become its explanation. Gold is never overwritten.
    """
    with project.read() as db:
        store.get_pilot(db, name)
    close_round(project, name)
    with project.write() as db:
        round_ = store.get_pilot(db, name)
        kinds, posts = kinds_of(project, db, round_), {*store.items_of(db, round_)}
        tasks = read_tasks(db, round_, kinds)
        count, on_post = count_votes(project, db, round_, tasks=tasks), by_post(tasks)
        first = round_.first_question
        known = posts & gold_answers(db, kinds[first]).keys()
        elsewhere = store.answered_outside_pilots(db, first, posts) - known
        settled = {outcome.post for outcome in count.on(first) if outcome.method in _SETTLED}
        added = settled - known - elsewhere
        for question, kind in kinds.items():
            gold = {
                post: (answer, explanation_of(answer, question, on_post[post]))
                for post, _, _, answer, method, *_ in count.on(question)
                if answer and post in added and method in _SETTLED
            }
            store.add_gold(db, question, len(kind.former), gold)
    unsettled = posts - added - known - elsewhere
    return Adopted(round_.name, len(added), len(known), len(unsettled), len(elsewhere))
