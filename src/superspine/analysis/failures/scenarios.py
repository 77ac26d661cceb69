"""Every single failure of a network, as sets of cables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Bools, Ints, indices, joined
from superspine.base.jit import cached_jit
from superspine.network.network import Fabric, Network, Span, Trunk
from superspine.network.selectors import Selection, risk_names, union
from superspine.spec.region import FAILURE_KINDS

CABLE, CAGE, DEVICE, CARD, PLANE, ROUTE, HALL, POWER, RISK, DUCT = range(len(FAILURE_KINDS))


@dataclass(frozen=True, eq=False)
class Scenarios:
    """One item a scenario. Its cables are `cables[start[i]:start[i + 1]]`, in order."""

    kind: Ints
    subject: Ints
    """Twice a cable's number plus an end of it, which is in the thing that fails; or, below 0,
    the complement of a position in `named_faults`."""
    count: Ints
    """How many scenarios it stands for."""
    start: Ints
    cables: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def cables_of(self, at: int) -> Ints:
        return self.cables[self.start[at] : self.start[at + 1]]

    def take(self, chosen: Ints, count: Ints | None = None) -> "Scenarios":
        sizes = self.start[chosen + 1] - self.start[chosen]
        count = self.count[chosen] if count is None else count
        cables = _gather(self.cables, self.start[chosen], sizes)
        return Scenarios(self.kind[chosen], self.subject[chosen], count, _starts(sizes), cables)

    def moved_on(self, cables: int) -> "Scenarios":
        """The same in hardware whose cables' numbers are that much higher."""
        return replace(self, subject=self.subject + 2 * cables, cables=self.cables + cables)

    def has_any(self, marked: Bools) -> Bools:
        """`marked` is for each of `cables`."""
        return np.diff(np.flatnonzero(marked).searchsorted(self.start)) > 0

    def only(self, kept: Bools) -> "Scenarios":
        """With just those of `cables`."""
        at = np.flatnonzero(kept)
        return replace(self, start=at.searchsorted(self.start), cables=self.cables[at])


@cached_jit
def _gather(values: Ints, starts: Ints, sizes: Ints) -> Ints:
    gathered, done = np.empty(sizes.sum(), values.dtype), 0
    for run in range(len(starts)):
        for at in range(sizes[run]):
            gathered[done + at] = values[starts[run] + at]
        done += sizes[run]
    return gathered


def scenarios_of(cables: Sequence[Ints]) -> Scenarios:
    """Several faults at once, which are routed as a shared risk is."""
    kinds, counts = np.full(len(cables), RISK), np.ones(len(cables), np.int64)
    starts = _starts(np.array([len(part) for part in cables], np.int64))
    return Scenarios(kinds, -counts, counts, starts, joined(cables))


def _starts(sizes: Ints) -> Ints:
    return np.concatenate(([0], np.cumsum(sizes)))


def concatenate(parts: Sequence[Scenarios]) -> Scenarios:
    return Scenarios(
        joined([part.kind for part in parts]),
        joined([part.subject for part in parts]),
        joined([part.count for part in parts]),
        _starts(joined([np.diff(part.start) for part in parts])),
        joined([part.cables for part in parts]),
    )


def _grouped(kind: int, cable_ends: Ints, keys: Ints) -> Scenarios:
    """One scenario for each key."""
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(np.diff(keys[order], prepend=-1))
    cable_ends = cable_ends[order]
    kinds, counts = np.full(len(first), kind), np.ones(len(first), np.int64)
    return Scenarios(kinds, cable_ends[first], counts, np.append(first, len(keys)), cable_ends >> 1)


def _ends(network: Network, trunks: Sequence[Trunk]) -> tuple[Ints, Ints, Ints]:
    """Both ends of each cable in turn: the end's number, its device, and its cage there."""
    cables = joined([indices(trunk.cables) for trunk in trunks])
    devices = np.column_stack([network.device_at(cables, end) for end in (0, 1)])
    cages = np.column_stack([network.cables.cage[end][cables] for end in (0, 1)])
    return (cables[:, None] * 2 + (0, 1)).ravel(), devices.ravel(), cages.ravel()


def _links(network: Network, trunks: Sequence[Trunk]) -> list[Scenarios]:
    """The trunks' cables and cages."""
    ends, devices, cages = _ends(network, trunks)
    return [
        _grouped(CABLE, ends[::2], ends[::2]),
        _grouped(CAGE, ends, network.first_cage[devices] + cages),
    ]


def _switches(network: Network, touching: Sequence[Trunk], switches: slice) -> list[Scenarios]:
    """The switches and their cards."""
    ends, devices, cages = _ends(network, touching)
    mine = (devices >= switches.start) & (devices < switches.stop)
    parts = [_grouped(DEVICE, ends[mine], devices[mine])]
    mine &= network.devices.cards[devices] > 0
    first, per_card = network.first_cage[devices[mine]], _cages_per_card(network, devices[mine])
    parts.append(_grouped(CARD, ends[mine], first + cages[mine] // per_card))
    return parts


def _cages_per_card(network: Network, devices: Ints) -> Ints:
    cages = network.first_cage[devices + 1] - network.first_cage[devices]
    return np.asarray(cages // network.devices.cards[devices])


def fabric_scenarios(network: Network, fabric: Fabric, uplinks_only: bool = False) -> Scenarios:
    """Those that touch only the fabric and its uplinks."""
    if uplinks_only:
        return concatenate(_links(network, [fabric.uplinks]))
    trunks = [*fabric.tiers, fabric.uplinks]
    return concatenate(_links(network, trunks) + _switches(network, trunks, fabric.devices))


def span_scenarios(network: Network, span: Span) -> Scenarios:
    return concatenate(_links(network, span.trunks))


def bag_scenarios(network: Network) -> Scenarios:
    """Of the BAG switches and their cards."""
    touching = [trunk for trunk in network.trunks if trunk.kind != "inside"]
    return concatenate(_switches(network, touching, slice(0, network.sites[-1].devices.stop)))


class NamedFault(NamedTuple):
    kind: int
    place: str
    number: int | str | None = None
    length_m: float = 0
    """Of a duct, or of what lies in no duct of a fibre route."""

    @property
    def selector(self) -> str:
        whole = f"{FAILURE_KINDS[self.kind]}:{self.place}"
        return whole if self.number is None else f"{whole}/{self.number}"


def named_faults(network: Network) -> list[NamedFault]:
    """The failures that are wider than one switch, and any BAG hardware with no cable in it."""
    devices, faults = network.devices, []
    for kind, column in ((PLANE, devices.plane), (HALL, devices.hall), (POWER, devices.feed)):
        for site in network.sites:
            faults += [NamedFault(kind, site.name, n) for n in np.unique(column[site.devices])]
    for span in network.spans:
        for route in span.routes:
            alone_m = max(route.spec.length_m - route.spec.in_ducts_m, 0)
            faults.append(NamedFault(ROUTE, span.name, route.name, alone_m))
    faults += [NamedFault(RISK, name) for name in risk_names(network)]
    for name, routes in network.ducts.items():
        faults.append(NamedFault(DUCT, name, length_m=max(length_m for *_, length_m in routes)))

    _, ends, cages = _ends(network, [t for t in network.trunks if t.kind != "inside"])
    for site in network.sites:
        here = (ends >= site.devices.start) & (ends < site.devices.stop)
        used = np.zeros((site.grid.count, max(site.cards, 1)), bool)
        per_card = network.catalog.switches[site.model].cages
        used[ends[here] - site.devices.start, cages[here] // per_card] = True
        names = devices.name[site.devices]
        faults += [NamedFault(DEVICE, names[at]) for at in np.flatnonzero(~used.any(axis=1))]
        if site.cards:
            faults += [NamedFault(CARD, names[at], card + 1) for at, card in np.argwhere(~used)]
    return faults


def named_scenarios(
    network: Network,
    faults: list[NamedFault],
    selections: Sequence[Selection],
    down: Selection,
    wanted: list[int],
) -> Scenarios:
    """`down` matters only where it has one route of a protected span."""
    routes = Selection(joined([]), protected_routes=down.protected_routes)
    cables = []
    for own in (selections[at] for at in wanted):
        cables.append(union(network, [own, routes]).cables if own.protected_routes else own.cables)
    kinds = np.array([faults[at].kind for at in wanted], np.int64)
    return replace(scenarios_of(cables), kind=kinds, subject=~np.array(wanted, np.int64))


def selector_for(network: Network, named: list[NamedFault], kind: int, subject: int) -> str:
    if subject < 0:
        return named[~subject].selector
    cable, end = divmod(subject, 2)
    device = int(network.device_at(cable, end))
    name = network.devices.name[device]
    if kind == CABLE:
        return f"cable:{network.cable_id(cable)}"
    if kind == CAGE:
        return f"cage:{name}/{network.port_name(cable, end)}"
    if kind == CARD:
        return f"card:{name}/{network.cables.cage[end][cable] // network.switch(device).cages + 1}"
    return f"device:{name}"
