"""What makes work on a million rows quick."""

import gc
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from ..core.store import Database

_ROWS_AT_ONCE = 500


def insert_rows(db: Database, into: str, row: str, rows: Iterable[Sequence[object]]) -> None:
    """`executemany` of `INSERT INTO {into} VALUES {row}`, twice as fast for rows in key order."""
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        values = ",".join([row] * len(batch))
        db.execute(f"INSERT INTO {into} VALUES {values}", list(chain.from_iterable(batch)))


@contextmanager
def without_cycle_collection() -> Generator[None]:
    """Pause Python's search for reference cycles, which walks every row again and finds none."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
