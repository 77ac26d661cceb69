"""Sorting millions of scenarios into a few classes that must each have one outcome."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from superspine.analysis.failures.merging import Merged, cable_looks, find_leaders, one_of_each
from superspine.analysis.failures.scenarios import (
    DEVICE,
    PLANE,
    Scenarios,
    bag_scenarios,
    concatenate,
    fabric_scenarios,
    named_faults,
    named_scenarios,
    selector_for,
    span_scenarios,
)
from superspine.analysis.failures.symmetry import (
    bag_symmetries,
    fabric_symmetries,
    first_alike,
    routers,
)
from superspine.base.arrays import Bools, Floats, Ints, joined
from superspine.network.network import Network
from superspine.network.selectors import select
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
    of_named: Ints = field(default_factory=lambda: joined([]))
    """Where each named fault went, if all are there."""

    @property
    def count(self) -> int:
        return int(self.label.max(initial=-1)) + 1

    @cached_property
    def leaders(self) -> Ints:
        """One scenario for each class."""
        return np.unique(self.label, return_index=True)[1]

    def take(self, chosen: Ints) -> "Classes":
        label = np.unique(self.label[chosen], return_inverse=True)[1]
        return Classes(self.base, self.scenarios.take(chosen), label, self.length_m[chosen])


class Classifier:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.healthy = State.healthy(network)
        self.named = named_faults(network)
        self.selections = [select(network, [fault.selector]) for fault in self.named]
        self._merged: dict[Hashable, Merged] = {}
        self._alike = first_alike(network)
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
        parts = []
        if min(kinds) < PLANE:
            parts = [merged.kept for merged in self._merged_parts(state, bag_only)]
        if max(kinds) >= DEVICE:
            parts += [self._bag, self._named(base, with_wide=max(kinds) >= PLANE)]
        scenarios = concatenate(parts)
        wanted = np.isin(scenarios.kind, list(kinds))
        if bag_only and self.network.region.risks:
            wanted &= ~scenarios.has_any(self.network.is_inside[scenarios.cables])
        if not wanted.all():
            scenarios = scenarios.take(np.flatnonzero(wanted))
        leader = self._across_bag(state, scenarios)
        kept, position = one_of_each(scenarios, leader)
        label = np.zeros(len(kept), np.int64)
        label[position] = np.cumsum(leader == np.arange(len(leader)))[leader] - 1
        named, length_m = np.flatnonzero(scenarios.subject < 0), np.zeros(len(kept))
        lengths_m = [self.named[~subject].length_m for subject in scenarios.subject[named]]
        np.add.at(length_m, position[named], lengths_m)
        return Classes(base, kept, label, length_m, position[named])

    def in_fabric(self, base: Base, fabric: int) -> Classes:
        scenarios = self._fabric(self.state(base), fabric, bag_only=False).kept
        return Classes(base, scenarios, np.arange(len(scenarios)), np.zeros(len(scenarios)))

    @cached_property
    def _bag(self) -> Scenarios:
        return bag_scenarios(self.network)

    def _named(self, base: Base, with_wide: bool = True) -> Scenarios:
        down = select(self.network, base.fail)
        wanted = [at for at, fault in enumerate(self.named) if with_wide or fault.kind < PLANE]
        return named_scenarios(self.network, self.named, self.selections, down, wanted)

    def _merged_parts(self, state: State, bag_only: bool) -> Iterator[Merged]:
        """Most states leave most fabrics and spans alike, so each is merged by itself, and kept."""
        for at in range(len(self.network.fabrics)):
            yield self._fabric(state, at, bag_only)
        for span in self.network.spans:
            marked = _within(state.failed, span.cables), _within(state.drained, span.cables)
            # With several trunks, a bundle that is wholly down may lie beside one that is not.
            if len(span.trunks) == 1:
                marked = self._partly_down(state, span.cables)
            key = (span, *(cables.tobytes() for cables in marked))
            if key not in self._merged:
                self._merged[key] = self._merge(span_scenarios(self.network, span), marked, [])
            yield self._merged[key]

    def _fabric(self, state: State, at: int, bag_only: bool) -> Merged:
        """One scenario of each class under its own symmetries, with cables counted from its own."""
        fabric = self.network.fabrics[at]
        first = fabric.cables.start

        def key_for(*marked: Ints) -> tuple[Hashable, ...]:
            return self._alike[at], bag_only, *((own - first).tobytes() for own in marked)

        key = key_for(_within(state.failed, fabric.cables), _within(state.drained, fabric.cables))
        if key not in self._merged:
            marked, symmetries = (
                self._partly_down(state, fabric.cables),
                fabric_symmetries(state, fabric),
            )
            moves = [(own[fabric.devices] - fabric.devices.start).tobytes() for own in symmetries]
            same_classes = (key_for(*marked), *moves)
            if same_classes not in self._merged:
                whole = fabric_scenarios(self.network, fabric, bag_only)
                kept, position = self._merge(whole, marked, symmetries)
                self._merged[same_classes] = Merged(kept.moved_on(-first), position)
            self._merged[key] = self._merged[same_classes]
        kept, position = self._merged[key]
        return Merged(kept.moved_on(first), position)

    def _merge(self, whole: Scenarios, marked: tuple[Ints, Ints], symmetries: list[Ints]) -> Merged:
        looks, everything = cable_looks(self.network, *marked), np.arange(len(whole))
        leader = find_leaders(self.network, looks, whole, everything, self._identity, symmetries)
        return one_of_each(whole, leader)

    def _partly_down(self, state: State, own: slice) -> tuple[Ints, Ints]:
        """Those failed and those drained that differ from a cable in parallel with them."""
        partial = []
        for cables in (_within(state.failed, own), _within(state.drained, own)):
            bundles = self.network.cables.bundle[cables]
            taken = bundles.searchsorted(bundles, "right") - bundles.searchsorted(bundles)
            partial.append(cables[taken < self.network.bundles.links[bundles]])
        return partial[0], partial[1]

    @cached_property
    def _carries_cells(self) -> Bools:
        cells = np.zeros(len(self.network.cables.bundle), bool)
        for trunk in self.network.trunks:
            cells[trunk.cables] = trunk.protocol == "cells"
        return cells

    def _across_bag(self, state: State, scenarios: Scenarios) -> Ints:
        # Inside a DSF it matters which EDSW has which uplinks, and BAG symmetries ignore that.
        pinned = scenarios.has_any(self._carries_cells[scenarios.cables])
        node, looks = routers(state), cable_looks(self.network, state.failed, state.drained)
        leader = np.zeros(len(scenarios), np.int64)
        for chosen, nodes, symmetries in (
            (np.flatnonzero(pinned), self._identity, []),
            (np.flatnonzero(~pinned), node, bag_symmetries(state, node)),
        ):
            leader[chosen] = find_leaders(self.network, looks, scenarios, chosen, nodes, symmetries)
        return leader


def _within(cables: Ints, own: slice) -> Ints:
    return cables[slice(*cables.searchsorted((own.start, own.stop)))]
