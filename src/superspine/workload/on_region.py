"""A job placed on a region: its step with the ring as it is, or after a failure."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import permutations

from superspine.analysis.checks.latency import RingEdge, ring_latencies
from superspine.analysis.whatif import JobCost, WhatIf
from superspine.base.findings import Finding
from superspine.base.units import show_bytes, show_gbps
from superspine.design.design import Design
from superspine.network.backbone import shortest_hops
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.routing.engine import Engine, Routed
from superspine.spec.job_file import JobFile
from superspine.workload.step.crossing import Crossing
from superspine.workload.step.placement import place
from superspine.workload.step.timing import estimate_step

MOST_SITES_TRIED = 8


@dataclass(frozen=True)
class FabricShare:
    fabric: str
    site: str
    replicas: int
    gpus: int
    fabric_gpus: int


@dataclass(frozen=True)
class JobEdge(RingEdge):
    in_flight_bytes: int


class PlacedJob:
    def __init__(self, file: JobFile, design: Design, whole: Routed | None = None) -> None:
        """`whole` is the healthy ring of all the fabrics, if that has been routed already."""
        self.whole = whole
        self.design, self.network = design, design.network
        self.placement = place(file, design.inputs)
        self.workload, self.used = self.placement.workload, self.placement.used
        self.crossing = Crossing(self.workload, estimate_step(self.workload), len(self.used))
        fewest = min(self.placement.replicas[at] for at in self.used)
        self.senders = fewest * self.workload.job.replica_gpus

    @cached_property
    def healthy(self) -> Routed:
        if self.whole and len(self.used) == len(self.network.fabrics):
            return self.whole
        return Engine(self.network, ring=self.used).healthy

    @cached_property
    def edges(self) -> list[JobEdge]:
        needed_gbps = self.crossing.needed_gbps
        return [
            JobEdge(**asdict(edge), in_flight_bytes=round(needed_gbps * edge.rtt_us * 1e3 / 8))
            for edge in ring_latencies(self.network, self.used)
        ]

    def shares(self) -> Iterator[FabricShare]:
        for at in self.used:
            fabric, replicas = self.network.fabrics[at], self.placement.replicas[at]
            site, gpus = self.network.sites[fabric.site], replicas * self.workload.job.replica_gpus
            yield FabricShare(fabric.name, site.name, replicas, gpus, fabric.shape.gpus)

    def step_s(self, ring_gbps: float | None, fabrics: int | None = None) -> float:
        """With fewer fabrics, the ring is taken to be as long as it was."""
        crossing = Crossing(self.workload, self.crossing.step, fabrics or len(self.used))
        return crossing.step_s(
            ring_gbps or 0, [edge.rtt_us / 1e6 for edge in self.edges], self.senders
        )

    def cost(self, routed: Routed) -> JobCost:
        if routed.engine is not self.healthy.engine:
            routed = self.healthy.after(routed.state.failed, routed.state.drained)
        replicas, size = self.placement.replicas, self.workload.job.replica_gpus
        left = [min(replicas[at], routed.endpoints[at].live_gpus // size) for at in routed.members]
        healthy_s = self.step_s(self.healthy.ring_gbps)
        step_s = self.step_s(routed.ring_gbps, len(routed.members)) if sum(left) else math.inf
        throughput = healthy_s / step_s * sum(left) / sum(replicas)
        lost = sum(replicas) - sum(left)
        return JobCost(step_s if step_s < math.inf else None, healthy_s, lost, round(throughput, 6))

    def what_if(self, result: WhatIf) -> WhatIf:
        cables = (select(self.network, part).cables for part in (result.fail, result.drain))
        return replace(result, job=self.cost(self.healthy.after(*cables)))

    def findings(self) -> list[Finding]:
        found, origin = list(self.placement.findings), self.network.origin
        ring_gbps, needed_gbps = self.healthy.ring_gbps, self.crossing.needed_gbps
        if ring_gbps is not None and ring_gbps < needed_gbps:
            needs, has = show_gbps(needed_gbps), show_gbps(ring_gbps)
            message = f"the job needs a ring of {needs}, and has {has}"
            hint = "`demand: {job: FILE}` sizes the region for it."
            found.append(origin.finding(("demand",), "ring-short", message, hint))
        rtt_s = max((edge.rtt_us for edge in self.edges), default=0) / 1e6
        each_bytes = needed_gbps * 1e9 / 8 * rtt_s / self.senders
        if each_bytes > self.workload.job.sync.in_flight_bytes:
            need = f"each GPU would need {show_bytes(each_bytes)} in flight"
            message = f"to fill its longest edge, {need}, so the NICs limit the ring"
            hint = "Raise sync.in_flight if they allow more."
            found.append(
                self.workload.origin.finding(("sync",), "in-flight", message, hint, "warning")
            )
        written = list(dict.fromkeys(share.site for share in self.shares()))
        best, spans, written_spans = best_order(self.network, written)
        if spans < written_spans:
            message = f"the ring crosses {written_spans} spans as written, and {spans} would do"
            hint = f"Write the sites in the order {', '.join(best)}."
            found.append(origin.finding(("sites",), "ring-order", message, hint, "warning"))
        return found


def best_order(network: Network, sites: list[str]) -> tuple[list[str], int, int]:
    """An order of the sites, the spans that a ring in it crosses, and those of the given order.

    Up to eight sites it is the best of all. Beyond, stretches are reversed while that helps.
    """
    apart = {}
    for source, target in permutations(sites, 2):
        depth = {source: 0}
        for near, far in shortest_hops(network.region.backbone.spans, source, target):
            depth[far] = depth[near] + 1
        apart[source, target] = depth[target]

    def length(order: list[str]) -> int:
        return sum(apart.get(pair, 0) for pair in zip(order, order[1:] + order[:1], strict=True))

    best = sites
    if len(sites) <= MOST_SITES_TRIED:
        best = min(([sites[0], *rest] for rest in permutations(sites[1:])), key=length)
    while len(sites) > MOST_SITES_TRIED:
        cuts = ((a, b) for a in range(1, len(sites)) for b in range(a + 2, len(sites) + 1))
        tried = min((best[:a] + best[a:b][::-1] + best[b:] for a, b in cuts), key=length)
        if length(tried) >= length(best):
            break
        best = tried
    return best, length(best), length(sites)
