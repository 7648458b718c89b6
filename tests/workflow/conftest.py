import shutil

import pytest

from saring import workflow
from saring.core import open_project


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return workflow.demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def finished(demo, tmp_path):
    """A project that has been through every stage."""
    return open_project(shutil.copytree(demo.project, tmp_path / "finished-project"))
