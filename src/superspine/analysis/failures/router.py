"""Routing batches of scenarios in one process, each by the quickest way that is exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np

from superspine.analysis.failures.classes import Base
from superspine.analysis.failures.outcomes import (
    RING,
    SCALE_LEFT,
    STRAIN,
    Outcomes,
    outcome,
)
from superspine.analysis.failures.scenarios import DEVICE, Scenarios
from superspine.base.arrays import Bools, Floats, Ints
from superspine.network.network import Network
from superspine.network.selectors import Selection, select, union
from superspine.network.traffic import Traffic
from superspine.routing.carried import rounded
from superspine.routing.engine import Routed
from superspine.routing.ripples.ripples import Ripples


@dataclass(frozen=True)
class Question:
    """What is asked of each scenario. It is sent to the workers, so it must pickle."""

    traffic: Traffic
    with_ring: bool = False
    exact: bool = False
    measure: Callable[[Routed], Sequence[float]] | None = None
    """In place of a row of `Outcomes`."""

    def answer(self, routed: Routed) -> Sequence[float]:
        if self.measure:
            return self.measure(routed)
        return outcome(self.traffic, routed, self.with_ring)


def leave_insides_whole(network: Network, scenarios: Scenarios) -> Bools:
    """A top switch that fails counts too: with no uplink left, its other links carry nothing."""
    whole = ~scenarios.has_any(network.is_inside[scenarios.cables])
    devices = np.flatnonzero((scenarios.kind == DEVICE) & (scenarios.subject >= 0))
    switches = network.switch_of(scenarios.subject[devices])
    for fabric in network.fabrics:
        tops = fabric.uplinks.devices[0]
        if fabric.tiers:
            whole[devices[(switches >= tops.start) & (switches < tops.stop)]] = True
    return whole


class Router:
    def __init__(self, healthy: Routed) -> None:
        self.healthy, self.network = healthy, healthy.network
        self._ripples: dict[tuple[Traffic, bool], Ripples | None] = {}
        self._selections: dict[str, Selection] = {}
        self._latest: dict[bool, tuple[Base, Routed]] = {}
        # A Dask worker may have several threads, and ripples work in place.
        self._lock = Lock()

    def _select(self, selectors: Sequence[str]) -> Selection:
        for selector in set(selectors) - set(self._selections):
            self._selections[selector] = select(self.network, [selector])
        parts = [self._selections[selector] for selector in selectors]
        return parts[0] if len(parts) == 1 else union(self.network, parts)

    def _cables_of(self, base: Base) -> tuple[Ints, Ints]:
        return self._select(base.fail).cables, self._select(base.drain).cables

    def cables_after(self, first: str, second: str) -> Ints:
        """Those of the second fault. It takes a protected span if the first has the other route."""
        both_protected = all(self._select([own]).protected_routes for own in (first, second))
        return self._select([first, second] if both_protected else [second]).cables

    def _healthy(self, exact: bool) -> Routed:
        return self.healthy.engine.exact.healthy if exact else self.healthy

    def at_base(self, base: Base, exact: bool = False) -> Routed:
        if base == Base():
            return self._healthy(exact)
        if exact not in self._latest or self._latest[exact][0] != base:
            self._latest[exact] = base, self._healthy(exact).after(*self._cables_of(base))
        return self._latest[exact][1]

    def answers(self, question: Question, base: Base, scenarios: Scenarios) -> Floats:
        """A row for each scenario."""
        with self._lock:
            rows = self._by_ripples(question, base, scenarios)
            left = np.flatnonzero(np.isnan(rows[:, SCALE_LEFT])).tolist()
            if not left:
                return rows
            routed = self.at_base(base, question.exact)
            found = np.array(
                [question.answer(routed.after(scenarios.cables_of(at))) for at in left]
            )
            if question.measure:
                return found.astype(np.float64)
            rows[left] = found
            return rows

    def _by_ripples(self, question: Question, base: Base, scenarios: Scenarios) -> Floats:
        """NaN in the rows that need the whole engine."""
        network, traffic = self.network, question.traffic
        rows = np.zeros((len(scenarios), Outcomes.COLUMNS))
        rows[:, [SCALE_LEFT, RING]] = np.nan
        chosen = np.flatnonzero(leave_insides_whole(network, scenarios))
        base_is_inside = any(network.is_inside[own].any() for own in self._cables_of(base))
        if question.measure or base_is_inside or not len(chosen):
            return rows
        outer = scenarios.take(chosen)
        outer = outer.only(~network.is_inside[outer.cables])

        peaks, strain = self._peaks(traffic, question.exact, base, outer)
        scale = _rounded(1 / peaks)
        if question.with_ring and network.ring.pairs():
            if network.ring != traffic:
                peaks, _ = self._peaks(network.ring, question.exact, base, outer)
            rows[chosen, RING] = _rounded(network.ring.entries[0].gbps / peaks)
        rows[chosen, SCALE_LEFT] = np.where(np.isnan(peaks), np.nan, scale)
        rows[chosen, STRAIN] = np.where(scale < 1, 1, strain)
        return rows

    def _peaks(
        self, traffic: Traffic, exact: bool, base: Base, scenarios: Scenarios
    ) -> tuple[Floats, Floats]:
        if (traffic, exact) not in self._ripples:
            self._ripples[traffic, exact] = Ripples.of(self._healthy(exact), traffic)
        ripples = self._ripples[traffic, exact]
        if ripples is None:
            return np.full(len(scenarios), np.nan), np.full(len(scenarios), np.nan)
        ripples.start_from(*self._cables_of(base))
        return ripples.after_each(scenarios.start, scenarios.cables)


def _rounded(values: Floats) -> Floats:
    distinct, position = np.unique(values, return_inverse=True)
    return np.array([rounded(value) for value in distinct.tolist()])[position]
