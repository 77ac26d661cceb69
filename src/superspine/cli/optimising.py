"""The commands that look for the cheapest design, and say what bandwidth is worth."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from superspine.base.findings import InputError, for_each, refusal
from superspine.base.units import UnitError, parse_share
from superspine.cli.common import finish, load_design, print_json, working
from superspine.cli.options import AsJson, LockFile, RegionFile, Scheduler, Settings, Vary

USUAL_CUTBACKS = ["10%", "25%", "50%"]


def optimise(
    region: RegionFile,
    vary: Vary = None,
    top: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="How many designs to return.")
    ] = 3,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the best as a region file.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a page with the plot, and the JSON.")
    ] = None,
    lock: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only add to what this lock holds.")
    ] = None,
    tries: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after building about so many.")
    ] = None,
    scheduler: Scheduler = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Find the cheapest designs that pass check. Exits 1 if none does.

    With --vary it tries only those values. With no prices it minimises power. It is
    also spelt `superspine optimize`.

    Example: superspine optimise region.yaml --write best.yaml
    """
    with working(as_json):
        from superspine.base.outputs import check_outputs, write_files
        from superspine.cli.search_screens import show_optimum
        from superspine.report.search import SEARCH_FILES, write_search
        from superspine.search.optimum import find_optimum
        from superspine.search.request import Request
        from superspine.spec.lock import Lock, read_lock
        from superspine.spec.rewriting import rewritten

        held = read_lock(lock) if lock else Lock()
        request = Request(region, tuple(settings or ()), tuple(vary or ()), held, str(lock or ""))
        name = request.inputs.region.name
        # The search can take minutes, so this is not left until the files are written.
        check_outputs([*filter(None, [write]), *(out / own for own in SEARCH_FILES if out)])
        found = find_optimum(request, top, tries, scheduler)
        if out:
            write_search(name, found, out)
        if write and found.designs:
            try:
                text = rewritten(region, found.designs[0].set, write)
                write_files(write.parent, [(write.name, text)])
            except InputError as error:
                # The search may have taken minutes, so its result is still shown.
                found, write = replace(found, findings=(*error.findings, *found.findings)), None
    if as_json:
        print_json(found)
    else:
        show_optimum(found, write, out and out / SEARCH_FILES[0])
    finish(found.findings)


def worth(
    region: RegionFile,
    less: Annotated[
        list[str] | None,
        typer.Option(
            metavar="10%", help="The share to take away. Repeats. Default: 10, 25 and 50%."
        ),
    ] = None,
    job: Annotated[
        Path | None, typer.Option(metavar="FILE", help="This job, in place of the traffic's.")
    ] = None,
    lock: LockFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Show what less bandwidth between sites costs in training time.

    Example: superspine worth two-jobs.yaml --less 10%
    """
    with working(as_json):
        shares = for_each(_share, less or USUAL_CUTBACKS)
        design = load_design(region, settings, lock)
        from superspine.cli.search_screens import show_worth
        from superspine.spec.job_file import read_job
        from superspine.workload.worth import study_worth

        found = study_worth(design, shares, read_job(job) if job else None)
    if as_json:
        print_json(found)
    else:
        show_worth(found)
    finish(found.findings)


def _share(text: str) -> float:
    try:
        share = parse_share(text)
    except UnitError as error:
        raise refusal("bad-value", str(error), "Write it like 10%.", f"--less {text}") from None
    if not 0 < share < 1:
        hint = "Write more than 0% and less than 100%."
        raise refusal("bad-value", "that share cannot be taken away", hint, f"--less {text}")
    return share
