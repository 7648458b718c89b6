"""`saring annotate question`, and `relabel`."""

from typing import Annotated

import typer

from ...core.errors import counted
from ..options import current_project, names, pairs
from ..output import command_group, report, table
from ..stages import annotate
from .shared import When, conditions

app = command_group("Ask more about each post than its label.")


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="It becomes a column in workbooks and releases.")],
    kind: Annotated[
        str, typer.Option(help="choice (one option), multi (any of them) or spans (words).")
    ] = "choice",
    options: Annotated[str | None, typer.Option(metavar="A,B", help="What can be chosen.")] = None,
    when: When = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="The options are a scale, lowest first.")
    ] = False,
    malay: Annotated[str, typer.Option(metavar="TEXT", help="Its wording in Malay.")] = "",
    english: Annotated[str, typer.Option(metavar="TEXT", help="Its wording in English.")] = "",
) -> None:
    """Add a question to saring.toml. New rounds ask it."""
    added = annotate.add_question(
        current_project(),
        name,
        kind,
        options=names(options) or (),
        when=conditions(when),
        ordered=ordered,
        malay=malay,
        english=english,
    )
    report(
        added, f"Added {name}. Explain it, with examples, in guideline.md.", "Next: saring status"
    )


@app.command()
def extend(
    options: Annotated[str, typer.Argument(metavar="A,B", help="The options to add.")],
    question: Annotated[str, typer.Option(metavar="Q", help="Whose options they are.")] = "label",
) -> None:
    """Add labels, or options to another question."""
    done = annotate.add_options(current_project(), names(options) or (), question=question)
    line = f"The options of {question} are now {', '.join(done.options)}."
    report(done, line, "Explain the new ones in guideline.md.", "Next: saring status")


@app.command("list")
def list_() -> None:
    """Show the project's questions, the label first."""
    listed = [*current_project().settings.all_questions.values()]
    rows = (
        [
            question.name,
            question.kind,
            (" < " if question.ordered else ", ").join(question.options),
            question.condition or "always",
        ]
        for question in listed
    )
    report({"questions": listed}, table(["question", "kind", "options", "asked when"], rows))


def relabel(
    changes: Annotated[
        list[str], typer.Argument(metavar="OLD=NEW...", help="Several may have one new name.")
    ],
    question: Annotated[str, typer.Option(metavar="Q", help="Whose options they are.")] = "label",
) -> None:
    """Rename or merge labels. Votes stay on record, and workbooks that are out still count."""
    done = annotate.relabel(current_project(), pairs(changes, "relabel"), question=question)
    report(
        done,
        f"{counted(done.votes, 'vote')} on {question} have a new name.",
        f"Its options are now {', '.join(done.options)}.",
        "Next: saring status",
    )
