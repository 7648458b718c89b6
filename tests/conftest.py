import csv
import gc
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
import typer.main
from hypothesis import HealthCheck, settings
from shortcuts import UnsyncedConnection, read_workbook_in_process, write_empty_plot

from saring.cli import main
from saring.core import init_project
from saring.core.tables import grids
from saring.corpus.releases import plots

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

# Hundreds of child processes would each compile Saring anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Typer would build every command's parser for each one that is run.
typer.main.get_command = cache(typer.main.get_command)
sqlite3.connect = partial(sqlite3.connect, factory=UnsyncedConnection)
plots.write_plots = write_empty_plot
gc.set_threshold(100_000)  # as `main` does, but from the first import on


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("SARING_DATA"):
        pytest.skip("SARING_DATA names no folder of real data")
    return Path(os.environ["SARING_DATA"]).resolve()


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    return init_project(tmp_path_factory.mktemp("empty")).database


@pytest.fixture
def project(tmp_path, empty_database):
    """A new project. Its database is a copy, since the migrations take longer than most tests."""
    (tmp_path / "project").mkdir()
    shutil.copy(empty_database, tmp_path / "project")
    project = init_project(tmp_path / "project")
    with project.write() as db:
        db.execute("UPDATE identity SET id = hex(randomblob(16))")
    return project


@pytest.fixture
def write(tmp_path):
    """write(name, text or bytes) makes a file outside the project."""

    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path

    return write_file


@pytest.fixture
def write_csv(tmp_path):
    """write_csv(name, header, rows) makes a clean CSV file outside the project."""

    def write_file(name, header, rows):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return write_file


@pytest.fixture
def query():
    def rows(project, statement):
        with project.read() as db:
            return [tuple(row) for row in db.execute(statement)]

    return rows


WORDS = """
    aku kau dia nak tak dah je lah makan minum tidur kerja balik rumah kedai pasar sekolah
    kawan semalam esok petang malam hujan panas kereta duit nasi ayam kucing sangat betul
    boleh kenapa macam dekat dengan sebab tapi kalau cakap tengok dengar rasa pergi datang
    tunggu cepat lambat bising seronok penat comel cuti pejabat kampung telefon budak abang
    kakak korang diorang takde
"""


@pytest.fixture(scope="session")
def invent():
    """invent(n) gives n unlike posts that pass for Malay. Every third calls someone bodoh."""

    def posts(count, seed=0):
        rng = random.Random(seed)
        return [
            " ".join(
                ["tak", "nak", *rng.sample(WORDS.split(), 9), "gila" if number % 3 else "bodoh"]
            )
            for number in range(count)
        ]

    return posts


@pytest.fixture(scope="session")
def killed_at(tmp_path_factory):
    """killed_at(n, ...) runs a command that dies at its nth write, and says if it got so far."""
    log = tmp_path_factory.mktemp("killed") / "output.log"

    def run(write, *arguments):
        request = [write, [*map(str, arguments)], dict(os.environ), str(Path.cwd()), str(log)]
        runner.stdin.write(json.dumps(request) + "\n")
        runner.stdin.flush()
        status = int(runner.stdout.readline())
        assert status in (0, 99), log.read_text(encoding="utf-8")
        return status == 99

    command = [sys.executable, Path(__file__).with_name("kill.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as runner:
        yield run


@pytest.fixture
def example(monkeypatch):
    """example("collect/filters") adds the member that docs/development.md shows for that folder."""
    page = (Path(__file__).parents[1] / "docs" / "development.md").read_text(encoding="utf-8")

    def add(folder):
        blocks = dict(re.findall(rf"```python\n# {folder}/(\w+)\.py\n(.*?)```", page, re.DOTALL))
        registration, ((name, code),) = blocks.pop("__init__"), blocks.items()
        package = import_module(f"saring.{folder.replace('/', '.')}")
        module = ModuleType(f"{package.__name__}.{name}")
        module.__package__ = package.__name__
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
        exec(registration, {**vars(package)})

    return add


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session", autouse=True)
def private_homes(tmp_path_factory):
    """Keep the tests away from the user's own Doccano server, logins and cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SARING_HOME", str(tmp_path_factory.mktemp("saring home")))
        patch.setenv("SARING_CACHE", str(tmp_path_factory.mktemp("saring cache")))
        for name in ("SARING_CORPORA", "DOCCANO_URL", "DOCCANO_USERNAME", "DOCCANO_PASSWORD"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def no_earlier_erasures(private_homes):
    """Tests share projects and backups, and what one erases would outlive another's restore."""
    shutil.rmtree(Path(os.environ["SARING_HOME"]) / "denylists", ignore_errors=True)


@pytest.fixture(autouse=True)
def workbooks_read_in_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grids, "_read_in_subprocess", read_workbook_in_process)
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line with which a user's mistake ended."""
        assert self.status == 1
        (line,) = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        return line


@pytest.fixture
def saring(capsys):
    """saring("-C", project.root, "status") runs a command as the shell would."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
