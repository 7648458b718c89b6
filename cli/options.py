"""Arguments that several commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core import InputError, Project, ProjectError, open_project
from .output import invocation

TextColumn = Annotated[str | None, typer.Option(metavar="C", help="The column with the text.")]
IdColumn = Annotated[str | None, typer.Option(metavar="C", help="The column with the post's id.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="C", help="The column with the label.")]
LabelMap = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="OLD=NEW", help="Translate a label of the file. Repeatable."),
]
PlatformName = Annotated[
    str | None,
    typer.Option(
        "--platform",
        metavar="P",
        help="Where the posts are from: x, youtube, tiktok, facebook, instagram, reddit or other.",
    ),
]
DayFirst = Annotated[bool, typer.Option("--day-first", help="Read 01/03/2026 as 1 March.")]
MonthFirst = Annotated[bool, typer.Option("--month-first", help="Read 01/03/2026 as 3 January.")]
SheetName = Annotated[
    str | None, typer.Option("--sheet", metavar="S", help="A workbook's sheet, by name or number.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="How many processes to use on this machine.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]


def named_folder() -> Path | None:
    """What -C gave."""
    return invocation.get().obj


def current_project() -> Project:
    """The project, from which nothing is erased until the command ends."""
    project = open_project(named_folder())
    invocation.get().with_resource(project.in_use())
    return project


def project_for_model(model: str) -> Project | None:
    """The project, which a model that is named by its folder can do without."""
    try:
        return open_project(named_folder())
    except ProjectError:
        if named_folder() is None and (Path(model).name != model or Path(model).is_dir()):
            return None
        raise


def date_order(day_first: bool, month_first: bool) -> bool | None:
    if day_first and month_first:
        raise InputError("--day-first and --month-first contradict each other: give only one.")
    return day_first if day_first or month_first else None


def confirm(question: str, undone: str) -> None:
    typer.echo(f"{question} [y/N] ", nl=not sys.stdin.isatty(), err=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes", "ya"):
        raise InputError(f"{undone}: answer y, or give --yes.")


def names(listed: str | None) -> list[str] | None:
    """`a, b,c` as a list."""
    return None if listed is None else [name.strip() for name in listed.split(",") if name.strip()]


def pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    """Each `key=value` of a repeatable flag."""
    values = {}
    for pair in given or []:
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals:
            raise InputError(f"{flag} {pair} has no '=': write it as {flag} {pair}=VALUE.")
        if values.setdefault(key, value) != value:
            raise InputError(
                f"{flag} {key}={values[key]} and {flag} {key}={value} contradict each other: "
                "give only one."
            )
    return values
