"""The engine's inner loops. An arc is a bundle seen from the switch that receives routes on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from superspine.base.arrays import Floats, Ints
from superspine.base.jit import cached_jit, inlined

# A route's rank is its AS path length, plus DRAINED if it carries the graceful-shutdown
# community. Lower wins, as local preference comes before length.
DRAINED = 1 << 16
NO_ROUTE = 1 << 20

# The columns of a rule, and the kinds of rounding in the order of the catalogue's `Rounding`.
ROUNDING, STEPS, MAX_PATHS = range(3)
EXACT, SHARE_OF_SUM, SHARE_OF_LARGEST, FIT, FIT_WHOLE_UNITS = range(5)

Records = NDArray[Any]

# One arc, as its receiver hears it. `weight` starts as the bandwidth on each of its links.
HEARD = np.dtype(
    [(name, np.int64) for name in ("sender", "rank", "live", "undrained", "links")]
    + [("weight", np.float64)]
)


@inlined
def choose_group(heard: Records, count: int, most_paths: int) -> tuple[int, float, int, int]:
    """BGP best path and multipath at one switch, with one path for each link.

    It sets the `links` in use on the first `count` arcs. It returns the switch's rank, its sum of
    bandwidth, its count of paths, and the best arc, which is that of the lowest sender.
    """
    rank = NO_ROUTE
    for at in range(count):
        arc = heard[at]
        if arc.rank >= NO_ROUTE or arc.live == 0:
            arc.rank = NO_ROUTE
        elif arc.undrained == 0:
            arc.rank |= DRAINED
        rank = min(rank, arc.rank)

    total, paths, best = 0.0, 0, -1
    for at in range(count):
        arc = heard[at]
        if arc.rank == rank and rank < NO_ROUTE:
            arc.links = min(arc.live if rank >= DRAINED else arc.undrained, most_paths - paths)
            paths += arc.links
            total += arc.links * arc.weight
            if best < 0 or arc.sender < heard[best].sender:
                best = at
        else:
            arc.links = 0
    return rank, total, paths, best


@inlined
def _unit_bytes(least_bytes: float) -> float:
    """BGP++ rounds to whole Gb/s or Mb/s, if even the smallest bandwidth is above one of those."""
    if least_bytes > 125e6:
        return 125e6
    return 125e3 if least_bytes > 125e3 else 1.0


@inlined
def _common_factor(a: float, b: float) -> float:
    while b:
        a, b = b, np.fmod(a, b)
    return a


@inlined
def round_group(heard: Records, count: int, total: float, rounding: int, steps: int) -> float:
    """Turn each arc's bandwidth into its weight, in place. Returns the group's sum of weights.

    The `fit` kinds keep the ratios exact while their lowest terms add up to no more than the steps.
    """
    if rounding == EXACT:
        return total
    least, largest = np.inf, 0.0
    for at in range(count):
        if heard[at].links > 0:
            least, largest = min(least, heard[at].weight), max(largest, heard[at].weight)

    whole, factor, last = 0.0, 0.0, -1.0
    for at in range(count):
        arc = heard[at]
        if arc.links > 0:
            if rounding >= FIT and least == largest:
                arc.weight = factor = 1
            elif rounding >= FIT:
                if rounding == FIT_WHOLE_UNITS:
                    arc.weight = np.floor(arc.weight / _unit_bytes(least) + 0.5)
                if arc.weight != last:
                    factor, last = _common_factor(arc.weight, factor), arc.weight
            whole += arc.links * arc.weight

    fits = rounding >= FIT and whole <= steps * factor
    of = largest if rounding == SHARE_OF_LARGEST else whole
    weight_sum = 0.0
    for at in range(count):
        arc = heard[at]
        if arc.links > 0:
            arc.weight = arc.weight / factor if fits else max(1, np.floor(arc.weight * steps / of))
            weight_sum += arc.links * arc.weight
    return weight_sum


@cached_jit
def group_by(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """The positions of key `k` are `order[first[k]:first[k + 1]]`, lowest first."""
    first = np.zeros(count + 2, np.int32)
    for key in keys:
        first[key + 2] += 1
    for key in range(count):
        first[key + 2] += first[key + 1]
    order = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        order[first[keys[at] + 1]] = at
        first[keys[at] + 1] += 1
    return first[:-1], order


@cached_jit
def select_paths(
    receiver: Ints,
    receivers: int,
    sender: Ints,
    live: Ints,
    undrained: Ints,
    offered_rank: Ints,
    heard_value: Floats,
    by_arc: bool,
    rules: Ints,
    each_bytes: float,
) -> tuple[Ints, Floats, Ints, Ints, Ints, Floats, Floats]:
    """The fields of a `Choice`. `heard_value` is by sender, or else `by_arc`."""
    first, order = group_by(receiver, receivers)
    rank, paths = np.empty(receivers, np.int64), np.empty(receivers, np.int64)
    total, weight_sum = np.empty(receivers), np.empty(receivers)
    best_sender = np.empty(receivers, np.int64)
    links, weight = np.empty(len(order), np.int64), np.empty(len(order))
    heard = np.empty((first[1:] - first[:-1]).max(), HEARD)
    for switch in range(receivers):
        start, count = first[switch], first[switch + 1] - first[switch]
        for at in range(count):
            arc, own = order[start + at], heard[at]
            own.sender, own.rank = sender[arc], offered_rank[sender[arc]]
            own.live, own.undrained = live[arc], undrained[arc]
            own.weight = 1 if each_bytes else heard_value[arc if by_arc else sender[arc]]

        row = min(switch, len(rules) - 1)
        most_paths = rules[row, MAX_PATHS]
        rank[switch], summed, paths[switch], best = choose_group(heard, count, most_paths)
        rounding = EXACT if each_bytes else rules[row, ROUNDING]
        weight_sum[switch] = round_group(heard, count, summed, rounding, rules[row, STEPS])
        total[switch] = summed * each_bytes if each_bytes else summed
        best_sender[switch] = heard[best].sender if best >= 0 else len(offered_rank) - 1
        for at in range(count):
            arc, own = order[start + at], heard[at]
            links[arc], weight[arc] = own.links, own.weight if own.links else 0
    return rank, total, paths, best_sender, links, weight, weight_sum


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
