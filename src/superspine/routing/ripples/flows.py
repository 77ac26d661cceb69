"""Compiled: flows change back along the routes, and give each direction its highest load.

A failure that lowers a sum moves a little traffic onto every other path, all by one factor. That
factor is kept apart, so that the flows on those paths need not be touched.
"""

import numpy as np

from superspine.base.jit import JitRow, compiled, inlined
from superspine.routing.ripples.layout import IS_NEWS, REWEIGHTED, Graph
from superspine.routing.ripples.routes import links_of

# A smaller share of a flow is taken for floating-point noise. Results keep ten digits.
NOISE = 1e-13


@compiled
def _growth_of_others(graph: Graph, start: int) -> float:
    """What a path from that layer gains, if the failure left the path itself alone."""
    factor, at, switch, is_news = 1.0, start, 0, True
    while is_news and graph.layers[at].rerouted:
        block = graph.blocks[graph.layers[at].first_block]
        at, growth, is_news = block.above, 1.0, False
        port = graph.ports[block.first_port + switch]
        now, base = port.first_run, port.base_first_run
        first, stop = links_of(graph, block, switch)
        for link in range(first, stop):
            now += link - first == graph.runs[now].stop
            base += link - first == graph.runs[base].stop
            if graph.runs[now].share and graph.runs[base].share:
                growth = graph.runs[now].share / graph.runs[base].share
                switch = graph.senders[link]
                is_news = graph.marks[graph.layers[at].first_node + switch] & IS_NEWS != 0
                if not is_news:
                    break
        factor *= growth
    return factor


@inlined
def _factor(graph: Graph, prefix: JitRow) -> float:
    """Any factor gives the right loads. This one leaves the fewest flows to be changed."""
    factor = 0.0
    for at in range(prefix.first_layer, prefix.stop_layer):
        if graph.layers[at].worst_rank:
            own = _growth_of_others(graph, at)
            if factor and abs(own - factor) > NOISE:
                return 1.0
            factor = own
    return factor


@inlined
def pass_on(graph: Graph, layer: JitRow, block: JitRow) -> None:
    """Add each node's change of flow to the nodes that it hears over the block."""
    above = graph.layers[block.above]
    arriving, runs = graph.change[above.first_node :], graph.runs
    base_flows, changes = graph.base_flow[layer.first_node :], graph.change[layer.first_node :]
    marks = graph.marks[layer.first_node :]
    for switch in range(layer.nodes):
        base_flow, change = base_flows[switch], changes[switch]
        if not marks[switch] & REWEIGHTED and abs(change) <= NOISE * base_flow:
            continue
        port = graph.ports[block.first_port + switch]
        now, base = port.first_run, port.base_first_run
        first, stop = links_of(graph, block, switch)
        done = 0
        while first + done < stop:
            end, before = min(runs[now].stop, runs[base].stop), base_flow * runs[base].part
            gain = (base_flow + change) * runs[now].part - before
            if abs(gain) > NOISE * before:
                above.reflowed = 1
                for at in range(np.uint64(first + done), np.uint64(first + end)):
                    arriving[graph.senders[at]] += gain
            done = end
            now += end == runs[now].stop
            base += end == runs[base].stop


@compiled
def reflow(graph: Graph, prefix: JitRow) -> None:
    prefix.factor = _factor(graph, prefix)
    for at in range(prefix.stop_layer - 1, prefix.first_layer - 1, -1):
        layer = graph.layers[at]
        if layer.worst_rank and prefix.factor != 1:
            layer.reflowed = 1
            for node in range(layer.first_node, layer.first_node + layer.nodes):
                graph.change[node] = layer.entering_gbps * (1 / prefix.factor - 1)
        for number in range(layer.first_block, layer.stop_block):
            block = graph.blocks[number]
            if layer.rerouted or layer.reflowed:
                pass_on(graph, layer, block)
            if layer.rerouted or layer.reflowed or prefix.factor != 1:
                graph.directions[block.direction].touched = 1


@inlined
def _most_gbps_at(graph: Graph, direction: JitRow, switch: int) -> float:
    first, stop = links_of(graph, graph.blocks[graph.users[direction.first_user]], switch)
    gbps = graph.sums[: stop - first]
    for at in range(len(gbps)):
        gbps[at] = 0
    most_gbps = 0.0
    for user in range(direction.first_user, direction.stop_user):
        block = graph.blocks[graph.users[user]]
        layer, run = graph.layers[block.layer], graph.ports[block.first_port + switch].first_run
        node = layer.first_node + switch
        flow = graph.prefixes[layer.prefix].factor * (graph.base_flow[node] + graph.change[node])
        for at in range(len(gbps)):
            run += at == graph.runs[run].stop
            gbps[at] += flow * graph.runs[run].share
            most_gbps = max(most_gbps, gbps[at])
    return most_gbps


@compiled
def peak_of(graph: Graph, direction: JitRow) -> float:
    """No link has more than its switch's largest share of each prefix, so few need adding up."""
    bounds = graph.bounds[: direction.switches]
    for switch in range(len(bounds)):
        bounds[switch] = 0
    for user in range(direction.first_user, direction.stop_user):
        block = graph.blocks[graph.users[user]]
        layer = graph.layers[block.layer]
        factor, most = graph.prefixes[layer.prefix].factor, graph.most[block.first_port :]
        base_flow, change = graph.base_flow[layer.first_node :], graph.change[layer.first_node :]
        for switch in range(len(bounds)):
            bounds[switch] += factor * (base_flow[switch] + change[switch]) * most[switch]

    highest, most_gbps = 0, 0.0
    for switch in range(len(bounds)):
        if bounds[switch] > most_gbps:
            highest, most_gbps = switch, bounds[switch]
    if direction.stop_user - direction.first_user <= 1:
        return float(most_gbps * direction.load_per_gbps)
    most_gbps = _most_gbps_at(graph, direction, highest)
    for switch in range(len(bounds)):
        if bounds[switch] > most_gbps * (1 + NOISE):
            most_gbps = max(most_gbps, _most_gbps_at(graph, direction, switch))
    return float(most_gbps * direction.load_per_gbps)
