"""The designed network: immutable column tables, and the slices of them that have names.

A bundle is all of one trunk's cables between two devices, with end `a` the lower one. Cables lie
bundle by bundle, and bundles trunk by trunk.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from superspine.base.arrays import Bools, Ints, indices, joined, ranges
from superspine.network.backbone import fewest_spans
from superspine.network.cages import links_per_cage, port_name
from superspine.network.shape import BorderSwitch, Grid, Row, Shape
from superspine.network.traffic import Traffic, uplink_needs_gbps
from superspine.spec.backbone import Route as RouteSpec
from superspine.spec.backbone import Span as SpanSpec
from superspine.spec.catalog.hardware import Catalog, Switch
from superspine.spec.catalog.platforms import Platform
from superspine.spec.fabric_types import uplink_settings
from superspine.spec.origin import KeyPath, Origin
from superspine.spec.region import Bag, Region

ID_SEPARATOR = "~"


@dataclass(frozen=True, eq=False)
class Devices:
    name: list[str]
    default_name: list[str]
    """From its position. The lock goes by this, so that `naming` can change."""
    role: list[str]
    model: list[str]
    os: list[str]
    site: Ints
    fabric: Ints
    """-1 for a BAG switch."""
    group: Ints
    index: Ints
    """With `group`, the position in its row or its site's BAG layer, from 0."""
    pod: Ints
    plane: Ints
    hall: Ints
    feed: Ints
    """These four count from 1; 0 is none."""
    cards: Ints
    gpus: Ints


@dataclass(frozen=True, eq=False)
class Bundles:
    a: Ints
    b: Ints
    links: Ints
    first_cable: Ints
    trunk: Ints

    def at(self, end: int) -> Ints:
        return self.b if end else self.a


@dataclass(frozen=True, eq=False)
class Cables:
    bundle: Ints
    number: Ints
    """From 1, among the cables between its two devices."""
    fibre_route: Ints
    """From 1 on a span, and 0 elsewhere."""
    cage: tuple[Ints, Ints]
    lane: tuple[Ints, Ints]
    """At ends a and b, from 0. `lane` counts links in the cage, not electrical lanes."""


@dataclass(frozen=True, eq=False)
class Trunk:
    """Cables that are all alike: one tier of a fabric, a fabric's uplinks, or a span's routes
    of one speed and length."""

    kind: Literal["inside", "uplink", "span"]
    name: str
    devices: tuple[slice, slice]
    bundles: slice
    cables: slice
    gbps: int
    length_m: float
    """The longest that a packet may travel on one of them."""
    optic: str
    path: KeyPath
    """Where the region file sets the length."""
    macsec: bool = False
    protocol: Literal["ethernet", "cells"] = "ethernet"
    lossless: bool = True
    form: str = ""
    asked: int = 0
    """With `form`, what the lock records of a fabric's uplinks."""

    @property
    def links(self) -> int:
        return int(self.cables.stop - self.cables.start)

    @property
    def has_pfc(self) -> bool:
        return self.protocol == "ethernet" and self.lossless

    @property
    def has_lldp(self) -> bool:
        return self.protocol == "ethernet"

    @property
    def is_routed(self) -> bool:
        """Whether its links have addresses and BGP sessions."""
        return self.protocol == "ethernet"


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    number: int
    spec: Bag
    grid: Grid
    devices: slice
    model: str
    cards: int
    cages_used: int
    """On the fullest switch."""
    holes: Bools
    """For each switch and cage, whether a removed cable was once there."""


@dataclass(frozen=True, eq=False)
class Fabric:
    name: str
    number: int
    type: str
    site: int
    shape: Shape
    devices: slice
    tiers: tuple[Trunk, ...]
    uplinks: Trunk
    path: KeyPath

    def row(self, row: Row) -> slice:
        start = self.devices.start + self.shape.first(row)
        return slice(start, start + row.count)

    @property
    def cables(self) -> slice:
        return slice((*self.tiers, self.uplinks)[0].cables.start, self.uplinks.cables.stop)

    @property
    def gpu(self) -> str:
        """Empty for storage or the wide-area backbone."""
        return self.shape.spec.gpu or ""

    @property
    def uplink_gbps(self) -> int:
        return self.uplinks.links * self.uplinks.gbps

    def uplink_settings(self, uplinks: int) -> list[str]:
        return uplink_settings(self.type, self.shape.spec, uplinks)

    @property
    def oversubscription(self) -> float:
        return self.shape.gpus * self.shape.gpu_gbps / self.uplink_gbps


@dataclass(frozen=True, eq=False)
class FibreRoute:
    name: str
    number: int
    spec: RouteSpec
    trunk: Trunk
    links: int
    """Both routes of a protected span have all its links, whose cables count as route 1's."""
    asked: int
    """The links that the region file asks for. A lock may hold more."""
    path: KeyPath


@dataclass(frozen=True, eq=False)
class Span:
    spec: SpanSpec
    sites: tuple[int, int]
    """At ends a and b."""
    wiring: str
    ring_edges: int
    """Of one ring of all the fabrics, in the busier direction."""
    entries: tuple[str, ...]
    """Those of the traffic that cross it. With none, it stands by for the fastest."""
    traffic_gbps: float
    """What crosses it in the busier direction, with the maintenance buffer."""
    routes: tuple[FibreRoute, ...]
    form: str
    path: KeyPath

    @property
    def name(self) -> str:
        return ",".join(self.spec.between)

    @property
    def gbps(self) -> int:
        return sum(trunk.links * trunk.gbps for trunk in self.trunks)

    @property
    def needed_gbps(self) -> float:
        """In all, if routes of equal size are to carry the traffic with any one of them cut."""
        routes = len(self.routes)
        if routes == 1 or self.spec.protected:
            return self.traffic_gbps
        return self.traffic_gbps * routes / (routes - 1)

    @cached_property
    def trunks(self) -> tuple[Trunk, ...]:
        """They lie one after another in the tables."""
        return tuple(dict.fromkeys(route.trunk for route in self.routes))

    @property
    def devices(self) -> tuple[slice, slice]:
        return self.trunks[0].devices

    @property
    def bundles(self) -> slice:
        return slice(self.trunks[0].bundles.start, self.trunks[-1].bundles.stop)

    @property
    def cables(self) -> slice:
        return slice(self.trunks[0].cables.start, self.trunks[-1].cables.stop)

    @property
    def links(self) -> int:
        return sum(trunk.links for trunk in self.trunks)

    @property
    def macsec(self) -> bool:
        return self.trunks[0].macsec

    def link_edits(self, links: dict[FibreRoute, int]) -> dict[KeyPath, str]:
        """What to put in the region file, to give each route that many links."""
        return self.spec.link_edits(self.path, {route.name: n for route, n in links.items()})

    def title(self, route: FibreRoute) -> str:
        return f"route {self.name}/{route.name}"

    @property
    def route_selectors(self) -> list[str]:
        return [f"route:{self.name}/{route.name}" for route in self.routes]


@dataclass(frozen=True, eq=False)
class Network:
    region: Region
    catalog: Catalog
    origin: Origin
    traffic: Traffic
    sites: tuple[Site, ...]
    fabrics: tuple[Fabric, ...]
    """In the file's order."""
    spans: tuple[Span, ...]
    trunks: tuple[Trunk, ...]
    devices: Devices
    bundles: Bundles
    cables: Cables

    @cached_property
    def gpus(self) -> int:
        return sum(fabric.shape.gpus for fabric in self.fabrics)

    @property
    def gpu_fabrics(self) -> list[Fabric]:
        return [fabric for fabric in self.fabrics if fabric.shape.gpus]

    @cached_property
    def ring(self) -> Traffic:
        """One ring of all the fabrics that have GPUs, with nothing else running."""
        if self.traffic.is_ring:
            return self.traffic
        return Traffic.ring_of(self.region.ring_fabrics)

    @cached_property
    def uplink_needs_gbps(self) -> dict[Fabric, float]:
        needs_gbps = uplink_needs_gbps(self.region, self.traffic)
        return dict(zip(self.fabrics, needs_gbps, strict=True))

    def fabric_names(self, fabrics: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.fabrics[at].name for at in fabrics)

    @cached_property
    def span_trunks(self) -> list[Trunk]:
        return [trunk for span in self.spans for trunk in span.trunks]

    @property
    def has_loop(self) -> bool:
        """Whether some two sites are joined by more than one chain of spans."""
        return len(self.spans) >= len(self.sites)

    def spans_to(self, target: int) -> list[int]:
        """The fewest spans from each site to that one."""
        fewest = fewest_spans(self.region.backbone.spans, self.sites[target].name)
        return [fewest[site.name] for site in self.sites]

    def span_of(self, trunk: Trunk) -> Span:
        return next(span for span in self.spans if trunk in span.trunks)

    def cables_on(self, route: FibreRoute) -> Ints:
        cables = route.trunk.cables
        return np.compress(self.cables.fibre_route[cables] == route.number, indices(cables))

    @cached_property
    def ducts(self) -> dict[str, list[tuple[Span, FibreRoute, float]]]:
        """The routes in each, with their metres there. Letter case does not tell ducts apart."""
        ducts: dict[str, list[tuple[Span, FibreRoute, float]]] = {}
        spelling: dict[str, str] = {}
        for span in self.spans:
            for route in span.routes:
                for name, length_m in route.spec.ducts_m.items():
                    first = spelling.setdefault(name.lower(), name)
                    ducts.setdefault(first, []).append((span, route, length_m))
        return ducts

    @property
    def size(self) -> int:
        return len(self.devices.name)

    @cached_property
    def device_ids(self) -> dict[str, int]:
        """By name in lower case."""
        return {name.lower(): device for device, name in enumerate(self.devices.name)}

    @cached_property
    def first_cage(self) -> Ints:
        """Numbers the region's cages: a device's start here. The last item is the total."""
        per_card = [self.catalog.switches[model].cages for model in self.devices.model]
        return np.cumsum([0, *(per_card * np.maximum(self.devices.cards, 1))])

    @property
    def rows(self) -> list[slice]:
        """Switches that share a model and a platform: each site's BAG layer, and each tier."""
        inner = [fabric.row(row) for fabric in self.fabrics for row in fabric.shape.rows]
        return [site.devices for site in self.sites] + inner

    def switch(self, device: int) -> Switch:
        return self.catalog.switches[self.devices.model[device]]

    def platform(self, device: int) -> Platform:
        return self.catalog.platforms[self.devices.os[device]]

    def port_naming(self, device: int) -> Platform:
        """The platform whose patterns name the switch's ports."""
        own = self.platform(device)
        return self.catalog.platforms[self.switch(device).os] if own.keeps_port_names else own

    def fabric_of(self, device: int) -> Fabric:
        return self.fabrics[int(self.devices.fabric[device])]

    def site_at(self, trunk: Trunk, end: int) -> int:
        return int(self.devices.site[trunk.devices[end].start])

    def cage_ids(self, cables: Ints | slice, end: int) -> Ints:
        """Each cable's cage at that end, numbered over the whole region."""
        return self.first_cage[self.device_at(cables, end)] + self.cables.cage[end][cables]

    def span_key(self, span: Span) -> str:
        """Its name in the lock, which does not depend on how the file orders its sites."""
        return ",".join(self.sites[site].name for site in span.sites)

    def trunk_of(self, cable: int) -> Trunk:
        return self.trunks[int(self.bundles.trunk[self.cables.bundle[cable]])]

    def device_at(self, cables: Ints | slice | int, end: int) -> Ints:
        return self.bundles.at(end)[self.cables.bundle[cables]]

    def switch_of(self, cable_ends: Ints) -> Ints:
        """For twice a cable's number, plus an end of it."""
        cables, ends = np.divmod(cable_ends, 2)
        return np.where(ends, self.device_at(cables, 1), self.device_at(cables, 0))

    @cached_property
    def is_inside(self) -> Bools:
        """For each cable, whether both its ends are in one fabric."""
        inside = np.zeros(len(self.cables.bundle), bool)
        for trunk in self.trunks:
            inside[trunk.cables] = trunk.kind == "inside"
        return inside

    @cached_property
    def whole_links(self) -> dict[Trunk, Ints]:
        """Each trunk's part of `bundles.links`, in the type that routing counts in."""
        links = self.bundles.links.astype(np.int64)
        return {trunk: links[trunk.bundles] for trunk in self.trunks}

    def links_per_cage(self, trunk: Trunk, end: int) -> int:
        optic = self.catalog.optics[trunk.optic]
        return links_per_cage(self.switch(trunk.devices[end].start), optic, trunk.gbps)

    def most_links(self, trunk: Trunk | Span, end: int) -> int:
        """The most links of the trunk or span on any one switch at that end."""
        devices = self.bundles.at(end)[trunk.bundles]
        return int(np.bincount(devices - devices.min(), self.bundles.links[trunk.bundles]).max())

    def switches_without(self, trunk: Trunk | Span, end: int) -> int:
        """How many switches at that end have none of its links."""
        row = trunk.devices[end]
        return int(row.stop - row.start - len(np.unique(self.bundles.at(end)[trunk.bundles])))

    def borders_at(self, trunk: Trunk, end: int) -> tuple[BorderSwitch, ...]:
        """The existing switches at that end of the trunk, if it is such an end."""
        fabric = self.devices.fabric[trunk.devices[end].start]
        return self.fabrics[int(fabric)].shape.borders if fabric >= 0 else ()

    def cables_in(self, bundles: Ints) -> Ints:
        return ranges(self.bundles.first_cable[bundles], self.bundles.links[bundles])

    @cached_property
    def _trunk_rows(self) -> Ints:
        """For each trunk and end, where its switches start and stop."""
        return np.array([[(row.start, row.stop) for row in trunk.devices] for trunk in self.trunks])

    def cables_at(self, devices: Ints) -> Ints:
        """Every cable with an end on one of the devices, in order."""
        chosen = np.zeros(self.size, bool)
        chosen[devices] = True
        has_some = np.diff(np.sort(devices).searchsorted(self._trunk_rows))[:, :, 0] > 0
        found = []
        for at in np.flatnonzero(has_some.any(axis=1)):
            bundles = self.trunks[at].bundles
            ends = [
                chosen.take(self.bundles.at(end)[bundles]) for end in (0, 1) if has_some[at, end]
            ]
            found.append(bundles.start + np.flatnonzero(np.logical_or.reduce(ends)))
        return self.cables_in(joined(found))

    def cable_id(self, cable: int, names: list[str] | None = None) -> str:
        bundle, names = self.cables.bundle[cable], names or self.devices.name
        a, b = (names[end[bundle]] for end in (self.bundles.a, self.bundles.b))
        return ID_SEPARATOR.join((a, b, str(self.cables.number[cable])))

    def port_name(self, cable: int, end: int) -> str:
        trunk = self.trunk_of(cable)
        if borders := self.borders_at(trunk, end):
            border = self.bundles.a[self.cables.bundle[cable]] - trunk.devices[0].start
            return borders[int(border)].ports[int(self.cables.cage[0][cable])]
        first = trunk.devices[end].start
        cage, lane = int(self.cables.cage[end][cable]), int(self.cables.lane[end][cable])
        return port_name(self.switch(first), self.port_naming(first), cage, lane, trunk.gbps)
