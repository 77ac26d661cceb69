"""Sizing fabrics: their shapes, optics and wires."""

import math
from dataclasses import replace

import numpy as np

from superspine.base.arrays import Ints
from superspine.base.findings import Finding, InputError
from superspine.design.kinds import FASTEST_GBPS, shape_of
from superspine.design.lock.allocator import Allocator
from superspine.design.lock.rewiring import Choices, Rewiring, laid_wires
from superspine.design.optics import choose_optic
from superspine.design.ports import TrunkEnd, inner_cages
from superspine.design.sized import SizedFabric
from superspine.design.wiring import Wires
from superspine.network.cages import cards_for, dealing_order, links_per_cage
from superspine.network.shape import Grid, Row, Shape
from superspine.spec.lock import LockedFabric
from superspine.spec.origin import KeyPath

MAX_DEVICES = 500_000
MAX_CABLES = 20_000_000


class Sizer:
    def __init__(self, allocator: Allocator) -> None:
        self.allocator, self.inputs = allocator, allocator.inputs
        self.region, self.catalog = self.inputs.region, self.inputs.catalog
        self.origin = self.inputs.origin
        self.grids: dict[str, Grid] = {}
        self.places: dict[str, tuple[Ints, Ints]] = {}
        """Each BAG switch's hall and feed."""
        for site in self.region.sites:
            bag = self.region.bag_at(site)
            self.grids[site] = grid = Grid(bag.planes or 1, bag.per_plane or 1)
            paths = [self.region.bag_key_path(site, key) for key in ("halls", "power_feeds")]
            self.places[site] = (
                allocator.stripes(site, grid, bag.halls, 0, paths[0]),
                allocator.stripes(site, grid, bag.power_feeds, 1, paths[1]),
            )
        self.shapes: dict[object, Shape] = {}
        self.devices = sum(grid.count for grid in self.grids.values())
        self.cables = 0

    def reserve(self, path: KeyPath, devices: int, cables: int) -> None:
        self.devices += devices
        self.cables += cables
        for count, limit, what in (
            (self.devices, MAX_DEVICES, "switches"),
            (self.cables, MAX_CABLES, "cables"),
        ):
            if count > limit:
                message = f"the region has more than the limit of {limit:,} {what}"
                hint = "The limits leave room for 4 million GPUs; check the counts."
                raise self.origin.refusal(path[:1], "limit", message, hint)

    def fabric(self, site: str, name: str) -> SizedFabric:
        path = ("sites", site, "fabrics", name)
        fabric, grid = self.region.sites[site].fabrics[name], self.grids[site]
        spec, type_path = self.region.fabric_types[fabric.type], ("fabric_types", fabric.type)
        locked = self.allocator.fabric(name, site, spec.kind, path)
        shape = shape_of(spec, self.catalog, locked)
        if locked:
            shape = self.allocator.as_built(name, shape, locked, type_path)
        # Like fabrics share one shape, and with it the work of laying it out.
        shape = self.shapes.setdefault((fabric.type, shape.tiers, shape.borders), shape)
        uplinks = shape.count_uplinks(grid)
        inner_cables = sum(tier.bundles * tier.links for tier in shape.tiers)
        self.reserve(path, shape.switches, inner_cables + uplinks)

        uplink_optic = choose_optic(self.inputs, fabric.distance_m, (*path, "distance"))
        inner_optic, cages = uplink_optic, {shape.tops: 0}
        if shape.opaque:
            self._check_free_ports(type_path, shape, uplinks)
        else:
            inner_optic = choose_optic(
                self.inputs, shape.inner_length_m, (*type_path, "cable_length")
            )
            optic = self.catalog.optics[inner_optic]
            cages = {row: inner_cages(shape, row, self.catalog, optic) for row in shape.rows}
        problems = [self._too_few_ports(type_path, row, cages[row]) for row in shape.rows]
        if any(problems):
            raise InputError(problem for problem in problems if problem)

        fresh = Wires(*shape.uplink_ends(uplinks, grid), np.zeros(uplinks, np.int64))
        inner = cages[shape.tops]
        form = self._form(shape.uplink_gbps, uplink_optic)
        wires = self._kept_uplinks(name, site, shape, form, fresh) if locked else fresh
        cages[shape.tops] += self._uplink_cages(type_path, shape, grid, wires, inner, uplink_optic)
        cards = self._cards(name, type_path, shape, cages, locked)
        order = dealing_order(self.catalog.switches[shape.tops.model], cards[shape.tops])
        if not np.isin(TrunkEnd.of(wires, 0).held.cage, [-1, *order[inner:]]).all():
            message = f"the top switches of {name} need ports that their uplinks are in"
            self.allocator.conflict(type_path, message, "Put the growth in a new fabric.")
            wires = fresh
        return SizedFabric(
            name, site, shape, cards, inner_optic, inner, uplink_optic, wires, form, uplinks
        )

    def _form(self, gbps: int, optic: str) -> str:
        """What must stay the same for links to keep their ports."""
        shared = gbps < FASTEST_GBPS and self.catalog.optics[optic].links_per_cage > 1
        return f"{gbps}G, {'breakout' if shared else 'one a cage'}"

    def domains(self, site: str) -> Ints:
        """A row for each BAG switch: its hall, feed and plane."""
        grid = self.grids[site]
        return np.column_stack((*self.places[site], np.arange(grid.count) // grid.per_plane))

    def _kept_uplinks(self, name: str, site: str, shape: Shape, form: str, fresh: Wires) -> Wires:
        grid, lock = self.grids[site], self.allocator.lock
        locked = lock.trunks.get(name)
        if locked is None:
            return fresh
        if locked.form != form:
            self.allocator.relaid(name, locked.form, form, ("sites", site, "fabrics", name))
            return fresh
        names = (shape.names(name, shape.tops), grid.row().names(site))
        laid = laid_wires(locked.cables, names, {})
        if laid is None:
            return fresh
        rewiring = Rewiring(laid, fresh, (shape.tops.count, grid.count))
        if len(fresh.a) < locked.asked:
            rewiring.remove(0, len(laid.a) - len(fresh.a), 0)
        resized = len(fresh.a) != locked.asked or len(laid.a) != len(locked.cables)
        # A hall's known borders may be idle, where a fresh design would choose others.
        all_known = shape.opaque and set(names[0]) <= set(lock.fabrics[name].borders)
        if resized or (rewiring.has_idle(0, 0) and not all_known):
            choices = Choices(lambda top: shape.bag_partners(top, grid), self.domains(site))
            rewiring.fill(0, 0, replace(choices, sides=shape.sides) if shape.opaque else choices)
        return rewiring.wires()

    def _cards(
        self,
        name: str,
        path: KeyPath,
        shape: Shape,
        cages: dict[Row, int],
        locked: LockedFabric | None,
    ) -> dict[Row, int]:
        cards = {row: cards_for(self.catalog.switches[row.model], cages[row]) for row in cages}
        for row, (model, built, _) in zip(shape.rows, locked.rows if locked else (), strict=False):
            if model == row.model and cards[row] > built:
                switch = f"{row.role.upper()} of {name}"
                message = f"each {switch} needs another card, which restripes it"
                self.allocator.conflict(path, message, "Put the growth in a new fabric.")
            elif model == row.model:
                cards[row] = min(built, self.catalog.switches[model].slots)
        return cards

    def _check_free_ports(self, path: KeyPath, shape: Shape, uplinks: int) -> None:
        free = sum(len(border.ports) for border in shape.borders)
        if not 0 < uplinks <= free:
            message = f"the border switches of {path[-1]} have only {free} free ports"
            hint = "List more ports, or ask for fewer uplinks."
            raise self.origin.refusal((*path, "uplinks"), "too-few-ports", message, hint)

    def _too_few_ports(self, path: KeyPath, row: Row, cages: int) -> Finding | None:
        switch = self.catalog.switches[row.model]
        if cages <= switch.max_cages:
            return None
        needs = f"needs {cages} ports of {switch.cage_gbps:g}G to be non-blocking"
        has = f"{row.model} has {switch.max_cages}; no oversubscription ratio is possible"
        message = f"each {row.role.upper()} of {path[-1]} {needs}, and {has}"
        hint = "Spread the GPUs over more switches, or name a larger leaf_model or spine_model."
        return self.origin.finding(path, "too-few-ports", message, hint)

    def _uplink_cages(
        self, path: KeyPath, shape: Shape, grid: Grid, wires: Wires, inner: int, optic: str
    ) -> int:
        model = shape.tops.model
        lanes = self.lanes(path, model, optic, shape.uplink_gbps)
        cages = int(TrunkEnd.of(wires, 0).cages_needed(shape.tops.count, lanes).max())
        total = self.catalog.switches[model].max_cages
        if inner + cages <= total:
            return cages
        most = (total - inner) * lanes * shape.facing_tops(grid)
        hint = "No uplink fits, so no ratio is possible. Use more or larger spines."
        if most:
            ratio = math.ceil(shape.gpus * shape.gpu_gbps / (most * shape.uplink_gbps) * 100) / 100
            fit = f"{most:,} uplinks fit, so the lowest possible oversubscription is {ratio:g}:1."
            hint = f"{fit} For more, use more or larger spines."
        needs = f"needs {inner + cages} ports ({inner} down and {cages} up)"
        message = f"each {shape.tops.role.upper()} of {path[-1]} {needs}, and {model} has {total}"
        key = shape.spec.uplinks_key or ""
        raise self.origin.refusal((*path, key), "too-few-ports", message, hint)

    def lanes(self, path: KeyPath, model: str, optic: str, gbps: int) -> int:
        switch = self.catalog.switches[model]
        if gbps > switch.cage_gbps:
            message = f"{model} has {switch.cage_gbps:g}G ports, and a link on it is {gbps}G"
            hint = "Choose a faster switch, or lower the fabric's uplink_speed or the span's speed."
            raise self.origin.refusal(path, "port-too-slow", message, hint)
        return links_per_cage(switch, self.catalog.optics[optic], gbps)
