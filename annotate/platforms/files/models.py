"""The votes that a file's models gave. They are set apart before anything counts the people's."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ....core import InputError
from ....core.errors import some, suggest
from ....core.labels import SKIP
from ....core.tables.columns import plain
from ...questions import QuestionKind, Unreadable
from ...stats.ballots import OUTSIDE, Ballot
from ..base import answer_in
from .base import FileVote, VoteFile

log = logging.getLogger("saring")


def set_models_apart(path: Path, found: VoteFile, models: Sequence[str]) -> None:
    voters = [*dict.fromkeys(vote.annotator for vote in found.votes)]
    for name in models:
        own = [x for x in voters if x.casefold() == name.casefold()]
        if not (own := own or [x for x in voters if plain(x) == plain(name)]):
            raise InputError(f"{path.name} has no votes of {name}: {suggest(name, voters)}")
        found.models[name] = [vote for vote in found.votes if vote.annotator in own]
        found.votes = [vote for vote in found.votes if vote.annotator not in own]


def read_model_answers(
    path: Path, name: str, votes: Iterable[tuple[str, FileVote]], read: Callable[[FileVote], str]
) -> dict[str, Ballot]:
    """By item, the model's first answer. What cannot be `read` is no vote, and is counted."""
    ballots, strange, again = dict[str, Ballot](), dict[str, int](), list[int]()
    for item, vote in votes:
        label = "" if (label := read(vote)) == SKIP else label
        if item in ballots:
            again.append(vote.row)
        elif not ballots.setdefault(item, Ballot(label, None if label else OUTSIDE)).label:
            strange.setdefault(vote.label[:40], vote.row)
    if again:
        log.warning("%s: left out further answers of %s (row %s).", path.name, name, some(again))
    if strange:
        values = some(f"{typed!r} (row {row})" for typed, row in strange.items())
        cure = "If they are labels, translate them with --map OLD=NEW."
        if (count := sum(not one.label for one in ballots.values())) == len(ballots):
            raise InputError(f"In {path.name}, no answer of {name} is an option: {values}. {cure}")
        message = "%s: %s answers of %s are outside the options, and so no votes: %s. %s"
        log.warning(message, path.name, f"{count:,}", name, values, cure)
    return ballots


def answer_reader(kind: QuestionKind, texts: Mapping[str, str]) -> Callable[[FileVote], str]:
    """`texts` are by the file's items."""

    def read(vote: FileVote) -> str:
        with suppress(Unreadable):
            text = texts.get(vote.item, "")
            return answer_in(kind, [vote.label], text, vote.text or text)
        return ""

    return read
