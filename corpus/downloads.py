"""A published file, known by its digest: found on this computer, or downloaded."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ..core import InputError, ServerError
from ..core.files import aside, remembered_sha256, user_cache
from ..core.progress import task

GITHUB = "https://raw.githubusercontent.com"
_MOST_BYTES = 50_000_000


@dataclass(frozen=True)
class Pinned:
    """A file on GitHub, as OWNER/REPOSITORY/COMMIT/PATH."""

    path: str
    sha256: str


def obtain(pinned: Pinned, mirror: str | None = None) -> Path:
    """Find the file in SARING_CORPORA or the user's cache, or else download it into the cache."""
    if (folder := os.environ.get("SARING_CORPORA")) and not Path(folder).expanduser().is_dir():
        raise InputError(f"SARING_CORPORA is {folder}, which is no folder: mend or unset it.")
    if copy := _local_copy(pinned):
        return copy
    with aside(kept := _in_cache(pinned)) as draft:
        _download(f"{mirror or GITHUB}/{quote(pinned.path)}", draft)
        if not _has_digest(draft, pinned):
            raise _changed("The download", pinned)
    return kept


def is_here(pinned: Pinned) -> bool:
    """Whether `obtain` would find it without a download."""
    return _local_copy(pinned) is not None


def _local_copy(pinned: Pinned) -> Path | None:
    folder = os.environ.get("SARING_CORPORA")
    if folder and (copy := _search(Path(folder).expanduser(), pinned)):
        return copy
    kept = _in_cache(pinned)
    return kept if kept.is_file() and _has_digest(kept, pinned) else None


def _in_cache(pinned: Pinned) -> Path:
    return user_cache() / "corpora" / pinned.sha256[:16] / Path(pinned.path).name


def given_copy(pinned: Pinned, path: Path, *, beside: bool) -> Path:
    """Find the user's copy: `path`, a file in that folder or, with `beside`, one next to it."""
    if not (beside or path.is_dir()):
        if not _has_digest(path, pinned):
            raise _changed(path.name, pinned)
        return path
    folder = path if path.is_dir() else path.parent
    if copy := _search(folder, pinned):
        return copy
    raise InputError(f"{folder} lacks {Path(pinned.path).name} as published: save it there too.")


def _search(folder: Path, pinned: Pinned) -> Path | None:
    """Look at any depth and under any name. The published name is tried first."""
    paths = sorted(folder.rglob("*"), key=lambda path: path.name != Path(pinned.path).name)
    return next((path for path in paths if path.is_file() and _has_digest(path, pinned)), None)


def _has_digest(path: Path, pinned: Pinned) -> bool:
    return path.stat().st_size <= _MOST_BYTES and remembered_sha256(path) == pinned.sha256


def _changed(what: str, pinned: Pinned) -> InputError:
    return InputError(
        f"{what} is not {Path(pinned.path).name} as published (its digest differs): get the file "
        "again, or read a changed copy with `saring corpus import`."
    )


def _download(url: str, path: Path) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=(10, 30)) as response, path.open("wb") as file:
            response.raise_for_status()
            with task("Downloading") as advance:
                for chunk in response.iter_content(1 << 16):
                    advance(file.write(chunk))
                    if file.tell() > _MOST_BYTES:
                        break
    except requests.RequestException as error:
        cause = "no answer" if error.response is None else f"status {error.response.status_code}"
        raise ServerError(
            f"{url} could not be downloaded ({cause}): try again, or save it with a browser in a "
            "folder that SARING_CORPORA names. `corpus fetch` also takes it with --from FILE."
        ) from None
