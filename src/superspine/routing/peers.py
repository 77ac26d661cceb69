"""One switch's share of the policy: peer groups, filters and what it advertises."""

from dataclasses import dataclass, replace
from typing import Literal

from superspine.routing.policy import MBPS, Gate
from superspine.routing.scaling import Scale
from superspine.spec.fabric_types import Prefix

UP, DOWN = "UP", "DOWN"
# Names on a switch that another tool owns start with this, so that they replace nothing.
ADD_ON = "SUPERSPINE"
GRACEFUL_SHUTDOWN = "65535:0"

Bandwidth = Literal["sum", "paths", "uplink", "origin", "none"]
Scales = tuple[tuple[int | None, Scale], ...]


@dataclass(frozen=True)
class Prefixes:
    """The prefixes of one length in a block, but for those in `without`."""

    name: str
    block: Prefix
    length: int | None
    """None for any that is longer than the block."""
    without: tuple[Prefix, ...] = ()


@dataclass(frozen=True)
class Send:
    prefixes: Prefixes
    bandwidth: Bandwidth = "sum"
    """The sum over its paths; a unit for each path; a link's fixed worth; one unit; or nothing."""
    uplink_bytes: int = 0
    """What the link is worth, for that kind of bandwidth and for the bottleneck."""
    gate: Gate | None = None
    children: tuple[Prefixes, ...] = ()
    """For a gate that does not count paths, the leaf prefixes behind each child."""
    scales: Scales = ()
    """For routes whose best path is from that AS; None for any."""
    bottleneck: tuple[int, int] | None = None
    """Uplinks that a span link is worth, and the most uplinks behind it."""
    slower: Scale | None = None
    """Divides the result of all that, on a link that is slower than others."""


@dataclass(frozen=True)
class PeerGroup:
    name: str
    accepts: tuple[Prefixes, ...]
    sends: tuple[Send, ...]
    """The first that matches applies."""
    bfd: bool = True
    counted: bool = False
    """Whether its routes come with no bandwidth, so that each path is taken for one unit."""
    on_ipv4: bool = False
    """Whether its sessions run between IPv4 addresses."""

    @property
    def families(self) -> list[int]:
        """With both, or with IPv4 alone on an IPv6 session, IPv4 uses IPv6 next hops."""
        return sorted({prefixes.block.version for prefixes in self.accepts}, reverse=True)

    @property
    def ipv4_over_ipv6(self) -> bool:
        return 4 in self.families and not self.on_ipv4

    def only(self, family: int, name: str) -> "PeerGroup":
        accepts = tuple(prefixes for prefixes in self.accepts if prefixes.block.version == family)
        sends = tuple(send for send in self.sends if send.prefixes.block.version == family)
        return replace(self, name=name, accepts=accepts, sends=sends, on_ipv4=family == 4)


@dataclass(frozen=True)
class Peering:
    groups: tuple[PeerGroup, ...]
    max_paths: int
    originates: tuple[Prefix, ...] = ()
    discards: tuple[Prefix, ...] = ()
    weighted: bool = False
    """Whether it splits by link bandwidth, and puts one unit on what it originates."""
    unit_bytes: int = MBPS
    hears_non_transitive: bool = False
    """Whether a neighbour sends that kind of bandwidth, which is not passed on unasked."""
    add_on: bool = False
    """Whether this is a fragment for a switch that is already configured."""

    @property
    def sends(self) -> list[Send]:
        return [send for group in self.groups for send in group.sends]

    @property
    def shutdown_list(self) -> str:
        """The name of the community list that matches a drained route."""
        return f"{ADD_ON}-GSHUT" if self.add_on else "GSHUT"

    @property
    def shadows_aggregate(self) -> bool:
        """Whether a discard route keeps an aggregate that it must pass on out of its FIB."""
        return any(prefix not in self.originates for prefix in self.discards)

    def fixed_bytes(self, send: Send) -> int | None:
        """The bandwidth that it advertises, if that does not depend on its paths."""
        return {"uplink": send.uplink_bytes, "origin": self.unit_bytes}.get(send.bandwidth)

    def prefix_lists(self) -> list[Prefixes]:
        used: list[Prefixes] = []
        for group in self.groups:
            used += group.accepts
            for send in group.sends:
                used += (send.prefixes, *send.children)
        return list(dict.fromkeys(used))
