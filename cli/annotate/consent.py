"""`saring annotate consent` and `saring annotate background`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...core.errors import counted
from ...core.tables import decode
from ..options import current_project, date_options, table_options, with_options
from ..output import command_group, report, table
from ..stages import annotate

app = command_group("Annotators' informed consent, with its date and the version of its text.")
background = command_group("Optional questions on annotators, which are released only as totals.")


@app.command("list")
def list_() -> None:
    """Show who has consented, when, and to which version of the text."""
    people = annotate.list_consent(current_project())
    header = ["annotator", "consent", "version", "date", "from", "background answers"]
    states = {person.consent for person in people}
    report(
        {"annotators": people},
        table(header, ([*vars(person).values()] for person in people))
        if people
        else "There are no annotators yet: name them with `saring annotate team A,B,C`.",
        "earlier" in states and "`earlier` is a yes to another text than today's.",
        states & {"earlier", "none"}
        and "The web page asks by itself. For others: saring annotate consent import FILE",
    )


@app.command()
def show(
    version: Annotated[
        int | None, typer.Argument(metavar="VERSION", help="Default: the text as it stands.")
    ] = None,
) -> None:
    """Print the information and consent text, or an earlier version of it."""
    shown = annotate.consent_text(current_project(), version)
    report(shown, shown.text or "consent.md is empty, so the web page asks for no consent.")


@app.command("set")
def set_(file: Annotated[Path, typer.Argument(help="The new text, in Markdown.")]) -> None:
    """Replace consent.md. If the text differs, the web page asks everyone again."""
    path = annotate.save_consent(current_project(), decode(file.read_bytes(), file))
    report({"consent": path}, f"Wrote {path}.")


@app.command("import")
@with_options(date_options, table_options)
def import_(
    file: Annotated[
        Path, typer.Argument(help="A table of annotator, consent, date and any background.")
    ],
    **file_options: Any,
) -> None:
    """Record the consent and background of people who work in workbooks or Doccano."""
    done = annotate.import_consent(current_project(), file, **file_options)
    report(
        done,
        f"Consent: {done.consented:,} yes, {done.declined:,} no, {done.known:,} already known. "
        f"Background: {counted(done.background, 'row')}.",
        "Next: saring annotate consent list",
    )


@background.command("set")
def set_questions(
    file: Annotated[Path, typer.Argument(help="The new questions, in TOML.")],
) -> None:
    """Check the questions, and replace background.toml."""
    path = annotate.save_background(current_project(), decode(file.read_bytes(), file))
    report({"background": path}, f"Wrote {path}.")


@background.command()
def withdraw(annotator: Annotated[str, typer.Argument(help="The annotator's name.")]) -> None:
    """Erase a person's answers on their background. Their votes and consent stay."""
    erased = annotate.withdraw_background(current_project(), annotator)
    report(
        {"annotator": annotator, "erased": erased},
        f"Erased {counted(erased, 'answer')} of {annotator}.",
        "Your own tables and earlier backups still hold them, though `restore` erases them again."
        if erased
        else None,
    )
