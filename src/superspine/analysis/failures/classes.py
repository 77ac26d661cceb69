"""Sorting millions of scenarios into a few classes that must each have one outcome."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superspine.analysis.failures.fingerprints import set_fingerprints
from superspine.analysis.failures.scenarios import (
    Scenarios,
    bag_scenarios,
    concatenate,
    fabric_scenarios,
    named_faults,
    named_scenarios,
    selector_for,
)
from superspine.analysis.failures.symmetry import (
    DRAINED_WEIGHT,
    SPEED_WEIGHTS,
    bag_symmetries,
    fabric_symmetries,
    routers,
)
from superspine.base import progress
from superspine.base.arrays import Bools, Floats, Ints, contains, joined
from superspine.network.network import Network, Trunk
from superspine.network.selectors import select
from superspine.routing.kernels import components
from superspine.routing.state import State
from superspine.spec.region import FAILURE_KINDS

ALL_KINDS = range(len(FAILURE_KINDS))


@dataclass(frozen=True)
class Base:
    """What is already down or drained, as selectors."""

    fail: tuple[str, ...] = ()
    drain: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Classes:
    base: Base
    scenarios: Scenarios
    """One for each class and kind."""
    label: Ints
    """Each one's class, from 0."""
    length_m: Floats
    """Of all the routes or ducts that each stands for."""

    @cached_property
    def leaders(self) -> Ints:
        """One scenario for each class."""
        return np.unique(self.label, return_index=True)[1]

    def take(self, chosen: Ints) -> "Classes":
        label = np.unique(self.label[chosen], return_inverse=True)[1]
        return Classes(self.base, self.scenarios.take(chosen), label, self.length_m[chosen])


def _merge(state: State, scenarios: Scenarios, node: Ints, symmetries: Sequence[Ints]) -> Ints:
    """For each scenario, the first of its class."""
    if not len(scenarios):
        return joined([])
    network, cables = state.network, scenarios.cables
    a, b = (node[network.device_at(cables, end)] for end in (0, 1))
    weight = np.where(contains(state.drained, cables), DRAINED_WEIGHT, 1)
    weight[contains(state.failed, cables)] = 0
    for trunk in network.span_trunks:
        if SPEED_WEIGHTS[trunk.gbps] > 1:
            own = (cables >= trunk.cables.start) & (cables < trunk.cables.stop)
            weight[own] *= SPEED_WEIGHTS[trunk.gbps]

    def fingerprints(chosen: Ints, moved: Ints) -> Ints:
        return set_fingerprints(chosen, scenarios.start, a, b, weight, moved)

    everything = np.arange(len(scenarios))
    unmoved = fingerprints(everything, np.arange(network.size, dtype=np.int32))
    table, first, position = np.unique(unmoved, return_index=True, return_inverse=True)
    leader: Ints = first[position]
    for moved in symmetries:
        leaders = np.flatnonzero(leader == everything)
        images = fingerprints(leaders, moved)
        at = np.minimum(table.searchsorted(images), len(table) - 1)
        found = table[at] == images
        near, far = joined([everything, leaders[found]]), joined([leader, first[at[found]]])
        leader = components(len(scenarios), near, far, np.ones(len(near), np.int64))
    return leader


def _one_of_each(scenarios: Scenarios, leader: Ints) -> tuple[Scenarios, Ints, Ints]:
    """The first scenario of each class and kind, where they were, and where all others went."""
    _, first, position = np.unique(
        leader * len(FAILURE_KINDS) + scenarios.kind, return_index=True, return_inverse=True
    )
    count = np.bincount(position, scenarios.count).astype(np.int64)
    return scenarios.take(first, count), first, position


class Classifier:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.healthy = State.healthy(network)
        self.named = named_faults(network)
        self.selections = [select(network, [fault.selector]) for fault in self.named]
        self._in_fabric: dict[tuple[object, ...], Scenarios] = {}
        self._identity = np.arange(network.size)

    def selector(self, scenarios: Scenarios, at: int) -> str:
        kind, subject = int(scenarios.kind[at]), int(scenarios.subject[at])
        return selector_for(self.network, self.named, kind, subject)

    def state(self, base: Base) -> State:
        failed, drained = (select(self.network, part) for part in (base.fail, base.drain))
        return self.healthy.after(failed.cables, drained.cables)

    def classes(
        self, base: Base, kinds: Collection[int] = ALL_KINDS, bag_only: bool = False
    ) -> Classes:
        """Every single failure after `base`; or only those that touch no fabric's inside."""
        state = self.state(base)
        parts = [self._fabric(state, at, bag_only) for at in range(len(self.network.fabrics))]
        scenarios = concatenate([*parts, self._bag, self._named(base)])
        wanted = np.isin(scenarios.kind, list(kinds))
        if bag_only:
            wanted &= ~self._touches(scenarios, self._inner_trunks)
        if not wanted.all():
            scenarios = scenarios.take(np.flatnonzero(wanted))
        leader = self._across_bag(state, scenarios)
        kept, first, position = _one_of_each(scenarios, leader)
        named, length_m = np.flatnonzero(scenarios.subject < 0), np.zeros(len(kept))
        lengths_m = [self.named[~subject].length_m for subject in scenarios.subject[named]]
        np.add.at(length_m, position[named], lengths_m)
        return Classes(base, kept, np.unique(leader[first], return_inverse=True)[1], length_m)

    def in_fabric(self, base: Base, fabric: int) -> Classes:
        scenarios = self._fabric(self.state(base), fabric, bag_only=False)
        return Classes(base, scenarios, np.arange(len(scenarios)), np.zeros(len(scenarios)))

    @cached_property
    def _bag(self) -> Scenarios:
        return bag_scenarios(self.network)

    @cached_property
    def _inner_trunks(self) -> list[Trunk]:
        return [trunk for trunk in self.network.trunks if trunk.kind == "inside"]

    def _named(self, base: Base) -> Scenarios:
        down = select(self.network, base.fail)
        return named_scenarios(self.network, self.named, self.selections, down)

    def _touches(self, scenarios: Scenarios, trunks: list[Trunk]) -> Bools:
        if not trunks:
            return np.zeros(len(scenarios), bool)
        chosen = np.array([trunk in trunks for trunk in self.network.trunks])
        touching = chosen[self.network.bundles.trunk[self.network.cables.bundle[scenarios.cables]]]
        return np.diff(np.append(0, touching.cumsum())[scenarios.start]) > 0

    def _fabric(self, state: State, at: int, bag_only: bool) -> Scenarios:
        """The fabric's scenarios, one of each class under its own symmetries."""
        fabric = self.network.fabrics[at]
        symmetries, marked = self._own_view(state, at)
        moves = [moved[fabric.devices].tobytes() for moved in symmetries]
        key = (at, bag_only, marked.failed.tobytes(), marked.drained.tobytes(), *moves)
        if key not in self._in_fabric:
            progress.report("Finding symmetry", at, len(self.network.fabrics))
            whole = fabric_scenarios(self.network, fabric, bag_only)
            leader = _merge(marked, whole, self._identity, symmetries)
            self._in_fabric[key] = _one_of_each(whole, leader)[0]
        return self._in_fabric[key]

    def _own_view(self, state: State, at: int) -> tuple[list[Ints], State]:
        """The fabric's symmetries, and as much of the state as tells parallel cables apart.

        States that agree on these have the same classes, and most states agree.
        """
        network, fabric = self.network, self.network.fabrics[at]
        if all(state.links[t] is self.healthy.links[t] for t in (*fabric.tiers, fabric.uplinks)):
            return self._healthy_symmetries[at], self.healthy
        own = (fabric.cables.start, fabric.cables.stop)
        partial = []
        for cables in (state.failed, state.drained):
            cables = cables[slice(*cables.searchsorted(own))]
            bundles = network.cables.bundle[cables]
            taken = bundles.searchsorted(bundles, "right") - bundles.searchsorted(bundles)
            partial.append(cables[taken < network.bundles.links[bundles]])
        return fabric_symmetries(state, fabric), self.healthy.after(partial[0], partial[1])

    @cached_property
    def _healthy_symmetries(self) -> list[list[Ints]]:
        return [fabric_symmetries(self.healthy, fabric) for fabric in self.network.fabrics]

    def _across_bag(self, state: State, scenarios: Scenarios) -> Ints:
        # Inside a DSF it matters which EDSW has which uplinks, and BAG symmetries ignore that.
        cell_links = [trunk for trunk in self._inner_trunks if trunk.protocol == "cells"]
        pinned = self._touches(scenarios, cell_links)
        node = routers(state)
        leader = np.zeros(len(scenarios), np.int64)
        for chosen, nodes, symmetries in (
            (np.flatnonzero(pinned), self._identity, []),
            (np.flatnonzero(~pinned), node, bag_symmetries(state, node)),
        ):
            part = scenarios if len(chosen) == len(scenarios) else scenarios.take(chosen)
            leader[chosen] = chosen[_merge(state, part, nodes, symmetries)]
        return leader
