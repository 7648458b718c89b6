"""A Doccano server on this machine, with its worker. One serves all of a user's projects."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....core import InputError, Tabular
from ....core.extras import require_extra
from ....core.files import write_text
from ....core.progress import task
from . import install
from .client import answers, has_worker
from .home import ADMIN, accounts_file, home, media, password_of, secret_key

if TYPE_CHECKING:
    from psutil import Process

LOOPBACK = "127.0.0.1"
PORT = 8765
_START_SECONDS = 180
# The password travels in the environment, because anyone can read a command line.
# Left to themselves, the server and the worker both make the queue, and the slower one can crash.
_SET_UP = """
import os, sys
from backend.cli import command_db_init, django, management
django.setup()
command_db_init(None)
management.call_command(
    "create_admin", "--noinput",
    username=sys.argv[1], email="admin@localhost", password=os.environ["PASSWORD"],
)
from config.celery import app
with app.connection_for_write() as broker:
    app.amqp.queues[app.conf.task_default_queue](broker.default_channel).declare()
"""
# Doccano lets anyone use its upload routes, of which one reads earlier uploads back.
_SETTINGS = """
from config.settings.production import *
DJANGO_DRF_FILEPOND_PERMISSION_CLASSES = dict.fromkeys(
    ["POST_PROCESS", "PATCH_PATCH", "DELETE_REVERT", "GET_LOAD", "GET_RESTORE", "GET_FETCH"],
    ["rest_framework.permissions.IsAdminUser"],
)
"""


@dataclass(frozen=True)
class ServerStatus(Tabular):
    """The state of Saring's own Doccano server.

    `accounts` is the file with the passwords of the admin and the annotators.
    """

    running: bool
    worker: bool
    url: str | None
    installed: bool
    folder: Path
    accounts: Path


def server_status() -> ServerStatus:
    state = _state()
    running = _process(state, "web") is not None
    return ServerStatus(
        running,
        worker=_process(state, "worker") is not None,
        url=_url(state["host"], state["port"]) if running else None,
        installed=install.is_installed(),
        folder=home(),
        accounts=accounts_file(""),
    )


def start_server(*, host: str | None = None, port: int | None = None) -> ServerStatus:
    """Install Doccano if need be, and start whichever of the server and its worker is not running.

    It listens on 127.0.0.1 unless `host` says otherwise, and keeps the port that it last had.
    """
    from filelock import FileLock

    require_extra("doccano", "Doccano")
    if host == "":
        raise InputError(f"--host is empty: name an address, or leave it out for {LOOPBACK}.")
    if port == 0:
        raise InputError(f"Annotators need a fixed port, which 0 is not: try --port {PORT}.")
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home() / "server.lock"):
        state = _state()
        running = _process(state, "web") is not None
        if not running:
            state |= {"host": host or LOOPBACK, "port": port or state.get("port", PORT)}
            _check_free(state["host"], state["port"])
        elif host not in (None, state["host"]) or port not in (None, state["port"]):
            raise InputError(
                f"Doccano is already running at {server_status().url}: "
                "run `saring annotate server stop` before you move it."
            )
        _set_up()
        if not running:
            listen = [f"--host={state['host']}", f"--port={state['port']}", "--threads=8"]
            _spawn(state, "web", ["-m", "waitress", *listen, "config.wsgi:application"])
        if _process(state, "worker") is None:
            worker = ["worker", "--pool=solo", "--loglevel=warning"]
            _spawn(state, "worker", ["-m", "celery", "--app=config", *worker])
        _wait_until_ready(state)
    return server_status()


def stop_server() -> ServerStatus:
    """Stop the server and its worker. Everything in it is kept."""
    import psutil

    state = _state()
    processes = [process for name in ("web", "worker") if (process := _process(state, name))]
    # On Windows, an environment's python.exe is a launcher with the real one as its child.
    processes += [child for process in processes for child in process.children(recursive=True)]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        deadline = time.monotonic() + 15
        while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.1)
    return server_status()


def _set_up() -> None:
    log = home() / "setup.log"
    install.install(log)
    write_text(home() / "saring_settings.py", _SETTINGS)
    ready = home() / "set-up"
    if not ready.exists():
        command = [install.interpreter(), "-c", _SET_UP, ADMIN]
        environment = _environment() | {"PASSWORD": password_of(ADMIN)}
        install.run(command, "Making Doccano's database", log, environment)
        ready.touch()


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if "CELERY" not in name}
    return inherited | {
        "DOCCANO_HOME": str(home()),
        "DATABASE_URL": f"sqlite:///{(home() / 'db.sqlite3').as_posix()}",
        "MEDIA_ROOT": str(media()),
        "DJANGO_SETTINGS_MODULE": "saring_settings",
        "PYTHONPATH": os.pathsep.join(map(str, [install.packages() / "backend", home()])),
        "PYTHONUTF8": "1",
        "SECRET_KEY": secret_key(),
        "STANDALONE": "",  # Any other value serves every export under /media/, with no login.
        "DEBUG": "False",
    }


def _spawn(state: dict[str, Any], name: str, arguments: Sequence[str]) -> None:
    import psutil

    # Detached, so that closing the terminal does not stop the annotators' work.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with (home() / f"{name}.log").open("ab") as log:
        process = psutil.Popen(
            [install.interpreter(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home(),
            env=_environment(),
            start_new_session=True,
            creationflags=flags,
        )
    state[name] = {"pid": process.pid, "arguments": list(arguments)}
    write_text(home() / "server.json", json.dumps(state))


def _wait_until_ready(state: dict[str, Any]) -> None:
    url = _url(state["host"], state["port"])
    deadline = time.monotonic() + _START_SECONDS
    with task("Starting Doccano") as advance:
        while not (answers(url) and has_worker(url)):
            # First, because a process shows no command line in its first instant.
            time.sleep(0.5)
            dead = [name for name in ("web", "worker") if _process(state, name) is None]
            if dead or time.monotonic() > deadline:
                stop_server()
                log = home() / f"{dead[0] if dead else 'web'}.log"
                raise install.failure("Starting Doccano", log)
            advance(1)


def _state() -> dict[str, Any]:
    path = home() / "server.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _process(state: dict[str, Any], name: str) -> "Process | None":
    """Our process of that name. After a restart, its number may be another program's."""
    import psutil

    with suppress(KeyError, psutil.Error):
        process, arguments = psutil.Process(state[name]["pid"]), state[name]["arguments"]
        if _is_alive(process) and process.cmdline()[-len(arguments) :] == arguments:
            return process
    return None


def _is_alive(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        # Linux shows a zombie as soon as the first thread ends, while the rest hold the port.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Doccano cannot listen on {host}, port {port} ({str(error).split(' (')[0]}): "
            "choose another --port or --host."
        ) from None


def _url(host: str, port: int) -> str:
    return f"http://{LOOPBACK if host == '0.0.0.0' else host}:{port}"
