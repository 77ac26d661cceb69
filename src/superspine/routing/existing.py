"""The inside of an existing fabric, which is not known.

Assumed: it is non-blocking, and a border switch reaches every host of the prefixes that it
advertises. Each plane sends an equal share, split equally between its borders that have a best
route. Prefixes that the same borders advertise are one class, and all classes receive alike.
"""

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, joined
from superspine.routing.bgp import Arcs, Choice, ones
from superspine.routing.interior import Drop, EdgeLoads, FlowGraph, Step, one_router
from superspine.routing.kernels import NO_ROUTE
from superspine.routing.state import Links
from superspine.routing.tiers import TierPolicy


class Opaque:
    def __init__(self, bgp: TierPolicy, fabric: int, links: list[Links]) -> None:
        self.bgp, self.id = bgp, fabric
        self.fabric = bgp.network.fabrics[fabric]
        shape, first = self.fabric.shape, self.fabric.devices.start
        tops = np.arange(shape.tops.count)
        self.everywhere = np.ones(len(tops), bool)
        self.core = one_router(bgp, fabric, self.everywhere, self.everywhere)
        self.aggregate = bgp.top_to_bag(fabric, self.core.heard, aggregate=True)

        self.classes: list[Ints] = []
        self.specifics = []
        for borders in shape.advertisers(bgp.network.region.families):
            advertises = np.isin(tops, borders)
            heard = one_router(bgp, fabric, advertises, advertises).heard
            self.classes.append(first + np.array(borders))
            self.specifics.append(bgp.top_to_bag(fabric, heard, aggregate=True))
        plane, each = np.array([border.plane for border in shape.borders]), ones(len(tops))
        self.planes = Arcs(plane, tops, plane.max() + 1, len(tops), tops, each, each, each, 0)
        self.steps = [Step(bgp.in_core(fabric), self.planes, None, None)]

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        """A prefix with no uplink stays live, so that its traffic is seen to be dropped."""
        return np.full(len(self.classes), has_uplink.any()), self.everywhere

    def send(self, at_tops: Choice, shares: Floats, tally: EdgeLoads) -> Floats:
        choice = self.steps[0].choose(at_tops)
        flow = np.full(self.planes.receivers, shares.sum() / self.planes.receivers)
        stuck = choice.rank >= NO_ROUTE
        if stuck.any():
            borders = self.fabric.devices.start + np.flatnonzero(stuck[self.planes.receiver])
            tally.drops.append(Drop(borders, None, float(flow[stuck].sum()), False))
        return choice.forward(flow)[1]

    def receive(self, flows: Floats, tally: EdgeLoads) -> None:
        """There is no link inside to load."""

    def flow_graph(self) -> FlowGraph:
        """Each border counts as a leaf, so nothing inside limits the flow."""
        none = joined([])
        return FlowGraph(len(self.everywhere), len(self.everywhere), none, none, np.zeros(0))
