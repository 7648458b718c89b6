"""What the `saring annotate` commands have in common."""

from typing import Annotated

import typer

from ...core import Project
from ...core.errors import counted, some
from ..options import names, pairs
from ..output import excerpt, listed, report, table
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
Push = Annotated[bool, typer.Option("--push", help="Also send the work out, as `push` does.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The random seed for sampling.")]
When = Annotated[
    list[str] | None,
    typer.Option(metavar="Q=A,B", help="It is asked only after these answers. Repeatable."),
]


def conditions(when: list[str] | None) -> dict[str, tuple[str, ...]]:
    return {name: (*(names(answers) or ()),) for name, answers in pairs(when, "--when").items()}


def next_line(project: Project, *rounds: str) -> str:
    """The step that the first unfinished one of `rounds` needs."""
    for state in (annotate.round_state(project, name) for name in rounds):
        if state.next == f"saring annotate pull {state.name}":
            return f"Next: {state.next} ({state.why}), or `close`, which also pulls"
        if state.next:
            return f"Next: {state.next} ({state.why})"
        if state.kind == "pilot":
            return (
                f"To keep its settled posts as gold: saring annotate gold adopt {state.name}\n"
                "Next, once guideline.md has what the pilot taught you: saring status"
            )
    return "Next: saring status"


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


def run_line(state: "annotate.RunState") -> str:
    failed = f" No vote: {listed(state.no_vote)}." if state.no_vote else ""
    return f"The model {state.name} has {counted(state.votes, 'vote')} in {state.round}.{failed}"


def columns_line(columns: dict[str, list[str]]) -> str | None:
    taken = (f"{role}: {some(map(excerpt, names), 12)}" for role, names in columns.items())
    return f"Columns taken for {'; '.join(taken)}." if columns else None


def places_lines(places: dict[str, list[str]], accounts: str | None) -> list[str | None]:
    """Where each person finds the work that was pushed."""
    rows = [(person, place) for person, theirs in places.items() for place in theirs]
    workbooks = any(place.endswith(".xlsx") for _, place in rows)
    return [
        table(["annotator", "workbook" if workbooks else "address"], rows) if rows else None,
        "Give each their own, and put it back there when it is filled in." if workbooks else None,
        f"Their passwords are in {accounts}." if accounts else None,
    ]


def report_new_round(project: Project, made: "annotate.NewRound") -> None:
    gold = f" and {made.hidden_gold:,} of hidden gold" if made.hidden_gold else ""
    report(
        made,
        f"Made {made.kind} round {made.round} via {made.via}: {counted(made.posts, 'post')}{gold}.",
        f"To label: {listed(made.tasks)}.",
        *places_lines(made.places, made.accounts),
        next_line(project, made.round)
        if made.pushed
        else f"Next: saring annotate push {made.round}",
    )


def no_vote_line(name: str, judged: "annotate.AltTest | annotate.ModelAgreement") -> str | None:
    if not judged.no_vote:
        return None
    line = f"{name} gave no vote: {listed(judged.no_vote)}."
    by_label = ", ".join(
        f"{counts.no_vote:,} of {counts.items:,} {label}"
        for label, counts in judged.no_vote_by_label.items()
    )
    return (
        f"{line} It agrees with nobody on {by_label}, by the people's label." if by_label else line
    )
