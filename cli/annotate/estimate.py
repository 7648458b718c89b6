"""`saring annotate estimate`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import Project, ProjectError
from ...core.errors import counted, some
from ...core.labels import harmless_label
from ..options import IdColumn, LabelColumn, LabelMap, current_project, named_folder, pairs
from ..output import command_group, excerpt, report, table
from ..stages import workflow

if TYPE_CHECKING:
    from ...core.intervals import Estimate

app = command_group("")

_WIDEST = 40


@app.command()
def estimate(
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="What `train predict` wrote for the collection. Default: people's labels alone.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--round", metavar="ROUND", help="Default: the random rounds that fit."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Ids and labels of a random sample. Needs --scores, and no project.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="C", help="Also by month, keyword, platform or a column. Repeatable."),
    ] = None,
    cross: Annotated[
        bool, typer.Option("--cross", help="A group for each combination of the --by columns.")
    ] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP", help="Give differences from this. Default: the largest."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the shares to this table.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The plot of --by: .png, .pdf or .svg. Default: beside --scores or --output.",
        ),
    ] = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The detector learned from none of the releases.")
    ] = False,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
) -> None:
    """Estimate the prevalence of each label and target from the random rounds' labels."""
    prevalence = workflow.estimate_shares(
        _project(needed=not labels),
        scores,
        round_name=name,
        labels=labels,
        by=by,
        cross=cross,
        against=against,
        output=output,
        plot=plot,
        unseen=unseen,
        id_column=id_column,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
    )
    source = labels.name if labels else ", ".join(prevalence.rounds)
    others = [f"{name} ({counted(n, 'post')})" for name, n in prevalence.other_rounds.items()]
    report(
        prevalence,
        f"{counted(prevalence.posts, 'post')}, with a random sample of {prevalence.sample:,} "
        f"in {source}.",
        f"{counted(prevalence.counted, 'other post')} had been taken, and count by their labels."
        if prevalence.counted
        else None,
        f"{counted(prevalence.undecided, 'post')} without a final label may have any, which widens "
        "the intervals."
        if prevalence.undecided
        else None,
        others and f"Rounds that are not in the sample: {', '.join(others)}.",
        *(f"Left out: {counted(n, 'post')} ({why})." for why, n in prevalence.left_out.items()),
        *_labels(prevalence, scored=bool(scores)),
        *_questions(prevalence),
        f"\nBrackets are 95% intervals. {prevalence.notice}",
        "They hold only if the sample is random, and the detector did not learn from it."
        if labels
        else None,
        *(f"Wrote {path}." for path in (output, prevalence.plot) if path),
    )


def _project(*, needed: bool) -> Project | None:
    try:
        return current_project()
    except ProjectError:
        if needed or named_folder():
            raise
        return None


def _labels(prevalence: "workflow.Prevalence", *, scored: bool) -> Iterator[str]:
    header = ["share", "labels alone", "plain count"] if scored else ["share"]

    def figures(group: "workflow.Shares", label: str) -> list[str | None]:
        plain = group.plain_count[label]
        flagged = None if plain is None else f"{plain:.1%}"
        cells = [_percent(group.shares[label]), _percent(group.labels_alone[label]), flagged]
        return cells[: len(header)]

    rows = [
        (label, *figures(prevalence, label), prevalence.more_labels[label] or "too many")
        for label, share in prevalence.shares.items()
        if share.value is not None
    ]
    yield "\n" + table(["label", *header, "more labels to halve it"], rows)
    yield from _reasons(prevalence.shares)
    if not prevalence.by:
        return
    shown = [label for label in prevalence.shares if label != harmless_label([*prevalence.shares])]
    rows = [
        (excerpt(name, _WIDEST), group.posts, group.sample, label, *figures(group, label))
        for name, group in prevalence.groups.items()
        for label in shown
    ]
    yield "\n" + table([prevalence.by, "posts", "sample", "label", *header], rows)
    rows = [
        (excerpt(name, _WIDEST), excerpt(group.against, _WIDEST), label, _points(gap))
        for name, group in prevalence.groups.items()
        for label in shown
        if group.against and (gap := group.difference[label]).value is not None
    ]
    if rows:
        yield "\n" + table(["group", "minus", "label", "difference in points"], rows)
    if len(rows) > 1:
        yield "Of many differences, about one in twenty excludes zero by chance."


def _questions(prevalence: "workflow.Prevalence") -> Iterator[str]:
    for question, whole in prevalence.questions.items():
        where = f"posts where {whole.condition}"
        header = ["share of all posts", *([f"share of {where}"] if whole.condition else [])]
        yield (
            f"\n{question} applies to {counted(whole.asked, 'labelled post')}"
            + (f", of which {whole.unanswered:,} lack an answer." if whole.unanswered else ".")
        )
        parts = {name: group.questions[question] for name, group in prevalence.groups.items()}
        rows = [
            (excerpt(name, _WIDEST), option, _percent(share), _percent(part.of_asked[option]))
            for name, part in [("(all)", whole), *parts.items()]
            for option, share in part.of_all.items()
            # A group's rows would be mostly of options that nobody chose.
            if share.value is not None and (part is whole or whole.of_asked[option].value)
        ]
        columns = slice(0 if parts else 1, 2 + len(header))
        if rows:
            yield table(
                [prevalence.by or "", question, *header][columns], (r[columns] for r in rows)
            )
        yield from _reasons(whole.of_all)


def _reasons(shares: Mapping[str, "Estimate"]) -> Iterator[str]:
    for reason in dict.fromkeys(share.reason for share in shares.values() if share.reason):
        names = [name for name, share in shares.items() if share.reason == reason]
        yield f"No share for {some(names)}, because {reason}."


def _percent(share: "Estimate") -> str | None:
    return None if share.value is None else f"{share.value:.1%} [{share.low:.1%}, {share.high:.1%}]"


def _points(gap: "Estimate") -> str:
    value, low, high = (f"{100 * (end or 0):+z.1f}" for end in (gap.value, gap.low, gap.high))
    return f"{value} [{low}, {high}]"
