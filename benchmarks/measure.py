"""Wall time and memory of a command and all its child processes."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).parent.parent / "examples"
SUPERSPINE = [sys.executable, "-m", "superspine"]


@dataclass(frozen=True)
class Usage:
    wall_s: float
    peak_gb: float
    """The highest sum of resident sets, sampled every 50 ms."""
    output: str


def measure(command: list[str]) -> Usage:
    start, peak_bytes = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while True:
        try:
            output, errors = process.communicate(timeout=0.05)
            break
        except subprocess.TimeoutExpired:
            peak_bytes = max(peak_bytes, _resident_bytes(process))
    if process.returncode not in (0, 1) or "Traceback" in errors:
        sys.exit(f"{command} failed:\n{errors}")
    return Usage(time.perf_counter() - start, peak_bytes / 1e9, output)


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    except psutil.Error:
        return 0


class Scoreboard:
    def __init__(self) -> None:
        self.missed = 0

    def show(self, name: str, value: float, unit: str, limit: float | None = None) -> None:
        verdict = ""
        if limit is not None:
            self.missed += value > limit
            verdict = f"  at most {limit:.3g}: {'met' if value <= limit else 'MISSED'}"
        print(f"{name:<52}{value:>9.3g} {unit:<3}{verdict}", flush=True)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)
