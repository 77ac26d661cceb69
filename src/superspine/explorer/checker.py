"""The design's full check, in a process of its own so that clicks stay quick meanwhile."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from superspine.base.findings import Finding, InputError, verdict
from superspine.design.design import Design
from superspine.explorer.worst_cases import WorstCase, worst_cases
from superspine.routing.engine import Engine
from superspine.spec.job_file import JobFile
from superspine.workload.on_region import PlacedJob

NICENESS = 15
VERDICT_CODES = (0, 1, 2)
UNFINISHED = Finding(
    "machine", "error", "the check of every failure did not finish", "Run `superspine check`."
)


@dataclass(frozen=True)
class Check:
    verdict: str
    findings: list[Finding]
    worst: list[WorstCase]
    hose_bounded: bool = False


class Checker:
    def __init__(self, arguments: list[str], design: Design, job: JobFile | None) -> None:
        self.result: Check | None = None
        """None while it runs."""
        command = [sys.executable, "-P", "-m", "superspine", "check", "--json", *arguments]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with suppress(AttributeError, OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, NICENESS)
        threading.Thread(target=self._finish, args=(design, job), daemon=True).start()

    def _finish(self, design: Design, job: JobFile | None) -> None:
        output, _ = self._process.communicate()
        result = Check("Not checked.", [UNFINISHED], [])
        try:
            if output and self._process.returncode in VERDICT_CODES:
                result = _read(json.loads(output), design, job)
        except InputError:
            # The file was saved before the check read it, so another check is on its way.
            pass
        finally:
            self.result = result

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()


def _read(summary: dict[str, Any], design: Design, job: JobFile | None) -> Check:
    findings = [Finding(**found) for found in summary["findings"]]
    # An engine of its own, as clicks go on using theirs in other threads.
    healthy = Engine(design.network).healthy
    worst = worst_cases(summary, healthy, PlacedJob(job, design, healthy) if job else None)
    return Check(verdict(findings), findings, worst, summary.get("hose_bounded", False))
