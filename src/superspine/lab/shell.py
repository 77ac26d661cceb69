"""The lab's routers as a target for operations."""

import asyncio
import os
import signal
from contextlib import suppress
from dataclasses import dataclass

from superspine.lab.running import Sandbox
from superspine.platforms.shell import Exit, Script


@dataclass
class LabShell:
    sandbox: Sandbox
    concurrency: int = 4 * (os.cpu_count() or 1)
    timeout_s: float = 30

    async def run(self, router: str, script: Script) -> Exit:
        process = await asyncio.create_subprocess_exec(
            *self.sandbox.command(["sh", "-ec", script.text], router),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=self.sandbox.environment,
            start_new_session=True,
        )
        try:
            stdout, stderr = await process.communicate(script.stdin.encode())
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            raise
        return Exit(
            process.returncode, *(text.decode(errors="replace") for text in (stdout, stderr))
        )
