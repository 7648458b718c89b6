"""The groups that posts fall into: by month, keyword, platform or any column."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product

from ...collect import kept_keywords
from ...core import InputError, Project
from ...core.errors import suggest
from ...core.posts.dates import iso_date
from ...core.posts.rows import DATE, exported_metadata
from ...core.posts.store import field_values
from ...core.questions import parts_of
from ...core.tables import Role, plain
from .scores import ScoredPosts

log = logging.getLogger("saring")
NO_VALUE = "(none)"
MAX_GROUPS = 200
_KEYWORDS = ("keyword", "keywords")
_METADATA = "metadata"

Groups = dict[str, list[int]]  # each group's places among the posts


def columns_for(by: str, project: Project | None) -> list[Role]:
    """The columns of the scores that can give the groups, best first."""
    named = Role("--by", "").named(by)
    if plain(by) in _KEYWORDS:
        return [named, Role("keywords", " ".join(_KEYWORDS))]
    if project:
        return [named]
    return [named, DATE if plain(by) == "month" else Role(_METADATA, _METADATA)]


def groups_of(
    by: str, posts: Sequence[str], scored: ScoredPosts | None, project: Project | None
) -> Groups:
    """A post is in the group of each of its keywords."""
    values, groups = _values(by, posts, scored, project), Groups()
    listed, spellings = plain(by) in _KEYWORDS, dict[str, str]()
    for place, post in enumerate(posts):
        value = " ".join(values.get(post, "").split())
        value = spellings.setdefault(value.casefold(), value)
        for name in {*filter(None, parts_of(value) if listed else [value])} or [NO_VALUE]:
            groups.setdefault(name, []).append(place)
    if len(groups) > MAX_GROUPS or [*groups] == [NO_VALUE]:
        raise InputError(
            f"The posts have {len(groups.keys() - {NO_VALUE}):,} values of {by!r}: "
            f"give --by a column that has from 1 to {MAX_GROUPS}."
        )
    return {name: groups[name] for name in sorted(groups, key=_order)}


def crossed(groupings: Sequence[Groups]) -> Groups:
    """A group for each combination that has posts."""
    groups, *others = groupings
    for other in others:
        pairs = product(
            ((name, {*places}) for name, places in groups.items()),
            ((name, {*places}) for name, places in other.items()),
        )
        groups = {
            f"{first}, {second}": sorted(shared)
            for (first, these), (second, those) in pairs
            if (shared := these & those)
        }
        if len(groups) > MAX_GROUPS:
            raise InputError(f"That makes over {MAX_GROUPS} groups: leave out --cross, or a --by.")
    return groups


def reference_groups(groupings: Mapping[str, Groups], against: Sequence[str]) -> dict[str, str]:
    """For each grouping, the group that the others are compared with: by default its largest."""
    chosen: dict[str, str] = {}
    for typed in against:
        named = [
            (by, name)
            for by, groups in groupings.items()
            for name in groups
            if " ".join(typed.split()).casefold() in (name.casefold(), f"{by}: {name}".casefold())
        ]
        if not named:
            cure = suggest(typed, [name for groups in groupings.values() for name in groups])
            raise InputError(f"--against {typed!r} names no group: {cure}")
        for by, name in named:
            if chosen.setdefault(by, name) != name:
                raise InputError(
                    f"--against names two groups of {by}: give one, and the others are compared "
                    "with it."
                )
    return {by: chosen.get(by) or _largest(groups) for by, groups in groupings.items()}


def _largest(groups: Groups) -> str:
    return max(groups, key=lambda name: (name != NO_VALUE, len(groups[name])))


def _values(
    by: str, posts: Sequence[str], scored: ScoredPosts | None, project: Project | None
) -> Mapping[str, str]:
    if scored and (column := scored.column_for.get(by)):
        if plain(column) == _METADATA != plain(by):
            return _in_metadata(by, scored, column)
        dated = plain(by) == "month" != plain(column)
        return _months(scored, column) if dated else scored.cells[column]
    columns = scored.columns if scored else []
    if not project:
        raise InputError(f"The scores have no column {by!r}: {suggest(by, columns)}")
    if plain(by) in _KEYWORDS:
        return kept_keywords(project)
    with project.read() as db:
        return field_values(db, by, posts, also=["keyword", *columns])


def _in_metadata(by: str, scored: ScoredPosts, column: str) -> dict[str, str]:
    """`collect export` packs the user's own columns into one."""
    unpacked = {
        post: exported_metadata(cell) for post, cell in scored.cells[column].items() if cell
    }
    names = sorted(set[str]().union(*unpacked.values()))
    if not (named := {name for name in names if plain(name) == plain(by)}):
        cure = suggest(by, [*names, *scored.columns])
        raise InputError(f"{scored.path.name} has no column {by!r}: {cure}")
    return {
        post: fields[name] for post, fields in unpacked.items() for name in named & fields.keys()
    }


def _months(scored: ScoredPosts, column: str) -> dict[str, str]:
    """Dates like 01/03/2026 are read in the one order in which the whole column makes sense."""
    written = {*scored.cells[column].values()} - {""}
    readings = [
        {date: (iso_date(date, order) or "")[:7] for date in written} for order in (True, False)
    ]
    whole = [reading for reading in readings if all(reading.values())]
    if not whole or whole[0] != whole[-1]:
        unclear = min(date for date in written if not iso_date(date) or not readings[0][date])
        raise InputError(
            f"Saring does not guess at dates like {unclear[:40]!r}, in the column "
            f"{column!r} of {scored.path.name}: write them as 2026-03-31."
        )
    log.warning("The months are those of the column %r.", column)
    return {post: whole[0].get(cell, "") for post, cell in scored.cells[column].items()}


def _order(name: str) -> tuple[bool, int, str]:
    return name == NO_VALUE, len(name) if name.isdecimal() else 0, name.casefold()
