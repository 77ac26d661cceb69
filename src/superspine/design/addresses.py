"""IPv6 prefixes, addresses, AS numbers and router ids, all from a device's position.

The pool splits into fields for site, fabric, pod and leaf, down to a /64 for each leaf's hosts.
Fabric 0 of a site is its BAG layer. Pod 0 holds loopbacks and link addresses in one /64, whose
four last groups are role, group, index and port.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, IPv6Network

import numpy as np

from superspine.design.arrays import Ints, ceil_div
from superspine.design.network import Fabric, Network, Site

LEAF_PREFIX_LENGTH = 64
# Sizes that make addresses and AS numbers easy to read, where the pools have room for them.
READABLE_IPV6 = (256, 256, 256, 256)
READABLE_ASN = (901, 1000, 100)
LINK_MARK = 0x100


def _fit(needs: list[int], readable: tuple[int, ...], room: int) -> tuple[int, ...]:
    """Field sizes of at least `needs`, which must fit in `room`, with spare room shared."""
    roomy = tuple(max(pair) for pair in zip(needs, readable, strict=True))
    if math.prod(roomy) <= room:
        return roomy
    sizes = list(needs)
    while math.prod(sizes) * 2 <= room:
        tightest = min(range(len(sizes)), key=lambda field: sizes[field] / needs[field])
        sizes[tightest] *= 2
    return tuple(sizes)


@dataclass(frozen=True, eq=False)
class AddressPlan:
    network: Network
    ipv6_sizes: tuple[int, ...]
    """How many sites, fabrics, pods and leaves there is room for."""
    asn_sizes: tuple[int, ...]
    """The same for fabrics, pods and leaves."""

    def _prefix(self, *numbers: int) -> IPv6Network:
        pool = self.network.region.addressing.ipv6
        start = int(pool.network_address)
        length = LEAF_PREFIX_LENGTH - (math.prod(self.ipv6_sizes).bit_length() - 1)
        for depth, size in enumerate(self.ipv6_sizes[: len(numbers)]):
            length += size.bit_length() - 1
            start |= int(numbers[depth]) << (128 - length)
        return IPv6Network((start, length))

    def site_prefix(self, site: Site) -> IPv6Network:
        return self._prefix(site.number)

    def fabric_prefix(self, fabric: Fabric) -> IPv6Network:
        return self._prefix(self.network.sites[fabric.site].number, fabric.number)

    def pod_prefix(self, fabric: Fabric, pod: int) -> IPv6Network:
        return self._prefix(self.network.sites[fabric.site].number, fabric.number, pod)

    def leaf_prefix(self, device: int) -> IPv6Network:
        devices = self.network.devices
        fabric = self.network.fabrics[devices.fabric[device]]
        numbers = (fabric.number, devices.group[device] + 1, devices.index[device] + 1)
        return self._prefix(self.network.sites[fabric.site].number, *numbers)

    def infrastructure_prefix(self, site: Site, fabric: Fabric | None) -> IPv6Network:
        return self._prefix(site.number, fabric.number if fabric else 0, 0, 0)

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

    def loopback(self, device: int) -> IPv6Address:
        return IPv6Address(self._loopbacks[device] + 1)

    def link_block(self, device: int) -> IPv6Address:
        """Start of the /112 that numbers the cables whose end a is on the device."""
        return IPv6Address(self._loopbacks[device] | LINK_MARK << 48)

    def link_hosts(self, cables: Ints | slice) -> Ints:
        """End a's last address group. End b has the next, in the same /127."""
        cage, lane = self.network.cables.cage[0][cables], self.network.cables.lane[0][cables]
        return np.asarray((cage.astype(np.int64) + 1) * 4 + lane * 2)

    def link_address(self, cable: int, end: int) -> IPv6Address:
        at = slice(cable, cable + 1)
        block = self.link_block(int(self.network.device_at(at, 0)[0]))
        return block + int(self.link_hosts(at)[0]) + end

    @cached_property
    def asn(self) -> Ints:
        """One for each site's BAG layer, fabric's top tier, pod's FTSWs and leaf.

        Sharing them is what stops a path from going down and up again. In a DSF only the
        EDSWs speak BGP; the rest show 0.
        """
        network, devices = self.network, self.network.devices
        first = network.region.addressing.asn[0]
        _, pods, leaves = self.asn_sizes
        asn = np.zeros(network.size, np.int64)
        for site in network.sites:
            asn[site.devices] = first + site.number
        for fabric in network.fabrics:
            top = first + fabric.number * pods * leaves
            for row in fabric.shape.rows:
                at = fabric.row(row)
                pod = top + (devices.group[at] + 1) * leaves
                if row.role == "rtsw":
                    asn[at] = pod + devices.index[at] + 1
                elif row.role == "ftsw":
                    asn[at] = pod
                elif row == fabric.shape.tops:
                    asn[at] = top
        return asn

    def router_id(self, device: int) -> IPv4Address:
        network, devices = self.network, self.network.devices
        group, index = int(devices.group[device]), int(devices.index[device])
        if devices.fabric[device] < 0:
            site = network.sites[devices.site[device]]
            return IPv4Address(1 << 24 | site.number << 16 | (group + 1) << 8 | index + 1)
        # Fabrics start above the sites; the rows that route are 1, 2, 3 and, in a DSF, 5.
        fabric = network.fabrics[devices.fabric[device]].number + 7
        row = min(int(self.row_number[device]), 3)
        return IPv4Address(fabric << 22 | row << 20 | (group + 1) << 10 | index + 1)


def plan_addresses(network: Network) -> AddressPlan:
    pools, document = network.region.addressing, network.inputs.document
    sites = max(site.number for site in network.sites) + 1
    fabrics = max(fabric.number for fabric in network.fabrics) + 1
    pods = max(fabric.shape.leaves.groups for fabric in network.fabrics) + 1
    leaves = max(fabric.shape.leaves.size for fabric in network.fabrics) + 1

    bits = [(count - 1).bit_length() for count in (sites, fabrics, pods, leaves)]
    spare_bits = LEAF_PREFIX_LENGTH - pools.ipv6.prefixlen
    if sum(bits) > spare_bits:
        message = f"the pool {pools.ipv6} is too small to give each leaf a /64"
        hint = f"Give a /{LEAF_PREFIX_LENGTH - sum(bits)} or larger."
        raise document.refusal(("addressing", "ipv6"), "pool-too-small", message, hint)
    ipv6_sizes = _fit([2**width for width in bits], READABLE_IPV6, 2**spare_bits)

    # Sites take their numbers from fabric 0's block.
    needs = [fabrics, max(pods, ceil_div(sites, leaves)), leaves]
    room = pools.asn[1] - pools.asn[0] + 1
    if math.prod(needs) > room:
        message = f"the pool has {room:,} AS numbers, and the region needs {math.prod(needs):,}"
        hint = "Widen it, or use the four-byte private range from 4200000000."
        raise document.refusal(("addressing", "asn"), "pool-too-small", message, hint)
    return AddressPlan(network, ipv6_sizes, _fit(needs, READABLE_ASN, room))
