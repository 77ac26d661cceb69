"""Ending quietly on Ctrl-C or SIGTERM, whatever code is running at the time."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_BY_SIGNAL = 128
RESEND_AFTER_S = 0.1


def _signal_behind(error: BaseException | None) -> int | None:
    """Numba reports an interrupt as the cause of a SystemError."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            return signal.SIGINT
        if isinstance(error, SystemExit) and error.code == EXIT_BY_SIGNAL + signal.SIGTERM:
            return signal.SIGTERM
        error = error.__cause__
    return None


@contextmanager
def ending_on_signals() -> Iterator[None]:
    dropped: dict[int, threading.Timer] = {}

    def resend(unraisable: "sys.UnraisableHookArgs") -> None:
        # Polars can drop an interrupt, and then go on or raise some other error.
        number = _signal_behind(unraisable.exc_value)
        if number is None:
            sys.__unraisablehook__(unraisable)
            return
        dropped[number] = threading.Timer(RESEND_AFTER_S, os.kill, (os.getpid(), number))
        dropped[number].start()

    # Unwind on SIGTERM as on Ctrl-C, so that scratch folders and workers are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(EXIT_BY_SIGNAL + number))
    sys.unraisablehook = resend
    try:
        yield
    except Exception as error:
        number = _signal_behind(error) or next(iter(dropped), None)
        if number is None:
            raise
        sys.exit(EXIT_BY_SIGNAL + number)
    finally:
        for timer in dropped.values():
            timer.cancel()
