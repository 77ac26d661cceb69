"""Compiled: settling a base state, and trying failures on top of it one at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from superspine.base.arrays import Floats
from superspine.base.jit import NO_COUNTS, JitRow, cached_jit, compiled, inlined, source_stamp
from superspine.routing.carried import margin_used
from superspine.routing.ripples.flows import NOISE, pass_on, peak_of, reflow
from superspine.routing.ripples.layout import LIVE, WAITS, Failures, Graph
from superspine.routing.ripples.routes import is_sure, reroute, restore_routes

_margin_used = inlined(margin_used)


@inlined
def _pass_all_on(graph: Graph, layer: JitRow) -> None:
    """Each node of a given layer has one link."""
    for number in range(layer.first_block, layer.stop_block):
        block = graph.blocks[number]
        for switch in range(layer.nodes):
            port, run = block.first_port + switch, graph.runs[graph.runs_used[1]]
            run.share = run.part = run.stop = graph.most[port] = 1
            graph.ports[port].first_run = graph.runs_used[1]
            graph.runs_used[1] += 1


@compiled
def _settle(graph: Graph) -> bool:
    graph.runs_used[1] = 0
    for port in graph.ports:
        port.base_first_run = 0
    for layer in graph.layers:
        layer.rerouted = not layer.given
        if layer.given:
            _pass_all_on(graph, layer)
        for at in range(layer.first_node, layer.first_node + layer.nodes):
            graph.marks[at] = 0 if layer.given else WAITS
            graph.base_flow[at], graph.change[at] = 0, layer.entering_gbps
    sure = True
    for prefix in graph.prefixes:
        prefix.factor = 1
        reroute(graph, prefix)
        sure &= is_sure(graph, prefix)
    for at, node in enumerate(graph.nodes):
        node.base_rank, node.base_value, graph.marks[at] = node.rank, node.value, 0
    for at, port in enumerate(graph.ports):
        port.base_first_run, graph.base_most[at] = port.first_run, graph.most[at]
    graph.runs_used[0] = graph.runs_used[1]

    for at in range(len(graph.blocks) - 1, -1, -1):
        pass_on(graph, graph.layers[graph.blocks[at].layer], graph.blocks[at])
    for at in range(len(graph.nodes)):
        graph.base_flow[at], graph.change[at] = graph.change[at], 0
    for layer in graph.layers:
        layer.rerouted = layer.reflowed = 0
    for direction in graph.directions:
        direction.base_peak = peak_of(graph, direction)
    return sure


@inlined
def _fail(graph: Graph, link: JitRow, drained: bool) -> None:
    link.state -= LIVE + (not drained)
    direction = graph.directions[link.direction]
    for user in range(direction.first_user, direction.stop_user):
        layer = graph.layers[graph.blocks[graph.users[user]].layer]
        graph.marks[layer.first_node + link.receiver] = WAITS
        layer.rerouted = graph.prefixes[layer.prefix].touched = 1


@inlined
def _measure(graph: Graph) -> tuple[float, float]:
    highest, strain = 0.0, 0.0
    for direction in graph.directions:
        peak = direction.base_peak
        if direction.touched:
            peak, direction.touched = peak_of(graph, direction), 0
            if peak > direction.base_peak * (1 + 100 * NOISE):
                strain = max(strain, _margin_used(direction.base_peak, peak))
        highest = max(highest, peak)
    return highest, strain


@inlined
def _restore(graph: Graph, prefix: JitRow) -> None:
    prefix.factor, prefix.touched = 1, 0
    for at in range(prefix.first_layer, prefix.stop_layer):
        layer = graph.layers[at]
        if layer.rerouted:
            restore_routes(graph, layer)
        if layer.reflowed:
            layer.reflowed = 0
            changes = graph.change[layer.first_node :]
            for switch in range(layer.nodes):
                changes[switch] = 0


@compiled
def _try(graph: Graph, failures: Failures, at: int) -> tuple[float, float]:
    first, stop, sure = failures.start[at], failures.start[at + 1], True
    for cable in range(first, stop):
        for end in range(2):
            _fail(graph, graph.links[failures.links[cable, end]], failures.drained[cable])
    for prefix in graph.prefixes:
        if prefix.touched and sure:
            reroute(graph, prefix)
            sure = is_sure(graph, prefix)
            reflow(graph, prefix)
    result = _measure(graph)

    for prefix in graph.prefixes:
        if prefix.touched:
            _restore(graph, prefix)
    for cable in range(first, stop):
        for end in range(2):
            graph.links[failures.links[cable, end]].state += LIVE + (not failures.drained[cable])
    graph.runs_used[1] = graph.runs_used[0]
    return result if sure else (np.nan, np.nan)


def _entries() -> tuple[Callable[[Graph], bool], Callable[[Graph, Failures, Floats], int]]:
    here = Path(__file__).parent
    stamp = source_stamp(
        [*here.glob("*.py"), here.parent / "kernels.py", here.parent / "carried.py"]
    )

    def settle(graph: Graph) -> bool:
        return _settle(graph) and stamp >= 0

    def try_each(graph: Graph, failures: Failures, results: Floats) -> int:
        for at in range(len(results)):
            results[at, 0], results[at, 1] = _try(graph, failures, at)
        return stamp

    # Meanwhile, another thread must be able to hand tasks to the workers.
    return cached_jit(settle, **NO_COUNTS), cached_jit(try_each, nogil=True, **NO_COUNTS)


settle, try_each = _entries()
"""`settle` works out every route and load, and makes them the base. `try_each` gives each failure
a row of `results`: the highest load, and the strain. They give False or NaN if some traffic might
have no route, or take a detour."""
