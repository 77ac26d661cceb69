"""The counts of links that the search tries, for one type's uplinks or one span.

A ladder starts from the fewest that have the maintenance buffer, and that leave enough when the
widest required failure takes its share. It ends where the ports or the fibre do.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from superspine.base.arrays import ceil_div
from superspine.design.kinds import shape_of
from superspine.design.lock.allocator import Allocator
from superspine.design.optics import choose_optic, fibre_pairs
from superspine.design.spans import locked_routes, reach_of, route_links, route_numbers
from superspine.design.wiring import span_unit
from superspine.network.cages import links_per_cage
from superspine.network.shape import Grid, Shape
from superspine.search.bills import Quote
from superspine.search.floors import Floors, Links
from superspine.search.layouts import Layout
from superspine.search.space import Settings
from superspine.spec.fabric_types import uplink_settings, with_uplinks
from superspine.spec.origin import setting
from superspine.spec.region import Region

MOST_UPLINKS = 10**7
MOST_LANES = 2


class Level(NamedTuple):
    margin: float
    even_on_tops: bool = False
    """Every count of uplinks is even on the BAG switches."""


@dataclass(frozen=True, eq=False)
class Rung:
    settings: Settings
    links: int
    floor: Quote
    ends: tuple[tuple[str, Links], ...]
    """By site: what lands on its BAG layer."""
    is_short: bool = False
    """Whether it is below the need with its buffer, which `check` never allows."""


def _kept_share(region: Region, layout: Layout, site: str) -> float:
    """Of links that are even on the site's switches, after the widest required failure there."""
    grid = layout.grids[site]
    domains = {
        "device": grid.count,
        "plane": grid.planes,
        "hall": layout.halls[site],
        "power": layout.feeds[site],
    }
    lost = [ceil_div(grid.count, n) for kind, n in domains.items() if kind in region.demand.survive]
    # If all are lost, no count will do, and the trial says so.
    return 1 - max(lost, default=0) / grid.count or 1


def _with_room(region: Region, buffered_gbps: float, kept_share: float) -> float:
    return max(buffered_gbps, buffered_gbps / (1 + region.demand.maintenance_buffer) / kept_share)


class UplinkLadder:
    def __init__(self, floors: Floors, name: str, need_gbps: float) -> None:
        self.floors, self.inputs, self.name, self.need_gbps = floors, floors.inputs, name, need_gbps
        self.spec = self.inputs.region.fabric_types[name]
        self.fabrics = {
            fabric_name: (site_name, fabric.distance_m)
            for site_name, site in self.inputs.region.sites.items()
            for fabric_name, fabric in site.fabrics.items()
            if fabric.type == name
        }
        self.sites = list(dict.fromkeys(site for site, _ in self.fabrics.values()))
        locked = self.inputs.lock.trunks
        self.built = max((locked[own].asked for own in self.fabrics if own in locked), default=0)
        self._shapes: dict[tuple[str | None, int | None], Shape] = {}
        self._rungs: dict[tuple[int, bool], Rung] = {}
        self.shape = self._shape(next(iter(self.fabrics)), None)
        self._optics = {
            own: choose_optic(self.inputs, distance_m, ("sites", site, "fabrics", own, "distance"))
            for own, (site, distance_m) in self.fabrics.items()
        }

    def _shape(self, fabric: str, uplinks: int | None) -> Shape:
        """Only a DSF's inside follows from its uplinks."""
        locked = self.inputs.lock.fabrics.get(fabric)
        locked = locked if locked and locked.kind == self.spec.kind else None
        uplinks = uplinks if self.spec.kind == "dsf" else None
        key = (fabric if locked else None, uplinks)
        if key not in self._shapes:
            spec = with_uplinks(self.spec, uplinks) if uplinks else self.spec
            shape = shape_of(spec, self.inputs.catalog, locked)
            if locked:
                path = ("fabric_types", self.name)
                shape = Allocator(self.inputs).as_built(fabric, shape, locked, path)
            self._shapes[key] = shape
        return self._shapes[key]

    def needs(self) -> Iterator[tuple[str, int]]:
        for site, _ in self.fabrics.values():
            yield site, math.ceil(self.need_gbps / self.shape.uplink_gbps)

    def _room(self, uplinks: int, grids: list[Grid]) -> int:
        """How many would fit in a fabric that is built for that many."""
        fabric, catalog = next(iter(self.fabrics)), self.inputs.catalog
        shape = self._shape(fabric, uplinks)
        if shape.opaque:
            return sum(len(border.ports) for border in shape.borders)
        optic = catalog.optics[self._optics[fabric]]
        lanes = links_per_cage(catalog.switches[shape.tops.model], optic, shape.uplink_gbps)
        return self.floors.free_cages(shape) * lanes * min(map(shape.facing_tops, grids))

    def _least(self, layout: Layout) -> float:
        region = self.inputs.region
        kept = [_kept_share(region, layout, site) for site in self.sites]
        if "device" in region.demand.survive:
            tops = [self.shape.facing_tops(layout.grids[site]) for site in self.sites]
            kept.append(1 - 1 / min(tops) or 1)
        return _with_room(region, self.need_gbps, min(kept)) / self.shape.uplink_gbps

    def _step(self, grids: list[Grid], even_on_tops: bool) -> int:
        counts = [grid.count for grid in grids]
        return math.lcm(*counts, *(map(self.shape.facing_tops, grids) if even_on_tops else ()))

    def _written(self, grids: list[Grid]) -> set[int]:
        return set(map(self.shape.count_uplinks, grids))

    def at(self, layout: Layout, level: Level | None) -> Rung:
        """With no level, the file's own count, if that could do."""
        grids = [layout.grids[site] for site in self.sites]
        least, written = self._least(layout), max(self._written(grids))
        step = self._step(grids, level is not None and level.even_on_tops)
        # A fabric with no traffic keeps its uplinks, since nothing says how many it needs.
        if (level is None or not self.need_gbps) and written >= max(
            least, *(g.count for g in grids)
        ):
            return self._rung(max(written, self.built), grids)
        wanted = max(least * (level.margin if level else 1), 1)
        if wanted <= self.built and not (level and level.even_on_tops):
            return self._rung(self.built, grids)
        steps = math.ceil(round(min(max(wanted, self.built), MOST_UPLINKS) / step, 9))
        return self._rung(max(self._most_up_to(steps * step, least, grids), self.built), grids)

    def _most_up_to(self, uplinks: int, least: float, grids: list[Grid]) -> int:
        """If they do not fit: the most that do, and that are even unless those are too few."""
        tops, fitting = self.shape.tops, uplinks
        if self.spec.kind == "dsf":
            # Fewer uplinks leave an EDSW more cages, though not at every step.
            cages = self.inputs.catalog.switches[tops.model].max_cages
            most = min(ceil_div(uplinks, tops.count), MOST_LANES * cages)
            tried = (min(each * tops.count, uplinks) for each in range(most, 0, -1))
            fitting = next((own for own in tried if own <= self._room(own, grids)), 1)
        fitting = max(min(fitting, self._room(fitting, grids)), 1)
        if fitting == uplinks:
            return uplinks
        even = fitting - fitting % self._step(grids, even_on_tops=False)
        return even if even >= max(least, 1) else fitting

    def one_less(self, layout: Layout, rung: Rung) -> Iterator[Rung]:
        grids = [layout.grids[site] for site in self.sites]
        step = self._step(grids, even_on_tops=False)
        fewer = (rung.links - 1) // step * step
        if self.need_gbps and fewer >= max(self._least(layout), self.built):
            yield self._rung(fewer, grids)

    def _rung(self, uplinks: int, grids: list[Grid]) -> Rung:
        is_written = self._written(grids) == {uplinks}
        key = (uplinks, is_written)
        if key not in self._rungs:
            floor, ends = self.floors.pricer.nothing, []
            for fabric, (site, distance_m) in self.fabrics.items():
                shape = self._shape(fabric, None if is_written else uplinks)
                links = Links(self._optics[fabric], shape.uplink_gbps, uplinks)
                floor += self.floors.fabric(shape, links, distance_m)
                ends.append((site, links))
            settings = () if is_written else tuple(uplink_settings(self.name, self.spec, uplinks))
            is_short = uplinks * self.shape.uplink_gbps < self.need_gbps
            self._rungs[key] = Rung(settings, uplinks, floor, tuple(ends), is_short)
        return self._rungs[key]


class SpanLadder:
    def __init__(self, floors: Floors, at: int, need_gbps: float) -> None:
        self.floors, self.inputs, self.need_gbps = floors, floors.inputs, need_gbps
        self.region, self.path = self.inputs.region, ("backbone", "spans", at)
        self.spec = spec = self.region.backbone.spans[at]
        self._optics = {name: reach_of(self.inputs, spec, self.path, name)[2] for name in spec.lit}
        routes = {name: own.model_copy(update={"links": None}) for name, own in spec.routes.items()}
        self._unsized = spec.model_copy(update={"routes": routes, "capacity_gbps": None})
        self._rungs: dict[tuple[float | None, int], Rung] = {}

    @cached_property
    def _built(self) -> dict[str, int]:
        trunks, names = self.inputs.lock.trunks, list(self.spec.all_routes)
        keys = [",".join(self.spec.between), ",".join(reversed(self.spec.between))]
        locked = next((trunks[key] for key in keys if key in trunks), None)
        if locked is None:
            return {}
        routes = list(locked_routes(locked).values())
        numbers = route_numbers(locked, self.spec).items()
        return {names[now - 1]: routes[was - 1].asked for was, now in numbers}

    def needs(self) -> Iterator[tuple[str, int]]:
        links = sum(route_links(self._unsized, self.need_gbps, 1, ducts_too=False).values())
        yield from ((site, links) for site in self.spec.between)

    def _unit(self, layout: Layout) -> int:
        a, b = (layout.grids[site] for site in self.spec.between)
        return span_unit(a, b, layout.wiring or self.spec.wiring or self.region.backbone.wiring)

    def _least_gbps(self, layout: Layout) -> float:
        """To be left with any one route cut, which is what a span is sized by."""
        kept = min(_kept_share(self.region, layout, site) for site in self.spec.between)
        routes = len(self.spec.lit)
        whole_gbps = _with_room(self.region, self.need_gbps, kept) * max(routes - 1, 1) / routes
        if self.spec.routes and not {"route", "duct"} & set(self.region.demand.survive):
            return whole_gbps
        return max(whole_gbps, self.need_gbps)

    def at(self, layout: Layout, level: Level | None) -> Rung:
        """With no level, as the file has it."""
        gbps = round(self._least_gbps(layout) * level.margin, 6) if level else None
        return self._rung(gbps, self._unit(layout))

    def one_less(self, layout: Layout, rung: Rung) -> Iterator[Rung]:
        least_gbps, unit = self._least_gbps(layout), self._unit(layout)
        ladder = [self._rung(round(least_gbps * (1 + n / 20), 6), unit) for n in range(21)]
        yield from [own for own in ladder if own.links < rung.links][-1:]

    def _rung(self, gbps: float | None, unit: int) -> Rung:
        if (gbps, unit) not in self._rungs:
            ducts_too = "duct" in self.region.demand.survive
            links = written = route_links(self.spec, round(self.need_gbps, 6), unit, ducts_too)
            if gbps is not None:
                wanted = route_links(self._unsized, gbps, unit, ducts_too)
                links = wanted | {
                    name: self._within(name, wanted[name], unit) for name in self.spec.lit
                }
            edits = {} if links == written else self.spec.link_edits(self.path, links)
            self._rungs[gbps, unit] = self._priced(links, tuple(setting(*e) for e in edits.items()))
        return self._rungs[gbps, unit]

    def _within(self, name: str, links: int, unit: int) -> int:
        """No more than its pairs carry, and no fewer than are built."""
        route, optic = self.spec.all_routes[name], self.inputs.catalog.optics[self._optics[name]]
        if route.pairs:
            pairs_a_link = fibre_pairs(optic, 1, self.spec.gbps_of(route))
            most = route.pairs * (optic.wavelengths_per_pair or 1) // pairs_a_link
            links = min(links, most - most % unit or most or 1)
        built = self._built.get(name, 0)
        return max(links, built if self.spec.routes else ceil_div(built, unit) * unit)

    def _priced(self, links: dict[str, int], settings: Settings) -> Rung:
        spec, floor, ends = self.spec, self.floors.pricer.nothing, []
        for name, route in spec.all_routes.items():
            lit = name if name in spec.lit else spec.lit[0]
            own = Links(self._optics[lit], spec.gbps_of(route), links[lit])
            parts = self.floors.fibre(own, route.length_m, ",".join(spec.between))
            floor += self.floors.pricer.quote(parts, {})
            ends += [(site, own) for site in spec.between if name == lit]
        return Rung(settings, sum(links.values()), floor, tuple(ends))
