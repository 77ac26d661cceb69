"""The commands that each kind of router takes, and what their output means."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from superspine.platforms.routers import Port, Router, kernel_name, name_on
from superspine.platforms.shell import Script

SEPARATOR = "--superspine--"
DRAIN_LINE = "bgp graceful-shutdown"
RELOAD = "/usr/lib/frr/frr-reload.py"
CHANGE_S = 120


@dataclass(frozen=True)
class Counters:
    sent_bytes: int
    sent_packets: int
    drops: int
    pfc_pauses: int | None = None
    """Pause frames received; None where the router does not count them."""


@dataclass(frozen=True)
class Platform:
    name: str
    in_frr: str
    in_lldpd: str
    """What goes before a command to run it beside that daemon."""
    counters: str
    read_counters: Callable[[str], dict[str, Counters]]
    interface: Callable[[Router, Port], str]

    def _beside_frr(self, text: str) -> str:
        return f"{self.in_frr} sh -ec {shlex.quote(text)}" if self.in_frr else text

    def state(self) -> Script:
        """The BGP summary, the running config and the port counters."""
        # One vtysh for both, as starting it is most of the cost.
        frr = self._beside_frr("vtysh -c 'show bgp summary json' -c 'show running-config'")
        return Script(f"{frr}; echo {SEPARATOR}; {self.counters}")

    def routes(self) -> Script:
        return Script(f"ip -4 -json route; echo {SEPARATOR}; ip -6 -json route")

    def neighbours(self) -> Script:
        return Script(f"PATH=$PATH:/usr/sbin; {self.in_lldpd} lldpcli -f json0 show neighbors")

    def set_drain(self, drained: bool) -> Script:
        """Saved, so that a router that restarts comes back as it was left."""
        line = DRAIN_LINE if drained else f"no {DRAIN_LINE}"
        text = f"vtysh -c configure -c 'router bgp' -c '{line}' -c end -c 'write memory'"
        return Script(self._beside_frr(text), extra_s=CHANGE_S)

    def load(self, config: str) -> Script:
        """frr-reload applies only what differs, so sessions stay up."""
        text = f"""
            new=$(mktemp); trap 'rm -f "$new"' EXIT; cat > "$new"
            vtysh --dryrun --inputfile "$new" >&2
            {RELOAD} --reload --stdout --log-level error \\
                --bindir "$(dirname "$(command -v vtysh)")" "$new"
            vtysh -c 'write memory'
        """
        return Script(self._beside_frr(text), config, CHANGE_S)


def _kernel_counters(text: str) -> dict[str, Counters]:
    counters = {}
    for link in json.loads(text):
        sent, received = link["stats64"]["tx"], link["stats64"]["rx"]
        drops = sent["dropped"] + received["dropped"]
        counters[link["ifname"]] = Counters(sent["bytes"], sent["packets"], drops)
    return counters


# The kernel sees only what reaches the CPU, so SONiC's counters come from its COUNTERS_DB.
_COUNTERS_DB = """
local ports, names = {}, redis.call('HGETALL', 'COUNTERS_PORT_NAME_MAP')
for at = 1, #names, 2 do
  ports[names[at]] = redis.call('HGETALL', 'COUNTERS:' .. names[at + 1])
end
return cjson.encode(ports)
"""


def _sonic_counters(text: str) -> dict[str, Counters]:
    counters = {}
    for port, fields in json.loads(text).items():
        stats: dict[str, Any] = {
            name.removeprefix("SAI_PORT_STAT_"): value
            for name, value in zip(list(fields)[::2], list(fields)[1::2], strict=True)
        }
        if "IF_OUT_OCTETS" in stats:
            pauses = [int(stats[key]) for key in _PAUSE_KEYS if key in stats]
            counters[port] = Counters(
                int(stats["IF_OUT_OCTETS"]),
                int(stats["IF_OUT_UCAST_PKTS"]),
                int(stats["IF_IN_DISCARDS"]) + int(stats["IF_OUT_DISCARDS"]),
                sum(pauses) if pauses else None,
            )
    return counters


_PAUSE_KEYS = [f"PFC_{priority}_RX_PKTS" for priority in range(8)]


FRR = Platform(
    name="frr",
    in_frr="",
    in_lldpd="",
    counters="ip -stats -json link",
    read_counters=_kernel_counters,
    interface=lambda _router, port: kernel_name(port.name),
)
SONIC = Platform(
    name="sonic",
    in_frr="docker exec -i bgp",
    in_lldpd="docker exec -i lldp",
    counters=f"redis-cli -n 2 --raw EVAL {shlex.quote(_COUNTERS_DB)} 0",
    read_counters=_sonic_counters,
    interface=partial(name_on, "sonic"),
)
PLATFORMS = {platform.name: platform for platform in (FRR, SONIC)}
