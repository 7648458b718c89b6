"""Training candidates on gold, phase by phase, and choosing the best of them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from ...core import InputError, Project, ProjectError, Tabular, TabularList
from ...core.errors import some
from ...core.intervals import balanced_accuracy
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from ...core.tables import write_table
from .. import store
from ..decisions import gold_answers
from ..figures import Mark, accuracy, marks_on_gold, mistakes, nearness
from ..questions import Kinds, kinds_of
from ..stats import Estimate
from ..store import Assignment, Round
from ..votes import Task, read_tasks
from .assignments import enrol_team
from .creation import NewRound, add_round, check_size, fill_round, make_round
from .guideline import unquoted

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Candidate(Tabular):
    """Someone's marks in training. `rank` goes by `balanced_accuracy`, the mean `recall` by label.

    Equal scores share a rank. `accuracy` is over the posts that were `marked` in all phases, and
    `phases` has it for each. `questions` has how near their further answers are to gold, up to 1.
    """

    rank: int
    name: str
    answered: int
    given: int
    marked: int
    accuracy: Estimate
    phases: dict[str, float | None]
    balanced_accuracy: Estimate
    recall: dict[str, Estimate]
    questions: dict[str, float]


def new_phase(
    project: Project,
    *,
    name: str | None = None,
    annotators: Sequence[str] | None = None,
    size: int | None = None,
    via: str | None = None,
    seed: int = 0,
    push: bool = False,
) -> NewRound:
    """The next training round: the same gold for every candidate, none of it seen before.

    `push` also sends it out.
    """
    check_size(size)
    size = size or project.settings.annotation.phase_size
    with project.read() as db:
        phases = [round_ for round_ in store.every_round(db) if round_.kind == "training"]
        latest = store.all_rounds(db, "training")[-1:]
        # A push that failed is finished before another phase begins.
        unsent = [phase.name for phase in latest if push and store.is_unsent(db, phase)]
    name = name or (unsent[0] if unsent else f"training-{len(phases) + 1}")

    def fill(db: Database) -> Round:
        earlier = {task.annotator for phase in latest for task in read_tasks(db, phase, {})}
        if not (team := enrol_team(db, annotators or sorted(earlier - _gone(db)))):
            raise InputError("Training needs candidates: name them, as in --annotators a,b,c,d.")
        gold = gold_answers(db, kinds_of(project, db)[LABEL_QUESTION])
        seen = {post for person, post in store.times_given(db, gold) if person in team}
        if len(fresh := unquoted(project, db, sorted(gold.keys() - seen))) < size:
            raise ProjectError(
                f"A phase needs {size} gold posts that the candidates have not seen, and there are "
                f"{len(fresh)}: add more with `saring annotate gold new`, or give a smaller "
                "--size. A post that the guideline quotes counts as seen."
            )
        round_, rng = (
            add_round(project, db, name, "training", via, len(team)),
            Random(f"{seed} {name}"),
        )
        posts = rng.sample(fresh, size)
        work: list[Assignment] = [(post, person, "gold") for post in posts for person in team]
        return fill_round(db, round_, {}, work, rng)

    return make_round(project, name, fill, push=push)


def rank_candidates(project: Project) -> TabularList[Candidate]:
    """Candidates by the balanced accuracy of their first answers, best first."""
    with project.read() as db:
        ranked = ranking(db, kinds_of(project, db))
    if not ranked:
        raise ProjectError(
            "No candidate has answered any gold yet: start with `saring annotate qualify new`."
        )
    return TabularList(ranked)


def ranking(db: Database, kinds: Kinds) -> list[Candidate]:
    tasks, marks = list[Task](), dict[str, list[Mark]]()
    for phase in store.all_rounds(db, "training"):
        given = read_tasks(db, phase, kinds)
        marks[phase.name] = marks_on_gold(db, phase, kinds, given)
        tasks += given
    if not any(task.first_vote(LABEL_QUESTION) for task in tasks):
        return []
    names = sorted({task.annotator for task in tasks})
    scored = [_candidate(name, tasks, marks, kinds) for name in names]
    merits = [_merit(candidate) for candidate in scored]
    ranked = [
        replace(candidate, rank=1 + sum(other > merit for other in merits))
        for candidate, merit in zip(scored, merits, strict=True)
    ]
    return sorted(ranked, key=lambda candidate: candidate.rank)


def _merit(candidate: Candidate) -> tuple[bool, float]:
    """Beating chance comes first. Then the interval's lower end: one phase may be luck."""
    score = candidate.balanced_accuracy
    return (score.value or 0) * len(candidate.recall) > 1 + 1e-9, score.low or 0


def _candidate(
    name: str, tasks: Sequence[Task], by_phase: Mapping[str, Sequence[Mark]], kinds: Kinds
) -> Candidate:
    given = [task for task in tasks if task.annotator == name]
    marks = [mark for phase in by_phase.values() for mark in phase]
    label, *further = kinds
    by_label = {
        option: accuracy((mark for mark in marks if mark.gold.answer == option), name, label)
        for option in kinds[label].question.options
    }
    overall, near = (
        accuracy(marks, name, label),
        {other: nearness(marks, name, other) for other in further},
    )
    return Candidate(
        rank=0,
        name=name,
        answered=sum(task.first_vote(label) is not None for task in given),
        given=len(given),
        marked=overall.of,
        accuracy=overall.share,
        phases={phase: accuracy(by_phase[phase], name, label).share.value for phase in by_phase},
        balanced_accuracy=balanced_accuracy(
            (recall.count, recall.of) for recall in by_label.values()
        ),
        recall={option: recall.share for option, recall in by_label.items() if recall.of},
        questions={question: score for question, score in near.items() if score is not None},
    )


def choose_team(project: Project, *, top: int | None = None) -> list[str]:
    """Make the best candidates the team in saring.toml: by default, as many as vote on a post."""
    top = project.settings.annotation.votes_per_post if top is None else top
    ranked = [candidate for candidate in rank_candidates(project) if candidate.answered]
    with project.read() as db:
        gone = _gone(db)
    if passed_over := [candidate.name for candidate in ranked if candidate.name in gone]:
        log.warning("Passed over, because they have left or are excluded: %s.", some(passed_over))
    ranked = [candidate for candidate in ranked if candidate.name not in gone]
    if not 1 <= top <= len(ranked):
        raise InputError(f"{len(ranked)} candidates can be chosen: give a --top of 1 to that.")
    last, rest = ranked[top - 1], ranked[top:]
    if rest and (rest[0].balanced_accuracy.high or 0) >= (last.balanced_accuracy.low or 0):
        message = "The intervals of %s and %s overlap, so their order may be luck."
        log.warning(message, last.name, rest[0].name)
    team = [candidate.name for candidate in ranked[:top]]
    project.with_setting("annotation.annotators", team)
    return team


def _gone(db: Database) -> set[str]:
    """Those who have left, or are excluded as of the latest phase."""
    latest = store.all_rounds(db, "training")[-1:]
    return store.leavers(db).union(*(store.excluded_from(db, phase) for phase in latest))


def write_mistakes(project: Project, round_: Round) -> list[Path]:
    """A sheet for each candidate who has answered, of the posts that they got wrong or skipped."""
    with project.read() as db:
        kinds, texts = kinds_of(project, db, round_), store.texts_in(db, round_)
        marks = marks_on_gold(db, round_, kinds, read_tasks(db, round_, kinds))
    columns = ["text", "your label", "gold label", "explanation"]
    if len(kinds) > 1:
        columns.append("question")
    paths = []
    for name in sorted({mark.task.annotator for mark in marks}):
        # A workbook may still bring the answer to an empty post, so its gold is not given away.
        wrong = (mistake for mistake in mistakes(marks, name, kinds, texts) if mistake.given)
        rows = (dict(zip(columns, mistake, strict=False)) for mistake in wrong)
        paths.append(round_.folder(project) / "mistakes" / f"{round_.name}-mistakes-{name}.xlsx")
        write_table(paths[-1], columns, rows)
    return paths
