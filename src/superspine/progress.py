"""Progress of long work, for whoever is listening."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, done: int = 0, total: int = 0) -> None:
    if tell := listener.get():
        tell(task, done, total)
