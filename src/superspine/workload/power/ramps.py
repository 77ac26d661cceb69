"""How fast a site's load changes, with each kind of storage in turn."""

import math
from dataclasses import dataclass, field

import numpy as np

from superspine.base.arrays import Floats
from superspine.base.results import NOT_IN_JSON
from superspine.spec.origin import setting
from superspine.workload.on_region import PlacedJob
from superspine.workload.power.dimmer import Breaker
from superspine.workload.power.hierarchy import Hierarchy
from superspine.workload.power.storage import smooth, worst_ramp_w
from superspine.workload.power.timeline import FAULT_AT, SAMPLE_S, Timeline

POINTS = 400
CLOSE_UP_S = 60
JOULES_A_KWH = 3.6e6
BATTERY_SIZES_KWH = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]


Series = list[tuple[float, float]]
"""Seconds, with the mean around each."""


@dataclass(frozen=True)
class Smoothing:
    by: str
    ramp_w: float
    stepping_ramp_w: float
    extra_energy: float


@dataclass(frozen=True)
class SiteRamps:
    site: str
    racks: int
    peak_w: float
    network_w: float
    ramp_limit_w: float
    ramp_limit_assumed: bool
    ramp_w: float
    smoothing: tuple[Smoothing, ...]
    """From none to the most."""
    around_a_fault_w: dict[str, Series]
    share_of_site: float = field(metadata=NOT_IN_JSON)
    """Of its racks. Every figure here is for that share alone."""
    remedy: tuple[str, ...] = field(metadata=NOT_IN_JSON)
    """Settings for a site battery that brings a ramp within its limit, if it is over."""


def breaker_load_w(breaker: Breaker, timeline: Timeline) -> Floats:
    return np.asarray(timeline.draws_w @ np.array(breaker.gpus) + breaker.fixed_w)


def thinned(values: Floats, first: int = 0) -> Series:
    each = max(len(values) // POINTS, 1)
    means = values[: len(values) // each * each].reshape(-1, each).mean(axis=1)
    return [
        (round((first + at * each) * SAMPLE_S, 2), round(mean, 1))
        for at, mean in enumerate(means.tolist())
    ]


def _battery_for(
    site: str, load_w: Floats, limit_w: float, capacity_j: Floats, power_w: Floats
) -> tuple[str, ...]:
    """The smallest that was tried and is enough. The site's battery is the last store."""
    path = ("sites", site, "facility")
    swing_kw = math.ceil(np.ptp(load_w) / 1000)
    stronger_w = np.append(power_w[:-1], 1000 * swing_kw)
    for size_kwh in BATTERY_SIZES_KWH:
        size_j = size_kwh * JOULES_A_KWH
        if size_j < capacity_j[-1]:
            continue
        sizes_j = np.append(capacity_j[:-1], size_j)
        battery = setting((*path, "battery"), f"{size_kwh}kWh")
        if worst_ramp_w(smooth(load_w, limit_w, sizes_j, power_w)[0]) <= limit_w:
            return (battery,)
        if worst_ramp_w(smooth(load_w, limit_w, sizes_j, stronger_w)[0]) <= limit_w:
            return battery, setting((*path, "battery_power"), f"{swing_kw}kW")
    return ()


def site_ramps(
    job: PlacedJob, hierarchy: Hierarchy, name: str, chosen: Timeline, floors: dict[float, Timeline]
) -> SiteRamps:
    settings, facility = job.workload.job.power, job.network.region.sites[name].facility
    site, racks = hierarchy.sites[name], hierarchy.racks[name]
    bare_w, load_w = breaker_load_w(site, floors[0]), breaker_load_w(site, chosen)
    limit_w = facility.ramp_w or settings.ramp * float(bare_w.max())
    capacity_j = np.array(
        [racks * settings.capacitor_j, racks * settings.battery_j, facility.battery_j]
    )
    power_w = np.array([math.inf, racks * settings.battery_w, facility.battery_w or math.inf])
    floor, floored_w = max(floors), breaker_load_w(site, floors[max(floors)])
    grids = {"nothing": bare_w, f"a floor of {floor:.0%} alone": floored_w}
    stages = ["capacitors", "and rack batteries"]
    if facility.battery_j:
        stages.append("and the site battery")
    for count, stage in enumerate(stages, 1):
        grids[stage] = smooth(load_w, limit_w, capacity_j[:count], power_w[:count])[0]
    # Between the start and the fault, so with steps and checkpoints alone.
    stepping = slice(len(load_w) // 3, 2 * len(load_w) // 3)
    first = max(round((FAULT_AT * settings.duration_s - CLOSE_UP_S * 0.7) / SAMPLE_S), 0)
    near = slice(first, first + round(CLOSE_UP_S / SAMPLE_S))
    smoothing = []
    for stage, grid in grids.items():
        extra = float(grid.sum() / bare_w.sum() - 1)
        smoothing.append(Smoothing(stage, worst_ramp_w(grid), worst_ramp_w(grid[stepping]), extra))
    close_up = {"load": load_w[near], "grid": grids[stages[-1]][near]}
    remedy: tuple[str, ...] = ()
    if smoothing[-1].ramp_w > limit_w:
        remedy = _battery_for(name, load_w, limit_w, capacity_j, power_w)
    return SiteRamps(
        site=name,
        racks=math.ceil(racks),
        peak_w=float(load_w.max()),
        network_w=hierarchy.network_w[name],
        ramp_limit_w=limit_w,
        ramp_limit_assumed=facility.ramp_w is None,
        ramp_w=smoothing[-1].ramp_w,
        smoothing=tuple(smoothing),
        around_a_fault_w={key: thinned(own, first) for key, own in close_up.items()},
        share_of_site=hierarchy.filled[name],
        remedy=remedy,
    )
