"""What each tier makes of the routes that it hears, under a policy and an arithmetic."""

from dataclasses import dataclass

import numpy as np

from superspine.design.network import Network
from superspine.routing.arithmetic import BAG, EXACT, Arithmetic
from superspine.routing.bgp import Arcs, Choice, Routes, choose
from superspine.routing.policy import Policy


@dataclass(frozen=True, eq=False)
class Speakers:
    network: Network
    policy: Policy
    arithmetic: Arithmetic = EXACT

    def in_fabric(self, fabric: int, arcs: Arcs, offered: Routes) -> Choice:
        return choose(arcs, offered, self.policy.fabrics[fabric].weighted, self.arithmetic.fabric)

    def in_bag(self, arcs: Arcs, offered: Routes) -> Choice:
        return choose(arcs, offered, self.policy.bag_weighted, self.arithmetic.bag)

    def in_core(self, arcs: Arcs, offered: Routes) -> Choice:
        """A DSF as one router: each EDSW's share is that of its uplinks together."""
        return choose(arcs, offered, True, self.arithmetic.fabric)

    def top_to_bag(self, fabric: int, choice: Choice, aggregate: bool) -> Routes:
        own = self.policy.fabrics[fabric]
        value = np.ones(len(choice.rank)) if own.counts_uplinks else choice.total
        prepends = own.gate.prepends(choice.paths) if aggregate and own.gate else 0
        return choice.advertise(value, prepends)

    def bag_onward(self, fabric: int, choice: Choice) -> Routes:
        """From the BAG layer of the prefix's own site."""
        speaker = (BAG, self.network.fabrics[fabric].site)
        return choice.advertise(self.arithmetic.advertised(speaker, fabric, choice.total))

    def downward(self, fabric: int, row: int, target: int, choice: Choice) -> Routes:
        """From a row of `fabric` to the one below, for a prefix of `target`."""
        return choice.advertise(self.arithmetic.advertised((fabric, row), target, choice.total))
