"""What the cost leaves out, and hardware that is plainly wasted."""

from collections.abc import Iterator

from superspine.base.findings import Finding, listed, nearest
from superspine.base.units import show_gbps
from superspine.design.costs import FIBRE_BY_KM
from superspine.design.design import Design
from superspine.network.backbone import fewest_spans
from superspine.network.network import Network, Span

MOST_NAMED = 16
FAR_ABOVE = 1.5
MOSTLY_EMPTY = 0.25
SEARCH = "`superspine optimise` looks for a cheaper design."


def check_spending(design: Design) -> Iterator[Finding]:
    yield from _check_prices(design)
    for span in design.network.spans:
        yield from _check_span(design.network, span)
    yield from _check_chassis(design.network)


def _check_prices(design: Design) -> Iterator[Finding]:
    origin, costs = design.network.origin, design.tariff.costs
    if costs.years is None and (costs.kwh is not None or costs.fibre_km_month is not None):
        message = "energy and leases are in no total, as 'costs.years' is missing"
        yield origin.finding(("costs",), "unpriced", message, "Add it.", "warning")
    if not design.cost.partial:
        return
    message = f"the total cost is partial: it leaves out {listed(design.cost.left_out, MOST_NAMED)}"
    yield origin.finding(("prices",), "unpriced", message, _price_hint(design), "note")


def _price_hint(design: Design) -> str:
    hint = "Add their prices."
    lacking = [part for part in design.parts if design.tariff.lacks(part)]
    if any(part.kind == "fibre" for part in lacking):
        hint += f" '{FIBRE_BY_KM}' prices fibre of any length."
    if "energy" in design.cost.left_out:
        hint += " Energy needs costs.years and costs.kwh."
    used = {name for part in design.parts for name in (part.name, part.plain_name)}
    spare = [name for name in design.tariff.prices if name not in (*used, FIBRE_BY_KM)]
    for part in lacking:
        if alike := nearest(part.name, spare):
            return f"{hint} '{alike}' is priced, and is not used; was '{part.name}' meant?"
    return hint


def _most_crossing_gbps(network: Network, span: Span) -> int:
    """The uplinks on the span's smaller side; or all of them, if it is part of a loop."""
    others = [own.spec for own in network.spans if own is not span]
    sides_gbps = []
    for end in span.spec.between:
        side = fewest_spans(others, end)
        fabrics = [own for own in network.fabrics if network.sites[own.site].name in side]
        sides_gbps.append(sum(fabric.uplink_gbps for fabric in fabrics))
    return min(sides_gbps)


def _check_span(network: Network, span: Span) -> Iterator[Finding]:
    left_gbps, cut = span.gbps, ""
    if len(span.routes) > 1 and not span.spec.protected:
        left_gbps -= max(route.links * route.trunk.gbps for route in span.routes)
        cut = " even with a route cut"
    at_ends_gbps = [sum(f.uplink_gbps for f in network.fabrics if f.site == s) for s in span.sites]
    # That settles most spans, and walking a large mesh for each would take long.
    if left_gbps < FAR_ABOVE * min(at_ends_gbps):
        return
    usable_gbps = _most_crossing_gbps(network, span)
    if left_gbps >= FAR_ABOVE * usable_gbps:
        has = f"span {span.name} has {show_gbps(left_gbps)}{cut}"
        message = f"{has}, and the uplinks behind it can use only {show_gbps(usable_gbps)}"
        hint = f"Unless that is room to grow, give it fewer links. {SEARCH}"
        yield network.origin.finding(span.path, "waste", message, hint, "note")


def _check_chassis(network: Network) -> Iterator[Finding]:
    empty = {}
    for site in network.sites:
        reserve, ports = site.spec.reserve, network.catalog.switches[site.model].max_cages
        wanted = site.cages_used * (1 + reserve.growth) + reserve.backbone + reserve.storage
        family = network.switch(site.devices.start).family or site.model
        # Two of the smallest are the least that can lose one.
        can_shrink = site.grid.count > 2 or site.model != network.catalog.chassis_choices(family)[0]
        if wanted < MOSTLY_EMPTY * ports and can_shrink:
            empty[site.name] = f"{site.cages_used} of {ports} at {site.name}"
    if empty:
        message = f"BAG switches are mostly empty, with ports in use {listed(empty.values())}"
        hint = f"Fewer or smaller switches may do. {SEARCH}"
        path = network.region.bag_key_path(next(iter(empty)), "per_plane")
        yield network.origin.finding(path, "waste", message, hint, "note")
