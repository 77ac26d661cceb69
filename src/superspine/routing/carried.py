"""Some traffic on a routed network: the load on each link, and how far all of it can grow."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from superspine.base.arrays import Floats
from superspine.network.traffic import Traffic
from superspine.routing.bgp import Arcs, Direction
from superspine.routing.hose import bound_loads, worst_loads
from superspine.routing.interior import Drop, EdgeLoads
from superspine.spec.traffic import Edge, Entry

if TYPE_CHECKING:
    from superspine.routing.engine import Routed

# Digits kept of a result, so that the order of floating-point sums cannot show in it.
SIGNIFICANT_DIGITS = 10

LinkLoads = dict[Arcs, Floats]
"""The share of one link's capacity, for each arc."""


def margin_used(before: float, after: float) -> float:
    """The share of a link's spare capacity that is taken when its load grows."""
    return 1 if after >= 1 else (after - before) / (1 - before)


def rounded(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")


class Carried:
    """An entry that has lost a fabric closes up round it, and `scale_left` is for what remains.

    That ranks such states, and lets work go on in one. It is never a verdict: `scale` is then 0.
    """

    def __init__(self, routed: "Routed", traffic: Traffic, before: "Carried | None") -> None:
        # `routed` keeps this. To keep it in turn would leave their arrays to the cycle collector.
        self.state, self.traffic, self._before = routed.state, traffic, before
        self.members: dict[Entry, tuple[int, ...]] = {}
        """The fabrics that each entry keeps."""
        self.parts: dict[Entry, dict[Edge | None, EdgeLoads]] = {}
        """Each of its pairs at 1 Gb/s; or, under None, the bound of a whole hose."""
        for entry in traffic.entries:
            if entry.job and len(entry.fabrics) == 1 and routed.works_inside(entry.fabrics[0]):
                self._place(routed, entry, entry.fabrics)
                continue
            # An entry that drops nothing proves that none of its fabrics is cut off.
            if all(routed.endpoints[at].is_live for at in entry.fabrics):
                self._place(routed, entry, entry.fabrics)
                if not self.drops_some(entry):
                    continue
            self._place(routed, entry, routed.joined_among(entry.fabrics))

    def _place(self, routed: "Routed", entry: Entry, members: tuple[int, ...]) -> None:
        self.members[entry] = members
        if entry.kind == "hose" and self.traffic.bounded and len(members) > 1:
            bound = bound_loads(routed.paths, [routed.endpoints[at] for at in members])
            self.parts[entry] = {None: bound}
        else:
            self.parts[entry] = {edge: routed.flow(edge) for edge in entry.pairs(members)}

    @cached_property
    def flows(self) -> dict[Edge, EdgeLoads]:
        parts = self.parts.values()
        return {edge: flow for own in parts for edge, flow in own.items() if edge}

    def lost(self, entry: Entry) -> list[int]:
        return [at for at in entry.fabrics if at not in self.members[entry]]

    @cached_property
    def loses_fabric(self) -> bool:
        """Whether some traffic has no path, or some job no fabric."""
        return any(
            members != entry.fabrics
            for entry, members in self.members.items()
            if entry.job or len(entry.fabrics) > 1
        )

    def drops_some(self, entry: Entry) -> bool:
        return any(part.drops for part in self.parts[entry].values())

    @cached_property
    def drops_traffic(self) -> bool:
        return any(map(self.drops_some, self.parts))

    def drops(self) -> Iterator[tuple[Edge, Drop]]:
        return ((edge, drop) for edge, flow in self.flows.items() for drop in flow.drops)

    def loads_of(self, entry: Entry, only: set[Arcs] | None = None) -> LinkLoads:
        """At its need. A hose is at its worst on each link."""
        terms: dict[Arcs, dict[Edge | None, Floats]] = defaultdict(dict)
        for edge, part in self.parts[entry].items():
            if only is not None and only.isdisjoint(part.loads):
                continue
            for arcs, load in part.loads.items():
                if only is None or arcs in only:
                    terms[arcs][edge] = load
        loads = {}
        for arcs, by_edge in terms.items():
            first, *others = by_edge.values()
            if entry.kind == "hose" and others:
                load = worst_loads({edge: own for edge, own in by_edge.items() if edge})
            else:
                load = sum(others, first)
            loads[arcs] = load * (entry.gbps / self._speeds(arcs))
        return loads

    def _speeds(self, arcs: Arcs) -> Floats | float:
        if not self.state.slowed:
            return 1
        trunk = arcs.trunk(self.state.network)
        slowest = self.state.links[trunk].slowest
        return 1 if slowest is None else slowest[arcs.bundle - trunk.bundles.start]

    def _total(self, only: set[Arcs] | None) -> LinkLoads:
        total = EdgeLoads()
        for entry in self.parts:
            total.include(EdgeLoads(self.loads_of(entry, only)))
        return total.loads

    @cached_property
    def loads(self) -> LinkLoads:
        """With every entry at its need."""
        return self._total(None)

    @cached_property
    def _changed(self) -> set[Arcs] | None:
        """Where some part differs from the earlier state's. None if that may be anywhere."""
        before = self._before
        if before is None or before.members != self.members:
            return None
        changed: set[Arcs] = set()
        for entry, parts in self.parts.items():
            earlier = before.parts[entry]
            for edge, part in parts.items():
                if part is not earlier[edge]:
                    changed.update(part.loads, earlier[edge].loads)
        return changed

    @cached_property
    def _new_peaks(self) -> dict[Arcs, float]:
        return {arcs: float(load.max()) for arcs, load in self._total(self._changed).items()}

    @cached_property
    def _peaks(self) -> dict[Arcs, float]:
        """Only links on which some part has changed are summed again."""
        if self._before is None or self._changed is None:
            return self._new_peaks
        peaks = dict(self._before._peaks)
        for arcs in self._changed:
            peaks.pop(arcs, None)
        return peaks | self._new_peaks

    @cached_property
    def peak(self) -> float:
        """The fullest link's load."""
        return float(max(self._peaks.values(), default=0))

    @cached_property
    def direction_peaks(self) -> dict[Direction, float]:
        """The fullest link's load, in each direction that has any."""
        return {self._direction(arcs): peak for arcs, peak in self._peaks.items()}

    def _direction(self, arcs: Arcs) -> Direction:
        return arcs.trunk(self.state.network), arcs.receiver_end

    @property
    def strain(self) -> float:
        """The share of the earlier state's margin that this one has used, where it used most.

        Each direction has a margin: the spare capacity of its fullest link.
        """
        if not self.holds:
            return 1
        strain, before = 0.0, self._before or self
        for arcs, peak in self._new_peaks.items():
            earlier = before.direction_peaks.get(self._direction(arcs), 0)
            if peak > earlier:
                strain = max(strain, margin_used(earlier, peak))
        return strain

    def _most(self, need: float) -> float | None:
        if not any(self.parts.values()):
            return None
        return 0.0 if self.drops_traffic else rounded(need / self.peak)

    @property
    def scale_left(self) -> float | None:
        """None if no entry has two fabrics."""
        return self._most(1)

    @property
    def gbps_left(self) -> float | None:
        """The first entry's rate at that scale."""
        return self._most(self.traffic.entries[0].gbps)

    @property
    def scale(self) -> float | None:
        """How far all entries can grow together. None if there never was any traffic."""
        return 0.0 if self.loses_fabric else self.scale_left

    @property
    def holds(self) -> bool:
        return self.scale is None or self.scale >= 1
