"""The drill's processes on the lab's hosts."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from superspine.lab.drill.script import Report
from superspine.lab.lab import Lab
from superspine.platforms.frr.topology import HOST_PORT

# Each process has a mount namespace of its own, in which torchft can resolve the hosts' names.
# A killed replica's kernel must also stop resending, or its ghost would rejoin after a restore.
_SET_UP = """
mount --bind "$0" /etc/hosts
echo 1 > /proc/sys/net/ipv4/tcp_orphan_retries
exec "$@"
"""
_ENVIRONMENT = {
    "GLOO_SOCKET_IFNAME": HOST_PORT,
    "no_proxy": "*",
    "TORCHFT_USE_OTEL": "false",
    "OMP_NUM_THREADS": "1",
}


@dataclass(eq=False)
class Process:
    host: str
    popen: "subprocess.Popen[str]"
    log: Path
    ready: bool = False
    step: int | None = None
    """The last that it has taken."""
    weights: str | None = None

    def tell(self) -> None:
        assert self.popen.stdin is not None
        with suppress(OSError):
            print("go", file=self.popen.stdin, flush=True)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        assert self.popen.stdin is not None
        with suppress(OSError):
            self.popen.stdin.close()


class Launcher:
    def __init__(self, lab: Lab, folder: Path) -> None:
        self.lab, self.folder = lab, folder
        self.reports: queue.Queue[tuple[Process, Report]] = queue.Queue()
        self.running: list[Process] = []
        rows = [f"{own[0].address} {own[0].name}\n" for own in lab.topology.hosts.values()]
        (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *rows]))

    def start(self, host: str, program: str, *arguments: str) -> Process:
        python = [sys.executable, "-P", "-m", f"superspine.lab.drill.job.{program}", *arguments]
        words = ["sh", "-ec", _SET_UP, str(self.folder / "hosts"), *python]
        log = self.folder / f"{host}.{program}.log"
        with log.open("a") as errors:
            popen = subprocess.Popen(
                self.lab.sandbox.command(words, host),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=self.lab.sandbox.environment | _ENVIRONMENT,
                start_new_session=True,
            )
        self.running.append(Process(host, popen, log))
        threading.Thread(target=self._listen, args=(self.running[-1],), daemon=True).start()
        return self.running[-1]

    def _listen(self, process: Process) -> None:
        assert process.popen.stdout is not None
        with process.popen.stdout as lines:
            for line in lines:
                if line.startswith('{"event"') and line.endswith("\n"):
                    self.reports.put((process, Report(**json.loads(line))))
        self.reports.put((process, Report("exited")))

    def kill(self, processes: list[Process]) -> None:
        for process in list(processes):
            self.running.remove(process)
            process.kill()
