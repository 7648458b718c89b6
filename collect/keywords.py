"""Changing the project's keywords."""

from collections.abc import Sequence

from ..core import InputError, Project
from ..core.errors import suggest


def change_keywords(project: Project, words: Sequence[str], *, remove: bool = False) -> list[str]:
    """Add keywords to saring.toml or `remove` them, and return all. Posts' keywords follow."""
    keywords = {word.casefold(): word for word in project.settings.keywords}
    for word in (" ".join(typed.split()) for typed in words):
        if not word:
            raise InputError("A keyword cannot be empty: give a word or a phrase.")
        if not remove:
            keywords.setdefault(word.casefold(), word)
        elif not keywords.pop(word.casefold(), None):
            raise InputError(f"{word!r} is no keyword: {suggest(word, keywords.values())}")
    if words:
        project.with_setting("keywords", [*keywords.values()])
    return [*keywords.values()]
