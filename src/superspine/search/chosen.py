"""A design that the search returns, and what limits it."""

from dataclasses import dataclass

from superspine.analysis.bottlenecks import find_bottlenecks
from superspine.analysis.checks.fibre import required_gbps
from superspine.analysis.failures.required import Worst
from superspine.analysis.study import Study
from superspine.analysis.whatif import Case
from superspine.base.findings import Finding
from superspine.base.units import show_scale
from superspine.design.costs import WholeCost
from superspine.search.space import Settings


@dataclass(frozen=True)
class BagChoice:
    planes: int
    per_plane: int
    halls: int
    chassis: str
    os: str
    cards: int


@dataclass(frozen=True)
class Chosen:
    set: Settings
    total_cost: float | None
    cost: float | None
    costs: WholeCost
    power_w: float
    limited_by: str
    sites: dict[str, BagChoice]
    uplinks: int
    span_links: int
    does_not_survive: tuple[str, ...]
    """Kinds of single failure, none of which `demand.survive` asks for."""
    downtime_s_per_year: float | None
    findings: tuple[Finding, ...]
    """Those of `check`."""


def describe(settings: Settings, study: Study, worst: Worst | None) -> Chosen:
    design, network = study.design, study.network
    sites = {
        site.name: BagChoice(
            site.grid.planes,
            site.grid.per_plane,
            site.spec.halls,
            site.model,
            network.devices.os[site.devices.start],
            site.cards,
        )
        for site in network.sites
    }
    resilience = study.resilience
    failures = resilience.failures if resilience else {}
    return Chosen(
        set=settings,
        total_cost=design.cost.total,
        cost=design.cost.parts,
        costs=design.cost,
        power_w=design.power_w,
        limited_by=_limit(study, worst),
        sites=sites,
        uplinks=sum(fabric.uplinks.links for fabric in network.fabrics),
        span_links=sum(span.links for span in network.spans),
        does_not_survive=tuple(kind for kind, own in failures.items() if own.short),
        downtime_s_per_year=resilience.availability.downtime_s_per_year if resilience else None,
        findings=study.findings,
    )


def _limit(study: Study, worst: Worst | None) -> str:
    """The requirement that would be the first to fail if all the traffic grew."""
    network = study.network
    routed = Case((worst.selector,) if worst else ()).route(study.routed)
    if not (bottlenecks := find_bottlenecks(routed)):
        return "nothing, as no traffic runs between fabrics"
    scale, state = routed.carried.scale or 0, f"{worst.selector if worst else 'nothing'} down"
    limits = [(scale, f"{bottlenecks[0].trunk}, at {show_scale(scale)} the need with {state}")]
    sizes = [
        (own.uplinks.name, own.uplink_gbps, gbps) for own, gbps in network.uplink_needs_gbps.items()
    ]
    crossed = [span for span in network.spans if span.entries]
    sizes += [(f"span {span.name}", span.gbps, required_gbps(network, span)) for span in crossed]
    for name, gbps, needed_gbps in sizes:
        if needed_gbps:
            scale = round(gbps / needed_gbps, 9)
            limits.append((scale, f"{name}, at {show_scale(scale)} the need with its buffer"))
    return min(limits, key=lambda limit: round(limit[0], 6))[1]
