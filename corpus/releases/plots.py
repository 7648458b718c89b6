"""A release's plots: each as a picture for its card, and as vector files for a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.reports import literal, new_plot, write_plots
from ..selection import Row
from .tables import Counts, labels_by_keyword, labels_by_split

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_KEYWORDS = 30


def plot_release(folder: Path, manifest: Mapping[str, Any], rows: Sequence[Row]) -> list[str]:
    """Write the plots that the release has figures for, and give their names."""
    labels = manifest["labels"]
    plots = {"labels-by-split": _bars(labels_by_split(rows, labels), labels)}
    if by_keyword := dict([*labels_by_keyword(rows, labels).items()][:_MOST_KEYWORDS]):
        plots["labels-by-keyword"] = _bars(by_keyword, labels)
    rounds = manifest["round_agreement"]
    if len(measured := [part for part in rounds if part["fleiss_kappa"]["value"] is not None]) > 1:
        plots["kappa-by-round"] = _kappas(measured)
    for name, axes in plots.items():
        write_plots(axes, folder, name)
    return [*plots]


def _bars(counts: Counts, labels: Sequence[str]) -> "Axes":
    axes = new_plot(width=max(5, 0.55 * len(counts)))
    width = 0.8 / len(labels)
    for place, label in enumerate(labels):
        starts = [group - 0.4 + place * width for group in range(len(counts))]
        heights = [posts[label] for posts in counts.values()]
        axes.bar(starts, heights, width, align="edge", label=literal(label))
    axes.set_xticks(range(len(counts)), map(literal, counts), rotation=45 if len(counts) > 6 else 0)
    axes.set_ylabel("Posts")
    axes.legend(frameon=False)
    return axes


def _kappas(rounds: Sequence[Mapping[str, Any]]) -> "Axes":
    axes = new_plot(5, 1 + 0.3 * len(rounds))
    for place, part in enumerate(rounds):
        kappa, colour = part["fleiss_kappa"], "C0" if part["kind"] == "main" else "grey"
        axes.plot(kappa["value"], place, "o", color=colour)
        if kappa["low"] is not None:
            axes.hlines(place, kappa["low"], kappa["high"], color=colour)
    names = [literal(f"{part['name']} ({part['kind']})") for part in rounds]
    axes.set_yticks(range(len(rounds)), names)
    axes.set(xlim=(min(0, axes.get_xlim()[0]), 1.02), ylim=(len(rounds) - 0.5, -0.5))
    axes.set_xlabel("Fleiss' kappa, with its 95% interval")
    return axes
