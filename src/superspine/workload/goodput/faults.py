"""One run's faults, drawn before it starts. Variants of a job with one seed share their luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from superspine.base.arrays import Floats
from superspine.spec.job import Sources
from superspine.workload.goodput.trace import Trace
from superspine.workload.step.workload import Workload

# What a fault takes out.
NOTHING, HOST, DOMAIN = range(3)
# What it does to the job.
UNSEEN, PLANNED, REPLICA, WIDE, FAR, SLOWS = range(6)
FAULT = np.dtype(
    [
        ("time_s", "f8"),
        ("place", "f8"),
        ("repair_s", "f8"),
        ("speed", "f8"),
        ("takes", "i4"),
        ("effect", "i4"),
    ]
)
"""`place` is from 0 to 1 over the job's GPUs. `speed` is the job's while a network fault lasts."""
SOURCES = tuple(Sources.model_fields)
HBM, SOFTWARE, NVLINK = (SOURCES.index(name) for name in ("hbm", "software", "nvlink"))

Faults = NDArray[Any]


@dataclass(frozen=True)
class NetworkFault:
    """A class of the region's own failures."""

    per_s: float
    repair_s: float
    speed: float
    cuts_fabric: bool


def expected_faults(workload: Workload, trace: Trace | None) -> float:
    job, faults = workload.job, workload.job.faults
    if trace:
        fleet_gpus = (faults.trace_hosts or 1) * faults.trace_gpus_per_host
        fleets = max(job.gpus / fleet_gpus, 1)
        return len(trace.time_s) * job.run.duration_s / trace.length_s * fleets
    return job.run.duration_s / (faults.every_s or faults.mtbf_s / job.gpus)


def draw_faults(
    workload: Workload, run: int, trace: Trace | None, network: Sequence[NetworkFault]
) -> Faults:
    job = workload.job
    rng, network_rng = (np.random.default_rng([job.run.seed, run, part]) for part in (0, 1))
    if job.faults.every_s:
        times = np.arange(0, job.run.duration_s, job.faults.every_s)
        own = _blank(times, rng.random(len(times)), NOTHING)
    else:
        own = _replayed(workload, trace, rng, run) if trace else _random(workload, rng)
    parts = [own]
    counts = network_rng.poisson([kind.per_s * job.run.duration_s for kind in network])
    for kind, count in zip(network, counts, strict=True):
        if count:
            parts.append(_blank(network_rng.random(count) * job.run.duration_s, 0, NOTHING))
            parts[-1]["effect"] = FAR if kind.cuts_fabric else SLOWS
            parts[-1]["repair_s"], parts[-1]["speed"] = kind.repair_s, kind.speed
    faults = np.concatenate(parts)
    return faults[np.argsort(faults["time_s"], kind="stable")]


def _blank(times: Floats, places: Floats | int, takes: int) -> Faults:
    faults = np.zeros(len(times), FAULT)
    faults["time_s"], faults["place"] = times, places
    faults["takes"], faults["effect"] = takes, REPLICA
    return faults


def _random(workload: Workload, rng: np.random.Generator) -> Faults:
    faults = workload.job.faults
    spares = workload.job.spares
    duration_s = workload.job.run.duration_s
    # Bursts of geometric size, with this mean, have that variance over mean.
    size = (faults.burstiness + 1) / 2
    firsts = np.sort(rng.random(rng.poisson(expected_faults(workload, None) / size))) * duration_s
    followers = np.repeat(firsts, rng.geometric(1 / size, len(firsts)) - 1)
    followers = (followers + rng.exponential(faults.burst_s, len(followers))) % duration_s
    times = np.concatenate([firsts, followers])
    place, kind, wide, cause, caught, foreseen = rng.random((6, len(times)))
    drawn = _blank(times, place, HOST)

    weights = np.cumsum([getattr(faults.sources, name) for name in SOURCES])
    source = np.searchsorted(weights, kind * weights[-1], side="right")
    drawn["takes"][source == SOFTWARE], drawn["takes"][source == NVLINK] = NOTHING, DOMAIN
    skew = faults.repair_mean_s / faults.repair_median_s if faults.repair_median_s else 1
    spread = math.sqrt(2 * math.log(skew))
    drawn["repair_s"] = faults.repair_median_s * np.exp(spread * rng.standard_normal(len(times)))
    drawn["repair_s"] += spares.quarantine_s
    effect = np.where(wide < faults.wide, WIDE, REPLICA)
    effect[np.isin(source, (HBM, NVLINK)) & (foreseen < spares.retirement)] = PLANNED

    # What a test finds still needs its repair, but the job never meets it.
    relapse, latent = cause < faults.relapses, cause > 1 - faults.latent
    found = relapse & (caught < -math.expm1(-spares.quarantine_s / faults.relapse_s))
    found |= latent & (caught < spares.screening)
    effect[found & (source != SOFTWARE)] = UNSEEN
    drawn["effect"] = effect
    return np.asarray(drawn[(source != NVLINK) | (foreseen < 1 - spares.nvlink_mended)])


def _replayed(workload: Workload, trace: Trace, rng: np.random.Generator, run: int) -> Faults:
    """A larger job gets copies of the traced fleet, each shifted in time, and a smaller one a part.

    The first run's first copy starts where the trace does.
    """
    job = workload.job
    fleet, hosts = job.faults.trace_hosts or 1, job.gpus / job.faults.trace_gpus_per_host
    laps = np.arange(math.ceil(job.run.duration_s / trace.length_s))[:, None] * trace.length_s
    parts = []
    for copy in range(math.ceil(hosts / fleet)):
        shift_s = rng.random() * trace.length_s if run or copy else 0
        places = (copy * fleet + rng.permutation(fleet)[trace.host] + 0.5) / hosts
        times = (trace.time_s + shift_s) % trace.length_s + laps
        part = _blank(times.ravel(), np.tile(places, len(laps)), HOST)
        part["repair_s"] = np.tile(trace.repair_s, len(laps)) + job.spares.quarantine_s
        parts.append(part[(part["place"] < 1) & (part["time_s"] < job.run.duration_s)])
    faults = np.concatenate(parts)
    faults["effect"][rng.random(len(faults)) < job.faults.wide] = WIDE
    return np.asarray(faults)
