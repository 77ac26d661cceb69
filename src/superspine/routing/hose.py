"""The most that a hose of 1 Gb/s can put on each link: exactly, or as a safe bound.

Splits are fixed, so a link's load is linear in the pattern. The patterns that a hose allows are
mixtures of matchings, and the worst for any one link is therefore a matching.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from superspine.base.arrays import Floats, alike
from superspine.network.traffic import heaviest_matching
from superspine.routing.bgp import Arcs
from superspine.routing.endpoint import Endpoint
from superspine.routing.interior import EdgeLoads
from superspine.routing.paths import Paths
from superspine.spec.traffic import Edge


def worst_loads(loads: dict[Edge, Floats]) -> Floats:
    """`loads` has what each pair puts on the same links."""
    sources, targets = ({edge[end] for edge in loads} for end in (0, 1))
    if len(sources) == 1 or len(targets) == 1:
        distinct = {id(load): load for load in loads.values()}
        return np.asarray(np.maximum.reduce(list(distinct.values())))
    by_link = np.column_stack(list(loads.values()))
    worst = np.zeros(len(by_link))
    for links in alike(by_link):
        weights = dict(zip(loads, by_link[links[0]].tolist(), strict=True))
        worst[links] = sum(weights[pair] for pair in heaviest_matching(weights))
    return worst


def bound_loads(paths: Paths, members: Sequence[Endpoint]) -> EdgeLoads:
    """No less than the exact worst on any link, and with a drop wherever a pair has one.

    It follows no single pair. From each site it carries, at each BAG switch, the most that any
    fabric there would send. A span then gets the lesser of two sums: each sender's worst, and
    each receiver's.
    """
    at_site: dict[int, list[Endpoint]] = defaultdict(list)
    lookalikes: dict[Hashable, list[Endpoint]] = defaultdict(list)
    for member in members:
        at_site[member.fabric.site].append(member)
        lookalikes[tuple(paths.look(member, own) for own in member.announcements)].append(member)

    bound, by_receivers = EdgeLoads(), EdgeLoads()
    from_site = {site: EdgeLoads() for site in at_site}
    for targets in lookalikes.values():
        from_anywhere = EdgeLoads()
        arriving: list[list[Floats]] = []
        for site, here in at_site.items():
            if sources := [source for source in here if [source] != targets]:
                on_spans, reaching = _from_site(paths, sources, targets[0], bound)
                _raise(from_site[site], on_spans)
                _raise(from_anywhere, on_spans)
                arriving.append(reaching)
        for arcs, load in from_anywhere.loads.items():
            by_receivers.add(arcs, load * len(targets))
        most = np.max(arriving, axis=0)
        for target in targets:
            for prefix, flow in zip(target.announcements, most, strict=True):
                bound.include(paths.down(target, prefix, flow))

    by_senders = EdgeLoads()
    for site, on_spans in from_site.items():
        for arcs, load in on_spans.loads.items():
            by_senders.add(arcs, load * len(at_site[site]))
    for arcs, load in by_senders.loads.items():
        bound.add(arcs, np.minimum(load, by_receivers.loads[arcs]))
    return bound


def _from_site(
    paths: Paths, sources: list[Endpoint], target: Endpoint, bound: EdgeLoads
) -> tuple[EdgeLoads, list[Floats]]:
    """The loads on spans, and what arrives for each prefix. `bound` gets the sources' own."""
    rising = [EdgeLoads() for _ in sources]
    on_spans, arriving = EdgeLoads(), []
    for prefix in target.announcements:
        offer = paths.offer(target, prefix, sources[0].fabric.site)
        sent = [paths.up(source, offer, prefix.share) for source in sources]
        for tally, own in zip(rising, sent, strict=True):
            tally.include(own.tally)
        part, reaching = paths.across(offer, np.max([own.at_bag for own in sent], axis=0))
        on_spans.include(part)
        arriving.append(reaching)
    for tally in rising:
        _raise(bound, tally)
    return on_spans, arriving


def _raise(most: EdgeLoads, other: EdgeLoads) -> None:
    known: dict[Arcs, Floats] = most.loads
    for arcs, load in other.loads.items():
        if known.setdefault(arcs, load) is not load:
            known[arcs] = np.maximum(known[arcs], load)
    most.drops += other.drops
