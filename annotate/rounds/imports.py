"""Bringing in votes that were gathered elsewhere."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some
from ...core.labels import fold, warn_of_unused
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from ...core.tables import TableSource, path_of
from .. import store
from ..decisions import FinalAnswers
from ..platforms import BLANKS, Answer, AnswerReader, Delivery, Reconciler, Tally
from ..platforms.files import (
    Columns,
    FileVote,
    answer_reader,
    columns_by_question,
    file_votes,
    read_answers,
    read_model_answers,
    warn_of_empty_cells,
)
from ..questions import Kinds, QuestionKind, kinds_of, question_named
from ..store import FOR_MODELS, IMPORTED, PILOT, ModelAnnotator, Round
from ..votes import Task, read_tasks
from .creation import PILOT_CURE, add_round
from .matching import Mention, match_posts
from .models import RunAnswers, RunState, enrol_model, record_from_file, state_of

log = logging.getLogger("saring")

Cast = tuple[str, str, FileVote]  # post, annotator, and what the file says


@dataclass
class ImportedVotes(Tally):
    """What became of a file's votes, with the `columns` that were taken for each role.

    The counts are of people's votes, and `left_out` is by cause. `models` has how each model now
    stands in the round.
    """

    round: str = ""
    posts: int = 0
    annotators: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    models: list[RunState] = field(default_factory=list)


def import_votes(
    project: Project,
    file: TableSource,
    round_name: str,
    *,
    item_column: str | None = None,
    text_column: str | None = None,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    label_column: str | None = None,
    annotator_column: str | None = None,
    question: str = LABEL_QUESTION,
    models: Sequence[str] | None = None,
    offsets: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    pilot: bool = False,
) -> ImportedVotes:
    """Record a file's votes in a round, which is made if it is new.

    The file may have a row for each vote, a column for each annotator, the responses of an online
    form, or be a tool's export. One unknown label refuses all of it. Its votes are on `question`.
    With a row for each vote, the columns named after later questions are read too. The voters
    named in `models` are no people, and their votes are kept apart. A new round may be a `pilot`.
    """
    path, first = path_of(file), question_named(project, question)
    with project.read() as db:
        kinds = kinds_of(project, db)
    reader = AnswerReader(first.options, mapping, kinds[question].former)
    roles = item_column, text_column, annotators, label_column, annotator_column, models
    team = project.settings.annotation.annotators
    columns = Columns(*roles, offsets, encoding, delimiter, sheet, team)
    single = kinds[question].single
    if mapping and not single:
        raise InputError(f"--map translates single choices, and {question} is none: leave it out.")
    source = file_votes(file, columns, reader.read, first, kinds)
    votes, every = source.votes, [*source.votes, *chain(*source.models.values())]
    if single:
        reader.require(((vote.row, vote.label) for vote in votes), path.name)
        warn_of_unused(mapping, {vote.label for vote in every}, path.name)
    later = [*kinds.values()][[*kinds].index(question) + 1 :]
    more = columns_by_question(later, [*every[0].cells])
    asked = [question, *more]
    result = ImportedVotes(columns=source.columns | more, left_out=source.left_out)
    with project.alone(), project.write() as db:
        if votes:
            round_ = _round_for(project, db, round_name, asked, pilot=pilot)
        else:
            round_ = _round_for_models(project, db, round_name, asked)
        if pilot and not round_.is_pilot:
            raise InputError(
                f"Round {round_name} is no pilot: leave out --pilot, or first run "
                f"`saring annotate pilot {round_name}`."
            )
        result.round, posts = round_.name, _posts(db, every, path)
        kinds = kinds_of(project, db, round_)
        importer = _Importer(
            project, db, round_, {name: kinds[name] for name in asked}, reader, path
        )
        if votes:
            _check_map(db, round_, votes, mapping or {}, path)
            importer.record_people(votes, posts, more, result)
        result.models = [
            importer.record_model(name, given, posts) for name, given in source.models.items()
        ]
    for problem in result.problems:
        log.warning("%s", problem)
    return result


@dataclass(frozen=True)
class _Importer:
    """The recording of a file's votes, which answer the first of `kinds` and perhaps the rest.

    In its methods, `posts` has the project's id for each of the file's items.
    """

    project: Project
    db: Database
    round: Round
    kinds: Kinds
    reader: AnswerReader
    path: Path

    def record_people(
        self,
        votes: list[FileVote],
        posts: Mapping[str, str],
        columns: Mapping[str, Sequence[str]],
        result: ImportedVotes,
    ) -> None:
        db, round_, first = self.db, self.round, next(iter(self.kinds.values()))
        names = {
            name: store.enrol(db, name) for name in dict.fromkeys(vote.annotator for vote in votes)
        }
        cast = [
            (posts[vote.item], names[vote.annotator], vote) for vote in votes if vote.item in posts
        ]
        if not round_.is_pilot:
            cast = self._unpiloted(cast, result.left_out)
        if first.name == round_.first_question:
            cast = self._applying(first.question, cast, result.left_out)
            _add_tasks(db, round_, [(post, name) for post, name, _ in cast])
        kinds = kinds_of(self.project, db, round_)
        tasks = read_tasks(db, round_, kinds)
        task_of = {(task.post, task.annotator): task for task in tasks if task.role != "ruling"}
        if new := [vote.row for post, name, vote in cast if (post, name) not in task_of]:
            raise InputError(
                f"In row {some(new)} of {self.path.name}, the annotator has not answered "
                f"{round_.first_question} in {round_.name}: import that first, or use a new round."
            )
        result.posts, result.annotators = (
            len({post for post, _, _ in cast}),
            sorted({*names.values()}),
        )
        given = [(task_of[post, name], vote) for post, name, vote in cast]
        reconciler = Reconciler(db, round_, kinds, tasks)
        for kind in self.kinds.values():
            if kind is first and kind.single:
                labels = [self.reader.read(vote.label) or "" for _, vote in given]
            else:
                labels = self._answers(kind, columns.get(kind.name), given, kinds)
            answers = [
                Answer(task.key, label, vote.note if kind is first else "", vote.row)
                for (task, vote), label in zip(given, labels, strict=True)
            ]
            delivery = Delivery(self.path.name, answers, question=kind.name)
            reconciler.record([delivery], result, None if round_.imported else round_.guideline)

    def _unpiloted(self, cast: list[Cast], left_out: dict[str, int]) -> list[Cast]:
        piloted = store.left_to_pilots(self.db)
        kept = [vote for vote in cast if vote[0] not in piloted]
        if cast and not kept:
            raise InputError(f"Every post in {self.path.name} was in a pilot: {PILOT_CURE}")
        if dropped := len(cast) - len(kept):
            left_out["on posts of a pilot"] = dropped
            log.warning("Left out %s votes: %s", f"{dropped:,}", PILOT_CURE)
        return kept

    def _applying(
        self, question: Question, cast: list[Cast], left_out: dict[str, int]
    ) -> list[Cast]:
        """A round that starts at a later question asks it where the final answers lead to it."""
        if not question.when:
            return cast
        final = FinalAnswers(self.project, self.db)
        kept = [vote for vote in cast if question.name in final.asked_of(vote[0])]
        if dropped := len(cast) - len(kept):
            cause = f"on posts of which it is not final that {question.condition}"
            left_out[cause] = dropped
            log.warning("Left out %s votes %s.", f"{dropped:,}", cause)
        return kept

    def _answers(
        self,
        kind: QuestionKind,
        columns: Sequence[str] | None,
        given: Sequence[tuple[Task, FileVote]],
        kinds: Kinds,
    ) -> list[str]:
        """Each vote's answer in `columns` or, with none, in its own cell."""
        texts, rows, filled, empty = store.texts_in(self.db, self.round), [], set[int](), 0
        for place, (task, vote) in enumerate(given):
            cells = [vote.cells[name] for name in columns] if columns else [vote.label]
            if kind.name in task.asked(kinds):
                if "".join(cells).strip():
                    filled.add(place)
                elif kind.nothing:
                    cells, empty = [kind.nothing], empty + 1
            rows.append((vote.row, cells, texts[task.post], vote.text))
        if empty:
            warn_of_empty_cells(self.path, kind.name, empty)
        answers = read_answers(kind, rows, self.path)
        if blank := [
            f"row {given[place][1].row}" for place in sorted(filled) if not answers[place]
        ]:
            message = "%s: %s cells under %s, such as NA or -, are taken for no answer (%s)."
            log.warning(message, self.path.name, f"{len(blank):,}", kind.name, some(blank))
        return answers

    def record_model(self, name: str, votes: list[FileVote], posts: Mapping[str, str]) -> RunState:
        db, path = self.db, self.path
        model = enrol_model(self.project, db, ModelAnnotator(name, "import", {}))
        run = store.put_run(db, self.round, model.name, path.name)
        given = [(posts[vote.item], vote) for vote in votes if vote.item in posts]
        texts = {vote.item: store.text_of(db, post) or "" for post, vote in given}
        if self.round.kind == FOR_MODELS:
            store.add_model_items(db, self.round, (post for post, _ in given))

        def choice(vote: FileVote) -> str:
            return self.reader.read(vote.label) or ""

        first, *later = self.kinds.values()
        read = choice if first.single else answer_reader(first, texts)
        record_from_file(db, run, first, read_model_answers(path, name, given, read))
        for kind in later:
            so_far = RunAnswers(db, run, kinds_of(self.project, db, self.round))
            asked, stray = [], []
            for post, vote in ((post, _on(kind, vote)) for post, vote in given):
                if vote.label and kind.name in so_far.asked(post):
                    asked.append((post, vote))
                elif vote.label not in ("", kind.nothing):
                    stray.append(vote.row)
            if stray:
                message = "%s: left out answers of %s to %s, which it was not to be asked (row %s)."
                log.warning(message, path.name, name, kind.name, some(stray))
            answers = read_model_answers(path, name, asked, answer_reader(kind, texts))
            record_from_file(db, run, kind, answers)
        return state_of(self.project, db, run)


def _on(kind: QuestionKind, vote: FileVote) -> FileVote:
    """A model's vote on a later question. As for a person, empty cells say "none of these"."""
    cells = [cell for name in kind.columns_in(vote.cells) if (cell := vote.cells[name].strip())]
    typed = [cell for cell in cells if fold(cell) not in BLANKS]
    return vote._replace(label="\n".join(typed) if cells else kind.nothing)


def _round_for(
    project: Project, db: Database, name: str, questions: list[str], *, pilot: bool
) -> Round:
    if not store.find_round(db, name):
        # A post is decided by however many voted on it, but never by one alone.
        least = min(2, project.settings.annotation.votes_per_post)
        add_round(project, db, name, PILOT if pilot else "main", IMPORTED, least, questions)
    round_, order = store.get_round(db, name), [*project.settings.all_questions]
    if round_.for_agreement_only:
        raise InputError(f"Round {name} came with a package: import this into a new round.")
    for new in (question for question in questions if question not in round_.questions):
        if not round_.imported or order.index(new) < order.index(round_.questions[-1]):
            raise InputError(f"Round {name} does not ask {new}: import this into a new round.")
    asked = dict.fromkeys([*round_.questions, *questions])
    return store.record_offer(db, round_, (question_named(project, question) for question in asked))


def _round_for_models(project: Project, db: Database, name: str, questions: list[str]) -> Round:
    """For a file without people. A new round is then for models alone."""
    round_ = store.find_round(db, name) or add_round(
        project, db, name, FOR_MODELS, IMPORTED, 0, questions
    )
    if new := [question for question in questions if question not in round_.questions]:
        raise InputError(f"Round {name} does not ask {some(new)}: import this into a new round.")
    return round_


def _check_map(
    db: Database, round_: Round, votes: list[FileVote], mapping: Mapping[str, str], path: Path
) -> None:
    """Refuse the same votes under another --map."""
    # Receipts on record were made of a vote's first seven fields, as Python shows them.
    shown = (
        ", ".join(
            f"{name}={value!r}" for name, value in zip(FileVote._fields[:7], vote, strict=False)
        )
        for vote in votes
    )
    listed = f"[{', '.join(f'FileVote({fields})' for fields in shown)}]"
    typed, mapped = (
        hashlib.sha256(part.encode()).hexdigest()
        for part in (listed, repr(sorted(mapping.items())))
    )
    receipts = store.add_receipt(db, round_, f"{typed} {mapped}")
    if sum(receipt.startswith(typed) for receipt in receipts) > 1:
        raise InputError(
            f"{path.name} was read into {round_.name} with another --map, and agreement counts "
            f"first votes: run `saring annotate discard {round_.name}`, and use a new round."
        )


def _posts(db: Database, votes: list[FileVote], path: Path) -> dict[str, str]:
    mentions: dict[str, Mention] = {}
    for vote in votes:
        if vote.item not in mentions or not mentions[vote.item].text.strip():
            # What was made from one of our own workbooks names each post by its task's key.
            post = store.post_of_key(db, vote.post) or vote.post
            mentions[vote.item] = Mention(vote.row, post, vote.text, vote.platform)
    return match_posts(db, mentions, path, "votes")


def _add_tasks(db: Database, round_: Round, cast: list[tuple[str, str]]) -> None:
    """Make a task for each (post, annotator) that the round lacks."""
    given = {
        (task.post, task.annotator) for task in read_tasks(db, round_, {}) if task.role != "ruling"
    }
    new = [pair for pair in dict.fromkeys(cast) if pair not in given]
    if gold := store.gold_outside(db, round_) & {post for post, _ in new}:
        log.warning("%s posts are gold: their votes test the voter, and decide nothing.", len(gold))
    store.add_items(db, round_, {post: "imported" for post, _ in new if post not in gold})
    store.add_tasks(
        db, round_, [(post, name, "gold" if post in gold else "vote") for post, name in new]
    )
