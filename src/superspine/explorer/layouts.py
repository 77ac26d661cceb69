"""What each level of zoom shows: rows of switches, singly or in groups."""

import fnmatch
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from superspine.base.arrays import Ints, indices
from superspine.base.findings import refusal
from superspine.base.units import plural
from superspine.network.network import Fabric, Network, Site, Span, Trunk
from superspine.network.selectors import select
from superspine.routing.state import NONE

MOST_SINGLY = 64
MOST_NAMED = 16


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    short: str
    """For when there is no room."""
    devices: Ints
    selector: str
    view: str
    about: str = ""
    members: Ints | None = None
    """All the switches that it stands for, if those are more than `devices`."""


@dataclass
class Layout:
    crumbs: list[tuple[str, str]]
    """The views that lead here, this one last, each with its title."""
    rows: list[tuple[str, list[Group]]]
    trunks: list[Trunk | Span]
    """Those whose bundles are drawn."""
    also: list[str] = field(default_factory=list)
    """Selectors that have no place in the picture."""
    device: int | None = None
    """The switch whose cards are shown."""


def _pattern(network: Network, devices: Ints) -> str | None:
    """A glob for just those switches, or None if their names have none."""
    # Default names differ only in numbers that rise, so the first and the last give their glob.
    is_default = network.devices.role[int(devices[0])] != "border" and not network.region.naming
    telling = devices[[0, -1]] if is_default else devices
    names: list[str] = [network.devices.name[device] for device in telling.tolist()]
    if len(devices) == 1:
        return names[0]
    columns = zip(*(re.split(r"(\d+)", name) for name in names), strict=False)
    glob = "".join(parts[0] if len(set(parts)) == 1 else "*" for parts in columns)
    if is_default:
        return glob
    matched = fnmatch.filter(network.device_ids, glob.lower())
    return glob if set(matched) == {name.lower() for name in names} else None


def names_of(network: Network, devices: Ints) -> list[str]:
    """One glob for them all, or else each one's name."""
    glob = _pattern(network, devices)
    return [glob] if glob else [network.devices.name[device] for device in devices]


def _single(network: Network, device: int) -> Group:
    name, fabric = network.devices.name[device], int(network.devices.fabric[device])
    is_border = network.devices.role[device] == "border"
    short = name if is_border else str(network.devices.index[device] + 1)
    owner = network.fabrics[fabric].name if fabric >= 0 else ""
    label, selector = name.removeprefix(f"{owner}-"), f"device:{name}"
    return Group(
        label, short, np.array([device]), selector, selector, network.devices.model[device]
    )


def _singles(network: Network, devices: Iterable[int]) -> list[Group]:
    return [_single(network, int(device)) for device in devices]


def site_group(network: Network, site: Site) -> Group:
    fabrics = [fabric for fabric in network.fabrics if network.sites[fabric.site] is site]
    about = f"{sum(f.shape.gpus for f in fabrics):,} GPUs, {plural(len(fabrics), 'fabric')}"
    selector = f"site:{site.name}"
    members = np.flatnonzero(network.devices.site == network.sites.index(site))
    return Group(site.name, site.name, indices(site.devices), selector, selector, about, members)


def _fabric_group(fabric: Fabric) -> Group:
    selector = f"fabric:{fabric.name}"
    about = f"{plural(fabric.shape.gpus, 'GPU')}, {fabric.shape.spec.kind}"
    tops, members = indices(fabric.uplinks.devices[0]), indices(fabric.devices)
    return Group(fabric.name, fabric.name, tops, selector, selector, about, members)


def _planes(network: Network, site: Site) -> list[Group]:
    planes = indices(site.devices).reshape(site.grid.planes, -1)
    selectors = [f"plane:{site.name}/{number + 1}" for number in range(len(planes))]
    about = plural(site.grid.per_plane, "switch")
    return [
        Group(f"plane {number}", str(number), devices, selector, selector, about)
        for number, (devices, selector) in enumerate(zip(planes, selectors, strict=True), 1)
    ]


def _around(network: Network, site: Site) -> tuple[list[Site], list[Fabric], list[Trunk | Span]]:
    at = network.sites.index(site)
    spans = [span for span in network.spans if at in span.sites]
    fabrics = [fabric for fabric in network.fabrics if fabric.site == at]
    far = [network.sites[sum(span.sites) - at] for span in spans]
    return far, fabrics, [*spans, *(fabric.uplinks for fabric in fabrics)]


def _site(network: Network, site: Site) -> Layout:
    far, fabrics, trunks = _around(network, site)
    rows = [
        ("Other sites", [site_group(network, other) for other in far]),
        ("BAG planes", _planes(network, site)),
        ("Fabrics", [_fabric_group(fabric) for fabric in fabrics]),
    ]
    columns = {"hall": network.devices.hall, "power": network.devices.feed}
    also = [
        f"{kind}:{site.name}/{n}"
        for kind, own in columns.items()
        for n in np.unique(own[site.devices])
    ]
    return Layout([(f"site:{site.name}", site.name)], rows, trunks, also)


def _plane(network: Network, site: Site, plane: Group) -> Layout:
    far, fabrics, trunks = _around(network, site)
    cables = network.cables_at(plane.devices)
    peers = np.setdiff1d([network.device_at(cables, end) for end in (0, 1)], plane.devices)
    above = peers[network.devices.fabric[peers] < 0]
    below = peers[network.devices.fabric[peers] >= 0]
    sites = [site_group(network, other) for other in far]
    if len(above) <= MOST_NAMED:
        sites = _singles(network, above)
    few = len(below) <= MOST_NAMED
    tops = _singles(network, below) if few else [_fabric_group(fabric) for fabric in fabrics]
    own = _singles(network, plane.devices)
    rows = [("Other sites", sites), (f"BAG {plane.label}", own), ("Fabrics", tops)]
    return Layout([(f"site:{site.name}", site.name), (plane.selector, plane.label)], rows, trunks)


def _is_grouped(network: Network, row: Ints) -> bool:
    if np.ptp(network.devices.group[row]):
        return len(row) > MOST_NAMED
    return len(row) > MOST_SINGLY


def _group(network: Network, fabric: Fabric, row: Ints, number: int) -> Group:
    """The row's switches in one pod or spine plane; or all of a row that has neither."""
    own = row[network.devices.group[row] == number]
    role, pod = network.devices.role[own[0]].upper(), int(network.devices.pod[own[0]])
    selector = f"device:{','.join(names_of(network, own))}"
    label, view = f"plane {number + 1}" if len(own) < len(row) else role, selector
    if pod:
        label, view = f"pod {pod}", f"pod:{fabric.name}/{pod}"
    return Group(label, str(number + 1), own, selector, view, plural(len(own), role))


def _row(network: Network, fabric: Fabric, row: Ints) -> list[Group]:
    if not _is_grouped(network, row):
        return _singles(network, row)
    numbers = np.unique(network.devices.group[row]).tolist()
    return [_group(network, fabric, row, number) for number in numbers]


def _fabric(network: Network, fabric: Fabric, opened: Ints = NONE) -> Layout:
    """The opened switches are shown singly, between the rows that they are wired to."""
    site = network.sites[fabric.site]
    crumbs = [(f"site:{site.name}", site.name), (f"fabric:{fabric.name}", fabric.name)]
    rows = [indices(fabric.row(row)) for row in fabric.shape.rows]
    inside = [np.intersect1d(row, opened) for row in rows]
    levels = [at for at, own in enumerate(inside) if len(own)] or list(range(len(rows)))
    shown = []
    for at in range(max(levels[0] - 1, 0), levels[-1] + 2):
        if at == len(rows):
            shown.append(("BAG planes", _planes(network, site)))
            continue
        groups = _singles(network, inside[at]) or _row(network, fabric, rows[at])
        shown.append((fabric.shape.rows[at].role.upper(), groups))
    return Layout(crumbs, shown[::-1], [*fabric.tiers, fabric.uplinks])


def _around_switch(network: Network, device: int) -> Layout:
    """The nearest view that shows it singly."""
    devices, site = network.devices, network.sites[network.devices.site[device]]
    if devices.fabric[device] < 0:
        return _plane(network, site, _planes(network, site)[devices.plane[device] - 1])
    fabric = network.fabric_of(device)
    rows = [indices(fabric.row(row)) for row in fabric.shape.rows]
    row = next(own for own in rows if device in own)
    if not devices.pod[device] and not _is_grouped(network, row):
        return _fabric(network, fabric)
    group = _group(network, fabric, row, int(devices.group[device]))
    layout = _fabric(network, fabric, select(network, [group.view]).devices)
    layout.crumbs.append((group.view, group.label))
    layout.also.append(group.view)
    return layout


def lay_out(network: Network, view: str) -> Layout:
    """A view is `region`, or a selector of a site, plane, fabric, pod or switches."""
    if view == "region":
        sites = [site_group(network, site) for site in network.sites]
        return Layout([], [("", sites)], list(network.spans))
    kind = view.partition(":")[0].strip().lower()
    if kind not in ("site", "plane", "fabric", "pod", "device"):
        hint = "Use region, or a selector of a site, plane, fabric, pod or device."
        raise refusal("bad-selector", f"{view!r} is not a view", hint)
    selected = select(network, [view]).devices
    first = int(selected[0])
    if kind == "site":
        return _site(network, network.sites[network.devices.site[first]])
    if kind == "fabric":
        return _fabric(network, network.fabric_of(first))
    layout = _around_switch(network, first)
    if kind != "device" or len(selected) > 1:
        return layout
    own = _single(network, first)
    crumbs = [*layout.crumbs, (own.selector, own.label)]
    return Layout(crumbs, [("", [own])], [], [own.selector], first)
