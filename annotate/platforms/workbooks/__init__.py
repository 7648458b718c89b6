"""The platform that needs no server: a workbook for each person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....core import InputError, Project
from ...questions import Kinds
from ...store import Round
from ...votes import Task
from ..base import Delivery, Returned, Sent, Work
from .read import CONTEXT, KEY, read_workbook
from .write import write_workbook

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt")


class Workbooks:
    """A round's workbooks: `files`, which should be `annotator`'s, or else those in its folder."""

    def __init__(
        self,
        project: Project,
        round_: Round,
        url: str | None = None,
        files: Sequence[Path] = (),
        annotator: str | None = None,
    ) -> None:
        if url:
            raise InputError(
                f"--url names a server, but here {round_.name} works with workbooks: leave it out, "
                "or make a round with `--via doccano`."
            )
        self.project, self.folder = project, round_.folder(project)
        self.files, self.annotator = files, annotator if files else None

    @staticmethod
    def copies(round_: Round) -> dict[str, str]:
        return {"sent_workbooks": round_.name}

    @staticmethod
    def check(kinds: Kinds) -> None:
        """A workbook can ask anything."""

    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        batches: dict[Path, list[Task]] = {}
        for task in tasks:
            batches.setdefault(self._path(work, task), []).append(task)
        sent = Sent()
        for path, batch in sorted(batches.items()):
            if not any(task.awaited for task in batch):
                continue
            # A workbook that is there may hold answers, so it is never written again.
            if not path.exists():
                write_workbook(path, work, batch)
                sent.added += len(batch)
            sent.places.setdefault(batch[0].annotator, []).append(str(path))
        return sent

    def pull(self, work: Work) -> Returned:
        returned = Returned()
        for path in dict.fromkeys(self.files) or self._tables():
            try:
                answers = read_workbook(self.project, path, work, self.annotator, returned.problems)
            except InputError as error:
                returned.refused.append(str(error))
            else:
                source = self._source(path)
                for question, rows in answers.items():
                    returned.deliveries.append(Delivery(source, rows, "found", question))
        # Naming several copies of one workbook does not say which of them counts.
        named = returned.deliveries if self.files else []
        copies = Counter((copy.question, key) for copy in named for key in copy.labels)
        for place, copy in enumerate(named):
            if {copies[copy.question, key] for key in copy.labels} == {1}:
                named[place] = replace(copy, standing="named")
        return returned

    def _path(self, work: Work, task: Task) -> Path:
        rulings = "-rulings" if task.role == "ruling" else ""
        more = f"+{task.batch}" if task.batch != 1 else ""
        return self.folder / f"{work.round.name}{rulings}-{task.annotator}{more}.xlsx"

    def _source(self, path: Path) -> str:
        inside = path.resolve().parent == self.folder.resolve()
        return f"rounds/{self.folder.name}/{path.name}" if inside else path.name

    def _tables(self) -> list[Path]:
        # Names that start with these are Excel's and LibreOffice's lock files, and our drafts.
        paths = self.folder.glob("[!~.]*")
        return sorted(path for path in paths if path.suffix.lower() in ENDINGS and path.is_file())
