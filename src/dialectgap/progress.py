"""Progress of long work. The library reports it, and the command line draws it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int, str], AbstractContextManager[Advance]]


@contextmanager
def _silent(title: str, total: int, unit: str) -> Iterator[Advance]:
    yield lambda steps: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def progress(title: str, total: int, unit: str = "items") -> AbstractContextManager[Advance]:
    """Return a context that yields a function to call with each number of steps done."""
    return display.get()(title, total, unit)
