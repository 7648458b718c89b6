"""Imports: making one from files, listing them, and taking one back."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from ..core import InputError, Project, Tabular, TabularList
from ..core.errors import some
from ..core.files import sha256_of
from ..core.posts import store_posts
from ..core.posts.reading import Reading
from ..core.posts.rows import RECORD
from ..core.progress import track
from ..core.store import Database
from ..core.tables import Problem, Table, TableOptions, TableSource, open_dump, sources_in
from ..core.tables.table import warn_of
from . import store
from .memory import gc_paused
from .search import drop_index
from .sources import source_for
from .sources.base import FileSource, Narrowing

log = logging.getLogger("saring")

_SHEETS_SHOWN, _ROWS_SHOWN = 12, 3


@dataclass(frozen=True)
class ImportedFile:
    """What one file brought. `number` names it to `undo_import`; `problems` are its skipped rows.

    `columns` says which was taken for the text, the id and so on. An API's own JSON has none.
    `metadata` are the other columns that were kept. `platforms` counts the posts that have one.
    `left_out` had another subreddit, or no keyword. Of a dump's `skipped` rows, `problems` has only
    the first.
    """

    number: int
    source: str
    added: int
    known: int
    forgotten: int
    rounded_ids: int
    problems: list[Problem]
    columns: dict[str, str] = field(default_factory=dict)
    format: str | None = None
    metadata: list[str] = field(default_factory=list)
    platforms: dict[str, int] = field(default_factory=dict)
    left_out: int = 0
    skipped: int = 0


@dataclass
class Imported(Tabular):
    """What files brought. `known` posts were here before; `skipped` are broken, empty or erased."""

    added: int = 0
    known: int = 0
    skipped: int = 0
    files: list[ImportedFile] = field(default_factory=list)


@dataclass(frozen=True)
class Source(Tabular):
    """A file, or a run on X or YouTube. `posts` are those that it was the first to bring.

    `first_post` and `last_post` are their dates, where known. `paid_for` is what X charged for.
    """

    number: int
    source: str
    at: str
    posts: int
    first_post: str | None
    last_post: str | None
    paid_for: int


@dataclass(frozen=True)
class Undone(Tabular):
    """An import taken back, but for the ids `in_use` and the posts `shared` with other imports."""

    number: int
    source: str
    removed: int
    shared: int
    in_use: list[str]


@dataclass(frozen=True)
class Preview:
    """The `columns` and first `rows` of a `file`, or of one `sheet` among several."""

    file: str
    sheet: str | None
    columns: list[str]
    rows: list[list[str]]


def import_posts(
    project: Project,
    files: TableSource | Sequence[TableSource],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    date_column: str | None = None,
    author_column: str | None = None,
    platform: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    subreddits: Sequence[str] | None = None,
    keywords: Sequence[str] | None = None,
) -> Imported:
    """Add the posts of tables, DataFrames, scrapers' exports, chats or plain text: all or none.

    `day_first` settles dates like 01/03/2026. `subreddits` and `keywords` take only such posts.
    """
    reading = Reading.of(project.settings, text_column, id_column, platform, day_first)
    reading = reading.with_columns(date=date_column, author=author_column)
    options = TableOptions(encoding, delimiter, sheet)
    result, narrowing = Imported(), Narrowing.of(subreddits, keywords)
    with project.write() as db, gc_paused():
        for given in sources_in(files):
            source = source_for(open_dump(given, options), reading, narrowing)
            file = _import_file(db, source)
            result.files.append(file)
            result.added += file.added
            result.known += file.known
            result.skipped += file.skipped
    return result


def preview_file(project: Project, file: TableSource, **options: str) -> list[Preview]:
    """What to choose from where an import has stopped: the start of a table, or of each sheet."""

    def read(sheet: str | None) -> Table:
        content = open_dump(file, TableOptions(**options, sheet=sheet))
        return Reading.of(project.settings).table(content)

    previews = []
    with suppress(InputError):  # A file that is no table has nothing to show.
        first = read(None)
        for sheet in first.sheets[:_SHEETS_SHOWN] if first.sheets[1:] else [None]:
            table = read(sheet) if sheet else first
            previews.append(Preview(table.path.name, sheet, table.columns, rows := []))
            for row in islice(table.rows, _ROWS_SHOWN):
                rows.append([row.cells.get(column, "") for column in table.columns])
    return previews


def list_imports(project: Project) -> TabularList[Source]:
    """Every file imported and every run on X or YouTube, oldest first."""
    with project.read() as db:
        return TabularList(Source(*row) for row in store.imports(db))


def undo_import(project: Project, number: int, *, paid: bool = False) -> Undone:
    """Remove the posts that only import `number` brought and that nothing else needs.

    Posts bought from X are removed only with `paid`.
    """
    with project.write() as db:
        source = {str(row[0]): Source(*row) for row in store.imports(db)}.get(str(number))
        if source is None:
            raise InputError(f"There is no import {number}: see `saring collect imports`.")
        if source.paid_for and not paid:
            raise InputError(
                f"Import {number} ({source.source}) is {source.paid_for:,} posts that were paid "
                "for: add --paid to remove them all the same."
            )
        undone = Undone(number, source.source, *store.remove_import(db, number))
    if undone.removed:
        drop_index(project)
    return undone


def _import_file(db: Database, source: FileSource) -> ImportedFile:
    path, problems = source.content.path, source.problems
    whole, narrowing = not source.content.stream, source.narrowing
    digest = hashlib.sha256(source.content.data).hexdigest() if whole else sha256_of(path)
    stored = store_posts(
        db,
        track(source.posts(), f"Importing {path.name}"),
        kind="collected",
        source=f"{path.name} ({narrowing})" if narrowing else path.name,
        digest=digest,
        check=source.check,
    )
    # Of a year's dumps, a month may have none that are wanted.
    if not (stored.given or source.left_out):
        seen = f", only {some(problems, 3)}" if problems else ""
        cure = "check that it is the right file"
        if {"id", "platform"} <= source.columns.keys():
            cure += ", or fetch its texts with `saring collect lookup`"
        elif any(problem.reason == RECORD for problem in problems):
            cure += ", or name the text's dotted path with --text-column"
        raise InputError(f"{path.name} holds no posts{seen}: {cure}.")
    problems.sort(key=lambda problem: problem.row)
    warn_of(problems, path)
    all_new = stored.added and not (stored.known or narrowing or source.content.options.sheet)
    if all_new and (earlier := store.earlier_import(db, stored.import_id, digest)):
        log.warning(
            "%s gave other posts as import %s, which are still here. If it was misread then, run "
            "`saring collect undo %s`.",
            *(path.name, earlier, earlier),
        )
    number = stored.import_id if stored.added else store.merge_import(db, stored.import_id, digest)
    counts = stored.added, stored.known, stored.forgotten, stored.rounded
    skipped = len(problems) + source.unlisted + stored.forgotten
    taken = source.columns, source.format, source.metadata, {**stored.platforms}
    return ImportedFile(number, path.name, *counts, problems, *taken, source.left_out, skipped)
