"""`saring annotate guideline`."""

from pathlib import Path
from typing import Annotated

import typer

from ...core.tables import decode
from ..options import current_project
from ..output import command_group, report
from ..stages import annotate

app = command_group("Change the guideline. Rounds that are out keep the one that they had.")


@app.command("set")
def set_(file: Annotated[Path, typer.Argument(help="The new guideline, in Markdown.")]) -> None:
    """Replace guideline.md."""
    path = annotate.save_guideline(current_project(), decode(file.read_bytes(), file))
    report({"guideline": path}, f"Wrote {path}.")


@app.command()
def example(
    post: Annotated[str, typer.Argument(metavar="ID", help="The post's id.")],
    label: Annotated[str, typer.Option(metavar="L", help="Its right label.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why that is right.")] = "",
) -> None:
    """Add a post, masked, to the guideline's examples."""
    path = annotate.add_example(current_project(), post, label, reason)
    report({"guideline": path}, f"Added it to the end of {path}.")
