"""LLDP against the plan: which cables are wrong, and the moves that put them right."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from superspine.base.findings import Finding, listed
from superspine.base.results import NOT_IN_JSON
from superspine.base.units import plural
from superspine.network.cages import port_name
from superspine.network.network import Network
from superspine.network.selectors import ports_of
from superspine.platforms.driver import Neighbour
from superspine.spec.ports import match_host, same_port

End = tuple[str, str]
"""A switch and its port, by their planned names where the plan has them."""


@dataclass(frozen=True)
class Miswire:
    device: str
    port: str
    cable: str | None
    planned: str | None
    seen: str | None
    fix: str
    silent: bool = field(default=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class Cabling:
    cables_right: int
    miswires: tuple[Miswire, ...]
    ports_not_checked: tuple[str, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _Planned:
    cable: int
    far: End
    other_names: list[str]


def _show(end: End) -> str:
    return " ".join(end)


class _Plan:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.ports = cache(self._ports)
        platforms = network.catalog.platforms.values()
        self.may_report_as = [platform for platform in platforms if platform.lldp_ignores_model]

    def _ports(self, name: str) -> dict[str, _Planned]:
        network, ports = self.network, {}
        device = network.device_ids.get(name.lower())
        if device is None:
            return {}
        switch = network.switch(device)
        for cable, end, cage in zip(*ports_of(network, device), strict=True):
            trunk = network.trunk_of(cable)
            # A DSF's cell links carry no Ethernet, and so no LLDP.
            if trunk.has_lldp:
                peer = network.devices.name[int(network.device_at(cable, 1 - end))]
                lane = network.cables.lane[end][cable]
                platforms = [] if network.borders_at(trunk, end) else self.may_report_as
                others = [port_name(switch, own, cage, lane, trunk.gbps) for own in platforms]
                far = (peer, network.port_name(cable, 1 - end))
                ports[network.port_name(cable, end)] = _Planned(int(cable), far, others)
        return ports

    def end(self, host: str, port: str) -> End:
        name = find_switch(self.network, host) or host
        ports = self.ports(name)
        matches = [known for known in ports if same_port(port, known)]
        matches += [known for known, planned in ports.items() if port in planned.other_names]
        return name, matches[0] if matches else port

    def heard(self, neighbour: Neighbour) -> End | None:
        """Its port is empty if that is unknown."""
        if not neighbour.peer:
            return None
        name, port = self.end(neighbour.peer, neighbour.peer_port or "")
        # A description names a port only if it is spelt like that switch's ports.
        shapes = {re.sub(r"\d+", "", known) for known in self.ports(name)}
        if neighbour.described and re.sub(r"\d+", "", port) not in shapes:
            return name, ""
        return name, port

    def far(self, end: End) -> End | None:
        planned = self.ports(end[0]).get(end[1])
        return planned.far if planned else None

    def cable(self, end: End) -> str | None:
        planned = self.ports(end[0]).get(end[1])
        return self.network.cable_id(planned.cable) if planned else None


def find_switch(network: Network, host: str) -> str | None:
    ids = network.device_ids
    labels = host.lower().split(".")
    known = [name for end in range(len(labels), 0, -1) if (name := ".".join(labels[:end])) in ids]
    match = known[0] if known else match_host(host, ids)
    return network.devices.name[ids[match]] if match else None


def audit_cabling(
    network: Network, heard: Mapping[str, list[Neighbour]], shut: Iterable[int] = ()
) -> Cabling:
    """`heard` has each switch that was asked, by its planned name. `shut` cables may be silent."""
    plan, seen, vague = _Plan(network), dict[End, End](), set[End]()
    for name, neighbours in heard.items():
        for neighbour in neighbours:
            near = plan.end(name, neighbour.port)
            far = plan.heard(neighbour)
            planned = plan.far(near)
            if far is None or (not far[1] and (planned is None or planned[0] == far[0])):
                vague.add(near)
            elif planned or plan.far(far):
                seen[near] = (far[0], far[1] or f"(from {_show(near)})")
    seen = {far: near for near, far in seen.items()} | seen
    ends = [(name, port) for name in heard for port in plan.ports(name)]
    right = {plan.cable(end) for end in ends if seen.get(end) == plan.far(end)}

    miswires = list(_wrong(plan, seen))
    named = {miswire.cable for miswire in miswires} | set(map(network.cable_id, shut))
    unheard = [e for e in ends if e not in seen and e not in vague and plan.far(e) not in vague]
    for end in unheard:
        if (cable := plan.cable(end)) not in named:
            named.add(cable)
            planned_end = _show(plan.far(end) or end)
            fix = f"check the fibre and optics from {_show(end)} to {planned_end}"
            miswires.append(Miswire(*end, cable, planned_end, None, fix, silent=True))
    findings = list(_findings(miswires))
    if unsure := sorted(_show(end) for end in vague if plan.far(end) and end not in seen):
        cause = "the neighbour gave a MAC address or an index in place of a name"
        message = f"{plural(len(unsure), 'port')} not checked, as {cause}: {listed(unsure)}"
        hint = "Have the neighbours send their names, as with lldpd's `portidsubtype ifname`."
        hint += " On EOS, save `show lldp neighbors detail`."
        findings.append(Finding("not-checked", "warning", message, hint))
    return Cabling(len(right), tuple(miswires), tuple(unsure), tuple(findings))


def _wrong(plan: _Plan, seen: dict[End, End]) -> Iterator[Miswire]:
    """Each fix is one swap or one move, and is made on a copy, so that they add up in order."""
    plugged, told = dict(seen), set[str | None]()

    def apart(end: End) -> tuple[bool, bool, End]:
        """Plugs in one switch, or else at one site, are the likeliest to have been mixed up."""
        a, b = end[0], seen.get(plan.far(end) or end, end)[0]
        sites = [
            plan.network.devices.site[plan.network.device_ids.get(n.lower(), 0)] for n in (a, b)
        ]
        return a != b, sites[0] != sites[1], end

    planned_ends = {e for end in seen for e in (end, plan.far(end)) if e and plan.far(e)}
    for port in sorted(planned_ends, key=apart):
        far = plan.far(port)
        if far is None or far not in plugged or plugged[far] == port:
            continue
        # The fibre from `far` is in `other`, and belongs in `port`.
        other, displaced = plugged[far], plugged.get(port)
        fix = f"move the fibre in {_show(other)} to {_show(port)}"
        del plugged[other]
        if displaced:
            fix = f"swap the fibres in {_show(port)} and {_show(other)}"
            plugged[other], plugged[displaced] = displaced, other
        plugged[port], plugged[far] = far, port
        for end in (port, other):
            goal, cable = plan.far(end), plan.cable(end)
            if goal and plugged.get(end) == goal and cable not in told:
                told.add(cable)
                heard = _show(seen[end]) if end in seen else None
                yield Miswire(*end, cable, _show(goal), heard, fix)


def _findings(miswires: list[Miswire]) -> Iterator[Finding]:
    for wrong in miswires:
        sees = f"sees {wrong.seen}" if wrong.seen else "sees no neighbour"
        message = f"{wrong.device} {wrong.port} {sees}, where the plan has {wrong.planned}"
        code = "cable-silent" if wrong.silent else "miswire"
        yield Finding(code, "error", message, f"Cable {wrong.cable}: {wrong.fix}.")
