"""FRR on Linux, through a shell."""

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from superspine.platforms.context import Context
from superspine.platforms.driver import (
    Counters,
    Needs,
    Neighbour,
    Optics,
    PortState,
    Reading,
    Table,
    peer_addresses,
)
from superspine.platforms.frr import config as frr
from superspine.platforms.frr import crossing, drains, kernel
from superspine.platforms.frr.drift import ConfigRules
from superspine.platforms.frr.edits import edits
from superspine.platforms.frr.kernel import SEPARATOR
from superspine.platforms.lines import Drift, as_rows, check_indented
from superspine.platforms.lldp import parse_neighbours
from superspine.platforms.routers import Port, Router
from superspine.platforms.shell import Shell, output, receiving

RELOAD = "/usr/lib/frr/frr-reload.py"
# One vtysh for both, as starting it is most of the cost.
STATE = "vtysh -c 'show bgp summary json' -c 'show running-config'"
SAVE = "vtysh -c 'write memory'"


@dataclass
class FrrDriver:
    shell: Shell
    keep: Sequence[str] = ()
    """Beginnings of config lines that are the operator's own."""

    name = "frr"
    # The version that rounds more coarsely.
    assumed_system = "frr8"
    # What goes before a command to run it beside that daemon.
    in_frr = in_lldpd = ""
    # Whether its config gives each session a source address.
    binds_sessions = False

    def interface(self, router: Router, port: Port) -> str:
        return frr.kernel_name(port.name)

    def config(self, context: Context, router: Router) -> str:
        return frr.config(context, router, self.name)

    def exported(self, folder: Path, router: str) -> list[Path]:
        return [folder / f"{router}.conf", folder / router / "frr.conf"]

    def check_edited(self, router: Router, config: str, file: str) -> None:
        check_indented(router, config, file, drains.HELD)

    def is_drained(self, config: str) -> bool:
        return drains.is_drained(config)

    def drift(self, router: Router, wanted: str, running: str) -> Drift:
        return self._rules(router).drift(wanted, running)

    def _rules(self, router: Router) -> ConfigRules:
        return ConfigRules(router, self.name, self.keep)

    def _beside_frr(self, script: str) -> str:
        return f"{self.in_frr} sh -ec {shlex.quote(script)}" if self.in_frr else script

    async def _run_all(self, *scripts: str) -> list[str]:
        """In one visit to the router."""
        answer = await output(self.shell, f"\necho {SEPARATOR}\n".join(scripts))
        return answer.split(f"{SEPARATOR}\n")

    async def read(self, router: Router) -> Reading:
        state, links = await self._run_all(STATE, kernel.LINKS)
        counters, _ = kernel.read_links(links)
        return self._reading(router, state, counters, drains.shut_interfaces(state))

    def _reading(
        self, router: Router, state: str, counters: dict[str, Counters], shut: set[str]
    ) -> Reading:
        summary, _ = json.JSONDecoder().raw_decode(state.lstrip())
        # vtysh exits well, with a remark in place of JSON, if bgpd runs no BGP.
        families = [family for family in summary.values() if isinstance(family, dict)]
        peers = {
            name: peer for family in families for name, peer in family.get("peers", {}).items()
        }
        drained, ports = drains.drained_peers(state), {}
        for port in router.ports:
            addresses, interface = peer_addresses(port), self.interface(router, port)
            sessions = [peers.get(address, {}) for address in addresses]
            ports[port.name] = PortState(
                up=all(session.get("state") == "Established" for session in sessions),
                drained=not drained.isdisjoint(addresses),
                shut=interface in shut,
                session_drops=max(session.get("connectionsDropped", 0) for session in sessions),
                counters=counters.get(interface),
            )
        return Reading(drains.is_drained(state), ports)

    async def running_config(self, router: Router) -> str:
        return await output(self.shell, self._beside_frr("vtysh -c 'show running-config'"))

    async def routes(self, router: Router) -> Table:
        return kernel.read_routes(await output(self.shell, kernel.ROUTES))

    async def optics(self, router: Router) -> dict[str, Optics]:
        ports = {self.interface(router, port): port.name for port in router.ports}
        optics = kernel.read_optics(await output(self.shell, kernel.optics_script(ports)))
        return {ports[interface]: own for interface, own in optics.items()}

    async def neighbours(self, router: Router) -> list[Neighbour]:
        script = f"PATH=$PATH:/usr/sbin; {self.in_lldpd} lldpcli -f json0 show neighbors"
        return parse_neighbours(await output(self.shell, script), router.name)

    async def risks(self, router: Router) -> list[str]:
        if self.binds_sessions or not (ports := crossing.ports_at_risk(router)):
            return []
        at_risk = {self.interface(router, port) for port in ports}
        unset = await output(self.shell, crossing.LIST_UNSET)
        return [crossing.RISK] if at_risk.intersection(unset.split()) else []

    async def lacks(self, router: Router, needs: Needs) -> list[str]:
        tests = {"the right to save in /etc/frr": "[ -w /etc/frr ]"}
        if needs.config is not None:
            tests |= self._tests_to_load()
            # vtysh drops the lines of a daemon that is not running, without a word.
            for daemon, line in (("bfdd", "\nbfd\n"), ("staticd", " blackhole\n")):
                if line in needs.config:
                    tests[f"a running {daemon}"] = f"vtysh -c 'show daemons' | grep {daemon}"
        lacking = await self._failing({what: self._beside_frr(own) for what, own in tests.items()})
        if needs.ports:
            peers = _peers(needs.ports)
            maps = drains.group_maps(await self.running_config(router), peers)
            unmapped = [peer for peer in sorted(peers) if not maps.get(peer)]
            lacking += [f"a peer group with route maps for {peer}" for peer in unmapped]
        return lacking

    def _tests_to_load(self) -> dict[str, str]:
        return {f"{RELOAD}, from frr-pythontools": f"[ -f {RELOAD} ] && [ -x {RELOAD} ]"}

    async def _failing(self, tests: dict[str, str]) -> list[str]:
        rows = [f"({test}) >&2 || echo {shlex.quote(what)}" for what, test in tests.items()]
        return (await output(self.shell, "\n".join(rows))).splitlines()

    async def drain(self, router: Router, drained: bool) -> None:
        line = drains.DRAIN_LINE if drained else f"no {drains.DRAIN_LINE}"
        # With a VRF's instance beside ours, FRR wants the AS.
        commands = ["configure", f"router bgp {router.asn}", line, "end", "write memory"]
        script = " ".join(["vtysh", *(f"-c '{command}'" for command in commands)])
        await output(self.shell, self._beside_frr(script))

    async def drain_ports(self, router: Router, ports: Sequence[Port], drained: bool) -> None:
        running = await self.running_config(router)
        before = drains.drained_peers(running)
        peers = before | _peers(ports) if drained else before - _peers(ports)
        wanted = drains.peer_drains(running, peers, running)
        # It stays, as the far end may be undrained later than this one.
        resend = (f"router bgp {router.asn}", drains.RESEND_LINE)
        changes = edits(wanted, drains.peer_drains_in(running))
        await self._apply("\n".join([*as_rows([resend]), changes]))

    async def shut_ports(self, router: Router, ports: Sequence[Port], shut: bool) -> None:
        command = "shutdown" if shut else "no shutdown"
        lines = [(f"interface {self.interface(router, port)}", command) for port in ports]
        await self._apply("\n".join([*as_rows(lines), ""]))

    async def load(self, router: Router, wanted: str) -> None:
        running, rules = await self.running_config(router), self._rules(router)
        if rules.drift(wanted, running):
            await self.reload(rules.to_load(wanted, running))

    async def reload(self, config: str) -> None:
        """frr-reload applies only what differs, so sessions stay up."""
        script = f"""
            vtysh --dryrun --inputfile "$new" >&2
            {RELOAD} --reload --stdout --log-level error \\
                --bindir "$(dirname "$(command -v vtysh)")" "$new"
        """
        await self._apply(config, script)

    async def _apply(self, text: str, script: str = 'vtysh --inputfile "$new" >&2') -> None:
        await output(self.shell, self._beside_frr(f"{receiving(text)}\n{script}\n{SAVE}"), text)


def _peers(ports: Iterable[Port]) -> set[str]:
    return {address for port in ports for address in peer_addresses(port)}
