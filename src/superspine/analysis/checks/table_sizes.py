"""Whether each chip's route and next-hop tables are large enough."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from superspine.base.findings import Finding, Severity
from superspine.network.network import Network
from superspine.spec.catalog.entry import Entry


@dataclass(frozen=True)
class TableNeed:
    """For the fullest of a row of like switches."""

    device: int
    routes: int
    paths: int
    """In the widest next-hop group."""
    members: int
    """Over all groups, with one for each remote fabric and each pod nearby."""


def table_needs(network: Network) -> list[TableNeed]:
    aggregated = network.region.routing.aggregation != "none"
    fabrics = network.fabrics
    all_leaves = sum(fabric.shape.leaves.count for fabric in fabrics)
    needs = []
    for at, site in enumerate(network.sites):
        local = [fabric for fabric in fabrics if fabric.site == at]
        down = [network.most_links(fabric.uplinks, 1) for fabric in local]
        spans = [network.most_links(s, s.sites.index(at)) for s in network.spans if at in s.sites]
        routes = len(fabrics) + sum(fabric.shape.leaves.count for fabric in local)
        members = sum(
            links * (f.shape.leaves.groups + 1) for f, links in zip(local, down, strict=True)
        )
        members += (len(fabrics) - len(local)) * max(spans, default=0)
        paths = max(down + spans, default=0)
        needs.append(
            TableNeed(site.devices.start, routes if aggregated else all_leaves, paths, members)
        )
    for fabric in fabrics:
        if fabric.shape.opaque:
            continue
        leaves = fabric.shape.leaves
        routes = len(fabrics) + leaves.count if aggregated else all_leaves
        rows = [
            (t.devices[0].start, network.most_links(t, 0)) for t in (*fabric.tiers, fabric.uplinks)
        ]
        groups = len(fabrics) + leaves.groups
        if fabric.shape.scheduled:
            # As one router, each RDSW holds all the uplinks. Its own prefixes need no group.
            rows, groups = [(fabric.devices.start, fabric.uplinks.links)], len(fabrics) - 1
        needs += [TableNeed(device, routes, paths, groups * paths) for device, paths in rows]
    families = len(network.region.families)
    return [replace(need, routes=need.routes * families) for need in needs]


def check_tables(network: Network) -> Iterator[Finding]:
    seen = set()
    for need in table_needs(network):
        switch, platform = network.switch(need.device), network.platform(need.device)
        chip = network.catalog.chips[switch.chip]
        on_chip = (switch.chip, chip)
        widest: tuple[str, Entry, str] = (*on_chip, "group_width")
        if platform.max_paths and platform.max_paths < chip.group_width:
            widest = (platform.title, platform, "max_paths")
        fewer_paths = "Use fewer, faster links on each switch."
        idle = f"The rest stay idle, and which ones is not modelled. {fewer_paths}"
        for (owner, entry, figure), needed, what, hint in (
            ((*on_chip, "routes"), need.routes, "routes", "Use aggregation, or smaller fabrics."),
            (widest, need.paths, "next hops in one group", idle),
            ((*on_chip, "group_members"), need.members, "next hops over all groups", fewer_paths),
        ):
            key = (network.devices.role[need.device], owner, figure)
            if needed > getattr(entry, figure) and key not in seen:
                seen.add(key)
                assumed = " (assumed)" * entry.is_assumed(figure)
                holds = f"{owner} holds {getattr(entry, figure):,}{assumed}"
                name = network.devices.name[need.device]
                message = f"{name} needs up to {needed:,} {what}, and {holds}"
                severity: Severity = "error" if figure == "routes" else "warning"
                yield network.origin.finding(("routing",), "table-size", message, hint, severity)
