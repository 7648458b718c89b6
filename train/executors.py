"""Where work runs: here, in local processes, or on a Dask cluster. All three look the same."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any

from ..core import InputError, ServerError

_CONNECT_SECONDS = 10


class _Here(Executor):
    """Does each piece of work as it is submitted, where its progress can be seen."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future = Future[Any]()
        try:
            future.set_result(work(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def executor_for(jobs: int = 1, scheduler: str | None = None) -> Generator[tuple[Executor, int]]:
    """An executor, and how many pieces of work to keep submitted to it."""
    if jobs < 1 or (scheduler and jobs > 1):
        raise InputError("Give either --jobs N, of 1 or more, or --scheduler ADDRESS.")
    if scheduler:
        with _cluster(scheduler) as executor:
            # Workers may still be waiting in the cluster's queue, so their number is no guide.
            yield executor, 64
    elif jobs > 1:
        with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as executor:
            yield executor, jobs
    else:
        yield _Here(), 1


@contextmanager
def _cluster(address: str) -> Generator[Executor]:
    if not find_spec("distributed"):
        raise InputError(
            '--scheduler needs Dask: run `pip install ".[cluster]"` in your clone of Saring.'
        )
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ServerError(
            f"No Dask scheduler answers at {address}: start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        yield client.get_executor(pure=False)
