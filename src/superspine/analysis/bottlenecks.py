"""The links that set the ring's rate."""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Floats, Ints, indices
from superspine.routing.engine import Routed

MOST_NAMED = 8
SAME_LOAD = 1 - 1e-9


@dataclass(frozen=True)
class Bottleneck:
    """Full bundles of one trunk, in one direction."""

    trunk: str
    source: str
    target: str
    """The first such bundle's ends, in the direction of the traffic."""
    links: tuple[str, ...]
    """Selectors for the first few."""
    bundles: int | None
    """How many there are; None inside a fabric, where like bundles are not told apart."""
    ring_edges: tuple[str, ...]


def find_bottlenecks(routed: Routed) -> list[Bottleneck]:
    """The most particular first: one full bundle says more than a trunk that is full all over."""
    if not routed.ring_gbps:
        return []
    fabrics = routed.engine.network.fabrics
    names = {edge: f"{fabrics[edge[0]].name} to {fabrics[edge[1]].name}" for edge in routed.flows}
    found = []
    for edge, flow in routed.flows.items():
        for arcs, load in flow.tally.loads.items():
            found.append(_full(routed, arcs.bundle, arcs.receiver_end, load, [names[edge]]))
    for direction, load in routed.span_loads.items():
        edges = [names[e] for e in names if np.any(routed.flows[e].directions.get(direction, 0))]
        found.append(_full(routed, indices(direction[0].bundles), direction[1], load, edges))
    return sorted((item for item in found if item), key=lambda item: item.bundles or 0)


def _full(
    routed: Routed, bundles: Ints, from_end: int, load: Floats, edges: list[str]
) -> Bottleneck | None:
    full = bundles[load >= routed.peak * SAME_LOAD]
    if not len(full):
        return None
    network = routed.engine.network
    trunk = network.trunks[int(network.bundles.trunk[full[0]])]
    ends, name = (network.bundles.a, network.bundles.b), network.devices.name
    pairs = [(name[ends[from_end][b]], name[ends[1 - from_end][b]]) for b in full[:MOST_NAMED]]
    links = tuple(f"link:{source},{target}" for source, target in pairs)
    count = None if trunk.kind == "inside" else len(full)
    return Bottleneck(trunk.name, *pairs[0], links, count, tuple(edges))
