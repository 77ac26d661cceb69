"""Progress of long work, for whoever is listening."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
announcer: ContextVar[Callable[[str], None] | None] = ContextVar("announcer", default=None)


def announce(event: str) -> None:
    """Unlike progress, each of these is shown, and stays."""
    if tell := announcer.get():
        tell(event)


def report(task: str, done: int = 0, total: int = 0) -> None:
    if tell := listener.get():
        tell(task, done, total)
