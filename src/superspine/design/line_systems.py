"""What lights each fibre route: its pairs, and for coherent optics its muxes and amplifiers."""

import math
from dataclasses import dataclass

from superspine.design.channels import Channels, grid_ghz
from superspine.design.optics import fibre_pairs
from superspine.network.network import FibreRoute, Network

# A pair is one fibre each way, and each has an amplifier at both ends.
FIBRES_IN_PAIR = 2


@dataclass(frozen=True)
class Line:
    pairs: int
    sections: int
    """The stretches of fibre between amplifiers; 0 with grey optics."""
    bands: dict[str, int]
    """The pairs on which each band is lit. Each needs muxes and amplifiers of its own."""


def line_of(network: Network, channels: Channels, route: FibreRoute) -> Line:
    optic = network.catalog.optics[route.trunk.optic]
    pairs = fibre_pairs(optic, route.links, route.trunk.gbps)
    if not optic.is_coherent:
        return Line(pairs, 0, {})
    sections = math.ceil(route.spec.length_m / network.catalog.line_system.section_m)
    if route not in channels.by_route:
        return Line(pairs, sections, {"DWDM": pairs})
    band_of, lit = grid_ghz(optic), dict[str, set[int]]()
    for pair, ghz in channels.by_route[route].values():
        lit.setdefault(band_of[ghz], set()).add(pair)
    bands = {band: len(own) for band, own in lit.items()}
    return Line(len(set().union(*lit.values())), sections, bands)
