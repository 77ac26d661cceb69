"""Some traffic's loads under many failures of uplinks and spans."""

from collections import defaultdict
from typing import Self

import numpy as np

from superspine.base.arrays import Floats, Ints, contains, joined, sorted_once
from superspine.network.traffic import Traffic
from superspine.routing.engine import Routed
from superspine.routing.ripples.graph import Builder
from superspine.routing.ripples.layout import LIVE, Failures
from superspine.routing.ripples.trials import settle, try_each
from superspine.spec.traffic import Edge

# Links are counted once for each prefix. Each can take up to 48 bytes in every process.
MOST_ARCS = 30_000_000


class Ripples:
    @classmethod
    def of(cls, healthy: Routed, traffic: Traffic) -> Self | None:
        """None for traffic that is too large, has a hose, or is not all delivered."""
        if traffic.has_hose or not traffic.pairs():
            return None
        if not healthy.carry(traffic).scale or healthy.gpus_cut_off or healthy.cut_off:
            return None
        builder = Builder(healthy)
        for rates_gbps in _by_target(traffic, len(healthy.endpoints)):
            builder.add(rates_gbps)
            if builder.arcs > MOST_ARCS:
                return None
        return cls(healthy, traffic, builder)

    def __init__(self, healthy: Routed, traffic: Traffic, builder: Builder) -> None:
        self.network = network = healthy.network
        self.graph, links = builder.graph()
        self._whole = self.graph.links["state"].copy()
        self._failed = self._drained = joined([])
        self._is_sure = settle(self.graph)

        outer = [trunk for trunk in network.trunks if trunk.kind != "inside"]
        ends = [joined([links[trunk, end] for trunk in outer]) for end in (0, 1)]
        self._links = np.column_stack(ends).astype(np.int32)
        # For each trunk, what turns a bundle's number into its row of `_links`.
        self._offsets, rows = np.zeros(len(network.trunks), np.int64), 0
        for at, trunk in enumerate(network.trunks):
            self._offsets[at] = rows - trunk.bundles.start
            rows += len(links[trunk, 0]) if trunk.kind != "inside" else 0

        # The loads deep inside a DSF do not depend on which uplinks the traffic takes.
        peaks = healthy.carry(traffic).direction_peaks.items()
        self._fixed_peak = max((peak for own, peak in peaks if own not in links), default=0)

    def _links_of(self, cables: Ints) -> Ints:
        bundles = self.network.cables.bundle[cables]
        return self._links.take(
            self._offsets[self.network.bundles.trunk[bundles]] + bundles, axis=0
        )

    def start_from(self, failed: Ints, drained: Ints) -> None:
        """Later failures come on top of these, which must all be uplinks or on spans."""
        if np.array_equal(failed, self._failed) and np.array_equal(drained, self._drained):
            return
        self._failed, self._drained = failed, drained
        unusable = sorted_once(joined([failed, drained]))
        state = self._whole.copy()
        np.subtract.at(state, self._links_of(failed).ravel(), np.int32(LIVE))
        np.subtract.at(state, self._links_of(unusable).ravel(), np.int32(1))
        self.graph.links["state"] = state
        self._is_sure = settle(self.graph)

    def after_each(self, start: Ints, cables: Ints) -> tuple[Floats, Floats]:
        """The highest load and the strain, with `cables[start[i]:start[i + 1]]` failed.

        A result also shows that nothing is dropped or cut off. NaN shows nothing.
        """
        is_new = ~contains(self._failed, cables)
        start, cables = np.append(0, is_new.cumsum())[start], cables[is_new]
        results = np.full((len(start) - 1, 2), np.nan)
        if self._is_sure:
            failures = Failures(start, self._links_of(cables), contains(self._drained, cables))
            try_each(self.graph, failures, results)
        return np.maximum(results[:, 0], self._fixed_peak), results[:, 1]


def _by_target(traffic: Traffic, fabrics: int) -> list[dict[Edge, float]]:
    rates_gbps: dict[int, dict[Edge, float]] = defaultdict(lambda: defaultdict(float))
    for entry in traffic.entries:
        for edge in entry.pairs():
            rates_gbps[edge[1]][edge] += entry.gbps
    # A route that carries nothing still shows that its fabric is not cut off.
    for at in sorted(set(range(fabrics)) - traffic.joined):
        rates_gbps[at][min(traffic.joined), at] += 0
    return list(rates_gbps.values())
