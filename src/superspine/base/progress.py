"""Progress of long work, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Step(NamedTuple):
    task: str
    share: float | None
    """How much of the whole work is done, if that is known."""


Listener = Callable[[Step], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
announcer: ContextVar[Callable[[str], None] | None] = ContextVar("announcer", default=None)


@contextmanager
def hushed() -> Iterator[None]:
    """For a piece of a larger work, whose progress must not be taken for the whole's."""
    token = listener.set(None)
    try:
        yield
    finally:
        listener.reset(token)


def announce(event: str) -> None:
    """Unlike progress, each of these is shown, and stays."""
    if tell := announcer.get():
        tell(event)


def report(task: str, done: int = 0, total: int = 0) -> None:
    if total:
        report_share(f"{task}: {done:,} of {total:,}", done / total)
    else:
        report_share(task, None)


def report_share(task: str, share: float | None) -> None:
    if tell := listener.get():
        tell(Step(task, share))
