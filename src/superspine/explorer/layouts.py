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

MOST_SINGLY = 64
MOST_NAMED = 16


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    short: str
    """For when there is no room."""
    devices: Ints
    selector: str
    view: str | None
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
    names: list[str] = [network.devices.name[device] for device in devices.tolist()]
    if len(names) == 1:
        return names[0]
    columns = zip(*(re.split(r"(\d+)", name) for name in names), strict=False)
    glob = "".join(parts[0] if len(set(parts)) == 1 else "*" for parts in columns)
    # Default names differ in nothing but their numbers, so their glob need not be tried.
    first = int(devices[0])
    if network.devices.role[first] != "border" and not network.region.naming:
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


def _row(network: Network, fabric: Fabric, devices: Ints, role: str) -> list[Group]:
    """Singly if few; else by pod or spine plane, or all as one."""
    groups = network.devices.group[devices]
    if len(devices) <= MOST_NAMED or (len(devices) <= MOST_SINGLY and not np.ptp(groups)):
        return _singles(network, devices)
    row = []
    for group in np.unique(groups).tolist():
        own = devices[groups == group]
        pod = int(network.devices.pod[own[0]])
        selector = f"device:{','.join(names_of(network, own))}"
        label = f"pod {pod}" if pod else f"plane {group + 1}" if np.ptp(groups) else role
        view = f"pod:{fabric.name}/{pod}" if pod else f"device:{network.devices.name[own[0]]}"
        about = plural(len(own), role.upper())
        row.append(Group(label, str(group + 1), own, selector, view, about))
    return row


def _fabric(network: Network, fabric: Fabric, pod: int) -> Layout:
    """With a pod, that pod's switches singly, under the row that they are wired to."""
    site = network.sites[fabric.site]
    crumbs = [(f"site:{site.name}", site.name), (f"fabric:{fabric.name}", fabric.name)]
    rows = []
    for row in fabric.shape.rows:
        devices = indices(fabric.row(row))
        inside = devices[network.devices.pod[devices] == pod]
        if pod and len(inside):
            rows.append((row.role.upper(), _singles(network, inside)))
            continue
        rows.append((row.role.upper(), _row(network, fabric, devices, row.role)))
        if pod:
            crumbs.append((f"pod:{fabric.name}/{pod}", f"pod {pod}"))
            return Layout(crumbs, rows[::-1], list(fabric.tiers), [crumbs[-1][0]])
    rows.append(("BAG planes", _planes(network, site)))
    return Layout(crumbs, rows[::-1], [*fabric.tiers, fabric.uplinks])


def lay_out(network: Network, view: str) -> Layout:
    """A view is `region`, or a selector of a site, plane, fabric, pod or switch."""
    if view == "region":
        sites = [site_group(network, site) for site in network.sites]
        return Layout([], [("", sites)], list(network.spans))
    kind = view.partition(":")[0]
    if kind not in ("site", "plane", "fabric", "pod", "device"):
        hint = "Use region, or a selector of a site, plane, fabric, pod or device."
        raise refusal("bad-selector", f"{view!r} is not a view", hint)
    devices, first = network.devices, int(select(network, [view]).devices[0])
    site = network.sites[devices.site[first]]
    if kind == "site":
        return _site(network, site)
    if devices.fabric[first] < 0:
        layout = _plane(network, site, _planes(network, site)[devices.plane[first] - 1])
    else:
        pod = 0 if kind == "fabric" else int(devices.pod[first])
        layout = _fabric(network, network.fabric_of(first), pod)
    if kind != "device":
        return layout
    own = _single(network, first)
    crumbs = [*layout.crumbs, (own.selector, own.label)]
    return Layout(crumbs, [("", [own])], [], [own.selector], first)
