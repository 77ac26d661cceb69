"""What is down and what is drained, as counts of links in each bundle.

A failed device is all its cables failed, and a drained device is all its cables drained.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superspine.base.arrays import Ints, contains, joined, sorted_once
from superspine.network.network import Network, Trunk

NONE = joined([])


@dataclass(frozen=True, eq=False)
class Links:
    """One trunk's bundles. States share this object while the trunk is unchanged."""

    live: Ints
    undrained: Ints
    """Live and not drained."""


@dataclass(frozen=True, eq=False)
class State:
    network: Network
    links: dict[Trunk, Links]
    failures: tuple[Ints, ...] = ()
    drains: tuple[Ints, ...] = ()

    @classmethod
    def healthy(cls, network: Network) -> "State":
        links = network.bundles.links.astype(np.int64)
        return cls(network, {t: Links(links[t.bundles], links[t.bundles]) for t in network.trunks})

    @cached_property
    def failed(self) -> Ints:
        return sorted_once(joined(list(self.failures)))

    @cached_property
    def drained(self) -> Ints:
        """Failed cables too, if they were drained first."""
        return sorted_once(joined(list(self.drains)))

    def after(self, failed: Ints = NONE, drained: Ints = NONE) -> "State":
        """This state with more cables down or drained; each array in order, without repeats."""
        lost = failed[~contains(self.failed, failed)]
        unusable = lost
        if len(drained):
            unusable = sorted_once(joined([lost, drained[~contains(self.failed, drained)]]))
        unusable = unusable[~contains(self.drained, unusable)]

        links = dict(self.links)
        for trunk, counts in self._by_trunk(lost):
            links[trunk] = Links(links[trunk].live - counts, links[trunk].undrained)
        for trunk, counts in self._by_trunk(unusable):
            links[trunk] = Links(links[trunk].live, links[trunk].undrained - counts)
        return State(self.network, links, (*self.failures, lost), (*self.drains, drained))

    def _by_trunk(self, cables: Ints) -> Iterator[tuple[Trunk, Ints]]:
        start = 0
        while start < len(cables):
            trunk = self.network.trunk_of(cables[start])
            stop = int(cables.searchsorted(trunk.cables.stop))
            bundles = self.network.cables.bundle[cables[start:stop]] - trunk.bundles.start
            yield trunk, np.bincount(bundles, minlength=trunk.bundles.stop - trunk.bundles.start)
            start = stop
