"""Faults in families, such as the cables of one trunk, and drawing some of them at random."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superspine.analysis.failures.doubles import can_hide_leaf
from superspine.analysis.failures.rates import KindRate, failures_per_s
from superspine.analysis.failures.scenarios import (
    CABLE,
    CAGE,
    CARD,
    DEVICE,
    DUCT,
    POWER,
    RISK,
    ROUTE,
)
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import Floats, Ints, joined, sorted_once
from superspine.network.network import Network
from superspine.network.selectors import Selection, card_cables, union
from superspine.spec.region import FAILURE_KINDS

FEW_CABLES = 16
FEW_SWITCHES = 8


@dataclass(frozen=True)
class Family:
    """Faults that are all as likely. One that is wider than a switch is a family by itself."""

    kind: int
    title: str
    members: range
    """Its cables or switches; or its one position among the named faults."""
    is_fragile: bool = True
    """Whether a few such faults could drop traffic or cut a fabric off, however light the load."""


class Families:
    def __init__(self, singles: Sweep, rates: dict[str, KindRate]) -> None:
        self.singles, self.classifier = singles, singles.classifier
        self.network = network = singles.classifier.network
        self.all = list(_families(singles))
        self.is_wide = np.array([family.kind > CARD for family in self.all])
        self._columns = np.array([(f.kind, f.members.start, f.members.stop) for f in self.all])

        scenarios = singles.classes.scenarios
        repair_s = [rates[kind].repair_s if kind in rates else 0 for kind in FAILURE_KINDS]
        self.class_means = failures_per_s(singles.classes, rates) * np.take(
            repair_s, scenarios.kind
        )
        """How many faults of each class are open at an average moment."""
        self.of_class = self._of_class()

        self.means, self.strains = np.zeros(len(self.all)), np.zeros(len(self.all))
        """The same for each family; and the most strain that one of its faults causes alone."""
        known = self.of_class >= 0
        np.add.at(self.means, self.of_class[known], self.class_means[known])
        np.maximum.at(self.strains, self.of_class[known], singles.outcomes.strain[known])
        for at, family in enumerate(self.all):
            rate = rates.get(FAILURE_KINDS[family.kind])
            if family.kind > CARD:
                (named,) = family.members
                self.strains[at] = singles.outcomes.strain[singles.classes.of_named[named]]
                self.means[at] = (
                    rate.open_share(self.classifier.named[named].length_m) if rate else 0
                )
            elif rate and family.kind in (DEVICE, CARD):
                # Some have no cables, and so are in no class of this family.
                cards = network.devices.cards[family.members.start] if family.kind == CARD else 1
                self.means[at] = len(family.members) * cards * rate.open_share()

    def _of_class(self) -> Ints:
        """-1 for hardware that has no cables."""
        classes = self.singles.classes
        scenarios, found = classes.scenarios, np.full(len(classes.scenarios), -1)
        for kind in (CABLE, CAGE, DEVICE, CARD):
            own = [at for at, family in enumerate(self.all) if family.kind == kind]
            own.sort(key=lambda at: self.all[at].members.start)
            chosen = np.flatnonzero((scenarios.kind == kind) & (scenarios.subject >= 0))
            subjects = scenarios.subject[chosen]
            numbers = subjects >> 1 if kind <= CAGE else self.network.switch_of(subjects)
            starts = [self.all[at].members.start for at in own]
            found[chosen] = np.take(own, np.searchsorted(starts, numbers, "right") - 1)
        for at in np.flatnonzero(self.is_wide):
            found[classes.of_named[self.all[at].members.start]] = at
        return found

    def draw(self, families: Sequence[int], random: np.random.Generator) -> Ints:
        """The cables that are down with one fault of each family."""
        network, chosen = self.network, np.array(families, np.int64)
        kind, start, stop = self._columns[chosen].T
        number = random.integers(start, stop, len(chosen))
        small = [
            number[kind == CABLE],
            self._cages(start[kind == CAGE], stop[kind == CAGE], random),
        ]
        small.append(network.cables_at(number[kind == DEVICE]))
        for switch in number[kind == CARD].tolist():
            card = int(random.integers(network.devices.cards[switch]))
            small.append(card_cables(network, switch, card))
        wide = [self.classifier.selections[at] for at in start[kind > CARD]]
        return union(network, [*wide, Selection(sorted_once(joined(small)))]).cables

    def _cages(self, start: Ints, stop: Ints, random: np.random.Generator) -> Ints:
        """The cables of one cage for each range of cables."""
        found = []
        while len(start):
            cable, end = random.integers(start, stop), random.integers(2, size=len(start))
            cages = np.choose(end, [self.network.cage_ids(cable, own) for own in (0, 1)])
            cables = self._in_cage[cages]
            # A cage must not be likelier for holding two cables.
            is_kept = cables.max(axis=1) == cable
            found.append(cables[is_kept[:, None] & (cables >= 0)])
            start, stop = start[~is_kept], stop[~is_kept]
        return joined(found)

    @cached_property
    def _in_cage(self) -> Ints:
        network = self.network
        everything = slice(0, len(network.cables.bundle))
        in_cage = np.full((network.first_cage[-1], 2), -1, np.int32)
        for end in (0, 1):
            cages = network.cage_ids(everything, end)
            in_cage[cages, network.cables.lane[end]] = np.arange(everything.stop)
        return in_cage


def _families(singles: Sweep) -> Iterator[Family]:
    network = singles.classifier.network
    for trunk in network.trunks:
        if trunk.kind != "span":
            has_holes = can_hide_leaf(network, network.fabric_of(trunk.devices[0].start))
            yield from _of_cables(trunk.name, trunk.cables, has_holes)
    for span in network.spans:
        yield from _of_cables(f"span {span.name}", span.cables, has_holes=False)
    for row in network.rows:
        switches, name = range(row.start, row.stop), _row_name(network, row.start)
        is_bag = network.devices.fabric[row.start] < 0
        has_holes = not is_bag and can_hide_leaf(network, network.fabric_of(row.start))
        is_fragile = has_holes or len(switches) <= FEW_SWITCHES
        yield Family(DEVICE, f"a switch of {name}", switches, is_fragile)
        yield Family(CARD, f"a card of {name}", switches, is_fragile)
    for at, fault in enumerate(singles.classifier.named):
        if fault.kind in (RISK, DUCT):
            yield Family(
                fault.kind, f"the {FAILURE_KINDS[fault.kind]} {fault.place}", range(at, at + 1)
            )
        elif fault.kind > CARD:
            place = f"of span {fault.place}" if fault.kind == ROUTE else f"at {fault.place}"
            yield Family(fault.kind, f"{wide_title(fault.kind)} {place}", range(at, at + 1))


def wide_title(kind: int) -> str:
    return "a power feed" if kind == POWER else f"a {FAILURE_KINDS[kind]}"


def _of_cables(name: str, cables: slice, has_holes: bool) -> Iterator[Family]:
    members = range(cables.start, cables.stop)
    is_fragile = has_holes or len(members) <= FEW_CABLES
    yield Family(CABLE, f"a cable of {name}", members, is_fragile)
    yield Family(CAGE, f"a cage of {name}", members, is_fragile)


def _row_name(network: Network, device: int) -> str:
    if network.devices.fabric[device] < 0:
        return f"the BAG layer at {network.sites[int(network.devices.site[device])].name}"
    return f"{network.fabric_of(device).name}'s {network.devices.role[device].upper()} tier"


def poisson_at_least(least: int, mean: float) -> Floats:
    """The chance of each count from 0, with none for those below `least`."""
    counts = np.arange(int(mean + 10 * np.sqrt(mean)) + 12 + least)
    if not mean:
        return np.where(counts == 0, float(least == 0), 0)
    log_factorials = np.log(np.maximum(counts, 1)).cumsum()
    return np.where(counts >= least, np.exp(counts * np.log(mean) - mean - log_factorials), 0)
