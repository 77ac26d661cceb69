"""Carrying out a change's procedure on a running lab."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from superspine.analysis.change.difference import Difference
from superspine.analysis.change.procedure import Step
from superspine.base.findings import MachineError, refusal
from superspine.lab.lab import MOST_ROUTERS, Lab
from superspine.lab.running import build_request
from superspine.ops.drains.drain import wait_until_settled
from superspine.ops.live import read_live
from superspine.platforms.frr.drift import DRAIN_LINE
from superspine.platforms.frr.driver import FRR, RELOAD
from superspine.platforms.frr.topology import End, Topology
from superspine.platforms.shell import NoAnswerError, run_each

Link = tuple[End, End]

SESSIONS_TIMEOUT_S = 60


def apply_procedure(lab: Lab, difference: Difference, steps: list[Step]) -> Iterator[Step]:
    """Yields each step before taking it. Afterwards `open_lab` gives the grown lab."""
    grown = replace(lab, design=difference.new, failed=[])
    if difference.moves or difference.renamed or len(difference.cables_removed):
        raise refusal("not-additive", "the lab can only grow", "Start a new lab for this change.")
    if lab.failed or lab.drained or len(grown.routers) > MOST_ROUTERS:
        message = f"the lab must be whole, and grow to at most {MOST_ROUTERS} routers"
        raise refusal("bad-value", message, "Run `superspine lab restore` first.")
    if not Path(RELOAD).exists():
        raise MachineError(
            "the lab needs frr-reload.py. Install with: sudo apt-get install frr-pythontools"
        )

    new_links = [link for link in grown.topology.links if link not in lab.topology.links]
    network = difference.new.network
    by_id = {
        cable_id: tuple(grown.cable_ends(cable))
        for cable, cable_id in difference.cables_added.select("cable", "id").rows()
        if network.trunk_of(cable).is_routed
    }
    laid = list(lab.topology.links)
    drained: set[str] = set()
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
            _reload(grown, step.configure, drained)
            lab.sandbox.probe("add", build_request(Topology(nodes, links), lab.sandbox.programs))
            laid += links
        elif step.action == "check":
            _wait_for_sessions(grown, grown.target.select([step.selector or ""]), laid)
        elif step.selector:
            draining = step.action == "drain"
            routers = grown.target.select([step.selector])
            grown.target.set_drain(routers, draining)
            drained = drained.union(routers) if draining else drained.difference(routers)
            if busy := wait_until_settled(grown.target, routers, draining, SESSIONS_TIMEOUT_S):
                raise MachineError(f"the lab does not settle: {busy}")
    grown.save_design()


def _reload(lab: Lab, routers: Sequence[str], drained: set[str]) -> None:
    scripts = {}
    for router in routers:
        config = lab.topology.nodes[router].config or ""
        if router in drained:
            config = config.replace(" bgp router-id", f" {DRAIN_LINE}\n bgp router-id", 1)
        scripts[router] = FRR.load(config)
    for router, answer in run_each(lab.target.shell, scripts).items():
        if isinstance(answer, NoAnswerError):
            raise MachineError(f"{router} did not take its config: {answer}")


def _wait_for_sessions(lab: Lab, routers: list[str], links: list[Link]) -> None:
    """Until each of those routers has a session on each of its links."""
    deadline = time.monotonic() + SESSIONS_TIMEOUT_S
    for router in routers:
        wanted = sum(router in (a[0], b[0]) for a, b in links)
        while True:
            reading = read_live(lab.target, [router]).readings.get(router)
            if reading and len(reading.established) >= wanted:
                break
            if time.monotonic() > deadline:
                raise MachineError(f"{router} has not all its sessions, and is left drained")
            time.sleep(0.5)
