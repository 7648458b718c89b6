"""Whether a file's values bear out the roles that its columns' names gave them.

Each `..._fault` gives the reason why they do not, to follow the file's name in a message.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from ....core.errors import some
from ...stats import MAX_LABELS, majority
from .base import FileVote

# Each column's labels from top to bottom, with "" where it has none.
Labels = Mapping[str, Sequence[str]]

ENOUGH_ROWS = 10  # for a pattern to be no accident
_FLAG = re.compile(r"[-\d.]*|y|n|t|f|true|false|yes|no|ya|tidak|tak|ada|tiada")


def are_flags(values: Iterable[str]) -> bool:
    """Whether these are numbers, or yes and no, which could answer any question."""
    return all(map(_FLAG.fullmatch, values))


def mostly_among(column: Sequence[str], labels: set[str]) -> bool:
    filled = [*filter(None, column)]
    return 2 * sum(value in labels for value in filled) > len(filled)


def settled_splits(column: Sequence[str], voters: Labels) -> int:
    """How many split votes `column` settles, or 0 if it ever goes against a majority."""
    labels, settled = {*chain(*voters.values())} - {""}, 0
    for label, *row in zip(column, *voters.values(), strict=True):
        if label in labels:
            votes = [*filter(None, row)]
            if len(votes) > 1 and majority(votes) not in (None, label):
                return 0
            settled += len({*votes}) > 1
    return settled


def voters_fault(voters: Labels, *, numbered: bool) -> str | None:
    """Why these columns are hardly several people's votes on one question."""
    users = Counter(label for column in voters.values() for label in {*column})
    shared = {label for label, count in users.items() if count > 1}
    for name, column in voters.items():
        others = {other: labels for other, labels in voters.items() if other != name}
        values = Counter(filter(None, column))
        if len(values) > MAX_LABELS:
            return f"has {len(values):,} different values under {name}"
        meets = shared.intersection(values) if numbered else mostly_among(column, shared)
        if values.total() >= 3 and not meets:
            return f"has values under {name} ({some(values, 3)}) that meet nobody else's"
        # Whoever rules between two people sides with each of them now and then.
        telling = len(others) > 2 or (len(column) >= ENOUGH_ROWS and column not in others.values())
        if not numbered and telling and settled_splits(column, others):
            return f"has the others' majority under {name}, so that may be no annotator"
    rows = [Counter(filter(None, row)) for row in zip(*voters.values(), strict=True)]
    rows = [row for row in rows if row.total() > 1]
    one_hot = all(row["1"] == 1 and row["0"] == row.total() - 1 for row in rows)
    if len(rows) >= ENOUGH_ROWS and (one_hot or all(len(row) == row.total() for row in rows)):
        return f"has columns ({some(voters)}) that never agree, and are hardly votes"
    return None


def texts_fault(votes: Iterable[FileVote], column: str) -> str | None:
    """Where one item has two texts."""
    firsts: dict[str, FileVote] = {}
    for vote in votes:
        first = firsts.setdefault(vote.item, vote) if vote.item and vote.text.strip() else vote
        if vote.text != first.text and vote.text.split() != first.text.split():
            return f"gives {column} {vote.item} different texts (rows {first.row}, {vote.row})"
    return None


def items_fault(votes: Sequence[FileVote], column: str, *, strict: bool) -> str | None:
    """Why `column` joins several items or splits one. Unless `strict`, a few votes may recur."""
    labels: dict[tuple[str, str], list[str]] = {}
    for vote in votes:
        if vote.label:
            labels.setdefault((vote.item, vote.annotator.casefold()), []).append(vote.label)
    repeats = sum(len(given) - 1 for given in labels.values())
    many = repeats >= 3 and 2 * repeats >= len(labels)
    if (strict or many) and any(len({*given}) > 1 for given in labels.values()):
        return f"has {repeats:,} further votes by one person on the same {column}"
    texts = {vote.item: vote.text for vote in votes if vote.text.strip()}
    by_text = {(texts.get(item, item), annotator) for item, annotator in labels}
    if 3 * len({*texts.values()}) < 2 * len(texts) and len(by_text) > len(labels) / 2:
        return f"has most texts under more than one {column}"
    return None
