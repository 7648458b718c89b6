"""Which labelled posts are a random sample, and of which posts.

A round draws from its pool: the kept posts that no earlier round had taken. Rounds of which each
could draw all that those before had left are together a sample of the first one's pool. The posts
that earlier rounds took are counted by their labels, and the sample says nothing of later ones.
"""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter

from ...annotate import FinalAnswers, RoundDraw, round_draws
from ...collect import funnel, kept_keywords
from ...core import InputError, Project, ProjectError
from ...core.errors import some, suggest
from ...core.labels import SKIP, LabelReader, fold, warn_of_unused
from ...core.posts.ids import refuse_rounded, typed_id
from ...core.questions import LABEL_QUESTION
from ...core.tables import ID, LABEL, TableSource, path_of, read_table
from . import store
from .answers import FinalChoices, choices_in_file, choices_in_project
from .scores import ScoredPosts

log = logging.getLogger("saring")

_DRAW_ANEW = "label a new random round (`saring annotate new NAME`)"
_LABELS_ALONE = "leave out --scores, which estimates from people's labels alone"
_NOT_KEPT = "not among the project's kept posts"
_UNSCORED = "kept, but not among the scores"
_UNFILTERED = "not yet judged by `saring collect filter`"
_LATER = "not among the kept posts when the sample was drawn"
_WAITING = "in a round that is not closed"
_LEARNED = "the detector learned from them"
_MOST_UNDECIDED = 0.1
_FEW_POSTS = 0.01
_NO_ACCIDENT = 1e-3


@dataclass(frozen=True)
class TrainingPosts:
    """The posts on which a detector was trained or tuned, by who gave their labels.

    Those that a model labelled are still waiting for people, and a later draw may take them: the
    scores were fixed before it, and owe nothing to the labels that people then give.
    """

    from_people: set[str] = field(default_factory=set)
    from_model: set[str] = field(default_factory=set)

    def __contains__(self, post: str) -> bool:
        return post in self.from_people or post in self.from_model


@dataclass(frozen=True)
class Sample:
    """A labelled random sample, with the posts that it stands for.

    `drawn` and `rest` make up the pool, and `counted` lie outside it. `left_out` counts the posts
    that the figures do not describe, by the reason, and `other_rounds` the posts of each round
    that is not in the sample.
    """

    choices: dict[str, FinalChoices]
    drawn: list[str]
    rest: list[str]
    counted: list[str] = field(default_factory=list)
    rounds: list[str] = field(default_factory=list)
    other_rounds: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass
class _Series:
    """Random rounds that drew in turn from one `pool`, with the posts of each.

    The posts outside the pool are `counted`, or `left_out` for some reason.
    """

    pool: set[str]
    counted: list[str]
    left_out: Counter[str]
    draws: dict[RoundDraw, set[str]] = field(default_factory=dict)

    @property
    def drawn(self) -> set[str]:
        return set().union(*self.draws.values())


def sample_in_project(
    project: Project, scored: ScoredPosts | None, learned: TrainingPosts, round_name: str | None
) -> Sample:
    """The largest sample of those that describe the most posts, or that of one round."""
    kept = kept_keywords(project).keys()
    posts = {*kept} & scored.scores.keys() if scored else {*kept}
    if scored and not posts:
        raise InputError(
            f"{scored.path.name} names none of the project's kept posts: run `saring train "
            "predict` on the file that `saring collect export --status kept` writes."
        )
    rounds = round_draws(project)
    with project.read() as db:
        final, set_aside = FinalAnswers(project, db), store.draws_set_aside(db)
        known, choices = final.labels, choices_in_project(final)
    named = _named(rounds, set_aside, round_name) if round_name else None
    every = _series(project, rounds, set_aside, posts, known)
    series, used = _best(every, known, learned, named, scored=bool(scored))
    others = [round_ for round_ in (*rounds, *set_aside) if round_.posts and round_ not in used]
    for round_ in () if named else others:
        if round_ in set_aside or not round_.at_random:
            why = f"is {set_aside[round_]}" if round_ in set_aside else "was not drawn at random"
            log.info("Round %s is not in the sample. It %s.", round_.name, why)
    if scored:
        apart = {_NOT_KEPT: len(scored.scores) - len(posts), _UNSCORED: len(kept) - len(posts)}
    else:
        apart = {_UNFILTERED: funnel(project).new}
    drawn = [post for round_ in used for post in sorted(series.draws[round_])]
    return Sample(
        choices,
        drawn,
        rest=sorted(series.pool - learned.from_people - {*drawn}),
        counted=series.counted + sorted(series.pool & learned.from_people),
        rounds=[round_.name for round_ in used],
        other_rounds={round_.name: len(round_.posts) for round_ in others},
        left_out=dict(Counter(apart) + series.left_out),
    )


def _named(rounds: list[RoundDraw], set_aside: Mapping[RoundDraw, str], name: str) -> RoundDraw:
    for round_, what in set_aside.items():
        if round_.name.casefold() == name.casefold():
            raise InputError(f"Round {name} is {what}, and decides no label: leave out --round.")
    by_name = {round_.name.casefold(): round_ for round_ in rounds}
    if name.casefold() not in by_name:
        cure = suggest(name, [round_.name for round_ in rounds])
        raise InputError(f"There is no round {name!r} that asked the label: {cure}")
    return by_name[name.casefold()]


def _series(
    project: Project,
    rounds: list[RoundDraw],
    set_aside: Mapping[RoundDraw, str],
    posts: set[str],
    known: Mapping[str, str],
) -> list[_Series]:
    """A round after an import continues the series before it, and also starts one of its own."""
    every: list[_Series] = []
    for round_ in rounds:
        if not round_.at_random:
            continue
        if round_.pool_inferred:
            log.warning(
                "Round %s has no record of its pool. It is taken to have drawn from the posts "
                "imported before it, which is wrong if the filters have since kept more of them.",
                round_.name,
            )
        pool = round_.pool & posts
        # A round that is discarded gives its posts back, but maybe only after this one drew.
        holding = {
            other: what
            for other, what in set_aside.items()
            if other.number < round_.number and round_.pool.isdisjoint(other.posts)
        }
        by_chance = set[str]().union(*(other.at_random for other in holding))
        continued = [series for series in every if series.pool - series.drawn - by_chance <= pool]
        if not any(pool <= series.pool for series in continued):
            with project.read() as db:
                later = store.imported_after(db, round_)
            earlier = [other for other in rounds if other.number < round_.number]
            later.update(*(other.posts for other in rounds if other.number > round_.number))
            outside = _outside(posts - pool, later, earlier, holding, known)
            every.append(_Series(pool, *outside))
            continued.append(every[-1])
        for series in continued:
            series.draws[round_] = round_.at_random & series.pool
    return every


def _outside(
    posts: set[str],
    later: set[str],
    earlier: list[RoundDraw],
    set_aside: Mapping[RoundDraw, str],
    known: Mapping[str, str],
) -> tuple[list[str], Counter[str]]:
    """Of the posts that a round could not draw, those that count, and why the others do not.

    A round that gives no labels can be left out only if chance picked its posts, and then whole.
    """
    # The first round to take a post is the one that took it from the pool.
    latest_first = sorted([*earlier, *set_aside], key=attrgetter("number"), reverse=True)
    taken = {post: round_ for round_ in latest_first for post in round_.posts}
    counted, left_out = [], Counter[str]()
    for post in sorted(posts):
        round_ = taken.get(post)
        if round_ and not round_.closed and post in round_.at_random:
            left_out[f"in {set_aside[round_]}" if round_ in set_aside else _WAITING] += 1
        elif round_ or (post in known and post not in later):
            counted.append(post)
        else:
            left_out[_LATER] += 1
    return counted, left_out


def _best(
    every: list[_Series],
    known: Mapping[str, str],
    learned: TrainingPosts,
    named: RoundDraw | None,
    *,
    scored: bool,
) -> tuple[_Series, list[RoundDraw]]:
    choices, faults, described = [], dict[RoundDraw, str | None](), set[str]()
    for series in every:
        described |= series.pool
        verdicts = {
            round_: _fault(series, round_, known, learned, asked=bool(named), scored=scored)
            for round_ in series.draws
            if named in (None, round_)
        }
        faults |= verdicts
        if rounds := [round_ for round_, fault in verdicts.items() if not fault]:
            size = sum(len(series.draws[round_]) for round_ in rounds)
            # A sample must be twice as large to make up for describing 8% fewer posts.
            choices.append((size * len(described) ** 8, series, rounds))
    if not faults:
        raise ProjectError(
            f"{f'Round {named.name} was not' if named else 'No round was'} drawn at random by "
            f"Saring, pilots aside: {_DRAW_ANEW}. For a random sample made elsewhere, give "
            "--labels FILE with --scores."
        )
    if not choices:
        why = " ".join(f"Round {round_.name} {fault}." for round_, fault in faults.items())
        raise ProjectError(f"No random sample is left to estimate from. {why} Else {_DRAW_ANEW}.")
    _, series, used = max(choices, key=itemgetter(0))
    for round_, fault in faults.items():
        if round_ not in used:
            fault = fault or f"drew from other posts than {used[0].name}: --round uses it instead"
            log.warning("Round %s is not in the sample. It %s.", round_.name, fault)
        elif not fault and any(
            round_ in rounds and other.pool.difference(series.pool, series.counted)
            for _, other, rounds in choices
        ):
            log.warning("Round %s also drew from later posts: --round describes them.", round_.name)
    return series, used


def _fault(
    series: _Series,
    round_: RoundDraw,
    known: Mapping[str, str],
    learned: TrainingPosts,
    *,
    asked: bool,
    scored: bool,
) -> str | None:
    if not (drawn := series.draws[round_]):
        if scored:
            return "has no post among the scores: score the labelled posts too"
        return "has no post that the filters keep"
    # A test split is stratified by label, so the posts that it spares are no random sample.
    if drawn & learned.from_people:
        return f"has posts that the detector learned from: {_LABELS_ALONE}"
    # A release has a model's labels only for posts that no round had drawn by then.
    spared = (len(series.pool - learned.from_model) / len(series.pool)) ** len(drawn)
    if series.pool & learned.from_people - series.drawn or (
        spared < _NO_ACCIDENT and drawn.isdisjoint(learned.from_model)
    ):
        return f"is older than posts that the detector learned from: {_LABELS_ALONE}"
    undecided = len(drawn - known.keys())
    if undecided == len(drawn) or (undecided > _MOST_UNDECIDED * len(drawn) and not asked):
        return (
            f"has {undecided:,} of its {len(drawn):,} posts without a final label: "
            "finish it, as `saring status` says"
        )
    # Keywords and detectors pick hate, so what they leave behind understates it.
    held_back, counted = len(series.counted - known.keys()), len(series.counted)
    if held_back > max(_MOST_UNDECIDED * counted, _FEW_POSTS * (counted + len(series.pool))):
        return (
            f"could not draw {held_back:,} posts that earlier rounds had picked, and that have no "
            "final label: finish those rounds. If one is a pilot, make its posts gold, or discard "
            "it and draw again"
        )
    return None


def sample_in_file(
    file: TableSource,
    scored: ScoredPosts,
    learned: TrainingPosts,
    id_column: str | None,
    label_column: str | None,
    mapping: Mapping[str, str] | None,
) -> Sample:
    """Ids and labels, which the user says were drawn at random from the scored posts."""
    path, table = path_of(file), read_table(file, LABEL.named(label_column))
    if "probabilities" in table.columns and not label_column:
        raise InputError(
            f"{path.name} comes from `saring train predict`, so its label is the detector's: "
            "name the column of people's labels with --label-column."
        )
    ids, column = table.column(ID.named(id_column)), table.column(LABEL.named(label_column))
    rows = [(number, typed_id(row[ids]), row[column]) for number, row in table.all_rows()]
    refuse_rounded([post for _, post, _ in rows], path)
    reader, drawn = LabelReader(scored.labels, mapping, answers=True), dict[str, str | None]()
    answers = [(number, typed) for number, _, typed in rows if fold(typed) not in ("", SKIP)]
    reader.require(answers, path.name, whose="the detector's")
    warn_of_unused(mapping, (typed for _, typed in answers), path.name)
    for number, post, typed in rows:
        if post not in scored.scores:
            raise InputError(
                f"Row {number} of {path.name} has the id {post!r}, which {scored.path.name} "
                "lacks: score the whole collection, the labelled posts too."
            )
        if drawn.setdefault(post, reader.read(typed)) != reader.read(typed):
            raise InputError(
                f"Row {number} of {path.name} gives {post} a second label: keep one final label "
                "for each post, as `saring annotate aggregate --output` does."
            )
    filled = {post for _, post, typed in rows if typed.strip()}
    if len(drawn) == len(scored.scores):
        # The whole collection, with labels typed beside a sample of it.
        drawn = {post: label for post, label in drawn.items() if post in filled}
    if not any(drawn.values()):
        raise InputError(
            f"The column {column!r} of {path.name} has no label: check what was saved."
        )
    if len(empty := drawn.keys() - filled) > _MOST_UNDECIDED * len(drawn):
        raise InputError(
            f"{len(empty):,} of the {len(drawn):,} posts in {path.name} have an empty {column!r}, "
            "and the others alone may mislead: label harmless posts too, and write skip where "
            "nobody could decide."
        )
    if seen := [post for post in drawn if post in learned]:
        raise InputError(
            f"The detector learned from posts in {path.name} ({some(seen, 3)}): "
            "label a new random sample, or score with a detector that has not seen this one."
        )
    rest = [post for post in scored.scores if post not in drawn and post not in learned]
    left_out = +Counter({_LEARNED: len(scored.scores) - len(drawn) - len(rest)})
    choices = {LABEL_QUESTION: choices_in_file(scored.labels, drawn)}
    return Sample(choices, [*drawn], rest, left_out=dict(left_out))
