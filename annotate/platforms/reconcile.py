"""Which of several returned copies counts: workbooks, Doccano's exports and files of votes.

Files do not say which of them is the newest, and their times change when they are copied. So the
record orders them: an answer that a task has had before comes from an older copy, unless the file
that corrected it has now changed again.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, groupby, takewhile

from ...core.errors import some
from ...core.labels import SKIP
from ...core.questions import LABEL_QUESTION
from ...core.results import Tabular
from ...core.store import Database
from .. import store
from ..questions import Kinds
from ..store import Round
from ..votes import Task, VoteWriter
from .base import Answer, Delivery

log = logging.getLogger("saring")

Copy = Mapping[str, Delivery]  # what came in one file, by question

_HELD_BACK = {
    "closed": "the round is closed: run `saring annotate reopen {round}`, then this again",
    "marked": "the phase is closed, and its right answers are out",
    "older": "it lacks answers on record, as an older copy does: delete it, or fill those in",
    "found": "they have been corrected since: delete this copy or, if it is the newer one, run "
    "`saring annotate pull {round} FILE` with its path",
    "current": "they have been corrected since by another file: to go back, change that file",
}


@dataclass
class Tally(Tabular):
    """What became of the answers that were read.

    `held_back` counts changes not taken: from an older copy, or to what a round has decided.
    `notes` counts the notes that came without a new answer. `changed_rows` is by file.
    """

    added: int = 0
    changed: int = 0
    known: int = 0
    skipped: int = 0
    held_back: int = 0
    problems: list[str] = field(default_factory=list)
    notes: int = 0
    changed_rows: dict[str, list[int]] = field(default_factory=dict)


class Reconciler:
    """A round's answers on record, against which deliveries are judged and then recorded."""

    def __init__(self, db: Database, round_: Round, kinds: Kinds, tasks: Iterable[Task]) -> None:
        self._db, self._round, self._kinds = db, round_, kinds
        self._tasks = {task.key: task for task in tasks}
        self._decided = store.decisions_of(db, round_) if round_.closed_at else {}
        self._passed_over = {
            (key, question, kinds[question].today(answer))
            for key, question, answer in store.passed_over(db, round_)
        }

    def without_rivals(self, deliveries: Sequence[Delivery], refused: list[str]) -> list[Delivery]:
        """Leave out, as `refused`, unread workbooks that disagree with nothing to order them."""
        unread = set[str]()
        present = [copy for copy in _copies(deliveries) if _first(copy).standing == "found"]
        for first, second in combinations(present, 2):
            if rows := self._disagreement(first, second):
                unread |= {_first(first).source, _first(second).source}
                refused.append(
                    f"{_first(first).name} and {_first(second).name} are both new and disagree "
                    f"(row {some(rows)} of the first), and nothing shows which is the later, so "
                    f"neither was read: run `saring annotate pull {self._round.name} FILE` with "
                    "the path of the one that counts."
                )
        return [delivery for delivery in deliveries if delivery.source not in unread]

    def record(self, deliveries: Sequence[Delivery], tally: Tally, guideline: int | None) -> None:
        """Append the answers that are news, and count them all in `tally`."""
        # A copy with fewer answers is the earlier one, and all are judged before any is recorded.
        copies = sorted(_copies(deliveries), key=self._answer_counts)
        meant = [self._meant(copy) for copy in copies]
        judged = [{name: self._outdated(part) for name, part in copy.items()} for copy in meant]
        for copy, as_meant, outdated in zip(copies, meant, judged, strict=True):
            older, follow_ups = self._is_older(as_meant), self._follow_ups(copy)
            with VoteWriter(self._db, self._kinds, _first(copy).source, guideline) as writer:
                for name in (name for name in self._kinds if name in copy):
                    asked = self._asked_part(copy[name], tally)
                    self._take(writer, asked, outdated[name], tally, older=older)
                for key, questions in follow_ups.items():
                    writer.retract(self._tasks[key], questions)

    def pass_over(self, others: Sequence[Delivery], chosen: Sequence[Delivery]) -> None:
        """Remember that the user put `chosen` above `others`, so that those never undo them."""
        answers = (
            (self._tasks[key].number, other.question, answer)
            for other in others
            for named in chosen
            if named.question == other.question and not _precedes(named, other)
            for key, answer in other.labels.items() - named.labels.items()
            if key in named.labels and answer != self._tasks[key].answers.get(other.question)
        )
        store.add_passed_over(self._db, answers)

    def unanswered_rows(self, deliveries: Sequence[Delivery]) -> dict[str, list[int]]:
        """The rows that still wait for an answer, in each file that has been begun."""
        begun, unanswered = {part.source for part in deliveries if part.labels}, {}
        for part in (part for part in deliveries if part.source in begun):
            rows = {key: row for key, _, _, row in part.answers if row}
            if waiting := [row for key, row in rows.items() if self._awaits(key, part.question)]:
                unanswered[_title(part, self._round.first_question)] = waiting
        return unanswered

    def _awaits(self, key: str, question: str) -> bool:
        task = self._tasks[key]
        if question in task.answers or task.excluded or task.withdrawn_at:
            return False
        return question in task.asked(self._kinds)

    def _take(
        self, writer: VoteWriter, part: Delivery, outdated: set[str], tally: Tally, *, older: bool
    ) -> None:
        """Record one question's answers. An `older` copy changes none."""
        question, last = part.question, {answer.key: answer for answer in part.answers}
        answered = {key for key in last if question in self._tasks[key].answers}
        changed: list[tuple[Answer, str]] = []
        held: dict[str, list[Answer]] = {}
        for answer in part.answers:
            key, label, note, _ = answer
            task = self._tasks[key]
            before, unfinished = task.answers.get(question, ""), key == part.unfinished
            # A file that lists a person's earlier votes too must not replay them.
            if label in ("", before) or (key in answered and answer != last[key]):
                tally.known += bool(label)
                if note and all(note != record.note for record in task.history(question)):
                    tally.notes += 1
                    writer.add(task, question, before, note)
            elif not before:
                tally.skipped += label == SKIP
                tally.added += label != SKIP
                note = note or task.note(question)
                writer.add(task, question, label, note, unfinished=unfinished)
            elif key in outdated or older:
                held.setdefault(part.standing if key in outdated else "older", []).append(answer)
            elif self._round.closed_at and self._round.kind == "training":
                held.setdefault("marked", []).append(answer)
            elif (task.post, question) in self._decided:
                held.setdefault("closed", []).append(answer)
            else:
                changed.append((answer, before))
                writer.add(task, question, label, note, unfinished=unfinished)
        self._report(part, changed, held, tally)

    def _report(
        self,
        part: Delivery,
        changed: list[tuple[Answer, str]],
        held: Mapping[str, list[Answer]],
        tally: Tally,
    ) -> None:
        def place(answer: Answer) -> str:
            return f"row {answer.row}" if answer.row else f"post {self._tasks[answer.key].post}"

        title = _title(part, LABEL_QUESTION)
        tally.changed += len(changed)
        if rows := [answer.row for answer, _ in changed if answer.row]:
            tally.changed_rows.setdefault(part.name, []).extend(rows)
        if changed:
            changes = (
                f"{place(answer)} ({self._tasks[answer.key].annotator}: {before} to {answer.label})"
                for answer, before in changed
            )
            message = "%s changed %s answers, and the earlier ones stay on record: %s."
            log.warning(message, title, len(changed), some(changes, 10))
        for cause, answers in held.items():
            tally.held_back += len(answers)
            why = _HELD_BACK[cause].format(round=self._round.name)
            message = "%s: %s changed answers (%s) were not taken, because %s."
            log.warning(message, title, len(answers), some(map(place, answers)), why)

    # Which answers were asked for

    def _asked_part(self, part: Delivery, tally: Tally) -> Delivery:
        """The delivery without its answers to a question that their person was not asked."""
        if len(self._kinds) == 1:
            return part
        kind, kept, stray, settled = self._kinds[part.question], [], [], False
        for answer in part.answers:
            if kind.name in self._tasks[answer.key].asked(self._kinds):
                kept.append(answer)
                continue
            if answer.note:
                kept.append(answer._replace(label=""))
            if answer.label not in ("", SKIP, kind.nothing):
                stray.append(f"row {answer.row}" if answer.row else answer.key)
                settled |= kind.name not in self._tasks[answer.key].questions
        if stray:
            why = kind.question.condition or f"{self._round.first_question} is answered"
            if settled:
                why = (
                    "the votes leave it open. To overrule them, list such posts in a file for "
                    f"`saring annotate adjudicate {self._round.name} --file FILE`"
                )
            tally.problems.append(
                f"{part.name}: {len(stray):,} answers to {kind.name} do not count ({some(stray)}), "
                f"because it is asked only when {why}."
            )
        return replace(part, answers=kept)

    def _meant(self, copy: Copy) -> Copy:
        """A copy is judged without the cells that are ruled out, by it or by the record."""
        if len(self._kinds) == 1:
            return copy
        meant: dict[str, Delivery] = {}

        def is_meant(answer: Answer, question: str) -> bool:
            task = self._tasks[answer.key]
            in_copy = {name: part.labels.get(task.key) for name, part in meant.items()}
            if question in task.asked(self._kinds, task.answers | in_copy):
                return True
            return bool(answer.label) and question in task.asked(self._kinds)

        for name in (name for name in self._kinds if name in copy):
            answers = [answer for answer in copy[name].answers if is_meant(answer, name)]
            meant[name] = replace(copy[name], answers=answers)
        return meant

    def _follow_ups(self, copy: Copy) -> dict[str, list[str]]:
        """By key, the questions that a correction in this copy may rule out.

        An answer that only an edit of `when` in saring.toml has ruled out stays.
        """
        tasks = (self._tasks[key] for part in copy.values() for key in part.labels)
        return {task.key: task.asked(self._kinds) for task in tasks if len(task.answers) > 1}

    # Which copy is the later

    def _answer_counts(self, copy: Copy) -> list[int]:
        return [len(copy[name].labels) if name in copy else 0 for name in self._kinds]

    def _disagreement(self, first: Copy, second: Copy) -> list[int]:
        """The rows of `first` on which both have news that differs, unless one is the fuller."""
        if _precedes(_first(first), _first(second)) or _precedes(_first(second), _first(first)):
            return []
        for name in (name for name in first if name in second):
            ours, theirs = first[name], second[name]
            ordered = _precedes(ours, theirs) or _precedes(theirs, ours)
            if ordered or ours.labels.keys().isdisjoint(theirs.labels):
                continue
            news, rival = self._unread(ours), self._unread(theirs)
            if differing := {key for key in news.keys() & rival.keys() if news[key] != rival[key]}:
                return [answer.row or 0 for answer in ours.answers if answer.key in differing]
        return []

    def _unread(self, part: Delivery) -> dict[str, str]:
        """Its answers that are not outdated, if any of those is news."""
        outdated = self._outdated(part)
        answers = {key: label for key, label in part.labels.items() if key not in outdated}
        on_record = {key: self._tasks[key].answers.get(part.question) for key in answers}
        return {} if answers == on_record else answers

    def _is_older(self, copy: Copy) -> bool:
        """Whether it lacks answers on record, unless the user named it to go back to it."""
        lacking = (
            name in self._tasks[answer.key].answers
            for name, part in copy.items()
            for answer in part.answers
            if not answer.label
        )
        if not any(lacking):
            return False
        parts = [part for part in copy.values() if part.labels]
        return not (
            parts and all(part.standing == "named" and self._was_read(part) for part in parts)
        )

    def _outdated(self, part: Delivery) -> set[str]:
        """The keys whose answer here is one that has since been corrected."""
        if part.standing == "named":
            return set()
        earlier, same_file = set[str](), set[str]()
        for key, label in part.labels.items():
            if (current := self._tasks[key].answers.get(part.question, label)) == label:
                continue
            history = self._tasks[key].history(part.question)
            passed_over = (key, part.question, label) in self._passed_over
            if passed_over or any(record.answer == label for record in history):
                earlier.add(key)
                # Rows that repeat the correction only brought notes.
                *_, correction = takewhile(lambda row: row.answer in (current, ""), history[::-1])
                if correction.source == part.source:
                    same_file.add(key)
        if part.standing == "current":
            return (earlier - same_file) & self._repeated(part) if earlier - same_file else set()
        return earlier if same_file and self._was_read(part) else earlier - same_file

    def _repeated(self, part: Delivery) -> set[str]:
        """The keys that it answers as it did before, or as a delivery that it wholly holds did."""
        repeated = set[str]()
        for source, answers in self._deliveries(part.question):
            if source == part.source or answers.items() <= part.labels.items():
                repeated.update(key for key, _ in answers.items() & part.labels.items())
        return repeated

    def _was_read(self, part: Delivery) -> bool:
        """Whether its answers once stood on record together. That outlasts saving and erasing."""
        differing = set(part.labels)
        for _, answers in self._deliveries(part.question):
            for key in answers.keys() & part.labels.keys():
                (differing.discard if answers[key] == part.labels[key] else differing.add)(key)
            if not differing:
                return True
        return False

    def _deliveries(self, question: str) -> Iterator[tuple[str | None, dict[str, str]]]:
        """The source of each delivery so far, and the answers that it brought, oldest first."""
        rows = sorted(
            (record.id, record.delivery or record.at, record.source, key, record.answer)
            for key, task in self._tasks.items()
            for record in task.history(question)
            if record.answer
        )
        for (_, source), delivered in groupby(rows, lambda row: row[1:3]):
            yield source, {key: answer for *_, key, answer in delivered}


def _precedes(earlier: Delivery, later: Delivery) -> bool:
    """Whether `later` answers all that `earlier` does and more, as a later copy does."""
    return earlier.labels.keys() < later.labels.keys()


def _first(copy: Copy) -> Delivery:
    return next(iter(copy.values()))


def _title(part: Delivery, usual_question: str) -> str:
    return part.name if part.question == usual_question else f"{part.name} ({part.question})"


def _copies(deliveries: Sequence[Delivery]) -> list[Copy]:
    """Files in different folders can share a source. Each gives one delivery for a question."""
    copies: dict[tuple[str, int], dict[str, Delivery]] = {}
    seen = Counter[tuple[str, str]]()
    for part in deliveries:
        seen[part.source, part.question] += 1
        copies.setdefault((part.source, seen[part.source, part.question]), {})[part.question] = part
    return list(copies.values())
