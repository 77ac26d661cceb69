"""The routing policy as each switch sees it: peer groups, filters and what it advertises."""

from dataclasses import dataclass
from ipaddress import IPv6Network
from typing import Literal

from superspine.design.addresses import LEAF_PREFIX_LENGTH
from superspine.design.design import Design
from superspine.design.network import Fabric, Trunk
from superspine.routing.arithmetic import Scale, Speaker
from superspine.routing.platforms import frr_scales, most_links
from superspine.routing.policy import Gate, make_policy

UP, DOWN = "UP", "DOWN"


@dataclass(frozen=True)
class Prefixes:
    """The prefixes of one length in a block, but for those in `without`."""

    name: str
    block: IPv6Network
    length: int
    without: IPv6Network | None = None


@dataclass(frozen=True)
class Send:
    prefixes: Prefixes
    bandwidth: Literal["sum", "uplink", "paths", "none"] = "sum"
    """The sum over its paths; one uplink's worth; its count of paths; or no community."""
    gate: Gate | None = None
    scales: tuple[tuple[int | None, Scale], ...] = ()
    """For routes whose best path is from that AS; None for any."""
    bottleneck: tuple[int, int] | None = None
    """Uplinks that a span link is worth, and the most uplinks behind it."""


@dataclass(frozen=True)
class PeerGroup:
    name: str
    accepts: tuple[Prefixes, ...]
    sends: tuple[Send, ...]
    """The first that matches applies."""


@dataclass(frozen=True)
class Peering:
    groups: tuple[PeerGroup, ...]
    originates: tuple[IPv6Network, ...] = ()
    discards: tuple[IPv6Network, ...] = ()
    weighted: bool = False
    """Whether it splits by link bandwidth, and puts one unit on what it originates."""


class Peerings:
    def __init__(self, design: Design) -> None:
        self.network, self.addresses = design.network, design.addresses
        self.policy = make_policy(self.network)
        self.scales = frr_scales(self.network, self.policy)
        self.pool = self.network.region.addressing.ipv6
        self.crossing_length = LEAF_PREFIX_LENGTH
        if self.policy.aggregated:
            self.crossing_length = self.addresses.fabric_prefix(self.network.fabrics[0]).prefixlen
        self._sites = [self._bag(site) for site in range(len(self.network.sites))]

    def group_name(self, trunk: Trunk, end: int) -> str:
        devices = self.network.devices
        if trunk.kind == "span":
            return f"SITE-{self.network.sites[devices.site[trunk.devices[1 - end].start]].name}"
        if trunk.kind == "uplink" and end == 1:
            return f"FABRIC-{self.network.fabrics[devices.fabric[trunk.devices[0].start]].name}"
        return DOWN if end else UP

    def of(self, device: int) -> Peering:
        devices = self.network.devices
        at, role = int(devices.fabric[device]), devices.role[device]
        if role == "bag":
            return self._sites[int(devices.site[device])]
        if role == "rtsw":
            return self._origin(at, (self.addresses.leaf_prefix(device),))
        fabric = self.network.fabrics[at]
        if role == "ftsw":
            pod = self.addresses.pod_prefix(fabric, int(devices.pod[device]))
            below = (Prefixes("POD", pod, LEAF_PREFIX_LENGTH), *self._aggregate(fabric))
            up = PeerGroup(UP, self._from_above(fabric), tuple(Send(p) for p in below))
            groups = (up, PeerGroup(DOWN, below, self._downward(at, 1)))
            return Peering(groups, weighted=self.policy.fabrics[at].weighted)
        return self._top(at)

    def core(self, at: int) -> Peering:
        """The one router that a DSF appears as."""
        fabric = self.network.fabrics[at]
        leaves = fabric.row(fabric.shape.leaves)
        return self._origin(
            at, tuple(map(self.addresses.leaf_prefix, range(leaves.start, leaves.stop)))
        )

    def _aggregate(self, fabric: Fabric, name: str = "AGGREGATE") -> tuple[Prefixes, ...]:
        block = self.addresses.fabric_prefix(fabric)
        return (Prefixes(name, block, block.prefixlen),) if self.policy.aggregated else ()

    def _leaves(self, fabric: Fabric, name: str = "LEAVES") -> Prefixes:
        return Prefixes(name, self.addresses.fabric_prefix(fabric), LEAF_PREFIX_LENGTH)

    def _remote(self, without: IPv6Network) -> Prefixes:
        return Prefixes("REMOTE", self.pool, self.crossing_length, without)

    def _from_above(self, fabric: Fabric) -> tuple[Prefixes, ...]:
        return self._remote(self.addresses.fabric_prefix(fabric)), self._leaves(fabric)

    def _scale(self, speaker: Speaker) -> tuple[tuple[int | None, Scale], ...]:
        return ((None, self.scales[speaker]),) if speaker in self.scales else ()

    def _downward(self, at: int, row: int) -> tuple[Send, ...]:
        remote, leaves = self._from_above(self.network.fabrics[at])
        return Send(remote, scales=self._scale(("down", at, row))), Send(leaves)

    def _origin(self, at: int, prefixes: tuple[IPv6Network, ...]) -> Peering:
        fabric = self.network.fabrics[at]
        own = self._leaves(fabric)
        if fabric.shape.kind != "dsf":
            own = Prefixes("HOSTS", prefixes[0], LEAF_PREFIX_LENGTH)
        aggregate = self._aggregate(fabric)
        up = PeerGroup(UP, self._from_above(fabric), tuple(Send(p) for p in (own, *aggregate)))
        discards = tuple(prefix.block for prefix in aggregate)
        return Peering((up,), prefixes + discards, discards, self.policy.fabrics[at].weighted)

    def _top(self, at: int) -> Peering:
        fabric, own = self.network.fabrics[at], self.policy.fabrics[at]
        bandwidth: Literal["sum", "uplink", "none"] = "uplink" if own.counts_uplinks else "sum"
        if not self.policy.bag_weighted:
            bandwidth = "none"
        aggregate, leaves = self._aggregate(fabric), self._leaves(fabric)
        gate = own.gate if own.gate and own.gate.grades else None
        sends = [Send(prefix, bandwidth, gate, self._scale(("up", at, 0))) for prefix in aggregate]
        up = PeerGroup(UP, self._from_above(fabric)[:1], (*sends, Send(leaves, bandwidth)))

        downward = self._downward(at, len(fabric.tiers))
        if fabric.shape.kind == "dsf":
            remote = self._downward(at, 1)[0]
            downward = (remote if own.weighted else Send(remote.prefixes, "paths"),)
        down = PeerGroup(DOWN, (leaves, *aggregate), downward)
        return Peering((up, down), (), tuple(prefix.block for prefix in aggregate), own.weighted)

    def _bag(self, site: int) -> Peering:
        network = self.network
        block = self.addresses.site_prefix(network.sites[site])
        remote, local = self._remote(block), Prefixes("LOCAL", block, self.crossing_length)
        sends = self._bag_sends(site, remote, local)
        groups = []
        for fabric, own in zip(network.fabrics, self.policy.fabrics, strict=True):
            if fabric.site == site:
                accepts = (
                    self._leaves(fabric, f"LEAVES-{fabric.name}"),
                    *self._aggregate(fabric, f"AGGREGATE-{fabric.name}"),
                )
                stripped = self.policy.bag_weighted and not own.weighted
                plain = (Send(remote, "none"), Send(local, "none"))
                name = self.group_name(fabric.uplinks, 1)
                groups.append(PeerGroup(name, accepts, plain if stripped else sends))
        for span in network.spans:
            if site in span.sites:
                name = self.group_name(span.trunk, span.sites.index(site))
                groups.append(PeerGroup(name, (remote,), sends))
        groups.sort(key=lambda group: group.name)
        return Peering(tuple(groups), weighted=self.policy.bag_weighted)

    def _bag_sends(self, site: int, remote: Prefixes, local: Prefixes) -> tuple[Send, ...]:
        network, sends = self.network, []
        for fabric, own in zip(network.fabrics, self.policy.fabrics, strict=True):
            if own.span_link_units and self.policy.bag_weighted:
                block = self.addresses.fabric_prefix(fabric)
                prefixes = Prefixes(f"FROM-{fabric.name}", block, self.crossing_length)
                rule = (own.span_link_units, most_links(network, fabric.uplinks, 1))
                sends.append(Send(prefixes, bottleneck=None if fabric.site == site else rule))
        heard = [
            (int(self.addresses.asn[other.devices.start]), self.scales["bag", site, via])
            for via, other in enumerate(network.sites)
            if via != site and ("bag", site, via) in self.scales
        ]
        sends.sort(key=lambda send: send.prefixes.name)
        heard.sort(key=lambda item: item[0])
        own_scale = self._scale(("bag", site, site))
        return *sends, Send(remote, scales=tuple(heard)), Send(local, scales=own_scale)


def prefix_lists(peering: Peering) -> list[Prefixes]:
    used = [
        p for group in peering.groups for p in (*group.accepts, *(s.prefixes for s in group.sends))
    ]
    return list(dict.fromkeys(used))
