"""Mistakes that a user can mend. Each message names the cause and the cure."""

import errno
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from subprocess import list2cmdline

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


class UnclearColumns(InputError):
    """Nothing says which column of a file is which. Each of `readings` has options that would."""

    def __init__(self, fault: str, readings: Sequence[Mapping[str, str | None]] = ()) -> None:
        self.fault, self.readings = fault, readings
        super().__init__(self.advice(["..."]))

    def advice(self, command: Sequence[str]) -> str:
        """The fault, and the `command` that met it, with the options of each reading."""
        replaced = {"--annotators", "--annotator-column", "--label-column", "--item-column"}
        kept = [
            word
            for before, word in zip(["", *command], command, strict=False)
            if before not in replaced and word.partition("=")[0] not in replaced
        ]
        lines = []
        for options in self.readings:
            given = [word for pair in options.items() if pair[1] for word in pair if word]
            lines.append(f"  {shell_line([*kept, *given])}")
        which = "the one of these that fits" if len(lines) > 1 else "this"
        blank = ", with a column's name for COLUMN" if "COLUMN" in "".join(lines) else ""
        return "\n".join([self.fault, f"Run {which}{blank}:", *lines])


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


def explained(error: Exception, command: Sequence[str] = ("...",)) -> str | None:
    """What to tell the user of a `command`, unless the fault is Saring's own."""
    if is_disk_full(error):
        return (
            "The disk is full: free some space where the project, the output and the temporary "
            "folder lie, and run this again."
        )
    if isinstance(error, UnclearColumns):
        return error.advice(command)
    if isinstance(error, SaringError):
        return str(error)
    if isinstance(error, OSError) and error.filename is not None:
        return (
            f"{error.filename2 or error.filename} cannot be used ({error.strerror}): "
            "check the path, and close the file if another program has it open."
        )
    return None


def shell_line(words: Sequence[str]) -> str:
    """A command as it is typed on this system."""
    return " ".join(map(windows_word if os.name == "nt" else shlex.quote, words))


def windows_word(word: str) -> str:
    """`list2cmdline` quotes only for spaces, and a shell would run what follows a link's &."""
    if re.search(r"[&|<>^;(){}'#@]", word) and not re.search(r"[ \t]", word):
        return '"' + list2cmdline([f" {word}"])[2:]
    return list2cmdline([word])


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


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
