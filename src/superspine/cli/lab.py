"""The `lab` commands."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base import progress
from superspine.base.units import plural, show_gbps
from superspine.cli import drilling
from superspine.cli.common import conclude, load_design, working
from superspine.cli.options import AsJson, LabName, LockFile, RegionFile, Selectors, Settings

if TYPE_CHECKING:
    from superspine.lab.lab import Lab

CONVERGE_S = 120

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def lab() -> None:
    """Run the design on real FRR routers, in Linux namespaces.

    Example: superspine lab up region.yaml && superspine lab verify
    """


@app.command()
def up(
    region: RegionFile,
    full_size: Annotated[bool, typer.Option("--full-size", help="Do not shrink it.")] = False,
    lldp: Annotated[bool, typer.Option("--lldp", help="Run lldpd too. Needs root.")] = False,
    name: LabName = "default",
    lock: LockFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Start a router for each switch, and a host for each leaf.

    It waits for BGP to converge. A large region is shrunk first.

    Example: superspine lab up region.yaml
    """
    start = time.monotonic()
    with working(as_json):
        design = load_design(region, settings, lock)
        from superspine.lab.lab import bring_up
        from superspine.lab.verify import verify

        progress.report("Starting routers")
        with bring_up(design, name, full_size, lldp) as running:
            result = verify(running, CONVERGE_S, send=False)
    facts = {
        "routers": result.routers,
        "hosts": len(running.topology.hosts),
        "frr_version": running.sandbox.programs.frr_version,
        "region": str(running.folder / "region.yaml"),
        "notes": running.notes,
        "elapsed_s": round(time.monotonic() - start, 1),
    }
    lines = [
        f"{facts['routers']} routers on FRR {facts['frr_version']} and {facts['hosts']} hosts "
        f"are up, {'not ' if result.mismatches else ''}converged after {facts['elapsed_s']} s",
        *(f"  {note}" for note in running.notes),
    ]
    if running.notes:
        lines.append(f"  the lab's own region file is {facts['region']}")
    conclude(facts, lines, result.findings, as_json)


@app.command()
def grow(
    region: RegionFile,
    name: LabName = "default",
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Grow the lab into a larger region, by the procedure of `diff`.

    Example: superspine lab grow grown.yaml
    """
    with working(as_json):
        from superspine.analysis.change.difference import compare, design_over
        from superspine.analysis.change.procedure import plan_procedure
        from superspine.lab.growth import apply_procedure
        from superspine.lab.lab import open_lab
        from superspine.lab.running import exclusive, lab_folder
        from superspine.lab.verify import verify
        from superspine.workload.demand import load_inputs

        inputs, lines = load_inputs(region, settings or ()), []
        with exclusive(lab_folder(name)):
            running = open_lab(name)
            difference = compare(running.design, design_over(running.design, inputs))
            for step in apply_procedure(running, difference, plan_procedure(difference)):
                lines.append(f"{step.action} {step.selector or ''}".strip() + f": {step.text}")
                progress.report(lines[-1])
        result = verify(open_lab(name), CONVERGE_S, send=False)
    facts = {"steps": len(lines), "routers": result.routers}
    conclude(facts, [*lines, f"The lab has {result.routers} routers."], result.findings, as_json)


@app.command("verify")
def verify_lab(
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long routes may take to converge.")
    ] = 30,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Compare routes, weights and real flows with the model.

    Example: superspine lab verify
    """
    with working(as_json):
        from superspine.lab.lab import open_lab
        from superspine.lab.verify import verify

        result = verify(open_lab(name), wait)
    matching = result.routes - sum(wrong.model is not None for wrong in result.mismatches)
    lines = [
        f"{matching:,} of {result.routes:,} routes on {result.routers} routers match the model"
    ]
    if traffic := result.traffic:
        lines.append(
            f"{traffic.delivered:,} of {plural(traffic.sent, 'flow')} arrived, where the model "
            f"expects {traffic.expected:,}; splits compared on {traffic.links_compared} ports"
        )
    conclude(result, lines, result.findings, as_json)


@app.command()
def load(name: LabName = "default", as_json: AsJson = False) -> None:
    """Send the region's traffic, and measure what each entry gets.

    Every link's rate is limited meanwhile.

    Example: superspine lab load
    """
    with working(as_json):
        from superspine.lab.lab import open_lab
        from superspine.lab.load import measure_load
        from superspine.lab.running import exclusive, lab_folder
        from superspine.lab.verify import verify

        with exclusive(lab_folder(name)):
            running = open_lab(name)
            unsettled = verify(running, CONVERGE_S, send=False).findings
            result = measure_load(running)
    lines = [
        f"{entry} got {show_gbps(own.measured_gbps)} of {show_gbps(own.needed_gbps)}, "
        f"where the model expects {show_gbps(own.predicted_gbps)}"
        for entry, own in result.traffic.items()
    ]
    result = replace(result, findings=(*unsettled, *result.findings))
    conclude(result, lines, result.findings, as_json)


def _change(action: str, selectors: Sequence[str], name: str, as_json: bool) -> None:
    with working(as_json):
        from superspine.lab.lab import open_lab
        from superspine.lab.running import exclusive, lab_folder
        from superspine.ops.causes import causes

        with exclusive(lab_folder(name)):
            running: Lab = open_lab(name)
            getattr(running, action)(selectors)
        model, traffic = running.model(), running.design.network.traffic
        ring_gbps, scale = model.ring_gbps, model.carried.scale
        drained = [*running.drained]
        drained += [cause.name for cause in causes(running.target, running.held_cables()[0].cables)]
    lines = [
        f"down: {', '.join(running.failed) or 'nothing'}",
        f"drained: {', '.join(drained) or 'nothing'}",
        f"the model's {traffic.measure}, with FRR's rounding: {traffic.headline(ring_gbps, scale)}",
    ]
    facts = {"failed": running.failed, "drained": running.drained, "ring_gbps": ring_gbps}
    conclude(facts | {"traffic_scale_as_built": scale}, lines, (), as_json)


@app.command()
def fail(selectors: Selectors, name: LabName = "default", as_json: AsJson = False) -> None:
    """Cut the cables of each selector.

    Example: superspine lab fail device:hub-bag-1-1
    """
    _change("fail", selectors, name, as_json)


@app.command()
def restore(
    selectors: Annotated[
        list[str] | None, typer.Argument(metavar="SEL", help="Default: every failure.")
    ] = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Mend the failures within each selector, or all of them. Drains stay.

    Example: superspine lab restore
    """
    _change("restore", selectors or (), name, as_json)


@app.command("exec")
def execute(
    device: Annotated[str, typer.Argument(metavar="NODE", help="A router, or a host: LEAF-host.")],
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", help="Put -- before it.")],
    name: LabName = "default",
) -> None:
    """Run a command on a router or host, and exit as it does.

    Example: superspine lab exec hub-bag-1-1 -- vtysh -c 'show bgp summary'
    """
    with working():
        from superspine.lab.lab import open_lab

        running = open_lab(name)
        words = running.sandbox.command(command, running.node(device))
    raise typer.Exit(subprocess.call(words, env=running.sandbox.environment))


app.command()(drilling.train)


@app.command()
def down(name: LabName = "default", as_json: AsJson = False) -> None:
    """End the lab and all that runs in it.

    Example: superspine lab down
    """
    with working(as_json):
        from superspine.lab.lab import take_down

        was_up = take_down(name)
    conclude({"was_up": was_up}, ["The lab is down." if was_up else "No lab was up."], (), as_json)
