"""A table as the reader gives it, and the names that people give its columns."""

import ast
import json
import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, some, suggest
from .limits import MAX_COLUMNS, MAX_POST_CHARACTERS

log = logging.getLogger("saring")

NumberedCells = tuple[int, list[str]]


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    # Any cell near the top is tried as a name, and one may be a million characters long.
    folded = unicodedata.normalize("NFKC", name.strip()[:200]).casefold()
    return "".join(filter(str.isalnum, folded))


@dataclass(frozen=True)
class Role:
    """What a column is for. It is known by one of `names`, or else by one of `weaker_names`."""

    word: str
    names: str
    weaker_names: str = ""
    flag: str | None = None
    chosen: str | None = None

    def named(self, column: str | None) -> "Role":
        """The same role, with the column that the user chose for it, if any."""
        if column is not None and not column.strip():
            raise InputError(f"The {self.word} column's name is empty: give one, or leave it out.")
        return replace(self, chosen=column)

    def candidates(self, columns: list[str]) -> list[str]:
        if self.chosen in columns:
            return [self.chosen]
        for tier in [plain(self.chosen)] if self.chosen else [self.names, self.weaker_names]:
            names = tier.split()
            if matches := [column for column in columns[:MAX_COLUMNS] if plain(column) in names]:
                return matches
        return []


TEXT = Role(
    "text",
    "text texts fulltext tweet tweets tweettext content rawcontent message messages "
    "tweetcontent teks twit ciapan kandungan mesej tekstweet tekstwit teksciapan tekspenuh",
    "post posts posttext comment comments commenttext body sentence caption "
    "ayat komen hantaran ulasan kicauan isi isikandungan isitweet kandungantweet tulisan",
    flag="--text-column",
)
ID = Role("id", "idstr tweetid postid statusid idtweet idtwit", "id", flag="--id-column")
LABEL = Role(
    "label",
    "label labels class kelas",
    "category kategori hate benci vote undi answer jawapan",
    flag="--label-column",
)
ITEM = Role("item", "item itemid", "id postid tweetid task", flag="--item-column")
ANNOTATOR = Role(
    "annotator",
    "annotator annotatorid annotatorname anotator penganotasi pelabel",
    "rater raterid worker workerid coder coderid labeler labeller",
    flag="--annotator-column",
)


def column_names(header: list[str]) -> list[str]:
    """The header's cells, each made non-empty and unique."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = cell.strip() or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)


class Row(NamedTuple):
    """A row, with a cell for every column. `number` is its line, or its row in the sheet."""

    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Problem:
    """A row that cannot be read, and why."""

    row: int
    reason: str

    def __str__(self) -> str:
        return f"row {self.row} ({self.reason})"


def cell_text(value: object) -> str:
    """A typed value of a workbook, JSON or Parquet as text."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", errors="replace")
    if isinstance(value, list | dict):
        return whole_characters(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, float) and value.is_integer():
        # Past 15 digits a number is rounded, and the exponent lets its reader see so.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None or value != value else str(value)


def parsed(cell: str) -> Any:
    """The list or object in a cell, as JSON or Python writes it, or else the cell itself."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell) if len(cell) <= MAX_POST_CHARACTERS else cell
    return cell


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The object that a cell or a value is, or the objects that it lists."""
    value = parsed(value) if isinstance(value, str) else value
    return [item for item in (value if type(value) is list else [value]) if type(item) is dict]


def row_of(number: int, record: Mapping[str, object], columns: list[str]) -> Row:
    return Row(number, {column: cell_text(record.get(column)) for column in columns})


def whole_characters(text: str) -> str:
    """`text` without the half of an emoji that JSON keeps where a tool cut a post short."""
    return text if text.isascii() else re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def warn_of(problems: list[Problem], path: Path) -> None:
    if problems:
        log.warning("%s: skipped %s.", path.name, some(problems, 10))


@dataclass
class Table:
    """A table whose `rows` can be read once. `problems` gains the broken ones as they pass.

    `sheets` are those of a workbook that the user has not chosen among.
    """

    path: Path
    columns: list[str]
    rows: Iterator[Row]
    problems: list[Problem] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.columns) > MAX_COLUMNS:
            raise InputError(
                f"{self.path.name} has {len(self.columns):,} columns, and Saring reads up to "
                f"{MAX_COLUMNS:,}: check that it holds a post to a row."
            )

    def find(self, role: Role) -> str | None:
        """The column that plays `role`, if there is one."""
        matches = role.candidates(self.columns)
        if matches and not role.chosen:
            twin = re.compile(rf"{re.escape(matches[0])} \(\d+\)")  # a name that the header repeats
            matches += filter(twin.fullmatch, self.columns)
        if len(matches) > 1:
            cure = f"choose one with {role.flag}" if role.flag else "rename all but one"
            raise InputError(
                f"{self.path.name} has several columns that could be the {role.word} "
                f"({some(matches)}): {cure}."
            )
        if role.chosen and not matches:
            raise InputError(
                f"{self.path.name} has no column {role.chosen!r}: "
                f"{suggest(role.chosen, self._short_columns())}"
            )
        return matches[0] if matches else None

    def first(self, role: Role) -> str | None:
        """The first column that could play `role`, for a role that is not worth a refusal."""
        return next(iter(role.candidates(self.columns)), None)

    def column(self, role: Role) -> str:
        """The column that plays `role`."""
        if column := self.find(role):
            return column
        option = f", or choose one with {role.flag}" if role.flag else ""
        if others := some(map(repr, self.sheets[1:])):
            option += f". That is its first sheet, and it also has {others}"
        raise InputError(
            f"{self.path.name} has no {role.word} column among {some(self._short_columns(), 12)}: "
            f"give it a header named {role.word!r}{option}."
        )

    def all_rows(self) -> list[Row]:
        """Every row of a table that has some, and in which none is broken."""
        rows = list(self.rows)
        if self.problems:
            raise InputError(
                f"{self.path.name} cannot be read at {some(self.problems)}: "
                "mend or delete that, and try again."
            )
        if not rows:
            raise InputError(f"{self.path.name} has a header but no rows: check what was saved.")
        return rows

    def report_problems(self) -> int:
        """Warn of the broken rows since the last report, forget them, and return their number."""
        problems = self.problems[:]
        del self.problems[: len(problems)]
        warn_of(problems, self.path)
        return len(problems)

    def _short_columns(self) -> list[str]:
        return [repr(column[:40]).strip("'") for column in self.columns if column != "(depth)"]
