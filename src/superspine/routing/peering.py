"""The routing policy as each switch sees it: peer groups, filters and what it advertises."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_network
from typing import Literal

from superspine.design.design import Design
from superspine.design.tables import link_families
from superspine.network.network import Fabric, Trunk
from superspine.routing.arithmetic import Scale, Speaker
from superspine.routing.policy import Gate, Policy
from superspine.spec.fabric_types import Prefix

UP, DOWN = "UP", "DOWN"
# Names on a switch that another tool owns start with this, so that they replace nothing.
ADD_ON = "SUPERSPINE"
EVERYTHING = {4: ip_network("0.0.0.0/0"), 6: ip_network("::/0")}

Bandwidth = Literal["sum", "uplink", "paths", "none"]
Scales = tuple[tuple[int | None, Scale], ...]


@dataclass(frozen=True)
class Prefixes:
    """The prefixes of one length in a block, but for those in `without`."""

    name: str
    block: Prefix
    length: int | None
    """None for any that is longer than the block."""
    without: tuple[Prefix, ...] = ()


@dataclass(frozen=True)
class Send:
    prefixes: Prefixes
    bandwidth: Bandwidth = "sum"
    """The sum over its paths; one uplink's worth; its count of paths; or no community."""
    gate: Gate | None = None
    scales: Scales = ()
    """For routes whose best path is from that AS; None for any."""
    bottleneck: tuple[int, int] | None = None
    """Uplinks that a span link is worth, and the most uplinks behind it."""


@dataclass(frozen=True)
class PeerGroup:
    name: str
    accepts: tuple[Prefixes, ...]
    sends: tuple[Send, ...]
    """The first that matches applies."""
    on_ipv4: bool = False
    """Whether its sessions run between IPv4 addresses."""

    @property
    def families(self) -> list[int]:
        """With both, or with IPv4 alone on an IPv6 session, IPv4 uses IPv6 next hops."""
        return sorted({prefixes.block.version for prefixes in self.accepts}, reverse=True)

    def only(self, family: int, name: str) -> "PeerGroup":
        accepts = tuple(prefixes for prefixes in self.accepts if prefixes.block.version == family)
        sends = tuple(send for send in self.sends if send.prefixes.block.version == family)
        return PeerGroup(name, accepts, sends, on_ipv4=family == 4)


@dataclass(frozen=True)
class Peering:
    groups: tuple[PeerGroup, ...]
    originates: tuple[Prefix, ...] = ()
    discards: tuple[Prefix, ...] = ()
    weighted: bool = False
    """Whether it splits by link bandwidth, and puts one unit on what it originates."""
    add_on: bool = False
    """Whether this is a fragment for a switch that is already configured."""


def _named(
    name: str, blocks: Iterable[Prefix], lengths: dict[int, int] | None = None, add_on: bool = False
) -> tuple[Prefixes, ...]:
    """One list for each block, of the block itself or of its prefixes of that family's length."""
    lists: list[Prefixes] = []
    for block in blocks:
        number = sum(other.block.version == block.version for other in lists)
        label = f"N{number + 1}-{name}" if number else name
        if block.version == 4:
            label = f"V4-{label}"
        if add_on:
            label = f"{ADD_ON}-{name}-{block.version}-{number + 1}"
        lists.append(Prefixes(label, block, lengths[block.version] if lengths else block.prefixlen))
    return tuple(lists)


def _sending(
    lists: Iterable[Prefixes], bandwidth: Bandwidth = "sum", scales: Scales = ()
) -> tuple[Send, ...]:
    return tuple(Send(prefixes, bandwidth, scales=scales) for prefixes in lists)


class Peerings:
    def __init__(self, design: Design, policy: Policy, scales: dict[Speaker, Scale]) -> None:
        self.design, self.network, self.addresses = design, design.network, design.addresses
        self.policy, self.scales = policy, scales
        self.leaf_lengths = {v: self.addresses.leaf_length(v) for v in self.addresses.families}
        self._above = {fabric: self._remote(fabric) for fabric in self.network.fabrics}
        self._own_leaves = {fabric: self._leaves(fabric) for fabric in self.network.fabrics}
        self._aggregates = {fabric: self._aggregate(fabric) for fabric in self.network.fabrics}
        self._sites = [self._bag(site) for site in range(len(self.network.sites))]

    def group_name(self, trunk: Trunk, end: int, family: int = 6) -> str:
        mark = "4" * (family == 4)
        if trunk.kind == "span":
            return f"SITE-{self.network.sites[self.network.site_at(trunk, 1 - end)].name}"
        if trunk.kind == "uplink" and end == 1:
            return f"FABRIC{mark}-{self.network.fabric_of(trunk.devices[0].start).name}"
        if self.network.borders_at(trunk, end):
            return ADD_ON + mark
        return DOWN if end else UP

    def of(self, device: int) -> Peering:
        devices = self.network.devices
        at, role = int(devices.fabric[device]), devices.role[device]
        if role == "bag":
            return self._sites[int(devices.site[device])]
        fabric = self.network.fabrics[at]
        if role == "rtsw":
            own = self.addresses.leaf_prefixes(device)
            return self._origin(at, own, _named("HOSTS", own))
        if role == "ftsw":
            pod = self.addresses.pod_prefixes(fabric, int(devices.pod[device]))
            below = _named("POD", pod, self.leaf_lengths) + self._aggregates[fabric]
            up = PeerGroup(UP, self._above[fabric] + self._own_leaves[fabric], _sending(below))
            groups = (up, PeerGroup(DOWN, below, self._downward(at, 1)))
            return Peering(groups, weighted=self.policy.fabrics[at].weighted)
        return self._border(fabric) if role == "border" else self._top(at)

    def core(self, at: int) -> Peering:
        """The one router that a DSF or an existing fabric appears as."""
        fabric = self.network.fabrics[at]
        leaves = range(fabric.devices.start, fabric.devices.start + fabric.shape.leaves.count)
        ours = () if fabric.shape.opaque else leaves
        own = tuple(prefix for leaf in ours for prefix in self.addresses.leaf_prefixes(leaf))
        return self._origin(at, own, self._own_leaves[fabric])

    def border_stand_in(self, at: int) -> Peering:
        """For the lab: what a border switch is assumed to do already, towards its own fabric."""
        fabric = self.network.fabrics[at]
        return Peering((PeerGroup(DOWN, self._aggregates[fabric], _sending(self._above[fabric])),))

    def _aggregate(self, fabric: Fabric, name: str = "AGGREGATE") -> tuple[Prefixes, ...]:
        if self.policy.aggregated or fabric.shape.opaque:
            return _named(name, self.addresses.fabric_prefixes(fabric))
        return ()

    def _leaves(self, fabric: Fabric, name: str = "LEAVES") -> tuple[Prefixes, ...]:
        if fabric.shape.opaque:
            return ()
        return _named(name, self.addresses.fabric_prefixes(fabric), self.leaf_lengths)

    def _crossing(self, fabric: Fabric) -> tuple[Prefixes, ...]:
        """What of the fabric leaves its site."""
        aggregate = self._aggregate(fabric, f"AGGREGATE.{fabric.name}")
        return aggregate or self._leaves(fabric, f"LEAVES.{fabric.name}")

    def _remote(self, fabric: Fabric, add_on: bool = False) -> tuple[Prefixes, ...]:
        families = [v for v in self.addresses.families if v in self.addresses.families_of(fabric)]
        return self._others([fabric], "REMOTE", families, add_on)

    def _others(
        self, own: list[Fabric], name: str, families: Sequence[int], add_on: bool = False
    ) -> tuple[Prefixes, ...]:
        """Anything but those fabrics. Listing the others would let one new fabric touch all."""
        if any(fabric.shape.opaque for fabric in self.network.fabrics):
            anything = _named(name, [EVERYTHING[v] for v in families], add_on=add_on)
            lists = tuple(replace(prefixes, length=None) for prefixes in anything)
        else:
            pools, lengths = self.network.region.addressing, self.leaf_lengths
            if self.policy.aggregated:
                lengths = {v: self.addresses.aggregate_length(v) for v in families}
            lists = _named(name, [pools.ipv6 if v == 6 else pools.ipv4 for v in families], lengths)
        blocks = [block for fabric in own for block in self.addresses.fabric_prefixes(fabric)]
        return tuple(
            replace(p, without=tuple(b for b in blocks if b.version == p.block.version))
            for p in lists
        )

    def _scale(self, speaker: Speaker) -> Scales:
        return ((None, self.scales[speaker]),) if speaker in self.scales else ()

    def _downward(self, at: int, row: int) -> tuple[Send, ...]:
        fabric = self.network.fabrics[at]
        remote = _sending(self._above[fabric], scales=self._scale(("down", at, row)))
        return remote + _sending(self._own_leaves[fabric])

    def _origin(
        self, at: int, prefixes: tuple[Prefix, ...], lists: tuple[Prefixes, ...]
    ) -> Peering:
        fabric = self.network.fabrics[at]
        aggregate = self._aggregates[fabric]
        up = PeerGroup(
            UP, self._above[fabric] + self._own_leaves[fabric], _sending(lists + aggregate)
        )
        discards = tuple(prefix.block for prefix in aggregate)
        return Peering((up,), prefixes + discards, discards, self.policy.fabrics[at].weighted)

    def _uplink_bandwidth(self, at: int) -> Bandwidth:
        if not self.policy.bag_weighted:
            return "none"
        return "uplink" if self.policy.fabrics[at].counts_uplinks else "sum"

    def _top(self, at: int) -> Peering:
        fabric, own = self.network.fabrics[at], self.policy.fabrics[at]
        bandwidth = self._uplink_bandwidth(at)
        gate = own.gate if own.gate and own.gate.grades else None
        aggregate, leaves = self._aggregates[fabric], self._own_leaves[fabric]
        gated = tuple(Send(p, bandwidth, gate, self._scale(("up", at, 0))) for p in aggregate)
        up = PeerGroup(UP, self._above[fabric], gated + _sending(leaves, bandwidth))

        downward = self._downward(at, len(fabric.tiers))
        if fabric.shape.one_router:
            scales = self._scale(("down", at, 1))
            downward = _sending(self._above[fabric], "sum" if own.weighted else "paths", scales)
        down = PeerGroup(DOWN, leaves + aggregate, downward)
        return Peering((up, down), (), tuple(prefix.block for prefix in aggregate), own.weighted)

    def _border(self, fabric: Fabric) -> Peering:
        bandwidth = self._uplink_bandwidth(self.network.fabrics.index(fabric))
        sends = _sending(
            _named("OWN", self.addresses.fabric_prefixes(fabric), add_on=True), bandwidth
        )
        group = PeerGroup(ADD_ON, self._remote(fabric, add_on=True), sends)
        return Peering(self._by_session(group, fabric.uplinks, 0), add_on=True)

    def _by_session(self, group: PeerGroup, trunk: Trunk, end: int) -> tuple[PeerGroup, ...]:
        """An existing fabric gets a plain session for each family, as any switch can run."""
        if not self.network.borders_at(trunk, 0):
            return (group,)
        families = sorted(link_families(self.design, trunk))
        return tuple(group.only(v, self.group_name(trunk, end, v)) for v in families)

    def _bag(self, site: int) -> Peering:
        network = self.network
        local = sorted((f for f in network.fabrics if f.site == site), key=lambda f: f.name)
        remote = self._others(local, "OTHER-SITES", self.addresses.families)
        sends = self._bag_sends(site, remote)
        plain = tuple(Send(send.prefixes, "none") for send in sends)
        groups: list[PeerGroup] = []
        for fabric in local:
            accepts = self._leaves(fabric, f"LEAVES.{fabric.name}")
            accepts += self._aggregate(fabric, f"AGGREGATE.{fabric.name}")
            weighted = self.policy.fabrics[network.fabrics.index(fabric)].weighted
            stripped = self.policy.bag_weighted and not weighted
            group = PeerGroup(
                self.group_name(fabric.uplinks, 1), accepts, plain if stripped else sends
            )
            groups += self._by_session(group, fabric.uplinks, 1)
        for span in network.spans:
            if site in span.sites:
                groups.append(
                    PeerGroup(self.group_name(span.trunk, span.sites.index(site)), remote, sends)
                )
        groups.sort(key=lambda group: group.name)
        return Peering(tuple(groups), weighted=self.policy.bag_weighted)

    def _bag_sends(self, site: int, remote: tuple[Prefixes, ...]) -> tuple[Send, ...]:
        network = self.network
        sends: list[Send] = []
        for fabric, own in zip(network.fabrics, self.policy.fabrics, strict=True):
            limited = own.span_link_units and self.policy.bag_weighted
            if fabric.site == site:
                scales = () if limited else self._scale(("bag", site, site))
                sends += _sending(self._crossing(fabric), scales=scales)
            elif limited:
                rule = (own.span_link_units, network.most_links(fabric.uplinks, 1))
                sends += [Send(prefixes, bottleneck=rule) for prefixes in self._crossing(fabric)]
        heard = [
            (int(self.addresses.asn[other.devices.start]), self.scales["bag", site, via])
            for via, other in enumerate(network.sites)
            if via != site and ("bag", site, via) in self.scales
        ]
        sends.sort(key=lambda send: send.prefixes.name)
        heard.sort(key=lambda item: item[0])
        return tuple(sends) + _sending(remote, scales=tuple(heard))


def prefix_lists(peering: Peering) -> list[Prefixes]:
    used = [
        p for group in peering.groups for p in (*group.accepts, *(s.prefixes for s in group.sends))
    ]
    return list(dict.fromkeys(used))
