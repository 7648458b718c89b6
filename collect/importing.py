"""Bringing posts in from files."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ..core import InputError, Project
from ..core.errors import some
from ..core.posts import MAX_POST_CHARACTERS, Post, Stored, store_posts
from ..core.progress import track
from ..core.project import PathLike
from ..core.store import Database
from ..core.tables import ID, TEXT, Content, Problem, json_records, open_content, read_table
from ..core.tables.table import warn_of
from .bulk import without_cycle_collection
from .rows import RowReader
from .tweets import is_about_posts, is_from_x, posts_in

Found = Iterator[tuple[int, Post | None]]
_SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#ERROR!", "#DIV/0!"}


@dataclass(frozen=True)
class ImportedFile:
    """`number` names the import to `undo_import`. `problems` are the rows that were skipped."""

    number: int
    source: str
    added: int
    known: int
    forgotten: int
    rounded_ids: int
    problems: list[Problem]


@dataclass
class Imported:
    """`known` posts were in the project already. `skipped` ones are broken, empty or forgotten."""

    added: int = 0
    known: int = 0
    skipped: int = 0
    files: list[ImportedFile] = field(default_factory=list)


def import_posts(
    project: Project,
    files: PathLike | Sequence[PathLike],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Imported:
    """Add the posts of tables, scrapers' exports or plain text: of all the files, or of none."""
    result = Imported()
    with project.write() as db, without_cycle_collection():
        for path in map(Path, [files] if isinstance(files, PathLike) else files):
            file = _import_file(db, project, open_content(path), text_column, id_column)
            result.files.append(file)
            result.added += file.added
            result.known += file.known
            result.skipped += len(file.problems) + file.forgotten
    return result


def _import_file(
    db: Database, project: Project, content: Content, text: str | None, post_id: str | None
) -> ImportedFile:
    name = content.path.name
    found, problems = _read(content, text, post_id)
    digest = hashlib.sha256(content.data).hexdigest()
    stored = store_posts(
        db,
        track(_usable(found, problems), f"Importing {name}"),
        kind="collected",
        source=name,
        digest=digest,
        keywords=project.settings.keywords,
    )
    if not stored.ids:
        seen = f", only {some(problems, 3)}" if problems else ""
        raise InputError(f"{name} holds no posts{seen}: check that it is the right file.")
    problems.sort(key=lambda problem: problem.row)
    warn_of(problems, content.path)
    number = _earlier_import(db, stored, digest) or stored.import_id
    return ImportedFile(
        number, name, stored.added, stored.known, stored.forgotten, stored.rounded, problems
    )


def _read(content: Content, text: str | None, post_id: str | None) -> tuple[Found, list[Problem]]:
    # A chosen column means "read this as a table", unless it is the one that would be read anyway.
    usual = (text is None or TEXT.candidates([text])) and (
        post_id is None or ID.candidates([post_id])
    )
    if content.kind == "json" and usual:
        opening = [record for _, record in islice(json_records(content, []), 20)]
        rivals = [TEXT.candidates([*record]) for record in opening if isinstance(record, dict)]
        chosen_among_rivals = any(text in names and len(names) > 1 for names in rivals)
        if any(map(is_from_x, opening)) and not chosen_among_rivals:
            problems: list[Problem] = []
            return _from_x(content, problems), problems
        if any(map(is_about_posts, opening)):
            raise InputError(
                f"{content.path.name} holds no posts, only X's counts or notices about them: "
                "import the results of a search instead."
            )
    table = read_table(content, TEXT.named(text))
    reader = RowReader(table, text, post_id)
    return ((number, reader.post(cells)) for number, cells in table.rows), table.problems


def _from_x(content: Content, problems: list[Problem]) -> Found:
    for number, record in json_records(content, problems):
        for post in posts_in(record) if isinstance(record, dict) else [None]:
            yield number, post


def _usable(found: Found, problems: list[Problem]) -> Iterator[Post]:
    for number, post in found:
        if post is None or not post.text or post.text.isspace():
            problems.append(Problem(number, "no text"))
        elif post.text in _SPREADSHEET_ERRORS:
            problems.append(Problem(number, f"a spreadsheet replaced the text with {post.text}"))
        elif len(post.text) > MAX_POST_CHARACTERS:
            problems.append(Problem(number, f"over {MAX_POST_CHARACTERS:,} characters"))
        else:
            yield post


def _earlier_import(db: Database, stored: Stored, digest: str) -> int | None:
    """If this import only repeated an earlier one of the same file, merge it into that one."""
    (earlier,) = db.execute(
        "SELECT max(id) FROM imports WHERE kind = 'collected' AND digest = ? AND id < ?",
        (digest, stored.import_id),
    ).fetchone()
    if stored.added or earlier is None:
        return None
    db.execute(
        "INSERT OR IGNORE INTO sightings SELECT post, :earlier FROM sightings "
        "JOIN posts ON seq = post WHERE sightings.import = :this AND posts.import != :earlier",
        {"earlier": earlier, "this": stored.import_id},
    )
    db.execute("DELETE FROM imports WHERE id = ?", (stored.import_id,))
    return earlier
