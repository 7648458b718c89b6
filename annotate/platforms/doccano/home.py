"""The server's folder and its secrets, which stay outside every project and backup."""

import json
import secrets
from pathlib import Path

from ....core.files import aside, user_home

ADMIN = "admin"


def home() -> Path:
    return user_home() / "doccano"


def media() -> Path:
    """Where the server leaves each upload and export."""
    return home() / "media"


def accounts_file(address: str) -> Path:
    """The passwords made for one server. The empty address is the server that Saring starts."""
    name = "".join(letter if letter.isalnum() else "-" for letter in address.split("://")[-1])
    return home() / (f"accounts-{name}.json" if name else "accounts.json")


def password_of(user: str, address: str = "") -> str:
    return _secret(accounts_file(address), user, length=12)


def secret_key() -> str:
    return _secret(home() / "secret-key.json", "key", length=50)


def _secret(path: Path, name: str, length: int) -> str:
    """The secret called `name`, made and stored on first use, readable by its owner alone."""
    from filelock import FileLock

    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home() / "secrets.lock"):
        known = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        if name not in known:
            # No look-alike characters, since people type these from a message.
            known[name] = "".join(
                secrets.choice("abcdefghjkmnpqrstuvwxyzACDEFHJKLMNPRTUVWXY3479")
                for _ in range(length)
            )
            with aside(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(json.dumps(known, indent=1, ensure_ascii=False), encoding="utf-8")
        return known[name]
