"""Adjudication: an expert rules on the posts that the votes did not settle."""

import logging
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from ...core import InputError, Project, Tabular
from ...core.errors import some
from ...core.posts.ids import typed_id
from ...core.questions import LABEL_QUESTION
from ...core.tables import ITEM, LABEL, TableSource, path_of, read_table
from .. import store
from ..decisions import FOR_THE_EXPERT, count_votes
from ..platforms import NOTE, Answer, Delivery, Reconciler, Tally
from ..platforms.files import columns_by_question, read_answers
from ..questions import kinds_of
from ..votes import read_tasks
from .assignments import enrol_team, hand_on
from .exchange import push_rulings

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Referred(Tabular):
    """The posts that were sent to an expert, and the workbooks that hold them."""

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
    reasons = (*FOR_THE_EXPERT, "waiting", "unasked") if unfinished else FOR_THE_EXPERT
    with project.alone(), project.write() as db:
        round_ = store.get_round(db, name)
        hand_on(project, db, round_)
        (expert,) = enrol_team(db, [expert])
        referred = [now for now in count_votes(project, db, round_).open if now.reason in reasons]
        if splits:
            strict = count_votes(project, db, round_, keep_decisions=False, unanimous=True)
            referred += [outcome for outcome in strict.open if outcome.reason == "split"]
        sent = 0
        # An expert is asked the first open question of a post, and those after it.
        for question in round_.questions:
            posts = (outcome.post for outcome in referred if outcome.question == question)
            sent += store.add_tasks(
                db, round_, [(post, expert, "ruling") for post in posts], question
            )
        if referred and not sent:
            raise InputError(
                f"{expert} has already skipped the posts that are left "
                f"({some(outcome.post for outcome in referred)}): name someone else with --expert, "
                "or let them stay without a label."
            )
    return Referred(round_.name, expert, sent, push_rulings(project, round_))


def import_rulings(
    project: Project, name: str, file: TableSource, *, expert: str = "expert"
) -> Tally:
    """Record rulings made elsewhere, from a table with `item`, and a column for each question."""
    path, tally = path_of(file), Tally()
    table = read_table(file, ITEM)
    item, note, rows = table.column(ITEM), table.first(NOTE), table.all_rows()
    with project.alone(), project.write() as db:
        round_ = store.get_round(db, name)
        kinds = kinds_of(project, db, round_)
        columns = columns_by_question(kinds.values(), table.columns)
        if LABEL_QUESTION in kinds and (table.find(LABEL) or not columns):
            columns = {LABEL_QUESTION: [table.column(LABEL)]} | columns
        if not columns:
            raise InputError(f"{path.name} has no column {some(kinds)}: add that header.")
        ruling_columns = [header for headers in columns.values() for header in headers]
        rows = [row for row in rows if any(row.cells[header].strip() for header in ruling_columns)]
        (expert,) = enrol_team(db, [expert])
        posts, texts = [typed_id(cells[item]) for _, cells in rows], store.texts_in(db, round_)
        if strangers := set(posts) - {*store.items_of(db, round_)}:
            raise InputError(
                f"{path.name} rules on posts that are not in round {name} "
                f"({some(sorted(strangers))}): use the ids that `saring annotate close` lists."
            )
        rulings = {}
        for question, headers in columns.items():
            cells = (
                (row.number, [row.cells[header] for header in headers], texts[post], "")
                for post, row in zip(posts, rows, strict=True)
            )
            rulings[question] = read_answers(kinds[question], cells, path)
            ruled = compress(posts, rulings[question])
            store.add_tasks(db, round_, [(post, expert, "ruling") for post in ruled], question)
        tasks = read_tasks(db, round_, kinds, posts)
        theirs = {
            task.post: task for task in tasks if (task.annotator, task.role) == (expert, "ruling")
        }
        deliveries = []
        for question, answers in rulings.items():
            given = []
            for post, row, answer in compress(zip(posts, rows, answers, strict=True), answers):
                task = theirs[post]
                remark = row.cells[note] if note and question == task.questions[0] else ""
                given.append(Answer(task.key, answer, remark, row.number))
            deliveries.append(Delivery(path.name, given, question=question))
        Reconciler(db, round_, kinds, tasks).record(deliveries, tally, guideline=None)
    for problem in tally.problems:
        log.warning("%s", problem)
    return tally
