"""A release on disk: its rows, and whether it is still as it was made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core import Project, ProjectError, Tabular
from ...core.errors import some
from ...core.files import sha256_of
from ...core.questions import Question
from ..answers import questions_in
from ..audit import AUDITED, Audit, audit_rows
from ..splits import SPLITS
from .manifest import FORMAT, MANIFEST, file_digests, read_manifest
from .parquet import data_file
from .versions import folder_of

if TYPE_CHECKING:
    from pandas import DataFrame

_BATCH = 5_000


@dataclass(frozen=True)
class Release:
    """`digest` covers the data files alone, so two releases with the same rows share it."""

    version: str
    folder: Path
    digest: str
    labels: tuple[str, ...]
    manifest: dict[str, Any] = field(repr=False)

    @property
    def questions(self) -> dict[str, Question]:
        """Those after the label, each of which has a column."""
        return {one.name: one for one in questions_in(self.manifest)}

    def records(
        self, split: str | None = None, *, columns: list[str] | None = None
    ) -> list[dict[str, Any]]:
        """The rows of one split, or of all, each with its `split`. `label` indexes `labels`."""
        import pyarrow.parquet

        rows = []
        for name in SPLITS if split is None else [split]:
            file = self.folder / data_file(name)
            if not file.is_file() or sha256_of(file) != self.manifest["files"][data_file(name)]:
                raise ProjectError(
                    f"{data_file(name)} of release {self.version} has changed since it was made: "
                    "bring it back from a backup, or make a new release."
                )
            with pyarrow.parquet.ParquetFile(file) as stored:
                for batch in stored.iter_batches(_BATCH, columns=columns, use_threads=False):
                    rows += [row | {"split": name} for row in batch.to_pylist()]
        return rows

    def frame(self, split: str | None = None) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.records(split))


@dataclass(frozen=True)
class Verification(Tabular):
    """Whether a release's files still have their digests."""

    version: str
    ok: bool
    changed: list[str]
    missing: list[str]
    unexpected: list[str]


def open_release(project: Project, version: str) -> Release:
    """One of the project's releases, by its version."""
    return read_release(folder_of(project, version))


def read_release(folder: Path) -> Release:
    """Open a release by its folder, which need not be in a project."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise ProjectError(
            f"The {MANIFEST} in {folder} is missing or has changed: bring it back from a backup."
        )
    if manifest["format"] > FORMAT:
        raise ProjectError(f"Release {folder.name} was made by a newer Saring: upgrade Saring.")
    return Release(
        manifest["version"], folder, manifest["digest"], tuple(manifest["labels"]), manifest
    )


def verify_release(project: Project, version: str) -> Verification:
    """Compare every byte of a release, the manifest's own too, with what was recorded."""
    folder = folder_of(project, version)
    manifest = read_manifest(folder)
    if manifest is None or manifest["version"] != version:
        there = (folder / MANIFEST).exists()
        return Verification(version, False, [MANIFEST] * there, [MANIFEST] * (not there), [])
    recorded, found = manifest["files"], file_digests(folder)
    changed = sorted(name for name in recorded if found.get(name, recorded[name]) != recorded[name])
    missing, unexpected = sorted(recorded.keys() - found), sorted(found.keys() - recorded)
    return Verification(
        version, not (changed or missing or unexpected), changed, missing, unexpected
    )


def require_intact(project: Project, version: str) -> Release:
    checked = verify_release(project, version)
    if not checked.ok:
        raise ProjectError(
            f"Release {version} is not as it was made "
            f"({some(checked.changed + checked.missing + checked.unexpected)}): "
            "bring it back from a backup, or make a new release."
        )
    return open_release(project, version)


def audit_release(project: Project, version: str) -> Audit:
    """Look for shortcuts, data leakage, label errors, other languages and personal data."""
    release = open_release(project, version)
    rows = release.records(columns=[*AUDITED, *release.questions])
    return audit_rows(rows, release.manifest, project.settings.filters.malay_threshold)
