"""A switch as plain data, for users' templates. docs/templates.md describes each key.

Within a version, keys are only ever added.
"""

from typing import Any

from superspine.design import profiles
from superspine.design.profiles import Profile
from superspine.network.cages import first_electrical, ports_in_cage
from superspine.platforms import context as shared
from superspine.platforms.context import Context
from superspine.platforms.routers import Port, Router
from superspine.routing.peers import PeerGroup, Peering, Prefixes, Send

Data = dict[str, Any]

VERSION = 1


def describe(context: Context, router: Router) -> Data:
    assert router.device is not None
    network, peering, at = context.design.network, router.peering, router.device
    devices, keys = network.devices, context.keys
    return {
        "version": VERSION,
        "name": router.name,
        "role": devices.role[at],
        "site": network.sites[devices.site[at]].name,
        "fabric": network.fabric_of(at).name if devices.fabric[at] >= 0 else None,
        "model": devices.model[at],
        "os": devices.os[at],
        "add_on": peering.add_on,
        "asn": router.asn,
        "router_id": None if peering.add_on else router.router_id,
        "loopback": router.loopback and str(router.loopback),
        "ports": [_port(context, router, port) for port in router.ports],
        "weighted": peering.weighted,
        "max_paths": peering.max_paths,
        "originates": list(map(str, peering.originates)),
        "discards": list(map(str, peering.discards)),
        "prefix_lists": list(map(_prefix_list, peering.prefix_lists())),
        "peer_groups": [_group(peering, group) for group in peering.groups],
        "bfd": {"interval_ms": shared.BFD_INTERVAL_MS, "multiplier": shared.BFD_MULTIPLIER},
        "queues": None if peering.add_on else _queues(context, router),
        "macsec_key": keys and {"ckn": keys.ckn, "cak": keys.cak},
    }


def _port(context: Context, router: Router, port: Port) -> Data:
    gbps, ours = port.trunk.gbps, not router.peering.add_on
    cage = {
        "number": port.cage + 1,
        "ports": ports_in_cage(router.switch, gbps),
        "first_lane": first_electrical(router.switch, gbps, port.lane),
    }
    return {
        "name": port.name,
        "gbps": gbps,
        "mtu_bytes": shared.PORT_MTU_BYTES,
        "cage": cage if ours else None,
        "channel_ghz": port.channel_ghz,
        "macsec": port.trunk.macsec,
        "peer": port.peer,
        "peer_port": port.peer_port,
        "peer_asn": port.peer_asn,
        "sessions": [session._asdict() for session in port.sessions],
        "buffer": _buffer(context.profile(port)),
    }


def _buffer(profile: Profile | None) -> Data | None:
    if profile is None:
        return None
    return {
        "profile": profile.name,
        "length_m": profile.length_m,
        "headroom_bytes": profile.headroom_bytes,
        "xon_bytes": profile.xon_bytes,
        "xoff_bytes": profile.xoff_bytes,
    }


def _queues(context: Context, router: Router) -> Data:
    low_bytes, high_bytes = context.ecn_bytes(router)
    marks = context.dscp_priorities.items()
    return {
        "lossless": context.lossless,
        "markings": [{"dscp": dscp, "priority": priority} for dscp, priority in marks],
        "ecn_min_bytes": low_bytes,
        "ecn_max_bytes": high_bytes,
        "ecn_percent": profiles.ECN_PERCENT,
    }


def _prefix_list(prefixes: Prefixes) -> Data:
    block = prefixes.block
    return {
        "name": prefixes.name,
        "family": block.version,
        "block": str(block),
        "min_length": prefixes.length or block.prefixlen + 1,
        "max_length": prefixes.length or block.max_prefixlen,
        "without": list(map(str, prefixes.without)),
    }


def _group(peering: Peering, group: PeerGroup) -> Data:
    return {
        "name": group.name,
        "families": group.families,
        "ipv4_over_ipv6": group.ipv4_over_ipv6,
        "bfd": group.bfd,
        "each_path_bps": 8 * peering.unit_bytes if group.counted else None,
        "accepts": [prefixes.name for prefixes in group.accepts],
        "sends": [_send(peering, send) for send in group.sends],
    }


def _send(peering: Peering, send: Send) -> Data:
    fixed_bytes = peering.fixed_bytes(send)
    bandwidth = "sum" if peering.weighted and send.bandwidth != "none" else "none"
    bottleneck = None
    if send.bottleneck:
        bottleneck = {"each_path_bps": 8 * send.uplink_bytes * send.bottleneck[0]}
    return {
        "prefix_list": send.prefixes.name,
        "bandwidth": "fixed" if fixed_bytes else bandwidth,
        "fixed_bps": fixed_bytes and 8 * fixed_bytes,
        "gate": _gate(send),
        "divide": [
            {"from_asn": asn, "by": scale.divisor, "most_mbps": scale.most}
            for asn, scale in send.scales
        ],
        "bottleneck": bottleneck,
        "slower_by": send.slower.divisor if send.slower else 1,
    }


def _gate(send: Send) -> Data | None:
    if send.gate is None:
        return None
    grades = range(send.gate.grades, 0, -1) if send.gate.counts_paths else ()
    return {
        "form": send.gate.form,
        "steps": [{"most_paths": send.gate.most_paths(n), "prepends": n} for n in grades],
        "pods": [child.name for child in send.children],
    }
