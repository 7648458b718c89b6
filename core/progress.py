"""Progress of long work. The library reports it; only the command line draws it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def task(description: str, total: int | None = None) -> Generator[Advance]:
    """Announce a piece of work, and yield a function to call with each number of steps done."""
    show = display.get()
    if show is None:
        yield lambda _steps: None
    else:
        with show(description, total) as advance:
            yield advance


def track(things: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate over `things`, one step each."""
    if total is None and isinstance(things, Sized):
        total = len(things)
    with task(description, total) as advance:
        for thing in things:
            yield thing
            advance(1)
