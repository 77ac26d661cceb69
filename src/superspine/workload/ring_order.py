"""The order of sites in which a ring crosses the fewest spans."""

from itertools import permutations

from superspine.network.backbone import shortest_hops
from superspine.network.network import Network

MOST_SITES_TRIED = 8


def best_order(network: Network, sites: list[str]) -> tuple[list[str], int, int]:
    """An order of the sites, the spans that a ring in it crosses, and those of the given order.

    Up to eight sites it is the best of all. Beyond, stretches are reversed while that helps.
    """
    apart = {}
    for source, target in permutations(sites, 2):
        depth = {source: 0}
        for near, far in shortest_hops(network.region.backbone.spans, source, target):
            depth[far] = depth[near] + 1
        apart[source, target] = depth[target]

    def length(order: list[str]) -> int:
        return sum(apart.get(pair, 0) for pair in zip(order, order[1:] + order[:1], strict=True))

    best = sites
    if len(sites) <= MOST_SITES_TRIED:
        best = min(([sites[0], *rest] for rest in permutations(sites[1:])), key=length)
    while len(sites) > MOST_SITES_TRIED:
        cuts = ((a, b) for a in range(1, len(sites)) for b in range(a + 2, len(sites) + 1))
        tried = min((best[:a] + best[a:b][::-1] + best[b:] for a, b in cuts), key=length)
        if length(tried) >= length(best):
            break
        best = tried
    return best, length(best), length(sites)
