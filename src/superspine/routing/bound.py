"""The max-flow between ring neighbours: what perfect routing could deliver to one edge."""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Floats, Ints, joined
from superspine.network.network import Trunk
from superspine.routing.backbone import shortest_directions
from superspine.routing.engine import Routed
from superspine.spec.traffic import Edge


@dataclass(frozen=True, eq=False)
class EdgeBound:
    gbps: float
    trunks: list[Trunk]
    """A flow of that size fits in these."""


@dataclass(frozen=True, eq=False)
class Bound:
    routed: Routed
    edges: dict[Edge, EdgeBound]

    @property
    def gbps(self) -> float | None:
        return min((edge.gbps for edge in self.edges.values()), default=None)


def find_bound(routed: Routed, before: Bound | None = None) -> Bound:
    """`before`, the bound of a state with less down, spares the edges that have not changed."""
    edges = {}
    for edge in routed.ring.flows:
        known = before.edges.get(edge) if before else None
        if before and known:
            links, earlier = routed.state.links, before.routed.state.links
            if all(links[trunk] is earlier[trunk] for trunk in known.trunks):
                edges[edge] = known
                continue
        edges[edge] = _edge_bound(routed, edge)
    return Bound(routed, edges)


def _edge_bound(routed: Routed, edge: Edge) -> EdgeBound:
    network = routed.engine.network
    source, target = (network.fabrics[end] for end in edge)
    spans = [trunk for trunk, _ in shortest_directions(network, source.site, target.site)]
    gbps = _max_flow(routed, edge, spans)
    # Detours over other spans can add nothing once one fabric's uplinks are full.
    uplink_gbps = min(
        routed.state.links[fabric.uplinks].usable.sum() * fabric.uplinks.gbps
        for fabric in (source, target)
    )
    if gbps < uplink_gbps and len(spans) < len(network.span_trunks):
        spans = network.span_trunks
        gbps = _max_flow(routed, edge, spans)
    return EdgeBound(gbps, [*source.tiers, source.uplinks, *spans, target.uplinks, *target.tiers])


def _max_flow(routed: Routed, edge: Edge, spans: list[Trunk]) -> float:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    network = routed.engine.network
    a: list[Ints] = [network.bundles.a[trunk.bundles] for trunk in spans]
    b: list[Ints] = [network.bundles.b[trunk.bundles] for trunk in spans]
    gbps: list[Floats] = [routed.state.links[trunk].usable * trunk.gbps for trunk in spans]

    # BAG switches keep their numbers. A fabric's leaves merge into one node, its terminal.
    size = network.sites[-1].devices.stop
    terminals = []
    for end in edge:
        endpoint = routed.endpoints[end]
        graph, uplinks = endpoint.interior.flow_graph(), endpoint.up
        node = size + np.maximum(np.arange(graph.size) - graph.leaves + 1, 0)
        tops = node[-uplinks.receivers :]
        a += [node[graph.a], tops[uplinks.receiver]]
        b += [node[graph.b], endpoint.fabric.uplinks.devices[1].start + uplinks.sender]
        trunk = endpoint.fabric.uplinks
        gbps += [graph.gbps, routed.state.links[trunk].usable * trunk.gbps]
        terminals.append(size)
        size = int(node[-1]) + 1

    # SciPy takes whole numbers. Rounding a slow link up keeps the result a bound.
    capacity = np.ceil(np.concatenate(gbps + gbps) - 1e-6).astype(np.int32)
    ends = (joined(a + b).astype(np.int32), joined(b + a).astype(np.int32))
    matrix = csr_array((capacity, ends), shape=(size, size))
    return float(maximum_flow(matrix, *terminals).flow_value)
