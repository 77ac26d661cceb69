"""Each routed switch with its ports, ready to be printed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superspine import progress
from superspine.catalog.hardware import Switch
from superspine.design.arrays import Bools, indices
from superspine.design.design import Design
from superspine.design.network import Trunk
from superspine.design.tables import trunk_frame
from superspine.export.peering import DOWN, UP, Peering, Peerings


class Port(NamedTuple):
    cage: int
    lane: int
    """Counts links in the cage, from 0."""
    name: str
    address: str
    """With its length."""
    peer: str
    peer_port: str
    peer_address: str
    peer_asn: int
    group: str
    trunk: Trunk
    end: int
    cable: int


class CoreSession(NamedTuple):
    """An unnumbered link between an EDSW and the router that stands for its DSF."""

    name: str
    peer: str
    peer_asn: int
    group: str


@dataclass(frozen=True, eq=False)
class Router:
    device: int | None
    """None for the stand-in of a DSF."""
    name: str
    asn: int
    router_id: str
    loopback: str | None
    peering: Peering
    switch: Switch
    ports: list[Port]
    core_sessions: list[CoreSession]


def kernel_name(port: str) -> str:
    """Linux allows no slash in an interface's name."""
    return port.replace("/", "_")


def core_name(fabric: str) -> str:
    return f"{fabric}-core"


def core_port(edsw_index: int) -> str:
    return f"edsw{edsw_index + 1}"


CORE_PORT = "core"


def routed_devices(design: Design) -> Bools:
    return np.asarray(design.addresses.asn > 0)


def routers(
    design: Design, peerings: Peerings, chosen: Bools, cores: bool = False
) -> Iterator[Router]:
    """Site by site and fabric by fabric, so that only one's ports are held at a time."""
    network, addresses = design.network, design.addresses
    done, total = 0, int(chosen.sum())
    for part in [site.devices for site in network.sites] + [f.devices for f in network.fabrics]:
        devices = indices(part)[chosen[part]].tolist()
        ports = _ports(design, peerings, part, chosen)
        for device in devices:
            progress.report("Writing configs", done := done + 1, total)
            yield Router(
                device,
                network.devices.name[device],
                int(addresses.asn[device]),
                str(addresses.router_id(device)),
                str(addresses.loopback(device)),
                peerings.of(device),
                network.switch(device),
                sorted(ports.pop(device, []), key=lambda port: port[:2]),
                _edsw_session(design, device),
            )
    for at, fabric in enumerate(network.fabrics):
        edsws = indices(fabric.uplinks.devices[0])
        if cores and fabric.shape.kind == "dsf" and chosen[edsws].all():
            asn, first_rdsw = int(addresses.asn[edsws[0]]), fabric.devices.start
            sessions = [
                CoreSession(core_port(index), network.devices.name[edsw], asn, UP)
                for index, edsw in enumerate(edsws)
            ]
            router_id, switch = str(addresses.router_id(first_rdsw)), network.switch(first_rdsw)
            name, peering = core_name(fabric.name), peerings.core(at)
            yield Router(None, name, asn + 1, router_id, None, peering, switch, [], sessions)


def _edsw_session(design: Design, device: int) -> list[CoreSession]:
    network = design.network
    if network.devices.role[device] != "edsw":
        return []
    core = core_name(network.fabrics[network.devices.fabric[device]].name)
    return [CoreSession(CORE_PORT, core, int(design.addresses.asn[device]) + 1, DOWN)]


def _ports(
    design: Design, peerings: Peerings, among: slice, chosen: Bools
) -> dict[int, list[Port]]:
    network = design.network
    ports: dict[int, list[Port]] = defaultdict(list)
    for trunk in network.trunks:
        ends = [
            end
            for end, row in enumerate(trunk.devices)
            if trunk.pfc and among.start <= row.start < among.stop and chosen[row].any()
        ]
        if not ends:
            continue
        frame = trunk_frame(design, trunk)
        for end in ends:
            near, far = "ab"[end], "ba"[end]
            group = peerings.group_name(trunk, end)
            columns = zip(
                network.device_at(trunk.cables, end).tolist(),
                range(trunk.cables.start, trunk.cables.stop),
                network.cables.cage[end][trunk.cables].tolist(),
                network.cables.lane[end][trunk.cables].tolist(),
                frame[f"{near}_port"].to_list(),
                frame[f"{near}_address"].to_list(),
                frame[f"{far}_device"].to_list(),
                frame[f"{far}_port"].to_list(),
                frame[f"{far}_address"].str.strip_suffix("/127").to_list(),
                design.addresses.asn[network.device_at(trunk.cables, 1 - end)].tolist(),
                strict=True,
            )
            for device, cable, *fields in columns:
                ports[device].append(Port._make((*fields, group, trunk, end, cable)))
    return ports
