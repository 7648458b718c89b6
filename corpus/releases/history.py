"""The list of releases, and what changed between two of them."""

from dataclasses import dataclass
from typing import Any

from ...core import Project, Tabular, TabularList
from .. import store
from ..answers import named_answers
from .card import LEFT_OUT
from .release import Release, is_withdrawn, manifests, open_release, read_notice, versions


@dataclass(frozen=True)
class Listed(Tabular):
    """A version whose `state` is released, withdrawn, or damaged if its manifest is not whole."""

    version: str
    state: str
    created_at: str | None = None
    rows: dict[str, int] | None = None
    digest: str | None = None
    as_given: bool | None = None
    replaced_by: str | None = None


@dataclass(frozen=True)
class Change:
    """A change to one post. `before` and `after` are labels, or splits for a post that moved."""

    id: str
    before: str | None
    after: str | None
    cause: str


@dataclass(frozen=True)
class Difference(Tabular):
    """The changes between two releases. In `answers`, a change's `cause` is its question."""

    added: list[Change]
    removed: list[Change]
    relabelled: list[Change]
    moved: list[Change]
    answers: list[Change]


def list_releases(project: Project) -> TabularList[Listed]:
    """Every release, oldest first, whether it is whole, withdrawn or damaged."""
    known = {manifest["version"]: manifest for manifest in manifests(project)}
    listed = TabularList[Listed]()
    for version in versions(project):
        if is_withdrawn(project, version):
            patch = read_notice(project.releases / version)["replaced_by"]
            listed.append(Listed(version, "withdrawn", replaced_by=patch))
        elif manifest := known.get(version):
            facts = (manifest[key] for key in ("created_at", "rows", "digest", "as_given"))
            listed.append(Listed(version, "released", *facts))
        else:
            listed.append(Listed(version, "damaged"))
    return listed


def has_unreleased_labels(project: Project) -> bool:
    with project.read() as db:
        record = store.label_record(db)
    released = [manifest["record"] for manifest in manifests(project)]
    return any(
        reached > max((then.get(table, 0) for then in released), default=0)
        for table, reached in record.items()
    )


def diff_releases(project: Project, old: str, new: str) -> Difference:
    """The posts added, removed, relabelled and moved between two releases."""
    first, second = open_release(project, old), open_release(project, new)
    before, after = _rows(first), _rows(second)
    difference = Difference([], [], [], [], [])
    for post, row in after.items():
        earlier = before.get(post)
        if earlier is None:
            was = _absence(first, post)
            cause = f"{_origin(row)}; left out of {old} because {was}" if was else _origin(row)
            difference.added.append(Change(post, None, row["label"], cause))
            continue
        if earlier["label"] != row["label"]:
            again = (earlier["decided_by"], earlier["round"]) == (row["decided_by"], row["round"])
            cause = f"corrected: {_origin(row)}" if again else _origin(row)
            cause = "renamed or merged" if earlier["label"] not in second.labels else cause
            difference.relabelled.append(Change(post, earlier["label"], row["label"], cause))
        for name in first.questions | second.questions:
            then, now = _answer(earlier, name), _answer(row, name)
            if then != now:
                difference.answers.append(Change(post, then, now, name))
        if earlier["split"] != row["split"]:
            resplit = first.manifest["era"] != second.manifest["era"]
            cause = "full re-split" if resplit else "kept in train for a release as given"
            difference.moved.append(Change(post, earlier["split"], row["split"], cause))
    for post, row in before.items():
        if post not in after:
            cause = _absence(second, post) or f"it had no standing label when {new} was made"
            difference.removed.append(Change(post, row["label"], None, cause))
    return difference


def _rows(release: Release) -> dict[str, dict[str, Any]]:
    questions = [*release.questions.values()]
    return {
        row["id"]: row | {"label": release.labels[row["label"]]} | named_answers(row, questions)
        for row in release.records()
    }


def _answer(row: dict[str, Any], question: str) -> str | None:
    return None if row.get(question) is None else str(row[question])


def _origin(row: dict[str, Any]) -> str:
    if row["decided_by"] == "imported":
        return f"imported from {row['source']}"
    return f"{row['decided_by']} in round {row['round']}" if row["round"] else "gold from a file"


def _absence(release: Release, post: str) -> str | None:
    return LEFT_OUT.get(release.manifest["left_out"].get(post, ""))
