"""One step of BGP between two sets of switches, and the traffic that follows it back."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from superspine.base.arrays import Floats, Ints, indices
from superspine.network.network import Network, Trunk
from superspine.routing.arithmetic import Rules
from superspine.routing.kernels import round_weights, select_paths, split_flow
from superspine.routing.state import Links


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
        return replace(self, live=live, undrained=undrained)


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


def choose(
    arcs: Arcs, offered: Routes, rules: Rules, each_bytes: int | None, by_arc: Floats | None = None
) -> Choice:
    """With `each_bytes`, the receivers hear no bandwidth, and take every path for that much.

    `by_arc` is the bandwidth on each arc, where a sender does not advertise the same on all.
    """
    heard = (offered.value if each_bytes is None else np.ones(arcs.senders), arcs.sender)
    if by_arc is not None:
        heard = (by_arc, np.arange(len(by_arc)))
    rank, total, paths, best_sender, links, weight = select_paths(
        arcs.receiver,
        arcs.sender,
        arcs.live,
        arcs.undrained,
        offered.rank,
        *heard,
        arcs.receivers,
        rules,
    )
    weight_sum = total
    if each_bytes is None:
        weight_sum = round_weights(arcs.receiver, links, weight, total, paths, rules)
    else:
        total = total * each_bytes
    return Choice(arcs, offered, rank, total, paths, best_sender, links, weight, weight_sum)
