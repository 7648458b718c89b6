import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from saring.cli import main
from saring.core import init_project

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("SARING_DATA"):
        pytest.skip("SARING_DATA names no folder of real data")
    return Path(os.environ["SARING_DATA"]).resolve()


@pytest.fixture
def project(tmp_path):
    return init_project(tmp_path / "project")


@pytest.fixture
def write(tmp_path):
    """write(name, text or bytes) makes a file outside the project."""

    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path

    return write_file


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def saring(capsys):
    """saring("-C", project.root, "status") runs a command as the shell would."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
