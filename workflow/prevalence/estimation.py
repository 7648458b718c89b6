"""Each label's share of a collection and of its groups: estimated, tabled and plotted."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from ...core import InputError, Project, Tabular
from ...core.files import aside
from ...core.intervals import Estimate, estimate
from ...core.labels import harmless_label
from ...core.progress import track
from ...core.project import PathLike
from ...core.reports import literal, new_plot, png
from ...core.tables import TableSource, check_output, path_of, plain, write_table
from ...corpus import Release, list_releases, open_release
from ...corpus.labelled_posts import BY_MODEL
from ...train import ModelInfo, list_models, source_release
from .prediction_powered import METHOD, Scored, labels_to_halve, ppi_share
from .randomness import not_random
from .samples import Sample, TrainingPosts, sample_in_file, sample_in_project
from .scores import ScoredPosts, columns_for, groups_of, read_scored

log = logging.getLogger("saring")

NOTICE = (
    "These figures describe the collection, not the platform: they depend on how it was "
    "collected, and on the annotators' reading of the guideline."
)
_SAME_SCORE = 1e-3


@dataclass(frozen=True)
class Shares(Tabular):
    """Each label's share of some posts, with a 95% interval.

    Of the `posts`, `sample` were drawn at random, and `counted` were labelled before that. The
    intervals allow any label for the `undecided` among those. `plain_count` is the share that the
    detector gave the label. `more_labels` would halve the interval, if there are so many posts.
    """

    main_table = "shares"

    posts: int
    sample: int
    counted: int
    undecided: int
    shares: dict[str, Estimate]
    labels_alone: dict[str, Estimate]
    plain_count: dict[str, float | None]
    more_labels: dict[str, int | None]


@dataclass(frozen=True)
class Prevalence(Shares):
    """The shares of a whole collection, and of its `groups`.

    The sample is that of `rounds`. `left_out` counts the scored posts that are not described.
    """

    rounds: list[str]
    left_out: dict[str, int]
    by: str | None
    groups: dict[str, Shares]
    plot: Path | None
    method: str = METHOD
    notice: str = NOTICE


def estimate_shares(
    project: Project | None,
    scores: TableSource,
    *,
    round_name: str | None = None,
    labels: TableSource | None = None,
    by: str | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    unseen: bool = False,
    id_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Prevalence:
    """Each label's share of the posts in `scores`, a file from `train predict`.

    People's labels are those of the project's random rounds, or else of the file `labels`, which
    needs no project. `by` gives each group's shares too, and a `plot`, by default beside `scores`.
    `unseen` vouches that a detector from elsewhere learned from none of the project's posts.
    """
    path, file = path_of(scores), None if labels is None else path_of(labels)
    if round_name if file else label_column or mapping:
        raise InputError("Give either --round, or --labels with its --label-column and --map.")
    if plot and not (by and Path(plot).suffix.lower() == ".png"):
        raise InputError("A plot shows the groups of --by, and its name ends in .png: give both.")
    if output:
        check_output(Path(output), path, file)
    scored = read_scored(scores, id_column, columns_for(by, project) if by is not None else ())
    learned = (
        _learned(project, scored, cautious=not (unseen or file)) if project else TrainingPosts()
    )
    if labels is not None:
        sample = sample_in_file(labels, scored, learned, id_column, label_column, mapping)
    elif project:
        sample = sample_in_project(project, scored, learned, round_name)
    else:
        raise InputError("Without a project there are no rounds: give --labels FILE.")
    population, groups, picture = Population(sample, scored), {}, None
    population.check_random(drawn_elsewhere=labels is not None)
    whole = population.shares()
    if by:
        groups = population.by_group(groups_of(by, population.posts, scored, project))
        picture = Path(plot or path.with_name(f"{path.stem}-by-{plain(by)[:40]}.png"))
        plot_shares(picture, by, whole, groups)
    if output:
        write_shares(Path(output), whole, groups)
    facts = {"rounds": sample.rounds, "left_out": sample.left_out, "by": by, "plot": picture}
    return Prevalence(**vars(whole), **facts, groups=groups)


def _learned(project: Project, scored: ScoredPosts, *, cautious: bool) -> TrainingPosts:
    writers = [model for model in list_models(project) if _wrote(model, scored)]
    if releases := [*filter(None, (source_release(project, model) for model in writers))]:
        return _training_posts(releases)
    versions = [
        release.version
        for release in list_releases(project)
        if cautious and release.state == "released"
    ]
    learned = _training_posts(open_release(project, version) for version in versions)
    if any(post in learned for post in scored.scores):
        log.warning(
            "No model of this project's releases gave these scores, so the detector may have "
            "learned from any released post. If it learned from none, give --unseen."
        )
    return learned


def _wrote(model: ModelInfo, scored: ScoredPosts) -> bool:
    """A model keeps its probabilities for its held-out posts, and is known by them."""
    if model.imported or {*model.labels} != {*scored.labels}:
        return False
    gaps = [
        max(abs(p - scores[label]) for label, p in json.loads(row["probabilities"]).items())
        for row in model.predictions()
        if (scores := scored.scores.get(row["id"]))
    ]
    return bool(gaps) and median(gaps) < _SAME_SCORE


def _training_posts(releases: Iterable[Release]) -> TrainingPosts:
    learned = TrainingPosts()
    for row in (
        row for release in releases for row in release.records(columns=["id", "decided_by"])
    ):
        if row["split"] != "test":
            by_model = row["decided_by"] == BY_MODEL
            (learned.from_model if by_model else learned.from_people).add(row["id"])
    return learned


class Population:
    """The posts that a sample describes, as arrays in the order of `posts`."""

    def __init__(self, sample: Sample, scored: ScoredPosts) -> None:
        self.posts = posts = [*sample.drawn, *sample.counted, *sample.rest]
        labelled, places = sample.drawn | sample.counted, np.arange(len(posts))
        self._drawn, self._rest = places < len(sample.drawn), places >= len(labelled)
        self._counted = ~(self._drawn | self._rest)
        truth = np.array([labelled.get(post) for post in posts], dtype=object)
        given = np.array([scored.given[post] for post in posts], dtype=object)
        self._decided = truth.astype(bool)
        self._has = {label: (truth == label).astype(float) for label in sample.labels}
        self._scores = {label: scored.of(label, sample.labels, posts) for label in sample.labels}
        self._flags = {
            label: given == name
            for label in sample.labels
            if (name := scored.detector_label(label))
        }

    def check_random(self, *, drawn_elsewhere: bool) -> None:
        if not self._rest.any():
            log.warning("Every scored post has a label, so the detector adds nothing.")
            return
        scores = [(scores[self._drawn], scores[self._rest]) for scores in self._scores.values()]
        counts = [int(has[self._drawn].sum()) for has in self._has.values()]
        given = {label: float(flags[self._rest].mean()) for label, flags in self._flags.items()}
        flagged = [*map(given.get, self._has)]
        if fault := not_random(scores, counts if drawn_elsewhere else (), flagged):
            raise InputError(fault)

    def shares(self, places: Sequence[int] | None = None) -> Shares:
        at = np.arange(len(self.posts)) if places is None else np.array(places)
        drawn, counted, rest = (at[part[at]] for part in (self._drawn, self._counted, self._rest))
        decided, known = drawn[self._decided[drawn]], counted[self._decided[counted]]
        undecided = len(drawn) + len(counted) - len(decided) - len(known)
        pool, shares, alone, more = len(drawn) + len(rest), {}, {}, {}
        for label, has in self._has.items():
            scores, others = self._scores[label], Scored.of(self._scores[label][rest])
            if pool and not len(decided):
                shares[label] = alone[label] = Estimate(reason="none of its posts is in the sample")
                more[label] = None
                continue
            share = partial(_share, has, scores, self._decided, drawn, counted, pool)
            shares[label], alone[label] = share(others), share(Scored())
            more[label] = labels_to_halve(has[decided], scores[decided], others) if pool else None
        flagged = {label: float(flags[at].mean()) for label, flags in self._flags.items()}
        plain_count = dict.fromkeys(shares) | flagged
        return Shares(
            len(at), len(drawn), len(counted), undecided, shares, alone, plain_count, more
        )

    def by_group(self, groups: Mapping[str, Sequence[int]]) -> dict[str, Shares]:
        return {name: self.shares(groups[name]) for name in track([*groups], "Estimating")}


def _share(
    has: np.ndarray,
    scores: np.ndarray,
    decided: np.ndarray,
    drawn: np.ndarray,
    counted: np.ndarray,
    pool: int,
    others: Scored,
) -> Estimate:
    """People are undecided on hard posts, not on random ones. So each end assumes the worst."""

    def joined(y: np.ndarray, drawn: np.ndarray, counted: np.ndarray) -> np.ndarray:
        share = ppi_share(y[drawn], scores[drawn], others) if pool else Estimate(0, 0, 0)
        within = np.array([share.value, share.low, share.high])
        return (y[counted].sum() + pool * within) / max(len(counted) + pool, 1)

    value = joined(has, drawn[decided[drawn]], counted[decided[counted]])[0]
    low, high = joined(has, drawn, counted)[1], joined(has + ~decided, drawn, counted)[2]
    return estimate(value, [low, high])


def write_shares(path: Path, whole: Shares, groups: Mapping[str, Shares]) -> None:
    """A row for each group and label. The rows of the whole collection have no group."""
    rows = [
        {"group": name, "label": label, "posts": group.posts, "sample": group.sample}
        | {"share": share.value, "low": share.low, "high": share.high}
        | {"labels_alone": group.labels_alone[label].value, "plain_count": group.plain_count[label]}
        for name, group in [("", whole), *groups.items()]
        for label, share in group.shares.items()
    ]
    write_table(path, [*rows[0]], rows)


def plot_shares(path: Path, by: str, whole: Shares, groups: Mapping[str, Shares]) -> None:
    from matplotlib.ticker import PercentFormatter

    labels = [label for label in whole.shares if label != harmless_label([*whole.shares])]
    axes = new_plot(height=min(1.4 + 0.22 * len(groups) * len(labels), 60))
    for place, label in enumerate(labels):
        shares = (group.shares[label] for group in groups.values())
        value, low, high = np.array(
            [(share.value, share.low, share.high) for share in shares], dtype=float
        ).T
        rows = np.arange(len(groups)) + (place - (len(labels) - 1) / 2) * 0.7 / len(labels)
        spread, colour = [value - low, high - value], f"C{place}"
        axes.errorbar(value, rows, xerr=spread, fmt="o", color=colour, label=literal(label))
        axes.axvline(whole.shares[label].value or 0, color=colour, linestyle=":", linewidth=1)
    names = [f"{literal(name[:30])} ({group.sample:,})" for name, group in groups.items()]
    axes.set_yticks(range(len(groups)), names)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlim=(0, None), ylabel=f"{literal(by)} (sample)")
    axes.set_xlabel("Share of the collected posts, with 95% interval. Dotted: all groups.")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(labels), frameon=False)
    with aside(path) as draft:
        draft.write_bytes(png(axes))
