"""The inside of an NSF or leaf-spine fabric, folded.

Pods whose links are all in the same state route alike, and so do such leaves of a pod. One of
each stands for the rest, which shrinks a healthy fabric to one leaf, one pod and the top tier.
"""

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, alike, joined, ranges
from superspine.routing.bgp import Arcs, Choice
from superspine.routing.interior import Drop, EdgeLoads, FlowGraph, Step
from superspine.routing.kernels import NO_ROUTE, components
from superspine.routing.state import Links
from superspine.routing.tiers import TierPolicy


class Clos:
    core = None

    def __init__(self, bgp: TierPolicy, fabric: int, links: list[Links]) -> None:
        self.bgp = bgp
        self.id = fabric
        self.fabric = bgp.network.fabrics[fabric]
        self.links = links
        self.up, self.classes = self._fold(links)
        self.down = [arcs.reversed() for arcs in self.up]
        self.sizes = np.array([len(leaves) for leaves in self.classes])

        routes = bgp.origin(fabric, len(self.classes), slice(None))
        for row, (up, down) in enumerate(zip(self.up, self.down, strict=True), 1):
            every_copy = down.with_links(down.live * up.copies, down.undrained * up.copies)
            choice = bgp.in_fabric(fabric, row).choose(every_copy, routes)
            routes = choice.advertise()
        self.aggregate = bgp.top_to_bag(fabric, choice, aggregate=True)

        self.descents = [self._rise(leaf_class) for leaf_class in range(len(self.classes))]
        self.specifics = [
            bgp.top_to_bag(fabric, steps[-1], aggregate=False) for steps in self.descents
        ]
        self.steps: list[Step] = []
        for tier, trunk in enumerate(self.fabric.tiers):
            scale = bgp.down_scale(fabric, tier + 1)
            self.steps.insert(0, Step(bgp.in_fabric(fabric, tier), self.up[tier], scale, trunk))
        self.component = components(*self._graph(), joined([arcs.live for arcs in self.up]))

    def _fold(self, links: list[Links]) -> tuple[list[Arcs], list[Ints]]:
        shape = self.fabric.shape
        # A leaf-spine fabric is one pod whose upper switches are the top tier.
        pods = shape.leaves.groups if len(links) == 2 else 1
        leaves, fan = shape.leaves.count // pods, shape.tiers[0].fan_up
        states = [tier.look.reshape(pods, -1) for tier in links]
        pod_classes = alike(np.hstack(states) if len(states) == 2 else states[0])

        classes, kept_leaves, homes, per_pod = [], [], [], []
        for home, members in enumerate(pod_classes):
            for positions in alike(states[0][members[0]].reshape(leaves, fan)):
                ids = np.add.outer(np.array(members) * leaves, positions).ravel()
                classes.append(self.fabric.devices.start + ids)
                kept_leaves.append(ids[0])
                homes.append(home)
                per_pod.append(len(positions))

        arcs = [self._arcs(0, links[0], kept_leaves, homes, per_pod, len(pod_classes) * fan)]
        if len(links) == 2:
            kept = [members[0] * fan + plane for members in pod_classes for plane in range(fan)]
            planes = list(range(fan)) * len(pod_classes)
            copies = [len(members) for members in pod_classes for _ in range(fan)]
            arcs.append(self._arcs(1, links[1], kept, planes, copies, shape.tops.count))
        return arcs, classes

    def _arcs(
        self,
        tier: int,
        links: Links,
        kept: list[int],
        upper_groups: list[int],
        copies: list[int],
        uppers: int,
    ) -> Arcs:
        """From each kept switch of the tier's lower row to one group of upper switches."""
        fan = self.fabric.shape.tiers[tier].fan_up
        fans = np.full(len(kept), fan)
        bundles = ranges(np.array(kept) * fan, fans)
        return Arcs(
            receiver=np.arange(len(kept)).repeat(fan),
            sender=ranges(np.array(upper_groups) * fan, fans),
            receivers=len(kept),
            senders=uppers,
            bundle=self.fabric.tiers[tier].bundles.start + bundles,
            live=links.live[bundles],
            undrained=links.undrained[bundles],
            copies=np.array(copies).repeat(fan),
            receiver_end=0,
        )

    def _rise(self, leaf_class: int) -> list[Choice]:
        routes = self.bgp.origin(self.id, len(self.classes), leaf_class)
        steps = []
        for row, arcs in enumerate(self.down, 1):
            steps.append(self.bgp.in_fabric(self.id, row).choose(arcs, routes))
            routes = steps[-1].advertise()
        return steps

    def _graph(self) -> tuple[int, Ints, Ints]:
        a, b, size = [], [], 0
        for arcs in self.up:
            a.append(size + arcs.receiver)
            size += arcs.receivers
            b.append(size + arcs.sender)
        return size + self.up[-1].senders, joined(a), joined(b)

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        tops = self.component[-len(has_uplink) :]
        uplinked = np.zeros(len(self.component), bool)
        uplinked[tops[has_uplink]] = True
        # A component is named by its lowest node, and leaves come first.
        return uplinked[self.component[: len(self.classes)]], tops < len(self.classes)

    def send(self, at_tops: Choice, shares: Floats, tally: EdgeLoads) -> Floats:
        choices: list[Choice] = []
        choice = at_tops
        for step in self.steps:
            choice = step.choose(choice)
            choices.insert(0, choice)

        for stranded in np.flatnonzero((choice.rank >= NO_ROUTE) & (shares > 0)):
            tally.drops.append(Drop(self.classes[stranded], None, shares[stranded], False))
        flow: Floats = shares / self.sizes
        for choice, trunk in zip(choices, self.fabric.tiers, strict=True):
            on_link, flow = choice.forward(flow)
            tally.add(choice.arcs, on_link / trunk.gbps)
        return flow

    def receive(self, flows: dict[int, Floats], tally: EdgeLoads) -> None:
        for leaf_class, flow in flows.items():
            self._descend(leaf_class, flow, tally)

    def _descend(self, leaf_class: int, flow: Floats, tally: EdgeLoads) -> None:
        flow = flow / self.sizes[leaf_class]
        # Above its pod, the one leaf that is followed shares links with its like in that pod.
        per_pod = self.up[0].copies[leaf_class * self.fabric.shape.tiers[0].fan_up]
        for tier in reversed(range(len(self.up))):
            on_link, flow = self.descents[leaf_class][tier].forward(flow)
            sharing = per_pod if tier else 1
            tally.add(self.down[tier], on_link * (sharing / self.fabric.tiers[tier].gbps))

    def flow_graph(self) -> FlowGraph:
        copies = [self.sizes[self.up[0].receiver], *(arcs.copies for arcs in self.up[1:])]
        tiers = zip(self.up, self.links, copies, self.fabric.tiers, strict=True)
        gbps = [
            links.usable[arcs.bundle - trunk.bundles.start] * count * trunk.gbps
            for arcs, links, count, trunk in tiers
        ]
        size, a, b = self._graph()
        return FlowGraph(size, len(self.classes), a, b, np.concatenate(gbps))
