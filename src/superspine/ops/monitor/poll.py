"""The polling loop behind the Prometheus exporter."""

import time
from collections.abc import Iterable

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, Metric

from superspine.base import progress
from superspine.base.findings import InputError, MachineError, listed
from superspine.ops.drains.drain import change_drains
from superspine.ops.live import Live, grouped, read_live
from superspine.ops.monitor.autodrain import AutoDrain
from superspine.ops.monitor.metrics import model_metrics, router_metrics, single
from superspine.ops.target import Target


class Monitor:
    """Scrapes read the last poll, so that no number of them can load the routers."""

    def __init__(self, target: Target, auto_drain: AutoDrain | None, apply: bool) -> None:
        self.target, self.auto_drain, self.apply = target, auto_drain, apply
        self.metrics: list[Metric] = []
        self.auto_drains = 0
        self.silent: dict[str, str] = {}
        self.held_because: str | None = None
        self.registry = CollectorRegistry()
        self.registry.register(self)

    def collect(self) -> Iterable[Metric]:
        return self.metrics

    def poll(self) -> None:
        live, polled_at = read_live(self.target), time.time()
        for why, names in grouped(dict(live.silent.items() - self.silent.items())).items():
            progress.announce(f"Unknown: {listed(sorted(names))}: {why}")
        self.silent = live.silent
        if self.auto_drain:
            self._consider(self.auto_drain, live)
        self.metrics = [
            *router_metrics(live),
            *model_metrics(live, live.outcomes(live.drained)),
            single("polled_timestamp_seconds", "When the routers were last read", polled_at),
            single(
                "auto_drain_held", "1 if auto-drain leaves a blackhole", bool(self.held_because)
            ),
            CounterMetricFamily("superspine_auto_drains", "Drains it has made", self.auto_drains),
        ]

    def _consider(self, auto_drain: AutoDrain, live: Live) -> None:
        decision = auto_drain.decide(live, time.monotonic())
        held = decision.held_because
        if decision.planes and not held:
            held = self._drain(auto_drain, decision.planes)
        if held and held != self.held_because:
            progress.announce(f"A blackhole is left as it is: {held}")
        self.held_because = held

    def _drain(self, auto_drain: AutoDrain, planes: tuple[str, ...]) -> str | None:
        """Why not, if it was not done. The drain is judged again, under the lock."""
        if not self.apply:
            return f"--apply would drain {listed(planes)}"
        try:
            with self.target.alone():
                names = self.target.select(planes)
                done = change_drains(self.target, "drain", names, apply=True, force=False, wait_s=0)
        except (InputError, MachineError) as error:
            return str(error)
        if not done.applied:
            return done.findings[0].message
        auto_drain.drained_at |= dict.fromkeys(planes, time.monotonic())
        self.auto_drains += 1
        progress.announce(f"Drained {listed(planes)} to end a blackhole")
        return None
