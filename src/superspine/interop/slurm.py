"""Slurm's topology: a tree for the region, and blocks for rack-scale NVLink domains."""

from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from superspine.base.arrays import ceil_div
from superspine.network.network import Fabric, Network
from superspine.platforms.context import Context, File

NVL_RACK_GPUS = 72


@dataclass(frozen=True)
class Pod:
    name: str
    nodes: int
    rack_nodes: int
    """0 unless a rack is one NVLink domain."""

    def node_list(self, first: int, last: int) -> str:
        return f"{self.name}-n[{first:04}-{last:04}]"


def host_gpus(network: Network, fabric: Fabric) -> int:
    rails = fabric.shape.rails
    return rails if rails > 1 else network.catalog.gpus[fabric.gpu].per_host


def _pods(network: Network, fabric: Fabric) -> list[Pod]:
    groups = fabric.shape.leaves.groups
    per_host, rack_nodes = host_gpus(network, fabric), 0
    if network.catalog.gpus[fabric.gpu].rack_scale:
        rack_nodes = ceil_div(fabric.shape.rack_gpus or NVL_RACK_GPUS, per_host)
    nodes = ceil_div(fabric.shape.gpus // groups, per_host)
    return [Pod(f"{fabric.name}-p{pod + 1}", nodes, rack_nodes) for pod in range(groups)]


def node_names(network: Network, fabric: Fabric) -> list[str]:
    pods = _pods(network, fabric)
    return [f"{pod.name}-n{node:04}" for pod in pods for node in range(1, pod.nodes + 1)]


def files(context: Context) -> Iterator[File]:
    network = context.design.network
    pods = {fabric: _pods(network, fabric) for fabric in network.gpu_fabrics}
    everything = [pod for own in pods.values() for pod in own]
    tree = [{"switch": pod.name, "nodes": pod.node_list(1, pod.nodes)} for pod in everything]
    layers: dict[str, list[str]] = {}
    for fabric, own in pods.items():
        tree.append(
            {"switch": f"{fabric.name}-spine", "children": f"{fabric.name}-p[1-{len(own)}]"}
        )
        layers.setdefault(f"{network.sites[fabric.site].name}-bag", []).append(
            f"{fabric.name}-spine"
        )
    tree += [{"switch": name, "children": ",".join(below)} for name, below in layers.items()]
    if len(layers) > 1:
        tree.append({"switch": "backbone", "children": ",".join(layers)})
    yield "topology.conf", "".join(_tree_line(switch) for switch in tree)
    topologies: list[dict[str, object]] = [
        {"topology": "tree", "cluster_default": True, "tree": {"switches": tree}}
    ]

    blocks = []
    for pod in everything:
        for rack, first in enumerate(range(0, pod.nodes, pod.rack_nodes) if pod.rack_nodes else ()):
            nodes = pod.node_list(first + 1, min(first + pod.rack_nodes, pod.nodes))
            blocks.append({"block": f"{pod.name}-r{rack + 1}", "nodes": nodes})
    if blocks:
        size = min(pod.rack_nodes for pod in everything if pod.rack_nodes)
        lines = [f"BlockName={block['block']} Nodes={block['nodes']}\n" for block in blocks]
        yield "topology-block.conf", "".join(lines) + f"BlockSizes={size}\n"
        block = {"block_sizes": [size], "blocks": blocks}
        topologies.append({"topology": "racks", "cluster_default": False, "block": block})
    yield "topology.yaml", yaml.safe_dump(topologies, sort_keys=False)
    message = "node names are assumed to be FABRIC-pPOD-nNNNN"
    hint = "Blocks need Slurm 23.11 and topology.yaml 25.05; only topology.conf has been loaded."
    context.tell("note", (), "assumed-names", message, hint)


def _tree_line(switch: dict[str, str]) -> str:
    below = f"Nodes={switch['nodes']}" if "nodes" in switch else f"Switches={switch['children']}"
    return f"SwitchName={switch['switch']} {below}\n"
