"""Opening a file of votes as a table. A tool's known format says which column is which."""

import io
import json
import logging
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from ....core import InputError
from ....core.config import read_toml
from ....core.errors import suggest
from ....core.labels import fold
from ....core.questions import LABEL_QUESTION, NONE, Question
from ....core.tables import (
    ANNOTATOR,
    ID,
    ITEM,
    TEXT,
    Content,
    Role,
    Row,
    TableOptions,
    TableSource,
    cell_text,
    open_content,
    path_of,
    plain,
    read_table,
)
from ....core.tables.content import kind_of
from ....core.tables.limits import check_size, room_for
from ....core.tables.table import objects_in
from ....core.text.markup import decode_entities
from ...questions import KINDS
from ...stats import MAX_ANNOTATORS
from .base import Columns
from .origins import origin_columns
from .tools import READERS

log = logging.getLogger("saring")

TIME = Role("time", "timestamp capmasa capwaktu tandamasa starttime completiontime")
# What annotators write beside a vote, and is none.
REMARK = Role(
    "remark",
    "note notes nota catatan remark remarks comment comments komen feedback reason confidence",
)
FINAL = Role(
    "final label",
    "gold goldlabel final finallabel majority majoritylabel majorityvote majoriti consensus truth "
    "groundtruth",
)
_FILE = "(annotator's file)"
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean", "jumlah", "purata"}
_MEMBERS = (".jsonl", ".json", ".csv")
_POST = Role("id", f"{ID.names} commentid item itemid", ID.weaker_names)
_Votes = Annotated[int, msgspec.Meta(ge=0, le=MAX_ANNOTATORS)]


@dataclass(frozen=True)
class _Count:
    """In a release, the votes for an option or for a stretch of the text."""

    votes: _Votes
    option: str | None = None
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class VoteFormat:
    """A tool's file of votes, which is known by the columns in `marks`, where `a|b` is either.

    A role has the first of its columns that the file has. A column may be a dotted path, and
    `data.*` is the one under `data` with a usual name. A role with none is found by its usual name.
    """

    name: str
    marks: tuple[str, ...] = ()
    item: tuple[str, ...] = ()
    post: tuple[str, ...] = ()  # the post's own id, where the item is the tool's
    text: tuple[str, ...] = ()
    annotator: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # the columns of answers, unless `answers` makes them
    answers: str = ""  # a function in tools.py
    question: str = ""  # the column that says which question a row answers
    left_out: dict[str, dict[str, str]] = field(default_factory=dict)  # patterns by cause, column
    keeps_some: bool = False  # A cause is passed over if it would leave out every row.
    even_if_all: tuple[str, ...] = ()  # the causes that never are
    states_none: bool = False  # An empty cell is no answer, and not "none of these".
    has_counts: bool = False
    escapes_html: bool = False
    only: str = ".*"  # a pattern that every column fits


@dataclass
class VoteTable:
    """A file's rows, whose missing cells are empty, and what its format says of them.

    `roles` has the format's column for each role, and `questions` its columns of answers.
    """

    path: Path
    columns: list[str]
    rows: list[Row]
    is_delimited: bool = False
    format: VoteFormat = field(default_factory=lambda: VoteFormat(""))
    roles: dict[str, str] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    anonymous: bool = False

    def keep(self, rows: list[Row], cause_of_rest: str) -> None:
        self.left_out[cause_of_rest] += len(self.rows) - len(rows)
        self.rows = rows

    def varies(self, column: str, item: str) -> bool:
        """Whether some item has two values in `column`."""
        first: dict[str, list[str]] = {}
        values = ((cells[item], cells[column].split()) for _, cells in self.rows)
        return any(words and first.setdefault(key, words) != words for key, words in values)


def open_votes(source: TableSource, columns: Columns, question: Question) -> VoteTable:
    """A table, or the files of a folder or an archive as one table."""
    options = TableOptions(columns.encoding, columns.delimiter, columns.sheet)
    flags = [columns.item, columns.text, columns.label, columns.annotator]
    chosen = [name for name in (*flags, *(columns.annotators or ())) if name]
    usual = (ITEM.names, ITEM.weaker_names, ANNOTATOR.names, ANNOTATOR.weaker_names, TEXT.names)
    key = Role("item", " ".join([*usual, TIME.names, *map(plain, chosen)]))
    table = VoteTable(path_of(source), [], [])
    for annotator, content in _files(source, options):
        part = read_table(content, key, keep_line_ends=True)
        more = {_FILE: annotator} if annotator else {}
        table.columns += [name for name in (*part.columns, *more) if name not in table.columns]
        table.rows += (Row(n, defaultdict(str, cells | more)) for n, cells in part.all_rows())
        table.is_delimited = content.kind == "text"
    while len(table.rows) > 1 and _ends_in_totals(table):
        log.warning("%s: left out the totals in row %s.", table.path.name, table.rows.pop().number)
    names = {*map(plain, table.columns)}
    for known in () if columns.annotators else _known_formats():
        marked = all(names.intersection(map(plain, mark.split("|"))) for mark in known.marks)
        if marked and all(re.fullmatch(known.only, name, re.DOTALL) for name in table.columns):
            _apply(known, table, columns, question)
            break
    _unnest(table, chosen)
    if not (table.format.name or columns.annotators or ANNOTATOR.candidates(table.columns)):
        _unnest_votes(table, columns)
    return table


def _ends_in_totals(table: VoteTable) -> bool:
    """Whether the last row is a word such as Total, and numbers of which some are new."""
    *above, (_, last) = table.rows
    filled = [name for name in table.columns if last[name].strip()]
    return (
        len(filled) > 1
        and fold(last[filled[0]]).rstrip(":") in _TOTALS
        and all(re.fullmatch(r"[\d.,%]+", last[name].strip()) for name in filled[1:])
        and any(all(row.cells[name] != last[name] for row in above) for name in filled[1:])
    )


def _files(source: TableSource, options: TableOptions) -> Iterator[tuple[str, Content]]:
    """Each file with the name of its annotator, if it is one of several."""
    path = path_of(source)
    if isinstance(source, str | Path) and path.is_dir():
        if splits := sorted(path.glob("data/*.parquet")):
            yield from (("", open_content(file, options)) for file in splits)
            return
        files = {file.parent.name: file for file in path.glob("*/annotated_instances.jsonl")}
        files = files or {file.stem: file for file in path.iterdir() if file.suffix in _MEMBERS}
        members = {name: (file, file.read_bytes()) for name, file in files.items()}
    elif not (members := _archived(content := open_content(source, options))):
        yield "", content
        return
    if "all" in members:
        raise InputError(
            "This Doccano project shares one set of labels among its members, so it holds no "
            "separate votes: read it with `saring corpus import`."
        )
    if final := FINAL.candidates([*members]):
        raise InputError(f"In {path.name}, {final[0]} is no annotator's file: move it out.")
    # Doccano writes a file for a member who did nothing, too.
    members = {name: member for name, member in members.items() if _has_rows(member[1])}
    if not members:
        raise InputError(f"{path.name} holds no files of votes: name the file itself.")
    for name, (file, data) in sorted(members.items()):
        yield name, Content(file, kind_of(data, file), data, options=options)


def _has_rows(data: bytes) -> bool:
    return b"{" in data or b"\n" in data.strip()


def _archived(content: Content) -> dict[str, tuple[Path, bytes]]:
    if content.kind != "workbook" or not zipfile.is_zipfile(io.BytesIO(content.data)):
        return {}
    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            files = {name: Path(name) for name in archive.namelist() if name.endswith(_MEMBERS)}
            if not files or "[Content_Types].xml" in archive.namelist():
                return {}
            check_size(size, content.path, room_for(len(content.data)))
            shown = (name for name, file in files.items() if not file.name.startswith("."))
            return {files[name].stem: (files[name], archive.read(name)) for name in shown}
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{content.path.name} does not open ({error}): copy it again.") from None


@cache
def _known_formats() -> list[VoteFormat]:
    listed = read_toml(Path(__file__).with_name("formats.toml"))["formats"]
    return msgspec.convert(listed, list[VoteFormat])


def _apply(known: VoteFormat, table: VoteTable, columns: Columns, question: Question) -> None:
    """Give the table its format's roles and answers, without the rows that are no votes."""
    table.format = known
    counted = known.has_counts and question.name != LABEL_QUESTION and not columns.label
    if counted:
        _votes_from_counts(table, question)
    _unnest(table, [*known.item, *known.post, *known.text, *known.annotator])
    for role, usual in (("item", ITEM), ("post", _POST), ("text", TEXT), ("annotator", ANNOTATOR)):
        if column := _first(table, getattr(known, role), usual):
            table.roles[role] = column
    if known.annotator and "annotator" in table.roles and not columns.annotator:
        # A tool also lists the posts that nobody has answered.
        annotator = table.roles["annotator"]
        table.rows = [row for row in table.rows if row.cells[annotator]] or table.rows
    for cause, patterns in known.left_out.items():
        kept = table.rows
        for name, pattern in patterns.items():
            if column := _first(table, [name]):
                asked = pattern.replace("{question}", re.escape(question.name))
                matches = re.compile(asked, re.IGNORECASE | re.DOTALL).fullmatch
                kept = [row for row in kept if not matches(row.cells[column].strip())]
        if kept or not known.keeps_some or cause in known.even_if_all:
            table.keep(kept, cause)
    table.questions = [column for name in known.labels if (column := _first(table, [name]))]
    if known.answers:
        _add_answers(table)
    if known.question:
        _keep_question(table, question.name)
    if known.has_counts:
        table.questions = [question.name] if counted else table.questions
        _name_labels(table)
    if known.escapes_html and (text := table.roles.get("text")):
        for _, cells in table.rows:
            cells[text] = decode_entities(cells[text])


def _first(table: VoteTable, sources: Iterable[str], usual: Role = TEXT) -> str | None:
    for source in sources:
        if source.endswith("*"):
            matches = _under(source[:-1], table.columns, usual)
        else:
            matches = usual.named(source).candidates(table.columns)
        if len(matches) == 1:
            return matches[0]
    return None


def _under(prefix: str, columns: Sequence[str], role: Role) -> list[str]:
    """The columns after `prefix` that have a usual name for `role`. A lone one is the text."""
    under = (column for column in columns if column.lower().startswith(prefix.lower()))
    names = {column[len(prefix) :]: column for column in under}
    alone = [*names] if role is TEXT and len(names) == 1 else []
    return [names[name] for name in role.candidates([*names]) or alone]


def _add_answers(table: VoteTable) -> None:
    read, answered = READERS[table.format.answers], dict[str, None]()
    for _, cells in table.rows:
        answers = read(cells)
        cells |= answers
        answered |= dict.fromkeys(question for question, answer in answers.items() if answer)
    new = [question for question in answered if question not in table.columns]
    table.columns += new
    for _, cells in table.rows:
        cells |= {question: cells[question] for question in new}
    taken = {*table.roles.values(), *TEXT.candidates([*answered])}
    taken.update(REMARK.candidates([*answered]), origin_columns([*answered]))
    table.questions = [name for name in answered if name not in taken]


def _keep_question(table: VoteTable, name: str) -> None:
    if not (column := _first(table, [table.format.question])):
        asked = {LABEL_QUESTION: table.rows}
    else:
        asked = {}
        for row in table.rows:
            asked.setdefault(fold(row.cells[column]), []).append(row)
    if name == LABEL_QUESTION and len(asked) == 1 and column != "question":
        return
    if fold(name) not in asked:
        raise InputError(
            f"{table.path.name} has no votes on {name}. Give --question, and {suggest(name, asked)}"
        )
    table.keep(asked[fold(name)], "on other questions")


def _unnest(table: VoteTable, paths: Sequence[str]) -> None:
    """Open the cells that these dotted paths lead through."""
    for path in paths:
        for dot in re.finditer(r"\.", path):
            parent = path[: dot.start()]
            is_open = any(name.startswith(f"{parent}.") for name in table.columns)
            if parent in table.columns and not is_open:
                _open_cells(table, parent)


def _open_cells(table: VoteTable, column: str) -> None:
    """An object's keys become columns, and a list of objects becomes a row for each."""
    rows, names = [], dict[str, None]()
    for number, cells in table.rows:
        for inner in objects_in(cells[column]) or [{}]:
            opened = {f"{column}.{key}": cell_text(value) for key, value in inner.items()}
            names |= dict.fromkeys(opened)
            rows.append(Row(number, defaultdict(str, cells | opened)))
    table.columns += names
    table.rows = rows


def _unnest_votes(table: VoteTable, columns: Columns) -> None:
    """A list of objects that name their annotator is a list of votes."""
    for column in table.columns if not columns.annotator else ():
        cells = (row.cells[column] for row in table.rows)
        votes = objects_in(next((cell for cell in cells if cell.startswith("[{")), ""))
        if votes and len(names := ANNOTATOR.candidates([*votes[0]])) == 1:
            _open_cells(table, column)
            table.roles["annotator"] = f"{column}.{names[0]}"
            return


def _votes_from_counts(table: VoteTable, question: Question) -> None:
    """A release counts the votes for each option or stretch of a later question, without names."""
    name, kind = question.name, KINDS[question.kind]
    counted = [column[:-7] for column in table.columns if column.endswith("_voters")]
    if name not in counted:
        raise InputError(f"{table.path.name} has no votes on {name}: {suggest(name, counted)}")
    rows = []
    for number, cells in table.rows:
        try:
            counts = msgspec.json.decode(cells[f"{name}_votes"] or "[]", type=list[_Count])
            voters = msgspec.json.decode(cells[f"{name}_voters"] or "0", type=_Votes)
        except msgspec.MsgspecError as error:
            raise InputError(f"Row {number} of {table.path.name} has no counts: {error}.") from None
        has_spans = any(count.option is None for count in counts)
        choices = [count.option for count in counts for _ in range(count.votes)]
        if counts and (has_spans != kind.marks_text or (kind.single and len(choices) != voters)):
            raise InputError(f"{name} is no {question.kind} in {table.path.name}: give its --kind.")
        for voter in range(voters):
            given = [count for count in counts if voter < count.votes and count.option != NONE]
            if kind.marks_text:
                answer = json.dumps([[count.start, count.end] for count in given])
            elif kind.single:
                answer = choices[voter]
            else:
                answer = ";".join(str(count.option) for count in given) or NONE
            more = {name: answer, "votes.annotator": str(voter + 1)}
            rows.append(Row(number, defaultdict(str, cells | more)))
    table.columns.append("votes.annotator")
    table.rows, table.anonymous = rows, True


def _name_labels(table: VoteTable) -> None:
    """A release's Parquet files number the labels, and keep their names beside the columns."""
    log.warning(
        "%s has the votes on released posts as they finally stood. Its card counts first votes on "
        "all posts, and so differs if any were corrected or left out.",
        table.path.name,
    )
    file = next(table.path.glob("data/*.parquet"), table.path)
    if file.suffix == ".parquet":
        from pyarrow.parquet import read_schema

        if features := (read_schema(file).metadata or {}).get(b"huggingface"):
            names = json.loads(features)["info"]["features"]["label"]["names"]
            by_number = {str(number): name for number, name in enumerate(names)}
            for _, cells in table.rows:
                cells["votes.label"] = by_number.get(cells["votes.label"], "")
