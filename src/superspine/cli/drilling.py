"""The `lab train` command."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import for_each
from superspine.base.units import plural, show_bytes
from superspine.cli.common import conclude, working
from superspine.cli.options import AsJson, LabName
from superspine.cli.starting import examples
from superspine.cli.targets import duration

if TYPE_CHECKING:
    from superspine.lab.drill.drill import Drill


class Recovery(StrEnum):
    paft = "paft"
    restart = "restart"


def train(
    event: Annotated[
        list[str] | None,
        typer.Option(metavar="'STEP:ACTION SEL'", help="drain, undrain, fail or restore. Repeats."),
    ] = None,
    script: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your torchft script. Default: `superspine init train`."),
    ] = None,
    arg: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="An argument for it. Repeats.")
    ] = None,
    recovery: Annotated[
        Recovery, typer.Option(help="What a lost replica does to the rest.")
    ] = Recovery.paft,
    steps: Annotated[int, typer.Option(min=3, max=1_000_000)] = 120,
    step_time: Annotated[float, duration("The least that a step takes.")] = 0.25,
    checkpoint_every: Annotated[int, typer.Option(min=1, metavar="STEPS")] = 20,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Train a real model across the lab, through faults and drains.

    Each fabric has one replica.

    Example: superspine lab train --event '30:fail site:far' --event 80:restore
    """
    with working(as_json):
        from superspine.lab.drill.drill import check_script, need_torch, run_drill
        from superspine.lab.drill.script import parse_event
        from superspine.lab.lab import open_lab

        events = for_each(lambda text: parse_event(text, steps), event or ())
        script = script or examples()["train"]
        check_script(script)
        need_torch()
        command = [str(script.resolve()), *(arg or ())]
        paft = recovery is Recovery.paft
        result = run_drill(
            open_lab(name), command, events, paft, steps, step_time, checkpoint_every
        )
    conclude(result, _describe(result), result.findings, as_json)


def _describe(result: "Drill") -> Iterator[str]:
    from superspine.lab.drill.outcome import Stretch

    for row in result.timeline:
        loss = ""
        if isinstance(row, Stretch) and row.loss is not None:
            loss = f", loss {row.loss:.3f}"
        kind = {"steps": "", "event": "done: "}.get(row.kind, f"{row.kind}: ")
        yield f"{row.time_s:6.1f} s  {kind}{row.text}{loss}"
    stalls = ", ".join(f"{stall_s:.1f} s" for stall_s in result.stalls_s) or "none"
    yield (f"{plural(result.steps, 'step')}, {result.steps_repeated} repeated; stalls: {stalls}")
    if result.goodput is not None:
        modelled = f"{result.predicted_goodput:.1%}"
        yield f"goodput {result.goodput:.1%}, where the model gives {modelled}"
    same = "identical" if result.weights_equal else "not known to be identical"
    yield f"BAG sent {show_bytes(result.bag_bytes)}. The replicas' weights are {same}."
