"""Which switch each span link goes to, and the lists of links that sizing hands on."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints
from superspine.network.shape import Grid


@dataclass(frozen=True)
class Ports:
    """One end of each of some links."""

    cage: Ints
    lane: Ints


@dataclass(frozen=True)
class Laid:
    """What a lock holds of each link. A new link has -1 for its cages and lanes."""

    ports: tuple[Ports, Ports]
    number: Ints


@dataclass(frozen=True)
class Wires:
    """Links between two rows of switches, one item a link, in the order they take ports."""

    a: Ints
    b: Ints
    fibre_route: Ints
    laid: Laid | None = None

    def switches(self, end: int) -> Ints:
        return self.b if end else self.a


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
