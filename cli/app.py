"""The tree of commands, and what happens around every one of them."""

import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core import SaringError, progress
from ..core.errors import is_disk_full
from . import corpus, project
from .annotate import commands as annotate
from .annotate import estimate
from .collect import commands as collect
from .output import Warnings, command_group, show_progress
from .train import commands as train
from .train import experiments, predict

app = command_group("Build Malay hate-speech corpora and train detectors on them.")
app.add_typer(project.app)
app.add_typer(collect.app, name="collect")
annotate.app.add_typer(estimate.app)
app.add_typer(annotate.app, name="annotate")
app.add_typer(corpus.app, name="corpus")
train.app.add_typer(predict.app)
train.app.add_typer(experiments.app)
app.add_typer(train.app, name="train")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"saring {version('saring')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option(
            "-C", metavar="DIR", help="The project's folder. Default: here, or the nearest above."
        ),
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print Saring's version.")
    ] = False,
) -> None:
    context.obj = folder


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one sentence on standard error, and status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Commands hold many small records and make few cycles, so frequent collection only costs time.
    gc.set_threshold(100_000)
    log = logging.getLogger("saring")
    warnings = Warnings()
    log.addHandler(warnings)
    shown = progress.display.set(show_progress)
    try:
        app(arguments, prog_name="saring")
    except Exception as error:
        if (message := _explained(error)) is None:
            raise
        if is_disk_full(error):
            # Files that a library left open fail once more when they are collected.
            sys.unraisablehook = lambda _: None
        _fail(message)
    finally:
        progress.display.reset(shown)
        log.removeHandler(warnings)


def _explained(error: Exception) -> str | None:
    """What to tell the user, unless the fault is Saring's own."""
    if is_disk_full(error):
        return (
            "The disk is full: free some space where the project, the output and the temporary "
            "folder lie, and run this again."
        )
    if isinstance(error, SaringError):
        return str(error)
    if isinstance(error, OSError) and error.filename is not None:
        return (
            f"{error.filename2 or error.filename} cannot be used ({error.strerror}): "
            "check the path, and close the file if another program has it open."
        )
    return None


def _fail(message: str) -> None:
    typer.echo(f"Error: {message}", err=True)
    try:
        sys.stdout.flush()
    except OSError:
        # Or Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
