"""How the switches' own arithmetic departs from exact weights."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from superspine.base.arrays import Floats, Ints
from superspine.network.network import Network
from superspine.routing.policy import Policy
from superspine.routing.scaling import Scale, Speaker, for_slower_links, plan_scaling
from superspine.routing.systems import most_paths
from superspine.spec.catalog.platforms import Rounding

Effect = Literal["rounding", "group_width", "ceiling"]
AS_BUILT: tuple[Effect, ...] = get_args(Effect)
ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)
UNLIMITED = 2**30

Rules = Ints
"""How switches turn their multipaths into next-hop groups: a row for each, or one for all. A row
has the kind of rounding, its steps, and the most paths."""


@dataclass(frozen=True, eq=False)
class Arithmetic:
    bags: tuple[Rules, ...]
    """By site."""
    fabrics: tuple[tuple[Rules, ...], ...]
    """By fabric and row. A fabric that is one router follows its top switches."""
    scales: dict[Speaker, Scale]
    in_bands: bool
    """Whether a division keeps only six binary digits."""

    def divided(self, total: Floats, divisor: int) -> Floats:
        return for_slower_links(divisor).apply(total) if self.in_bands else total / divisor

    def advertised(self, speaker: Speaker, total: Floats) -> Floats:
        scale = self.scales.get(speaker)
        return total if scale is None else scale.apply(total)


def make_arithmetic(network: Network, policy: Policy, effects: Collection[Effect]) -> Arithmetic:
    def rule(model: str, system: str) -> Rules:
        platform = network.catalog.platforms[system]
        width = network.catalog.chips[network.catalog.switches[model].chip].group_width
        rounding = platform.rounding if "rounding" in effects else "exact"
        paths = most_paths(network, model, platform) if "group_width" in effects else UNLIMITED
        return np.array([[ROUNDINGS.index(rounding), platform.weight_steps or width, paths]])

    systems = policy.systems
    bags = tuple(map(rule, (site.model for site in network.sites), systems.bags))
    fabrics = tuple(
        tuple(map(rule, (row.model for row in fabric.shape.rows), rows))
        for fabric, rows in zip(network.fabrics, systems.fabrics, strict=True)
    )
    scales = plan_scaling(network, policy).scales if "ceiling" in effects else {}
    return Arithmetic(bags, fabrics, scales, "ceiling" in effects)
