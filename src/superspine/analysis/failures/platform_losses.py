"""What real platforms lose against exact weights."""

from collections.abc import Sequence
from dataclasses import dataclass

from superspine.analysis.checks.table_sizes import table_needs
from superspine.base.arrays import Ints, joined
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.arithmetic import Effect
from superspine.routing.engine import Engine, Routed
from superspine.routing.forms import standing_in
from superspine.routing.kernels import MAX_PATHS

STAND_INS = {"FRR 8": "frr8", "FRR 10, SONiC": "frr"}

Scales = dict[str | None, float]
"""By the failure; None for the healthy network."""


@dataclass(frozen=True)
class PlatformLoss:
    """The largest share of the exact scale that is lost, healthy or in any kind's worst case."""

    rounding: float
    group_width: float
    ceiling: float
    together: float
    worst: str | None
    """The failure in which `together` is lost; None for the healthy network."""
    ring_gbps: dict[str, float]
    """Of one ring of all the fabrics, with all three, in each of those failures."""


def platform_losses(
    healthy: Routed, traffic: Traffic, failures: Sequence[str]
) -> dict[str, PlatformLoss]:
    """As built, and with the same policy run by each version of FRR."""
    network, policy = healthy.network, healthy.engine.policy
    cases = {None: joined([])} | {name: select(network, [name]).cables for name in failures}
    scales = _scales(healthy.engine.exact, traffic, cases)
    exact = {name: scale for name, scale in scales.items() if scale}
    cases = {name: cases[name] for name in exact}
    widest = max(need.paths for need in table_needs(network))
    engines = {"as built": healthy.engine}
    engines |= {
        title: Engine(network, standing_in(policy, own)) for title, own in STAND_INS.items()
    }
    return {title: _losses(own, traffic, cases, exact, widest) for title, own in engines.items()}


def _scales(engine: Engine, traffic: Traffic, cases: dict[str | None, Ints]) -> Scales:
    healthy = engine.healthy
    return {name: healthy.after(own).carry(traffic).scale_left or 0 for name, own in cases.items()}


def _largest_loss(scales: Scales, exact: Scales) -> tuple[float, str | None]:
    losses = [(round(1 - scale / exact[name], 8), name) for name, scale in scales.items()]
    share, name = max([(0.0, None), *losses], key=lambda item: item[0])
    return round(share, 4), name


def _losses(
    engine: Engine, traffic: Traffic, cases: dict[str | None, Ints], exact: Scales, widest: int
) -> PlatformLoss:
    arithmetic, together, rings = engine.bgp.arithmetic, {}, {}
    for name, cables in cases.items():
        routed = engine.healthy.after(cables)
        together[name], rings[name] = routed.carry(traffic).scale_left or 0, routed.ring_gbps or 0
    rules = [*arithmetic.bags, *(rule for rows in arithmetic.fabrics for rule in rows)]
    narrow = any(rule[0, MAX_PATHS] < widest for rule in rules)

    def alone(effect: Effect) -> float:
        own = Engine(engine.network, engine.policy, effects=(effect,))
        return _largest_loss(_scales(own, traffic, cases), exact)[0]

    share, worst = _largest_loss(together, exact)
    return PlatformLoss(
        rounding=alone("rounding") if narrow or arithmetic.scales else share,
        group_width=alone("group_width") if narrow else 0,
        ceiling=alone("ceiling") if arithmetic.scales else 0,
        together=share,
        worst=worst,
        ring_gbps={name: gbps for name, gbps in rings.items() if name},
    )
