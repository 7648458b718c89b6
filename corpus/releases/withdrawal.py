"""Taking erased posts out of releases. A release never changes, so another takes its place."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass

from ...annotate import rewind
from ...core import Project, ProjectError
from ...core.files import remove, write_text
from ...core.posts.ids import post_of_row
from ...core.store import now
from ..selection import Row
from ..splits import SPLITS
from .builder import write_release
from .facts import annotation_facts
from .manifest import manifests
from .release import Release, open_release
from .versions import NOTICE, is_withdrawn, patch_version, versions

Unquote = Callable[[str], str]


@dataclass(frozen=True)
class Withdrawn:
    """`replaced_by` is None if too few posts were left to make a release of."""

    version: str
    replaced_by: str | None


def releases_holding(
    project: Project, posts: Set[str], unquoted: Unquote
) -> tuple[list[str], list[str]]:
    """The versions that have any of `posts` or quote one, and those too damaged to tell."""
    holding, damaged = [], []
    for version in (one for one in versions(project) if not is_withdrawn(project, one)):
        try:
            release = open_release(project, version)
            quoting = any(unquoted(text) != text for text in _guidelines(release).values())
            if quoting or any(
                _is(row, posts) or _cleaned(row, unquoted) != row for row in release.records()
            ):
                holding.append(version)
        except ProjectError:
            damaged.append(version)
    return holding, damaged


def withdraw(project: Project, version: str, posts: Set[str], unquoted: Unquote) -> Withdrawn:
    """Put a patch version without `posts` in the place of `version`, and leave a notice."""
    release = open_release(project, version)
    # A run that was killed may have made the patch already.
    made = [one["version"] for one in manifests(project) if one["replaces"] == version]
    patch = made[0] if made else _patch(project, release, posts, unquoted)
    successor = f"Version {patch} takes its place." if patch else "Too few are left to replace it."
    write_text(
        release.folder / NOTICE,
        f"# Release {version} was withdrawn\n\n"
        f"Some of its posts were erased on {now()[:10]}, so its data has been deleted.\n"
        f"{successor}\n\n"
        f"Its data digest was `{release.digest}`.\n",
    )
    clear_withdrawn(project)
    return Withdrawn(version, patch)


def patch_of(project: Project, digest: str) -> str | None:
    """Give the version that now stands in the place of the withdrawn release with this digest."""
    # The manifest goes with the data, so the notice is the only record, and its wording a format.
    notices = {
        path.parent.name: path.read_text(encoding="utf-8")
        for path in sorted(project.releases.glob(f"*/{NOTICE}"))
    }
    version = next((version for version, text in notices.items() if digest in text), None)
    while version in notices:
        successor = re.search(r"Version (\S+) takes its place", notices.pop(version))
        version = successor[1] if successor else None
    return version if version in versions(project) else None


def clear_withdrawn(project: Project) -> None:
    for notice in project.releases.glob(f"*/{NOTICE}"):
        for path in list(notice.parent.iterdir()):
            if path != notice:
                remove(path)


def _patch(project: Project, release: Release, posts: Set[str], unquoted: Unquote) -> str | None:
    rows = [_cleaned(row, unquoted) for row in release.records() if not _is(row, posts)]
    if {row["split"] for row in rows} != set(SPLITS):
        return None
    patch = patch_version(project, release.version)
    facts = release.manifest
    conflicts = [[post for post in ids if post not in posts] for ids in facts["conflicts"]]
    changes = {
        "replaces": release.version,
        "left_out": {post: why for post, why in facts["left_out"].items() if post not in posts},
        "conflicts": [ids for ids in conflicts if ids],
        "guideline_texts": {one: unquoted(text) for one, text in _guidelines(release).items()},
    }
    if then := facts.get("snapshot"):
        with project.read() as db:
            rewind(db, then, without=posts)
            changes |= annotation_facts(db, release.labels, release.questions.values(), rows)
    write_release(project, patch, rows, facts | changes)
    return patch


def _cleaned(row: Row, unquoted: Unquote) -> Row:
    if "metadata" not in row:
        return row
    return row | {
        "metadata": {name: one and unquoted(one) for name, one in row["metadata"].items()}
    }


def _guidelines(release: Release) -> dict[str, str]:
    return release.manifest.get("guideline_texts", {})


def _is(row: Row, posts: Set[str]) -> bool:
    # A release as given numbers the further rows of one post.
    return row["id"] in posts or post_of_row(row["id"]) in posts
