"""IPv4 loopbacks, which are also router ids, from the block of the pool that no fabric has.

BAG switches take its lower half by position, since router ids break ties between sites. The
fabrics' switches take the upper half in turn, and the lock keeps their numbers.
"""

import math
from dataclasses import dataclass
from ipaddress import IPv4Network

import numpy as np

from superspine.base.arrays import Ints
from superspine.design.lock.allocator import Allocator
from superspine.design.lock.pools import Field, needed_sizes, split_pool
from superspine.network.network import Network
from superspine.spec.lock import LockedPool


@dataclass(frozen=True, eq=False)
class Loopbacks:
    block: IPv4Network
    pool: LockedPool
    numbers: dict[str, int]
    """By default name, for fabrics' switches. Also of removed ones, which are not used again."""
    offsets: Ints
    """Each device's address in the block."""


def has_ipv4_loopbacks(network: Network, allocator: Allocator) -> bool:
    """Once a region is built, its loopbacks stay whatever becomes of its stack."""
    if not allocator.lock.sites:
        return network.region.families == (4,)
    has_them = "loopbacks" in allocator.lock.pools
    if network.region.families == (4,) and not has_them:
        message = "the lock keeps the IPv6 loopbacks and the router ids that it was made with"
        hint = "Only a new lock takes them from the IPv4 pool."
        path = ("addressing", "stack")
        allocator.findings.append(network.origin.finding(path, "kept", message, hint, "note"))
    return has_them


def _fields(network: Network) -> list[Field]:
    sites = network.sites
    return [
        Field("sites", max(site.number for site in sites) + 1, 64),
        Field("planes", max(site.grid.planes for site in sites) + 1, 64),
        Field("switches in a plane", max(site.grid.per_plane for site in sites) + 1, 16),
    ]


def _numbers(network: Network, allocator: Allocator) -> dict[str, int]:
    numbers = dict(allocator.lock.loopbacks)
    following = max(numbers.values(), default=-1) + 1
    for fabric in sorted(network.fabrics, key=lambda fabric: fabric.number):
        for name in [] if fabric.shape.opaque else network.devices.default_name[fabric.devices]:
            if name not in numbers:
                numbers[name] = following
                following += 1
    return numbers


def addresses_needed(network: Network, allocator: Allocator) -> int:
    for_bag = math.prod(needed_sizes("loopbacks", _fields(network)))
    return 2 * max(for_bag, max(_numbers(network, allocator).values(), default=0) + 2)


def plan_loopbacks(network: Network, allocator: Allocator, block: IPv4Network) -> Loopbacks:
    devices, half = network.devices, block.num_addresses // 2
    pool = split_pool(allocator, "loopbacks", str(block), half, _fields(network))
    numbers = _numbers(network, allocator)
    offsets = half + np.array([numbers.get(name, 0) for name in devices.default_name])
    for site in network.sites:
        plane, index = devices.group[site.devices] + 1, devices.index[site.devices] + 1
        offsets[site.devices] = (site.number * pool.sizes[1] + plane) * pool.sizes[2] + index
    return Loopbacks(block, pool, numbers, offsets)
