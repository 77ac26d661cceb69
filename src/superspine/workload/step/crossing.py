"""What the AllReduce ring between fabrics adds to a step.

Each fabric first reduces within itself, so what crosses BAG is one model's gradients, whatever the
number of replicas. They go behind the last backward pass, and return behind the next forward one.
"""

import math
from dataclasses import dataclass

from superspine.workload.step.timing import StepTime, micro_batches
from superspine.workload.step.workload import Workload


@dataclass(frozen=True)
class Crossing:
    workload: Workload
    step: StepTime
    fabrics: int

    @property
    def edge_bytes(self) -> float:
        """What each fabric sends to the next in one step."""
        gradients = self.workload.model.parameters * self.workload.job.sync.gradient_bytes
        return 2 * (self.fabrics - 1) / self.fabrics * gradients

    @property
    def window_s(self) -> float:
        """The compute that it can hide behind: one micro-batch on one stage."""
        step = self.step
        busy_s = step.compute_s + step.tensor_s + step.context_s + step.expert_s
        return busy_s / micro_batches(self.workload)

    @property
    def _buckets(self) -> float:
        return max(self.workload.model.layers / self.workload.job.parallel.pp, 1)

    def _added_s(self, transfer_s: float, latency_s: float) -> float:
        return max(transfer_s - self.window_s, transfer_s / self._buckets) + latency_s

    def step_s(self, ring_gbps: float, rtts_s: list[float], senders: int) -> float:
        """`rtts_s` has each ring edge's round trip; `senders` is the smallest fabric's GPUs."""
        if self.fabrics < 2:
            return self.step.total_s
        if not ring_gbps:
            return math.inf
        window_bytes = senders * self.workload.job.sync.in_flight_bytes
        gbps = min(ring_gbps, 8e-9 * window_bytes / max(*rtts_s, 1e-9))
        # The last bucket goes round the ring twice, less two edges.
        latency_s = (self.fabrics - 1) / self.fabrics * sum(rtts_s)
        return self.step.total_s + self._added_s(8e-9 * self.edge_bytes / gbps, latency_s)

    @property
    def needed_gbps(self) -> float:
        """The least ring at which bandwidth costs no more than `sync.slack` of a step."""
        allowed_s = self.workload.job.sync.slack * self.step.total_s
        return 8e-9 * self.edge_bytes / min(self.window_s + allowed_s, allowed_s * self._buckets)
