"""Whether each switch's platform and hardware can do what the region asks of them."""

from collections import defaultdict
from collections.abc import Iterator

from superspine.base.findings import Finding, listed
from superspine.design.cards import card_of, encrypts
from superspine.network.network import Fabric, Network
from superspine.routing.forms import asks_for_gate, has_one_partner
from superspine.routing.policy import SPANS, Policy
from superspine.routing.speeds import speeds_met
from superspine.routing.systems import most_paths
from superspine.spec.origin import KeyPath

GAP_EFFECTS = {
    "up": "BAG takes every uplink of {} to be worth the same",
    "spans": "no link bandwidth crosses a span, so BAG takes every path to be worth the same",
    "down": "the top switches of {} split traffic evenly over their uplinks",
    "inside": "the switches of {} split traffic evenly",
}


def check_platforms(network: Network, policy: Policy) -> Iterator[Finding]:
    yield from check_rules(network, policy)
    yield from _check_weights(network, policy)
    yield from _check_speeds(network, policy)
    # Like fabrics have like faults.
    yield from dict.fromkeys(_check_hardware(network))
    yield from _check_macsec(network)


def check_rules(network: Network, policy: Policy) -> Iterator[Finding]:
    """An error here means that the figures are of another policy than the region asks for."""
    yield from _check_gates(network, policy)
    yield from _check_bottleneck(network, policy)


def _os_path(network: Network, device: int) -> KeyPath:
    if network.devices.fabric[device] >= 0:
        return ("fabric_types", network.fabric_of(device).type, "os")
    return network.region.bag_key_path(network.sites[network.devices.site[device]].name, "os")


def _check_gates(network: Network, policy: Policy) -> Iterator[Finding]:
    path = ("routing", "aggregation")
    ungated: dict[str, Fabric] = {}
    one_step: list[str] = []
    for fabric, own in zip(network.fabrics, policy.fabrics, strict=True):
        if own.gate is None and asks_for_gate(network, fabric):
            ungated[fabric.type] = fabric
        elif own.gate and own.gate.form != "graded" and own.gate.children > 2:
            one_step.append(fabric.name)
    for fabric in ungated.values():
        top, tier = network.platform(fabric.uplinks.devices[0].start), fabric.shape.tiers[-1]
        cause = f"{top.title} has no gate"
        if top.gate != "none":
            holds = most_paths(network, tier.upper.model, top)
            cause = (
                f"it would count {tier.fan_down * tier.links} paths, and {top.title} uses {holds}"
            )
        message = f"{fabric.type} cannot aggregate conditionally: {cause}"
        hint = "The figures are without its gate. Change its `os`, or use `aggregation: always`."
        yield network.origin.finding(path, "not-expressible", message, hint)
    if one_step:
        effect = "once every top switch has lost a pod or leaf, it hides no second hole"
        message = f"the gate of {listed(one_step)} has one step: {effect}"
        hint = "The figures allow for that. FRR, SONiC and Cumulus have up to eight steps."
        yield network.origin.finding(path, "one-step-gate", message, hint, "note")


def _check_bottleneck(network: Network, policy: Policy) -> Iterator[Finding]:
    if network.region.routing.across_spans != "bottleneck":
        return
    path = ("routing", "across_spans")
    bags = [network.platform(site.devices.start) for site in network.sites]
    if unable := sorted({bag.title for bag in bags if not bag.bottleneck}):
        message = f"{listed(unable)} on the BAG switches cannot express 'bottleneck'"
        hint = "The figures are those of the sum. Use `across_spans: sum`, or change `bag.os`."
        yield network.origin.finding(path, "not-expressible", message, hint)
        return
    policies = zip(network.fabrics, policy.fabrics, strict=True)
    if summed := [fabric.name for fabric, own in policies if not own.span_link_units]:
        cause = "its top switches advertise sums"
        if not has_one_partner(network):
            cause = "a BAG switch has several partners"
        elif len(speeds := {trunk.gbps for trunk in network.span_trunks}) > 1:
            cause = "the spans' links differ in speed"
        elif any(gbps < fabric.uplinks.gbps for gbps in speeds for fabric in network.fabrics):
            cause = "a span's links are slower than its uplinks"
        elif any(gap.hop == SPANS for gap in policy.gaps):
            cause = "no link bandwidth crosses a span"
        message = f"'bottleneck' is not applied to {listed(summed)}: {cause}"
        hint = "It needs planar wiring, no loop of spans, and oversubscribed fabrics."
        yield network.origin.finding(path, "rule-not-applied", message, hint, "warning")


def _check_weights(network: Network, policy: Policy) -> Iterator[Finding]:
    fabrics = defaultdict(list)
    for gap in policy.gaps:
        kind, at = gap.hop
        fabrics[kind, gap.cause].append(network.fabrics[at].name)
    for (kind, cause), names in fabrics.items():
        message = f"{GAP_EFFECTS[kind].format(listed(names))}: {cause}"
        hint = (
            "The figures and the configs both allow for it. One platform on both sides avoids it."
        )
        yield network.origin.finding(
            ("routing", "weights"), "weights-lost", message, hint, "warning"
        )


def _check_speeds(network: Network, policy: Policy) -> Iterator[Finding]:
    origin, rules = network.origin, list(zip(network.spans, policy.speeds, strict=True))
    mixed = [span.name for span, _ in rules if len(speeds_met(network, span)) > 1]
    if mixed and not policy.spans_weighted:
        cause = (
            "the weights are equal" if not policy.bag_weighted else "no bandwidth crosses a span"
        )
        message = f"slow links of {listed(mixed)} get as much as fast ones, and fill first: {cause}"
        hint = "The figures allow for it. Use `weights: bandwidth`, and one platform on all of BAG."
        yield origin.finding(("routing", "weights"), "speeds-unweighted", message, hint, "warning")
    # With one partner, a sum tells a switch nothing unless it has someone to pass it on to.
    unheard = has_one_partner(network) and not any(own.hears_bag for own in policy.fabrics)
    if (fixed := [span.name for span, rule in rules if rule.form == "fixed"]) and not unheard:
        message = (
            f"the links of {listed(fixed)} are sent a fixed bandwidth for their speed, as a BAG "
            "switch there cannot divide a sum. So no weight shows what is lost beyond the span"
        )
        hint = "The figures and the configs allow for it. FRR, SONiC and Cumulus keep the sum."
        yield origin.finding(("routing", "weights"), "weights-lost", message, hint, "warning")


def _check_hardware(network: Network) -> Iterator[Finding]:
    origin = network.origin
    for device in (row.start for row in network.rows):
        role, model = network.devices.role[device], network.devices.model[device]
        if role == "border":
            continue
        switch, platform, path = (
            network.switch(device),
            network.platform(device),
            _os_path(network, device),
        )
        if switch.has_several_chips and not platform.several_chips:
            message = f"{model} has several ASICs, and so gets no {platform.title} config"
            hint = f"{platform.title} runs a BGP for each. Choose a fixed switch with one."
            yield origin.finding(path, "not-expressible", message, hint)
        if platform.chips and switch.chip not in platform.chips:
            message = f"{platform.title} is not known to run on the {switch.chip} of {model}"
            hint = (
                f"Buffers and power are that switch's. Name one with {' or '.join(platform.chips)}."
            )
            yield origin.finding(path, "wrong-hardware", message, hint, "warning")
        if role == "edsw" and network.devices.os[device] != "fboss":
            message = f"{platform.title} gets the BGP of a DSF's EDSWs, but not its cell fabric"
            hint = "Only the FBOSS export sets that up."
            yield origin.finding(path, "not-expressible", message, hint, "warning")


def _check_macsec(network: Network) -> Iterator[Finding]:
    unable = defaultdict(list)
    for site in network.sites:
        card = card_of(network, site.devices.start)
        if encrypts(network, site.devices.start) and not card.macsec:
            unable[site.model, card].append(site.name)
    for (model, card), sites in unable.items():
        hardware = f"the {card.name} card" if network.catalog.switches[model].slots else model
        path = network.region.bag_key_path(sites[0], "chassis")
        if card.macsec is None:
            message = f"it is not known whether {hardware} can encrypt the spans at {listed(sites)}"
            hint = f"Look in its data sheet, and set catalog.switches.{model}.macsec."
            yield network.origin.finding(path, "not-checked", message, hint, "warning")
        else:
            message = (
                f"{hardware} has no MACsec, so the spans at {listed(sites)} would run in clear"
            )
            hint = "Choose a switch or card that has it, or set `backbone.macsec: false`."
            yield network.origin.finding(path, "no-macsec", message, hint)
