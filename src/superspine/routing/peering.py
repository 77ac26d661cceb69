"""The routing policy as each switch sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from ipaddress import ip_network

from superspine.design.design import Design
from superspine.design.tables import link_families
from superspine.network.network import Fabric, Trunk
from superspine.routing.peers import (
    ADD_ON,
    DOWN,
    UP,
    Bandwidth,
    PeerGroup,
    Peering,
    Prefixes,
    Scales,
    Send,
)
from superspine.routing.policy import Policy
from superspine.routing.scaling import Speaker, for_slower_links, plan_scaling
from superspine.routing.speeds import SpeedRule
from superspine.routing.systems import bag_platforms, most_paths, routed_platforms
from superspine.spec.backbone import SPAN_GBPS
from superspine.spec.catalog.platforms import Platform
from superspine.spec.fabric_types import Prefix

EVERYTHING = {4: ip_network("0.0.0.0/0"), 6: ip_network("::/0")}
# A gate's list for each child is called this, with the child's number.
CHILD = "POD-"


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


def _any_non_transitive(senders: Iterable[Platform]) -> bool:
    return any(sender.sends == "non-transitive" for sender in senders)


class Peerings:
    def __init__(self, design: Design, policy: Policy) -> None:
        self.design, self.network, self.addresses = design, design.network, design.addresses
        scaling = plan_scaling(self.network, policy)
        self.policy, self.scales, self._sent_mbps = policy, scaling.scales, scaling.sent_mbps
        fabrics = range(len(self.network.fabrics))
        self._bags = bag_platforms(self.network, policy.systems)
        self._rows = [routed_platforms(self.network, policy.systems, at) for at in fabrics]
        self.leaf_lengths = {v: self.addresses.leaf_length(v) for v in self.addresses.families}
        self._above = {fabric: self._remote(fabric) for fabric in self.network.fabrics}
        self._own_leaves = {fabric: self._leaves(fabric) for fabric in self.network.fabrics}
        self._aggregates = {fabric: self._aggregate(fabric) for fabric in self.network.fabrics}
        self._sites = [self._bag(site) for site in range(len(self.network.sites))]
        self._tops = {
            at: self._top(at) for at in fabrics if not self.network.fabrics[at].shape.opaque
        }

    def group_name(self, trunk: Trunk, end: int, family: int = 6) -> str:
        mark = "4" * (family == 4)
        if trunk.kind == "span":
            speed = "" if trunk.gbps == SPAN_GBPS else f"{trunk.gbps}G"
            return f"SITE{speed}-{self.network.sites[self.network.site_at(trunk, 1 - end)].name}"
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
            return self._in_row(at, 1, up, PeerGroup(DOWN, below, self._downward(at, 1)))
        if role == "border":
            return self._border(at, fabric.shape.borders[device - fabric.devices.start].prefixes)
        return self._tops[at]

    def without_core(self, at: int) -> Peering:
        """A real DSF has no router behind its EDSWs, so they originate its prefixes."""
        top = self._tops[at]
        return replace(top, groups=top.groups[:1], originates=self.core(at).originates)

    def core(self, at: int) -> Peering:
        """The one router that a DSF or an existing fabric appears as."""
        fabric = self.network.fabrics[at]
        leaves = range(fabric.devices.start, fabric.devices.start + fabric.shape.leaves.count)
        ours = () if fabric.shape.opaque else leaves
        own = tuple(prefix for leaf in ours for prefix in self.addresses.leaf_prefixes(leaf))
        return self._origin(at, own, self._own_leaves[fabric])

    def border_stand_in(self, device: int) -> Peering:
        """For the lab: what a border switch is assumed to do already, towards its own fabric."""
        fabric = self.network.fabric_of(device)
        prefixes = fabric.shape.borders[device - fabric.devices.start].prefixes
        own = tuple(known for known in self._aggregates[fabric] if known.block in prefixes)
        down = PeerGroup(DOWN, own, _sending(self._above[fabric]))
        return Peering((down,), self.of(device).max_paths)

    def _in_row(self, at: int, row: int, up: PeerGroup, down: PeerGroup | None = None) -> Peering:
        """With what follows from the platforms of that routed row, and of those beside it."""
        fabric, own = self.network.fabrics[at], self.policy.fabrics[at]
        layers = [*self._rows[at], self._bags[fabric.site]]
        platform, above, below = layers[row], layers[row + 1], layers[max(row - 1, 0)]
        groups = [replace(up, bfd=platform.bfd and above.bfd)]
        if down:
            groups.append(replace(down, bfd=platform.bfd and below.bfd))
        heard = [below] if own.weighted else []
        if own.hears_bag if row == len(self._rows[at]) - 1 else own.weighted:
            heard.append(above)
        model = fabric.shape.rows[row - len(self._rows[at])].model
        return Peering(
            groups=tuple(groups),
            max_paths=most_paths(self.network, model, platform),
            weighted=own.weighted,
            unit_bytes=own.unit_bytes,
            hears_non_transitive=_any_non_transitive(heard),
        )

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

    def _downward(self, at: int, row: int, bandwidth: Bandwidth = "sum") -> tuple[Send, ...]:
        fabric = self.network.fabrics[at]
        remote = _sending(self._above[fabric], bandwidth, self._scale(("down", at, row)))
        return remote + _sending(self._own_leaves[fabric])

    def _origin(
        self, at: int, prefixes: tuple[Prefix, ...], lists: tuple[Prefixes, ...]
    ) -> Peering:
        fabric = self.network.fabrics[at]
        aggregate = self._aggregates[fabric]
        sends = _sending(lists + aggregate, "origin" if self.policy.fabrics[at].weighted else "sum")
        up = PeerGroup(UP, self._above[fabric] + self._own_leaves[fabric], sends)
        discards = tuple(prefix.block for prefix in aggregate)
        return replace(self._in_row(at, 0, up), originates=prefixes + discards, discards=discards)

    def _to_bag(self, at: int, prefixes: Prefixes) -> Send:
        own = self.policy.fabrics[at]
        if not own.heard_by_bag:
            return Send(prefixes, "none")
        return Send(prefixes, "uplink", own.uplink_bytes) if own.counts_uplinks else Send(prefixes)

    def _gated(self, at: int, aggregate: Prefixes) -> Send:
        gate, version = self.policy.fabrics[at].gate, aggregate.block.version
        send = replace(self._to_bag(at, aggregate), gate=gate, scales=self._scale(("up", at, 0)))
        if gate is None or gate.counts_paths:
            return send
        fabric = self.network.fabrics[at]
        children: list[Prefixes] = []
        for child in range(gate.children):
            if len(fabric.tiers) > 1:
                blocks = self.addresses.pod_prefixes(fabric, child + 1)
            else:
                blocks = self.addresses.leaf_prefixes(fabric.devices.start + child)
            own = [block for block in blocks if block.version == version]
            children += _named(f"{CHILD}{child + 1}", own, self.leaf_lengths)
        return replace(send, children=tuple(children))

    def _top(self, at: int) -> Peering:
        fabric, own = self.network.fabrics[at], self.policy.fabrics[at]
        aggregate, leaves = self._aggregates[fabric], self._own_leaves[fabric]
        sends = [self._gated(at, p) for p in aggregate] + [self._to_bag(at, p) for p in leaves]
        counted = own.weighted and not own.hears_bag
        up = PeerGroup(UP, self._above[fabric], tuple(sends), counted=counted)

        downward = self._downward(at, len(fabric.tiers), "paths" if counted else "sum")
        if fabric.shape.one_router:
            scales = self._scale(("down", at, 1))
            downward = _sending(self._above[fabric], "sum" if own.hears_bag else "paths", scales)
        down = PeerGroup(DOWN, leaves + aggregate, downward)
        peering = self._in_row(at, len(self._rows[at]) - 1, up, down)
        return replace(peering, discards=tuple(prefix.block for prefix in aggregate))

    def _border(self, at: int, advertised: tuple[Prefix, ...]) -> Peering:
        fabric = self.network.fabrics[at]
        own = _named("OWN", self.addresses.fabric_prefixes(fabric), add_on=True)
        sends = tuple(
            self._to_bag(at, prefixes) for prefixes in own if prefixes.block in advertised
        )
        peering = self._in_row(at, 0, PeerGroup(ADD_ON, self._remote(fabric, add_on=True), sends))
        groups = self._by_session(peering.groups[0], fabric.uplinks, 0)
        return replace(peering, groups=groups, add_on=True)

    def _by_session(self, group: PeerGroup, trunk: Trunk, end: int) -> tuple[PeerGroup, ...]:
        """An existing fabric gets a plain session for each family, as any switch can run."""
        if not self.network.borders_at(trunk, 0):
            return (group,)
        families = sorted(link_families(self.design, trunk))
        return tuple(group.only(v, self.group_name(trunk, end, v)) for v in families)

    def _bag(self, site: int) -> Peering:
        network, policy, platform = self.network, self.policy, self._bags[site]
        local = sorted((f for f in network.fabrics if f.site == site), key=lambda f: f.name)
        remote = self._others(local, "OTHER-SITES", self.addresses.families)
        sends = self._bag_sends(site, remote)
        plain = (
            _sending((send.prefixes for send in sends), "none") if policy.bag_weighted else sends
        )
        groups: list[PeerGroup] = []
        heard: list[Platform] = []
        for fabric in local:
            at = network.fabrics.index(fabric)
            own, top = policy.fabrics[at], self._rows[at][-1]
            accepts = self._leaves(fabric, f"LEAVES.{fabric.name}")
            accepts += self._aggregate(fabric, f"AGGREGATE.{fabric.name}")
            group = PeerGroup(
                self.group_name(fabric.uplinks, 1),
                accepts,
                sends if own.hears_bag else plain,
                bfd=platform.bfd and top.bfd,
                counted=policy.bag_weighted and not own.heard_by_bag,
            )
            groups += self._by_session(group, fabric.uplinks, 1)
            heard += [top] if own.heard_by_bag else []
        for span, rule in zip(network.spans, policy.speeds, strict=True):
            if site not in span.sites:
                continue
            end = span.sites.index(site)
            far = self._bags[span.sites[1 - end]]
            for trunk in {trunk.gbps: trunk for trunk in span.trunks}.values():
                group = PeerGroup(
                    self.group_name(trunk, end),
                    remote,
                    self._at_speed(sends, rule, trunk, end) if policy.spans_weighted else plain,
                    bfd=platform.bfd and far.bfd,
                    counted=policy.bag_weighted and not policy.spans_weighted,
                )
                groups.append(group)
            heard += [far] if policy.spans_weighted else []
        return Peering(
            groups=tuple(sorted(groups, key=lambda group: group.name)),
            max_paths=most_paths(network, network.sites[site].model, platform),
            weighted=policy.bag_weighted,
            unit_bytes=policy.unit_bytes,
            hears_non_transitive=_any_non_transitive(heard),
        )

    def _at_speed(
        self, sends: tuple[Send, ...], rule: SpeedRule, trunk: Trunk, end: int
    ) -> tuple[Send, ...]:
        if fixed_bytes := rule.fixed_units(trunk.gbps) * self.policy.unit_bytes:
            return tuple(Send(send.prefixes, "uplink", fixed_bytes) for send in sends)
        if (divisor := rule.divisor(trunk.gbps)) == 1:
            return sends
        sites = self.network.site_at(trunk, end), self.network.site_at(trunk, 1 - end)
        slower = for_slower_links(divisor, self._sent_mbps[sites])
        return tuple(replace(send, slower=slower) for send in sends)

    def _bag_sends(self, site: int, remote: tuple[Prefixes, ...]) -> tuple[Send, ...]:
        network, policy = self.network, self.policy

        def summing(heard: bool) -> Bandwidth:
            return "paths" if policy.bag_weighted and not heard else "sum"

        sends: list[Send] = []
        for fabric, own in zip(network.fabrics, policy.fabrics, strict=True):
            limited = own.span_link_units and policy.bag_weighted
            if fabric.site == site:
                scales = () if limited else self._scale(("bag", site, site))
                sends += _sending(self._crossing(fabric), summing(own.heard_by_bag), scales)
            elif limited:
                rule = (own.span_link_units, network.most_links(fabric.uplinks, 1))
                for prefixes in self._crossing(fabric):
                    sends.append(Send(prefixes, uplink_bytes=own.uplink_bytes, bottleneck=rule))
        by_neighbour = [
            (int(self.addresses.asn[other.devices.start]), self.scales["bag", site, via])
            for via, other in enumerate(network.sites)
            if via != site and ("bag", site, via) in self.scales
        ]
        sends.sort(key=lambda send: send.prefixes.name)
        by_neighbour.sort(key=lambda item: item[0])
        return tuple(sends) + _sending(remote, summing(policy.spans_weighted), tuple(by_neighbour))
