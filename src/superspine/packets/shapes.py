"""Fat trees and written graphs as wiring."""

from itertools import product

from superspine.base.findings import suggest
from superspine.design.profiles import ecn_bytes, make_profile
from superspine.packets.wiring import MOST_LINKS, MOST_ROUTE_WORK, Switch, Wiring
from superspine.spec.catalog.load import built_in_catalog
from superspine.spec.origin import Origin
from superspine.spec.scenario import FatTree, Graph


def _check_size(
    origin: Origin, key: str, hosts: int, links: int, leaves: int, switches: int
) -> None:
    route_work = (2 * links + switches) * leaves
    if hosts + links > MOST_LINKS or route_work > MOST_ROUTE_WORK or switches > 30_000:
        message = f"with {hosts:,} hosts, {leaves:,} leaves and {links:,} links this is too large"
        hint = "Packet level suits slices. `whatif` takes whole regions."
        raise origin.refusal((key,), "limit", message, hint)


def _route(wiring: Wiring, scheduled: bool) -> Wiring:
    inner = [at for at, link in enumerate(wiring.links) if min(link.source, link.target) >= 0]
    if not scheduled:
        wiring.routes.update(wiring.shortest_paths(inner, wiring.leaves))
        return wiring
    for leaf in wiring.leaves:
        wiring.switches[leaf].dsf = 0
    for at in inner:
        wiring.links[at] = wiring.links[at]._replace(profile=None)
    wiring.schedule_cells(0, inner)
    return wiring


def fat_tree(tree: FatTree, origin: Origin, scheduled: bool) -> Wiring:
    leaf_count, agg_count = tree.pods * tree.leaves_per_pod, tree.pods * tree.aggs_per_pod
    links = leaf_count * tree.aggs_per_pod + agg_count * tree.uplinks_per_agg
    switches = leaf_count + agg_count + tree.aggs_per_pod * tree.uplinks_per_agg
    _check_size(origin, "fat_tree", leaf_count * tree.hosts_per_leaf, links, leaf_count, switches)
    wiring, catalog, gbps = Wiring(), built_in_catalog(), tree.link_gbps
    lengths_m = [delay_s * 1e9 / catalog.fibre.delay_ns_per_m for delay_s in tree.delays_s]
    chip = "jericho3" if scheduled else "tomahawk5"
    profiles = [make_profile(catalog, chip, gbps, length_m) for length_m in lengths_m]
    ecn = ecn_bytes(catalog.chips[chip])

    def row(role: str, groups: int, size: int) -> list[list[int]]:
        return [
            [wiring.add_switch(Switch(f"{role}-{g + 1}-{i + 1}", ecn)) for i in range(size)]
            for g in range(groups)
        ]

    leaves = row("leaf", tree.pods, tree.leaves_per_pod)
    aggs = row("agg", tree.pods, tree.aggs_per_pod)
    cores = row("core", tree.aggs_per_pod, tree.uplinks_per_agg)
    for own_leaves, own_aggs in zip(leaves, aggs, strict=True):
        for leaf, _ in product(own_leaves, range(tree.hosts_per_leaf)):
            name, group = str(len(wiring.hosts)), wiring.switches[leaf].name
            wiring.add_host(name, group, leaf, gbps, tree.delays_s[0], profiles[0])
        for leaf, agg in product(own_leaves, own_aggs):
            wiring.connect(leaf, agg, gbps, tree.delays_s[1], [profiles[1]] * 2)
        for agg, plane in zip(own_aggs, cores, strict=True):
            for core in plane:
                wiring.connect(agg, core, gbps, tree.delays_s[2], [profiles[2]] * 2)
    return _route(wiring, scheduled)


def graph(spec: Graph, origin: Origin, scheduled: bool) -> Wiring:
    hosts = [switch.hosts for switch in spec.switches.values()]
    links = sum(link.count for link in spec.links)
    _check_size(origin, "graph", sum(hosts), links, len(hosts) - hosts.count(0), len(hosts))
    wiring, catalog, numbers = Wiring(), built_in_catalog(), {}
    s_per_m = catalog.fibre.delay_ns_per_m / 1e9
    for name, switch in spec.switches.items():
        chip_name = switch.chip.lower()
        if chip_name not in catalog.chips:
            message = f"the catalogue has no chip {switch.chip!r}"
            hint = suggest(chip_name, catalog.chips)
            raise origin.refusal(("graph", "switches", name, "chip"), "unknown-name", message, hint)
        chip = catalog.chips[chip_name]
        numbers[name] = wiring.add_switch(Switch(name, ecn_bytes(chip), chip.buffer_bytes, True))
        gbps, length_m = switch.host_link_gbps, switch.host_length_m
        profile = make_profile(catalog, chip_name, gbps, length_m)
        for at in range(switch.hosts):
            wiring.add_host(
                f"{name}/{at + 1}", name, numbers[name], gbps, length_m * s_per_m, profile
            )
    for at, link in enumerate(spec.links):
        path = ("graph", "links", at, "between")
        for end in link.between:
            if end not in numbers:
                message = f"there is no switch {end!r}"
                raise origin.refusal(path, "unknown-name", message, suggest(end, numbers))
        a, b = (numbers[end] for end in link.between)
        if a == b:
            raise origin.refusal(path, "bad-value", "a link needs two switches", "Name another.")
        length_m = link.length_m or spec.length_m
        chips = [spec.switches[e].chip for e in link.between]
        profiles = [make_profile(catalog, chip.lower(), link.link_gbps, length_m) for chip in chips]
        for _ in range(link.count):
            wiring.connect(a, b, link.link_gbps, length_m * s_per_m, profiles)
    return _route(wiring, scheduled)
