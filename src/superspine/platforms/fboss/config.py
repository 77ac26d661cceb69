"""FBOSS's agent config for a router. Enum values are those of its switch_config.thrift."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from superspine.design import profiles
from superspine.design.design import Design
from superspine.platforms import context as shared
from superspine.platforms.context import Context, File, GateTable
from superspine.platforms.fboss.bgppp import bgp_config
from superspine.platforms.references import names_of, require
from superspine.platforms.routers import Port, Router, name_on

Config = dict[str, Any]

MOST_I32 = 2**31 - 1
FIRST_VLAN = 2001
DLB_WIDTH = 64
ENABLED, UNICAST, ROUND_ROBIN, MARK_ECN, DROP, PER_PACKET, PORT_NAME_LLDP = 2, 0, 0, 1, 1, 1, "2"
FABRIC_NODE, INTERFACE_NODE, VOQ_SWITCH = 1, 2, 2
ASIC_TYPES = {"jericho2": 11, "jericho3": 14, "ramon3": 16}
# By the speed of the link and of its cage.
OPTICAL_PROFILES = {(800, 800): 39, (400, 800): 38, (200, 800): 25, (400, 400): 26, (200, 400): 25}
PROFILE_100G = 23
# A Jericho3 has four cores, each with a switch id.
IDS_PER_NODE = 4


def files(context: Context) -> Iterator[File]:
    gates = GateTable()
    for router in context.routers():
        if router.peering.add_on:
            message = "FBOSS takes only whole configs, so existing switches are left out"
            hint = "Their addresses are in cables.csv."
            context.tell("warning", (), "not-expressible", message, hint)
            continue
        context.cannot_express(router, "BGP++")
        gates.add(router)
        agent, bgp = agent_config(context, router), bgp_config(context, router)
        check_fboss(agent["sw"], bgp)
        yield f"{router.name}/agent.json", json.dumps(agent, indent=1) + "\n"
        yield f"{router.name}/bgp.json", json.dumps(bgp, indent=1) + "\n"
        if any(port.trunk.macsec for port in router.ports):
            message = (
                "FBOSS sets MACsec through its key service, so these configs leave spans clear"
            )
            hint = "Give that service GCM-AES-XPN-256 for each port marked macsec in cables.csv."
            context.tell("warning", ("backbone", "macsec"), "not-expressible", message, hint)
    yield from gates.files()
    message = (
        "FBOSS's logical port ids, port profiles and DSF switch ids are assumed, `platform` is "
        "empty, and BGP++ has no BFD"
    )
    hint = "Take the first from the switch's platform mapping, by port name."
    context.tell("note", (), "assumed-ports", message, hint)


def _logical_id(port: Port) -> int:
    return port.cage * 2 + port.lane + 1


def agent_config(context: Context, router: Router) -> Config:
    network = context.design.network
    assert router.device is not None
    chip = network.catalog.chips[router.switch.chip]
    shared_bytes, headroom_bytes = context.pool_bytes(router)
    if headroom_bytes > MOST_I32:
        message = "FBOSS holds at most 2.15 GB of headroom in a pool, and a chip needs more"
        hint = "The pool is capped there. Use more cards, so that each chip has fewer long links."
        context.tell("error", ("bag",), "not-expressible", message, hint)
    profiles = sorted({context.profile(port) for port in router.ports})
    vlans = [FIRST_VLAN + _logical_id(port) for port in router.ports]
    sprays = network.devices.role[router.device] in ("rtsw", "ftsw", "stsw", "ctsw")
    sprays = sprays and not chip.deep_buffer

    switch: Config = {
        "ports": [_port(context, router, port, sprays) for port in router.ports],
        "vlans": [{"id": vlan, "name": f"vlan{vlan}", "routable": True} for vlan in vlans],
        "vlanPorts": [{"vlanID": vlan, "logicalPort": vlan - FIRST_VLAN} for vlan in vlans],
        "interfaces": [
            {
                "intfID": vlan,
                "vlanID": vlan,
                "routerID": 0,
                "ipAddresses": [session.address for session in port.sessions],
                "mtu": shared.PORT_MTU_BYTES,
            }
            for vlan, port in zip(vlans, router.ports, strict=True)
        ],
        "staticRoutesToNull": [{"routerID": 0, "prefix": str(p)} for p in router.peering.discards],
        "bufferPoolConfigs": {
            "lossless": {
                "sharedBytes": min(shared_bytes, MOST_I32),
                "headroomBytes": min(headroom_bytes, MOST_I32),
            }
        },
        "portPgConfigs": {
            profile.name: [
                {
                    "id": priority,
                    "bufferPoolName": "lossless",
                    "minLimitBytes": 0,
                    "headroomLimitBytes": min(profile.headroom_bytes, MOST_I32),
                    "minSharedXoffThresholdBytes": profile.xoff_bytes,
                    "resumeOffsetBytes": profile.xoff_bytes - profile.xon_bytes,
                }
                for priority in context.lossless
            ]
            for profile in profiles
        },
        **_queues(context, router),
    }
    if sprays:
        switch["flowletSwitchingConfig"] = {"switchingMode": PER_PACKET, "maxLinks": DLB_WIDTH}
        switch["portFlowletConfigs"] = {"dlb": {"loadWeight": 70, "queueWeight": 30}}
    if router.core_sessions:
        switch["switchSettings"] = {"switchType": VOQ_SWITCH}
        switch["dsfNodes"] = _dsf_nodes(context.design, int(network.devices.fabric[router.device]))
    arguments = {"ecmp_width": str(chip.group_width)}
    return {"defaultCommandLineArgs": arguments, "sw": switch, "platform": {}}


def _port(context: Context, router: Router, port: Port, sprays: bool) -> Config:
    switch, gbps = router.switch, port.trunk.gbps
    watchdog = {
        "detectionTimeMsecs": profiles.WATCHDOG_DETECT_MS,
        "recoveryTimeMsecs": profiles.WATCHDOG_RESTORE_MS,
        "recoveryAction": DROP,
    }
    profile = context.profile(port).name
    config = {
        "logicalID": _logical_id(port),
        "name": name_on("fboss", router, port),
        "description": f"{port.peer} {port.peer_port}",
        "state": ENABLED,
        "speed": gbps * 1000,
        "profileID": OPTICAL_PROFILES.get((gbps, int(switch.cage_gbps)), PROFILE_100G),
        "maxFrameSize": 9412,
        "routable": True,
        "ingressVlan": FIRST_VLAN + _logical_id(port),
        "expectedLLDPValues": {PORT_NAME_LLDP: port.peer_port},
        "portQueueConfigName": "roce",
        "pfc": {"tx": True, "rx": True, "portPgConfigName": profile, "watchdog": watchdog},
    }
    return config | {"flowletConfigName": "dlb"} if sprays else config


def _queues(context: Context, router: Router) -> Config:
    low_bytes, high_bytes = context.ecn_bytes(router)
    marks = context.dscp_priorities
    classes = sorted({0, *marks.values()})
    lossless = {str(priority): priority for priority in context.lossless}
    linear = {"minimumLength": low_bytes, "maximumLength": high_bytes}
    ecn = [
        {
            "detection": {"linear": linear | {"probability": profiles.ECN_PERCENT}},
            "behavior": MARK_ECN,
        }
    ]
    qos_map = {
        "dscpMaps": [
            {
                "internalTrafficClass": tc,
                "fromDscpToTrafficClass": [dscp for dscp in range(64) if marks.get(dscp, 0) == tc],
            }
            for tc in classes
        ],
        "trafficClassToQueueId": {str(tc): tc for tc in classes},
        "trafficClassToPgId": lossless,
        "pfcPriorityToQueueId": lossless,
        "pfcPriorityToPgId": lossless,
    }
    queues = [
        {"id": tc, "streamType": UNICAST, "scheduling": ROUND_ROBIN, "weight": 5}
        | ({"weight": 95 // len(lossless), "aqms": ecn} if tc in context.lossless else {})
        for tc in classes
    ]
    return {
        "qosPolicies": [{"name": "roce", "qosMap": qos_map}],
        "dataPlaneTrafficPolicy": {"defaultQosPolicy": "roce"},
        "portQueueConfigs": {"roce": queues},
    }


@lru_cache(maxsize=1)
def _dsf_nodes(design: Design, at: int) -> Config:
    network, devices = design.network, design.network.devices
    fabric = network.fabrics[at]
    nodes = {}
    for position, device in enumerate(range(fabric.devices.start, fabric.devices.stop)):
        node: Config = {"name": devices.name[device], "switchId": position * IDS_PER_NODE}
        if network.switch(device).chip in ASIC_TYPES:
            node["asicType"] = ASIC_TYPES[network.switch(device).chip]
        if devices.role[device] in ("rdsw", "edsw"):
            loopback = f"{design.addresses.loopback(device)}/128"
            node |= {"type": INTERFACE_NODE, "loopbackIps": [loopback]}
        else:
            node |= {"type": FABRIC_NODE, "fabricLevel": 2 if devices.role[device] == "sdsw" else 1}
        if devices.role[device] != "sdsw":
            node["clusterId"] = int(devices.pod[device]) or fabric.shape.leaves.groups + 1
        nodes[str(node["switchId"])] = node
    return nodes


def check_fboss(switch: Config, bgp: Config) -> None:
    ports = switch["ports"]
    pfc = [port["pfc"] for port in ports]
    require("headroom profile", names_of(pfc, "portPgConfigName"), switch["portPgConfigs"])
    groups = [group for profile in switch["portPgConfigs"].values() for group in profile]
    require("buffer pool", names_of(groups, "bufferPoolName"), switch["bufferPoolConfigs"])
    require("queue config", names_of(ports, "portQueueConfigName"), switch["portQueueConfigs"])
    require(
        "DLB config", names_of(ports, "flowletConfigName"), switch.get("portFlowletConfigs", {})
    )
    vlans = names_of(ports, "ingressVlan") + names_of(switch["interfaces"], "vlanID")
    require("VLAN", vlans, names_of(switch["vlans"], "id"))
    require("port", names_of(switch["vlanPorts"], "logicalPort"), names_of(ports, "logicalID"))
    policy = switch["dataPlaneTrafficPolicy"]["defaultQosPolicy"]
    require("QoS policy", [policy], names_of(switch["qosPolicies"]))

    require("peer group", names_of(bgp["peers"], "peer_group_name"), names_of(bgp["peer_groups"]))
    policies = names_of(bgp["peer_groups"], "ingress_policy_name")
    policies += names_of(bgp["peer_groups"], "egress_policy_name")
    require("policy", policies, names_of(bgp["policies"]["bgp_policy_statements"]))
