"""Who may use the page, which can read unmasked posts and erase them.

A browser sends a host's cookies to all of its ports, and the annotators' page is on one. So the
cookie is tied to a path that is a secret too, which no page on another port can learn or ask for.
"""

import hmac
import secrets
from typing import TYPE_CHECKING

from ..core import serving

if TYPE_CHECKING:
    from flask import Request, Response

_COOKIE = "saring"
HEADERS = serving.HEADERS | {
    "Content-Security-Policy": serving.HEADERS["Content-Security-Policy"].replace(
        "form-action 'none'", "form-action 'self'"
    ),
    # With no referrer at all, a browser would not say where a form comes from.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Secrets:
    """Those of one run: the path, the link's secret, and the cookie for which that is exchanged."""

    def __init__(self) -> None:
        self.path, self._link, self._cookie = (secrets.token_hex(size) for size in (12, 20, 20))

    @property
    def link(self) -> str:
        """What follows the server's address."""
        return f"{self.path}/?secret={self._link}"

    def admit(self, request: "Request") -> bool:
        # Another name for this machine may be a stranger's, and another address is a tunnel's.
        if request.host.partition(":")[0] not in (serving.LOOPBACK, "localhost"):
            return False
        if request.remote_addr != serving.LOOPBACK or not _same(
            request.script_root, f"/{self.path}"
        ):
            return False
        if self._is_link(request):
            return True
        ours = f"http://{request.host}"
        # Only a GET comes without an origin. To a browser, another port is the `same-site`.
        origin = request.headers.get("Origin", ours if request.method == "GET" else None)
        source = request.headers.get("Sec-Fetch-Site", "none")
        # A page on another port can set a cookie of this name beside ours.
        has_cookie = any(_same(value, self._cookie) for value in request.cookies.getlist(_COOKIE))
        return has_cookie and origin == ours and source in ("same-origin", "none")

    def remember(self, request: "Request", response: "Response") -> "Response":
        if self._is_link(request) and self.admit(request):
            path = f"/{self.path}/"
            response.set_cookie(_COOKIE, self._cookie, path=path, httponly=True, samesite="Strict")
        return response

    def _is_link(self, request: "Request") -> bool:
        is_first_screen = (request.method, request.path) == ("GET", "/")
        return is_first_screen and _same(request.args.get("secret", ""), self._link)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
