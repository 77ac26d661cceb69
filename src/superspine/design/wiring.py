"""Which switch each span link goes to, and the lists of links that sizing hands on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from superspine.base.arrays import Bools, Ints, even_shares, joined, ordinals
from superspine.network.network import Network, Span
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

    @property
    def numbers(self) -> Ints:
        """Each link's, from 1, among those between its two switches."""
        return self.laid.number if self.laid else ordinals(self.a * (self.b.max() + 1) + self.b) + 1

    def take(self, chosen: Bools) -> "Wires":
        """Those links, with the numbers that they have among all of these."""
        none = np.full(len(self.a), -1)
        ports = self.laid.ports if self.laid else (Ports(none, none), Ports(none, none))
        at_a, at_b = (Ports(own.cage[chosen], own.lane[chosen]) for own in ports)
        laid = Laid((at_a, at_b), self.numbers[chosen])
        return Wires(self.a[chosen], self.b[chosen], self.fibre_route[chosen], laid)


def span_unit(a: Grid, b: Grid, wiring: str) -> int:
    """A route's links divide evenly if they are a multiple of this."""
    if wiring == "planar":
        return min(a.planes, b.planes) * min(a.per_plane, b.per_plane)
    return max(a.count, b.count)


def unit_of(network: Network, span: Span) -> int:
    a, b = (network.sites[site].grid for site in span.sites)
    return span_unit(a, b, span.wiring)


def wire_span(a: Grid, b: Grid, wiring: str, routes: Sequence[tuple[int, int]]) -> Wires:
    """`routes` has each one's links and speed. Each goes on dealing where the last one stopped."""
    counts = [links for links, _ in routes]
    twins = len(routes) == 2 and routes[0] == routes[1]
    if wiring == "spread" and twins and counts[0] % span_unit(a, b, wiring) == 0:
        ends = _spread(a, b, 0, sum(counts))
        return Wires(*ends, _split_evenly(*ends))
    wire = _planar if wiring == "planar" else _spread
    firsts = accumulate(counts, initial=0)
    parts = [wire(a, b, first, links) for first, links in zip(firsts, counts, strict=False)]
    route = np.repeat(np.arange(len(counts)) + 1, counts)
    return Wires(joined([part[0] for part in parts]), joined([part[1] for part in parts]), route)


def _planar(a: Grid, b: Grid, first: int, links: int) -> tuple[Ints, Ints]:
    # Turn by turn, so that all the switches of a site lay out their ports alike.
    common = Grid(min(a.planes, b.planes), min(a.per_plane, b.per_plane))
    plane, index = np.divmod(common.dealt(first + np.arange(links)), common.per_plane)
    return plane * a.per_plane + index, plane * b.per_plane + index


def _spread(a: Grid, b: Grid, first: int, links: int) -> tuple[Ints, Ints]:
    link = first + np.arange(links)
    turn: Ints
    if a == b:
        turn, switch = link // a.count, a.dealt(link)
        plane, index = np.divmod(switch, a.per_plane)
        step_plane, step_index = np.divmod(a.dealt(turn), a.per_plane)
        far_plane = (plane + step_plane) % a.planes
        ends = switch, far_plane * a.per_plane + (index + step_index) % a.per_plane
    else:
        larger, smaller = (a, b) if a.count >= b.count else (b, a)
        switch = np.repeat(np.arange(larger.count), even_shares(links, larger.count))
        turn = ordinals(switch)
        ends = larger.dealt(first + switch), smaller.dealt(link)
        ends = ends if larger is a else (ends[1], ends[0])
    # Parallel links become neighbours in the order, and so land on different cards.
    order = np.lexsort((switch, turn, turn % min(a.count, b.count)))
    return ends[0][order], ends[1][order]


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
