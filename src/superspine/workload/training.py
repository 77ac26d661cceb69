"""All that `train` works out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from superspine.base import progress
from superspine.base.findings import Finding, by_severity
from superspine.base.units import show_bytes
from superspine.spec.job_file import Constant, JobFile
from superspine.workload.goodput.changes import Alternative, try_changes
from superspine.workload.goodput.estimate import Goodput, load_trace, simulate_goodput
from superspine.workload.goodput.faults import NetworkFault
from superspine.workload.step.calibration import calibrated
from superspine.workload.step.crossing import Crossing
from superspine.workload.step.memory import Memory, estimate_memory
from superspine.workload.step.spares import Provision, provision
from superspine.workload.step.timing import StepTime, estimate_step
from superspine.workload.step.workload import Workload, make_workload

if TYPE_CHECKING:
    from superspine.design.design import Design
    from superspine.workload.on_region import FabricShare, JobEdge

SECTIONS = ("hardware", "efficiency", "sync", "faults", "spares", "recovery", "checkpoint", "run")
DISTANCES_KM = (1, 100, 1000)
RING_STEPS = range(-8, 13)
RTT_S_PER_KM = 1e-5


@dataclass(frozen=True)
class RingPoint:
    length_m: int
    ring_gbps: float
    step_time_s: float
    in_flight_bytes: int


@dataclass(frozen=True)
class TrainingEstimate:
    gpu: str
    gpus: int
    dp: int
    replicas: int
    parameters: int
    active_parameters: int
    step_time_s: float
    step: StepTime
    tokens_per_s: float
    memory: Memory
    ring_gbps_needed: float
    ring_fabrics: int
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    """The step time goes by this."""
    placement: "tuple[FabricShare, ...]"
    ring_edges: "tuple[JobEdge, ...]"
    step_by_ring: tuple[RingPoint, ...]
    racks: int
    gpus_provisioned: int
    spares: Provision
    goodput: float
    simulation: Goodput
    changes: tuple[Alternative, ...]
    constants: tuple[Constant, ...]
    findings: tuple[Finding, ...]


def estimate_training(
    file: JobFile, design: "Design | None", scheduler: str | None = None
) -> TrainingEstimate:
    placed = None
    network: list[NetworkFault] = []
    if design is None:
        workload, findings = calibrated(make_workload(file))
        # With no region, the ring is that of the job halved over two fabrics.
        fabrics = min(workload.job.gpus // workload.job.replica_gpus, 2)
        crossing = Crossing(workload, estimate_step(workload), fabrics)
        step_s, senders = crossing.step.total_s, workload.job.gpus // 2
    else:
        # Only a region needs the routing, which takes a while to import.
        from superspine.workload.goodput.network_faults import network_faults
        from superspine.workload.on_region import PlacedJob, rate_gbps

        placed = PlacedJob(file, design)
        workload, findings, crossing = placed.workload, placed.findings(), placed.crossing
        step_s, senders = placed.step_s(placed.healthy_gbps), placed.senders
        network = network_faults(placed, scheduler)

    progress.report("Simulating faults")
    simulate = partial(simulate_goodput, step_s=step_s, trace=load_trace(workload), network=network)
    goodput, job, spares = simulate(workload), workload.job, provision(workload)
    memory = estimate_memory(workload)
    findings += _findings(workload, memory.total_bytes, goodput)
    if design and spares.gpus > design.network.gpus:
        needs = f"{spares.gpus:,} GPUs with spares, in domains of {spares.domain_gpus}"
        message = f"the goodput counts on {needs}, and the region has {design.network.gpus:,}"
        hint = "Set spares.domain, spares.active and spares.reserve to what you have."
        findings.append(file.origin.finding(("spares",), "no-spares", message, hint, "warning"))
    return TrainingEstimate(
        gpu=workload.gpu,
        gpus=job.gpus,
        dp=job.dp,
        replicas=job.gpus // job.replica_gpus,
        parameters=workload.model.parameters,
        active_parameters=workload.model.active_parameters,
        step_time_s=step_s,
        step=replace(crossing.step, ring_s=step_s - crossing.step.total_s),
        tokens_per_s=job.global_batch * job.sequence / step_s,
        memory=memory,
        ring_gbps_needed=crossing.needed_gbps,
        ring_fabrics=crossing.fabrics,
        ring_gbps=rate_gbps(placed.traffic, placed.healthy.exact) if placed else None,
        ring_as_built_gbps=placed.healthy_gbps if placed else None,
        placement=tuple(placed.shares()) if placed else (),
        ring_edges=tuple(placed.edges) if placed else (),
        step_by_ring=tuple(_step_by_ring(crossing, senders)),
        racks=spares.racks,
        gpus_provisioned=spares.gpus,
        spares=spares,
        goodput=goodput.share,
        simulation=goodput,
        changes=tuple(try_changes(workload, goodput, simulate)),
        constants=workload.constants(SECTIONS),
        findings=by_severity(findings),
    )


def _step_by_ring(crossing: Crossing, senders: int) -> Iterator[RingPoint]:
    """With every ring edge at each of a few distances, at rates around the need."""
    for km in DISTANCES_KM if crossing.fabrics > 1 else ():
        for power in RING_STEPS:
            gbps, rtt_s = crossing.needed_gbps * 10 ** (power / 8), km * RTT_S_PER_KM
            step_s = crossing.step_s(gbps, [rtt_s] * crossing.fabrics, senders)
            yield RingPoint(km * 1000, gbps, step_s, round(gbps * 1e9 * rtt_s / 8))


def _findings(workload: Workload, memory_bytes: int, goodput: Goodput) -> Iterator[Finding]:
    finding, spares = workload.origin.finding, provision(workload)
    if memory_bytes > workload.hardware.memory_bytes:
        needs, has = show_bytes(memory_bytes), show_bytes(workload.hardware.memory_bytes)
        message = f"the job seems to need {needs} on a GPU that has {has}"
        hint = "Recompute, shard more, or use smaller micro-batches. Offloading is not modelled."
        yield finding(("parallel",), "memory", message, hint, "warning")
    if goodput.lost["no_spare"] > 0.005:
        message = f"{goodput.lost['no_spare']:.1%} of the time is lost waiting for repairs"
        enough, has_now = goodput.reserve_domains_needed, spares.reserve_domains
        hint = f"{enough:,} domains in reserve would do; it has {has_now:,}."
        yield finding(("spares", "reserve"), "few-spares", message, hint, "warning")
    if workload.model.experts and workload.compute_scale == 1:
        message = "for models with experts, the step time is often wrong by a third"
        hint = "Give one measured step, as calibrate.step."
        yield finding(("model",), "uncertain", message, hint, "note")
