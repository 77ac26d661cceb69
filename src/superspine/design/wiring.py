"""Which switch each uplink and span link goes to.

A site's BAG switches are numbered `plane * per_plane + index`. Links are dealt "planes first":
one to each plane before any plane gets a second.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints, even_shares, ordinals
from superspine.design.fabrics import uplinks_asked
from superspine.network.shape import Row, Shape
from superspine.spec.fabric_types import Dsf, Existing, FabricType, Nsf


@dataclass(frozen=True)
class Grid:
    planes: int
    per_plane: int

    @property
    def count(self) -> int:
        return self.planes * self.per_plane

    def row(self, model: str = "") -> Row:
        return Row("bag", self.planes, self.per_plane, model, "bag-{group}-{index}", "plane")

    def dealt(self, turn: Ints) -> Ints:
        """The switch that takes the `turn`-th of anything dealt planes first."""
        index, plane = np.divmod(turn % self.count, self.planes)
        return np.asarray(plane * self.per_plane + index)

    def striped(self, parts: int) -> Ints:
        """Each switch's hall or feed, from 1: even within each plane, and over the site."""
        turn = np.arange(self.count)
        part = np.empty(self.count, np.int64)
        part[self.dealt(turn)] = (turn + turn // math.lcm(self.planes, parts)) % parts + 1
        return part


@dataclass(frozen=True)
class Wires:
    """Links between two rows of switches, one item a link, in the order they take ports."""

    a: Ints
    b: Ints
    route: Ints
    held: Ints | None = None
    """From a lock, one row a link: its cage and lane at a and at b, and its number. A new link
    has -1 for the first four."""


def wire_uplinks(spec: FabricType, shape: Shape, grid: Grid) -> Wires:
    total = count_uplinks(spec, shape, grid)
    turn = np.arange(total)
    tops = shape.tops
    if not isinstance(spec, Nsf):
        top = np.repeat(np.arange(tops.count), even_shares(total, tops.count))
        if shape.borders:
            # Each border gives a port in turn, while it has one.
            ports = np.repeat(np.arange(tops.count), [len(b.ports) for b in shape.borders])
            top = np.sort(ports[np.argsort(ordinals(ports), kind="stable")[:total]])
        return Wires(top, grid.dealt(turn), np.zeros(total, np.int64))

    # STSW k of every spine plane serves BAG plane k, and nothing else.
    plane_links = even_shares(total, min(grid.planes, tops.size))
    plane = np.repeat(np.arange(len(plane_links)), plane_links)
    spine_links = np.concatenate([even_shares(links, tops.groups) for links in plane_links])
    spine_plane = np.repeat(np.arange(len(spine_links)) % tops.groups, spine_links)
    bag = plane * grid.per_plane + ordinals(plane) % grid.per_plane
    return Wires(spine_plane * tops.size + plane, bag, np.zeros(total, np.int64))


def facing_tops(shape: Shape, grid: Grid) -> int:
    """How many of the fabric's top switches can have uplinks."""
    if shape.kind == "nsf":
        return shape.tops.groups * min(grid.planes, shape.tops.size)
    return shape.tops.count


def count_uplinks(spec: FabricType, shape: Shape, grid: Grid) -> int:
    if isinstance(spec, Existing):
        return spec.uplinks or sum(len(border.ports) for border in shape.borders)
    asked = uplinks_asked(spec, shape.gpus * shape.gpu_gbps, shape.uplink_gbps)
    each = spec.edge_pod.uplinks_per_edsw if isinstance(spec, Dsf) else spec.uplinks_per_spine
    return asked or facing_tops(shape, grid) * (each or grid.per_plane)


def span_unit(a: Grid, b: Grid, wiring: str, routes: int) -> int:
    """A span's link count is a multiple of this."""
    if wiring == "planar":
        return min(a.planes, b.planes) * min(a.per_plane, b.per_plane) * routes
    return max(a.count, b.count) * routes


def wire_span(a: Grid, b: Grid, wiring: str, routes: int, links: int) -> Wires:
    each = links * routes // span_unit(a, b, wiring, routes)
    # Turn by turn, so that all the switches of a site lay out their ports alike.
    turn, switch = np.divmod(np.arange(links), links // each)
    if wiring == "planar":
        plane, index = np.divmod(switch, min(a.per_plane, b.per_plane))
        route = turn * routes // each + 1
        return Wires(plane * a.per_plane + index, plane * b.per_plane + index, route)

    if a == b:
        plane, index = np.divmod(switch, a.per_plane)
        step_plane, step_index = np.divmod(a.dealt(turn), a.per_plane)
        far_plane = (plane + step_plane) % a.planes
        ends = switch, far_plane * a.per_plane + (index + step_index) % a.per_plane
    elif a.count >= b.count:
        ends = a.dealt(switch), b.dealt(switch * each + turn)
    else:
        ends = a.dealt(switch * each + turn), b.dealt(switch)
    # Parallel links become neighbours in the order, and so land on different cards.
    order = np.argsort(turn % min(a.count, b.count), kind="stable")
    ends = ends[0][order], ends[1][order]
    route = _split_evenly(*ends) if routes == 2 else np.ones(links, np.int64)
    return Wires(*ends, route)


def _split_evenly(a: Ints, b: Ints) -> Ints:
    """Routes 1 and 2, so that each switch and each pair of switches is split within one link."""
    route = np.zeros(len(a), np.int64)
    odd_one: dict[tuple[int, int], int] = {}
    for link, pair in enumerate(zip(a.tolist(), b.tolist(), strict=True)):
        if pair in odd_one:
            route[odd_one.pop(pair)], route[link] = 1, 2
        else:
            odd_one[pair] = link

    # A walk that puts a-to-b steps on one route and b-to-a steps on the other enters and leaves
    # each switch on different routes. Walks start at odd switches, where they must end anyway.
    unwalked: dict[int, dict[int, int]] = defaultdict(dict)
    for (near, far), link in odd_one.items():
        unwalked[near][link] = ~far
        unwalked[~far][link] = near
    for only_odd in (True, False):
        for switch in list(unwalked):
            if only_odd and len(unwalked[switch]) % 2 == 0:
                continue
            while unwalked[switch]:
                link, neighbour = unwalked[switch].popitem()
                del unwalked[neighbour][link]
                route[link] = 1 if switch >= 0 else 2
                switch = neighbour
    return route
