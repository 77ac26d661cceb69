"""The `train` and `power` commands."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import refusal
from superspine.base.units import show_delay, show_power
from superspine.cli.common import conclude, finish, load_design, print_json, working
from superspine.cli.options import AsJson, Degrade, LockFile, Scheduler

if TYPE_CHECKING:
    from superspine.design.design import Design
    from superspine.spec.job_file import JobFile
    from superspine.workload.power.estimate import PowerEstimate
    from superspine.workload.training import TrainingEstimate

JobArgument = Annotated[Path, typer.Argument(metavar="JOB", help="The job's YAML file.")]
PageFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write a page of plots, and the JSON.")
]
JobSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="PATH=VALUE", help="Change a value of the job or the region. Repeats."
    ),
]


def train(
    job: JobArgument,
    region: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Place it on this region.")
    ] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Rank the layouts that fit, by tokens delivered.")
    ] = False,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=A,B", help="With --search: try only these for that key. Repeats."
        ),
    ] = None,
    degrade: Degrade = None,
    sbatch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write its batch script for Slurm.")
    ] = None,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hosts to leave out of it, from `audit`.")
    ] = None,
    out: PageFolder = None,
    settings: JobSettings = None,
    lock: LockFile = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Estimate a job's step time and goodput, or find its best layout.

    It also gives the ring and the racks that the job needs.

    Example: superspine init llama-405b > job.yaml && superspine train job.yaml
    """
    with working(as_json):
        from superspine.spec.job_file import read_job, split_settings

        if vary and not search:
            raise refusal("bad-value", "--vary narrows a search", "Add --search.")
        if degrade and search:
            raise refusal("bad-value", "a search is of the healthy region", "Leave --degrade out.")
        if sbatch and (search or not region):
            message = "--sbatch is for one job that is placed on a region"
            raise refusal("bad-value", message, "Give --region, and leave --search out.")
        if exclude and not sbatch:
            raise refusal("bad-value", "--exclude is for the batch script", "Add --sbatch FILE.")
        own, others = split_settings(settings or (), region is not None)
        file = read_job(job, own)
        design = load_design(region, others, lock) if region else None
        if search:
            from superspine.workload.layouts import search_layouts

            found = search_layouts(file, design, vary or ())
        else:
            from superspine.workload.training import estimate_training

            estimate = estimate_training(file, design, scheduler, degrade or ())
            if sbatch and design:
                estimate = _with_script(estimate, file, design, sbatch, exclude)
        if out:
            from superspine.report.job_pages import write_layouts, write_training

            if search:
                write_layouts(job.stem, found, out)
            else:
                write_training(job.stem, estimate, out)
    from superspine.cli.training_screens import show_layouts, show_training

    result = found if search else estimate
    if as_json:
        print_json(result)
    elif search:
        show_layouts(found)
    else:
        show_training(estimate)
        if sbatch:
            print(f"Wrote {sbatch}. Give it your training script, as in: sbatch FILE train.py")
        print(_last_line(out and out / "training.html"))
    finish(result.findings)


def _with_script(
    estimate: "TrainingEstimate",
    file: "JobFile",
    design: "Design",
    path: Path,
    exclude: Path | None,
) -> "TrainingEstimate":
    from superspine.base.outputs import check_outputs, replace_file
    from superspine.interop.sbatch import batch_script
    from superspine.workload.on_region import PlacedJob

    text, findings = batch_script(PlacedJob(file, design), exclude)
    check_outputs([path])
    replace_file(path, text)
    return replace(estimate, findings=(*estimate.findings, *findings))


def power(
    job: JobArgument,
    region: Annotated[Path, typer.Option(metavar="FILE", help="The region that it runs on.")],
    out: PageFolder = None,
    settings: JobSettings = None,
    lock: LockFile = None,
    as_json: AsJson = False,
) -> None:
    """Play a job's load on its breakers, its utility and its cooling.

    Example: superspine power job.yaml --region region.yaml --out report
    """
    with working(as_json):
        from superspine.spec.job_file import read_job, split_settings

        own, others = split_settings(settings or (), True)
        file, design = read_job(job, own), load_design(region, others, lock)
        from superspine.workload.power.estimate import estimate_power

        estimate = estimate_power(file, design)
        if out:
            from superspine.report.job_pages import write_power

            write_power(job.stem, estimate, out)
    lines = [*_power_lines(estimate), _last_line(out and out / "power.html")]
    conclude(estimate, lines, estimate.findings, as_json)


def _last_line(page: Path | None) -> str:
    where = f"See {page}" if page else "--out DIR writes a report"
    return f"These are estimates, on assumed constants. {where}, which lists them."


def _power_lines(result: "PowerEstimate") -> Iterator[str]:
    peak, share = show_power(result.peak_w), result.network_share
    yield f"{peak} at full power, of which the network is {share:.1%}"
    for row in result.policies:
        gain = f"{row.gain_per_mw:+.1%} per MW"
        effect = f"GPUs at {row.gpu_limit_w:,.0f} W, throughput {row.throughput:.1%}, {gain}"
        if row.tripped:
            effect = f"{row.tripped} trips {show_delay(row.tripped_at_s or 0)}"
        yield f"  {row.policy:11} on {show_power(row.provisioned_w)}: {effect}"
    for site in result.sites:
        ramps = (site.smoothing[0].ramp_w, site.ramp_w, site.ramp_limit_w)
        bare, smoothed, limit = map(show_power, ramps)
        assumed = " (assumed)" * site.ramp_limit_assumed
        stored = f"{smoothed} with storage"
        yield f"{site.site}: ramps {bare} in a second, {stored}; limit {limit}{assumed}"
