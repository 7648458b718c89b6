"""Every action runs as a job, which goes on if the tab is closed, and keeps its outcome."""

import logging
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread, get_ident
from time import monotonic
from typing import Any, TypeVar

from ..collect import Preview
from ..core import SaringError, progress
from ..core.errors import explained
from .forms import MADE, Action, Typed

log = logging.getLogger("saring")

T = TypeVar("T")


@dataclass
class Stretch:
    """A piece of a job's work, and how far it has got."""

    description: str
    total: int | None
    done: int = 0


@dataclass
class PageJob:
    """One run of the action of this `name`, from the form `form` on the screen `back`.

    Its files lie in `folder`. Where it fails on one, `previews` show what to choose from.
    `stretches` are under way, and `passed` names those that are over.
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
    previews: list[Preview] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    passed: dict[str, None] = field(default_factory=dict)
    started: float = field(default_factory=monotonic)
    finished: Event = field(default_factory=Event)
    seen: bool = False

    @property
    def command(self) -> str:
        return self.action.command_line(self.typed)

    @property
    def seconds(self) -> int:
        return round(monotonic() - self.started)

    def offered(self, kind: str) -> list[str]:
        """The sheets or the columns of the file that it failed on."""
        if kind == "sheet":
            return [preview.sheet for preview in self.previews if preview.sheet]
        return [*dict.fromkeys(column for preview in self.previews for column in preview.columns)]

    @property
    def download(self) -> Path | None:
        """The file that it wrote. A backup that lacks Doccano's answers fails, and yet has one."""
        for name in self.action.downloads(self.typed):
            if (path := self.folder / MADE / name).is_file():
                return path
        return None

    def start(self, work: Callable[[], Any]) -> None:
        # Ctrl+C need not wait for it, since every command can be killed and run again.
        Thread(target=self._run, args=[work], daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        progress.display.set(self._show)
        try:
            with _listening(self.warnings):
                self.result = work()
        except Exception as error:
            self.error = explained(error)
            if self.error is None:
                self.error = "Saring has met a fault of its own. The terminal has the details."
                logging.getLogger("saring-dashboard").exception(self.action.command)
        finally:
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
            self.passed[description] = None


def in_own_process(function: Callable[..., T], *arguments: object) -> T:
    """Call `function` in another process. Its warnings are given here, even if it fails."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        outcome, warnings = process.submit(_outcome_of, function, *arguments).result()
    for warning in warnings:
        log.warning("%s", warning)
    if isinstance(outcome, SaringError | OSError):
        raise outcome
    return outcome


def _outcome_of(
    function: Callable[..., T], *arguments: object
) -> tuple[T | SaringError | OSError, list[str]]:
    with _listening(warnings := list[str]()):
        try:
            return function(*arguments), warnings
        except (SaringError, OSError) as error:
            return error, warnings


@contextmanager
def _listening(warnings: list[str]) -> Generator[None]:
    """Meanwhile, this thread's warnings are added to `warnings`."""
    thread = get_ident()

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(record.getMessage())

    log.addHandler(listener := Listener(logging.WARNING))
    try:
        yield
    finally:
        log.removeHandler(listener)
