"""Recording the votes that models gave elsewhere."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some
from ...core.labels import fold
from ...core.store import Database
from ..platforms.base import BLANKS, AnswerReader
from ..platforms.files import FileVote, VoteFile, answer_reader, read_model_answers
from ..questions import QuestionKind
from ..questions.asked import kinds_of
from ..rounds.creation import add_round
from ..store.models import ModelAnnotator, add_model_items, put_sitting
from ..store.posts import text_of
from ..store.rounds import FOR_MODELS, IMPORTED, Round, find_round
from .sittings import Sheet, SittingState, enrol_model, record_ballots, state_of

log = logging.getLogger("saring")


def round_for_models(project: Project, db: Database, name: str, questions: Sequence[str]) -> Round:
    """For a file without people. A new round is then for models alone."""
    round_ = find_round(db, name) or add_round(
        project, db, name, FOR_MODELS, IMPORTED, 0, questions
    )
    if new := [one for one in questions if one not in round_.questions]:
        raise InputError(f"Round {name} does not ask {some(new)}: import this into a new round.")
    return round_


def record_models(
    project: Project,
    db: Database,
    round_: Round,
    found: VoteFile,
    posts: Mapping[str, str],
    reader: AnswerReader,
    questions: Sequence[str],
    path: Path,
) -> list[SittingState]:
    """The votes answer the first of `questions`, and the rest are in their rows' other cells.

    `posts` are by the file's items.
    """

    def choice(vote: FileVote) -> str:
        return reader.read(vote.label) or ""

    kinds, states = kinds_of(project, db, round_), []
    first, *later = (kinds[name] for name in questions)
    for name, votes in found.models.items():
        model = enrol_model(project, db, ModelAnnotator(name, "import", {}))
        sitting = put_sitting(db, round_, model.name, path.name)
        own = [(posts[vote.item], vote) for vote in votes if vote.item in posts]
        texts = {vote.item: text_of(db, post) or "" for post, vote in own}
        if round_.kind == FOR_MODELS:
            add_model_items(db, round_, (post for post, _ in own))
        read = choice if first.single else answer_reader(first, texts)
        record_ballots(db, sitting, first.name, read_model_answers(path, name, own, read))
        for kind in later:
            sheet = Sheet.of(db, sitting, kinds)
            typed = [(post, cells) for post, vote in own if (cells := _on(kind, vote)).label]
            due = {post for post, _ in typed if kind.name in sheet.asked(post)}
            if stray := [y.row for x, y in typed if x not in due and y.label != kind.nothing]:
                message = "%s: left out answers of %s to %s, which it was not to be asked (row %s)."
                log.warning(message, path.name, name, kind.name, some(stray))
            filled = ((post, vote) for post, vote in typed if post in due)
            ballots = read_model_answers(path, name, filled, answer_reader(kind, texts))
            record_ballots(db, sitting, kind.name, ballots)
        states.append(state_of(project, db, sitting))
    return states


def _on(kind: QuestionKind, vote: FileVote) -> FileVote:
    """As for a person, empty cells say "none of these", and NA is no answer."""
    cells = [cell for name in kind.columns_in(vote.cells) if (cell := vote.cells[name].strip())]
    said = [cell for cell in cells if fold(cell) not in BLANKS]
    return vote._replace(label="\n".join(said) if cells else kind.nothing)
