"""Bringing cables that are already laid to the counts of a fresh design, moving none."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints
from superspine.design.wiring import Laid, Ports, Wires
from superspine.spec.backbone import MAX_ROUTES
from superspine.spec.lock import LockedCable


def laid_wires(
    cables: Sequence[LockedCable], names: tuple[list[str], list[str]], routes: Mapping[int, int]
) -> Wires | None:
    """Those whose switches remain. `routes` has the number now of each route that remains, and
    any other cable gets route 0."""
    a_of, b_of = ({name: at for at, name in enumerate(row)} for row in names)
    rows = [
        (a_of[a], b_of[b], routes.get(route, 0), number, a_cage, a_lane, b_cage, b_lane)
        for a, a_cage, a_lane, b, b_cage, b_lane, number, route in cables
        if a in a_of and b in b_of
    ]
    if not rows:
        return None
    a_ids, b_ids, on_routes, numbers, a_cages, a_lanes, b_cages, b_lanes = np.array(rows).T
    ports = (Ports(a_cages - 1, a_lanes - 1), Ports(b_cages - 1, b_lanes - 1))
    return Wires(a_ids, b_ids, on_routes, Laid(ports, numbers))


@dataclass(frozen=True)
class Choices:
    """Where the new links of the switches at one end may go."""

    partners: Callable[[int], Ints]
    domains: Ints
    """A row for each switch at the far end: its hall, feed and plane."""
    sides: Ints | None = None
    """Equal for switches whose links should be spread over the far end together."""


class Rewiring:
    """Each fibre route is kept to its own counts. Uplinks are all on route 0."""

    def __init__(self, old: Wires, fresh: Wires, sizes: tuple[int, int]) -> None:
        assert old.laid is not None
        self.old, self.laid = old, old.laid
        self.load = [_counts(old, end, sizes[end]) for end in (0, 1)]
        self.wanted = [_counts(fresh, end, sizes[end]) for end in (0, 1)]
        self.keep = np.ones(len(old.a), bool)
        self.new: list[tuple[int, int, int, int]] = []
        """Each one's two switches, fibre route and number."""
        # Numbers go on from the highest laid, so that a removed cable's id is not used at once.
        self.highest: Counter[tuple[int, int]] = Counter()
        for a, b, number in np.column_stack((old.a, old.b, self.laid.number)).tolist():
            self.highest[a, b] = max(self.highest[a, b], number)

    def has_idle(self, route: int, end: int) -> bool:
        """Whether a switch that should have links has none at all, as a new one does."""
        return bool(((self.wanted[end][route] > 0) & (self.load[end].sum(axis=0) == 0)).any())

    def remove(self, route: int, count: int, end: int) -> None:
        """From switches at `end` that have more than they need, evening out the far end."""
        near, far = self.old.switches(end), self.old.switches(1 - end)
        on_route = self.old.fibre_route == route
        for _ in range(count):
            excess = self.load[end][route] - self.wanted[end][route]
            if excess.max() <= 0:
                return
            links = np.flatnonzero((near == excess.argmax()) & self.keep & on_route)
            peers = far[links]
            in_pair, peer_load = np.bincount(peers)[peers], self.load[1 - end][route, peers]
            link = links[np.lexsort((self.laid.number[links], in_pair, peer_load))[-1]]
            self.keep[link] = False
            self.load[0][route, self.old.a[link]] -= 1
            self.load[1][route, self.old.b[link]] -= 1

    def fill(self, route: int, end: int, choices: Choices, most: int | None = None) -> None:
        """Give each switch at `end` its fresh count, while the route has fewer links than `most`.

        The far switches' loads are evened out first. Within that, each link goes to the hall, feed
        and plane that its switch has the fewest links to.
        """
        takers = self._takers(route, end, most)
        far_load, room = self.load[1 - end][route], np.zeros_like(self.load[1 - end][route])
        partners = {switch: choices.partners(switch) for switch in dict.fromkeys(takers)}
        for switch in takers:
            own = partners[switch]
            room[own[(far_load + room)[own].argmin()]] += 1

        between = self._between(end)
        for switch in takers:
            own = partners[switch][room[partners[switch]] > 0]
            peers = np.flatnonzero(between[switch])
            shared = choices.domains[own, None] == choices.domains[peers]
            crowding = shared.sum(axis=2) @ between[switch, peers]
            of_side = between[switch]
            if choices.sides is not None:
                of_side = between[choices.sides == choices.sides[switch]].sum(axis=0)
            order = np.lexsort((-room[own], crowding, between[switch, own], of_side[own]))
            far = int(own[order[0]])
            room[far] -= 1
            between[switch, far] += 1
            self._add(*((far, switch) if end else (switch, far)), route)

    def _takers(self, route: int, end: int, most: int | None) -> list[int]:
        """A switch for each new link. Those with the fewest links come first."""
        load = self.load[end][route]
        counts = zip(load.tolist(), self.wanted[end][route].tolist(), strict=True)
        turns = [(n, at) for at, (have, wanted) in enumerate(counts) for n in range(have, wanted)]
        spare = None if most is None else max(most - int(load.sum()), 0)
        return [switch for _, switch in sorted(turns)[:spare]]

    def _between(self, end: int) -> Ints:
        """The links from each switch at that end to each at the other, over all routes."""
        wires = self.wires()
        between = np.zeros((self.load[end].shape[1], self.load[1 - end].shape[1]), np.int64)
        np.add.at(between, (wires.switches(end), wires.switches(1 - end)), 1)
        return between

    def _add(self, a: int, b: int, route: int) -> None:
        self.highest[a, b] += 1
        self.load[0][route, a] += 1
        self.load[1][route, b] += 1
        self.new.append((a, b, route, self.highest[a, b]))

    def wires(self) -> Wires:
        def grown(old: Ints, new: Ints) -> Ints:
            return np.append(old[self.keep], new)

        a, b, route, number = np.array(self.new, np.int64).reshape(-1, 4).T
        none = np.full(len(self.new), -1)
        at_a, at_b = (
            Ports(grown(own.cage, none), grown(own.lane, none)) for own in self.laid.ports
        )
        laid = Laid((at_a, at_b), grown(self.laid.number, number))
        routes = grown(self.old.fibre_route, route)
        return Wires(grown(self.old.a, a), grown(self.old.b, b), routes, laid)


def _counts(wires: Wires, end: int, switches: int) -> Ints:
    """The links of each route on each switch at that end."""
    counts = np.zeros((MAX_ROUTES + 1, switches), np.int64)
    np.add.at(counts, (wires.fibre_route, wires.switches(end)), 1)
    return counts
