"""Looking into the record: what was said about a post, where people differ, a round's work."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ...core import Project
from ...core.labels import SKIP
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from .. import store
from ..figures import PersonProgress, marks_on_gold, progress
from ..platforms import is_on_page
from ..platforms.web import figures_html
from ..questions import kinds_of
from ..votes import Task, latest_votes, read_tasks
from .status import RoundState, round_state


@dataclass(frozen=True)
class Said:
    """An answer or a note about a post. `aside` says why it does not count, if so."""

    at: str
    round: str
    annotator: str
    role: str
    question: str
    answer: str
    note: str
    aside: str | None


@dataclass(frozen=True)
class RoundView:
    """A round for its lead: its `state`, the progress page's `figures` as HTML, and its files.

    Among those are the `workbooks` of the people whom it waits for. `experts` owe rulings.
    """

    state: RoundState
    on_page: bool
    people: list[str]
    figures: str
    files: list[Path]
    workbooks: list[Path]
    experts: list[str]


@dataclass(frozen=True)
class AtStake:
    """What a discarded round would take with it: people's `answers`, and posts' final `labels`."""

    round: str
    answers: int
    labels: int


def history_of(project: Project, db: Database, post: str) -> list[Said]:
    """All that people have said about a post, oldest first, superseded answers too."""
    text, history = store.text_of(db, post) or "", []
    for round_ in store.every_round(db):
        kinds = kinds_of(project, db, None if round_.discarded_at else round_)
        for task in read_tasks(db, round_, kinds, [post]):
            for record in task.records:
                answer, question = record.answer, record.question
                stands = record is _last_answer(task, question) or not answer
                reasons = {
                    "round discarded": round_.discarded_at,
                    "excluded": task.excluded,
                    "held back": record.held,
                    "changed later": not stands,
                }
                if answer not in ("", SKIP) and question in kinds:
                    answer = kinds[question].written(answer, text)
                aside = next(filter(reasons.get, reasons), None)
                who = round_.name, task.annotator, task.role
                history.append(
                    (record.id, Said(record.at, *who, question, answer, record.note, aside))
                )
    return [said for _, said in sorted(history, key=lambda entry: entry[0])]


def _last_answer(task: Task, question: str) -> store.VoteRecord | None:
    return next((record for record in reversed(task.history(question)) if record.answer), None)


def label_votes(
    project: Project, db: Database, posts: Collection[str] | None = None
) -> dict[str, Counter[str]]:
    """By post, people's votes on its label as they stand, in the latest round that has some.

    A pilot's show only where no other round has any.
    """
    kinds, votes = kinds_of(project, db), {}
    pilots = store.rounds_asking(db, LABEL_QUESTION, store.PILOT)
    for round_ in (*pilots, *store.rounds_asking(db, LABEL_QUESTION)):
        counts: dict[str, Counter[str]] = {}
        for post, _, vote in latest_votes(read_tasks(db, round_, kinds, posts), LABEL_QUESTION):
            counts.setdefault(post, Counter())[vote] += 1
        votes |= counts
    return votes


def view_round(project: Project, name: str) -> RoundView:
    with project.read() as db:
        round_ = store.get_round(db, name)
        people, owed = [*store.workloads(db, round_)], store.owed_in(db, round_)
    # Names that start with these are lock files and drafts.
    files = sorted(filter(Path.is_file, round_.folder(project).glob("[!~.]*")))
    figures = figures_html(project, round_)
    experts = [*store.by_person([debt for debt in owed if debt.sent and debt.role == "ruling"])]
    voters = store.by_person([debt for debt in owed if debt.role != "ruling"])
    stems = {*(f"rulings-{person}" for person in experts), *voters}
    workbooks = [
        file
        for file in files
        if file.suffix == ".xlsx"
        and file.stem.removeprefix(f"{round_.name}-").partition("+")[0] in stems
    ]
    state = round_state(project, name)
    return RoundView(state, is_on_page(round_), people, figures, files, workbooks, experts)


def at_stake(project: Project, name: str) -> AtStake:
    with project.read() as db:
        round_ = store.get_round(db, name)
        tasks = read_tasks(db, round_, kinds_of(project, db, round_))
        decisions = store.decisions_of(db, round_)
    labelled = {post for (post, _), decision in decisions.items() if decision.answer}
    return AtStake(round_.name, sum(bool(task.answers) for task in tasks), len(labelled))


def work_by_round(project: Project, db: Database) -> dict[str, list[PersonProgress]]:
    """Each person's progress in each round, as its progress page counts it."""
    work = {}
    for round_ in store.all_rounds(db):
        kinds = kinds_of(project, db, round_)
        tasks = read_tasks(db, round_, kinds)
        work[round_.name] = progress(db, round_, tasks, marks_on_gold(db, round_, kinds, tasks))
    return work
