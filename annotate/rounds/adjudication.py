"""Adjudication: an expert rules on the posts that the votes did not settle."""

import logging
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some
from ...core.posts.ids import typed_id
from ...core.project import PathLike
from ...core.questions import LABEL_QUESTION
from ...core.tables import ITEM, LABEL, read_table
from ..platforms.base import NOTE, Answer, Delivery
from ..platforms.files import columns_by_question, read_answers
from ..questions.asked import kinds_of
from ..store.posts import texts_in
from ..store.rounds import get_round, items_of
from ..store.tasks import add_tasks, tasks_of
from .assignments import enrol_team
from .exchange import push_rulings, record_arrivals
from .ledger import Tally
from .outcomes import FOR_THE_EXPERT, outcomes_of, standing
from .recording import Recorder

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Referred:
    round: str
    expert: str
    posts: int
    workbooks: list[Path]


def adjudicate(
    project: Project,
    name: str,
    *,
    expert: str = "expert",
    splits: bool = False,
    unfinished: bool = False,
) -> Referred:
    """Write the expert a workbook of the posts with no majority, with their votes and notes.

    `splits` adds the posts with a majority that is not unanimous, and `unfinished` those that are
    still waiting for votes.
    """
    reasons = (*FOR_THE_EXPERT, "waiting") if unfinished else FOR_THE_EXPERT
    with project.alone(), project.write() as db:
        round_ = get_round(db, name)
        record_arrivals(project, db, round_)
        (expert,) = enrol_team(db, [expert])
        posts, sent = [], 0
        # An expert is asked the first open question of a post, and those after it.
        for own in round_.by_question():
            found = [one.post for one in standing(project, db, own) if one.reason in reasons]
            if splits:
                strict = outcomes_of(project, db, own, unanimous=True)
                found += [one.post for one in strict if one.reason == "split"]
            sent += add_tasks(db, own, [(post, expert, "ruling") for post in found], own.question)
            posts += found
        if posts and not sent:
            raise InputError(
                f"{expert} has already skipped the posts that are left ({some(posts)}): "
                "name someone else with --expert, or let them stay without a label."
            )
    return Referred(round_.name, expert, sent, push_rulings(project, round_))


def import_rulings(project: Project, name: str, file: PathLike, *, expert: str = "expert") -> Tally:
    """Record rulings made elsewhere, from a table with `item`, and a column for each question."""
    path, tally = Path(file), Tally()
    table = read_table(path, ITEM)
    item, note, rows = table.column(ITEM), table.first(NOTE), table.all_rows()
    with project.alone(), project.write() as db:
        round_ = get_round(db, name)
        kinds = kinds_of(project, db, round_)
        columns = columns_by_question(kinds.values(), table.columns)
        if LABEL_QUESTION in kinds and (table.find(LABEL) or not columns):
            columns = {LABEL_QUESTION: [table.column(LABEL)]} | columns
        if not columns:
            raise InputError(f"{path.name} has no column {some(kinds)}: add that header.")
        rows = [x for x in rows if any(x.cells[y].strip() for own in columns.values() for y in own)]
        (expert,) = enrol_team(db, [expert])
        posts, texts = [typed_id(cells[item]) for _, cells in rows], texts_in(db, round_)
        if strangers := set(posts) - {*items_of(db, round_)}:
            raise InputError(
                f"{path.name} rules on posts that are not in round {name} "
                f"({some(sorted(strangers))}): use the ids that `saring annotate close` lists."
            )
        said = {}
        for question, own in columns.items():
            given = zip(posts, rows, strict=True)
            cells = (
                (number, [row[x] for x in own], texts[post], "") for post, (number, row) in given
            )
            said[question] = read_answers(kinds[question], cells, path)
            ruled = compress(posts, said[question])
            add_tasks(db, round_, [(post, expert, "ruling") for post in ruled], question)
        tasks = tasks_of(db, round_)
        keys = {x.post: x.key for x in tasks if x.role == "ruling" and x.annotator == expert}
        notes = [cells[note] if note else "" for _, cells in rows]
        deliveries = [
            Delivery(
                path.name,
                [
                    Answer(keys[post], answer, remark * (question == next(iter(said))), row.number)
                    for post, row, answer, remark in zip(posts, rows, answers, notes, strict=True)
                    if answer
                ],
                question=question,
            )
            for question, answers in said.items()
        ]
        Recorder(db, round_, kinds, tasks).record(deliveries, tally, guideline=None)
    for problem in tally.problems:
        log.warning("%s", problem)
    return tally
