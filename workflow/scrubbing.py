"""Taking erased posts out of Saring's files, and leaving all else, unpulled answers too."""

import os
from pathlib import Path

from ..annotate.workbooks import ENDINGS
from ..annotate.workbooks.read import KEY
from ..core import InputError, Project
from ..core.files import UNFINISHED, aside, remove, sha256_of
from ..core.progress import track
from ..core.tables import read_table, write_table
from .traces import Traces


def scrub_files(project: Project, traces: Traces) -> None:
    remove(project.cache)
    for path in [*project.root.rglob(f"{UNFINISHED}*")]:
        remove(path)
    for path in track(workbooks_of(project), "Erasing from workbooks"):
        before, times = sha256_of(path), path.stat()
        scrub = _scrub_workbook if path.suffix.lower() in (".xlsx", ".xlsm") else _scrub_table
        if scrubbed := scrub(path, traces):
            # It is still the same delivery, which must not undo answers that came after it.
            os.utime(scrubbed, ns=(times.st_atime_ns, times.st_mtime_ns))
            with project.write() as db:
                db.execute(
                    "INSERT OR IGNORE INTO receipts SELECT round, ? FROM receipts WHERE digest = ?",
                    (sha256_of(scrubbed), before),
                )
    for path in [*project.models.rglob("*.parquet")]:
        _scrub_predictions(path, traces)


def workbooks_of(project: Project) -> list[Path]:
    """The files in rounds/ that Saring made, however they were saved since."""
    tables = [path for path in project.rounds.rglob("*") if path.suffix.lower() in ENDINGS]
    return sorted(filter(_is_ours, tables))


def _is_ours(path: Path) -> bool:
    try:
        table = read_table(path, KEY)
        whole = path.suffix.lower() == ".xlsx" or bool([*table.rows] and not table.problems)
    except InputError:
        return False
    return whole and (bool(table.first(KEY)) or "gold label" in table.columns)


def _scrub_workbook(path: Path, traces: Traces) -> Path | None:
    from openpyxl import load_workbook
    from openpyxl.cell import Cell

    book = load_workbook(path)
    changed = False
    for row in (row for sheet in book for row in sheet.iter_rows()):
        erased = traces.in_row(cell.value for cell in row)
        for cell in (cell for cell in row if isinstance(cell, Cell)):
            value = cell.value
            kept = None if erased else traces.unquoted(value) if isinstance(value, str) else value
            if kept != value:
                cell.value, cell.data_type, changed = kept, "s" if kept else "n", True
    if changed:
        with aside(path) as draft:
            book.save(draft)
    return path if changed else None


def _scrub_table(path: Path, traces: Traces) -> Path | None:
    table = read_table(path, KEY)
    rows = [row.cells for row in table.rows]
    kept = [
        {column: traces.unquoted(cell) for column, cell in cells.items()}
        for cells in rows
        if not traces.in_row(cells.values())
    ]
    if kept == rows:
        return None
    target = path if path.suffix.lower() in (".csv", ".tsv") else Path(f"{path}.xlsx")
    write_table(target, table.columns, kept)
    if target != path:
        path.unlink()
    return target


def _scrub_predictions(path: Path, traces: Traces) -> None:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    if "id" in table.column_names:
        kept = [post.partition("#")[0] not in traces.ids for post in table["id"].to_pylist()]
        if not all(kept):
            with aside(path) as draft:
                pyarrow.parquet.write_table(table.filter(kept), draft)
