"""The form of the policy that a region's platforms can really run."""

from dataclasses import replace
from itertools import pairwise

from superspine.network.network import Fabric, Network
from superspine.routing.policy import (
    GBPS,
    MBPS,
    SPANS,
    FabricPolicy,
    Gap,
    Gate,
    Hop,
    Policy,
    Systems,
)
from superspine.routing.scaling import plan_scaling
from superspine.routing.speeds import speed_rules
from superspine.routing.systems import bag_platforms, most_paths, routed_platforms, systems_of
from superspine.spec.backbone import SPAN_GBPS
from superspine.spec.catalog.platforms import Platform

# More than one unit leaves digits for FRR to divide.
RESCALED_UPLINK_BYTES = 8 * MBPS
UPSTREAM_FIRST = ("up", "spans", "down", "inside")
TOO_LARGE = "a sum could pass the ceiling of the switches that hear it, and cannot be divided first"


def make_policy(network: Network, systems: Systems | None = None) -> Policy:
    """What was asked for, less what a platform cannot do. The checks report each shortfall."""
    systems = systems or systems_of(network)
    gaps = _unreadable_hops(network, systems)
    while True:
        policy = _policy(network, systems, gaps)
        if not (hops := _overflowing_hops(network, policy)):
            return policy
        gaps |= dict.fromkeys(hops, TOO_LARGE)


def standing_in(policy: Policy, system: str) -> Policy:
    """Every switch's own form, run on that version of FRR, which counts in Mb/s."""
    systems = Systems(
        (system,) * len(policy.systems.bags),
        tuple((system,) * len(rows) for rows in policy.systems.fabrics),
    )
    fabrics = tuple(
        replace(
            own, unit_bytes=MBPS, uplink_bytes=RESCALED_UPLINK_BYTES if own.heard_by_bag else MBPS
        )
        for own in policy.fabrics
    )
    return replace(policy, systems=systems, unit_bytes=MBPS, fabrics=fabrics)


def has_one_partner(network: Network) -> bool:
    """Whether a BAG switch can hear of a remote fabric from only one neighbour."""
    planar = all(span.wiring == "planar" for span in network.spans)
    return planar and not network.has_loop


def asks_for_weights(network: Network, fabric: Fabric) -> bool:
    weights, shape = network.region.routing.weights, fabric.shape
    if shape.opaque:
        return False
    return weights == "bandwidth" or (weights == "bag-only" and shape.scheduled)


def has_room(fabric: Fabric) -> bool:
    """Whether each inner bundle can lose a link, and still carry its share of the uplinks' load.

    A sum shifts load off such a bundle, which then only crowds the other uplinks.
    """
    return all(
        tier.links == 1 or fabric.oversubscription >= tier.links / (tier.links - 1)
        for tier in fabric.shape.tiers
    )


def _unreadable_hops(network: Network, systems: Systems) -> dict[Hop, str]:
    if network.region.routing.weights == "equal":
        return {}
    bags = bag_platforms(network, systems)
    sessions: list[tuple[Hop, Platform, Platform]] = []
    for span in network.spans:
        a, b = (bags[site] for site in span.sites)
        sessions += [(SPANS, a, b), (SPANS, b, a)]
    for at, fabric in enumerate(network.fabrics):
        rows, bag = routed_platforms(network, systems, at), bags[fabric.site]
        sessions.append((("up", at), rows[-1], bag))
        if asks_for_weights(network, fabric):
            sessions.append((("down", at), bag, rows[-1]))
            for lower, upper in pairwise(rows):
                sessions += [(("inside", at), lower, upper), (("inside", at), upper, lower)]
    return {
        hop: f"{sender.title} sends the {sender.sends} community, which {hearer.title} ignores"
        for hop, sender, hearer in sessions
        if sender.sends not in hearer.reads
    }


def _overflowing_hops(network: Network, policy: Policy) -> list[Hop]:
    """Those nearest to the origin, as a count there may bring all later sums back in range."""
    scaling = plan_scaling(network, policy)
    # Dividing by enough for sums in Mb/s would flatten every prefix that is in a finer unit.
    coarse: list[Hop] = [
        ("up", at)
        for at, own in enumerate(policy.fabrics)
        if not own.counts_uplinks and own.unit_bytes > policy.unit_bytes
    ]
    if coarse and (scaling.overflows or scaling.scales):
        return coarse
    for kind in UPSTREAM_FIRST:
        if hops := sorted(hop for hop in scaling.overflows if hop[0] == kind):
            return hops
    return []


def _unit_bytes(network: Network, systems: Systems) -> int:
    """The unit of link bandwidth, where a switch is free to choose it."""
    bags = bag_platforms(network, systems)
    if any(bag.rescales for bag in bags):
        return MBPS
    hearers = list(bags)
    for at, fabric in enumerate(network.fabrics):
        if asks_for_weights(network, fabric):
            hearers += routed_platforms(network, systems, at)
    # BAG cannot divide, so sums must start small enough to stay under any ceiling. Otherwise they
    # are whole Gb/s, since BGP++ rounds a value above 1 Gb/s to that.
    return 1 if any(hearer.ceiling_gbps for hearer in hearers) else GBPS


def _policy(network: Network, systems: Systems, gaps: dict[Hop, str]) -> Policy:
    routing, unit_bytes = network.region.routing, _unit_bytes(network, systems)
    bag_weighted = routing.weights != "equal"
    spans_weighted = bag_weighted and SPANS not in gaps
    fabrics = tuple(
        _fabric_policy(network, systems, at, gaps, unit_bytes) for at in range(len(network.fabrics))
    )
    return Policy(
        systems=systems,
        aggregated=routing.aggregation != "none",
        bag_weighted=bag_weighted,
        spans_weighted=spans_weighted,
        unit_bytes=unit_bytes,
        fabrics=fabrics,
        speeds=speed_rules(network, bag_platforms(network, systems), spans_weighted),
        gaps=tuple(Gap(hop, cause) for hop, cause in gaps.items() if _costs(network, fabrics, hop)),
    )


def _costs(network: Network, fabrics: tuple[FabricPolicy, ...], hop: Hop) -> bool:
    """Whether anything is lost. BAG can count uplinks as well as it can be told of each."""
    kind, at = hop
    if kind == "up":
        return fabrics[at].weighted and not _sends_no_sum(network.fabrics[at])
    return kind != "down" or fabrics[at].weighted


def _sends_no_sum(fabric: Fabric) -> bool:
    return fabric.shape.one_router or has_room(fabric)


def _fabric_policy(
    network: Network, systems: Systems, at: int, gaps: dict[Hop, str], region_unit_bytes: int
) -> FabricPolicy:
    routing, fabric = network.region.routing, network.fabrics[at]
    rows, bags = routed_platforms(network, systems, at), bag_platforms(network, systems)
    weighted = asks_for_weights(network, fabric) and ("inside", at) not in gaps
    hears_bag = weighted and ("down", at) not in gaps
    counts_uplinks = _sends_no_sum(fabric) or not weighted or ("up", at) in gaps

    heard_by_bag = routing.weights != "equal" and ("up", at) not in gaps
    uplink_bytes = RESCALED_UPLINK_BYTES if region_unit_bytes == MBPS else region_unit_bytes
    too_fine = rows[-1].rescales and uplink_bytes < MBPS
    # BGP++ has one value for a peer, which a top switch that counts its paths needs for that.
    counts_paths = weighted and not hears_bag
    if counts_uplinks and (too_fine or counts_paths):
        heard_by_bag = False

    span_link_units, speeds = 0, {trunk.gbps for trunk in network.span_trunks} or {SPAN_GBPS}
    applies = counts_uplinks and has_one_partner(network) and SPANS not in gaps and len(speeds) == 1
    if routing.across_spans == "bottleneck" and applies and all(bag.bottleneck for bag in bags):
        span_link_units = min(speeds) // fabric.shape.uplink_gbps
    return FabricPolicy(
        weighted=weighted,
        hears_bag=hears_bag,
        heard_by_bag=heard_by_bag,
        gate=_gate(network, fabric, rows[-1]),
        counts_uplinks=counts_uplinks,
        span_link_units=span_link_units,
        unit_bytes=MBPS if any(row.rescales for row in rows) else region_unit_bytes,
        uplink_bytes=uplink_bytes if heard_by_bag else region_unit_bytes,
    )


def asks_for_gate(network: Network, fabric: Fabric) -> bool:
    """A top switch with one child withdraws the aggregate when it loses that."""
    if network.region.routing.aggregation != "conditional" or fabric.shape.one_router:
        return False
    return fabric.shape.tiers[-1].fan_down > 1


def _gate(network: Network, fabric: Fabric, top: Platform) -> Gate | None:
    if not asks_for_gate(network, fabric) or top.gate == "none":
        return None
    tier = fabric.shape.tiers[-1]
    gate = Gate(top.gate, tier.fan_down, tier.links)
    too_wide = gate.most_paths(0) > most_paths(network, tier.upper.model, top)
    return None if gate.counts_paths and too_wide else gate
