"""Bringing cables that are already laid to the counts of a fresh design, moving none."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from superspine.base.arrays import Ints
from superspine.design.wiring import Wires

Partners = Callable[[int, int], Ints]
"""Given an end and a switch at that end, the switches that it may be linked to."""


class Rewiring:
    def __init__(self, laid: Wires, fresh: Wires, sizes: tuple[int, int]) -> None:
        assert laid.held is not None
        self.laid, self.held = laid, laid.held
        self.routes = sorted(set(fresh.route.tolist()))
        self.load = [
            np.bincount(end, minlength=n) for end, n in zip((laid.a, laid.b), sizes, strict=True)
        ]
        self.wanted = [
            np.bincount(e, minlength=n) for e, n in zip((fresh.a, fresh.b), sizes, strict=True)
        ]
        self.keep = np.ones(len(laid.a), bool)
        self.new: list[tuple[int, int, int, int]] = []

    def remove(self, count: int, end: int) -> None:
        """From switches at `end` that have more than they need, evening out the far end."""
        near, far = (self.laid.a, self.laid.b)[:: 1 - 2 * end]
        for _ in range(count):
            excess = self.load[end] - self.wanted[end]
            if excess.max() <= 0:
                return
            links = np.flatnonzero((near == excess.argmax()) & self.keep)
            on_route = np.bincount(self.laid.route[links])[self.laid.route[links]]
            in_pair = np.bincount(far[links])[far[links]]
            order = np.lexsort(
                (self.held[links, 4], on_route, in_pair, self.load[1 - end][far[links]])
            )
            link = links[order[-1]]
            self.keep[link] = False
            self.load[0][self.laid.a[link]] -= 1
            self.load[1][self.laid.b[link]] -= 1

    def fill(self, end: int, partners: Partners) -> None:
        """Give each switch at `end` its fresh count, each link to the emptiest partner."""
        short = self.wanted[end] - self.load[end]
        if short.max() <= 0:
            return
        # Numbers go on from the highest laid, so that a removed cable's id is not used at once.
        numbers: Counter[tuple[int, int]] = Counter()
        on_route: Counter[tuple[int, ...]] = Counter()
        old = np.column_stack((self.laid.a, self.laid.b, self.laid.route, self.held[:, 4])).tolist()
        for (a, b, route, number), kept in zip(
            [*old, *self.new], [*self.keep, *[True] * len(self.new)], strict=True
        ):
            numbers[a, b] = max(numbers[a, b], number)
            on_route[a, b, route] += kept
            on_route[(a, b)[end], route] += kept

        far_load = self.load[1 - end]
        for switch in np.flatnonzero(short > 0).tolist():
            choices = partners(end, switch)
            pairs = [(switch, far)[:: 1 - 2 * end] for far in choices.tolist()]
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
        new = np.array(self.new, np.int64).reshape(-1, 4)
        held = np.column_stack((np.full((len(new), 4), -1), new[:, 3]))
        old = (self.laid.a, self.laid.b, self.laid.route)
        a, b, route = (np.append(column[self.keep], new[:, at]) for at, column in enumerate(old))
        return Wires(a, b, route, np.vstack((self.held[self.keep], held)))
