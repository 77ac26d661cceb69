"""Compiled: routes change outwards from a failure, for as far as some switch has news."""

import numpy as np

from superspine.base.jit import JitRow, compiled, inlined
from superspine.routing.kernels import EXACT, choose_group, round_group
from superspine.routing.policy import MBPS
from superspine.routing.ripples.layout import IS_NEWS, LIVE, REWEIGHTED, WAITS, Graph


@inlined
def links_of(graph: Graph, block: JitRow, switch: int) -> tuple[int, int]:
    at = graph.directions[block.direction].first_switch + switch
    return graph.first_link[at], graph.first_link[at + 1]


@inlined
def _scaled(graph: Graph, scale: int, total_bytes: float) -> float:
    mbps, low, high = total_bytes / MBPS + 0.5, 0, graph.bands.shape[2]
    while high - low > 1:
        middle = (low + high) // 2
        if graph.bands[scale, 0, middle] <= mbps:
            low = middle
        else:
            high = middle
    return float(graph.bands[scale, 1, low] * MBPS)


@inlined
def _hear(graph: Graph, layer: JitRow, switch: int, most_paths: int) -> int:
    """Fill `heard` and `stops` with the runs of links that are heard alike; how many there are."""
    count, room = 0, most_paths
    for number in range(layer.first_block, layer.stop_block):
        block = graph.blocks[number]
        first_sender = graph.layers[block.above].first_node
        above, links, senders = graph.nodes[first_sender:], graph.links, graph.senders
        at, stop = links_of(graph, block, switch)
        while at < stop:
            first, state, lowest = at, links[at].state, senders[at]
            rank, value = above[lowest].rank, above[lowest].value
            live, undrained = state // LIVE, state & (LIVE - 1)
            # A full group cuts the paths short, and so must not fall inside a run.
            last = stop if (stop - at) * live <= max(room, 0) else at + max(room, 0) // live
            at += 1
            while at < last and links[np.uint64(at)].state == state:
                sender = senders[np.uint64(at)]
                if above[sender].value != value or above[sender].rank != rank:
                    break
                at, lowest = at + 1, min(lowest, sender)
            own = graph.heard[count]
            own.sender, own.rank = first_sender + lowest, rank
            own.live, own.undrained = live * (at - first), undrained * (at - first)
            own.weight, graph.stops[count] = _bandwidth_heard(graph, block, value), at
            count, room = count + 1, room - own.live
    return count


@inlined
def _bandwidth_heard(graph: Graph, block: JitRow, advertised: float) -> float:
    if block.each_bytes:
        return 1.0
    if block.fixed_bytes:
        return float(block.fixed_bytes)
    if block.division_scale >= 0:
        return _scaled(graph, block.division_scale, advertised)
    return advertised if block.divisor == 1 else float(advertised / block.divisor)


@inlined
def _differs_from_base(graph: Graph, port: JitRow, stop_run: int) -> bool:
    for at in range(stop_run - port.first_run):
        run, base = graph.runs[port.first_run + at], graph.runs[port.base_first_run + at]
        if run.stop != base.stop or run.share != base.share or run.part != base.part:
            return True
    return False


@inlined
def route(graph: Graph, layer: JitRow, switch: int) -> None:
    """Choose a node's next hops, and what it advertises."""
    node, rule = graph.nodes[layer.first_node + switch], graph.blocks[layer.first_block]
    heard, count = graph.heard, _hear(graph, layer, switch, rule.most_paths)
    rank, total, paths, best = choose_group(heard, count, rule.most_paths)
    rounding = EXACT if rule.each_bytes else rule.rounding
    per_weight = 1 / round_group(heard, count, total, rounding, rule.steps) if paths else 0.0
    node.rank, node.value = rank + 1, total * rule.each_bytes if rule.each_bytes else total

    at, used, marks = 0, graph.runs_used[1], WAITS
    for number in range(layer.first_block, layer.stop_block):
        block, most, first = graph.blocks[number], 0.0, at
        port = graph.ports[block.first_port + switch]
        port.first_run = used
        first_link, stop = links_of(graph, block, switch)
        link = first_link
        while link < stop:
            share = heard[at].weight * per_weight if heard[at].links else 0.0
            part = share * (heard[at].links / (graph.stops[at] - link))
            is_same = at > first and graph.runs[used - 1].share == share
            used += not (is_same and graph.runs[used - 1].part == part)
            run, link = graph.runs[used - 1], graph.stops[at]
            run.share, run.part, run.stop = share, part, link - first_link
            at, most = at + 1, max(most, share)
        graph.most[block.first_port + switch] = most
        if _differs_from_base(graph, port, used):
            marks |= REWEIGHTED
        if first <= best < at and block.link_bytes:
            node.value = min(paths * block.link_bytes, graph.nodes[heard[best].sender].value)
        elif first <= best < at and block.onward_scale >= 0:
            node.value = _scaled(graph, block.onward_scale, node.value)
    if node.rank != node.base_rank or node.value != node.base_value:
        marks |= IS_NEWS
    graph.marks[layer.first_node + switch], graph.runs_used[1] = marks, used


@inlined
def _copies_twin(graph: Graph, layer: JitRow, switch: int) -> bool:
    """Take the choice of a switch that has the same paths, as the tops of one BAG plane do."""
    block = graph.blocks[layer.first_block]
    twin = graph.twins[graph.directions[block.direction].first_switch + switch]
    if twin == switch or layer.stop_block - layer.first_block > 1:
        return False
    own, other = graph.ports[block.first_port + switch], graph.ports[block.first_port + twin]
    if not graph.marks[layer.first_node + twin] or own.base_first_run != other.base_first_run:
        return False
    first, stop = links_of(graph, block, switch)
    links, others = graph.links[first:stop], graph.links[links_of(graph, block, twin)[0] :]
    for at in range(len(links)):
        if links[at].state != others[at].state:
            return False
    node, same = graph.nodes[layer.first_node + switch], graph.nodes[layer.first_node + twin]
    node.rank, node.value, own.first_run = same.rank, same.value, other.first_run
    graph.marks[layer.first_node + switch] = graph.marks[layer.first_node + twin]
    graph.most[block.first_port + switch] = graph.most[block.first_port + twin]
    return True


@inlined
def _tell(graph: Graph, layer: JitRow, block: JitRow) -> None:
    """The layer's nodes wait if they hear news over the block."""
    above = graph.layers[block.above]
    first_sender = graph.directions[block.direction].first_sender
    news, marks = graph.marks[above.first_node :], graph.marks[layer.first_node :]
    for sender in range(above.nodes):
        if news[sender] & IS_NEWS:
            at, layer.rerouted = first_sender + sender, 1
            for hearer in range(graph.first_hearer[at], graph.first_hearer[at + 1]):
                marks[graph.hearers[hearer]] = WAITS


@compiled
def reroute(graph: Graph, prefix: JitRow) -> None:
    """Route the nodes that wait, and all that then hear news."""
    for at in range(prefix.first_layer, prefix.stop_layer):
        layer = graph.layers[at]
        for number in range(layer.first_block, layer.stop_block):
            if graph.layers[graph.blocks[number].above].rerouted:
                _tell(graph, layer, graph.blocks[number])
        if layer.rerouted:
            marks = graph.marks[layer.first_node :]
            for switch in range(layer.nodes):
                if marks[switch] and not _copies_twin(graph, layer, switch):
                    route(graph, layer, switch)


@compiled
def is_sure(graph: Graph, prefix: JitRow) -> bool:
    for at in range(prefix.first_layer, prefix.stop_layer):
        layer = graph.layers[at]
        if layer.worst_rank:
            for node in range(layer.first_node, layer.first_node + layer.nodes):
                if graph.nodes[node].rank > layer.worst_rank:
                    return False
    return True


@inlined
def restore_routes(graph: Graph, layer: JitRow) -> None:
    marks, layer.rerouted = graph.marks[layer.first_node :], 0
    for switch in range(layer.nodes):
        if marks[switch]:
            node, marks[switch] = graph.nodes[layer.first_node + switch], 0
            node.rank, node.value = node.base_rank, node.base_value
            for number in range(layer.first_block, layer.stop_block):
                at = graph.blocks[number].first_port + switch
                graph.most[at] = graph.base_most[at]
                graph.ports[at].first_run = graph.ports[at].base_first_run
