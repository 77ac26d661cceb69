"""Renamings of switches that leave the network, in its present state, exactly as it was.

The design suggests them: rotate the pods, the planes, and so on. Each is then checked against every
link. Scenarios that one turns into each other must have the same outcome, whatever the wiring.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from superspine.analysis.failures.fingerprints import block_fingerprints, graph_fingerprint
from superspine.base.arrays import Ints, indices, joined
from superspine.network.network import Fabric, Network, Trunk
from superspine.routing.state import State

# Large and odd, so that a drained link cannot pass for some number of undrained ones.
DRAINED_WEIGHT = 0x2545F4914F6D
# Likewise, so that a span's links of one speed cannot pass for some number of another's.
SPEED_WEIGHTS = {800: 1, 400: 4099, 200: 4099**2, 100: 4099**3}


@dataclass(frozen=True, eq=False)
class Axis:
    """Blocks of switches that may trade places, such as the pods of a fabric."""

    devices: Ints
    block: Ints
    place: Ints
    """Switches with the same place in their blocks trade with each other."""
    family: Ints | int = 0
    """Only blocks of one family trade."""


class Graph:
    """Some trunks' bundles with their state, and a loop on each switch for its GPUs."""

    def __init__(self, state: State, trunks: Sequence[Trunk], devices: Ints, node: Ints) -> None:
        network = state.network
        self.size = network.size
        self.a = node[joined([network.bundles.a[t.bundles] for t in trunks] + [devices])]
        self.b = node[joined([network.bundles.b[t.bundles] for t in trunks] + [devices])]
        links = [state.links[trunk] for trunk in trunks]
        weights = [part.undrained + (part.live - part.undrained) * DRAINED_WEIGHT for part in links]
        for at, trunk in enumerate(trunks):
            if trunk.kind == "span":
                weights[at] = weights[at] * SPEED_WEIGHTS[trunk.gbps]
        self.weight = joined([*weights, network.devices.gpus[devices] + 1])
        self.own = self.fingerprint(np.arange(self.size, dtype=np.int32))

    def fingerprint(self, moved: Ints) -> int:
        return int(graph_fingerprint(self.a, self.b, self.weight, moved))

    def symmetries(self, axes: Sequence[Axis]) -> Iterator[Ints]:
        for axis in axes:
            rings = self._alike_blocks(axis)
            # A step of two keeps the two lanes of a cage together.
            for step in (1, 2):
                moved = np.arange(self.size, dtype=np.int32)
                turning = [ring for ring in rings if len(ring) > step]
                for ring in turning:
                    moved[ring] = np.roll(ring, -step, axis=0)
                if turning and self.fingerprint(moved) == self.own:
                    yield moved

    def _alike_blocks(self, axis: Axis) -> list[Ints]:
        """For each set of blocks that look alike, their switches as one row a block."""
        block, place = np.full(self.size, -1), np.zeros(self.size, np.int64)
        block[axis.devices], place[axis.devices] = axis.block, axis.place
        look = block_fingerprints(self.a, self.b, self.weight, block, place)[axis.block]
        look = look + np.asarray(axis.family, np.uint64)
        order = np.lexsort((axis.place, axis.block, look))
        groups = np.split(order, np.flatnonzero(np.diff(look[order])) + 1)
        rings = []
        for group in groups:
            width = int((axis.block[group] == axis.block[group[0]]).sum())
            rings.append(axis.devices[group].reshape(-1, width))
        return rings


def fabric_symmetries(state: State, fabric: Fabric) -> list[Ints]:
    """Those that move only the fabric's own switches."""
    network = state.network
    trunks = [*fabric.tiers, fabric.uplinks]
    graph = Graph(state, trunks, indices(fabric.devices), np.arange(network.size))
    rows = [indices(fabric.row(row)) for row in fabric.shape.rows]
    group, index = network.devices.group, network.devices.index
    if fabric.shape.opaque:
        borders = Axis(rows[0], index[rows[0]], group[rows[0]], family=fabric.shape.sides)
        return list(graph.symmetries([borders]))

    def across(*parts: tuple[Ints, Ints, Ints]) -> Axis:
        return Axis(
            joined([row for row, _, _ in parts]),
            joined([block[row] for row, block, _ in parts]),
            joined([place[row] * len(parts) + at for at, (row, _, place) in enumerate(parts)]),
        )

    pod_rows = [
        row for row, spec in zip(rows, fabric.shape.rows, strict=True) if spec.group_is == "pod"
    ]
    axes = [across(*((row, group, index) for row in pod_rows))] if pod_rows else []
    axes.append(across((rows[0], index, group)))
    if fabric.shape.tops_serve_planes:
        axes.append(across((rows[1], index, group), (rows[2], group, index)))
    else:
        axes += [across((row, index, group)) for row in rows[1:]]
    return list(graph.symmetries(axes))


def first_alike(network: Network) -> list[int]:
    """For each fabric, the first that is cabled in the same way, port for port."""
    firsts: dict[tuple[object, ...], int] = {}
    found = []
    for at, fabric in enumerate(network.fabrics):
        uplinks, bundles = fabric.uplinks, network.bundles
        # Only uplinks can differ within a type: by their site, or by what a lock holds.
        columns = [bundles.links[uplinks.bundles], network.devices.cards[fabric.devices]]
        for end in (0, 1):
            columns.append(bundles.at(end)[uplinks.bundles] - uplinks.devices[end].start)
            cages = network.cage_ids(uplinks.cables, end)
            columns.append(np.unique(cages, return_inverse=True)[1])
        columns += [
            cage[fabric.cables.start : uplinks.cables.start] for cage in network.cables.cage
        ]
        columns.append(network.cables.cage[0][uplinks.cables])
        key = (fabric.type, *(column.tobytes() for column in columns))
        found.append(firsts.setdefault(key, at))
    return found


def is_whole(state: State, fabric: Fabric) -> bool:
    links = state.network.bundles.links
    return all((state.links[tier].undrained == links[tier.bundles]).all() for tier in fabric.tiers)


def routers(state: State) -> Ints:
    """Each device's stand-in, where from outside it does not matter which top switch a link is on.

    A DSF that is whole inside never limits one EDSW more than its uplinks do. Storage that only
    receives makes no choice of path, between borders that advertise the same.
    """
    network = state.network
    senders = {source for source, _ in network.traffic.pairs()}
    node = np.arange(network.size)
    for at, fabric in enumerate(network.fabrics):
        only_receives = not fabric.shape.gpus and at not in senders
        if only_receives or (fabric.shape.scheduled and is_whole(state, fabric)):
            tops = fabric.uplinks.devices[0]
            _, first_of_side = np.unique(fabric.shape.sides, return_index=True)
            node[tops] = tops.start + first_of_side[fabric.shape.sides]
    return node


def bag_symmetries(state: State, node: Ints) -> list[Ints]:
    """Those that move BAG switches at every site alike, and STSWs with the planes they serve."""
    network = state.network
    if _ties_matter(network):
        return []
    devices = network.devices
    bags = np.arange(network.sites[-1].devices.stop)
    stsws = joined(
        [indices(f.uplinks.devices[0]) for f in network.fabrics if f.shape.tops_serve_planes]
    )
    # A whole fabric is the same under any reordering of its STSWs, so its inside is left out.
    trunks = [trunk for trunk in network.trunks if trunk.kind != "inside"]
    trunks += [tier for f in network.fabrics if not is_whole(state, f) for tier in f.tiers]
    graph = Graph(state, trunks, joined([bags, stsws]), node)

    plane, index, site = devices.group[bags], devices.index[bags], devices.site[bags]
    stsw_place = (devices.fabric[stsws] + len(network.sites)) * 1024 + devices.group[stsws]
    planes_of = joined([plane, devices.index[stsws]])
    planes = Axis(joined([bags, stsws]), planes_of, joined([site * 1024 + index, stsw_place]))
    columns = Axis(bags, plane * 256 + index, site, family=plane)
    return list(graph.symmetries([planes, columns]))


def _ties_matter(network: Network) -> bool:
    """Router ids decide which of two equal paths is passed on, and a renaming changes them.

    That shows only if the paths came from one site by way of different sites, and a fourth site
    then finds itself on one of them.
    """
    spread = any(span.wiring == "spread" for span in network.spans)
    return spread and network.has_loop and len(network.sites) > 3
