"""The platform contract: what passes between a round and the place where its annotators work."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, Protocol

from ...core import Project
from ...core.labels import SKIP, LabelReader, fold
from ...core.questions import LABEL_QUESTION
from ...core.results import Tabular
from ...core.store import Database
from ...core.tables import Role
from ...core.text import mask
from .. import store
from ..questions import Kinds, QuestionKind, kinds_of
from ..store import Round
from ..votes import Task, by_post, read_tasks

NOTE = Role("note", "note notes nota catatan remarks")
_SKIPS = (SKIP, "langkau")
# What people, spreadsheets, R, SPSS and Python write for no answer.
BLANKS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "-", "."}


class Work:
    """A round as its annotators get it: all of it, or its tasks on `posts`."""

    def __init__(
        self, project: Project, db: Database, round_: Round, posts: Collection[str] | None = None
    ) -> None:
        self.round, self.labels = round_, project.settings.labels
        self.kinds = kinds_of(project, db, round_)
        self.tasks = read_tasks(db, round_, self.kinds, posts)
        self.by_key = {task.key: task for task in self.tasks}
        self.guideline = store.guidelines(db).get(round_.guideline or 0, "") + _explained(
            self.kinds
        )
        self._unmasked = store.texts_in(db, round_, posts)
        self._contexts = store.contexts_in(db, round_, posts)
        self._masked: dict[str, str] = {}
        self._read: dict[tuple[str, ...], str] = {}

    def text(self, task: Task) -> str:
        """The masked text of its post."""
        if task.post not in self._masked:
            self._masked[task.post] = mask(self._unmasked[task.post])
        return self._masked[task.post]

    def is_text_of(self, task: Task, text: str) -> bool:
        """Most posts have nothing to mask, so those are known without the cost of masking."""
        if text == self._unmasked[task.post] or text == self.text(task):
            return True
        # An earlier Saring may have sent it with less masked.
        return mask(text) == self.text(task)

    def context(self, task: Task) -> str:
        """The masked post that its post answers, or its title, if that is to be shown."""
        return mask(self._contexts.get(task.post, "")) if task.with_context else ""

    def read(self, question: str, task: Task, cells: Sequence[str]) -> str:
        """The answer in what a person typed, which may be empty, or else `Unreadable`."""
        kind = self.kinds[question]
        # Under the label, "NA" is no way to leave a post out: that takes a skip.
        cells = cells if question == LABEL_QUESTION else filled(kind, cells)
        if kind.marks_text:
            return answer_in(kind, cells, self._unmasked[task.post], self.text(task))
        if (typed := (question, *cells)) not in self._read:
            self._read[typed] = answer_in(kind, cells)
        return self._read[typed]

    def written(self, question: str, task: Task) -> str:
        """The task's answer, as a person would type it."""
        if (answer := task.answers.get(question, "")) in ("", SKIP):
            return answer
        return self.kinds[question].written(answer, self._unmasked[task.post])

    def marked(self, question: str, task: Task, answer: str) -> list[list[int]]:
        """Where an answer that marks text stands in the masked text."""
        return self.kinds[question].released(answer, self._unmasked[task.post], masked=True)

    def votes(self, question: str, ruling: Task) -> list[tuple[str, int]]:
        """For an expert, each answer that was given on the post, and by how many."""
        # An answer that a correction took back is on record as a skip, but nobody skipped it.
        voters = (
            task
            for task in self._voters.get(ruling.post, ())
            if task.answers.get(question) != SKIP or question in task.asked(self.kinds)
        )
        return Counter(
            filter(None, (self.written(question, task) for task in voters))
        ).most_common()

    def notes(self, ruling: Task) -> list[str]:
        """For an expert, the voters' notes on the post."""
        return [mask(note) for task in self._voters.get(ruling.post, ()) if (note := task.note())]

    @cached_property
    def _voters(self) -> dict[str, list[Task]]:
        return by_post(task for task in self.tasks if task.role == "vote" and not task.excluded)


@dataclass
class Sent(Tabular):
    """What a push sent out: how many tasks it `added`, and the `places` where people find them.

    `accounts` is the file of their passwords, if they need any.
    """

    added: int = 0
    places: dict[str, list[str]] = field(default_factory=dict)
    accounts: str | None = None


class Answer(NamedTuple):
    """What a platform has for one task and question, and the `row` where the user will find it.

    `label` is in its question's stored form, and empty for no answer.
    """

    key: str
    label: str
    note: str = ""
    row: int | None = None


@dataclass(frozen=True)
class Delivery:
    """Answers to one `question` that came together from `source`.

    A workbook is `found` in the round's folder, where it may be an old copy, or `named` by the user
    as the one that counts. Any other source is `current`: it holds only its latest state.
    `unfinished` is the key of a task that the annotator may be halfway through.
    """

    source: str
    answers: Sequence[Answer]
    standing: Literal["found", "named", "current"] = "current"
    question: str = LABEL_QUESTION
    unfinished: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.source).name

    @cached_property
    def labels(self) -> dict[str, str]:
        return {key: label for key, label, _, _ in self.answers if label}


@dataclass
class Returned:
    """What a pull brought. `problems` are answers that could not be read; `refused` are files."""

    deliveries: list[Delivery] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Platform(Protocol):
    """A place where annotators work."""

    def __init__(self, project: Project, round_: Round, url: str | None = None) -> None:
        """Open a round's place of work. One that is no server refuses a `url`."""

    @staticmethod
    def check(kinds: Kinds) -> None:
        """Refuse, as a round is made, the questions that cannot be asked here."""

    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        """Make sure that each of `tasks` is there once."""
        ...

    def pull(self, work: Work) -> Returned: ...

    @staticmethod
    def copies(round_: Round) -> dict[str, str]:
        """By kind, the place that holds the round's posts beyond the reach of `corpus forget`."""
        ...


class AnswerReader(LabelReader):
    """Reads an annotator's answer: a label, or the word for skipping a post."""

    def __init__(
        self,
        labels: Sequence[str],
        mapping: Mapping[str, str] | None = None,
        former: Sequence[Mapping[str, str]] = (),
    ) -> None:
        given = mapping or {}
        skipped = {old for old, new in given.items() if fold(new) == SKIP}
        kept = {old: given[old] for old in given.keys() - skipped}
        super().__init__(labels, kept, answers=True, former=former)
        self._known = dict.fromkeys(_SKIPS, SKIP) | self._known
        self._known |= dict.fromkeys(map(fold, skipped), SKIP)


def filled(kind: QuestionKind, cells: Sequence[str]) -> list[str]:
    options = {*map(fold, kind.choices)}
    return [cell for cell in cells if fold(cell) in options or fold(cell) not in {"", *BLANKS}]


def answer_in(kind: QuestionKind, cells: Sequence[str], text: str = "", shown: str = "") -> str:
    if not (typed := [cell.strip() for cell in cells if cell.strip()]):
        return ""
    skipped = len(typed) == 1 and fold(typed[0]) in {*_SKIPS} - {*map(fold, kind.choices)}
    return SKIP if skipped else kind.read(typed, text, shown)


def instructions(kind: QuestionKind) -> str:
    question = kind.question
    only = f"Hanya jika / Only when {question.condition}." if question.when else ""
    return " ".join(filter(None, (question.wording, only, kind.how)))


def _explained(kinds: Kinds) -> str:
    """The end of the guideline, if the round asks more than the label."""
    further = (kind for kind in kinds.values() if kind.name != LABEL_QUESTION)
    asked = [f"- **{kind.name}**: {instructions(kind)}\n" for kind in further]
    return "".join(["\n# Soalan / Questions\n\n", *asked]) if asked else ""
