"""Placing posts in train, validation and test: stratified, by group, and once for good."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

SPLITS = ("train", "validation", "test")

Shares = tuple[float, float, float]


@dataclass(frozen=True)
class Unit:
    """A post as splitting sees it. One that is only here for its earlier split has no label.

    A split that is only `proposed` gives way to those that were given before.
    """

    id: str
    label: str | None
    untestable: str | None = None
    split: str | None = None
    shares: Shares | None = None
    proposed: bool = False


@dataclass
class Placement:
    """Where units went, by index: the split and the group's first unit, or why it is held out."""

    splits: dict[int, str] = field(default_factory=dict)
    groups: dict[int, int] = field(default_factory=dict)
    held_out: dict[int, str] = field(default_factory=dict)


def place(
    units: Sequence[Unit],
    ties: Iterable[tuple[int, int]],
    shares: Shares,
    seed: str,
    *,
    shuffled: bool = False,
) -> Placement:
    """Keep every earlier split, and bring each label as near to its shares as the groups allow.

    `ties` are pairs of units that must not be in different splits. With `shuffled`, the seed also
    moves the large groups, at some cost in balance.
    """
    groups, bridges = _group(units, ties)
    placement = Placement(held_out=dict.fromkeys(bridges, "ties-splits"))
    wanted: dict[str, dict[str, float]] = {split: defaultdict(float) for split in SPLITS}
    have: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}
    new: list[list[int]] = []

    def put(members: list[int], split: str) -> None:
        for index in members:
            placement.groups[index] = members[0]
            unit = units[index]
            if split == "test" and unit.untestable:
                placement.held_out[index] = unit.untestable
            else:
                placement.splits[index] = split
                if unit.label:
                    have[split][unit.label] += 1

    for members in groups:
        for unit in (units[index] for index in members):
            for split, share in zip(SPLITS, unit.shares or shares, strict=True):
                if unit.label:
                    wanted[split][unit.label] += share
        if earlier := [split for index in members if (split := units[index].split)]:
            put(members, earlier[0])
        else:
            new.append(members)

    def untestable(members: list[int]) -> bool:
        return any(units[index].untestable for index in members)

    def priority(members: list[int]) -> tuple[bool, int, bytes]:
        """The least flexible groups go first, so that single posts can even things out."""
        tiebreak = hashlib.sha256(f"{seed} {units[members[0]].id}".encode()).digest()
        size = len(members)
        if shuffled and size <= len(units) / 5:
            size = min(size, 2)
        return not untestable(members), -size, tiebreak

    for members in sorted(new, key=priority):
        labels = Counter(label for index in members if (label := units[index].label))
        open_to = SPLITS[:2] if untestable(members) else SPLITS
        put(members, min(open_to, key=lambda split: _fullness(labels, have[split], wanted[split])))
    return placement


def groups_fit_for_train(units: Sequence[Unit], ties: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each unit that is tied to nothing in another split, the first unit of its group."""
    groups, _ = _group(units, ties)
    free = (group for group in groups if all(units[at].split in (None, "train") for at in group))
    return {index: members[0] for members in free for index in members}


def by_precedence(units: Sequence[Unit]) -> list[int]:
    """Training posts first, as they cannot be unlearnt; then other placed ones; then new ones."""

    def rank(index: int) -> tuple[bool, bool, int]:
        unit = units[index]
        return unit.split is None, unit.proposed, (*SPLITS, None).index(unit.split)

    return sorted(range(len(units)), key=rank)


def _fullness(labels: Counter[str], have: Mapping[str, int], wanted: Mapping[str, float]) -> float:
    """Sainte-Laguë's quotient, which favours neither the large split nor the small ones."""
    return sum(count * (have[label] + count / 2) / wanted[label] for label, count in labels.items())


def _group(
    units: Sequence[Unit], ties: Iterable[tuple[int, int]]
) -> tuple[list[list[int]], list[int]]:
    """Join tied units into groups, leaving out each unit that would join two splits."""
    from scipy.cluster.hierarchy import DisjointSet

    neighbours: dict[int, list[int]] = defaultdict(list)
    for first, second in ties:
        neighbours[first].append(second)
        neighbours[second].append(first)
    groups, bridges = DisjointSet(), []
    split_of: dict[int, str | None] = {}
    for index in by_precedence(units):
        roots = {groups[other] for other in neighbours[index] if other in groups}
        splits = {units[index].split, *(split_of[root] for root in roots)} - {None}
        if len(splits) > 1:
            bridges.append(index)
            continue
        groups.add(index)
        for root in roots:
            groups.merge(index, root)
        split_of[groups[index]] = next(iter(splits), None)
    return sorted(map(sorted, groups.subsets())), bridges
