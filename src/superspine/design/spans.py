"""Sizing spans: each route's links and optic, and the switches that they join."""

import bisect
import math

import numpy as np

from superspine.base.arrays import Ints, ceil_div
from superspine.design.lock.rewiring import Choices, Rewiring, laid_wires
from superspine.design.optics import choose_optic
from superspine.design.sized import SizedSpan, SizedTrunk
from superspine.design.sizing import MAX_CABLES, Sizer
from superspine.design.wiring import Wires, span_unit, wire_span
from superspine.network.traffic import SpanNeeds, Traffic, crossings
from superspine.spec.backbone import SPAN_GBPS, Span
from superspine.spec.fabric_types import LINK_SPEEDS_GBPS
from superspine.spec.inputs import Inputs
from superspine.spec.lock import LockedRoute, LockedTrunk
from superspine.spec.origin import KeyPath

STEP_GBPS = LINK_SPEEDS_GBPS[0]


def locked_routes(locked: LockedTrunk) -> dict[str, LockedRoute]:
    if locked.routes:
        return locked.routes
    protected = locked.form.endswith("protected")
    counts = (locked.asked, 0) if protected else (locked.asked // 2,) * 2
    return {
        str(number): LockedRoute.model_validate({"gbps": SPAN_GBPS, "asked": asked})
        for number, asked in enumerate(counts, 1)
    }


def route_numbers(locked: LockedTrunk, spec: Span) -> dict[int, int]:
    """Each locked route's number now.

    Routes go by name, and the short form's by position. A new name with a lost one's length and
    speed is that route renamed.
    """
    before = {name.lower(): route for name, route in locked_routes(locked).items()}
    now = {name.lower(): route for name, route in spec.all_routes.items()}
    if list(before) == ["1", "2"] or not spec.routes:
        return {number: number for number in range(1, min(len(before), len(now)) + 1)}
    unclaimed = {
        name: (route.length_m, spec.gbps_of(route))
        for name, route in now.items()
        if name not in before
    }
    numbers = {}
    for number, (name, route) in enumerate(before.items(), 1):
        alike = [new for new, look in unclaimed.items() if look == (route.length_m, route.gbps)]
        if name not in now and alike:
            name = alike[0]
            del unclaimed[name]
        if name in now:
            numbers[number] = list(now).index(name) + 1
    return numbers


def route_links(spec: Span, traffic_gbps: float, unit: int, ducts_too: bool) -> dict[str, int]:
    """Routes that give no `links` get the least equal capacity with which any one can be cut."""
    routes, lit = spec.all_routes, spec.lit
    speeds = {name: spec.gbps_of(routes[name]) for name in lit}
    cuts = [{name} for name in lit] if len(lit) > 1 else [set()]
    for duct in {duct.lower() for route in routes.values() for duct in route.ducts_m if ducts_too}:
        inside = {name for name in lit if duct in map(str.lower, routes[name].ducts_m)}
        if len(inside) < len(lit):
            cuts.append(inside)

    def links_at(steps: int) -> dict[str, int]:
        return {
            name: routes[name].links or unit * ceil_div(steps * STEP_GBPS, unit * speeds[name])
            for name in lit
        }

    def is_enough(steps: int) -> bool:
        links = links_at(steps)
        left_gbps = [sum(links[n] * speeds[n] for n in lit if n not in cut) for cut in cuts]
        return min(left_gbps) >= traffic_gbps

    # No route needs more than all the traffic.
    most_gbps = spec.capacity_gbps / len(lit) if spec.capacity_gbps else traffic_gbps
    steps = max(math.ceil(round(min(most_gbps, MAX_CABLES * SPAN_GBPS) / STEP_GBPS, 9)), 1)
    if not spec.capacity_gbps:
        steps = bisect.bisect_left(range(1, steps), True, key=is_enough) + 1
    return dict.fromkeys(routes, 0) | links_at(steps)


def reach_of(inputs: Inputs, spec: Span, path: KeyPath, name: str) -> tuple[float, KeyPath, str]:
    """The length that a route's links must cover, where the file sets it, and their optic."""
    route = spec.all_routes[name]
    length_m, at = route.length_m, (*path, "routes", name, "length")
    if not spec.routes:
        length_m = spec.longest_m
        at = (*path, "distance" if length_m == spec.distance_m else "backup_distance")
    return length_m, at, choose_optic(inputs, length_m, at, route.loss_db or 0)


class SpanSizer:
    def __init__(self, sizer: Sizer, site_numbers: dict[str, int]) -> None:
        self.sizer, self.site_numbers = sizer, site_numbers
        self.region, self.allocator = sizer.region, sizer.allocator
        self.needs = SpanNeeds(self.region, sizer.inputs.traffic)
        ring = Traffic.ring_of(self.region.ring_fabrics)
        self.ring_crossings = crossings(self.region, ring.entries[0])

    def span(self, index: int) -> SizedSpan:
        spec, path = self.region.backbone.spans[index], ("backbone", "spans", index)
        a, b = sorted(spec.between, key=self.site_numbers.__getitem__)
        wiring, hops = spec.wiring or self.region.backbone.wiring, ((a, b), (b, a))
        edges = max(self.ring_crossings[hop] for hop in hops)
        entries, traffic_gbps = self.needs.entries(a, b), self.needs.gbps(a, b)

        grids = (self.sizer.grids[a], self.sizer.grids[b])
        ducts_too = "duct" in self.region.demand.survive
        asked = route_links(spec, round(traffic_gbps, 6), span_unit(*grids, wiring), ducts_too)
        self.sizer.reserve(path, 0, sum(asked.values()))
        lit = [(asked[n], spec.gbps_of(own)) for n, own in spec.all_routes.items() if asked[n]]
        layout = "protected" if spec.protected else "routes" if spec.routes else "two routes"
        form = f"{wiring}, {layout}"
        wires = self._kept(spec, path, (a, b), form, wire_span(*grids, wiring, lit))
        need = (edges, entries, traffic_gbps)
        trunks = self._trunks(spec, path, wires)
        return SizedSpan(spec, path, (a, b), wiring, *need, trunks, form, asked)

    def _trunks(self, spec: Span, path: KeyPath, wires: Wires) -> list[SizedTrunk]:
        alike: dict[tuple[int, float, str], dict[str, int]] = {}
        paths: dict[tuple[int, float, str], KeyPath] = {}
        for number, (name, route) in enumerate(spec.all_routes.items(), 1):
            length_m, at, optic = reach_of(self.sizer.inputs, spec, path, name)
            kind = (spec.gbps_of(route), length_m, optic)
            alike.setdefault(kind, {})[name] = number
            paths.setdefault(kind, at)
        trunks = []
        for kind, numbers in alike.items():
            own = wires.take(np.isin(wires.fibre_route, list(numbers.values())))
            trunks.append(SizedTrunk(tuple(numbers), *kind, paths[kind], own))
        return trunks

    def _kept(
        self, spec: Span, path: KeyPath, sites: tuple[str, str], form: str, fresh: Wires
    ) -> Wires:
        """The lock's cables, brought to the counts that each route now asks for."""
        key = ",".join(sites)
        locked = self.allocator.lock.trunks.get(key)
        if locked is None:
            return fresh
        if locked.form.replace("two ", "") != form.replace("two ", ""):
            self.allocator.relaid(key, locked.form, form, path)
            return fresh
        routes, numbers = list(spec.all_routes.items()), route_numbers(locked, spec)
        by_name = locked_routes(locked)
        before = dict(enumerate(by_name.values(), 1))
        if gone := [name for n, name in enumerate(by_name, 1) if n not in numbers]:
            self.allocator.tell_removed(f"{key}/{name}" for name in gone)
        for was, now in list(numbers.items()):
            name, route = routes[now - 1]
            if before[was].gbps != spec.gbps_of(route):
                speeds = f"{before[was].gbps}G", f"{spec.gbps_of(route)}G"
                self.allocator.relaid(f"{key}/{name}", *speeds, (*path, "routes", name, "speed"))
                del numbers[was]

        grids = [self.sizer.grids[site] for site in sites]
        names = (grids[0].row().names(sites[0]), grids[1].row().names(sites[1]))
        laid = laid_wires(locked.cables, names, numbers)
        if laid is None:
            return fresh
        rewiring = Rewiring(laid, fresh, (grids[0].count, grids[1].count))
        ends = (0, 1) if grids[0].count >= grids[1].count else (1, 0)
        rewiring.remove(0, len(laid.a), ends[0])
        asked_before = {now: before[was].asked for was, now in numbers.items()}
        held = [numbers.get(cable[-1]) for cable in locked.cables]
        for number in np.unique(fresh.fibre_route).tolist():
            asked, have = (int((own.fibre_route == number).sum()) for own in (fresh, laid))
            if asked < asked_before.get(number, 0):
                rewiring.remove(number, have - asked, ends[0])
            resized = asked != asked_before.get(number) or have != held.count(number)
            if resized or any(rewiring.has_idle(number, end) for end in ends):
                for end in ends:
                    choices = self._choices(sites, end, planar=form.startswith("planar"))
                    rewiring.fill(number, end, choices, most=routes[number - 1][1].links)
        return rewiring.wires()

    def _choices(self, sites: tuple[str, str], end: int, planar: bool) -> Choices:
        near, far = self.sizer.grids[sites[end]], self.sizer.grids[sites[1 - end]]

        def partners(switch: int) -> Ints:
            plane, index = divmod(switch, near.per_plane)
            if planar:
                return np.array([plane * far.per_plane + index])
            return far.dealt(np.arange(far.count) + plane)

        return Choices(partners, self.sizer.domains(sites[1 - end]))
