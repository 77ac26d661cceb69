"""The smallest change that lets a design survive a kind of failure, confirmed by the model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from superspine.analysis.checks.fibre import check_pairs
from superspine.analysis.failures.classes import Classifier
from superspine.analysis.failures.required import worst_of
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.singles import KindResult
from superspine.base import progress
from superspine.base.findings import InputError
from superspine.design.design import Design, design_region
from superspine.design.wiring import unit_of
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine, Routed
from superspine.spec.origin import set_flags, setting
from superspine.spec.region import FailureKind

Settings = tuple[str, ...]
MOST_CONFIRMED = 4


@dataclass(frozen=True)
class Fix:
    text: str
    set: Settings = ()


def find_fix(design: Design, kind: FailureKind, result: KindResult, runner: Runner) -> Fix:
    """Changes are tried on the failing scenario, and the cheapest on all failures of the kind."""
    network, traffic = design.network, runner.traffic
    hopeful: list[tuple[float, int, Settings]] = []

    def design_with(settings: Settings) -> Design:
        # No change that is tried alters what a job needs.
        return design_region(replace(design.inputs.changed(settings), traffic=traffic.entries))

    for settings in dict.fromkeys(_candidates(network, kind, result)):
        progress.report(f"Looking for a fix for {kind} failures")
        try:
            changed = design_with(settings)
        except InputError:
            continue
        if len(list(check_pairs(changed))) > len(list(check_pairs(design))):
            continue
        if _holds(Engine(changed.network).healthy, result.first_short or "", traffic):
            hopeful.append((changed.power_w, len(hopeful), settings))
            if changed.power_w <= design.power_w and _confirmed(changed, kind, runner):
                return _fix(settings, 0)

    for power_w, _, settings in sorted(hopeful)[:MOST_CONFIRMED]:
        if _confirmed(design_with(settings), kind, runner):
            return _fix(settings, power_w / design.power_w - 1)
    if scale := result.worst_traffic_scale_as_built:
        most = traffic.show(scale)
        most = f"a ring of {most}" if traffic.is_ring else f"{most} the traffic"
        return Fix(f"No one change that was tried fixes it. This hardware holds {most}.")
    return Fix(
        f"No one change that was tried fixes it. Add diversity, or drop {kind} from survive."
    )


def _fix(settings: Settings, more_power: float) -> Fix:
    cost = f"{more_power:.1%} more network power" if more_power > 0 else "no more hardware"
    return Fix(f"The smallest fix found, for {cost}: {set_flags(settings)}", settings)


def _holds(healthy: Routed, selector: str, traffic: Traffic) -> bool:
    try:
        routed = healthy.after(select(healthy.engine.network, [selector]).cables)
    except InputError:
        routed = healthy  # The change has done away with that cable or port.
    return routed.carry(traffic).holds


def _confirmed(design: Design, kind: FailureKind, earlier: Runner) -> bool:
    healthy, classifier = Engine(design.network).healthy, Classifier(design.network)
    title, traffic = f"Confirming a fix for {kind}", earlier.traffic
    worst = worst_of([kind], design, healthy, classifier, earlier.workers, traffic, title)
    return worst is None or worst.scale >= 1


def _candidates(network: Network, kind: FailureKind, result: KindResult) -> Iterator[Settings]:
    """Those that need no hardware come first."""
    routing = network.region.routing
    if routing.weights != "bandwidth":
        yield ("routing.weights=bandwidth",)
    if routing.aggregation == "always":
        yield ("routing.aggregation=conditional",)
    if result.blackholes:
        yield ("routing.aggregation=none",)
    striped = {"hall": "halls", "power": "power_feeds"}.get(kind)
    if striped:
        for more in (1, 2, 3, 4, 6, 8, 16):
            yield _raised(network, striped, more)
    if kind == "card":
        for more in (1, 2, 4):
            yield tuple(f"sites.{s.name}.bag.cards={s.cards + more}" for s in network.sites)
    if any(span.wiring == "planar" for span in network.spans):
        yield tuple(f"backbone.spans.{at}.wiring=spread" for at in range(len(network.spans)))

    if result.least_scale_left:
        least = 1 / result.least_scale_left
        for factor in (least, least * 1.25):
            uplinks, spans = _more_uplinks(network, factor), _larger_spans(network, factor)
            yield from (settings for settings in (spans, uplinks, spans + uplinks) if settings)
    yield _raised(network, "per_plane", 1)
    yield _raised(network, "planes", 1)


def _raised(network: Network, key: str, more: int) -> Settings:
    region = network.region
    own = [name for name, site in region.sites.items() if key in site.bag.model_fields_set]
    settings = [
        f"sites.{name}.bag.{key}={getattr(region.bag_at(name), key) + more}" for name in own
    ]
    if len(own) < len(region.sites):
        settings.insert(0, f"bag.{key}={getattr(region.bag, key) + more}")
    return tuple(settings)


def _more_uplinks(network: Network, factor: float) -> Settings:
    needs_gbps = network.uplink_needs_gbps
    tightest = min(fabric.uplink_gbps / gbps for fabric, gbps in needs_gbps.items() if gbps)
    settings = []
    for fabric in {fabric.type: fabric for fabric in network.fabrics}.values():
        needed_gbps = max(gbps for own, gbps in needs_gbps.items() if own.type == fabric.type)
        wanted_gbps = round(needed_gbps * tightest * factor, 2)
        if fabric.uplink_gbps >= wanted_gbps or fabric.shape.opaque:
            continue
        each = network.sites[fabric.site].grid.count
        uplinks = math.ceil(wanted_gbps / fabric.uplinks.gbps / each) * each
        settings += fabric.uplink_settings(uplinks)
    return tuple(settings)


def _larger_spans(network: Network, factor: float) -> Settings:
    tightest = min((span.gbps / span.needed_gbps for span in network.spans), default=0)
    settings = []
    for span in network.spans:
        wanted_gbps = round(span.needed_gbps * tightest * factor, 2)
        if span.gbps >= wanted_gbps:
            continue
        unit = unit_of(network, span)
        links = {
            route: math.ceil(round(route.links * wanted_gbps / span.gbps / unit, 9)) * unit
            for route in span.routes
        }
        settings += [setting(path, value) for path, value in span.link_edits(links).items()]
    return tuple(settings)
