"""One scenario, explained."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from superspine.analysis.blackholes import Blackhole, find_blackholes
from superspine.analysis.bottlenecks import Bottleneck, find_bottlenecks
from superspine.analysis.fates import Fate, find_fates
from superspine.base.arrays import Ints
from superspine.base.findings import Finding, for_each, listed
from superspine.design.design import Design
from superspine.network.selectors import select, select_slow
from superspine.routing.bound import Bound, find_bound
from superspine.routing.engine import Routed
from superspine.routing.state import NONE


@dataclass(frozen=True)
class JobCost:
    """What a scenario does to a job. Replicas that are left keep their own batch."""

    step_time_s: float | None
    """None if the job stalls."""
    healthy_step_time_s: float
    replicas_lost: int
    throughput: float
    """Tokens a second, as a share of the healthy job's."""


@dataclass(frozen=True)
class WhatIf:
    """What is delivered with some things failed, some drained and some slow."""

    fail: tuple[str, ...]
    drain: tuple[str, ...]
    ring_gbps: float | None
    """Of one ring of all the fabrics, with nothing else running, and with exact weights."""
    ring_as_built_gbps: float | None
    """With each platform's rounding, group width and ceiling."""
    bound_gbps: float | None
    demand_gbps: float | None
    """None unless `demand.ring` or `demand.job` asks for one ring of all the fabrics."""
    cut_off: tuple[str, ...]
    gpus_cut_off: int
    blackholes: tuple[Blackhole, ...]
    bottlenecks: tuple[Bottleneck, ...]
    findings: tuple[Finding, ...]
    job: JobCost | None = None
    degrade: tuple[str, ...] = ()
    traffic_scale: float | None = None
    """How far all the traffic can grow together, with exact weights. 0 if any has no way."""
    traffic_scale_as_built: float | None = None
    """The findings go by this."""
    traffic: dict[str, Fate] = field(default_factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Case:
    """A scenario, as its user wrote it."""

    fail: tuple[str, ...] = ()
    drain: tuple[str, ...] = ()
    degrade: tuple[str, ...] = ()

    def route(self, healthy: Routed) -> Routed:
        network = healthy.network
        failed, drained = for_each(lambda own: select(network, own), (self.fail, self.drain))
        return healthy.after(failed.cables, drained.cables, select_slow(network, self.degrade))


def explain(
    design: Design, routed: Routed, case: Case, healthy_bound: Bound, down_before: Ints = NONE
) -> WhatIf:
    """`down_before` has the cables that were down before the case began."""
    network = design.network
    result = WhatIf(
        fail=case.fail,
        drain=case.drain,
        degrade=case.degrade,
        traffic_scale=routed.exact.carried.scale,
        traffic_scale_as_built=routed.carried.scale,
        traffic=find_fates(routed),
        ring_gbps=routed.exact.ring_gbps,
        ring_as_built_gbps=routed.ring_gbps,
        bound_gbps=find_bound(routed, healthy_bound).gbps,
        demand_gbps=network.traffic.ring_gbps,
        cut_off=network.fabric_names(routed.cut_off),
        gpus_cut_off=routed.gpus_cut_off,
        blackholes=tuple(find_blackholes(routed, design.addresses, case.fail, down_before)),
        bottlenecks=tuple(find_bottlenecks(routed.exact)),
        findings=(),
    )
    return replace(result, findings=tuple(_findings(result, routed)))


def _findings(result: WhatIf, routed: Routed) -> Iterator[Finding]:
    origin, traffic = routed.network.origin, routed.network.traffic
    if result.cut_off:
        message = f"{listed(result.cut_off)} cannot be reached"
        losers = [name for name, fate in result.traffic.items() if fate.lost]
        hint = "" if losers else "No entry of the traffic stops."
        if traffic.is_ring:
            hint = "The ring's figure is for the rest." if result.ring_gbps else "No ring is left."
        yield origin.finding(("sites",), "cut-off", message, hint, "error" if losers else "warning")
    for hole in result.blackholes[:5]:
        message = f"{hole.share:.1%} of {hole.source} to {hole.target} is dropped: {hole.why}"
        hint = f"Remedy: {hole.remedy.text}."
        yield origin.finding(("routing", "aggregation"), "blackhole", message, hint)

    scale = routed.carried.scale_left
    if traffic.is_ring and scale and scale < 1:
        message = f"the ring delivers {traffic.show_shortfall(scale)}"
        hint = _limit(find_bottlenecks(routed)[0], (routed.exact.carried.scale_left or 0) >= 1)
        yield origin.finding(traffic.path, "ring-short", message, hint)
    for entry in () if traffic.is_ring else traffic.entries:
        fate = result.traffic[entry.name]
        if fate.trouble:
            rounding = fate.delivered_gbps >= fate.needed_gbps
            hint = _limit(fate.bottleneck, rounding) if fate.bottleneck else ""
            yield origin.finding(entry.path, "traffic-short", f"{entry.name} {fate.trouble}", hint)
    slowed = [trunk for trunk, links in routed.state.links.items() if links.slowest is not None]
    if slow := [trunk.name for trunk in slowed if trunk.kind == "inside"]:
        message = f"what the slow links in {listed(slow)} do to traffic within a fabric is left out"
        hint = "Only traffic between fabrics is routed, so a job there may be slower than is shown."
        yield origin.finding(("demand",), "not-checked", message, hint, "warning")
    if in_use := trunks_with_drains_in_use(routed):
        message = f"traffic still crosses drained links for want of another path: {listed(in_use)}"
        hint = "A drain is only a preference. Taking these down would cut that traffic."
        yield origin.finding(("routing",), "drain-in-use", message, hint, "warning")


def _limit(first: Bottleneck, for_rounding: bool) -> str:
    hint = f"The limit is in {first.trunk}, such as {first.source} to {first.target}."
    if for_rounding:
        hint += " Exact weights would meet the demand, but the switches round them."
    return hint


def trunks_with_drains_in_use(routed: Routed) -> list[str]:
    """Those with a bundle that carries traffic and has only drained links left."""
    trunks = []
    for arcs, load in routed.carried.loads.items():
        trunk = arcs.trunk(routed.network)
        carrying = arcs.bundle[load > 0] - trunk.bundles.start
        if (routed.state.links[trunk].undrained[carrying] == 0).any():
            trunks.append(trunk)
    trunks.sort(key=lambda trunk: trunk.kind != "span")
    return list(dict.fromkeys(trunk.name for trunk in trunks))
