"""A detector in a round, through the file that `train predict` wrote."""

import logging
from collections.abc import Mapping
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some
from ...core.files import check_name
from ...core.labels import LabelReader, warn_of_unused
from ...core.posts.ids import refuse_rounded, typed_id
from ...core.questions import LABEL_QUESTION
from ...core.tables import ID, TEXT, Role, Row, TableSource, path_of, read_table
from .. import store
from ..platforms.files import read_answers
from ..questions import QuestionKind, kinds_of
from ..stats import EMPTY, SEEN, ModelAnswer
from ..votes import model_answers
from .matching import as_seen
from .models import (
    RunState,
    answers_by_model,
    enrol_model,
    record_from_file,
    round_to_label,
    state_of,
)
from .sampling import PROBABILITIES

log = logging.getLogger("saring")

_PREDICTED = Role("label", "label")


def seat_detector(
    project: Project,
    round_name: str,
    name: str,
    scores: TableSource,
    *,
    question: str = LABEL_QUESTION,
    mapping: Mapping[str, str] | None = None,
    unseen: bool = False,
    new: int | None = None,
) -> RunState:
    """Record the labels in `scores` as the votes of `name` on a round's posts.

    It has no vote on a post in any release's train or validation split, unless those are `unseen`
    by it. `new` makes the round, of that many posts for models alone.
    """
    path = path_of(scores)
    table = read_table(scores, PROBABILITIES)
    if not (table.find(PROBABILITIES) and table.find(_PREDICTED)):
        raise InputError(
            f"{path.name} is not as `saring train predict` writes it: give that file, or bring "
            "another model's votes with `saring annotate import --models`."
        )
    key, label, text = table.column(ID), table.column(_PREDICTED), table.first(TEXT)
    rows: dict[str, Row] = {}
    for row in table.all_rows():
        if rows.setdefault(post := typed_id(row.cells[key]), row).cells[label] != row.cells[label]:
            raise InputError(
                f"Row {row.number} of {path.name} gives post {post} a second label: keep one."
            )
    refuse_rounded([*rows], path)
    with project.write() as db:
        round_ = round_to_label(project, db, round_name, new)
        if (kind := kinds_of(project, db, round_).get(question)) is None or kind.marks_text:
            raise InputError(
                f"Round {round_name} has no choice or multi named {question}: name the one that "
                "the detector learned with --question."
            )
        texts = store.posts_for_models(db, round_)
        scored = {post: rows[post] for post in texts if post in rows}
        cure = "run `saring train predict` on the file that `saring collect export` writes."
        if not scored:
            raise InputError(f"{path.name} has no post of round {round_name}: {cure}")
        if text and (
            others := [
                row.number
                for post, row in scored.items()
                if as_seen(row.cells[text]) != as_seen(texts[post])
            ]
        ):
            raise InputError(
                f"In row {some(others)} of {path.name}, the text is not that of the project's "
                f"post with that id: {cure}"
            )
        if lacking := len(texts) - len(scored):
            log.warning("%s lacks %s of the round's posts.", path.name, f"{lacking:,}")
        model = enrol_model(
            project, db, store.ModelAnnotator(check_name(name, "a model"), "detector", {})
        )
        before = answers_by_model(db, kind, []).get(model.name, {})
        again = {post: rows[post] for post, vote in before.items() if vote.label and post in rows}
        predicted = _answers(kind, scored | again, label, mapping, path)
        # Its labels are all that tells one detector from another.
        if changed := [post for post in again if predicted[post] != before[post].label]:
            raise InputError(
                f"{path.name} differs from what {model.name} has answered on {some(changed, 3)}, "
                "and a test of it holds for one detector alone: give this one another --name."
            )
        answers = {
            post: ModelAnswer(predicted[post], None if predicted[post] else EMPTY)
            for post in scored
        }
        run = store.put_run(db, round_, model.name, path.name)
        voted = {post for post, vote in model_answers(db, run, kind).items() if vote.label}
        if not unseen and (seen := (store.placed_for_training(db) & scored.keys()) - voted):
            answers |= dict.fromkeys(seen, ModelAnswer(failure=SEEN))
            log.warning(
                "%s posts are in a release's train or validation split, so %s has no vote on them. "
                "If it learned from none of them, give --unseen.",
                f"{len(seen):,}",
                name,
            )
        record_from_file(db, run, kind, answers)
        return state_of(project, db, run)


def _answers(
    kind: QuestionKind,
    rows: Mapping[str, Row],
    column: str,
    mapping: Mapping[str, str] | None,
    path: Path,
) -> dict[str, str]:
    typed = [(number, cells[column]) for number, cells in rows.values()]
    if kind.single:
        reader = LabelReader(kind.question.options, mapping, former=kind.former)
        reader.require(typed, path.name)
        warn_of_unused(mapping, (cell for _, cell in typed), path.name)
        answers = [reader.read(cell) or "" for _, cell in typed]
    elif mapping:
        raise InputError(f"--map translates single choices, and {kind.name} is none.")
    else:
        answers = read_answers(kind, ((number, [cell], "", "") for number, cell in typed), path)
    return dict(zip(rows, answers, strict=True))
