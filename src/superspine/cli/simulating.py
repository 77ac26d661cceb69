"""The `simulate` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.units import show_bytes, show_us
from superspine.cli.common import finish, print_json, working
from superspine.cli.options import AsJson, Scheduler, Settings, Vary

if TYPE_CHECKING:
    from superspine.packets.sweep import Runs


def simulate(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="The scenario's YAML file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a page of plots, and the JSON.")
    ] = None,
    settings: Settings = None,
    vary: Vary = None,
    max_hops: Annotated[
        float, typer.Option(min=1, metavar="N", help="Refuse a run of more packet hops than this.")
    ] = 2e9,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Simulate RoCE packet by packet.

    The network is a fat tree, a small graph or a slice of a region.

    Example: superspine init xon --out . && superspine simulate xon.yaml
    """
    with working(as_json):
        from superspine.packets.sweep import simulate_file

        result = simulate_file(scenario, settings or (), vary or (), scheduler, max_hops)
        if out:
            from superspine.packets.remedies import find_remedy
            from superspine.report.simulation import write_simulation

            remedy = find_remedy(result, scenario, settings or (), max_hops)
            write_simulation(scenario.stem, result, remedy, out)

    if as_json:
        print_json(result.to_json())
    else:
        _show(result, out)
    finish(result.findings)


def _show(result: "Runs", out: Path | None) -> None:
    from superspine.cli.terminal import say, show_findings, show_table

    rows = []
    for varied, run in result.runs:
        times = run.completion_times_us
        label = " ".join(change.partition("=")[2] for change in varied)
        median = show_us(times[len(times) // 2]) if times else ""
        last = show_us(run.last_finish_us) if run.last_finish_us else "never"
        paused, queue = show_us(run.pause_us), show_bytes(run.peak_queue_bytes)
        rows.append([label, f"{len(times):,}", median, last, f"{run.drops:,}", paused, queue])

    first = " ".join(change.partition("=")[0].rpartition(".")[2] for change in varied)
    show_table(
        [first, ">finished", ">median", ">last", ">drops", ">paused", ">deepest queue"], rows
    )
    show_findings(result.findings)
    if out:
        say(f"See {out / 'simulation.html'}")
