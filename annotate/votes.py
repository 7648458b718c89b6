"""The one reader of votes, and the one writer.

A vote is a row that is never changed. A task's latest answer decides the post. Its first counts for
agreement and on gold, unless that was a slip which was put right on the page within ten minutes,
or was pulled while it may have been half given.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, Self

from ..core.labels import SKIP
from ..core.store import Database, now
from ..core.text.quotations import Quotations
from . import store
from .questions import Kinds, QuestionKind, questions_asked
from .stats import ModelAnswer, ModelAnswers, Vote
from .store import ModelRun, Round, TaskRole, VoteRecord

SLIP_SECONDS = 600


@dataclass(slots=True)
class Task:
    """One post put before one annotator, with all that they have said about it.

    An expert's `questions` start at the first open one. `records` are in the order in which they
    were given, and `answers` has the latest for each question. Nobody waits for the answer of
    someone who is `excluded`, and it is no vote.
    """

    number: int
    key: str
    post: str
    annotator: str
    role: TaskRole
    batch: int | None
    pushed_at: str | None
    withdrawn_at: str | None
    with_context: bool
    excluded: bool
    questions: tuple[str, ...]
    records: list[VoteRecord] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)

    @property
    def waiting(self) -> bool:
        return not self.answers and self.withdrawn_at is None

    @property
    def awaited(self) -> bool:
        return self.waiting and not self.excluded

    def vote(self, question: str) -> str | None:
        """The answer that decides the post."""
        answer = self.answers.get(question)
        return None if answer == SKIP or self.excluded else answer

    def first_vote(self, question: str) -> str | None:
        """The independent answer, which counts for agreement and on gold."""
        first = self.first_record(question)
        return first and first.answer

    def first_record(self, question: str) -> VoteRecord | None:
        """The first answer that is no skip, or what replaced it within ten minutes of its giving.

        After hate at 10:00, non-hate at 10:06 and hate at 10:12, that is non-hate.
        """
        first = original = None
        for record in self.history(question):
            if not record.answer or (first and record.answer == first.answer):
                continue
            if not (first and original):
                original = record
            elif not (first.unfinished or is_slip(original, record.answered_at)):
                break
            first = None if record.answer == SKIP else record
        return first

    def history(self, question: str) -> list[VoteRecord]:
        return [row for row in self.records if row.question == question and not row.held]

    def note(self, question: str | None = None) -> str:
        history = self.history(question or self.questions[0])
        return history[-1].note if history else ""

    def held_change(self) -> list[VoteRecord]:
        """The rows of the last change that a closed round held back, if no answer came since."""
        answers = (record for record in reversed(self.records) if record.answer)
        held = [*takewhile(lambda record: record.held, answers)][::-1]
        latest = max(reversed(held), key=lambda record: record.answered_at or 0, default=None)
        return [record for record in held if latest and record.submission == latest.submission]

    def asked(self, kinds: Kinds, answers: Mapping[str, str | None] | None = None) -> list[str]:
        """The questions that the annotator's own answers lead to, or else `answers`."""
        answers, first = self.answers if answers is None else answers, self.questions[0]
        if len(self.questions) == 1 or not answers.get(first):
            return [first]
        return questions_asked({name: kinds[name] for name in self.questions}, answers)

    def _add(self, record: VoteRecord) -> None:
        self.records.append(record)
        if record.precedes:
            self.records.sort(key=_order_given)
        for row in self.records if record.precedes else [record]:
            if row.answer and not row.held:
                self.answers[row.question] = row.answer


def _order_given(record: VoteRecord) -> tuple[float, ...]:
    if record.precedes:
        return record.precedes, 0, record.answered_at or 0, record.id
    return record.id, 1


def is_slip(answer: VoteRecord, changed_at: float | None) -> bool:
    """Whether a change on the page came soon enough to take the place of `answer`."""
    if answer.answered_at is None or changed_at is None:
        return False
    return changed_at - answer.answered_at <= SLIP_SECONDS


def read_tasks(
    db: Database,
    round_: Round,
    kinds: Kinds,
    posts: Collection[str] | None = None,
    model: str | None = None,
) -> list[Task]:
    """A round's tasks, or those on `posts`: the people's, unless a `model` is named.

    The answers to a question that is not among `kinds` keep the names that they were given under.
    """
    task_rows, vote_rows = store.task_and_vote_rows(db, round_, posts, model)
    questions = {name: round_.questions[place:] for place, name in enumerate(round_.questions)}
    tasks: dict[int, Task] = {}
    for *columns, starts_at in task_rows:
        tasks[columns[0]] = Task(*columns, questions=questions.get(starts_at, round_.questions))
    relabelled = {name: kind for name, kind in kinds.items() if kind.former}
    for record in map(VoteRecord._make, vote_rows):
        if kind := relabelled.get(record.question):
            record = record._replace(answer=kind.today(record.given, record.relabellings))
        tasks[record.task]._add(record)
    return list(tasks.values())


def by_post(tasks: Iterable[Task]) -> dict[str, list[Task]]:
    grouped: dict[str, list[Task]] = {}
    for task in tasks:
        grouped.setdefault(task.post, []).append(task)
    return grouped


def first_votes(db: Database, round_: Round, tasks: Iterable[Task], question: str) -> list[Vote]:
    """Those that count for agreement, in the order in which they came.

    A vote on a post that the round's guideline quotes does not, since its answer was shown.
    """
    examples = examples_in(db, round_)
    return [vote for vote in all_first_votes(round_, tasks, question) if vote[0] not in examples]


def all_first_votes(round_: Round, tasks: Iterable[Task], question: str) -> list[Vote]:
    """With those on the guideline's examples."""
    # A training round is all gold, so there its agreement is the one thing that can be meant.
    role = "gold" if round_.kind == "training" else "vote"
    votes = [
        (record.id, task.post, task.annotator, record.answer)
        for task in tasks
        if task.role == role and not task.excluded and (record := task.first_record(question))
    ]
    return [vote[1:] for vote in sorted(votes)]


def examples_in(db: Database, round_: Round) -> set[str]:
    """The posts of a round that its guideline quotes."""
    if round_.guideline is None:
        return set()
    guideline, texts = store.guidelines(db)[round_.guideline], store.texts_in(db, round_)
    quotes = _quotes(guideline)
    return {post for post, text in texts.items() if quotes(text)}


@lru_cache(maxsize=16)
def _quotes(guideline: str) -> Callable[[str], bool]:
    """Kept, because a page asks about the same posts at every view."""
    quotations = Quotations(guideline)
    return cache(lambda text: bool(quotations.of(text)))


def latest_votes(tasks: Iterable[Task], question: str) -> list[Vote]:
    """Those that decide posts: with corrections, and without gold or rulings."""
    return [
        (task.post, task.annotator, vote)
        for task in tasks
        if task.role == "vote" and (vote := task.vote(question))
    ]


def model_answers(db: Database, run: ModelRun, kind: QuestionKind) -> dict[str, ModelAnswer]:
    """By post, a model's last word. Only a failure is ever followed by another."""
    return {
        task.post: ModelAnswer(record.answer, record.failure, record.served)
        for task in read_tasks(db, run.round, {kind.name: kind}, model=run.model)
        for record in task.history(kind.name)
    }


class VoteWriter:
    """Appends the votes of one delivery when its block ends, and to their tasks at once."""

    def __init__(self, db: Database, kinds: Kinds, source: str, guideline: int | None) -> None:
        self._db, self._kinds, self._source, self._guideline = db, kinds, source, guideline
        self._first_id, self._at = store.next_vote_id(db), now()
        self._delivery: int | None = None
        self._records: list[VoteRecord] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._records and not error:
            store.insert_votes(self._db, self._records)

    def add(self, task: Task, question: str, answer: str, note: str = "", **details: Any) -> None:
        """`details` are a `VoteRecord`'s fields from the web page or from a model."""
        self._delivery = self._delivery or store.add_delivery(self._db, self._source)
        record = VoteRecord(
            id=self._first_id + len(self._records),
            task=task.number,
            question=question,
            answer=answer,
            given=answer,
            relabellings=len(self._kinds[question].former),
            note=note,
            guideline=self._guideline,
            at=self._at,
            delivery=self._delivery,
            source=self._source,
            **details,
        )
        self._records.append(record)
        task._add(record)

    def add_answers(
        self, task: Task, answers: Mapping[str, str], note: str, **details: Any
    ) -> None:
        """All that a person says about a post at one time."""
        asked_before = task.asked(self._kinds)
        for question, answer in answers.items():
            self.add(
                task, question, answer, note if question == task.questions[0] else "", **details
            )
        self.retract(task, {*asked_before, *answers})

    def retract(self, task: Task, questions: Collection[str]) -> None:
        """Take back, as skips, the answers to `questions` that a correction has ruled out."""
        asked = task.asked(self._kinds)
        for question in task.questions:
            ruled_out = question in questions and question not in asked
            if ruled_out and task.answers.get(question, SKIP) != SKIP:
                correction = task.history(task.questions[0])[-1]
                self.add(task, question, SKIP, answered_at=correction.answered_at)


def take_held_changes(db: Database, round_: Round, kinds: Kinds) -> int:
    """Let the changes count that the round held back while it was closed."""
    tasks = read_tasks(db, round_, kinds, store.posts_with_held_votes(db, round_))
    changes = [(task, rows) for task in tasks if (rows := task.held_change())]
    for task, rows in changes:
        answers, first = {row.question: row.answer for row in rows}, rows[0]
        with VoteWriter(db, kinds, first.source or "", first.guideline) as writer:
            writer.add_answers(task, answers, first.note, answered_at=first.answered_at)
    return len(changes)


def add_model_answers(
    db: Database, run: ModelRun, kind: QuestionKind, answers: ModelAnswers
) -> None:
    store.add_tasks(db, run.round, ((post, run.model, "model") for post in answers))
    kinds = {kind.name: kind}
    with VoteWriter(db, kinds, run.source, run.guideline) as writer:
        for task in read_tasks(db, run.round, kinds, answers, run.model):
            label, failure, served = answers[task.post]
            writer.add(task, kind.name, label, failure=failure, served=served)
