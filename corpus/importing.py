"""Taking in a corpus that already has labels, whole: in any language, with its repeats."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..collect.rows import iso_date
from ..core import InputError, Project
from ..core.errors import some
from ..core.files import sha256_of
from ..core.labels import LabelReader
from ..core.posts import MAX_POST_CHARACTERS, Post, store_posts
from ..core.project import PathLike
from ..core.store import Database
from ..core.tables import ID, LABEL, TEXT, Role, Table, read_table

log = logging.getLogger("saring")

_AUTHOR = Role("author", "author username screenname penulis")
_DATE = Role("date", "date createdat tarikh")


@dataclass(frozen=True)
class ImportedCorpus:
    """`missing` are ids without text that match no post here; `skipped` rows lack text or label."""

    added: int
    known: int
    relabelled: int
    missing: int
    skipped: int
    labels: dict[str, int]


def import_corpus(
    project: Project,
    file: PathLike,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    credit: str = "",
    terms: str = "",
) -> ImportedCorpus:
    """Import a labelled table. A row with an id and no text labels the project's post of that id.

    A file of the same name that comes again corrects its earlier labels. `credit` and `terms` go
    on the cards of releases.
    """
    path = Path(file)
    text, label = TEXT.named(text_column), LABEL.named(label_column)
    table = read_table(path, text)
    if not text.candidates(table.columns):
        table = read_table(path, label)
    return import_table(
        project,
        table,
        path.name,
        (text, label, ID.named(id_column)),
        mapping,
        (credit, terms, None),
    )


def import_table(
    project: Project,
    table: Table,
    source: str,
    roles: tuple[Role, Role, Role],
    mapping: Mapping[str, str] | None,
    credit: tuple[str, str, str | None],
) -> ImportedCorpus:
    rows, skipped = _labelled_posts(table, roles, LabelReader(project.settings.labels, mapping))
    with project.write() as db:
        joined = [(post, label) for post, label in rows if not post.text and _holds(db, post.id)]
        whole = [(post, label) for post, label in rows if post.text]
        if not (joined or whole):
            raise InputError(
                f"{table.path.name} has ids without texts, and the project has none of those "
                "posts: bring them in with `saring collect import` first."
            )
        stored = store_posts(
            db,
            (post for post, _ in whole),
            kind="labelled",
            source=source,
            digest=sha256_of(table.path),
            keywords=project.settings.keywords,
        )
        ids = [*stored.ids, *(post.id for post, _ in joined)]
        labelled = [
            (post, label) for post, (_, label) in zip(ids, whole + joined, strict=True) if post
        ]
        added, relabelled = _store_labels(db, stored.import_id, source, labelled)
        if any(credit):
            db.execute("INSERT OR REPLACE INTO credits VALUES (?, ?, ?, ?)", (source, *credit))
    if stored.forgotten:
        log.warning("%s: %s erased posts stay out.", source, stored.forgotten)
    return ImportedCorpus(
        added,
        known=len(labelled) - added - relabelled,
        relabelled=relabelled,
        missing=len(rows) - len(whole) - len(joined),
        skipped=skipped,
        labels=dict(Counter(label for _, label in labelled)),
    )


def labels_by_source(db: Database) -> dict[tuple[str, str], list[str]]:
    """By (source, post), the labels that the source's latest word on that post gave it."""
    latest: dict[tuple[str, str], tuple[int, list[str]]] = {}
    for source, post, import_id, label in db.execute(
        "SELECT source, post, import, label FROM imported_labels"
        " JOIN imports ON imports.id = import ORDER BY imported_labels.id"
    ):
        if latest.get((source, post), (None,))[0] != import_id:
            latest[source, post] = import_id, []
        latest[source, post][1].append(label)
    return {key: labels for key, (_, labels) in latest.items()}


def _store_labels(
    db: Database, import_id: int, source: str, labelled: list[tuple[str, str]]
) -> tuple[int, int]:
    given: dict[str, list[str]] = {}
    for post, label in labelled:
        given.setdefault(post, []).append(label)
    before = labels_by_source(db)
    elsewhere = {(post, *labels) for (_, post), labels in before.items()}
    added = relabelled = 0
    for post, labels in given.items():
        earlier = before.get((source, post))
        # The same file under another name is no second opinion.
        if labels == earlier or (earlier is None and (post, *labels) in elsewhere):
            continue
        added += 0 if earlier else len(labels)
        relabelled += len(labels) if earlier else 0
        db.executemany(
            "INSERT INTO imported_labels (import, post, label) VALUES (?, ?, ?)",
            ((import_id, post, label) for label in labels),
        )
    return added, relabelled


def _labelled_posts(
    table: Table, roles: tuple[Role, Role, Role], reader: LabelReader
) -> tuple[list[tuple[Post, str]], int]:
    """The rows as posts, of which some may have only an id, and the number passed over."""
    name = table.path.name
    post_id = table.find(roles[2])
    text = table.find(roles[0]) if post_id else table.column(roles[0])
    label = table.column(roles[1])
    author, date = (next(iter(one.candidates(table.columns)), "") for one in (_AUTHOR, _DATE))
    rows = table.all_rows()
    reader.require(((number, cells[label]) for number, cells in rows if cells[label].strip()), name)
    posts, empty = [], []
    for number, cells in rows:
        words, given_id = cells.get(text or "", ""), cells.get(post_id or "", "").strip()
        if len(words) > MAX_POST_CHARACTERS:
            raise InputError(
                f"The text in row {number} of {name} is over {MAX_POST_CHARACTERS:,} characters: "
                "shorten or delete it."
            )
        if (words.strip() or given_id) and (known := reader.read(cells[label])):
            post = Post(words if words.strip() else "", given_id or None)
            post.author = cells.get(author, "").strip() or None
            post.created_at = iso_date(cells.get(date, ""))
            posts.append((post, known))
        else:
            empty.append(number)
    if not posts:
        raise InputError(f"{name} has no row with both a text and a label: check its columns.")
    if empty:
        log.warning("%s: skipped row %s, for want of a text or a label.", name, some(empty, 10))
    return posts, len(empty)


def _holds(db: Database, post_id: str | None) -> bool:
    return db.execute("SELECT 1 FROM posts WHERE id = ?", (post_id,)).fetchone() is not None
