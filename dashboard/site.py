"""What the page holds between requests: its project's folder, its jobs, the annotators' server."""

import multiprocessing
import os
import secrets
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import psutil

from .. import annotate, collect, workflow
from ..core import InputError, Project, SaringError, ServerError, init_project, open_project
from ..core.files import remove
from ..core.project import project_root
from ..core.serving import LOOPBACK
from ..core.store import erasure_count, remembering
from .jobs import PageJob

_JOBS_KEPT = 50
_TABLE_OPTIONS = {"encoding", "delimiter"}


class Dashboard(ExitStack):
    """The state of one `saring open`. Closing it stops the annotators' server."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self.root = project_root(folder)
        # A project that is made in a folder full of other things gets a folder of its own.
        here = Path.cwd()
        self.suggested = folder or (here / "my-corpus" if any(here.iterdir()) else here)
        self.port, self.transfers = 0, self.suggested
        self.jobs: dict[str, PageJob] = {}
        self._lock, self._erasures = Lock(), 0
        self._server: BaseProcess | None = None
        self.callback(self.stop_serving)
        if self.root:
            self._adopt(open_project(self.root))

    def project(self) -> Project:
        """The project as it now is. What jobs showed may quote a post that has been erased."""
        project = open_project(self.root)
        with project.read() as db:
            erasures = erasure_count(db)
        with self._lock:
            if erasures != self._erasures:
                self._erasures = erasures
                self.jobs = {
                    key: job
                    for key, job in self.jobs.items()
                    if not job.finished.is_set() or (job.action.function is Dashboard.erase)
                }
        return project

    def submit(self, job: PageJob, receive: Callable[[], None]) -> None:
        """`receive` the job's files and start it, unless the same form has been sent before."""
        with self._lock:
            if job.id in self.jobs:
                return
            old = [known for known in self.jobs.values() if known.seen][:-_JOBS_KEPT]
            self.jobs = {key: known for key, known in self.jobs.items() if known not in old}
            self.jobs[job.id] = job
        _discard(*(known.folder for known in old))
        try:
            receive()
        except BaseException:
            self.jobs = {key: known for key, known in self.jobs.items() if known is not job}
            raise
        job.start(lambda: self._work(job))

    def _work(self, job: PageJob) -> Any:
        action = job.action
        arguments = action.arguments(job.typed, job.folder)
        if action.of_site:
            return action.function(self, **arguments)
        project, dropped = self.project(), sorted(job.folder.glob("*"))
        with project.in_use():
            try:
                result = action.function(project, **arguments)
            except InputError as error:
                if dropped and action.keeps_files:
                    named = [file for file in dropped if file.name in str(error)]
                    at_fault = max(named or dropped[:1], key=lambda file: len(file.name))
                    options = {name: arguments[name] for name in _TABLE_OPTIONS & {*arguments}}
                    job.previews = collect.preview_file(project, at_fault, **options)
                raise
            finally:
                if not action.keeps_files:
                    _discard(*dropped)
        _discard(*dropped)
        return result

    def make_project(
        self, folder: str, scheme: str | None = None, labels: Sequence[str] | None = None
    ) -> Project:
        if self.root:
            raise InputError("This page has its project: run `saring open` in another folder.")
        self._adopt(project := init_project(Path(folder).expanduser(), labels, scheme=scheme))
        return project

    def _adopt(self, project: Project) -> None:
        self.root = project.root
        self.enter_context(remembering(project.database))
        # Each page has a folder that is named for its process, so a killed one's can be told.
        for folder in project.transfers.glob("*"):
            process = folder.name.partition("-")[0]
            if not (process.isdecimal() and psutil.pid_exists(int(process))):
                _discard(folder)
        self.transfers = project.transfers / f"{os.getpid()}-{secrets.token_hex(4)}"
        self.callback(_discard, self.transfers)

    def erase(self, ids: Sequence[str] = (), authors: Sequence[str] = ()) -> workflow.Forgotten:
        project = self.project()
        return workflow.forget(project, workflow.plan_forgetting(project, ids, authors=authors))

    @property
    def is_serving(self) -> bool:
        return bool(self._server and self._server.is_alive())

    def start_serving(self, host: str = LOOPBACK, port: int = annotate.DEFAULT_PORT) -> str:
        """Serve the annotators' page from a process of its own, which knows nothing of this one."""
        if annotate.is_served(project := self.project()):
            raise InputError(
                f"The annotators' page is served already, at {annotate.last_url(project)}."
            )
        if port and port == self.port:
            raise InputError(
                f"Port {port} is this page's, which annotators must not reach: choose another."
            )
        context = multiprocessing.get_context("spawn")
        answers, child = context.Pipe(duplex=False)
        self._server = server = context.Process(
            target=_serve, args=(project.root, host, port, child), daemon=True
        )
        with answers:
            with child:
                server.start()
            try:
                answer = answers.recv()
            except EOFError:
                answer = ServerError("The annotators' page did not start: the terminal says why.")
        if isinstance(answer, SaringError):
            self.stop_serving()
            raise answer
        return answer

    def stop_serving(self) -> None:
        if server := self._server:
            server.terminate()
            server.join()


def _discard(*paths: Path) -> None:
    """Windows cannot delete a file that is open, as in a download. A later page then will."""
    for path in paths:
        with suppress(OSError):
            remove(path)


def _serve(root: Path, host: str, port: int, parent: Any) -> None:
    def end_with_parent() -> None:
        if process := multiprocessing.parent_process():
            process.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops it.
    Thread(target=end_with_parent, daemon=True).start()
    try:
        annotate.serve(open_project(root), host=host, port=port, ready=parent.send)
    except SaringError as error:
        parent.send(error)
