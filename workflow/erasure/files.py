"""Finding erased posts in files, and taking them out of Saring's own. Unpulled answers stay."""

import html
import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from ...annotate import CONTEXT, ENDINGS, KEY, TASK_KEY, guidelines_shown, read_guideline
from ...collect import SEARCH_CACHE
from ...core import InputError, Project
from ...core.copies import clear_unfinished_copies
from ...core.files import aside, remove, write_text
from ...core.posts.erased import ERASED, may_quote, quotable_forms, quoted_forms
from ...core.posts.ids import post_of_row
from ...core.progress import track
from ...core.statement import read_statement
from ...core.store import Database
from ...core.tables import plain, read_table, write_table
from ...core.text import mask
from ...core.text.quotations import DISTINCTIVE_LENGTH, EXAMPLE, EXAMPLE_INDENT
from .. import store
from ..contents import drafts_in, project_files

_CACHED = ("runs", "states", "fasttext", SEARCH_CACHE)
_MOST_BYTES = 200_000_000
_DOCUMENTS = (".xlsx", ".xlsm", ".ods", ".docx")
_CONTAINERS = (*_DOCUMENTS, ".zip", ".gz", ".xls", ".parquet")
# The only ones that office programs write, and that zipfile unpacks a bounded amount of.
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}


@dataclass(frozen=True)
class Traces:
    """What erased posts leave in files: their ids, their tasks' keys, and their texts.

    The texts are there both as written and as masked. `shared` are those that a post which stays
    has too. `quotations` are the (post, detail) that hold nothing but an erased post. `namesakes`
    are posts that stay, whose ids look like further rows of an erased one.
    """

    ids: frozenset[str]
    keys: frozenset[str]
    texts: frozenset[str]
    shared: frozenset[str] = frozenset()
    quotations: frozenset[tuple[str, str]] = frozenset()
    namesakes: frozenset[str] = frozenset()

    @classmethod
    def of(cls, db: Database, posts: Sequence[str]) -> "Traces":
        """The traces of `posts`, which this also marks in `db`."""
        store.mark(db, posts)
        ids, erased = frozenset(posts), store.marked_posts(db)
        texts = frozenset(form for post in erased for form in _forms(post["text"]))
        shared, namesakes = set[str](), set[str]()
        for post, text in store.unmarked_posts(db):
            if _squeezed(text) in texts:
                shared |= _forms(text)
            if "#" in post and post_of_row(post) in ids:
                namesakes.add(post)
        quoted = _quotations(db, erased, texts, shared)
        # A workbook shows a parent as it was quoted.
        texts |= {form for value in quoted.values() for form in _forms(value)}
        quotations = frozenset(quoted)
        keys = frozenset(store.marked_keys(db))
        return cls(ids, keys, texts, frozenset(shared), quotations, frozenset(namesakes))

    def is_shared(self, text: str) -> bool:
        return _squeezed(text) in self.shared

    def has_row(self, row_id: str) -> bool:
        """Whether a row of a release, or of a model's predictions, is an erased post's."""
        return row_id in self.ids or self._post_of(row_id) in self.ids

    def detail(self, row_id: str, name: str, value: str) -> str:
        """A value of a released row's metadata, without the posts that it quotes."""
        posts = row_id, self._post_of(row_id)
        whole = any((post, plain(name)) in self._quoting_columns for post in posts)
        return ERASED if whole else self.unquoted(value)

    def in_row(self, row: Iterable[object]) -> bool:
        """Whether the row is an erased post's. Where it has a task's key, that decides."""
        cells = {_squeezed(str(cell)) for cell in row if cell is not None}
        if keys := set(filter(TASK_KEY.fullmatch, cells)):
            return not self.keys.isdisjoint(keys)
        # An earlier Saring may have masked less.
        cells |= {mask(cell) for cell in cells if "@" in cell}
        return bool((cells & self.texts) - self.shared)

    def unquoted(self, writing: str) -> str:
        """A note or a guideline, without the posts that it quotes."""
        squeezed = _squeezed(writing := self.without_examples(writing))
        for text in self._distinctive:
            if text in squeezed and text not in self.shared:
                writing = re.sub(r"\s+".join(map(re.escape, text.split())), ERASED, writing)
        return writing

    def without_examples(self, guideline: str) -> str:
        """A guideline without the posts, however short, that stand in it as examples.

        An example's label and reason go with it, since they tell of the post.
        """
        if EXAMPLE_INDENT not in guideline:
            return guideline
        guideline = EXAMPLE.sub(
            lambda example: "" if self.in_row([example["post"]]) else example[0], guideline
        )
        return "\n".join(
            EXAMPLE_INDENT + ERASED
            if line.startswith(EXAMPLE_INDENT) and self.in_row([line])
            else line
            for line in guideline.split("\n")
        )

    def outlast_examples(self, guideline: str) -> bool:
        """Whether a guideline quotes an erased post elsewhere than in the examples, which go."""
        kept = self.without_examples(guideline)
        return not self.texts.isdisjoint(map(_squeezed, kept.splitlines())) or any(
            text in _squeezed(kept) for text in self._distinctive
        )

    def in_file(self, path: Path) -> bool:
        """Whether a file may hold an erased post. One that cannot be searched may."""
        if path.stat().st_size > _MOST_BYTES or self.in_document(path):
            return True
        try:
            table = read_table(path)
            cells = {_squeezed(cell) for row in table.rows for cell in row.cells.values()}
        except InputError:
            return path.suffix.lower() in _CONTAINERS
        cells.update(map(_squeezed, table.columns))
        # Prose is no table, and a quotation in it may run over the end of a line.
        raw = path.read_text(encoding="utf-8", errors="replace")
        everything = "\n".join([*cells, _squeezed(raw)])
        return not self.texts.isdisjoint(cells) or any(
            text in everything for text in self._distinctive
        )

    def in_document(self, path: Path) -> bool:
        """Whether an office document may quote a post, as in a comment or on any sheet."""
        if path.suffix.lower() not in _DOCUMENTS or not zipfile.is_zipfile(path):
            return False
        if (markup := _markup_of(path)) is None:
            return True
        # Tags stand for spaces in some places and split words in others.
        letters = "".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split())
        return any(text.replace(" ", "") in letters for text in self._distinctive)

    def _post_of(self, row_id: str) -> str:
        return row_id if row_id in self.namesakes else post_of_row(row_id)

    @cached_property
    def _quoting_columns(self) -> set[tuple[str, str]]:
        return {(post, plain(name)) for post, name in self.quotations}

    @cached_property
    def _distinctive(self) -> list[str]:
        """The texts that cannot be quoted by chance, longest first."""
        long_enough = (text for text in self.texts if len(text) >= DISTINCTIVE_LENGTH)
        return sorted(long_enough, key=len, reverse=True)


def _quotations(
    db: Database, erased: Sequence[sqlite3.Row], texts: Set[str], shared: Set[str]
) -> dict[tuple[str, str], str]:
    """The value of each (post, detail) that is nothing but an erased post, however short."""
    forms = {form for post in erased for form in quotable_forms(post["text"])}
    quotations, doubtful = dict[tuple[str, str], str](), dict[tuple[str, str], str]()
    ids = {post["id"].removeprefix(f"{post['platform']}:") for post in erased}
    threads = {post["thread"] for post in erased}
    for post in store.details_of_unmarked(db):
        details = [*json.loads(post["metadata"] or "{}").items()]
        answers_one = post["parent"] in ids or post["thread"] in ids
        # Another video may have the same few words for its title.
        if answers_one or not post["thread"] or {post["thread"], None} & threads:
            details.append(("title", post["title"]))
        # Some files give a parent's text where others give its id.
        if not (post["stays"] or (post["parent"] or "").isdigit()):
            details.append(("parent", post["parent"]))
        for name, value in details:
            if not (value and may_quote(name)):
                continue
            if _squeezed(value) in texts:
                if answers_one or _squeezed(value) not in shared:
                    quotations[post["id"], name] = value
            elif forms & quoted_forms(value):
                (quotations if answers_one else doubtful)[post["id"], name] = value
    # What is cut short or written otherwise may as well quote a post that stays.
    for _, text in store.unmarked_posts(db) if doubtful else ():
        forms -= quotable_forms(text)
    return quotations | {
        key: value for key, value in doubtful.items() if forms & quoted_forms(value)
    }


def clear_drafts(project: Project, spared: Path | None) -> None:
    """Delete what killed commands left. The project must be `out_of_use`."""
    remove(*(draft for draft in drafts_in(project) if draft != spared))
    clear_unfinished_copies(project, "backup", "export")


def scrub_files(project: Project, traces: Traces) -> None:
    """Delete the cache, and take the posts out of examples, workbooks and models' predictions."""
    remove(*_cached(project))
    guideline = read_guideline(project).text
    if (kept := traces.without_examples(guideline)) != guideline:
        write_text(project.guideline, kept)
    with project.read() as db:
        examples = {
            (_unmarked(example["verdict"]), _unmarked(example["post"]))
            for shown in guidelines_shown(project, db)
            for example in EXAMPLE.finditer(shown)
            if traces.in_row([example["post"]])
        }
    for path in track(workbooks_of(project), "Erasing from workbooks"):
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            _scrub_workbook(path, traces, examples)
        else:
            _scrub_table(path, traces)
    if has_readable_statement(project) and traces.in_document(project.statement):
        _scrub_workbook(project.statement, traces, set())
    for path in project_files(project):
        if path.is_relative_to(project.models) and path.suffix == ".parquet":
            _scrub_predictions(path, traces)


def workbooks_of(project: Project) -> list[Path]:
    """The files in rounds/ that Saring made, however they were saved since."""
    return [
        path
        for path in project_files(project)
        if path.is_relative_to(project.rounds) and path.suffix.lower() in ENDINGS and _is_ours(path)
    ]


def has_readable_statement(project: Project) -> bool:
    """One that cannot be read is left to its owner, like any file of theirs."""
    try:
        return bool(read_statement(project.statement)) and zipfile.is_zipfile(project.statement)
    except InputError:
        return False


def is_cached(project: Project, path: Path) -> bool:
    """Whether an erasure deletes this file with the cache."""
    return any(path.is_relative_to(entry.resolve()) for entry in _cached(project))


def _cached(project: Project) -> list[Path]:
    # A link may lead to a folder that holds other things too, and a stream may hold its lock.
    if project.cache.is_symlink():
        return [project.transfers, *(project.cache / name for name in _CACHED)]
    return [path for path in project.cache.glob("*") if path.suffix != ".lock"]


def _is_ours(path: Path) -> bool:
    try:
        table = read_table(path, KEY)
        whole = path.suffix.lower() == ".xlsx" or bool([*table.rows] and not table.problems)
    except InputError:
        return False
    return whole and (bool(table.first(KEY)) or "gold label" in table.columns)


def _scrub_workbook(path: Path, traces: Traces, examples: Set[tuple[str, str]]) -> None:
    from openpyxl import load_workbook
    from openpyxl.cell import Cell

    book = load_workbook(path, keep_vba=path.suffix.lower() == ".xlsm")
    changed = False
    for sheet in book if examples else ():
        lines = [row[0] for row in sheet.iter_rows(max_col=1) if row[0].value]
        for verdict, post in pairwise(lines):
            if (_unmarked(str(verdict.value)), _unmarked(str(post.value))) in examples:
                verdict.value, post.value, changed = None, None, True
    contexts = {
        (sheet.title, cell.column)
        for sheet in book
        for row in sheet.iter_rows()
        for cell in row
        if cell.value == CONTEXT
    }
    for row in (row for sheet in book for row in sheet.iter_rows()):
        erased = traces.in_row(cell.value for cell in row)
        for cell in (cell for cell in row if isinstance(cell, Cell)):
            value, comment = cell.value, cell.comment
            is_context = (cell.parent.title, cell.column) in contexts
            if erased or (is_context and traces.in_row([value])):
                kept = None
            else:
                kept = traces.unquoted(value) if isinstance(value, str) else value
            if kept != value:
                cell.value, cell.data_type, changed = kept, "s" if kept else "n", True
            if erased:
                cell.comment = cell.hyperlink = None
            elif comment and (note := traces.unquoted(comment.text)) != comment.text:
                comment.text, changed = note, True
    if changed or traces.in_document(path):
        with aside(path) as draft:
            book.save(draft)


def _scrub_table(path: Path, traces: Traces) -> None:
    table = read_table(path, KEY)
    rows = [row.cells for row in table.rows]
    kept = [
        {
            column: "" if column == CONTEXT and traces.in_row([cell]) else traces.unquoted(cell)
            for column, cell in cells.items()
        }
        for cells in rows
        if not traces.in_row(cells.values())
    ]
    if kept != rows or traces.in_document(path):
        target = path if path.suffix.lower() in (".csv", ".tsv") else Path(f"{path}.xlsx")
        write_table(target, table.columns, kept)
        if target != path:
            remove(path.resolve(), path)


def _scrub_predictions(path: Path, traces: Traces) -> None:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    if "id" in table.column_names:
        ids = table["id"].to_pylist()
        kept = [not traces.has_row(row_id) for row_id in ids]
        if not all(kept):
            with aside(path) as draft:
                pyarrow.parquet.write_table(table.filter(kept), draft)


def _markup_of(path: Path) -> str | None:
    """The XML in an office document, or None if it is too large, locked or damaged."""
    try:
        with zipfile.ZipFile(path) as document:
            parts = [part for part in document.infolist() if part.filename.endswith(".xml")]
            methods = {part.compress_type for part in parts}
            if sum(part.file_size for part in parts) > _MOST_BYTES or methods - _METHODS:
                return None
            # With no size, `read` unpacks a gigabyte before it sees that the declared one is false.
            markup = b"".join(document.open(part).read(part.file_size + 1) for part in parts)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return None
    return markup.decode(errors="replace")


def _unmarked(markdown: str) -> str:
    """What a guideline's paragraph has in common with its line in a workbook."""
    return re.sub(r"[\s*#|—]", "", markdown)


def _forms(text: str) -> set[str]:
    return {_squeezed(text), _squeezed(mask(text))}


def _squeezed(text: str) -> str:
    return " ".join(text.split())
