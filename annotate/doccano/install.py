"""Doccano's own environment. Its libraries are too old to share one with Saring."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path

from platformdirs import user_cache_path

from ...core import ServerError
from ...core.progress import task

VERSION = "1.8.4"
# Doccano fails with newer ones.
_PINS = ["marshmallow<4", "pandas>=2.2,<3", "setuptools<81"]


def environment() -> Path:
    python = "{}.{}".format(*sys.version_info)
    return user_cache_path("saring", appauthor=False) / f"doccano-{VERSION}-python-{python}"


def interpreter() -> Path:
    return environment() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def packages() -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(environment())}))


def is_installed() -> bool:
    return (environment() / "installed").exists() and interpreter().exists()


def install(log: Path) -> None:
    from filelock import FileLock

    environment().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{environment()}.lock"):
        if is_installed():
            return
        run(
            [sys.executable, "-m", "venv", "--clear", environment()], "Making room for Doccano", log
        )
        pip = [interpreter(), "-m", "pip", "install", "--no-warn-conflicts"]
        # Its requirements go in by hand, because the pandas that it asks for ends at Python 3.11.
        run([*pip, "--no-deps", f"doccano=={VERSION}"], "Downloading Doccano", log)
        (doccano,) = distributions(name="doccano", path=[str(packages())])
        needs = [need for need in doccano.requires or [] if not need.startswith("pandas")]
        run([*pip, *needs, *_PINS], "Installing Doccano (700 MB, once)", log)
        (environment() / "installed").touch()


def run(
    command: Sequence[str | Path], doing: str, log: Path, env: Mapping[str, str] | None = None
) -> None:
    """Run one step of setting up, with its output in `log`."""
    with task(doing) as advance, log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, cwd=log.parent
        )
        while True:
            try:
                status = process.wait(timeout=1)
                break
            except subprocess.TimeoutExpired:
                advance(1)
    if status:
        raise failure(doing, log)


def failure(doing: str, log: Path) -> ServerError:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or [""]
    last = next((line for line in reversed(lines[-200:]) if "error" in line.lower()), lines[-1])
    return ServerError(
        f"{doing} failed ({last.strip()[:200]}): see the end of {log}, mend that and start again."
    )
