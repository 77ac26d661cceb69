"""A running lab: its design, what is down in it, and the model of that state."""

import json
import os
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from superspine.base.arrays import contains, joined, sorted_once
from superspine.base.findings import listed, refusal, suggest
from superspine.base.outputs import replace_file
from superspine.design.design import Design, design_region
from superspine.design.lock.writing import lock_of
from superspine.lab import init
from superspine.lab.dynamic_lists import WATCHED_LINES, WATCHER
from superspine.lab.programs import Programs, find_programs, warn_of_few_neighbours
from superspine.lab.running import Sandbox, exclusive, lab_folder, starting
from superspine.lab.shell import LabShell
from superspine.lab.shrink import fits, shrink
from superspine.network.selectors import select
from superspine.ops.asking import Limits
from superspine.ops.audit.routers import audit_configs
from superspine.ops.live import read_live
from superspine.ops.scope import Scope
from superspine.ops.target import Target
from superspine.platforms.context import Context
from superspine.platforms.driver import peer_addresses
from superspine.platforms.frr import drains
from superspine.platforms.frr.config import kernel_name
from superspine.platforms.frr.driver import FrrDriver
from superspine.platforms.frr.topology import End, Topology, build_topology
from superspine.platforms.routers import CORE_PORT, core_name, core_port, routed_devices
from superspine.routing.engine import Routed
from superspine.routing.forms import make_policy, standing_in
from superspine.spec.lock import lock_text
from superspine.workload.demand import load_inputs

MOST_ROUTERS = 200
LIMITS = Limits(concurrency=4 * (os.cpu_count() or 1), timeout_s=30)


@dataclass
class Lab:
    folder: Path
    design: Design
    sandbox: Sandbox
    notes: list[str]
    """How the lab differs from the region."""
    failed: list[str] = field(default_factory=list)

    @cached_property
    def topology(self) -> Topology:
        return _topology(self.design, self.sandbox.programs)

    @property
    def routers(self) -> list[str]:
        return [name for name, node in self.topology.nodes.items() if node.config]

    def _saved_configs(self, pattern: str) -> dict[str, str]:
        """Those with such a line. Every drain is saved, so this needs no vtysh."""
        search = f"grep -lE {shlex.quote(pattern)} {init.HOME}/*/etc/frr.conf || true"
        paths = self.sandbox.run(["sh", "-c", search]).split()
        return {Path(path).parts[-3]: self.sandbox.run(["cat", path]) for path in paths}

    @property
    def drained(self) -> list[str]:
        return list(self._saved_configs(f"^ {drains.DRAIN_LINE}$"))

    def held_cables(self) -> tuple[Scope, Scope]:
        """Those that are drained by themselves, and those that are shut."""
        drained, shut = set(), set()
        pattern = f"^ shutdown$|{drains.MAP_STEM}|neighbor .* graceful-shutdown$"
        for name, config in self._saved_configs(pattern).items():
            peers, interfaces = drains.drained_peers(config), drains.shut_interfaces(config)
            for port in self.target.routers[name].ports if name in self.target.routers else ():
                drained |= {port.cable} if peers & set(peer_addresses(port)) else set()
                shut |= {port.cable} if kernel_name(port.name) in interfaces else set()
        return Scope(cables=frozenset(drained)), Scope(cables=frozenset(shut))

    @property
    def history_file(self) -> Path:
        return self.folder / "history"

    def driver(self, router: str) -> FrrDriver:
        return FrrDriver(LabShell(self.sandbox, router), WATCHED_LINES)

    @cached_property
    def target(self) -> Target:
        names = [name for name in self.routers if name.lower() in self.design.network.device_ids]
        drivers = {name: self.driver(name) for name in names}
        files = self.folder / "changing", self.history_file
        return Target(self.design, drivers, LIMITS, *files, self.sandbox.programs.system)

    def model(self) -> Routed:
        """What these routers should do now, with their own rounding."""
        drained, shut = self.held_cables()
        failed = joined([select(self.design.network, self.failed).cables, shut.sorted_cables])
        avoided = self.target.cables_in(drained | Scope(tuple(self.drained)))
        return self.target.healthy.after(sorted_once(failed), avoided)

    def under(self, design: Design) -> "Lab":
        """The same routers and cables, with another design's configs."""
        other = replace(self, design=design)
        if set(other.topology.links) != set(self.topology.links):
            hint = f"The lab's region is {self.folder / 'region.yaml'}. `lab grow` adds to it."
            raise refusal("bad-value", "this region's cables are not the lab's", hint)
        return other

    def adopt(self, design: Design) -> None:
        """After a rollout. The design that it replaces is kept, for a rollback."""
        (self.folder / "before").mkdir(exist_ok=True)
        replace(self, folder=self.folder / "before").save_design()
        self.under(design).save_design()

    def revert(self) -> None:
        """After a rollback: take the design from before the last rollout, if that is what runs."""
        if (self.folder / "before").exists():
            before = self.under(_saved_design(self.folder / "before"))
            audit = audit_configs(read_live(before.target))
            if not audit.config_drift and not audit.part_way:
                before.save_design()

    def node(self, name: str) -> str:
        for known in self.topology.nodes:
            if known.lower() == name.lower():
                return known
        hint = suggest(name, self.topology.nodes)
        raise refusal("unknown-name", f"the lab has no router or host {name!r}", hint)

    def cable_ends(self, cable: int) -> list[End]:
        network = self.design.network
        devices = [int(network.device_at(cable, end)) for end in (0, 1)]
        ports = [kernel_name(network.port_name(cable, end)) for end in (0, 1)]
        return [(network.devices.name[d], port) for d, port in zip(devices, ports, strict=True)]

    def core_ends(self, top: int) -> list[End]:
        devices = self.design.network.devices
        core = core_name(self.design.network.fabric_of(top).name)
        return [(core, core_port(int(devices.index[top]))), (devices.name[top], CORE_PORT)]

    def fail(self, selectors: Sequence[str]) -> None:
        select(self.design.network, selectors)
        self._change([*dict.fromkeys([*self.failed, *selectors])])

    def restore(self, selectors: Sequence[str]) -> None:
        """Undo each failure that lies within one of the selectors; with none, all."""
        undone = set() if selectors else set(self.failed)
        for selector in selectors:
            within = [failed for failed in self.failed if self._within(failed, selector)]
            if not within:
                hint = f"Down: {listed(self.failed, 20) or 'nothing'}."
                raise refusal("bad-selector", f"{selector!r} covers nothing that was failed", hint)
            undone.update(within)
        self._change([failed for failed in self.failed if failed not in undone])

    def _within(self, inner: str, outer: str) -> bool:
        small, large = (select(self.design.network, [selector]) for selector in (inner, outer))
        routes_within = small.protected_routes <= large.protected_routes
        return routes_within and bool(contains(large.cables, small.cables).all())

    def _down_ends(self) -> set[End]:
        network = self.design.network
        model = self.target.healthy.after(select(network, self.failed).cables)
        cables = [c for c in model.state.failed.tolist() if network.trunk_of(c).is_routed]
        ends = {end for cable in cables for end in self.cable_ends(cable)}
        for endpoint in model.endpoints:
            if core := endpoint.interior.core:
                first = endpoint.fabric.uplinks.devices[0].start
                for edsw in np.flatnonzero(core.arcs.live == 0).tolist():
                    ends.update(self.core_ends(first + edsw))
        return ends

    def _change(self, failed: list[str]) -> None:
        was_down = self._down_ends()
        self.failed = failed
        down = self._down_ends()
        shut = {
            (name, interface)
            for name, config in self._saved_configs("^ shutdown$").items()
            for interface in drains.shut_interfaces(config)
        }
        commands = defaultdict(list)
        # Opening a shut port mends its end of a cut, so every cut is made afresh.
        for node, port in sorted((down | was_down) - shut):
            commands[node].append(f"link set dev {port} {'down' if (node, port) in down else 'up'}")
        script = [
            f"printf '%s\\n' {shlex.join(lines)} | ip -netns {node} -batch -"
            for node, lines in commands.items()
        ]
        self.sandbox.run(["sh", "-e"], text="\n".join(script))
        self.save()

    def save_design(self) -> None:
        replace_file(self.folder / "region.yaml", self.design.inputs.as_yaml())
        replace_file(self.folder / "region.lock", lock_text(lock_of(self.design)))

    def save(self) -> None:
        state = {"sandbox": asdict(self.sandbox), "notes": self.notes, "failed": self.failed}
        replace_file(self.folder / "state.json", json.dumps(state))


def _saved_design(folder: Path) -> Design:
    return design_region(load_inputs(folder / "region.yaml", lock=folder / "region.lock"))


def _topology(design: Design, programs: Programs) -> Topology:
    network = design.network
    policy = standing_in(make_policy(network), programs.system)
    topology = build_topology(Context(design, routed_devices(design), None, policy))
    for fabric in network.fabrics:
        tops = fabric.uplinks.devices[0]
        if network.platform(tops.start).gate == "pod-presence" and not fabric.shape.one_router:
            for name in network.devices.name[tops]:
                topology.nodes[name].background = WATCHER
    return topology


def find_sandbox(folder: Path) -> Sandbox | None:
    if not (folder / "state.json").exists():
        return None
    saved = json.loads((folder / "state.json").read_text())["sandbox"]
    sandbox = Sandbox(saved["pid"], saved["started_at"], Programs(**saved["programs"]))
    return sandbox if sandbox.alive else None


@contextmanager
def bring_up(design: Design, name: str, full_size: bool, lldp: bool = False) -> Iterator[Lab]:
    """The lab stays up only if the block ends well."""
    programs, folder = find_programs(lldp), lab_folder(name)
    notes: list[str] = []
    if not full_size and not fits(design.network):
        inputs, notes = shrink(design)
        design = design_region(inputs)
    if any(fabric.shape.one_router for fabric in design.network.fabrics):
        notes.append(
            "a DSF or an existing fabric is one router, FABRIC-core, behind its top switches"
        )
    if (count := int(routed_devices(design).sum())) > MOST_ROUTERS:
        message = f"the lab would have {count:,} routers, and its limit is {MOST_ROUTERS}"
        raise refusal("limit", message, "Leave out some sites, or --full-size.")

    with exclusive(folder):
        if find_sandbox(folder):
            hint = "End it with `superspine lab down`, or give another --name."
            raise refusal("lab-running", f"a lab called {name!r} is already up", hint)
        topology = _topology(design, programs)
        warn_of_few_neighbours(len(topology.nodes))
        with starting(folder, topology, programs) as sandbox:
            lab = Lab(folder, design, sandbox, notes)
            lab.save_design()
            lab.save()
            yield lab


def open_lab(name: str) -> Lab:
    folder = lab_folder(name)
    sandbox = find_sandbox(folder)
    if sandbox is None:
        message = f"no lab called {name!r} is up"
        raise refusal("no-lab", message, "Start one with `superspine lab up`.")
    state = json.loads((folder / "state.json").read_text())
    return Lab(folder, _saved_design(folder), sandbox, state["notes"], state["failed"])


def take_down(name: str) -> bool:
    """Whether there was a lab to end."""
    folder = lab_folder(name)
    with exclusive(folder):
        sandbox = find_sandbox(folder)
        if sandbox:
            sandbox.stop()
        shutil.rmtree(folder, ignore_errors=True)
    return sandbox is not None
