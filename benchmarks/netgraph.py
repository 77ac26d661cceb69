"""Superspine beside NetGraph on the same graph of `million`.

Usage: netgraph.py PYTHON, where PYTHON has the `ngraph` package.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import EXAMPLES, SUPERSPINE, Scoreboard, measure

from superspine.design.build import build_network
from superspine.network.selectors import select
from superspine.routing.engine import Engine
from superspine.workload.demand import load_inputs

MILLION = EXAMPLES / "million.yaml"
LOPSIDED = EXAMPLES / "lopsided/million-lopsided.yaml"
# Each lies on the ring edge that NetGraph is asked about. A hub switch is our slowest case.
EDGE = ("s2f", "s3a")
DEVICES = ("s1-bag-7-3", "s2-bag-7-3", "s3a-stsw-2-7", "s2f-ftsw-5-2")


def main(peer_python: str, folder: Path) -> None:
    network = build_network(load_inputs(MILLION))
    bundles = network.bundles
    gbps = bundles.links * np.array([trunk.gbps for trunk in network.trunks])[bundles.trunk]
    np.savez(folder / "graph.npz", names=network.devices.name, a=bundles.a, b=bundles.b, gbps=gbps)
    script = str(Path(__file__).with_name("netgraph_side.py"))
    usage = measure([peer_python, script, str(folder / "graph.npz"), *EDGE, *DEVICES])
    peer = json.loads(usage.output)

    board = Scoreboard()
    board.show(f"NetGraph: load {len(gbps):,} bundles", peer["load_s"], "s")
    board.show("NetGraph: memory", usage.peak_gb, "GB")
    measure([*SUPERSPINE, "check", str(EXAMPLES / "tiny.yaml")])
    for region, share in ((MILLION, 0.25), (LOPSIDED, 1)):
        ours = measure([*SUPERSPINE, "check", str(region)])
        board.show(f"Superspine: check on {region.stem}", ours.wall_s, "s", share * peer["load_s"])
        board.show("Superspine: memory", ours.peak_gb, "GB", 3)

    healthy = Engine(network).healthy
    for device, theirs in zip(DEVICES, peer["scenarios"], strict=True):
        times_s = []
        for _ in range(5):
            start = time.perf_counter()
            ring_gbps = healthy.after(select(network, [f"device:{device}"]).cables).ring_gbps
            times_s.append(time.perf_counter() - start)
        peer_ms = 1000 * theirs["s"]
        board.show(f"{device}: NetGraph, one edge, {theirs['gbps']:,.0f}", peer_ms, "ms")
        ours_ms = 1000 * statistics.median(times_s)
        board.show(f"{device}: Superspine, the ring, {ring_gbps:,.0f}", ours_ms, "ms", peer_ms / 5)
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
