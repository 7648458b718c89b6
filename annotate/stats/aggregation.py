"""One label for each item from its votes, without recording anything."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ...core import InputError, Tabular
from ...core.project import PathLike
from ...core.tables import write_table
from .dawid_skene import Confusion, dawid_skene
from .vote_matrix import Vote

Method = Literal["majority", "dawid-skene"]


@dataclass(frozen=True)
class Aggregated(Tabular):
    """Each item's label, or None without a majority. Only Dawid-Skene gives `confusion`."""

    method: Method
    labels: dict[str, str | None]
    confidence: dict[str, float | None]
    confusion: dict[str, Confusion]


def majority(votes: Iterable[str], wanted: int = 0) -> str | None:
    """The label with more than half of the votes, and of the `wanted` number of them."""
    cast = sorted(votes)
    middle = cast[len(cast) // 2] if cast else ""  # Whatever has a majority stands here.
    return middle if 2 * cast.count(middle) > max(len(cast), wanted) else None


def aggregate(votes: Iterable[Vote], method: Method = "dawid-skene") -> Aggregated:
    check_method(method)
    if method == "dawid-skene":
        fitted = dawid_skene(votes)
        return Aggregated(method, {**fitted.labels}, {**fitted.confidence}, fitted.confusion)
    by_item: dict[str, dict[str, str]] = {}
    for item, annotator, label in votes:
        by_item.setdefault(item, {}).setdefault(annotator, label)
    labels = {item: majority(given.values()) for item, given in by_item.items()}
    confidence = {
        item: [*by_item[item].values()].count(label) / len(by_item[item]) if label else None
        for item, label in labels.items()
    }
    return Aggregated(method, labels, confidence, {})


def write_aggregated(aggregated: Aggregated, out: PathLike) -> None:
    records = (
        {"item": item, "label": label, "confidence": aggregated.confidence[item]}
        for item, label in aggregated.labels.items()
    )
    write_table(Path(out), ["item", "label", "confidence"], records)


def check_method(method: str) -> None:
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}: choose majority or dawid-skene.")
