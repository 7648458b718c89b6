"""Where work runs: here, in local processes, or on a Dask cluster. All three look the same."""

import logging
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ..core import InputError, ServerError
from ..core.extras import require_extra

log = logging.getLogger("saring")
_CONNECT_SECONDS = 10

Key = TypeVar("Key")
Result = TypeVar("Result")


class _Here(Executor):
    """An executor that does each piece of work as it is submitted, where its progress shows."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future = Future[Any]()
        try:
            future.set_result(work(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def executor_for(jobs: int = 1, scheduler: str | None = None) -> Generator[tuple[Executor, int]]:
    """Give an executor, and how many pieces of work to keep submitted to it."""
    if jobs < 1 or (scheduler and jobs > 1):
        raise InputError("Give either --jobs N, of 1 or more, or --scheduler ADDRESS.")
    if scheduler:
        with _cluster(scheduler) as executor:
            # Workers may still be waiting in the cluster's queue, so their number is no guide.
            yield executor, 64
    elif jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as executor:
            yield executor, jobs
    else:
        yield _Here(), 1


def each_result(
    work: Callable[[Any], Result], inputs: Mapping[Key, Any], jobs: int, scheduler: str | None
) -> Iterator[tuple[Key, Result | BaseException]]:
    """Yield what `work` gives or raises for each input, as it finishes.

    A process that dies, as for want of memory, takes only the work under way with it.
    """
    waiting = list(inputs)
    while True:
        with executor_for(jobs, scheduler) as (executor, room):
            running: dict[Future[Result], Key] = {}
            broken = False
            while running or (waiting and not broken):
                try:
                    while waiting and len(running) < room:
                        future = executor.submit(work, inputs[waiting[0]])
                        running[future] = waiting.pop(0)
                except BrokenExecutor:
                    broken = True
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    error = CancelledError() if future.cancelled() else future.exception()
                    yield running.pop(future), error or future.result()
        if not waiting:
            return


def worker_cache() -> Path:
    """Give a Dask worker a folder that lasts as long as it does."""
    from distributed import get_worker

    return Path(get_worker().local_directory) / "saring"


@contextmanager
def _cluster(address: str) -> Generator[Executor]:
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ServerError(
            f"No Dask scheduler answers at {address}: start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        threads: Any = client.nthreads()
        if not threads:
            log.warning("The scheduler has no workers yet, so this waits for one.")
        elif max(threads.values()) > 1:
            log.warning("Neural runs that share a worker cannot be repeated: use --nthreads 1.")
        yield client.get_executor(pure=False)
