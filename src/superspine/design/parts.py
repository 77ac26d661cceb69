"""The bill of materials, by site."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from superspine.design.cards import LineCard, card_of
from superspine.design.kinds import EXISTING_SWITCH
from superspine.design.line_systems import FIBRES_IN_PAIR, Line
from superspine.design.optics import GREY_PAIR_GBPS, fibre_pairs
from superspine.network.network import FibreRoute, Network, Site, Span, Trunk
from superspine.spec.catalog.hardware import Optic, Switch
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
    length_m: float = field(default=0, compare=False)
    between_sites: bool = field(default=False, compare=False)
    """With `length_m`, for a pair of fibres."""


def switch_part(site: str, model: str, switch: Switch) -> Part:
    return Part(site, "chassis" if switch.slots else "switch", model, switch.power_w)


def card_part(site: str, model: str, switch: Switch, card: LineCard) -> Part:
    plain_name = f"{switch.family or model} line card"
    return Part(site, "card", f"{card.name} line card", card.power_w, plain_name)


def fibre_part(site: str, length_m: float, between_sites: bool = False) -> Part:
    return Part(site, "fibre", f"fibre pair {length_m:.10g} m", 0, "", length_m, between_sites)


def module_part(site: str, name: str, optic: Optic, link_gbps: int, links: int) -> Part:
    """It carries that many links. A grey one is named by its engines, each with a fibre pair."""
    gbps = links * link_gbps
    each_gbps = gbps if optic.is_coherent else min(link_gbps, GREY_PAIR_GBPS)
    speed = f"{gbps // each_gbps}x{each_gbps}G" if gbps > each_gbps else f"{gbps}G"
    power_w = optic.power_w
    if gbps > LINK_SPEEDS_GBPS[-1] and optic.power_1600g_w is not None:
        power_w = optic.power_1600g_w
    return Part(site, "optic", f"{speed} {name} optic", power_w, f"{gbps}G {name} optic")


def module_of(network: Network, trunk: Trunk, end: int) -> Part:
    site, optic = network.sites[network.site_at(trunk, end)], network.catalog.optics[trunk.optic]
    return module_part(
        site.name, trunk.optic, optic, trunk.gbps, network.links_per_cage(trunk, end)
    )


def cards_in(network: Network, device: int) -> dict[Part, int]:
    if not (cards := int(network.devices.cards[device])):
        return {}
    site, model = network.sites[network.devices.site[device]].name, network.devices.model[device]
    return {card_part(site, model, network.switch(device), card_of(network, device)): cards}


def count_parts(network: Network, lines: Mapping[FibreRoute, Line]) -> dict[Part, int]:
    parts: Counter[Part] = Counter()
    for row in network.rows:
        model = network.devices.model[row.start]
        if model == EXISTING_SWITCH:
            continue
        site, count = network.sites[network.devices.site[row.start]].name, row.stop - row.start
        parts[switch_part(site, model, network.switch(row.start))] += count
        for card, cards in cards_in(network, row.start).items():
            parts[card] += count * cards

    for trunk in network.trunks:
        if trunk.kind != "span":
            parts.update(_modules(network, trunk))
            pairs = fibre_pairs(network.catalog.optics[trunk.optic], trunk.links, trunk.gbps)
            site = network.sites[network.site_at(trunk, 0)].name
            parts[fibre_part(site, trunk.length_m)] += pairs
    parts.update(count_span_parts(network, lines))
    return dict(sorted(parts.items()))


def count_span_parts(network: Network, lines: Mapping[FibreRoute, Line]) -> Counter[Part]:
    """Their optics, fibre and line systems."""
    parts: Counter[Part] = Counter()
    for span in network.spans:
        for trunk in span.trunks:
            parts.update(_modules(network, trunk))
        for route in span.routes:
            parts.update(_line_parts(network, span, route, lines[route]))
    return parts


def _line_parts(network: Network, span: Span, route: FibreRoute, line: Line) -> Counter[Part]:
    parts = Counter({fibre_part(span.name, route.spec.length_m, True): line.pairs})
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
            np.add.at(power_w, switches, module_of(network, trunk, end).power_w)
    return dict(enumerate(power_w.tolist(), first))


def module_gbps(network: Network, trunk: Trunk, end: int) -> int:
    return network.links_per_cage(trunk, end) * trunk.gbps


def _modules(network: Network, trunk: Trunk) -> Counter[Part]:
    """One for each cage that is lit."""
    modules: Counter[Part] = Counter()
    for end in (0, 1):
        cages = network.cage_ids(trunk.cables, end)
        lit = np.count_nonzero(np.bincount(cages - cages.min()))
        modules[module_of(network, trunk, end)] += int(lit)
    return modules
