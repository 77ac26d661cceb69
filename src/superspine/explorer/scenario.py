"""One scenario on the explorer's design: its figures, its loads and a trace through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superspine.analysis.study import Study
from superspine.analysis.whatif import Case, WhatIf, explain
from superspine.base.arrays import Bools
from superspine.base.findings import for_each, refusal, suggest
from superspine.explorer.loads import Loads
from superspine.network.network import Fabric
from superspine.network.selectors import select, select_slow
from superspine.routing.bgp import Direction
from superspine.routing.engine import Routed


@dataclass(frozen=True)
class TracedHop:
    source: str
    target: str
    length_m: float
    bundles: int
    of_bundles: int
    share: float


@dataclass(frozen=True, eq=False)
class Trace:
    source: str
    target: str
    loads: Loads
    hops: list[TracedHop]
    dropped: float


def _outward(fabric: Fabric) -> list[Direction]:
    ends = [fabric.shape.inner_end(tier) for tier in fabric.shape.tiers]
    return [*zip(fabric.tiers, ends, strict=True), (fabric.uplinks, 0)]


class Scenario:
    def __init__(self, study: Study, case: Case) -> None:
        self.study, self.network, self.case = study, study.network, case
        selectors = (case.fail, case.drain)
        self.failed, self.drained = for_each(lambda own: select(self.network, own), selectors)
        self.slowed = select_slow(self.network, case.degrade)

    @cached_property
    def routed(self) -> Routed:
        return self.study.routed.after(self.failed.cables, self.drained.cables, self.slowed)

    @cached_property
    def what_if(self) -> WhatIf:
        return explain(self.study.design, self.routed, self.case, self.study.bound)

    @cached_property
    def loads(self) -> Loads:
        return Loads(self.routed, self.routed.carried.loads)

    @cached_property
    def marks(self) -> dict[str, Bools]:
        """The switches that are down, those that are drained, and those that drop traffic."""
        marks = {name: np.zeros(self.network.size, bool) for name in ("down", "drained", "drops")}
        marks["down"][self.failed.devices] = marks["drained"][self.drained.devices] = True
        for _, drop in self.routed.carried.drops():
            marks["drops"][drop.devices] = True
        return marks

    def trace(self, text: str) -> Trace:
        """`SOURCE,TARGET`: where the routing takes one fabric's traffic to another."""
        names, routed = [fabric.name for fabric in self.network.fabrics], self.routed
        source, _, target = text.partition(",")
        for name in (source, target):
            if name not in names or source == target:
                message = f"{text!r} is not two different fabrics"
                raise refusal("unknown-name", message, suggest(name, names))
        ends = [routed.endpoints[names.index(name)] for name in (source, target)]
        if not all(end.is_live for end in ends):
            return Trace(source, target, Loads(routed, {}), [], 1)
        flow = routed.flow((ends[0].id, ends[1].id))
        loads, (out, into) = Loads(routed, flow.loads), (end.fabric for end in ends)
        directions = _outward(out) + list(self._in_order(loads, out.site))
        directions += [(trunk, 1 - end) for trunk, end in reversed(_outward(into))]
        hops = [hop for direction in directions if (hop := self._hop(direction, loads)).bundles]
        return Trace(source, target, loads, hops, float(sum(drop.share for drop in flow.drops)))

    def _in_order(self, loads: Loads, site: int) -> Iterator[Direction]:
        directions = self.routed.engine.backbones.arcs.items()
        used = [direction for direction, arcs in directions if arcs in loads.loads]
        reached = [site]
        for here in reached:
            for trunk, end in used:
                near, far = self.network.site_at(trunk, end), self.network.site_at(trunk, 1 - end)
                if near == here:
                    if far not in reached:
                        reached.append(int(far))
                    yield trunk, end

    def _tier_name(self, device: int) -> str:
        network, devices = self.network, self.network.devices
        if devices.fabric[device] < 0:
            return f"{network.sites[devices.site[device]].name} BAG"
        return f"{network.fabric_of(device).name} {devices.role[device].upper()}"

    def _hop(self, direction: Direction, loads: Loads) -> TracedHop:
        trunk, end = direction
        carried = loads.carried(trunk)[end]
        source, target = (self._tier_name(trunk.devices[own].start) for own in (end, 1 - end))
        used, share = int((carried > 0).sum()), round(float(carried.sum()), 9)
        return TracedHop(source, target, trunk.length_m, used, len(carried), share)
