"""The ring's paths over the backbone, and the size that they ask of each span."""

import math
from collections import Counter
from collections.abc import Sequence

from superspine.spec.region import Region, Span

SPAN_GBPS = 800

Hop = tuple[str, str]


def ring_edges(count: int) -> list[tuple[int, int]]:
    return [(at, (at + 1) % count) for at in range(count)] if count > 1 else []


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


def crossings(region: Region) -> Counter[Hop]:
    """The ring edges on each hop. One with two equally short paths counts on both."""
    sites = [site for site, spec in region.sites.items() for _ in spec.fabrics]
    counts: Counter[Hop] = Counter()
    for source, target in ring_edges(len(sites)):
        counts.update(shortest_hops(region.backbone.spans, sites[source], sites[target]))
    return counts


def fibre_routes(span: Span) -> int:
    """How many routes the span's links are split between."""
    return 2 if span.protection == "none" else 1


def span_links(installed_gbps: float, unit: int) -> int:
    return max(1, math.ceil(round(installed_gbps / SPAN_GBPS / unit, 9))) * unit
