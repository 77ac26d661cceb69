"""The engine's inner loops. An arc is a bundle seen from the switch that receives routes on it."""

import numpy as np

from superspine.base.arrays import Floats, Ints
from superspine.base.jit import cached_jit

# A route's rank is its AS path length, plus DRAINED if it carries the graceful-shutdown
# community. Lower wins, as local preference comes before length.
DRAINED = 1 << 16
NO_ROUTE = 1 << 20


@cached_jit
def select_paths(
    receiver: Ints,
    sender: Ints,
    live: Ints,
    undrained: Ints,
    offered_rank: Ints,
    offered_value: Floats,
    receivers: int,
    max_paths: int,
) -> tuple[Ints, Floats, Ints, Ints, Ints, Floats]:
    """BGP best path and multipath, with one path for each link.

    For each receiver: its rank, bandwidth sum, path count and lowest best sender.
    For each arc: the links in use, and the bandwidth on each.
    """
    rank = np.full(receivers, NO_ROUTE, np.int64)
    arc_rank = np.full(len(receiver), NO_ROUTE, np.int64)
    for arc in range(len(receiver)):
        offer = offered_rank[sender[arc]]
        if offer < NO_ROUTE and live[arc] > 0:
            arc_rank[arc] = offer if undrained[arc] > 0 else offer | DRAINED
            rank[receiver[arc]] = min(rank[receiver[arc]], arc_rank[arc])

    total = np.zeros(receivers)
    paths = np.zeros(receivers, np.int64)
    best_sender = np.full(receivers, len(offered_rank) - 1, np.int64)
    links = np.zeros(len(receiver), np.int64)
    value = np.zeros(len(receiver))
    for arc in range(len(receiver)):
        at = receiver[arc]
        if arc_rank[arc] == rank[at] and rank[at] < NO_ROUTE:
            usable = live[arc] if rank[at] >= DRAINED else undrained[arc]
            links[arc] = min(usable, max_paths - paths[at])
            value[arc] = offered_value[sender[arc]]
            paths[at] += links[arc]
            total[at] += links[arc] * value[arc]
            best_sender[at] = min(best_sender[at], sender[arc])
    return rank, total, paths, best_sender, links, value


@cached_jit
def split_flow(
    receiver: Ints,
    sender: Ints,
    links: Ints,
    weight: Floats,
    weight_sum: Floats,
    copies: Ints,
    flow: Floats,
    senders: int,
) -> tuple[Floats, Floats]:
    """Traffic runs against the routes: the flow on each link, and what reaches each sender."""
    on_link = np.zeros(len(receiver))
    arrived = np.zeros(senders)
    for arc in range(len(receiver)):
        if links[arc] > 0:
            on_link[arc] = flow[receiver[arc]] * weight[arc] / weight_sum[receiver[arc]]
            arrived[sender[arc]] += on_link[arc] * links[arc] * copies[arc]
    return on_link, arrived


@cached_jit
def components(count: int, a: Ints, b: Ints, live: Ints) -> Ints:
    """For each node, the lowest node that live links join it to."""
    parent = np.arange(count)
    for link in range(len(a)):
        if live[link] > 0:
            first, second = a[link], b[link]
            while parent[first] != first:
                parent[first] = parent[parent[first]]
                first = parent[first]
            while parent[second] != second:
                parent[second] = parent[parent[second]]
                second = parent[second]
            parent[max(first, second)] = min(first, second)
    for node in range(count):
        parent[node] = parent[parent[node]]
    return parent
