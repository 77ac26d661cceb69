"""Arista AVD's structured config for a router, and the EOS CLI text that pyavd makes of it."""

import importlib.util
from collections.abc import Iterator
from typing import Any

import yaml

from superspine.base.findings import MachineError
from superspine.design import profiles
from superspine.network.cages import ELECTRICAL_LANES
from superspine.platforms import context as shared
from superspine.platforms.context import Context, File, GateTable
from superspine.platforms.macsec import REKEY_S, type_7
from superspine.platforms.references import names_of, require
from superspine.platforms.routers import Port, Router, name_on
from superspine.routing.arithmetic import UPLINK_UNITS
from superspine.routing.peering import ADD_ON, PeerGroup, Prefixes, prefix_lists
from superspine.spec.catalog.platforms import ABILITIES

Config = dict[str, Any]
DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
MAX_PATHS = ABILITIES["eos"].max_paths


def files(context: Context) -> Iterator[File]:
    render = _can_render(context)
    gates = GateTable()
    headroom = ["device,port,profile,headroom_bytes,xon_bytes,xoff_bytes\n"]
    for router in context.routers():
        context.cannot_express(router, "EOS")
        gates.add(router)
        structured = structured_config(context, router)
        check_eos(structured)
        stem = router.name + ".add-on" * router.peering.add_on
        yield f"{stem}.yml", yaml.dump(structured, Dumper=DUMPER, sort_keys=False)
        if render:
            yield f"{stem}.cfg", _cli_text(structured)
        for port in [] if router.peering.add_on else router.ports:
            profile = context.profile(port)
            sizes = f"{profile.headroom_bytes},{profile.xon_bytes},{profile.xoff_bytes}"
            headroom.append(
                f"{router.name},{name_on('eos', router, port)},{profile.name},{sizes}\n"
            )
    yield "headroom.csv", "".join(headroom)
    yield from gates.files()
    message = (
        "EOS has no public syntax for PFC headroom on these chips, so the configs do not set it"
    )
    hint = "Apply headroom.csv with Arista's help. Without it, long links drop packets."
    context.tell("warning", ("lossless",), "not-expressible", message, hint)


def _can_render(context: Context) -> bool:
    if importlib.util.find_spec("pyavd") is None:
        message = "pyavd is not installed, so there is structured config but no CLI text"
        context.tell("warning", (), "no-extra", message, "Install superspine with [eos].")
        return False
    return True


def _cli_text(structured: Config) -> str:
    import pyavd

    result = pyavd.validate_structured_config(structured)
    if result.validated_data is None:
        first = result.validation_result.violations[0]
        raise MachineError(f"pyavd refuses {structured['hostname']}: {first.path}: {first.message}")
    return str(pyavd.get_device_config(result.validated_data))


def structured_config(context: Context, router: Router) -> Config:
    peering = router.peering
    lists = prefix_lists(peering)
    shutdown = {
        "name": _shutdown_list(router),
        "entries": [{"action": "permit", "communities": ["GSHUT"]}],
    }
    config = {
        "ethernet_interfaces": [_interface(context, router, port) for port in router.ports],
        "prefix_lists": [_prefix_list(p) for p in lists if p.block.version == 4],
        "ipv6_prefix_lists": [_prefix_list(p) for p in lists if p.block.version == 6],
        "ip_community_lists": [shutdown],
        "route_maps": _route_maps(router),
        "router_bgp": _bgp(router),
    }
    if not peering.add_on:
        config = _whole_switch(context, router) | config
    return {key: value for key, value in config.items() if value != []}


def _shutdown_list(router: Router) -> str:
    return f"{ADD_ON}-GSHUT" if router.peering.add_on else "GSHUT"


def _whole_switch(context: Context, router: Router) -> Config:
    peering = router.peering
    discards = {
        v: [{"prefix": str(p), "interface": "Null0"} for p in peering.discards if p.version == v]
        for v in (4, 6)
    }
    ipv4 = {"ip_routing": True, "ip_routing_ipv6_interfaces": True}
    return {
        **(ipv4 if 4 in context.design.addresses.families else {}),
        "hostname": router.name,
        "service_routing_protocols_model": "multi-agent",
        "ipv6_unicast_routing": True,
        "loopback_interfaces": [
            {"name": "Loopback0", "ipv6_addresses": [f"{router.loopback}/128"]}
        ],
        **_lossless(context, router),
        **_macsec(context, router),
        "static_routes": discards[4],
        "ipv6_static_routes": discards[6],
        "bgp_groups": [
            {
                "name": "ALL",
                "neighbors": [group.name for group in peering.groups],
                "bgp_maintenance_profiles": ["DRAIN"],
            }
        ],
        "maintenance": {
            "bgp_profiles": [{"name": "DRAIN", "initiator": {"route_map_inout": "DRAIN"}}],
            "units": [{"name": "SWITCH", "groups": {"bgp_groups": ["ALL"]}}],
        },
    }


def _interface(context: Context, router: Router, port: Port) -> Config:
    gbps = port.trunk.gbps
    interface: Config = {
        "name": name_on("eos", router, port),
        "description": f"{port.peer} {port.peer_port}",
        "shutdown": context.lacks_key(port),
        "mtu": shared.PORT_MTU_BYTES,
        "switchport": {"enabled": False},
        "bfd": {
            "interval": shared.BFD_INTERVAL_MS,
            "min_rx": shared.BFD_INTERVAL_MS,
            "multiplier": shared.BFD_MULTIPLIER,
        },
    }
    for session in port.sessions:
        if session.family == 6:
            interface |= {"ipv6_enable": True, "ipv6_addresses": [session.address]}
        else:
            interface["ip_address"] = session.address
    if not router.peering.add_on:
        lanes = int(ELECTRICAL_LANES * gbps // router.switch.cage_gbps)
        interface |= {"speed": f"{gbps}g-{lanes}", "service_profile": "ROCE"}
    return interface | {"mac_security": {"profile": "SPAN"}} if port.trunk.macsec else interface


def _lossless(context: Context, router: Router) -> Config:
    low_bytes, high_bytes = context.ecn_bytes(router)
    threshold = {"units": "bytes", "min": low_bytes, "max": high_bytes}
    threshold["max_probability"] = profiles.ECN_PERCENT
    profile = {
        "name": "ROCE",
        "trust": "dscp",
        "priority_flow_control": {
            "enabled": True,
            "priorities": [
                {"priority": priority, "no_drop": True} for priority in context.lossless
            ],
            "watchdog": {"enabled": True, "action": "drop"},
        },
        "tx_queues": [
            {
                "id": priority,
                "priority": "no priority",
                "bandwidth_percent": 95 // len(context.lossless),
                "random_detect": {"ecn": {"count": True, "threshold": dict(threshold)}},
            }
            for priority in context.lossless
        ],
    }
    marks = [f"{dscp} to traffic-class {p}" for dscp, p in context.dscp_priorities.items()]
    watchdog = {
        "action": "drop",
        "timeout": f"{profiles.WATCHDOG_DETECT_MS / 1000:.2f}",
        "polling_interval": f"{profiles.WATCHDOG_POLL_MS / 1000:.3f}",
        "recovery_time": f"{profiles.WATCHDOG_RESTORE_MS / 1000:.2f}",
    }
    return {
        "qos": {"map": {"dscp": marks}},
        "qos_profiles": [profile],
        "priority_flow_control": {"watchdog": watchdog},
    }


def _macsec(context: Context, router: Router) -> Config:
    if not any(port.trunk.macsec for port in router.ports):
        return {}
    context.need_keys()
    profile: Config = {
        "name": "SPAN",
        "cipher": "aes256-gcm-xpn",
        "mka": {"session": {"rekey_period": REKEY_S}},
        "sci": True,
        "l2_protocols": {"ethernet_flow_control": {"mode": "bypass"}, "lldp": {"mode": "bypass"}},
    }
    if keys := context.keys:
        profile["connection_keys"] = [{"id": keys.ckn, "encrypted_key": type_7(keys.cak)}]
    return {"mac_security": {"profiles": [profile]}}


def _prefix_list(prefixes: Prefixes) -> Config:
    block = prefixes.block
    lengths = {None: f" ge {block.prefixlen + 1}", block.prefixlen: ""}
    actions = [f"deny {excepted} le {block.max_prefixlen}" for excepted in prefixes.without]
    actions.append(f"permit {block}" + lengths.get(prefixes.length, f" eq {prefixes.length}"))
    entries = [{"sequence": 10 * n, "action": action} for n, action in enumerate(actions, 1)]
    return {"name": prefixes.name, "sequence_numbers": entries}


def _matching(prefixes: Prefixes) -> str:
    return f"{'ip' if prefixes.block.version == 4 else 'ipv6'} address prefix-list {prefixes.name}"


def _route_map(name: str, entries: list[Config]) -> Config:
    numbered = [
        {"sequence": 10 * n, "type": "permit", **entry} for n, entry in enumerate(entries, 1)
    ]
    return {"name": name, "sequence_numbers": numbered}


def _route_maps(router: Router) -> list[Config]:
    drain = {"set": ["community GSHUT additive", "local-preference 0"]}
    maps = [] if router.peering.add_on else [_route_map("DRAIN", [drain])]
    if router.peering.originates and router.peering.weighted:
        maps.append(_route_map("ORIGINATE", [{"set": ["extcommunity lbw 1M"]}]))
    for group in router.peering.groups:
        inbound: list[Config] = []
        for prefixes in group.accepts:
            match = _matching(prefixes)
            drained = f"community {_shutdown_list(router)}"
            inbound.append({"match": [match, drained], "set": ["local-preference 0"]})
            inbound.append({"match": [match]})
        outbound = [
            {"match": [_matching(send.prefixes)]}
            | ({"set": [f"extcommunity lbw {UPLINK_UNITS}M"]} if send.bandwidth == "uplink" else {})
            for send in group.sends
        ]
        maps += [_route_map(f"{group.name}-IN", inbound), _route_map(f"{group.name}-OUT", outbound)]
    return maps


def _communities(router: Router, group: PeerGroup) -> str:
    if not router.peering.weighted or group.sends[0].bandwidth != "sum":
        return "standard extended" if group.sends[0].bandwidth == "uplink" else "standard"
    return "link-bandwidth aggregate"


def _family(router: Router, version: int) -> Config:
    peering, groups = router.peering, []
    for group in peering.groups:
        if version in group.families:
            maps = {"route_map_in": f"{group.name}-IN", "route_map_out": f"{group.name}-OUT"}
            groups.append({"name": group.name, "activate": True, **maps})
            if version == 4 and not group.on_ipv4:
                groups[-1]["next_hop"] = {
                    "address_family_ipv6": {"enabled": True, "originate": True}
                }
    origin = {"route_map": "ORIGINATE"} if peering.weighted else {}
    networks = [{"prefix": str(p), **origin} for p in peering.originates if p.version == version]
    family = {"peer_groups": groups} | ({"networks": networks} if networks else {})
    return {f"address_family_ipv{version}": family} if groups else {}


def _bgp(router: Router) -> Config:
    peering = router.peering
    bgp = {
        "as": str(router.asn),
        "peer_groups": [
            {
                "name": group.name,
                "bfd": True,
                "maximum_routes": 0,
                "send_community": _communities(router, group),
            }
            for group in peering.groups
        ],
        "neighbors": [
            {"ip_address": s.peer_address, "peer_group": s.group, "remote_as": str(port.peer_asn)}
            for port in router.ports
            for s in port.sessions
        ],
        **_family(router, 4),
        **_family(router, 6),
    }
    if not peering.add_on:
        bgp |= {
            "router_id": router.router_id,
            "bgp": {"default": {"ipv4_unicast": False}},
            "maximum_paths": {"paths": MAX_PATHS, "ecmp": MAX_PATHS},
            "updates": {"wait_install": True},
        }
    # AVD has no key for weighted forwarding.
    return bgp | {"eos_cli": "ucmp mode 1"} if peering.weighted else bgp


def check_eos(config: Config) -> None:
    bgp, ports = config["router_bgp"], config.get("ethernet_interfaces", [])
    families = [bgp[key] for key in ("address_family_ipv4", "address_family_ipv6") if key in bgp]
    activated = [group for family in families for group in family["peer_groups"]]
    qos = names_of(config.get("qos_profiles", []))
    require("QoS profile", names_of(ports, "service_profile"), qos)
    macsec = [port["mac_security"]["profile"] for port in ports if "mac_security" in port]
    require("MACsec profile", macsec, names_of(config.get("mac_security", {}).get("profiles", [])))
    groups = names_of(bgp["neighbors"], "peer_group") + names_of(activated)
    require("peer group", groups, names_of(bgp["peer_groups"]))

    profiles = config.get("maintenance", {}).get("bgp_profiles", [])
    for group in config.get("bgp_groups", []):
        require("peer group", group["neighbors"], names_of(bgp["peer_groups"]))
        require("maintenance profile", group["bgp_maintenance_profiles"], names_of(profiles))
    maps = [profile["initiator"]["route_map_inout"] for profile in profiles]
    maps += [net.get("route_map") for family in families for net in family.get("networks", [])]
    maps += names_of(activated, "route_map_in") + names_of(activated, "route_map_out")
    require("route map", maps, names_of(config["route_maps"]))
    entries = [
        entry for route_map in config["route_maps"] for entry in route_map["sequence_numbers"]
    ]
    used = [match.split()[-1] for entry in entries for match in entry.get("match", [])]
    kinds = ("prefix_lists", "ipv6_prefix_lists", "ip_community_lists")
    require("list", used, [name for kind in kinds for name in names_of(config.get(kind, []))])
