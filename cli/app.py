"""The tree of commands, and what happens around every one of them."""

import io
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core import SaringError, progress
from . import annotate, collect, corpus, project, train, train_experiments, train_predict
from .output import Warnings, command_group, show_progress

app = command_group("Build Malay hate-speech corpora and train detectors on them.")
app.add_typer(project.app)
app.add_typer(collect.app, name="collect")
app.add_typer(annotate.app, name="annotate")
app.add_typer(corpus.app, name="corpus")
train.app.add_typer(train_predict.app)
train.app.add_typer(train_experiments.app)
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
        typer.Option("-C", metavar="DIR", help="The project. Default: here or the nearest above."),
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
    log = logging.getLogger("saring")
    warnings = Warnings()
    log.addHandler(warnings)
    shown = progress.display.set(show_progress)
    try:
        app(arguments, prog_name="saring")
    except SaringError as error:
        _fail(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        _fail(
            f"{error.filename2 or error.filename} cannot be used ({error.strerror}): "
            "check the path, and close the file if another program has it open."
        )
    finally:
        progress.display.reset(shown)
        log.removeHandler(warnings)


def _fail(message: str) -> None:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(1)
