"""The four kinds of fabric. The inside of each that we design follows from being non-blocking."""

import math
import re
from itertools import compress

import numpy as np

from superspine.base.arrays import Ints, ceil_div, even_shares, ordinals
from superspine.network.shape import BorderSwitch, Grid, Row, Shape, Tier
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.fabric_types import LINK_SPEEDS_GBPS, Dsf, Existing, FabricType, LeafSpine, Nsf
from superspine.spec.fields import Edit
from superspine.spec.lock import LockedFabric
from superspine.spec.ports import same_port

DEFAULT_SWITCH = "minipack3"
EXISTING_SWITCH = "existing"
DSF_LEAF = "dsf-leaf"
DSF_FABRIC = "dsf-fabric"
EDGE_FDSW_ROW = 3
FASTEST_GBPS = LINK_SPEEDS_GBPS[-1]


def link_speed_gbps(catalog: Catalog, wanted_gbps: float, *models: str) -> int:
    """The fastest standard speed within `wanted_gbps` that all the switches have."""
    limit_gbps = min([wanted_gbps, *(catalog.switches[model].cage_gbps for model in models)])
    return max((gbps for gbps in LINK_SPEEDS_GBPS if gbps <= limit_gbps), default=100)


def _bundle(needed_gbps: float, fastest_gbps: int) -> tuple[int, int]:
    """Links and their speed to carry `needed_gbps`. 800G splits in two where that wastes less."""
    speeds = (fastest_gbps, 400) if fastest_gbps == 800 else (fastest_gbps,)
    options = [(math.ceil(round(needed_gbps / gbps, 9)), gbps) for gbps in speeds]
    return min(options, key=lambda option: option[0] * option[1])


class _DesignedShape(Shape):
    spec: Nsf | Dsf | LeafSpine

    def count_uplinks(self, grid: Grid) -> int:
        asked = self.spec.uplinks_asked(self.gpus * self.gpu_gbps, self.uplink_gbps)
        return asked or self.facing_tops(grid) * (self.spec.uplinks_per_top or grid.per_plane)


class NsfShape(_DesignedShape):
    row_count, sprays, tops_serve_planes = 3, True, True

    def smallest(self, uplinks_per_top: int) -> dict[str, Edit]:
        pod = {"racks_per_pod": "1", "gpus_per_rack": "4", "leaves_per_pod": "2"}
        return {"pods": "2", **pod, "spine_planes": "2", "spines_per_plane": "2"}

    def facing_tops(self, grid: Grid) -> int:
        return self.tops.groups * min(grid.planes, self.tops.size)

    def uplink_ends(self, total: int, grid: Grid) -> tuple[Ints, Ints]:
        tops = self.tops
        plane_links = even_shares(total, min(grid.planes, tops.size))
        plane = np.repeat(np.arange(len(plane_links)), plane_links)
        spine_links = np.concatenate([even_shares(links, tops.groups) for links in plane_links])
        spine_plane = np.repeat(np.arange(len(spine_links)) % tops.groups, spine_links)
        bag = plane * grid.per_plane + ordinals(plane) % grid.per_plane
        return spine_plane * tops.size + plane, bag

    def bag_partners(self, top: int, grid: Grid) -> Ints:
        return top % self.tops.size * grid.per_plane + np.arange(grid.per_plane)


class LeafSpineShape(_DesignedShape):
    row_count, fixed_rows = 2, {0: "rails"}

    def smallest(self, uplinks_per_top: int) -> dict[str, Edit]:
        leaves = {"leaves": "4", "gpus_per_leaf": "4", "rails": str(min(self.rails, 2))}
        return {**leaves, "spines": "2", "uplinks_per_spine": str(uplinks_per_top)}


class DsfShape(_DesignedShape):
    row_count, scheduled, fixed_rows = 5, True, {1: "fdsw_per_zone"}

    def smallest(self, uplinks_per_top: int) -> dict[str, Edit]:
        zone = {"rdsw_per_zone": "1", "gpus_per_rdsw": "2", "fdsw_per_zone": "2"}
        edge_pod: Edit = {"edsw": "2", "uplinks_per_edsw": str(uplinks_per_top)}
        return {"zones": "2", **zone, "sdsw": "2", "edge_pod": edge_pod}


class ExistingShape(Shape):
    row_count, opaque = 1, True

    def count_uplinks(self, grid: Grid) -> int:
        return self.spec.uplinks or sum(len(border.ports) for border in self.borders)

    def smallest(self, uplinks_per_top: int) -> dict[str, Edit]:
        borders: list[Edit] = []
        for own in compress(self.borders, ordinals(self.sides) < 2):
            border: dict[str, Edit] = {"name": own.name, "asn": str(own.asn)}
            border |= {"ports": list(own.ports[:uplinks_per_top]), "plane": str(own.plane + 1)}
            borders.append(border | {"prefixes": list(map(str, own.prefixes))})
        return {"borders": borders, "prefixes": None}

    def uplink_ends(self, total: int, grid: Grid) -> tuple[Ints, Ints]:
        """Each plane gives a port in turn while it has one, as do the prefixes within a plane,
        and the borders of a prefix."""
        owners = np.repeat(np.arange(len(self.borders)), [len(own.ports) for own in self.borders])
        planes = np.array([border.plane for border in self.borders])
        for group in (np.arange(len(self.borders)), self.sides, planes):
            owners = owners[np.argsort(ordinals(group[owners]), kind="stable")]
        tops = owners[:total]
        # Like borders deal their links together, so that each prefix is on all the BAG switches.
        order = np.lexsort((tops, self.sides[tops], planes[tops]))
        return tops[order], grid.dealt(np.arange(total))


KINDS: dict[str, type[Shape]] = {
    "nsf": NsfShape,
    "dsf": DsfShape,
    "leaf-spine": LeafSpineShape,
    "existing": ExistingShape,
}


def shape_of(spec: FabricType, catalog: Catalog, locked: LockedFabric | None) -> Shape:
    usual_gbps = catalog.gpus[spec.gpu].link_gbps if spec.gpu else FASTEST_GBPS
    gpu_gbps = spec.gpu_link_gbps or usual_gbps
    if isinstance(spec, Nsf):
        return _nsf(spec, catalog, gpu_gbps)
    if isinstance(spec, Dsf):
        return _dsf(spec, catalog, gpu_gbps, locked.row_size(EDGE_FDSW_ROW) if locked else None)
    if isinstance(spec, Existing):
        return _existing(spec, catalog, gpu_gbps, locked.borders if locked else {})
    return _leaf_spine(spec, catalog, gpu_gbps)


def _nsf(spec: Nsf, catalog: Catalog, gpu_gbps: float) -> Shape:
    leaf, spine = spec.leaf_model or DEFAULT_SWITCH, spec.spine_model or DEFAULT_SWITCH
    rtsw = Row("rtsw", spec.pods, spec.leaves_per_pod, leaf, "rtsw-{group}-{index}", "pod")
    ftsw = Row("ftsw", spec.pods, spec.spine_planes, spine, "ftsw-{group}-{index}", "pod")
    stsw = Row(
        "stsw", spec.spine_planes, spec.spines_per_plane, spine, "stsw-{group}-{index}", "plane"
    )
    pod_gpus = even_shares(spec.racks_per_pod * spec.gpus_per_rack, spec.leaves_per_pod)
    fastest_gbps = link_speed_gbps(catalog, gpu_gbps, leaf, spine)
    lower = _bundle(pod_gpus.max() * gpu_gbps / ftsw.size, fastest_gbps)
    upper = _bundle(pod_gpus.sum() * gpu_gbps / stsw.count, fastest_gbps)
    return NsfShape(
        spec=spec,
        rows=(rtsw, ftsw, stsw),
        tiers=(Tier(rtsw, ftsw, "own-group", *lower), Tier(ftsw, stsw, "own-plane", *upper)),
        leaf_gpus=np.tile(pod_gpus, spec.pods),
        gpu_gbps=gpu_gbps,
        uplink_gbps=int(spec.uplink_speed_gbps or fastest_gbps),
        inner_length_m=spec.cable_length_m,
        rack_gpus=spec.gpus_per_rack,
    )


def _leaf_spine(spec: LeafSpine, catalog: Catalog, gpu_gbps: float) -> Shape:
    leaf, spine = spec.leaf_model or DEFAULT_SWITCH, spec.spine_model or DEFAULT_SWITCH
    label = "rtsw-{group}-{index}" if spec.rails > 1 else "rtsw-{group}"
    rtsw = Row("rtsw", spec.leaves // spec.rails, spec.rails, leaf, label, "pod")
    ctsw = Row("ctsw", 1, spec.spines, spine, "ctsw-{index}")
    fastest_gbps = link_speed_gbps(catalog, gpu_gbps, leaf, spine)
    bundle = _bundle(spec.gpus_per_leaf * gpu_gbps / spec.spines, fastest_gbps)
    return LeafSpineShape(
        spec=spec,
        rows=(rtsw, ctsw),
        tiers=(Tier(rtsw, ctsw, "all", *bundle),),
        leaf_gpus=np.full(spec.leaves, spec.gpus_per_leaf),
        gpu_gbps=gpu_gbps,
        uplink_gbps=int(spec.uplink_speed_gbps or fastest_gbps),
        inner_length_m=spec.cable_length_m,
        rails=spec.rails,
    )


def _existing(
    spec: Existing, catalog: Catalog, gpu_gbps: float, locked: dict[str, list[str]]
) -> Shape:
    """A port in the lock stays, since a fresh list of free ports no longer has it."""
    names = list(dict.fromkeys([*locked, *sorted(border.name for border in spec.borders)]))
    # With no planes given, borders whose own prefixes differ are taken to be in different ones.
    planes = {
        border.name: (border.plane or " ".join(sorted(map(str, border.prefixes)))).casefold()
        for border in spec.borders
    }
    plane_names = sorted(set(planes.values()))
    borders = []
    for border in spec.borders:
        ports = list(locked.get(border.name, ()))
        for port in sorted(border.ports, key=lambda port: [*map(int, re.findall(r"\d+", port))]):
            if not any(same_port(port, known) for known in ports):
                ports.append(port)
        number, plane = names.index(border.name), plane_names.index(planes[border.name])
        prefixes = tuple(dict.fromkeys(spec.prefixes + border.prefixes))
        borders.append(BorderSwitch(border.name, number, border.asn, tuple(ports), plane, prefixes))
    return ExistingShape(
        spec=spec,
        rows=(Row("border", 1, len(borders), EXISTING_SWITCH, ""),),
        tiers=(),
        leaf_gpus=even_shares(spec.gpus or 0, len(borders)),
        gpu_gbps=gpu_gbps,
        uplink_gbps=int(spec.uplink_speed_gbps or link_speed_gbps(catalog, gpu_gbps)),
        borders=tuple(sorted(borders, key=lambda border: border.number)),
        prefixes=spec.all_prefixes,
    )


def _dsf(spec: Dsf, catalog: Catalog, gpu_gbps: float, built_fdsws: int | None) -> Shape:
    leaf, spine = spec.leaf_model or DSF_LEAF, spec.spine_model or DSF_FABRIC
    edge = spec.edge_pod
    fastest_gbps = link_speed_gbps(catalog, FASTEST_GBPS, leaf, spine)
    uplink_gbps = int(spec.uplink_speed_gbps or fastest_gbps)
    rdsw = Row("rdsw", spec.zones, spec.rdsw_per_zone, leaf, "rdsw-{group}-{index}", "pod")
    fdsw = Row("fdsw", spec.zones, spec.fdsw_per_zone, spine, "fdsw-{group}-{index}", "pod")
    sdsw = Row("sdsw", 1, spec.sdsw, spine, "sdsw-{index}")
    edsw = Row("edsw", 1, edge.edsw, leaf, "edsw-{index}")

    rdsw_gbps = spec.gpus_per_rdsw * gpu_gbps
    uplinks = spec.uplinks_asked(rdsw.count * rdsw_gbps, uplink_gbps) or 0
    edsw_gbps = (edge.uplinks_per_edsw or ceil_div(uplinks, edge.edsw)) * uplink_gbps
    built = edge.fdsw or built_fdsws
    edge_fdsws = built or _fewest_edge_fdsws(spec, catalog, spine, edsw_gbps, fastest_gbps)
    edge_fdsw = Row("fdsw", 1, edge_fdsws, spine, "fdsw-edge-{index}")

    zone_up = _bundle(rdsw_gbps * rdsw.size / (fdsw.size * sdsw.size), fastest_gbps)
    edge_up = _bundle(edsw_gbps * edsw.size / (edge_fdsws * sdsw.size), fastest_gbps)
    tiers = (
        Tier(rdsw, fdsw, "own-group", *_bundle(rdsw_gbps / fdsw.size, fastest_gbps)),
        Tier(fdsw, sdsw, "all", *zone_up),
        Tier(edge_fdsw, sdsw, "all", *edge_up),
        Tier(edsw, edge_fdsw, "all", *_bundle(edsw_gbps / edge_fdsws, fastest_gbps)),
    )
    return DsfShape(
        spec=spec,
        rows=(rdsw, fdsw, sdsw, edge_fdsw, edsw),
        tiers=tiers,
        leaf_gpus=np.full(rdsw.count, spec.gpus_per_rdsw),
        gpu_gbps=gpu_gbps,
        uplink_gbps=uplink_gbps,
        inner_length_m=spec.cable_length_m,
    )


def _fewest_edge_fdsws(
    spec: Dsf, catalog: Catalog, model: str, edsw_gbps: int, fastest_gbps: int
) -> int:
    """Two at least, so that one can fail."""
    switch = catalog.switches[model]
    edsws = spec.edge_pod.edsw
    count = 2
    for count in range(2, 1024):
        down = math.prod(_bundle(edsw_gbps / count, fastest_gbps)) * edsws
        up = math.prod(_bundle(edsw_gbps * edsws / count / spec.sdsw, fastest_gbps)) * spec.sdsw
        if down + up <= switch.max_cages * switch.cage_gbps:
            break
    return count
