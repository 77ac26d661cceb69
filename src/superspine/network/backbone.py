"""Paths over the backbone, and the size of a span."""

import math
from collections.abc import Sequence

from superspine.spec.region import Span

SPAN_GBPS = 800

Hop = tuple[str, str]


def shortest_hops(spans: Sequence[Span], source: str, target: str) -> list[Hop]:
    """Every hop on a path with the fewest spans, as BGP prefers; nearest the source first."""
    hops = [(span.between[end], span.between[1 - end]) for span in spans for end in (0, 1)]
    spans_left = {target: 0}
    queue = [target]
    for site in queue:
        for near, far in hops:
            if far == site and near not in spans_left:
                spans_left[near] = spans_left[site] + 1
                queue.append(near)

    found: list[Hop] = []
    frontier = {source}
    while target not in frontier:
        step = [(a, b) for a, b in hops if a in frontier and spans_left[b] < spans_left[a]]
        found += step
        frontier = {far for _, far in step}
    return found


def fibre_routes(span: Span) -> int:
    """How many routes the span's links are split between."""
    return 2 if span.protection == "none" else 1


def span_links(installed_gbps: float, unit: int) -> int:
    return max(1, math.ceil(round(installed_gbps / SPAN_GBPS / unit, 9))) * unit
