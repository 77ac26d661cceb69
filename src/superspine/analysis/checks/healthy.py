"""Checks on a healthy design."""

import math
from collections.abc import Iterator

from superspine.analysis.checks.assumptions import sources_used
from superspine.analysis.checks.buffers import check_buffers
from superspine.analysis.checks.existing import check_existing
from superspine.analysis.checks.fibre import check_fibre
from superspine.analysis.checks.latency import round_trips
from superspine.analysis.checks.optics import check_optics
from superspine.analysis.checks.platforms import check_platforms
from superspine.analysis.checks.spending import check_spending
from superspine.base.findings import Finding, listed
from superspine.base.units import MAX_ASN, plural, show_gbps, show_length, show_power, show_us
from superspine.design.design import Design
from superspine.network.network import Network
from superspine.network.selectors import risk_names
from superspine.routing.forms import make_policy

PRIVATE_ASNS = ((64512, 65534), (4_200_000_000, MAX_ASN))


def check_design(design: Design) -> list[Finding]:
    network = design.network
    return [
        *_check_capacity(network),
        *check_fibre(design),
        *_check_wiring(network),
        *_check_latency(network),
        *check_optics(design),
        *check_buffers(design),
        *_check_routing(network),
        *check_platforms(network, make_policy(network)),
        *_check_choices(network),
        *_check_racks(design),
        *check_spending(design),
        *check_existing(design),
        *design.lock_findings,
        *design.inputs.notes,
    ]


def _check_capacity(network: Network) -> Iterator[Finding]:
    origin, traffic = network.origin, network.traffic
    unused = [fabric.name for at, fabric in enumerate(network.fabrics) if at not in traffic.fabrics]
    if traffic.ring_gbps and len(network.gpu_fabrics) < 2:
        hint = "Add a second fabric with GPUs to have the ring checked."
        yield origin.finding(("sites",), "no-ring", "one fabric makes no ring", hint, "note")
    elif not traffic.fabrics:
        message = "no entry joins two fabrics, so no rate is proved and no failure was studied"
        hint = "Add an entry that does."
        yield origin.finding(traffic.path, "no-traffic", message, hint, "warning")
    if unused and traffic.fabrics:
        message = f"no traffic goes to or from {listed(unused)}, so no rate is proved there"
        hint = "Add an entry under demand.traffic."
        yield origin.finding(("demand", "traffic"), "no-traffic", message, hint, "note")
    for fabric, needed_gbps in network.uplink_needs_gbps.items():
        if fabric.uplink_gbps < needed_gbps:
            links = math.ceil(needed_gbps / fabric.uplinks.gbps)
            what = "free ports for uplinks" if fabric.shape.opaque else "uplinks"
            has, needs = show_gbps(fabric.uplink_gbps), show_gbps(needed_gbps)
            short = f"the {traffic.noun} with its maintenance buffer needs {needs}"
            message = f"{fabric.name} has {has} of uplink, and {short}"
            more = f"{links:,} {what} in place of {fabric.uplinks.links:,}"
            hint = f"Give {fabric.type} {more}, or lower the demand."
            yield origin.finding(fabric.path, "uplinks-short", message, hint)


def _check_wiring(network: Network) -> Iterator[Finding]:
    origin = network.origin
    for fabric in network.fabrics:
        unused, site = network.switches_without(fabric.uplinks, 1), network.sites[fabric.site]
        if unused:
            hint = "Give it at least one uplink for each BAG switch, or use fewer of those."
            if fabric.shape.tops_serve_planes and fabric.shape.tops.size < site.grid.planes:
                hint = "STSW k serves BAG plane k, so use no more planes than spines_per_plane."
            message = f"{fabric.name} has no link to {unused} of the BAG switches at {site.name}"
            yield origin.finding(fabric.path, "bag-unused", message, hint, "warning")


def _check_latency(network: Network) -> Iterator[Finding]:
    limit_s = network.region.demand.max_rtt_s
    for edge in round_trips(network, network.traffic):
        if limit_s is not None and edge.rtt_us > limit_s * 1e6:
            trip = f"the round trip from {edge.source} to {edge.target} is {show_us(edge.rtt_us)}"
            limit = show_us(limit_s * 1e6)
            message = f"{trip} over {show_length(edge.length_m)}, above max_rtt of {limit}"
            hint = "Reorder the fabrics, shorten the path or its backup, or raise max_rtt."
            yield network.origin.finding(("demand", "max_rtt"), "rtt", message, hint)


def _check_routing(network: Network) -> Iterator[Finding]:
    origin, routing = network.origin, network.region.routing
    sprayed = any(fabric.shape.sprays for fabric in network.fabrics)
    if routing.weights == "bag-only":
        why = "the model splits evenly inside a fabric, where DLB would adapt"
        message = f"with bag-only weights the figures are pessimistic: {why}"
        hint = "The true figure lies between the ring and the bound."
        yield origin.finding(("routing", "weights"), "static-splits", message, hint, "note")
    elif routing.weights == "bandwidth" and sprayed:
        message = "the figures assume that NSF switches honour BGP weights in their DLB groups"
        hint = "If yours do not, plan with --set routing.weights=bag-only"
        yield origin.finding(("routing", "weights"), "weighted-dlb", message, hint, "note")


def _check_choices(network: Network) -> Iterator[Finding]:
    origin, region = network.origin, network.region
    if region.lossless.control_queue == "lossy":
        path, hint = ("lossless", "control_queue"), "Use 'control_queue: lossless'."
        cause = "RoCE control packets (ACK, CNP) ride a lossy queue"
        message = f"{cause}, and each one lost stalls a flow"
        yield origin.finding(path, "lossy-control", message, hint, "warning")
    if "risk" in region.demand.survive and not risk_names(network):
        message = "'survive' has risk, and no shared risk is declared"
        yield origin.finding(("demand", "survive"), "no-risks", message, "Add 'risks'.", "warning")
    if "duct" in region.demand.survive and not network.ducts:
        message, hint = "'survive' has duct, and no route lies in one", "Give the routes 'ducts'."
        yield origin.finding(("demand", "survive"), "no-risks", message, hint, "warning")
    first, last = region.addressing.asn
    if not any(low <= first and last <= high for low, high in PRIVATE_ASNS):
        message = f"the AS numbers {first} to {last} are not all private"
        hint = "Private ranges are 64512-65534 and 4200000000-4294967294."
        yield origin.finding(("addressing", "asn"), "public-asn", message, hint, "warning")
    assumed = sum(source.assumed for source in sources_used(network))
    if assumed:
        message = f"{plural(assumed, 'figure')} of the catalogue are assumed, not sourced"
        hint = "The report lists them. Override them under 'catalog'."
        yield origin.finding(("catalog",), "assumed", message, hint, "note")


def _check_racks(design: Design) -> Iterator[Finding]:
    network, spec = design.network, design.network.region.racks
    over = [rack for rack in design.racks if spec and rack.power_w > spec.power_w]
    if spec and over:
        worst = max(over, key=lambda rack: rack.power_w)
        limit = f"more than {show_power(spec.power_w)}, up to {show_power(worst.power_w)}"
        message = f"{listed(rack.name for rack in over)} would draw {limit}"
        hint = "Give racks more power, or spread the links over more BAG switches."
        if len(worst.switches) > 1:
            hint = "The lock keeps each switch in its rack. To move one, delete its line there."
        yield network.origin.finding(("racks", "power"), "rack-power", message, hint)
