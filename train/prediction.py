"""Labelling a file of posts."""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ..core import InputError, Project
from ..core.progress import task
from ..core.tables import TEXT, Row, Table, check_format, read_table, write_table
from .executors import executor_for
from .models import Model, load_model

log = logging.getLogger("saring")

_CHUNK = 512
_READ_AHEAD = 100_000
_SPREADSHEETS = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Prediction:
    """`labels` counts the posts given each label. `skipped` counts rows that could not be read."""

    model: str
    output: Path
    rows: int
    skipped: int
    labels: dict[str, int]


def predict(
    project: Project | None,
    model: str | Path,
    file: str | Path,
    *,
    output: str | Path,
    text_column: str | None = None,
    scheduler: str | None = None,
) -> Prediction:
    """Write the rows of `file`, in order, with a `label` and `probabilities` for each.

    `model` is a name in `project`, or a folder, which needs no project. A column of the file
    that has the name of a new one is kept, with `given_` before its name. A Dask
    `scheduler`'s workers must see the model's folder at the same path.
    """
    source, target = Path(file), Path(output)
    check_format(target)
    if target.exists() and target.samefile(source):
        raise InputError(f"The output would replace {source.name} itself: name another file.")
    table = read_table(source, TEXT.named(text_column))
    column = table.column(TEXT.named(text_column))
    loaded = load_model(project, model)
    added = ["label", "probabilities"]
    if target.suffix.lower() in _SPREADSHEETS:
        added += [f"probability_{label}" for label in loaded.info.labels]
    kept = _renamed(table.columns, added)
    counts = dict.fromkeys(loaded.info.labels, 0)

    def records() -> Iterator[dict[str, Any]]:
        for cells, label, probabilities in _labelled(table, column, loaded, scheduler):
            counts[label] += 1
            yield {
                **{f"probability_{name}": share for name, share in probabilities.items()},
                **{kept[name]: cell for name, cell in cells.items()},
                "label": label,
                "probabilities": probabilities,
            }
        table.warn_of_problems()
        if not any(counts.values()):
            raise InputError(f"{source.name} has no posts to label: check what was saved.")

    if target.exists():
        log.warning("Replacing %s.", target)
    rows = write_table(target, [*kept.values(), *added], records())
    return Prediction(loaded.info.name, target, rows, len(table.problems), counts)


def _labelled(
    table: Table, column: str, model: Model, scheduler: str | None
) -> Iterator[tuple[dict[str, str], str, dict[str, float]]]:
    work = (
        partial(_remotely, model.info.folder, model.info.created)
        if scheduler
        else model.probabilities
    )
    pending: deque[tuple[list[Row], Future[np.ndarray]]] = deque()
    # Most files end within this, and progress can then show the time left.
    ahead = list(islice(table.rows, _READ_AHEAD))
    waiting, total = chain(ahead, table.rows), len(ahead) if len(ahead) < _READ_AHEAD else None
    with (
        executor_for(scheduler=scheduler) as (executor, room),
        task("Labelling posts", total) as advance,
    ):
        while True:
            while len(pending) < room and (rows := list(islice(waiting, _CHUNK))):
                pending.append((rows, executor.submit(work, [row.cells[column] for row in rows])))
            if not pending:
                return
            rows, future = pending.popleft()
            probabilities = future.result()
            labels = model.labels_for(probabilities)
            for row, label, shares in zip(rows, labels, probabilities.tolist(), strict=True):
                yield row.cells, label, dict(zip(model.info.labels, shares, strict=True))
            advance(len(rows))


def _remotely(folder: Path, created: str, texts: list[str]) -> np.ndarray:
    return _loaded(folder, created).probabilities(texts)


@lru_cache(maxsize=1)
def _loaded(folder: Path, created: str) -> Model:
    """A worker loads a model once. `created` tells a model from the one that it replaced."""
    return load_model(None, folder)


def _renamed(columns: list[str], added: list[str]) -> dict[str, str]:
    taken = {name.casefold() for name in added}
    names = {}
    for column in columns:
        name = column
        while name.casefold() in taken or (name != column and name in columns):
            name = f"given_{name}"
        names[column] = name
    return names
