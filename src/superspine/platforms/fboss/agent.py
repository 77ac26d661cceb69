"""FBOSS's agent config for a router. Enum values are those of its switch_config.thrift."""

from typing import Any

from superspine.design import profiles
from superspine.network.cages import ELECTRICAL_LANES
from superspine.platforms.context import PORT_MTU_BYTES, Context
from superspine.platforms.fboss import dsf
from superspine.platforms.fboss.chips import ASICS, Asic
from superspine.platforms.fboss.cpu import IPV6, cpu_config
from superspine.platforms.fboss.queues import buffer_config, queue_config
from superspine.platforms.routers import Port, Router, name_on

Config = dict[str, Any]

FIRST_VLAN = 2001
DEFAULT_VLANS = {"vlan": 4094, "port": 1}
MOST_PORT_ID, MOST_TWO_STAGE_PORT_ID = 2047, 65_536
ENABLED, FORWARDING, DROP, PORT_NAME_LLDP = 2, 2, 1, "2"
NPU_SWITCH, VOQ_SWITCH = 0, 2
SYSTEM_PORT_INTERFACE, PORT_INTERFACE, RECYCLE_PORT, GLOBAL = 2, 3, 3, 1
ECMP, CRC16, SOURCE_AND_DESTINATION = 1, 1, [1, 2]
# By a link's Gb/s, then its lanes.
OPTICAL_PROFILES = {
    800: {8: 39, 4: 52},
    400: {8: 26, 4: 38, 2: 51},
    200: {4: 25, 2: 61, 1: 53},
    100: {4: 23, 2: 40, 1: 47},
}
INBAND_PROFILE, INBAND_MBPS = 49, 100_000
UDP, ROCE_PORT, TO_DLB, PER_PACKET = 17, 4791, 1, 1
# The tuning is that of FBOSS's own hardware tests.
DLB = {
    "switchingMode": PER_PACKET,
    "maxLinks": 64,
    "inactivityIntervalUsecs": 16,
    "flowletTableSize": 256,
    "dynamicSampleRate": 1000,
    "dynamicEgressLoadExponent": 1,
    "dynamicQueueExponent": 1,
    "dynamicPhysicalQueueExponent": 5,
    "dynamicQueueMinThresholdBytes": 1000,
    "dynamicQueueMaxThresholdBytes": 10_000,
    "dynamicEgressMinThresholdBytes": 1000,
    "dynamicEgressMaxThresholdBytes": 10_000,
}
PORT_DLB = {"scalingFactor": 10, "loadWeight": 70, "queueWeight": 30}


def can_run(context: Context, router: Router) -> bool:
    """If not, a finding says why."""
    fault, hint = None, "Its switches are left out. FBOSS's limits are in its VoqConstants.h."
    if router.switch.chip not in ASICS:
        fault = f"FBOSS's agent is not known to route on the chip {router.switch.chip}"
        hint = f"Its switches are left out. The known chips are {', '.join(ASICS)}."
    elif router.core_sessions:
        fault = dsf.fault(context.design.network, router)
    if fault:
        context.tell("error", (), "not-expressible", fault, hint)
    return not fault


def agent_config(context: Context, router: Router) -> Config:
    asic, voq = ASICS[router.switch.chip], None
    if asic.voq:
        voq = (dsf.in_fabric if router.core_sessions else dsf.alone)(context.design, router)
    two_stage = voq is not None and voq.two_stage
    _tell_limits(context, router, asic)

    ids = voq.port_ids if voq else [2 * port.cage + port.lane + 1 for port in router.ports]
    ports = dict(zip(ids, router.ports, strict=True))
    cpu, acls = cpu_config(asic, two_stage)
    switch: Config = {
        "switchSettings": _settings(asic, voq),
        "ports": [_port(context, router, port, port_id) for port_id, port in ports.items()],
        "staticRoutesToNull": [{"routerID": 0, "prefix": str(p)} for p in router.peering.discards],
        "loadBalancers": [_hash(router, asic)],
        "dataPlaneTrafficPolicy": {"defaultQosPolicy": "roce"},
        **cpu,
        **(buffer_config(context, router, asic) if asic.pfc else {}),
        **queue_config(context, router, asic, two_stage),
    }
    arguments = {"ecmp_width": str(router.peering.max_paths), "enable_acl_table_group": "true"}
    if voq:
        _add_system_ports(switch, ports, voq)
        # Without it, the headroom is multiplied by 3 memories in place of 4 cores.
        arguments["dsf_headroom_pool_size_multiplication_factor_fix"] = "true"
    else:
        _add_interfaces(switch, ports, asic)
    if two_stage:
        arguments["dual_stage_edsw_3q_2q"] = "true"
    if _sprays(context, router, asic):
        acls.append(_add_dlb(switch, asic))
        arguments["flowletSwitchingEnable"] = "true"
    table = {"name": "AclTable1", "priority": 0, "aclEntries": acls}
    switch["aclTableGroups"] = [{"name": "ingress-ACL-Table-Group", "aclTables": [table]}]
    return {"defaultCommandLineArgs": arguments, "sw": switch, "platform": {}}


def _tell_limits(context: Context, router: Router, asic: Asic) -> None:
    message = "FBOSS's agent does not start until `platform` holds the switch's chip config"
    hint = "Copy it from the vendor's config, with the ports that are not in the design."
    context.tell("warning", (), "not-expressible", message, hint)
    if router.switch.has_several_chips:
        message = "FBOSS's configs describe one chip, and some of these switches have several"
        hint = "Split their ports by chip, or choose a fixed switch with one."
        context.tell("warning", (), "not-expressible", message, hint)
    if not asic.pfc:
        message = f"FBOSS has no PFC on {router.switch.chip}, so those switches are not lossless"
        context.tell("error", (), "not-expressible", message, "Use another system on them.")
    if asic.connection:
        message = f"the connection handle of {router.switch.chip} is assumed: {asic.connection}"
        context.tell("note", (), "assumed", message, "Take it from the vendor's config.")
    if asic.voq:
        message = "a Jericho's system ports, MAC and platform type (Meru800) are assumed"
        hint = "All nodes of a DSF need the same dsfNodes. Fabric ports are not written."
        context.tell("note", (), "assumed-ports", message, hint)


def _settings(asic: Asic, voq: dsf.Voq | None) -> Config:
    switch_type, switch_id = (VOQ_SWITCH, voq.own["switchId"]) if voq else (NPU_SWITCH, 0)
    most_id = MOST_TWO_STAGE_PORT_ID if voq and voq.two_stage else MOST_PORT_ID
    info: Config = {
        "switchType": switch_type,
        "asicType": asic.asic_type,
        "switchIndex": 0,
        "portIdRange": {"minimum": 0, "maximum": most_id},
    }
    if asic.connection:
        info["connectionHandle"] = asic.connection
    if voq:
        info["switchMac"] = voq.own["nodeMac"]
        offsets = ("localSystemPortOffset", "globalSystemPortOffset")
        info |= {key: voq.own[key] for key in (*offsets, "systemPortRanges", "inbandPortId")}
    return {"switchType": switch_type, "switchIdToSwitchInfo": {str(switch_id): info}}


def _port(context: Context, router: Router, port: Port, port_id: int) -> Config:
    gbps = port.trunk.gbps
    by_lanes = OPTICAL_PROFILES[gbps]
    lanes = int(ELECTRICAL_LANES * gbps // router.switch.cage_gbps)
    config = {
        "logicalID": port_id,
        "name": name_on("fboss", router, port),
        "description": f"{port.peer} {port.peer_port}",
        "state": ENABLED,
        "speed": gbps * 1000,
        "profileID": by_lanes[min(max(lanes, 1), max(by_lanes))],
        "maxFrameSize": 9412,
        "routable": True,
        "expectedLLDPValues": {PORT_NAME_LLDP: port.peer_port},
        "portQueueConfigName": "roce",
    }
    profile = context.profile(port)
    if profile and ASICS[router.switch.chip].pfc:
        watchdog = {
            "detectionTimeMsecs": profiles.WATCHDOG_DETECT_MS,
            "recoveryTimeMsecs": profiles.WATCHDOG_RESTORE_MS,
            "recoveryAction": DROP,
        }
        config["pfc"] = {
            "tx": True,
            "rx": True,
            "portPgConfigName": profile.name,
            "watchdog": watchdog,
        }
    return config


def _interface(number: int, addresses: list[str]) -> Config:
    return {"intfID": number, "routerID": 0, "ipAddresses": addresses, "mtu": PORT_MTU_BYTES}


def _addresses(port: Port) -> list[str]:
    return [session.address for session in port.sessions]


def _add_interfaces(switch: Config, ports: dict[int, Port], asic: Asic) -> None:
    default = DEFAULT_VLANS[asic.interfaces]
    vlans = [{"id": default, "name": "default", "routable": False}]
    members, interfaces = [], []
    for config, (port_id, port) in zip(switch["ports"], ports.items(), strict=True):
        number = FIRST_VLAN + port_id
        interface = _interface(number, _addresses(port))
        if asic.interfaces == "port":
            interface |= {"type": PORT_INTERFACE, "portID": port_id}
        else:
            config["ingressVlan"] = interface["vlanID"] = number
            vlans.append({"id": number, "name": f"vlan{number}", "routable": True})
            member = {"vlanID": number, "logicalPort": port_id, "spanningTreeState": FORWARDING}
            members.append(member)
        interfaces.append(interface)
    switch.update(defaultVlan=default, vlans=vlans, vlanPorts=members, interfaces=interfaces)


def _add_system_ports(switch: Config, ports: dict[int, Port], voq: dsf.Voq) -> None:
    """The agent puts the node's loopback on its inband port, so that port must be there too."""
    inband_id, offset = voq.own["inbandPortId"], voq.own["globalSystemPortOffset"]
    inband = {
        "logicalID": inband_id,
        "name": voq.inband_name,
        "state": ENABLED,
        "speed": INBAND_MBPS,
        "profileID": INBAND_PROFILE,
        "portType": RECYCLE_PORT,
        "routable": True,
    }
    switch["ports"] = [port | {"scope": GLOBAL} for port in (*switch["ports"], inband)]
    addresses = {port_id: _addresses(port) for port_id, port in ports.items()}
    addresses[inband_id] = voq.own["loopbackIps"]
    switch["interfaces"] = [
        _interface(offset + port_id, own) | {"type": SYSTEM_PORT_INTERFACE, "scope": GLOBAL}
        for port_id, own in addresses.items()
    ]
    switch["dsfNodes"] = voq.nodes


def _hash(router: Router, asic: Asic) -> Config:
    """Each switch has its own seed, so that one tier's choice does not settle the next's."""
    assert router.device is not None
    # A Jericho3's fields are fixed.
    keys = () if asic.voq else ("ipv4Fields", "ipv6Fields", "transportFields")
    fields = dict.fromkeys(keys, SOURCE_AND_DESTINATION)
    return {"id": ECMP, "fieldSelection": fields, "algorithm": CRC16, "seed": router.device + 1}


def _sprays(context: Context, router: Router, asic: Asic) -> bool:
    network = context.design.network
    assert router.device is not None
    if network.devices.role[router.device] not in ("rtsw", "ftsw", "stsw", "ctsw"):
        return False
    if asic.dlb:
        message = "the tuning of FBOSS's DLB is assumed, from its own hardware tests"
        context.tell("note", (), "assumed", message, "Check it with `fboss2 show flowlet`.")
    elif network.fabric_of(router.device).shape.sprays:
        message = f"FBOSS has no DLB on {router.switch.chip}, so those switches hash each flow"
        hint = "The model takes them to balance packet by packet."
        context.tell("warning", (), "not-expressible", message, hint)
    return asic.dlb


def _add_dlb(switch: Config, asic: Asic) -> Config:
    """Returns the ACL entry that hands RoCE's packets to DLB."""
    switch.update(flowletSwitchingConfig=DLB, portFlowletConfigs={"dlb": PORT_DLB})
    for port in switch["ports"]:
        port["flowletConfigName"] = "dlb"
    action = {"matcher": "roce", "action": {"flowletAction": TO_DLB}}
    switch["dataPlaneTrafficPolicy"]["matchToAction"] = [action]
    acl = {"name": "roce", "proto": UDP, "l4DstPort": ROCE_PORT}
    # FBOSS's tests name the EtherType on a Spectrum only.
    return acl | {"etherType": IPV6} if asic.interfaces == "port" else acl
