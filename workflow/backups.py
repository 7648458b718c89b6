"""A whole project as one file, and back."""

import hashlib
import logging
import zipfile
import zlib
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ..annotate import pull_from_servers, revoke_again, withdraw_again
from ..core import InputError, Project, ServerError, Tabular, open_project
from ..core.copies import clear_unfinished_copies, copying, record_copy
from ..core.denylist import add_entries, denied, update_denylist
from ..core.errors import some
from ..core.files import UNFINISHED, aside, remove, user_home
from ..core.progress import track
from ..core.project import DATABASE, SETTINGS, PathLike
from ..core.store import connect
from ..corpus import record_versions
from .contents import project_files, unfollowed_links
from .erasure.forget import forget_again
from .store import hold_still

log = logging.getLogger("saring")

_MARK = b"Saring backup, format 1"
_ALREADY_PACKED = (".docx", ".gz", ".parquet", ".png", ".safetensors", ".xlsx", ".zip")


@dataclass(frozen=True)
class BackedUp(Tabular):
    """A backup that was written: its path, the number of files in it, and its size."""

    file: Path
    files: int
    bytes: int


def backup(project: Project, file: PathLike) -> BackedUp:
    """Write one ZIP archive of the project's folder, less its cache and any earlier backups.

    Answers in Doccano are pulled first. If they cannot be, the rest is written before that is
    raised. What a symbolic link leads to is stored in the link's place.
    """
    path = Path(file).resolve()
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a Saring backup: name another file.")
    if path.is_relative_to(project.releases.resolve()):
        raise InputError(f"A release is never changed: write {path.name} outside releases/.")
    unpulled = pull_from_servers(project)
    # For what an earlier Saring, or another computer, erased and revoked.
    with suppress(OSError), project.read() as db:
        update_denylist(db)
        record_versions(project)
    with project.in_use(), ExitStack() as held:
        # A read-only project cannot be locked, and needs no lock.
        with suppress(OSError):
            held.enter_context(project.alone())
        held.enter_context(copying(project, "backup", path))
        clear_unfinished_copies(project, "backup")
        files = [member for member in project_files(project) if not _is_backup(member)]
        with aside(path) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.comment = _MARK
            with connect(project.database) as db:
                hold_still(db)
                archive.write(project.database, DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
            for member in track(files, "Backing up"):
                how = (
                    zipfile.ZIP_STORED if member.suffix in _ALREADY_PACKED else zipfile.ZIP_DEFLATED
                )
                archive.write(member, member.relative_to(project.root), how)
            with suppress(OSError), project.read() as db:
                add_entries(db, [("backup", _digest_of(archive))])
    if links := unfollowed_links(project):
        log.warning("The backup lacks these links, which lead nowhere or back up: %s.", some(links))
    if unpulled:
        raise ServerError(
            f"{path} is written, but lacks the answers to {some([*unpulled])} that are still in "
            f"Doccano. {' '.join(dict.fromkeys(unpulled.values()))} Then back up again."
        )
    return BackedUp(path, len(files) + 1, path.stat().st_size)


def restore(file: PathLike, folder: PathLike) -> Project:
    """Unpack a backup into `folder`, which must be new or empty, or finish a killed restore.

    Posts, links and background that were since erased on this computer stay so. It warns if the
    backup is from another, whose erasures it cannot know.
    """
    path, root = Path(file), Path(folder).resolve()
    if not _is_backup(path):
        raise InputError(f"{path} is not a whole Saring backup: name one from `saring backup`.")
    with zipfile.ZipFile(path) as archive:
        digest = _digest_of(archive)
        # Until the end, this folder tells that what lies beside it came from this very backup.
        unpacked = root / f"{UNFINISHED}{digest}"
        if not (resumed := unpacked.is_dir()):
            _unpack(archive, path.name, unpacked)
    # The settings go last, because they are what marks a project.
    for entry in sorted(unpacked.iterdir(), key=lambda entry: entry.name == SETTINGS):
        if (root / entry.name).exists():
            raise InputError(f"{root / entry.name} is in the way of the backup's own: move it.")
        entry.rename(root / entry.name)
    project = open_project(root)
    record_copy(project, "backup", path)
    if links := revoke_again(project):
        log.warning("Links that were revoked or renewed since stay revoked: %s.", some(links))
    if people := withdraw_again(project):
        log.warning("Background that was withdrawn since stays erased: %s.", some(people))
    forget_again(project, unpacked, resumed=resumed)
    with project.read() as db:
        if digest not in denied(db, "backup"):
            log.warning(
                "%s has no record of this backup, so posts that were erased and links that were "
                "revoked since it was made may be back. Copy that folder from the computer that "
                "made the backup and restore again, or erase and revoke them again here.",
                user_home() / "denylists",
            )
    remove(unpacked)
    return project


def _digest_of(archive: zipfile.ZipFile) -> str:
    parts = repr([(part.filename, part.CRC) for part in archive.infolist()])
    return hashlib.sha256(parts.encode()).hexdigest()[:16]


def _unpack(archive: zipfile.ZipFile, name: str, folder: Path) -> None:
    root = folder.parent
    drafts = [*root.glob(f"{UNFINISHED}*")]
    if root.exists() and (not root.is_dir() or {*root.iterdir()} - {*drafts}):
        raise InputError(f"{root} is not empty, and nothing is overwritten: name a new folder.")
    remove(*drafts)
    try:
        with aside(folder) as draft:
            for part in track(archive.infolist(), "Restoring"):
                archive.extract(part, draft)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged ({error}): use another backup.") from None


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _MARK
    except (zipfile.BadZipFile, OSError):
        return False
