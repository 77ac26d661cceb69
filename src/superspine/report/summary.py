"""summary.json, which the report is also drawn from."""

from typing import Any

from superspine.analysis.checks.assumptions import sources_used
from superspine.analysis.checks.confirmations import to_confirm
from superspine.analysis.checks.latency import round_trips
from superspine.analysis.checks.optics import grey_margin_db
from superspine.analysis.checks.osnr import osnr_margin_db
from superspine.analysis.study import Study
from superspine.base.results import to_json
from superspine.design.design import Design
from superspine.design.optics import payload_share
from superspine.design.racks import Rack
from superspine.network.network import Fabric, FibreRoute, Network, Site, Span
from superspine.workload.demand import with_step_times

SUMMARY_VERSION = 1


def summarise(study: Study) -> dict[str, Any]:
    network, region = study.network, study.network.region
    encrypted = any(span.macsec for span in network.spans)
    share = payload_share(region.lossless.payload_bytes, encrypted)
    ring_gbps = study.healthy.ring_gbps
    summary = {
        "version": SUMMARY_VERSION,
        "name": region.name,
        "gpus": network.gpus,
        "switches": network.size,
        "cables": len(network.cables.bundle),
        "power_w": study.design.power_w,
        "cost": study.design.cost.parts,
        "total_cost": study.design.cost.total,
        "costs": study.design.cost,
        "traffic_scale": study.healthy.traffic_scale,
        "traffic_scale_as_built": study.healthy.traffic_scale_as_built,
        "traffic": with_step_times(study.design, study.healthy).traffic,
        "demand_gbps": study.healthy.demand_gbps,
        "ring_gbps": ring_gbps,
        "ring_as_built_gbps": study.healthy.ring_as_built_gbps,
        "ring_payload_gbps": None if ring_gbps is None else round(ring_gbps * share, 1),
        "bound_gbps": study.healthy.bound_gbps,
        "bottlenecks": study.healthy.bottlenecks,
        "findings": study.findings,
        **_resilience(study),
        "sites": {site.name: _site(network, site) for site in network.sites},
        "fabrics": {fabric.name: _fabric(network, fabric) for fabric in network.fabrics},
        "spans": [_span(study.design, span) for span in network.spans],
        "racks": {rack.name: _rack(network, rack) for rack in study.design.racks},
        "ring_edges": round_trips(network, network.ring),
        "assumed": [source for source in sources_used(network) if source.assumed],
        "to_confirm": to_confirm(network, study.routed.engine.policy),
    }
    return to_json(summary)


def _resilience(study: Study) -> dict[str, Any]:
    if study.resilience is None:
        nothing = dict.fromkeys(("maintenance", "doubles", "availability"))
        return {"failures": {}, **nothing, "platforms": {}, "hose_bounded": False}
    parts = to_json(study.resilience)
    for kind, result in parts["failures"].items():
        result["must_survive"] = kind in study.network.region.demand.survive
        result["fix"] = study.resilience.fixes.get(kind)
    return parts


def _site(network: Network, site: Site) -> dict[str, object]:
    fabrics = [fabric for fabric in network.fabrics if network.sites[fabric.site] is site]
    return {
        "gpus": sum(fabric.shape.gpus for fabric in fabrics),
        "fabrics": [fabric.name for fabric in fabrics],
        "planes": site.grid.planes,
        "per_plane": site.grid.per_plane,
        "chassis": site.model,
        "os": network.devices.os[site.devices.start],
        "cards": site.cards,
        "ports_used": site.cages_used,
        "ports": network.catalog.switches[site.model].max_cages,
    }


def _rack(network: Network, rack: Rack) -> dict[str, object]:
    switches = sorted(rack.switches.items())
    return {
        "site": rack.site.name,
        "hall": rack.hall,
        "feed": rack.feed,
        "power_w": rack.power_w,
        "switch_units": rack.height_units,
        "switches": {network.devices.name[device]: unit for unit, device in switches},
    }


def _fabric(network: Network, fabric: Fabric) -> dict[str, object]:
    return {
        "site": network.sites[fabric.site].name,
        "type": fabric.type,
        "kind": fabric.shape.spec.kind,
        "os": sorted(set(network.devices.os[fabric.devices])),
        "gpus": fabric.shape.gpus,
        "switches": fabric.shape.switches,
        "uplinks": fabric.uplinks.links,
        "uplink_gbps": fabric.uplink_gbps,
        "needed_gbps": network.uplink_needs_gbps[fabric],
        "oversubscription": round(fabric.oversubscription, 4),
        "length_m": fabric.uplinks.length_m,
        "optic": fabric.uplinks.optic,
    }


def _span(design: Design, span: Span) -> dict[str, object]:
    """Its length, optic and margin are those of its worst route."""
    payload_bytes = design.network.region.lossless.payload_bytes
    share, clear_share = (payload_share(payload_bytes, macsec) for macsec in (span.macsec, False))
    longest = max(span.trunks, key=lambda trunk: trunk.length_m)
    margins_db = [grey_margin_db(design.network, span, route) for route in span.routes]
    optics = design.network.catalog.optics
    coherent = [trunk.links for trunk in span.trunks if optics[trunk.optic].is_coherent]
    return {
        "between": list(span.spec.between),
        "links": span.links,
        "gbps": span.gbps,
        "needed_gbps": span.needed_gbps,
        "ring_edges": span.ring_edges,
        "entries": span.entries,
        "wiring": span.wiring,
        "protection": span.spec.protection,
        "length_m": longest.length_m,
        "optic": longest.optic,
        "loss_margin_db": min((own for own in margins_db if own is not None), default=None),
        "fibre_pairs": sum(design.lines[route].pairs for route in span.routes),
        "wavelengths": sum(coherent) or None,
        "macsec": span.macsec,
        "macsec_overhead": round(1 - share / clear_share, 5),
        "payload_gbps": round(span.gbps * share, 1),
        "lossless": span.spec.lossless,
        "routes": {route.name: _route(design, span, route) for route in span.routes},
    }


def _route(design: Design, span: Span, route: FibreRoute) -> dict[str, object]:
    network, line = design.network, design.lines[route]
    return {
        "length_m": route.spec.length_m,
        "links": route.links,
        "link_gbps": route.trunk.gbps,
        "optic": route.trunk.optic,
        "fibre_rtt_us": round(
            2 * route.spec.length_m * network.catalog.fibre.delay_ns_per_m / 1e3, 2
        ),
        "fibre_pairs": line.pairs,
        "pairs_owned": route.spec.pairs,
        "loss_db": route.spec.loss_db,
        "loss_margin_db": grey_margin_db(network, span, route),
        "osnr_margin_db": osnr_margin_db(design, span, route),
        "amplified_sections": line.sections,
        "ducts_m": route.spec.ducts_m,
    }
