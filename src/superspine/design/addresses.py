"""Prefixes, addresses, AS numbers and router ids, all from a device's position.

The IPv6 pool splits into fields for site, fabric, pod and leaf, down to a /64 for each leaf.
Fabric 0 of a site is its BAG layer. Pod 0 holds loopbacks and link addresses in one /64, whose
four last groups are role, group, index and port.

IPv4 splits into fabric, pod, leaf and host, and is routed over the IPv6 sessions (RFC 8950). Only
links to an existing IPv4 fabric get IPv4 addresses, from the block that its number leaves unused.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

import numpy as np

from superspine.base.arrays import Ints, ceil_div
from superspine.base.findings import listed
from superspine.design.lock.allocator import Allocator
from superspine.design.lock.pools import Field, split_pool
from superspine.design.loopbacks import (
    Loopbacks,
    addresses_needed,
    has_ipv4_loopbacks,
    plan_loopbacks,
)
from superspine.network.network import Fabric, Network, Site
from superspine.spec.fabric_types import Prefix
from superspine.spec.lock import LockedPool, PoolKind

LEAF_PREFIX_LENGTH = 64
LINK_MARK = 0x100


def _block(start: int, bits: int, sizes: list[int], numbers: tuple[int, ...]) -> tuple[int, int]:
    """The first address and length of the block with those numbers in its first fields."""
    length = bits - (math.prod(sizes).bit_length() - 1)
    for size, number in zip(sizes, numbers, strict=False):
        length += size.bit_length() - 1
        start |= int(number) << (bits - length)
    return start, length


@dataclass(frozen=True, eq=False)
class AddressPlan:
    network: Network
    pools: dict[PoolKind, LockedPool]
    ipv4_loopbacks: Loopbacks | None = None

    def _ipv6(self, *numbers: int) -> IPv6Network:
        start = int(self.network.region.addressing.ipv6.network_address)
        return IPv6Network(_block(start, 128, [*self.pools["ipv6"].sizes, 2**64], numbers))

    def _ipv4(self, *numbers: int) -> IPv4Network:
        start = int(self.network.region.addressing.ipv4.network_address)
        return IPv4Network(_block(start, 32, self.pools["ipv4"].sizes, numbers))

    @cached_property
    def families(self) -> tuple[int, ...]:
        return self.network.region.families

    def _own(self, fabric: Fabric, *numbers: int) -> tuple[Prefix, ...]:
        """One block for each family that is routed."""
        site = self.network.sites[fabric.site].number
        path = (fabric.number, *numbers)
        return tuple(
            self._ipv6(site, *path) if v == 6 else self._ipv4(*path) for v in self.families
        )

    def site_prefix(self, site: Site) -> IPv6Network:
        return self._ipv6(site.number)

    def fabric_prefixes(self, fabric: Fabric) -> tuple[Prefix, ...]:
        if fabric.shape.opaque:
            return tuple(own for own in fabric.shape.prefixes if own.version in self.families)
        return self._own(fabric)

    def families_of(self, fabric: Fabric) -> set[int]:
        return {prefix.version for prefix in self.fabric_prefixes(fabric)}

    def pod_prefixes(self, fabric: Fabric, pod: int) -> tuple[Prefix, ...]:
        return self._own(fabric, pod)

    def leaf_prefixes(self, device: int) -> tuple[Prefix, ...]:
        devices = self.network.devices
        fabric = self.network.fabric_of(device)
        return self._own(fabric, devices.group[device] + 1, devices.index[device] + 1)

    def aggregate_length(self, family: int) -> int:
        return (self._ipv6(0, 0) if family == 6 else self._ipv4(0)).prefixlen

    def leaf_length(self, family: int) -> int:
        return LEAF_PREFIX_LENGTH if family == 6 else self._ipv4(0, 0, 0).prefixlen

    def infrastructure_prefix(self, site: Site, fabric: Fabric | None) -> IPv6Network:
        return self._ipv6(site.number, fabric.number if fabric else 0, 0, 0)

    def ipv4_links_prefix(self, fabric: Fabric) -> IPv4Network:
        return self._ipv4(fabric.number)

    @property
    def spare_ipv4_prefix(self) -> IPv4Network:
        """Fabrics are numbered from 1, so none has this."""
        return self._ipv4(0)

    def border_ipv4(self, cable: int, end: int) -> IPv4Address:
        """For an uplink of an existing fabric: a /31 by the border's number and its port's."""
        network, devices = self.network, self.network.devices
        border = int(network.device_at(cable, 0))
        block = self._ipv4(network.fabric_of(border).number, devices.index[border])
        return block[2 * int(self.network.cables.cage[0][cable]) + end]

    def stand_in_asn(self, fabric: Fabric) -> int:
        """For the one router that a DSF or an existing fabric appears as."""
        return self._first_asn(fabric) + 1

    def _first_asn(self, fabric: Fabric) -> int:
        _, pods, leaves = self.pools["asn"].sizes
        return self.network.region.addressing.asn[0] + fabric.number * pods * leaves

    @cached_property
    def row_number(self) -> Ints:
        """Each device's row in its fabric, from 1 at the leaves; 1 for a BAG switch."""
        number = np.ones(self.network.size, np.int64)
        for fabric in self.network.fabrics:
            for position, row in enumerate(fabric.shape.rows):
                number[fabric.row(row)] = position + 1
        return number

    @cached_property
    def _loopbacks(self) -> list[int]:
        network, devices = self.network, self.network.devices
        site_starts = [int(self.infrastructure_prefix(site, None)[0]) for site in network.sites]
        fabric_starts = [
            int(self.infrastructure_prefix(network.sites[fabric.site], fabric)[0])
            for fabric in network.fabrics
        ]
        hosts = self.row_number << 48 | (devices.group + 1) << 32 | (devices.index + 1) << 16
        columns = (devices.site.tolist(), devices.fabric.tolist(), hosts.tolist())
        return [
            (site_starts[site] if fabric < 0 else fabric_starts[fabric]) | host
            for site, fabric, host in zip(*columns, strict=True)
        ]

    def ipv6_loopback(self, device: int) -> IPv6Address:
        return IPv6Address(self._loopbacks[device] + 1)

    def loopback(self, device: int) -> IPv4Address | IPv6Address:
        return self.router_id(device) if self.ipv4_loopbacks else self.ipv6_loopback(device)

    def link_block(self, device: int) -> IPv6Address:
        """Start of the /112 that numbers the cables whose end a is on the device."""
        return IPv6Address(self._loopbacks[device] | LINK_MARK << 48)

    def link_hosts(self, cables: Ints | slice) -> Ints:
        """End a's last address group. End b has the next, in the same /127."""
        cage, lane = self.network.cables.cage[0][cables], self.network.cables.lane[0][cables]
        return np.asarray((cage.astype(np.int64) + 1) * 4 + lane * 2)

    @cached_property
    def asn(self) -> Ints:
        """One for each site's BAG layer, fabric's top tier, pod's FTSWs and leaf.

        Sharing them is what stops a path from going down and up again. In a DSF only the
        EDSWs speak BGP; the rest show 0.
        """
        network, devices = self.network, self.network.devices
        first = network.region.addressing.asn[0]
        leaves = self.pools["asn"].sizes[-1]
        asn = np.zeros(network.size, np.int64)
        for site in network.sites:
            asn[site.devices] = network.region.sites[site.name].asn or first + site.number
        for fabric in network.fabrics:
            top = self._first_asn(fabric)
            for row in fabric.shape.rows:
                at = fabric.row(row)
                pod = top + (devices.group[at] + 1) * leaves
                if row.role == "border":
                    asn[at] = [border.asn for border in fabric.shape.borders]
                elif row.role == "rtsw":
                    asn[at] = pod + devices.index[at] + 1
                elif row.role == "ftsw":
                    asn[at] = pod
                elif row == fabric.shape.tops:
                    asn[at] = top
        return asn

    def router_id(self, device: int) -> IPv4Address:
        if self.ipv4_loopbacks and self.network.devices.role[device] != "border":
            return self.ipv4_loopbacks.block[int(self.ipv4_loopbacks.offsets[device])]
        return self._id_by_position(device)

    def stand_in_router_id(self, fabric: Fabric) -> IPv4Address:
        top = fabric.uplinks.devices[0].start
        return self._id_by_position(top) - int(self.network.devices.index[top]) - 1

    def _id_by_position(self, device: int) -> IPv4Address:
        network, devices = self.network, self.network.devices
        group, index = int(devices.group[device]), int(devices.index[device])
        if devices.fabric[device] < 0:
            site = network.sites[devices.site[device]]
            return IPv4Address(1 << 24 | site.number << 16 | (group + 1) << 8 | index + 1)
        # Fabrics start above the sites; the rows that route are 1, 2, 3 and, in a DSF, 5.
        fabric = network.fabric_of(device).number + 7
        row = min(int(self.row_number[device]), 3)
        return IPv4Address(fabric << 22 | row << 20 | (group + 1) << 10 | index + 1)


def plan_addresses(network: Network, allocator: Allocator) -> AddressPlan:
    pools, shapes = network.region.addressing, [fabric.shape for fabric in network.fabrics]
    designed = [shape.leaves for shape in shapes if not shape.opaque]
    borders = [border for shape in shapes for border in shape.borders]
    sites = max(site.number for site in network.sites) + 1
    fabrics = max(fabric.number for fabric in network.fabrics) + 1
    pods = max((row.groups for row in designed), default=1) + 1
    leaves = max((row.size for row in designed), default=1) + 1

    counts = {"sites": sites, "fabrics": fabrics, "pods": pods, "leaves in a pod": leaves}
    fields = [Field(what, count, 256) for what, count in counts.items()]
    room = 2 ** (LEAF_PREFIX_LENGTH - pools.ipv6.prefixlen)
    split: dict[PoolKind, LockedPool] = {
        "ipv6": split_pool(allocator, "ipv6", str(pools.ipv6), room, fields)
    }

    # Sites take their AS numbers from fabric 0's block.
    fields = [
        Field("fabrics", fabrics, 901),
        Field("pods", max(pods, ceil_div(sites, leaves)), 1000),
        Field("leaves in a pod", leaves, 100),
    ]
    first, last = pools.asn
    split["asn"] = split_pool(allocator, "asn", f"{first}-{last}", last - first + 1, fields)

    ipv4_loopbacks = has_ipv4_loopbacks(network, allocator)
    if 4 in network.region.families or ipv4_loopbacks:
        # An existing fabric's block has a pod's worth of link addresses for each border switch.
        gpus = max((int(s.leaf_gpus.max()) for s in shapes if not s.opaque), default=0)
        link_addresses = max((2 * len(border.ports) for border in borders), default=0)
        on_leaf = max(2 * gpus + 3, ceil_div(link_addresses, leaves), 16)
        pods = max([pods, *(border.number + 1 for border in borders)])
        if ipv4_loopbacks:
            locked = allocator.lock.pools.get("ipv4")
            subnets = math.prod(locked.sizes[1:3]) if locked else pods * leaves
            on_leaf = max(on_leaf, ceil_div(addresses_needed(network, allocator), subnets))
        fields = [
            Field("fabrics", fabrics, 16),
            Field("pods", pods, 128),
            Field("leaves in a pod", leaves, 16),
            Field("addresses on a leaf", on_leaf, 128),
        ]
        split["ipv4"] = split_pool(
            allocator, "ipv4", str(pools.ipv4), pools.ipv4.num_addresses, fields
        )
    plan = AddressPlan(network, split)
    if ipv4_loopbacks:
        loopbacks = plan_loopbacks(network, allocator, plan.spare_ipv4_prefix)
        plan = AddressPlan(network, split | {"loopbacks": loopbacks.pool}, loopbacks)
    _check_families(plan)
    _check_site_asns(plan, allocator)
    return plan


def _check_site_asns(plan: AddressPlan, allocator: Allocator) -> None:
    network, pool = plan.network, allocator.lock.pools.get("asn")
    for site in network.sites:
        own, path = network.region.sites[site.name].asn, ("sites", site.name, "asn")
        asn, locked = int(plan.asn[site.devices.start]), allocator.lock.sites.get(site.name)
        if locked and pool and (own or locked.asn):
            was = locked.asn or int(pool.pool.partition("-")[0]) + site.number
            if was != asn:
                message = f"the BAG layer of {site.name} was built in AS {was}, not {asn}"
                allocator.conflict(path, message, "Keep it.")
        # An existing fabric's own numbers are checked with the rest of what is known of it.
        sharing = (plan.asn == own) & ~np.isin(network.devices.role, "border") if own else None
        if sharing is not None and sharing.sum() > site.grid.count:
            sharing[site.devices] = False
            other = network.devices.name[sharing.argmax()]
            message = f"the BAG layer of {site.name} and {other} both use AS {asn}"
            hint = "Each would refuse the other's routes. Choose another, outside addressing.asn."
            raise network.origin.refusal(path, "asn-clash", message, hint)


def _check_families(plan: AddressPlan) -> None:
    network = plan.network
    if set.intersection(*map(plan.families_of, network.fabrics)):
        return
    spoken = [
        f"{fabric.name} has {' and '.join(f'IPv{v}' for v in plan.families_of(fabric)) or 'none'}"
        for fabric in network.fabrics
        if fabric.shape.opaque
    ]
    message = f"no routed IP version is common to all fabrics: {listed(spoken)}"
    hint = "Set addressing.stack to dual, and give every existing fabric a prefix of one version."
    raise network.origin.refusal(("addressing", "stack"), "no-common-family", message, hint)
