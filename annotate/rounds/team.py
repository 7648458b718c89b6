"""Changes to the team while work is under way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...core import InputError, Project, Tabular
from ...core.store import Database, now
from .. import store
from ..figures import count_voted
from ..store import Round
from ..votes import Task, read_tasks
from .assignments import enrol_team, hand_on, person_named, votes_lacking
from .exchange import pull_round

_UNKNOWN = "is no annotator here"


@dataclass(frozen=True)
class Left(Tabular):
    """What became of a leaver's posts. `handed_on` counts by round.

    `unplaced` votes have nobody left who has not had their post.
    """

    annotator: str
    withdrawn: int
    handed_on: dict[str, int]
    unplaced: int


@dataclass(frozen=True)
class Excluded(Tabular):
    """The `votes`, by round, that were set aside or, if not `excluded`, count again."""

    annotator: str
    excluded: bool
    votes: dict[str, int]
    handed_on: dict[str, int]


def set_team(project: Project, annotators: Sequence[str]) -> list[str]:
    """Name the team in saring.toml. Work that is out stays with those who have it."""
    if not annotators:
        raise InputError("A team needs someone in it: name the annotators, as in ali,mei,siva.")
    with project.write() as db:
        team = enrol_team(db, annotators)
    project.with_setting("annotation.annotators", team)
    return team


def exclude(
    project: Project, annotator: str, round_name: str | None = None, *, undo: bool = False
) -> Excluded:
    """Set a person's votes aside in one round or in all, and give them no more posts there.

    The votes stay on record. Each post goes to another member of the team, if one has not had it.
    """
    with project.alone(), project.write() as db:
        name = person_named(annotator, store.pseudonyms(db), _UNKNOWN)
        only = store.get_round(db, round_name) if round_name else None
        work = _work_of(db, name, [only] if only else store.all_rounds(db))
        if only and not work:
            raise InputError(f"{name} has no work in round {round_name}: see `saring status`.")
        store.add_exclusion(db, name, only, excluded=not undo)
        votes, handed_on = Counter[str](), Counter[str]()
        for round_, tasks in work.items():
            votes[round_.name] = count_voted(tasks)
            handed_on[round_.name] = hand_on(project, db, round_)
    return Excluded(name, not undo, dict(+votes), dict(+handed_on))


def leave(project: Project, annotator: str, *, to: Sequence[str] = ()) -> Left:
    """Take a person off the team: pull what they have done, and hand the rest on.

    The people in `to` join the team. Run it again with `to` if nobody was free the first time.
    """
    team = project.settings.annotation.annotators
    with project.read() as db:
        name = person_named(annotator, [*team, *store.pseudonyms(db)], _UNKNOWN)
        work = _work_of(db, name, store.all_rounds(db))
    for round_, tasks in work.items():
        if any(task.waiting and task.batch for task in tasks):
            pull_round(project, round_.name)
    with project.alone(), project.write() as db:
        name, *joining = dict.fromkeys([store.enrol(db, name), *enrol_team(db, to)])
        store.set_left(db, [name], now())
        withdrawn, handed_on, unplaced = 0, Counter[str](), 0
        for round_, tasks in _work_of(db, name, store.all_rounds(db)).items():
            waiting = [task.number for task in tasks if task.waiting]
            store.update_tasks(db, waiting, withdrawn_at=now())
            withdrawn += len(waiting)
            if dropped := {task.post for task in tasks if not task.answers}:
                handed_on[round_.name] = hand_on(project, db, round_, joining=joining)
                lacking = votes_lacking(round_, read_tasks(db, round_, {}, dropped))
                unplaced += sum(count > 0 for count in lacking.values())
    if team:
        staying = [member for member in team if member.casefold() != name.casefold()]
        project.with_setting("annotation.annotators", list(dict.fromkeys([*staying, *joining])))
    return Left(name, withdrawn, dict(+handed_on), unplaced)


def _work_of(db: Database, name: str, rounds: Sequence[Round]) -> dict[Round, list[Task]]:
    return {
        round_: tasks
        for round_ in rounds
        if (tasks := [task for task in read_tasks(db, round_, {}) if task.annotator == name])
    }
