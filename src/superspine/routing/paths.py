"""The way from one fabric to another in one state: up, across the spans, and down.

Each of the three parts is kept by what went into it. So fabrics that look alike from the BAG layer
share the work, and so do a state and those that follow from it.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from superspine.base.arrays import Floats
from superspine.network.network import Trunk
from superspine.routing.backbone import BackboneRouting, Backbones, SettledRoutes
from superspine.routing.bgp import Routes
from superspine.routing.endpoint import Announcement, Endpoint, Sent
from superspine.routing.interior import EdgeLoads
from superspine.routing.state import State
from superspine.routing.tiers import TierPolicy
from superspine.spec.traffic import Edge

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Offer:
    """One prefix, as the BAG layer of a site offers it to the fabrics there."""

    routes: Routes
    sites: tuple[int, int]
    """That site, and the prefix's own."""
    backbone: BackboneRouting | None = None
    settled: SettledRoutes | None = None
    """Both are None if those are the same."""


@dataclass(eq=False)
class Flow(EdgeLoads):
    """The whole way from one fabric to another."""

    spans: set[Trunk] = field(default_factory=set)
    """A change to any other span leaves it as it is."""


class Paths:
    def __init__(
        self,
        bgp: TierPolicy,
        backbones: Backbones,
        state: State,
        endpoints: list[Endpoint],
        before: "Paths | None",
    ) -> None:
        self.bgp, self.backbones, self.state, self.endpoints = bgp, backbones, state, endpoints
        self._parts: list[dict[Hashable, Any]] = [{}, *(before._parts if before else ())]

    def _kept(self, key: Hashable, work: Callable[[], Part]) -> Part:
        for parts in self._parts:
            if key in parts:
                known: Part = parts[key]
                return known
        self._parts[0][key] = part = work()
        return part

    def backbone(self, edge: Edge) -> BackboneRouting | None:
        source, target = (self.endpoints[end].fabric.site for end in edge)
        return None if source == target else self.backbones.between(source, target)

    def look(self, target: Endpoint, prefix: Announcement) -> Hashable:
        """Equal for prefixes that every other fabric routes alike."""
        policy = self.bgp.policy.fabrics[target.id]
        units = (policy.span_link_units, policy.uplink_bytes)
        return target.fabric.site, units, prefix.routes.content, prefix.share

    def offer(
        self, target: Endpoint, prefix: Announcement, site: int, shortest: bool = False
    ) -> Offer:
        """With `shortest`, as if only the paths with the fewest spans were there."""
        sites = (site, target.fabric.site)
        if site == target.fabric.site:
            return Offer(prefix.routes, sites)
        backbone = self.backbones.shortest(*sites) if shortest else self.backbones.between(*sites)
        links = tuple(self.state.links[trunk] for trunk in backbone.trunks)
        settled = self._kept(
            (backbone, links, self.look(target, prefix)),
            lambda: backbone.cross(self.bgp, self.state, target.id, prefix.routes),
        )
        return Offer(backbone.at(settled, site), sites, backbone, settled)

    def up(self, source: Endpoint, offer: Offer, share: float) -> Sent:
        key = (source, offer.routes.content, share)
        return self._kept(key, lambda: source.send(offer.routes, share))

    def across(self, offer: Offer, entering: Floats) -> tuple[EdgeLoads, Floats]:
        backbone, settled = offer.backbone, offer.settled
        if backbone is None or settled is None:
            return EdgeLoads(), entering
        key = (settled, offer.sites, entering.tobytes())
        return self._kept(key, lambda: backbone.carry(settled, *offer.sites, entering))

    def down(self, target: Endpoint, prefix: Announcement, arriving: Floats) -> EdgeLoads:
        return self._kept((prefix, arriving.tobytes()), lambda: target.receive(prefix, arriving))

    def _detour_could_win(
        self, source: Endpoint, prefix: Announcement, offer: Offer, sent: Sent
    ) -> bool:
        """No longer way can tie with a route that has the best rank that there could be."""
        if offer.backbone is None or not self.state.network.has_loop:
            return False
        best_rank = prefix.routes.rank.min() + (offer.backbone.rounds or 0)
        if sent.tally.drops or sent.worst_rank > best_rank:
            return True
        # A leaf would leave a drained way to a good route for an undrained way to any other.
        inside = (source.fabric.cables.start, source.fabric.uplinks.cables.start)
        first, last = self.state.drained.searchsorted(inside)
        return bool(last > first)

    def flow(self, edge: Edge) -> Flow:
        source, target = self.endpoints[edge[0]], self.endpoints[edge[1]]
        tally = Flow()
        for prefix in target.announcements:
            offer = self.offer(target, prefix, source.fabric.site, shortest=True)
            sent = self.up(source, offer, prefix.share)
            if self._detour_could_win(source, prefix, offer, sent):
                offer = self.offer(target, prefix, source.fabric.site)
                sent = self.up(source, offer, prefix.share)
            tally.spans.update(offer.backbone.trunks if offer.backbone else ())
            rising = sent.tally
            on_spans, arriving = self.across(offer, sent.at_bag)
            if rising.drops and target.fabric.shape.opaque:
                borders = target.interior.classes[prefix.classes[0]]
                drops = [replace(drop, leaves=borders) for drop in rising.drops]
                rising = EdgeLoads(rising.loads, drops)
            for part in (rising, on_spans, self.down(target, prefix, arriving)):
                tally.include(part)
        return tally
