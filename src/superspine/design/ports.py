"""Which cage and lane each link takes, and whether the switches have enough."""

from dataclasses import dataclass

import numpy as np

from superspine.catalog.hardware import Catalog, Optic
from superspine.design.arrays import Ints, ceil_div, ordinals
from superspine.design.cages import dealing_order, links_per_cage
from superspine.design.fabrics import link_speed_gbps
from superspine.design.shape import Row, Shape, Tier


@dataclass(frozen=True)
class Ports:
    """One end of each of some links."""

    cage: Ints
    lane: Ints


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
    lower_faces_up = shape.rows.index(tier.lower) < shape.rows.index(tier.upper)
    ends = []
    for row, switches, faces_up in (
        (tier.lower, tier.ends[0], lower_faces_up),
        (tier.upper, tier.ends[1], not lower_faces_up),
    ):
        switch = catalog.switches[row.model]
        order = dealing_order(switch, cards[row])
        turn = ordinals(np.repeat(switches, tier.links))
        cage, lane = np.divmod(turn, links_per_cage(switch, optic, tier.gbps))
        ends.append(Ports(order[::-1][cage] if faces_up else order[cage], lane))
    return ends[0], ends[1]


def cages_needed(switches: Ints, count: int, lanes: int) -> Ints:
    """For each of `count` switches, given the switch of each link."""
    return np.asarray(-(-np.bincount(switches, minlength=count) // lanes))


def deal_ports(switches: Ints, lanes: int, order: Ints, taken: Ints) -> Ports:
    """Give each link the next cage in `order`, and add the cages used to each switch's `taken`.

    Second lanes fill only after all first lanes, so that a cage serves two neighbours.
    """
    needed = cages_needed(switches, len(taken), lanes)
    lane, turn = np.divmod(ordinals(switches), needed[switches])
    ports = Ports(order[taken[switches] + turn], lane)
    taken += needed
    return ports
