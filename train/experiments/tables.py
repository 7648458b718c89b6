"""The scores of one model, as tables for a paper."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ...core.errors import counted
from ...core.project import PathLike
from ...core.reports.paper import PaperTable, check_document, write_document
from .evaluation import Evaluation
from .public_tests import Benchmark
from .report import cell

_INTERVALS = "Brackets are 95% intervals."


def write_scores(scores: Evaluation | Benchmark, path: PathLike) -> None:
    """Write what `evaluate` or `benchmark` found as tables, in a .docx, .tex or .md file."""
    check_document(Path(path))
    tables = _of_evaluation(scores) if isinstance(scores, Evaluation) else _of_benchmark(scores)
    write_document(Path(path), [table for table in tables if table.grid[1:]])


def _of_evaluation(evaluation: Evaluation) -> Iterable[PaperTable]:
    scores, model = evaluation.intervals, Path(evaluation.model).name
    source = f" of release {evaluation.release}" if evaluation.release else ""
    caption = [
        f"{model} on {counted(evaluation.scores.posts, 'post')}{source}: accuracy "
        f"{scores.accuracy}, weighted F1 {scores.weighted_f1}. {_INTERVALS}",
        evaluation.scores.caveat,
        evaluation.leakage,
        evaluation.seen
        and f"Of the posts offered, it had learned from or was tuned on {evaluation.seen:,}.",
    ]
    grid = [
        ["Label", "Precision", "Recall", "F1"],
        *([label, *map(cell, figures.values())] for label, figures in scores.labels.items()),
        ["Macro average", *map(cell, (scores.precision, scores.recall, scores.macro_f1))],
    ]
    yield PaperTable("scores", " ".join(str(part) for part in caption if part), grid)
    for number, (column, slices) in enumerate(evaluation.by.items(), start=1):
        grid = [[column, "Posts", "Accuracy", "Macro F1", "False alarms"]]
        grid += ([*map(cell, vars(part).values())] for part in slices)
        yield PaperTable(f"scores-by-{number}", f"{model} by {column}.", grid)


def _of_benchmark(benchmark: Benchmark) -> Iterable[PaperTable]:
    model = Path(benchmark.model).name
    yield PaperTable(
        "public-tests",
        f"{model} on public test sets. Any label but {benchmark.harmless} counts as a flag. Seen "
        "marks a corpus that it learned from, and posts that it was trained or tuned on are left "
        f"out. {_INTERVALS}",
        _grid("Test set, Posts, Macro F1, Precision, Recall, Seen, Left out", benchmark.sets),
    )
    narrow = "Cases share templates, so their 95% intervals are too narrow."
    yield PaperTable(
        "functions",
        f"{model} on SGHateCheck's functions. {narrow}",
        _grid("Function, Cases, Accuracy", benchmark.functions),
    )
    yield PaperTable(
        "groups",
        f"False alarms of {model} on SGHateCheck. Mentions are neutral and positive statements, "
        f"and harmless cases add counter speech and negated hate. {narrow}",
        _grid("Group, Mentions, Flagged, Harmless cases, Flagged", benchmark.groups),
    )


def _grid(header: str, rows: Mapping[str, object]) -> list[list[str]]:
    body = ([name, *map(cell, vars(row).values())] for name, row in rows.items())
    return [header.split(", "), *body]
