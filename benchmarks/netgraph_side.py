"""Run by netgraph.py in a Python that has NetGraph: load a graph, and time max-flows on it."""

import json
import sys
import time

import numpy as np
from ngraph import Link, Network, Node, analyze

graph = np.load(sys.argv[1])
names = graph["names"].tolist()
bundles = list(zip(graph["a"].tolist(), graph["b"].tolist(), graph["gbps"].tolist(), strict=True))

start = time.perf_counter()
network = Network()
for name in names:
    network.add_node(Node(name))
for a, b, gbps in bundles:
    network.add_link(Link(names[a], names[b], capacity=gbps))
context = analyze(network, source=f"^{sys.argv[2]}-rtsw", sink=f"^{sys.argv[3]}-rtsw")
load_s = time.perf_counter() - start

scenarios = []
for device in sys.argv[4:]:
    start = time.perf_counter()
    # Shortest paths only is its quickest mode, and the nearest to what BGP does.
    (gbps,) = context.max_flow(shortest_path=True, excluded_nodes={device}).values()
    scenarios.append({"s": time.perf_counter() - start, "gbps": gbps})
print(json.dumps({"load_s": load_s, "scenarios": scenarios}))
