"""Reading a file of votes in any layout, and saying what was taken and what was left out."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ....core import InputError
from ....core.errors import some
from ....core.labels import fold, is_harmless
from ....core.questions import LABEL_QUESTION, Question
from ....core.tables import ANNOTATOR, ITEM, LABEL, TEXT, Content, Role, open_content, read_table
from ....core.tables.columns import plain
from ...questions import KINDS
from ...questions.asked import Kinds
from ...questions.base import says_none
from ..base import BLANKS, AnswerReader
from ..doccano.archive import Annotation, archived_examples, is_archive, member_examples
from .base import LABEL_ONLY, Columns, FileVote, VoteFile
from .form import TIME, form_votes
from .long import long_votes
from .models import set_models_apart
from .wide import is_series, wide_votes

log = logging.getLogger("saring")

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_NOT_A_WORD = re.compile(r"[-\d.,]+|true|false")


def file_votes(
    path: Path,
    columns: Columns,
    known: Callable[[str], str | None],
    reader: AnswerReader | None = None,
    question: Question = LABEL_ONLY,
    kinds: Kinds | None = None,
) -> VoteFile:
    """Every answered cell. What is `known` as a label is never taken for an empty cell.

    With a project's `kinds`, the file need not show who was asked, since the record can.
    """
    found = _votes_in(path, columns, reader, question, kinds)
    for cause, count in found.left_out.items():
        log.warning("%s: left out %s votes %s.", path.name, f"{count:,}", cause)
    typed = {vote.label for vote in found.votes} - {""}
    if not (single := KINDS[question.kind].single):
        typed -= {*filter(says_none, typed)} - BLANKS
    blanks = {one for one in _blanks(path, typed, known) if not known(fold(one))}
    for blank in sorted(blanks):
        votes = [vote for vote in found.votes if vote.label == blank]
        cure = f"If it is a label: --map {blank}=LABEL" if single else "For no option, write none."
        leave_out(path, found, f"marked {blank}", votes, cure)
    found.votes = [vote for vote in found.votes if vote.label and vote.label not in blanks]
    if not found.votes:
        raise InputError(f"{path.name} holds no votes: check that the labels were saved in it.")
    if nameless := sorted({vote.row for vote in found.votes if not (vote.item and vote.annotator)}):
        raise InputError(
            f"{path.name} has a vote with no item or no annotator in row {some(nameless)}: "
            "fill that in, or delete the row."
        )
    _check_texts(path, found)
    set_models_apart(path, found, columns.models or ())
    return found


def _votes_in(
    path: Path,
    columns: Columns,
    reader: AnswerReader | None,
    question: Question,
    kinds: Kinds | None,
) -> VoteFile:
    if path.is_dir():
        files = sorted(file for file in path.glob("*.jsonl") if file.read_bytes().strip())
        examples = (one for file in files for one in member_examples(open_content(file)))
    elif is_archive((content := open_content(path)).data):
        examples = archived_examples(content.data, path)
    else:
        return _table_votes(content, columns, reader, question, kinds)
    if question.name != LABEL_QUESTION:
        raise InputError(f"Only the label is read from Doccano's export, and not {question.name}.")
    columns.refuse(f"{path.name} is Doccano's export, which has no columns")
    return VoteFile(list(_doccano(examples, path)))


def _table_votes(
    content: Content,
    columns: Columns,
    reader: AnswerReader | None,
    question: Question,
    kinds: Kinds | None,
) -> VoteFile:
    chosen = [columns.item, columns.text, columns.label, columns.annotator]
    names = [plain(name) for name in (*chosen, *(columns.annotators or ())) if name]
    usual = (ITEM.names, ITEM.weaker_names, ANNOTATOR.names, TEXT.names, TIME.names)
    table = read_table(content, Role("item", " ".join([*usual, *names])))
    named = question.name != LABEL_QUESTION and not (columns.label or columns.annotators)
    if named and "question" not in table.columns:
        columns = replace(columns, label=question.name)
    if columns.annotators or is_series(table, columns.label) or is_series(table, columns.annotator):
        if question.when and not kinds:
            raise InputError(
                f"Only a table with a row for each vote shows who was asked {question.name}."
            )
        return wide_votes(table, columns, reader)
    has_annotator = columns.annotator or ANNOTATOR.candidates(table.columns)
    if columns.label or (has_annotator and table.find(LABEL)):
        return long_votes(table, columns, question, kinds)
    has_items = columns.item or table.find(TEXT.named(columns.text))
    if TIME.candidates(table.columns[:2]) and not has_items:
        return form_votes(table, columns, reader)
    return (
        long_votes(table, columns, question, kinds)
        if columns.annotator
        else wide_votes(table, columns, reader)
    )


def _doccano(examples: Iterable[Annotation], path: Path) -> Iterator[FileVote]:
    for one in examples:
        if one.questions or one.spans:
            raise InputError(
                f"{path.name} answers {one.questions or 'with spans'}, and only a label alone is "
                "read from Doccano's export: fetch a round with `saring annotate pull`, or import "
                "a table with a row for each vote."
            )
        label = " + ".join(one.labels)
        yield FileVote(one.line, one.key or one.id, one.key, one.text, one.member, label, one.note)


def _blanks(path: Path, typed: set[str], known: Callable[[str], str | None]) -> set[str]:
    """Python writes None for no answer, but `none` is also what some call the harmless label."""
    blanks = {one for one in typed if one.lower() in BLANKS or _SPREADSHEET_ERROR.fullmatch(one)}
    if "None" not in typed or known("none"):
        return blanks
    others = [*map(fold, typed - blanks - {"None"})]
    needless = all(map(_NOT_A_WORD.fullmatch, others)) or any(map(is_harmless, others))
    if needless and "none" not in others:
        return blanks | {"None"}
    log.warning("%s: None is counted as a label. If it is no vote: --map None=skip", path.name)
    return blanks


def leave_out(
    path: Path, found: VoteFile, cause: str, votes: list[FileVote], cure: str = ""
) -> None:
    found.left_out[cause] = len(votes)
    places = some(f"row {vote.row} by {vote.annotator}" for vote in votes)
    message = f"{path.name}: left out {len(votes):,} votes {cause} ({places}). {cure}"
    log.warning("%s", message.rstrip())


def _check_texts(path: Path, found: VoteFile) -> None:
    first: dict[str, FileVote] = {}
    for vote in (vote for vote in found.votes if vote.text.strip()):
        before = first.setdefault(vote.item, vote)
        if vote.text != before.text and vote.text.split() != before.text.split():
            column = some(found.columns.get("item", ["id"]))
            raise InputError(
                f"Rows {before.row} and {vote.row} of {path.name} give {column} {vote.item} "
                "different texts, so it is not the post's own id (a spreadsheet rounds long ones): "
                "name the column that is, or the text's, with --item-column."
            )
