"""What a checkpoint costs, and how often to take one."""

import math
from dataclasses import dataclass

from superspine.workload.step.workload import Workload

LONGEST_INTERVAL_S = 86_400
# From `make benchmark-checkpoints`, with 100 steps between checkpoints.
WRITTEN_SHARE = {"none": 1, "compressed": 0.82, "delta": 0.73}


@dataclass(frozen=True)
class Checkpoints:
    size_bytes: int
    block_s: float
    near_s: float
    far_s: float
    """After the job goes on, until it is safe in the near tier and in the far one."""
    interval_s: float
    best_interval_s: float


def daly_interval_s(block_s: float, mean_s: float) -> float:
    """Daly's higher-order optimum (2006), for rollbacks that are `mean_s` apart."""
    if block_s >= 2 * mean_s:
        return mean_s
    ratio = block_s / (2 * mean_s)
    return math.sqrt(2 * block_s * mean_s) * (1 + math.sqrt(ratio) / 3 + ratio / 9) - block_s


def plan_checkpoints(workload: Workload, rollbacks_per_s: float) -> Checkpoints:
    job, own = workload.job, workload.job.checkpoint
    whole_bytes = workload.model.parameters * own.bytes_per_parameter
    size_bytes = whole_bytes * own.changed * WRITTEN_SHARE[own.packing]
    write_s = 8e-9 * size_bytes / own.near_gbps
    # One replica's GPUs stage it, or all of them if its state is sharded over all.
    staging_s = 8e-9 * whole_bytes / (own.staging_gbps * (job.parallel.replica or job.gpus))
    block_s = own.pause_s + (write_s if own.mode == "blocking" else staging_s)
    near_s = 0 if own.mode == "blocking" else write_s
    best_s = daly_interval_s(block_s, 1 / max(rollbacks_per_s, 1e-12))
    # One must be written before the next is staged.
    best_s = max(min(best_s, LONGEST_INTERVAL_S), near_s, 1)
    interval_s = best_s if own.interval_s is None else own.interval_s
    interval_s = max(interval_s, near_s) if interval_s else interval_s
    far_s = near_s + 8e-9 * size_bytes / own.far_gbps
    return Checkpoints(round(size_bytes), block_s, near_s, far_s, interval_s, best_s)
