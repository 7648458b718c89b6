"""An experiment's files: a comparison as Markdown, LaTeX, CSV, and an HTML report with a plot."""

import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...core import InputError, Project
from ...core.files import check_writable, write_text
from ...core.intervals import Estimate
from ...core.reports import data_url, literal, new_plot, render, write_plots
from ...core.reports.paper import ENDINGS, PaperTable, check_document, write_document
from ...core.results import shown_in_table
from ...core.tables import check_output, write_table
from .results import Comparison, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

log = logging.getLogger("saring")

METHOD = (
    "Brackets are 95% intervals, and tests are paired t-tests, both corrected for overlapping "
    "splits (Nadeau and Bengio 2003). A score's interval also spans that of a Bayesian bootstrap "
    "of the tested posts. P-values are corrected for their number (Holm)."
)

Grid = list[list[str]]


def write_comparison(comparison: Comparison) -> None:
    caption = " ".join(
        [f"{comparison.protocol}, of {comparison.release}.", *comparison.notes, METHOD]
    )
    grids = [grid for grid in (scores_grid(comparison), tests_grid(comparison)) if grid[1:]]
    folder = comparison.folder
    record = msgspec.to_builtins(comparison, enc_hook=str)
    del record["folder"]
    # Word locks a document that it has open.
    check_writable(folder / "table.docx")
    path, text = folder / "comparison.json", json.dumps(record, indent=1) + "\n"
    if path.exists() and path.read_text(encoding="utf-8") != text:
        log.warning("This replaces the tables in %s: --name keeps several.", folder)
    write_text(path, text)
    captions = caption, " ".join(["Paired tests.", *comparison.notes])
    tables = [*map(PaperTable, ("scores", "tests"), captions, grids)]
    for ending in ENDINGS:
        write_document(folder / f"table{ending}", tables)
    notes = {"notes": " ".join(comparison.notes)}
    records = [_record(result) | notes for result in (*comparison.results, comparison.baseline)]
    write_table(folder / "table.csv", list(records[0]), records)
    columns = ["first", "second", "value", "low", "high", "p", "corrected_p", *notes]
    tests = (test | test["difference"] | notes for test in record["tests"])
    write_table(folder / "tests.csv", columns, tests)
    template = Path(__file__).with_name("report.html.jinja")
    write_plots(plot := _plot(comparison), folder, "scores")
    page = render(
        template, comparison=comparison, caption=caption, grids=grids, plot=data_url(plot)
    )
    write_text(folder / "report.html", page)


def scores_grid(comparison: Comparison) -> Grid:
    labels = [f"F1 {label}" for label in comparison.baseline.labels]
    header = ["Recipe", "Runs", "Macro F1", "Weighted F1", "Micro F1", *labels]
    return [
        [*header, "Training (s)", "Prediction (s)"],
        *(
            [
                result.recipe,
                f"{result.runs} of {len(result.by_run)}" if result.failures else str(result.runs),
                *map(cell, (result.macro_f1, result.weighted_f1, result.micro_f1)),
                *(cell(label["f1"]) for label in result.labels.values()),
                _number(result.training_seconds, 1),
                _number(result.prediction_seconds, 2),
            ]
            for result in (*comparison.results, comparison.baseline)
        ),
    ]


def tests_grid(comparison: Comparison) -> Grid:
    return [
        ["First", "Second", "Macro F1, first less second", "Corrected p"],
        *(
            [test.first, test.second, cell(test.difference), _p(test.corrected_p)]
            for test in comparison.tests
        ),
    ]


def cell(value: object) -> str:
    """The reason why a figure is undefined would not fit in a paper's table."""
    return shown_in_table(None if isinstance(value, Estimate) and value.value is None else value)


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _p(value: float | None) -> str:
    return "below 0.001" if value is not None and value < 0.001 else _number(value, 3)


def _record(result: Result) -> dict[str, object]:
    estimates = {key: getattr(result, key) for key in ("macro_f1", "weighted_f1", "micro_f1")}
    for label, figures in result.labels.items():
        estimates |= {f"{key}_{label}": estimate for key, estimate in figures.items()}
    record: dict[str, object] = {"recipe": result.recipe, "runs": result.runs}
    for key, figure in estimates.items():
        record |= {key: figure.value, f"{key}_low": figure.low, f"{key}_high": figure.high}
    return record | {
        key: getattr(result, key) for key in ("training_seconds", "prediction_seconds", "added")
    }


def _plot(comparison: Comparison) -> "Axes":
    results = [*comparison.results, comparison.baseline]
    axes = new_plot(height=1 + 0.45 * len(results))
    for place, result in enumerate(results):
        runs, mean = [score for score in result.by_run if score is not None], result.macro_f1
        axes.plot(runs, [place] * len(runs), ".", color="#9db4d0")
        if mean.low is not None and mean.high is not None:
            axes.hlines(place, mean.low, mean.high, color="#2166ac")
        if mean.value is not None:
            axes.plot(mean.value, place, "o", color="#2166ac")
    axes.set_yticks(range(len(results)), [literal(result.recipe) for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xlabel("Macro F1: each run, and the mean with its 95% interval")
    return axes


def check_destination(
    project: Project | None, path: Path, sources: Iterable[Path], *, document: bool = False
) -> None:
    """Refuse a `path` that cannot be written, or whose writing would damage something.

    It is for a table of data or, as a `document`, for a paper's tables.
    """
    target = path.resolve()
    sources = list(sources)
    sealed = (project.releases, project.models) if project else ()
    for folder in (*sealed, *filter(Path.is_dir, sources)):
        if target.is_relative_to(folder.resolve()):
            raise InputError(f"The files in {folder} must not change: put --output elsewhere.")
    if target.is_dir():
        raise InputError(f"{path} is a folder: give --output the name of a file.")
    nearest = next(parent for parent in target.parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is no folder that you can write in: put --output elsewhere.")
    if not document:
        check_output(path, *sources)
        return
    check_document(path)
    if project and target in (project.guideline, project.consent):
        raise InputError(f"{path.name} is the project's own: put --output elsewhere.")
    if target.exists():
        log.warning("Replacing %s.", path)
