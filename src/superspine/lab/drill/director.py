"""Running a drill: starting replicas, playing the script, and recovering as a scheduler would."""

import json
import queue
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Literal

from superspine.base import progress
from superspine.base.findings import Finding, MachineError
from superspine.lab.drill.processes import Launcher, Process
from superspine.lab.drill.record import Played, Record
from superspine.lab.drill.script import (
    START_TIMEOUT_S,
    DrillSettings,
    Event,
    Report,
)
from superspine.lab.drill.stage import Stage

# With no step for this many timeouts of a collective, the quorum is lost.
STUCK_TIMEOUTS = 4
MOST_FRUITLESS_STARTS = 3
LOST_AFTER_STEPS = 2


class GaveUpError(Exception):
    """The job cannot go on in the network that the script has left it."""


class Director:
    def __init__(
        self, stage: Stage, launcher: Launcher, plan: DrillSettings, events: Sequence[Event]
    ) -> None:
        self.stage, self.launcher, self.plan = stage, launcher, plan
        self.record = Record()
        self.waiting = sorted(events, key=lambda event: event.step)
        self.player = ThreadPoolExecutor(1)
        self.playing: list[Future[list[Finding]]] = []
        self.replicas: list[Process] = []
        self.released: set[Process] = set()
        self.lighthouse = ""
        self.heard_at, self.fruitless = time.monotonic(), 0
        self.furthest, self.cuts = 0, sum(event.action == "fail" for event in events)
        self.exits: Counter[int] = Counter()
        self.crashes: list[Finding] = []

    def run(self) -> None:
        try:
            self._start_all()
            while not all(replica.weights is not None for replica in self.replicas):
                with suppress(queue.Empty):
                    self._hear(*self.launcher.reports.get(timeout=0.1))
                self._watch()
            self.record.weights = [str(replica.weights) for replica in self.replicas]
        finally:
            self.launcher.kill(self.launcher.running)
            self.player.shutdown(cancel_futures=True)

    @property
    def findings(self) -> list[Finding]:
        ended = [played for played in self.playing if not played.cancelled()]
        return [*self.crashes, *(found for played in ended for found in played.result())]

    def _play_next(self) -> None:
        def play(event: Event) -> list[Finding]:
            record, first = self.record, self.record.step
            findings = self.stage.play(event)
            kind: Literal["failed", "event"] = "failed" if findings else "event"
            record.notes.append(Played(record.now_s, kind, record.step, str(event), first))
            return findings

        self.playing.append(self.player.submit(play, self.waiting.pop(0)))

    def _free_host(self, number: int, taken: Sequence[str]) -> str | None:
        """In the replica's own fabric if that is within reach."""
        hosts = self.stage.hosts()
        return next(
            (host for own in (hosts[number], *hosts) for host in own if host not in taken), None
        )

    def _launch(self, number: int, host: str) -> Process:
        plan = json.dumps(asdict(self.plan))
        return self.launcher.start(host, "replica", plan, str(number), self.lighthouse)

    def _start_all(self) -> None:
        self.launcher.kill(self.launcher.running)
        self.fruitless += 1
        if self.fruitless > MOST_FRUITLESS_STARTS:
            raise GaveUpError(f"{MOST_FRUITLESS_STARTS} starts in a row got no further")
        while sum(map(len, self.stage.hosts())) < self.plan.replicas:
            if not self.waiting:
                raise GaveUpError("too few hosts can reach each other")
            # No step can come to call for the next event.
            self._play_next()
            self.playing[-1].result()
        self.lighthouse = self.stage.lighthouse_host()
        self.launcher.start(self.lighthouse, "lighthouse", str(self.plan.quorum))
        hosts: dict[int, str] = {}
        # Those whose own fabric is within reach choose first.
        for number in sorted(range(self.plan.replicas), key=lambda at: not self.stage.hosts()[at]):
            hosts[number] = self._free_host(number, list(hosts.values())) or ""
        self.replicas = [self._launch(number, hosts[number]) for number in sorted(hosts)]
        self.record.note("start", f"all replicas, on {', '.join(r.host for r in self.replicas)}")
        self.heard_at = time.monotonic()

    def _restart(self, cause: str) -> None:
        self.record.interrupt(restart=True, cause=cause)
        self._start_all()

    def _replace(self, lost: Process) -> None:
        number = self.replicas.index(lost)
        if host := self._free_host(number, [replica.host for replica in self.replicas]):
            self.launcher.kill([lost])
            self.replicas[number] = self._launch(number, host)
            self.record.note("start", f"replica {number + 1}, on the spare {host}")

    def _exited(self, process: Process) -> None:
        last = "".join(process.log.read_text(errors="replace").strip().splitlines()[-1:])
        cause = f"the drill's process on {process.host} ended: {last} ({process.log})"
        if not self.record.step or process not in self.replicas:
            raise MachineError(cause)
        # A replica that is cut off may well end, but not more often than that happens.
        self.exits[self.replicas.index(process)] += 1
        if max(self.exits.values()) > self.cuts + 1:
            raise GaveUpError(cause)
        process.step = -LOST_AFTER_STEPS
        if not any((replica.step or 0) > 0 for replica in self.replicas):
            message = f"no replica outlived step {self.record.step}: {cause}"
            self.crashes.append(Finding("job-stopped", "error", message))
            self._restart("every replica ended")

    def _hear(self, process: Process, report: Report) -> None:
        if process not in self.launcher.running:
            return
        event = report.event
        if event == "exited":
            self._exited(process)
        elif event == "ready":
            process.ready, self.heard_at = True, time.monotonic()
            running = any(replica.step is not None for replica in self.replicas)
            together = self.replicas if all(replica.ready for replica in self.replicas) else []
            for replica in [process] if running else together:
                replica.tell()
        elif event == "step":
            process.step, self.heard_at = report.step, time.monotonic()
            # A script that always hangs at one step would otherwise be started for ever.
            if report.step > self.furthest:
                self.furthest, self.fruitless = report.step, 0
            self.record.took(report)
            progress.report("Training", self.record.step, self.plan.steps)
        elif event == "failed" and not self.plan.paft:
            self._restart("a collective failed")
        elif event == "failed" and report.step > self.record.step:
            self.record.interrupt(restart=False, cause="a collective failed")
        elif event == "saved":
            self.record.saved(report)
        elif event == "done" and report.step < self.plan.steps:
            cause = f"the script ended after {report.step} of {self.plan.steps} steps"
            raise GaveUpError(f"{cause}, as torchft's Manager counts them")
        elif event == "done":
            process.weights = report.weights

    def _watch(self) -> None:
        while self.waiting and self.waiting[0].step <= self.record.step:
            self._play_next()
        ended = not self.waiting and all(played.done() for played in self.playing)
        latest = max(replica.step or 0 for replica in self.replicas)
        for replica in list(self.replicas):
            behind = replica.step is not None and replica.step <= latest - LOST_AFTER_STEPS
            if behind and self.plan.paft:
                self._replace(replica)
            elif ended and replica.step == self.plan.steps - 1 and replica not in self.released:
                self.released.add(replica)
                self.heard_at = time.monotonic()
                replica.tell()
        if latest == self.plan.steps - 1 and not ended:
            return
        starting = not all(replica.ready for replica in self.replicas)
        stuck_s = STUCK_TIMEOUTS * self.plan.timeout_s + self.plan.step_s
        if time.monotonic() - self.heard_at > (START_TIMEOUT_S if starting else stuck_s):
            self._restart("the quorum was lost")
