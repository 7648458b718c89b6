"""Chat completions, made safe to leave running: timeouts, back-off and plain refusals."""

import json
import logging
import os
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from time import time
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError

from ....core import InputError, ServerError
from ....core.retries import TransientError, network_faults, retry
from ...stats import ModelAnswer
from .prompts import REFUSED, Message, Prompt

log = logging.getLogger("saring")

KEY = "SARING_MODEL_KEY"
MOST_AT_ONCE = 32
TIMEOUT_SECONDS = 300.0
RETRY_SECONDS = (1, 2, 4, 8, 16)
_LONGEST_PAUSE = 120
_MOST_BYTES = 1_000_000
_ROUTE = "/chat/completions"
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged", re.IGNORECASE)
_CURES = {
    401: f"set {KEY} to its API key",
    402: "add credit to the account",
    403: f"check that the key in {KEY} may use this model",
    404: "check --model, and --url, which usually ends in /v1",
    405: "check --url, which usually ends in /v1",
}


class Unanswered(ServerError):
    """The failure of one request. Others may still be answered."""


def base_url(url: str) -> str:
    """The address as it is recorded and shown, so it must hold no secret."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        plain = not (parts.query or parts.fragment or "@" in parts.netloc or parts.port == 0)
        if parts.scheme in ("http", "https") and parts.hostname and plain:
            path = parts.path.rstrip("/")
            path = path.removesuffix(_ROUTE) if path else "/v1"
            return f"{parts.scheme}://{parts.netloc}{path}"
    raise InputError(
        "--url must be an address such as http://127.0.0.1:11434/v1, with no login or '?' in it: "
        f"an API key goes in {KEY}."
    )


class Endpoint:
    """An OpenAI-compatible server, which threads may share.

    Once `stopped` is set, it sends nothing a second time.
    """

    def __init__(self, url: str, model: str, parameters: Mapping[str, Any]) -> None:
        self.url, self.stopped = url, Event()
        self._body = {**parameters, "model": model, "stream": False}
        self._takes_schema, self._reached = True, False
        self._key = os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY} holds spaces or other signs that no API key has: set it anew.")
        self._session = requests.Session()
        self._session.mount(url, HTTPAdapter(pool_maxsize=MOST_AT_ONCE))
        self._session.auth = self._sign
        local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        # Posts for a model on this computer must not leave it through a proxy.
        self._session.trust_env = not local
        if self._key and not local and url.startswith("http:"):
            log.warning("%s is not https, so the key and the posts travel unencrypted.", url)

    def close(self) -> None:
        self._session.close()

    def ask(self, prompt: Prompt, messages: Sequence[Message]) -> ModelAnswer:
        """Raises `Unanswered`, or a `ServerError` that every further request would meet too."""

        def request() -> ModelAnswer:
            return self._request(prompt, messages, with_schema=self._takes_schema)

        try:
            return retry(request, self.url, RETRY_SECONDS, self._pause)
        except TransientError as error:
            raise Unanswered(str(error)) from None

    def _pause(self, seconds: float) -> None:
        # Jitter keeps the threads from all coming back at once.
        if self.stopped.wait(seconds * random.uniform(1, 1.25)):
            raise Unanswered("the run was stopped")

    def _request(
        self, prompt: Prompt, messages: Sequence[Message], *, with_schema: bool
    ) -> ModelAnswer:
        schema = {"response_format": prompt.response_format} if with_schema else {}
        with network_faults():
            response, text = self._post(self._body | schema | {"messages": messages})
        status = response.status_code
        with suppress(ValueError, RecursionError):
            if status == 200 and (answer := self._answer_in(prompt, json.loads(text))):
                return answer
        if _FILTERED.search(text) and status in (200, 400, 403, 422, 451):
            return ModelAnswer(failure=REFUSED)
        why = f"status {status}"
        if text and status != 401:  # What answers 401 may quote a part of the key.
            why += f": {self._excerpt(text)}"
        if 300 <= status < 400:
            raise ServerError(f"{self.url} redirects elsewhere: give that address as --url.")
        if cure := _CURES.get(402 if "insufficient_quota" in text else status):
            raise ServerError(f"{self.url} refused the request ({why}): {cure}.")
        if with_schema and (status in (400, 422) or (status >= 500 and "response_format" in text)):
            answer = self._request(prompt, messages, with_schema=False)
            self._takes_schema = False
            return answer
        if status in (200, 408, 409, 429) or status >= 500:
            if (pause := _seconds(response.headers.get("Retry-After", ""))) > _LONGEST_PAUSE:
                raise ServerError(
                    f"{self.url} asks for a pause of {pause / 60:,.0f} minutes: run this again "
                    "after that."
                )
            raise TransientError(why, pause)
        raise Unanswered(why)

    def _post(self, body: Mapping[str, Any]) -> tuple[requests.Response, str]:
        try:
            # A redirect would take the posts to a place that the user was not told of.
            with self._session.post(
                self.url + _ROUTE,
                json=body,
                timeout=(10, TIMEOUT_SECONDS),
                allow_redirects=False,
                stream=True,
            ) as response:
                content, self._reached = b"", True
                for chunk in response.iter_content(65_536):
                    if len(content := content + chunk) > _MOST_BYTES:
                        raise Unanswered("its answer was over a megabyte")
                return response, content.decode(errors="replace")
        except requests.exceptions.SSLError:
            raise ServerError(
                f"{self.url} has no certificate to trust: check --url, and whether it is http."
            ) from None
        except requests.ConnectionError as error:
            refused = isinstance(error.__context__, MaxRetryError)
            if self._reached or not refused or isinstance(error, requests.Timeout):
                raise
            raise ServerError(
                f"Nothing answers at {self.url}: start the server, or check --url."
            ) from None

    def _answer_in(self, prompt: Prompt, body: object) -> ModelAnswer | None:
        match body:
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                answer = ModelAnswer(failure=REFUSED)
            case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
                answer = ModelAnswer(failure=REFUSED)
            # "hate" may be the start of "hateful".
            case {"choices": [{"finish_reason": "length", "message": {**message}}, *_]}:
                text = _text(message.get("content")).rstrip()
                answer = prompt.read(text) if text.endswith("}") else ModelAnswer(failure="cut off")
            case {"choices": [{"message": {**message}}, *_]}:
                answer = prompt.read(_text(message.get("content")))
            case _:
                return None
        served = body.get("model") if isinstance(body, dict) else None
        return answer._replace(served=self._excerpt(served) if isinstance(served, str) else None)

    def _excerpt(self, text: str) -> str:
        return " ".join((text.replace(self._key, "…") if self._key else text).split())[:200]

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As the session's `auth`, this keeps a login in .netrc from taking the key's place."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _text(content: object) -> str:
    """Some servers give a list of parts."""
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _seconds(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time()
    return 0
