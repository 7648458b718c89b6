"""Pushing a round's tasks out, and pulling the answers in."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core import InputError, Project, ProjectError, SaringError
from ...core.project import PathLike
from ...core.store import Database, now
from ...core.tables import decode
from ...guidelines import has_placeholders
from .. import store
from ..platforms import (
    Delivery,
    Platform,
    Reconciler,
    Sent,
    Tally,
    Work,
    Workbooks,
    is_on_server,
    places_to_pull,
    platform_of,
)
from ..questions import kinds_of
from ..store import Round, TaskRole
from ..votes import read_tasks
from .assignments import hand_on, person_named

log = logging.getLogger("saring")


@dataclass
class Pulled(Tally):
    """What a pull recorded, and who is still `waiting` to answer how many tasks.

    `refused` are files that were not read. `unanswered_rows` has the waiting tasks' rows in each
    workbook that has been begun. Answers on the web page are `known` from the moment of the tap.
    """

    refused: list[str] = field(default_factory=list)
    handed_on: int = 0
    waiting: dict[str, int] = field(default_factory=dict)
    unanswered_rows: dict[str, list[int]] = field(default_factory=dict)


def push_round(
    project: Project, name: str, *, url: str | None = None, workbook: str | None = None
) -> Sent:
    """Give everyone their tasks on the round's platform. What is there already is left alone.

    `url` names an existing Doccano server; the round remembers it. `workbook` names a person who
    is to finish in one: their answers are pulled, and it gets the posts that are left.
    """
    with project.read() as db:
        round_ = store.get_round(db, name)
    if round_.imported:
        raise InputError(
            f"The votes of {name} came from a file, so there is nothing to push: "
            f"go on with `saring annotate close {name}`."
        )
    if workbook:
        pull_round(project, name, annotator=workbook, url=url)
        return _push(project, name, Workbooks(project, round_), ("vote", "gold"), workbook)
    return _push(project, name, platform_of(round_)(project, round_, url), ("vote", "gold"))


def push_rulings(project: Project, round_: Round) -> list[Path]:
    """Experts always get a workbook, because it can show the votes beside each post."""
    sent = _push(project, round_.name, Workbooks(project, round_), ("ruling",))
    return [Path(place) for places in sent.places.values() for place in places]


def _push(
    project: Project,
    name: str,
    platform: Platform,
    roles: Sequence[TaskRole],
    rest_of: str | None = None,
) -> Sent:
    # The plan is stored before anything leaves, so that a killed push is finished as it began.
    with project.alone():
        with project.write() as db:
            work = Work(project, db, _plan(project, db, store.get_round(db, name), roles))
        tasks = [task for task in work.tasks if task.role in roles and task.batch]
        if rest_of:
            person = person_named(rest_of, (task.annotator for task in work.tasks))
            tasks = [task for task in tasks if task.waiting and task.annotator == person]
        sent = platform.push(work, tasks)
        with project.write() as db:
            new = (task.number for task in tasks if not task.pushed_at)
            store.update_tasks(db, new, pushed_at=now())
    return sent


def _plan(project: Project, db: Database, round_: Round, roles: Sequence[TaskRole]) -> Round:
    """Fix the round's guideline, and put each person's new tasks in a batch of their own."""
    kinds = kinds_of(project, db, round_)
    if round_.guideline is None:
        version = store.guideline_version(db, current_guideline(project))
        round_ = store.update_round(db, round_, guideline=version)
        round_ = store.record_offer(db, round_, (kind.question for kind in kinds.values()))
    elif "vote" in roles:
        # A skip on the web page is on record without any pull.
        hand_on(project, db, round_)
    tasks = [task for task in read_tasks(db, round_, kinds) if task.role in roles]
    last_batch = Counter[str]()
    for task in tasks:
        last_batch[task.annotator] = max(last_batch[task.annotator], task.batch or 0)
    new = [task for task in tasks if task.awaited and not task.batch]
    for name, batch in last_batch.items():
        store.update_tasks(
            db, (task.number for task in new if task.annotator == name), batch=batch + 1
        )
    if project.settings.annotation.show_context:
        contexts = store.contexts_in(db, round_)
        store.update_tasks(
            db, (task.number for task in new if task.post in contexts), with_context=True
        )
    return round_


def current_guideline(project: Project) -> str:
    path = project.guideline
    if not path.is_file():
        raise ProjectError(f"The project has lost its {path.name}: write one, or restore a backup.")
    text = decode(path.read_bytes(), path).replace("\r\n", "\n")
    if has_placeholders(text):
        log.warning(
            '%s still has labels that say "define this label", and this round goes out with it. '
            "Define them; to do so for this round, discard it and make a new one.",
            path.name,
        )
    return text


def pull_round(
    project: Project,
    name: str,
    files: Sequence[PathLike] = (),
    *,
    annotator: str | None = None,
    url: str | None = None,
) -> Pulled:
    """Record the answers in `files`, or else those in the round's folder and on its platform.

    A file that was read before changes nothing, unless it is in `files`. With `annotator`, only
    that person's answers are taken, and a file in `files` that is anyone else's is refused.
    """
    with project.read() as db:
        round_ = store.get_round(db, name)
        if not store.people_sent_to(db, round_):
            step = "close" if round_.imported else "push"
            raise ProjectError(
                f"Nothing of round {name} has been sent out: run `saring annotate {step} {name}`."
            )
    if files:
        platforms = [Workbooks(project, round_, url, [*map(Path, files)], annotator)]
    else:
        platforms = [
            platform(project, round_, url if platform is platform_of(round_) else None)
            for platform in places_to_pull(round_)
        ]
    return pull_from(project, name, platforms, annotator, named=bool(files))


def pull_from_servers(project: Project) -> dict[str, str]:
    """Fetch the open rounds' answers that are only in Doccano.

    Gives, by round, the reason why answers that it waits for could not be had.
    """
    with project.read() as db:
        rounds = [
            (round_, store.owed_in(db, round_))
            for round_ in store.all_rounds(db)
            if is_on_server(round_) and not round_.closed_at and store.people_sent_to(db, round_)
        ]
    failures = {}
    for round_, owed in rounds:
        try:
            server = platform_of(round_)(project, round_, None)
            failure = " ".join(pull_from(project, round_.name, [server]).refused)
        except (SaringError, OSError) as error:
            failure = str(error)
        if failure and owed:
            failures[round_.name] = failure
        elif failure:
            log.warning(
                "Every post of %s has its answers, as last pulled. %s", round_.name, failure
            )
    return failures


def pull_from(
    project: Project,
    name: str,
    platforms: Sequence[Platform],
    annotator: str | None = None,
    *,
    named: bool = False,
) -> Pulled:
    """Files that the user has `named` stand over those in the round's folder."""
    pulled, deliveries = Pulled(), list[Delivery]()
    with project.alone():
        with project.read() as db:
            work, next_vote = Work(project, db, store.get_round(db, name)), store.next_vote_id(db)
        people = sorted({task.annotator for task in work.tasks})
        wanted = {person_named(annotator, people)} if annotator else {*people}
        for platform in platforms:
            returned = platform.pull(work)
            pulled.problems += returned.problems
            pulled.refused += returned.refused
            for delivery in returned.deliveries:
                if all(work.by_key[answer.key].annotator in wanted for answer in delivery.answers):
                    deliveries.append(delivery)
        in_folder = Workbooks(project, work.round).pull(work).deliveries if named else []
        with project.write() as db:
            round_, tasks = store.get_round(db, name), work.tasks
            if store.next_vote_id(db) != next_vote:  # The web page has saved some meanwhile.
                tasks = read_tasks(db, round_, work.kinds)
            reconciler = Reconciler(db, round_, work.kinds, tasks)
            deliveries = reconciler.without_rivals(deliveries, pulled.refused)
            if pulled.refused and not deliveries:
                raise InputError(" ".join(pulled.refused))
            reconciler.record(deliveries, pulled, round_.guideline)
            reconciler.pass_over(in_folder, deliveries)
            pulled.handed_on = hand_on(project, db, round_, tasks)
            pulled.waiting = store.by_person(store.owed_in(db, round_))
    delivered = {answer.key for delivery in deliveries for answer in delivery.answers}
    pulled.known += sum(
        len(task.answers)
        for task in tasks
        if not named and task.annotator in wanted and task.key not in delivered
        if any(record.submission for record in task.records)
    )
    pulled.unanswered_rows = reconciler.unanswered_rows(deliveries)
    for message in pulled.refused + pulled.problems:
        log.warning("%s", message)
    return pulled
