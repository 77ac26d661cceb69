"""One step of BGP between two sets of switches, and the traffic that follows it back."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints, indices
from superspine.network.network import Network, Trunk
from superspine.routing.arithmetic import Rules
from superspine.routing.kernels import follow_prefixes, select_paths, split_flow
from superspine.routing.scaling import Scale
from superspine.routing.state import Links

Direction = tuple[Trunk, int]
"""A trunk in one direction: the trunk, and the end at which traffic enters."""


@dataclass(frozen=True, eq=False, slots=True)
class Routes:
    """What each of some switches advertises for one prefix."""

    rank: Ints
    value: Floats

    @property
    def content(self) -> bytes:
        return self.rank.tobytes() + self.value.tobytes()


@dataclass(frozen=True, eq=False, slots=True)
class Arcs:
    """Bundles on which `receivers` switches hear routes from `senders` switches."""

    receiver: Ints
    sender: Ints
    receivers: int
    senders: int
    bundle: Ints
    live: Ints
    undrained: Ints
    copies: Ints
    """How many like bundles each stands for at its sender; more than 1 in a folded fabric."""
    receiver_end: int
    """0 if the receiver is the bundle's end a."""

    def reversed(self) -> "Arcs":
        return Arcs(
            self.sender,
            self.receiver,
            self.senders,
            self.receivers,
            self.bundle,
            self.live,
            self.undrained,
            ones(len(self.bundle)),
            1 - self.receiver_end,
        )

    def trunk(self, network: Network) -> Trunk:
        return network.trunks[int(network.bundles.trunk[self.bundle[0]])]

    def with_links(self, live: Ints, undrained: Ints) -> "Arcs":
        ends = self.receiver, self.sender, self.receivers, self.senders
        return Arcs(*ends, self.bundle, live, undrained, self.copies, self.receiver_end)


@cache
def ones(count: int) -> Ints:
    return np.ones(count, np.int64)


def trunk_arcs(network: Network, trunk: Trunk, links: Links) -> Arcs:
    """End a hears from end b."""
    lower, upper = trunk.devices
    return Arcs(
        receiver=network.bundles.a[trunk.bundles].astype(np.int64) - lower.start,
        sender=network.bundles.b[trunk.bundles].astype(np.int64) - upper.start,
        receivers=lower.stop - lower.start,
        senders=upper.stop - upper.start,
        bundle=indices(trunk.bundles),
        live=links.live,
        undrained=links.undrained,
        copies=ones(len(links.live)),
        receiver_end=0,
    )


@dataclass(frozen=True, eq=False, slots=True)
class Choice:
    """The next hops that each receiver has chosen."""

    arcs: Arcs
    offered: Routes
    rank: Ints
    total: Floats
    """The sum of its paths' bandwidth."""
    paths: Ints
    best_sender: Ints
    links: Ints
    weight: Floats
    """With `links`, for each arc: the links in use, and the weight of each."""
    weight_sum: Floats

    def advertise(self, value: Floats | None = None, prepends: Ints | int = 0) -> Routes:
        return Routes(self.rank + (1 + prepends), self.total if value is None else value)

    def scaled(self, scale: Scale | None) -> Routes:
        return self.advertise(None if scale is None else scale.apply(self.total))

    def forward(self, flow: Floats) -> tuple[Floats, Floats]:
        """The flow on one link of each arc, and the flow that reaches each sender."""
        arcs = self.arcs
        return split_flow(
            arcs.receiver,
            arcs.sender,
            self.links,
            self.weight,
            self.weight_sum,
            arcs.copies,
            flow,
            arcs.senders,
        )


class Hearing(NamedTuple):
    """How some switches turn the routes that they hear into next hops."""

    rules: Rules
    each_bytes: int
    """If they hear no bandwidth, they take every path for this much. Otherwise it is 0."""

    def choose(self, arcs: Arcs, offered: Routes, by_arc: Floats | None = None) -> Choice:
        """`by_arc` is the bandwidth on each arc, where a sender's differs from arc to arc."""
        chosen = select_paths(
            arcs.receiver,
            arcs.receivers,
            arcs.sender,
            arcs.live,
            arcs.undrained,
            offered.rank,
            offered.value if by_arc is None else by_arc,
            by_arc is not None,
            self.rules,
            float(self.each_bytes),
        )
        return Choice(arcs, offered, *chosen)

    def follow(
        self, arcs: Arcs, offers: list[Routes], shares: Floats, flow: Floats
    ) -> tuple[Floats, Floats, Bools]:
        """Choose and forward for several prefixes at once, each with a share of the flow.

        It gives the flow on one link of each arc. Then, for each prefix as if it had all the flow:
        what reaches each sender, and the receivers whose flow has no route.
        """
        ranks = np.array([offer.rank for offer in offers])
        values = np.array([offer.value for offer in offers])
        wiring = arcs.receiver, arcs.receivers, arcs.sender, arcs.live, arcs.undrained
        rule, each_bytes = self.rules[0], float(self.each_bytes)
        return follow_prefixes(*wiring, ranks, values, shares, flow, rule, each_bytes)
