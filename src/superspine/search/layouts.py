"""The layouts that the search tries by itself: all of a design but its counts of links."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from superspine.base.arrays import ceil_div
from superspine.design.cards import choose_card
from superspine.design.kinds import DSF_FABRIC, DSF_LEAF, EXISTING_SWITCH
from superspine.network.shape import Grid
from superspine.search.space import Settings
from superspine.spec.fabric_types import Nsf
from superspine.spec.inputs import Inputs
from superspine.spec.region import Region

PLANES = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64)
PER_PLANE = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64)
FEWEST_LINKS_ON_A_SWITCH = 16
ALWAYS_UP_TO_SWITCHES = 8
ENOUGH_PLANES = 4
MORE_THAN_BUILT = (0, 1, 2)

Grids = Mapping[str, Grid]


@dataclass(frozen=True, eq=False)
class Topology:
    settings: Settings
    spans: tuple[int, ...]
    """The places in the file of those that it keeps."""


@dataclass(frozen=True, eq=False)
class Layout:
    settings: Settings
    topology: Topology
    wiring: str | None
    """None keeps each span's own."""
    grids: Grids
    chassis: str | None
    """None keeps each site's own."""
    halls: Mapping[str, int]
    feeds: Mapping[str, int]

    @property
    def family(self) -> object:
        counts = tuple(grid.count for grid in self.grids.values())
        return counts, self.chassis, self.topology.settings


def layouts_of(inputs: Inputs, links_at: Mapping[str, int]) -> Iterator[Layout]:
    """`links_at` is about how many end at each site. What is nearer the file comes first."""
    region = inputs.region
    is_built = bool(inputs.lock.sites)
    topologies = _topologies(region)[: 1 if is_built else None]
    all_chassis = [None] if is_built else [None, *_other_chassis(inputs)]
    all_halls = _domains(region, "hall", "halls", fewer_too=not is_built)
    (feeds,) = _domains(region, "power", "power_feeds", fewer_too=False)
    wired = _grown(inputs) if is_built else _fresh(region, links_at)
    for topology, chassis, halls, (wiring, grids) in product(
        topologies, all_chassis, all_halls, list(wired)
    ):
        values: dict[str, Mapping[str, object]] = {
            "planes": {site: grid.planes for site, grid in grids.items()},
            "per_plane": {site: grid.per_plane for site, grid in grids.items()},
            "halls": halls,
            "power_feeds": feeds,
            "cards": dict.fromkeys(grids),
        }
        if chassis:
            values |= {"chassis": dict.fromkeys(grids, chassis), "card_type": dict.fromkeys(grids)}
        settings = [text for key, own in values.items() for text in _bag_settings(region, key, own)]
        settings += [*topology.settings, *_wiring_settings(region, wiring, topology)]
        yield Layout(tuple(settings), topology, wiring, grids, chassis, halls, feeds)


def written_grids(region: Region) -> Grids:
    bags = {site: region.bag_at(site) for site in region.sites}
    return {site: Grid(bag.planes or 1, bag.per_plane or 1) for site, bag in bags.items()}


def _bag_settings(region: Region, key: str, by_site: Mapping[str, object]) -> Iterator[str]:
    """The region's key gets the commonest value, and a site that differs gets its own."""
    if all(getattr(region.bag_at(site), key) == value for site, value in by_site.items()):
        return
    values = list(by_site.values())
    common = max(values, key=values.count)
    if common != getattr(region.bag, key):
        yield f"bag.{key}={common or ''}"
    for site, value in by_site.items():
        own = region.sites[site].bag
        if value != (getattr(own, key) if key in own.model_fields_set else common):
            yield f"sites.{site}.bag.{key}={'' if value == common else value}"


def _wiring_settings(region: Region, wiring: str | None, topology: Topology) -> Iterator[str]:
    if wiring and wiring != region.backbone.wiring:
        yield f"backbone.wiring={wiring}"
    for at in topology.spans if wiring else ():
        if region.backbone.spans[at].wiring not in (None, wiring):
            yield f"backbone.spans.{at}.wiring="


def _topologies(region: Region) -> list[Topology]:
    """Only those whose spans are all in the file, as no other fibre is known to exist."""
    sites = list(region.sites)
    written = {frozenset(span.between): at for at, span in enumerate(region.backbone.spans)}
    shapes: dict[Settings, list[tuple[str, str]]] = {}
    for hub in sites:
        spokes = [(hub, site) for site in sites if site != hub]
        shapes["backbone.topology=hub-spoke", f"backbone.hub={hub}"] = spokes
    shapes["backbone.topology=ring",] = list(zip(sites, sites[1:] + sites[:1], strict=True))
    topologies = [Topology((), tuple(written.values()))]
    for settings, pairs in shapes.items():
        kept = set(map(frozenset, pairs))
        if kept < written.keys():
            topologies.append(Topology(settings, tuple(sorted(written[pair] for pair in kept))))
    return topologies


def encrypts(region: Region, at: int) -> bool:
    own = region.backbone.spans[at].macsec
    return region.backbone.macsec if own is None else own


def _other_chassis(inputs: Inputs) -> list[str]:
    """Families and fixed switches that are known to do what the region needs."""
    region, found = inputs.region, []
    macsec = any(encrypts(region, at) for at in range(len(region.backbone.spans)))
    for model, switch in inputs.catalog.switches.items():
        card = choose_card(switch, model, None, macsec)
        if model in (EXISTING_SWITCH, DSF_LEAF, DSF_FABRIC):
            continue
        if (region.racks and not switch.height_units) or (macsec and not (card and card.macsec)):
            continue
        found.append(switch.family or model)
        # A family gives its smallest that fits, which need not have the lowest price.
        family = inputs.catalog.chassis_choices(switch.family or model)
        prices = [region.prices.get(own, math.inf) for own in family[: family.index(model) + 1]]
        if prices[-1] < max(prices):
            found.append(model)
    written = {region.bag_at(site).chassis for site in region.sites}
    return [name for name in dict.fromkeys(found) if {name} != written]


def _domains(region: Region, kind: str, key: str, fewer_too: bool) -> list[dict[str, int]]:
    """Halls and feeds have no price, so no more are tried than the file has, or than two."""
    written = {site: getattr(region.bag_at(site), key) for site in region.sites}
    if kind not in region.demand.survive:
        return [written]
    most = {site: max(count, 2) for site, count in written.items()}
    limits = range(max(most.values()), 1, -1)[: 3 if fewer_too else 1]
    return [{site: min(count, limit) for site, count in most.items()} for limit in limits]


def _fresh(region: Region, links_at: Mapping[str, int]) -> Iterator[tuple[str | None, Grids]]:
    """Every site alike; or, with spread wiring, each with switches in proportion to its links."""
    written, busiest = written_grids(region), max(*links_at.values(), 1)
    wirings = [region.backbone.wiring, *({"planar", "spread"} - {region.backbone.wiring})]
    yield None, written
    grids = _grids(region, max(busiest // FEWEST_LINKS_ON_A_SWITCH, ALWAYS_UP_TO_SWITCHES))
    for wiring, grid in product(wirings[: 2 if region.backbone.spans else 1], grids):
        yield wiring, dict.fromkeys(written, grid)
    for grid in grids:
        scaled = {
            site: Grid(grid.planes, max(ceil_div(grid.per_plane * links, busiest), 1))
            for site, links in links_at.items()
        }
        if len(set(scaled.values())) > 1:
            yield "spread", scaled


def _grids(region: Region, most_switches: int) -> list[Grid]:
    """For each count of switches: the file's planes, and the most planes.

    There are at least two, so that one can be drained. An NSF serves no more than it has spines in
    a plane.
    """
    used = [region.fabric_types[f.type] for s in region.sites.values() for f in s.fabrics.values()]
    spines = [spec.spines_per_plane for spec in used if isinstance(spec, Nsf)]
    most_planes = min(*spines, 255) if spines else PLANES[-1]
    written = next(iter(written_grids(region).values())).planes
    allowed = sorted(
        {planes for planes in (*PLANES, written, most_planes) if 1 < planes <= most_planes}
    )
    grids = [Grid(*shape) for shape in product(allowed or [1], PER_PLANE)]
    grids = [grid for grid in grids if grid.count <= most_switches]
    widest = {grid.count: grid for grid in grids}
    kept = dict.fromkeys([*(grid for grid in grids if grid.planes == written), *widest.values()])
    # The first of equal cost wins, and with very few planes a drain takes too much.
    return sorted(kept, key=lambda grid: -min(grid.planes, ENOUGH_PLANES))


def _grown(inputs: Inputs) -> Iterator[tuple[None, Grids]]:
    """What is built, with more planes or more switches in each: at every site, or at one."""
    written = written_grids(inputs.region)
    built = dict(written)
    for site in written.keys() & inputs.lock.sites.keys():
        planes, per_plane = inputs.lock.sites[site].shape
        built[site] = Grid(planes, per_plane)
    yield None, written
    for sites in dict.fromkeys([tuple(built), *((site,) for site in built)]):
        for planes, each in product(MORE_THAN_BUILT, repeat=2):
            grown = {s: Grid(built[s].planes + planes, built[s].per_plane + each) for s in sites}
            yield None, built | grown
        yield None, built | {s: Grid(built[s].planes, 2 * built[s].per_plane) for s in sites}
    if new := [site for site in written if site not in inputs.lock.sites]:
        for grid in dict.fromkeys(built.values()):
            for per_plane in range(1, grid.per_plane + 1):
                yield None, built | dict.fromkeys(new, Grid(grid.planes, per_plane))
