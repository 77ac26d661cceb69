"""A topology for SimAI's ns-3 back end: GPUs, an NVSwitch for each NVLink domain, and switches."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Ints, ceil_div, indices, ordinals
from superspine.design.profiles import ECN_PERCENT, ecn_bytes
from superspine.interop.slurm import NVL_RACK_GPUS, host_gpus
from superspine.network.network import Fabric, Network
from superspine.platforms.context import Context, File

NVLINK = "2880Gbps 0.000025ms"
HOST_CABLE_M = 5
# SimAI sets aside this for each port, and headroom for three times a link's delay.
RESERVED_BYTES, HEADROOM_DELAYS = 4096, 3
# The whole buffer in SimAI's stock config, and the most that its 32 bits of bytes can hold.
SHARED_MIB, MOST_MIB = 32, 4095


class Link(NamedTuple):
    """SimAI keeps one link for each pair of nodes, so a bundle becomes one fast link."""

    a: int
    b: int
    gbps: float
    delay_ns: int
    ecn_bytes: tuple[int, int]


def files(context: Context) -> Iterator[File]:
    network = context.design.network
    if not network.gpus:
        hint = "Give a fabric 'gpu' and 'gpus'."
        raise network.origin.refusal(("fabric_types",), "bad-value", "the region has no GPUs", hint)
    gpus, per_domain = network.gpus, _common_domain_gpus(context)
    domains = gpus // per_domain
    first_switch = gpus + domains
    links = list(_links(network, first_switch))

    rows = []
    for link in links:
        if link.a < gpus:
            rows.append(f"{link.a} {gpus + link.a // per_domain} {NVLINK} 0")
        rows.append(f"{link.a} {link.b} {link.gbps:g}Gbps {link.delay_ns / 1e6:.6f}ms 0")
    gpu_type = network.gpu_fabrics[0].gpu.upper()
    heading = (first_switch + network.size, per_domain, domains, network.size, len(rows), gpu_type)
    switches = range(gpus, first_switch + network.size)
    lines = [" ".join(map(str, heading)), " ".join(map(str, switches)), *rows, ""]
    yield "topology.txt", "\n".join(lines)
    # The stock config does not end its last line.
    yield "SimAI.add-on.conf", f"\n{_ecn_maps(links)}BUFFER_SIZE {_buffer_mib(context, links)}\n"
    message = "NVLink's speed is assumed, and the files have not been run in SimAI"
    hint = "Append SimAI.add-on.conf to a copy of SimAI.conf. SimAI knows few GPU types."
    context.tell("note", (), "assumed", message, hint)


def _domain_gpus(network: Network, fabric: Fabric) -> int:
    if network.catalog.gpus[fabric.gpu].rack_scale:
        return fabric.shape.rack_gpus or NVL_RACK_GPUS
    return host_gpus(network, fabric)


def _common_domain_gpus(context: Context) -> int:
    network = context.design.network
    sizes = {_domain_gpus(network, fabric) for fabric in network.gpu_fabrics}
    common = math.gcd(*sizes, *(fabric.shape.gpus for fabric in network.gpu_fabrics))
    if sizes != {common}:
        message = f"SimAI has one size of NVLink domain, so larger ones are split to {common} GPUs"
        hint = "Export fabrics of one kind of host, and of whole hosts or racks."
        context.tell("warning", (), "not-expressible", message, hint)
    return common


def _links(network: Network, first_switch: int) -> Iterator[Link]:
    def delay_ns(length_m: float) -> int:
        return round(length_m * network.catalog.fibre.delay_ns_per_m)

    def marks_bytes(device: int) -> tuple[int, int]:
        return ecn_bytes(network.catalog.chips[network.switch(device).chip])

    first_gpu = 0
    for fabric in network.gpu_fabrics:
        to_leaf = fabric.shape.gpu_gbps, delay_ns(HOST_CABLE_M), marks_bytes(fabric.devices.start)
        for gpu, leaf in enumerate(_leaves_by_gpu(fabric).tolist(), first_gpu):
            yield Link(gpu, first_switch + leaf, *to_leaf)
        first_gpu += fabric.shape.gpus
    # SimAI keeps one link for two nodes, so a span's routes become one, as long as the longest.
    in_fabrics = [(trunk,) for trunk in network.trunks if trunk.kind != "span"]
    columns = (network.bundles.a, network.bundles.b, network.bundles.links)
    for trunks in [*in_fabrics, *(span.trunks for span in network.spans)]:
        low_bytes, high_bytes = max(marks_bytes(end.start) for end in trunks[0].devices)
        longest_ns = delay_ns(max(trunk.length_m for trunk in trunks))
        counts: Counter[tuple[int, int]] = Counter()
        gbps: Counter[tuple[int, int]] = Counter()
        for trunk in trunks:
            for a, b, count in zip(*(own[trunk.bundles].tolist() for own in columns), strict=True):
                counts[a, b] += count
                gbps[a, b] += count * trunk.gbps
        for (a, b), count in counts.items():
            marks = (count * low_bytes, count * high_bytes)
            yield Link(first_switch + a, first_switch + b, gbps[a, b], longest_ns, marks)


def _ecn_maps(links: list[Link]) -> str:
    """SimAI has one entry for each rate, in kB, so links of one rate take the highest marks."""
    marks_bytes: dict[int, tuple[int, int]] = {}
    for link in links:
        rate_bps = round(link.gbps * 1e9)
        marks_bytes[rate_bps] = max(link.ecn_bytes, marks_bytes.get(rate_bps, (0, 0)))
    maps = {
        "KMIN_MAP": [f"{rate} {low // 1000}" for rate, (low, _) in marks_bytes.items()],
        "KMAX_MAP": [f"{rate} {high // 1000}" for rate, (_, high) in marks_bytes.items()],
        "PMAX_MAP": [f"{rate} {ECN_PERCENT / 100}" for rate in marks_bytes],
    }
    return "".join(f"{key} {len(pairs)} {' '.join(pairs)}\n" for key, pairs in maps.items())


def _buffer_mib(context: Context, links: list[Link]) -> int:
    """All switches get one size. If a switch's headroom exceeds it, SimAI's PFC threshold wraps."""
    aside_bytes: Counter[int] = Counter()
    for link in links:
        headroom_bytes = math.ceil(HEADROOM_DELAYS * link.gbps * link.delay_ns / 8)
        for node in (link.a, link.b):
            aside_bytes[node] += headroom_bytes + RESERVED_BYTES
    needed_mib = ceil_div(max(aside_bytes.values()), 2**20) + SHARED_MIB
    if needed_mib > MOST_MIB:
        message = f"a switch needs {needed_mib:,} MiB in SimAI, which holds at most {MOST_MIB:,}"
        hint = "Its PFC would be wrong. Use shorter spans, or more BAG switches."
        context.tell("warning", ("backbone",), "not-expressible", message, hint)
    return min(needed_mib, MOST_MIB)


def _leaves_by_gpu(fabric: Fabric) -> Ints:
    """With rails, a host's GPUs go to the leaves of its group in turn."""
    leaves = np.repeat(indices(fabric.row(fabric.shape.leaves)), fabric.shape.leaf_gpus)
    if fabric.shape.rails == 1:
        return leaves
    group = (leaves - fabric.devices.start) // fabric.shape.leaves.size
    return leaves[np.lexsort((leaves, ordinals(leaves), group))]
