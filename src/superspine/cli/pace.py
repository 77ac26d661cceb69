"""Progress on stderr, with the time left: one bar on a terminal, or else a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from superspine.base import progress

LOG_EVERY_S = 5
# Less than this tells too little about the pace.
LEAST_WATCHED_S = 1.5
# A guess at work to come can be too low. A larger step back is another piece of work.
MOST_SETBACK = 0.25


class Pace:
    """The time left, at the pace since the present piece of work was first heard of."""

    def __init__(self) -> None:
        self._first_s = self._first_share = 0.0
        self.share: float | None = None
        """It never goes back, within one piece of work."""

    def note(self, share: float | None, now_s: float) -> str:
        if share is None or self.share is None or share < self.share - MOST_SETBACK:
            self._first_s, self._first_share, self.share = now_s, share or 0, share
            return "" if share is None else f"{share:.0%}"
        self.share = max(self.share, share)
        watched_s, gained = now_s - self._first_s, self.share - self._first_share
        if watched_s < LEAST_WATCHED_S or not gained or self.share >= 1:
            return f"{self.share:.0%}"
        left_s = watched_s * (1 - self.share) / gained
        left = f"{left_s / 60:,.0f} min" if left_s >= 100 else f"{max(left_s, 1):.0f} s"
        return f"{self.share:.0%}, about {left} left"


def showing_progress() -> AbstractContextManager[None]:
    return _bar() if sys.stderr.isatty() else _log()


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    pace = Pace()

    def tell(step: progress.Step) -> None:
        note = pace.note(step.share, time.monotonic())
        line = Table.grid(padding=(0, 1))
        if pace.share is None:
            line.add_row(Text(step.task))
        else:
            line.add_row(ProgressBar(1, pace.share, width=16), Text(f"{step.task} ({note})"))
        status.update(line)

    with Console(stderr=True).status("Reading") as status:
        progress.listener.set(tell)
        yield


@contextmanager
def _log() -> Iterator[None]:
    pace, last_s = Pace(), time.monotonic()

    def tell(step: progress.Step) -> None:
        nonlocal last_s
        now_s = time.monotonic()
        note = pace.note(step.share, now_s)
        if now_s - last_s >= LOG_EVERY_S:
            last_s = now_s
            print(f"{step.task} ({note})" if note else step.task, file=sys.stderr, flush=True)

    progress.listener.set(tell)
    yield
