"""The tree of commands, and what happens around every one of them."""

import atexit
import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..core import progress
from ..core.errors import explained, is_disk_full
from . import collect, corpus, experiments, project, train
from .annotate import commands as annotate
from .annotate import estimate
from .output import Warnings, command_group, harmless, refuse_repeats, show_progress

CAMPAIGN = "A campaign, in the order of use"
# What --help lists. A name that is a group, such as `annotate server`, stands for its commands.
HEADINGS = {
    CAMPAIGN: """
        demo, open, init, status, collect import, collect youtube, collect filter, annotate gold,
        annotate qualify, annotate new, annotate push, annotate serve, annotate pull,
        annotate agreement, annotate close, annotate adjudicate, backup, corpus release,
        corpus audit, train fit, train predict""",
    "Buy posts from X": "collect count, collect search, collect stream, collect lookup",
    "Review what was collected": """
        collect find, collect words, collect keywords, collect imports, collect undo,
        collect rejects, collect restore, collect export""",
    "Prepare the annotators": """
        annotate guideline, annotate consent, annotate background, annotate team""",
    "Other ways to annotate": """
        annotate question, annotate links, annotate server, annotate import, annotate model""",
    "Mend a round": """
        annotate reopen, annotate pilot, annotate discard, annotate leave, annotate exclude,
        annotate relabel""",
    "Analyse votes": """
        annotate report, annotate aggregate, annotate alt-test, annotate estimate,
        annotate export""",
    "Bring in a corpus or a backup": "corpus fetch, corpus import, restore",
    "Check, share and erase": """
        report, corpus statement, corpus package,
        corpus list, corpus diff, corpus verify, corpus export, corpus publish, corpus forget""",
    "Make and use detectors": """
        train recipes, train models, train adapt, train ensemble, train distil, train import,
        train export, train serve""",
    "Run experiments": "train evaluate, train benchmark, train compare, train sweep, train augment",
}


class _HeadedGroup(TyperGroup):
    """A group whose help lists its commands under `HEADINGS`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        prefix = f"{self.name} " if ctx.parent else ""
        for heading, listed in HEADINGS.items():
            paths = map(str.strip, listed.split(","))
            names = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
            if not names:
                continue
            with formatter.section(heading):
                # At the top, only the campaign is described, so that it stays on the screen.
                if prefix or heading == CAMPAIGN:
                    formatter.write_dl([(name, self._summary(name)) for name in names])
                else:
                    formatter.write_text(", ".join(names))

    def _summary(self, name: str) -> str:
        command: Any = self
        for word in name.split():
            command = command.commands[word]
        return command.get_short_help_str(limit=200)


app = command_group("Build Malay hate-speech corpora and train detectors on them.")
app.add_typer(project.app)
app.add_typer(collect.app, name="collect", cls=_HeadedGroup)
annotate.app.add_typer(estimate.app)
app.add_typer(annotate.app, name="annotate", cls=_HeadedGroup)
app.add_typer(corpus.app, name="corpus", cls=_HeadedGroup)
train.app.add_typer(experiments.app)
app.add_typer(train.app, name="train", cls=_HeadedGroup)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"saring {version('saring')}")
        raise typer.Exit


@app.callback(
    cls=_HeadedGroup,
    context_settings={"max_content_width": 120},
    epilog="`saring collect --help` describes that stage's commands, and so do annotate, corpus "
    "and train. Every command has a --help of its own.",
)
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
    atexit.register(gc.freeze)  # Nor need Python search them for cycles as it exits.
    log = logging.getLogger("saring")
    warnings, level = Warnings(), log.level
    log.addHandler(warnings)
    log.setLevel(logging.INFO)
    shown = progress.display.set(show_progress)
    try:
        app(arguments, prog_name="saring")
    except Exception as error:
        if (message := explained(error, ["saring", *(arguments or sys.argv[1:])])) is None:
            raise
        if is_disk_full(error):
            # Files that a library left open fail once more when they are collected.
            sys.unraisablehook = lambda _: None
        _fail(message)
    finally:
        progress.display.reset(shown)
        log.removeHandler(warnings)
        log.setLevel(level)


def _fail(message: str) -> None:
    typer.echo(harmless(f"Error: {message}"), err=True)
    try:
        sys.stdout.flush()
    except OSError:
        # Or Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
