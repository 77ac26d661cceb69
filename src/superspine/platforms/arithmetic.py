"""The arithmetic of a design's own switches, and of those that it is compared with."""

import math
from dataclasses import replace

from superspine.network.network import Network
from superspine.platforms.frr.arithmetic import FRR_8, FRR_10, frr_arithmetic, frr_scales
from superspine.routing.arithmetic import UPLINK_UNITS, Arithmetic, Rule
from superspine.routing.policy import Policy

AS_BUILT = "as built"


def arithmetics(network: Network, policy: Policy) -> dict[str, Arithmetic]:
    return {
        AS_BUILT: _as_built(network, policy),
        "FRR 8": frr_arithmetic(network, policy, FRR_8),
        "FRR 10, SONiC": frr_arithmetic(network, policy, FRR_10),
    }


def _as_built(network: Network, policy: Policy) -> Arithmetic:
    """Where a tier has several kinds of switch, the coarsest counts."""
    shapes = [fabric.shape for fabric in network.fabrics]
    bags = {site.model for site in network.sites}
    edges = {shape.tops.model for shape in shapes if shape.scheduled}
    inner = {row.model for shape in shapes if not shape.one_router for row in shape.rows}
    switches = [network.catalog.switches[model] for model in bags | inner]
    rescaled = any(switch.abilities.bandwidth_ceiling for switch in switches)
    bag, fabric, core = (_coarsest(network, models) for models in (bags, inner | edges, edges))
    return Arithmetic(
        bag, fabric, core, frr_scales(network, policy) if rescaled else {}, UPLINK_UNITS
    )


def _coarsest(network: Network, models: set[str]) -> Rule:
    rules = []
    for model in sorted(models):
        switch = network.catalog.switches[model]
        able, width = switch.abilities, network.catalog.chips[switch.chip].group_width
        steps = width if able.steps is None else able.steps
        rules.append(Rule(able.rounding, steps, min(width, able.max_paths)))
    coarsest = min(rules, key=lambda rule: rule.steps or math.inf, default=Rule())
    return replace(coarsest, max_paths=min(rule.max_paths for rule in [coarsest, *rules]))
