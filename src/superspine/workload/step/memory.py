"""What the fullest GPU holds."""

import math
from dataclasses import dataclass

from superspine.workload.step.architecture import Architecture
from superspine.workload.step.layers import ACTIVATION_BYTES
from superspine.workload.step.timing import copies, held_parameters, micro_batches
from superspine.workload.step.workload import BITS, Workload

WEIGHT_BYTES, GRADIENT_BYTES, OPTIMIZER_BYTES = 2, 4, 12


@dataclass(frozen=True)
class Memory:
    weights_bytes: int
    gradients_bytes: int
    optimizer_bytes: int
    activations_bytes: int
    total_bytes: int
    hbm_bytes: int


def _saved_values(model: Architecture) -> float:
    """For each token and layer: the inputs of its norms and of its products."""
    share = model.expert_layers / model.layers
    width = (1 - share) * model.ffn + share * (model.top_k * model.expert_ffn + model.shared_ffn)
    attention = (2 * model.heads + 2 * model.kv_heads) * model.head_dim
    return (4 + share * model.top_k) * model.hidden + attention + (2 + model.gated) * width


def estimate_memory(workload: Workload) -> Memory:
    job, model, parallel = workload.job, workload.model, workload.job.parallel
    held = held_parameters(workload)
    sharded = sum(count / sharers for count, sharers in zip(held, copies(workload), strict=True))
    resident = sharded if parallel.sharding == "fsdp" else sum(held)

    tokens = job.micro_batch * job.sequence / (parallel.cp * parallel.tp)
    # Narrow formats keep the inputs of products in one byte.
    value_bytes = ACTIVATION_BYTES if BITS[job.precision] == 16 else 1.5
    layer_bytes = tokens * _saved_values(model) * value_bytes
    if workload.unfused and job.recompute != "selective":
        layer_bytes += 5 * tokens * job.sequence * model.heads
    # The first stage holds a micro-batch for each stage, and more when they are interleaved.
    in_flight = parallel.pp + (parallel.pp - 1) / parallel.vp * (parallel.vp > 1)
    layers = math.ceil(model.layers / parallel.pp) * min(in_flight, micro_batches(workload))
    activations = layers * layer_bytes
    if job.recompute == "full":
        activations = layers * tokens * model.hidden * ACTIVATION_BYTES + layer_bytes
    parts = (
        round(resident * WEIGHT_BYTES),
        round(resident * GRADIENT_BYTES),
        round((sum(held) if parallel.sharding == "none" else sharded) * OPTIMIZER_BYTES),
        round(activations + 6 * tokens * model.vocab * (parallel.pp == 1)),
    )
    return Memory(*parts, sum(parts), workload.hardware.memory_bytes)
