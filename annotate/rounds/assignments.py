"""Who labels which post."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

from ...core import InputError, Project
from ...core.errors import some, suggest
from ...core.files import check_name
from ...core.store import Database
from .. import store
from ..figures import absent_from
from ..store import Assignment, Round
from ..votes import Task, by_post, read_tasks

log = logging.getLogger("saring")


def enrol_team(db: Database, names: Sequence[str]) -> list[str]:
    """Enrol the people who are to get work. Being named for work undoes having left."""
    team = [store.enrol(db, check_name(name, "an annotator")) for name in names]
    if twice := [name for name, count in Counter(team).items() if count > 1]:
        raise InputError(f"{some(twice)} is named twice: name each annotator once.")
    store.set_left(db, team, None)
    return team


def person_named(
    typed: str, people: Iterable[str], fault: str = "has no work in this round"
) -> str:
    """The name as it is on record, in whichever case it was `typed`."""
    known = {name.casefold(): name for name in people}
    if typed.casefold() not in known:
        raise InputError(f"{typed} {fault}: {suggest(typed, known.values())}")
    return known[typed.casefold()]


def spread(posts: Sequence[str], team: Sequence[str], each: int, rng: Random) -> list[Assignment]:
    """Give every post to `each` people, so that loads differ by one at most and pairings vary."""
    load = Counter[str]()
    assignments: list[Assignment] = []
    for post in posts:
        chosen = sorted(team, key=lambda name: (load[name], rng.random()))[:each]
        load.update(chosen)
        assignments.extend((post, name, "vote") for name in chosen)
    return assignments


def hidden_gold(
    db: Database, work: Sequence[Assignment], gold: Iterable[str], share: float, rng: Random
) -> list[Assignment]:
    """Gold for each person in proportion to their work, taking what they have seen least."""
    usable = sorted(set(gold) - {post for post, _, _ in work})
    rng.shuffle(usable)
    hidden: list[Assignment] = []
    seen, repeats = store.times_given(db, usable), []
    for name, load in Counter(name for _, name, _ in work).items():
        least_seen = sorted(usable, key=lambda post: seen[name, post])
        chosen = least_seen[: math.ceil(round(load * share, 6))]
        hidden.extend((post, name, "gold") for post in chosen)
        if any(seen[name, post] for post in chosen):
            repeats.append(name)
    if repeats:
        log.warning(
            "%s will meet gold that they have seen before, which flatters their accuracy: "
            "add more with `saring annotate gold`.",
            some(repeats),
        )
    return hidden


def hand_on(
    project: Project,
    db: Database,
    round_: Round,
    tasks: Iterable[Task] | None = None,
    joining: Sequence[str] = (),
) -> int:
    """Give each vote that a skip or an absence cost to someone who has not had that post.

    That is the least busy of the round's own people, those `joining`, and the team, which is not
    trusted with gold. Returns how many were given.
    """
    if round_.imported:
        return 0
    tasks = read_tasks(db, round_, {}) if tasks is None else tasks
    tasks = [task for task in tasks if task.role == "vote"]
    load = Counter(task.annotator for task in tasks)
    team = () if round_.kind == "gold" else project.settings.annotation.annotators
    others = (store.enrol(db, check_name(name, "an annotator")) for name in (*joining, *team))
    people = {*load, *others} - absent_from(db, round_).keys()
    assignments: list[Assignment] = []
    uneven = votes_lacking(round_, tasks)
    for post, given in by_post(task for task in tasks if task.post in uneven).items():
        if (lacking := uneven[post]) > 0:
            free = people - {task.annotator for task in given}
            chosen = sorted(free, key=lambda name: (load[name], name))[:lacking]
            load.update(chosen)
            assignments.extend((post, name, "vote") for name in chosen)
        else:
            # The vote came in after all, so its replacement need not go out.
            unsent = [task.number for task in given if task.awaited and not task.batch]
            store.delete_tasks(db, unsent[lacking:])
    return store.add_tasks(db, round_, assignments)


def votes_lacking(round_: Round, tasks: Iterable[Task]) -> dict[str, int]:
    """By post, how many votes are neither in nor on their way; negative if there are more."""
    lacking: dict[str, int] = {}
    for task in tasks:
        if task.role == "vote":
            coming = task.vote(round_.first_question) is not None or task.awaited
            lacking[task.post] = lacking.get(task.post, round_.votes_per_post) - coming
    return {post: count for post, count in lacking.items() if count}
