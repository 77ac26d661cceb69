"""The engine's inner loops. An arc is a bundle seen from the switch that receives routes on it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from superspine.base.arrays import Bools, Floats, Ints
from superspine.base.jit import cached_jit, compiled, inlined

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
    first, order = np.zeros(count + 2, np.uint32), np.empty(len(keys), np.uint32)
    in_order = True
    for at in range(len(keys)):
        order[at] = at
        in_order &= at == 0 or keys[np.uint64(at - 1)] <= keys[at]
        first[np.uint64(keys[at] + 1)] = at + 1
    if in_order:
        for key in range(count):
            first[key + 1] = max(first[key + 1], first[key])
        return first[:-1], order

    first[:] = 0
    for key in keys:
        first[np.uint64(key + 2)] += 1
    for key in range(count):
        first[key + 2] += first[key + 1]
    for at in range(len(keys)):
        slot = np.uint64(keys[at] + 1)
        order[first[slot]] = at
        first[slot] += 1
    return first[:-1], order


class _Wiring(NamedTuple):
    """Arcs by receiver. Indices have no sign, which spares a test at each use."""

    first: Ints
    order: Ints
    sender: Ints
    live: Ints
    undrained: Ints


class _Chosen(NamedTuple):
    rank: Ints
    total: Floats
    paths: Ints
    best_sender: Ints
    links: Ints
    weight: Floats
    weight_sum: Floats


@inlined
def _own(wiring: _Wiring, switch: int) -> slice:
    return slice(wiring.first[switch], wiring.first[switch + 1])


@inlined
def _are_twins(wiring: _Wiring, switch: int, other: int) -> bool:
    """Whether they are joined to the same senders in the same way."""
    arcs, others = wiring.order[_own(wiring, switch)], wiring.order[_own(wiring, other)]
    if len(arcs) != len(others):
        return False
    for at in range(len(arcs)):
        a, b = arcs[at], others[at]
        if wiring.sender[a] != wiring.sender[b] or wiring.live[a] != wiring.live[b]:
            return False
        if wiring.undrained[a] != wiring.undrained[b]:
            return False
    return True


@inlined
def _choose_at(
    wiring: _Wiring, arcs: Ints, heard: Records, ranks: Ints, rule: Ints, each_bytes: float
) -> tuple[int, float, int, int, float]:
    """`heard` has each arc's bandwidth. Returns what `choose_group` and `round_group` do."""
    for at in range(len(arcs)):
        arc, own = arcs[at], heard[at]
        own.sender, own.rank = wiring.sender[arc], ranks[wiring.sender[arc]]
        own.live, own.undrained = wiring.live[arc], wiring.undrained[arc]
        own.weight = 1 if each_bytes else own.weight
    rank, total, paths, best = choose_group(heard, len(arcs), rule[MAX_PATHS])
    rounding = EXACT if each_bytes else rule[ROUNDING]
    return rank, total, paths, best, round_group(heard, len(arcs), total, rounding, rule[STEPS])


@inlined
def _copies_twin(wiring: _Wiring, rules: Ints, chosen: _Chosen, switch: int, twin: int) -> bool:
    if twin < 0 or not _are_twins(wiring, switch, twin):
        return False
    for column in range(rules.shape[1] if len(rules) > 1 else 0):
        if rules[switch, column] != rules[twin, column]:
            return False
    chosen.rank[switch], chosen.total[switch] = chosen.rank[twin], chosen.total[twin]
    chosen.paths[switch], chosen.weight_sum[switch] = chosen.paths[twin], chosen.weight_sum[twin]
    chosen.best_sender[switch] = chosen.best_sender[twin]
    arcs, others = wiring.order[_own(wiring, switch)], wiring.order[_own(wiring, twin)]
    for at in range(len(arcs)):
        chosen.links[arcs[at]] = chosen.links[others[at]]
        chosen.weight[arcs[at]] = chosen.weight[others[at]]
    return True


@compiled
def _select(
    wiring: _Wiring,
    ranks: Ints,
    values: Floats,
    by_arc: bool,
    rules: Ints,
    each_bytes: float,
    chosen: _Chosen,
    heard: Records,
    last_to_hear: Ints,
) -> None:
    for switch in range(len(chosen.rank)):
        arcs = wiring.order[_own(wiring, switch)]
        # Most switches have a twin, such as another of their plane, that has chosen already.
        if len(arcs) > 1 and not by_arc:
            sender = wiring.sender[arcs[0]]
            twin, last_to_hear[sender] = last_to_hear[sender], switch
            if _copies_twin(wiring, rules, chosen, switch, twin):
                continue
        for at in range(len(arcs)):
            heard[at].weight = values[arcs[at]] if by_arc else values[wiring.sender[arcs[at]]]
        rule = rules[min(switch, len(rules) - 1)]
        rank, total, paths, best, weights = _choose_at(wiring, arcs, heard, ranks, rule, each_bytes)
        chosen.rank[switch], chosen.paths[switch], chosen.weight_sum[switch] = rank, paths, weights
        chosen.total[switch] = total * each_bytes if each_bytes else total
        chosen.best_sender[switch] = heard[best].sender if best >= 0 else len(ranks) - 1
        for at in range(len(arcs)):
            arc, own = arcs[at], heard[at]
            chosen.links[arc], chosen.weight[arc] = own.links, own.weight if own.links else 0


@cached_jit
def select_paths(
    receiver: Ints,
    receivers: int,
    sender: Ints,
    live: Ints,
    undrained: Ints,
    ranks: Ints,
    values: Floats,
    by_arc: bool,
    rules: Ints,
    each_bytes: float,
) -> tuple[Ints, Floats, Ints, Ints, Ints, Floats, Floats]:
    """The fields of a `Choice`. `values` are by sender, as `ranks` are, or else `by_arc`."""
    first, order = group_by(receiver, receivers)
    wiring = _Wiring(first, order, sender.view(np.uint64), live, undrained)
    rank, paths = np.empty(receivers, np.int64), np.empty(receivers, np.int64)
    total, weight_sum = np.empty(receivers), np.empty(receivers)
    best_sender = np.empty(receivers, np.int64)
    links, weight = np.empty(len(order), np.int64), np.empty(len(order))
    chosen = _Chosen(rank, total, paths, best_sender, links, weight, weight_sum)
    heard = np.empty((first[1:] - first[:-1]).max(), HEARD)
    _select(
        wiring, ranks, values, by_arc, rules, each_bytes, chosen, heard, np.full(len(ranks), -1)
    )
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
    on_link, arrived = np.zeros(len(receiver)), np.zeros(senders)
    per_weight = flow / weight_sum
    for arc in range(len(receiver)):
        if links[arc] > 0:
            on_link[arc] = own = per_weight[np.uint64(receiver[arc])] * weight[arc]
            arrived[np.uint64(sender[arc])] += own * (links[arc] * copies[arc])
    return on_link, arrived


@compiled
def _follow(
    wiring: _Wiring,
    ranks: Ints,
    values: Floats,
    shares: Floats,
    flow: Floats,
    rule: Ints,
    each_bytes: float,
    results: tuple[Floats, Floats, Bools],
    heard: Records,
    link_share: Floats,
) -> None:
    (on_link, arrived, stuck), stop = results, 0
    while stop < len(flow):
        # Switches `start:stop` all make one choice.
        start, arcs, together, stop = stop, wiring.order[_own(wiring, stop)], flow[stop], stop + 1
        while stop < len(flow) and _are_twins(wiring, start, stop):
            stop, together = stop + 1, together + flow[stop]

        for at in range(len(arcs)):
            link_share[at] = 0
        for prefix in range(len(ranks)):
            for at in range(len(arcs)):
                heard[at].weight = values[prefix, wiring.sender[arcs[at]]]
            _, _, paths, _, weights = _choose_at(
                wiring, arcs, heard, ranks[prefix], rule, each_bytes
            )
            for at in range(len(arcs)):
                own = heard[at]
                if own.links:
                    link_share[at] += shares[prefix] * (own.weight / weights)
                    arrived[prefix, own.sender] += together * own.links * (own.weight / weights)
            for switch in range(start, start if paths else stop):
                stuck[prefix, switch] = flow[switch] > 0
        for switch in range(start, stop):
            arcs = wiring.order[_own(wiring, switch)]
            for at in range(len(arcs)):
                on_link[arcs[at]] = flow[switch] * link_share[at]


@cached_jit
def follow_prefixes(
    receiver: Ints,
    receivers: int,
    sender: Ints,
    live: Ints,
    undrained: Ints,
    ranks: Ints,
    values: Floats,
    shares: Floats,
    flow: Floats,
    rule: Ints,
    each_bytes: float,
) -> tuple[Floats, Floats, Bools]:
    """The results of `Hearing.follow`. `ranks` and `values` have a row for each prefix."""
    first, order = group_by(receiver, receivers)
    wiring = _Wiring(first, order, sender.view(np.uint64), live, undrained)
    stuck = np.zeros((len(ranks), receivers), np.bool_)
    results = np.empty(len(order)), np.zeros(ranks.shape), stuck
    heard = np.empty((first[1:] - first[:-1]).max(), HEARD)
    _follow(
        wiring, ranks, values, shares, flow, rule, each_bytes, results, heard, np.empty(len(heard))
    )
    return results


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
