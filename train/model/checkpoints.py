"""Where a run keeps its checkpoint, and when one that nobody came back for is deleted."""

import logging
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...core import ProjectError
from ...core.files import drafts_of, remove, write_text
from ..data.splits import fingerprint

log = logging.getLogger("saring")

KEPT_DAYS = 14
_STATE, _OWNER = "state.pt", "owner"


@contextmanager
def workspace(cache: Path, *inputs: object, owner: str = "") -> Generator[Path]:
    """Give one process at a time the path for a checkpoint, which goes when the run succeeds.

    So do those of earlier tries, with other inputs, at making the same `owner`.
    """
    folder = cache / "runs" / fingerprint(*inputs)[:24]
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = _lock(folder).acquire()
    except Timeout:
        raise ProjectError("This same training is running elsewhere: wait for it.") from None
    with held:
        write_text(folder / _OWNER, owner)
        remove(*drafts_of(folder / _STATE))
        _clear_abandoned(folder.parent)
        yield folder / _STATE
        remove(folder)
    if owner:
        _clear_abandoned(folder.parent, owner)


def _clear_abandoned(runs: Path, owner: str | None = None) -> None:
    for folder in [path for path in runs.iterdir() if path.is_dir()]:
        # A run under way holds its lock, and deletes its own folder as it ends.
        with suppress(Timeout, FileNotFoundError):
            old = time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400
            if old or (owner and (folder / _OWNER).read_text(encoding="utf-8") == owner):
                with _lock(folder):
                    if (folder / _STATE).exists():
                        log.warning("Deleting the checkpoint of an abandoned training.")
                    remove(folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)
