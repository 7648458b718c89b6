"""The platform that needs no server: a workbook for each person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError
from ..platform import Returned, Sent, Work
from ..records import Task
from .read import read_workbook
from .write import write_workbook

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Workbooks:
    """Pulls from `files`, or else from every table in `folder`."""

    folder: Path
    files: Sequence[Path] = ()
    annotator: str | None = None

    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        batches: dict[Path, list[Task]] = {}
        for task in tasks:
            batches.setdefault(self._path(work, task), []).append(task)
        sent = Sent()
        for path, batch in sorted(batches.items()):
            if not any(task.waiting for task in batch):
                continue
            # A workbook that is there may hold answers, so it is never written again.
            if not path.exists():
                write_workbook(path, work, batch)
                sent.added += len(batch)
            sent.places.setdefault(batch[0].annotator, []).append(str(path))
        return sent

    def pull(self, work: Work) -> Returned:
        returned = Returned()
        for path in self.files or self._oldest_first():
            try:
                returned.deliveries.append(
                    read_workbook(path, work, self.annotator, returned.problems)
                )
            except InputError as error:
                returned.refused.append(str(error))
        return returned

    def _path(self, work: Work, task: Task) -> Path:
        rulings = "-rulings" if task.role == "ruling" else ""
        more = f"+{task.batch}" if task.batch != 1 else ""
        return self.folder / f"{work.round.name}{rulings}-{task.annotator}{more}.xlsx"

    def _oldest_first(self) -> list[Path]:
        # Names that start with these are Excel's and LibreOffice's lock files, and our drafts.
        tables = [
            path
            for path in self.folder.glob("[!~.]*")
            if path.suffix.lower() in ENDINGS and path.is_file()
        ]
        return sorted(tables, key=lambda path: (path.stat().st_mtime_ns, path.name))
