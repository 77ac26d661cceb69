"""What each tier makes of the routes that it hears, under a policy and an arithmetic."""

from dataclasses import dataclass

import numpy as np

from superspine.network.network import Network
from superspine.routing.arithmetic import EXACT, Arithmetic
from superspine.routing.bgp import Arcs, Choice, Routes, choose
from superspine.routing.policy import Policy


@dataclass(frozen=True, eq=False)
class TierPolicy:
    network: Network
    policy: Policy
    arithmetic: Arithmetic = EXACT

    def in_fabric(self, fabric: int, arcs: Arcs, offered: Routes) -> Choice:
        return choose(arcs, offered, self.policy.fabrics[fabric].weighted, self.arithmetic.fabric)

    def in_bag(self, arcs: Arcs, offered: Routes) -> Choice:
        return choose(arcs, offered, self.policy.bag_weighted, self.arithmetic.bag)

    def in_core(self, fabric: int, arcs: Arcs, offered: Routes) -> Choice:
        """A fabric as one router. In a DSF, each EDSW's share is that of its uplinks together."""
        weighted = self.network.fabrics[fabric].shape.scheduled
        return choose(arcs, offered, weighted, self.arithmetic.core)

    def top_to_bag(self, fabric: int, choice: Choice, aggregate: bool) -> Routes:
        own = self.policy.fabrics[fabric]
        value = choice.total
        if own.counts_uplinks:
            value = np.full(len(choice.rank), float(self.arithmetic.uplink_units))
        elif aggregate:
            value = self.arithmetic.advertised(("up", fabric, 0), value)
        prepends = own.gate.prepends(choice.paths) if aggregate and own.gate else 0
        return choice.advertise(value, prepends)

    def bag_onward(self, fabric: int, choice: Choice) -> Routes:
        """From the BAG layer of the prefix's own site."""
        if self.policy.fabrics[fabric].span_link_units:
            return choice.advertise()
        site = self.network.fabrics[fabric].site
        return choice.advertise(self.arithmetic.advertised(("bag", site, site), choice.total))

    def downward(self, fabric: int, row: int, choice: Choice) -> Routes:
        """From a row of `fabric` to the one below, for another fabric's prefix."""
        return choice.advertise(self.arithmetic.advertised(("down", fabric, row), choice.total))
