"""The design as the tables that users see."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import polars as pl

from superspine.base.arrays import Ints, indices
from superspine.design.design import Design
from superspine.network.cages import port_name
from superspine.network.network import ID_SEPARATOR, Network, Trunk

Scope = Literal["bag", "all"]


def _from_one(values: Ints) -> pl.Series:
    """A column in which 0 stands for none."""
    return pl.Series(values.astype(np.int64)).scatter(np.flatnonzero(values == 0), None)


def devices_table(design: Design) -> pl.DataFrame:
    network, devices = design.network, design.network.devices
    fabric_names = [None, *(fabric.name for fabric in network.fabrics)]
    ours = [role != "border" for role in devices.role]
    routed = (design.addresses.asn > 0) & ours
    racks: list[str | None] = [None] * network.size
    units = np.zeros(network.size, np.int64)
    for rack in design.racks:
        for unit, device in rack.switches.items():
            racks[device], units[device] = rack.name, unit
    return pl.DataFrame(
        {
            "name": devices.name,
            "role": devices.role,
            "site": pl.Series([site.name for site in network.sites]).gather(devices.site),
            "fabric": pl.Series(fabric_names).gather(devices.fabric + 1),
            "pod": _from_one(devices.pod),
            "plane": _from_one(devices.plane),
            "hall": _from_one(devices.hall),
            "power": _from_one(devices.feed),
            "model": devices.model,
            "asn": _from_one(design.addresses.asn),
            "loopback": pl.Series(
                [
                    str(design.addresses.loopback(d)) if ours[d] else None
                    for d in range(network.size)
                ]
            ),
            "router_id": [
                str(design.addresses.router_id(d)) if routed[d] else None
                for d in range(network.size)
            ],
            "os": devices.os,
            "rack": pl.Series(racks, dtype=pl.String),
            "unit": _from_one(units),
        }
    )


def _trunks(network: Network, scope: Scope) -> list[Trunk]:
    return [trunk for trunk in network.trunks if scope == "all" or trunk.kind != "inside"]


def _names(network: Network, trunk: Trunk, end: int) -> pl.Series:
    row = trunk.devices[end]
    devices = network.device_at(trunk.cables, end)
    return pl.Series(network.devices.name[row]).gather(devices - row.start)


def _ports(network: Network, trunk: Trunk, end: int) -> pl.Series:
    if network.borders_at(trunk, end):
        return pl.Series([network.port_name(cable, end) for cable in indices(trunk.cables)])
    first = trunk.devices[end].start
    switch, platform = network.switch(first), network.port_naming(first)
    lanes = network.links_per_cage(trunk, end)
    cage, lane = network.cables.cage[end][trunk.cables], network.cables.lane[end][trunk.cables]
    names = [
        port_name(switch, platform, own_cage, own_lane, trunk.gbps)
        for own_cage in range(cage.max(initial=0) + 1)
        for own_lane in range(lanes)
    ]
    return pl.Series(names).gather(cage * lanes + lane)


def _cards(network: Network, trunk: Trunk, end: int) -> pl.Series:
    switch = network.switch(trunk.devices[end].start)
    card = network.cables.cage[end][trunk.cables] // switch.cages + 1
    return _from_one(card * bool(switch.slots))


def link_families(design: Design, trunk: Trunk) -> set[int]:
    """Those that the trunk's links have addresses, and sessions, in."""
    network = design.network
    if not network.borders_at(trunk, 0):
        return {6}
    return design.addresses.families_of(network.fabric_of(trunk.devices[0].start))


def _ipv4_addresses(design: Design, trunk: Trunk, end: int) -> pl.Series | pl.Expr:
    if 4 not in link_families(design, trunk):
        return pl.lit(None, pl.String)
    return pl.Series([f"{design.addresses.border_ipv4(c, end)}/31" for c in indices(trunk.cables)])


def _addresses(design: Design, trunk: Trunk, end: int) -> pl.Series | pl.Expr:
    if not trunk.is_routed:
        return pl.lit(None, pl.String)
    if link_families(design, trunk) == {4}:
        return _ipv4_addresses(design, trunk, end)
    row = trunk.devices[0]
    # Printing each block once, with a last group of 1 to cut off, keeps IPv6's short form.
    blocks = [str(design.addresses.link_block(d) + 1)[:-1] for d in range(row.start, row.stop)]
    hosts = design.addresses.link_hosts(trunk.cables) + end
    endings = pl.Series([f"{host:x}/127" for host in range(hosts.max() + 1)])
    devices = design.network.device_at(trunk.cables, 0)
    return pl.Series(blocks).gather(devices - row.start) + endings.gather(hosts)


def _fibre_columns(design: Design, trunk: Trunk) -> dict[str, pl.Series | pl.Expr]:
    """What differs from one route of a span to another, or from one wavelength to another."""
    network = design.network
    columns: dict[str, pl.Series | pl.Expr] = {
        "length_m": pl.lit(trunk.length_m, pl.Float64),
        "backup_length_m": pl.lit(None, pl.Float64),
        "route_name": pl.lit(None, pl.String),
        "channel_ghz": pl.lit(None, pl.Int64),
        "fibre_pair": pl.lit(None, pl.Int64),
    }
    if trunk.kind != "span":
        return columns
    span, route = network.span_of(trunk), network.cables.fibre_route[trunk.cables] - 1
    columns["length_m"] = pl.Series([own.spec.length_m for own in span.routes]).gather(route)
    columns["route_name"] = pl.Series([own.name for own in span.routes]).gather(route)
    if span.spec.protected:
        columns["backup_length_m"] = pl.lit(span.routes[1].spec.length_m, pl.Float64)
    wavelengths = design.channels.of_span(span)
    if trunk.cables.start in wavelengths:
        own = [wavelengths[cable] for cable in range(trunk.cables.start, trunk.cables.stop)]
        columns["channel_ghz"] = pl.Series([wavelength.ghz for wavelength in own])
        columns["fibre_pair"] = pl.Series([wavelength.pair for wavelength in own])
    return columns


def cable_frames(design: Design, scope: Scope) -> Iterator[pl.DataFrame]:
    """One frame a trunk, so that millions of rows need never be held at once."""
    return (trunk_frame(design, trunk) for trunk in _trunks(design.network, scope))


def trunk_frame(design: Design, trunk: Trunk) -> pl.DataFrame:
    network = design.network
    a, b = _names(network, trunk, 0), _names(network, trunk, 1)
    number = pl.Series(network.cables.number[trunk.cables]).cast(pl.String)
    fibre = _fibre_columns(design, trunk)
    return pl.select(
        id=a + ID_SEPARATOR + b + ID_SEPARATOR + number,
        a_device=a,
        a_port=_ports(network, trunk, 0),
        b_device=b,
        b_port=_ports(network, trunk, 1),
        gbps=trunk.gbps,
        length_m=fibre["length_m"],
        optic=pl.lit(trunk.optic),
        route=_from_one(network.cables.fibre_route[trunk.cables]),
        macsec=trunk.macsec,
        a_address=_addresses(design, trunk, 0),
        b_address=_addresses(design, trunk, 1),
        a_mode=pl.lit(f"{network.links_per_cage(trunk, 0)}x{trunk.gbps}G"),
        b_mode=pl.lit(f"{network.links_per_cage(trunk, 1)}x{trunk.gbps}G"),
        a_card=_cards(network, trunk, 0),
        b_card=_cards(network, trunk, 1),
        backup_length_m=fibre["backup_length_m"],
        a_ipv4=_ipv4_addresses(design, trunk, 0),
        b_ipv4=_ipv4_addresses(design, trunk, 1),
        channel_ghz=fibre["channel_ghz"],
        fibre_pair=fibre["fibre_pair"],
        route_name=fibre["route_name"],
    )


def buffer_frames(design: Design, scope: Scope) -> Iterator[pl.DataFrame]:
    network = design.network
    trunks = _trunks(network, scope)
    for ports in design.buffers.port_sets:
        if ports.end is None or ports.trunk not in trunks:
            continue
        yield pl.select(
            device=_names(network, ports.trunk, ports.end),
            port=_ports(network, ports.trunk, ports.end),
            chip=pl.lit(ports.profile.chip),
            profile=pl.lit(ports.profile.name),
            gbps=ports.trunk.gbps,
            length_m=pl.lit(ports.trunk.length_m, pl.Float64),
            headroom_bytes=pl.lit(ports.profile.headroom_bytes, pl.Int64),
            xon_bytes=pl.lit(ports.profile.xon_bytes, pl.Int64),
            xoff_bytes=pl.lit(ports.profile.xoff_bytes, pl.Int64),
        )


def bom_table(design: Design) -> pl.DataFrame:
    tariff = design.tariff
    rows = [
        (part.site, part.kind, part.name, count, part.power_w * count, tariff.price(part))
        for part, count in design.parts.items()
    ]
    schema = {
        "site": pl.String,
        "kind": pl.String,
        "part": pl.String,
        "quantity": pl.Int64,
        "power_w": pl.Float64,
        "unit_price": pl.Float64,
    }
    table = pl.DataFrame(rows, schema, orient="row")
    return table.with_columns(cost=pl.col("quantity") * pl.col("unit_price"))


def prefixes_table(design: Design) -> pl.DataFrame:
    network, plan = design.network, design.addresses
    rows: list[tuple[object, str, str | None, str | None, int | None, str | None]] = []
    if plan.ipv4_loopbacks:
        rows.append((plan.ipv4_loopbacks.block, "loopbacks", None, None, None, None))
    for site in network.sites:
        rows.append((plan.site_prefix(site), "site", site.name, None, None, None))
        rows.append((plan.infrastructure_prefix(site, None), "links", site.name, None, None, None))
    for fabric in network.fabrics:
        site, leaves = network.sites[fabric.site], fabric.shape.leaves
        where = (site.name, fabric.name)
        kind = "existing" if fabric.shape.opaque else "fabric"
        rows += [(prefix, kind, *where, None, None) for prefix in plan.fabric_prefixes(fabric)]
        rows.append((plan.infrastructure_prefix(site, fabric), "links", *where, None, None))
        if fabric.shape.opaque:
            if 4 in plan.families_of(fabric):
                rows.append((plan.ipv4_links_prefix(fabric), "links", *where, None, None))
            continue
        for pod in range(1, leaves.groups + 1):
            rows += [
                (prefix, "pod", *where, pod, None) for prefix in plan.pod_prefixes(fabric, pod)
            ]
            first = fabric.devices.start + (pod - 1) * leaves.size
            for leaf in range(first, first + leaves.size):
                name = network.devices.name[leaf]
                rows += [
                    (prefix, "hosts", *where, pod, name) for prefix in plan.leaf_prefixes(leaf)
                ]
    schema: dict[str, pl.DataType] = dict.fromkeys(
        ("prefix", "kind", "site", "fabric"), pl.String()
    )
    schema |= {"pod": pl.Int64(), "device": pl.String()}
    return pl.DataFrame([(str(prefix), *rest) for prefix, *rest in rows], schema, orient="row")
