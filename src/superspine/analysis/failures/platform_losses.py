"""What real platforms lose against exact weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from superspine.analysis.checks.table_sizes import table_needs
from superspine.base.arrays import joined
from superspine.network.selectors import select
from superspine.platforms.arithmetic import arithmetics
from superspine.routing.arithmetic import UNLIMITED, Arithmetic, Rule
from superspine.routing.engine import Engine, Routed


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

    results = {}
    for platform, whole in arithmetics(network, policy).items():
        rules = [
            replace(rule, max_paths=UNLIMITED) if rule.max_paths >= widest else rule
            for rule in (whole.bag, whole.fabric, whole.core)
        ]
        rounded = [replace(rule, max_paths=UNLIMITED) for rule in rules]
        narrow = [Rule(max_paths=rule.max_paths) for rule in rules]
        together = replace(whole, bag=rules[0], fabric=rules[1], core=rules[2])
        rounding, _ = loss(Arithmetic(rounded[0], rounded[1], rounded[2]))
        width, _ = loss(Arithmetic(narrow[0], narrow[1], narrow[2]))
        unrounded = replace(whole, bag=Rule(), fabric=Rule(), core=Rule())
        ceiling = loss(unrounded)[0] if whole.scales else 0
        by_failure = {name: gbps for name, gbps in rings(together).items() if name}
        results[platform] = PlatformLoss(rounding, width, ceiling, *loss(together), by_failure)
    return results
