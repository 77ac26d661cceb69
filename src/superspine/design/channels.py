"""The channel and fibre pair of each coherent link."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from superspine.design.spans import route_numbers
from superspine.network.network import ID_SEPARATOR, FibreRoute, Network, Span
from superspine.spec.catalog.hardware import Optic
from superspine.spec.lock import Lock, LockedCable, LockedTrunk


class Wavelength(NamedTuple):
    pair: int
    """From 1, on its route."""
    ghz: int


@dataclass(frozen=True)
class Channels:
    by_route: dict[FibreRoute, dict[int, Wavelength]]
    """For each cable of the routes that have channels. A protected span's two are alike."""

    def of_span(self, span: Span) -> dict[int, Wavelength]:
        routes = [self.by_route.get(route, {}) for route in span.routes]
        return {cable: own for route in routes for cable, own in route.items()}


def grid_ghz(optic: Optic) -> dict[int, str]:
    """Each channel, with its band. Empty for a grey optic, and if too few would fill a pair."""
    channels = [
        (band.first_ghz + step * band.spacing_ghz, band.name)
        for band in optic.bands
        for step in range(band.channels)
    ]
    wanted = optic.wavelengths_per_pair or 0
    return dict(channels[:wanted]) if len(channels) >= wanted else {}


def _wavelengths(optic: Optic) -> Iterable[Wavelength]:
    """In the order that they are taken: one pair is filled before the next is lit."""
    grid = grid_ghz(optic)
    return (Wavelength(pair, ghz) for pair in count(1) for ghz in grid)


def in_turn(cables: Iterable[LockedCable], route: int, optic: Optic) -> dict[str, Wavelength]:
    """By cable id: what a fresh design gives the route's. A lock records only what differs."""
    ids = [
        ID_SEPARATOR.join((a, b, str(number)))
        for a, _, _, b, _, _, number, own_route in cables
        if own_route == route
    ]
    return dict(zip(ids, _wavelengths(optic), strict=False))


def plan_channels(network: Network, lock: Lock) -> Channels:
    by_route: dict[FibreRoute, dict[int, Wavelength]] = {}
    for span in network.spans:
        locked = lock.trunks.get(network.span_key(span))
        for route in span.routes:
            optic = network.catalog.optics[route.trunk.optic]
            if span.spec.protected and span.routes[0] in by_route:
                by_route[route] = by_route[span.routes[0]]
            elif grid_ghz(optic):
                held = _held(locked, span, route, optic) if locked else {}
                by_route[route] = _assigned(network, route, optic, held)
    return Channels(by_route)


def _held(
    locked: LockedTrunk, span: Span, route: FibreRoute, optic: Optic
) -> dict[str, Wavelength]:
    was = {now: was for was, now in route_numbers(locked, span.spec).items()}.get(route.number, 0)
    return {
        cable: Wavelength(locked.pairs.get(cable, pair), locked.channels_ghz.get(cable, ghz))
        for cable, (pair, ghz) in in_turn(locked.cables, was, optic).items()
    }


def _assigned(
    network: Network, route: FibreRoute, optic: Optic, held: dict[str, Wavelength]
) -> dict[int, Wavelength]:
    """A live link keeps its wavelength, and a new one takes the first that is free."""
    cables, grid = network.cables_on(route).tolist(), grid_ghz(optic)
    owners: dict[Wavelength, int] = {}
    for cable in cables if held else ():
        own = held.get(network.cable_id(cable, network.devices.default_name))
        if own and own.ghz in grid:
            owners.setdefault(own, cable)
    kept = {cable: own for own, cable in owners.items()}
    free = (own for own in _wavelengths(optic) if own not in owners)
    return {cable: kept.get(cable) or next(free) for cable in cables}
