"""How common each label is. It spans the stages, since it must know what a detector learned."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..annotate.prevalence.groups import columns_for, groups_of
from ..annotate.prevalence.outputs import plot_shares, write_shares
from ..annotate.prevalence.samples import Taught, sample_in_file, sample_in_project
from ..annotate.prevalence.scores import ScoredPosts, read_scored
from ..annotate.prevalence.shares import Population, Shares
from ..annotate.stats.prediction_powered import METHOD
from ..core import InputError, Project
from ..core.project import PathLike
from ..core.tables import check_output
from ..core.tables.columns import plain
from ..corpus import Release, list_releases, open_release
from ..corpus.model_labels import BY_MODEL
from ..train import ModelInfo, list_models
from ..train.model.provenance import own_release

log = logging.getLogger("saring")

NOTICE = (
    "These figures describe the collection, not the platform: they depend on how it was "
    "collected, and on the annotators' reading of the guideline."
)
_SAME_SCORE = 1e-3


@dataclass(frozen=True)
class Prevalence(Shares):
    """The sample is that of `rounds`. `left_out` counts the scored posts that are not described."""

    rounds: list[str]
    left_out: dict[str, int]
    by: str | None
    groups: dict[str, Shares]
    plot: Path | None
    method: str = METHOD
    notice: str = NOTICE


def estimate_shares(
    project: Project | None,
    scores: PathLike,
    *,
    round_name: str | None = None,
    labels: PathLike | None = None,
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
    path, file = Path(scores), Path(labels) if labels else None
    if round_name if file else label_column or mapping:
        raise InputError("Give either --round, or --labels with its --label-column and --map.")
    if plot and not (by and Path(plot).suffix.lower() == ".png"):
        raise InputError("A plot shows the groups of --by, and its name ends in .png: give both.")
    if output:
        check_output(Path(output), path, file)
    scored = read_scored(path, id_column, columns_for(by, project) if by is not None else ())
    learned = _learned(project, scored, cautious=not (unseen or file)) if project else Taught()
    if file:
        sample = sample_in_file(file, scored, learned, id_column, label_column, mapping)
    elif project:
        sample = sample_in_project(project, scored, learned, round_name)
    else:
        raise InputError("Without a project there are no rounds: give --labels FILE.")
    population, groups, picture = Population(sample, scored), {}, None
    population.check_random()
    whole = population.shares()
    if by:
        groups = population.by_group(groups_of(by, population.posts, scored, project))
        picture = Path(plot or path.with_name(f"{path.stem}-by-{plain(by)[:40]}.png"))
        plot_shares(picture, by, whole, groups)
    if output:
        write_shares(Path(output), whole, groups)
    facts = {"rounds": sample.rounds, "left_out": sample.left_out, "by": by, "plot": picture}
    return Prevalence(**vars(whole), **facts, groups=groups)


def _learned(project: Project, scored: ScoredPosts, *, cautious: bool) -> Taught:
    writers = [one for one in list_models(project) if _wrote(one, scored)]
    if releases := [*filter(None, (own_release(project, one) for one in writers))]:
        return _taught(releases)
    versions = [x.version for x in list_releases(project) if cautious and x.state == "released"]
    taught = _taught(open_release(project, version) for version in versions)
    if any(post in taught for post in scored.scores):
        log.warning(
            "No model of this project's releases gave these scores, so the detector may have "
            "learned from any released post. If it learned from none, give --unseen."
        )
    return taught


def _wrote(model: ModelInfo, scored: ScoredPosts) -> bool:
    """A model keeps its probabilities for its held-out posts, and is known by them."""
    if {*model.labels} != {*scored.labels}:
        return False
    gaps = [
        max(abs(p - found[label]) for label, p in json.loads(row["probabilities"]).items())
        for row in model.predictions()
        if (found := scored.scores.get(row["id"]))
    ]
    return bool(gaps) and median(gaps) < _SAME_SCORE


def _taught(releases: Iterable[Release]) -> Taught:
    learned = Taught()
    for row in (
        row for release in releases for row in release.records(columns=["id", "decided_by"])
    ):
        if row["split"] != "test":
            by_model = row["decided_by"] == BY_MODEL
            (learned.from_model if by_model else learned.from_people).add(row["id"])
    return learned
