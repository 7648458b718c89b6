"""Giving a release to others: as one table, or on the Hugging Face Hub.

X and YouTube let ids be shared but not text, and chats are private, so by default their posts go
out without it.
"""

import logging
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ...core import InputError, Project, Tabular
from ...core.copies import copying, record_copy
from ...core.errors import suggest
from ...core.posts.platforms import shares_text
from ...core.project import PathLike
from ...core.tables import check_format, write_table
from ..answers import CONTEXT_SHOWN, columns_of, named_answers
from ..selection import Row
from ..splits import SPLITS
from .card import write_card
from .hub import check_repository, upload
from .licences import check_licence
from .manifest import MANIFEST, write_manifest
from .parquet import data_digest, write_splits
from .release import Release, require_intact

log = logging.getLogger("saring")

_COLUMNS = ("id", "text", "label", "split", "group", "votes", "decided_by")


@dataclass(frozen=True)
class ExportedRelease(Tabular):
    """`withheld` counts the rows without text by platform, where "" is one that is not known."""

    output: Path
    rows: int
    without_text: int
    withheld: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Published(Tabular):
    """After a dry run, `url` is None."""

    repository: str
    tag: str
    private: bool
    rows: int
    without_text: int
    files: list[str]
    url: str | None
    withheld: dict[str, int] = field(default_factory=dict)


def export_release(
    project: Project,
    version: str,
    out: PathLike,
    *,
    split: str | None = None,
    with_text: bool = False,
    ids_only: bool = False,
) -> ExportedRelease:
    """Write a release as one CSV, XLSX, JSON-lines or Parquet table, with label names."""
    path = Path(out).resolve()
    check_format(path)
    if path.is_relative_to(project.releases):
        raise InputError(f"A release is never changed: write {path.name} outside releases/.")
    if split not in (None, *SPLITS):
        raise InputError(f"There is no split {split!r}: {suggest(split or '', SPLITS)}")
    release = require_intact(project, version)
    rows, withheld = _shareable(release.records(split), with_text, ids_only)
    with copying(project, "export", path, version):
        questions = [*release.questions.values()]
        columns = [*_COLUMNS, *(column for one in questions for column in columns_of(one))]
        columns += [one for one in (CONTEXT_SHOWN, "platform", "metadata") if one in rows[0]]
        named = (_with_names(row, release) | named_answers(row, questions) for row in rows)
        write_table(path, columns, named)
    return ExportedRelease(path, len(rows), withheld.total(), {**withheld})


def publish_release(
    project: Project,
    version: str,
    repository: str,
    *,
    public: bool = False,
    with_text: bool = False,
    ids_only: bool = False,
    dry_run: bool = False,
    endpoint: str | None = None,
) -> Published:
    """Upload a release to the Hub and tag it with its version. The token comes from HF_TOKEN."""
    check_repository(repository)
    release = require_intact(project, version)
    check_licence(release.manifest["licence"], version)
    original = release.records()
    rows, withheld = _shareable(original, with_text, ids_only)
    with tempfile.TemporaryDirectory() as scratch:
        folder = release.folder
        if withheld:
            folder = Path(scratch)
            write_splits(folder, rows, release.manifest)
            manifest = release.manifest | {"digest": data_digest(folder)}
            write_card(folder, manifest, original, withheld=withheld.total())
            write_manifest(folder, manifest)
        files = sorted([*release.manifest["files"], MANIFEST])
        url = None
        if not dry_run:
            url = upload(
                folder,
                files,
                repository,
                version,
                public=public,
                endpoint=endpoint,
                starting=lambda: record_copy(project, "hub", repository, version),
            )
    return Published(
        repository, version, not public, len(rows), withheld.total(), files, url, {**withheld}
    )


def _shareable(rows: list[Row], with_text: bool, ids_only: bool) -> tuple[list[Row], Counter[str]]:
    if with_text and ids_only:
        raise InputError("--with-text and --ids-only contradict each other: give only one.")

    def is_withheld(row: Row) -> bool:
        return ids_only or (
            not with_text and (row["from_x"] or not shares_text(row.get("platform")))
        )

    shared = [row | {"text": None} if is_withheld(row) else row for row in rows]
    if lost := sum(row["text"] is None and str(row["id"]).startswith("s-") for row in shared):
        log.warning(
            "%s rows go out with no text and an id that Saring made, so nobody can look them up. "
            "If their posts have links, make a new release with --metadata url.",
            f"{lost:,}",
        )
    return shared, Counter(row.get("platform") or "" for row in shared if row["text"] is None)


def _with_names(row: Row, release: Release) -> Row:
    votes = [vote | {"label": release.labels[vote["label"]]} for vote in row["votes"]]
    return row | {"label": release.labels[row["label"]], "votes": votes}
