"""From ids back to posts, for a release that was shared without its texts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import chain
from math import ceil

from ..core import InputError, Project, Tabular
from ..core.errors import some
from ..core.posts import is_forgotten
from ..core.posts.ids import post_of_row, refuse_rounded, typed_id
from ..core.posts.platforms import YOUTUBE, X, is_id_of, platform_named
from ..core.posts.reading import Reading
from ..core.posts.store import held_as
from ..core.progress import task
from ..core.tables import ID, Role, TableSource, path_of, read_table, sources_in
from .sources.youtube.versions import comment_id

# Each has a `look_up`, and is imported only when it is needed. The free one goes first.
_SERVICES = {YOUTUBE: ".sources.youtube.fetch", X: ".sources.x.purchases"}
_IDS_FOR_A_UNIT = 50
_PLATFORM = Role("platform", "platform")


@dataclass(frozen=True)
class LookupPlan(Tabular):
    """What a lookup would ask for, and what it would cost.

    `ids` are to be asked for, by platform, at most for `price` US dollars and YouTube's `units`.

    `known` ones are in the project or were erased from it. No service can give the `others`.
    `assumed` have no platform in the file, and were placed by their form.
    """

    ids: dict[str, list[str]]
    price: float
    units: int
    known: int
    others: int
    assumed: int


@dataclass
class LookedUp(Tabular):
    """The outcome of a lookup.

    `gone` are deleted or hidden, or are versions whose text has changed since. `left` were not
    asked for, because the quota ran out. `edited` ones gained a new version.
    """

    found: int = 0
    gone: list[str] = field(default_factory=list)
    left: int = 0
    edited: int = 0


def plan_lookup(
    project: Project,
    files: TableSource | Sequence[TableSource],
    *,
    platform: str | None = None,
    recheck: bool = False,
) -> LookupPlan:
    """What looking up the ids in tables, or in a release's folder, would cost. Nothing is sent.

    With `recheck`, the posts that the project has are asked for too: they may be gone or edited.
    """
    stated = Reading.of(project.settings, platform=platform).platform
    given = sources_in(files)
    tables = (sorted(path_of(file).rglob("*.parquet")) or [file] for file in given)
    listed = dict.fromkeys(entry for file in chain(*tables) for entry in _listed(file, stated))
    wanted: dict[str, list[str]] = {name: [] for name in _SERVICES}
    counts = Counter[str]()
    with project.read() as db:
        for post, named in listed:
            possible = (name for name in _SERVICES if named in (None, name))
            comment = comment_id(post)
            original = comment if is_id_of(YOUTUBE, comment) else post
            home = next((name for name in possible if is_id_of(name, original)), None)
            if home is None:
                counts["others"] += 1
            elif is_forgotten(db, original, home) or (not recheck and held_as(db, post, home)):
                counts["known"] += 1
            else:
                # The versions that the project has are rechecked as one, under the first's id.
                both_held = held_as(db, post, home) and held_as(db, original, home)
                wanted[home].append(original if both_held else post)
                counts["assumed"] += named is None
    ids = {name: [*dict.fromkeys(posts)] for name, posts in wanted.items()}
    if counts["others"] == len(listed):
        raise InputError(
            f"{some(path_of(file).name for file in given)} lists no id of a post on X or YouTube, "
            "which alone can be looked up: check that it is the right file."
        )
    price = round(len(ids[X]) * project.settings.x.post_price, 4)
    units = ceil(len(ids[YOUTUBE]) / _IDS_FOR_A_UNIT)
    return LookupPlan(ids, price, units, counts["known"], counts["others"], counts["assumed"])


def look_up(project: Project, plan: LookupPlan) -> LookedUp:
    """Carry out what `plan_lookup` found. A new plan leaves out what an interrupted one fetched."""
    result = LookedUp(left=sum(map(len, plan.ids.values())))
    with task("Looking up posts", result.left) as advance:
        for platform, ids in plan.ids.items():
            service = import_module(_SERVICES[platform], __package__)
            for asked, present, edited in service.look_up(project, ids) if ids else ():
                result.gone += (post for post in asked if post not in present)
                result.found += len(present)
                result.edited += edited
                result.left -= len(asked)
                advance(len(asked))
    return result


def _listed(file: TableSource, stated: str | None) -> list[tuple[str, str | None]]:
    table = read_table(file, ID)
    column, platform = table.column(ID), table.first(_PLATFORM) or ""
    listed = []
    for _, cells in table.all_rows():
        named = platform_named(cells.get(platform, "")) or stated
        if post := post_of_row(typed_id(cells[column]).removeprefix(f"{named}:")):
            listed.append((post, named))
    refuse_rounded([post for post, _ in listed], table.path)
    return listed
