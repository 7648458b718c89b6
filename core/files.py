"""Writing so that a killed command leaves either the whole result or none of it."""

import glob
import hashlib
import os
import re
import shutil
import zipfile
from collections.abc import Generator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from uuid import uuid4

import msgspec
from platformdirs import user_cache_path, user_data_path

from .errors import InputError

_NAME = re.compile(r"\w([\w.-]{0,62}\w)?")
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
UNFINISHED = ".unfinished-"


@contextmanager
def aside(target: Path) -> Generator[Path]:
    """Yield a path at which to build a file or folder, and rename it to `target` on success."""
    name = f"{UNFINISHED}{uuid4().hex[:8]}-{target.name}"
    target = _behind_link(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(name)
    try:
        yield draft
        draft.replace(target)
    finally:
        remove(draft)


def check_writable(target: Path) -> None:
    """Refuse, before long work, a file that could not be written after it. Nothing is made."""
    try:
        if target.exists():
            # This fails for a folder and, on Windows, for a workbook that Excel has open.
            target.open("r+b").close()
        TemporaryFile(dir=next(filter(Path.exists, target.absolute().parents))).close()
    except OSError as error:
        raise InputError(
            f"{target} cannot be written ({error.strerror}): check the path, and close the file if "
            "another program has it open."
        ) from None


def scratch_for(draft: Path) -> TemporaryDirectory[str]:
    """A folder for the parts of a draft. Should a kill leave it, it counts as a draft itself."""
    ending = draft.name[len(UNFINISHED) + 8 :]
    return TemporaryDirectory(ending, UNFINISHED, draft.parent, ignore_cleanup_errors=True)


def drafts_of(target: Path) -> list[Path]:
    """What `aside` has begun for `target` and, unless it is still at work, a kill has left."""
    return [*_behind_link(target).parent.glob(f"{UNFINISHED}????????-{glob.escape(target.name)}")]


def _behind_link(target: Path) -> Path:
    # Renaming onto a link would replace the link, and leave the old content where it led.
    return target.resolve() if target.is_file() else target


def remove(*paths: Path) -> None:
    """Delete files and folders, if they are there. Of a link, only the link goes."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with aside(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: Path, record: object) -> None:
    write_text(target, msgspec.json.format(msgspec.json.encode(record)).decode() + "\n")


def timeless_member(name: str) -> zipfile.ZipInfo:
    """Nothing of the day or the system goes in, so that the same files zip to the same bytes."""
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, 0o100644 << 16
    return member


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_sha256(path: Path) -> str:
    """Computed once for each state of a file, since an encoder's weights take seconds to read."""
    return _sha256_at(path, path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(4096)
def _sha256_at(path: Path, *_stamp: int) -> str:
    return sha256_of(path)


def user_cache() -> Path:
    """For what all of a user's projects share, and Saring can make again."""
    chosen = os.environ.get("SARING_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("saring", appauthor=False)


def user_home() -> Path:
    """For the servers' secrets, which stay outside every project and backup."""
    return Path(
        os.environ.get("SARING_HOME") or user_data_path("saring", appauthor=False)
    ).resolve()


def check_name(name: str, what: str) -> str:
    """Return `name` if it can be a file's name on every system."""
    if not _NAME.fullmatch(name) or WINDOWS_DEVICE.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name {what}: use up to 64 letters and digits, "
            "with dots, hyphens or underscores between them."
        )
    return name
