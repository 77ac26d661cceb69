"""Which cage and lane each link takes, and whether the switches have enough."""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Bools, Ints, ceil_div, ordinals
from superspine.design.kinds import link_speed_gbps
from superspine.design.wiring import Ports, Wires
from superspine.network.cages import dealing_order, links_per_cage
from superspine.network.shape import Row, Shape, Tier
from superspine.spec.catalog.hardware import Catalog, Optic, Switch


def gpu_links(shape: Shape, catalog: Catalog) -> tuple[int, int]:
    """The links that each GPU has to its leaf, and their speed."""
    gbps = link_speed_gbps(catalog, shape.gpu_gbps, shape.leaves.model)
    return int(np.ceil(shape.gpu_gbps / gbps)), gbps


def inner_cages(shape: Shape, row: Row, catalog: Catalog, optic: Optic) -> int:
    """The cages that one switch of the row needs for GPUs and for links inside its fabric."""
    needs = []
    if row == shape.leaves:
        links, gbps = gpu_links(shape, catalog)
        needs.append((int(shape.leaf_gpus.max()) * links, gbps))
    for tier in shape.tiers:
        if tier.lower == row:
            needs.append((tier.fan_up * tier.links, tier.gbps))
        if tier.upper == row:
            needs.append((tier.fan_down * tier.links, tier.gbps))
    switch = catalog.switches[row.model]
    return sum(ceil_div(links, links_per_cage(switch, optic, gbps)) for links, gbps in needs)


def tier_ports(
    shape: Shape, tier: Tier, cards: dict[Row, int], catalog: Catalog, optic: Optic
) -> tuple[Ports, Ports]:
    """Links towards GPUs fill cages from the first, and links towards BAG from the last.

    So a port follows from the neighbour's position alone, and adding neighbours moves none.
    """
    ends = []
    for end, row in enumerate((tier.lower, tier.upper)):
        switches, faces_up = tier.ends[end], end == shape.inner_end(tier)
        switch = catalog.switches[row.model]
        order = dealing_order(switch, cards[row])
        turn = ordinals(np.repeat(switches, tier.links))
        cage, lane = np.divmod(turn, links_per_cage(switch, optic, tier.gbps))
        ends.append(Ports(order[::-1][cage] if faces_up else order[cage], lane))
    return ends[0], ends[1]


@dataclass(frozen=True)
class TrunkEnd:
    """One end of the links of a trunk that takes its ports from a CageAllocator."""

    switches: Ints
    held: Ports
    """From a lock; -1 for a link that has no port yet."""

    @classmethod
    def of(cls, wires: Wires, end: int) -> "TrunkEnd":
        none = np.full(len(wires.a), -1)
        return cls(wires.switches(end), wires.laid.ports[end] if wires.laid else Ports(none, none))

    def held_lanes(self, count: int, cages: int) -> Ints:
        """For each switch and cage, a bit for each lane that is held."""
        lanes, old = np.zeros((count, cages), np.int64), self.held.cage >= 0
        np.add.at(lanes, (self.switches[old], self.held.cage[old]), 1 << self.held.lane[old])
        return lanes

    def cages_needed(self, count: int, lanes: int) -> Ints:
        held = (self.held_lanes(count, int(self.held.cage.max()) + 1) > 0).sum(axis=1)
        links = np.bincount(self.switches, minlength=count)
        return np.asarray(np.maximum(held, -(-links // lanes)))


class CageAllocator:
    """The free cages of a row of switches, handed out over cards in turn."""

    def __init__(self, switch: Switch, order: Ints, taken: Bools, holes: Bools) -> None:
        """`taken` and `holes` have a row for each switch. Holes are used last of all."""
        # Each cage's class: 0 if it was never used, 1 if it is a hole, and 2 if it is taken.
        cage_class = np.where(taken, 2, holes)[:, order]
        switches, card = np.arange(len(taken))[:, None], order // switch.cages
        group = np.ravel_multi_index((switches, cage_class, card), (len(taken), 3, card.max() + 1))
        place_on_card = ordinals(group.ravel()).reshape(group.shape)
        turn = cage_class * len(order) + place_on_card
        self.free = order[np.argsort(turn, axis=1, kind="stable")]
        self.dealt = np.zeros(len(taken), np.int64)

    def deal(self, end: TrunkEnd, lanes: int) -> Ports:
        """Second lanes fill only after all first lanes, so that a cage serves two neighbours."""
        cage, lane = end.held.cage.copy(), end.held.lane.copy()
        if lanes == 2 and 0 < (cage < 0).sum() < len(cage):
            held = end.held_lanes(*self.free.shape)
            for switch, half_used in np.argwhere((held == 1) | (held == 2)):
                link = np.flatnonzero((end.switches == switch) & (cage < 0))[:1]
                cage[link], lane[link] = half_used, 2 - held[switch, half_used]
        new = cage < 0
        switches = end.switches[new]
        needed = -(-np.bincount(switches, minlength=len(self.dealt)) // lanes)
        lane[new], turn = np.divmod(ordinals(switches), needed[switches])
        cage[new] = self.free[switches, self.dealt[switches] + turn]
        self.dealt += needed
        return Ports(cage, lane)
