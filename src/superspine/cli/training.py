"""The `train` and `power` commands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from superspine.base.findings import Finding
from superspine.base.units import (
    plural,
    show_bytes,
    show_count,
    show_delay,
    show_gbps,
    show_power,
    show_time,
)
from superspine.cli.common import AsJson, LockFile, Scheduler, conclude, load_design, working

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="The job's YAML file.")]
Report = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write a page of plots, and the JSON.")
]
JobSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="PATH=VALUE", help="Change a value of the job or the region. Repeats."
    ),
]


def train(
    job: JobFile,
    region: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Place it on this region.")
    ] = None,
    out: Report = None,
    settings: JobSettings = None,
    lock: LockFile = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Estimate a job's step time, the ring and racks that it needs, and its goodput.

    Example: superspine init llama-405b > job.yaml && superspine train job.yaml --out report
    """
    with working(as_json):
        from superspine.workload.step.workload import read_job, split_settings

        own, others = split_settings(settings or (), region is not None)
        document = read_job(job, own)
        design = load_design(region, others, lock) if region else None
        from superspine.workload.training import summarise_training

        summary = summarise_training(document, design, scheduler)
        if out:
            from superspine.report.job_pages import write_training

            write_training(job.stem, summary, out)
    _end(summary, _training_lines(summary), out and out / "training.html", as_json)


def power(
    job: JobFile,
    region: Annotated[Path, typer.Option(metavar="FILE", help="The region that it runs on.")],
    out: Report = None,
    settings: JobSettings = None,
    lock: LockFile = None,
    as_json: AsJson = False,
) -> None:
    """Play a job's load on its breakers, its utility and its cooling.

    Example: superspine power job.yaml --region region.yaml --out report
    """
    with working(as_json):
        from superspine.workload.step.workload import read_job, split_settings

        own, others = split_settings(settings or (), True)
        document, design = read_job(job, own), load_design(region, others, lock)
        from superspine.workload.power.estimate import summarise_power

        summary = summarise_power(document, design)
        if out:
            from superspine.report.job_pages import write_power

            write_power(job.stem, summary, out)
    _end(summary, _power_lines(summary), out and out / "power.html", as_json)


def _end(summary: dict[str, Any], lines: Iterator[str], page: Path | None, as_json: bool) -> None:
    where = f"See {page}" if page else "--out DIR writes a report"
    last = f"These are estimates, on assumed constants. {where}, which lists them."
    conclude(summary, [*lines, last], [Finding(**found) for found in summary["findings"]], as_json)


def _shares(parts: dict[str, float], whole: float) -> str:
    largest = sorted(parts.items(), key=lambda part: -part[1])
    names = [
        f"{name.removesuffix('_s').replace('_', ' ')} {part / whole:.1%}"
        for name, part in largest
        if part / whole >= 5e-4
    ]
    return ", ".join(names) or "nothing"


def _training_lines(s: dict[str, Any]) -> Iterator[str]:
    runs, memory, best = s["simulation"], s["memory"], s["changes"][0]
    yield (
        f"{show_count(s['parameters'])} parameters on {s['gpus']:,} {s['gpu']}, "
        f"in {plural(s['replicas'], 'replica')}"
    )
    yield f"step     {show_time(s['step_time_s'])}: {_shares(s['step'], s['step_time_s'])}"
    yield f"memory   {show_bytes(memory['total_bytes'])} of {show_bytes(memory['hbm_bytes'])}"
    has = (
        f"the region has {show_gbps(s['ring_gbps'])}"
        if s["placement"]
        else "give --region to place it"
    )
    if s["ring_fabrics"] > 1:
        yield (
            f"ring     needs {show_gbps(s['ring_gbps_needed'])} over {s['ring_fabrics']} "
            f"fabrics; {has}"
        )
    else:
        yield "ring     none is needed, as the job stays in one fabric"
    yield f"racks    {s['racks']:,}, with {s['gpus_provisioned']:,} GPUs"
    between = f", interrupted every {show_time(runs['mtbi_s'])}" if runs["mtbi_s"] else ""
    yield f"goodput  {s['goodput']:.1%} (95%: {runs['low']:.1%} to {runs['high']:.1%}){between}"
    yield f"lost to  {_shares(runs['lost'], 1)}"
    if best["gain"] >= 5e-4:
        yield f"to gain  {100 * best['gain']:.1f} points, {best['change']}"


def _power_lines(s: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{show_power(s['peak_w'])} at full power, of which the network is {s['network_share']:.1%}"
    )
    for row in s["policies"]:
        result = (
            f"GPUs at {row['gpu_limit_w']:,.0f} W, throughput {row['throughput']:.1%}, "
            f"{row['gain_per_mw']:+.1%} per MW"
        )
        if row["tripped"]:
            result = f"{row['tripped']} trips {show_delay(row['tripped_at_s'])}"
        yield f"  {row['policy']:11} on {show_power(row['provisioned_w'])}: {result}"
    for site in s["sites"]:
        ramps = (site["smoothing"][0]["ramp_w"], site["ramp_w"], site["ramp_limit_w"])
        bare, smoothed, limit = map(show_power, ramps)
        assumed = " (assumed)" * site["ramp_limit_assumed"]
        yield (
            f"{site['site']}: ramps {bare} in a second, {smoothed} with storage; "
            f"limit {limit}{assumed}"
        )
