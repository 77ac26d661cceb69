"""What real platforms lose against exact weights, and whether their tables are large enough."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from superspine.base.arrays import joined
from superspine.base.findings import Finding
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.platforms.frr.arithmetic import (
    FRR_8,
    FRR_10,
    built_arithmetic,
    frr_arithmetic,
    most_links,
)
from superspine.routing.arithmetic import UNLIMITED, Arithmetic, Rule
from superspine.routing.engine import Engine, Routed

AS_BUILT = "as built"


@dataclass(frozen=True)
class PlatformLoss:
    """The largest share of the exact ring that is lost, healthy or in any kind's worst case."""

    rounding: float
    group_width: float
    ceiling: float
    together: float
    worst: str | None
    """The failure in which `together` is lost; None for the healthy network."""
    ring_gbps: dict[str, float]
    """With all three, in each of those failures."""


def platform_losses(healthy: Routed, failures: Sequence[str]) -> dict[str, PlatformLoss]:
    network, policy = healthy.engine.network, healthy.engine.bgp.policy
    cases = {None: joined([])} | {name: select(network, [name]).cables for name in failures}
    exact = {name: healthy.after(cables).ring_gbps for name, cables in cases.items()}
    known: list[tuple[Arithmetic, dict[str | None, float]]] = [(Arithmetic(), {})]

    def rings(arithmetic: Arithmetic) -> dict[str | None, float]:
        for earlier, result in known:
            if earlier == arithmetic:
                return result
        routed = Engine(network, policy, arithmetic).healthy
        result = {name: routed.after(cases[name]).ring_gbps or 0 for name in cases if exact[name]}
        known.append((arithmetic, result))
        return result

    def loss(arithmetic: Arithmetic) -> tuple[float, str | None]:
        losses = [(1 - gbps / (exact[name] or 1), name) for name, gbps in rings(arithmetic).items()]
        share, name = max([(0.0, None), *losses], key=lambda item: item[0])
        return round(share, 4), name

    widest = max(group.paths for group in table_needs(network))
    platforms = {
        AS_BUILT: built_arithmetic(network, policy),
        "FRR 8": frr_arithmetic(network, policy, FRR_8),
        "FRR 10, SONiC": frr_arithmetic(network, policy, FRR_10),
    }
    results = {}
    for platform, whole in platforms.items():
        rules = [
            replace(rule, max_paths=UNLIMITED) if rule.max_paths >= widest else rule
            for rule in (whole.bag, whole.fabric, whole.core)
        ]
        rounded = [replace(rule, max_paths=UNLIMITED) for rule in rules]
        narrow = [Rule(max_paths=rule.max_paths) for rule in rules]
        together = replace(whole, bag=rules[0], fabric=rules[1], core=rules[2])
        results[platform] = PlatformLoss(
            loss(Arithmetic(rounded[0], rounded[1], rounded[2]))[0],
            loss(Arithmetic(narrow[0], narrow[1], narrow[2]))[0],
            loss(replace(whole, bag=Rule(), fabric=Rule(), core=Rule()))[0] if whole.scales else 0,
            *loss(together),
            {name: gbps for name, gbps in rings(together).items() if name},
        )
    return results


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
        down = [most_links(network, fabric.uplinks, 1) for fabric in local]
        spans = [
            most_links(network, s.trunk, s.sites.index(at)) for s in network.spans if at in s.sites
        ]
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
            (t.devices[0].start, most_links(network, t, 0)) for t in (*fabric.tiers, fabric.uplinks)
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
        switch = network.switch(need.device)
        chip = network.catalog.chips[switch.chip]
        fewer_paths = "Use fewer, faster links on each switch."
        for figure, needed, what, hint in (
            ("routes", need.routes, "routes", "Use aggregation, or smaller fabrics."),
            ("group_width", need.paths, "next hops in one group", fewer_paths),
            ("group_members", need.members, "next hops over all groups", fewer_paths),
        ):
            key = (network.devices.role[need.device], switch.chip, figure)
            if needed > getattr(chip, figure) and key not in seen:
                seen.add(key)
                assumed = chip.is_assumed(figure)
                yield network.origin.finding(
                    ("routing",),
                    "table-size",
                    f"{network.devices.name[need.device]} needs up to {needed:,} {what}, and "
                    f"{switch.chip} holds {getattr(chip, figure):,}{' (assumed)' * assumed}",
                    hint,
                    "error" if figure == "routes" else "warning",
                )
