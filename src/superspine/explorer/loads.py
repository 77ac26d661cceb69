"""The engine's folded loads, spread back over every bundle of a trunk."""

from functools import cache

import numpy as np

from superspine.base.arrays import Floats
from superspine.network.network import Trunk
from superspine.routing.carried import LinkLoads
from superspine.routing.engine import Routed


class Loads:
    def __init__(self, routed: Routed, loads: LinkLoads) -> None:
        self.routed, self.network, self.loads = routed, routed.network, loads
        self.of, self.carried = cache(self._of), cache(self._carried)

    def _of(self, trunk: Trunk) -> Floats:
        """The share of one link's capacity, by the end at which traffic enters and by bundle."""
        first = trunk.bundles.start
        load = np.zeros((2, trunk.bundles.stop - first))
        for arcs, own in self.loads.items():
            if first <= arcs.bundle[0] < trunk.bundles.stop:
                load[arcs.receiver_end, arcs.bundle - first] += own
        return self._unfolded(trunk, load) if trunk.kind == "inside" else load

    def _unfolded(self, trunk: Trunk, load: Floats) -> Floats:
        """The first leaf of each class stands for the rest, and its pod for theirs."""
        endpoint = self.routed.endpoints[self.network.devices.fabric[trunk.devices[0].start]]
        fabric, leaves = endpoint.fabric, endpoint.fabric.shape.leaves
        like = np.arange(leaves.count)
        for members in endpoint.interior.classes:
            like[members - fabric.devices.start] = members[0] - fabric.devices.start
        if trunk is not fabric.tiers[0]:
            if fabric.shape.one_router:
                return load
            like = like[:: leaves.size] // leaves.size
        return load.reshape(2, len(like), -1)[:, like].reshape(2, -1)

    def _carried(self, trunk: Trunk) -> Floats:
        """In Gb/s, over all the links of each bundle that are in use."""
        links = self.routed.state.links[trunk]
        in_use: Floats = np.where(links.undrained, links.undrained, links.live) * 1.0
        if links.slowest is not None:
            # A load is a share of the slowest link's speed, and each link takes as much.
            in_use = in_use * links.slowest
        return self.of(trunk) * in_use * trunk.gbps
