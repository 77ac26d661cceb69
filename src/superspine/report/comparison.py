"""Several designs side by side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from superspine.analysis.study import Study
from superspine.base import progress
from superspine.base.findings import Finding, InputError
from superspine.base.results import NOT_IN_JSON
from superspine.design.costs import WholeCost
from superspine.design.design import design_region
from superspine.spec.variants import combinations_of, refuse_slips
from superspine.workload.demand import load_inputs

MOST_DESIGNS = 64


@dataclass(frozen=True)
class Uptime:
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Compared:
    label: str
    file: str
    set: tuple[str, ...]
    gpus: int
    switches: int
    cables: int
    power_w: float
    cost: float | None
    total_cost: float | None
    costs: WholeCost
    is_ring: bool = field(metadata=NOT_IN_JSON)
    traffic_scale: float | None
    traffic_scale_as_built: float | None
    worst_traffic_scale: float | None
    worst_traffic_scale_as_built: float | None
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    bound_gbps: float | None
    findings: tuple[Finding, ...]
    parts: dict[str, int]
    span_links: int
    worst_ring_gbps: float | None
    worst_ring_as_built_gbps: float | None
    worst: str | None
    worst_as_built: str | None
    availability: Uptime | None
    sites_touched_by_new_site: int
    errors: int
    built: bool = True


@dataclass(frozen=True)
class Unbuilt:
    """A variant that cannot be built. Its findings say why."""

    label: str
    file: str
    set: tuple[str, ...]
    findings: tuple[Finding, ...]
    errors: int
    built: bool = False


def compare_designs(
    regions: Sequence[Path], vary: Sequence[str], settings: Sequence[str], scheduler: str | None
) -> list[Compared | Unbuilt]:
    combinations = combinations_of(vary, MOST_DESIGNS, len(regions))
    refuse_slips(regions, settings, combinations)
    variants = list(product(regions, combinations))
    distinct_stems = len({region.stem for region in regions}) == len(regions)
    designs: list[Compared | Unbuilt] = []
    for region, changes in variants:
        progress.report("Comparing", len(designs), len(variants))
        words = [re.sub(r"^[^=]*\.", "", change) for change in changes]
        if len(regions) > 1 or not changes:
            words.insert(0, region.stem if distinct_stems else str(region))
        label = " ".join(words)
        try:
            design = design_region(load_inputs(region, [*settings, *changes]))
            designs.append(_compared(label, region, changes, Study(design, scheduler)))
        except InputError as error:
            designs.append(
                Unbuilt(label, str(region), changes, error.findings, len(error.findings))
            )
    if not any(design.built for design in designs):
        raise InputError(dict.fromkeys(found for own in designs for found in own.findings))
    return designs


def _compared(label: str, file: Path, changes: tuple[str, ...], study: Study) -> Compared:
    design, network, region = study.design, study.network, study.network.region
    parts = dict.fromkeys(("switch", "chassis", "card", "optic", "fibre", "line"), 0)
    for part, count in design.parts.items():
        parts[part.kind] += count
    worst = built = uptime = None
    required = []
    if study.resilience:
        failures, found = study.resilience.failures.items(), study.resilience.availability
        required = [own for kind, own in failures if kind in region.demand.survive and own.worst]
        worst = min(required, key=lambda result: result.worst_ring_gbps or 0, default=None)
        built = min(required, key=lambda result: result.worst_ring_as_built_gbps or 0, default=None)
        uptime = Uptime(found.share, found.low, found.high)
    touched = {
        "hub-spoke": 1,
        "custom": 1,
        "ring": min(len(region.sites), 2),
        "mesh": len(region.sites),
    }
    return Compared(
        label=label,
        file=str(file),
        set=changes,
        gpus=network.gpus,
        switches=network.size,
        cables=len(network.cables.bundle),
        power_w=design.power_w,
        cost=design.cost.parts,
        total_cost=design.cost.total,
        costs=design.cost,
        is_ring=network.traffic.is_ring,
        traffic_scale=study.healthy.traffic_scale,
        traffic_scale_as_built=study.healthy.traffic_scale_as_built,
        worst_traffic_scale=min((own.worst_traffic_scale or 0 for own in required), default=None),
        worst_traffic_scale_as_built=min(
            (own.worst_traffic_scale_as_built or 0 for own in required), default=None
        ),
        ring_gbps=study.healthy.ring_gbps,
        ring_as_built_gbps=study.healthy.ring_as_built_gbps,
        bound_gbps=study.healthy.bound_gbps,
        findings=study.findings,
        parts=parts,
        span_links=sum(span.links for span in network.spans),
        worst_ring_gbps=worst.worst_ring_gbps if worst else None,
        worst_ring_as_built_gbps=built.worst_ring_as_built_gbps if built else None,
        worst=worst.worst if worst else None,
        worst_as_built=built.worst_as_built if built else None,
        availability=uptime,
        sites_touched_by_new_site=touched[region.backbone.topology],
        errors=sum(finding.severity == "error" for finding in study.findings),
    )
