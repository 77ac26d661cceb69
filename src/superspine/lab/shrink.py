"""A model of a large region that has its shape and fits in the lab."""

import copy
import math
from typing import Any

from superspine.base.findings import listed
from superspine.design.build import build_network
from superspine.design.wiring import Grid, facing_tops, span_unit
from superspine.network.backbone import SPAN_GBPS, fibre_routes
from superspine.network.network import Fabric, Network
from superspine.spec.document import Document
from superspine.spec.inputs import Inputs, inputs_from

FITS_SWITCHES = 64
FITS_CABLES = 400
# Two of everything is the least that still has a choice of paths at every tier.
TWO = 2


def fits(network: Network) -> bool:
    return network.size <= FITS_SWITCHES and len(network.cables.bundle) <= FITS_CABLES


def shrink(network: Network) -> tuple[Inputs, list[str]]:
    """The smaller region, and how it differs."""
    region, document = network.region, network.inputs.document
    data = copy.deepcopy(document.data)
    kept = list({(f.site, f.type): f for f in reversed(network.fabrics)}.values())
    if len(kept) == 1:
        kept = list(network.fabrics[:TWO])
    left_out = [fabric.name for fabric in network.fabrics if fabric not in kept]
    grids = [Grid(min(s.grid.planes, TWO), min(s.grid.per_plane, TWO)) for s in network.sites]

    for site, grid in zip(network.sites, grids, strict=True):
        own = data["sites"][site.name]
        fabrics = own.get("fabrics") or {}
        own["fabrics"] = {name: fabric for name, fabric in fabrics.items() if name not in left_out}
        own["bag"] = (own.get("bag") or {}) | {"cards": None}
        own["bag"] |= {"planes": str(grid.planes), "per_plane": str(grid.per_plane)}
    data["fabric_types"] = {
        fabric.type: _small_type(network, fabric, data["fabric_types"][fabric.type], grids)
        for fabric in sorted(kept, key=lambda fabric: grids[fabric.site].count)
    }
    for span, own in zip(network.spans, data.get("backbone", {}).get("spans", []), strict=True):
        routes, (a, b) = fibre_routes(span.spec), span.sites
        was = span.trunk.links // span_unit(
            network.sites[a].grid, network.sites[b].grid, span.wiring, routes
        )
        each = min(was, TWO) if routes == 1 or span.wiring == "spread" else 1
        own["capacity"] = (
            f"{span_unit(grids[a], grids[b], span.wiring, routes) * each * SPAN_GBPS}G"
        )
    data["risks"] = None
    # A job that set the demand would not fit in the smaller region.
    data["demand"] |= {"ring": f"{region.demand.ring_gbps:f}G", "job": None}

    def read() -> Inputs:
        return inputs_from(Document(document.file, copy.deepcopy(data), document.lines))

    small = build_network(read())
    share = min(f.uplink_gbps for f in small.fabrics) / min(f.uplink_gbps for f in network.fabrics)
    data["demand"]["ring"] = f"{region.demand.ring_gbps * share:.3f}G"
    notes = [
        f"shrunk from {network.size:,} switches to {small.size}: at most two planes of two BAG "
        "switches, two of each part in a fabric, and one or two links for each pair and route",
        f"the demand is scaled with the uplinks, to {data['demand']['ring']}",
    ]
    if left_out:
        notes.append(
            f"one fabric of each type is kept at each site, which leaves out {listed(left_out)}"
        )
    if region.risks:
        notes.append("shared risks are left out")
    return read(), notes


def _small_type(
    network: Network, fabric: Fabric, spec: dict[str, Any], grids: list[Grid]
) -> dict[str, Any]:
    shape, grid = fabric.shape, grids[fabric.site]
    same = ("kind", "gpu", "gpu_link", "leaf_model", "spine_model", "cable_length", "uplink_speed")
    sizes: dict[str, Any]
    # Each top switch keeps about its share of the BAG layer, and so its uneven striping.
    each = fabric.uplinks.links / facing_tops(shape, network.sites[fabric.site].grid)
    scaled = math.ceil(each * grid.count / network.sites[fabric.site].grid.count)
    uplinks = str(min(max(scaled, grid.count - 1, 1), 2 * grid.count))
    if shape.borders:
        borders = [
            {"name": b.name, "asn": str(b.asn), "ports": list(b.ports[: int(uplinks)])}
            for b in shape.borders[:TWO]
        ]
        return spec | {"borders": borders, "uplinks": None}
    if shape.kind == "nsf":
        sizes = dict.fromkeys(("pods", "leaves_per_pod", "spine_planes", "spines_per_plane"), "2")
        sizes |= {"racks_per_pod": "1", "gpus_per_rack": "4"}
    elif shape.kind == "dsf":
        sizes = dict.fromkeys(("zones", "gpus_per_rdsw", "fdsw_per_zone", "sdsw"), "2")
        sizes |= {"rdsw_per_zone": "1", "edge_pod": {"edsw": "2", "uplinks_per_edsw": uplinks}}
    else:
        sizes = {"leaves": "4", "gpus_per_leaf": "4", "spines": "2", "uplinks_per_spine": uplinks}
        sizes["rails"] = str(min(shape.leaves.size, TWO))
    return {key: spec[key] for key in same if key in spec} | sizes
