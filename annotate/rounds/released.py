"""The votes behind a release's agreement: read out of one project, and taken into another."""

from collections.abc import Mapping, Sequence

from ...core import Project
from ...core.questions import Question
from ...core.store import Database, now
from .. import store
from ..figures import independent_votes
from ..questions import kinds_of, question_named, relabelled_kind
from ..stats import Vote
from ..store import IMPORTED, Round
from ..votes import VoteWriter, read_tasks
from .creation import add_round


def first_votes_by_round(db: Database, question: Question) -> dict[str, list[Vote]]:
    """The votes that count for agreement in each main round, oldest first."""
    kind, rounds = relabelled_kind(db, question), store.chosen_rounds(db, None, question.name)
    return {round_.name: independent_votes(db, kind, [round_]) for round_ in rounds}


def import_for_agreement(
    project: Project, db: Database, name: str, votes: Mapping[str, Sequence[Vote]]
) -> None:
    """Record votes, by question and as they are stored, in a closed round that decides nothing.

    Those that the round has already stay as they are.
    """
    asked = [question for question in project.settings.all_questions if question in votes]
    round_ = store.find_round(db, name) or _new_round(project, db, name, asked)
    pairs = dict.fromkeys(vote[:2] for question in asked for vote in votes[question])
    people = {name: store.enrol(db, name) for name in dict.fromkeys(name for _, name in pairs)}
    store.add_tasks(db, round_, ((post, people[name], "vote") for post, name in pairs))
    kinds = kinds_of(project, db, round_)
    tasks = {(task.post, task.annotator): task for task in read_tasks(db, round_, kinds)}
    with VoteWriter(db, kinds, name, guideline=None) as writer:
        for question in asked:
            for post, annotator, answer in votes[question]:
                if question not in (task := tasks[post, people[annotator]]).answers:
                    writer.add(task, question, answer)


def _new_round(project: Project, db: Database, name: str, questions: Sequence[str]) -> Round:
    round_ = add_round(project, db, name, "main", IMPORTED, votes_per_post=0, questions=questions)
    asked = (question_named(project, question) for question in questions)
    round_ = store.record_offer(db, round_, asked)
    return store.update_round(db, round_, closed_at=now())
