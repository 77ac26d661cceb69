"""The inside of a DSF: one router to BGP, and a cell fabric to traffic.

Cells between an RDSW and an EDSW are sprayed evenly over all their paths. Assumed: a drained
cell link carries nothing while its fabric is whole without it, and an EDSW that has lost every
RDSW withdraws its routes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, alike, joined
from superspine.routing.bgp import Arcs, Choice, ones
from superspine.routing.interior import Drop, EdgeLoads, FlowGraph, Step, one_router
from superspine.routing.kernels import NO_ROUTE, components
from superspine.routing.state import Links
from superspine.routing.tiers import TierPolicy


class Dsf:
    def __init__(self, bgp: TierPolicy, fabric: int, links: list[Links]) -> None:
        self.bgp = bgp
        self.id = fabric
        self.fabric = bgp.network.fabrics[fabric]
        self.links = links
        shape = self.fabric.shape
        zone = np.arange(shape.leaves.count) // shape.leaves.size
        state = links[0].look.reshape(len(zone), -1)
        members = alike(np.column_stack((zone, state)))
        self.classes = [self.fabric.devices.start + np.array(group) for group in members]
        self.sizes = np.array([len(group) for group in members])
        self.kept = np.array([group[0] for group in members])

        live = self._stages([tier.live for tier in links])
        self.stages, self.paths = live, _product(live)
        reachable = undrained_reach = self.paths > 0
        if any((tier.live != tier.undrained).any() for tier in links):
            undrained = self._stages([tier.undrained for tier in links])
            undrained_reach = _product(undrained) > 0
            in_use = undrained_reach.any(axis=0)
            if in_use.any() and (undrained_reach == reachable)[:, in_use].all():
                self.stages, self.paths = undrained, _product(undrained)
        self.component: Ints = np.zeros(sum(reachable.shape), np.int64)
        if not reachable.all():
            size, a, b = self._graph(live)
            self.component = components(size, a, b, ones(len(a)))

        self.core = one_router(bgp, fabric, reachable.sum(0) > 0, undrained_reach.sum(0) > 0)
        self.aggregate = bgp.top_to_bag(fabric, self.core.heard, aggregate=True)
        self.specifics = [self.aggregate] * len(members)
        scale, edsw_links = bgp.down_scale(fabric, 1), self.fabric.tiers[-1]
        self.steps = [Step(bgp.in_core(fabric), self.core.arcs, scale, edsw_links)]
        self.outward = [self._arcs(tier) for tier in range(4)]
        self.inward = [replace(arcs, receiver_end=1 - arcs.receiver_end) for arcs in self.outward]
        # What one Gb/s on a link takes of its capacity; 0 for a bundle that is not in use.
        masks = (np.ones(1, bool), self.stages[1] > 0, self.stages[2].T > 0, self.stages[3].T > 0)
        tiers = zip(masks, self.fabric.tiers, strict=True)
        self.per_gbps = [used.ravel() / trunk.gbps for used, trunk in tiers]

    def _stages(self, counts: Sequence[Ints | Floats]) -> list[Floats]:
        """Link counts as matrices: RDSW class, FDSW, SDSW, edge FDSW, EDSW."""
        tiers = self.fabric.shape.tiers
        rdsw, zone, edge, edsw = (
            count.reshape(tier.lower.count, -1) for count, tier in zip(counts, tiers, strict=True)
        )
        first = np.zeros((len(self.kept), tiers[0].upper.groups, tiers[0].fan_up))
        first[np.arange(len(self.kept)), self.kept // tiers[0].lower.size] = rdsw[self.kept]
        return [first.reshape(len(self.kept), -1), zone * 1.0, edge.T * 1.0, edsw.T * 1.0]

    @staticmethod
    def _graph(stages: list[Floats]) -> tuple[int, Ints, Ints]:
        a, b, size = [], [], 0
        for stage in stages:
            near, far = np.nonzero(stage)
            a.append(size + near)
            size += len(stage)
            b.append(size + far)
        return size + stages[-1].shape[1], joined(a), joined(b)

    def _arcs(self, tier: int) -> Arcs:
        """Names the bundles whose loads `_spray` tallies. Cell links carry no routes."""
        links, none = self.links[tier], joined([])
        bundles = self.fabric.tiers[tier].bundles
        end = self.fabric.shape.inner_end(self.fabric.shape.tiers[tier])
        all_bundles = np.arange(bundles.start, bundles.stop)
        if tier == 0:
            fan = self.fabric.shape.tiers[0].fan_up
            all_bundles = all_bundles.reshape(-1, fan)[self.kept].ravel()
        return Arcs(none, none, 0, 0, all_bundles, links.live, links.undrained, none, end)

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        tops = self.component[-len(has_uplink) :]
        leaves = self.component[: len(self.classes)]
        return np.isin(leaves, tops[has_uplink]), tops < len(self.classes)

    def send(self, at_tops: Choice, shares: Floats, tally: EdgeLoads) -> Floats:
        choice = self.steps[0].choose(at_tops)
        if choice.rank[0] >= NO_ROUTE:
            leaves = joined([self.classes[at] for at in np.flatnonzero(shares)])
            tally.drops.append(Drop(leaves, None, shares.sum(), False))
        flow = choice.forward(np.ones(1))[1]
        self._spray(np.outer(shares, flow), self.outward, tally)
        return flow * float(shares.sum())

    def receive(self, flows: Floats, tally: EdgeLoads) -> None:
        self._spray(flows, self.inward, tally)

    def _spray(self, demand: Floats, arcs: list[Arcs], tally: EdgeLoads) -> None:
        """`demand` is the flow between each class and each EDSW."""
        stranded = (demand > 0) & (self.paths == 0)
        for at in np.flatnonzero(stranded.any(axis=1)):
            share = float(demand[at, stranded[at]].sum())
            if arcs is self.outward:
                tally.drops.append(Drop(self.classes[at], None, share, False))
            else:
                edsws = self.fabric.uplinks.devices[0].start + np.flatnonzero(stranded[at])
                tally.drops.append(Drop(edsws, self.classes[at], share, True))

        # A link carries the flow of every path through it: paths before it times paths after it.
        behind = [demand / np.maximum(self.paths, 1)]
        for stage in self.stages[:0:-1]:
            behind.insert(0, behind[0] @ stage.T)
        fan = self.fabric.shape.tiers[0].fan_up
        own = behind[0] * (self.stages[0] > 0) / self.sizes[:, None]
        loads = [own.reshape(len(own), -1, fan).sum(axis=1)]
        before = self.stages[0]
        for tier in (1, 2, 3):
            # The edge pod's bundles are numbered from the far side.
            loads.append(before.T @ behind[tier] if tier == 1 else behind[tier].T @ before)
            before = before @ self.stages[tier]
        for tier_arcs, load, per_gbps in zip(arcs, loads, self.per_gbps, strict=True):
            tally.add(tier_arcs, load.ravel() * per_gbps)

    def flow_graph(self) -> FlowGraph:
        stages = self._stages([tier.usable for tier in self.links])
        stages[0] = stages[0] * self.sizes[:, None]
        gbps = [stage * trunk.gbps for stage, trunk in zip(stages, self.fabric.tiers, strict=True)]
        size, a, b = self._graph(gbps)
        capacity = np.concatenate([stage[stage > 0] for stage in gbps])
        return FlowGraph(size, len(self.classes), a, b, capacity)


def _product(stages: list[Floats]) -> Floats:
    paths = stages[0]
    for stage in stages[1:]:
        paths = paths @ stage
    return paths
