"""Counts of uplinks that stripe so unevenly that fewer would deliver more."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from superspine.base.findings import Finding, InputError
from superspine.design.build import build_network
from superspine.design.design import Design
from superspine.network.network import Fabric, Network
from superspine.routing.engine import Engine, Routed

# Less than this is not worth a warning.
LEAST_GAIN = 1.01


def check_striping(design: Design, healthy: Routed) -> Iterator[Finding]:
    network, scale = design.network, healthy.carried.scale
    if not scale:
        return
    suspects: dict[str, tuple[Fabric, int]] = {}
    for fabric, needed_gbps in network.uplink_needs_gbps.items():
        step = _even_step(network, fabric)
        fewer = fabric.uplinks.links // step * step
        carried_gbps = scale * needed_gbps / (1 + network.region.demand.maintenance_buffer)
        if fewer < fabric.uplinks.links and 0 < carried_gbps < fewer * fabric.uplinks.gbps:
            suspects.setdefault(fabric.type, (fabric, fewer))
    better = _scale_with(design, dict(suspects.values())) if suspects else None
    if better is None or better < scale * LEAST_GAIN:
        return
    for fabric, fewer in suspects.values():
        message = (
            f"the {fabric.uplinks.links:,} uplinks of {fabric.type} stripe unevenly, as "
            f"{_unevenness(network, fabric)}. Traffic that follows the extra links overloads "
            f"others, so the {network.traffic.noun} gets {network.traffic.show(scale)}, where "
            f"{fewer:,} would give {network.traffic.show(better)}"
        )
        more = fewer + _even_step(network, fabric)
        hint = f"The nearest counts that stripe evenly are {fewer:,} and {more:,}."
        path = ("fabric_types", fabric.type, fabric.shape.spec.uplinks_key or "")
        yield network.origin.finding(path, "uneven-uplinks", message, hint, "warning")


def _even_step(network: Network, fabric: Fabric) -> int:
    """A multiple of this is even on the BAG switches, and if there are enough, on the tops too."""
    grid = network.sites[fabric.site].grid
    both = math.lcm(grid.count, fabric.shape.facing_tops(grid))
    return both if fabric.uplinks.links >= both else grid.count


def _unevenness(network: Network, fabric: Fabric) -> str:
    words = []
    for end, what in ((1, "BAG switches"), (0, "top switches")):
        counts = np.unique(network.device_at(fabric.uplinks.cables, end), return_counts=True)[1]
        if counts.min() < counts.max():
            words.append(f"its {what} have {counts.min()} to {counts.max()} each")
    return " and ".join(words) or "some switches have none"


def _scale_with(design: Design, uplinks: dict[Fabric, int]) -> float | None:
    """As built, with those counts. None if that cannot be built."""
    settings = [setting for own, count in uplinks.items() for setting in own.uplink_settings(count)]
    try:
        inputs = replace(design.inputs.changed(settings), traffic=design.inputs.traffic)
        return Engine(build_network(inputs)).healthy.carried.scale
    except InputError:
        return None
