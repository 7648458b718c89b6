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
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError

from ....core import InputError, ServerError
from ....core.retries import TransientError, network_faults, retry
from ...stats import ModelAnswer
from .prompts import CUT_OFF, REFUSED, Message, Prompt

log = logging.getLogger("saring")

KEY = "SARING_MODEL_KEY"
MOST_AT_ONCE = 32
# Two names for the most tokens that a reply may have.
LIMITS = ("max_tokens", "max_completion_tokens")
TIMEOUT_SECONDS = 300.0
RETRY_SECONDS = (1, 2, 4, 8, 16)
_LONGEST_PAUSE = 120
_MOST_BYTES = 1_000_000
_ROUTE = "/chat/completions"
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged", re.IGNORECASE)
_AZURE_QUERY = re.compile(r"api-version=(\d{4}-\d\d-\d\d(-preview)?|preview|latest|v1)")
_NO_TEMPERATURE = re.compile(
    r'"param":\s*"temperature"|unsupported \w+\W+temperature'
    r"|temperature\W+(does not support|is not supported|is deprecated)",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
_WORD = re.compile(r"\S*\w\S*")
_CURES = {
    401: f"set {KEY} to its API key",
    402: "add credit to the account",
    403: f"check that the key in {KEY} may use this model",
    404: "check --model, and --url, which usually ends in /v1",
    405: "check --url, which usually ends in /v1",
}


class RequestFailed(ServerError):
    """The failure of one request. Others may still be answered."""


class _Reply(NamedTuple):
    """A server's answer, and how many tokens of the prompt it read, or 0 if it does not say."""

    answer: ModelAnswer
    tokens_read: int = 0


def base_url(url: str) -> str:
    """The address as it is recorded and shown, so it must hold no secret."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        query = "" if _AZURE_QUERY.fullmatch(parts.query) else parts.query
        plain = not (query or parts.fragment or "@" in parts.netloc or parts.port == 0)
        if parts.scheme in ("http", "https") and parts.hostname and plain:
            usual = "/openai/v1" if _is_azure(url) else "/v1"
            path = (parts.path.rstrip("/") or usual).removesuffix(_ROUTE)
            return parts._replace(path=path).geturl()
    raise InputError(
        "--url must be an address such as http://127.0.0.1:11434/v1, with no login in it, and "
        f"nothing after a '?' but Azure's api-version: an API key goes in {KEY}."
    )


class Endpoint:
    """An OpenAI-compatible server, which threads may share.

    `parameters` are those that it accepts. A temperature that it refuses is left out, unless it
    has voted or is to `keep_temperature`. `longest` is the longest request with examples that it
    will get. Once `stopped` is set, it sends nothing a second time.
    """

    def __init__(
        self, url: str, model: str, parameters: Mapping[str, Any], *, keep_temperature: bool
    ) -> None:
        self.url, self.parameters, self.stopped = url, dict(parameters), Event()
        self.longest: tuple[Prompt, list[Message]] | None = None
        self._model, self._keep_temperature = model, keep_temperature
        self._takes_schema, self._reached, self._most_read = True, False, 0
        self._key = os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY} holds spaces or other signs that no API key has: set it anew.")
        self._session = requests.Session()
        self._session.mount(url.partition("?")[0], HTTPAdapter(pool_maxsize=MOST_AT_ONCE))
        self._session.auth = self._sign
        local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        # Posts for a model on this computer must not leave it through a proxy.
        self._session.trust_env = not local
        if self._key and not local and url.startswith("http:"):
            log.warning("%s is not https, so the key and the posts travel unencrypted.", url)

    def close(self) -> None:
        self._session.close()

    def ask(self, prompt: Prompt, messages: Sequence[Message]) -> ModelAnswer:
        """Raises `RequestFailed`, or a `ServerError` that every further request would meet too."""
        answer, tokens_read = self._reply(prompt, messages)
        if tokens_read:
            self._check_all_is_read(messages, tokens_read)
        if answer.label:
            self._keep_temperature = True
        return answer

    def _check_all_is_read(self, messages: Sequence[Message], tokens_read: int) -> None:
        """Ollama drops what does not fit its context, oldest message first, without an error."""
        # The most so far, because some servers leave out of the count what they had cached.
        self._most_read = max(self._most_read, tokens_read)
        words = sum(len(_WORD.findall(message["content"])) for message in messages)
        if self._most_read < words or self._drops_examples():
            raise ServerError(
                f"{self.url} read only {self._most_read:,} tokens of a longer prompt, so that "
                "answer is no vote: give the model a longer context (for Ollama, start it with "
                "OLLAMA_CONTEXT_LENGTH=16384) and run this again, or use a new --name with fewer "
                "--examples."
            )

    def _drops_examples(self) -> bool:
        """If the first example is read at all, doubling it changes the count of tokens."""
        longest, self.longest = self.longest, None
        if not longest:
            return False
        prompt, (system, first, *rest) = longest
        doubled = first | {"content": f"{first['content']} {first['content']}"}
        try:
            counts = [
                self._reply(prompt, [system, example, *rest]).tokens_read
                for example in (first, doubled)
            ]
        except RequestFailed:
            return False
        return counts[0] == counts[1] > 0

    def _reply(self, prompt: Prompt, messages: Sequence[Message]) -> _Reply:
        def request() -> _Reply:
            return self._request(prompt, messages, with_schema=self._takes_schema)

        try:
            return retry(request, self.url, RETRY_SECONDS, self._pause)
        except TransientError as error:
            raise RequestFailed(str(error)) from None

    def _pause(self, seconds: float) -> None:
        # Jitter keeps the threads from all coming back at once.
        if self.stopped.wait(seconds * random.uniform(1, 1.25)):
            raise RequestFailed("the run was stopped")

    def _request(self, prompt: Prompt, messages: Sequence[Message], *, with_schema: bool) -> _Reply:
        parameters = self.parameters
        request = parameters | {"model": self._model, "stream": False, "messages": messages}
        if with_schema:
            request["response_format"] = prompt.response_format
        with network_faults():
            response, text = self._post(request)
        status, body = response.status_code, None
        with suppress(ValueError, RecursionError):
            body = json.loads(text)
        if status == 200 and (answer := self._answer_in(prompt, body)):
            return _Reply(answer, _tokens_read(body))
        status = _status_in(body) if status == 200 else status
        if _FILTERED.search(text) and status in (200, 400, 403, 422, 451):
            return _Reply(ModelAnswer(failure=REFUSED))
        if status in (400, 422) and (accepted := self._accepted(parameters, text)) != parameters:
            self.parameters = accepted
            return self._request(prompt, messages, with_schema=with_schema)
        why = f"status {status}"
        if text and status != 401:  # What answers 401 may quote a part of the key.
            why += f": {self._excerpt(text)}"
        if 300 <= status < 400:
            raise ServerError(f"{self.url} redirects elsewhere: give that address as --url.")
        if cure := _CURES.get(402 if "insufficient_quota" in text else status):
            raise ServerError(f"{self.url} refused the request ({why}): {cure}.")
        if with_schema and (status in (400, 422) or (status >= 500 and "response_format" in text)):
            reply = self._request(prompt, messages, with_schema=False)
            self._takes_schema = False
            return reply
        if status == 429 and "PerDay" in text:
            raise ServerError(f"The day's quota at {self.url} is spent: run this again tomorrow.")
        if status in (200, 408, 409, 429) or status >= 500:
            delay = _RETRY_DELAY.search(text)  # Gemini's, which sends no Retry-After
            pause = _seconds(delay[1] if delay else response.headers.get("Retry-After", ""))
            if pause > _LONGEST_PAUSE:
                raise ServerError(
                    f"{self.url} asks for a pause of {pause / 60:,.0f} minutes: run this again "
                    "after that."
                )
            raise TransientError(why, pause)
        raise RequestFailed(why)

    def _accepted(self, parameters: dict[str, Any], complaint: str) -> dict[str, Any]:
        """`parameters` as a reasoning model that sent this complaint would take them."""
        accepted, (old, new) = dict(parameters), LIMITS
        if old in accepted and new in complaint:
            accepted[new] = accepted.pop(old)
        if not self._keep_temperature and _NO_TEMPERATURE.search(complaint):
            accepted.pop("temperature", None)
        return accepted

    def _post(self, body: Mapping[str, Any]) -> tuple[requests.Response, str]:
        address, mark, query = self.url.partition("?")
        try:
            # A redirect would take the posts to a place that the user was not told of.
            with self._session.post(
                address + _ROUTE + mark + query,
                json=body,
                timeout=(10, TIMEOUT_SECONDS),
                allow_redirects=False,
                stream=True,
            ) as response:
                content, self._reached = b"", True
                for chunk in response.iter_content(65_536):
                    if len(content := content + chunk) > _MOST_BYTES:
                        raise RequestFailed("its answer was over a megabyte")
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
            case {"choices": [{"finish_reason": "error"} | {"error": {}}, *_]}:
                return None
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                answer = ModelAnswer(failure=REFUSED)
            case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
                answer = ModelAnswer(failure=REFUSED)
            case {"choices": [{"finish_reason": "length", **choice}, *_]}:
                message = choice.get("message")
                text = _text(message.get("content")) if isinstance(message, dict) else ""
                answer = prompt.read(text)
                # Outside a whole object, "hate" may be the start of "hateful".
                if not (answer.label and "}" in text.rpartition("</think>")[2]):
                    answer = ModelAnswer(failure=CUT_OFF)
            case {"choices": [{"message": {**message}}, *_]}:
                answer = prompt.read(_text(message.get("content")))
            case _:
                return None
        served = body.get("model") if isinstance(body, dict) else None
        return answer._replace(served=self._excerpt(served) if isinstance(served, str) else None)

    def _excerpt(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
        return " ".join((text.replace(self._key, "…") if self._key else text).split())[:200]

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As the session's `auth`, this keeps a login in .netrc from taking the key's place."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
            if _is_azure(self.url):
                request.headers["api-key"] = self._key
        return request


def _is_azure(url: str) -> bool:
    parts = urlsplit(url.strip())
    host = parts.hostname or ""
    return (
        bool(parts.query)
        or parts.path.startswith("/openai/deployments/")
        or host.endswith(".azure.com")
    )


def _status_in(body: object) -> int:
    """OpenRouter reports a provider's failure inside a 200."""
    match body:
        case {"error": {"code": int(code)}} | {"choices": [{"error": {"code": int(code)}}, *_]}:
            return code if 400 <= code < 600 else 200
    return 200


def _tokens_read(body: object) -> int:
    match body:
        case {"usage": {"prompt_tokens": int(count)}}:
            return max(count, 0)
    return 0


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
