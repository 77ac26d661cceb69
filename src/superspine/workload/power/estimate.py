"""All that `power` works out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from superspine.base import progress
from superspine.base.findings import Finding, Severity, by_severity
from superspine.base.results import NOT_IN_JSON
from superspine.base.units import show_delay, show_power
from superspine.design.design import Design
from superspine.spec.job_file import Constant, JobFile
from superspine.spec.origin import set_flags
from superspine.workload.goodput.checkpoints import plan_checkpoints
from superspine.workload.on_region import PlacedJob
from superspine.workload.power.dimmer import full_load_w
from superspine.workload.power.halls import HallLoad, check_halls
from superspine.workload.power.hierarchy import Hierarchy, build_hierarchy
from superspine.workload.power.ramps import Series, SiteRamps, breaker_load_w, site_ramps, thinned
from superspine.workload.power.timeline import LoadProfile, Timeline, play, safe_limits_w

LEAST_QUIET = 0.1
HIGHEST_FLOOR = 0.9
NEARLY_FULL = 0.8


@dataclass(frozen=True)
class PowerPolicy:
    policy: str
    provisioned_w: float
    gpu_limit_w: float
    throughput: float
    tokens_per_s_per_mw: float
    gain_per_mw: float
    hottest_breaker: float | None = None
    tripped: str | None = None
    tripped_at_s: float | None = None


@dataclass(frozen=True)
class BreakerLoad:
    name: str
    rating_w: float
    full_load_w: float
    is_share: bool = field(metadata=NOT_IN_JSON)
    """A hall's or a site's, which may also feed racks that are not counted."""


@dataclass(frozen=True)
class PowerEstimate:
    gpu: str
    step_time_s: float
    quiet_share: float
    peak_w: float
    network_w: float
    network_share: float
    policies: tuple[PowerPolicy, ...]
    breakers: tuple[BreakerLoad, ...]
    sites: tuple[SiteRamps, ...]
    halls: tuple[HallLoad, ...]
    feed_rating_w: float
    feed_w: dict[str, Series]
    gpu_limit_w: dict[str, Series]
    constants: tuple[Constant, ...]
    findings: tuple[Finding, ...]
    neighbours: tuple[str, ...] = field(metadata=NOT_IN_JSON)
    """The other jobs on its breakers, whose racks are counted with its own."""


def _load_profile(job: PlacedJob) -> LoadProfile:
    spec, step, step_s = job.workload.job, job.crossing.step, job.healthy_s
    quiet_s = step.bubble_s + step.gradient_s + step.optimizer_s + step_s - step.total_s
    quiet = max(quiet_s / step_s, LEAST_QUIET) if spec.power.quiet is None else spec.power.quiet
    checkpoints = plan_checkpoints(job.workload, spec.gpus / spec.faults.mtbf_s * spec.faults.wide)
    # However seldom it checkpoints, the timeline shows one.
    every_s = min(checkpoints.interval_s or math.inf, spec.power.duration_s / 2)
    stall_s = min(spec.recovery.stall_s, spec.power.duration_s / 10)
    return LoadProfile(step_s, quiet, every_s, checkpoints.block_s, stall_s)


def estimate_power(file: JobFile, design: Design) -> PowerEstimate:
    job = PlacedJob(file, design)
    halls, findings = check_halls(job)
    workload, hierarchy, profile = job.workload, build_hierarchy(job), _load_profile(job)
    settings = workload.job.power
    full, safe = tuple(tenant.most_w for tenant in hierarchy.tenants), safe_limits_w(hierarchy)
    progress.report("Playing the job's load")
    run = partial(play, workload, hierarchy, profile)
    dimmed = run(safe, dimmed=True, floor=settings.floor)
    timelines = {
        "no control": run(full, dimmed=False, floor=settings.floor),
        "static cap": run(safe, dimmed=False, floor=settings.floor),
        "dimmer": dimmed,
    }
    floors = {
        own: run(safe, dimmed=True, floor=own) for own in (0, settings.floor or HIGHEST_FLOOR)
    }
    sites = [site_ramps(job, hierarchy, name, dimmed, floors) for name in hierarchy.sites]
    peak_w = sum(full_load_w(site, full) for site in hierarchy.sites.values())
    network_w = sum(hierarchy.network_w.values())
    feed = hierarchy.feed
    shared = {name for name, path in hierarchy.rating_paths.items() if path[0] == "sites"}
    loads = [
        BreakerLoad(own.name, own.rating_w, full_load_w(own, full), own.name in shared)
        for own in hierarchy.breakers
    ]
    findings += [*job.placement.findings, *_findings(job, hierarchy, dimmed, sites)]
    if (filled := min(hierarchy.filled.values())) < NEARLY_FULL:
        share = f"as little as {filled:.0%}" if filled >= 0.01 else "under 1%"
        message = f"the job takes {share} of a site, and the rest is not counted"
        hint = "power.neighbours adds other jobs to the same breakers."
        findings.append(file.origin.finding(("gpus",), "not-checked", message, hint, "note"))
    return PowerEstimate(
        gpu=workload.gpu,
        step_time_s=profile.step_s,
        quiet_share=profile.quiet,
        peak_w=peak_w,
        network_w=network_w,
        network_share=network_w / peak_w,
        policies=tuple(_policies(job, hierarchy, timelines, peak_w)),
        breakers=tuple(loads),
        sites=tuple(sites),
        halls=tuple(halls),
        feed_rating_w=feed.rating_w,
        feed_w={name: thinned(breaker_load_w(feed, own)) for name, own in timelines.items()},
        gpu_limit_w={name: thinned(own.limits_w[:, 0]) for name, own in timelines.items()},
        constants=workload.constants(("power", "hardware")),
        findings=by_severity(findings),
        neighbours=tuple(other.name for other in settings.neighbours),
    )


def _policies(
    job: PlacedJob, hierarchy: Hierarchy, timelines: dict[str, Timeline], peak_w: float
) -> Iterator[PowerPolicy]:
    """The same racks, on feeds built for their full power or on the oversubscribed ones."""
    workload, over = job.workload, job.workload.job.power.oversubscription
    built_w, full = 0.0, [tenant.most_w for tenant in hierarchy.tenants]
    for name, site in hierarchy.sites.items():
        racks_w = full_load_w(site, full) - hierarchy.network_w[name]
        built_w += min(racks_w / over + hierarchy.network_w[name], site.rating_w or math.inf)
    tokens_per_s = workload.job.step_tokens / job.healthy_s

    def row(name: str, provisioned_w: float, limit_w: float, throughput: float) -> PowerPolicy:
        per_mw = throughput * tokens_per_s / provisioned_w * 1e6
        gain = throughput * peak_w / provisioned_w - 1
        return PowerPolicy(name, provisioned_w, limit_w, throughput, per_mw, gain)

    yield row("full power", peak_w, workload.hardware.power_w, 1)
    for name, own in timelines.items():
        limit_w = float(np.median(own.limits_w[:, 0]))
        policy = row(name, built_w, limit_w, 0 if own.tripped else own.throughput)
        yield replace(
            policy, hottest_breaker=own.hottest, tripped=own.tripped, tripped_at_s=own.tripped_at_s
        )


def _findings(
    job: PlacedJob, hierarchy: Hierarchy, dimmed: Timeline, sites: list[SiteRamps]
) -> Iterator[Finding]:
    if dimmed.tripped:
        when = show_delay(dimmed.tripped_at_s or 0)
        message = f"{dimmed.tripped} trips {when}, even with the Dimmer"
        hint = "The Dimmer acts too late or too little. See the figures under power.dimmer."
        if flags := set_flags(dict.fromkeys(hierarchy.ratings_that_hold())):
            cause = "It is rated too low for these racks at their least limit"
            hint = f"{cause}. The least ratings that hold them: {flags}"
        yield job.workload.origin.finding(("power",), "breaker-trips", message, hint)
    for site in sites:
        if site.ramp_w > site.ramp_limit_w:
            whose, limit = "an assumed" if site.ramp_limit_assumed else "its", site.ramp_limit_w
            change = f"{site.site} changes its load by {show_power(site.ramp_w)} in a second"
            message = f"{change}, over {whose} limit of {show_power(limit)}"
            path, hint = ("sites", site.site, "facility", "ramp"), "Add a site battery."
            if site.remedy:
                hint = f"A site battery of this size would do: {set_flags(site.remedy)}"
            severity: Severity = "warning" if site.ramp_limit_assumed else "error"
            yield job.network.origin.finding(path, "ramp", message, hint, severity)
