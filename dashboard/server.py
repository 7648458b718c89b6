"""The page's routes, and `serve`."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import (
    Flask,
    Response,
    abort,
    redirect,
    render_template,
    request,
    send_file,
    send_from_directory,
)
from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.security import safe_join

from .. import annotate
from ..core import InputError, Project, SaringError, reports
from ..core.errors import explained
from ..core.project import PathLike
from ..core.serving import FILE_TYPES, LOOPBACK, serve_app
from . import markup
from .actions import ACTIONS, action_for
from .forms import Typed, file_name
from .jobs import PageJob
from .screens import MOST_SELECTED, SCREENS
from .site import Dashboard
from .trust import HEADERS, Secrets

MAX_BYTES = 500_000_000
_HERE = Path(__file__).parent
_QUICK_SECONDS = 1  # A job that ends within this time needs no screen of its own.
_OFFERED = re.compile(r"(rounds|releases|models)/.+")
_REFUSAL = "This page opens only with the link that `saring open` has printed, on its own computer."


def serve(
    folder: PathLike | None = None,
    *,
    port: int = 0,
    ready: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve the page until Ctrl+C. `ready` gets its secret link once it is open.

    Where `folder` is no project, the page offers to make one.
    """
    keys = Secrets()
    with Dashboard(Path(folder) if folder else None) as site:
        last = site.root and annotate.last_url(site.project())
        if port in (annotate.DEFAULT_PORT, urlsplit(last).port if last else None):
            raise InputError(
                f"Port {port} is the annotators', and a tunnel may lead to it: give another --port."
            )

        def opened(url: str) -> None:
            site.port = urlsplit(url).port or 0
            ready(url + keys.link)

        app = create_app(site, keys)
        serve_app(app, LOOPBACK, port, max_bytes=MAX_BYTES, ready=opened, headers=HEADERS)


def create_app(site: Dashboard, keys: Secrets) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_BYTES,
        MAX_FORM_MEMORY_SIZE=5_000_000,
        MAX_FORM_PARTS=2 * MOST_SELECTED,
    )
    _set_up_templates(app, site)
    assets = {path.name: path for path in (_HERE / "static").iterdir()}
    assets |= {name: annotate.STATIC / name for name in ("style.css", "icon.svg")}

    @app.before_request
    def admit() -> Response | None:
        return None if keys.admit(request) else Response(_REFUSAL, 403, mimetype="text/plain")

    app.after_request(partial(keys.remember, request))

    @app.get("/")
    @app.get("/<name>")
    def screen(name: str = "home") -> Response | str:
        if asset := assets.get(name):
            return Response(asset.read_bytes(), mimetype=FILE_TYPES[asset.suffix])
        if not site.root:
            return _show(site, "welcome")
        if name not in SCREENS:
            abort(404)
        project = site.project()
        return _show(site, name, project, **SCREENS[name](project, request.args))

    @app.post("/do")
    def do() -> Any:
        job = _job_of_form(site)
        site.submit(job, lambda: _receive_files(site, job))
        return redirect(f"job?id={job.id}", 303)

    @app.get("/job")
    def job() -> Any:
        """It reads no database, which the job may be holding."""
        if not (job := site.jobs.get(request.args["id"])):
            return redirect("./", 303)
        if not job.finished.wait(_QUICK_SECONDS):
            return _show(site, "job", running=job)
        then = job.action.then(job.result) if job.action.then and not job.error else job.back
        return redirect(f"{then}{'&' if '?' in then else '?'}job={job.id}", 303)

    @app.post("/command")
    def command() -> Response:
        action = ACTIONS.get(request.form["_action"]) or abort(404)
        line = action.command_line(action.read(request.form.getlist))
        return Response(line, mimetype="text/plain")

    @app.post("/preview")
    def preview() -> dict[str, str]:
        return annotate.as_html(request.form["text"].replace("\r\n", "\n"))

    @app.get("/file")
    def file() -> Response:
        path = request.args["path"]
        if not (site.root and _OFFERED.fullmatch(path)):
            abort(404)
        folder, _, rest = path.partition("/")
        found = safe_join(str(site.root / folder), rest) or abort(404)
        return send_from_directory(Path(found).parent, Path(found).name, as_attachment=True)

    @app.get("/download")
    def download() -> Response:
        job = site.jobs.get(request.args["job"])
        return send_file((job and job.download) or abort(404), as_attachment=True)

    @app.errorhandler(SaringError)
    @app.errorhandler(OSError)
    def mistake(error: Exception) -> tuple[str, int]:
        return _show(site, "problem", problem=explained(error) or str(error)), 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[str, int]:
        problems = {
            404: "That is not here. It may have been erased, or the page started anew.",
            413: f"That is over {MAX_BYTES // 10**6} MB: use `saring collect import` for it.",
        }
        problem = problems.get(error.code or 500, error.description)
        return _show(site, "problem", problem=problem), error.code or 500

    return app


def _set_up_templates(app: Flask, site: Dashboard) -> None:
    app.jinja_options = {
        "loader": ChoiceLoader(
            [FileSystemLoader(_HERE / "templates"), FileSystemLoader(Path(reports.__file__).parent)]
        ),
        "autoescape": True,
        "extensions": ["jinja2.ext.do"],
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(
        marked=markup.marked,
        with_code=markup.with_code,
        with_cures=markup.with_cures,
        qr_code=markup.qr_code,
        card_html=markup.card_html,
    )
    app.jinja_env.globals.update(
        site=site,
        actions=ACTIONS,
        action_for=action_for,
        address=_address,
        new_token=secrets.token_hex,
        preview=annotate.as_html,
        zip=zip,
        max_bytes=MAX_BYTES,
        most_selected=MOST_SELECTED,
    )


def _show(site: Dashboard, screen: str, project: Project | None = None, **shown: Any) -> str:
    """A screen, with the outcome of the job that led to it, and word of any other."""
    job = site.jobs.get(request.args.get("job", ""))
    if job := job if job and job.finished.is_set() else None:
        job.seen = True
    unseen = [other for other in [*site.jobs.values()] if not other.seen]
    return render_template(
        f"{screen}.html.jinja", screen=screen, project=project, job=job, unseen=unseen, **shown
    )


def _address(**changes: object) -> str:
    """This screen's address, with some of its query changed."""
    query = parse_qsl(request.query_string.decode(errors="replace"), keep_blank_values=True)
    kept = [pair for pair in query if pair[0] not in ("job", "secret", *changes)]
    return f"./{request.path[1:]}?{urlencode([*kept, *changes.items()])}".rstrip("?")


def _job_of_form(site: Dashboard) -> PageJob:
    form, name = request.form, request.form["_action"]
    action = ACTIONS.get(name) or abort(404)
    if not (site.root or action.of_site):
        abort(404)
    typed: Typed = action.read(form.getlist)
    for field in (field for field in action.fields if field.is_upload):
        names = [
            file_name(file.filename) for file in request.files.getlist(field.name) if file.filename
        ]
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("Two of the files have the same name: drop them in one by one.")
        if names:
            typed[field.name] = names
    # A form that is sent twice names the same job, which runs once.
    key = hashlib.sha256(repr((form["_token"], name, typed)).encode()).hexdigest()[:20]
    back = form["_back"] if re.fullmatch(r"\./\w*(\?[\w%&=+.~-]*)?", form["_back"]) else "./"
    return PageJob(key, name, action, typed, form["_form"], back, site.transfers / key)


def _receive_files(site: Dashboard, job: PageJob) -> None:
    """Save the dropped files or, where a form is sent again, take over those of its last job."""
    earlier = site.jobs.get(request.form.get("_earlier", ""))
    for field in (field for field in job.action.fields if field.is_upload):
        dropped = {
            file_name(file.filename): file
            for file in request.files.getlist(field.name)
            if file.filename
        }
        for name in map(file_name, job.typed.get(field.name, ())):
            job.folder.mkdir(parents=True, exist_ok=True)
            if name in dropped:
                dropped[name].save(job.folder / name)
            elif earlier and (earlier.folder / name).is_file():
                shutil.move(earlier.folder / name, job.folder / name)
            else:
                raise InputError(f"{name} is no longer here: go back, and drop it in again.")
