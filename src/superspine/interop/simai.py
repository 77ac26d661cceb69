"""A topology for SimAI's ns-3 back end: GPUs, one NVSwitch a host, and every switch."""

from collections.abc import Iterator

import numpy as np

from superspine.base.arrays import Ints, ceil_div, indices, ordinals
from superspine.base.findings import refusal
from superspine.interop.slurm import host_gpus
from superspine.network.network import Fabric
from superspine.platforms.context import Context, File

NVLINK = "2880Gbps 0.000025ms"
HOST_CABLE_M = 5


def files(context: Context) -> Iterator[File]:
    network = context.design.network
    sizes = {host_gpus(network, fabric) for fabric in network.fabrics}
    per_host = min(sizes)
    if len(sizes) > 1 or any(fabric.shape.gpus % per_host for fabric in network.fabrics):
        message = "SimAI needs whole hosts with the same number of GPUs in each"
        raise refusal("bad-value", message, "Export fabrics of one kind of host at a time.")
    gpus, hosts = network.gpus, ceil_div(network.gpus, per_host)
    first_switch = gpus + hosts

    def delay(length_m: float) -> str:
        return f"{length_m * network.catalog.fibre.delay_ns_per_m / 1e6:.6f}ms"

    links: list[str] = []
    for fabric in network.fabrics:
        to_leaf = f"{fabric.shape.gpu_gbps:g}Gbps {delay(HOST_CABLE_M)}"
        for gpu, leaf in enumerate(_leaves_by_gpu(fabric).tolist(), len(links) // 2):
            links.append(f"{gpu} {gpus + gpu // per_host} {NVLINK} 0")
            links.append(f"{gpu} {first_switch + leaf} {to_leaf} 0")
    # SimAI keeps one link for each pair of nodes, so a bundle becomes one fast link.
    for trunk in network.trunks:
        columns = (network.bundles.a, network.bundles.b, network.bundles.links)
        for a, b, count in zip(
            *(column[trunk.bundles].tolist() for column in columns), strict=True
        ):
            speed = f"{count * trunk.gbps}Gbps {delay(trunk.length_m)}"
            links.append(f"{first_switch + a} {first_switch + b} {speed} 0")

    gpu_type = network.fabrics[0].shape.spec.gpu.upper()
    heading = (first_switch + network.size, per_host, hosts, network.size, len(links), gpu_type)
    switches = range(gpus, first_switch + network.size)
    lines = [" ".join(map(str, heading)), " ".join(map(str, switches)), *links, ""]
    yield "topology.txt", "\n".join(lines)
    message = "NVLink's speed is assumed, and the file has not been run in SimAI"
    hint = "Each link rate in it needs ECN entries in SimAI's config, which knows few GPU types."
    context.tell("note", (), "assumed", message, hint)


def _leaves_by_gpu(fabric: Fabric) -> Ints:
    """With rails, a host's GPUs go to the leaves of its group in turn."""
    leaves = np.repeat(indices(fabric.row(fabric.shape.leaves)), fabric.shape.leaf_gpus)
    if fabric.shape.rails == 1:
        return leaves
    group = (leaves - fabric.devices.start) // fabric.shape.leaves.size
    return leaves[np.lexsort((leaves, ordinals(leaves), group))]
