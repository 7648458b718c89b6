"""Bringing in votes that were gathered elsewhere."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some
from ...core.labels import warn_of_unused
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from ...core.tables import TableSource, path_of
from ..models.imports import record_models, round_for_models
from ..models.sittings import SittingState
from ..platforms.base import Answer, AnswerReader, Delivery
from ..platforms.files import (
    Columns,
    FileVote,
    VoteFile,
    columns_by_question,
    file_votes,
    read_answers,
    warn_of_empty_cells,
)
from ..questions import QuestionKind
from ..questions.asked import kinds_of, question_named
from ..rounds.creation import add_round
from ..rounds.follow_ups import applying
from ..rounds.ledger import Tally
from ..rounds.recording import Recorder
from ..store.people import enrol
from ..store.posts import texts_in
from ..store.rounds import IMPORTED, Round, add_items, find_round, get_round, record_offer
from ..store.tasks import add_tasks, gold_outside, post_of_key, tasks_of
from ..store.votes import add_receipt
from .matching import Mention, match_posts

log = logging.getLogger("saring")

Cast = tuple[str, str, FileVote]  # post, annotator, and what the file says


@dataclass
class ImportedVotes(Tally):
    """`columns` has those taken for each role. `left_out` counts votes by cause.

    The counts are of people's votes. `models` has how each model now stands in the round.
    """

    round: str = ""
    posts: int = 0
    annotators: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    models: list[SittingState] = field(default_factory=list)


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
) -> ImportedVotes:
    """Record a file's votes in a round, which is made if it is new.

    The file may have a row for each vote, a column for each annotator, the responses of an online
    form, or be a tool's export. One unknown label refuses all of it. Its votes are on `question`.
    With a row for each vote, the columns named after later questions are read too. The voters
    named in `models` are no people, and their votes are kept apart.
    """
    path, first = path_of(file), question_named(project, question)
    with project.read() as db:
        kinds = kinds_of(project, db)
    reader = AnswerReader(first.options, mapping, kinds[question].former)
    roles = item_column, text_column, annotators, label_column, annotator_column, models
    columns = Columns(*roles, offsets, encoding, delimiter, sheet)
    single = kinds[question].single
    if mapping and not single:
        raise InputError(f"--map translates single choices, and {question} is none: leave it out.")
    found = file_votes(file, columns, reader.read, first, kinds)
    votes, every = found.votes, [*found.votes, *chain(*found.models.values())]
    if single:
        reader.require(((vote.row, vote.label) for vote in votes), path.name)
        warn_of_unused(mapping, {vote.label for vote in every}, path.name)
    later = [*kinds.values()][[*kinds].index(question) + 1 :]
    more = columns_by_question(later, [*every[0].cells])
    asked = [question, *more]
    with project.alone(), project.write() as db:
        if not votes:
            round_ = round_for_models(project, db, round_name, asked)
            posts = _posts(project, db, every, path)
            states = record_models(project, db, round_, found, posts, reader, asked, path)
            return ImportedVotes(
                round=round_.name,
                columns=found.columns | more,
                left_out=found.left_out,
                models=states,
            )
        round_ = _round_for(project, db, round_name, asked)
        _check_map(db, round_, votes, mapping or {}, path)
        names = {name: enrol(db, name) for name in dict.fromkeys(vote.annotator for vote in votes)}
        posts = _posts(project, db, every, path)
        cast = [(posts[one.item], names[one.annotator], one) for one in votes if one.item in posts]
        if question == round_.question:
            cast = _applying(project, db, first, cast, found)
            _add_tasks(db, round_, [(post, name) for post, name, _ in cast])
        tasks = tasks_of(db, round_)
        keys = {(task.post, task.annotator): task.key for task in tasks if task.role != "ruling"}
        if new := [vote.row for post, name, vote in cast if (post, name) not in keys]:
            raise InputError(
                f"In row {some(new)} of {path.name}, the annotator has not answered "
                f"{round_.question} in {round_.name}: import that first, or use a new round."
            )
        recorder = Recorder(db, round_, kinds_of(project, db, round_), tasks)
        result = ImportedVotes(round=round_.name, posts=len({post for post, _, _ in cast}))
        result.annotators = sorted(set(names.values()))
        result.columns, result.left_out = found.columns | more, found.left_out
        texts, guideline = texts_in(db, round_), None if round_.imported else round_.guideline
        given = [(keys[post, name], texts[post], vote) for post, name, vote in cast]
        for name in asked:
            if name == question and single:
                said = [reader.read(vote.label) or "" for _, _, vote in given]
            else:
                said = _said(kinds[name], more.get(name), given, recorder, path)
            answers = [
                Answer(key, answer, vote.note if name == question else "", vote.row)
                for (key, _, vote), answer in zip(given, said, strict=True)
            ]
            recorder.record([Delivery(path.name, answers, question=name)], result, guideline)
        result.models = record_models(project, db, round_, found, posts, reader, asked, path)
    for problem in result.problems:
        log.warning("%s", problem)
    return result


def _round_for(project: Project, db: Database, name: str, questions: list[str]) -> Round:
    # A post is decided by however many voted on it, but never by one alone.
    least = min(2, project.settings.annotation.votes_per_post)
    round_ = find_round(db, name) or add_round(
        project, db, name, "main", IMPORTED, least, questions
    )
    round_ = get_round(db, round_.name)  # which refuses one that is for models alone
    order = [*project.settings.all_questions]
    for new in (one for one in questions if one not in round_.questions):
        if not round_.imported or order.index(new) < order.index(round_.questions[-1]):
            raise InputError(f"Round {name} does not ask {new}: import this into a new round.")
    asked = dict.fromkeys([*round_.questions, *questions])
    return record_offer(db, round_, [question_named(project, one) for one in asked])


def _applying(
    project: Project, db: Database, question: Question, cast: list[Cast], found: VoteFile
) -> list[Cast]:
    """A round that starts at a later question asks it where the final answers lead to it."""
    due = {*applying(project, db, question, [*{post: None for post, _, _ in cast}])}
    if len(kept := [one for one in cast if one[0] in due]) < len(cast):
        cause = f"on posts of which it is not final that {question.condition}"
        found.left_out[cause] = len(cast) - len(kept)
        log.warning("Left out %s votes %s.", f"{len(cast) - len(kept):,}", cause)
    return kept


def _said(
    kind: QuestionKind,
    columns: Sequence[str] | None,
    given: Sequence[tuple[str, str, FileVote]],
    recorder: Recorder,
    path: Path,
) -> list[str]:
    """Each vote's answer in `columns` or, with none, in its own cell."""
    typed = [[x.cells[name] for name in columns] if columns else [x.label] for _, _, x in given]
    asked = [at for at, (key, _, _) in enumerate(given) if recorder.is_asked(key, kind.name)]
    filled = {at for at in asked if "".join(typed[at]).strip()}
    empty = [at for at in asked if kind.nothing and at not in filled]
    if empty:
        warn_of_empty_cells(path, kind.name, len(empty))
    for at in empty:
        typed[at] = [kind.nothing]
    rows = ((x.row, own, text, x.text) for own, (_, text, x) in zip(typed, given, strict=True))
    answers = read_answers(kind, rows, path)
    if blank := [f"row {given[at][2].row}" for at in sorted(filled) if not answers[at]]:
        message = "%s: %s cells under %s, such as NA or -, are taken for no answer (%s)."
        log.warning(message, path.name, f"{len(blank):,}", kind.name, some(blank))
    return answers


def _check_map(
    db: Database, round_: Round, votes: list[FileVote], mapping: Mapping[str, str], path: Path
) -> None:
    """Refuse the same votes under another --map."""
    # Receipts on record were made of a vote's first seven fields, as Python shows them.
    shown = (
        ", ".join(f"{x}={y!r}" for x, y in zip(FileVote._fields[:7], vote, strict=False))
        for vote in votes
    )
    listed = f"[{', '.join(f'FileVote({one})' for one in shown)}]"
    typed, mapped = (
        hashlib.sha256(part.encode()).hexdigest()
        for part in (listed, repr(sorted(mapping.items())))
    )
    receipts = add_receipt(db, round_, f"{typed} {mapped}")
    if sum(one.startswith(typed) for one in receipts) > 1:
        raise InputError(
            f"{path.name} was read into {round_.name} with another --map, and agreement counts "
            f"first votes: run `saring annotate discard {round_.name}`, and use a new round."
        )


def _posts(project: Project, db: Database, votes: list[FileVote], path: Path) -> dict[str, str]:
    mentions: dict[str, Mention] = {}
    for vote in votes:
        if vote.item not in mentions or not mentions[vote.item].text.strip():
            # What was made from one of our own workbooks names each post by its task's key.
            post = post_of_key(db, vote.post) or vote.post
            mentions[vote.item] = Mention(vote.row, post, vote.text)
    return match_posts(project, db, mentions, path, "votes")


def _add_tasks(db: Database, round_: Round, cast: list[tuple[str, str]]) -> None:
    """Make a task for each (post, annotator) that the round lacks."""
    given = {(task.post, task.annotator) for task in tasks_of(db, round_) if task.role != "ruling"}
    new = [pair for pair in dict.fromkeys(cast) if pair not in given]
    if gold := gold_outside(db, round_) & {post for post, _ in new}:
        log.warning("%s posts are gold: their votes test the voter, and decide nothing.", len(gold))
    add_items(db, round_, {post: "imported" for post, _ in new if post not in gold})
    add_tasks(db, round_, [(post, name, "gold" if post in gold else "vote") for post, name in new])
