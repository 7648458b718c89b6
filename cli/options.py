"""Arguments that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core import InputError, Project, ProjectError, open_project
from ..core.project import project_root
from .output import invocation

Command = Callable[..., None]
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
        help="Where the posts are from: x, youtube, tiktok, facebook, instagram, reddit, telegram, "
        "whatsapp or other.",
    ),
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="How many processes to use on this machine.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]


def table_options(
    encoding: Annotated[
        str | None, typer.Option(metavar="E", help="The file's encoding, such as cp1256.")
    ] = None,
    delimiter: Annotated[
        str | None, typer.Option(metavar="D", help="The character between its cells, or tab.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="S", help="A workbook's sheet, by name or number.")
    ] = None,
) -> dict[str, Any]:
    return locals()


def post_options(
    text_column: TextColumn = None, id_column: IdColumn = None, platform: PlatformName = None
) -> dict[str, Any]:
    return locals()


def date_options(
    day_first: Annotated[
        bool, typer.Option("--day-first", help="Read 01/03/2026 as 1 March.")
    ] = False,
    month_first: Annotated[
        bool, typer.Option("--month-first", help="Read 01/03/2026 as 3 January.")
    ] = False,
) -> dict[str, Any]:
    if day_first and month_first:
        raise InputError("--day-first and --month-first contradict each other: give only one.")
    return {"day_first": day_first if day_first or month_first else None}


def vote_options(
    item_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column with the item's id.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    annotator_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column with the annotator's name.")
    ] = None,
    offsets: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="What spans' offsets count: code-points or utf-16."),
    ] = None,
) -> dict[str, Any]:
    return locals()


def with_options(*blocks: Callable[..., dict[str, Any]]) -> Callable[[Command], Command]:
    """Give a command the options of `blocks`. What those return arrives in its `**keywords`."""
    parameters = {block: signature(block).parameters for block in blocks}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            for block, names in parameters.items():
                given |= block(**{name: given.pop(name) for name in names})
            command(**given)

        declared = signature(command).parameters.values()
        every = [parameter for parameter in declared if parameter.kind != Parameter.VAR_KEYWORD]
        every += [parameter for shared in parameters.values() for parameter in shared.values()]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        run.__dict__["__signature__"] = Signature(every)
        return run

    return decorate


def named_folder() -> Path | None:
    """What -C gave."""
    return invocation.get().obj


def current_project() -> Project:
    """The project, from which nothing is erased until the command ends."""
    project = open_project(named_folder())
    invocation.get().with_resource(project.in_use())
    return project


def project_for_model(model: str) -> Project | None:
    """The project, which a general detector or a model's folder can do without."""
    if named_folder() is None and project_root() is None:
        return None
    try:
        return open_project(named_folder())
    except ProjectError:
        if named_folder() is None and (Path(model).name != model or Path(model).is_dir()):
            return None
        raise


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
