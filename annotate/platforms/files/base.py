"""What every layout of votes is read into."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ....core import InputError
from ....core.errors import some
from ....core.labels import fold
from ....core.posts.ids import typed_id
from ....core.questions import LABEL_QUESTION, Question
from ....core.tables import ITEM, TEXT, Row, Table
from ....core.tables.columns import plain
from ...stats.vote_matrix import MAX_LABELS
from ..base import AnswerReader

_ID_OF_SOMETHING_ELSE = re.compile(
    r"author|user|pengguna|penulis|akaun|account|channel|video|thread|conversation|parent"
    r"|annotator|rater|worker|coder"
)


LABEL_ONLY = Question(LABEL_QUESTION)


class FileVote(NamedTuple):
    """`item` tells the file's items apart; `post` is an id that the project may know."""

    row: int
    item: str
    post: str | None
    text: str
    annotator: str
    label: str
    note: str = ""
    cells: Mapping[str, str] = {}  # of its row, where that holds this vote alone


@dataclass(frozen=True)
class Columns:
    """The user's word on a file's layout. `annotators` names a column for each annotator."""

    item: str | None = None
    text: str | None = None
    annotators: Sequence[str] | None = None
    label: str | None = None
    annotator: str | None = None
    models: Sequence[str] | None = None  # the voters that are no people, in any layout

    def refuse(self, why: str, *roles: str) -> None:
        """Stop if a column was named for one of `roles`, by default for any."""
        given = [role for role in roles or vars(self) if getattr(self, role) and role != "models"]
        if flags := [f"--{role}{'-column' * (role != 'annotators')}" for role in given]:
            raise InputError(f"{why}, so {some(flags)} would do nothing: leave that out.")


@dataclass
class VoteFile:
    """`columns` has those taken for each role. `left_out` counts by cause.

    `votes` are the people's, and `models` has each model's.
    """

    votes: list[FileVote]
    columns: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    voters_guessed: bool = False
    models: dict[str, list[FileVote]] = field(default_factory=dict)


class PostColumns(NamedTuple):
    """The columns that say which post a row is about."""

    id: str | None
    text: str | None

    @classmethod
    def of(cls, table: Table, columns: Columns) -> "PostColumns":
        item, text = table.find(ITEM.named(columns.item)), table.find(TEXT.named(columns.text))
        first = plain(table.columns[0])
        looks_like_id = first == "key" or (first.endswith("id") and len(first) <= 12)
        if item is None and looks_like_id and not _ID_OF_SOMETHING_ELSE.search(first):
            item = table.columns[0]
        return cls(None if item == text else item, text)

    def read(self, rows: list[Row]) -> Iterator[tuple[str | None, str]]:
        for _, cells in rows:
            yield typed_id(cells[self.id]) if self.id else None, cells.get(self.text or "", "")

    def taken(self, **others: Sequence[str | None]) -> dict[str, list[str]]:
        roles = {"item": [self.id], "text": [self.text], **others}
        return {role: [*filter(None, names)] for role, names in roles.items() if any(names)}


def label_columns(columns: list[str], rows: list[Row], reader: AnswerReader | None) -> list[str]:
    """Those of `columns` that hold labels: the project's, or else what the others also hold."""
    typed = {name: {cells[name].strip() for _, cells in rows} - {""} for name in columns}
    values = {
        name: set(map(fold, held)) for name, held in typed.items() if len(held) <= 4 * MAX_LABELS
    }
    if reader and (read := [name for name, held in values.items() if any(map(reader.read, held))]):
        return read
    holders = Counter(value for held in values.values() for value in held)
    return [name for name, held in values.items() if any(holders[value] > 1 for value in held)]
