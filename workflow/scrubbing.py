"""Taking erased posts out of files, and leaving all else in them, unpulled answers too."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..annotate.workbooks import ENDINGS
from ..core import InputError
from ..core.files import aside, sha256_of
from ..core.tables import read_table, write_table
from ..core.text import mask

_TASK_KEY = re.compile(r"k[0-9a-f]{14}")
# A shorter text may stand inside another post by chance.
_TELLING_LENGTH = 20
_MOST_BYTES = 200_000_000


@dataclass(frozen=True)
class Traces:
    """The ways in which erased posts show in a file."""

    ids: frozenset[str]
    keys: frozenset[str]
    texts: frozenset[str]

    @classmethod
    def of(cls, texts: Mapping[str, str], keys: Iterable[str]) -> "Traces":
        forms = (_squeezed(form) for text in texts.values() for form in (text, mask(text)))
        return cls(frozenset(texts), frozenset(keys), frozenset(forms))

    def in_row(self, row: Iterable[object]) -> bool:
        """Whether the row is an erased post's. Where it has a task's key, that decides."""
        cells = {_squeezed(str(cell)) for cell in row if cell is not None}
        if keys := set(filter(_TASK_KEY.fullmatch, cells)):
            return not self.keys.isdisjoint(keys)
        return not self.texts.isdisjoint(cells)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in ENDINGS and path.is_file() and not path.name.startswith("~$")


def holds(path: Path, traces: Traces) -> bool:
    """Whether one of the user's own files may hold an erased post. Unreadable ones may."""
    if not path.stat().st_size:
        return False
    if path.stat().st_size > _MOST_BYTES:
        return True
    telling = [text for text in traces.texts if len(text) >= _TELLING_LENGTH]
    try:
        table = read_table(path)
        cells = {_squeezed(cell) for row in table.rows for cell in row.cells.values()}
    except InputError:
        return path.suffix.lower() in (".zip", ".gz", *ENDINGS)
    cells.update(map(_squeezed, table.columns))
    everything = "\n".join(cells)
    return not traces.texts.isdisjoint(cells) or any(text in everything for text in telling)


def scrub_round_file(path: Path, traces: Traces) -> tuple[str, str] | None:
    """Erase the posts' rows. If there were any, return the file's digest before and after."""
    before, times = sha256_of(path), path.stat()
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        scrubbed = _scrub_workbook(path, traces)
    else:
        scrubbed = _scrub_table(path, traces)
    if scrubbed is None:
        return None
    # Files are pulled oldest first.
    os.utime(scrubbed, ns=(times.st_atime_ns, times.st_mtime_ns))
    return before, sha256_of(scrubbed)


def scrub_predictions(path: Path, traces: Traces) -> None:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    if "id" in table.column_names:
        kept = [post.partition("#")[0] not in traces.ids for post in table["id"].to_pylist()]
        if not all(kept):
            with aside(path) as draft:
                pyarrow.parquet.write_table(table.filter(kept), draft)


def _scrub_workbook(path: Path, traces: Traces) -> Path | None:
    from openpyxl import load_workbook

    # The reader's limits and its messages come first, since openpyxl has none.
    read_table(path)
    book = load_workbook(path)
    rows = [row for sheet in book for row in sheet.iter_rows()]
    erased = [row for row in rows if traces.in_row(cell.value for cell in row)]
    for cell in (cell for row in erased for cell in row if cell.value is not None):
        cell.value = None
    if erased:
        with aside(path) as draft:
            book.save(draft)
    return path if erased else None


def _scrub_table(path: Path, traces: Traces) -> Path | None:
    if not path.stat().st_size:
        return None
    table = read_table(path)
    rows = [row.cells for row in table.rows]
    kept = [cells for cells in rows if not traces.in_row(cells.values())]
    if table.problems:
        raise InputError(
            f"{path} cannot be read at {table.problems[0]}, so posts cannot be erased from it: "
            "mend or delete that file, and forget again."
        )
    if len(kept) == len(rows):
        return None
    target = path if path.suffix.lower() in (".csv", ".tsv") else Path(f"{path}.xlsx")
    write_table(target, table.columns, kept)
    if target != path:
        path.unlink()
    return target


def _squeezed(text: str) -> str:
    return " ".join(text.split())
