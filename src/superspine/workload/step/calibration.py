"""Fitting a workload to what its user has measured."""

import re
from dataclasses import replace

from superspine.base.findings import Finding, refusal
from superspine.base.units import plural
from superspine.spec.nccl import PASSES_OF, Run, read_nccl
from superspine.workload.step.layers import nvlink_gpus
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import Workload, checked

LEAST_SCALE, MOST_SCALE = 0.5, 20
# Smaller messages show latency more than bandwidth.
LARGE_BYTES = 100_000_000


def calibrated(workload: Workload) -> tuple[Workload, list[Finding]]:
    findings: list[Finding] = []
    given, origin = workload.job.calibrate, workload.origin
    if given.step_s and given.compute:
        message = "'step' and 'compute' both set the scale of compute"
        raise origin.refusal(("calibrate", "compute"), "bad-value", message, "Give one.")
    workload = replace(workload, compute_scale=given.compute or 1)
    for value, fit in ((given.nccl, _to_log), (given.step_s, _to_step)):
        if value:
            workload, told = fit(workload)
            findings += told
    return workload, findings


def _doubt(run: Run, stated: str | None) -> tuple[str, str] | None:
    """Why that run cannot calibrate, and what to do."""
    collective = stated if run.collective == "unnamed" else run.collective
    if collective is None:
        hint = "If it is an all_gather or a reduce_scatter, say which in calibrate.collective."
        return "does not name its collective, and may be an all-to-all", hint
    if collective not in PASSES_OF:
        return f"is of {collective}", "Give an all_reduce, an all_gather or a reduce_scatter."
    if run.wrong or run.crash:
        return "failed", "Give a run that ended well."
    large, ranks = [row for row in run.rows if row.size_bytes >= LARGE_BYTES], len(run.ranks)
    if not any(row.bus_gbps for row in large):
        return "has no message of 100 MB or more", "Run a larger one."
    if ranks < 2 or not run.lists_all_ranks(collective, large):
        cause = f"lists {plural(ranks, 'rank')}, and its figures are not those of so many"
        return cause, "Give the whole output, with every line that starts with '#  Rank'."
    return None


def _to_log(workload: Workload) -> tuple[Workload, list[Finding]]:
    given = workload.job.calibrate
    runs, _ = read_nccl(workload.origin.beside(given.nccl or ""))
    doubts = [_doubt(run, given.collective) for run in runs]
    sound = [run for run, doubt in zip(runs, doubts, strict=True) if not doubt]
    if not sound and doubts[0]:
        cause, hint = doubts[0]
        raise refusal(
            "bad-log", f"cannot calibrate: this test {cause}", hint, runs[0].file, runs[0].line
        )
    rates = [
        (row.bus_gbps, run) for run in sound for row in run.rows if row.size_bytes >= LARGE_BYTES
    ]
    bus_gbps, run = max(rates, key=lambda pair: pair[0])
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
    path, log_gpu = ("calibrate", "nccl"), run.ranks[0][1]
    message += ", which ran at the link's full rate or above" * (share == 1)
    told = [workload.origin.finding(path, "calibrated", message, "", "note")]
    if log_gpu and workload.gpu not in re.split(r"\W+", log_gpu.lower()):
        message = f"the log is of {log_gpu}, and its rate is taken as that of {workload.gpu}"
        told.append(
            workload.origin.finding(
                path, "other-gpu", message, "Use a log of the job's GPU.", "warning"
            )
        )
    return replace(workload, efficiency=efficiency), told


def _to_step(workload: Workload) -> tuple[Workload, list[Finding]]:
    measured_s = checked(workload).job.calibrate.step_s or 0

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
    note = workload.origin.finding(("calibrate", "step"), "calibrated", message, "", "note")
    return replace(workload, compute_scale=high), [note]
