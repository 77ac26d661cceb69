"""The routing policy. The engine evaluates it, and the exporters print it.

Every link runs eBGP. A leaf originates its own prefix and its fabric's aggregate. Leaf prefixes
rise to the site's BAG layer and stop; the aggregate goes everywhere. So a hole inside a fabric is
avoided by longest match, and matters only where a BAG switch has no path at all to a leaf.
"""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints
from superspine.network.backbone import SPAN_GBPS
from superspine.network.network import Fabric, Network

MAX_PREPENDS = 8


@dataclass(frozen=True)
class Gate:
    """A top switch lengthens the aggregate's AS path once for each child that it has lost.

    A child is a pod, or a leaf in a two-tier fabric. Routers count paths, not neighbours, so
    `links` lost paths count as one child wherever they were.
    """

    children: int
    links: int

    @property
    def grades(self) -> int:
        return min(self.children - 1, MAX_PREPENDS)

    def prepends(self, paths: Ints) -> Ints:
        return np.minimum((self.children * self.links - paths) // self.links, self.grades)

    def most_paths(self, prepends: int) -> int:
        """The most paths with which a switch prepends this many times or more."""
        return (self.children - prepends) * self.links


@dataclass(frozen=True)
class FabricPolicy:
    weighted: bool
    """Whether its switches split traffic by link bandwidth."""
    gate: Gate | None
    counts_uplinks: bool
    """Whether a top switch advertises one unit on each uplink, in place of its sum."""
    span_link_units: int
    """What one span link is worth under `across_spans: bottleneck`; 0 passes the sum on."""


@dataclass(frozen=True)
class Policy:
    aggregated: bool
    bag_weighted: bool
    fabrics: tuple[FabricPolicy, ...]


def make_policy(network: Network) -> Policy:
    routing = network.region.routing
    fabrics = tuple(_fabric_policy(network, fabric) for fabric in network.fabrics)
    return Policy(routing.aggregation != "none", routing.weights != "equal", fabrics)


def has_one_partner(network: Network) -> bool:
    """Whether a BAG switch can hear of a remote fabric from only one neighbour."""
    planar = all(span.wiring == "planar" for span in network.spans)
    return planar and len(network.spans) < len(network.sites)


def _fabric_policy(network: Network, fabric: Fabric) -> FabricPolicy:
    routing, shape = network.region.routing, fabric.shape
    one_router = shape.one_router
    weighted = routing.weights == "bandwidth" or (routing.weights == "bag-only" and one_router)
    weighted = weighted and not shape.opaque

    gate = None
    if routing.aggregation == "conditional" and not one_router:
        gate = Gate(shape.tiers[-1].fan_down, shape.tiers[-1].links)

    # A sum shifts load off a bundle that has lost a link. That helps only if the bundle had no
    # room for the loss; otherwise it just crowds the other uplinks.
    has_room = all(
        tier.links == 1 or fabric.oversubscription >= tier.links / (tier.links - 1)
        for tier in shape.tiers
    )
    counts_uplinks = has_room or one_router or not weighted

    span_link_units = 0
    if routing.across_spans == "bottleneck" and counts_uplinks and has_one_partner(network):
        span_link_units = SPAN_GBPS // shape.uplink_gbps
    return FabricPolicy(weighted, gate, counts_uplinks, span_link_units)
