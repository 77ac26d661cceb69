"""Bringing cables that are already laid to the counts of a fresh design, moving none."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from superspine.base.arrays import Ints
from superspine.design.wiring import Laid, Ports, Wires

Partners = Callable[[int, int], Ints]
"""Given an end and a switch at that end, the switches that it may be linked to."""


class Rewiring:
    def __init__(self, old: Wires, fresh: Wires, sizes: tuple[int, int]) -> None:
        assert old.laid is not None
        self.old, self.laid = old, old.laid
        self.routes = sorted(set(fresh.fibre_route.tolist()))
        self.load = [np.bincount(old.switches(end), minlength=sizes[end]) for end in (0, 1)]
        self.wanted = [np.bincount(fresh.switches(end), minlength=sizes[end]) for end in (0, 1)]
        self.keep = np.ones(len(old.a), bool)
        self.new: list[tuple[int, int, int, int]] = []
        """Each one's two switches, fibre route and number."""

    def remove(self, count: int, end: int) -> None:
        """From switches at `end` that have more than they need, evening out the far end."""
        near, far = self.old.switches(end), self.old.switches(1 - end)
        for _ in range(count):
            excess = self.load[end] - self.wanted[end]
            if excess.max() <= 0:
                return
            links = np.flatnonzero((near == excess.argmax()) & self.keep)
            routes, peers = self.old.fibre_route[links], far[links]
            on_route, in_pair = np.bincount(routes)[routes], np.bincount(peers)[peers]
            peer_load = self.load[1 - end][peers]
            link = links[np.lexsort((self.laid.number[links], on_route, in_pair, peer_load))[-1]]
            self.keep[link] = False
            self.load[0][self.old.a[link]] -= 1
            self.load[1][self.old.b[link]] -= 1

    def fill(self, end: int, partners: Partners) -> None:
        """Give each switch at `end` its fresh count, each link to the emptiest partner."""
        short = self.wanted[end] - self.load[end]
        if short.max() <= 0:
            return
        # Numbers go on from the highest laid, so that a removed cable's id is not used at once.
        numbers: Counter[tuple[int, int]] = Counter()
        on_route: Counter[tuple[int, ...]] = Counter()
        old = np.column_stack((self.old.a, self.old.b, self.old.fibre_route, self.laid.number))
        kept = [*self.keep, *[True] * len(self.new)]
        for (a, b, route, number), stays in zip([*old.tolist(), *self.new], kept, strict=True):
            numbers[a, b] = max(numbers[a, b], number)
            on_route[a, b, route] += stays
            on_route[b if end else a, route] += stays
        far_load = self.load[1 - end]
        for switch in np.flatnonzero(short > 0).tolist():
            choices = partners(end, switch)
            pairs = [(far, switch) if end else (switch, far) for far in choices.tolist()]
            between = np.array([sum(on_route[(*p, route)] for route in self.routes) for p in pairs])
            for _ in range(short[switch]):
                at = int(np.lexsort((between, far_load[choices]))[0])
                a, b = pairs[at]
                route = min(self.routes, key=lambda r: (on_route[a, b, r], on_route[switch, r]))
                numbers[a, b] += 1
                on_route.update([(a, b, route), (switch, route)])
                between[at] += 1
                self.load[0][a] += 1
                self.load[1][b] += 1
                self.new.append((a, b, route, numbers[a, b]))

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
