"""Answers to any kind of question, in the cells of a file from elsewhere."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from ....core import InputError
from ....core.errors import some
from ...questions import QuestionKind, Unreadable
from ..base import answer_in, filled

log = logging.getLogger("saring")

# A row's number, its filled or empty cells for one question, the post's text, and the file's
# if it has one.
Cells = tuple[int, Sequence[str], str, str]


def read_answers(kind: QuestionKind, rows: Iterable[Cells], path: Path) -> list[str]:
    """Each row's answer, which may be empty. One that cannot be read refuses the whole file."""
    answers, faults = [], []
    for number, cells, text, theirs in rows:
        try:
            answers.append(answer_in(kind, filled(kind, cells), text, theirs))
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
    return {kind.name: found for kind in kinds if (found := kind.columns_in(columns))}


def warn_of_empty_cells(path: Path, question: str, count: int) -> None:
    message = "%s: %s empty cells under %s are taken for 'none of these'. For no answer, write NA."
    log.warning(message, path.name, f"{count:,}", question)
