"""The inside of an NSF or leaf-spine fabric, folded.

Pods whose links are all in the same state route alike, and so do such leaves of a pod. One of
each stands for the rest, which shrinks a healthy fabric to one leaf, one pod and the top tier.
"""

from itertools import pairwise

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, joined
from superspine.base.jit import cached_jit, inlined
from superspine.routing.bgp import Arcs, Choice, Routes, ones
from superspine.routing.interior import Drop, EdgeLoads, FlowGraph, Step
from superspine.routing.kernels import NO_ROUTE, components, group_by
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

        self._rise()
        self.steps: list[Step] = []
        for tier, trunk in enumerate(self.fabric.tiers):
            scale = bgp.down_scale(fabric, tier + 1)
            self.steps.insert(0, Step(bgp.in_fabric(fabric, tier), self.up[tier], scale, trunk))

    def _fold(self, links: list[Links]) -> tuple[list[Arcs], list[Ints]]:
        shape = self.fabric.shape
        # A leaf-spine fabric is one pod whose upper switches are the top tier.
        pods = shape.leaves.groups if len(links) == 2 else 1
        leaves, fan = shape.leaves.count // pods, shape.tiers[0].fan_up
        lower, upper = links[0].look.reshape(pods, leaves, fan), links[-1].look.reshape(pods, -1)
        pod_class, leaf_class, count = _sort_leaves(lower, upper)
        first, members = group_by(leaf_class, count)
        first, members = first.astype(np.int64), members.astype(np.int64)
        devices = self.fabric.devices.start + members
        classes = [devices[start:stop] for start, stop in pairwise(first.tolist())]

        kept, pod_sizes = members[first[:-1]], np.bincount(pod_class)
        homes = pod_class[kept // leaves]
        per_pod = (first[1:] - first[:-1]) // pod_sizes[homes]
        arcs = [self._arcs(0, links[0], kept, homes, per_pod, len(pod_sizes) * fan)]
        if len(links) == 2:
            kept_pods = kept[homes.searchsorted(np.arange(len(pod_sizes)))] // leaves
            middle = _fanned(kept_pods, fan)
            arcs.append(
                self._arcs(
                    1, links[1], middle, middle % fan, pod_sizes.repeat(fan), shape.tops.count
                )
            )
        return arcs, classes

    def _arcs(
        self, tier: int, links: Links, kept: Ints, upper_groups: Ints, copies: Ints, uppers: int
    ) -> Arcs:
        """From each kept switch of the tier's lower row to one group of upper switches."""
        fan = self.fabric.shape.tiers[tier].fan_up
        bundles = _fanned(kept, fan)
        return Arcs(
            receiver=np.arange(len(kept)).repeat(fan),
            sender=_fanned(upper_groups, fan),
            receivers=len(kept),
            senders=uppers,
            bundle=self.fabric.tiers[tier].bundles.start + bundles,
            live=links.live[bundles],
            undrained=links.undrained[bundles],
            copies=copies.repeat(fan),
            receiver_end=0,
        )

    def _rise(self) -> None:
        """The route to one leaf of each class, on a copy of each switch above that leaf."""
        classes = len(self.classes)
        routes = self.bgp.origin(self.id, classes, slice(None))
        switches: Ints = np.arange(classes)
        self._descents: list[tuple[Choice, Ints]] = []
        """For each tier, with the arc that each copy hears its route on."""
        for tier, up in enumerate(self.up):
            fan = self.fabric.shape.tiers[tier].fan_up
            own = _fanned(switches, fan)
            arcs = Arcs(
                receiver=np.arange(len(own)),
                sender=np.arange(len(switches)).repeat(fan),
                receivers=len(own),
                senders=len(switches),
                bundle=up.bundle[own],
                live=up.live[own],
                undrained=up.undrained[own],
                copies=ones(len(own)),
                receiver_end=1,
            )
            choice = self.bgp.in_fabric(self.id, tier + 1).choose(arcs, routes)
            self._descents.append((choice, own))
            routes, switches = choice.advertise(), up.sender[own]
        routes = self.bgp.top_to_bag(self.id, choice, aggregate=False)
        ranks, values = routes.rank.reshape(classes, -1), routes.value.reshape(classes, -1)
        self._reached = ranks < NO_ROUTE
        self.specifics = list(map(Routes, ranks, values))

    def _graph(self) -> tuple[int, Ints, Ints]:
        a, b, size = [], [], 0
        for arcs in self.up:
            a.append(size + arcs.receiver)
            size += arcs.receivers
            b.append(size + arcs.sender)
        return size + self.up[-1].senders, joined(a), joined(b)

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        reached = self._reached
        if (reached & has_uplink).any(axis=1).all() and reached.max(axis=0).all():
            return np.ones(len(reached), bool), np.ones(len(has_uplink), bool)
        # Links can join what routes do not, as those never go down and up again.
        component = components(*self._graph(), joined([arcs.live for arcs in self.up]))
        tops = component[-len(has_uplink) :]
        uplinked = np.zeros(len(component), bool)
        uplinked[tops[has_uplink]] = True
        # A component is named by its lowest node, and leaves come first.
        return uplinked[component[: len(self.classes)]], tops < len(self.classes)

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

    def receive(self, flows: Floats, tally: EdgeLoads) -> None:
        flow = (flows / self.sizes[:, None]).ravel()
        # Above its pod, the one leaf that is followed shares links with its like in that pod.
        per_pod = self.up[0].copies[:: self.fabric.shape.tiers[0].fan_up]
        for tier in reversed(range(len(self.up))):
            choice, arcs = self._descents[tier]
            on_link, flow = choice.forward(flow)
            if tier:
                on_link *= per_pod.repeat(flows.shape[1])
            gbps = np.bincount(arcs, on_link, len(self.down[tier].bundle))
            tally.add(self.down[tier], gbps / self.fabric.tiers[tier].gbps)

    def flow_graph(self) -> FlowGraph:
        copies = [self.sizes[self.up[0].receiver], *(arcs.copies for arcs in self.up[1:])]
        tiers = zip(self.up, self.links, copies, self.fabric.tiers, strict=True)
        gbps = [
            links.usable[arcs.bundle - trunk.bundles.start] * count * trunk.gbps
            for arcs, links, count, trunk in tiers
        ]
        size, a, b = self._graph()
        return FlowGraph(size, len(self.classes), a, b, np.concatenate(gbps))


@cached_jit
def _fanned(groups: Ints, fan: int) -> Ints:
    """The members of each group, where all have `fan`."""
    members = np.empty((len(groups), fan), np.int64)
    for at, group in enumerate(groups):
        for member in range(fan):
            members[at, member] = group * fan + member
    return members.ravel()


@inlined
def _differ(a: Ints, b: Ints) -> bool:
    bits = 0
    for at in range(len(a)):
        bits |= a[at] ^ b[at]
    return bits != 0


@cached_jit
def _sort_leaves(lower: Ints, upper: Ints) -> tuple[Ints, Ints, int]:
    """From the looks of each pod's links: each pod's class, each leaf's, and how many those are."""
    pods, leaves, _ = lower.shape
    whole = lower.reshape(pods, -1)
    pod_class, leaf_class = np.empty(pods, np.int64), np.empty((pods, leaves), np.int64)
    kept_pods, kept_leaves = np.empty(pods, np.int64), np.empty(leaves, np.int64)
    pod_classes = leaf_classes = 0
    for pod in range(pods):
        at, kept_pods[pod_classes] = 0, pod
        while _differ(whole[kept_pods[at]], whole[pod]) or _differ(
            upper[kept_pods[at]], upper[pod]
        ):
            at += 1
        pod_class[pod] = at
        if at < pod_classes:
            for leaf in range(leaves):
                leaf_class[pod, leaf] = leaf_class[kept_pods[at], leaf]
            continue
        in_pod = 0
        for leaf in range(leaves):
            at, kept_leaves[in_pod] = 0, leaf
            while _differ(lower[pod, kept_leaves[at]], lower[pod, leaf]):
                at += 1
            leaf_class[pod, leaf], in_pod = leaf_classes + at, max(in_pod, at + 1)
        pod_classes, leaf_classes = pod_classes + 1, leaf_classes + in_pod
    return pod_class, leaf_class.ravel(), leaf_classes
