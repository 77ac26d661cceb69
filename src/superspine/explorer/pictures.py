"""A layout in a scenario, as the JSON that the page draws. Loads are at the need."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from superspine.base.arrays import Floats, Ints, contains
from superspine.base.units import plural, show_gbps, show_length
from superspine.explorer.layouts import Group, Layout, lay_out, names_of
from superspine.explorer.scenario import Scenario
from superspine.explorer.traces import Trace
from superspine.network.network import Span, Trunk
from superspine.network.selectors import ports_of, risk_names
from superspine.report.drawings import WIDTH, site_map


def picture(scenario: Scenario, view: str, trace: Trace | None) -> dict[str, Any]:
    network = scenario.network
    layout = lay_out(network, view)
    groups = [group for _, row in layout.rows for group in row]
    result: dict[str, Any] = {
        "crumbs": [
            {"view": own, "title": title} for own, title in [("region", "region"), *layout.crumbs]
        ],
        "rows": [{"title": title, "nodes": len(row)} for title, row in layout.rows if row],
        "nodes": [_node(scenario, group) for group in groups],
        "links": list(_links(scenario, layout, groups, trace)),
        "also": layout.also,
    }
    if view == "region":
        drawn = site_map(network)
        result["map_height"] = drawn.height
        for node in result["nodes"]:
            x, node["y"] = drawn.sites[node["label"]]
            node["x"] = x / WIDTH
        result["also"] = [f"risk:{name}" for name in risk_names(network)]
        result["also"] += [f"duct:{name}" for name in network.ducts]
    elif layout.device is not None:
        result["cards"] = _cards(scenario, layout.device, trace)
    return result


def _node(scenario: Scenario, group: Group) -> dict[str, object]:
    devices = group.devices if group.members is None else group.members
    counts = {name: int(marked[devices].sum()) for name, marked in scenario.marks.items()}
    texts = {key: getattr(group, key) for key in ("label", "short", "about", "selector", "view")}
    return texts | {"switches": len(devices), **counts}


def _links(
    scenario: Scenario, layout: Layout, groups: list[Group], trace: Trace | None
) -> Iterator[dict[str, object]]:
    """All the bundles between two groups are one link, with the load of the fullest."""
    network = scenario.network
    group_of = np.full(network.size, -1)
    for number, group in enumerate(groups):
        group_of[group.devices] = number
    ends = ["+".join(names_of(network, group.devices)) for group in groups]
    for part in layout.trunks:
        trunks = part.trunks if isinstance(part, Span) else (part,)
        a, b = (group_of[end[part.bundles]] for end in (network.bundles.a, network.bundles.b))
        shown = np.flatnonzero((a >= 0) & (b >= 0))
        pairs, which = np.unique(a[shown] * len(groups) + b[shown], return_inverse=True)
        loads, *columns = np.hstack([_bundles(scenario, own, trace) for own in trunks])[:, shown]
        peak = np.zeros(len(pairs))
        np.maximum.at(peak, which, loads)
        sums = [np.bincount(which, column, len(pairs)).tolist() for column in columns]
        speeds = " and ".join(f"{gbps}G" for gbps in sorted({own.gbps for own in trunks}))
        length = show_length(max(own.length_m for own in trunks))
        for pair, load, total, live, undrained, unknown, usable_gbps, share in zip(
            pairs.tolist(), peak, *sums, strict=True
        ):
            near, far = divmod(pair, len(groups))
            selectors = [f"link:{ends[near]},{ends[far]}"]
            if isinstance(part, Span) and not layout.crumbs:
                selectors += part.route_selectors
            yield {
                "ends": [near, far],
                "label": f"{groups[near].label} to {groups[far].label}",
                "about": f"{plural(round(total), 'link')} of {speeds}, {length}",
                "tag": show_gbps(usable_gbps),
                "selectors": selectors,
                "links": round(total),
                "down": round(total - live),
                "drained": round(live - undrained),
                "unknown": round(unknown),
                "load": round(load, 6),
                "traced": round(share, 9),
            }


def _bundles(scenario: Scenario, trunk: Trunk, trace: Trace | None) -> Floats:
    """A column for each bundle, with the rows that `_links` unpacks."""
    network, state = scenario.network, scenario.routed.state.links[trunk]
    links, load = network.bundles.links[trunk.bundles], scenario.loads.of(trunk).max(axis=0)
    unseen = network.cables.bundle[scenario.start.unknown_cables] - trunk.bundles.start
    unknown = np.bincount(unseen[(unseen >= 0) & (unseen < len(links))], minlength=len(links))
    # Drained links are no capacity, unless traffic has no other way.
    usable = np.where((state.undrained == 0) & (load > 0), state.live, state.usable)
    traced = np.zeros(len(links))
    if trace:
        traced = trace.loads.carried(trunk).sum(axis=0) / trace.sent_gbps
    return np.array(
        [load, links, state.live, state.undrained, unknown, usable * trunk.gbps, traced]
    )


def _cards(scenario: Scenario, device: int, trace: Trace | None) -> list[dict[str, object]]:
    network = scenario.network
    name, switch = network.devices.name[device], network.switch(device)
    cables, ends, cages = ports_of(network, device)
    chassis = int(network.devices.cards[device])
    is_border = network.devices.role[device] == "border"
    per_card = int(cages.max(initial=0)) + 1 if is_border else switch.cages
    cards: list[dict[str, object]] = []
    for card in range(max(chassis, 1)):
        own = range(card * per_card, (card + 1) * per_card)
        label = f"card {card + 1}" if chassis else "ports"
        selector = f"card:{name}/{card + 1}" if chassis else f"device:{name}"
        drawn = [_cage(scenario, name, cables[cages == n], ends[cages == n], trace) for n in own]
        cards.append({"label": label, "selector": selector, "cages": drawn})
    return cards


def _cage(
    scenario: Scenario, name: str, cables: Ints, ends: Ints, trace: Trace | None
) -> dict[str, object] | None:
    """None if it is empty, or faces GPUs."""
    if not len(cables):
        return None
    network, state = scenario.network, scenario.routed.state
    down, drained = contains(state.failed, cables), contains(state.drained, cables)
    load = traced = 0.0
    peers = []
    for cable, end, is_down, is_drained in zip(cables, ends, down, drained, strict=True):
        trunk = network.trunk_of(cable)
        bundle = network.cables.bundle[cable] - trunk.bundles.start
        peers.append(network.devices.name[int(network.device_at(cable, 1 - end))])
        if not is_down and not (is_drained and state.links[trunk].undrained[bundle]):
            load = max(load, scenario.loads.of(trunk)[:, bundle].max())
            if trace:
                links = state.links[trunk]
                in_use = links.undrained[bundle] or links.live[bundle]
                traced += trace.loads.carried(trunk)[:, bundle].sum() / in_use / trace.sent_gbps
    port = network.port_name(cables[0], ends[0])
    return {
        "label": port,
        "about": f"to {', '.join(dict.fromkeys(peers))}",
        "view": f"device:{peers[0]}",
        "selectors": [
            f"cage:{name}/{port}",
            *(f"cable:{network.cable_id(cable)}" for cable in cables),
        ],
        "links": len(cables),
        "down": int(down.sum()),
        "drained": int((drained & ~down).sum()),
        "unknown": int(contains(scenario.start.unknown_cables, cables).sum()),
        "load": round(load, 6),
        "traced": round(traced, 9),
    }
