"""The config of BGP++, FBOSS's BGP daemon. Enum values are those of its thrift files."""

from typing import Any

from superspine.platforms.context import Context
from superspine.platforms.routers import Port, Router, Session
from superspine.routing.arithmetic import UPLINK_UNITS
from superspine.routing.peering import PeerGroup, Prefixes
from superspine.spec.fabric_types import Prefix

Config = dict[str, Any]

NO_BANDWIDTH, CONFIGURED_BANDWIDTH, SUM_RECEIVED = 0, 2, 3
DROP_RECEIVED, ACCEPT_RECEIVED = 0, 1
MATCH_COMMUNITY, MATCH_PREFIX = 3, 5
SET_LOCAL_PREF, PERMIT, DENY = 3, 5, 6
EQUAL, AT_LEAST = 1, 2
ALL_OF, RESULT_DENY, NEXT_TERM, UNDRAINED = 1, 2, 3, 0
GRACEFUL_SHUTDOWN = "65535:0"


def bgp_config(context: Context, router: Router) -> Config:
    network, peering = context.design.network, router.peering
    assert router.device is not None
    originates = peering.originates
    if router.core_sessions:
        # A real DSF has no router behind its EDSWs, so they originate its prefixes.
        originates = context.peerings.core(int(network.devices.fabric[router.device])).originates
    in_use = {session.group for port in router.ports for session in port.sessions}
    groups = [group for group in peering.groups if group.name in in_use]
    networks = {
        f"networks{v}": [
            {"prefix": str(p), "install_to_fib": False} for p in originates if p.version == v
        ]
        for v in (4, 6)
    }
    statements = []
    for group in groups:
        statements.append(_statement(f"{group.name}-IN", group.accepts, lower_drained=True))
        sent = tuple(send.prefixes for send in group.sends)
        statements.append(_statement(f"{group.name}-OUT", sent, lower_drained=False))
    return {
        "router_id": router.router_id,
        "local_as_4_byte": router.asn,
        "hold_time": 9,
        "drain_state": UNDRAINED,
        "compute_ucmp_from_link_bandwidth_community": peering.weighted,
        "ucmp_width": network.catalog.chips[router.switch.chip].group_width,
        **networks,
        "policies": {"bgp_policy_statements": statements},
        "peer_groups": [_group(router, group) for group in groups],
        "peers": [_peer(port, session) for port in router.ports for session in port.sessions],
    }


def _peer(port: Port, session: Session) -> Config:
    address = session.address.partition("/")[0]
    return {
        "description": f"{port.peer} {port.peer_port}",
        "local_addr": address,
        "peer_addr": session.peer_address,
        "next_hop4": "0.0.0.0" if session.family == 6 else address,
        "next_hop6": address if session.family == 6 else "::",
        "remote_as_4_byte": port.peer_asn,
        "peer_group_name": session.group,
    }


def _group(router: Router, group: PeerGroup) -> Config:
    weighted, bandwidth = router.peering.weighted, group.sends[0].bandwidth
    advertise = SUM_RECEIVED if weighted and bandwidth == "sum" else NO_BANDWIDTH
    config: Config = {
        "name": group.name,
        "disable_ipv4_afi": 4 not in group.families,
        "disable_ipv6_afi": 6 not in group.families,
        "v4_over_v6_nexthop": 4 in group.families and not group.on_ipv4,
        "next_hop_self": True,
        "ingress_policy_name": f"{group.name}-IN",
        "egress_policy_name": f"{group.name}-OUT",
        "receive_link_bandwidth": ACCEPT_RECEIVED if weighted else DROP_RECEIVED,
        "advertise_link_bandwidth": advertise,
    }
    if bandwidth == "uplink" or (weighted and router.peering.originates):
        units = UPLINK_UNITS if bandwidth == "uplink" else 1
        config["advertise_link_bandwidth"] = CONFIGURED_BANDWIDTH
        config["link_bandwidth_bps"] = f"{units}M"
    return config


def _prefix_match(block: Prefix, operator: int, length: int) -> Config:
    lengths = [{"compare_operator": operator, "value": length}]
    entry = {"base_prefix": str(block), "prefix_len_ranges": lengths}
    return {"type": MATCH_PREFIX, "prefix_filters": {"prefixes": [entry]}}


def _term(matches: list[Config], actions: list[Config]) -> Config:
    return {
        "policy_match_entries": {"match_logic_type": ALL_OF, "match_entries": matches},
        "policy_action_entries": actions,
        "term_miss_action": NEXT_TERM,
    }


def _statement(name: str, allowed: tuple[Prefixes, ...], lower_drained: bool) -> Config:
    drained = {"type": MATCH_COMMUNITY, "communities_filter": {"communities": [GRACEFUL_SHUTDOWN]}}
    lower = {"type": SET_LOCAL_PREF, "set_local_pref": {"local_pref": 0}}
    terms = []
    # Lists with an exception go last, so that it denies nothing which another list permits.
    for prefixes in sorted(allowed, key=lambda prefixes: bool(prefixes.without)):
        for block in prefixes.without:
            terms.append(_term([_prefix_match(block, AT_LEAST, block.prefixlen)], [{"type": DENY}]))
        match = _prefix_match(
            prefixes.block, EQUAL if prefixes.length else AT_LEAST, prefixes.length or 1
        )
        if lower_drained:
            terms.append(_term([match, drained], [lower, {"type": PERMIT}]))
        terms.append(_term([match], [{"type": PERMIT}]))
    return {"name": name, "policy_entries": terms, "result": RESULT_DENY}
