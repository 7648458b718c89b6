import pytest


@pytest.fixture
def workbooks_read_in_process():
    """Not here, where the child process and its limit on memory are under test."""
