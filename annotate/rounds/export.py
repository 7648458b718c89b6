"""Every answer on record, as a table."""

from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from ...core import Project
from ...core.copies import copying
from ...core.labels import SKIP
from ...core.project import PathLike
from ...core.questions import LABEL_QUESTION
from ...core.tables import check_format, write_table
from .. import store
from ..questions import kinds_of
from ..store import Round, VoteRecord
from ..votes import Task, examples_in, read_tasks

_COLUMNS = (
    "round kind item annotator role label note guideline at superseded discarded excluded source"
)
_MODEL_COLUMNS = "round item model question label failure served source at"


def export_votes(project: Project, out: PathLike, round_name: str | None = None) -> int:
    """Write every answer ever recorded, oldest first, superseded ones too. Returns how many.

    A row's `role` is vote, gold or ruling or, where it counts for nothing, slip or held. It is
    example on a post that the round's guideline quotes, and counts for no agreement or accuracy.
    """
    path = Path(out)
    check_format(path)
    # Notes may quote posts.
    with copying(project, "export", path), project.read() as db:
        rounds = [store.get_round(db, round_name)] if round_name else store.every_round(db)
        kinds = kinds_of(project, db)
        examples = {round_: examples_in(db, round_) for round_ in rounds}
        answers = [
            (position, round_, task, record)
            for round_ in rounds
            for task in read_tasks(db, round_, kinds)
            # An answer that arrived late takes the place that it would have had.
            for position, record in zip(
                sorted(row.id for row in task.records), task.records, strict=True
            )
        ]
        answers.sort(key=lambda answer: answer[0])
        columns = _COLUMNS.split()
        if any(record.question != LABEL_QUESTION for *_, record in answers):
            columns.append("question")
        if any(record.given != record.answer for *_, record in answers):
            columns.append("given")
        rows = (_row(round_, task, record, examples[round_]) for _, round_, task, record in answers)
        return write_table(path, columns, ({name: row[name] for name in columns} for row in rows))


def _row(round_: Round, task: Task, record: VoteRecord, examples: Set[str]) -> dict[str, Any]:
    history, first = task.history(record.question), task.first_record(record.question)
    role = task.role
    if record.held:
        role = "held"
    elif record.answer not in ("", SKIP) and (
        not first or history.index(record) < history.index(first)
    ):
        role = "slip"
    elif task.post in examples and role != "ruling":
        role = "example"
    standing = [row for row in history if row.answer] or history
    return record._asdict() | {
        "round": round_.name,
        "kind": round_.kind,
        "item": task.post,
        "annotator": task.annotator,
        "role": role,
        "label": record.answer,
        "superseded": record not in standing[-1:],
        "discarded": bool(round_.discarded_at),
        "excluded": bool(task.excluded),
        "given": record.given if record.given != record.answer else None,
    }


def export_model_votes(project: Project, out: PathLike, round_name: str | None = None) -> int:
    """Write models' answers in the rounds that count, with those that were no vote."""
    path, columns = Path(out), _MODEL_COLUMNS.split()
    check_format(path)
    with project.read() as db:
        only = round_name and store.get_round(db, round_name, for_models=True)
        kinds = kinds_of(project, db)

        def rows() -> Iterator[dict[str, Any]]:
            for run in (run for run in store.model_runs(db) if only in (None, run.round)):
                for task in read_tasks(db, run.round, kinds, model=run.model):
                    about = {"round": run.round.name, "item": task.post, "model": run.model}
                    for record in task.records:
                        source = record.source or run.source
                        yield record._asdict() | about | {"label": record.answer, "source": source}

        oldest_first = sorted(rows(), key=lambda row: row["id"])
        return write_table(
            path, columns, ({name: row[name] for name in columns} for row in oldest_first)
        )
