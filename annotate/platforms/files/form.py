"""A form's responses: a row for each respondent, and a column for each post."""

import logging
import re
from collections import Counter

from ....core.errors import some
from ....core.tables import ANNOTATOR, Role, Table
from ...store.tasks import TASK_KEY
from ..base import AnswerReader
from .base import Columns, FileVote, VoteFile, label_columns

log = logging.getLogger("saring")

TIME = Role("time", "timestamp capmasa capwaktu tandamasa starttime completiontime")
_RESPONDENT = Role(
    "name",
    f"name nama yourname namaanda {ANNOTATOR.names}",
    "emailaddress email username alamatemel emel",
)
# A heading is a post's text, its id, or a workbook's key with or without the text after it.
_ID = re.compile(r"[\w~-]*\d[\w~-]*")


def form_votes(table: Table, columns: Columns, reader: AnswerReader | None) -> VoteFile:
    rows, role = table.all_rows(), _RESPONDENT.named(columns.annotator)
    who = table.column(role) if columns.annotator else table.first(role)
    questions = [name for name in table.columns if name != who and not TIME.candidates([name])]
    posts = label_columns(questions, rows, reader)
    if others := [name[:40] for name in questions if name not in posts]:
        log.warning(
            "%s: no labels stand under %s, so those are not posts.", table.path.name, some(others)
        )
    mentions = [*map(_mention, _headings(posts))]
    votes = [
        FileVote(
            number,
            post or text,
            post,
            text,
            cells[who].strip() if who else f"respondent-{place}",
            cells[column].strip(),
        )
        for place, (number, cells) in enumerate(rows, start=1)
        for column, (post, text) in zip(posts, mentions, strict=True)
    ]
    return VoteFile(votes, ({"annotator": [who]} if who else {}) | {"items": posts})


def _headings(headers: list[str]) -> list[str]:
    """The posts in a form's headers, which number them, or bracket them after a grid's question."""
    parts = [header.partition(" [") for header in headers]
    asked = Counter(question for question, _, row in parts if row.endswith("]"))
    texts = [
        row[:-1] if asked[question] > 1 and row.endswith("]") else header
        for header, (question, _, row) in zip(headers, parts, strict=True)
    ]
    return [re.sub(r"^\d{1,4}[.)] +", "", text) for text in texts]


def _mention(heading: str) -> tuple[str | None, str]:
    if key := TASK_KEY.match(heading):
        return key[0].lower(), ""
    return (heading, "") if _ID.fullmatch(heading) else (None, heading)
