"""What the user says of a file of votes, and what it is read into."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ....core.errors import some
from ....core.questions import LABEL_QUESTION, Question

log = logging.getLogger("saring")

LABEL_ONLY = Question(LABEL_QUESTION)


@dataclass(frozen=True)
class Columns:
    """The user's word on a file of votes. `annotators` names a column for each annotator."""

    item: str | None = None
    text: str | None = None
    annotators: Sequence[str] | None = None
    label: str | None = None
    annotator: str | None = None
    models: Sequence[str] | None = None  # the voters that are no people, in any layout
    offsets: str | None = None  # what the offsets of spans count
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    team: Sequence[str] = ()  # the project's annotators


class FileVote(NamedTuple):
    """A vote as a file has it. `item` tells its items apart; the project may know the id `post`."""

    row: int
    item: str
    post: str | None
    text: str
    annotator: str
    label: str
    note: str = ""
    cells: Mapping[str, str] = {}  # of its row, where that holds this vote alone
    platform: str | None = None


@dataclass
class VoteFile:
    """A file's votes: the people's in `votes`, and each model's in `models`.

    `columns` has those taken for each role, and `left_out` counts by cause. Votes that were rebuilt
    from counts are `anonymous`: their annotators are only numbers within an item.
    """

    path: Path
    votes: list[FileVote]
    columns: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    models: dict[str, list[FileVote]] = field(default_factory=dict)
    format: str | None = None
    anonymous: bool = False

    def count_left_out(self, cause: str, votes: Sequence[FileVote], cure: str = "") -> None:
        self.left_out[cause] = len(votes)
        places = some(f"row {vote.row} by {vote.annotator}" for vote in votes)
        message = f"{self.path.name}: left out {len(votes):,} votes {cause} ({places}). {cure}"
        log.warning("%s", message.rstrip())
