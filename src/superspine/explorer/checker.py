"""The design's full check, in a process of its own so that clicks stay quick meanwhile."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from superspine.analysis.failures.outcomes import Figures

NICENESS = 15


class Checker:
    def __init__(self, arguments: list[str]) -> None:
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-m", "superspine", "check", "--json", *arguments]
        self.process = subprocess.Popen(command, stdout=self.output, stderr=subprocess.DEVNULL)
        self.summary: dict[str, Any] | None = None
        with suppress(AttributeError, OSError):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, NICENESS)

    def result(self, is_ring: bool) -> dict[str, Any] | None:
        """Its findings and its worst cases, or None while it runs."""
        if self.summary is None and self.process.poll() is not None:
            self.output.seek(0)
            try:
                self.summary = json.load(self.output)
            except ValueError:
                message = "the check of every failure did not finish; run `superspine check`"
                self.summary = {
                    "findings": [{"code": "machine", "severity": "error", "message": message}]
                }
        return self.summary and {
            "findings": self.summary["findings"],
            "worst": list(_worst(self.summary, is_ring)),
        }

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.output.close()


def _worst(summary: dict[str, Any], is_ring: bool) -> Iterator[dict[str, Any]]:
    def case(title: str, fail: list[str], own: dict[str, Any], *drain: str) -> dict[str, Any]:
        figures = {key: own[key] for key in Figures.__annotations__}
        return {"title": title, "fail": fail, "drain": list(drain), **figures}

    for kind, own in summary.get("failures", {}).items():
        if own["worst"]:
            figures = {key.removeprefix("worst_"): value for key, value in own.items()}
            worst = own["worst_as_built" if is_ring else "worst_traffic_as_built"]
            yield case(f"one {kind}", [worst], figures)
    if own := (summary.get("maintenance") or {}).get("worst"):
        yield case("a failure during maintenance", [own["fail"]], own, own["drain"])
    doubles = summary.get("doubles") or {}
    if own := doubles.get("worst"):
        yield case("two at once", own["fail"], own)
    for key, title in (("blackholes", "blackhole"), ("cutting_off", "cut off")):
        for own in doubles.get(key, ()):
            yield case(f"{title}: {' and '.join(own['fail'])}", own["fail"], own)
