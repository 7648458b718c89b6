"""What passes between a round and the place where its annotators work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..core.store import Database
from ..core.text import mask
from .records import Round, Task, tasks_of, texts_in
from .votes import Delivery


@dataclass(frozen=True)
class Work:
    """A round as its annotators get it. `texts` are masked.

    `elsewhere` has the annotator and round of each key that is not this round's.
    """

    round: Round
    tasks: Sequence[Task]
    texts: Mapping[str, str]
    labels: Sequence[str]
    guideline: str
    elsewhere: Mapping[str, tuple[str, str]]


@dataclass
class Sent:
    """`places` says where each person finds their work, and `accounts` where the passwords are."""

    added: int = 0
    places: dict[str, list[str]] = field(default_factory=dict)
    accounts: str | None = None


@dataclass
class Returned:
    """`problems` are single answers that could not be read; `refused` are whole files."""

    deliveries: list[Delivery] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Platform(Protocol):
    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        """Make sure that each of `tasks` is there once."""
        ...

    def pull(self, work: Work) -> Returned: ...


def load_work(db: Database, round_: Round, labels: Sequence[str]) -> Work:
    guideline = db.execute("SELECT text FROM guidelines WHERE version = ?", (round_.guideline,))
    texts = {post: mask(text) for post, text in texts_in(db, round_).items()}
    others = db.execute(
        "SELECT key, annotator, name FROM tasks JOIN rounds ON rounds.number = round"
        " WHERE round != ?",
        (round_.number,),
    )
    elsewhere = {key: (annotator, name) for key, annotator, name in others}
    text = (guideline.fetchone() or [""])[0]
    return Work(round_, tasks_of(db, round_), texts, labels, text, elsewhere)
