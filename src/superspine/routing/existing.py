"""The inside of an existing fabric, which is not known.

Assumed: it is non-blocking, every border switch reaches every host, and its traffic is split
equally between the border switches that have a best route.
"""

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, indices, joined
from superspine.routing.bgp import Choice
from superspine.routing.interior import Drop, EdgeLoads, FlowGraph, one_router
from superspine.routing.kernels import NO_ROUTE
from superspine.routing.state import Links
from superspine.routing.tiers import TierPolicy


class Opaque:
    def __init__(self, bgp: TierPolicy, fabric: int, links: list[Links]) -> None:
        self.bgp, self.id = bgp, fabric
        self.fabric = bgp.network.fabrics[fabric]
        self.classes: list[Ints] = [indices(self.fabric.devices)]
        self.everywhere = np.ones(self.fabric.shape.tops.count, bool)
        self.core = one_router(bgp, fabric, self.everywhere, self.everywhere)
        self.aggregate = bgp.top_to_bag(fabric, self.core.heard, aggregate=True)
        self.specifics = [self.aggregate]

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        return np.array([has_uplink.any()]), self.everywhere

    def send(self, at_tops: Choice, shares: Floats, tally: EdgeLoads) -> Floats:
        choice = self.bgp.in_core(self.id, self.core.arcs, at_tops.advertise())
        if choice.rank[0] >= NO_ROUTE:
            tally.drops.append(Drop(self.classes[0], None, shares[0], False))
        return choice.forward(shares)[1]

    def receive(self, flows: dict[int, Floats], tally: EdgeLoads) -> None:
        """There is no link inside to load."""

    def flow_graph(self) -> FlowGraph:
        """Each border counts as a leaf, so nothing inside limits the flow."""
        none = joined([])
        return FlowGraph(len(self.everywhere), len(self.everywhere), none, none, np.zeros(0))
