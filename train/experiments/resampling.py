"""Many ways of splitting one release, so that no result hangs on one lucky test set."""

from collections.abc import Sequence
from typing import Any

from ...core import InputError
from ...corpus import SPLITS, Release
from ...corpus.splits import Unit, place
from ..data import Origin, Splits, example_of

DEFAULT_SPLITS = 10
MOST_RESAMPLES = 100

Row = dict[str, Any]


def resamples(
    release: Release, splits: int | None, folds: int | None, *, grouped: bool
) -> list[Splits]:
    """Stratified random 80/10/10 `splits`, or stratified `folds`.

    Split number n is the same however many are asked for. A fold's validation part is the next
    fold. Gold and model-drawn posts, with their groups, are never tested on.
    """
    count = folds or splits or DEFAULT_SPLITS
    if None not in (splits, folds) or 0 in (splits, folds):
        raise InputError("Give either --splits N or --folds K, and not 0.")
    if not (3 if folds else 1) <= count <= MOST_RESAMPLES:
        raise InputError(f"Ask for 1 to {MOST_RESAMPLES} splits, or 3 to {MOST_RESAMPLES} folds.")
    rows = sorted(release.records(), key=lambda row: row["position"])
    groups = [row["group" if grouped else "id"] for row in rows]
    parts = _folds(rows, groups, count) if folds else _random(rows, groups, count)
    posts, origin = list(map(example_of, rows)), Origin.of(release)
    made = []
    for part_of in parts:
        train, validation, test = (
            [post for post, part in zip(posts, part_of, strict=True) if part == name]
            for name in SPLITS
        )
        made.append(Splits(release.labels, train, validation, test, origin))
        made[-1].check()
    return made


def _random(rows: Sequence[Row], groups: Sequence[str], count: int) -> list[list[str]]:
    units = [Unit(row["id"], str(row["label"]), None if row["testable"] else "no") for row in rows]
    first: dict[str, int] = {}
    ties = [(first.setdefault(group, index), index) for index, group in enumerate(groups)]
    placements = (place(units, ties, (0.8, 0.1, 0.1), f"resample {n}") for n in range(count))
    return [[one.splits[index] for index in range(len(rows))] for one in placements]


def _folds(rows: Sequence[Row], groups: Sequence[str], count: int) -> list[list[str]]:
    from sklearn.model_selection import StratifiedGroupKFold

    barred = {group for row, group in zip(rows, groups, strict=True) if not row["testable"]}
    free = [index for index, group in enumerate(groups) if group not in barred]
    labels, tied = [rows[index]["label"] for index in free], [groups[index] for index in free]
    try:
        dealt = list(
            StratifiedGroupKFold(count, shuffle=True, random_state=0).split(free, labels, tied)
        )
    except ValueError:
        raise InputError(f"There are too few posts for {count} folds: ask for fewer.") from None
    fold_of = {free[place]: fold for fold, (_, held) in enumerate(dealt) for place in held}
    return [
        [names.get(fold_of.get(index, -1), "train") for index in range(len(rows))]
        for names in ({fold: "test", (fold + 1) % count: "validation"} for fold in range(count))
    ]
