"""Imports of corpora that already have labels, taken whole: in any language, with repeats."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core import InputError, Project
from ..core.errors import some
from ..core.files import sha256_of
from ..core.labels import LabelReader, fold, warn_of_unused
from ..core.posts import MAX_POST_CHARACTERS, Post, add_details, store_posts
from ..core.posts.reading import Reading
from ..core.posts.rows import RowReader
from ..core.posts.store import held_as
from ..core.store import Database
from ..core.tables import LABEL, Role, Table, TableOptions, TableSource, open_content, read_table
from . import store
from .given_labels import ImportedCorpus, keep_given_splits, source_name, store_labels
from .labelled_posts import BY_MODEL
from .package_imports import import_package
from .releases.packages import is_package
from .splits import SPLITS

log = logging.getLogger("saring")

_AUGMENTED = ("mapped", "model-labelled", "duplicate", "shuffle")
_SPLIT = Role("split", "split")
SPLIT_NAMES = dict.fromkeys(("dev", "val", "valid"), "validation") | {name: name for name in SPLITS}


class _Labelled(NamedTuple):
    """A row as a post, which may have only an id, with its label and its split."""

    post: Post
    label: str
    split: str | None


def import_corpus(
    project: Project,
    file: TableSource,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    credit: str = "",
    terms: str = "",
    keep_splits: bool = False,
    platform: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> ImportedCorpus:
    """Import a labelled table, or else a package or a release's folder, whole.

    A row with an id and no text labels the project's post of that id.
    A file that comes again under its name corrects its earlier labels. `credit` and `terms` go
    on the cards of releases. `keep_splits` places the posts as the file's `split` column does,
    which a package always does.
    """
    if isinstance(file, str | Path) and is_package(Path(file)):
        of_tables = text_column, label_column, id_column, platform, sheet, encoding, delimiter
        if any(of_tables) or day_first is not None:
            raise InputError(
                f"{Path(file).name} is read as a package, which says what its columns are: give "
                "no option but --map, --credit and --terms."
            )
        return import_package(project, Path(file), mapping, credit, terms)
    label = LABEL.named(label_column)
    reading = Reading.of(project.settings, text_column, id_column, platform, day_first)
    table = reading.table(content := open_content(file, TableOptions(encoding, delimiter, sheet)))
    if [*table.columns] == ["text", "label", "origin"] and all(
        row.cells["origin"] in _AUGMENTED for row in table.all_rows()
    ):
        raise InputError(
            f"{table.path.name} has the rows that `train augment` added, which must not reach a "
            "test split: to train on them, give that command --keep NAME."
        )
    if not (reading.text.candidates(table.columns) or label.candidates(table.columns)):
        table = read_table(content, label)
    return import_table(
        project,
        table,
        table.path.name,
        reading,
        label,
        mapping,
        (credit, terms, None),
        keep_splits=keep_splits,
    )


def import_table(
    project: Project,
    table: Table,
    source: str,
    reading: Reading,
    label: Role,
    mapping: Mapping[str, str] | None,
    credit: store.Credit,
    *,
    keep_splits: bool = False,
) -> ImportedCorpus:
    in_use = [*label.candidates(table.columns), *_SPLIT.candidates(table.columns)]
    reader = RowReader(table, reading, bare_ids=True, in_use=in_use)
    rows, skipped = _labelled_rows(table, reader, label, project.settings.labels, mapping or {})
    if not (reader.text_columns or reading.post_id.chosen):
        _check_no_text(table, reader, rows)
    with project.write() as db:
        for bare in (row.post for row in rows if not row.post.text):
            bare.id = held_as(db, bare.id or "", bare.platform)
        joined = [row for row in rows if row.post.id and not row.post.text]
        whole = [row for row in rows if row.post.text]
        if not (joined or whole):
            raise InputError(
                f"{table.path.name} has ids without texts, and the project has none of those "
                "posts: name the text with --text-column, or fetch them with "
                f"`saring collect lookup {table.path.name}`, or `saring collect import` them."
            )
        stored = store_posts(
            db,
            (row.post for row in whole),
            kind="labelled",
            source=source,
            digest=sha256_of(table.path) if table.path.is_file() else None,
            check=reader.check_columns,
        )
        add_details(db, ((row.post.id or "", row.post) for row in joined))
        ids = [*stored.ids, *(row.post.id for row in joined)]
        held = [(post, row) for post, row in zip(ids, whole + joined, strict=True) if post]
        labelled = [(post, row.label) for post, row in held]
        if keep_splits:
            keep_given_splits(db, [(post, row.split) for post, row in held], table.path.name)
        elif any(row.split for row in rows):
            log.warning("%s has splits of its own: --keep-splits would keep them.", source)
        before = store.labels_by_source(project, db)
        source = source_name(source, {post for post, _ in labelled}, before)
        store.name_import(db, stored.import_id, source)
        added, relabelled = store_labels(db, stored.import_id, source, labelled, before)
        if any(credit):
            _store_credit(db, source, credit)
    if stored.forgotten:
        log.warning("%s: %s erased posts stay out.", source, stored.forgotten)
    return ImportedCorpus(
        added,
        known=len(labelled) - added - relabelled,
        relabelled=relabelled,
        missing=len(rows) - len(whole) - len(joined),
        skipped=skipped,
        labels=dict(Counter(label for _, label in labelled)),
        columns=reader.columns | {"label": table.column(label)},
        metadata=reader.metadata,
        platforms={**stored.platforms},
    )


def _labelled_rows(
    table: Table, reader: RowReader, role: Role, labels: Sequence[str], mapping: Mapping[str, str]
) -> tuple[list[_Labelled], int]:
    """The rows as posts, of which some may have only an id, and the number passed over."""
    name, column, split = table.path.name, table.column(role), table.first(_SPLIT) or ""
    rows, label_reader = table.all_rows(), LabelReader(labels, mapping)
    if by_model := sum(row.cells.get("decided_by") == BY_MODEL for row in rows):
        rows = [row for row in rows if row.cells["decided_by"] != BY_MODEL]
        message = "%s: left out %s model-labelled rows, which would pass for people's here."
        log.warning(message, name, f"{by_model:,}")
    typed = [(number, cells[column]) for number, cells in rows if cells[column].strip()]
    guess = "" if role.chosen else f", or name another column than {column!r} with {role.flag}"
    label_reader.require(typed, name, f"--map OLD=NEW{guess}")
    warn_of_unused(mapping, {cell for _, cell in typed}, name)
    labelled, empty = [], []
    for (number, cells), post in reader.posts(rows):
        if len(post.text) > MAX_POST_CHARACTERS:
            raise InputError(
                f"The text in row {number} of {name} is over {MAX_POST_CHARACTERS:,} characters: "
                "shorten or delete it."
            )
        post.text = post.text if post.text.strip() else ""
        if (post.text or post.id) and (label := label_reader.read(cells[column])):
            labelled.append(_Labelled(post, label, SPLIT_NAMES.get(fold(cells.get(split, "")))))
        else:
            empty.append(number)
    if not labelled:
        raise InputError(f"{name} has no row with both a text and a label: check its columns.")
    if empty:
        log.warning("%s: skipped row %s, for want of a text or a label.", name, some(empty, 10))
    return labelled, len(empty) + by_model


def _check_no_text(table: Table, reader: RowReader, rows: list[_Labelled]) -> None:
    """Beside texts under an unusual name, the ids are the file's own, and name no post here."""
    for column in reader.metadata:
        cells = ((row.post.metadata or {}).get(column, "") for row in rows)
        prose = sum(len(cell.split()) >= 3 and not cell.startswith(("[", "{")) for cell in cells)
        if 2 * prose > len(rows):
            raise InputError(
                f"{table.path.name} has no text column among {some(table.columns, 12)}: name it "
                f"with --text-column. If it has only ids of posts here, name their --id-column."
            )


def _store_credit(db: Database, source: str, credit: store.Credit) -> None:
    if not store.has_labels_from(db, source):
        log.warning(
            "All labels of %s came earlier under another name, which is the one on the card: to "
            "credit them, import that file again with --credit and --terms.",
            source,
        )
    store.set_credit(db, source, credit)
