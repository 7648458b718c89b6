"""What a model has learned from: finding those posts again, to test on or against data leakage."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_
from pathlib import Path

from ...core import Project
from ...corpus import Release, list_releases, open_release, patch_of
from ..data.hub import hub_splits
from ..data.job import texts_in
from ..data.public import are_public_copies, general_splits, task_data
from ..data.splits import Splits, splits_of
from ..neural.settings import Stage, TaskCorpus
from .model import Model
from .record import ModelInfo

log = logging.getLogger("saring")


def release_of(project: Project, info: ModelInfo) -> str | None:
    """Find the project's release with the very data that a model learned from, if it has one."""
    same = [
        listed.version for listed in list_releases(project) if listed.digest == info.release.digest
    ]
    return info.release.version if info.release.version in same else next(iter(same), None)


def source_splits(project: Project | None, model: Model) -> Splits | None:
    """Find the posts that a model was trained and scored on, if they can still be had."""
    origin = model.info.release
    if project and (release := source_release(project, model.info)):
        return splits_of(release, model.info.task.name)
    if origin.task:
        splits = general_splits(model.recipe.stage)
    elif origin.dataset and origin.revision:
        known = {(row["id"], row["split"]) for row in model.info.predictions()}
        splits = hub_splits(origin.dataset, origin.revision, known=known)
    else:
        return None
    return splits if splits.origin.digest == origin.digest else None


def source_release(project: Project, info: ModelInfo, *, warn: bool = True) -> Release | None:
    """Open the release that a model learned from or, if that was withdrawn, its patch.

    A patch keeps each post in its split, so its test posts are still unseen.
    """
    if version := release_of(project, info):
        return open_release(project, version)
    if not (version := patch_of(project, info.release.digest)):
        return None
    if warn:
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
        """Say of each text whether the model was trained or tuned on it or on a near copy."""
        return are_public_copies(texts, of=[*self.trained, *self.tuned])


def exposure_of(project: Project | None, model: Model) -> Exposure:
    info, splits = model.info, source_splits(project, model)
    named = model.recipe.outside.files
    files = [file for file in named if Path(file).expanduser().is_file()]
    others = texts_in(files, model.recipe.outside.text_column)
    corpora = tuple(TaskCorpus(corpus.name, corpus.task) for corpus in info.corpora)
    data = task_data(Stage(corpora)) if corpora else []
    public = [post.text for corpus in data for post in corpus.train]
    whole = splits is not None and len(files) == len(named)
    if info.imported:
        log.warning("%s was trained elsewhere, so it may have seen these posts.", info.name)
    elif not whole:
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
    train, validation = ([post.text for post in part] for part in (splits.train, splits.validation))
    return Exposure([*train, *fresh], validation, whole)
