"""A package: a release's public copy as one zip file, to deposit. Writing, opening and checking."""

import logging
import re
import shutil
import zipfile
import zlib
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core import InputError, Project, Tabular
from ...core.copies import copying
from ...core.errors import some
from ...core.files import (
    WINDOWS_DEVICE,
    aside,
    check_writable,
    scratch_for,
    sha256_of,
    timeless_member,
)
from ...core.project import PathLike
from ...core.tables.limits import MAX_BYTES, ROW_BYTES, check_size, room_for
from .croissant import CROISSANT
from .public_copy import write_public_copy
from .release import (
    MANIFEST,
    NOTICE,
    Release,
    Verification,
    data_file,
    read_release,
    refuse_withdrawn,
    verify_folder,
)
from .votes import card_kappa, kappa_of, votes_of
from .withholding import Withholding, release_to_share

log = logging.getLogger("saring")

_MOST_MEMBERS = 10_000
# The only ones that zipfile unpacks a bounded amount of.
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_ODD_CHARACTER = re.compile(r'[\x00-\x1f<>:"|?*]')
_MAC_FOLDER = "__MACOSX"
_NO_ZIP = (zipfile.BadZipFile, NotImplementedError, UnicodeError)


@dataclass(frozen=True)
class Packaged(Tabular):
    """A package. `withheld` counts rows without text by platform, "" if unknown."""

    version: str
    output: Path
    sha256: str
    rows: int
    without_text: int
    withheld: dict[str, int]
    files: list[str]


@dataclass(frozen=True)
class VerifiedPackage(Verification):
    """A package's files beside their digests and, if they agree, its kappa beside the card's.

    `fleiss_kappa` is computed from the package's votes.
    """

    fleiss_kappa: float | None = None
    card_kappa: float | None = None


def package_release(
    project: Project,
    version: str,
    out: PathLike,
    *,
    with_text: bool = False,
    ids_only: bool = False,
) -> Packaged:
    """Write the zip file to deposit: data, card, guideline, codebook, votes, citation, digests."""
    path, rule = Path(out).resolve(), Withholding(project, with_text, ids_only)
    if path.suffix.lower() != ".zip":
        raise InputError(f"A package is a zip file: name it {path.stem}.zip.")
    if path.is_relative_to(project.releases):
        raise InputError(f"A release is never changed: write {path.name} outside releases/.")
    check_writable(path)
    if path.exists() and not _was_packaged(path):
        raise InputError(f"{path.name} exists, and is no package: name another file.")
    with copying(project, "export", path, version):
        release = release_to_share(project, version)
        with aside(path) as draft, scratch_for(draft) as scratch:
            copy = write_public_copy(release, Path(scratch), rule)
            _pack(Path(scratch), copy.files, draft)
    if not project.settings.dataset.authors:
        log.warning(
            "CITATION.cff names no author: give `authors` under [dataset] in saring.toml, and run "
            "this again."
        )
    if unstated := [key for key in ("title", "licence") if not release.manifest[key]]:
        log.warning(
            "Release %s has no %s: fill in [dataset] in saring.toml, and make a new release.",
            version,
            " and no ".join(unstated),
        )
    withheld = copy.withheld
    return Packaged(
        version, path, sha256_of(path), copy.rows, withheld.total(), {**withheld}, copy.files
    )


def _was_packaged(path: Path) -> bool:
    """A backup has manifests too, and must not be written over."""
    try:
        with zipfile.ZipFile(path) as archive:
            return CROISSANT in archive.namelist()
    except _NO_ZIP:
        return False


def _pack(folder: Path, files: list[str], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            content = (folder / file).read_bytes()
            archive.writestr(timeless_member(file), content, zipfile.ZIP_DEFLATED)


def verify_package(package: PathLike) -> VerifiedPackage:
    """Check a package, zipped or not, or a release's folder, and compute its kappa again."""
    with _unpacked(Path(package)) as folder:
        checked = verify_folder(folder)
        if checked.changed or checked.missing:
            return VerifiedPackage(**vars(checked))
        release = _read(folder)
        kappa = kappa_of(votes_of(release, release.records()), release.labels)
    return VerifiedPackage(
        **vars(checked), fleiss_kappa=kappa, card_kappa=card_kappa(release.manifest)
    )


@contextmanager
def open_package(package: Path) -> Generator[Release]:
    """A package or a release's folder whose digests hold. Files that it does not list go unread."""
    with _unpacked(package) as folder:
        checked = verify_folder(folder)
        if faults := checked.changed + checked.missing:
            raise InputError(
                f"{package.name} is not as it was made ({some(faults)}): get it again, and save "
                "none of its files from another program."
            )
        yield _read(folder)


def is_package(path: Path) -> bool:
    """Whether `path` is meant as a package or a release, and not as a table."""
    if not path.is_file():
        return path.is_dir()
    try:
        with zipfile.ZipFile(path) as archive:
            names = (_parts(name)[-1:] for name in archive.namelist())
            return any(name in ([MANIFEST], [NOTICE]) for name in names)
    except _NO_ZIP:
        return path.suffix.lower() == ".zip"


def _read(folder: Path) -> Release:
    from pyarrow.parquet import read_metadata

    release = read_release(folder)
    for file in (folder / name for name in release.manifest["files"] if name.endswith(".parquet")):
        metadata = read_metadata(file)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups) + ROW_BYTES * metadata.num_rows
        check_size(size, file, room_for(file.stat().st_size))
    return release


@contextmanager
def _unpacked(package: Path) -> Generator[Path]:
    if package.is_dir():
        yield _root_in(package, package)
    elif not package.is_file():
        raise InputError(f"There is no file or folder {package}: check the path.")
    else:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            _unpack(package, folder := Path(scratch, package.name))
            yield _root_in(folder, package)


def _root_in(folder: Path, package: Path) -> Path:
    """Zipping or unzipping often wraps the files in one more folder."""
    refuse_withdrawn(folder)
    if (folder / MANIFEST).exists() or (folder / data_file("train")).exists():
        return folder
    inner = [path for path in folder.glob("[!.]*") if path.is_dir() and path.name != _MAC_FOLDER]
    if len(inner) != 1 or inner[0].is_symlink():
        raise InputError(
            f"{package.resolve().name} is no package and no release, since it has no {MANIFEST}: "
            "name the zip file or the folder that has one or, to import a table, that file."
        )
    return _root_in(inner[0], package)


def _unpack(package: Path, folder: Path) -> None:
    try:
        archive = zipfile.ZipFile(package)
    except _NO_ZIP:
        raise InputError(
            f"{package.name} is no zip file, or only part of one: download it again."
        ) from None
    with archive:
        for name, member in _members(archive, package).items():
            (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                try:
                    with archive.open(member) as packed:
                        shutil.copyfileobj(packed, file)
                except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
                    file.truncate(0)  # Its digest will tell.


def _members(archive: zipfile.ZipFile, package: Path) -> dict[str, zipfile.ZipInfo]:
    """The files by their paths, which stay inside one folder and are distinct on every system."""
    listed = archive.infolist()
    size = sum(member.file_size for member in listed)
    if len(listed) > _MOST_MEMBERS or size > min(MAX_BYTES, room_for(package.stat().st_size)):
        raise InputError(
            f"{package.name} would unpack to {len(listed):,} files of {size // 1_000_000:,} MB, "
            "far more than a package does: if you trust it, unpack it and name the folder."
        )
    members, files, folders = {}, set[str](), set[str]()
    for member in listed:
        name, parts = member.filename, _parts(member.filename)
        if name.endswith(("/", "\\")) or _MAC_FOLDER in parts:
            continue
        path = "/".join(parts)
        odd = name.startswith(("/", "\\")) or len(path) > 200 or any(map(_is_odd, parts))
        key = path.casefold()
        folders.update(above := {key[: slash.start()] for slash in re.finditer("/", key)})
        if odd or not path or key in folders or not files.isdisjoint({key, *above}):
            raise InputError(
                f"{package.name} has a file named {name[:80]!r}, twice or where no package has "
                "one, so it was not unpacked: get it again from its source."
            )
        if member.flag_bits & 1 or member.compress_type not in _METHODS:
            raise InputError(
                f"{package.name} has a password or an unusual compression: unpack it, and name "
                "the folder."
            )
        members[path] = member
        files.add(key)
    return members


def _parts(name: str) -> list[str]:
    """Some programs on Windows write backslashes."""
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]


def _is_odd(part: str) -> bool:
    return not part.strip(". ") or bool(
        _ODD_CHARACTER.search(part) or WINDOWS_DEVICE.fullmatch(part)
    )
