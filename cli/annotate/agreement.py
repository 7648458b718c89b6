"""The `saring annotate` commands that measure."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...core import InputError, Project, ProjectError
from ...core.errors import counted, some
from ...core.questions import LABEL_QUESTION, Question
from ...core.tables import check_output
from ..options import (
    LabelMap,
    current_project,
    names,
    pairs,
    table_options,
    vote_options,
    with_options,
)
from ..output import command_group, listed, report, table
from ..stages import annotate
from .shared import Models, RoundName, When, columns_line, conditions, no_vote_line

if TYPE_CHECKING:
    from ...annotate import Measured, ReadVotes

app = command_group("")

SomeRound = Annotated[str | None, typer.Argument(metavar="ROUND", help="Default: all main rounds.")]
VotesFile = Annotated[
    Path | None,
    typer.Option(metavar="VOTES", help="A file of votes, in place of a round. Needs no project."),
]
Voters = Annotated[
    str | None,
    typer.Option(
        "--annotators", metavar="A,B,C", help="Only these annotators, or these columns of a file."
    ),
]
_MOST_PAIRS = 15


@app.command()
@with_options(vote_options, table_options)
def agreement(
    rounds: Annotated[
        list[str] | None,
        typer.Argument(metavar="ROUND...", help="One or more. Default: all main rounds."),
    ] = None,
    file: VotesFile = None,
    annotators: Voters = None,
    mapping: LabelMap = None,
    question: Annotated[
        str, typer.Option(metavar="Q", help="The question, which in a file is also its column.")
    ] = "label",
    kind: Annotated[
        str | None,
        typer.Option(help="A file's kind: choice, multi or spans. Default: as in the project."),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="A,B", help="A file's options as a scale, lowest first.")
    ] = None,
    when: When = None,
    models: Models = None,
    **file_options: Any,
) -> None:
    """Measure inter-annotator agreement: Fleiss' and Cohen's kappa, Krippendorff's alpha, AC1."""
    people, renamed = names(annotators), pairs(mapping, "--map")
    if not file and (kind or order or when):
        raise InputError("--kind, --order and --when describe a --file: saring.toml has a round's.")
    if order and kind not in (None, Question.kind):
        raise InputError(f"Only a choice has an order, and this is --kind {kind}: leave one out.")
    scale = (*(names(order) or ()),)
    asked = Question(question, kind or Question.kind, scale, bool(scale), conditions(when))
    described = bool(kind or order or when)
    voters = {"annotators": people, "models": names(models), "mapping": renamed}
    if read := read_file(rounds, file, file_options, asked, described, **voters):
        measured, compared, quoted, pilots = read.measure(), read.compare_models(), 0, {}
    else:
        project = current_project()
        measured = annotate.agreement_on(
            project, question, rounds, annotators=people, mapping=renamed
        )
        quoted = annotate.quoted_items(project, rounds, question=question)
        is_whole = not (rounds or people or renamed)
        pilots = annotate.pilot_agreement(project, question) if is_whole else {}
        compared = annotate.model_agreement(
            project,
            rounds,
            question=question,
            models=names(models),
            annotators=people,
            mapping=renamed,
        )
    lines = (
        _on_a_choice(measured) if isinstance(measured, annotate.Agreement) else _on_any(measured)
    )
    result = _with_reading(measured, read) | ({"models": compared} if compared else {})
    if quoted:
        result = result | {"quoted_items": quoted}
        lines.insert(1, f"Left out: {counted(quoted, 'item')} that the guideline quotes.")
    result = result | ({"pilots": pilots} if pilots else {})
    report(result, how_read(read), *lines, _on_pilots(pilots), _on_models(compared))


def _on_pilots(pilots: dict[str, "Measured"]) -> str | None:
    rows = [(name, *measured.figures()[0]) for name, measured in pilots.items()]
    shown = table(["pilot", "", "items", "agreement"], rows)
    return f"\nPilots, which count in no figure above:\n{shown}" if rows else None


def _on_models(compared: dict[str, "annotate.ModelAgreement"]) -> str | None:
    header = ["model", "items", "no vote", "same as a person", "among people"]
    header += ["Cohen's kappa with majority", "against all"]
    rows = [
        (
            name,
            model.items,
            sum(model.no_vote.values()),
            model.same,
            model.same_among_people,
            model.cohen_kappa,
            len(model.against_all),
        )
        for name, model in compared.items()
    ]
    failed = filter(None, (no_vote_line(name, model) for name, model in compared.items()))
    lines = ["\nModels, which count in no figure above:", table(header, rows), *failed]
    return "\n".join(lines) if rows else None


def _any_project() -> Project | None:
    with suppress(ProjectError):
        return current_project()


def _on_any(measured: "Measured") -> list[str | None]:
    return [
        f"{counted(measured.items, 'item')} with two answers or more.",
        "Brackets are 95% intervals.\n",
        table(["", "items", "agreement"], measured.figures()),
    ]


def _on_a_choice(measured: "annotate.Agreement") -> list[str | None]:
    figures = [
        (what, part.items, part.fleiss_kappa, part.krippendorff_alpha, part.gwet_ac1)
        for what, part in measured.parts().items()
    ]
    furthest = sorted(measured.pairs, key=lambda pair: pair.same)[:_MOST_PAIRS]
    cohen = [
        (f"{pair.first}, {pair.second}", pair.items, pair.same, pair.cohen_kappa)
        for pair in furthest
    ]
    hidden = len(measured.pairs) - len(cohen)
    people = (
        f", from {counted(len(measured.annotators), 'annotator')}" if measured.annotators else ""
    )
    return [
        f"{counted(measured.items, 'item')} with two votes or more{people}: the first votes all "
        f"agree on {measured.unanimous:,}, and have no majority on {measured.no_majority:,}.",
        f"Left out: {counted(measured.lone_votes, 'item')} with one vote."
        if measured.lone_votes
        else None,
        f"Left out of the whole: {counted(measured.repeated_votes, 'vote')} on a post that the "
        "same person had in an earlier round."
        if measured.repeated_votes
        else None,
        f"Labels: {', '.join(measured.by_label)}. Brackets are 95% intervals.\n",
        table(["", "items", "Fleiss' kappa", "Krippendorff's alpha", "Gwet's AC1"], figures),
        f"\nKrippendorff's alpha, ordinal: {measured.ordinal_alpha}"
        if measured.ordinal_alpha
        else None,
        "\n" + table(["pair", "items", "same vote", "Cohen's kappa"], cohen) if cohen else None,
        f"{hidden:,} pairs that agree more are in --json." if hidden else None,
    ]


@app.command()
@with_options(vote_options, table_options)
def aggregate(
    name: SomeRound = None,
    file: VotesFile = None,
    method: Annotated[
        Literal["dawid-skene", "majority"], typer.Option(help="How votes are aggregated.")
    ] = "dawid-skene",
    output: Annotated[
        Path | None, typer.Option(help="Write each item's label to this table.")
    ] = None,
    annotators: Voters = None,
    mapping: LabelMap = None,
    **file_options: Any,
) -> None:
    """Estimate labels and each annotator's confusion matrix, without recording anything."""
    if output:
        check_output(output, file)
    people, renamed = names(annotators), pairs(mapping, "--map")
    if read := read_file(
        name, file, file_options, Question("label"), annotators=people, mapping=renamed
    ):
        votes = read.votes
    else:
        votes = annotate.current_votes(current_project(), name, annotators=people, mapping=renamed)
    measured = annotate.aggregate(votes, method)
    if output:
        annotate.write_aggregated(measured, output)
    rows = [
        (person, true, *voted.values())
        for person, matrix in measured.confusion.items()
        for true, voted in matrix.items()
    ]
    header = ["annotator", "true label", *dict.fromkeys(f"votes {row[1]}" for row in rows)]
    counts = Counter(label or "no majority" for label in measured.labels.values())
    report(
        _with_reading(measured, read),
        how_read(read),
        table(header, rows) + "\n" if rows else None,
        f"{counted(len(measured.labels), 'item')}: {listed(counts)}.",
        f"Wrote {output}." if output else None,
    )


@app.command("report")
def report_(name: RoundName) -> None:
    """Write a round's HTML report now, without closing it."""
    path = annotate.write_report(current_project(), name)
    report({"report": path}, f"Open {path} in a browser.")


def read_file(
    name: str | list[str] | None,
    file: Path | None,
    file_options: dict[str, Any],
    asked: Question,
    described: bool = False,
    **voters: Any,
) -> "ReadVotes | None":
    """Unless options have `described` the question, it is the project's of that name, if any."""
    if file and name:
        raise InputError("A round and a file are two sets of votes: give one of them.")
    if file:
        project = None if described or asked.name == LABEL_QUESTION else _any_project()
        options = file_options | voters
        return annotate.read_vote_file(file, question=asked, project=project, **options)
    if flags := [
        f"--{option.replace('_', '-')}" for option, value in file_options.items() if value
    ]:
        raise InputError(f"Without --file, {some(flags)} would do nothing: leave that out.")
    return None


def how_read(read: "ReadVotes | None") -> str | None:
    if read is None:
        return None
    known = f"Read as {read.format}. " if read.format else ""
    return f"{known}{columns_line(read.columns)}"


def _with_reading(result: object, read: "ReadVotes | None") -> dict[str, Any]:
    if read is None:
        return vars(result)
    return vars(result) | {
        "format": read.format,
        "columns": read.columns,
        "left_out": read.left_out,
    }
