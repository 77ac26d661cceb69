"""Fitting a workload to what its user has measured."""

from dataclasses import replace

from superspine.base.findings import Finding
from superspine.spec.nccl import read_nccl
from superspine.workload.step.layers import nvlink_gpus
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import Workload

LEAST_SCALE, MOST_SCALE = 0.5, 20
# Smaller messages show latency more than bandwidth.
LARGE_BYTES = 100_000_000


def calibrated(workload: Workload) -> tuple[Workload, list[Finding]]:
    findings, given, origin = [], workload.job.calibrate, workload.origin
    for key, value, fit in (("nccl", given.nccl, _to_log), ("step", given.step_s, _to_step)):
        if value:
            workload, message = fit(workload)
            findings.append(origin.finding(("calibrate", key), "calibrated", message, "", "note"))
    return workload, findings


def _to_log(workload: Workload) -> tuple[Workload, str]:
    runs, _ = read_nccl(workload.origin.beside(workload.job.calibrate.nccl or ""))
    rings = [run for run in runs if run.collective not in ("alltoall", "sendrecv") and run.ranks]
    rates = [
        (row.bus_gbps, run) for run in rings for row in run.rows if row.size_bytes >= LARGE_BYTES
    ]
    bus_gbps, run = max(rates, key=lambda pair: pair[0], default=(0, runs[0]))
    if not bus_gbps:
        message = "the log has no AllReduce or all-gather of 100 MB or more with its list of ranks"
        hint = "Run a larger one."
        raise workload.origin.refusal(("calibrate", "nccl"), "bad-log", message, hint)
    hardware, key = workload.hardware, "nvlink"
    peak_gbps = hardware.nvlink_gbps
    per_host = len(run.ranks) // len(run.hosts)
    near = per_host if hardware.domain <= hardware.host else nvlink_gpus(workload)
    if len(run.ranks) > near:
        key, peak_gbps = "network", hardware.link_gbps * near
    # Switches that add up in the network can show a bus bandwidth above the link's.
    share = min(bus_gbps / peak_gbps, 1)
    efficiency = workload.efficiency.model_copy(update={key: share})
    message = f"efficiency.{key} is {share:.0%}, from a log of {len(run.ranks)} x {run.ranks[0][1]}"
    return replace(workload, efficiency=efficiency), message


def _to_step(workload: Workload) -> tuple[Workload, str]:
    measured_s = workload.job.calibrate.step_s or 0

    def step_s(scale: float) -> float:
        return estimate_step(replace(workload, compute_scale=scale)).total_s

    low, high = LEAST_SCALE, float(MOST_SCALE)
    if not step_s(low) <= measured_s <= step_s(high):
        message = f"a step of {measured_s:g} s is too far from the model's {step_s(1):.3g} s"
        hint = "Check that it is of this job, and its unit."
        raise workload.origin.refusal(("calibrate", "step"), "bad-value", message, hint)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if step_s(middle) < measured_s else (low, middle)
    message = f"compute takes {high:.2f} times the model's figure"
    return replace(workload, compute_scale=high), message
