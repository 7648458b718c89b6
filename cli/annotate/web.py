"""`saring annotate serve` and `saring annotate links`."""

import io
from typing import Annotated
from urllib.parse import urlsplit

import typer

from ...core import open_project
from ..options import current_project, named_folder
from ..output import command_group, report, wants_json
from ..stages import annotate
from .shared import RoundName

app = command_group("")


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="0.0.0.0 lets in phones on the same network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8780,
) -> None:
    """Serve the web page on which annotators label, until Ctrl+C."""

    def ready(url: str) -> None:
        report(
            {"url": url},
            f"Serving at {url} until Ctrl+C. Other commands can run meanwhile.",
            "Next, in another terminal: saring annotate links ROUND",
        )

    # Not `current_project`, which would hold off `corpus forget` for as long as this runs.
    annotate.serve(open_project(named_folder()), host=host, port=port, ready=ready)


@app.command()
def links(
    name: RoundName,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Where phones reach the page. Default: web_url in saring.toml, or else serve's.",
        ),
    ] = None,
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this person's, to be scanned.")
    ] = None,
    revoke: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Make this person's link stop working.")
    ] = None,
    renew: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Replace this person's link.")
    ] = None,
    renew_progress: Annotated[
        bool, typer.Option("--renew-progress", help="Replace the link to the round's progress.")
    ] = False,
) -> None:
    """Print each person's link and QR code, and the link to the round's progress."""
    made = annotate.round_links(
        current_project(),
        name,
        base=base,
        annotator=annotator,
        revoke=revoke or (),
        renew=renew or (),
        renew_progress=renew_progress,
    )
    for person, url in () if wants_json() else made.links.items():
        typer.echo(f"{person}: {url}")
        _print_qr_code(url)
    local = urlsplit(made.progress).hostname in ("127.0.0.1", "localhost", "::1")
    report(
        made,
        "Send each person their own link. Whoever has it can answer in their name.",
        "These open on this computer only. For phones, run `saring annotate serve --host 0.0.0.0` "
        "and then this again, or give a tunnel's address with --base."
        if local
        else None,
        f"Revoked, until --renew: {', '.join(made.revoked)}." if made.revoked else None,
        None if annotator else f"Progress, for you alone: {made.progress}",
        f"Next, when the answers are in: saring annotate close {name}"
        if made.served
        else "Next: saring annotate serve",
    )


def _print_qr_code(url: str) -> None:
    import segno

    drawn = io.StringIO()
    segno.make_qr(url).terminal(drawn, compact=True, border=2)
    # Its blocks are the light parts, whatever the terminal's own colours.
    for line in drawn.getvalue().splitlines():
        typer.secho(line, fg="bright_white", bg="black")
    typer.echo()
