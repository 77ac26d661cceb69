"""The round trip between each sender and its receiver, on an idle, healthy network."""

from dataclasses import dataclass

from superspine.network.network import Fabric, Network
from superspine.network.traffic import Traffic
from superspine.routing.backbone import shortest_directions


@dataclass(frozen=True)
class RoundTrip:
    source: str
    target: str
    spans: int
    length_m: float
    """Leaf to leaf, on the longest of the equally short paths, and on backup routes."""
    rtt_us: float


def round_trips(network: Network, traffic: Traffic) -> list[RoundTrip]:
    fabrics = network.fabrics
    return [_edge(network, fabrics[source], fabrics[target]) for source, target in traffic.pairs()]


def _switch_s(network: Network, model: str) -> float:
    return network.catalog.chips[network.catalog.switches[model].chip].latency_s


def _edge(network: Network, source: Fabric, target: Fabric) -> RoundTrip:
    first_s = _switch_s(network, network.sites[source.site].model)
    furthest = {source.site: (0.0, first_s, 0)}
    for trunk, end in shortest_directions(network, source.site, target.site):
        near, far = (network.site_at(trunk, e) for e in (end, 1 - end))
        length_m, switches_s, spans = furthest[near]
        switches_s += _switch_s(network, network.sites[far].model)
        path = (length_m + trunk.length_m, switches_s, spans + 1)
        furthest[far] = max(furthest.get(far, path), path)

    length_m, switches_s, spans = furthest[target.site]
    for fabric in (source, target):
        length_m += sum(trunk.length_m for trunk in (*fabric.tiers, fabric.uplinks))
        switches_s += sum(_switch_s(network, row.model) for row in fabric.shape.rows)
    one_way_us = length_m * network.catalog.fibre.delay_ns_per_m / 1e3 + switches_s * 1e6
    return RoundTrip(source.name, target.name, spans, length_m, round(2 * one_way_us, 2))
