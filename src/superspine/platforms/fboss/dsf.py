"""The nodes and system ports of a VOQ switch: a DSF's EDSW, or a Jericho that stands alone."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from superspine.design.design import Design
from superspine.network.network import Network
from superspine.platforms.fboss.chips import ASICS, FABRIC_ASIC_TYPES
from superspine.platforms.routers import Router

Config = dict[str, Any]

FABRIC_NODE, INTERFACE_NODE = 1, 2
# Meta's Meru800BIA and Meru800BFA.
LEAF_PLATFORM, FABRIC_PLATFORM = 28, 30
# A Jericho3 has four cores, each with a switch id.
IDS_PER_NODE = 4
MOST_SWITCH_ID = 3903
EDGE_CLUSTER = 200
# The system ports below are the CPU's, and other local ones.
FIRST_OFFSET = 10
# Alone, the ids below this are those of recycle, event and management ports.
FIRST_PORT_ID = 8

# In a DSF of two stages, each node has two blocks of system ports, this far apart.
SECOND_BLOCK = 16_384
LOCAL_OFFSET = -32_768
BLOCK_PORTS = {"rdsw": 28, "edsw": 14}
INBAND_PORT_IDS = {"rdsw": 16_391, "edsw": 10}
# Less the inband port and the management port.
EDSW_PORT_IDS = [*range(1, 10), 12, 13, 14, *range(SECOND_BLOCK + 1, SECOND_BLOCK + 15)]


@dataclass(frozen=True)
class Voq:
    nodes: Config
    own: Config
    port_ids: list[int]
    """Of the router's ports, in order."""
    inband_name: str
    two_stage: bool


def fault(network: Network, router: Router) -> str | None:
    """Why the agent could not start on this EDSW."""
    assert router.device is not None
    fabric, devices = network.fabric_of(router.device), network.devices
    members = range(fabric.devices.start, fabric.devices.stop)
    for role, model in dict.fromkeys((devices.role[at], devices.model[at]) for at in members):
        chip = network.catalog.switches[model].chip
        is_voq = chip in ASICS and ASICS[chip].voq
        if not (is_voq if role in BLOCK_PORTS else chip in FABRIC_ASIC_TYPES):
            return f"FBOSS has no {role.upper()} on the chip {chip}"
    system_ports = FIRST_OFFSET + sum(BLOCK_PORTS.get(devices.role[at], 0) for at in members)
    if len(members) * IDS_PER_NODE > MOST_SWITCH_ID or system_ports > SECOND_BLOCK:
        return f"FBOSS has too few switch ids or system ports for {fabric.name}"
    if fabric.shape.leaves.groups >= EDGE_CLUSTER:
        return f"FBOSS has too few cluster ids for the zones of {fabric.name}"
    if len(router.ports) > len(EDSW_PORT_IDS):
        return f"FBOSS has system ports for only {len(EDSW_PORT_IDS)} uplinks on an EDSW"
    return None


def in_fabric(design: Design, router: Router) -> Voq:
    assert router.device is not None
    nodes = _nodes(design, int(design.network.devices.fabric[router.device]))
    own = next(node for node in nodes.values() if node["name"] == router.name)
    return Voq(nodes, own, EDSW_PORT_IDS[: len(router.ports)], "rcy1/1/447", two_stage=True)


def alone(design: Design, router: Router) -> Voq:
    assert router.device is not None
    port_ids = [FIRST_PORT_ID + 2 * port.cage + port.lane for port in router.ports]
    last = FIRST_OFFSET + FIRST_PORT_ID + 2 * router.switch.max_cages - 1
    own = _interface_node(design, router.device, 0) | {
        "localSystemPortOffset": FIRST_OFFSET,
        "globalSystemPortOffset": FIRST_OFFSET,
        "systemPortRanges": {"systemPortRanges": [{"minimum": FIRST_OFFSET, "maximum": last}]},
        "inbandPortId": 1,
    }
    return Voq({"0": own}, own, port_ids, "rcy1/1/441", two_stage=False)


def _interface_node(design: Design, device: int, switch_id: int) -> Config:
    return {
        "name": design.network.devices.name[device],
        "switchId": switch_id,
        "type": INTERFACE_NODE,
        "asicType": ASICS[design.network.switch(device).chip].asic_type,
        "platformType": LEAF_PLATFORM,
        "loopbackIps": [f"{design.addresses.ipv6_loopback(device)}/128"],
        # Every node must know the others' MACs, so they are locally administered.
        "nodeMac": f"02:00:{(device + 1).to_bytes(4).hex(':')}",
    }


@lru_cache(maxsize=1)
def _nodes(design: Design, at: int) -> Config:
    network, devices = design.network, design.network.devices
    fabric = network.fabrics[at]
    members = range(fabric.devices.start, fabric.devices.stop)
    # The agent sizes its tables by the last interface node's id, so those come first.
    in_order = sorted(members, key=lambda device: devices.role[device] not in BLOCK_PORTS)
    nodes, offset = {}, FIRST_OFFSET
    for position, device in enumerate(in_order):
        role, switch_id = devices.role[device], position * IDS_PER_NODE
        if role in BLOCK_PORTS:
            blocks = [
                {"minimum": start + 1, "maximum": start + BLOCK_PORTS[role]}
                for start in (offset, offset + SECOND_BLOCK)
            ]
            node = _interface_node(design, device, switch_id) | {
                "localSystemPortOffset": LOCAL_OFFSET,
                "globalSystemPortOffset": offset,
                "systemPortRanges": {"systemPortRanges": blocks},
                "inbandPortId": INBAND_PORT_IDS[role],
            }
            offset += BLOCK_PORTS[role]
        else:
            node = {
                "name": devices.name[device],
                "switchId": switch_id,
                "type": FABRIC_NODE,
                "asicType": FABRIC_ASIC_TYPES[network.switch(device).chip],
                "platformType": FABRIC_PLATFORM,
                "fabricLevel": 2 if role == "sdsw" else 1,
            }
        if role != "sdsw":
            node["clusterId"] = int(devices.pod[device]) or EDGE_CLUSTER
        nodes[str(switch_id)] = node
    return nodes
