"""Labelling a file or a stream of posts, in constant memory."""

import json
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from io import IOBase
from itertools import chain, islice
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any, BinaryIO, TextIO, cast

import numpy as np

from ...collect.sources import table_of_posts
from ...core import InputError, Project, Tabular
from ...core.copies import copying
from ...core.extras import require_extra
from ...core.files import check_writable
from ...core.labels import harmless_label
from ...core.posts.reading import Reading
from ...core.progress import task
from ...core.questions import NONE
from ...core.tables import (
    TEXT,
    Row,
    Table,
    TableOptions,
    TableSource,
    check_fits,
    check_output,
    json_line,
    open_stream,
    read_pipe,
    without_broken_rows,
    write_table,
)
from ..executors import executor_for
from ..metrics import decide, flagged_class, flagged_from, score, threshold_for_precision
from ..model.model import Model, load_model, recipe_to_train
from .quality import Quality, quality_of

log = logging.getLogger("saring")

_SPREADSHEETS = (".csv", ".tsv", ".xlsx")
CHUNK = 512
_READ_AHEAD = 20_000


@dataclass(frozen=True)
class Cut:
    """A threshold: the probability from which a post gets `label`, and its scores on test posts."""

    threshold: float
    label: str
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Prediction(Tabular):
    """A summary of the posts that `predict` has labelled.

    `labels` counts the posts given each label, and `skipped` the rows that could not be read.
    `cut` is the threshold that a wanted precision chose, and `quality` the model's test score.
    """

    model: str
    output: Path | None
    rows: int
    skipped: int
    labels: dict[str, int]
    cut: Cut | None
    quality: Quality


def predict(
    project: Project | None,
    model: str | Path,
    file: TableSource | BinaryIO,
    *,
    output: str | Path | TextIO,
    text_column: str | None = None,
    precision: float | None = None,
    scheduler: str | None = None,
    sort: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Prediction:
    """Write the rows of `file`, in order, with a `label` and `probabilities` for each.

    `model` is a name in `project`, a folder, or a general detector such as "general-hate", which is
    trained at its first use. The last two need no project. An open `output` gets a JSON line for
    each post as soon as that is labelled. `precision` is the share of flagged posts that should be
    right. A Dask `scheduler`'s workers must see the model at the same path.
    `sort` puts the posts least likely to be harmless first, and so holds all of them in memory.
    """
    source = Path(file) if isinstance(file, str) else file
    target = Path(output) if isinstance(output, str) else output
    path = target if isinstance(target, Path) else None
    options = TableOptions(encoding, delimiter, sheet)
    check_precision(precision)
    if scheduler:
        require_extra("cluster", "--scheduler")
    if path:
        check_output(path, source if isinstance(source, Path) else None)
    if recipe_to_train(project, model):
        _check_files(project, source, path, text_column, options)
        with executor_for(scheduler=scheduler):
            pass  # One that does not answer is refused.
    loaded, cut = load_model(project, model), None
    problem, question = loaded.info.problem, loaded.info.question
    if question and sort:
        raise InputError(
            f"--sort goes by the harmless label, and {loaded.info.name} answers {question.name}: "
            "leave it out, and sort the output by a column of probabilities."
        )
    if question and question.when:
        log.warning(
            "%s is meant for posts whose %s. Its answers for other posts mean nothing.",
            loaded.info.name,
            question.condition,
        )
    if precision is not None:
        loaded, cut = at_precision(loaded, precision)
    table, column = _posts(project, source, text_column, options)
    quality = quality_of(loaded.info)
    log.info("%s", quality.summary)
    labels = loaded.info.labels
    added = ["label", "probabilities"]
    if path and path.suffix.lower() in _SPREADSHEETS:
        added += [f"probability_{label}" for label in labels]
    kept, done, skipped = _renamed(table.columns, added), 0, 0
    counts = dict.fromkeys([*labels, NONE] if problem.several else labels, 0)

    def records() -> Iterator[dict[str, Any]]:
        nonlocal done, skipped
        blank = 0
        chunks, total = chunks_of(table.rows, live=isinstance(source, IOBase))
        with task("Labelling posts", total) as advance:
            for rows, answers in _answers(chunks, column, loaded, scheduler):
                given = problem.decide(answers, loaded.info.threshold)
                for row, answer, shares in zip(rows, given, answers.tolist(), strict=True):
                    for label in problem.chosen(answer) or [NONE]:
                        counts[label] += 1
                    blank += not row.cells[column].strip()
                    values = (
                        problem.named(answer),
                        dict(zip(labels, shares, strict=True)),
                        *shares,
                    )
                    cells = {kept[name]: cell for name, cell in row.cells.items()}
                    yield cells | dict(zip(added, values, strict=False))
                skipped += table.report_problems()
                done += len(rows)
                advance(len(rows))
        skipped += table.report_problems()
        if blank:
            log.warning("%s rows have no text, so their labels mean nothing.", f"{blank:,}")
        if not done:
            raise _no_posts(table)

    harmless = harmless_label(labels)
    labelled = records()
    if sort:
        labelled = sorted(labelled, key=lambda record: record["probabilities"][harmless])
    if isinstance(target, Path):
        try:
            with copying(project, "export", target) if project else nullcontext():
                write_table(target, [*kept.values(), *added], labelled)
        except KeyboardInterrupt:
            log.warning("%s was not written. `--output -` keeps each post as it goes.", target)
            raise
    else:
        for record in labelled:
            target.write(json_line(record))
            target.flush()
    return Prediction(loaded.info.name, path, done, skipped, counts, cut, quality)


def _check_files(
    project: Project | None,
    source: Any,
    output: Path | None,
    text_column: str | None,
    options: TableOptions,
) -> None:
    """Find now what would stop the labelling after a long training. A pipe can be read but once."""
    if output:
        check_writable(output)
    if isinstance(source, IOBase):
        return
    (table, column), has_posts = _posts(project, source, text_column, options), False
    for number, row in enumerate(table.rows, start=1):
        has_posts = has_posts or bool(row.cells[column].strip())
        if output:
            check_fits(output, number, row.cells.values())
    if not has_posts:
        table.report_problems()
        raise _no_posts(table)


def _no_posts(table: Table) -> InputError:
    return InputError(f"{table.path.name} has no posts to label: check what was saved.")


def _posts(
    project: Project | None, source: Any, text_column: str | None, options: TableOptions
) -> tuple[Table, str]:
    """Whatever `collect import` reads, or a pipe, with the column of its texts."""
    text = TEXT.named(text_column)
    if isinstance(source, IOBase):
        table = read_pipe(cast(BinaryIO, source), text, options)
        column = table.column(text)
    else:
        reading = Reading(text, formats=project.settings.formats if project else ())
        table, column = table_of_posts(open_stream(source, options), reading)
    return without_broken_rows(table, TEXT.named(column)), column


def _answers(
    chunks: Iterable[list[Row]], column: str, model: Model, scheduler: str | None
) -> Iterator[tuple[list[Row], np.ndarray]]:
    info = model.info
    work = partial(_remotely, info.folder, info.created) if scheduler else model.probabilities
    pending: deque[tuple[list[Row], Future[np.ndarray]]] = deque()
    with executor_for(scheduler=scheduler) as (executor, room):
        for rows in chunks:
            pending.append((rows, executor.submit(work, [row.cells[column] for row in rows])))
            # After a short chunk, the next may be long in coming.
            while len(pending) == room or (pending and len(rows) < CHUNK):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        yield from ((rows, future.result()) for rows, future in pending)


def _remotely(folder: Path, created: str, texts: list[str]) -> np.ndarray:
    return _loaded(folder, created).probabilities(texts)


@lru_cache(maxsize=1)
def _loaded(folder: Path, created: str) -> Model:
    """A worker loads a model once. `created` tells a model from the one that it replaced."""
    return load_model(None, folder)


def _renamed(columns: list[str], added: list[str]) -> dict[str, str]:
    """A column that has the name of a new one gets `given_` before its own."""
    taken = {name.casefold() for name in added}
    names = {}
    for column in columns:
        name = column
        while name.casefold() in taken or (name != column and name in columns):
            name = f"given_{name}"
        names[column] = name
    return names


def chunks_of(rows: Iterator[Row], live: bool) -> tuple[Iterator[list[Row]], int | None]:
    """Give the rows in chunks and, if the end is near, their number, for the progress bar."""
    if live:
        return live_chunks(rows), None
    ahead = list(islice(rows, _READ_AHEAD))
    rows = chain(ahead, rows)
    chunks = iter(lambda: list(islice(rows, CHUNK)), [])
    return chunks, len(ahead) if len(ahead) < _READ_AHEAD else None


def live_chunks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Yield whatever has arrived, so that no post of a slow stream waits for others."""
    arrived: Queue[Row | Exception | None] = Queue(2 * CHUNK)

    def read() -> None:
        try:
            for row in rows:
                arrived.put(row)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    Thread(target=read, daemon=True).start()
    chunk = []
    while isinstance(latest := arrived.get(), Row):
        chunk.append(latest)
        if len(chunk) == CHUNK or arrived.empty():
            yield chunk
            chunk = []
    if chunk:
        yield chunk
    if latest:
        raise latest


def check_precision(wanted: float | None) -> None:
    if wanted is not None and not 0 < wanted <= 1:
        raise InputError("--precision is a share such as 0.8, and not a percentage.")


def at_precision(model: Model, wanted: float) -> tuple[Model, Cut]:
    """Give `model` the threshold that reaches the `wanted` precision on its validation posts.

    It goes by the predictions that are saved with the model, so it needs no release. The model's
    test scores become those at that threshold.
    """
    labels = model.info.labels
    if len(labels) != 2 or model.info.problem.several:
        raise InputError(
            "A threshold divides two labels only, of which a post has one: leave out --precision."
        )
    threshold, reached = threshold_for_precision(*_saved(model, "validation"), labels, wanted)
    if reached < wanted:
        raise InputError(
            f"The highest precision that {model.info.name} reaches on its validation posts is "
            f"{reached:.3f}, flagging ten or more: ask for a lower --precision."
        )
    truth, probabilities = _saved(model, "test")
    test = score(truth, decide(probabilities, threshold), labels)
    flagged = test.labels[flagged_class(labels)]
    label, least = flagged_from(labels, threshold)
    cut = Cut(least, label, flagged.precision, flagged.recall)
    return replace(model, info=replace(model.info, threshold=threshold, test=test)), cut


def _saved(model: Model, split: str) -> tuple[list[int], np.ndarray]:
    labels = model.info.labels
    rows = [row for row in model.info.predictions() if row["split"] == split]
    shares = (json.loads(row["probabilities"]) for row in rows)
    truth = [labels.index(row["true_label"]) for row in rows]
    return truth, np.array([[share[label] for label in labels] for share in shares])
