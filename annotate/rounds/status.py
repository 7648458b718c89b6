"""Where annotation stands, and what each round needs next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...core import Project, Tabular
from ...core.errors import some
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from .. import store
from ..decisions import FOR_THE_EXPERT, Count, FinalAnswers, gold_answers, recount
from ..figures import absent_from, count_held_changes
from ..platforms import platform_step
from ..questions import kinds_of
from ..store import Owed, Round


@dataclass(frozen=True)
class RoundState(Tabular):
    """Where a round stands, and the command that it needs `next`.

    `waiting` counts each person's unanswered tasks, `stale` the decisions that the votes no longer
    bear out, and `held` the changes from the web page that came after it was closed.
    """

    name: str
    kind: str
    via: str
    posts: int
    decided: int
    closed: bool
    waiting: dict[str, int]
    next: str | None
    why: str
    stale: int
    excluded: list[str]
    held: int


@dataclass(frozen=True)
class Overview(Tabular):
    """All rounds, and the posts. `labelled` includes `gold`, and `unlabelled` are in no round.

    `unasked` counts, for each later question, the labelled posts that have not been asked it.
    `piloted_gold` is the gold that a pilot's annotators have already seen. `sampled` says whether
    a closed round drew its posts at random.
    """

    rounds: list[RoundState]
    gold: int
    labelled: int
    unlabelled: int
    discarded: list[str]
    unasked: dict[str, int]
    piloted_gold: int
    sampled: bool


def overview(project: Project) -> Overview:
    with project.read() as db:
        labelled, unlabelled = store.count_labelled(db), store.count_unlabelled(db)
        final = FinalAnswers(project, db, weigh=False)
        gold = gold_answers(db, final.kinds[LABEL_QUESTION])
        return Overview(
            [
                _state(project, db, round_, final.counts.get(round_))
                for round_ in store.all_rounds(db)
            ],
            len(gold),
            labelled,
            unlabelled,
            [round_.name for round_ in store.every_round(db) if round_.discarded_at],
            {
                question.name: len(final.unasked(question.name))
                for question in project.settings.questions
            },
            len(gold.keys() & store.in_pilots(db)),
            any(
                round_.closed_at and store.drawn_at_random(db, round_)
                for round_ in store.rounds_asking(db, LABEL_QUESTION)
            ),
        )


def round_state(project: Project, name: str) -> RoundState:
    with project.read() as db:
        round_ = store.get_round(db, name)
        count = None if round_.is_pilot else recount(project, db, round_, weigh=False)
        return _state(project, db, round_, count)


def _state(project: Project, db: Database, round_: Round, count: Count | None) -> RoundState:
    owed, posts = store.owed_in(db, round_), store.count_posts(db, round_)
    if round_.is_pilot and (round_.closed_at or round_ != store.all_rounds(db)[-1]):
        # No label waits for it, so it needs nothing once the work has moved on.
        step, why = None, "a pilot, which decides no label"
    elif round_.for_agreement_only:
        step, why = None, "a package's votes, which count only for agreement"
    else:
        step, why = _next_step(round_, owed, count or Count({}, []), absent_from(db, round_))
    command = step and f"{step} {round_.name}"
    if step == "pull":
        command, why = platform_step(project, db, round_, store.by_person(owed)) or (command, why)
    held = 0 if round_.is_pilot else count_held_changes(db, round_, kinds_of(project, db, round_))
    if held:
        why += f"; answers held back since it was closed: {held:,}"
    decided = 0
    if count and round_.kind != "training" and not round_.for_agreement_only:
        in_doubt = count.on(round_.first_question)
        decided = posts - sum(outcome.key not in count.decided for outcome in in_doubt)
    return RoundState(
        round_.name,
        round_.kind,
        round_.via,
        posts=posts,
        decided=decided,
        closed=round_.closed_at is not None,
        waiting=store.by_person(owed),
        next=command and f"saring annotate {command}",
        why=why,
        stale=len(count.stale) if count else 0,
        excluded=sorted(store.excluded_from(db, round_)),
        held=held,
    )


def _next_step(
    round_: Round, owed: Sequence[Owed], count: Count, absent: Mapping[str, str]
) -> tuple[str | None, str]:
    unsent = {debt.role for debt in owed if not debt.sent}
    people = (
        f"{name} ({absent[name]})" if name in absent else name for name in store.by_person(owed)
    )
    owing = f"waiting for {some(people)}"
    if unsent - {"ruling"}:
        return "push", "some posts have not been sent to their annotators"
    if stale := len(count.stale):
        return "close", f"{stale:,} decisions are stale, because their votes have changed"
    if owed and not unsent and not round_.closed_at:
        return "pull", owing
    if count.new or not round_.closed_at:
        return "close", "the answers are in"
    if unsent or any(now.reason in FOR_THE_EXPERT and not now.expert_asked for now in count.open):
        return "adjudicate", "the votes left some posts unsettled"
    awaiting_votes = any(outcome.reason == "waiting" for outcome in count.open)
    if awaiting_votes or any(debt.role == "ruling" for debt in owed):
        return "pull", owing
    return None, "done"
