"""A release on disk: its version, its sealed manifest and its data files."""

import hashlib
import json
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core import InputError, Project, ProjectError, Tabular
from ...core.errors import some, suggest
from ...core.files import sha256_of, write_text
from ...core.questions import Question
from ...core.store import now
from ..answers import ANSWER_SHOWN, CONTEXT_SHOWN, answer_features, questions_in
from ..audit import AUDITED, Audit, audit_rows
from ..splits import SPLITS
from ..threads import threads_of

if TYPE_CHECKING:
    from pandas import DataFrame

_BATCH = 5_000
NOTICE = "WITHDRAWN.md"
_VERSION = re.compile(r"(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2,3}", re.ASCII)
FORMAT = 1
MANIFEST = "manifest.json"
# What file managers leave in any folder that they show.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
# What macOS adds to a copy, and Git or the Hub's client to a download.
_LEFT_IN_TRANSIT = re.compile(r"(^|/)\._|^(__MACOSX/|\.git/|\.gitattributes$|\.cache/huggingface/)")


@dataclass(frozen=True)
class Release:
    """A sealed version of the corpus. Two releases with the same rows share their `digest`."""

    version: str
    folder: Path
    digest: str
    labels: tuple[str, ...]
    manifest: dict[str, Any] = field(repr=False)
    project: Project | None = field(default=None, repr=False, compare=False)

    @cached_property
    def threads(self) -> dict[str, str]:
        """By row, its video or thread. Only the project knows them, as they may identify people."""
        if not self.project:
            return {}
        return threads_of(self.project, [row["id"] for row in self.records(columns=["id"])])

    @property
    def questions(self) -> dict[str, Question]:
        """The questions after the label, each of which has a column."""
        return {question.name: question for question in questions_in(self.manifest)}

    def records(
        self, split: str | None = None, *, columns: list[str] | None = None
    ) -> list[dict[str, Any]]:
        """The rows of one split, or of all, each with its `split`. `label` indexes `labels`."""
        import pyarrow.parquet

        if split is not None and split not in SPLITS:
            raise InputError(f"There is no split {split!r}: {suggest(split, SPLITS)}")
        rows = []
        for name in SPLITS if split is None else [split]:
            file = self.folder / data_file(name)
            if not file.is_file() or sha256_of(file) != self.manifest["files"].get(data_file(name)):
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
    """A comparison of a release's files with their recorded digests."""

    version: str
    ok: bool
    changed: list[str]
    missing: list[str]
    unexpected: list[str]


def open_release(project: Project, version: str) -> Release:
    """One of the project's releases, by its version."""
    return replace(read_release(folder_of(project, version)), project=project)


def read_release(folder: Path) -> Release:
    """Open a release by its folder, which need not be in a project."""
    refuse_withdrawn(folder)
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
    """Compare every byte of a release, its manifest included, with what was recorded."""
    return verify_folder(folder_of(project, version), version)


def verify_folder(folder: Path, version: str | None = None) -> Verification:
    """As `verify_release`, for any folder. Its manifest must be of `version`, if that is given."""
    manifest = read_manifest(folder)
    if manifest is None or version not in (None, manifest["version"]):
        changed, missing = ([MANIFEST], []) if (folder / MANIFEST).exists() else ([], [MANIFEST])
        return Verification(version or "", False, changed, missing, [])
    recorded = manifest["files"]
    present = {
        name: digest
        for name, digest in file_digests(folder).items()
        if name in recorded or not _LEFT_IN_TRANSIT.search(name)
    }
    changed = sorted(name for name in recorded.keys() & present if present[name] != recorded[name])
    missing, unexpected = sorted(recorded.keys() - present), sorted(present.keys() - recorded)
    return Verification(manifest["version"], present == recorded, changed, missing, unexpected)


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
    threshold = project.settings.filters.malay_threshold
    return audit_rows(rows, release.manifest, threshold, release.threads)


def version_numbers(version: str) -> tuple[int, ...]:
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} is not a version: use three numbers, such as 1.0.0.")
    return tuple(map(int, version.split(".")))


def versions(project: Project) -> list[str]:
    """Every version that has been used, withdrawn ones too, lowest first."""
    names = (path.name for path in project.releases.glob("*"))
    return sorted(filter(_VERSION.fullmatch, names), key=version_numbers)


def next_version(project: Project) -> str:
    if not (used := versions(project)):
        return "1.0.0"
    major, minor, *_ = version_numbers(used[-1])
    return f"{major}.{minor + 1}.0"


def patch_version(project: Project, version: str, taken: Container[str]) -> str:
    """The lowest free version above `version`. A fourth number keeps it below every later one.

    `taken` are those that another copy of the project has used.
    """
    numbers = version_numbers(version)
    major, minor, patch, fourth = (*numbers, 0)[:4]
    used = [*map(version_numbers, versions(project))]
    if any(other[:2] == (major, minor) and other > numbers for other in used):
        later = (f"{major}.{minor}.{patch}.{number}" for number in count(fourth + 1))
    else:
        later = (f"{major}.{minor}.{number}" for number in count(patch + 1))
    return next(name for name in later if name not in taken and version_numbers(name) not in used)


def is_withdrawn(project: Project, version: str) -> bool:
    return (project.releases / version / NOTICE).exists()


def write_notice(release: Release, patch: str | None) -> None:
    """Mark a release as withdrawn. The manifest goes with the data, so the notice is its record."""
    successor = f"Version {patch} takes its place." if patch else "Too few are left to replace it."
    write_text(
        release.folder / NOTICE,
        f"---\n{json.dumps({'digest': release.digest, 'replaced_by': patch})}\n---\n\n"
        f"# Release {release.version} was withdrawn\n\n"
        f"Some of its posts were erased on {now()[:10]}, so its data has been deleted.\n"
        f"{successor}\n",
    )


def refuse_withdrawn(folder: Path) -> None:
    """Stop at the folder of a withdrawn release, and name the patch that stands in its place."""
    if not (folder / NOTICE).is_file():
        return
    patch, passed = read_notice(folder)["replaced_by"], set[str]()
    while patch and patch not in passed and (folder.parent / patch / NOTICE).is_file():
        passed.add(patch)
        patch = read_notice(folder.parent / patch)["replaced_by"]
    cure = f"use its patch {patch}" if patch else "too few were left for a patch, so use another"
    raise ProjectError(
        f"Release {folder.name} was withdrawn because posts in it were erased: {cure}."
    )


def read_notice(folder: Path) -> dict[str, str | None]:
    """Give a withdrawn release's `digest`, and the patch that it was `replaced_by`."""
    text = (folder / NOTICE).read_text(encoding="utf-8", errors="replace")
    with suppress(IndexError, ValueError):
        return json.loads(text.split("---\n")[1])
    # The notices of Saring 0.1 have no front matter.
    digest = re.search(r"digest was `(\w+)`", text)
    patch = re.search(r"Version (\S+) takes its place", text)
    return {"digest": digest and digest[1], "replaced_by": patch and patch[1]}


def folder_of(project: Project, version: str) -> Path:
    known = versions(project)
    if version not in known:
        cure = suggest(version, known) if known else "make it with `saring corpus release`."
        raise InputError(f"There is no release {version}: {cure}")
    refuse_withdrawn(project.releases / version)
    return project.releases / version


def write_manifest(folder: Path, facts: dict[str, Any]) -> None:
    """Seal `folder`: after this, a change to any file in it can be seen."""
    manifest = {"format": FORMAT, **facts, "files": file_digests(folder)}
    write_text(folder / MANIFEST, _sealed(manifest))


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, unless it is missing or its seal is broken."""
    try:
        written = (folder / MANIFEST).read_bytes()
        manifest = dict(json.loads(written))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    manifest.pop("seal", None)
    return manifest if _sealed(manifest).encode() == written else None


def manifests(project: Project) -> list[dict[str, Any]]:
    """The manifests that can be trusted, lowest version first."""
    folders = (project.releases / version for version in versions(project))
    return [manifest for manifest in map(read_manifest, folders) if manifest]


def file_digests(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): sha256_of(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / MANIFEST and path.name not in _LITTER
    }


def _sealed(manifest: dict[str, Any]) -> str:
    seal = hashlib.sha256(json.dumps(manifest).encode()).hexdigest()
    return json.dumps(manifest | {"seal": seal}, indent=1) + "\n"


def data_file(split: str) -> str:
    return f"data/{split}-00000-of-00001.parquet"


def data_digest(folder: Path) -> str:
    digests = " ".join(sha256_of(folder / data_file(split)) for split in SPLITS)
    return hashlib.sha256(digests.encode()).hexdigest()


def write_splits(folder: Path, rows: Sequence[dict[str, Any]], facts: Mapping[str, Any]) -> None:
    import pyarrow
    import pyarrow.parquet
    from datasets import ClassLabel, Features, List, Value

    text, label = Value("string"), ClassLabel(names=list(facts["labels"]))
    # The label names travel in the Parquet files alone, so that a card cannot contradict them.
    schema = Features(
        id=text,
        text=text,
        label=label,
        group=text,
        votes=List({"annotator": text, "label": label}),
        decided_by=text,
        round=text,
        changed_as_suspect=Value("bool"),
        testable=Value("bool"),
        keywords=List(text),
        source=text,
        date=text,
        from_x=Value("bool"),
        position=Value("int64"),
    )
    schema.update(answer_features(questions_in(facts)))
    if any(ANSWER_SHOWN in row for row in rows):
        schema[ANSWER_SHOWN] = List(text)
    if CONTEXT_SHOWN in rows[0]:
        schema[CONTEXT_SHOWN] = Value("bool")
    if "platform" in rows[0]:
        schema["platform"] = text
    if named := rows[0].get("metadata"):
        schema["metadata"] = dict.fromkeys(named, text)
    (folder / "data").mkdir(parents=True)
    for split in SPLITS:
        part = [row for row in rows if row["split"] == split]
        table = pyarrow.Table.from_pylist(part, schema.arrow_schema)
        pyarrow.parquet.write_table(table, folder / data_file(split))
