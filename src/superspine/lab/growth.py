"""Carrying out a change's procedure on a running lab."""

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from superspine.change.difference import Difference
from superspine.change.procedure import Step
from superspine.design.selectors import select
from superspine.export.topology import End, Topology
from superspine.findings import MachineError, refusal
from superspine.lab.lab import MOST_ROUTERS, Lab
from superspine.lab.programs import SYSTEM_FRR
from superspine.lab.running import build_request
from superspine.lab.verify import kernel_tables

Link = tuple[End, End]

STEADY_S = 2.5
SESSIONS_TIMEOUT_S = 60
RELOAD = Path(SYSTEM_FRR, "frr-reload.py")


def apply_procedure(lab: Lab, difference: Difference, steps: list[Step]) -> Iterator[Step]:
    """Yields each step before taking it. Afterwards `open_lab` gives the grown lab."""
    grown = replace(lab, design=difference.new, failed=[], drained=[])
    if difference.moves or len(difference.cables_removed):
        raise refusal("not-additive", "the lab can only grow", "Start a new lab for this change.")
    if lab.failed or lab.drained or len(grown.routers) > MOST_ROUTERS:
        message = f"the lab must be whole, and grow to at most {MOST_ROUTERS} routers"
        raise refusal("bad-value", message, "Run `superspine lab restore` first.")
    if not RELOAD.exists():
        raise MachineError(
            "the lab needs frr-reload.py. Install with: sudo apt-get install frr-pythontools"
        )

    new_links = [link for link in grown.topology.links if link not in lab.topology.links]
    network = difference.new.network
    by_id = {
        cable_id: tuple(grown.cable_ends(cable))
        for cable, cable_id in difference.cables_added.select("cable", "id").rows()
        if network.trunk_of(cable).pfc
    }
    laid = list(lab.topology.links)
    for step in steps:
        yield step
        cables = {by_id.get(cable) for cable in step.connect}
        links = [link for link in new_links if link in cables]
        nodes = {}
        if step.action == "install":
            links += [link for link in new_links if link not in by_id.values()]
            nodes = {
                n: node for n, node in grown.topology.nodes.items() if n not in lab.topology.nodes
            }
        if step.action in ("install", "change"):
            for router in step.configure:
                _reload(
                    lab, router, grown.topology.nodes[router].config or "", step.action == "change"
                )
            lab.sandbox.probe("add", build_request(Topology(nodes, links), lab.sandbox.programs))
            laid += links
        elif step.action == "check":
            _wait_for_sessions(lab, _plane(lab, step), laid)
        elif step.selector:
            (lab.drain if step.action == "drain" else lab.restore)([step.selector])
            _wait_until_steady(lab)
    grown.save_design()


def _plane(lab: Lab, step: Step) -> list[str]:
    network = lab.design.network
    return [network.devices.name[d] for d in select(network, [step.selector or ""]).devices]


def _reload(lab: Lab, router: str, config: str, drained: bool) -> None:
    """frr-reload applies only what differs, so sessions stay up."""
    running = config
    if drained:
        running = config.replace(" bgp router-id", " bgp graceful-shutdown\n bgp router-id", 1)
    vtysh = shutil.which("vtysh", path=lab.sandbox.programs.path) or ""
    lab.sandbox.run(["sh", "-c", "cat > /run/frr/new.conf"], router, running)
    reload = [str(RELOAD), "--reload", "--stdout", "--bindir", str(Path(vtysh).parent)]
    lab.sandbox.run([*reload, "/run/frr/new.conf"], router)
    lab.sandbox.run(["sh", "-c", "cat > /etc/frr/frr.conf"], router, config)


def _wait_until_steady(lab: Lab) -> None:
    before, deadline = None, time.monotonic() + SESSIONS_TIMEOUT_S
    while before != (now := kernel_tables(lab)):
        if time.monotonic() > deadline:
            raise MachineError("the lab's routes do not settle")
        before = now
        time.sleep(STEADY_S)


def _wait_for_sessions(lab: Lab, routers: list[str], links: list[Link]) -> None:
    """Until each of those routers has a session on each of its links."""
    deadline = time.monotonic() + SESSIONS_TIMEOUT_S
    for router in routers:
        wanted = sum(router in (a[0], b[0]) for a, b in links)
        while _established(lab, router) < wanted:
            if time.monotonic() > deadline:
                raise MachineError(f"{router} has not all its sessions, and is left drained")
            time.sleep(0.5)


def _established(lab: Lab, router: str) -> int:
    summary = json.loads(lab.sandbox.run(["vtysh", "-c", "show bgp summary json"], router))
    peers = {name: peer for family in summary.values() for name, peer in family["peers"].items()}
    return sum(peer["state"] == "Established" for peer in peers.values())
