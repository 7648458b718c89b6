"""Taking erased posts out of releases. A release never changes, so another takes its place."""

import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from ...annotate import rewind
from ...core import Project, ProjectError
from ...core.denylist import add_entries, denied
from ...core.errors import some
from ...core.files import UNFINISHED, remove
from ..selection import Row
from ..splits import SPLITS
from .builder import annotation_facts, write_release
from .release import (
    NOTICE,
    Release,
    data_digest,
    is_withdrawn,
    manifests,
    open_release,
    patch_version,
    read_notice,
    version_numbers,
    versions,
    write_notice,
    write_splits,
)
from .substitutes import copies_left, substitutes

log = logging.getLogger("saring")


class Erased(Protocol):
    """The posts to take out, and how to find them in rows, metadata and other writing."""

    @property
    def ids(self) -> frozenset[str]: ...
    def has_row(self, row_id: str) -> bool: ...
    def detail(self, row_id: str, name: str, value: str) -> str: ...
    def unquoted(self, writing: str) -> str: ...


@dataclass(frozen=True)
class Withdrawn:
    """A release that an erasure withdrew. It is `replaced_by` None if too few posts were left."""

    version: str
    replaced_by: str | None


def releases_holding(project: Project, erased: Erased) -> tuple[list[str], list[str]]:
    """The versions that have any of the posts or quote one, and those too damaged to tell."""
    holding, damaged = [], []
    for version in versions(project):
        if is_withdrawn(project, version):
            continue
        try:
            release = open_release(project, version)
            writings = [*_guidelines(release).values(), *_statement(release).values()]
            quoting = any(erased.unquoted(text) != text for text in writings)
            if quoting or any(
                erased.has_row(row["id"]) or _cleaned(row, erased) != row
                for row in release.records()
            ):
                holding.append(version)
        except ProjectError:
            damaged.append(version)
    return holding, damaged


def withdraw(project: Project, version: str, erased: Erased) -> Withdrawn:
    """Put a patch version without the posts in the place of `version`, and leave a notice."""
    release = open_release(project, version)
    # A run that was killed may have made the patch already.
    made = [facts["version"] for facts in manifests(project) if facts["replaces"] == version]
    patch = made[0] if made else _patch(project, release, erased)
    record_versions(project)
    write_notice(release, patch)
    clear_withdrawn(project)
    return Withdrawn(version, patch)


def record_versions(project: Project) -> None:
    """Note each version's data outside the project, for a restored copy that makes a patch."""
    digests = {manifest["version"]: manifest["digest"] for manifest in manifests(project)}
    for notice in project.releases.glob(f"*/{NOTICE}"):
        digests[notice.parent.name] = read_notice(notice.parent)["digest"]
    with project.read() as db:
        add_entries(db, (("release", f"{version}={digests[version]}") for version in digests))


def patch_of(project: Project, digest: str) -> str | None:
    """Give the version that now stands in the place of the withdrawn release with this digest."""
    withdrawn = (version for version in versions(project) if is_withdrawn(project, version))
    notices = {version: read_notice(project.releases / version) for version in withdrawn}
    version = next((version for version in notices if notices[version]["digest"] == digest), None)
    while version in notices:
        version = notices.pop(version)["replaced_by"]
    return version if version in versions(project) else None


def clear_withdrawn(project: Project) -> None:
    for notice in project.releases.glob(f"*/{NOTICE}"):
        for path in list(notice.parent.iterdir()):
            if path != notice:
                remove(path)


def _patch(project: Project, release: Release, erased: Erased) -> str | None:
    posts, unquoted = erased.ids, erased.unquoted
    rows, left_out = _remaining(project, release, erased)
    if {row["split"] for row in rows} != set(SPLITS):
        return None
    facts = release.manifest
    conflicts = [[post for post in ids if post not in posts] for ids in facts["conflicts"]]
    changes = {
        "replaces": release.version,
        "left_out": left_out,
        "conflicts": [ids for ids in conflicts if ids],
        "guideline_texts": {key: unquoted(text) for key, text in _guidelines(release).items()},
        "statement": {topic: unquoted(text) for topic, text in _statement(release).items()},
    }
    if then := facts.get("snapshot"):
        with project.read() as db:
            rewind(db, then, without=posts)
            changes |= annotation_facts(db, release.labels, release.questions.values(), rows)
    patch = _version_for(project, release.version, rows, facts)
    write_release(project, patch, rows, facts | changes, posts)
    return patch


def _remaining(
    project: Project, release: Release, erased: Erased
) -> tuple[list[Row], dict[str, str]]:
    """Give the patch's rows, and the reason for each labelled post that has none."""
    with project.read() as db:
        copies = copies_left(db, release, erased.ids)
        taking_over = substitutes(project, db, release, copies)
    rows = [taking_over.get(row["id"], row) for row in release.records()]
    added, left_out = [row["id"] for row in taking_over.values()], release.manifest["left_out"]
    rowless = [
        copy
        for post in copies
        for copy in copies[post]
        if post not in taking_over and left_out[copy] == "copy"
    ]
    if added:
        log.warning(
            "The patch of %s still has the text of erased posts, as that of others which stay: %s.",
            release.version,
            some(added),
        )
    if rowless:
        log.warning(
            "The patch of %s lacks %s, which shared an erased post's row. A new release counts "
            "their labels again.",
            release.version,
            some(rowless),
        )
    left_out = left_out | dict.fromkeys(rowless, "copy-of-erased")
    return (
        [_cleaned(row, erased) for row in rows if not erased.has_row(row["id"])],
        {post: why for post, why in left_out.items() if not (post in erased.ids or post in added)},
    )


def _version_for(project: Project, old: str, rows: list[Row], facts: dict[str, Any]) -> str:
    """Number a patch so that, in all copies of the project, one number means one set of data.

    A restore erases at once what the original erased in steps, each of which took a number.
    """
    with project.read() as db:
        recorded = [entry.partition("=")[::2] for entry in denied(db, "release")]
    here = versions(project)
    # A kill may have cut an entry short.
    elsewhere = [
        (version, digest) for version, digest in recorded if digest and version not in here
    ]
    if elsewhere:
        with TemporaryDirectory(prefix=UNFINISHED, dir=project.releases) as draft:
            write_splits(Path(draft), rows, facts)
            ours = data_digest(Path(draft))
        numbers = version_numbers(old)
        for later in sorted(version_numbers(name) for name, digest in elsewhere if digest == ours):
            if later[:2] == numbers[:2] and later > numbers:
                return ".".join(map(str, later))
    return patch_version(project, old, taken={version for version, _ in elsewhere})


def _cleaned(row: Row, erased: Erased) -> Row:
    if "metadata" not in row:
        return row
    metadata = {
        name: value and erased.detail(row["id"], name, value)
        for name, value in row["metadata"].items()
    }
    return row | {"metadata": metadata}


def _statement(release: Release) -> dict[str, str]:
    return release.manifest.get("statement", {})


def _guidelines(release: Release) -> dict[str, str]:
    return release.manifest.get("guideline_texts", {})
