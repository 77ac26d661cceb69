"""The network that a scenario runs on: switches, hosts, links and routes, as plain lists."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superspine.base.arrays import alike
from superspine.design.profiles import Profile

MOST_LINKS = 1_000_000
MOST_ROUTE_WORK = 500_000_000


class Link(NamedTuple):
    """One direction. Its pair has the same number but for the last bit."""

    source: int
    target: int
    """Switches; -1 for the host at that end."""
    gbps: float
    delay_s: float
    profile: Profile | None
    """Of the port at its far end; None at a host, or on a cell link."""


@dataclass
class Switch:
    name: str
    ecn_bytes: tuple[int, int]
    shared_bytes: float = math.inf
    holds_headroom: bool = False
    """Whether its ports' headroom must still come out of `shared_bytes`."""
    dsf: int = -1
    """The scheduled fabric that it is an edge of."""


class Host(NamedTuple):
    name: str
    group: str
    leaf: int
    uplink: int


NextHops = tuple[tuple[int, float], ...]
"""Links with their weights."""


@dataclass
class Wiring:
    switches: list[Switch] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    hosts: list[Host] = field(default_factory=list)
    routes: dict[tuple[int, NextHops], list[int]] = field(default_factory=lambda: defaultdict(list))
    """For a switch and some next hops, the leaves that it reaches by them."""
    cell_routes: dict[tuple[int, NextHops], list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The same for cells, to the edges of a DSF."""
    cell_delay_s: dict[int, float] = field(default_factory=dict)
    """Across each DSF, by its longest path."""

    def add_switch(self, switch: Switch) -> int:
        self.switches.append(switch)
        return len(self.switches) - 1

    def connect(
        self, a: int, b: int, gbps: float, delay_s: float, profiles: Sequence[Profile | None]
    ) -> int:
        """`profiles` are of the ports at a and b. Returns the link from a to b."""
        self.links.append(Link(a, b, gbps, delay_s, profiles[1]))
        self.links.append(Link(b, a, gbps, delay_s, profiles[0]))
        return len(self.links) - 2

    def add_host(
        self, name: str, group: str, leaf: int, gbps: float, delay_s: float, profile: Profile
    ) -> None:
        self.hosts.append(
            Host(name, group, leaf, self.connect(-1, leaf, gbps, delay_s, (None, profile)))
        )

    @property
    def leaves(self) -> list[int]:
        return sorted({host.leaf for host in self.hosts})

    def link_name(self, link: int) -> str:
        ends = [self.links[link].source, self.links[link].target]
        host = next((host.name for host in self.hosts if host.uplink == link & ~1), "")
        return " to ".join(self.switches[end].name if end >= 0 else f"host {host}" for end in ends)

    def shortest_paths(
        self, links: Sequence[int], targets: Sequence[int]
    ) -> Iterable[tuple[tuple[int, NextHops], list[int]]]:
        """Routes by fewest hops over those links, weighted by each link's speed."""
        if not links:
            return
        order = sorted(links, key=lambda link: self.links[link].source)
        source, target = np.array([self.links[link][:2] for link in order]).T
        hops = _distances(len(self.switches), source, target, targets)
        switches, firsts = np.unique(source, return_index=True)
        for switch, own in zip(switches, np.split(np.arange(len(order)), firsts[1:]), strict=True):
            closer = (hops[target[own]] == hops[switch] - 1).T.copy()
            for members in alike(closer):
                chosen = [order[at] for at in own[closer[members[0]]].tolist()]
                if chosen:
                    next_hops = tuple((link, self.links[link].gbps) for link in chosen)
                    yield (int(switch), next_hops), [targets[at] for at in members]

    def schedule_cells(self, dsf: int, links: Sequence[int]) -> None:
        """Route cells between the edges of that DSF, over its inner links."""
        edges = [at for at, switch in enumerate(self.switches) if switch.dsf == dsf]
        routes = dict(self.shortest_paths(links, edges))
        self.cell_routes.update(routes)
        slowest: dict[tuple[int, int], Link] = {}
        for (switch, hops), reached in routes.items():
            longest = max((self.links[link] for link, _ in hops), key=lambda link: link.delay_s)
            slowest |= {(switch, edge): longest for edge in reached}

        def across_s(switch: int, edge: int) -> float:
            link = slowest.get((switch, edge))
            return link.delay_s + across_s(link.target, edge) if link else 0

        self.cell_delay_s[dsf] = max(across_s(a, b) for a in edges for b in edges)


def _distances(
    size: int, source: NDArray[np.int64], target: NDArray[np.int64], goals: Sequence[int]
) -> NDArray[np.int16]:
    """Hops from each switch to each goal; links are in the order of their sources."""
    hops = np.full((size, len(goals)), np.iinfo(np.int16).max - 1, np.int16)
    hops[goals, np.arange(len(goals))] = 0
    switches, firsts = np.unique(source, return_index=True)
    while True:
        better = np.minimum(hops[switches], np.minimum.reduceat(hops[target], firsts) + 1)
        if (better == hops[switches]).all():
            return hops
        hops[switches] = better
