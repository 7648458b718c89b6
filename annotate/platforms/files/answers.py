"""Answers to any kind of question, in the cells of a file from elsewhere."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ....core import InputError
from ....core.errors import some
from ....core.labels import SKIP
from ....core.tables import cell_text
from ....core.tables.table import parsed
from ...questions import QuestionKind, Unreadable
from ...stats import EMPTY, OUTSIDE, ModelAnswer
from ..base import answer_in, filled
from .base import FileVote

log = logging.getLogger("saring")

# A row's number, its filled or empty cells for one question, the post's text, and the file's
# if it has one.
RowCells = tuple[int, Sequence[str], str, str]


def unlisted(cell: str) -> str:
    """A list of options as Saring writes it: joined by ";"."""
    listed = parsed(cell)
    if isinstance(listed, list) and not any(isinstance(item, list | dict) for item in listed):
        return ";".join(sorted(map(cell_text, listed)))
    return cell


def separated(cell: str, options: Collection[str] = ()) -> str:
    """Several options joined by ";", where Doccano has "#" and MTurk "|"."""
    separators = "".join(mark for mark in "#|" if not any(mark in option for option in options))
    if not separators or cell.startswith("#"):
        return cell
    return re.sub(f"[{separators}]", ";", unlisted(cell) or cell)


def read_answers(kind: QuestionKind, rows: Iterable[RowCells], path: Path) -> list[str]:
    """Each row's answer, which may be empty. One that cannot be read refuses the whole file."""
    answers, faults = [], []
    for number, cells, text, file_text in rows:
        cells = filled(kind, cells)
        if not kind.marks_text:
            cells = [separated(cell, kind.choices) for cell in cells]
        try:
            answers.append(answer_in(kind, cells, text, file_text))
        except Unreadable as why:
            faults.append(f"row {number} ({why})")
    if faults:
        raise InputError(
            f"{path.name} has no answer to {kind.name} in {some(faults, 3)}: correct the file, or "
            "the question's options."
        )
    return answers


def columns_by_question(
    kinds: Iterable[QuestionKind], columns: Sequence[str]
) -> dict[str, list[str]]:
    return {kind.name: named for kind in kinds if (named := kind.columns_in(columns))}


def warn_of_empty_cells(path: Path, question: str, count: int) -> None:
    message = "%s: %s empty cells under %s are taken for 'none of these'. For no answer, write NA."
    log.warning(message, path.name, f"{count:,}", question)


def answer_reader(kind: QuestionKind, texts: Mapping[str, str]) -> Callable[[FileVote], str]:
    """What reads a vote's answer, or gives "" if it has none. `texts` are by the file's items."""

    def read(vote: FileVote) -> str:
        with suppress(Unreadable):
            text = texts.get(vote.item, "")
            return answer_in(kind, [vote.label], text, vote.text or text)
        return ""

    return read


def read_model_answers(
    path: Path, name: str, votes: Iterable[tuple[str, FileVote]], read: Callable[[FileVote], str]
) -> dict[str, ModelAnswer]:
    """By item, the model's first answer. What cannot be `read` is no vote, and is counted."""
    answers, unreadable, repeated = dict[str, ModelAnswer](), dict[str, int](), list[int]()
    for item, vote in votes:
        if item in answers and answers[item].failure != EMPTY:
            repeated.append(vote.row)
        elif not vote.label:
            answers[item] = ModelAnswer(failure=EMPTY)
        elif (label := read(vote)) in ("", SKIP):
            answers[item] = ModelAnswer("", OUTSIDE)
            unreadable.setdefault(vote.label[:40], vote.row)
        else:
            answers[item] = ModelAnswer(label, None)
    if repeated:
        message = "%s: left out further answers of %s (row %s)."
        log.warning(message, path.name, name, some(repeated))
    if unreadable:
        values = some(f"{typed!r} (row {row})" for typed, row in unreadable.items())
        cure = "If they are labels, translate them with --map OLD=NEW."
        if (count := sum(not answer.label for answer in answers.values())) == len(answers):
            raise InputError(f"In {path.name}, no answer of {name} is an option: {values}. {cure}")
        message = "%s: %s answers of %s are outside the options, and so no votes: %s. %s"
        log.warning(message, path.name, f"{count:,}", name, values, cure)
    return answers
