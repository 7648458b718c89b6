"""Shares as a table and as a plot."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from ...core.files import aside
from ...core.intervals import Estimate
from ...core.labels import harmless_label
from ...core.questions import LABEL_QUESTION
from ...core.reports import literal, new_plot, plot_file
from ...core.tables import write_table
from .population import GroupShares, Shares

_ALL = "all posts"
_COLUMNS = [
    *("group", "label", "posts", "sample", "share", "low", "high", "labels_alone", "plain_count"),
    *("question", "share_of", "against", "difference", "difference_low", "difference_high"),
]


def write_shares(path: Path, whole: Shares, groups: Mapping[str, Shares]) -> None:
    """A row for each group and label, and two for each option of a further question.

    The rows of the whole collection have no group.
    """
    rows = [
        dict.fromkeys(_COLUMNS)
        | {"group": name, "posts": group.posts, "sample": group.sample}
        | row
        for name, group in [("", whole), *groups.items()]
        for row in _rows(group)
    ]
    write_table(path, _COLUMNS, rows)


def _rows(group: Shares) -> Iterator[dict[str, object]]:
    def row(question: str, label: str, base: str, share: Estimate) -> dict[str, object]:
        figures = {"share": share.value, "low": share.low, "high": share.high}
        return {"question": question, "label": label, "share_of": base, **figures}

    for label, share in group.shares.items():
        cells = row(LABEL_QUESTION, label, _ALL, share)
        cells["labels_alone"] = group.labels_alone[label].value
        cells["plain_count"] = group.plain_count[label]
        if isinstance(group, GroupShares) and (gap := group.difference.get(label)):
            cells |= {"against": group.against, "difference": gap.value}
            cells |= {"difference_low": gap.low, "difference_high": gap.high}
        yield cells
    for question, options in group.questions.items():
        for option, share in options.of_all.items():
            yield row(question, option, _ALL, share)
        for option, share in options.of_asked.items() if options.condition else ():
            yield row(question, option, f"posts where {options.condition}", share)


def plot_shares(path: Path, by: str, whole: Shares, groups: Mapping[str, Shares]) -> None:
    from matplotlib.ticker import PercentFormatter

    labels = [label for label in whole.shares if label != harmless_label([*whole.shares])]
    axes = new_plot(height=min(1.4 + 0.22 * len(groups) * len(labels), 60))
    for place, label in enumerate(labels):
        shares = (group.shares[label] for group in groups.values())
        value, low, high = np.array(
            [(share.value, share.low, share.high) for share in shares], dtype=float
        ).T
        rows = np.arange(len(groups)) + (place - (len(labels) - 1) / 2) * 0.7 / len(labels)
        spread, colour = [value - low, high - value], f"C{place}"
        axes.errorbar(value, rows, xerr=spread, fmt="o", color=colour, label=literal(label))
        axes.axvline(whole.shares[label].value or 0, color=colour, linestyle=":", linewidth=1)
    names = [f"{literal(name[:40])} ({group.sample:,})" for name, group in groups.items()]
    axes.set_yticks(range(len(groups)), names)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlim=(0, None), ylabel=f"{literal(by)} (sample)")
    axes.set_xlabel("Share of the collected posts, with 95% interval. Dotted: all groups.")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(labels), frameon=False)
    with aside(path) as draft:
        draft.write_bytes(plot_file(axes, path.suffix[1:].lower()))
