"""Checks that a config defines all that it refers to. The vendors' validators do not."""

import re
from collections.abc import Iterable
from typing import Any

Config = dict[str, Any]

# What is referred to, how a use reads, and how its definition reads. Each pattern starts with
# plain text, which makes the search many times as fast.
_FRR = [
    (what, re.compile(use), re.compile(definition))
    for what, use, definition in (
        ("route map", r"\n call (\S+)", r"\nroute-map (\S+)"),
        ("route map", r" route-map (?!delay-timer )(\S+)", r"\nroute-map (\S+)"),
        ("prefix list", r"address prefix-list (\S+)", r"\nip(?:v6)? prefix-list (\S+)"),
        ("community list", r"match community (\S+)", r"bgp community-list \S+ (\S+)"),
        ("extcommunity list", r"match extcommunity (\S+)", r"extcommunity-list \S+ (\S+)"),
        ("AS path list", r"match as-path (\S+)", r"as-path access-list (\S+)"),
        ("peer group", r" peer-group (\S+)", r"\n neighbor (\S+) peer-group\n"),
        ("BFD profile", r" bfd profile (\S+)", r"\n profile (\S+)"),
    )
]


class UndefinedNameError(Exception):
    """A fault in an exporter, never in the user's input."""


def _require(what: str, used: Iterable[object], defined: Iterable[object]) -> None:
    missing = set(used) - set(defined) - {None}
    if missing:
        raise UndefinedNameError(f"the {what} {min(map(str, missing))} is used but not defined")


def _names(items: Iterable[Config], key: str = "name") -> list[Any]:
    return [item.get(key) for item in items]


def check_frr(text: str) -> None:
    for what, use, definition in _FRR:
        _require(what, use.findall(text), definition.findall(text))


def check_eos(config: Config) -> None:
    bgp, ports = config["router_bgp"], config.get("ethernet_interfaces", [])
    families = [bgp[key] for key in ("address_family_ipv4", "address_family_ipv6") if key in bgp]
    activated = [group for family in families for group in family["peer_groups"]]
    _require(
        "QoS profile", _names(ports, "service_profile"), _names(config.get("qos_profiles", []))
    )
    macsec = [port["mac_security"]["profile"] for port in ports if "mac_security" in port]
    _require("MACsec profile", macsec, _names(config.get("mac_security", {}).get("profiles", [])))
    groups = _names(bgp["neighbors"], "peer_group") + _names(activated)
    _require("peer group", groups, _names(bgp["peer_groups"]))

    profiles = config.get("maintenance", {}).get("bgp_profiles", [])
    for group in config.get("bgp_groups", []):
        _require("peer group", group["neighbors"], _names(bgp["peer_groups"]))
        _require("maintenance profile", group["bgp_maintenance_profiles"], _names(profiles))
    maps = [profile["initiator"]["route_map_inout"] for profile in profiles]
    maps += [net.get("route_map") for family in families for net in family.get("networks", [])]
    maps += _names(activated, "route_map_in") + _names(activated, "route_map_out")
    _require("route map", maps, _names(config["route_maps"]))
    entries = [
        entry for route_map in config["route_maps"] for entry in route_map["sequence_numbers"]
    ]
    used = [match.split()[-1] for entry in entries for match in entry.get("match", [])]
    kinds = ("prefix_lists", "ipv6_prefix_lists", "ip_community_lists")
    _require("list", used, [name for kind in kinds for name in _names(config.get(kind, []))])


def check_sonic(tables: dict[str, Config]) -> None:
    for table in ("INTERFACE", "BUFFER_PG", "QUEUE", "PORT_QOS_MAP"):
        ports = [key.partition("|")[0] for key in tables.get(table, {})]
        _require("port", ports, tables.get("PORT", {}))
    for table, key, target in (
        ("PORT", "macsec", "MACSEC_PROFILE"),
        ("BUFFER_PG", "profile", "BUFFER_PROFILE"),
        ("BUFFER_PROFILE", "pool", "BUFFER_POOL"),
        ("QUEUE", "wred_profile", "WRED_PROFILE"),
        ("PORT_QOS_MAP", "dscp_to_tc_map", "DSCP_TO_TC_MAP"),
        ("PORT_QOS_MAP", "tc_to_queue_map", "TC_TO_QUEUE_MAP"),
        ("PORT_QOS_MAP", "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP"),
        ("PORT_QOS_MAP", "pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE"),
    ):
        _require(target, _names(tables.get(table, {}).values(), key), tables.get(target, {}))
    if "MACSEC_PROFILE" in tables:
        _require("feature", ["macsec"], tables.get("FEATURE", {}))


def check_fboss(switch: Config, bgp: Config) -> None:
    ports = switch["ports"]
    pfc = [port["pfc"] for port in ports]
    _require("headroom profile", _names(pfc, "portPgConfigName"), switch["portPgConfigs"])
    groups = [group for profile in switch["portPgConfigs"].values() for group in profile]
    _require("buffer pool", _names(groups, "bufferPoolName"), switch["bufferPoolConfigs"])
    _require("queue config", _names(ports, "portQueueConfigName"), switch["portQueueConfigs"])
    _require("DLB config", _names(ports, "flowletConfigName"), switch.get("portFlowletConfigs", {}))
    vlans = _names(ports, "ingressVlan") + _names(switch["interfaces"], "vlanID")
    _require("VLAN", vlans, _names(switch["vlans"], "id"))
    _require("port", _names(switch["vlanPorts"], "logicalPort"), _names(ports, "logicalID"))
    policy = switch["dataPlaneTrafficPolicy"]["defaultQosPolicy"]
    _require("QoS policy", [policy], _names(switch["qosPolicies"]))

    _require("peer group", _names(bgp["peers"], "peer_group_name"), _names(bgp["peer_groups"]))
    policies = _names(bgp["peer_groups"], "ingress_policy_name")
    policies += _names(bgp["peer_groups"], "egress_policy_name")
    _require("policy", policies, _names(bgp["policies"]["bgp_policy_statements"]))
