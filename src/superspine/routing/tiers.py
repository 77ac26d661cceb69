"""What each tier makes of the routes that it hears, under a policy and an arithmetic."""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints
from superspine.network.network import Network
from superspine.routing.arithmetic import Arithmetic, Rules
from superspine.routing.bgp import Choice, Hearing, Routes
from superspine.routing.kernels import NO_ROUTE
from superspine.routing.policy import Gate, Policy
from superspine.routing.scaling import Scale

TOP = -1


@dataclass(frozen=True, eq=False)
class TierPolicy:
    network: Network
    policy: Policy
    arithmetic: Arithmetic

    def origin(self, fabric: int, count: int, at: int | slice) -> Routes:
        """A prefix that those of `count` leaves originate."""
        rank = np.full(count, NO_ROUTE)
        rank[at] = 1
        return Routes(rank, np.full(count, float(self.policy.fabrics[fabric].unit_bytes)))

    def in_fabric(self, fabric: int, row: int) -> Hearing:
        """At that row, for routes from another row of the fabric."""
        own = self.policy.fabrics[fabric]
        return Hearing(self.arithmetic.fabrics[fabric][row], 0 if own.weighted else own.unit_bytes)

    def from_bag(self, fabric: int) -> Hearing:
        own = self.policy.fabrics[fabric]
        return Hearing(self.arithmetic.fabrics[fabric][TOP], 0 if own.hears_bag else own.unit_bytes)

    def from_tops(self, fabric: int) -> Hearing:
        rules = self.arithmetic.bags[self.network.fabrics[fabric].site]
        heard = self.policy.fabrics[fabric].heard_by_bag
        return Hearing(rules, 0 if heard else self.policy.unit_bytes)

    def from_spans(self, rules: Rules) -> Hearing:
        return Hearing(rules, 0 if self.policy.spans_weighted else self.policy.unit_bytes)

    def in_core(self, fabric: int) -> Hearing:
        """A fabric as one router. In a DSF, each EDSW's share is that of its uplinks together."""
        weighted = self.network.fabrics[fabric].shape.scheduled
        return Hearing(self.arithmetic.fabrics[fabric][TOP], 0 if weighted else 1)

    def top_to_bag(self, fabric: int, choice: Choice, aggregate: bool) -> Routes:
        own = self.policy.fabrics[fabric]
        value = choice.total
        if own.counts_uplinks:
            value = np.full(len(choice.rank), float(own.uplink_bytes))
        elif aggregate:
            value = self.arithmetic.advertised(("up", fabric, 0), value)
        return choice.advertise(value, _prepends(own.gate, choice) if aggregate and own.gate else 0)

    def home_scale(self, fabric: int) -> Scale | None:
        """Of what the BAG layer of the fabric's own site advertises for it."""
        if self.policy.fabrics[fabric].span_link_units:
            return None
        site = self.network.fabrics[fabric].site
        return self.arithmetic.scales.get(("bag", site, site))

    def bag_onward(self, fabric: int, choice: Choice) -> Routes:
        return choice.scaled(self.home_scale(fabric))

    def down_scale(self, fabric: int, row: int) -> Scale | None:
        """Of what a row of `fabric` advertises to the one below, for another fabric's prefix."""
        return self.arithmetic.scales.get(("down", fabric, row))

    def downward(self, fabric: int, row: int, choice: Choice) -> Routes:
        return choice.scaled(self.down_scale(fabric, row))


def _prepends(gate: Gate, choice: Choice) -> Ints:
    """At each top switch, given what it has chosen for the aggregate."""
    if gate.counts_paths:
        lost = (gate.most_paths(0) - choice.paths) // gate.links
    else:
        arcs = choice.arcs
        silent = (arcs.live == 0) | (choice.offered.rank[arcs.sender] >= NO_ROUTE)
        lost = np.bincount(arcs.receiver[silent], minlength=arcs.receivers)
    return np.minimum(lost, gate.grades)
