"""What a model has learned from: finding those posts again, to test on or against data leakage."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_
from pathlib import Path

from ...core import Project
from ...corpus import Release, list_releases, open_release
from ...corpus.releases.versions import NOTICE
from ..data.hub import hub_splits
from ..data.job import texts_in
from ..data.public import are_public_copies, general_splits, task_data
from ..data.splits import Splits, splits_for
from ..neural.settings import Stage, TaskCorpus
from .model import Model, ModelInfo

log = logging.getLogger("saring")

_SUCCESSOR = re.compile(r"Version (\S+) takes its place")


def release_of(project: Project, info: ModelInfo) -> str | None:
    """The project's release with the very data that a model learned from, if there is one."""
    same = [one.version for one in list_releases(project) if one.digest == info.release.digest]
    return info.release.version if info.release.version in same else next(iter(same), None)


def own_splits(project: Project | None, model: Model) -> Splits | None:
    """The posts that a model learned from and was judged on, if they can still be had."""
    origin = model.info.release
    if project and (release := own_release(project, model.info)):
        return splits_for(release, model.info.question)
    if origin.task:
        found = general_splits(model.recipe.stage)
    elif origin.dataset and origin.revision:
        known = {(row["id"], row["split"]) for row in model.info.predictions()}
        found = hub_splits(origin.dataset, origin.revision, known=known)
    else:
        return None
    return found if found.origin.digest == origin.digest else None


def own_release(project: Project, info: ModelInfo) -> Release | None:
    """The release that a model learned from or, if that was withdrawn, the patch in its place.

    A patch keeps each post in its split, so its test posts are still unseen.
    """
    if version := release_of(project, info):
        return open_release(project, version)
    listed = {one.version: one for one in list_releases(project)}
    # A withdrawn release loses its manifest, so only its notice has its digest and successor.
    notices = {
        version: (project.releases / version / NOTICE).read_text(encoding="utf-8")
        for version, one in listed.items()
        if one.state == "withdrawn"
    }
    version = next((one for one, text in notices.items() if info.release.digest in text), None)
    while version in notices:
        successor = _SUCCESSOR.search(notices.pop(version))
        version = successor[1] if successor else None
    if version not in listed:
        return None
    log.warning(
        "%s learned from %s, which was withdrawn. This uses its patch %s, less erased posts.",
        info.name,
        info.release,
        version,
    )
    return open_release(project, version)


@dataclass(frozen=True)
class Exposure:
    """The labelled texts that a model was trained and tuned on. Unless `whole`, there are more."""

    trained: list[str]
    tuned: list[str]
    whole: bool

    def has_seen(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether the model was trained or tuned on it or on a near copy."""
        return are_public_copies(texts, of=[*self.trained, *self.tuned])


def exposure_of(project: Project | None, model: Model) -> Exposure:
    info, splits = model.info, own_splits(project, model)
    named = model.recipe.outside.files
    files = [file for file in named if Path(file).expanduser().is_file()]
    others = texts_in(files, model.recipe.outside.text_column)
    corpora = tuple(TaskCorpus(one.name, one.task) for one in info.corpora)
    data = task_data(Stage(corpora)) if corpora else []
    public = [post.text for one in data for post in one.train]
    whole = splits is not None and len(files) == len(named)
    if not whole:
        log.warning(
            "%s learned from %s, which is not here, so it may have seen these posts.",
            info.name,
            "an outside file" if splits else info.release,
        )
    if splits is None:
        return Exposure([*others, *public], [], whole)
    # Training left out their copies of its own held-out posts.
    fresh = [*compress(others, splits.unrelated(others))] if others else []
    if public:
        fresh += compress(public, map(not_, are_public_copies(public, of=splits.held_out)))
    train, validation = ([post.text for post in one] for one in (splits.train, splits.validation))
    return Exposure([*train, *fresh], validation, whole)
