"""Which public corpora are not on this computer yet."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..core.files import user_cache
from .public import Known, _search, known_corpus


def corpora_to_download(names: Iterable[str]) -> list[str]:
    """Name those that are in neither SARING_CORPORA nor the cache. Parts of one count once."""
    by_file: dict[str, str] = {}
    for name in sorted(names, key=lambda name: bool(known_corpus(name).only)):
        by_file.setdefault(known_corpus(name).sha256, name)
    return [name for name in by_file.values() if not _is_here(known_corpus(name))]


def _is_here(known: Known) -> bool:
    folders = [user_cache() / "corpora"]
    if folder := os.environ.get("SARING_CORPORA"):
        folders.append(Path(folder).expanduser())
    return all(any(_search(folder, file) for folder in folders) for file in known.files.values())
