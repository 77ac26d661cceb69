"""Running the Dimmer until it is stopped, and leaving safe limits however that comes about."""

import asyncio
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

from superspine.base.findings import refusal
from superspine.ops.dimmer.control import Controller, State


@contextmanager
def only_dimmer(file: Path) -> Iterator[None]:
    """The lock is on the file itself, whose folder may be read-only."""
    with file.open("rb") as stream:
        if not lock_descriptor(stream.fileno(), blocking=False):
            message = "another Dimmer is setting limits from this file"
            raise refusal("busy", message, "Stop it first.", str(file))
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
