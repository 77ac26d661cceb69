"""The design passes in order, ending in the Network's tables."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from superspine.design.arrays import Ints, ordinals
from superspine.design.backbone import SPAN_GBPS
from superspine.design.cages import dealing_order, links_per_cage
from superspine.design.inputs import Inputs
from superspine.design.network import Bundles, Cables, Devices, Fabric, Network, Site, Span, Trunk
from superspine.design.ports import Ports, deal_ports, tier_ports
from superspine.design.shape import Row
from superspine.design.sizing import SizedFabric, SizedSite, SizedSpan, Sizer, for_each
from superspine.design.wiring import Grid, Wires
from superspine.spec.document import KeyPath

Columns = dict[str, Ints]

_NARROW = {"a": np.int32, "b": np.int32, "bundle": np.int32, "first_cable": np.int32}


def build_network(inputs: Inputs) -> Network:
    region = inputs.region
    places = [(site, name) for site, spec in region.sites.items() for name in spec.fabrics]
    site_numbers = _numbers(region.sites)
    fabric_numbers = _numbers(name for _, name in places)

    sizer = Sizer(inputs)
    sized_fabrics = for_each(lambda place: sizer.fabric(*place), places)
    sized_spans = for_each(lambda i: sizer.span(i, site_numbers), range(len(region.backbone.spans)))
    sized_sites = for_each(lambda site: sizer.site(site, sized_fabrics, sized_spans), region.sites)

    tables = _Tables(inputs)
    for site in sized_sites:
        tables.add_site(site, site_numbers[site.name], sizer.grids[site.name])
    for fabric in sized_fabrics:
        tables.add_fabric(fabric, fabric_numbers[fabric.name])
    for span in sized_spans:
        tables.add_span(span)
    return tables.network()


def _numbers(names: Iterable[str]) -> dict[str, int]:
    """By name, so that reordering the file renumbers nothing."""
    return {name: number for number, name in enumerate(sorted(names), 1)}


def _bundled(wires: Wires, ports: tuple[Ports, Ports]) -> Columns:
    """Bundle and cable columns for one trunk, numbered from its own start."""
    pair = wires.a * (wires.b.max() + 1) + wires.b
    order = np.argsort(pair, kind="stable")
    _, first_cable, links = np.unique(pair[order], return_index=True, return_counts=True)
    return {
        "a": wires.a[order][first_cable],
        "b": wires.b[order][first_cable],
        "links": links,
        "first_cable": first_cable,
        "bundle": np.repeat(np.arange(len(links)), links),
        "number": ordinals(pair)[order] + 1,
        "route": wires.route[order],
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
        self.roles: list[str] = []
        self.models: list[str] = []
        self.device_columns: dict[str, list[Ints]] = defaultdict(list)
        self.link_columns: dict[str, list[Ints]] = defaultdict(list)
        self.bag_ports: dict[tuple[str, KeyPath], Ports] = {}
        self.tier_columns: dict[object, Columns] = {}

    def _add_row(self, owner: str, row: Row, **columns: Ints | int) -> slice:
        start = len(self.names)
        group, index = np.divmod(np.arange(row.count), row.size)
        positions = zip((group + 1).tolist(), (index + 1).tolist(), strict=True)
        self.names += [f"{owner}-{row.label.format(group=g, index=i)}" for g, i in positions]
        self.roles += [row.role] * row.count
        self.models += [row.model] * row.count
        values: dict[str, Ints | int] = dict.fromkeys(("pod", "plane", "hall", "feed", "gpus"), 0)
        values |= {"group": group, "index": index, **columns}
        if row.group_is:
            values[row.group_is] = group + 1
        if row.role == "ftsw":
            values["plane"] = index + 1
        for name, value in values.items():
            self.device_columns[name].append(np.broadcast_to(value, row.count))
        return slice(start, len(self.names))

    def _add_trunk(self, columns: Columns, devices: tuple[slice, slice], **fields: Any) -> Trunk:
        first_bundle = self.trunks[-1].bundles.stop if self.trunks else 0
        first_cable = self.trunks[-1].cables.stop if self.trunks else 0
        offsets = {
            "a": devices[0].start,
            "b": devices[1].start,
            "bundle": first_bundle,
            "first_cable": first_cable,
        }
        trunk_ids = np.full(len(columns["a"]), len(self.trunks))
        for name, column in (columns | {"trunk": trunk_ids}).items():
            column = column + offsets.get(name, 0)
            self.link_columns[name].append(column.astype(_NARROW.get(name, np.int16)))
        trunk = Trunk(
            devices=devices,
            bundles=slice(first_bundle, first_bundle + len(columns["a"])),
            cables=slice(first_cable, first_cable + len(columns["bundle"])),
            **fields,
        )
        self.trunks.append(trunk)
        return trunk

    def _deal(
        self, model: str, switches: Ints, gbps: int, optic: str, order: Ints, taken: Ints
    ) -> Ports:
        lanes = links_per_cage(self.catalog.switches[model], self.catalog.optics[optic], gbps)
        return deal_ports(switches, lanes, order, taken)

    def add_site(self, site: SizedSite, number: int, grid: Grid) -> None:
        spec = self.inputs.region.bag_at(site.name)
        devices = self._add_row(
            site.name,
            Row("bag", grid.planes, grid.per_plane, site.model, "bag-{group}-{index}", "plane"),
            site=len(self.sites),
            fabric=-1,
            cards=site.cards,
            hall=grid.striped(spec.halls),
            feed=grid.striped(spec.power_feeds),
        )
        order = dealing_order(self.catalog.switches[site.model], site.cards)
        taken = np.zeros(grid.count, np.int64)
        for feeder in site.feeders:
            self.bag_ports[site.name, feeder.key] = self._deal(
                site.model, feeder.switches, feeder.gbps, feeder.optic, order, taken
            )
        self.sites.append(
            Site(site.name, number, spec, grid, devices, site.model, site.cards, site.cages_used)
        )

    def add_fabric(self, fabric: SizedFabric, number: int) -> None:
        shape, site = fabric.shape, self.site_ids[fabric.site]
        spec = self.inputs.region.sites[fabric.site].fabrics[fabric.name]
        rows = {
            row: self._add_row(
                fabric.name,
                row,
                site=site,
                fabric=len(self.fabrics),
                cards=fabric.cards[row],
                gpus=shape.leaf_gpus if row == shape.leaves else 0,
            )
            for row in shape.rows
        }
        tiers = tuple(
            self._add_trunk(
                self._tier(fabric, index),
                (rows[tier.lower], rows[tier.upper]),
                kind="inside",
                name=f"{fabric.name} {tier.lower.role.upper()} to {tier.upper.role.upper()}",
                gbps=tier.gbps,
                length_m=self.inputs.region.fabric_types[spec.type].cable_length_m,
                optic=fabric.inner_optic,
                path=("fabric_types", spec.type, "cable_length"),
                pfc=shape.kind != "dsf",
            )
            for index, tier in enumerate(shape.tiers)
        )
        uplinks = self._add_trunk(
            _bundled(
                fabric.wires, (self._top_ports(fabric), self.bag_ports[fabric.site, fabric.path])
            ),
            (rows[shape.tops], self.sites[site].devices),
            kind="uplink",
            name=f"{fabric.name} uplinks",
            gbps=shape.uplink_gbps,
            length_m=spec.distance_m,
            optic=fabric.uplink_optic,
            path=(*fabric.path, "distance"),
        )
        devices = slice(rows[shape.leaves].start, rows[shape.tops].stop)
        self.fabrics.append(
            Fabric(
                fabric.name, number, spec.type, site, shape, devices, tiers, uplinks, fabric.path
            )
        )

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
        tops = fabric.shape.tops
        order = dealing_order(self.catalog.switches[tops.model], fabric.cards[tops])[::-1]
        taken = np.zeros(tops.count, np.int64)
        gbps = fabric.shape.uplink_gbps
        return self._deal(tops.model, fabric.wires.a, gbps, fabric.uplink_optic, order, taken)

    def add_span(self, span: SizedSpan) -> None:
        a, b = span.sites
        sites = (self.site_ids[a], self.site_ids[b])
        macsec = span.spec.macsec
        trunk = self._add_trunk(
            _bundled(span.wires, (self.bag_ports[a, span.path], self.bag_ports[b, span.path])),
            (self.sites[sites[0]].devices, self.sites[sites[1]].devices),
            kind="span",
            name=f"span {','.join(span.spec.between)}",
            gbps=SPAN_GBPS,
            length_m=span.spec.longest_m,
            optic=span.optic,
            path=(*span.path, "distance"),
            macsec=self.inputs.region.backbone.macsec if macsec is None else macsec,
        )
        self.spans.append(
            Span(span.spec, sites, span.wiring, span.ring_edges, span.needed_gbps, trunk, span.path)
        )

    def network(self) -> Network:
        device = {name: _frozen(parts) for name, parts in self.device_columns.items()}
        link = {name: _frozen(parts) for name, parts in self.link_columns.items()}
        return Network(
            self.inputs,
            tuple(self.sites),
            tuple(self.fabrics),
            tuple(self.spans),
            tuple(self.trunks),
            Devices(self.names, self.roles, self.models, **device),
            Bundles(link["a"], link["b"], link["links"], link["first_cable"], link["trunk"]),
            Cables(
                link["bundle"],
                link["number"],
                link["route"],
                (link["a_cage"], link["b_cage"]),
                (link["a_lane"], link["b_lane"]),
            ),
        )


def _frozen(parts: list[Ints]) -> Ints:
    column = np.concatenate(parts)
    column.flags.writeable = False
    return column
