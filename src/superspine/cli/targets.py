"""The options that say which running network a command acts on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import refusal
from superspine.base.units import UnitError, parse_number, parse_time_s

if TYPE_CHECKING:
    from superspine.design.design import Design
    from superspine.lab.lab import Lab
    from superspine.ops.target import Target


def _seconds(text: str) -> float:
    """A bare number is seconds, as in most commands."""
    text = str(text)
    try:
        return parse_time_s(text) if text[-1:].isalpha() else parse_number(text)
    except UnitError as error:
        raise typer.BadParameter(f"{error}. {error.hint}") from None


def duration(text: str) -> object:
    return typer.Option(parser=_seconds, metavar="TIME", help=text)


InLab = Annotated[bool, typer.Option("--lab", help="Act on the running lab.")]
InventoryFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Act on these routers.")]
Apply = Annotated[bool, typer.Option("--apply", help="Really change the inventory's routers.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Change nothing, even in the lab.")]
Force = Annotated[bool, typer.Option("--force", help="Go on, though it is not proved safe.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the history.")]
Wait = Annotated[float, duration("How long traffic and routes may take to move.")]
OtherRegion = Annotated[
    Path | None,
    typer.Argument(metavar="REGION", help="Default: the lab's or the inventory's own region."),
]


@dataclass(frozen=True)
class Running:
    target: "Target"
    retarget: "Callable[[Design], Target]"
    """The same routers under another design."""
    lab: "Lab | None" = None

    def changed(self, region: Path | None, settings: list[str] | None) -> "Target":
        """Under another region file or other settings, on the running design's allocations."""
        from superspine.analysis.change.difference import design_over
        from superspine.workload.demand import load_inputs, with_job_demand

        if region is None and not settings:
            return self.target
        old = self.target.design
        inputs = load_inputs(region) if region else old.inputs
        return self.retarget(design_over(old, with_job_demand(inputs.changed(settings or ()))))


def require_one(lab: bool, inventory: Path | None) -> None:
    if lab == (inventory is not None):
        hint = "`superspine init inventory` prints an inventory to start from."
        raise refusal("bad-value", "give either --lab or --inventory", hint)


def open_running(lab: bool, name: str, inventory: Path | None) -> Running:
    require_one(lab, inventory)
    if inventory is not None:
        from superspine.ops.inventory import InventoryRouters

        routers = InventoryRouters(inventory)
        return Running(routers.target(routers.design()), routers.target)
    from superspine.lab.lab import open_lab

    running = open_lab(name)
    return Running(running.target, lambda design: running.under(design).target, running)
