"""A detector behind an HTTP API. Nothing that a request holds is logged."""

import hmac
import json
import logging
import os
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from threading import Condition, Lock
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...core import InputError, Project
from ...core.reports import render
from ...core.serving import LOOPBACK, check_port, serve_app
from ...core.tables.limits import MAX_POST_CHARACTERS
from ...core.tables.table import whole_characters
from ..model.model import Model, load_model
from ..model.record import ModelInfo
from .predictions import CHUNK, at_precision, check_precision

if TYPE_CHECKING:
    from flask import Flask, Response

log = logging.getLogger("saring")

MAX_TEXTS = 1000
MAX_BYTES = 2_000_000
# One less than the server's threads, so that one is left to refuse, and to answer /health.
MAX_QUEUED = 7
BURST_SECONDS = 2
TOKEN = "SARING_TOKEN"
DEFAULT_PORT = 8790
_HERE = Path(__file__).parent
_STATIC = {"page.js": "text/javascript", "page.css": "text/css"}
_SHAPE = 'send JSON such as {"texts": ["a post", "another"]}.'
_TOO_LARGE = (
    f"A request may have {MAX_BYTES:,} bytes and {MAX_TEXTS:,} texts, each of "
    f"{MAX_POST_CHARACTERS:,} characters: send fewer or shorter texts at a time."
)


class Texts(Struct, forbid_unknown_fields=True):
    """A request's raw posts. The service masks and cleans them as the model needs."""

    texts: Annotated[
        list[Annotated[str, Meta(max_length=MAX_POST_CHARACTERS)]], Meta(max_length=MAX_TEXTS)
    ]


class PredictedLabel(Struct):
    """The prediction for one text. A multi's `label` is its options joined by ";", or "none"."""

    label: str
    probabilities: dict[str, float]


class Predictions(Struct):
    """A prediction for each text, in order."""

    predictions: list[PredictedLabel]


class Description(Struct):
    """The model that is being served.

    With a threshold, `flags` is a label and the probability from which a post gets it. `rule`
    says in words how any thresholds decide, and `test_macro_f1` is the score by that rule. One
    that was `imported_from` elsewhere has none.
    """

    name: str
    recipe: str
    labels: tuple[str, ...]
    several: bool
    purpose: str | None
    flags: tuple[str, float] | None
    rule: str | None
    trained_on: str
    created: str
    test_macro_f1: float | None
    leakage: str | None
    imported_from: str | None

    @classmethod
    def of(cls, info: ModelInfo) -> "Description":
        return cls(
            info.name,
            info.recipe,
            info.labels,
            info.problem.several,
            info.purpose,
            info.flags,
            info.rule,
            str(info.release),
            info.created,
            info.test.macro_f1 if info.test else None,
            info.leakage,
            str(info.imported) if info.imported else None,
        )


class Health(Struct):
    """The answer of a service that is up."""

    status: str = "ok"


class ErrorBody(Struct):
    """A refusal, with its cause and its cure."""

    error: str


def openapi(name: str, *, guarded: bool) -> dict[str, Any]:
    kinds = Texts, Predictions, Description, Health, ErrorBody
    references, schemas = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"content": {"application/json": {"schema": reference}}}
        for kind, reference in zip(kinds, references, strict=True)
    }

    def operation(summary: str, answer: type, refusals: dict[str, str]) -> dict[str, Any]:
        responses = {
            code: {"description": why, **content[ErrorBody]} for code, why in refusals.items()
        }
        return {
            "summary": summary,
            "security": [{"token": []}] if "401" in refusals else [],
            "responses": {"200": {"description": "OK", **content[answer]}, **responses},
        }

    token = {"401": "The token is missing or wrong."} if guarded else {}
    refusals = token | {
        "400": "The body is not JSON of this shape.",
        "413": f"The body has over {MAX_BYTES:,} bytes, or too many or too long texts.",
        "503": "The service is overloaded. Try again after Retry-After seconds.",
    }
    body = {"requestBody": {"required": True, **content[Texts]}}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Saring: {name}", "version": version("saring")},
        "servers": [{"url": "."}],
        "paths": {
            "/predict": {"post": operation("Label posts", Predictions, refusals) | body},
            "/model": {"get": operation("Describe the model", Description, token)},
            "/health": {"get": operation("Say that the service is up", Health, {})},
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


class Overloaded(Exception):
    """The queue is full."""


class RequestQueue:
    """A queue for the model, which sheds load: while it will not clear, it refuses requests.

    The model labels one request at a time, which bounds its memory. Tokenizers need that too.
    """

    def __init__(self) -> None:
        self._model, self._queue = Lock(), Condition()
        self._queued, self._busy_since = 0, 0.0

    @contextmanager
    def slot(self) -> Generator[None]:
        with self._queue:
            if not self._queued:
                self._busy_since = time.monotonic()
            # A short burst waits for room. Once it has lasted, there is no more waiting.
            patience = self._busy_since + BURST_SECONDS - time.monotonic()
            if not self._queue.wait_for(lambda: self._queued < MAX_QUEUED, max(patience, 0)):
                raise Overloaded
            self._queued += 1
        try:
            with self._model:
                yield
        finally:
            with self._queue:
                self._queued -= 1
                self._queue.notify()


def serve(
    project: Project | None,
    model: str | Path,
    *,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    precision: float | None = None,
    ready: Callable[[str], object] = lambda url: None,
) -> None:
    """Answer `POST /predict` as `predict` would, until Ctrl+C. `ready` gets the address.

    If the environment has SARING_TOKEN, callers must send it as a bearer token.
    """
    token = os.environ.get(TOKEN)
    if token is not None and not (token.strip() and token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} is empty or not plain ASCII: set it to a password, or unset it.")
    if not token and host not in (LOOPBACK, "localhost", "::1"):
        log.warning("Whoever can reach this computer can use the model: set %s.", TOKEN)
    check_precision(precision)
    check_port(host, port)
    loaded = load_model(project, model)
    if purpose := loaded.info.purpose:
        log.warning("%s", purpose)
    app = create_app(loaded, token and token.strip(), precision)
    # The server cuts off a much larger body unread, and its client may never see why.
    serve_app(app, host, port, max_bytes=8 * MAX_BYTES, ready=ready)


def create_app(model: Model, token: str | None = None, precision: float | None = None) -> "Flask":
    from flask import Flask, Response, abort, request
    from werkzeug.exceptions import HTTPException

    if precision is not None:
        model, _ = at_precision(model, precision)
    # Whatever the model loads on first use fails now, and not in somebody's request.
    _predicted(model, ["selamat pagi"])
    app, queue = Flask(__name__, static_folder=None), RequestQueue()
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    description = Description.of(model.info)

    def answer(body: object, status: int = 200) -> "Response":
        return Response(msgspec.json.encode(body), status, mimetype="application/json")

    def authenticate() -> None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        right = hmac.compare_digest(given.strip().encode(), (token or "").encode())
        if token and not (right and scheme.lower() == "bearer"):
            abort(401, f"Send the service's {TOKEN} in the header `Authorization: Bearer TOKEN`.")

    @app.post("/predict")
    def predict() -> "Response":
        authenticate()
        texts = _texts_in(request.get_data(cache=False))
        with queue.slot():
            predictions = _predicted(model, texts)
        return answer(predictions)

    @app.get("/model")
    def describe() -> "Response":
        authenticate()
        return answer(description)

    @app.get("/health")
    def health() -> "Response":
        return answer(Health())

    @app.get("/openapi.json")
    def specification() -> "Response":
        return answer(openapi(model.info.name, guarded=bool(token)))

    @app.get("/")
    def page() -> str:
        return render(_HERE / "page.html.jinja", model=model.info, guarded=bool(token))

    @app.get(f"/<any({', '.join(map(repr, _STATIC))}):name>")
    def static(name: str) -> "Response":
        return Response((_HERE / "static" / name).read_bytes(), mimetype=_STATIC[name])

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> "Response":
        routes = "The routes are POST /predict, and GET /model, /health and /openapi.json."
        status = error.code or 500
        reason = {404: routes, 405: routes, 413: _TOO_LARGE}.get(status, error.description)
        response = answer(ErrorBody(reason or error.name), status)
        response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    @app.errorhandler(Overloaded)
    def overloaded(_error: Overloaded) -> tuple["Response", dict[str, str]]:
        reason = "The service is overloaded: try again shortly, with fewer requests at a time."
        return answer(ErrorBody(reason), 503), {"Retry-After": "1"}

    @app.errorhandler(Exception)
    def failed(error: Exception) -> "Response":
        # Not its message, which may quote a post.
        where = "".join(traceback.format_tb(error.__traceback__))
        log.warning("A request failed with %s.\n%s", type(error).__name__, where)
        return answer(ErrorBody("The service failed on this request: see its log."), 500)

    return app


def _texts_in(body: bytes) -> list[str]:
    from flask import abort

    try:
        # Unlike msgspec, json reads the half of an emoji that is left where a post was cut short.
        texts = msgspec.convert(json.loads(body), Texts).texts
    except msgspec.ValidationError as error:
        if "of length <=" in str(error):
            abort(413)
        abort(400, f"{error!s:.200}: {_SHAPE}")
    except (ValueError, RecursionError):
        abort(400, f"The body is not JSON in UTF-8: {_SHAPE}")
    return [*map(whole_characters, texts)]


def _predicted(model: Model, texts: list[str]) -> Predictions:
    predictions = []
    for start in range(0, len(texts), CHUNK):
        shares = model.probabilities(texts[start : start + CHUNK])
        for label, row in zip(model.labels_for(shares), shares.tolist(), strict=True):
            predictions.append(
                PredictedLabel(label, dict(zip(model.info.labels, row, strict=True)))
            )
    return Predictions(predictions)
