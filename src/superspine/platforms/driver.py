"""What operations need of a running router, whatever its platform."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from superspine.platforms.context import Context
from superspine.platforms.lines import Drift
from superspine.platforms.routers import Port, Router

_MAC = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", re.IGNORECASE)
# Optics report -30 or -40 dBm for a lane that is dark.
DARK_DBM = -30

Hops = dict[str, int]
"""The weight on each interface. Empty for a discard route."""
Table = dict[str, Hops]
"""By prefix."""


class NoAnswerError(Exception):
    """The router could not be reached, or refused a command. It says nothing of its health."""


@dataclass(frozen=True)
class Address:
    host: str
    port: int | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    sudo: bool = False


class Counters(NamedTuple):
    """None stands for what the router does not count."""

    sent_bytes: int
    sent_packets: int
    received_packets: int
    drops: int
    crc_errors: int | None = None
    flaps: int | None = None
    pfc_pauses: int | None = None
    counted_at_s: float | None = None
    """On the router's clock, if it refreshes its counters only now and then."""


class PortState(NamedTuple):
    up: bool
    """Whether all its sessions are established."""
    drained: bool = False
    """By itself, apart from any drain of the whole router."""
    shut: bool = False
    session_drops: int | None = None
    counters: Counters | None = None


@dataclass(frozen=True)
class Reading:
    drained: bool
    ports: dict[str, PortState]
    """Every planned port, by its name in the plan."""
    unconfirmed: bool = False
    """Whether it runs a change that a timer will take back."""


class Optics(NamedTuple):
    fec_corrected: int | None = None
    fec_uncorrected: int | None = None
    received_dbm: float | None = None


@dataclass(frozen=True)
class Needs:
    """What is about to be done to a router."""

    drain: bool = False
    ports: Sequence[Port] = ()
    """To be drained or undrained."""
    shut: bool = False
    config: str | None = None


@dataclass(frozen=True)
class Neighbour:
    port: str
    peer: str | None
    peer_port: str | None
    """None where LLDP gave only a MAC address or an index."""
    described: bool = False
    """Whether `peer_port` is the port's description, which may be any text."""


class Driver(Protocol):
    """One router's, with its connection. Each change is saved, and can be made twice."""

    name: str
    assumed_system: str
    """The platform that it is taken to drive, where the region names none that it can."""

    def interface(self, router: Router, port: Port) -> str: ...
    def config(self, context: Context, router: Router) -> str: ...
    def exported(self, folder: Path, router: str) -> list[Path]: ...
    def check_edited(self, router: Router, config: str, file: str) -> None: ...
    def is_drained(self, config: str) -> bool: ...
    def drift(self, router: Router, wanted: str, running: str) -> Drift:
        """Drains, shut ports and the operator's own lines are none."""

    async def read(self, router: Router) -> Reading: ...
    async def running_config(self, router: Router) -> str: ...
    async def routes(self, router: Router) -> Table:
        """What it forwards by, apart from its own subnets and any default route."""

    async def optics(self, router: Router) -> dict[str, Optics]:
        """By the port's name in the plan."""

    async def neighbours(self, router: Router) -> list[Neighbour]: ...
    async def risks(self, router: Router) -> list[str]:
        """Settings outside its config that can break the design, each with its cure."""

    async def lacks(self, router: Router, needs: Needs) -> list[str]:
        """Each thing that would stop the change. It changes nothing."""

    async def drain(self, router: Router, drained: bool) -> None: ...
    async def drain_ports(self, router: Router, ports: Sequence[Port], drained: bool) -> None:
        """In both directions, so that one end of a cable is enough."""

    async def shut_ports(self, router: Router, ports: Sequence[Port], shut: bool) -> None: ...
    async def load(self, router: Router, wanted: str) -> None:
        """It changes only what is drift."""


def heard_on(
    port: object, peer: object, port_id: object, kind: object = "", description: object = None
) -> Neighbour:
    """From what LLDP gave. A bare number is an index, unless its kind says that it is a name."""
    name = _name(port_id)
    if name and name.isdigit() and kind not in ("ifname", "interfaceName", "Interface name"):
        name = None
    if name or not _name(description):
        return Neighbour(str(port), _name(peer), name)
    return Neighbour(str(port), _name(peer), _name(description), described=True)


def _name(text: object) -> str | None:
    name = str(text or "").strip().strip('"')
    return name if name and not _MAC.fullmatch(name) else None


def peer_addresses(port: Port) -> list[str]:
    """As routers print them, with the longest run of zeros left out."""
    addresses = [session.peer_address for session in port.sessions]
    return [_shortened(own) if ":0:0" in own or "::" in own else own for own in addresses]


def _shortened(address: str) -> str:
    return socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, address))


def weakest_lit_dbm(lanes_dbm: Sequence[float]) -> float | None:
    """Dark lanes are left out, as a link may use only some of its optic's."""
    return min((dbm for dbm in lanes_dbm if dbm > DARK_DBM), default=None)
