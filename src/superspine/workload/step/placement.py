"""Dealing a job's replicas, each whole, over fabrics."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from superspine.base.findings import Finding, listed
from superspine.design.kinds import shape_of
from superspine.spec.inputs import Inputs
from superspine.spec.job_file import JobFile
from superspine.workload.step.calibration import calibrated
from superspine.workload.step.spares import provision
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import Workload, make_workload


class FabricSize(NamedTuple):
    name: str
    gpus: int
    gpu: str
    link_gbps: float

    @property
    def hardware(self) -> tuple[str, float]:
        return self.gpu, self.link_gbps


@dataclass(frozen=True)
class Placement:
    workload: Workload
    """On the slowest GPU that it was given, which sets the pace."""
    replicas: dict[int, int]
    """In each fabric that it uses, in the order of its ring."""
    findings: tuple[Finding, ...]

    @property
    def used(self) -> tuple[int, ...]:
        return tuple(self.replicas)


def _deal(count: int, capacities: Sequence[int], pack: bool) -> tuple[int, ...]:
    dealt = [0] * len(capacities)
    emptiest = [(0.0, at) for at, capacity in enumerate(capacities) if capacity]
    for _ in range(count):
        at = heapq.heappop(emptiest)[1]
        dealt[at] += 1
        if dealt[at] < capacities[at]:
            heapq.heappush(emptiest, (0.0 if pack else dealt[at] / capacities[at], at))
    return tuple(dealt)


def fabric_sizes(inputs: Inputs) -> list[FabricSize]:
    """In the file's order."""
    region, sizes = inputs.region, []
    for site in region.sites.values():
        for name, fabric in site.fabrics.items():
            shape = shape_of(region.fabric_types[fabric.type], inputs.catalog, None)
            sizes.append(FabricSize(name, shape.gpus, shape.spec.gpu or "", shape.gpu_gbps))
    return sizes


def place(file: JobFile, inputs: Inputs, fabrics: Sequence[int]) -> Placement:
    """On some or all of those fabrics, which have GPUs."""
    if not fabrics:
        message = "the region has no GPUs for the job"
        raise inputs.origin.refusal(("fabric_types",), "no-fit", message, "Give 'gpu' and 'gpus'.")
    everywhere = fabric_sizes(inputs)
    sizes = [everywhere[at] for at in fabrics]
    kinds = {fabric.hardware: make_workload(file, *fabric.hardware) for fabric in sizes}
    job, findings = file.job, []
    size, count = job.replica_gpus, job.gpus // job.replica_gpus
    active = {kind: provision(own).active_share for kind, own in kinds.items()}
    capacities = [int(own.gpus * active[own.hardware] + 1e-6) // size for own in sizes]
    if sum(capacities) < count:
        capacities = [fabric.gpus // size for fabric in sizes]
        message = "the job fits only by running on GPUs that its goodput counts as spares"
        hint = "Set spares.active."
        findings.append(file.origin.finding(("gpus",), "no-spares", message, hint, "warning"))
    if not any(capacities):
        largest = max(sizes, key=lambda fabric: fabric.gpus)
        has = f"the largest, {largest.name}, has {largest.gpus:,}"
        message = f"a replica of {size:,} GPUs fits in no fabric: {has}"
        raise file.origin.refusal(("parallel",), "no-fit", message, "Lower tp, cp, pp or ep.")
    if sum(capacities) < count:
        message = (
            f"the fabrics hold {sum(capacities):,} whole replicas of {size:,} GPUs, not {count:,}"
        )
        hint = f"Use {sum(capacities) * size:,} GPUs at most."
        raise file.origin.refusal(("gpus",), "no-fit", message, hint)
    replicas = _deal(count, capacities, job.placement == "pack")

    used = dict.fromkeys(
        fabric.hardware for fabric, own in zip(sizes, replicas, strict=True) if own
    )
    slowest = max((kinds[kind] for kind in used), key=lambda own: estimate_step(own).total_s)
    names = list(dict.fromkeys(gpu for gpu, _ in used))
    if names != [job.gpu or slowest.gpu]:
        message = f"the region has {listed(names)}, and the step is that of {slowest.gpu}"
        findings.append(file.origin.finding(("gpu",), "region-gpu", message, "", "note"))
    workload, notes = calibrated(slowest)
    dealt = {at: own for at, own in zip(fabrics, replicas, strict=True) if own}
    return Placement(workload, dealt, (*findings, *notes))
