"""What is down, drained or slow, as counts of links in each bundle.

A failed device is all its cables failed, and a drained device is all its cables drained.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from superspine.base.arrays import Floats, Ints, contains, indices, joined, sorted_once
from superspine.network.network import Network, Trunk

NONE = joined([])

Slowed = tuple[Ints, float]
"""Cables that are up, and the share of their speed that they have. BGP does not know."""


@dataclass(frozen=True, eq=False)
class Links:
    """One trunk's bundles. States share this object while the trunk is unchanged."""

    live: Ints
    undrained: Ints
    """Live and not drained. It is often the same array."""
    slowest: Floats | None = None
    """The share of its speed that the slowest link in use has; None if no link is slow."""
    missing: Floats | float = 0
    """How many links' worth the undrained ones lack."""

    @property
    def usable(self) -> Floats:
        return np.asarray(self.undrained - self.missing)

    @property
    def look(self) -> Ints:
        """Equal for bundles that are in the same state."""
        if self.undrained is self.live and self.slowest is None:
            return self.live
        look: Ints = self.live << 16 | self.undrained
        if self.slowest is None:
            return look
        speeds = np.column_stack((self.slowest, self.usable))
        return look | np.unique(speeds, axis=0, return_inverse=True)[1].ravel() << 32


@dataclass(frozen=True, eq=False)
class State:
    network: Network
    links: dict[Trunk, Links]
    failures: tuple[Ints, ...] = ()
    drains: tuple[Ints, ...] = ()
    slowed: tuple[Slowed, ...] = ()

    @classmethod
    def healthy(cls, network: Network) -> "State":
        return cls(network, {trunk: Links(own, own) for trunk, own in network.whole_links.items()})

    @cached_property
    def failed(self) -> Ints:
        return sorted_once(joined(list(self.failures)))

    @cached_property
    def drained(self) -> Ints:
        """Failed cables too, if they were drained first."""
        return sorted_once(joined(list(self.drains)))

    def after(
        self, failed: Ints = NONE, drained: Ints = NONE, slowed: Sequence[Slowed] = ()
    ) -> "State":
        """With more cables down, drained or slow. Each array is in order, without repeats."""
        lost = failed[~contains(self.failed, failed)]
        unusable = lost
        if len(drained):
            unusable = sorted_once(joined([lost, drained[~contains(self.failed, drained)]]))
        unusable = unusable[~contains(self.drained, unusable)]

        links = dict(self.links)
        dead, idle = dict(self._by_trunk(lost)), dict(self._by_trunk(unusable))
        for trunk in dead | idle:
            before, own_dead, own_idle = links[trunk], dead.get(trunk, NONE), idle.get(trunk, NONE)
            live = undrained = _without(before.live, own_dead)
            if before.undrained is not before.live or len(own_dead) != len(own_idle):
                undrained = _without(before.undrained, own_idle)
            links[trunk] = Links(live, undrained)
        changes = (*self.failures, lost), (*self.drains, drained), (*self.slowed, *slowed)
        state = State(self.network, links, *changes)
        for trunk in {trunk for cables, _ in state.slowed for trunk, _ in self._by_trunk(cables)}:
            links[trunk] = state._with_speeds(trunk)
        return state

    def _with_speeds(self, trunk: Trunk) -> Links:
        links, cables = self.links[trunk], indices(trunk.cables)
        speed = np.ones(len(cables))
        for slow, share in self.slowed:
            speed[contains(slow, cables) & (speed > share)] = share
        bundle = self.network.cables.bundle[cables] - trunk.bundles.start
        live = ~contains(self.failed, cables)
        undrained = live & ~contains(self.drained, cables)
        in_use = undrained | (live & (links.undrained[bundle] == 0))
        slowest = np.ones(len(links.live))
        np.minimum.at(slowest, bundle[in_use], speed[in_use])
        missing = np.zeros(len(links.live))
        np.add.at(missing, bundle[undrained], 1 - speed[undrained])
        return replace(links, slowest=slowest, missing=missing)

    def _by_trunk(self, cables: Ints) -> Iterator[tuple[Trunk, Ints]]:
        """The bundle of each cable, counted from its trunk's first."""
        start = 0
        while start < len(cables):
            trunk = self.network.trunk_of(cables[start])
            stop = int(cables.searchsorted(trunk.cables.stop))
            bundles = self.network.cables.bundle[cables[start:stop]] - trunk.bundles.start
            yield trunk, bundles
            start = stop


def _without(links: Ints, bundles: Ints) -> Ints:
    """One link fewer for each time that a bundle is named."""
    left = links.copy()
    np.subtract.at(left, bundles, 1)
    return left
