"""A running network, read again and again in the background. Nothing here changes a router."""

import gc
import threading
import time
from dataclasses import dataclass, field

import numpy as np

from superspine.base.arrays import Ints
from superspine.base.findings import Finding
from superspine.base.results import NOT_IN_JSON
from superspine.network.network import Network
from superspine.ops.causes import causes
from superspine.ops.live import DEADLINE_S, Live, Poller
from superspine.ops.target import Target
from superspine.routing.state import NONE

LATE_POLLS = 2


@dataclass(frozen=True, eq=False)
class Start:
    """The state from which what-ifs start. By default, it is the healthy design."""

    states: list[tuple[Ints, Ints]] = field(default_factory=lambda: [(NONE, NONE)])
    """Cables that are down, and drained. With any router silent there are two such states."""
    marks: dict[str, Ints] = field(default_factory=dict)
    """The switches that are `down`, `drained` or `unknown`."""
    unknown_cables: Ints = field(default_factory=lambda: NONE)


@dataclass(frozen=True)
class Seen:
    routers: int
    unknown: dict[str, str]
    down: tuple[str, ...]
    shut: tuple[str, ...]
    drained: tuple[str, ...]
    """These three have selectors."""
    doubts: tuple[Finding, ...]
    start: Start = field(metadata=NOT_IN_JSON)


class Watcher:
    def __init__(self, target: Target, interval_s: float) -> None:
        self._poller, self._interval_s = Poller(target), interval_s
        self._ending = threading.Event()
        self._known: object = None
        self.revision = 0
        """It rises whenever the routers say something new."""
        self._poll()
        threading.Thread(target=self._watch, name="watcher", daemon=True).start()

    def _watch(self) -> None:
        while not self._ending.wait(self._interval_s):
            self._poll()

    def _poll(self) -> None:
        live = self._poller.read()
        known = (live.down.tolist(), live.shut, live.drained, live.silent, live.doubts())
        if known != self._known:
            self._known, self.seen = known, _seen(live)
            self.revision += 1
        self._read_at_s = time.time()
        if live.silent:
            # A question that was given up leaves a cycle, which holds all of that poll's answers.
            gc.collect()

    @property
    def age_s(self) -> float:
        return time.time() - self._read_at_s

    @property
    def is_stale(self) -> bool:
        return self.age_s > LATE_POLLS * (self._interval_s + DEADLINE_S)

    def stop(self) -> None:
        self._ending.set()


def _seen(live: Live) -> Seen:
    target = live.target

    def named(cables: frozenset[int]) -> list[str]:
        return [cause.name for cause in causes(target, cables)]

    down = _without_a_link(target.design.network, live.down)
    marks = {
        "down": down,
        "drained": target.devices(live.drained.routers),
        "unknown": np.setdiff1d(target.devices(live.silent), down),
    }
    unknown_cables = np.setdiff1d(target.cables_at(live.silent), live.down)
    drained = [f"device:{name}" for name in live.drained.routers] + named(live.drained.cables)
    return Seen(
        routers=len(target.drivers),
        unknown=live.silent,
        down=tuple(named(frozenset(live.down.tolist()) - live.shut)),
        shut=tuple(named(live.shut)),
        drained=tuple(drained),
        doubts=tuple(live.doubts()),
        start=Start(live.states(live.drained), marks, unknown_cables),
    )


def _without_a_link(network: Network, down: Ints) -> Ints:
    lost, cabled = np.zeros((2, network.size))
    for end in (0, 1):
        lost += np.bincount(network.device_at(down, end), minlength=network.size)
        cabled += np.bincount(network.bundles.at(end), network.bundles.links, network.size)
    return np.flatnonzero((lost > 0) & (lost == cabled))
