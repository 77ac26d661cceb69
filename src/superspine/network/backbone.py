"""Paths over the backbone."""

from collections.abc import Sequence

from superspine.spec.backbone import Span

Hop = tuple[str, str]


def _hops(spans: Sequence[Span]) -> list[Hop]:
    return [(span.between[end], span.between[1 - end]) for span in spans for end in (0, 1)]


def fewest_spans(spans: Sequence[Span], target: str) -> dict[str, int]:
    """From each site to the target."""
    hops = _hops(spans)
    spans_left = {target: 0}
    queue = [target]
    for site in queue:
        for near, far in hops:
            if far == site and near not in spans_left:
                spans_left[near] = spans_left[site] + 1
                queue.append(near)
    return spans_left


def shortest_hops(spans: Sequence[Span], source: str, target: str) -> list[Hop]:
    """Every hop on a path with the fewest spans, as BGP prefers; nearest the source first."""
    hops, spans_left = _hops(spans), fewest_spans(spans, target)
    found: list[Hop] = []
    frontier = {source}
    while target not in frontier:
        step = [(a, b) for a, b in hops if a in frontier and spans_left[b] < spans_left[a]]
        found += step
        frontier = {far for _, far in step}
    return found
