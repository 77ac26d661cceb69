"""Routers, hosts and the links between them, as Linux sees them."""

import zlib
from dataclasses import dataclass, field
from ipaddress import IPv6Network

from superspine.design.arrays import indices
from superspine.export import frr
from superspine.export.context import PORT_MTU_BYTES, Context
from superspine.export.routers import CORE_PORT, core_name, kernel_name

HOST_PORT = "eth1"
SEED_SETTING = "net.ipv4.fib_multipath_hash_seed"
# Any other hash policy polarises, since veth keeps a packet's hash from hop to hop.
ROUTER_SETTINGS = {
    "net.ipv6.conf.all.forwarding": 1,
    "net.ipv6.conf.all.keep_addr_on_down": 1,
    "net.ipv6.fib_multipath_hash_policy": 3,
    "net.ipv6.fib_multipath_hash_fields": 0x37,
}
NO_DAD = {"net.ipv6.conf.all.accept_dad": 0, "net.ipv6.conf.default.accept_dad": 0}

End = tuple[str, str]
"""A node and its interface."""


@dataclass
class Node:
    sysctls: dict[str, int]
    config: str | None = None
    """frr.conf; None for a host."""
    setup: list[str] = field(default_factory=list)
    """Arguments to `ip`, once the links are up."""


@dataclass(frozen=True)
class Host:
    name: str
    router: str
    prefix: IPv6Network

    @property
    def address(self) -> str:
        return str(self.prefix[2])


@dataclass
class Topology:
    nodes: dict[str, Node] = field(default_factory=dict)
    links: list[tuple[End, End]] = field(default_factory=list)
    hosts: dict[int, Host] = field(default_factory=dict)
    """By leaf."""
    mtu_bytes: int = PORT_MTU_BYTES


def build_topology(context: Context) -> Topology:
    """A DSF is one router behind its EDSWs. Each leaf has one host."""
    network, topology = context.design.network, Topology()
    routers = list(context.routers(cores=True))
    for router in routers:
        seed = {SEED_SETTING: zlib.crc32(router.name.encode()) >> 1 | 1}
        topology.nodes[router.name] = Node(ROUTER_SETTINGS | NO_DAD | seed, frr.config(router))
    for router in routers:
        for port in router.ports:
            if port.end == 0 and port.peer in topology.nodes:
                far = (port.peer, kernel_name(port.peer_port))
                topology.links.append(((router.name, kernel_name(port.name)), far))
        if router.device is None:
            for session in router.core_sessions:
                topology.links.append(((router.name, session.name), (session.peer, CORE_PORT)))

    for fabric in network.fabrics:
        for position, leaf in enumerate(indices(fabric.row(fabric.shape.leaves)).tolist()):
            name = network.devices.name[leaf]
            router_name, port_name = name, "hosts"
            if fabric.shape.kind == "dsf":
                router_name, port_name = core_name(fabric.name), f"hosts{position + 1}"
            if router_name in topology.nodes:
                host = Host(f"{name}-host", router_name, context.design.addresses.leaf_prefix(leaf))
                _add_host(topology, host, port_name)
                topology.hosts[leaf] = host
    return topology


def _add_host(topology: Topology, host: Host, port: str) -> None:
    gateway = host.prefix[1]
    topology.links.append(((host.router, port), (host.name, HOST_PORT)))
    topology.nodes[host.router].setup.append(f"address add {gateway}/64 dev {port} nodad")
    setup = [
        f"address add {host.address}/64 dev {HOST_PORT} nodad",
        f"route replace ::/0 via {gateway}",
    ]
    topology.nodes[host.name] = Node(NO_DAD, setup=setup)
