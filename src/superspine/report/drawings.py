"""Coordinates for the report's pictures. The templates turn them into SVG."""

import math
from dataclasses import dataclass

import numpy as np

from superspine.analysis.study import Study
from superspine.base.arrays import Ints
from superspine.base.units import plural
from superspine.network.network import Network, Span, Trunk

WIDTH = 1000
MOST_DRAWN = 32


@dataclass(frozen=True)
class Stroke:
    x1: float
    y1: float
    x2: float
    y2: float
    width: float


@dataclass(frozen=True)
class SiteMap:
    height: int
    sites: dict[str, tuple[float, float]]
    spans: list[tuple[Stroke, tuple[float, float]]]
    """Each span's line, and where its label goes."""


def site_map(network: Network) -> SiteMap:
    names = _around(network)
    hub = None
    if network.region.backbone.topology == "hub-spoke" and len(names) > 3:
        hub = next(n for n in names if all(n in span.spec.between for span in network.spans))
        names.remove(hub)
    height = 130 if len(names) < 3 else min(330 + 40 * len(names), 1000)
    centre = (WIDTH / 2, height / 2)
    sites = {hub: centre} if hub else {}
    for position, name in enumerate(names):
        angle = 2 * math.pi * position / len(names) + (math.pi if len(names) < 3 else -math.pi / 2)
        reach = 0 if len(names) == 1 else WIDTH / 2 - 110
        x = centre[0] + reach * math.cos(angle)
        sites[name] = (round(x, 1), round(centre[1] + (height / 2 - 50) * math.sin(angle), 1))
    top = min(y for _, y in sites.values()) - 50
    sites = {name: (x, y - top) for name, (x, y) in sites.items()}

    widest_gbps = max((span.gbps for span in network.spans), default=1)
    lines = [_span_line(span, sites, widest_gbps) for span in network.spans]
    return SiteMap(round(max(y for _, y in sites.values()) + 50), sites, lines)


def _around(network: Network) -> list[str]:
    """Sites in an order that keeps the spans of a ring from crossing."""
    names = [site.name for site in network.sites]
    if network.region.backbone.topology != "ring":
        return names
    order = names[:1]
    while len(order) < len(names):
        touching = [span.spec.between for span in network.spans if order[-1] in span.spec.between]
        order.append(next(name for pair in touching for name in pair if name not in order))
    return order


def _span_line(
    span: Span, sites: dict[str, tuple[float, float]], widest_gbps: int
) -> tuple[Stroke, tuple[float, float]]:
    (x1, y1), (x2, y2) = (sites[name] for name in span.spec.between)
    width = round(2 + 10 * span.gbps / widest_gbps, 1)
    return Stroke(x1, y1, x2, y2, width), ((x1 + x2) / 2, (y1 + y2) / 2)


@dataclass(frozen=True)
class Curve:
    points: str
    demand_x: float
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    """Each tick's place and value."""


MOST_NINES = 6
PLOT_LEFT, PLOT_WIDTH, PLOT_BOTTOM, PLOT_HEIGHT = 80, 870, 250, 220


def availability_curve(study: Study) -> Curve | None:
    """Scale across, and availability up, in nines."""
    if study.resilience is None:
        return None
    curve = study.resilience.availability.scale_curve
    top = curve[-1][0]

    def x(scale: float) -> float:
        return round(PLOT_LEFT + PLOT_WIDTH * scale / top, 1)

    def y(share: float) -> float:
        nines = -math.log10(max(1 - share, 10**-MOST_NINES))
        return round(PLOT_BOTTOM - PLOT_HEIGHT * nines / MOST_NINES, 1)

    starts = [0, *(scale for scale, _ in curve[:-1])]
    steps = [
        f"{x(start)},{y(share)} {x(scale)},{y(share)}"
        for start, (scale, share) in zip(starts, curve, strict=True)
    ]
    scales = [top * quarter / 4 for quarter in range(5)]
    shares = [1 - 10**-nines for nines in range(MOST_NINES + 1)]
    x_ticks, y_ticks = [(x(scale), scale) for scale in scales], [(y(s), s) for s in shares]
    return Curve(" ".join(steps), x(1), x_ticks, y_ticks)


@dataclass(frozen=True)
class Box:
    x: float
    name: str
    hall: int


@dataclass(frozen=True)
class Wiring:
    titles: list[str]
    caption: str
    rows: tuple[list[Box], list[Box]]
    planes: list[tuple[int, float, float, int]]
    """Each plane's row, first and last x, and number."""
    lines: list[tuple[float, float, int]]
    """Each bundle's x in both rows, and its links."""


def wirings(network: Network) -> list[Wiring]:
    """One picture for each different way that uplinks or a span are wired."""
    pictures: dict[tuple[str, bytes], Wiring] = {}
    for trunk in network.trunks:
        if trunk.kind == "inside":
            continue
        a, b = network.bundles.a[trunk.bundles], network.bundles.b[trunk.bundles]
        pattern = np.array([a - a.min(), b - b.min(), network.bundles.links[trunk.bundles]])
        key = (trunk.kind, pattern.tobytes())
        if key in pictures:
            pictures[key].titles.append(trunk.name)
        else:
            pictures[key] = _wiring(network, trunk, a, b)
    return list(pictures.values())


def _wiring(network: Network, trunk: Trunk, a: Ints, b: Ints) -> Wiring:
    links = network.bundles.links[trunk.bundles]
    grid = network.sites[network.devices.site[b[0]]].grid
    planes = max(1, MOST_DRAWN // grid.per_plane)
    upper = np.unique(b[network.devices.plane[b] <= planes])[:MOST_DRAWN]
    lower = np.unique(a[np.isin(b, upper)])
    if trunk.kind == "uplink" and network.fabric_of(a[0]).shape.tops_serve_planes:
        lower = lower[np.argsort(network.devices.index[lower], kind="stable")]
    lower = lower[:MOST_DRAWN]

    x: dict[int, float] = {}
    rows: list[list[Box]] = []
    bands = []
    for row, devices in enumerate((lower, upper)):
        for position, device in enumerate(devices.tolist()):
            x[device] = round((position + 0.5) * WIDTH / len(devices), 1)
        names, halls = network.devices.name, network.devices.hall
        rows.append([Box(x[device], names[device], int(halls[device])) for device in devices])
        if network.devices.role[devices[0]] == "bag":
            for plane in np.unique(network.devices.plane[devices]).tolist():
                members = devices[network.devices.plane[devices] == plane]
                bands.append((row, x[members[0]], x[members[-1]], plane))

    shown = np.isin(a, lower) & np.isin(b, upper)
    lines = [(x[i], x[j], int(n)) for i, j, n in zip(a[shown], b[shown], links[shown], strict=True)]
    each = " or ".join(str(count) for count in np.unique(links))
    caption = f"{plural(len(links), 'bundle')} of {each} x {trunk.gbps}G"
    if not shown.all():
        caption += f"; {len(lines):,} drawn"
    return Wiring([trunk.name], caption, (rows[0], rows[1]), bands, lines)
