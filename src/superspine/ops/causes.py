"""The fewest selectors that stand for a set of cables, so that one cut is reported once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Ints, indices, sorted_once
from superspine.base.findings import listed
from superspine.network.network import Network
from superspine.network.selectors import ports_of, risk_names, select
from superspine.ops.scope import Scope
from superspine.ops.target import Target


@dataclass(frozen=True)
class Cause:
    name: str
    """A selector; or two, for the routes of a protected span."""
    cables: frozenset[int]


def describe(target: Target, scope: Scope) -> str:
    return listed([*scope.routers, *(cause.name for cause in causes(target, scope.cables))])


def causes(target: Target, cables: Iterable[int]) -> list[Cause]:
    """Largest first. A thing is a cause only if all its cables that can be seen are among them."""
    network, left = target.design.network, set(cables)
    found: list[Cause] = []
    if len(left) > 1:
        among = np.zeros(len(network.cables.bundle), bool)
        among[list(left)] = True
        seen = np.zeros_like(among)
        seen[target.cables_at(target.drivers)] = True
        whole = []
        for name, own in _candidates(network, np.flatnonzero(among)):
            visible = own[seen[own]]
            if len(visible) > 1 and among[visible].all():
                whole.append(Cause(name, frozenset(visible.tolist())))
        # The sort keeps the order of equals, in which the simpler thing comes first.
        for cause in sorted(whole, key=lambda cause: -len(cause.cables)):
            if len(new := cause.cables & left) > 1:
                found.append(Cause(cause.name, new))
                left -= new
    singles = [Cause(f"cable:{network.cable_id(own)}", frozenset([own])) for own in sorted(left)]
    return found + singles


def _candidates(network: Network, cables: Ints) -> Iterator[tuple[str, Ints]]:
    ends = np.concatenate([network.device_at(cables, end) for end in (0, 1)])
    devices = np.flatnonzero(np.bincount(ends) > 1).tolist()
    for device in devices:
        yield from _parts_of_switch(network, device)
    for span in network.spans:
        names = span.route_selectors
        if span.spec.protected:
            yield " ".join(names), indices(span.cables)
        else:
            yield from zip(names, map(network.cables_on, span.routes), strict=True)
    groups = [f"duct:{name}" for name in network.ducts]
    groups += dict.fromkeys(name for device in devices for name in _groups_of(network, device))
    groups += [f"risk:{name}" for name in risk_names(network)]
    for selector in groups:
        yield selector, select(network, [selector]).cables


def _parts_of_switch(network: Network, device: int) -> Iterator[tuple[str, Ints]]:
    names, (cables, ends, cages) = network.devices.name, ports_of(network, device)
    for cage in np.flatnonzero(np.bincount(cages) > 1):
        first = int(np.argmax(cages == cage))
        port = network.port_name(cables[first], ends[first])
        yield f"cage:{names[device]}/{port}", cables[cages == cage]
    yield f"device:{names[device]}", cables
    if network.devices.cards[device]:
        cards = cages // network.switch(device).cages
        for card in sorted_once(cards):
            yield f"card:{names[device]}/{card + 1}", cables[cards == card]
    peers = np.where(ends, network.device_at(cables, 0), network.device_at(cables, 1))
    for peer in np.flatnonzero(np.bincount(peers) > 1):
        yield f"link:{names[device]},{names[peer]}", cables[peers == peer]


def _groups_of(network: Network, device: int) -> Iterator[str]:
    devices = network.devices
    site = network.sites[devices.site[device]].name
    numbered = [(f"hall:{site}", devices.hall), (f"power:{site}", devices.feed)]
    if devices.fabric[device] < 0:
        numbered.insert(0, (f"plane:{site}", devices.plane))
    else:
        fabric = network.fabric_of(device).name
        numbered.insert(0, (f"pod:{fabric}", devices.pod))
        yield f"fabric:{fabric}"
    yield from (f"{stem}/{column[device]}" for stem, column in numbered if column[device])
    yield f"site:{site}"
