"""All that `power` works out, as its JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from superspine import progress
from superspine.design.arrays import Floats
from superspine.design.design import Design
from superspine.facility.dimmer import Breaker, full_load_w
from superspine.facility.halls import check_halls
from superspine.facility.hierarchy import Hierarchy, build_hierarchy
from superspine.facility.storage import smooth, worst_ramp_w
from superspine.facility.timeline import FAULT_AT, SAMPLE_S, Script, Timeline, play, safe_limits_w
from superspine.findings import Finding, by_severity
from superspine.spec.document import Document
from superspine.training.assumptions import list_constants
from superspine.training.checkpoints import plan_checkpoints
from superspine.training.on_region import PlacedJob
from superspine.units import show_power, show_time

LEAST_QUIET = 0.1
HIGHEST_FLOOR = 0.9
NEARLY_FULL = 0.8
POINTS = 400
CLOSE_UP_S = 60


def _script(job: PlacedJob) -> Script:
    spec, step, step_s = job.workload.job, job.crossing.step, job.step_s(job.healthy.ring_gbps)
    quiet_s = step.bubble_s + step.gradient_s + step.optimizer_s + step_s - step.total_s
    quiet = max(quiet_s / step_s, LEAST_QUIET) if spec.power.quiet is None else spec.power.quiet
    checkpoints = plan_checkpoints(job.workload, spec.gpus / spec.faults.mtbf_s * spec.faults.wide)
    # However seldom it checkpoints, the timeline shows one.
    every_s = min(checkpoints.interval_s or math.inf, spec.power.duration_s / 2)
    stall_s = min(spec.recovery.stall_s, spec.power.duration_s / 10)
    return Script(step_s, quiet, every_s, checkpoints.block_s, stall_s)


def _load_w(breaker: Breaker, timeline: Timeline) -> Floats:
    return np.asarray(timeline.draws_w @ np.array(breaker.gpus) + breaker.fixed_w)


def _thinned(values: Floats, first: int = 0) -> list[tuple[float, float]]:
    """Seconds, with the mean around each."""
    each = max(len(values) // POINTS, 1)
    means = values[: len(values) // each * each].reshape(-1, each).mean(axis=1)
    return [
        (round((first + at * each) * SAMPLE_S, 2), round(mean, 1))
        for at, mean in enumerate(means.tolist())
    ]


def summarise_power(document: Document, design: Design) -> dict[str, Any]:
    job = PlacedJob(document, design)
    halls, findings = check_halls(job)
    workload, hierarchy, script = job.workload, build_hierarchy(job), _script(job)
    settings = workload.job.power
    full, safe = tuple(tenant.most_w for tenant in hierarchy.tenants), safe_limits_w(hierarchy)
    progress.report("Playing the job's load")
    timelines = {
        name: play(workload, hierarchy, script, limits_w, name == "dimmer", settings.floor)
        for name, limits_w in (("no control", full), ("static cap", safe), ("dimmer", safe))
    }
    floors = {
        floor: play(workload, hierarchy, script, safe, True, floor)
        for floor in (0, settings.floor or HIGHEST_FLOOR)
    }
    sites = [_site(job, hierarchy, name, timelines["dimmer"], floors) for name in hierarchy.sites]
    peak_w = sum(full_load_w(site, full) for site in hierarchy.sites.values())
    network_w = sum(hierarchy.network_w.values())
    feed = next(breaker for breaker in hierarchy.breakers if breaker.name == "a feed")
    findings += [*job.placement.findings, *_findings(job, timelines["dimmer"], sites)]
    if (filled := min(hierarchy.filled.values())) < NEARLY_FULL:
        share = f"as little as {filled:.0%}" if filled >= 0.01 else "under 1%"
        message = f"the job takes {share} of a site, and the rest is not counted"
        hint = "power.neighbours adds other jobs to the same breakers."
        findings.append(document.finding(("gpus",), "not-checked", message, hint, "note"))
    return {
        "gpu": workload.gpu,
        "step_time_s": script.step_s,
        "quiet_share": script.quiet,
        "peak_w": peak_w,
        "network_w": network_w,
        "network_share": network_w / peak_w,
        "policies": list(_policies(job, hierarchy, timelines, peak_w)),
        "breakers": [
            {
                "name": breaker.name,
                "rating_w": breaker.rating_w,
                "full_load_w": full_load_w(breaker, full),
            }
            for breaker in hierarchy.breakers
        ],
        "sites": sites,
        "halls": [asdict(hall) for hall in halls],
        "feed_rating_w": feed.rating_w,
        "feed_w": {name: _thinned(_load_w(feed, own)) for name, own in timelines.items()},
        "gpu_limit_w": {name: _thinned(own.limits_w[:, 0]) for name, own in timelines.items()},
        "constants": list_constants(workload, ("power", "hardware")),
        "findings": [finding.to_json() for finding in by_severity(findings)],
    }


def _policies(
    job: PlacedJob, hierarchy: Hierarchy, timelines: dict[str, Timeline], peak_w: float
) -> Iterator[dict[str, Any]]:
    """The same racks, on feeds built for their full power or on the oversubscribed ones."""
    workload, over = job.workload, job.workload.job.power.oversubscription
    built_w = 0.0
    for name, site in hierarchy.sites.items():
        racks_w = (
            full_load_w(site, [t.most_w for t in hierarchy.tenants]) - hierarchy.network_w[name]
        )
        built_w += min(racks_w / over + hierarchy.network_w[name], site.rating_w or math.inf)
    tokens_per_s = (
        workload.job.global_batch * workload.job.sequence / job.step_s(job.healthy.ring_gbps)
    )
    rows: list[tuple[str, float, Timeline | None]] = [("full power", peak_w, None)]
    for name, provisioned_w, own in rows + [
        (name, built_w, own) for name, own in timelines.items()
    ]:
        throughput = 0 if own and own.tripped else own.throughput if own else 1
        yield {
            "policy": name,
            "provisioned_w": provisioned_w,
            "gpu_limit_w": float(np.median(own.limits_w[:, 0]))
            if own
            else workload.hardware.power_w,
            "throughput": throughput,
            "tokens_per_s_per_mw": throughput * tokens_per_s / provisioned_w * 1e6,
            "gain_per_mw": throughput * peak_w / provisioned_w - 1,
            "hottest_breaker": own and own.hottest,
            "tripped": own and own.tripped,
            "tripped_at_s": own and own.tripped_at_s,
        }


def _site(
    job: PlacedJob, hierarchy: Hierarchy, name: str, chosen: Timeline, floors: dict[float, Timeline]
) -> dict[str, Any]:
    settings, facility = job.workload.job.power, job.network.region.sites[name].facility
    site, racks = hierarchy.sites[name], hierarchy.racks[name]
    bare_w, load_w = _load_w(site, floors[0]), _load_w(site, chosen)
    limit_w = facility.ramp_w or settings.ramp * float(bare_w.max())
    capacity_j = np.array(
        [racks * settings.capacitor_j, racks * settings.battery_j, facility.battery_j]
    )
    power_w = np.array([math.inf, racks * settings.battery_w, facility.battery_w or math.inf])
    floor, floored_w = max(floors), _load_w(site, floors[max(floors)])
    grids = {"nothing": bare_w, f"a floor of {floor:.0%} alone": floored_w}
    stages = [
        "capacitors",
        "and rack batteries",
        *["and the site battery"] * bool(facility.battery_j),
    ]
    for count, stage in enumerate(stages, 1):
        grids[stage] = smooth(load_w, limit_w, capacity_j[:count], power_w[:count])[0]
    # Between the start and the fault, so with steps and checkpoints alone.
    stepping = slice(len(load_w) // 3, 2 * len(load_w) // 3)
    first = max(round((FAULT_AT * settings.duration_s - CLOSE_UP_S * 0.7) / SAMPLE_S), 0)
    near = slice(first, first + round(CLOSE_UP_S / SAMPLE_S))
    return {
        "site": name,
        "racks": math.ceil(racks),
        "peak_w": float(load_w.max()),
        "network_w": hierarchy.network_w[name],
        "ramp_limit_w": limit_w,
        "ramp_limit_assumed": facility.ramp_w is None,
        "ramp_w": worst_ramp_w(grids[stages[-1]]),
        "smoothing": [
            {
                "by": stage,
                "ramp_w": worst_ramp_w(grid),
                "stepping_ramp_w": worst_ramp_w(grid[stepping]),
                "extra_energy": float(grid.sum() / bare_w.sum() - 1),
            }
            for stage, grid in grids.items()
        ],
        "around_a_fault_w": {
            "load": _thinned(load_w[near], first),
            "grid": _thinned(grids[stages[-1]][near], first),
        },
    }


def _findings(job: PlacedJob, dimmed: Timeline, sites: list[dict[str, Any]]) -> Iterator[Finding]:
    if dimmed.tripped:
        message = (
            f"{dimmed.tripped} trips after {show_time(dimmed.tripped_at_s or 0)}, "
            "even with the Dimmer"
        )
        hint = "It is rated too low for these racks at their least limit."
        yield job.workload.document.finding(("power",), "breaker-trips", message, hint)
    for site in sites:
        if site["ramp_w"] > site["ramp_limit_w"]:
            assumed = site["ramp_limit_assumed"]
            message = (
                f"{site['site']} changes its load by {show_power(site['ramp_w'])} in a "
                "second, over "
                f"{'an assumed' if assumed else 'its'} limit of {show_power(site['ramp_limit_w'])}"
            )
            path, hint = ("sites", site["site"], "facility", "ramp"), "Add a site battery."
            yield job.network.inputs.document.finding(
                path, "ramp", message, hint, "warning" if assumed else "error"
            )
