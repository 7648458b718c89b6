"""Reading a file of votes, and saying what was taken and what was left out."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from ....core import InputError
from ....core.errors import some, suggest
from ....core.labels import fold, is_harmless
from ....core.posts.ids import typed_id
from ....core.questions import Question
from ....core.tables import TableSource, plain
from ...questions import KINDS, Kinds, says_none
from ..base import BLANKS
from .answers import separated, unlisted
from .base import LABEL_ONLY, Columns, FileVote, VoteFile
from .formats import open_votes
from .layouts import Layout

log = logging.getLogger("saring")

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_NOT_A_WORD = re.compile(r"[-\d.,]+|true|false")


def file_votes(
    source: TableSource,
    columns: Columns,
    known: Callable[[str], str | None],
    question: Question = LABEL_ONLY,
    kinds: Kinds | None = None,
    *,
    from_counts: bool = False,
) -> VoteFile:
    """Every answered cell. `known` gives the label that a cell means, which is then never a blank.

    With a project's `kinds`, the file need not show who was asked, since the record can. Only with
    `from_counts` may the votes be anonymous.
    """
    columns = replace(
        columns, annotators=_listed(columns.annotators), models=_listed(columns.models)
    )
    table = open_votes(source, columns, question)
    name, kind = table.path.name, KINDS[question.kind]
    if table.anonymous and not from_counts:
        raise InputError(
            f"{name} counts the votes on {question.name}, and does not say whose they are: use the "
            "file that `saring annotate export` writes."
        )
    meaning = cache(lambda cell: known(fold(cell)) or fold(cell))
    file = Layout(table, columns, question, kinds, meaning).read()
    for cause, count in file.left_out.items():
        log.warning("%s: left out %s votes %s.", name, f"{count:,}", cause)
    if not kind.marks_text:
        options = kinds[question.name].choices if kinds else ()
        respell = cache(
            lambda cell: unlisted(cell) or cell if kind.single else separated(cell, options)
        )
        file.votes = [vote._replace(label=respell(vote.label)) for vote in file.votes]
    file.votes = _under_one_name(file.votes)
    _set_models_apart(file, columns.models or ())
    _leave_out_blanks(file, known, single=kind.single)
    if not (every := [*file.votes, *chain(*file.models.values())]):
        raise InputError(f"{name} holds no votes: check that the labels were saved in it.")
    if nameless := sorted({vote.row for vote in every if not (vote.item and vote.annotator)}):
        raise InputError(
            f"{name} has a vote with no item or no annotator in row {some(nameless)}: "
            "fill that in, or delete the row."
        )
    return file


def _listed(names: Sequence[str] | None) -> Sequence[str] | None:
    """Python takes names as the command line does, too."""
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def _leave_out_blanks(file: VoteFile, known: Callable[[str], str | None], *, single: bool) -> None:
    typed = {vote.label for vote in file.votes} - {""}
    if not single:
        typed -= {*filter(says_none, typed)} - BLANKS
    blanks = {
        cell for cell in typed if cell.lower() in BLANKS or _SPREADSHEET_ERROR.fullmatch(cell)
    }
    # None and [] may be no answer, or the harmless label of a file that has no other.
    others = [*map(fold, typed - blanks - {"None", "[]"})]
    has_harmless = any(map(is_harmless, others))
    if "None" in typed and not known("none"):
        if (has_harmless or all(map(_NOT_A_WORD.fullmatch, others))) and "none" not in others:
            blanks.add("None")
        else:
            message = "%s: None is counted as a label. If it is no vote: --map None=skip"
            log.warning(message, file.path.name)
    if single and "[]" in typed and not known("[]"):
        if not has_harmless:
            raise InputError(
                f'{file.path.name} has answers that choose no option: give --map "[]=LABEL" if '
                'that means a label, or --map "[]=skip" if they are no votes.'
            )
        blanks.add("[]")
    blanks = {blank for blank in blanks if not known(fold(blank))}
    for blank in sorted(blanks):
        votes = [vote for vote in file.votes if vote.label == blank]
        cure = f"If it is a label: --map {blank}=LABEL" if single else "For no option, write none."
        file.count_left_out(f"marked {blank}", votes, cure)
    file.votes = [vote for vote in file.votes if vote.label and vote.label not in blanks]


def _under_one_name(votes: list[FileVote]) -> list[FileVote]:
    """Names that differ only in case, spacing or how an accent is coded are one person's."""
    first: dict[str, str] = {}
    names = {}
    for name in dict.fromkeys(vote.annotator for vote in votes):
        visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
        spelled = " ".join(typed_id(visible).split()) or name
        names[name] = first.setdefault(spelled.casefold(), spelled)
    return [vote._replace(annotator=names[vote.annotator]) for vote in votes]


def _set_models_apart(file: VoteFile, models: Sequence[str]) -> None:
    """A model's empty cell beside others' votes is kept, since no answer counts against it."""
    answered = [vote for vote in file.votes if vote.label]
    voters, items = (
        [*dict.fromkeys(vote.annotator for vote in answered)],
        {vote.item for vote in answered},
    )
    for model in models:
        names = [name for name in voters if name.casefold() == model.casefold()]
        if not (names := names or [name for name in voters if plain(name) == plain(model)]):
            raise InputError(f"{file.path.name} has no votes of {model}: {suggest(model, voters)}")
        file.models[model] = [
            vote for vote in file.votes if vote.annotator in names and vote.item in items
        ]
        file.votes = [vote for vote in file.votes if vote.annotator not in names]
