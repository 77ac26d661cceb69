"""A model of a large region that has its shape and fits in the lab."""

import math
from dataclasses import replace

from superspine.base.findings import listed
from superspine.design.build import build_network
from superspine.design.design import Design
from superspine.design.wiring import span_unit, unit_of
from superspine.network.network import Fabric, Network, Span
from superspine.network.shape import Grid
from superspine.spec.fields import Edit
from superspine.spec.inputs import Inputs
from superspine.spec.origin import KeyPath
from superspine.spec.traffic import Entry

FITS_SWITCHES = 64
FITS_CABLES = 400
# Two of everything is the least that still has a choice of paths at every tier.
TWO = 2


def fits(network: Network) -> bool:
    return network.size <= FITS_SWITCHES and len(network.cables.bundle) <= FITS_CABLES


def shrink(design: Design) -> tuple[Inputs, list[str]]:
    """The smaller region, and how it differs."""
    network, region = design.network, design.network.region
    stand_ins = _stand_ins(network)
    kept = [network.fabrics[at] for at in dict.fromkeys(reversed(stand_ins))]
    left_out = [fabric for fabric in network.fabrics if fabric not in kept]
    grids = [Grid(min(s.grid.planes, TWO), min(s.grid.per_plane, TWO)) for s in network.sites]

    edits: dict[KeyPath, Edit] = {fabric.path: None for fabric in left_out}
    edits["risks",] = None
    for site, grid in zip(network.sites, grids, strict=True):
        bag = {"cards": None, "planes": str(grid.planes), "per_plane": str(grid.per_plane)}
        edits |= {("sites", site.name, "bag", key): value for key, value in bag.items()}
    for name in region.fabric_types.keys() - {fabric.type for fabric in kept}:
        edits["fabric_types", name] = None
    for fabric in sorted(kept, key=lambda fabric: grids[fabric.site].count):
        sizes = _small_type(network, fabric, grids[fabric.site])
        edits |= {("fabric_types", fabric.type, key): value for key, value in sizes.items()}
    for span in network.spans:
        edits |= _small_span(network, span, [grids[site] for site in span.sites])

    def demand(entries: list[Entry]) -> dict[KeyPath, Edit]:
        return {("demand", key): own for key, own in design.inputs.written_demand(entries).items()}

    entries = [
        replace(entry, fabrics=tuple(dict.fromkeys(stand_ins[at] for at in entry.fabrics)))
        for entry in network.traffic.entries
    ]
    small = build_network(design.inputs.edited(edits | demand(entries)))
    share = _room(small) / _room(network)
    edits |= demand([replace(entry, gbps=round(entry.gbps * share, 3)) for entry in entries])
    notes = [
        f"shrunk from {network.size:,} switches to {small.size}: at most two planes of two BAG "
        "switches, two of each part in a fabric, and one or two links for each pair and route",
        f"the demand is scaled with the uplinks, to {share * 100:.3g}% of the region's",
    ]
    if left_out:
        names = listed(fabric.name for fabric in left_out)
        notes.append(f"one fabric of each type is kept at each site, which leaves out {names}")
    if region.risks:
        notes.append("shared risks are left out")
    return design.inputs.edited(edits), notes


def _small_span(network: Network, span: Span, grids: list[Grid]) -> dict[KeyPath, str]:
    whole = unit_of(network, span)
    unit = span_unit(grids[0], grids[1], span.wiring)
    most = TWO if span.spec.protected or span.wiring == "spread" or len(span.routes) == 1 else 1
    links = {route: unit * min(max(route.links // whole, 1), most) for route in span.routes}
    return span.link_edits(links)


def _stand_ins(network: Network) -> list[int]:
    """For each fabric, the first of its type at its site; but every entry keeps two."""
    places = [(fabric.site, fabric.type) for fabric in network.fabrics]
    stand_ins = [places.index(place) for place in places]
    for entry in network.traffic.entries:
        if len({stand_ins[at] for at in entry.fabrics}) == 1:
            for at in entry.fabrics[:TWO]:
                stand_ins[at] = at
    return stand_ins


def _room(network: Network) -> float:
    """Uplinks over need, in the tightest fabric."""
    needs_gbps = network.uplink_needs_gbps.items()
    return min((fabric.uplink_gbps / gbps for fabric, gbps in needs_gbps if gbps), default=1)


def _small_type(network: Network, fabric: Fabric, grid: Grid) -> dict[str, Edit]:
    # Each top switch keeps about its share of the BAG layer, and so its uneven striping.
    whole = network.sites[fabric.site].grid
    each = fabric.uplinks.links / fabric.shape.facing_tops(whole)
    scaled = math.ceil(each * grid.count / whole.count)
    uplinks = min(max(scaled, grid.count - 1, 1), 2 * grid.count)
    unset = dict.fromkeys(("uplinks", "oversubscription", "uplinks_per_spine"))
    return unset | fabric.shape.smallest(uplinks)
