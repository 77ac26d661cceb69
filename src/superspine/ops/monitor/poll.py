"""The polling behind the Prometheus exporter."""

import time
from collections.abc import Callable, Iterator
from itertools import chain

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, Metric

from superspine.base import progress
from superspine.base.findings import InputError, MachineError, has_error, listed
from superspine.ops.causes import causes
from superspine.ops.drains.drain import DrainRequest, change_drains
from superspine.ops.live import DEADLINE_S, Live, Poller, grouped
from superspine.ops.lock import alone
from superspine.ops.monitor import metrics
from superspine.ops.monitor.autodrain import AutoDrain, Decision
from superspine.ops.monitor.metrics import single
from superspine.ops.monitor.ports import PortPrinter
from superspine.ops.monitor.rounds import Rounds
from superspine.ops.monitor.sick import SickLinks
from superspine.ops.target import Target

AUTO_DRAIN_WAIT_S = 20


class _Collected(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


class Monitor:
    """Scrapes read the last poll, so that no number of them can load the routers."""

    def __init__(
        self,
        target: Target,
        auto_drain: AutoDrain | None,
        apply: bool,
        deadline_s: float = DEADLINE_S,
    ) -> None:
        self.target, self.auto_drain, self.apply = target, auto_drain, apply
        self.poller = Poller(target, deadline_s)
        self.rounds, self.sick, self.printer = Rounds(), SickLinks(), PortPrinter(target)
        self.auto_drains = self.auto_link_drains = 0
        self.silent: dict[str, str] = {}
        self.held_because: dict[str, str | None] = {"blackhole": None, "sick link": None}
        self._told: set[str] = set()
        self._published: Callable[[], Iterator[str]] = lambda: iter(())

    def text(self) -> Iterator[str]:
        """The last poll, in Prometheus's text format."""
        return self._published()

    def poll(self) -> None:
        started_s = time.monotonic()
        live, polled_at = self.poller.read(), time.time()
        for why, names in grouped(dict(live.silent.items() - self.silent.items())).items():
            progress.announce(f"Unknown: {listed(sorted(names))}: {why}")
        self.silent = live.silent
        self.sick.see_ports(live, time.monotonic())
        limits = self.poller.limits
        self.rounds.advance(live, self.sick, limits, started_s + limits.deadline_s)
        sick = self.sick.diagnose(time.monotonic())
        families = self._measure(live, sick)
        families += [
            single("polled_timestamp_seconds", "When the routers were last read", polled_at),
            single("poll_duration_seconds", "How long that took", time.monotonic() - started_s),
        ]
        # First what was seen, as a drain takes a while.
        self._publish(live, families)
        if self.auto_drain and self._consider(self.auto_drain, live, sick):
            self._publish(live, families)

    def _measure(self, live: Live, sick: dict[int, str]) -> list[Metric]:
        down = causes(self.target, set(live.down.tolist()) - live.shut)
        cable_id = self.target.design.network.cable_id
        news = [f"Down: {cause.name}" for cause in down]
        news += [f"Sick: cable:{cable_id(cable)}" for cable in sick]
        if fresh := [text for text in news if text not in self._told]:
            progress.announce(listed(fresh, 10))
        self._told = set(news)

        return [
            *metrics.router_metrics(live, self.rounds),
            *metrics.cable_metrics(live, down, sick),
            *metrics.model_metrics(live, live.outcomes(live.drained)),
        ]

    def _publish(self, live: Live, measured: list[Metric]) -> None:
        held = {trouble: bool(why) for trouble, why in self.held_because.items()}
        families = [
            *measured,
            single("auto_drain_held", "1 if it leaves a blackhole", held["blackhole"]),
            single("auto_link_drain_held", "1 if it leaves a sick link", held["sick link"]),
            CounterMetricFamily("superspine_auto_drains", "Of planes", self.auto_drains),
            CounterMetricFamily("superspine_auto_link_drains", "Of links", self.auto_link_drains),
        ]
        summary, optics = generate_latest(_Collected(families)).decode(), self.rounds.optics
        self._published = lambda: chain([summary], self.printer.text(live, optics))

    def _consider(self, auto_drain: AutoDrain, live: Live, sick: dict[int, str]) -> bool:
        """Whether any of its own metrics has changed."""
        before = (self.auto_drains, self.auto_link_drains, dict(self.held_because))
        now_s = time.monotonic()
        if self._act(auto_drain, "blackhole", auto_drain.decide(live, now_s)):
            self.auto_drains += 1
        elif self._act(auto_drain, "sick link", auto_drain.decide_link(live, sick, now_s)):
            self.auto_link_drains += 1
        return before != (self.auto_drains, self.auto_link_drains, self.held_because)

    def _act(self, auto_drain: AutoDrain, trouble: str, decision: Decision) -> bool:
        """Whether it drained."""
        held = decision.held_because
        if decision.selectors and not held:
            held = self._drain(auto_drain, decision)
        if held and held != self.held_because[trouble]:
            progress.announce(f"A {trouble} is left as it is: {held}")
        self.held_because[trouble] = held
        return bool(decision.selectors) and not held

    def _drain(self, auto_drain: AutoDrain, decision: Decision) -> str | None:
        """Why not, if it was not done. The drain is judged again, under the lock."""
        what, reason = listed(decision.selectors), f"auto-drain: {decision.reason}"
        if not self.apply:
            return f"--apply would drain {what}"
        request = DrainRequest("drain", decision.selectors, wait_s=AUTO_DRAIN_WAIT_S, reason=reason)
        try:
            with alone(self.target.lock_file, f"auto-drain of {what}"):
                done = change_drains(self.target, request)
        except (InputError, MachineError, OSError) as error:
            return str(error)
        if done.applied or done.undone:
            auto_drain.drained_at |= dict.fromkeys(decision.selectors, time.monotonic())
        if not done.applied or has_error(done.findings):
            return done.findings[0].message
        progress.announce(f"Drained {what}, for {decision.reason}")
        return None
