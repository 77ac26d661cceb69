"""The lock that keeps a design as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from superspine.base.findings import refusal
from superspine.base.outputs import replacing, taking_turns
from superspine.design.channels import in_turn
from superspine.design.design import Design
from superspine.network.network import Fabric, Network, Site, Span, Trunk
from superspine.spec.backbone import SPAN_GBPS
from superspine.spec.lock import (
    Lock,
    LockedCable,
    LockedFabric,
    LockedRoute,
    LockedSite,
    LockedTrunk,
    lock_text,
    read_lock,
)


def lock_of(design: Design) -> Lock:
    network, before = design.network, design.inputs.lock
    sites = sorted(network.sites, key=lambda site: site.number)
    fabrics = sorted(network.fabrics, key=lambda fabric: fabric.number)
    trunks = {fabric.name: _uplinks(network, fabric.uplinks) for fabric in fabrics}
    for span in sorted(network.spans, key=network.span_key):
        trunks[network.span_key(span)] = _span(design, span)
    loopbacks = design.addresses.ipv4_loopbacks
    return Lock(
        pools=before.pools | design.addresses.pools,
        site_numbers=before.site_numbers | {site.name: site.number for site in sites},
        fabric_numbers=before.fabric_numbers | {fabric.name: fabric.number for fabric in fabrics},
        sites={site.name: _site(design, site) for site in sites},
        fabrics={fabric.name: _fabric(design, fabric) for fabric in fabrics},
        trunks=trunks,
        loopbacks=loopbacks.numbers if loopbacks else {},
    )


@contextmanager
def writing_lock(design: Design, path: Path) -> Iterator[None]:
    """The block writes what follows from the lock, and is not run if the lock is refused."""
    seen, new = design.inputs.lock, lock_of(design)

    def check_unchanged() -> None:
        if path.exists() and read_lock(path) not in (seen, new):
            message = "the lock holds allotments that this design has not seen"
            hint = "Plan again with this lock, which has been left as it was."
            raise refusal("lock-changed", message, hint, str(path))

    with taking_turns(path):
        check_unchanged()
        with replacing(path, lock_text(new)):
            yield
            # An editor or a version control tool does not wait for its turn.
            check_unchanged()


def _site(design: Design, site: Site) -> LockedSite:
    network, before = design.network, design.inputs.lock.sites.get(site.name)
    devices, names = network.devices, network.devices.default_name[site.devices]
    racks = {
        devices.default_name[device]: (rack.number, unit)
        for rack in design.racks
        if rack.site is site
        for unit, device in sorted(rack.switches.items())
    }
    holes = site.holes.copy()
    for trunk in network.trunks:
        for end in (0, 1):
            if trunk.devices[end] == site.devices:
                switches = network.device_at(trunk.cables, end) - site.devices.start
                holes[switches, network.cables.cage[end][trunk.cables]] = False
    halls, feeds = devices.hall[site.devices].tolist(), devices.feed[site.devices].tolist()
    places = zip(halls, feeds, strict=True)
    return LockedSite(
        model=site.model,
        cards=site.cards,
        switches=dict(zip(names, places, strict=True)),
        holes={
            name: (np.flatnonzero(own) + 1).tolist()
            for name, own in zip(names, holes, strict=True)
            if own.any()
        },
        asn=network.region.sites[site.name].asn,
        # The switches stay where they stand, though the file may have stopped saying so.
        racks=racks or (before.racks if before else {}),
    )


def _fabric(design: Design, fabric: Fabric) -> LockedFabric:
    network = design.network
    shape, before = fabric.shape, design.inputs.lock.fabrics.get(fabric.name)
    borders = dict(before.borders) if before and shape.opaque else {}
    return LockedFabric.model_validate(
        {
            "site": network.sites[fabric.site].name,
            "kind": shape.spec.kind,
            "rows": [
                (row.model, int(network.devices.cards[fabric.row(row).start]), row.size)
                for row in shape.rows
            ],
            "tiers": [(tier.links, tier.gbps) for tier in shape.tiers],
            "borders": borders | {border.name: list(border.ports) for border in shape.borders},
        }
    )


def _uplinks(network: Network, trunk: Trunk) -> LockedTrunk:
    return LockedTrunk(form=trunk.form, asked=trunk.asked, cables=_cables(network, trunk.cables))


def _span(design: Design, span: Span) -> LockedTrunk:
    network, cables = design.network, _cables(design.network, span.cables)
    routes, channels_ghz, pairs = {}, {}, {}
    for route in span.routes:
        if span.spec.routes or route.trunk.gbps != SPAN_GBPS:
            routes[route.name] = {
                "gbps": route.trunk.gbps,
                "asked": route.asked,
                "length_m": route.spec.length_m,
            }
        if route.asked and route in design.channels.by_route:
            usual = in_turn(cables, route.number, network.catalog.optics[route.trunk.optic])
            for cable, own in zip(usual, design.channels.by_route[route].values(), strict=True):
                if own != usual[cable]:
                    pairs[cable], channels_ghz[cable] = own
    return LockedTrunk(
        form=span.form,
        asked=sum(route.asked for route in span.routes),
        cables=cables,
        routes={name: LockedRoute.model_validate(route) for name, route in routes.items()},
        channels_ghz=channels_ghz,
        pairs=pairs,
    )


def _cables(network: Network, at: slice) -> list[LockedCable]:
    cables, names = network.cables, network.devices.default_name
    columns = []
    for end in (0, 1):
        columns.append([names[device] for device in network.device_at(at, end).tolist()])
        columns += [(cables.cage[end][at] + 1).tolist(), (cables.lane[end][at] + 1).tolist()]
    columns += [cables.number[at].tolist(), cables.fibre_route[at].tolist()]
    return list(zip(*columns, strict=True))
