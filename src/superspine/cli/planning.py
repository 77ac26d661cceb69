"""Commands that design and question a region."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base import progress
from superspine.base.findings import Finding, by_severity
from superspine.cli.common import finish, load_design, print_json, working
from superspine.cli.options import (
    AsJson,
    Degrade,
    Exhaustive,
    JobOption,
    LockFile,
    OutFolder,
    RegionFile,
    Scheduler,
    Scope,
    Settings,
    Vary,
)

if TYPE_CHECKING:
    from superspine.analysis.study import Study
    from superspine.packets.profiles import ProfileTrial


def plan(
    region: RegionFile,
    out: OutFolder = Path("plan"),
    scope: Annotated[
        Scope, typer.Option(help="List the cables that touch a BAG switch, or all.")
    ] = Scope.bag,
    lock: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Keep the ports, addresses and AS numbers in FILE, if it exists, and write it.",
        ),
    ] = None,
    allow_moves: Annotated[
        bool, typer.Option("--allow-moves", help="Make a change that the lock refuses.")
    ] = False,
    scheduler: Scheduler = None,
    exhaustive: Exhaustive = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Design the network, check it, and write its tables and report.

    Exits 1 on an error.

    Example: superspine plan region.yaml --out plan
    """
    with working(as_json):
        from superspine.base.files import InputFiles
        from superspine.base.outputs import check_folder, check_outputs

        if lock:
            check_folder(lock.parent)
            InputFiles.current().add(lock)
        design = load_design(
            region, settings, lock if lock and lock.exists() else None, allow_moves
        )
        from superspine.analysis.study import Study
        from superspine.design.lock.writing import writing_lock
        from superspine.report.folder import PLAN_FILES, write_plan

        # The study can take minutes, so this is not left until the files are written.
        check_outputs(out / name for name in PLAN_FILES)
        study = Study(design, scheduler, exhaustive)
        findings = study.findings
        progress.report("Writing files")
        with writing_lock(design, lock) if lock else nullcontext():
            write_plan(study, out, "all" if scope is Scope.all else "bag")
    _conclude(study, findings, as_json, out / "report.html")


def check(
    region: RegionFile,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Also try each buffer profile, packet by packet.")
    ] = False,
    lock: LockFile = None,
    scheduler: Scheduler = None,
    exhaustive: Exhaustive = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run the checks of plan and write nothing. Exits 1 on an error.

    Example: superspine check region.yaml --set routing.weights=equal
    """
    with working(as_json):
        design = load_design(region, settings, lock)
        from superspine.analysis.study import Study

        study = Study(design, scheduler, exhaustive)
        findings = study.findings
        trials: list[ProfileTrial] = []
        if simulate:
            from superspine.packets.profiles import try_profiles

            trials, found = try_profiles(design, scheduler)
            findings = by_severity([*findings, *found])

    _conclude(study, findings, as_json, None, trials)


def _conclude(
    study: "Study",
    findings: Sequence[Finding],
    as_json: bool,
    report: Path | None,
    trials: Sequence["ProfileTrial"] = (),
) -> None:
    from superspine.cli.screens import show_summary
    from superspine.report.summary import summarise

    if as_json:
        simulated = {"simulated_profiles": trials} if trials else {}
        print_json(summarise(study) | {"findings": findings, **simulated})
    else:
        show_summary(study, findings, report, trials)
    finish(findings)


def compare(
    regions: Annotated[list[Path], typer.Argument(metavar="REGION", help="Region files.")],
    vary: Vary = None,
    scheduler: Scheduler = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Set designs side by side. Exits 1 if any of them has an error.

    Example: superspine compare region.yaml --vary bag.planes=2,4
    """
    with working(as_json):
        from superspine.cli.screens import show_comparison
        from superspine.report.comparison import compare_designs

        designs = compare_designs(regions, vary or [], settings or [], scheduler)
    if as_json:
        print_json({"designs": designs})
    else:
        show_comparison(designs)
    finish(found for design in designs for found in design.findings)


def whatif(
    region: RegionFile,
    fail: Annotated[
        list[str] | None, typer.Option(metavar="SEL", help="Something that is down. Repeats.")
    ] = None,
    drain: Annotated[
        list[str] | None, typer.Option(metavar="SEL", help="Something that is drained. Repeats.")
    ] = None,
    degrade: Degrade = None,
    job: JobOption = None,
    lock: LockFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Fail, drain or slow things, and show what the traffic gets.

    Exits 1 if an entry of the traffic is short.

    Selectors: device:NAME (or a glob), cable:ID, cage:DEVICE/PORT, link:DEVICE,DEVICE,
    card:DEVICE/SLOT, plane:SITE/N, hall:SITE/N, power:SITE/N, route:SITE,SITE/NAME (or /N),
    duct:NAME, pod:FABRIC/N, fabric:NAME, site:NAME, risk:NAME.

    Example: superspine whatif region.yaml --drain plane:hub/1 --fail site:far
    """
    with working(as_json):
        design = load_design(region, settings, lock)
        from superspine.analysis.study import Study
        from superspine.analysis.whatif import Case
        from superspine.cli.screens import show_whatif
        from superspine.workload.demand import with_step_times

        study = Study(design)
        case = Case(tuple(fail or ()), tuple(drain or ()), tuple(degrade or ()))
        result = with_step_times(design, study.what_if(case))
        if job:
            from superspine.spec.job_file import read_job
            from superspine.workload.on_region import PlacedJob

            result = PlacedJob(read_job(job), design, study.routed).what_if(result)
    if as_json:
        print_json(result)
    else:
        show_whatif(result, design.network.traffic)
    finish(result.findings)
