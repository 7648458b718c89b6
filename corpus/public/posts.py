"""A public corpus as data to train and test on, outside any project."""

import json
import re
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core import init_project
from ...core.files import user_cache, write_json
from ...core.labels import fold
from ...core.posts.reading import Reading
from ...core.progress import task
from ...core.tables import Table
from ...core.text import mask
from ..imports import SPLIT_NAMES, import_table
from ..selection import select_rows
from .downloads import obtain
from .known import Known, known_corpus


@dataclass(frozen=True)
class PublicPost:
    """A post of a public corpus.

    `text` is masked, `label` has our name for it, and `cells` are the row as published.
    """

    id: str
    text: str
    label: str
    split: str
    cells: dict[str, str]


def public_posts(name: str) -> list[PublicPost]:
    """Each post, in its authors' split or else in the one that a new project's release gives it."""
    known = known_corpus(name)
    with task(f"Reading {name}"):
        table = known.table({split: obtain(file) for split, file in known.files.items()})
        rows, text, label = table.all_rows(), *map(table.column, known.roles)
        texts = [mask(row.cells[text]) for row in rows]
        if known.test_only or "split" in table.columns:
            splits = [SPLIT_NAMES[row.cells.get("split", "test")] for row in rows]
        else:
            splits = _released_splits(known, replace(table, rows=iter(rows)), texts)
    labels = {fold(raw): ours for raw, ours in known.labels.items()}
    texts = [re.sub(known.noise, " ", masked) for masked in texts] if known.noise else texts
    return [
        PublicPost(f"{name}-{at + 1}", texts[at], labels[fold(cells[label])], split, cells)
        for at, ((_, cells), split) in enumerate(zip(rows, splits, strict=True))
        if split and texts[at].strip()
    ]


def _released_splits(known: Known, table: Table, texts: list[str]) -> list[str | None]:
    """So that a model trained on a fetched copy is tested on the same posts as any other.

    A release has one row for copies, and none for a text whose labels conflict: those get None.
    """
    kept = user_cache() / "corpora" / known.sha256[:16] / f"splits-{version('saring')}.json"
    if not kept.is_file():
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            project = init_project(Path(scratch)).with_setting("labels", [*known.labels.values()])
            text, label = known.roles
            import_table(
                project, table, "corpus", Reading(text), label, known.labels, ("", "", None)
            )
            with project.write() as db:
                rows = select_rows(project, db, era=1, as_given=False).rows
        split_of = {row["text"]: row["split"] for row in rows}
        write_json(kept, [split_of.pop(text, None) for text in texts])
    return json.loads(kept.read_bytes())
