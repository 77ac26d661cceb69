"""Arista's EOS, over eAPI. A drain is a maintenance unit: the export's own, or one for a port."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from superspine.base.findings import listed, refusal
from superspine.platforms.context import Context
from superspine.platforms.driver import (
    Needs,
    Neighbour,
    Optics,
    PortState,
    Reading,
    Table,
    peer_addresses,
)
from superspine.platforms.eos import lldp, shows
from superspine.platforms.eos.config import cli_text, structured_config
from superspine.platforms.eos.drift import ConfigRules
from superspine.platforms.eos.eapi import ON_TIMER, SESSION_STEM, SESSIONS, Eapi
from superspine.platforms.lines import Drift, Line, as_rows, check_indented, indented_lines
from superspine.platforms.routers import Port, Router, name_on

# The second is built into EOS.
WHOLE_UNITS = ("SWITCH", "System")
PORT_UNIT = "SUPERSPINE-"
_PROFILE = ("maintenance", "profile bgp DRAIN", "initiator route-map DRAIN inout")
_UNIT = ("maintenance", "unit SWITCH", "group bgp ALL")


@dataclass
class EosDriver:
    eapi: Eapi
    keep: Sequence[str] = ()

    name = assumed_system = "eos"

    def interface(self, router: Router, port: Port) -> str:
        return name_on(self.name, router, port)

    def _unit(self, router: Router, port: Port) -> str:
        return PORT_UNIT + self.interface(router, port).replace("/", "_")

    def config(self, context: Context, router: Router) -> str:
        return cli_text(structured_config(context, context.standalone(router)))

    def exported(self, folder: Path, router: str) -> list[Path]:
        return [folder / f"{router}.cfg"]

    def check_edited(self, router: Router, config: str, file: str) -> None:
        check_indented(router, config, file, re.compile("quiesce"))
        rules = ConfigRules(router, ())
        for number, row in enumerate(config.splitlines(), 1):
            at_top = re.match(r"(?!hostname |end\b|exit\b)[a-z]", row)
            if at_top and not rules.manages(" ".join(row.split())):
                message = f"a rollout leaves `{row.split()[0]}` lines like this one as they are"
                hint = "Remove it. A --hook can make such a change."
                raise refusal("bad-value", message, hint, file, number)

    def is_drained(self, config: str) -> bool:
        lines = _lines(config)
        return any(("maintenance", f"unit {unit}", "quiesce") in lines for unit in WHOLE_UNITS)

    def drift(self, router: Router, wanted: str, running: str) -> Drift:
        return ConfigRules(router, self.keep).drift(wanted, running)

    async def read(self, router: Router) -> Reading:
        *summaries, maintenance, sessions, interfaces = await self.eapi.run(
            "show ipv6 bgp summary vrf all",
            "show ip bgp summary vrf all",
            "show maintenance",
            SESSIONS,
            "show interfaces",
            shapes=(shows.Summary, shows.Summary, Any, Any, shows.Interfaces),
        )
        peers, units = shows.read_peers(*summaries), maintenance["units"]
        quiesced = {name for name, own in units.items() if own["adminState"] == "underMaintenance"}
        # Every peer is marked while the whole switch enters, is in, or leaves maintenance.
        all_marked = any(units[name]["state"] != "active" for name in WHOLE_UNITS if name in units)
        up = {address for address, own in peers.items() if own.get("peerState") == "Established"}
        marked = {address for address, own in peers.items() if own.get("underMaintenance")}
        ports = {}
        for port in router.ports:
            addresses = peer_addresses(port)
            interface = interfaces["interfaces"].get(self.interface(router, port), {})
            has_unit = bool(quiesced) and self._unit(router, port) in quiesced
            ports[port.name] = PortState(
                up=up.issuperset(addresses),
                drained=has_unit or not (all_marked or marked.isdisjoint(addresses)),
                shut=interface.get("interfaceStatus") == "disabled",
                counters=shows.read_counters(interface),
            )
        on_timer = any(own["state"] == ON_TIMER for own in sessions["sessions"].values())
        return Reading(not quiesced.isdisjoint(WHOLE_UNITS), ports, on_timer)

    async def running_config(self, router: Router) -> str:
        return await self.eapi.text("show running-config")

    async def routes(self, router: Router) -> Table:
        commands = ("show ip route", "show ipv6 route")
        answers, texts = await self.eapi.run(*commands), await self.eapi.run(*commands, form="text")
        ipv4, ipv6 = map(shows.read_routes, answers, (text["output"] for text in texts))
        return ipv4 | ipv6

    async def optics(self, router: Router) -> dict[str, Optics]:
        answers = await self.eapi.run("show interfaces transceiver", "show interfaces phy detail")
        return {
            port.name: shows.read_optics(self.interface(router, port), *answers)
            for port in router.ports
        }

    async def neighbours(self, router: Router) -> list[Neighbour]:
        (answer,) = await self.eapi.run("show lldp neighbors")
        heard = list(lldp.from_json(answer))
        if all(neighbour.peer_port for neighbour in heard):
            return heard
        # Only the detail has the description, which may name a port that is sent as an index.
        (answer,) = await self.eapi.run("show lldp neighbors detail")
        return list(lldp.from_json(answer))

    async def risks(self, router: Router) -> list[str]:
        return []

    async def lacks(self, router: Router, needs: Needs) -> list[str]:
        (listing,) = await self.eapi.run(SESSIONS)
        lacking = _lacks_session(listing)
        have = _lines(await self.running_config(router))
        wanted: list[Line] = [_UNIT] if needs.drain else []
        if needs.drain or needs.ports:
            wanted += [_PROFILE, ("route-map DRAIN permit 10",)]
        if needs.config is not None:
            wanted += [(f"interface {self.interface(router, port)}",) for port in router.ports]
            has_key = any(line[0] == "mac security" and line[-1][:4] == "key " for line in have)
            turns_on = any(
                line[-1] == "mac security profile SPAN" and line not in have
                for line in _lines(needs.config)
            )
            if turns_on and not has_key:
                lacking.append("a MACsec key, which a rollout never sends")
        return lacking + [f"`{' / '.join(line)}`" for line in wanted if line not in have]

    async def _configure(self, lines: Sequence[Line]) -> None:
        await self.eapi.finish_sessions()
        await self.eapi.configure(as_rows(lines))

    async def drain(self, router: Router, drained: bool) -> None:
        command = "quiesce" if drained else "no quiesce"
        await self._configure([("maintenance", "unit SWITCH", command)])

    async def drain_ports(self, router: Router, ports: Sequence[Port], drained: bool) -> None:
        """An undrain leaves the unit in place, so that EOS ends its maintenance in good order."""
        lines: list[Line] = []
        for port in ports:
            name = self._unit(router, port)
            group, unit = f"group bgp {name}", ("maintenance", f"unit {name}")
            lines += [(group, f"neighbor {address}") for address in peer_addresses(port)]
            lines += [(group, "maintenance profile bgp DRAIN"), (*unit, group)]
            lines.append((*unit, "quiesce" if drained else "no quiesce"))
        await self._configure(lines)

    async def shut_ports(self, router: Router, ports: Sequence[Port], shut: bool) -> None:
        command = "shutdown" if shut else "no shutdown"
        await self._configure([(f"interface {self.interface(router, p)}", command) for p in ports])

    async def load(self, router: Router, wanted: str) -> None:
        rules = ConfigRules(router, self.keep)

        def objection(staged: str) -> str | None:
            drift = rules.drift(wanted, staged)
            return f"the config that EOS made of it {listed(drift.shown(), 2)}" if drift else None

        await self.eapi.finish_sessions()
        rows = rules.edits(wanted, await self.running_config(router))
        await self.eapi.configure(rows, objection)


def _lines(config: str) -> set[Line]:
    return {line for line, _ in indented_lines(config)}


def _lacks_session(listing: Any) -> list[str]:
    sessions = listing["sessions"].items()
    others = {name: own["state"] for name, own in sessions if not name.startswith(SESSION_STEM)}
    timed = [name for name, state in others.items() if state == ON_TIMER]
    lacking = [f"an end to the commit timer of the session {name}" for name in timed]
    if list(others.values()).count("pending") >= listing["maxOpenSessions"]:
        lacking.append("room for one more config session")
    return lacking
