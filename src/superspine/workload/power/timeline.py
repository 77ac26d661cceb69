"""A job's load over time under one way of limiting it, and what that does to the breakers."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from superspine.base.arrays import Floats
from superspine.workload.power.dimmer import MeterReading, dim
from superspine.workload.power.hierarchy import Hierarchy
from superspine.workload.step.workload import Workload

SAMPLE_S = 0.05
# Assumed: a breaker bears this much for ever.
PICKUP = 1.05
# Assumed: meters give the root mean square over so long, or over a step if that is longer.
METER_S = 15
START_AT, FAULT_AT = 0.02, 0.7


@dataclass(frozen=True)
class LoadProfile:
    """What the job does. It starts, steps and checkpoints, and once stalls for a fault."""

    step_s: float
    quiet: float
    checkpoint_every_s: float
    checkpoint_s: float
    stall_s: float


@dataclass(frozen=True, eq=False)
class Timeline:
    draws_w: Floats
    """For each sample and tenant, what one GPU draws."""
    limits_w: Floats
    throughput: float
    """The job's steps, as a share of those at full power."""
    hottest: float
    """The nearest that a breaker came to tripping; 1 trips it."""
    tripped: str | None
    tripped_at_s: float | None


def speed(workload: Workload, limit_w: float) -> float:
    settings = workload.job.power
    above_idle = (limit_w / workload.hardware.power_w - settings.idle) / (1 - settings.idle)
    return float(above_idle**settings.slowdown)


def safe_limits_w(hierarchy: Hierarchy) -> tuple[float, ...]:
    """The one cap at which every breaker holds, even with all GPUs at it together."""
    cap_w = min((b.rating_w - b.fixed_w) / sum(b.gpus) for b in hierarchy.breakers)
    return tuple(min(max(cap_w, tenant.least_w), tenant.most_w) for tenant in hierarchy.tenants)


def _heat(loads: Floats, overload_s: float) -> Floats:
    """A thermal trip curve: from full load, 10% more takes `overload_s` to reach the pickup."""
    constant_s = overload_s / math.log((1.1**2 - 1) / (1.1**2 - PICKUP**2))
    gain = -math.expm1(-SAMPLE_S / constant_s)
    squares = loads**2
    heat: Floats = lfilter([gain], [1, gain - 1], squares - squares[0]) + squares[0]
    return heat / PICKUP**2


def play(
    workload: Workload,
    hierarchy: Hierarchy,
    profile: LoadProfile,
    limits_w: tuple[float, ...],
    dimmed: bool,
    floor: float,
) -> Timeline:
    """After a trip it goes on as if there had been none, to show how far over it was."""
    settings, hardware = workload.job.power, workload.hardware
    times = np.arange(0, settings.duration_s, SAMPLE_S)
    since_start, since_fault = (times - at * settings.duration_s for at in (START_AT, FAULT_AT))
    held = (since_start >= 0) & ~((since_fault >= 0) & (since_fault < profile.stall_s))
    cycle_s = profile.checkpoint_every_s + profile.checkpoint_s
    stepping = held & (since_start % cycle_s < profile.checkpoint_every_s)
    rack = hierarchy.breakers[0]
    fall_w = settings.swing * (rack.fixed_w / rack.gpus[0] + hardware.power_w)
    idle_w = settings.idle * hardware.power_w
    low_w = max(hardware.power_w - fall_w, idle_w)

    gpus = np.array([breaker.gpus for breaker in hierarchy.breakers]).T
    fixed_w = np.array([breaker.fixed_w for breaker in hierarchy.breakers])
    draws, history = np.zeros((2, len(times), len(limits_w)))
    loads_w = np.zeros((len(times), len(fixed_w)))
    read = _meters(workload, loads_w, max(METER_S, profile.step_s))
    steps, each = 0.0, round(settings.dimmer.poll_s / SAMPLE_S)
    for first in range(0, len(times), each):
        now = slice(first, first + each)
        if dimmed:
            limits_w = dim(
                hierarchy.breakers, read(first), hierarchy.tenants, limits_w, settings.dimmer
            )
        pace = speed(workload, limits_w[0])
        done = steps + np.cumsum(stepping[now]) * SAMPLE_S * pace / profile.step_s
        busy = stepping[now] & (done % 1 >= profile.quiet)
        steps = float(done[-1])
        wanted = np.where(busy, hardware.power_w, np.where(stepping[now], low_w, idle_w))
        draws[now, 0] = np.maximum(wanted, floor * limits_w[0] * held[now])
        draws[now, 1:] = [neighbour.load * hardware.power_w for neighbour in settings.neighbours]
        draws[now], history[now] = np.minimum(draws[now], limits_w), limits_w
        loads_w[now] = draws[now] @ gpus + fixed_w

    heats = [
        _heat(loads_w[:, at] / breaker.rating_w, hierarchy.overload_s[at])
        for at, breaker in enumerate(hierarchy.breakers)
    ]
    trips = sorted(
        (float(times[(heat >= 1).argmax()]), at) for at, heat in enumerate(heats) if heat.max() >= 1
    )
    throughput = steps * profile.step_s / max(float(stepping.sum()) * SAMPLE_S, SAMPLE_S)
    hottest = math.sqrt(max(heat.max() for heat in heats))
    tripped_at_s, first = trips[0] if trips else (None, 0)
    tripped = hierarchy.breakers[first].name if trips else None
    return Timeline(draws, history, throughput, hottest, tripped, tripped_at_s)


def _meters(
    workload: Workload, loads_w: Floats, window_s: float
) -> Callable[[int], list[MeterReading | None]]:
    """A function that gives the newest reading of each meter at a sample. Some come late,
    or never."""
    settings, rng = workload.job.power.dimmer, np.random.default_rng(workload.job.run.seed)
    newest: list[tuple[int, float] | None] = [None] * loads_w.shape[1]

    def read(now: int) -> list[MeterReading | None]:
        for at, kept in enumerate(newest):
            lag_s = settings.lag_s + rng.random() ** 4 * max(
                settings.worst_lag_s - settings.lag_s, 0
            )
            taken = now - round(lag_s / SAMPLE_S)
            if rng.random() >= settings.missing and taken > (kept[0] if kept else 0):
                window = loads_w[max(taken - round(window_s / SAMPLE_S), 0) : taken, at]
                newest[at] = (taken, math.sqrt(np.mean(window**2)))
        return [kept and MeterReading(kept[1], (now - kept[0]) * SAMPLE_S) for kept in newest]

    return read
