"""The engine's inner loops. An arc is a bundle seen from the switch that receives routes on it."""

import numpy as np

from superspine.base.arrays import Floats, Ints
from superspine.base.jit import cached_jit

# A route's rank is its AS path length, plus DRAINED if it carries the graceful-shutdown
# community. Lower wins, as local preference comes before length.
DRAINED = 1 << 16
NO_ROUTE = 1 << 20

# The columns of a rule, and the kinds of rounding in the order of the catalogue's `Rounding`.
ROUNDING, STEPS, MAX_PATHS = range(3)
EXACT, SHARE_OF_SUM, SHARE_OF_LARGEST, FIT, FIT_WHOLE_UNITS = range(5)


@cached_jit
def select_paths(
    receiver: Ints,
    sender: Ints,
    live: Ints,
    undrained: Ints,
    offered_rank: Ints,
    heard_value: Floats,
    heard_at: Ints,
    receivers: int,
    rules: Ints,
) -> tuple[Ints, Floats, Ints, Ints, Ints, Floats]:
    """BGP best path and multipath, with one path for each link. Each arc's bandwidth is
    `heard_value[heard_at[arc]]`.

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
            links[arc] = min(usable, rules[min(at, len(rules) - 1), MAX_PATHS] - paths[at])
            value[arc] = heard_value[heard_at[arc]]
            paths[at] += links[arc]
            total[at] += links[arc] * value[arc]
            best_sender[at] = min(best_sender[at], sender[arc])
    return rank, total, paths, best_sender, links, value


@cached_jit
def _unit_bytes(least_bytes: float) -> float:
    """BGP++ rounds to whole Gb/s or Mb/s, if even the smallest bandwidth is above one of those."""
    if least_bytes > 125e6:
        return 125e6
    return 125e3 if least_bytes > 125e3 else 1.0


@cached_jit
def _common_factor(a: float, b: float) -> float:
    while b:
        a, b = b, a % b
    return a


@cached_jit
def _all_equal(links: Ints, weight: Floats) -> bool:
    """Among the arcs in use."""
    first = -1.0
    for arc in range(len(links)):
        if links[arc] > 0 and weight[arc] != first:
            if first >= 0:
                return False
            first = weight[arc]
    return True


@cached_jit
def round_weights(
    receiver: Ints, links: Ints, weight: Floats, total: Floats, paths: Ints, rules: Ints
) -> Floats:
    """Turn each arc's bandwidth into its weight, in place. Returns each receiver's sum of weights.

    The `fit` kinds keep the ratios exact while their lowest terms add up to no more than the steps.
    """
    last = len(rules) - 1
    if last == 0 and rules[0, ROUNDING] == EXACT:
        return total
    # The usual case, far from a failure.
    fits = (rules[:, ROUNDING] >= FIT).all()
    if fits and _all_equal(links, weight):
        weight[:] = links > 0
        return paths.astype(np.float64)
    least, largest = np.full(len(total), np.inf), np.zeros(len(total))
    for arc in range(len(receiver)):
        if links[arc] > 0:
            at = receiver[arc]
            least[at], largest[at] = min(least[at], weight[arc]), max(largest[at], weight[arc])

    whole, factor = np.zeros(len(total)), np.zeros(len(total))
    for arc in range(len(receiver)):
        if links[arc] > 0:
            at = receiver[arc]
            rounding = rules[min(at, last), ROUNDING]
            if rounding >= FIT and least[at] == largest[at]:
                weight[arc] = factor[at] = 1
            elif rounding >= FIT:
                if rounding == FIT_WHOLE_UNITS:
                    weight[arc] = np.floor(weight[arc] / _unit_bytes(least[at]) + 0.5)
                factor[at] = _common_factor(weight[arc], factor[at])
            whole[at] += links[arc] * weight[arc]

    weight_sum = np.zeros(len(total))
    for arc in range(len(receiver)):
        if links[arc] > 0:
            at = receiver[arc]
            rounding, steps = rules[min(at, last), ROUNDING], rules[min(at, last), STEPS]
            if rounding >= FIT and whole[at] <= steps * factor[at]:
                weight[arc] /= factor[at]
            elif rounding != EXACT:
                of = largest[at] if rounding == SHARE_OF_LARGEST else whole[at]
                weight[arc] = max(1, np.floor(weight[arc] * steps / of))
            weight_sum[at] += links[arc] * weight[arc]
    return weight_sum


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
