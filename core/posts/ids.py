"""Posts' ids as files give them back.

A spreadsheet keeps 15 digits of a number, and X's ids have up to 19. So 1294030472427835393 comes
back as 1294030472427830000 or 1.29403E+18, and different posts then share an id.
"""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, some
from ..text import is_x_id

_EXPONENT = re.compile(r"\d(?:[.,]\d+[eE]\+?|[eE]\+)(?:1[1-9]|20)|\d{16,19}\.0+")
_ROW_NUMBER = re.compile(r"#\d+$")


def typed_id(cell: str) -> str:
    """An id without the apostrophe that keeps it text, or the ".0" of a short one made a number."""
    typed = cell.strip().removeprefix("'")
    if not typed.isascii():
        typed = unicodedata.normalize("NFKC", typed)
    short_number = typed.endswith(".0") and len(typed) <= 17 and typed[:-2].isdigit()
    return typed[:-2] if short_number else typed


def post_of_row(row_id: str) -> str:
    """The post of a release's row. A release as given numbers a post's further rows: `id#2`."""
    return _ROW_NUMBER.sub("", row_id)


def rounded_ids(ids: Sequence[str]) -> set[str]:
    """Those of a column's `ids` that were rounded.

    One true id in thousands also ends in zeros, so zeros count only where most long ids have them.
    """
    rounded = set(filter(_EXPONENT.fullmatch, ids))
    zeros = [id_ for id_ in ids if id_.endswith("00") and is_x_id(id_)]
    if not zeros:
        return rounded
    long = sum(map(is_x_id, ids))
    if 2 * len(zeros) > long:
        # Excel leaves 15 digits. JavaScript leaves 17, which takes a few ids to tell from chance.
        rounded.update(id_ for id_ in zeros if len(zeros) >= 3 or not id_[15:].strip("0"))
    # A file may also be joined from a rounded part and a whole one.
    cut = [id_ for id_ in zeros if len(id_) == 19 and id_.endswith("0000")]
    return rounded | set(cut) if len(cut) > max(1, long / 100) else rounded


def may_be_rounded(x_id: str) -> bool:
    """Whether `x_id` could have passed through a floating-point number."""
    return x_id.endswith("00") or int(float(x_id)) == int(x_id)


def refuse_rounded(ids: Sequence[str], path: Path) -> None:
    if rounded := rounded_ids(ids):
        raise InputError(
            f"A spreadsheet has rounded the ids in {path.name} ({some(sorted(rounded), 2)}): "
            "go back to the file from before it was saved there, or keep the ids as text."
        )
