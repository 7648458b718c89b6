"""A whole project as one file, and back."""

import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..core import InputError, Project, open_project
from ..core.copies import record_copy
from ..core.files import UNFINISHED, aside, remove
from ..core.progress import track
from ..core.project import DATABASE, LOCK, SETTINGS, PathLike

_MARK = b"Saring backup, format 1"
_ALREADY_PACKED = (".gz", ".parquet", ".png", ".safetensors", ".xlsx", ".zip")


@dataclass(frozen=True)
class BackedUp:
    file: Path
    files: int
    bytes: int


def backup(project: Project, file: PathLike) -> BackedUp:
    """Write one ZIP archive of the project's folder, less its cache and any earlier backups."""
    path = Path(file).resolve()
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a Saring backup: name another file.")
    if path.is_relative_to(project.releases):
        raise InputError(f"A release is never changed: write {path.name} outside releases/.")
    with project.alone(), tempfile.TemporaryDirectory() as scratch:
        files = {one.relative_to(project.root).as_posix(): one for one in project_files(project)}
        files = {name: one for name, one in files.items() if not _is_backup(one)}
        # A copy made by SQLite is consistent even while another command writes.
        files[DATABASE] = Path(scratch) / DATABASE
        with project.read() as db, closing(sqlite3.connect(files[DATABASE])) as copy:
            db.backup(copy)
        with aside(path) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.comment = _MARK
            for name, one in track(files.items(), "Backing up"):
                packed = one.suffix in _ALREADY_PACKED
                archive.write(one, name, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED)
    record_copy(project, "backup", str(path))
    return BackedUp(path, len(files), path.stat().st_size)


def restore(file: PathLike, folder: PathLike) -> Project:
    """Unpack a backup into `folder`, which must be new or empty."""
    path, root = Path(file), Path(folder).resolve()
    if not _is_backup(path):
        raise InputError(f"{path} is not a whole Saring backup: name one from `saring backup`.")
    for draft in [*root.glob(f"{UNFINISHED}*")]:
        remove(draft)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(f"{root} is not empty, and nothing is overwritten: name a new folder.")
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=root) as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                for part in track(archive.infolist(), "Restoring"):
                    archive.extract(part, scratch)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path.name} is damaged ({error}): use another backup.") from None
        # The settings go last, because they are what marks a project.
        for one in sorted(Path(scratch).iterdir(), key=lambda one: one.name == SETTINGS):
            one.rename(root / one.name)
    project = open_project(root)
    record_copy(project, "backup", str(path.resolve()))
    return project


def project_files(project: Project) -> list[Path]:
    """The project's files, apart from the database, the cache, drafts and hidden folders."""
    return [
        path
        for path in sorted(project.root.rglob("*"))
        if path.is_file()
        and not path.is_relative_to(project.cache)
        and not (path.parent == project.root and path.name.startswith((DATABASE, LOCK)))
        and not path.name.startswith(UNFINISHED)
        and not any(part.startswith(".") for part in path.relative_to(project.root).parent.parts)
    ]


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _MARK
    except (zipfile.BadZipFile, OSError):
        return False
