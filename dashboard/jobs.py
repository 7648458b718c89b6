"""Every action runs as a job, which goes on if the tab is closed, and keeps its outcome."""

import logging
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread, get_ident
from typing import Any

from ..core import progress
from ..core.errors import explained
from .forms import Action, Typed

log = logging.getLogger("saring")


@dataclass
class Stretch:
    """A piece of a job's work, and how far it has got."""

    description: str
    total: int | None
    done: int = 0


@dataclass
class PageJob:
    """One run of the action of this `name`, from the form `form` on the screen `back`.

    Its files lie in `folder`. Where it fails on one, `columns` are those to choose from.
    """

    id: str
    name: str
    action: Action
    typed: Typed
    form: str
    back: str
    folder: Path
    result: Any = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    finished: Event = field(default_factory=Event)
    seen: bool = False

    @property
    def command(self) -> str:
        return self.action.command_line(self.typed)

    @property
    def downloads(self) -> list[str]:
        made = (field.name for field in self.action.fields if field.kind == "download")
        return [] if self.error else [name for key in made for name in self.typed[key]]

    def start(self, work: Callable[[], Any]) -> None:
        # Ctrl+C need not wait for it, since every command can be killed and run again.
        Thread(target=self._run, args=[work], daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        progress.display.set(self._show)
        log.addHandler(listener := _Listening(self.warnings))
        try:
            self.result = work()
        except Exception as error:
            self.error = explained(error)
            if self.error is None:
                self.error = "Saring has met a fault of its own. The terminal has the details."
                logging.getLogger("saring-dashboard").exception(self.action.command)
        finally:
            log.removeHandler(listener)
            self.finished.set()

    @contextmanager
    def _show(self, description: str, total: int | None) -> Generator[progress.Advance]:
        def advance(steps: int) -> None:
            stretch.done += steps

        self.stretches.append(stretch := Stretch(description, total))
        try:
            yield advance
        finally:
            self.stretches = [other for other in self.stretches if other is not stretch]


class _Listening(logging.Handler):
    """The handler that keeps the warnings of the thread that made it."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings, self._thread = warnings, get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._warnings.append(record.getMessage())
