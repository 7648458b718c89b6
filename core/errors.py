"""Mistakes that a user can mend. Each message names the cause and the cure."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Libraries written in C, C++ and Rust pass on only the words.
_NO_ROOM_WORDS = re.compile(
    r"No space left on device|not enough space on the disk|Dis[ck] quota exceeded|File too large"
    r"|database or disk is full"  # SQLite
    r"|file write failed|unexpected pos \d+ vs \d+"  # torch
    r"|\d+ requested and \d+ written"  # NumPy
    r"|No usable temporary directory"
)


class SaringError(Exception):
    """The base of every error that the command line prints without a traceback."""


class ProjectError(SaringError):
    """The error when a project is missing, busy, damaged, or not ready for what was asked."""


class StorageError(ProjectError):
    """The error when a project's disk is full, read-only or out of reach."""


class InputError(SaringError):
    """The error when a file, setting or argument cannot be used as it is."""


class ServerError(SaringError):
    """The error when another machine or process refused, failed or did not answer."""


def is_disk_full(error: BaseException | None) -> bool:
    """Whether `error` arose from a full disk, whatever type a library has wrapped it in."""
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in _NO_ROOM
        or (not isinstance(error, SaringError) and bool(_NO_ROOM_WORDS.search(str(error))))
        or is_disk_full(error.__cause__ or error.__context__)
    )


def suggest(typed: str, known: Iterable[str]) -> str:
    """The second half of a message about an unknown name."""
    names = list(known)
    if close := get_close_matches(typed, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {some(names, most=12)}." if names else "there are none yet."


def some(things: Iterable[object], most: int = 5) -> str:
    """The first few of `things`, for a message."""
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
