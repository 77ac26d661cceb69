"""Whether each span has the capacity, the pairs and the evenness that it needs."""

import difflib
import re
from collections.abc import Iterator

from superspine.base.findings import Finding, listed
from superspine.base.units import plural, show_gbps, show_length
from superspine.design.design import Design
from superspine.design.wiring import unit_of
from superspine.network.network import Network, Span

ALIKE_NAMES = 0.85
# Assumed: about the least that a solid-core fibre loses.
LEAST_DB_PER_KM = 0.14


def check_fibre(design: Design) -> Iterator[Finding]:
    network = design.network
    yield from check_pairs(design)
    for span in network.spans:
        yield from _check_capacity(network, span)
        yield from _check_division(network, span)
    yield from _check_typing(network)
    if lossy := [span.name for span in network.spans if not span.spec.lossless]:
        message = f"{listed(lossy)} runs no PFC, so a packet that finds a full queue is dropped"
        hint = "The figures are at line rate, and leave out what resending costs."
        yield network.origin.finding(("backbone", "spans"), "lossy-span", message, hint, "note")


def check_pairs(design: Design) -> Iterator[Finding]:
    network = design.network
    for span in network.spans:
        for route in span.routes:
            needed, owned = design.lines[route].pairs, route.spec.pairs
            if owned is None or needed <= owned:
                continue
            links = f"{plural(route.links, 'link')} of {route.trunk.gbps}G {route.trunk.optic}"
            message = (
                f"{span.title(route)} needs {plural(needed, 'fibre pair')} for {links}, "
                f"and has {owned}"
            )
            if most := network.catalog.optics[route.trunk.optic].wavelengths_per_pair:
                message += f": one pair carries {most} wavelengths"
            hint = f"Lease {plural(needed - owned, 'more pair')}, or give the route fewer 'links'."
            yield network.origin.finding((*route.path, "pairs"), "too-few-pairs", message, hint)


def _check_typing(network: Network) -> Iterator[Finding]:
    """Slips that would make the design look safer than it is."""
    origin = network.origin
    for name, routes in network.ducts.items():
        # Ducts such as bridge-1 and bridge-2 differ on purpose.
        others = [own for own in network.ducts if re.sub(r"\d", "", own) != re.sub(r"\d", "", name)]
        alike = difflib.get_close_matches(name, others, 1, ALIKE_NAMES)
        if len(routes) == 1 and alike:
            message = f"only one route lies in the duct {name}, and another is called {alike[0]}"
            hint = "If they are one duct, spell them alike, so that its routes are cut together."
            path = (*routes[0][1].path, "ducts", name)
            yield origin.finding(path, "doubtful", message, hint, "warning")
    for span in network.spans:
        for route in span.routes:
            loss_db, length_m = route.spec.loss_db, route.spec.length_m
            if loss_db is not None and loss_db < LEAST_DB_PER_KM * length_m / 1000:
                loss = f"{loss_db:g} dB over {show_length(length_m)}"
                message = f"{span.title(route)} is said to lose {loss}, less than glass does"
                hint = "Give the fibre's whole loss from end to end, without amplifiers."
                yield origin.finding((*route.path, "loss"), "doubtful", message, hint, "warning")


def required_gbps(network: Network, span: Span) -> float:
    """Routes that are written out need room for a cut only if the region is to survive one."""
    spare = not span.spec.routes or "route" in network.region.demand.survive
    return span.needed_gbps if spare else span.traffic_gbps


def _check_capacity(network: Network, span: Span) -> Iterator[Finding]:
    needed_gbps = required_gbps(network, span)
    if not span.entries or span.gbps >= round(needed_gbps, 6):
        return
    is_ring = network.traffic.is_ring
    users = plural(span.ring_edges, "ring edge") if is_ring else listed(span.entries)
    if needed_gbps > span.traffic_gbps:
        two = len(span.routes) == 2
        users += ", twice over for two routes," if two else ", and room for one route to be cut,"
    has = f"span {span.name} has {show_gbps(span.gbps)}"
    message = f"{has}, and it needs {show_gbps(needed_gbps)}: {users} with the maintenance buffer"
    key, what = ("routes", "links") if span.spec.routes else ("capacity", "capacity")
    hint = f"Raise '{what}', or leave it out to have the span sized."
    yield network.origin.finding((*span.path, key), "span-short", message, hint)


def _check_division(network: Network, span: Span) -> Iterator[Finding]:
    origin, grids = network.origin, [network.sites[site].grid for site in span.sites]
    unit = unit_of(network, span)
    among = "pairs of BAG switches" if span.wiring == "planar" else "BAG switches"
    if written_gbps := span.spec.capacity_gbps:
        planned_gbps = sum(route.asked * route.trunk.gbps for route in span.routes)
        step_gbps = sum(unit * route.trunk.gbps for route in span.routes if route.asked)
        if planned_gbps > round(written_gbps, 6):
            on = f"{unit:,} {among}" + ("" if span.spec.protected else " and two routes")
            message = (
                f"the {show_gbps(written_gbps)} of span {span.name} does not divide over {on}, "
                f"so {show_gbps(planned_gbps)} is planned"
            )
            nearest = [show_gbps(gbps) for gbps in (planned_gbps - step_gbps, planned_gbps) if gbps]
            hint = f"Write {' or '.join(nearest)}, or give 'routes' with the 'links' that you own."
            path = (*span.path, "capacity")
            yield origin.finding(path, "capacity-rounded", message, hint, "warning")
    for route in span.routes:
        if route.spec.links and (extra := route.spec.links % unit):
            message = (
                f"the {plural(route.spec.links, 'link')} of {span.title(route)} do not divide over "
                f"{unit:,} {among}, so some get more than others"
            )
            lower = route.spec.links - extra
            nearest = [f"{links:,}" for links in (lower, lower + unit) if links]
            hint = f"The figures allow for that. {' or '.join(nearest)} would divide."
            yield origin.finding((*route.path, "links"), "uneven-links", message, hint, "warning")
    if unused := sum(network.switches_without(span, end) for end in (0, 1)):
        switches = plural(unused, "BAG switch")
        message = f"{span.wiring} wiring leaves {switches} with no link on {span.name}"
        hint = "Use 'wiring: spread' between sites of unequal size."
        if span.wiring == "spread" or grids[0] == grids[1]:
            hint = "Give the span more links, or use fewer BAG switches."
        yield origin.finding(span.path, "no-partner", message, hint, "warning")
