"""What the pages are told, and what an annotator's may send back.

That page is told keys and masked text, and never a post's id or whether it is gold. There, an
answer is "skip", a list of options, or a list of [start, end] in code points of the masked text.
"""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec

from ....core import Project
from ....core.labels import SKIP
from ....core.questions import NONE
from ....core.store import Database
from ... import figures, store
from ...consent import ConsentForm
from ...questions import Kinds, Unreadable, kinds_of
from ...stats import Figure
from ...store import Link, Round
from ...votes import Task, VoteWriter, first_votes, is_slip, read_tasks
from ..base import Work
from .consent import Declaration, about_person, take_declaration
from .guideline import as_html, wordings

# How many posts a page holds: enough to go back to, and to work on with no connection.
BEHIND, AHEAD = 100, 300
LONGEST_NOTE = 2000

Picked = Literal["skip"] | list[str | tuple[int, int]]
Receipt = Literal["saved", "held", "superseded", "gone", "unreadable"]


class Submission(msgspec.Struct):
    """The answers about one post, or only a note, as given `at` a time by the server's clock.

    The device makes up the `id`, and repeats it when it retries. It says whether it `knew` of an
    earlier answer.
    """

    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-z]{8,40}\Z")]
    key: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-z]{1,40}\Z")]
    answers: dict[str, Picked] | None
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e7)]
    note: Annotated[str, msgspec.Meta(max_length=LONGEST_NOTE)] = ""
    knew: bool = True
    at: Annotated[float, msgspec.Meta(ge=0, le=1e11)] = msgspec.field(default_factory=time.time)


def page_state(
    project: Project, db: Database, link: Link, round_: Round, form: ConsentForm
) -> dict[str, Any]:
    """All that an annotator's page needs until it next asks."""
    settings, name = project.settings.annotation, link.annotator
    allowed = settings.daily_cap - store.answered_on_page_since(db, name, _midnight())
    ahead = max(0, min(AHEAD, allowed)) if settings.daily_cap else AHEAD
    is_absent = name in figures.absent_from(db, round_)
    queue = store.queue_of(db, round_, name, *((0, 0) if is_absent else (BEHIND, ahead)))
    work = Work(project, db, round_, {post for _, post in (*queue.done, *queue.coming)})
    tasks = [work.by_key[key] for key, _ in (*queue.done, *queue.coming)]
    guideline = store.guidelines(db).get(round_.guideline or 0, "")
    rulings = [task for task in tasks if task.role == "ruling"]
    decided = store.decisions_of(db, round_, [task.post for task in rulings])
    return {
        # Under this name the phone keeps unsent answers, so that a renewed link sends them.
        "owner": hashlib.sha256(f"{round_.token} {name}".encode()).hexdigest()[:16],
        "name": name,
        "round": round_.name,
        # An expert mostly works after `close`, and must be able to go back too.
        "closed": bool(round_.closed_at)
        and all((task.post, task.questions[0]) in decided for task in rulings),
        "held": sum(bool(task.held_change()) for task in tasks),
        "has_left": is_absent,
        "training": round_.kind == "training",
        "marking": None if is_absent else _marking(db, round_, work.kinds, name),
        "total": queue.total,
        "left": queue.left,
        "capped": bool(settings.daily_cap) and allowed <= min(AHEAD, queue.left - 1),
        "daily_cap": settings.daily_cap,
        "pause_minutes": settings.pause_minutes,
        "guideline": as_html(guideline),
        **about_person(project, db, name, form),
        "questions": [
            {
                "name": kind.name,
                "ms": kind.question.malay,
                "en": kind.question.english,
                "when": kind.question.when,
                "several": kind.several,
                "marks_text": kind.marks_text,
                "options": kind.question.options,
                "wordings": wordings(guideline, kind.question),
            }
            for kind in work.kinds.values()
        ],
        "posts": [_post(work, task) for task in tasks],
        # Last, because the device sets its clock by it.
        "now": time.time(),
    }


def _post(work: Work, task: Task) -> dict[str, Any]:
    asked = [name for name in task.asked(work.kinds) if name in task.answers]
    post = {
        "key": task.key,
        "text": work.text(task),
        "context": work.context(task),
        "asks": task.questions,
        "answers": {name: _picked(work, name, task) for name in asked} or None,
        "note": task.note(),
    }
    if task.role == "ruling":
        post["votes"] = {name: work.votes(name, task) for name in work.kinds}
        post["notes"] = work.notes(task)
    return post


def _picked(work: Work, question: str, task: Task) -> Any:
    kind, answer = work.kinds[question], task.answers[question]
    if answer == SKIP:
        return SKIP
    return work.marked(question, task, answer) if kind.marks_text else kind.chosen(answer)


def _marking(db: Database, round_: Round, kinds: Kinds, name: str) -> dict[str, Any] | None:
    """A candidate's score and mistakes, once the phase is closed. A latecomer finishes first."""
    if round_.kind != "training" or not round_.closed_at:
        return None
    tasks = [task for task in read_tasks(db, round_, kinds) if task.annotator == name]
    last_vote = store.last_vote_at_closing(db, round_) or 0
    began = any(row.answer and row.id <= last_vote for task in tasks for row in task.records)
    if not began and any(task.waiting for task in tasks):
        return None
    marks = figures.marks_on_gold(db, round_, kinds, tasks)
    score = figures.accuracy(marks, name, round_.first_question)
    mistakes = figures.mistakes(marks, name, kinds, store.texts_in(db, round_))
    return {
        "right": score.count,
        "marked": score.of,
        "mistakes": [mistake._asdict() for mistake in mistakes],
    }


def _midnight() -> str:
    """The start of the day on the machine that serves, in the form of stored times."""
    start = datetime.now().astimezone().replace(hour=0, minute=0, second=0)
    return start.astimezone(UTC).isoformat(timespec="seconds")


def save(
    project: Project, db: Database, link: Link, round_: Round, sent: Sequence[Any]
) -> list[Receipt]:
    """Record each submission on a task of the link's owner, and say what became of it.

    The daily cap refuses none, since one may have been given long before. Nor does a lack of
    consent: its text may have changed while the phone was offline.
    """
    submissions = [_submission(body) for body in sent]
    keys = (submission.key for submission in submissions if isinstance(submission, Submission))
    work = Work(project, db, round_, {post for key in keys if (post := store.post_of_key(db, key))})
    inbox, source = _Inbox(db, work, link.annotator), f"The web page of {link.annotator}"
    with VoteWriter(db, work.kinds, source, round_.guideline) as writer:
        return [inbox.take(writer, taken) if taken else "unreadable" for taken in submissions]


def _submission(body: Any) -> Submission | Declaration | None:
    is_about_a_post = isinstance(body, dict) and "key" in body
    try:
        # Half an emoji, where a note was cut short, cannot be stored.
        encoded = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(encoded, type=Submission if is_about_a_post else Declaration)
    except msgspec.MsgspecError:
        return None


class _Inbox:
    """The rules by which one person's submissions become votes."""

    def __init__(self, db: Database, work: Work, annotator: str) -> None:
        self._db, self._work, self._annotator = db, work, annotator
        self._decided = store.decisions_of(db, work.round, {task.post for task in work.tasks})
        self._has_seen_gold = bool(_marking(db, work.round, work.kinds, annotator))

    def take(self, writer: VoteWriter, submission: Submission | Declaration) -> Receipt:
        if isinstance(submission, Declaration):
            return "saved" if take_declaration(self._db, self._annotator, submission) else "gone"
        task = self._work.by_key.get(submission.key)
        if not (task and task.annotator == self._annotator and task.batch):
            return "gone"
        if earlier := [record for record in task.records if record.submission == submission.id]:
            return "held" if earlier[0].held else "superseded" if earlier[0].precedes else "saved"
        later = store.vote_given_after(self._db, task.number, submission.at)
        details = {"submission": submission.id, "answered_at": submission.at}
        note, first = submission.note.strip(), task.questions[0]
        if submission.answers is None:
            standing = "" if later or task.held_change() else task.answers.get(first, "")
            writer.add(task, first, standing, note, **details)
            return "saved"
        try:
            answers = self._read(task, submission.answers)
        except Unreadable:
            return "unreadable"
        if answers[first] == SKIP and not submission.knew and task.vote(first):
            # Nobody was asked whether to drop the answer from the other device.
            later = next(record.precedes or record.id for record in task.history(first))
        held = not later and self._is_held(task, answers, submission.at)
        details |= {"seconds": submission.seconds, "precedes": later, "held": held}
        writer.add_answers(task, answers, note, **details)
        return "held" if held else "superseded" if later else "saved"

    def _read(self, task: Task, picked: dict[str, Picked]) -> dict[str, str]:
        """The answers in stored form. A question that has come up since may be left out."""
        work, answers = self._work, dict[str, str]()
        for name in task.questions:
            kind, given = work.kinds[name], picked.get(name)
            if given is None or name not in task.asked(work.kinds, answers):
                continue
            if given == SKIP:
                answers[name] = SKIP
                continue
            if any(isinstance(part, str) == kind.marks_text for part in given):
                raise Unreadable(f"{name} is of another kind")
            cells = [json.dumps(given)] if kind.marks_text else [*map(str, given)]
            answers[name] = work.read(name, task, [NONE] if kind.several and not given else cells)
        if task.questions[0] not in answers or "" in answers.values():
            raise Unreadable("a question has no answer")
        return answers

    def _is_held(self, task: Task, answers: dict[str, str], given_at: float) -> bool:
        """A closed round takes missing answers, but no change to one that it has counted."""
        round_ = self._work.round
        if not round_.closed_at:
            return False
        differing = [name for name, answer in answers.items() if task.answers.get(name) != answer]
        if round_.kind == "training":
            since_closing = given_at > datetime.fromisoformat(round_.closed_at).timestamp()
            return self._has_seen_gold and since_closing and bool(differing)
        counted_up_to = store.last_vote_at_closing(self._db, round_) or 0
        for name in task.answers.keys() & differing:
            # Hidden gold is treated like a decided post, or it would stand out.
            if task.role == "gold" or (task.post, name) in self._decided:
                before = task.first_record(name) or task.history(name)[-1]
                if before.id <= counted_up_to or not is_slip(before, given_at):
                    return True
        return False


@dataclass(frozen=True)
class Monitor:
    """A round as it stands, for its lead. `agreement` has each question's main figure.

    It leaves out the posts that the guideline has `quoted`.
    """

    round: Round
    people: list[figures.PersonProgress]
    agreement: dict[str, Figure]
    held: int
    quoted: int


def monitor(project: Project, round_: Round) -> Monitor:
    with project.read() as db:
        kinds = kinds_of(project, db, round_)
        tasks = read_tasks(db, round_, kinds)
        marks = figures.marks_on_gold(db, round_, kinds, tasks)
        people = figures.progress(db, round_, tasks, marks)
        texts = figures.marked_texts(db, kinds.values(), [round_])
        votes = {name: first_votes(db, round_, tasks, name) for name in kinds}
        quoted = figures.count_quoted(db, round_.first_question, [round_])
    # Nobody can save while the database is being read, so the slow part comes after.
    agreement = {
        name: figures.measure(kind, [round_], votes[name], texts).figures()[0]
        for name, kind in kinds.items()
    }
    held = sum(bool(task.held_change()) for task in tasks)
    return Monitor(round_, people, agreement, held, quoted)
