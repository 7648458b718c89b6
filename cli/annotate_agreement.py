"""The `saring annotate` commands that measure."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core import InputError
from .annotate_shared import AnnotatorColumns, ItemColumn, RoundName
from .options import Json, LabelMap, TextColumn, names, pairs, project_of
from .output import command_group, counted, listed, report, table

if TYPE_CHECKING:
    from ..annotate import Coefficients, Vote

app = command_group("")

SomeRound = Annotated[str | None, typer.Argument(metavar="ROUND", help="Default: all main rounds.")]
VotesFile = Annotated[Path | None, typer.Option(metavar="VOTES", help="Needs no project.")]
_MOST_PAIRS = 15


@app.command()
def agreement(
    context: typer.Context,
    name: SomeRound = None,
    file: VotesFile = None,
    item_column: ItemColumn = None,
    text_column: TextColumn = None,
    annotators: AnnotatorColumns = None,
    mapping: LabelMap = None,
    as_json: Json = False,
) -> None:
    """Fleiss' kappa, Krippendorff's alpha, Gwet's AC1 and Cohen's kappa, from first votes."""
    from ..annotate import agreement, measure_agreement

    if file:
        found = measure_agreement(_read(name, file, item_column, text_column, annotators, mapping))
    else:
        found = agreement(project_of(context), name)
    rows: dict[str, Coefficients] = {"all": found}
    if len(found.by_label) > 2:
        rows |= {f"label {label}": one for label, one in found.by_label.items()}
    if len(found.by_round) > 1:
        rows |= {f"round {round_}": one for round_, one in found.by_round.items()}
    figures = [
        (what, one.items, one.fleiss_kappa, one.krippendorff_alpha, one.gwet_ac1)
        for what, one in rows.items()
    ]
    furthest = sorted(found.pairs, key=lambda pair: pair.same)[:_MOST_PAIRS]
    cohen = [
        (f"{one.first}, {one.second}", one.items, one.same, one.cohen_kappa) for one in furthest
    ]
    hidden = len(found.pairs) - len(cohen)
    report(
        found,
        as_json,
        f"{counted(found.items, 'item')} with two votes or more, from "
        f"{counted(len(found.annotators), 'annotator')}: {found.unanimous:,} unanimous, "
        f"{found.no_majority:,} with no majority.",
        f"Labels: {', '.join(found.by_label)}. Brackets are 95% bootstrap intervals.\n",
        table(["", "items", "Fleiss' kappa", "Krippendorff's alpha", "Gwet's AC1"], figures),
        "\n" + table(["pair", "items", "same vote", "Cohen's kappa"], cohen) if cohen else None,
        f"{hidden:,} pairs that agree more are in --json." if hidden else None,
    )


@app.command()
def aggregate(
    context: typer.Context,
    name: SomeRound = None,
    file: VotesFile = None,
    method: Annotated[Literal["dawid-skene", "majority"], typer.Option()] = "dawid-skene",
    output: Annotated[Path | None, typer.Option(help="For each item's label.")] = None,
    item_column: ItemColumn = None,
    text_column: TextColumn = None,
    annotators: AnnotatorColumns = None,
    mapping: LabelMap = None,
    as_json: Json = False,
) -> None:
    """Estimate labels and each annotator's confusion matrix, without recording anything."""
    from ..annotate import aggregate, current_votes, write_aggregated

    if file:
        votes = _read(name, file, item_column, text_column, annotators, mapping)
    else:
        votes = current_votes(project_of(context), name)
    found = aggregate(votes, method)
    if output:
        write_aggregated(found, output)
    rows = [
        (person, true, *voted.values())
        for person, matrix in found.confusion.items()
        for true, voted in matrix.items()
    ]
    header = ["annotator", "true label", *dict.fromkeys(f"votes {row[1]}" for row in rows)]
    counts = Counter(label or "no majority" for label in found.labels.values())
    report(
        found,
        as_json,
        table(header, rows) + "\n" if rows else None,
        f"{counted(len(found.labels), 'item')}: {listed(counts)}.",
        f"Wrote {output}." if output else None,
    )


@app.command("report")
def report_(context: typer.Context, name: RoundName, as_json: Json = False) -> None:
    """Write a round's HTML report now, without closing it."""
    from ..annotate import write_report

    path = write_report(project_of(context), name)
    report({"report": path}, as_json, f"Open {path} in a browser.")


def _read(
    name: str | None,
    file: Path,
    item: str | None,
    text: str | None,
    annotators: str | None,
    mapping: list[str] | None,
) -> "list[Vote]":
    from ..annotate import read_votes

    if name:
        raise InputError("A round and a file are two sets of votes: give one of them.")
    renamed = pairs(mapping, "--map")
    return read_votes(
        file, item_column=item, text_column=text, annotators=names(annotators), mapping=renamed
    )
