"""Which labelled posts are a random sample, and of which posts.

A round draws from its pool: the kept posts that no earlier round had taken. Rounds of which each
drew from what the one before had left are together a sample of the first one's pool. The posts
that earlier rounds took are counted by their labels, and the sample says nothing of later ones.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter

from ...annotate import RoundDraw, known_labels, round_draws
from ...collect import kept_keywords
from ...core import InputError, Project, ProjectError
from ...core.errors import some, suggest
from ...core.labels import SKIP, LabelReader, fold, warn_of_unused
from ...core.posts.ids import refuse_rounded, typed_id
from ...core.tables import ID, LABEL, TableSource, path_of, read_table
from .scores import ScoredPosts

log = logging.getLogger("saring")

_DRAW_ANEW = "label a new random round (`saring annotate new NAME`), and use the same scores"
_NOT_KEPT = "not among the project's kept posts"
_LATER = "not in the collection when the sample was drawn"
_WAITING = "in a round that is not closed"
_LEARNED = "the detector learned from them"
_MOST_UNDECIDED = 0.1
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

    `drawn` and `rest` make up the pool, and `counted` lie outside it. An undecided label is None.
    `left_out` counts the scored posts that the figures do not describe, by the reason.
    """

    labels: tuple[str, ...]
    drawn: dict[str, str | None]
    rest: list[str]
    counted: dict[str, str | None] = field(default_factory=dict)
    rounds: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass
class _Series:
    """Random rounds that drew in turn from one `pool`, with the posts of each."""

    pool: set[str]
    draws: dict[RoundDraw, set[str]]

    @property
    def drawn(self) -> set[str]:
        return set().union(*self.draws.values())


def sample_in_project(
    project: Project, scored: ScoredPosts, learned: TrainingPosts, round_name: str | None
) -> Sample:
    """The largest sample of those that describe the most posts, or that of one round."""
    known, kept = known_labels(project), kept_keywords(project)
    if not (posts := scored.scores.keys() & kept):
        raise InputError(
            f"{scored.path.name} names none of the project's kept posts: run `saring train "
            "predict` on the file that `saring collect export --status kept` writes."
        )
    rounds = round_draws(project)
    named = _named(rounds, round_name) if round_name else None
    series, used = _best([*_series(rounds, posts)], known, learned, named)
    # The first round to take a post is the one that took it from the pool.
    taken = {post: round_ for round_ in reversed(rounds) for post in round_.posts}
    pool = series.pool - learned.from_people
    start = min(round_.number for round_ in series.draws)
    counted, left_out = {}, Counter({_NOT_KEPT: len(scored.scores) - len(posts)})
    for post in sorted(posts - pool):
        earlier = taken[post].number < start if post in taken else post in known
        if not (earlier or post in series.pool):
            left_out[_LATER] += 1
        elif post in known or (post in taken and taken[post].closed):
            counted[post] = known.get(post)
        else:
            left_out[_WAITING] += 1
    if unscored := len(kept) - len(posts):
        log.warning("%s kept posts have no score, and are not described.", f"{unscored:,}")
    drawn = {post: known.get(post) for round_ in used for post in sorted(series.draws[round_])}
    rest, names = sorted(pool - drawn.keys()), [round_.name for round_ in used]
    return Sample(project.settings.labels, drawn, rest, counted, names, dict(+left_out))


def _named(rounds: list[RoundDraw], name: str) -> RoundDraw:
    by_name = {round_.name.casefold(): round_ for round_ in rounds}
    if name.casefold() not in by_name:
        cure = suggest(name, [round_.name for round_ in rounds])
        raise InputError(f"There is no round {name!r} that asked the label: {cure}")
    return by_name[name.casefold()]


def _series(rounds: list[RoundDraw], posts: set[str]) -> Iterator[_Series]:
    series = None
    for round_ in rounds:
        if not round_.at_random:
            continue
        if round_.pool_inferred:
            log.warning(
                "Round %s has no record of its pool. It is taken to have drawn from the posts "
                "imported before it, which is wrong if the filters have since kept more of them.",
                round_.name,
            )
        if not series or series.pool - series.drawn != round_.pool & posts:
            yield (series := _Series(round_.pool & posts, {}))
        series.draws[round_] = round_.at_random & series.pool


def _best(
    every: list[_Series], known: Mapping[str, str], learned: TrainingPosts, named: RoundDraw | None
) -> tuple[_Series, list[RoundDraw]]:
    faults = {
        round_: _fault(series, round_, known, learned, asked=bool(named))
        for series in every
        for round_ in series.draws
        if named in (None, round_)
    }
    if not faults:
        raise ProjectError(
            f"{f'Round {named.name} was not' if named else 'No round was'} drawn at random by "
            f"Saring: {_DRAW_ANEW}. For a random sample made elsewhere, give --labels FILE."
        )
    if all(faults.values()):
        why = " ".join(f"Round {round_.name} {fault}." for round_, fault in faults.items())
        raise ProjectError(f"No random sample is left to estimate from. {why} Else {_DRAW_ANEW}.")
    choices, described = [], set[str]()
    for series in every:
        described |= series.pool
        rounds = [round_ for round_ in series.draws if not faults.get(round_, True)]
        size = sum(len(series.draws[round_]) for round_ in rounds)
        # A sample must be twice as large to make up for describing 8% fewer posts.
        choices.append((size * len(described) ** 8, series, rounds))
    _, series, used = max(choices, key=itemgetter(0))
    for round_, fault in faults.items():
        if round_ not in used:
            fault = fault or f"drew from other posts than {used[0].name}: --round uses it instead"
            log.warning("Round %s is not in the sample. It %s.", round_.name, fault)
    return series, used


def _fault(
    series: _Series,
    round_: RoundDraw,
    known: Mapping[str, str],
    learned: TrainingPosts,
    *,
    asked: bool,
) -> str | None:
    if not (drawn := series.draws[round_]):
        return "has no post among the scores: score the labelled posts too"
    # A test split is stratified by label, so the posts that it spares are no random sample.
    if drawn & learned.from_people:
        return "has posts that the detector learned from"
    # A release has a model's labels only for posts that no round had drawn by then.
    spared = (len(series.pool - learned.from_model) / len(series.pool)) ** len(drawn)
    if series.pool & learned.from_people - series.drawn or (
        spared < _NO_ACCIDENT and drawn.isdisjoint(learned.from_model)
    ):
        return "is older than posts that the detector learned from"
    undecided = len(drawn - known.keys())
    if undecided == len(drawn) or (undecided > _MOST_UNDECIDED * len(drawn) and not asked):
        return (
            f"has {undecided:,} of its {len(drawn):,} posts without a final label: "
            "finish it, as `saring status` says"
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
    return Sample((*scored.labels,), drawn, rest, left_out=dict(left_out))
