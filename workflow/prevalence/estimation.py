"""Each label's share of a collection and of its groups, with or without a detector's scores."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ...core import InputError, Project
from ...core.progress import track
from ...core.project import PathLike
from ...core.reports import PLOT_FORMATS
from ...core.tables import TableSource, check_output, path_of, plain
from ...corpus import Release, list_releases, open_release
from ...corpus.labelled_posts import BY_MODEL
from ...train import ModelInfo, list_models, source_release
from .groups import Groups, columns_for, crossed, groups_of, reference_groups
from .population import GroupShares, Population, Shares
from .prediction_powered import METHOD, METHOD_WITHOUT_SCORES
from .reporting import plot_shares, write_shares
from .samples import TrainingPosts, sample_in_file, sample_in_project
from .scores import ScoredPosts, read_scored

log = logging.getLogger("saring")

NOTICE = (
    "These figures describe the collection, not the platform: they depend on how it was "
    "collected, and on the annotators' reading of the guideline."
)
_SAME_SCORE = 1e-3


@dataclass(frozen=True)
class Prevalence(Shares):
    """The shares of a whole collection, and of its `groups`.

    The sample is that of `rounds`, and `other_rounds` counts the posts of those that are not in it.
    `left_out` counts the posts that are not described. Where `by` names several columns, a group's
    name starts with its own, as in "month: 2026-03".
    """

    rounds: list[str]
    other_rounds: dict[str, int]
    left_out: dict[str, int]
    by: str | None
    groups: dict[str, GroupShares]
    plot: Path | None
    method: str
    notice: str = NOTICE


def estimate_shares(
    project: Project | None,
    scores: TableSource | None = None,
    *,
    round_name: str | None = None,
    labels: TableSource | None = None,
    by: str | Sequence[str] | None = None,
    cross: bool = False,
    against: str | Sequence[str] | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    unseen: bool = False,
    id_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Prevalence:
    """Each label's and each target's share of the kept posts, from the random rounds' labels.

    `scores`, a file from `train predict`, narrows the intervals. With it, people's labels may be
    those of the file `labels`, which needs no project. `unseen` vouches that a detector from
    elsewhere learned from none of the project's posts.

    Each column in `by` gives its groups' shares, or with `cross` all do together, and each group's
    difference from the largest, or from one named in `against`. Their `plot` goes by default
    beside `scores`, or else beside `output`.
    """
    path, file = (None if table is None else path_of(table) for table in (scores, labels))
    columns = [*{plain(name): name for name in _listed(by)}.values()]
    if round_name if file else label_column or mapping:
        raise InputError("Give either --round, or --labels with its --label-column and --map.")
    if not path and (file or unseen or id_column):
        raise InputError(
            "--labels, --unseen and --id-column need --scores, by which Saring knows the "
            "collection and checks that a sample is random: give that too, or use random rounds."
        )
    if plot and not (columns and Path(plot).suffix[1:].lower() in PLOT_FORMATS):
        raise InputError(
            "A plot shows the groups of --by, and its name ends in .png, .pdf or .svg: give both."
        )
    if (against and not columns) or (cross and len(columns) < 2):
        raise InputError("--against needs a --by, and --cross needs two: give them.")
    if output:
        check_output(Path(output), path, file)
    wanted = {name: columns_for(name, project) for name in columns}
    scored = None if scores is None else read_scored(scores, id_column, wanted)
    learned = TrainingPosts()
    if project and scored:
        learned = _learned(project, scored, cautious=not (unseen or file))
    if labels is not None and scored:
        sample = sample_in_file(labels, scored, learned, id_column, label_column, mapping)
    elif project:
        sample = sample_in_project(project, scored, learned, round_name)
    else:
        raise InputError("Without a project there are no rounds: give --scores and --labels.")
    population, title = Population(sample, scored), ", ".join(columns)
    if scored:
        population.check_random(drawn_elsewhere=labels is not None)
    groupings = {name: groups_of(name, population.posts, scored, project) for name in columns}
    if cross:
        groupings = {title: crossed([*groupings.values()])}
    whole, groups = population.shares(), _by_group(population, groupings, _listed(against))
    if groups and not plot and (beside := path or output):
        name = "-".join(map(plain, columns))[:40]
        plot = Path(beside).with_name(f"{Path(beside).stem}-by-{name}.png")
    if plot:
        plot_shares(Path(plot), title, whole, groups)
    if output:
        write_shares(Path(output), whole, groups)
    return Prevalence(
        **vars(whole),
        rounds=sample.rounds,
        other_rounds=sample.other_rounds,
        left_out=sample.left_out,
        by=title or None,
        groups=groups,
        plot=Path(plot) if plot else None,
        method=METHOD if scored else METHOD_WITHOUT_SCORES,
    )


def _listed(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _by_group(
    population: Population, groupings: Mapping[str, Groups], against: Sequence[str]
) -> dict[str, GroupShares]:
    groups, compared_with = Groups(), dict[str, str]()
    for by, reference in reference_groups(groupings, against).items():
        prefix = f"{by}: " if len(groupings) > 1 else ""
        for name, places in groupings[by].items():
            groups[prefix + name], compared_with[prefix + name] = places, prefix + reference
    return {
        name: population.group(groups, name, compared_with[name])
        for name in track([*groups], "Estimating")
    }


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
