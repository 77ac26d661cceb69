"""A switch's peering as AVD's structured config: its lists, route maps and BGP."""

from collections import Counter
from typing import Any

from superspine.platforms.context import Context, show_bps
from superspine.platforms.routers import Router
from superspine.routing.peers import PeerGroup, Peering, Prefixes, Send
from superspine.routing.speeds import rivals

Config = dict[str, Any]


def policy_config(context: Context, router: Router) -> Config:
    peering = router.peering
    lists = peering.prefix_lists()
    shutdown = {"action": "permit", "communities": ["GSHUT"]}
    children = [(child, send.prefixes) for send in peering.sends for child in send.children]
    return {
        "prefix_lists": [_prefix_list(p) for p in lists if p.block.version == 4],
        "ipv6_prefix_lists": [_prefix_list(p) for p in lists if p.block.version == 6],
        "dynamic_prefix_lists": [_dynamic_list(*pair) for pair in children],
        "ip_community_lists": [{"name": peering.shutdown_list, "entries": [shutdown]}],
        "route_maps": _route_maps(router),
        "router_bgp": _bgp(context, router),
    }


def _prefix_list(prefixes: Prefixes) -> Config:
    block = prefixes.block
    lengths = {None: f" ge {block.prefixlen + 1}", block.prefixlen: ""}
    actions = [f"deny {excepted} le {block.max_prefixlen}" for excepted in prefixes.without]
    actions.append(f"permit {block}" + lengths.get(prefixes.length, f" eq {prefixes.length}"))
    entries = [{"sequence": 10 * n, "action": action} for n, action in enumerate(actions, 1)]
    return {"name": prefixes.name, "sequence_numbers": entries}


def _dynamic_list(child: Prefixes, aggregate: Prefixes) -> Config:
    """It matches the aggregate for as long as the FIB has a route to a leaf of that child."""
    return {
        "name": f"LIVE-{child.name}",
        "match_map": f"HAS-{child.name}",
        "prefix_list": {f"ipv{aggregate.block.version}": aggregate.name},
    }


def _matching(prefixes: Prefixes, kind: str = "prefix-list ") -> str:
    return f"{'ip' if prefixes.block.version == 4 else 'ipv6'} address {kind}{prefixes.name}"


def _route_map(name: str, entries: list[Config]) -> Config:
    numbered = []
    for number, entry in enumerate(entries, 1):
        clauses = {key: value for key, value in entry.items() if value}
        numbered.append({"sequence": 10 * number, "type": "permit", **clauses})
    return {"name": name, "sequence_numbers": numbered}


def _route_maps(router: Router) -> list[Config]:
    peering = router.peering
    drain = {"set": ["community GSHUT additive", "local-preference 0"]}
    maps = [] if peering.add_on else [_route_map("DRAIN", [drain])]
    for child in (child for send in peering.sends for child in send.children):
        maps.append(_route_map(f"HAS-{child.name}", [{"match": [_matching(child)]}]))
    drained = f"community {peering.shutdown_list}"
    for group in peering.groups:
        inbound: list[Config] = []
        for prefixes in group.accepts:
            inbound.append({"match": [_matching(prefixes), drained], "set": ["local-preference 0"]})
            inbound.append({"match": [_matching(prefixes)]})
        outbound: list[Config] = []
        for send in group.sends:
            _add_send(outbound, router, send)
        maps += [_route_map(f"{group.name}-IN", inbound), _route_map(f"{group.name}-OUT", outbound)]
    return maps


def _add_send(entries: list[Config], router: Router, send: Send) -> None:
    """Each child that is there skips a prepend, and the first that is not ends the map.

    So it never relies on prepends adding up over several entries.
    """
    fixed_bytes = router.peering.fixed_bytes(send)
    bandwidth = [f"extcommunity lbw {show_bps(fixed_bytes)}"] if fixed_bytes else []
    match = [_matching(send.prefixes)]
    for child in send.children:
        skip = {"enabled": True, "sequence_number": 10 * (len(entries) + 3)}
        entries.append({"match": [_matching(child, "dynamic prefix-list LIVE-")], "continue": skip})
        entries.append({"match": match, "set": [f"as-path prepend {router.asn}", *bandwidth]})
    entries.append({"match": match, "set": bandwidth})


def _communities(peering: Peering, group: PeerGroup) -> str:
    """Drains need the standard ones. EOS can sum only for a whole peer, not route by route."""
    fixed = {bool(peering.fixed_bytes(send)) for send in group.sends}
    assert len(fixed) == 1, f"{group.name} would need a sum on only some of its routes"
    if fixed == {True}:
        return "standard extended"
    if peering.weighted and any(send.bandwidth != "none" for send in group.sends):
        return "standard extended link-bandwidth aggregate"
    return "standard"


def _peer_group(peering: Peering, group: PeerGroup) -> Config:
    config: Config = {"name": group.name, "maximum_routes": 0}
    config["send_community"] = _communities(peering, group)
    if group.bfd:
        config["bfd"] = True
    if group.counted:
        config["link_bandwidth"] = {"enabled": True, "default": show_bps(peering.unit_bytes)}
    return config


def _family(peering: Peering, version: int) -> Config:
    groups: list[Config] = []
    for group in peering.groups:
        if version in group.families:
            maps = {"route_map_in": f"{group.name}-IN", "route_map_out": f"{group.name}-OUT"}
            groups.append({"name": group.name, "activate": True, **maps})
            if version == 4 and group.ipv4_over_ipv6:
                over_ipv6 = {"enabled": True, "originate": True}
                groups[-1]["next_hop"] = {"address_family_ipv6": over_ipv6}
    networks = [{"prefix": str(p)} for p in peering.originates if p.version == version]
    family = {"peer_groups": groups} | ({"networks": networks} if networks else {})
    return {f"address_family_ipv{version}": family} if groups else {}


def _paths_needed(context: Context, router: Router) -> int:
    """No more than the design can use, as each platform has a limit of its own."""
    network = context.design.network
    widths = Counter(
        rivals(network, network.span_of(port.trunk)) if port.trunk.kind == "span" else port.trunk
        for port in router.ports
    )
    return min(max(widths.values(), default=1), router.peering.max_paths)


def _bgp(context: Context, router: Router) -> Config:
    peering = router.peering
    bgp = {
        "as": str(router.asn),
        "peer_groups": [_peer_group(peering, group) for group in peering.groups],
        "neighbors": [
            {"ip_address": s.peer_address, "peer_group": s.group, "remote_as": str(port.peer_asn)}
            for port in router.ports
            for s in port.sessions
        ],
        **_family(peering, 4),
        **_family(peering, 6),
    }
    if peering.add_on:
        return bgp
    paths = _paths_needed(context, router)
    bgp["router_id"] = router.router_id
    bgp["bgp"] = {"default": {"ipv4_unicast": False}}
    bgp["maximum_paths"] = {"paths": paths, "ecmp": paths}
    # AVD has no keys for these commands.
    commands = [f"ucmp mode 1 {router.platform.weight_steps}"] if peering.weighted else []
    if peering.shadows_aggregate:
        commands.append("bgp advertise-inactive")
    else:
        bgp["updates"] = {"wait_install": True}
    return bgp | {"eos_cli": "\n".join(commands)} if commands else bgp
