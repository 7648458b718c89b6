"""`saring annotate estimate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import Project, ProjectError
from ...core.errors import counted
from ...core.labels import harmless_label
from ..options import IdColumn, LabelColumn, LabelMap, current_project, named_folder, pairs
from ..output import command_group, excerpt, report, table
from ..stages import workflow

if TYPE_CHECKING:
    from ...core.intervals import Estimate

app = command_group("")


@app.command()
def estimate(
    scores: Annotated[
        Path, typer.Option(metavar="FILE", help="What `train predict` wrote for the collection.")
    ],
    name: Annotated[
        str | None,
        typer.Option("--round", metavar="ROUND", help="Default: the random rounds that fit."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Ids and labels of a random sample. Needs no project."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="C", help="Also by month, keyword, platform or any column."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the shares to this table.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="The plot of --by. Default: beside --scores.")
    ] = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The detector learned from none of the releases.")
    ] = False,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
) -> None:
    """Estimate each label's prevalence from a detector's scores and a labelled random sample."""
    prevalence = workflow.estimate_shares(
        _project(needed=not labels),
        scores,
        round_name=name,
        labels=labels,
        by=by,
        output=output,
        plot=plot,
        unseen=unseen,
        id_column=id_column,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
    )
    source = labels.name if labels else f"round {', '.join(prevalence.rounds)}"
    report(
        prevalence,
        f"{counted(prevalence.posts, 'post')}, with a random sample of {prevalence.sample:,} "
        f"in {source}.",
        f"{counted(prevalence.counted, 'other post')} had been labelled, and count as they are."
        if prevalence.counted
        else None,
        f"{counted(prevalence.undecided, 'post')} without a final label may have any, which widens "
        "the intervals."
        if prevalence.undecided
        else None,
        *(
            f"Left out: {counted(n, 'scored post')} ({why})."
            for why, n in prevalence.left_out.items()
        ),
        *_tables(prevalence),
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


def _tables(prevalence: "workflow.Prevalence") -> Iterator[str]:
    header = ["share", "labels alone", "plain count"]

    def figures(group: "workflow.Shares", label: str) -> list[str | None]:
        plain = group.plain_count[label]
        counted = None if plain is None else f"{plain:.1%}"
        return [_percent(group.shares[label]), _percent(group.labels_alone[label]), counted]

    rows = [
        (label, *figures(prevalence, label), prevalence.more_labels[label] or "too many")
        for label in prevalence.shares
    ]
    yield "\n" + table(["label", *header, "more labels to halve it"], rows)
    shown = [label for label in prevalence.shares if label != harmless_label([*prevalence.shares])]
    rows = [
        (excerpt(name, 30), group.posts, group.sample, label, *figures(group, label))
        for name, group in prevalence.groups.items()
        for label in shown
    ]
    if prevalence.by:
        yield "\n" + table([prevalence.by, "posts", "sample", "label", *header], rows)


def _percent(share: "Estimate") -> str | None:
    return None if share.value is None else f"{share.value:.1%} [{share.low:.1%}, {share.high:.1%}]"
