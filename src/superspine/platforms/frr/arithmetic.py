"""FRR's rounding, and the rescaling that keeps its sums from overflowing."""

import math

import numpy as np

from superspine.network.network import Network
from superspine.routing.arithmetic import UPLINK_UNITS, Arithmetic, Rule, Scale, Speaker
from superspine.routing.policy import Policy
from superspine.spec.catalog.platforms import ABILITIES

# FRR holds bytes per second in 32 bits, and one unit here is 1 Mb/s.
FRR_CEILING_UNITS = 34_359
FRR_MAX_PATHS = ABILITIES["frr"].max_paths
FRR_MOST_SET = 25_600

FRR_8 = Rule("share-of-sum", 100, FRR_MAX_PATHS)
FRR_10 = Rule("share-of-largest", ABILITIES["frr"].steps or 0, FRR_MAX_PATHS)


def frr_arithmetic(network: Network, policy: Policy, rule: Rule) -> Arithmetic:
    return Arithmetic(rule, rule, rule, frr_scales(network, policy), UPLINK_UNITS)


def frr_scales(network: Network, policy: Policy) -> dict[Speaker, Scale]:
    """A tier rescales only where the next tier's sum could otherwise overflow.

    It divides by its own number of links, which no change at another site can alter.
    """
    return _Scaler(network, policy).scales if policy.bag_weighted else {}


class _Scaler:
    def __init__(self, network: Network, policy: Policy) -> None:
        self.network, self.policy = network, policy
        self.scales: dict[Speaker, Scale] = {}
        self.hears: list[dict[int, int]] = [{} for _ in network.sites]
        """For each site, the most links that one switch has to each neighbouring site."""
        for span in network.spans:
            for end in (0, 1):
                links = network.most_links(span.trunk, end)
                self.hears[span.sites[end]][span.sites[1 - end]] = links
        self.fans = [self._fans(at) for at in range(len(network.fabrics))]
        self.origins = [self._origin(at) for at in range(len(network.fabrics))]

        loops = len(network.spans) >= len(network.sites)
        if loops and not self._detours_overflow():
            return
        for site in range(len(network.sites)):
            if loops:
                value = self._clamp_site(site)
            else:
                value = max(self._in_tree(site, via) for via in (site, *self.hears[site]))
            for at, fabric in enumerate(network.fabrics):
                if fabric.site == site:
                    self._scale_rows(at, max(value, self._most_unscaled))

    def _fans(self, at: int) -> list[tuple[int, int]]:
        """Each row that passes weighted routes down, from the top: its number, and its uplinks."""
        fabric = self.network.fabrics[at]
        if not self.policy.fabrics[at].weighted:
            return []
        trunks = [fabric.uplinks] if fabric.shape.scheduled else [*fabric.tiers[1:], fabric.uplinks]
        return [(row, self.network.most_links(t, 0)) for row, t in enumerate(trunks, 1)][::-1]

    def _limit(self, speaker: Speaker, fan: int, value: int, next_fan: int) -> int:
        """The most that the speaker advertises, having summed `fan` paths of `value`."""
        room = FRR_CEILING_UNITS // next_fan
        if fan * value <= room:
            return fan * value
        divisor = fan
        while fan * value > room * divisor:
            divisor *= 2
        scale = Scale(divisor, min(room, FRR_CEILING_UNITS // divisor + 1, FRR_MOST_SET))
        self.scales[speaker] = scale
        return int(scale.apply(np.array([fan * value], np.float64))[0])

    def _origin(self, at: int) -> int:
        """The most that a BAG switch sums from the fabric's own uplinks."""
        fabric = self.network.fabrics[at]
        uplinks = self.network.most_links(fabric.uplinks, 1)
        if self.policy.fabrics[at].counts_uplinks:
            return uplinks * UPLINK_UNITS
        paths = math.prod(tier.fan_down * tier.links for tier in fabric.shape.tiers)
        return uplinks * self._limit(("up", at, 0), 1, paths, uplinks)

    @property
    def _most_unscaled(self) -> int:
        """Under the bottleneck rule a value never grows on its way, so BAG leaves it alone."""
        own = zip(self.origins, self.policy.fabrics, strict=True)
        return max((value for value, policy in own if policy.span_link_units), default=0)

    def _own_value(self, site: int, next_fan: int) -> int:
        own = zip(self.origins, self.network.fabrics, strict=True)
        total = max((value for value, fabric in own if fabric.site == site), default=0)
        return self._limit(("bag", site, site), 1, total, next_fan)

    def _top_fans(self, site: int) -> list[int]:
        own = zip(self.fans, self.network.fabrics, strict=True)
        return [1, *(fans[0][1] for fans, fabric in own if fans and fabric.site == site)]

    def _in_tree(self, site: int, via: int) -> int:
        onward = [self.hears[far][site] for far in self.hears[site] if far != via]
        next_fan = max(onward + self._top_fans(site))
        if via == site:
            return self._own_value(site, next_fan)
        value = max(self._in_tree(via, far) for far in (via, *self.hears[via]) if far != site)
        return self._limit(("bag", site, via), self.hears[site][via], value, next_fan)

    def _clamp_site(self, site: int) -> int:
        """Round a loop a sum can grow at every hop, so each hop divides and is capped."""
        onward = [sum(self.hears[far].values()) for far in self.hears[site]]
        next_fan = max(onward + self._top_fans(site))
        most = min(FRR_CEILING_UNITS // next_fan, 2 * max(self.origins), FRR_MOST_SET)
        for via, fan in self.hears[site].items():
            self.scales["bag", site, via] = Scale(fan, most)
        return max(most, self._own_value(site, next_fan))

    def _scale_rows(self, at: int, value: int) -> None:
        fans = self.fans[at]
        for position, (row, fan) in enumerate(fans, 1):
            next_fan = fans[position][1] if position < len(fans) else 1
            value = self._limit(("down", at, row), fan, value, next_fan)

    def _detours_overflow(self) -> bool:
        """Whether the longest way round the spans, with every link counted, might."""
        span_fans = sorted(sum(hears.values()) for hears in self.hears)[1:]
        fabric_fan = max(math.prod(fan for _, fan in fans) for fans in self.fans)
        return max(self.origins) * math.prod(span_fans) * fabric_fan > FRR_CEILING_UNITS
