"""The bill of materials, by site."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from superspine.design.kinds import EXISTING_SWITCH
from superspine.design.optics import fibre_pairs
from superspine.network.network import Network, Span, Trunk


@dataclass(frozen=True, order=True)
class Part:
    site: str
    """A span's fibre is listed under both its sites' names."""
    kind: str
    name: str
    power_w: float
    """For one."""


def span_fibre_pairs(network: Network, span: Span) -> int:
    """Over both routes. A protected span lights the same links on each."""
    optic, trunk = network.catalog.optics[span.trunk.optic], span.trunk
    on_route = trunk.links if span.spec.protection == "optical" else trunk.links // 2
    return 2 * fibre_pairs(optic, on_route, trunk.gbps)


def count_parts(network: Network) -> dict[Part, int]:
    parts: Counter[Part] = Counter()
    devices = network.devices
    switches = Counter(
        zip(devices.site.tolist(), devices.model, devices.cards.tolist(), strict=True)
    )
    for (site_id, model, cards), count in switches.items():
        if model == EXISTING_SWITCH:
            continue
        site, switch = network.sites[site_id].name, network.catalog.switches[model]
        parts[Part(site, "chassis" if cards else "switch", model, switch.power_w)] += count
        if cards:
            name = f"{switch.family or model} line card"
            parts[Part(site, "card", name, switch.card_power_w)] += count * cards

    for trunk in network.trunks:
        for end in (0, 1):
            site = network.sites[network.site_at(trunk, end)].name
            name = f"{network.links_per_cage(trunk, end) * trunk.gbps}G {trunk.optic} optic"
            power_w = network.catalog.optics[trunk.optic].power_w
            parts[Part(site, "optic", name, power_w)] += _cages_lit(network, trunk, end)
        if trunk.kind != "span":
            pairs = fibre_pairs(network.catalog.optics[trunk.optic], trunk.links, trunk.gbps)
            parts[Part(site, "fibre", f"fibre pair {trunk.length_m:.10g} m", 0)] += pairs

    for span in network.spans:
        spec = span.spec
        for length_m in (spec.distance_m, spec.backup_distance_m or spec.distance_m):
            part = Part(span.name, "fibre", f"fibre pair {length_m:.10g} m", 0)
            parts[part] += span_fibre_pairs(network, span) // 2
    return dict(sorted(parts.items()))


def _cages_lit(network: Network, trunk: Trunk, end: int) -> int:
    cages = network.cage_ids(trunk.cables, end)
    return int(np.count_nonzero(np.bincount(cages - cages.min())))
