"""What commands print: results on standard output, progress and warnings on standard error."""

import logging
import re
import sys
import time
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

import msgspec
import typer
from rich.cells import cell_len
from typer.core import TyperCommand, TyperOption

from ..core.errors import InputError, some
from ..core.progress import Advance
from ..core.results import json_value, shown_in_table

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_SECONDS = 10

invocation: ContextVar[typer.Context] = ContextVar("invocation")


def refuse_repeats(command: Any, ctx: Any, arguments: list[str]) -> None:
    """The parser would keep an option's last value, and drop the others."""
    *_, given = command.make_parser(ctx).parse_args([*arguments])
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag):
            commas = ", with commas between the names" if "," in (option.metavar or "") else ""
            raise InputError(f"{option.opts[0]} is given {times} times: give it once{commas}.")


class _Command(TyperCommand):
    """A command that takes --json, and is the `invocation` while it runs."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        explanation = "Print one JSON object and nothing else."
        self.params.append(TyperOption(param_decls=["--json"], is_flag=True, help=explanation))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        ctx.meta["json"] = ctx.params.pop("json")
        invocation.set(ctx)
        return super().invoke(ctx)


class _Group(typer.Typer):
    """A group whose commands are each a `_Command`."""

    def command(self, name: str | None = None, **options: Any) -> Any:
        return super().command(name, cls=_Command, **options)


def wants_json() -> bool:
    return bool(invocation.get().meta["json"])


def command_group(description: str) -> typer.Typer:
    return _Group(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def report(result: object, *lines: object) -> None:
    """Print `result` (a dataclass or a dict) as JSON, or else the `lines`.

    A line that is false is left out, so one that may not apply is written `skipped and "..."`.
    """
    if wants_json():
        typer.echo(msgspec.json.encode(result, enc_hook=json_value).decode())
    else:
        typer.echo(harmless("\n".join(str(line) for line in lines if line)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. Numbers stand to the right, and None is a dash."""
    values = list(rows)
    cells = [list(header), *([shown_in_table(value) for value in row] for row in values)]
    for place in range(len(header)):
        width = max(cell_len(row[place]) for row in cells)
        right = any(isinstance(row[place], int | float) for row in values)
        for row in cells:
            padding = " " * (width - cell_len(row[place]))
            row[place] = padding + row[place] if right else row[place] + padding
    return "\n".join("  ".join(row).rstrip() for row in cells)


def excerpt(text: str, length: int = 70) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def in_context(text: str, spans: Sequence[tuple[int, int]], length: int = 100) -> str:
    """A line of `text` from a little before its first span, with each span «marked»."""
    start = max(0, spans[0][0] - length // 3) if spans and len(text) > length else 0
    for first, last in reversed(spans):
        text = f"{text[:first]}«{text[first:last]}»{text[last:]}"
    return excerpt(("…" if start else "") + text[start:], length)


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def columns_taken(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{role} from {column!r}" for role, column in columns.items()) + "."


def details_kept(metadata: Sequence[str], platforms: Mapping[str, int]) -> list[str]:
    lines = []
    if metadata:
        lines.append(f"Metadata: {some(metadata, 12)}.")
    if platforms:
        lines.append(f"Platform: {listed(platforms)}.")
    return lines


class Warnings(logging.Handler):
    """The handler that prints the library's warnings and notes on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        kind = "Warning: " if record.levelno >= logging.WARNING else ""
        typer.echo(harmless(kind + record.getMessage()), file=sys.stderr)


@contextmanager
def show_progress(description: str, total: int | None) -> Generator[Advance]:
    """A bar on a terminal; in a log, a line every ten seconds."""
    if not sys.stderr.isatty():
        yield _logged(description, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda steps: bar.advance(task, steps)


def _logged(description: str, total: int | None) -> Advance:
    started = shown = time.monotonic()
    done = 0

    def advance(steps: int) -> None:
        nonlocal done, shown
        done += steps
        if (moment := time.monotonic()) - shown >= _LOG_SECONDS:
            shown = moment
            line = f"{description}: {done:,}"
            if total and done:
                left = timedelta(seconds=round((moment - started) * (total - done) / done))
                line += f" of {total:,}, {left} left"
            typer.echo(line, err=True)

    return advance


def harmless(text: str) -> str:
    """`text` without the control characters by which a post could steer the terminal."""
    return _CONTROLS.sub(" ", text)
