"""Everything that is settled before tables are laid out: counts, optics, wires and chassis."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from superspine.design.arrays import Ints, ceil_div
from superspine.design.backbone import SPAN_GBPS, crossings, diverse_routes, span_links
from superspine.design.cages import cards_for, links_per_cage
from superspine.design.fabrics import shape_of
from superspine.design.inputs import Inputs
from superspine.design.optics import choose_optic
from superspine.design.ports import cages_needed, inner_cages
from superspine.design.shape import Row, Shape
from superspine.design.wiring import (
    Grid,
    Wires,
    count_uplinks,
    facing_tops,
    span_unit,
    wire_span,
    wire_uplinks,
)
from superspine.findings import Finding, InputError
from superspine.spec.document import KeyPath
from superspine.spec.region import Span
from superspine.units import plural

MAX_DEVICES = 500_000
MAX_CABLES = 20_000_000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Feeder:
    """One end of a trunk that lands on a site's BAG layer."""

    key: KeyPath
    switches: Ints
    gbps: int
    optic: str


@dataclass(frozen=True)
class SizedFabric:
    name: str
    site: str
    shape: Shape
    cards: dict[Row, int]
    inner_optic: str
    uplink_optic: str
    wires: Wires

    @property
    def path(self) -> KeyPath:
        return ("sites", self.site, "fabrics", self.name)


@dataclass(frozen=True)
class SizedSpan:
    spec: Span
    path: KeyPath
    sites: tuple[str, str]
    wiring: str
    ring_edges: int
    needed_gbps: float
    optic: str
    wires: Wires


@dataclass(frozen=True)
class SizedSite:
    name: str
    model: str
    cards: int
    cages_used: int
    feeders: list[Feeder]


def for_each(size: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Like `map`, but one refusal tells of every item that fails."""
    results = []
    problems: list[Finding] = []
    for item in items:
        try:
            results.append(size(item))
        except InputError as error:
            problems.extend(error.findings)
    if problems:
        raise InputError(dict.fromkeys(problems))
    return results


class Sizer:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.region, self.catalog, self.document = inputs.region, inputs.catalog, inputs.document
        self.grids = {}
        for site in self.region.sites:
            bag = self.region.bag_at(site)
            self.grids[site] = Grid(bag.planes or 1, bag.per_plane or 1)
        self.crossings = crossings(self.region)
        self.shapes: dict[str, Shape] = {}
        self.devices = sum(grid.count for grid in self.grids.values())
        self.cables = 0

    def _reserve(self, path: KeyPath, devices: int, cables: int) -> None:
        self.devices += devices
        self.cables += cables
        for count, limit, what in (
            (self.devices, MAX_DEVICES, "switches"),
            (self.cables, MAX_CABLES, "cables"),
        ):
            if count > limit:
                message = f"the region has more than the limit of {limit:,} {what}"
                hint = "The limits leave room for 4 million GPUs; check the counts."
                raise self.document.refusal(path[:1], "limit", message, hint)

    def fabric(self, site: str, name: str) -> SizedFabric:
        path = ("sites", site, "fabrics", name)
        fabric = self.region.sites[site].fabrics[name]
        spec = self.region.fabric_types[fabric.type]
        if fabric.type not in self.shapes:
            self.shapes[fabric.type] = shape_of(spec, self.catalog)
        shape, grid = self.shapes[fabric.type], self.grids[site]
        uplinks = count_uplinks(spec, shape, grid)
        inner_cables = sum(tier.bundles * tier.links for tier in shape.tiers)
        self._reserve(path, shape.switches, inner_cables + uplinks)

        type_path = ("fabric_types", fabric.type)
        inner_optic = choose_optic(self.inputs, spec.cable_length_m, (*type_path, "cable_length"))
        uplink_optic = choose_optic(self.inputs, fabric.distance_m, (*path, "distance"))
        wires = wire_uplinks(spec, shape, grid)
        optic = self.catalog.optics[inner_optic]
        cages = {row: inner_cages(shape, row, self.catalog, optic) for row in shape.rows}
        problems = [self._too_few_ports(type_path, row, cages[row]) for row in shape.rows]
        if any(problems):
            raise InputError(problem for problem in problems if problem)
        cages[shape.tops] += self._uplink_cages(
            type_path, shape, grid, wires, cages[shape.tops], uplink_optic
        )
        cards = {row: cards_for(self.catalog.switches[row.model], cages[row]) for row in cages}
        return SizedFabric(name, site, shape, cards, inner_optic, uplink_optic, wires)

    def _too_few_ports(self, path: KeyPath, row: Row, cages: int) -> Finding | None:
        switch = self.catalog.switches[row.model]
        if cages <= switch.max_cages:
            return None
        return self.document.finding(
            path,
            "too-few-ports",
            f"each {row.role.upper()} of {path[-1]} needs {cages} ports of {switch.cage_gbps:g}G "
            f"to be non-blocking, and {row.model} has {switch.max_cages}; "
            "no oversubscription ratio is possible",
            "Spread the GPUs over more switches, or name a larger leaf_model or spine_model.",
        )

    def _uplink_cages(
        self, path: KeyPath, shape: Shape, grid: Grid, wires: Wires, inner: int, optic: str
    ) -> int:
        model = shape.tops.model
        lanes = self._lanes(path, model, optic, shape.uplink_gbps)
        cages = int(cages_needed(wires.a, shape.tops.count, lanes).max())
        total = self.catalog.switches[model].max_cages
        if inner + cages <= total:
            return cages
        most = (total - inner) * lanes * facing_tops(shape, grid)
        hint = "No uplink fits, so no ratio is possible. Use more or larger spines."
        if most:
            ratio = math.ceil(shape.gpus * shape.gpu_gbps / (most * shape.uplink_gbps) * 100) / 100
            hint = (
                f"{most:,} uplinks fit, so the lowest possible oversubscription is {ratio:g}:1. "
                "For more, use more or larger spines."
            )
        message = (
            f"each {shape.tops.role.upper()} of {path[-1]} needs {inner + cages} ports "
            f"({inner} down and {cages} up), and {model} has {total}"
        )
        given = self.document.data["fabric_types"][path[-1]]
        keys = [key for key in ("uplinks", "oversubscription", "uplinks_per_spine") if key in given]
        raise self.document.refusal((*path, *keys[:1]), "too-few-ports", message, hint)

    def _lanes(self, path: KeyPath, model: str, optic: str, gbps: int) -> int:
        switch = self.catalog.switches[model]
        if gbps > switch.cage_gbps:
            message = f"{model} has {switch.cage_gbps:g}G ports, and a link on it is {gbps}G"
            hint = "Choose a faster switch, or lower uplink_speed. Span links are always 800G."
            raise self.document.refusal(path, "port-too-slow", message, hint)
        return links_per_cage(switch, self.catalog.optics[optic], gbps)

    def span(self, index: int, site_numbers: dict[str, int]) -> SizedSpan:
        spec = self.region.backbone.spans[index]
        path = ("backbone", "spans", index)
        a, b = sorted(spec.between, key=site_numbers.__getitem__)
        wiring, routes = spec.wiring or self.region.backbone.wiring, diverse_routes(spec)
        edges = max(self.crossings[a, b], self.crossings[b, a])
        # A span that the ring does not cross stands by for one edge.
        needed_gbps = self.region.demand.buffered_gbps * max(edges, 1) * routes
        unit = span_unit(self.grids[a], self.grids[b], wiring, routes)
        links = span_links(spec.capacity_gbps or needed_gbps, unit)
        self._reserve(path, 0, links)
        key = "distance" if spec.longest_m == spec.distance_m else "backup_distance"
        optic = choose_optic(self.inputs, spec.longest_m, (*path, key))
        wires = wire_span(self.grids[a], self.grids[b], wiring, routes, links)
        return SizedSpan(spec, path, (a, b), wiring, edges, needed_gbps, optic, wires)

    def site(self, name: str, fabrics: list[SizedFabric], spans: list[SizedSpan]) -> SizedSite:
        feeders = [
            Feeder(fabric.path, fabric.wires.b, fabric.shape.uplink_gbps, fabric.uplink_optic)
            for fabric in sorted(fabrics, key=lambda fabric: fabric.name)
            if fabric.site == name
        ]
        for span in sorted(spans, key=lambda span: span.sites):
            if name in span.sites:
                switches = span.wires.a if name == span.sites[0] else span.wires.b
                feeders.append(Feeder(span.path, switches, SPAN_GBPS, span.optic))
        return self._chassis(name, feeders)

    def _chassis(self, site: str, feeders: list[Feeder]) -> SizedSite:
        bag, count = self.region.bag_at(site), self.grids[site].count
        own = self.region.sites[site].bag.model_fields_set
        path = ("sites", site, "bag") if own else ("bag",)
        for model in self.catalog.chassis_choices(bag.chassis):
            switch = self.catalog.switches[model]
            cages = np.zeros(count, np.int64)
            for feeder in feeders:
                lanes = self._lanes((*path, "chassis"), model, feeder.optic, feeder.gbps)
                cages += cages_needed(feeder.switches, count, lanes)
            used = int(cages.max())
            fitted = used + bag.reserve.backbone + bag.reserve.storage
            wanted = fitted + math.ceil(round(used * bag.reserve.growth, 9))
            cards = (bag.cards or cards_for(switch, fitted)) if switch.slots else 0
            if cards and cards * switch.cages < fitted:
                message = (
                    f"each BAG switch at {site} needs {fitted} ports, "
                    f"and {plural(cards, 'card')} have {cards * switch.cages}"
                )
                hint = f"Set cards to {ceil_div(fitted, switch.cages)} or more, or leave it out."
                raise self.document.refusal((*path, "cards"), "too-few-ports", message, hint)
            if wanted <= switch.max_cages and cards <= switch.slots:
                return SizedSite(site, model, cards, used, feeders)

        if wanted <= switch.max_cages:
            message = f"{model} has {switch.slots} slots, not {cards}"
            raise self.document.refusal((*path, "cards"), "too-few-ports", message, "Lower it.")
        reserved = f" ({wanted - used} of them reserved)" if wanted > used else ""
        raise self.document.refusal(
            path,
            "too-few-ports",
            f"each BAG switch at {site} needs {wanted:,} ports{reserved}, "
            f"and {model} has {switch.max_cages}",
            f"Use about {ceil_div(wanted * count, switch.max_cages):,} BAG switches in place of "
            f"{count:,}, a larger chassis, or fewer uplinks and span links.",
        )
