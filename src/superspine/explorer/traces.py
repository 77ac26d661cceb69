"""Where the routing takes one entry of the traffic, or one fabric's traffic to another."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from superspine.base.findings import refusal, suggest
from superspine.base.results import NOT_IN_JSON
from superspine.explorer.loads import Loads
from superspine.explorer.scenario import Scenario
from superspine.network.network import Fabric, Network
from superspine.network.traffic import Traffic
from superspine.routing.bgp import Direction
from superspine.routing.carried import Carried
from superspine.routing.engine import Routed
from superspine.routing.paths import Flow
from superspine.spec.traffic import Edge, Entry


@dataclass(frozen=True)
class TracedHop:
    source: str
    target: str
    length_m: float
    bundles: int
    of_bundles: int
    share: float
    """Of all that is traced."""
    load: float
    least_load: float
    """Of the fullest link that it uses and of the emptiest, with all the traffic."""
    own_load: float | None
    """The most that the entry alone puts on a link. A pair of fabrics has no rate."""


@dataclass(frozen=True, eq=False)
class Trace:
    hops: list[TracedHop]
    dropped: float
    loads: Loads = field(metadata=NOT_IN_JSON)
    sent_gbps: float = field(metadata=NOT_IN_JSON)


def trace_pair(scenario: Scenario, text: str) -> Trace:
    """`SOURCE,TARGET`."""
    names = [fabric.name for fabric in scenario.network.fabrics]
    source, _, target = text.partition(",")
    for name in (source, target):
        if name not in names or source == target:
            message = f"{text!r} is not two different fabrics"
            raise refusal("unknown-name", message, suggest(name, names))
    flow = Entry(text, "flow", 1, (names.index(source), names.index(target)))
    return _trace(scenario, scenario.routed.carry(Traffic((flow,))), flow)


def trace_entry(scenario: Scenario, name: str) -> Trace:
    entries = {entry.name: entry for entry in scenario.network.traffic.entries}
    if name not in entries:
        raise refusal("unknown-name", f"the traffic has no entry {name!r}", suggest(name, entries))
    return _trace(scenario, scenario.routed.carried, entries[name])


def _trace(scenario: Scenario, carried: Carried, entry: Entry) -> Trace:
    routed, members = scenario.routed, carried.members[entry]
    pairs = entry.pairs(members)
    loads = Loads(routed, carried.loads_of(entry))
    # A hose's rate is each fabric's total.
    sent_gbps = entry.gbps * max(len(members) if entry.kind == "hose" else len(pairs), 1)
    has_rate = entry in scenario.network.traffic.entries
    directions = dict.fromkeys(direction for pair in pairs for direction in _way(routed, pair))
    hops = []
    for trunk, end in directions:
        gbps = loads.carried(trunk)[end]
        used = gbps > 0
        if not used.any():
            continue
        totals = scenario.loads.of(trunk)[end][used]
        hops.append(
            TracedHop(
                source=_tier_name(scenario.network, trunk.devices[end].start),
                target=_tier_name(scenario.network, trunk.devices[1 - end].start),
                length_m=trunk.length_m,
                bundles=int(used.sum()),
                of_bundles=len(used),
                share=round(float(gbps.sum()) / sent_gbps, 9),
                load=round(float(totals.max()), 6),
                least_load=round(float(totals.min()), 6),
                own_load=round(float(loads.of(trunk)[end].max()), 6) if has_rate else None,
            )
        )
    wanted = entry.pairs()
    lost = [_dropped(routed.flow(pair)) if {*pair} <= {*members} else 1 for pair in wanted]
    return Trace(hops, sum(lost) / max(len(wanted), 1), loads, sent_gbps)


def _dropped(flow: Flow) -> float:
    return float(sum(drop.share for drop in flow.drops))


def _way(routed: Routed, pair: Edge) -> Iterator[Direction]:
    """Up the source, across the spans, and down the target."""
    network = routed.network
    source, target = (network.fabrics[at] for at in pair)
    yield from _outward(source)
    loaded, directions = routed.flow(pair).loads, routed.engine.backbones.arcs.items()
    used = [direction for direction, arcs in directions if arcs in loaded]
    reached = [source.site]
    for here in reached:
        for trunk, end in used:
            near, far = network.site_at(trunk, end), network.site_at(trunk, 1 - end)
            if near == here:
                if far not in reached:
                    reached.append(far)
                yield trunk, end
    yield from ((trunk, 1 - end) for trunk, end in reversed(_outward(target)))


def _outward(fabric: Fabric) -> list[Direction]:
    ends = [fabric.shape.inner_end(tier) for tier in fabric.shape.tiers]
    return [*zip(fabric.tiers, ends, strict=True), (fabric.uplinks, 0)]


def _tier_name(network: Network, device: int) -> str:
    devices = network.devices
    if devices.fabric[device] < 0:
        return f"{network.sites[devices.site[device]].name} BAG"
    return f"{network.fabric_of(device).name} {devices.role[device].upper()}"
