"""Changing the project's keywords."""

from collections.abc import Container, Sequence

from ..core import InputError, Project
from ..core.errors import suggest


def change_keywords(project: Project, words: Sequence[str], *, remove: bool = False) -> list[str]:
    """Add keywords to saring.toml or `remove` them, and return all. Posts' keywords follow.

    Commas part one keyword from the next.
    """
    keywords = {word.casefold(): word for word in project.settings.keywords}
    for word in (word for typed in words for word in _parted(typed, keywords)):
        if not word:
            raise InputError("A keyword cannot be empty: give a word or a phrase.")
        if not remove:
            keywords.setdefault(word.casefold(), word)
        elif not keywords.pop(word.casefold(), None):
            raise InputError(f"{word!r} is no keyword: {suggest(word, keywords.values())}")
    if words:
        project.with_setting("keywords", [*keywords.values()])
    return [*keywords.values()]


def _parted(typed: str, known: Container[str]) -> list[str]:
    """A keyword that has a comma in saring.toml stays whole, so that it can be removed."""
    if (whole := " ".join(typed.split())).casefold() in known:
        return [whole]
    return [part.strip() for part in whole.split(",") if part.strip()] or [""]
