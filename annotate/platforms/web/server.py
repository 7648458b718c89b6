"""The routes of the web page, and `serve`.

The server holds nothing of the project between requests, so other commands can run beside it.
"""

import logging
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from ....core import Project, ProjectError, SaringError, open_project
from ....core.project import SETTINGS
from ....core.reports import render
from ....core.serving import FILE_TYPES, LOOPBACK, serve_app
from ....core.store import Database
from ...consent import read_consent, record_text
from ...store import Link, Round, consent_texts
from . import api
from .authentication import Authenticator, TooManyTries, WrongLink
from .home import DEFAULT_PORT, note_serving

if TYPE_CHECKING:
    from flask import Flask, Response

log = logging.getLogger("saring")

MAX_BYTES = 256 * 1024
MOST_ANSWERS = 100
_HERE = Path(__file__).parent
STATIC = _HERE / "static"
_WAIT_SECONDS = 10


def serve(
    project: Project,
    *,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    ready: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve the web page of every round until Ctrl+C. `ready` gets its address once it is open."""

    def opened(url: str) -> None:
        note_serving(project, url)
        ready(url)

    serve_app(create_app(project), host, port, max_bytes=MAX_BYTES, ready=opened)


def figures_html(project: Project, round_: Round) -> str:
    """The body of a round's progress page."""
    return render(_HERE / "templates" / "figures.html.jinja", **vars(api.monitor(project, round_)))


class _Visits:
    """Each request's project, with saring.toml as it then is, and its transaction."""

    def __init__(self, project: Project) -> None:
        self._root, self._authenticator, self._lock = project.root, Authenticator(), Lock()
        self._opened = b"", project

    @contextmanager
    def of(
        self, token: str, address: str, *, lead: bool = False, write: bool = False
    ) -> Generator[tuple[Project, Database, Link, Round]]:
        # SQLite makes those who wait for it sleep and try again, which is slow and unfair.
        if not self._lock.acquire(timeout=_WAIT_SECONDS):
            raise ProjectError("Another command is using the project.")
        try:
            settings = (self._root / SETTINGS).read_bytes()
            if settings != self._opened[0]:
                self._opened = settings, open_project(self._root)
            project = self._opened[1]
            with project.write() if write else project.read() as db:
                link, round_ = self._authenticator.admit(db, token, address)
                is_leads_link = not link.annotator
                if is_leads_link != lead:
                    raise WrongLink
                yield project, db, link, round_
        finally:
            self._lock.release()


def create_app(project: Project) -> "Flask":
    from flask import Flask, Response, abort, request

    app, visits, logged = Flask(__name__, static_folder=None), _Visits(project), set[str]()
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    files = {
        path.name: (path.read_bytes(), FILE_TYPES[path.suffix])
        for path in STATIC.iterdir()
        if path.suffix in FILE_TYPES
    }
    for route, name in {"": "label", "progress": "progress"}.items():
        page = render(_HERE / "templates" / f"{name}.html.jinja", longest_note=api.LONGEST_NOTE)
        files[route] = page.encode(), "text/html"

    def caller() -> tuple[str, str]:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return token, request.remote_addr or ""

    @app.get("/")
    @app.get("/<name>")
    def file(name: str = "") -> "Response":
        content, kind = files.get(name) or abort(404)
        return Response(content, mimetype=kind)

    @app.get("/work")
    def work() -> dict:
        with visits.of(*caller()) as (current, db, link, round_):
            form = read_consent(current)
            if not form.text or form.digest in consent_texts(db):
                return api.page_state(current, db, link, round_, form)
        # A text is kept before it is shown, since consent to it may arrive after it has changed.
        with visits.of(*caller(), write=True) as (current, db, link, round_):
            record_text(db, form)
            return api.page_state(current, db, link, round_, form)

    @app.post("/answers")
    def answers() -> dict:
        submissions = request.get_json()
        if not isinstance(submissions, list) or len(submissions) > MOST_ANSWERS:
            abort(400)
        # The block ends in a commit, so whatever is acknowledged is on the disk.
        with visits.of(*caller(), write=True) as visit:
            return {"receipts": api.save(*visit, submissions)}

    @app.get("/figures")
    def figures() -> dict:
        with visits.of(*caller(), lead=True) as (current, _, _, round_):
            pass
        return {"html": figures_html(current, round_)}

    @app.errorhandler(SaringError)
    @app.errorhandler(OSError)
    def unavailable(error: Exception) -> tuple[str, int]:
        if str(error) not in logged:
            logged.add(str(error))
            log.warning("%s Meanwhile, phones keep their answers and try again.", error)
        return "", 503

    app.register_error_handler(WrongLink, lambda _: ("", 403))
    app.register_error_handler(TooManyTries, lambda _: ("", 429, {"Retry-After": "60"}))
    app.register_error_handler(RecursionError, lambda _: ("", 400))
    return app
