"""What the `saring annotate` commands have in common."""

from typing import Annotated

import typer

from ...core import Project
from ...core.errors import some
from ..options import names, pairs
from ..output import counted, excerpt, listed, report
from ..stages import annotate

RoundName = Annotated[str, typer.Argument(metavar="ROUND", help="The round's name.")]
Annotators = Annotated[str | None, typer.Option(metavar="A,B,C", help="The annotators' names.")]
AnnotatorColumns = Annotated[
    str | None,
    typer.Option("--annotators", metavar="A,B,C", help="The annotators' columns, in a wide table."),
]
Models = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The voters that are models. They never count as people."),
]
Size = Annotated[
    int | None, typer.Option(metavar="N", help="How many posts. Default: from saring.toml.")
]
Via = Annotated[
    str | None,
    typer.Option(
        metavar="PLATFORM", help="Such as sheets, web or doccano. Default: via in saring.toml."
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The random seed for sampling.")]
When = Annotated[
    list[str] | None,
    typer.Option(metavar="Q=A,B", help="It is asked only after these answers. Repeatable."),
]


def conditions(when: list[str] | None) -> dict[str, tuple[str, ...]]:
    return {name: (*(names(answers) or ()),) for name, answers in pairs(when, "--when").items()}


def next_line(project: Project, *rounds: str) -> str:
    """The step that the first unfinished one of `rounds` needs."""
    states = (annotate.round_state(project, name) for name in rounds)
    steps = (f"Next: {state.next} ({state.why})" for state in states if state.next)
    return next(steps, "Next: saring status")


def tally_line(tally: "annotate.Tally") -> str:
    rest = {
        "changed": tally.changed,
        "skipped": tally.skipped,
        "already known": tally.known,
        "held back": tally.held_back,
        "with only a new note": tally.notes,
    }
    others = "".join(f", {count:,} {what}" for what, count in rest.items() if count)
    return f"{counted(tally.added, 'new answer')}{others}."


def sitting_line(state: "annotate.SittingState") -> str:
    failed = f" No vote: {listed(state.no_vote)}." if state.no_vote else ""
    return f"The model {state.name} has {counted(state.votes, 'vote')} in {state.round}.{failed}"


def columns_line(columns: dict[str, list[str]]) -> str | None:
    taken = (f"{role}: {some(map(excerpt, names), 12)}" for role, names in columns.items())
    return f"Columns taken for {'; '.join(taken)}." if columns else None


def report_new_round(made: "annotate.NewRound") -> None:
    gold = f" and {made.hidden_gold:,} of hidden gold" if made.hidden_gold else ""
    report(
        made,
        f"Made {made.kind} round {made.round} via {made.via}: {counted(made.posts, 'post')}{gold}.",
        f"To label: {listed(made.tasks)}.",
        f"Next: saring annotate push {made.round}",
    )
