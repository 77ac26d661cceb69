"""Routes and traffic across the spans."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superspine.base.arrays import Floats, Ints, joined
from superspine.network.backbone import shortest_hops
from superspine.network.network import Network
from superspine.routing.bgp import Arcs, Choice, Direction, Routes, ones, trunk_arcs
from superspine.routing.interior import EdgeLoads
from superspine.routing.kernels import NO_ROUTE
from superspine.routing.policy import Policy
from superspine.routing.state import State
from superspine.routing.tiers import TierPolicy


@dataclass(frozen=True, eq=False)
class SettledRoutes:
    """The settled routes for one prefix."""

    choice: Choice
    advertised: Routes


class BackboneRouting:
    """The BAG switches and span directions that routes between some sites can use.

    Switches are numbered in router id order, which is how BGP breaks ties.
    """

    def __init__(
        self,
        network: Network,
        policy: Policy,
        directions: dict[Direction, Arcs],
        rounds: int | None,
    ) -> None:
        """`rounds` is the spans on each shortest path; None where routes can go round."""
        self.rounds, self.directions = rounds, directions
        self.trunks = list(dict.fromkeys(trunk for trunk, _ in directions))
        ends = {trunk: [network.site_at(trunk, end) for end in (0, 1)] for trunk, _ in directions}
        sites = {site for pair in ends.values() for site in pair}
        self.nodes: dict[int, slice] = {}
        site_bits: list[Ints] = []
        self.size = 0
        for site in sorted(sites, key=lambda site: network.sites[site].number):
            count = network.sites[site].grid.count
            self.nodes[site] = slice(self.size, self.size + count)
            site_bits.append(np.full(count, 1 << site))
            self.size += count
        self.site_bit = joined(site_bits)

        receivers, senders, bundles = [], [], []
        for (trunk, end), arcs in directions.items():
            receivers.append(arcs.receiver + self.nodes[ends[trunk][end]].start)
            senders.append(arcs.sender + self.nodes[ends[trunk][1 - end]].start)
            bundles.append(arcs.bundle)
        self._starts = np.cumsum([0, *map(len, bundles)])
        self._ends = (joined(receivers), joined(senders))
        self._bundles = joined(bundles)

        speed_rules = zip(network.spans, policy.speeds, strict=True)
        rule_of = {trunk: rule for span, rule in speed_rules for trunk in span.trunks}
        by_direction = [
            (own.gbps, rule_of[own].divisor(own.gbps), rule_of[own].fixed_units(own.gbps))
            for own, _ in directions
        ]
        self._gbps, self._divisor, units = np.repeat(by_direction, np.diff(self._starts), axis=0).T
        self._fixed_bytes = units * policy.unit_bytes
        self._divisors = sorted({divisor for _, divisor, _ in by_direction} - {1})
        self._by_speed = bool(self._divisors or units.any())

    def _heard(self, bgp: TierPolicy, routes: Routes) -> Floats | None:
        """The bandwidth on each arc, if it depends on the links' speed."""
        if not self._by_speed:
            return None
        heard = np.where(self._fixed_bytes, self._fixed_bytes, routes.value[self._ends[1]])
        for divisor in self._divisors:
            slower = self._divisor == divisor
            heard[slower] = bgp.arithmetic.divided(heard[slower], divisor)
        return heard

    def cross(self, bgp: TierPolicy, state: State, fabric: int, origin: Routes) -> SettledRoutes:
        """Pass routes on, round by round, from the BAG layer of `fabric` until they settle."""
        live = joined([state.links[trunk].live for trunk, _ in self.directions])
        undrained = joined([state.links[trunk].undrained for trunk, _ in self.directions])
        arcs = Arcs(
            *self._ends, self.size, self.size, self._bundles, live, undrained, ones(len(live)), 0
        )
        home = self.nodes[bgp.network.fabrics[fabric].site]
        routes = Routes(np.full(self.size, NO_ROUTE), np.zeros(self.size))
        routes.rank[home], routes.value[home] = origin.rank, origin.value

        by_site = np.vstack([bgp.arithmetic.bags[site] for site in self.nodes])
        rules = by_site.repeat([own.stop - own.start for own in self.nodes.values()], axis=0)
        hearing = bgp.from_spans(rules)

        if self.rounds is not None:
            for _ in range(self.rounds):
                choice = hearing.choose(arcs, routes, self._heard(bgp, routes))
                routes = self._advertise(bgp, fabric, choice, routes)
            return SettledRoutes(choice, routes)

        # All the switches of a site share an AS, so each refuses a path that has been there.
        visited = self.site_bit
        while True:
            fresh = visited[arcs.sender] & self.site_bit[arcs.receiver] == 0
            usable = arcs.with_links(live * fresh, undrained * fresh)
            choice = hearing.choose(usable, routes, self._heard(bgp, routes))
            following = self._advertise(bgp, fabric, choice, routes)
            path = self.site_bit | visited[choice.best_sender] * (choice.rank < NO_ROUTE)
            same_ranks = np.array_equal(following.rank, routes.rank)
            same_routes = same_ranks and np.array_equal(following.value, routes.value)
            if same_routes and np.array_equal(path, visited):
                return SettledRoutes(choice, routes)
            routes, visited = following, path

    def _advertise(self, bgp: TierPolicy, fabric: int, choice: Choice, heard: Routes) -> Routes:
        value = choice.total.copy()
        own = bgp.policy.fabrics[fabric]
        if own.span_link_units:
            own_links = choice.paths * own.span_link_units * own.uplink_bytes
            value = np.minimum(own_links, heard.value[choice.best_sender])
        elif bgp.arithmetic.scales:
            heard_from = self.site_bit[choice.best_sender]
            for (kind, site, via), scale in bgp.arithmetic.scales.items():
                if kind == "bag" and site in self.nodes and via in self.nodes:
                    at = (self.site_bit == 1 << site) & (heard_from == 1 << via)
                    value[at] = scale.apply(value[at])
        routes = choice.advertise(value)
        home = self.nodes[bgp.network.fabrics[fabric].site]
        routes.rank[home], routes.value[home] = heard.rank[home], heard.value[home]
        return routes

    def at(self, settled: SettledRoutes, site: int) -> Routes:
        nodes = self.nodes[site]
        return Routes(settled.advertised.rank[nodes], settled.advertised.value[nodes])

    def carry(
        self, settled: SettledRoutes, source: int, target: int, entering: Floats
    ) -> tuple[EdgeLoads, Floats]:
        """The loads on the spans, and what reaches each BAG switch of `target`."""
        flow: Floats = np.zeros(self.size)
        flow[self.nodes[source]] = entering
        home = self.nodes[target]
        load, delivered = np.zeros(len(self._bundles)), np.zeros(home.stop - home.start)
        while flow.any():
            on_link, flow = settled.choice.forward(flow)
            load += on_link
            delivered += flow[home]
            flow[home] = 0
        load /= self._gbps
        starts, directions = self._starts, list(self.directions.values())
        used = np.flatnonzero(np.maximum.reduceat(load, starts[:-1]))
        tally = EdgeLoads({directions[at]: load[starts[at] : starts[at + 1]] for at in used})
        return tally, delivered


class Backbones:
    """The routing between any two sites. They all name a span's direction by the same arcs."""

    def __init__(self, healthy: State, policy: Policy) -> None:
        self.policy = policy
        self.network = network = healthy.network
        self.arcs: dict[Direction, Arcs] = {}
        for trunk in network.span_trunks:
            arcs = trunk_arcs(network, trunk, healthy.links[trunk])
            self.arcs |= {(trunk, 0): arcs, (trunk, 1): arcs.reversed()}
        self._shortest: dict[tuple[int, int], BackboneRouting] = {}

    @cached_property
    def everywhere(self) -> BackboneRouting:
        return BackboneRouting(self.network, self.policy, self.arcs, None)

    def shortest(self, source: int, target: int) -> BackboneRouting:
        """Only the paths with the fewest spans. Without a loop, there are no others."""
        network = self.network
        if (source, target) not in self._shortest:
            wanted = set(shortest_directions(network, source, target))
            # In the order of `everywhere`, which decides what fits in a next-hop group.
            path = {own: arcs for own, arcs in self.arcs.items() if own in wanted}
            spans = network.spans_to(target)[source]
            self._shortest[source, target] = BackboneRouting(network, self.policy, path, spans)
        return self._shortest[source, target]

    def between(self, source: int, target: int) -> BackboneRouting:
        """Every path that BGP might take."""
        return self.everywhere if self.network.has_loop else self.shortest(source, target)


def shortest_directions(network: Network, source: int, target: int) -> list[Direction]:
    names = [site.name for site in network.sites]
    directions = {
        (names[span.sites[end]], names[span.sites[1 - end]]): (span, end)
        for span in network.spans
        for end in (0, 1)
    }
    hops = shortest_hops(network.region.backbone.spans, names[source], names[target])
    return [
        (trunk, end) for span, end in map(directions.__getitem__, hops) for trunk in span.trunks
    ]
