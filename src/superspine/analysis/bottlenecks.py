"""The links that limit the traffic."""

from collections.abc import Sequence
from dataclasses import dataclass

from superspine.base.arrays import Bools
from superspine.network.traffic import heaviest_matching
from superspine.routing.bgp import Arcs
from superspine.routing.carried import Carried
from superspine.routing.engine import Routed
from superspine.routing.sharing import SAME_LOAD
from superspine.spec.traffic import Edge, Entry

MOST_NAMED = 8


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
    """The pairs of fabrics whose traffic is on them. Of a hose, those of its worst pattern."""
    entries: tuple[str, ...] = ()


def find_bottlenecks(routed: Routed) -> list[Bottleneck]:
    """The links that fill first when all the traffic grows together."""
    carried = routed.carried
    if not carried.scale_left:
        return []
    full = {arcs: load >= carried.peak * SAME_LOAD for arcs, load in carried.loads.items()}
    return [describe(routed, arcs, full[arcs]) for arcs in most_particular(routed, full)]


def most_particular(routed: Routed, full: dict[Arcs, Bools]) -> list[Arcs]:
    """In order: one full bundle says more than a trunk that is full all over."""
    network, flows = routed.network, routed.carried.flows
    backbones = [routed.paths.backbone(edge) for edge in flows]
    on_spans = [arcs for own in dict.fromkeys(backbones) if own for arcs in own.directions.values()]
    in_fabrics = [arcs for arcs in full if arcs.trunk(network).kind != "span"]
    found = [
        arcs for arcs in dict.fromkeys(in_fabrics + on_spans) if arcs in full and full[arcs].any()
    ]

    def bundles(arcs: Arcs) -> int:
        return 0 if arcs.trunk(network).kind == "inside" else int(full[arcs].sum())

    return sorted(found, key=bundles)


def pairs_on(carried: Carried, entry: Entry, arcs: Arcs, full: Bools) -> list[Edge]:
    """The entry's pairs on those arcs. For a hose, the pattern that is worst for the first."""
    flows = carried.parts[entry].items()
    loads = {edge: flow.loads[arcs] for edge, flow in flows if edge and arcs in flow.loads}
    if entry.kind == "hose" and loads:
        return heaviest_matching({edge: load[full.argmax()] for edge, load in loads.items()})
    return list(loads)


def edge_names(routed: Routed, edges: Sequence[Edge]) -> tuple[str, ...]:
    return tuple(" to ".join(routed.network.fabric_names(edge)) for edge in edges)


def describe(routed: Routed, arcs: Arcs, full: Bools) -> Bottleneck:
    network, carried = routed.network, routed.carried
    trunk, bundles = arcs.trunk(network), arcs.bundle[full]
    near, far = (network.bundles.at(end) for end in (arcs.receiver_end, 1 - arcs.receiver_end))
    name = network.devices.name
    ends = [(name[near[bundle]], name[far[bundle]]) for bundle in bundles[:MOST_NAMED]]
    pairs = {entry.name: pairs_on(carried, entry, arcs, full) for entry in carried.parts}
    edges = dict.fromkeys(edge for own in pairs.values() for edge in own)
    return Bottleneck(
        trunk.name,
        *ends[0],
        links=tuple(f"link:{source},{target}" for source, target in ends),
        bundles=None if trunk.kind == "inside" else len(bundles),
        ring_edges=edge_names(routed, list(edges)),
        entries=tuple(entry for entry, own in pairs.items() if own),
    )
