"""Running the Dimmer until it is stopped, and leaving safe limits however that comes about."""

import asyncio
import errno
import hashlib
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superspine.base.findings import refusal
from superspine.ops.dimmer.control import Controller, State


@contextmanager
def only_dimmer(file: Path) -> Iterator[None]:
    """An abstract socket is a lock that needs no folder, and outlasts an edit of the file."""
    name = hashlib.sha256(bytes(file.resolve())).hexdigest()
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(f"\0superspine-dimmer-{name}")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            message = "another Dimmer is setting limits from this file"
            raise refusal("busy", message, "Stop it first.", str(file)) from None
        yield


async def run_dimmer(controller: Controller, on_poll: Callable[[State], None] | None) -> State:
    """Poll until a signal comes. Without `on_poll`, only set safe limits."""
    stop, poll_s = asyncio.Event(), controller.cluster.file.control.poll_s
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # One that is ignored, as under nohup, stays so.
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await controller.start()
    try:
        while on_poll and not stop.is_set():
            due = time.monotonic() + poll_s
            on_poll(await controller.poll())
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), due - time.monotonic())
    finally:
        state = await controller.settle()
    return state
