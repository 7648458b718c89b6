"""What stays outside every project and backup: the key to the links, and where each is served."""

import hashlib
import hmac
import json
import os
import secrets
from base64 import b32encode
from pathlib import Path

from ....core import Project
from ....core.files import aside, user_home, write_json
from ...store import Link

DEFAULT_PORT = 8780


def link_key() -> bytes:
    """Made on first use, and readable by its owner alone."""
    from filelock import FileLock

    path = _home() / "links.key"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.stat().st_size:
            with aside(path) as draft:
                draft.touch(mode=0o600)
                draft.write_bytes(secrets.token_bytes(32))
        return path.read_bytes()


def token_of(link: Link, key: bytes) -> str:
    """Its number and 160 secret bits, in no character that a chat app would take for markup."""
    secret = hmac.digest(key, link.salt.encode(), "sha256")[:20]
    return f"{link.id}-{b32encode(secret).decode().lower()}"


def note_serving(project: Project, url: str) -> None:
    import psutil

    started = psutil.Process().create_time()
    write_json(_record(project), {"url": url, "pid": os.getpid(), "started": started})


def last_url(project: Project) -> str | None:
    """Where `serve` is running, or last ran."""
    return _noted(project).get("url")


def is_served(project: Project) -> bool:
    import psutil

    if not (noted := _noted(project)):
        return False
    try:
        process = psutil.Process(noted["pid"])
        # A later process may have got the same id.
        return abs(process.create_time() - noted["started"]) < 2 and process.status() != "zombie"
    except psutil.Error:
        return False


def _noted(project: Project) -> dict:
    path = _record(project)
    return json.loads(path.read_bytes()) if path.exists() else {}


def _record(project: Project) -> Path:
    return _home() / f"{hashlib.sha256(bytes(project.root)).hexdigest()[:16]}.json"


def _home() -> Path:
    return user_home() / "web"
