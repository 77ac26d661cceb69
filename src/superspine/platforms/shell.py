"""Running one script on each of many routers."""

import asyncio
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from typing import Protocol

from superspine.base import progress

ENDING_POLL_S = 0.1


@dataclass(frozen=True)
class Script:
    text: str
    stdin: str = ""
    extra_s: float = 0
    """What it may take beyond the usual time-out."""


class NoAnswerError(Exception):
    """The router could not be reached, or its script failed. It says nothing of its health."""


@dataclass(frozen=True)
class Exit:
    status: int | None
    stdout: str
    stderr: str


class Shell(Protocol):
    concurrency: int
    timeout_s: float

    async def run(self, router: str, script: Script) -> Exit: ...


def run_each(shell: Shell, scripts: Mapping[str, Script]) -> dict[str, str | NoAnswerError]:
    """What each script printed. One router that hangs delays the others by a time-out at most."""
    answers: dict[str, str | NoAnswerError] = {}
    ending = threading.Event()

    async def ask(router: str, script: Script, turns: asyncio.Semaphore) -> None:
        async with turns:
            answers[router] = await _answer(shell, router, script)
        progress.report("Asking routers", len(answers), len(scripts))

    async def ask_all() -> None:
        turns = asyncio.Semaphore(shell.concurrency)
        asking = asyncio.gather(*(ask(router, script, turns) for router, script in scripts.items()))
        while not asking.done():
            await asyncio.wait([asking], timeout=ENDING_POLL_S)
            if ending.is_set():
                asking.cancel()
        await asking

    # Signals raise in the main thread. The loop has its own, so that it ends in good order.
    with ThreadPoolExecutor(1) as thread:
        try:
            asked = thread.submit(copy_context().run, lambda: asyncio.run(ask_all()))
            # A signal that the system gives to another thread does not end a wait here.
            while not asked.done():
                wait([asked], ENDING_POLL_S)
            asked.result()
        finally:
            ending.set()
    return {router: answers[router] for router in scripts}


async def _answer(shell: Shell, router: str, script: Script) -> str | NoAnswerError:
    limit_s = shell.timeout_s + script.extra_s
    try:
        ended = await asyncio.wait_for(shell.run(router, script), limit_s)
    except TimeoutError:
        return NoAnswerError(f"no answer within {limit_s:g} s")
    except NoAnswerError as error:
        return error
    if ended.status != 0:
        last = (ended.stderr.strip() or ended.stdout.strip()).splitlines()[-2:]
        return NoAnswerError(" ".join(last)[:300] or f"a command exited with {ended.status}")
    return ended.stdout
