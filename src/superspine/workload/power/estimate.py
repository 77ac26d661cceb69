"""All that `power` works out, as its JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from superspine.base import progress
from superspine.base.findings import Finding, by_severity
from superspine.base.units import show_delay, show_power
from superspine.design.design import Design
from superspine.spec.document import Document
from superspine.workload.constants import list_constants
from superspine.workload.goodput.checkpoints import plan_checkpoints
from superspine.workload.on_region import PlacedJob
from superspine.workload.power.dimmer import full_load_w
from superspine.workload.power.halls import check_halls
from superspine.workload.power.hierarchy import Hierarchy, build_hierarchy
from superspine.workload.power.ramps import breaker_load_w, site_ramps, thinned
from superspine.workload.power.timeline import LoadProfile, Timeline, play, safe_limits_w

LEAST_QUIET = 0.1
HIGHEST_FLOOR = 0.9
NEARLY_FULL = 0.8


def _load_profile(job: PlacedJob) -> LoadProfile:
    spec, step, step_s = job.workload.job, job.crossing.step, job.step_s(job.healthy.ring_gbps)
    quiet_s = step.bubble_s + step.gradient_s + step.optimizer_s + step_s - step.total_s
    quiet = max(quiet_s / step_s, LEAST_QUIET) if spec.power.quiet is None else spec.power.quiet
    checkpoints = plan_checkpoints(job.workload, spec.gpus / spec.faults.mtbf_s * spec.faults.wide)
    # However seldom it checkpoints, the timeline shows one.
    every_s = min(checkpoints.interval_s or math.inf, spec.power.duration_s / 2)
    stall_s = min(spec.recovery.stall_s, spec.power.duration_s / 10)
    return LoadProfile(step_s, quiet, every_s, checkpoints.block_s, stall_s)


def summarise_power(document: Document, design: Design) -> dict[str, Any]:
    job = PlacedJob(document, design)
    halls, findings = check_halls(job)
    workload, hierarchy, profile = job.workload, build_hierarchy(job), _load_profile(job)
    settings = workload.job.power
    full, safe = tuple(tenant.most_w for tenant in hierarchy.tenants), safe_limits_w(hierarchy)
    progress.report("Playing the job's load")
    timelines = {
        name: play(workload, hierarchy, profile, limits_w, name == "dimmer", settings.floor)
        for name, limits_w in (("no control", full), ("static cap", safe), ("dimmer", safe))
    }
    floors = {
        floor: play(workload, hierarchy, profile, safe, True, floor)
        for floor in (0, settings.floor or HIGHEST_FLOOR)
    }
    sites = [
        site_ramps(job, hierarchy, name, timelines["dimmer"], floors) for name in hierarchy.sites
    ]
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
        "step_time_s": profile.step_s,
        "quiet_share": profile.quiet,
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
        "feed_w": {name: thinned(breaker_load_w(feed, own)) for name, own in timelines.items()},
        "gpu_limit_w": {name: thinned(own.limits_w[:, 0]) for name, own in timelines.items()},
        "constants": list_constants(workload, ("power", "hardware")),
        "findings": [finding.to_json() for finding in by_severity(findings)],
    }


def _policies(
    job: PlacedJob, hierarchy: Hierarchy, timelines: dict[str, Timeline], peak_w: float
) -> Iterator[dict[str, Any]]:
    """The same racks, on feeds built for their full power or on the oversubscribed ones."""
    workload, over = job.workload, job.workload.job.power.oversubscription
    built_w, full = 0.0, [tenant.most_w for tenant in hierarchy.tenants]
    for name, site in hierarchy.sites.items():
        racks_w = full_load_w(site, full) - hierarchy.network_w[name]
        built_w += min(racks_w / over + hierarchy.network_w[name], site.rating_w or math.inf)
    tokens = workload.job.global_batch * workload.job.sequence
    tokens_per_s = tokens / job.step_s(job.healthy.ring_gbps)

    def row(name: str, provisioned_w: float, limit_w: float, throughput: float) -> dict[str, Any]:
        return {
            "policy": name,
            "provisioned_w": provisioned_w,
            "gpu_limit_w": limit_w,
            "throughput": throughput,
            "tokens_per_s_per_mw": throughput * tokens_per_s / provisioned_w * 1e6,
            "gain_per_mw": throughput * peak_w / provisioned_w - 1,
            "hottest_breaker": None,
            "tripped": None,
            "tripped_at_s": None,
        }

    yield row("full power", peak_w, workload.hardware.power_w, 1)
    for name, own in timelines.items():
        limit_w = float(np.median(own.limits_w[:, 0]))
        yield row(name, built_w, limit_w, 0 if own.tripped else own.throughput) | {
            "hottest_breaker": own.hottest,
            "tripped": own.tripped,
            "tripped_at_s": own.tripped_at_s,
        }


def _findings(job: PlacedJob, dimmed: Timeline, sites: list[dict[str, Any]]) -> Iterator[Finding]:
    if dimmed.tripped:
        message = (
            f"{dimmed.tripped} trips {show_delay(dimmed.tripped_at_s or 0)}, even with the Dimmer"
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
