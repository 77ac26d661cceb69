"""Whether each optic is likely to work over its fibre."""

from collections.abc import Iterator

from superspine.analysis.checks.osnr import osnr_margin_db
from superspine.base.findings import Finding, listed
from superspine.base.units import show_length, show_power
from superspine.design.channels import grid_ghz
from superspine.design.design import Design
from superspine.design.optics import loss_margin_db
from superspine.design.parts import module_gbps
from superspine.network.network import FibreRoute, Network, Span, Trunk
from superspine.spec.fabric_types import LINK_SPEEDS_GBPS
from superspine.spec.origin import KeyPath

CONNECTORS, SPAN_CONNECTORS = 2, 4


def check_optics(design: Design) -> Iterator[Finding]:
    yield from _check_budgets(design.network)
    yield from _check_coherent(design)
    yield from _check_fast_modules(design.network)


def grey_margin_db(network: Network, span: Span, route: FibreRoute) -> float | None:
    """None for a coherent optic."""
    optic, measured_db = network.catalog.optics[route.trunk.optic], route.spec.loss_db
    if measured_db is not None and optic.loss_budget_db is not None:
        return round(optic.loss_budget_db - measured_db, 2)
    fibre, length_m = network.catalog.fibre, route.spec.length_m
    return loss_margin_db(optic, fibre, length_m, SPAN_CONNECTORS, span.spec.protected)


def _show_margin(margin_db: float) -> str:
    return f"{abs(margin_db):g} dB {'to spare' if margin_db >= 0 else 'too little'}"


def _check_budgets(network: Network) -> Iterator[Finding]:
    catalog = network.catalog
    margins: dict[KeyPath, tuple[Trunk, float, bool]] = {}
    for trunk in network.trunks:
        if trunk.kind != "span":
            optic = catalog.optics[trunk.optic]
            margin_db = loss_margin_db(optic, catalog.fibre, trunk.length_m, CONNECTORS, False)
            if margin_db is not None:
                margins[trunk.path] = (trunk, margin_db, False)
    for span in network.spans:
        # The short form's two routes have one path, and the longer's margin stays.
        for route in sorted(span.routes, key=lambda route: route.spec.length_m):
            if (margin_db := grey_margin_db(network, span, route)) is not None:
                margins[route.path] = (route.trunk, margin_db, route.spec.loss_db is not None)
    for path, (trunk, margin_db, measured) in margins.items():
        if margin_db < catalog.fibre.margin_db:
            left = _show_margin(margin_db)
            thin = f"the loss budget of {trunk.optic} is thin over {show_length(trunk.length_m)}"
            message = f"{trunk.name}: {thin}, with {left} on assumed losses"
            hint = "Measure the fibre before ordering, and put the figures under catalog.fibre."
            if measured:
                message = f"{trunk.name}: {thin}, with {left} on its measured loss"
                hint = "Clean its connectors and measure again, or confirm the optic's budget."
            yield network.origin.finding(path, "loss-budget", message, hint, "warning")


def _check_coherent(design: Design) -> Iterator[Finding]:
    network, origin = design.network, design.network.origin
    for trunk in network.span_trunks:
        optic = network.catalog.optics[trunk.optic]
        if optic.sure_reach_m and trunk.length_m > optic.sure_reach_m:
            far = f"{show_length(trunk.length_m)} is beyond {show_length(optic.sure_reach_m)}"
            message = f"{trunk.name}: {far}, where {trunk.optic} may not keep its full rate"
            hint = "Noise builds up with each amplifier. Have the line system's vendor confirm it."
            yield origin.finding(trunk.path, "long-haul", message, hint, "warning")
        if optic.is_coherent and not grid_ghz(optic):
            message = f"{trunk.name} gets no channels: {trunk.optic} lists too few to fill a pair"
            hint = f"Give catalog.optics.{trunk.optic}.bands."
            yield origin.finding(trunk.path, "missing-figure", message, hint, "warning")

    unknown = []
    for span in network.spans:
        margins = {
            route: osnr_margin_db(design, span, route)
            for route in span.routes
            if design.lines[route].sections
        }
        unknown += [span.name] if None in margins.values() else []
        for route, margin_db in margins.items():
            if margin_db is not None and margin_db < network.catalog.line_system.margin_db:
                yield _thin_osnr(network, span, route, margin_db)
    if unknown:
        message = f"the optical margin of {listed(unknown)} was not worked out"
        hint = "Install superspine with [optics]. The optic needs bands and a signal's figures."
        yield origin.finding(("backbone", "spans"), "not-checked", message, hint, "note")


def _thin_osnr(network: Network, span: Span, route: FibreRoute, margin_db: float) -> Finding:
    left = _show_margin(margin_db)
    link = f"{route.trunk.gbps}G {route.trunk.optic} over {show_length(route.spec.length_m)}"
    message = f"{span.title(route)}: {link} has {left} of signal over noise, on assumed figures"
    hint = "Lower its `speed`, or put your line system's figures under catalog.line_system."
    return network.origin.finding(route.path, "osnr-margin", message, hint, "warning")


def _check_fast_modules(network: Network) -> Iterator[Finding]:
    fast = {
        trunk.optic
        for trunk in network.trunks
        for end in (0, 1)
        if module_gbps(network, trunk, end) > LINK_SPEEDS_GBPS[-1]
    }
    for name in sorted(fast):
        optic = network.catalog.optics[name]
        if optic.power_1600g_w is None:
            counted = f"it is counted as an 800G one, at {show_power(optic.power_w)}"
            message = f"no figure was found for the power of a 1.6T {name} module, so {counted}"
            hint = f"Give catalog.optics.{name}.power_1600g."
            yield network.origin.finding(("catalog",), "missing-figure", message, hint, "warning")
