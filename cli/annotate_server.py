"""`saring annotate server`."""

from typing import TYPE_CHECKING, Annotated

import typer

from .options import Json
from .output import command_group, report

if TYPE_CHECKING:
    from ..annotate import ServerStatus

app = command_group("Run a Doccano server on this machine.")


@app.command()
def start(
    host: Annotated[
        str | None, typer.Option(help="Default: 127.0.0.1. 0.0.0.0 lets other machines in.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="Default: the last one used, or 8765.")] = None,
    as_json: Json = False,
) -> None:
    """Start Doccano and its worker, installing it the first time."""
    from ..annotate import start_server

    _report(start_server(host=host, port=port), as_json)


@app.command()
def stop(as_json: Json = False) -> None:
    """Stop Doccano. Everything in it is kept."""
    from ..annotate import stop_server

    report(stop_server(), as_json, "Doccano is stopped. Everything in it is kept.")


@app.command()
def status(as_json: Json = False) -> None:
    """Show whether Doccano and its worker are running."""
    from ..annotate import server_status

    _report(server_status(), as_json)


def _report(server: "ServerStatus", as_json: bool) -> None:
    cure = "`saring annotate server start` starts it"
    if not server.running:
        report(server, as_json, f"Doccano is not running: {cure}.")
        return
    report(
        server,
        as_json,
        f"Doccano is running at {server.url}.",
        None
        if server.worker
        else f"Its worker is not, so nothing can be pushed or pulled: {cure}.",
        f"The passwords of admin and of the annotators are in {server.accounts}.",
    )
