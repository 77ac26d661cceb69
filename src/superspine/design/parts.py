"""The bill of materials, by site."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from superspine.design.cards import card_of
from superspine.design.kinds import EXISTING_SWITCH
from superspine.design.line_systems import FIBRES_IN_PAIR, Line
from superspine.design.optics import GREY_PAIR_GBPS, fibre_pairs
from superspine.network.network import FibreRoute, Network, Site, Span, Trunk
from superspine.spec.fabric_types import LINK_SPEEDS_GBPS


@dataclass(frozen=True, order=True)
class Part:
    site: str
    """A span's fibre, and the amplifiers along it, are listed under both its sites' names."""
    kind: str
    name: str
    power_w: float
    """For one."""
    plain_name: str = field(default="", compare=False)
    """One that leaves out the type of card or module, under which it may be priced too."""

    def price(self, prices: Mapping[str, float]) -> float | None:
        return prices.get(self.name, prices.get(self.plain_name))


def count_parts(network: Network, lines: Mapping[FibreRoute, Line]) -> dict[Part, int]:
    parts: Counter[Part] = Counter()
    for row in network.rows:
        model, cards = network.devices.model[row.start], int(network.devices.cards[row.start])
        if model == EXISTING_SWITCH:
            continue
        site = network.sites[network.devices.site[row.start]].name
        switch, count = network.switch(row.start), row.stop - row.start
        parts[Part(site, "chassis" if cards else "switch", model, switch.power_w)] += count
        if cards:
            card = card_of(network, row.start)
            names = f"{card.name} line card", f"{switch.family or model} line card"
            parts[Part(site, "card", names[0], card.power_w, names[1])] += count * cards

    for trunk in network.trunks:
        for end in (0, 1):
            site = network.sites[network.site_at(trunk, end)].name
            parts[_module(network, trunk, end, site)] += _cages_lit(network, trunk, end)
        if trunk.kind != "span":
            pairs = fibre_pairs(network.catalog.optics[trunk.optic], trunk.links, trunk.gbps)
            parts[Part(site, "fibre", f"fibre pair {trunk.length_m:.10g} m", 0)] += pairs

    for span in network.spans:
        for route in span.routes:
            parts.update(_line_parts(network, span, route, lines[route]))
    return dict(sorted(parts.items()))


def _line_parts(network: Network, span: Span, route: FibreRoute, line: Line) -> Counter[Part]:
    fibre = Part(span.name, "fibre", f"fibre pair {route.spec.length_m:.10g} m", 0)
    parts = Counter({fibre: line.pairs})
    power_w = network.catalog.line_system.amplifier_power_w
    for band, pairs in line.bands.items():
        amplifier = f"{band} band amplifier"
        for site in span.spec.between:
            parts[Part(site, "line", amplifier, power_w)] += pairs * FIBRES_IN_PAIR
            # Both routes of a protected span are behind one mux.
            if route.number == 1 or not span.spec.protected:
                parts[Part(site, "line", f"{band} band mux", 0)] += pairs
        if huts := line.sections - 1:
            parts[Part(span.name, "line", amplifier, power_w)] += huts * pairs * FIBRES_IN_PAIR
    return parts


def bag_power_w(network: Network, site: Site) -> dict[int, float]:
    """What each of the site's BAG switches draws, with its cards and optics."""
    first = site.devices.start
    bare_w = network.switch(first).power_w + site.cards * card_of(network, first).power_w
    power_w = np.full(site.grid.count, bare_w, float)
    for trunk, end in product(network.trunks, (0, 1)):
        if trunk.devices[end] == site.devices:
            _, lit = np.unique(network.cage_ids(trunk.cables, end), return_index=True)
            switches = network.device_at(trunk.cables, end)[lit] - first
            np.add.at(power_w, switches, _module(network, trunk, end, site.name).power_w)
    return dict(enumerate(power_w.tolist(), first))


def module_gbps(network: Network, trunk: Trunk, end: int) -> int:
    return network.links_per_cage(trunk, end) * trunk.gbps


def _module(network: Network, trunk: Trunk, end: int, site: str) -> Part:
    """A grey module is named by its engines, each of which takes a fibre pair."""
    optic, gbps = network.catalog.optics[trunk.optic], module_gbps(network, trunk, end)
    each_gbps = gbps if optic.is_coherent else min(trunk.gbps, GREY_PAIR_GBPS)
    speed = f"{gbps // each_gbps}x{each_gbps}G" if gbps > each_gbps else f"{gbps}G"
    power_w = optic.power_w
    if gbps > LINK_SPEEDS_GBPS[-1] and optic.power_1600g_w is not None:
        power_w = optic.power_1600g_w
    return Part(
        site, "optic", f"{speed} {trunk.optic} optic", power_w, f"{gbps}G {trunk.optic} optic"
    )


def _cages_lit(network: Network, trunk: Trunk, end: int) -> int:
    cages = network.cage_ids(trunk.cables, end)
    return int(np.count_nonzero(np.bincount(cages - cages.min())))
