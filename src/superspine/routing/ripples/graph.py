"""Laying out the routes that some traffic uses, in a network whose fabrics are whole inside."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Floats, Ints, joined
from superspine.base.jit import cached_jit
from superspine.network.network import Fabric, Trunk
from superspine.routing.backbone import shortest_directions
from superspine.routing.bgp import Arcs, Direction, Hearing, Routes, ones
from superspine.routing.endpoint import Announcement, Endpoint
from superspine.routing.engine import Routed
from superspine.routing.kernels import HEARD, NO_ROUTE, Records, group_by
from superspine.routing.ripples.layout import (
    BLOCK,
    DIRECTION,
    LAYER,
    LINK,
    LIVE,
    NODE,
    PORT,
    PREFIX,
    RUN,
    Graph,
)
from superspine.routing.scaling import Scale, for_slower_links
from superspine.spec.traffic import Edge

Row = dict[str, float]
"""Some fields of a record."""


class _Wired(NamedTuple):
    number: int
    arcs: Arcs
    load_per_gbps: float


class Builder:
    def __init__(self, healthy: Routed) -> None:
        self.healthy, self.network, self.bgp = healthy, healthy.network, healthy.engine.bgp
        self.directions: dict[Direction, _Wired] = {}
        self.arcs = 0
        self._prefixes: list[Row] = []
        self._layers: list[Row] = []
        self._blocks: list[Row] = []
        self._given: dict[int, Routes] = {}
        self._scales: dict[Scale, int] = {}
        for endpoint in healthy.endpoints:
            for arcs in (endpoint.up, endpoint.down):
                self._wire((endpoint.fabric.uplinks, arcs.receiver_end), arcs)
        for direction, arcs in healthy.engine.backbones.arcs.items():
            self._wire(direction, arcs)

    def add(self, rates_gbps: dict[Edge, float]) -> None:
        """Pairs that all have one target."""
        endpoints = self.healthy.endpoints
        (target,) = {endpoints[at] for _, at in rates_gbps}
        sources = [endpoints[at] for at, _ in rates_gbps]
        for prefix in {own.at_tops: own for own in target.announcements}.values():
            share = sum(own.share for own in target.announcements if own.at_tops is prefix.at_tops)
            first_layer = len(self._layers)
            at_site = {target.fabric.site: self._home(target, prefix)}
            self._cross(target, {source.fabric.site for source in sources}, at_site)
            for source, gbps in zip(sources, rates_gbps.values(), strict=True):
                start = self._layers[self._leave(source, at_site[source.fabric.site])]
                start["entering_gbps"] = gbps * share / start["nodes"]
                start["worst_rank"] = self._worst_rank(source, target, prefix)
            self._prefixes.append({"first_layer": first_layer, "stop_layer": len(self._layers)})

    def _worst_rank(self, source: Endpoint, target: Endpoint, prefix: Announcement) -> int:
        """Of what the source would advertise. No detour can tie with the best rank there can be."""
        if not self.network.has_loop or source.fabric.site == target.fabric.site:
            return NO_ROUTE
        spans = self.network.spans_to(target.fabric.site)[source.fabric.site]
        return int(prefix.routes.rank.min()) + spans + 1 + len(source.interior.steps)

    def _home(self, target: Endpoint, prefix: Announcement) -> int:
        """The target's inside, and the BAG layer of its site."""
        fabric = target.fabric
        layer = self._layer(fabric.shape.tops.count if fabric.shape.opaque else 1, [], given=True)
        # Traffic comes down by the links that it would take up.
        for step in reversed(target.interior.steps):
            if step.trunk:
                one_each = ones(len(step.arcs.live))
                arcs = step.arcs.reversed().with_links(one_each, one_each)
                wired = self._wire((step.trunk, 1 - _sending_end(fabric, step.trunk)), arcs)
                layer = self._layer(arcs.receivers, [{"above": layer, **wired}], given=True)
        self._given[layer] = prefix.at_tops

        rule = self._rule(self.bgp.from_tops(target.id), self.bgp.home_scale(target.id))
        wired = self._wire((fabric.uplinks, 1), target.down)
        return self._layer(target.down.receivers, [{"above": layer, **wired, **rule}])

    def _cross(self, target: Endpoint, sites: set[int], at_site: dict[int, int]) -> None:
        """Add the BAG layer of each site on a shortest path from those."""
        network, home = self.network, target.fabric.site
        arcs = self.healthy.engine.backbones.arcs
        used = {own for site in sites for own in shortest_directions(network, site, home)}
        leaving: dict[int, list[Direction]] = defaultdict(list)
        for direction in filter(used.__contains__, arcs):
            leaving[network.site_at(*direction)].append(direction)

        # Senders are numbered in router id order, which is how BGP breaks ties.
        spans = network.spans_to(home) if leaving else []
        for site in sorted(leaving, key=lambda site: (spans[site], network.sites[site].number)):
            blocks = []
            for trunk, end in leaving[site]:
                via = network.site_at(trunk, 1 - end)
                wired = self._wire((trunk, end), arcs[trunk, end])
                rule = self._span_rule(target, trunk, site, via)
                blocks.append({"above": at_site[via], **wired, **rule})
            at_site[site] = self._layer(network.sites[site].grid.count, blocks)

    def _span_rule(self, target: Endpoint, trunk: Trunk, site: int, via: int) -> Row:
        network, policy, arithmetic = self.network, self.bgp.policy, self.bgp.arithmetic
        own = policy.fabrics[target.id]
        onward = None if own.span_link_units else arithmetic.scales.get(("bag", site, via))
        rule = self._rule(self.bgp.from_spans(arithmetic.bags[site]), onward)
        speeds = policy.speeds[network.spans.index(network.span_of(trunk))]
        rule["link_bytes"] = own.span_link_units * own.uplink_bytes
        rule["fixed_bytes"] = speeds.fixed_units(trunk.gbps) * policy.unit_bytes
        rule["divisor"] = divisor = speeds.divisor(trunk.gbps)
        if divisor > 1 and arithmetic.in_bands:
            rule["division_scale"] = self._scale(for_slower_links(divisor))
        return rule

    def _leave(self, source: Endpoint, bag: int) -> int:
        """The source's inside, down to where its traffic starts."""
        fabric, steps = source.fabric, source.interior.steps
        top_scale, *scales = [*(step.scale for step in steps), None]
        rule = self._rule(self.bgp.from_bag(source.id), top_scale)
        wired = self._wire((fabric.uplinks, 0), source.up)
        layer = self._layer(source.up.receivers, [{"above": bag, **wired, **rule}])
        for step, scale in zip(steps, scales, strict=True):
            if step.trunk:
                wired = self._wire((step.trunk, _sending_end(fabric, step.trunk)), step.arcs)
            else:
                wired = self._wire((fabric.uplinks, -1), step.arcs, has_load=False)
            rule = self._rule(step.hearing, scale)
            layer = self._layer(step.arcs.receivers, [{"above": layer, **wired, **rule}])
        return layer

    def _wire(self, direction: Direction, arcs: Arcs, has_load: bool = True) -> Row:
        """Inside a fabric, the few links of `arcs` stand for all the trunk's, in equal parts."""
        if direction not in self.directions:
            trunk, _ = direction
            load_per_gbps = int(arcs.live.sum()) / trunk.links / trunk.gbps if has_load else 0
            self.directions[direction] = _Wired(len(self.directions), arcs, load_per_gbps)
        return {"direction": self.directions[direction].number, "arcs": len(arcs.live)}

    def _scale(self, scale: Scale | None) -> int:
        return -1 if scale is None else self._scales.setdefault(scale, len(self._scales))

    def _rule(self, hearing: Hearing, onward: Scale | None) -> Row:
        rounding, steps, most_paths = hearing.rules[0].tolist()
        return {
            "each_bytes": hearing.each_bytes,
            "rounding": rounding,
            "steps": steps,
            "most_paths": most_paths,
            "divisor": 1,
            "division_scale": -1,
            "onward_scale": self._scale(onward),
        }

    def _layer(self, nodes: int, blocks: list[Row], given: bool = False) -> int:
        layer: Row = {"nodes": nodes, "prefix": len(self._prefixes), "given": given}
        layer["first_block"] = len(self._blocks)
        for block in blocks:
            self._blocks.append(block | {"layer": len(self._layers)})
            self.arcs += int(self._blocks[-1].pop("arcs"))
        self._layers.append(layer | {"stop_block": len(self._blocks)})
        return len(self._layers) - 1

    def graph(self) -> tuple[Graph, dict[Direction, Ints]]:
        """Its routes have yet to be worked out. With it, each direction's link for each bundle."""
        layers, blocks = _table(self._layers, LAYER), _table(self._blocks, BLOCK)
        layers["first_node"] = _starts(layers["nodes"])
        ports = layers["nodes"][blocks["layer"]]
        blocks["first_port"] = _starts(ports)
        nodes = np.zeros(layers["nodes"].sum(), NODE)
        for layer, routes in self._given.items():
            own = nodes[layers[layer]["first_node"] :][: len(routes.rank)]
            own["rank"], own["value"] = routes.rank, routes.value

        wiring = _Wiring(list(self.directions.values()))
        first_user, users = group_by(blocks["direction"].copy(), len(self.directions))
        wiring.directions["first_user"] = first_user[:-1]
        wiring.directions["stop_user"] = first_user[1:]
        widest = max(np.diff(own).max() for own in wiring.first_link)
        widest *= (layers["stop_block"] - layers["first_block"]).max()
        graph = Graph(
            directions=wiring.directions,
            prefixes=_table(self._prefixes, PREFIX),
            layers=layers,
            blocks=blocks,
            nodes=nodes,
            links=np.concatenate(wiring.links),
            users=users,
            first_link=joined(wiring.first_link).astype(np.int64),
            senders=joined(wiring.senders).astype(np.uint32),
            twins=joined(wiring.twins),
            first_hearer=joined(wiring.first_hearer).astype(np.uint32),
            hearers=joined(wiring.hearers).astype(np.uint32),
            bands=self._bands(),
            base_flow=np.zeros(len(nodes)),
            change=np.zeros(len(nodes)),
            marks=np.zeros(len(nodes), np.uint8),
            ports=np.zeros(ports.sum(), PORT),
            most=np.zeros(ports.sum()),
            base_most=np.zeros(ports.sum()),
            # Memory is taken only for the runs that are written.
            runs=np.empty(2 * self.arcs, RUN),
            runs_used=np.zeros(2, np.int64),
            heard=np.zeros(widest, HEARD),
            stops=np.zeros(widest, np.int64),
            sums=np.zeros(widest),
            bounds=np.zeros(wiring.directions["switches"].max()),
        )
        return graph, dict(zip(self.directions, wiring.link_of_arc, strict=True))

    def _bands(self) -> Floats:
        most = max((len(scale.bands) for scale in self._scales), default=0)
        bands = np.full((len(self._scales), 2, most), np.inf)
        for row, scale in zip(bands, self._scales, strict=True):
            row[:, : len(scale.bands)] = scale.columns
        return bands


class _Wiring:
    """The columns of a `Graph` that say which switch hears which, in a part a direction."""

    def __init__(self, wired: list[_Wired]) -> None:
        self.starts = _starts(np.array([len(own.arcs.live) for own in wired]))
        self.directions = np.zeros(len(wired), DIRECTION)
        self.directions["load_per_gbps"] = [own.load_per_gbps for own in wired]
        self.directions["switches"] = [own.arcs.receivers for own in wired]
        self.directions["first_switch"] = _starts(self.directions["switches"] + 1)
        self.directions["first_sender"] = _starts(np.array([w.arcs.senders + 1 for w in wired]))
        self.links: list[Records] = []
        self.link_of_arc: list[Ints] = []
        self.first_link: list[Ints] = []
        self.senders: list[Ints] = []
        self.twins: list[Ints] = []
        self.first_hearer: list[Ints] = []
        self.hearers: list[Ints] = []
        for (number, arcs, _), start in zip(wired, self.starts, strict=True):
            first_link, order = group_by(arcs.receiver, arcs.receivers)
            links, link_of_arc = np.zeros(len(order), LINK), np.empty(len(order), np.int64)
            links["state"] = arcs.live[order] * (LIVE + 1)
            links["direction"], links["receiver"] = number, arcs.receiver[order]
            link_of_arc[order] = start + np.arange(len(order))
            self.links.append(links)
            self.link_of_arc.append(link_of_arc)
            self.first_link.append(start + first_link)
            self.senders.append(arcs.sender[order])
            self.twins.append(_twins(first_link, self.senders[-1]))
            first_hearer, by_sender = group_by(arcs.sender, arcs.senders)
            self.first_hearer.append(start + first_hearer)
            self.hearers.append(arcs.receiver[by_sender])


@cached_jit
def _twins(first_link: Ints, senders: Ints) -> Ints:
    twins = np.arange(len(first_link))
    first_to_hear = np.full(senders.max() + 1, -1)
    for switch in range(len(first_link) - 1):
        own = senders[first_link[switch] : first_link[switch + 1]]
        other = first_to_hear[own[0]] if len(own) else switch
        if other < 0:
            first_to_hear[own[0]] = switch
        elif np.array_equal(own, senders[first_link[other] : first_link[other + 1]]):
            twins[switch] = other
    return twins


def _sending_end(fabric: Fabric, trunk: Trunk) -> int:
    return fabric.shape.inner_end(fabric.shape.tiers[fabric.tiers.index(trunk)])


def _starts(sizes: Ints) -> Ints:
    return np.asarray(sizes.cumsum() - sizes)


def _table(rows: list[Row], record: np.dtype[np.void]) -> Records:
    return np.array(
        [tuple(row.get(name, 0) for name in record.names or ()) for row in rows], record
    )
