"""The way from one fabric to another in one state: up, across the spans, and down.

Each of the three parts is kept by what went into it. So fabrics that look alike from the BAG layer
share the work, and so do a state and those that follow from it.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from superspine.base.arrays import Floats
from superspine.routing.backbone import BackboneRouting, Backbones, SettledRoutes
from superspine.routing.bgp import Routes
from superspine.routing.endpoint import Announcement, Endpoint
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
    settled: SettledRoutes | None = None
    """None if those are the same."""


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

    def offer(self, target: Endpoint, prefix: Announcement, site: int) -> Offer:
        sites = (site, target.fabric.site)
        if site == target.fabric.site:
            return Offer(prefix.routes, sites)
        backbone = self.backbones.between(*sites)
        links = tuple(self.state.links[trunk] for trunk in backbone.trunks)
        settled = self._kept(
            (backbone, links, self.look(target, prefix)),
            lambda: backbone.cross(self.bgp, self.state, target.id, prefix.routes),
        )
        return Offer(backbone.at(settled, site), sites, settled)

    def up(self, source: Endpoint, offer: Offer, share: float) -> tuple[EdgeLoads, Floats]:
        key = (source, offer.routes.content, share)
        return self._kept(key, lambda: source.send(offer.routes, share))

    def across(self, offer: Offer, entering: Floats) -> tuple[EdgeLoads, Floats]:
        if (settled := offer.settled) is None:
            return EdgeLoads(), entering
        backbone = self.backbones.between(*offer.sites)
        key = (settled, offer.sites, entering.tobytes())
        return self._kept(key, lambda: backbone.carry(settled, *offer.sites, entering))

    def down(self, target: Endpoint, prefix: Announcement, arriving: Floats) -> EdgeLoads:
        return self._kept((prefix, arriving.tobytes()), lambda: target.receive(prefix, arriving))

    def flow(self, edge: Edge) -> EdgeLoads:
        source, target = self.endpoints[edge[0]], self.endpoints[edge[1]]
        tally = EdgeLoads()
        for prefix in target.announcements:
            offer = self.offer(target, prefix, source.fabric.site)
            rising, entering = self.up(source, offer, prefix.share)
            on_spans, arriving = self.across(offer, entering)
            if rising.drops and target.fabric.shape.opaque:
                borders = target.interior.classes[prefix.classes[0]]
                drops = [replace(drop, leaves=borders) for drop in rising.drops]
                rising = EdgeLoads(rising.loads, drops)
            for part in (rising, on_spans, self.down(target, prefix, arriving)):
                tally.include(part)
        return tally
