"""The routing policy, as data. The engine evaluates it, and the exporters print it.

Every link runs eBGP. A leaf originates its own prefix and its fabric's aggregate. Leaf prefixes
rise to the site's BAG layer and stop; the aggregate goes everywhere. So a hole inside a fabric is
avoided by longest match, and matters only where a BAG switch has no path at all to a leaf.

Link bandwidths are in bytes per second, as on the wire. Only their ratios mean anything.
"""

from dataclasses import dataclass
from typing import Literal

from superspine.routing.speeds import SpeedRule
from superspine.spec.catalog.platforms import GateForm

MAX_PREPENDS = 8
MBPS = 125_000
GBPS = 1000 * MBPS

Hop = tuple[Literal["up", "spans", "down", "inside"], int]
"""Sessions over which link bandwidth travels, with the fabric: from its top switches to BAG, from
BAG to them, or within it. All the spans are one hop, with 0."""
SPANS: Hop = ("spans", 0)


@dataclass(frozen=True)
class Gate:
    """A top switch lengthens the aggregate's AS path when it has lost a child.

    A child is a pod, or a leaf in a two-tier fabric. Two forms count paths, so `links` lost paths
    count as one child wherever they were: `graded` prepends once for each, and `path-count` once
    in all. `pod-presence` prepends once if it has no route at all to some child.
    """

    form: GateForm
    children: int
    links: int

    @property
    def grades(self) -> int:
        return min(self.children - 1, MAX_PREPENDS if self.form == "graded" else 1)

    @property
    def counts_paths(self) -> bool:
        return self.form != "pod-presence"

    def most_paths(self, prepends: int) -> int:
        """The most paths with which a switch prepends this many times or more."""
        return (self.children - prepends) * self.links


@dataclass(frozen=True)
class Systems:
    """The platform that each switch runs."""

    bags: tuple[str, ...]
    """By site."""
    fabrics: tuple[tuple[str, ...], ...]
    """By fabric and row, from the leaves up."""


@dataclass(frozen=True)
class FabricPolicy:
    weighted: bool
    """Whether its switches split traffic by link bandwidth."""
    hears_bag: bool
    heard_by_bag: bool
    """Whether link bandwidth crosses its uplinks, down and up. If not, the hearer counts paths."""
    gate: Gate | None
    counts_uplinks: bool
    """Whether each uplink is worth the same at BAG, in place of its top switch's sum."""
    span_link_units: int
    """The uplinks that a span link is worth under `across_spans: bottleneck`; 0 passes sums on."""
    unit_bytes: int
    """What a leaf originates, and what its switches take a path for when they count."""
    uplink_bytes: int
    """What each uplink is worth, if they are counted."""


@dataclass(frozen=True)
class Gap:
    """A hop that the region asks to carry link bandwidth, and that cannot."""

    hop: Hop
    cause: str


@dataclass(frozen=True)
class Policy:
    systems: Systems
    aggregated: bool
    bag_weighted: bool
    spans_weighted: bool
    unit_bytes: int
    """What a BAG switch takes a path for when it counts."""
    fabrics: tuple[FabricPolicy, ...]
    speeds: tuple[SpeedRule, ...]
    """By span."""
    gaps: tuple[Gap, ...] = ()
