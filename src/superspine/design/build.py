"""The design passes in order, ending in the Network's tables."""

from collections import defaultdict

import numpy as np

from superspine.base.arrays import Ints, joined
from superspine.base.findings import for_each
from superspine.design.chassis import size_site
from superspine.design.lock.allocator import HIGHEST_FABRIC, HIGHEST_SITE, Allocator
from superspine.design.names import check_names, switch_names
from superspine.design.ports import CageAllocator, TrunkEnd, tier_ports
from superspine.design.sized import SizedFabric, SizedSite, SizedSpan
from superspine.design.sizing import Sizer
from superspine.design.spans import SpanSizer
from superspine.design.wiring import Ports, Wires
from superspine.network.cages import dealing_order, links_per_cage
from superspine.network.network import (
    Bundles,
    Cables,
    Devices,
    Fabric,
    FibreRoute,
    Network,
    Site,
    Span,
    Trunk,
)
from superspine.network.shape import Row
from superspine.network.traffic import Traffic
from superspine.spec.inputs import Inputs
from superspine.spec.origin import KeyPath

Columns = dict[str, Ints]

_NARROW = {"a": np.int32, "b": np.int32, "bundle": np.int32, "first_cable": np.int32}


def build_network(inputs: Inputs, allocator: Allocator | None = None) -> Network:
    unplaced = [entry for entry in inputs.traffic if entry.job and entry.pairs() and not entry.gbps]
    assert not unplaced, "the job's need has not been put in"
    region, allocator = inputs.region, allocator or Allocator(inputs)
    allocator.check_region()
    places = [(site, name) for site, spec in region.sites.items() for name in spec.fabrics]
    site_numbers = allocator.numbers(region.sites, inputs.lock.site_numbers, HIGHEST_SITE)
    names = [name for _, name in places]
    fabric_numbers = allocator.numbers(names, inputs.lock.fabric_numbers, HIGHEST_FABRIC)

    sizer = Sizer(allocator)
    fabrics = for_each(lambda place: sizer.fabric(*place), places)
    spans = for_each(SpanSizer(sizer, site_numbers).span, range(len(region.backbone.spans)))
    sites = for_each(lambda site: size_site(sizer, site, fabrics, spans), region.sites)

    tables = _Tables(inputs)
    for site in sites:
        tables.add_site(site, site_numbers[site.name])
    for fabric in fabrics:
        tables.add_fabric(fabric, fabric_numbers[fabric.name])
    for span in spans:
        tables.add_span(span)
    network = tables.network()
    check_names(network)
    allocator.tell_removals(network)
    return network


def _bundled(wires: Wires, ports: tuple[Ports, Ports]) -> Columns:
    """Bundle and cable columns for one trunk, numbered from its own start."""
    pair = wires.a * (wires.b.max() + 1) + wires.b
    number = wires.numbers
    order = np.lexsort((number, pair))
    _, first_cable, links = np.unique(pair[order], return_index=True, return_counts=True)
    return {
        "a": wires.a[order][first_cable],
        "b": wires.b[order][first_cable],
        "links": links,
        "first_cable": first_cable,
        "bundle": np.repeat(np.arange(len(links)), links),
        "number": number[order],
        "route": wires.fibre_route[order],
        "a_cage": ports[0].cage[order],
        "b_cage": ports[1].cage[order],
        "a_lane": ports[0].lane[order],
        "b_lane": ports[1].lane[order],
    }


class _Tables:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.catalog = inputs.catalog
        self.site_ids = {name: site for site, name in enumerate(inputs.region.sites)}
        self.sites: list[Site] = []
        self.fabrics: list[Fabric] = []
        self.spans: list[Span] = []
        self.trunks: list[Trunk] = []
        self.names: list[str] = []
        self.default_names: list[str] = []
        self.roles: list[str] = []
        self.models: list[str] = []
        self.systems: list[str] = []
        self.device_columns: dict[str, list[Ints]] = defaultdict(list)
        self.link_columns: dict[str, list[Ints]] = defaultdict(list)
        self.bag_ports: dict[tuple[str, KeyPath], Ports] = {}
        self.tier_columns: dict[object, Columns] = {}

    def _add_row(
        self,
        names: list[str],
        row: Row,
        os: str | None,
        owners: dict[str, str],
        **columns: Ints | int,
    ) -> slice:
        """`names` are the default ones, and `owners` has the site's and the fabric's."""
        start = len(self.names)
        group, index = np.divmod(np.arange(row.count), row.size)
        self.default_names += names
        self.roles += [row.role] * row.count
        self.models += [row.model] * row.count
        self.systems += [os or self.catalog.switches[row.model].os] * row.count
        values: dict[str, Ints | int] = dict.fromkeys(("pod", "plane", "hall", "feed", "gpus"), 0)
        values |= {"group": group, "index": index, **columns}
        if row.group_is:
            values[row.group_is] = group + 1
        if row.role == "ftsw":
            values["plane"] = index + 1
        self.names += switch_names(self.inputs, row, owners, values) or names
        for name, value in values.items():
            self.device_columns[name].append(np.broadcast_to(value, row.count))
        return slice(start, len(self.names))

    def _add_links(self, columns: Columns, lower: slice, upper: slice) -> tuple[slice, slice]:
        """For the next trunk; where its bundles and its cables lie."""
        bundle = self.trunks[-1].bundles.stop if self.trunks else 0
        cable = self.trunks[-1].cables.stop if self.trunks else 0
        offsets = {"a": lower.start, "b": upper.start, "bundle": bundle, "first_cable": cable}
        trunk_ids = np.full(len(columns["a"]), len(self.trunks))
        for name, column in (columns | {"trunk": trunk_ids}).items():
            column = column + offsets.get(name, 0)
            self.link_columns[name].append(column.astype(_NARROW.get(name, np.int16)))
        return slice(bundle, bundle + len(trunk_ids)), slice(cable, cable + len(columns["bundle"]))

    def add_site(self, site: SizedSite, number: int) -> None:
        row, switch = site.grid.row(site.model), self.catalog.switches[site.model]
        spec = self.inputs.region.bag_at(site.name)
        devices = self._add_row(
            row.names(site.name),
            row,
            spec.os,
            {"site": site.name},
            site=len(self.sites),
            fabric=-1,
            cards=site.cards,
            hall=site.halls,
            feed=site.feeds,
        )
        taken = np.zeros_like(site.holes)
        for feeder in site.feeders:
            taken |= feeder.end.held_lanes(*taken.shape) > 0
        book = CageAllocator(switch, dealing_order(switch, site.cards), taken, site.holes)
        for feeder in site.feeders:
            lanes = links_per_cage(switch, self.catalog.optics[feeder.optic], feeder.gbps)
            self.bag_ports[site.name, feeder.key] = book.deal(feeder.end, lanes)
        chassis = (site.model, site.cards, site.cages_used, site.holes)
        self.sites.append(Site(site.name, number, spec, site.grid, devices, *chassis))

    def add_fabric(self, fabric: SizedFabric, number: int) -> None:
        shape, site = fabric.shape, self.site_ids[fabric.site]
        spec = self.inputs.region.sites[fabric.site].fabrics[fabric.name]
        numbers = {"index": np.array([b.number for b in shape.borders])} if shape.opaque else {}

        rows = {
            row: self._add_row(
                shape.names(fabric.name, row),
                row,
                shape.spec.os,
                {"site": fabric.site, "fabric": fabric.name},
                **numbers,
                site=site,
                fabric=len(self.fabrics),
                cards=fabric.cards[row],
                gpus=shape.leaf_gpus if row == shape.leaves else 0,
            )
            for row in shape.rows
        }
        for index, tier in enumerate(shape.tiers):
            ends = rows[tier.lower], rows[tier.upper]
            trunk = Trunk(
                "inside",
                f"{fabric.name} {tier.lower.role.upper()} to {tier.upper.role.upper()}",
                ends,
                *self._add_links(self._tier(fabric, index), *ends),
                gbps=tier.gbps,
                length_m=shape.inner_length_m,
                optic=fabric.inner_optic,
                path=("fabric_types", spec.type, "cable_length"),
                protocol="cells" if shape.scheduled else "ethernet",
            )
            self.trunks.append(trunk)
        tiers = tuple(self.trunks[len(self.trunks) - len(shape.tiers) :])

        ends = rows[shape.tops], self.sites[site].devices
        ports = self._top_ports(fabric), self.bag_ports[fabric.site, fabric.path]
        uplinks = Trunk(
            "uplink",
            f"{fabric.name} uplinks",
            ends,
            *self._add_links(_bundled(fabric.wires, ports), *ends),
            gbps=shape.uplink_gbps,
            length_m=spec.distance_m,
            optic=fabric.uplink_optic,
            path=(*fabric.path, "distance"),
            form=fabric.form,
            asked=fabric.asked,
        )
        self.trunks.append(uplinks)
        devices = slice(rows[shape.leaves].start, rows[shape.tops].stop)
        place = (fabric.name, number, spec.type, site)
        self.fabrics.append(Fabric(*place, shape, devices, tiers, uplinks, fabric.path))

    def _tier(self, fabric: SizedFabric, index: int) -> Columns:
        shape = fabric.shape
        key = (shape, index, *fabric.cards.values())
        if key not in self.tier_columns:
            tier, optic = shape.tiers[index], self.catalog.optics[fabric.inner_optic]
            a, b = (np.repeat(end, tier.links) for end in tier.ends)
            ports = tier_ports(shape, tier, fabric.cards, self.catalog, optic)
            self.tier_columns[key] = _bundled(Wires(a, b, np.zeros_like(a)), ports)
        return self.tier_columns[key]

    def _top_ports(self, fabric: SizedFabric) -> Ports:
        shape, end = fabric.shape, TrunkEnd.of(fabric.wires, 0)
        switch = self.catalog.switches[shape.tops.model]
        order = dealing_order(switch, fabric.cards[shape.tops])
        taken = end.held_lanes(shape.tops.count, len(order)) > 0
        taken[:, order[: fabric.inner_top_cages]] = True
        book = CageAllocator(
            switch, order if shape.opaque else order[::-1], taken, np.zeros_like(taken)
        )
        optic = self.catalog.optics[fabric.uplink_optic]
        return book.deal(end, links_per_cage(switch, optic, shape.uplink_gbps))

    def add_span(self, span: SizedSpan) -> None:
        spec, (a, b) = span.spec, span.sites
        sites = (self.site_ids[a], self.site_ids[b])
        ends = self.sites[sites[0]].devices, self.sites[sites[1]].devices
        trunk_of: dict[str, Trunk] = {}
        for sized in span.trunks:
            name = f"span {','.join(spec.between)}"
            ports = self.bag_ports[a, sized.path], self.bag_ports[b, sized.path]
            trunk = Trunk(
                "span",
                name if len(span.trunks) == 1 else f"{name}/{'+'.join(sized.routes)}",
                ends,
                *self._add_links(_bundled(sized.wires, ports), *ends),
                gbps=sized.gbps,
                length_m=sized.length_m,
                optic=sized.optic,
                path=sized.path,
                macsec=self.inputs.region.backbone.macsec if spec.macsec is None else spec.macsec,
                lossless=spec.lossless,
            )
            self.trunks.append(trunk)
            trunk_of |= dict.fromkeys(sized.routes, trunk)

        on_route = np.bincount(joined([sized.wires.fibre_route for sized in span.trunks]))
        routes = []
        for number, (name, route) in enumerate(spec.all_routes.items(), 1):
            links = int(on_route[1 if spec.protected else number])
            path = (*span.path, "routes", name) if spec.routes else trunk_of[name].path
            routes.append(
                FibreRoute(name, number, route, trunk_of[name], links, span.asked[name], path)
            )
        need = (span.ring_edges, span.entries, span.traffic_gbps)
        self.spans.append(
            Span(spec, sites, span.wiring, *need, tuple(routes), span.form, span.path)
        )

    def network(self) -> Network:
        device = {name: _frozen(parts) for name, parts in self.device_columns.items()}
        link = {name: _frozen(parts) for name, parts in self.link_columns.items()}
        cages, lanes = (link["a_cage"], link["b_cage"]), (link["a_lane"], link["b_lane"])
        return Network(
            self.inputs.region,
            self.catalog,
            self.inputs.origin,
            Traffic(self.inputs.traffic),
            tuple(self.sites),
            tuple(self.fabrics),
            tuple(self.spans),
            tuple(self.trunks),
            Devices(
                self.names, self.default_names, self.roles, self.models, self.systems, **device
            ),
            Bundles(link["a"], link["b"], link["links"], link["first_cable"], link["trunk"]),
            Cables(link["bundle"], link["number"], link["route"], cages, lanes),
        )


def _frozen(parts: list[Ints]) -> Ints:
    column = np.concatenate(parts)
    column.flags.writeable = False
    return column
