"""Storing the labels and splits that a table, a public corpus or a package brings."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core import InputError, Project, Tabular
from ..core.errors import some
from ..core.files import write_text
from ..core.questions import Question
from ..core.store import Database
from ..guidelines import guideline_for
from . import store
from .splits import SPLITS

log = logging.getLogger("saring")


@dataclass(frozen=True)
class ImportedCorpus(Tabular):
    """What a labelled file brought.

    `missing` are ids without text that match no post here; `skipped` rows lack text or label.
    `columns` says which was taken for the text, the label, the id and so on, and `metadata` are
    the rest. `platforms` counts the posts that have one.
    """

    added: int
    known: int
    relabelled: int
    missing: int
    skipped: int
    labels: dict[str, int]
    columns: dict[str, str] = field(default_factory=dict, kw_only=True)
    metadata: list[str] = field(default_factory=list, kw_only=True)
    platforms: dict[str, int] = field(default_factory=dict, kw_only=True)


def adopt_labels(
    project: Project, labels: Sequence[str], questions: Sequence[Question] = ()
) -> Project:
    """Make them the project's, with any `questions`. An unedited guideline follows the labels."""
    changes: dict[str, object] = {}
    if (*labels,) != project.settings.labels:
        if project.guideline.read_bytes() == guideline_for(project.settings.labels).encode():
            write_text(project.guideline, guideline_for(labels))
        log.warning("The project's labels are now %s.", some(labels))
        changes["labels"] = [*labels]
    if questions:
        changes["questions"] = [question.values() for question in questions]
    return project.with_settings(changes)


def source_name(name: str, posts: set[str], before: store.Given) -> str:
    """`name`, numbered if an earlier file of that name held mostly other posts."""
    held: dict[str, set[str]] = {}
    for source, post in before:
        held.setdefault(source, set()).add(post)
    source, number = name, 1
    while source in held and 2 * len(held[source] & posts) <= min(len(held[source]), len(posts)):
        number += 1
        source = f"{name} ({number})"
    return source


def store_labels(
    db: Database, import_id: int, source: str, labelled: list[tuple[str, str]], before: store.Given
) -> tuple[int, int]:
    given: dict[str, list[str]] = {}
    for post, label in labelled:
        given.setdefault(post, []).append(label)
    if absent := [post for earlier, post in before if earlier == source and post not in given]:
        log.warning(
            "%s no longer has %s of its earlier rows (%s). They keep their labels, unless you "
            "erase them with `saring corpus forget`.",
            source,
            len(absent),
            some(absent, 3),
        )
    elsewhere = {(post, *labels) for (_, post), labels in before.items()}
    added = relabelled = 0
    for post, labels in given.items():
        earlier = before.get((source, post))
        # The same file under another name is no second opinion.
        if labels == earlier or (earlier is None and (post, *labels) in elsewhere):
            continue
        added += 0 if earlier else len(labels)
        relabelled += len(labels) if earlier else 0
        store.add_labels(db, import_id, post, labels)
    return added, relabelled


def keep_given_splits(
    db: Database,
    given: list[tuple[str, str | None]],
    file_name: str,
    otherwise: str = ", or leave out --keep-splits",
) -> None:
    """Place posts as a file does. `otherwise` is the way round a refusal, if there is one."""
    splits = dict(given)
    if torn := {post: None for post, split in given if splits[post] != split}:
        raise InputError(
            f"{file_name} puts {some(torn, 3)} in more than one split: keep one row of each"
            f"{otherwise}."
        )
    counts = Counter(splits.values())
    if counts[None]:
        raise InputError(
            f"{counts[None]:,} rows of {file_name} name no split: give each train, validation or "
            f"test in a column named split{otherwise}."
        )
    era = store.last_era(db) or 1
    store.add_era(db, era)
    placed = {row["id"]: row["split"] for row in store.placed_posts(db, era)}
    if moved := [post for post, split in splits.items() if placed.get(post, split) != split]:
        raise InputError(
            f"{file_name} puts {some(moved, 3)} in another split than a release here did, and no "
            f"post changes split: import it into a new project{otherwise}."
        )
    shares = [counts[split] / len(splits) for split in SPLITS]
    store.add_splits(db, era, splits.items(), shares)
