"""Making a round."""

import logging
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from ...core import InputError, Project, Tabular
from ...core.errors import some, suggest
from ...core.files import check_name
from ...core.labels import harmless_label
from ...core.posts.store import field_values, keywords_of
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from ...core.tables import TableSource
from .. import store
from ..decisions import FinalAnswers, gold_answers
from ..platforms import PLATFORMS, platform_of
from ..questions import kinds_of, question_named
from ..store import IMPORTED, PILOT, Assignment, Round, RoundKind
from .assignments import enrol_team, hidden_gold, spread
from .exchange import push_round
from .guideline import unquoted
from .sampling import (
    BY_DETECTOR,
    Draw,
    check_scores,
    draw_posts,
    listed_posts,
    named_posts,
    read_scores,
)

log = logging.getLogger("saring")

PILOT_CURE = (
    "a pilot's posts have been discussed, so they get a label only as gold "
    "(`saring annotate gold adopt PILOT`). Another pilot can take them, with --pilot."
)
# Why a listed post is left out, and the cure.
_IS_GOLD = (
    "is gold",
    "votes cannot overrule gold, so correct it with `saring annotate gold import`.",
)
_WAS_IN_A_PILOT = "was in a pilot", PILOT_CURE


@dataclass(frozen=True)
class NewRound(Tabular):
    """A round that has been made. `tasks` is each person's load, hidden gold included.

    If it was `pushed`, `places` and `accounts` say where people find their work.
    """

    round: str
    kind: RoundKind
    via: str
    posts: int
    hidden_gold: int
    tasks: dict[str, int]
    pushed: bool = False
    places: dict[str, list[str]] = field(default_factory=dict)
    accounts: str | None = None


def new_round(
    project: Project,
    name: str,
    *,
    size: int | None = None,
    annotators: Sequence[str] | None = None,
    via: str | None = None,
    draw: Draw = "random",
    scores: TableSource | None = None,
    posts: TableSource | None = None,
    ids: Sequence[str] = (),
    seed: int = 0,
    questions: Sequence[str] | None = None,
    stratify: str | None = None,
    push: bool = False,
    pilot: bool = False,
) -> NewRound:
    """Draw unlabelled posts and share them out, with hidden gold if the project has any.

    `scores` is a file from `train predict`, for the draws `uncertain` and `likeliest`. `posts` is
    a file of ids to take instead of drawing; if those are labelled, the round is a review. `ids`
    name such posts without a file. It asks every question, or only `questions`: without the label,
    those are asked of labelled posts.
    `stratify` names a detail or a column of the posts, whose values share the draw in proportion.
    `push` also sends the work out. A `pilot` is there to improve the guideline: it decides no
    label, and has no hidden gold, which its discussion would give away.
    """
    settings = project.settings.annotation
    is_listed = posts is not None or bool(ids)
    if (draw in BY_DETECTOR) != (scores is not None) or (
        is_listed and (draw != "random" or stratify)
    ):
        raise InputError(
            "Give --scores together with --draw uncertain or --draw likeliest, or --posts alone."
        )
    check_size(size)
    scored = None if scores is None else read_scores(scores)
    rng, asked = Random(f"{seed} {name}"), _round_questions(project, questions)
    first = asked[0]

    def fill(db: Database) -> Round:
        kinds = kinds_of(project, db)
        check_scores(scored or {}, kinds, first.name)
        team = _team(db, annotators or settings.annotators, settings.votes_per_post)
        gold, kind = gold_answers(db, kinds[first.name]), PILOT if pilot else "main"
        if is_listed:
            listed = named_posts(db, ids) | ({} if posts is None else listed_posts(db, posts))
            listed = _without(gold, listed, _IS_GOLD)
            if not pilot:
                listed = _without(store.left_to_pilots(db), listed, _WAS_IN_A_PILOT)
            drawn = dict([*listed.items()][:size])
            fresh = _unasked_among(project, db, first, [*drawn])
            kind = PILOT if pilot else _kind_for([*drawn], fresh)
        else:
            pool, harmless = _pool(project, db, first), harmless_label(project.settings.labels)
            strata = field_values(db, stratify, pool) if stratify and pool else None
            keywords = keywords_of(db, pool, project.settings.keywords) if draw == "keyword" else {}
            wanted = size or (settings.first_round if pilot else _next_size(project, db))
            drawn = dict.fromkeys(
                draw_posts(pool, wanted, draw, rng, scored, harmless, strata, keywords), draw
            )
        names = [question.name for question in asked]
        round_ = add_round(project, db, name, kind, via, settings.votes_per_post, names)
        work = spread(list(drawn), _not_excluded(db, round_, team), settings.votes_per_post, rng)
        if not pilot:
            work += hidden_gold(db, work, unquoted(project, db, gold), settings.gold_share, rng)
        return fill_round(db, round_, drawn, work, rng)

    return make_round(project, name, fill, push=push)


def make_round(
    project: Project, name: str, fill: Callable[[Database], Round], *, push: bool
) -> NewRound:
    """Make a round by `fill`, and `push` it. A push that failed or was killed is finished."""
    with project.write() as db:
        if push and (round_ := store.find_round(db, name)) and store.is_unsent(db, round_):
            log.warning("Round %s was made before, and is pushed as it was then.", name)
        else:
            round_ = fill(db)
        posts, gold = store.count_posts(db, round_), store.count_hidden_gold(db, round_)
        made = NewRound(
            round_.name, round_.kind, round_.via, posts, gold, store.workloads(db, round_)
        )
    if not push:
        return made
    sent = push_round(project, name)
    return replace(made, pushed=True, places=sent.places, accounts=sent.accounts)


def _round_questions(project: Project, names: Sequence[str] | None) -> list[Question]:
    """Those named, in the project's order, if one round can ask them together."""
    defined = project.settings.all_questions
    wanted = {question_named(project, name).name for name in names or defined}
    chosen = [question for question in defined.values() if question.name in wanted]
    for question in chosen:
        settled = {name: answers for name, answers in question.when.items() if name not in wanted}
        if settled != chosen[0].when and (settled or not question.when):
            raise InputError(
                f"{chosen[0].name} and {question.name} are not asked of the same posts: give "
                f"--questions {','.join([*question.when, question.name])}, or make a round for "
                "each."
            )
    return chosen


def _pool(project: Project, db: Database, question: Question) -> list[str]:
    """The posts that wait for a round's first `question`."""
    if question.name == LABEL_QUESTION:
        return store.unlabelled(db)
    if not (pool := FinalAnswers(project, db).unasked(question.name)):
        raise InputError(f"No labelled post is waiting for {question.name}: label more.")
    return pool


def next_size(project: Project) -> int:
    """How many posts the next main round draws, unless it is given a size."""
    with project.read() as db:
        return _next_size(project, db)


def by_kind_of_round(project: Project, posts: Sequence[str]) -> dict[RoundKind, list[str]]:
    """Listed posts by the round that can take them: a main one, a review, or another pilot."""
    kinds: dict[RoundKind, list[str]] = {}
    with project.read() as db:
        piloted = store.left_to_pilots(db)
        for post in posts:
            kind = PILOT if post in piloted else "review" if store.is_taken(db, post) else "main"
            kinds.setdefault(kind, []).append(post)
    return kinds


def _next_size(project: Project, db: Database) -> int:
    settings = project.settings.annotation
    earlier = sum(not round_.imported for round_ in store.rounds_asking(db, LABEL_QUESTION, "main"))
    return min(settings.first_round * 2**earlier, settings.largest_round)


def check_size(size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError(f"A round cannot have {size} posts: give a --size of 1 or more.")


def add_round(
    project: Project,
    db: Database,
    name: str,
    kind: RoundKind,
    via: str | None,
    votes_per_post: int,
    questions: Sequence[str] = (),
) -> Round:
    """By default it asks all the project's questions, on the project's platform."""
    via = via or project.settings.annotation.via
    if store.find_round(db, check_name(name, "a round")):
        raise InputError(f"There is already a round {name!r}: give the new one another name.")
    if via not in (*PLATFORMS, IMPORTED):
        raise InputError(f"Annotators cannot work via {via!r}: {suggest(via, PLATFORMS)}")
    names = [*(questions or project.settings.all_questions)]
    round_ = store.insert_round(db, name, kind, via, votes_per_post, names)
    platform_of(round_).check(kinds_of(project, db, round_))
    return round_


def fill_round(
    db: Database, round_: Round, drawn: Mapping[str, str], work: list[Assignment], rng: Random
) -> Round:
    if round_.first_question == LABEL_QUESTION and "random" in drawn.values():
        store.record_pool(db, round_)
    store.add_items(db, round_, drawn)
    # One shuffle gives each person an order of their own, and hides the gold in it.
    store.add_tasks(db, round_, rng.sample(work, len(work)))
    if excluded := sorted(store.excluded_from(db, round_) & {name for _, name, _ in work}):
        log.warning(
            "%s is excluded, and gets no posts until you run `saring annotate exclude NAME "
            "--round %s --undo`.",
            some(excluded),
            round_.name,
        )
    return round_


def _not_excluded(db: Database, round_: Round, team: Sequence[str]) -> list[str]:
    excluded = store.excluded_from(db, round_)
    working = [name for name in team if name not in excluded]
    fault = f"{some(name for name in team if name in excluded)} is excluded, and gets no posts"
    if 2 * len(working) <= round_.votes_per_post:
        raise InputError(f"{fault}, so no majority is left: name others with --annotators.")
    if len(working) < round_.votes_per_post:
        log.warning("%s, so each post gets only %s votes.", fault, len(working))
    elif len(working) < len(team):
        log.warning("%s.", fault)
    return working


def _team(db: Database, names: Sequence[str], needed: int) -> list[str]:
    if len(names) < needed:
        raise InputError(
            f"Each post gets {needed} votes, but {len(names)} annotators are named: name more, "
            "as in --annotators a,b,c, or lower votes_per_post in saring.toml."
        )
    return enrol_team(db, names)


def _without(
    barred: Container[str], listed: Mapping[str, str], why: tuple[str, str]
) -> dict[str, str]:
    kept, (fault, cure) = {post: how for post, how in listed.items() if post not in barred}, why
    if not kept:
        raise InputError(f"Every post on the list {fault}: {cure}")
    if len(kept) < len(listed):
        log.warning("%s posts on the list are left out: %s", len(listed) - len(kept), cure)
    return kept


def _unasked_among(
    project: Project, db: Database, question: Question, posts: list[str]
) -> list[str]:
    if question.name == LABEL_QUESTION:
        return [post for post in posts if not store.is_taken(db, post)]
    final = FinalAnswers(project, db)
    due = {
        post for post in posts if store.is_taken(db, post) and question.name in final.asked_of(post)
    }
    if others := [post for post in posts if post not in due]:
        raise InputError(
            f"{question.name} is asked only when {question.condition or 'a post is labelled'}, "
            f"which does not hold for {some(others)}: take those off the list."
        )
    unasked = set(final.unasked(question.name))
    return [post for post in posts if post in unasked]


def _kind_for(posts: list[str], fresh: list[str]) -> RoundKind:
    if 0 < len(fresh) < len(posts):
        raise InputError(
            f"The list mixes posts that have been up for labelling with new ones ({some(fresh)}), "
            "and a review's votes do not count as first votes: make a round for each."
        )
    return "main" if fresh else "review"
