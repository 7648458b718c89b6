"""Serving a WSGI application with waitress: its address, its limits and its security headers."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

LOOPBACK = "127.0.0.1"
# Windows takes these from its registry, which often has scripts down as plain text.
FILE_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}


def serve_app(
    app: "WSGIApplication",
    host: str,
    port: int,
    *,
    max_bytes: int,
    ready: Callable[[str], object],
    headers: Mapping[str, str] = HEADERS,
) -> None:
    """Serve until Ctrl+C. `ready` gets the address once it is open; port 0 takes a free one.

    Requests are not logged. An error's log names the path, so a secret belongs in a header.
    """
    from waitress.server import create_server

    # It warns whenever a request waits for a thread, which is no fault.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listen(host, port) as listener:
        server = create_server(
            mounted(app, headers),
            sockets=[listener],
            ident=None,
            threads=8,
            max_request_body_size=max_bytes,
            max_request_header_size=32_768,
            connection_limit=400,  # Windows can watch 512 sockets.
            channel_timeout=30,
            # A proxy on this machine may say whom a request is from.
            trusted_proxy=LOOPBACK,
            trusted_proxy_headers={"x-forwarded-for"},
        )
        ready(_url(*listener.getsockname()[:2]))
        server.run()


def mounted(app: "WSGIApplication", secure: Mapping[str, str] = HEADERS) -> "WSGIApplication":
    """`app` with the `secure` headers, under whatever path a proxy puts before its own.

    So each of its routes must be one segment, and each URL in its pages a relative one.
    """

    def application(environ: "WSGIEnvironment", start: "StartResponse") -> Iterable[bytes]:
        def start_securely(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            others = [header for header in headers if header[0] not in secure]
            return start(status, [*others, *secure.items()], *error)

        prefix, _, route = environ["PATH_INFO"].rpartition("/")
        return app(environ | {"SCRIPT_NAME": prefix, "PATH_INFO": f"/{route}"}, start_securely)

    return application


def check_port(host: str, port: int) -> None:
    """Refuse now, before slow preparations, an address at which `serve_app` could not listen."""
    _listen(host, port).close()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        code = getattr(error, "errno", None) or 0
        raise InputError(
            f"Port {port} of {host} cannot be used ({os.strerror(code) if code > 0 else error}): "
            "stop what is using it, or give another --port or --host."
        ) from None


def _url(host: str, port: int) -> str:
    if ip_address(host).is_unspecified:
        host = _on_local_network()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _on_local_network() -> str:
    """The address of the adapter that has the default route, and so of no virtual one."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        # Connecting sends nothing: it only looks up the route to this reserved address.
        probe.connect(("192.0.2.1", 9))
        return probe.getsockname()[0]
    # A hotspot without mobile data may give no default route.
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    hosts = (
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    )
    return next((host for host in hosts if not host.startswith(("127.", "169.254."))), LOOPBACK)
