"""Where traffic is dropped and why, with a cure that the model has confirmed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from superspine.base.arrays import Ints, joined, sorted_once
from superspine.base.findings import listed
from superspine.design.addresses import AddressPlan
from superspine.network.network import Fabric
from superspine.network.selectors import select
from superspine.routing.engine import Engine, Routed
from superspine.routing.interior import Drop
from superspine.routing.state import NONE

MOST_NAMED = 16
MOST_TRIED = 16


@dataclass(frozen=True)
class Remedy:
    """At most one of `drain`, `set` and `restore` is filled; none if no cure was found."""

    text: str
    drain: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    restore: tuple[str, ...] = ()
    ring_gbps: float | None = None
    ring_as_built_gbps: float | None = None
    traffic_scale: float | None = None
    traffic_scale_as_built: float | None = None


@dataclass(frozen=True)
class Blackhole:
    source: str
    target: str
    devices: tuple[str, ...]
    """The first few that drop the traffic."""
    prefixes: tuple[str, ...]
    share: float
    """Of the traffic from `source` to `target`."""
    why: str
    remedy: Remedy


def find_blackholes(
    routed: Routed, addresses: AddressPlan, fail: Sequence[str] = (), down_before: Ints = NONE
) -> list[Blackhole]:
    """A repair may undo one of `fail`, but not the cables that were down without them."""
    if not routed.carried.drops_traffic:
        return []
    network = routed.engine.network
    remedy = _find_remedy(routed, fail, down_before)
    return [
        _explain(drop, network.fabrics[source], network.fabrics[target], addresses, remedy)
        for (source, target), drop in routed.carried.drops()
    ]


def _prefixes(leaves: Ints, fabric: Fabric, addresses: AddressPlan) -> list[str]:
    if fabric.shape.opaque:
        borders = tuple((leaves - fabric.devices.start).tolist())
        return list(map(str, fabric.shape.advertisers(addresses.families)[borders]))[:MOST_NAMED]
    pods = addresses.network.devices.pod[leaves]
    prefixes: list[str] = []
    for pod in np.unique(pods)[:MOST_NAMED]:
        in_pod = leaves[pods == pod]
        if len(in_pod) == fabric.shape.leaves.size > 1:
            prefixes += map(str, addresses.pod_prefixes(fabric, pod))
        else:
            prefixes += [str(p) for leaf in in_pod for p in addresses.leaf_prefixes(leaf)]
    return prefixes[:MOST_NAMED]


def _explain(
    drop: Drop, source: Fabric, target: Fabric, addresses: AddressPlan, remedy: Remedy
) -> Blackhole:
    name = addresses.network.devices.name
    devices = [name[device] for device in drop.devices]
    prefixes = aggregates = [str(prefix) for prefix in addresses.fabric_prefixes(target)]
    if drop.leaves is not None:
        prefixes = _prefixes(drop.leaves, target, addresses)
    part = "" if drop.leaves is None or prefixes == aggregates else f"{listed(prefixes)} in "
    why = f"no route to {part}{target.name} reaches {listed(devices)}"
    if drop.attractors is not None:
        why = (
            f"the aggregate {listed(aggregates)} draws traffic to "
            f"{listed(name[bag] for bag in drop.attractors)}, where no path to {listed(prefixes)} "
            f"is left; it is discarded at {listed(devices)}"
        )
    elif drop.behind_aggregate:
        why = f"no cell path joins {listed(devices)} to {listed(prefixes)}"
    share = round(float(drop.share), 9)
    return Blackhole(
        source.name, target.name, tuple(devices[:MOST_NAMED]), tuple(prefixes), share, why, remedy
    )


def _find_remedy(routed: Routed, fail: Sequence[str], down_before: Ints) -> Remedy:
    """A drain if one works, as it needs no change on site; then a policy change; then a repair."""
    engine, network = routed.engine, routed.engine.network
    drops = [drop for _, drop in routed.carried.drops()]
    bags = np.unique(joined([drop.attractors for drop in drops if drop.attractors is not None]))
    places = zip(network.devices.site[bags], network.devices.plane[bags], strict=True)
    planes = tuple(dict.fromkeys(f"plane:{network.sites[s].name}/{p}" for s, p in places))
    for choice in dict.fromkeys([*((plane,) for plane in planes[:MOST_TRIED]), planes]):
        cured = routed.after(drained=select(network, choice).cables)
        if cured.carried.scale_left:
            return replace(_remedy(f"drain {listed(choice)}, which leaves", cured), drain=choice)

    cured = routed.under(Engine(network, replace(engine.policy, aggregated=False)))
    if cured.carried.scale_left:
        setting = "routing.aggregation=none"
        return replace(_remedy(f"no drain cures it; {setting} does, for", cured), set=(setting,))

    for selector in fail[:MOST_TRIED]:
        rest = select(network, [other for other in fail if other != selector])
        down = sorted_once(joined([down_before, rest.cables]))
        cured = engine.healthy.after(down, routed.state.drained, routed.state.slowed)
        if cured.carried.scale_left:
            remedy = _remedy(f"no drain cures it; repair {selector}, for", cured)
            return replace(remedy, restore=(selector,))
    return Remedy("no drain or single repair that was tried cures it")


def _remedy(action: str, cured: Routed) -> Remedy:
    traffic, scale = cured.network.traffic, cured.carried.scale_left
    left = (
        f"a ring of {traffic.show(scale)}" if traffic.is_ring else f"{traffic.show(scale)} the need"
    )
    return Remedy(
        f"{action} {left}",
        ring_gbps=cured.exact.ring_gbps,
        ring_as_built_gbps=cured.ring_gbps,
        traffic_scale=cured.exact.carried.scale,
        traffic_scale_as_built=cured.carried.scale,
    )
