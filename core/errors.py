"""Mistakes that a user can mend. Each message names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class SaringError(Exception):
    """The base of every error that the command line prints without a traceback."""


class ProjectError(SaringError):
    """The project is missing, busy, damaged, or not ready for what was asked."""


class InputError(SaringError):
    """A file, setting or argument cannot be used as it is."""


class ServerError(SaringError):
    """Another machine or process refused, failed or did not answer."""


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
