"""Keeping sums of link bandwidth under the ceilings of the switches that hear them."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np

from superspine.base.arrays import Floats
from superspine.network.network import Network
from superspine.routing.policy import MBPS, SPANS, Hop, Policy
from superspine.routing.systems import bag_platforms, routed_platforms
from superspine.spec.catalog.platforms import Platform

Speaker = tuple[Literal["bag", "down", "up"], int, int]
"""Switches that advertise alike. One of:
- "bag", a site, and the site that the route was heard from, or its own;
- "down", a fabric, and a row that passes remote routes down;
- "up", a fabric, and 0: its top switches, for its aggregate.
"""
Rooms = dict[Hop, float]
"""The most, in Mb/s, that can be advertised on each hop."""

# The most that `set extcommunity bandwidth` takes in FRR 8.
MOST_SET_MBPS = 25_600
FRR_CEILING_MBPS = 34_359


@dataclass(frozen=True)
class Scale:
    """Advertise a sum divided by `divisor`, to six binary digits, from 1 Mb/s up to `most`."""

    divisor: int
    most: int

    @cached_property
    def bands(self) -> list[tuple[int, int]]:
        """Each band's least sum, and what is advertised for it, in Mb/s."""
        bands, value = [(0, 1)], 1
        while (following := value + max(1, (1 << value.bit_length()) // 64)) <= self.most:
            bands.append((((value + following) * self.divisor + 1) // 2, following))
            value = following
        return bands

    @cached_property
    def columns(self) -> Floats:
        return np.array(self.bands, np.float64).T.copy()

    def apply(self, total_bytes: Floats) -> Floats:
        least, values = self.columns
        band = least.searchsorted(total_bytes / MBPS + 0.5, side="right") - 1
        return np.asarray(values[band] * MBPS)


@cache
def for_slower_links(divisor: int, most_mbps: float = FRR_CEILING_MBPS) -> Scale:
    """What a link that many times slower than the fastest is sent, for sums up to `most_mbps`."""
    # A long table is slow to load. A power of two keeps it the same through most growth.
    reach_mbps = 1 << math.ceil(min(most_mbps, FRR_CEILING_MBPS)).bit_length()
    return Scale(divisor, max(min(reach_mbps, FRR_CEILING_MBPS) // divisor, 1))


@dataclass(frozen=True)
class Scaling:
    scales: dict[Speaker, Scale] = field(default_factory=dict)
    overflows: set[Hop] = field(default_factory=set)
    """Where a sum could be too large, and its speaker cannot divide."""
    sent_mbps: dict[tuple[int, int], float] = field(default_factory=dict)
    """The most that one site's BAG switches advertise to a neighbouring site."""


def plan_scaling(network: Network, policy: Policy) -> Scaling:
    """A tier rescales only where the next tier's sum could otherwise overflow.

    It divides by its own number of links, which no change at another site can alter.
    """
    systems = {*policy.systems.bags, *(own for rows in policy.systems.fabrics for own in rows)}
    has_ceiling = any(network.catalog.platforms[system].ceiling_gbps for system in systems)
    return _Scaler(network, policy).scaling if policy.bag_weighted and has_ceiling else Scaling()


def _room_mbps(hearer: Platform, fan: int) -> float:
    """The most that each of `fan` paths may carry."""
    return round(hearer.ceiling_gbps * 1000) // fan if hearer.ceiling_gbps else math.inf


@dataclass(frozen=True)
class _Row:
    """One that passes weighted routes down its fabric."""

    number: int
    platform: Platform
    uplinks: int


class _Scaler:
    """Every value here is an upper bound, in Mb/s."""

    def __init__(self, network: Network, policy: Policy) -> None:
        self.network, self.policy = network, policy
        self.scaling = Scaling()
        self.bags = bag_platforms(network, policy.systems)
        self.hears: list[dict[int, int]] = [{} for _ in network.sites]
        """For each site, the most links that one switch has to each neighbouring site."""
        self.fixed: dict[tuple[int, int], float] = {}
        """For two sites, what their fastest link is sent, if that is fixed."""
        for span, rule in zip(network.spans, policy.speeds, strict=True):
            for end in (0, 1):
                near, far = span.sites[end], span.sites[1 - end]
                self.hears[near][far] = network.most_links(span, end)
                if units := rule.fixed_units(rule.fastest_gbps):
                    self.fixed[near, far] = units * policy.unit_bytes / MBPS
        self.rows = [self._rows(at) for at in range(len(network.fabrics))]
        self.origins = [self._origin(at) for at in range(len(network.fabrics))]

        for site in range(len(network.sites)):
            value = max(self._site_value(site), self._most_unscaled)
            for at, fabric in enumerate(network.fabrics):
                if fabric.site == site:
                    self._scale_rows(at, value)
            for far in self.hears[site]:
                in_tree = policy.spans_weighted and not network.has_loop
                self.scaling.sent_mbps[site, far] = self._sent(site, far) if in_tree else value

    def _rows(self, at: int) -> list[_Row]:
        """From the top."""
        fabric = self.network.fabrics[at]
        if not self.policy.fabrics[at].weighted:
            return []
        trunks = [fabric.uplinks] if fabric.shape.scheduled else [*fabric.tiers[1:], fabric.uplinks]
        platforms = routed_platforms(self.network, self.policy.systems, at)[-len(trunks) :]
        rows = [
            _Row(number, platform, self.network.most_links(trunk, 0))
            for number, (platform, trunk) in enumerate(zip(platforms, trunks, strict=True), 1)
        ]
        return rows[::-1]

    def _limit(
        self, speaker: Speaker, platform: Platform, fan: int, value: float, rooms: Rooms
    ) -> float:
        """The most that the speaker advertises, having summed `fan` paths of `value`."""
        total, room = fan * value, min([_room_mbps(platform, 1), *rooms.values()])
        if total <= room:
            return total
        if not platform.rescales:
            self.scaling.overflows.update(hop for hop, most in rooms.items() if total > most)
            return total
        divisor = fan
        while total > room * divisor:
            divisor *= 2
        scale = Scale(divisor, int(min(room, _room_mbps(platform, divisor) + 1, MOST_SET_MBPS)))
        self.scaling.scales[speaker] = scale
        return float(scale.apply(np.array([total * MBPS]))[0]) / MBPS

    def _origin(self, at: int) -> float:
        """The most that a BAG switch sums from the fabric's own uplinks."""
        fabric, own = self.network.fabrics[at], self.policy.fabrics[at]
        uplinks = self.network.most_links(fabric.uplinks, 1)
        if own.counts_uplinks:
            return uplinks * own.uplink_bytes / MBPS
        paths = math.prod(tier.fan_down * tier.links for tier in fabric.shape.tiers)
        rooms: Rooms = {("up", at): _room_mbps(self.bags[fabric.site], uplinks)}
        value = paths * own.unit_bytes / MBPS
        return uplinks * self._limit(("up", at, 0), self.rows[at][0].platform, 1, value, rooms)

    @property
    def _most_unscaled(self) -> float:
        """Under the bottleneck rule a value never grows on its way, so BAG leaves it alone."""
        own = zip(self.origins, self.policy.fabrics, strict=True)
        return max((value for value, policy in own if policy.span_link_units), default=0)

    def _rooms(self, site: int, span_fans: dict[int, int]) -> Rooms:
        """Of those who hear the site's BAG switches. `span_fans` has the paths at each far site."""
        rooms: Rooms = {}
        if span_fans and self.policy.spans_weighted:
            rooms[SPANS] = min(_room_mbps(self.bags[far], fan) for far, fan in span_fans.items())
        for at, fabric in enumerate(self.network.fabrics):
            if fabric.site == site and self.policy.fabrics[at].hears_bag:
                top = self.rows[at][0]
                rooms["down", at] = _room_mbps(top.platform, top.uplinks)
        return rooms

    def _own_value(self, site: int, rooms: Rooms) -> float:
        own = zip(self.origins, self.network.fabrics, strict=True)
        total = max((value for value, fabric in own if fabric.site == site), default=0)
        return self._limit(("bag", site, site), self.bags[site], 1, total, rooms)

    def _site_value(self, site: int) -> float:
        if not self.policy.spans_weighted or (self.fixed and self.network.has_loop):
            return self._counted(site)
        if not self.network.has_loop:
            return max(self._in_tree(site, via) for via in (site, *self.hears[site]))
        return self._in_loops(site)

    def _counted(self, site: int) -> float:
        rooms, links = self._rooms(site, {}), sum(self.hears[site].values())
        values = [self._own_value(site, rooms)]
        for via in self.hears[site]:
            total = links * self.fixed.get((site, via), self.policy.unit_bytes / MBPS)
            values.append(self._limit(("bag", site, via), self.bags[site], 1, total, rooms))
        return max(values)

    def _in_tree(self, site: int, via: int) -> float:
        summed = [far for far in self.hears[site] if far != via and (site, far) not in self.fixed]
        rooms = self._rooms(site, {far: self.hears[far][site] for far in summed})
        if via == site:
            return self._own_value(site, rooms)
        value = self.fixed.get((site, via)) or self._sent(via, site)
        return self._limit(("bag", site, via), self.bags[site], self.hears[site][via], value, rooms)

    def _sent(self, site: int, far: int) -> float:
        return max(self._in_tree(site, via) for via in (site, *self.hears[site]) if via != far)

    def _in_loops(self, site: int) -> float:
        """Round a loop a sum can grow at every hop, so each hop divides and is capped."""
        span_fans = sorted(sum(hears.values()) for hears in self.hears)[1:]
        longest_way = max(self.origins) * math.prod(span_fans)
        if not all(bag.rescales for bag in self.bags):
            rooms = self._rooms(site, {site: 1})
            self.scaling.overflows.update(hop for hop, most in rooms.items() if longest_way > most)
            return longest_way
        fabric_fan = max(math.prod(row.uplinks for row in rows) for rows in self.rows)
        if longest_way * fabric_fan <= min(_room_mbps(bag, 1) for bag in self.bags):
            return longest_way

        rooms = self._rooms(site, {far: sum(self.hears[far].values()) for far in self.hears[site]})
        most = int(min(*rooms.values(), 2 * max(self.origins), MOST_SET_MBPS))
        for via, fan in self.hears[site].items():
            self.scaling.scales["bag", site, via] = Scale(fan, most)
        return max(most, self._own_value(site, rooms))

    def _scale_rows(self, at: int, value: float) -> None:
        own, rows = self.policy.fabrics[at], self.rows[at]
        if not own.hears_bag:
            value = own.unit_bytes / MBPS
        # A leaf passes nothing on, so only what it hears need fit.
        leaf = routed_platforms(self.network, self.policy.systems, at)[0]
        for row, below in zip(rows, [*rows[1:], _Row(0, leaf, 1)], strict=False):
            rooms: Rooms = {("inside", at): _room_mbps(below.platform, below.uplinks)}
            value = self._limit(("down", at, row.number), row.platform, row.uplinks, value, rooms)
