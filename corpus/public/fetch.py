"""Importing a public corpus into a project, under the right label names."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project
from ...core.errors import some, suggest
from ...core.files import write_text
from ...core.labels import fold
from ...core.posts.reading import Reading
from ...core.project import PathLike
from ...guidelines import guideline_for
from .. import store
from ..imports import ImportedCorpus, import_table
from .downloads import given_copy, obtain
from .known import known_corpus

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Fetched(ImportedCorpus):
    """A public corpus that was imported, with its credit and its terms of use."""

    name: str
    credit: str
    terms: str


def fetch_corpus(
    project: Project,
    name: str,
    *,
    file: PathLike | None = None,
    mapping: Mapping[str, str] | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Download a known corpus, or take it from `file`, check its digest, and import it.

    A project that has not used its labels yet takes on the corpus's. Otherwise `mapping` can
    translate them into the project's. The authors' own splits, where they give any, are kept.
    """
    name = name.lower()
    known = known_corpus(name)
    if file and mirror:
        raise InputError("With --from nothing is downloaded: leave out either it or --mirror.")
    labels = dict(known.labels)
    for old, new in (mapping or {}).items():
        meant = [
            raw for raw, label in known.labels.items() if fold(old) in (fold(label), fold(raw))
        ]
        if not meant:
            cure = suggest(old, known.labels.values())
            raise InputError(f"--map {old}={new} names no label of {name}: {cure}")
        labels |= dict.fromkeys(meant, new)
    with project.read() as db:
        in_use = store.labels_in_use(db)
    lacking = [label for label in labels.values() if label not in project.settings.labels]
    if lacking and (in_use or mapping):
        raise InputError(
            f"{name} has the label {some(lacking)}, which this project lacks: translate it with "
            f"--map {lacking[0]}=LABEL, or fetch it into a new project."
        )
    paths = {
        split: given_copy(pinned, Path(file), beside=bool(known.held_out))
        if file
        else obtain(pinned, mirror)
        for split, pinned in known.files.items()
    }
    if lacking:
        project = _adopt(project, list(labels.values()))
    table, credit = known.table(paths), (known.credit, known.terms, known.language)
    (text, label), has_splits = known.roles, "split" in table.columns
    imported = import_table(
        project, table, name, Reading(text), label, labels, credit, keep_splits=has_splits
    )
    if known.caution:
        log.warning("%s Take care before you mix it with other labels.", known.caution)
    return Fetched(**vars(imported), name=name, credit=known.credit, terms=known.terms)


def _adopt(project: Project, labels: list[str]) -> Project:
    if project.guideline.read_bytes() == guideline_for(project.settings.labels).encode():
        write_text(project.guideline, guideline_for(labels))
    log.warning("The project's labels are now %s.", some(labels))
    return project.with_setting("labels", labels)
